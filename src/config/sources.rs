//! A flow's `sources` and `template`, checked and turned into the plan of a run.

use std::path::{Path, PathBuf};

use super::inputs::inside;
use super::settings::{Settings, ensure_variable_name};
use super::source_files::{SourceFiles, SourceNames};
use super::spec::{ColumnSpec, SourceSpec, Sources};
use crate::error::Error;
use crate::generate::{self, ColumnSettings, FileNaming, JoinKind, JoinSettings, SourceSettings, TemplateSource};
use crate::input::table::feedback::FILE_COLUMN;
use crate::input::table::{ColumnType, Spelling, SpellingSettings};
use crate::job::{Outputs, RunPlan};
use crate::model::SourceId;
use crate::model::wording::suggestion;
use crate::xpath::column_names;
use crate::yaml::{Located, OneOrMany, ShortOr};

const MAX_SOURCES: usize = 255;
/// A table has at most 65,000 columns of its own, and all are numbered in 16 bits.
const MAX_DECLARED_COLUMNS: usize = 500;

/// The plan of a flow that generates XML. The files that it is made from are added to `read`.
pub(super) fn run_plan(
    settings: &Settings<'_>,
    template: &Located<String>,
    read: &mut Vec<PathBuf>,
) -> Result<RunPlan, Error> {
    if settings.xslt().is_some() {
        let message = "xslt transforms XML files before they are checked, but this flow generates XML; write the \
                           template as the XML is wanted, or give its output to xmlgate check --xslt";
        return Err(Error::Usage(message.to_owned()));
    }
    let template = settings.read_template(template)?;
    let mut remarks = Vec::new();
    let sources = compile(&settings.spec().sources, &template, settings, &mut remarks)?;
    read.extend(sources.iter().flat_map(|source| source.files()).map(Path::to_owned).chain(template.files_read()));
    let (output, mut outputs) = (&settings.spec().output, settings.outputs()?);
    if settings.is_dry_run() {
        outputs.valid = None;
    }
    if settings.options.limit.is_some() {
        // The valid output stays, so that its name is tried too.
        outputs = Outputs { valid: outputs.valid.or(Some(settings.given_name("-"))), ..Outputs::default() };
    }
    let checks = settings.checks_for(&template, read)?;
    remarks.extend(settings.remark_on_unread_dtd(&template, &checks)?);
    Ok(RunPlan {
        flow: settings.flow.to_owned(),
        mappings: settings.source_mappings(&settings.spec().sources, &sources),
        attachments: settings.attachments(&sources, read)?.into(),
        sources,
        remarks,
        template,
        checks,
        outputs,
        tolerance: settings.tolerance(),
        split: output.split,
        pass_through: output.pass_through.0.clone(),
        append: settings.policy()?.appends,
        writes_empty: output.write_empty.unwrap_or(false),
        limit: settings.options.limit,
        once: settings.once_key(),
        picked_run: settings.options.pick_run.clone(),
        record_is_given: settings.options.record.is_some(),
        redacts: settings.redacts(),
        indent: output.indent.unwrap_or(true),
        encoding: output.encoding.unwrap_or_default(),
    })
}

fn compile(
    specs: &Sources,
    template: &TemplateSource,
    settings: &Settings<'_>,
    remarks: &mut Vec<String>,
) -> Result<Vec<SourceSettings>, Error> {
    let names: Vec<&str> = specs.0.iter().map(|(name, _)| name.as_str()).collect();
    if let Some((unknown, _)) = settings.options.sources.iter().find(|(name, _)| !names.contains(&name.as_str())) {
        let advice = suggestion(unknown, "it has", names.iter().copied());
        return Err(Error::Usage(format!(
            "--source names \"{unknown}\", which is no source of {}{advice}",
            settings.flow.display()
        )));
    }
    if let Some((name, _)) = specs.0.get(MAX_SOURCES) {
        return Err(settings.mistake(name.line, format!("a flow has at most {MAX_SOURCES} sources")));
    }
    let mut sources = specs
        .0
        .iter()
        .map(|(name, spec)| source(name, spec, &names, settings, remarks))
        .collect::<Result<Vec<_>, _>>()?;
    ensure_no_cycle(&sources, settings)?;
    ensure_joined_have_files(&sources, settings)?;
    let mut hints = generate::column_hints(template);
    for source in &sources {
        hints.extend(source.columns.iter().flat_map(|column| match &column.value {
            Some(expression) => column_names(expression),
            None => vec![column.name.value.clone()],
        }));
        hints.extend(source.join.iter().flat_map(|join| join.own_columns.iter().chain(&join.owner_columns)).cloned());
    }
    let output = &settings.spec().output;
    hints.extend(output.pass_through.0.iter().map(|name| name.value.clone()));
    hints.extend(output.once.iter().flat_map(|once| &once.key.0).flat_map(|key| column_names(key)));
    if let Some(valid) = settings.outputs()?.valid {
        let expressions = valid.text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        hints.extend(expressions.flat_map(column_names));
    }
    // Every source has this column, so it tells nothing about a header.
    hints.retain(|name| name != FILE_COLUMN);
    hints.sort_unstable();
    hints.dedup();
    for source in &mut sources {
        source.delimited.expected.clone_from(&hints);
    }
    Ok(sources)
}

