//! Writes a first flow, template and rules, from an XSD, from tables, from sample XML, or from two of those.
//!
//! The flow that it writes always loads. It invents no value: a required one that nothing supplies is left blank, so
//! that the run rejects it until someone fills it in. It overwrites nothing, and writes all of its files or none.

mod draft;
mod from_sample;
mod from_schema;
mod from_tables;
mod matching;
mod new_tables;
mod options;
mod outline;
mod paths;
mod placing;
mod plan;
mod sample;
mod starter;

use std::path::{Path, PathBuf};

use super::names::Namer;
use super::{Scaffold, database, files, infer, tables};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::table::is_table;
use crate::input::xml::{Resolver, ResolverSettings};
use crate::model::Name;
use crate::model::wording::listed;
use crate::validate::xsd::Schemas;
pub use options::InitOptions;
use outline::Outline;
use plan::Plan;

/// The XSD that is inferred from samples, to say where the columns of tables go.
const INFERRED_XSD: &str = "schema.xsd";

/// Writes `flow.yaml`, a template and rules into `folder`, and tables to fill in if none were given.
///
/// ```
/// use xmlgate::{Flow, InitOptions, Options};
///
/// # let folder = tempfile::tempdir()?;
/// let mut options = InitOptions::default();
/// options.from.push("samples/ubl-invoice/lines.csv".into());
/// let scaffold = xmlgate::init(folder.path(), &options)?;
/// assert!(Flow::load(&scaffold.written[0])?.run(&Options::default())?.passed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn init(folder: &Path, options: &InitOptions) -> Result<Scaffold, Error> {
    let plan = plan(options)?;
    let needs_map = plan.needs_map;
    let (files, notes) = plan.into_files(folder, options)?;
    Ok(Scaffold { written: files::write_new(&files)?, notes, needs_map })
}

fn plan(options: &InitOptions) -> Result<Plan, Error> {
    let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
    let (urls, from): (Vec<_>, Vec<_>) = options.from.iter().cloned().partition(|from| database::is_url(from));
    let mut notes = Vec::new();
    let from = files::with_entries(&from, &mut notes)?;
    let (tables, samples): (Vec<_>, Vec<_>) = from.into_iter().partition(|path| is_table(path));
    let has_tables = !tables.is_empty() || !urls.is_empty() || !options.tables.is_empty();
    let (has_xsd, has_samples) = (!options.xsd.is_empty(), !samples.is_empty());
    match (has_xsd, has_tables, has_samples) {
        (false, false, false) => return refuse("init needs something to start from; give --xsd, --from or both"),
        (true, true, true) => return refuse("the XSD says where the columns go, so leave out the sample XML"),
        (false, ..) if options.root.is_some() => return refuse("--root names an element of an XSD; give --xsd too"),
        (false, _, false) | (_, false, _) if !options.map.is_empty() => {
            return refuse("--map puts tables into an XSD; give the tables with --from, and --xsd or a sample too");
        }
        _ => {}
    }
    let encoding = options.encoding.as_deref().map(Charset::for_label).transpose();
    let encoding = encoding.map_err(|unknown| Error::Usage(unknown.to_string()))?;
    let mut plan = Plan { variables: Namer::of_variables(), notes, ..Plan::default() };
    let stored = database::read(&urls, &options.tables, &mut plan.variables, &mut plan.notes)?;
    let in_files = tables::read(&tables, encoding, &mut plan.variables, &mut plan.notes)?;
    let tables: Vec<_> = stored.into_iter().chain(in_files).collect();

    let schemas = match (has_xsd, has_tables && has_samples) {
        (true, _) => {
            let resolver = Resolver::new(&ResolverSettings { catalogs: &options.catalogs, ..Default::default() })?;
            Some(Schemas::load(&options.xsd, &resolver)?)
        }
        (false, true) => Some(inferred(&samples, options, &mut plan)?),
        (false, false) => None,
    };
    match schemas {
        None if has_tables => from_tables::plan(&tables, &mut plan),
        Some(schemas) if has_tables || !has_samples => {
            let root = root(&schemas, options.root.as_deref())?;
            let schema = schemas.for_root(root, &[], None).map_err(|why| Error::Usage(why.into_text()))?;
            let mut outline = Outline::new(schema, root)?;
            let bindings = match has_tables {
                true => placing::bind(&mut outline, &tables, &options.map, &mut plan)?,
                false => starter::bind(&mut outline, &mut plan)?,
            };
            plan.needs_map = has_tables && bindings.loops.is_empty();
            from_schema::plan(&outline, schema, &bindings, &mut plan);
        }
        schemas => {
            let sample = sample::read(&samples, &files::entity_files(&options.catalogs, &options.trust)?)?;
            if let Some(schemas) = schemas {
                let wrong_root = |message| Error::Source(Mistake::in_file(&samples[0], message));
                let root = &sample.roots[0];
                schemas.for_root(root.name, &root.declarations, options.root.as_deref()).map_err(wrong_root)?;
            }
            from_sample::plan(&sample, &mut plan);
        }
    }
    Ok(plan)
}

/// Adds the XSD of the samples to the plan, and loads it.
fn inferred(samples: &[PathBuf], options: &InitOptions, plan: &mut Plan) -> Result<Schemas, Error> {
    let documents = infer::documents(
        samples,
        &files::entity_files(&options.catalogs, &options.trust)?,
        Path::new(INFERRED_XSD),
        &mut plan.notes,
    )?;
    let scratch = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    let copies: Vec<_> = documents.iter().map(|(name, text)| (scratch.path().join(name), text.clone())).collect();
    let schemas = Schemas::load(&files::write_all(&copies, &[])?[..1], &Resolver::default())?;
    plan.notes
        .push(format!("{INFERRED_XSD} allows only what the sample shows; loosen it where the receiver allows more"));
    plan.own_xsd = Some(INFERRED_XSD);
    plan.files.extend(documents);
    Ok(schemas)
}

fn root(schemas: &Schemas, wanted: Option<&str>) -> Result<Name, Error> {
    wanted.map_or(Ok(()), |wanted| schemas.check_root_name(wanted)).map_err(Error::Usage)?;
    let roots = schemas.likely_roots(wanted);
    let shown = |root: &Name| match roots.iter().filter(|other| other.local() == root.local()).count() {
        1 => root.local().to_string(),
        _ => format!("{{{}}}{}", root.namespace(), root.local()),
    };
    match roots[..] {
        [only] => Ok(only),
        [] => Err(Error::Usage("the XSD declares no element that can be a root; give the XSD that uses it".to_owned())),
        _ => Err(Error::Usage(format!(
            "the XSD has several roots; pick one with --root: {}",
            listed(roots.iter().map(shown))
        ))),
    }
}
