//! Turns rows into records and envelopes, as a template says.
//!
//! Everything is compiled and laid out first, so that any record can then be built alone, on any thread.

mod build;
mod cuts;
mod fates;
mod layout;
mod locality;
mod passed;
mod regroup;
mod rows;
mod shape;
mod stale_totals;
mod taint;
mod template;
mod ties;
mod turns;
mod twin_totals;
mod written;

use std::ops::Range;
use std::path::Path;

use hashbrown::HashMap;

use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::record::{Layout as Indent, Name, Origin, RowId, Tree};
use crate::source::Table;
use crate::xpath::{Env, EvalError, Now, Pattern};
use crate::xsd::{Declaration, Schema};
use crate::yaml::Located;
pub(crate) use build::{Builder, Detail, Flaw, FlawKind, Group, Omission, Seat};
pub(crate) use fates::{Fate, Why};
use layout::Layout;
pub(crate) use rows::{ColumnSettings, JoinKind, JoinSettings, SourceSettings, Sources, lacking_column, row_of};
use rows::{ColumnSlot, Enclosing, Names};
pub(crate) use shape::{Measure, Numbering, Shape, Total, Value};
pub(crate) use template::TemplateSource;
use template::{Content, ElementId, Role, Template, Text};
use ties::{Extent, Tie, Ties};

/// Reads a source that is no table file; none for one that is.
pub(crate) type OtherReader<'a> = &'a (dyn Fn(&SourceSettings) -> Option<Result<Table, Error>> + Sync);

/// What a flow says about generating.
pub(crate) struct Recipe<'a> {
    pub flow: &'a Path,
    pub sources: &'a [SourceSettings],
    pub read_other: OtherReader<'a>,
    pub template: &'a TemplateSource,
    pub params: &'a [(String, String)],
    pub now: Now,
    /// What the rules or `--record` call a record.
    pub record: Option<&'a Pattern>,
    /// The name of the valid output, with placeholders.
    pub file_name: Option<&'a Located<String>>,
    /// The columns to keep beside each document.
    pub pass_through: &'a [Located<String>],
    pub encoding: Charset,
    /// It is added to a document that exists, which may have what the template leaves out.
    pub appends: bool,
    pub jobs: usize,
}

/// Picks the XSD for a root element with these namespace declarations, or says why there is none.
pub(crate) type SchemaChoice<'a, 'x> = &'a dyn Fn(Name, &[Name]) -> Result<Option<&'x Schema>, String>;

/// The records of one output file.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub document: u32,
    /// What `$part` gives.
    pub number: u32,
    pub records: Vec<u32>,
}

pub(crate) struct Generator<'x> {
    pub sources: Sources,
    pub schema: Option<&'x Schema>,
    /// The records of each document.
    pub documents: Vec<Range<u32>>,
    template: Template<'x>,
    file_name: Option<Text>,
    passed: Vec<ColumnSlot>,
    asked: rows::Asked,
    computed: Vec<rows::ComputedColumn>,
    now: Now,
    layout: Layout,
    ties: Ties,
    /// By source: some record has rows of it.
    is_tied: Vec<bool>,
    /// How many elements of the template have records in them.
    holders: u32,
    tainted: taint::Tainted,
    may_share_rows: bool,
}

/// The column names that a template seems to use, which help to find a table's header.
pub(crate) fn column_hints(template: &TemplateSource) -> Vec<String> {
    template::column_hints(&template.xml)
}

/// The table of each source.
pub(crate) fn read_tables(recipe: &Recipe<'_>) -> Result<Vec<Table>, Error> {
    rows::read_tables(recipe.sources, recipe.read_other, recipe.jobs).map(Sources::into_tables)
}

impl<'x> Generator<'x> {
    /// Reads the sources, and finds every mistake of the flow and the template before it builds anything.
    pub(crate) fn new(recipe: &Recipe<'_>, choose_schema: SchemaChoice<'_, 'x>) -> Result<Self, Error> {
        let sources = rows::read_tables(recipe.sources, recipe.read_other, recipe.jobs)?;
        let mut names = Names::new(&sources, recipe.params);
        let mut template = template::parse(recipe.template, &mut names)?;
        let root = &template[Template::ROOT];
        let schema = choose_schema(root.name, &root.declarations)
            .map_err(|message| template.mistake(Template::ROOT, message))?;
        let declaration = schema.and_then(|schema| schema.root(root.name));
        template::conform(&mut template, declaration, recipe.appends)?;
        template::choose_records(&mut template, &sources, |template, id| {
            recipe.record.is_some_and(|record| is_named(template, id, record, recipe.now))
        })?;
        // An XSD vouches for the path; a predicate can be tried only on data.
        if let Some(record) = recipe.record.filter(|record| schema.is_none() && !record.text().contains('['))
            && !template.iter().any(|(id, _)| is_named(&template, id, record, recipe.now))
        {
            let message = format!("the record path {} matches no element of the template", record.text());
            return Err(template.mistake(Template::ROOT, message));
        }
        ensure_encodable(&template, recipe.encoding)?;
        let mut file_name =
            recipe.file_name.map(|name| compile_file_name(name, recipe.flow, &mut template, &mut names)).transpose()?;

        let passed = passed::find(recipe, &mut template, &sources)?;
        let mut asked = rows::Asked::default();
        template::note_demands(&mut template, &mut asked);
        if let Some(name) = &mut file_name {
            name.note_demands(&mut asked);
        }
        Self::lay_out(recipe, sources, (template, schema), (file_name, passed, asked))
    }

