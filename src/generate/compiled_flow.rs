//! Compiles the template and the other settings of a flow against the headers and the XSD, without reading any row.

use std::path::Path;
use std::sync::Arc;

use super::rows::{ColumnDemands, ColumnSlot, ComputedColumn, Enclosing, JoinKind, Names, SourceSettings, Sources};
use super::template::{self, ElementId, Role, Template, TemplateSource, Text};
use super::{journal_keys, pass_through};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::table::Table;
use crate::model::message::message;
use crate::model::{Name, Origin, SourceId, Tree};
use crate::validate::xsd::Schema;
use crate::xpath::{Env, FileReader, Now, Pattern};
use crate::yaml::Located;

/// Reads a source that is not a table file. It returns None for a table file.
pub(crate) type OtherReader<'a> = &'a (dyn Fn(&SourceSettings, &Path) -> Option<Result<Table, Error>> + Sync);

/// What a flow says about generating.
pub(crate) struct GeneratorSettings<'a> {
    pub flow: &'a Path,
    pub sources: &'a [SourceSettings],
    pub read_other: OtherReader<'a>,
    pub attachments: &'a Arc<dyn FileReader>,
    pub template: &'a TemplateSource,
    pub params: &'a [(String, String)],
    pub now: Now,
    /// What the rules or `--record` call a record.
    pub record: Option<&'a Pattern>,
    /// `record` comes from the options, and so must take effect.
    pub record_is_given: bool,
    /// The parts of the key of `once`.
    pub once: &'a [Located<String>],
    /// The start of the `_run` whose rejects are fed back.
    pub picked_run: Option<&'a str>,
    /// The name of the valid output, which may hold expressions.
    pub file_name: Option<&'a Located<String>>,
    /// The columns to keep beside each document.
    pub pass_through: &'a [Located<String>],
    pub encoding: Charset,
    /// The output is appended to an existing document, which may have what the template leaves out.
    pub appends: bool,
    pub redacts: bool,
    pub jobs: usize,
}

/// Picks the XSD for a root element with these namespace declarations, or says why there is none.
pub(crate) type SchemaChoice<'a, 'x> = &'a dyn Fn(Name, &[Name]) -> Result<Option<&'x Schema>, String>;

/// A compiled flow can be used for any rows that have the same columns.
pub(super) struct CompiledFlow<'x> {
    pub template: Template<'x>,
    pub schema: Option<&'x Schema>,
    pub file_name: Option<Text>,
    pub pass_through: Vec<ColumnSlot>,
    pub keys: journal_keys::Keys,
    pub demands: ColumnDemands,
}

impl<'x> CompiledFlow<'x> {
    pub(super) fn compile(
        config: &GeneratorSettings<'_>,
        sources: &Sources,
        choose_schema: SchemaChoice<'_, 'x>,
    ) -> Result<Self, Error> {
        let mut names = Names::new(sources, config.params);
        let mut template = template::parse(config.template, &mut names)?;
        let root = &template[Template::ROOT];
        let schema = choose_schema(root.name, &root.declarations)
            .map_err(|message| template.mistake(Template::ROOT, message))?;
        let declaration = schema.and_then(|schema| schema.root(root.name));
        template::conform(&mut template, declaration, config.appends)?;
        template::drop_layout(&mut template, schema);
        // With `once`, a list whose rows were records would be in the first file alone.
        let is_list = |source: SourceId| {
            let join = config.sources[source.index()].join.as_ref();
            join.is_some_and(|join| join.only_used || join.kind == JoinKind::Lookup && !config.once.is_empty())
        };
        template::choose_records(&mut template, sources, is_list, |template, id| {
            config.record.is_some_and(|record| is_named(template, id, record, config.now))
        })?;
        // With an XSD, the path is verified against that. A predicate can only be tested on data.
        if let Some(record) = config.record.filter(|record| schema.is_none() && !record.text().contains('['))
            && !template.iter().any(|(id, _)| is_named(&template, id, record, config.now))
        {
            let message = format!("the record path {} matches no element of the template", record.text());
            return Err(template.mistake(Template::ROOT, message));
        }
        if let Some(record) = config.record
            && config.record_is_given
        {
            let is_atomic = |id| template[id].role == Role::Record || template.atomic_groups.contains(&id);
            if !template.iter().any(|(id, _)| is_atomic(id) && is_named(&template, id, record, config.now)) {
                let own = template.records().next().expect("a template has a record");
                let message = format!(
                    "--record {} cannot take effect, since the record here is {}; name a loop or an element around \
                     the loops, and take out any g:record that says otherwise",
                    record.text(),
                    template[own].name
                );
                return Err(template.mistake(own, message));
            }
        }
        if !config.encoding.is_portable() && !config.appends {
            let name = config.encoding.name();
            let message =
                format!("Java's XML parser cannot read a file in {name}; choose another encoding, such as UTF-8");
            return Err(Error::Flow(Mistake::in_file(config.flow, message)));
        }
        ensure_encodable(&template, config.encoding)?;
        config.template.ensure_doctype_fits(template[Template::ROOT].name, config.encoding)?;
        let mut file_name =
            config.file_name.map(|name| compile_file_name(name, config, &mut template, &mut names)).transpose()?;

        let pass_through = pass_through::find(config, &mut template, sources)?;
        let mut keys = journal_keys::Keys::compile(config, &mut template, &mut names)?;
        let mut demands = ColumnDemands::default();
        template::add_demands(&mut template, &mut demands);
        keys.add_demands(&mut demands);
        if let Some(name) = &mut file_name {
            name.add_demands(&mut demands);
        }
        Ok(Self { template, schema, file_name, pass_through, keys, demands })
    }