fn source(
    name: &Located<String>,
    spec: &ShortOr<OneOrMany<PathBuf>, SourceSpec>,
    names: &[&str],
    settings: &Settings<'_>,
    remarks: &mut Vec<String>,
) -> Result<SourceSettings, Error> {
    let mistake = |message: String| settings.mistake(name.line, message);
    ensure_variable_name(name).map_err(mistake)?;
    if settings.params.iter().any(|(param, _)| param == &name.value) {
        return Err(mistake(format!("{} is both a source and a parameter; rename one", name.value)));
    }
    let short = SourceSpec::default();
    let (own, spec) = match spec {
        ShortOr::Short(files) => (Some(files), &short),
        ShortOr::Full(spec) => (spec.file.as_ref(), spec),
    };
    let own = own.map_or(&[][..], |files| &files.0);
    let given = settings.options.sources.iter().filter(|(source, _)| *source == name.value);
    let given: Vec<PathBuf> = given.map(|(_, file)| file.clone()).collect();
    let is_given = !given.is_empty();
    let [first_given, first_own] = [&given, own].map(|files| files.first().map(PathBuf::as_path));
    let selection = settings.selection(name, spec, first_given, first_own)?;
    if spec.columns.0.len() > MAX_DECLARED_COLUMNS {
        return Err(mistake(format!("a source has at most {MAX_DECLARED_COLUMNS} entries under columns")));
    }
    let delimited = spec.delimited_settings(settings)?;
    let source_names =
        SourceNames { source: name, names: if is_given { &given } else { own }, is_given, delimited: &delimited };
    source_names.ensure_only_files(settings)?;
    let is_streamed = settings.streams() && spec.lookup.is_none() && !is_given;
    let single = |file: PathBuf| SourceFiles { files: vec![file], naming: FileNaming::Single };
    let SourceFiles { mut files, naming } = match &selection {
        Some(selection) => single(selection.place()),
        // The rows come as messages, so the files of the source are not looked for.
        None if is_streamed => {
            single(source_names.names.first().map_or("-".into(), |file| inside(settings.folder(), file)))
        }
        None if !source_names.names.is_empty() => source_names.files(settings, remarks)?,
        None if spec.queue.is_some() => single("-".into()),
        None => return Err(mistake(format!("{0} has no file; name one, or give --source {0}=FILE", name.value))),
    };
    let is_in_folder = |name: &PathBuf| name.is_relative() && name != Path::new("-");
    let has_folder = !is_given && selection.is_none() && !own.is_empty() && own.iter().all(is_in_folder);
    Ok(SourceSettings {
        name: name.clone(),
        file: files.remove(0),
        more_files: files,
        naming,
        folder: has_folder.then(|| settings.folder().to_owned()),
        is_given,
        selection,
        sheet: spec.sheet.clone(),
        delimited,
        join: join(name, spec, names, settings)?,
        columns: spec
            .columns
            .0
            .iter()
            .map(|(name, spec)| column(name, spec).map_err(|problem| settings.mistake(name.line, problem)))
            .collect::<Result<_, _>>()?,
    })
}

/// `allow-empty` is for a day without data. Records must not go out without their children, or their lookups.
fn ensure_joined_have_files(sources: &[SourceSettings], settings: &Settings<'_>) -> Result<(), Error> {
    for source in sources.iter().filter(|source| source.naming == FileNaming::NoMatch) {
        let Some(owner) = source.join.as_ref().map(|join| &sources[join.owner.index()]) else { continue };
        if owner.naming != FileNaming::NoMatch {
            let (glob, name, owner) = (source.file.display(), &source.name.value, &owner.name.value);
            let message = format!("no file matches {glob}, so the rows of {owner} would lack their {name}");
            return Err(settings.mistake(source.name.line, message));
        }
    }
    Ok(())
}