    /// Reads the sources anew, and keeps the compiled template. Their columns must be as they were.
    pub(crate) fn with_new_rows(self, recipe: &Recipe<'_>) -> Result<Self, Error> {
        let sources = rows::read_tables(recipe.sources, recipe.read_other, recipe.jobs)?;
        Self::lay_out(recipe, sources, (self.template, self.schema), (self.file_name, self.passed, self.asked))
    }

    fn lay_out(
        recipe: &Recipe<'_>,
        mut sources: Sources,
        (template, schema): (Template<'x>, Option<&'x Schema>),
        (file_name, passed, asked): (Option<Text>, Vec<ColumnSlot>, rows::Asked),
    ) -> Result<Self, Error> {
        let computed = rows::prepare(&mut sources, recipe, asked.clone())?;
        ensure_all_used(
            recipe,
            &sources,
            template
                .elements
                .iter()
                .flat_map(|element| &element.usage.sources)
                .chain(computed.iter().flat_map(|column| &column.usage.sources))
                .copied()
                .collect(),
        )?;
        let (layout, faults) = Layout::new(&template, &sources, recipe.now)?;
        faults.into_iter().for_each(|fault| sources.add_fault(fault));
        let ties = Ties::new(&template, &sources);
        let mut generator = Self {
            schema,
            documents: layout.documents(&template),
            is_tied: sources.iter().map(|(source, _)| ties.any(source, |_| true)).collect(),
            holders: template.elements.iter().filter(|element| matches!(element.role, Role::Holder(_))).count() as u32,
            sources,
            template,
            file_name,
            passed,
            asked,
            computed,
            now: recipe.now,
            layout,
            ties,
            tainted: HashMap::new(),
            may_share_rows: false,
        };
        generator.ensure_no_stale_total()?;
        generator.tie_unjoined_rows();
        generator.shelve_rows(recipe.jobs);
        generator.spread_faults();
        generator.may_share_rows = generator.find_shared_rows();
        Ok(generator)
    }

    pub(crate) fn all_records(&self) -> Range<u32> {
        0..self.layout.records.len() as u32
    }

    /// Whether it is written as an element. The others stand for rows of the envelope that have no records.
    #[inline]
    pub(crate) fn has_element(&self, record: u32) -> bool {
        self.template[self.layout.records[record as usize].element].role == Role::Record
    }

    /// The first row of a record, for findings that have no better place.
    pub(crate) fn first_row(&self, record: u32) -> Option<RowId> {
        let mut first = None;
        self.visit_tied(record, &[Tie::Own], Extent::All, |row| first = first.or(Some(row)));
        first
    }

    fn owns_cell(&self, record: u32, origin: Origin) -> bool {
        let mut owns = false;
        if let crate::record::Place::Cell(cell) = origin.place() {
            self.visit_rows(record, cell.row.source, Extent::Written, &mut |row| owns |= row == cell.row.row);
        }
        owns
    }

    /// The source of the first record loop, or else the first source.
    pub(crate) fn record_source(&self) -> Option<crate::record::SourceId> {
        let looped = self
            .template
            .records()
            .flat_map(|record| self.template.lineage(record))
            .find_map(|id| self.template[id].source());
        looped.or(self.sources.iter().next().map(|(id, _)| id))
    }

    /// Each record is a whole document.
    pub(crate) fn root_is_record(&self) -> bool {
        self.template[Template::ROOT].role == Role::Record
    }

    pub(crate) fn template_file(&self) -> &Path {
        &self.template.file
    }

    pub(crate) fn root(&self) -> (Option<Declaration<'x>>, &[Name]) {
        let root = &self.template[Template::ROOT];
        (root.declaration, &root.declarations)
    }

    /// The names from the root down to each record loop.
    pub(crate) fn record_paths(&self) -> Vec<Vec<Name>> {
        self.template
            .records()
            .map(|record| path_to(&self.template, record).map(|id| self.template[id].name).collect())
            .collect()
    }