    /// Refuses a source that nothing reads, since its rows would vanish without a message.
    pub(super) fn ensure_all_used(
        &self,
        config: &GeneratorSettings<'_>,
        sources: &Sources,
        computed: &[ComputedColumn],
    ) -> Result<(), Error> {
        let of_template = self.template.elements.iter().map(|element| &element.usage);
        let usages = of_template.chain(computed.iter().map(|column| &column.usage));
        let used: Vec<SourceId> =
            usages.flat_map(|usage| &usage.sources).flat_map(|&read| sources.owner_chain(read)).collect();
        for ((id, source), settings) in sources.iter().zip(config.sources) {
            let is_lookup = source.owner.is_some_and(|(_, kind)| kind == JoinKind::Lookup);
            if !is_lookup && !used.contains(&id) {
                let message = format!(
                    "the template never uses ${}; loop over it with g:each, or take it out of the flow",
                    source.name
                );
                return Err(Error::Flow(Mistake::at(config.flow, settings.name.line, message)));
            }
        }
        Ok(())
    }
}

fn is_named(template: &Template<'_>, id: ElementId, record: &Pattern, now: Now) -> bool {
    let mut tree = Tree::default();
    for element in template.path_to(id).map(|id| &template[id]) {
        tree.open(element.name, Origin::UNKNOWN);
        for &declaration in &element.declarations {
            tree.declare(declaration);
        }
    }
    record.matches(&Env::new(&tree, now), tree.current()) == Ok(true)
}

/// Text can be written as character references; names cannot.
fn ensure_encodable(template: &Template<'_>, encoding: Charset) -> Result<(), Error> {
    for (id, element) in template.iter() {
        let attributes = element.attributes.iter().map(|attribute| attribute.name.qualified());
        let prolog = template.prolog.iter().flat_map(|(target, text)| [target.qualified(), text]);
        let mut names = attributes
            .chain(element.declarations.iter().map(|declared| declared.prefix().as_str()))
            .chain([element.name.qualified()])
            .chain(prolog);
        if let Some(name) = names.find(|name| !name.chars().all(|character| encoding.can_encode(character))) {
            return Err(template
                .mistake(id, format!("\"{name}\" cannot be written in {}; choose another encoding", encoding.name())));
        }
    }
    Ok(())
}

fn compile_file_name(
    name: &Located<String>,
    config: &GeneratorSettings<'_>,
    template: &mut Template<'_>,
    names: &mut Names<'_>,
) -> Result<Text, Error> {
    let root = &mut template.elements[0];
    let loops: Vec<_> = root.repeat.iter().map(|repeat| repeat.source).collect();
    let compiled =
        Text::compile(&name.value, names, Enclosing { loops: &loops, computing: None }).map_err(|error| {
            let message = message!("in the name of the valid output: {}", error.message);
            if name.line == 0 {
                // This error is plain text, so redaction could not find the columns in it later.
                Error::Usage(if config.redacts { message.without_columns() } else { message }.into_text())
            } else {
                Error::Flow(Mistake::at(config.flow, name.line, message))
            }
        })?;
    if let Some(repeat) = &mut root.repeat {
        for &slot in &compiled.usage.loop_columns {
            repeat.add_read_column(slot);
        }
    }
    Ok(compiled.value)
}