fn join(
    name: &Located<String>,
    spec: &SourceSpec,
    names: &[&str],
    settings: &Settings<'_>,
) -> Result<Option<JoinSettings>, Error> {
    if spec.only_used && spec.lookup.is_none() {
        return Err(settings.mistake(name.line, "only-used goes with lookup"));
    }
    let (kind, owner, key) = match (&spec.parent, &spec.lookup, &spec.key) {
        (None, None, None) if !spec.optional => return Ok(None),
        (Some(parent), None, Some(key)) if !spec.optional => (JoinKind::Parent, parent, key),
        (None, Some(user), Some(key)) => (JoinKind::Lookup, user, key),
        (Some(_), Some(lookup), _) => {
            return Err(settings.mistake(lookup.line, "a source has a parent or is a lookup, not both"));
        }
        (_, None, _) if spec.optional => return Err(settings.mistake(name.line, "optional goes with lookup")),
        (None, None, _) => {
            return Err(settings.mistake(name.line, "key needs parent or lookup, to say which source it joins"));
        }
        (Some(owner), ..) | (_, Some(owner), _) => {
            return Err(settings
                .mistake(owner.line, format!("say with key which column joins {} to {}", name.value, owner.value)));
        }
    };
    let Some(position) = names.iter().position(|&other| other == owner.value) else {
        let advice = suggestion(owner, "the sources are", names.iter().copied());
        return Err(settings.mistake(owner.line, format!("there is no source \"{}\"{advice}", owner.value)));
    };
    let (own_columns, owner_columns): (Vec<_>, Vec<_>) = match &key.value {
        ShortOr::Short(columns) => (columns.0.clone(), columns.0.clone()),
        ShortOr::Full(pairs) => pairs.0.iter().map(|(own, other)| (own.value.clone(), other.clone())).unzip(),
    };
    if own_columns.is_empty() {
        return Err(settings.mistake(key.line, "key names no column"));
    }
    Ok(Some(JoinSettings {
        kind,
        owner: SourceId(position as u8),
        own_columns,
        owner_columns,
        is_optional: spec.optional,
        only_used: spec.only_used,
        line: key.line,
    }))
}

fn ensure_no_cycle(sources: &[SourceSettings], settings: &Settings<'_>) -> Result<(), Error> {
    for source in sources {
        let mut owners =
            std::iter::successors(Some(source), |source| Some(&sources[source.join.as_ref()?.owner.index()]));
        if owners.nth(sources.len()).is_some() {
            let message = format!(
                "the joins of {} go round in a circle; to join a table to itself, list it under a second name",
                source.name.value
            );
            return Err(settings.mistake(source.name.line, message));
        }
    }
    Ok(())
}

fn column(name: &Located<String>, spec: &ShortOr<ColumnType, ColumnSpec>) -> Result<ColumnSettings, String> {
    let (kind, spelling, value) = match spec {
        ShortOr::Short(kind) => (Some(*kind), SpellingSettings::default(), None),
        ShortOr::Full(spec) => {
            let spelling = SpellingSettings {
                decimal: spec.decimal.clone(),
                thousands: spec.thousands.clone(),
                format: spec.format.clone(),
            };
            (spec.kind, spelling, spec.value.clone())
        }
    };
    let is_kind_implied = kind.is_none();
    let kind = kind.or_else(|| implied_type(&spelling));
    Spelling::declared(kind.unwrap_or_default(), &spelling).map_err(|bad| format!("column {}: {bad}", name.value))?;
    Ok(ColumnSettings { name: name.clone(), kind, is_kind_implied, spelling, value })
}

/// `decimal: ","` alone says that a column holds numbers, and `format` that it holds dates or times.
fn implied_type(spelling: &SpellingSettings) -> Option<ColumnType> {
    let kinds = match spelling {
        SpellingSettings { format: Some(_), .. } => &[ColumnType::DateTime, ColumnType::Date, ColumnType::Time][..],
        SpellingSettings { decimal: None, thousands: None, .. } => &[],
        _ => &[ColumnType::Decimal],
    };
    let has_time = spelling
        .format
        .as_ref()
        .is_some_and(|format| ["%H", "%I", "%T", "%R"].iter().any(|field| format.contains(field)));
    let mut kinds = kinds.iter().copied().filter(|&kind| kind != ColumnType::DateTime || has_time);
    let first = kinds.clone().next();
    kinds.find(|&kind| Spelling::declared(kind, spelling).is_ok()).or(first)
}