    /// The namespace declarations of a record's ancestors, innermost first.
    pub(crate) fn declarations_around(&self, record: u32) -> Vec<Name> {
        let ancestors = self.template.lineage(self.layout.records[record as usize].element).skip(1);
        ancestors.flat_map(|id| self.template[id].declarations.iter().copied()).collect()
    }

    /// Builds every record once, to learn which rows the loops in them write. Until then no total is right.
    pub(crate) fn pick_rows(&self) {
        let (mut builder, mut tree) = (Builder::new(self), Tree::default());
        for record in self.all_records().filter(|&record| self.has_element(record)) {
            tree.clear();
            builder.forget();
            builder.record(&mut tree, Seat::alone(record));
        }
    }

    /// How a record is laid out when the document is indented.
    pub(crate) fn indent_of(&self, record: u32) -> Indent {
        let mut ancestors = self.template.lineage(self.layout.records[record as usize].element).skip(1);
        let is_mixed =
            |id: ElementId| self.template[id].content.iter().any(|content| matches!(content, Content::Text(_)));
        ancestors.try_fold(0, |depth, id| (!is_mixed(id)).then_some(depth + 1)).map_or(Indent::Flat, Indent::Indented)
    }

    /// Whether a record's content depends on which others are accepted.
    pub(crate) fn records_need_seats(&self) -> bool {
        self.template.records().any(|record| {
            self.template[record].repeat.as_ref().is_some_and(|repeat| repeat.uses_position)
                || self.template.subtree(record).iter().any(|element| element.usage.part)
        })
    }

    /// Whether an attribute of a record's ancestor depends on which records are accepted.
    pub(crate) fn ancestors_need_seats(&self) -> bool {
        let holders = self.template.elements.iter().filter(|element| matches!(element.role, Role::Holder(_)));
        holders.flat_map(|holder| &holder.attributes).any(|attribute| attribute.value.depends_on_others)
    }

    /// Records of one loop under one parent have the same answer; `position()` counts among them.
    pub(crate) fn siblings_key(&self, record: u32) -> impl Eq + use<> {
        let turn = &self.layout.records[record as usize];
        (turn.element, turn.frame)
    }

    /// The name of a part's file. `sample` is any record of its document.
    pub(crate) fn file_name(
        &self,
        builder: &mut Builder<'_>,
        part: &Part,
        sample: Option<u32>,
        clean: fn(&str) -> String,
    ) -> Option<Result<String, EvalError>> {
        self.file_name.as_ref().map(|name| builder.file_name(name, part, sample, clean))
    }

    pub(crate) fn file_name_is_fixed(&self) -> bool {
        self.file_name.as_ref().is_some_and(|name| !name.has_placeholders())
    }

    pub(crate) fn repeats_root(&self) -> bool {
        self.template[Template::ROOT].repeat.is_some()
    }
}

fn path_to(template: &Template<'_>, id: ElementId) -> impl Iterator<Item = ElementId> + use<> {
    template.lineage(id).collect::<Vec<_>>().into_iter().rev()
}

fn is_named(template: &Template<'_>, id: ElementId, record: &Pattern, now: Now) -> bool {
    let mut tree = Tree::default();
    for element in path_to(template, id).map(|id| &template[id]) {
        tree.open(element.name, Origin::UNKNOWN);
        element.declarations.iter().for_each(|&declaration| tree.declare(declaration));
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
    flow: &Path,
    template: &mut Template<'_>,
    names: &mut Names<'_>,
) -> Result<Text, Error> {
    let root = &mut template.elements[0];
    let loops: Vec<_> = root.repeat.iter().map(|repeat| repeat.source).collect();
    let compiled =
        Text::compile(&name.value, names, Enclosing { loops: &loops, computing: None }).map_err(|error| {
            let message = format!("in the name of the valid output: {}", error.message);
            if name.line == 0 { Error::Usage(message) } else { Error::Flow(Mistake::at(flow, name.line, message)) }
        })?;
    if let Some(repeat) = &mut root.repeat {
        compiled.usage.loop_columns.iter().for_each(|&slot| repeat.note_read(slot));
    }
    Ok(compiled.value)
}

/// The rows of a source that nothing reads would vanish without a word.
fn ensure_all_used(recipe: &Recipe<'_>, sources: &Sources, used: Vec<crate::record::SourceId>) -> Result<(), Error> {
    for ((id, source), settings) in sources.iter().zip(recipe.sources) {
        let is_lookup = source.owner.is_some_and(|(_, kind)| kind == JoinKind::Lookup);
        if !is_lookup && !used.iter().any(|&used| sources.lineage(used).any(|above| above == id)) {
            let message = format!(
                "the template never uses ${}; loop over it with g:each, or take it out of the flow",
                source.name
            );
            return Err(Error::Flow(Mistake::at(recipe.flow, settings.name.line, message)));
        }
    }
    Ok(())
}
