//! Turns rows into records and envelopes, as a template says.
//!
//! Everything is compiled and laid out first, so that any record can then be built alone, on any thread.
//!
//! A row goes through these modules. `rows` reads, types and joins it, and `layout` gives it to a record. `relations`
//! says which other rows go with that record, and `propagation` which row violations reject it before it is built.
//! `build` makes the XML, and `lineage` keeps which rows it wrote. Once the engine has validated the XML, `regroup`
//! evaluates the groups again, and `statuses` marks the row as valid, rejected or skipped.

mod affected_nodes;
pub(crate) mod ambiguous_totals;
mod build;
mod compiled_flow;
pub(crate) mod cuts;
pub(crate) mod file_name;
mod fingerprint;
mod iterations;
pub(crate) mod journal_keys;
mod layout;
pub(crate) mod limit;
mod lineage;
mod lists;
mod locality;
pub(crate) mod mixed_content;
pub(crate) mod pass_through;
pub(crate) mod positions;
mod propagation;
pub(crate) mod regroup;
mod relations;
pub(crate) mod retry;
mod row_status;
mod row_use;
mod rows;
pub(crate) mod shape;
mod skips;
mod stale_totals;
pub(crate) mod statuses;
mod template;
pub(crate) mod trace;
mod written;

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use crate::error::Error;
use crate::input::table::Table;
use crate::model::{Layout as Indent, Name, NodeKind, Origin, Place, RowId, SourceId};
use crate::validate::xsd::{Declaration, Schema};
use crate::xpath::Now;
pub(crate) use affected_nodes::AffectedNodes;
pub(crate) use build::{BuildError, BuildErrorKind, Builder, Detail, Group, Omission, RecordPosition};
use compiled_flow::CompiledFlow;
pub(crate) use compiled_flow::{GeneratorSettings, SchemaChoice};
pub(crate) use journal_keys::{Keyed, KeylessRows, Refusal};
use layout::Layout;
pub(crate) use lineage::{Lineage, WrittenRow};
use relations::{Extent, Relation, Relations};
pub(crate) use row_status::{RowStatus, RowStatuses, Why};
pub(crate) use row_use::{MultiRowElement, MultiRowReason, RowUse};
use rows::ColumnSlot;
pub(crate) use rows::{
    ByRow, ColumnSettings, FileNaming, JoinKind, JoinSettings, Source, SourceSettings, Sources, Unknown,
    lacking_column, row_of, seen_from,
};
pub(crate) use shape::{Measure, Numbering, RecordDigest, Shape, Total, Value, key_parts};
pub(crate) use skips::Skips;
use template::{ElementId, Role, Template, Text};
pub(crate) use template::{TemplateDoctype, TemplateFiles, TemplateLine, TemplateSource};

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
    /// With `once`, each record's entry for the journal, or why it may not go out. See [`journal_keys::keyed_records`].
    pub keyed: Vec<Option<Result<Keyed, Refusal>>>,
    /// A trial has left out all but the first records.
    pub is_cut_short: bool,
    keys: journal_keys::Keys,
    template: Template<'x>,
    file_name: Option<Text>,
    pass_through: Vec<ColumnSlot>,
    demands: rows::ColumnDemands,
    computed: Vec<rows::ComputedColumn>,
    now: Now,
    layout: Layout,
    relations: Relations,
    lineage: RwLock<Arc<Lineage>>,
    /// How many elements of the template have records in them.
    containers: u32,
    propagated: propagation::PropagatedViolations,
    may_share_rows: bool,
}

/// The column names that a template seems to use, which help to find a table's header.
pub(crate) fn column_hints(template: &TemplateSource) -> Vec<String> {
    template::column_hints(template)
}

/// The table of each source.
pub(crate) fn read_tables(config: &GeneratorSettings<'_>) -> Result<Vec<Table>, Error> {
    Sources::load(config, Vec::new()).map(Sources::into_tables)
}

impl<'x> Generator<'x> {
    /// Reads the sources, and finds every mistake of the flow and the template before it builds anything.
    pub(crate) fn new(config: &GeneratorSettings<'_>, choose_schema: SchemaChoice<'_, 'x>) -> Result<Self, Error> {
        let sources = Sources::load(config, Vec::new())?;
        let compiled_flow = CompiledFlow::compile(config, &sources, choose_schema)?;
        Self::lay_out(config, sources, compiled_flow)
    }

    /// Reads the sources anew, and keeps the compiled template. Their columns, and the rows of lookups, must be as they
    /// were.
    pub(crate) fn with_new_rows(self, config: &GeneratorSettings<'_>) -> Result<Self, Error> {
        let sources = Sources::load(config, self.sources.into_kept(&self.computed))?;
        let Self { template, schema, file_name, pass_through, keys, demands, .. } = self;
        Self::lay_out(config, sources, CompiledFlow { template, schema, file_name, pass_through, keys, demands })
    }

    fn lay_out(
        config: &GeneratorSettings<'_>,
        mut sources: Sources,
        compiled_flow: CompiledFlow<'x>,
    ) -> Result<Self, Error> {
        let computed = rows::prepare(&mut sources, config, compiled_flow.demands.clone())?;
        compiled_flow.ensure_all_used(config, &sources, &computed)?;
        let CompiledFlow { template, schema, file_name, pass_through, keys, demands } = compiled_flow;
        lists::mark(config, &template, &mut sources)?;
        let (layout, violations) = Layout::new(&template, &sources, config.now)?;
        for violation in violations.iter() {
            sources.add_violation(violation);
        }
        let relations = Relations::new(&template, &sources);
        let mut generator = Self {
            schema,
            documents: layout.documents(&template),
            containers: template.elements.iter().filter(|element| matches!(element.role, Role::Container(_))).count()
                as u32,
            sources,
            template,
            file_name,
            pass_through,
            keys,
            keyed: Vec::new(),
            is_cut_short: false,
            demands,
            computed,
            now: config.now,
            layout,
            relations,
            lineage: RwLock::default(),
            propagated: propagation::PropagatedViolations::default(),
            may_share_rows: false,
        };
        stale_totals::ensure_no_stale_total(&generator)?;
        trace::relate_unjoined_rows(&mut generator);
        journal_keys::ensure_fit_for_once(&generator, config.flow)?;
        locality::cluster_rows(&mut generator, config.jobs);
        propagation::propagate_violations(&mut generator);
        generator.may_share_rows = statuses::find_shared_rows(&generator);
        Ok(generator)
    }

    pub(crate) fn all_records(&self) -> Range<u32> {
        0..self.layout.records.len() as u32
    }

    /// Whether a record is written as an element. The others stand for rows of the envelope that have no records.
    #[inline]
    pub(crate) fn has_element(&self, record: u32) -> bool {
        self.template[self.layout.records[record as usize].element].role == Role::Record
    }

    /// The first row of a record, for findings that have no better place.
    pub(crate) fn first_row(&self, record: u32) -> Option<RowId> {
        let mut first = None;
        relations::visit_related_rows(self, record, &[Relation::Own], Extent::All, |row| first = first.or(Some(row)));
        first
    }

    /// A record's own rows, their children, and the rows around it.
    pub(crate) fn rows_of(&self, record: u32) -> Vec<RowId> {
        let mut rows = Vec::new();
        relations::visit_related_rows(
            self,
            record,
            &[Relation::Own, Relation::Above, Relation::Below],
            Extent::All,
            |row| rows.push(row),
        );
        rows
    }

    /// The records of each element that is accepted or rejected as one, though it is no loop.
    pub(crate) fn atomic_groups(&self) -> Vec<Vec<u32>> {
        let mut atomic_groups = Vec::new();
        for &whole in &self.template.atomic_groups {
            let element_of = |record: &u32| self.layout.records[*record as usize].element;
            let inside: Vec<u32> =
                self.all_records().filter(|record| self.template[whole].span.contains(&element_of(record))).collect();
            let frame_around = |record| {
                self.layout.frames_of(record).find(|&frame| self.layout.frames[frame as usize].element < whole)
            };
            let instances = inside.chunk_by(|&one, &next| frame_around(one) == frame_around(next));
            atomic_groups.extend(instances.map(<[u32]>::to_vec));
        }
        atomic_groups
    }

    fn owns_cell(&self, record: u32, origin: Origin) -> bool {
        let mut owns = false;
        if let Place::Cell(cell) = origin.place() {
            let lineage = self.lineage();
            relations::visit_rows(self, record, cell.row.source, Extent::Written(&lineage), &mut |row| {
                owns |= row == cell.row.row
            });
        }
        owns
    }

    /// The source of the first record loop, or else the first source.
    pub(crate) fn record_source(&self) -> Option<SourceId> {
        let looped = self
            .template
            .records()
            .flat_map(|record| self.template.ancestors_or_self(record))
            .find_map(|id| self.template[id].source());
        looped.or(self.sources.iter().next().map(|(id, _)| id))
    }

    /// Each record is a whole document.
    pub(crate) fn root_is_record(&self) -> bool {
        self.template[Template::ROOT].role == Role::Record
    }

    /// How many iterations the loops around the records take.
    pub(crate) fn groups(&self) -> usize {
        self.layout.frames.len()
    }

    pub(crate) fn template_files(&self) -> &TemplateFiles {
        &self.template.files
    }

    /// The processing instructions and the DOCTYPE before the root element, as they are written.
    pub(crate) fn prolog(&self) -> &[String] {
        &self.template.prolog_markup
    }

    pub(crate) fn attaches_files(&self) -> bool {
        self.template.attaches_files
    }

    /// Gives a run that has no records a document.
    pub(crate) fn add_empty_document(&mut self) {
        self.documents.push(0..0);
    }

    pub(crate) fn root(&self) -> (Option<Declaration<'x>>, &[Name]) {
        let root = &self.template[Template::ROOT];
        (root.declaration, &root.declarations)
    }

    /// The names of all elements and attributes that the template can write. The first is the root element's.
    pub(crate) fn names(&self) -> impl Iterator<Item = (NodeKind, Name)> {
        self.template.elements.iter().flat_map(|element| {
            let attributes = element.attributes.iter().map(|attribute| (NodeKind::Attribute, attribute.name));
            std::iter::once((NodeKind::Element, element.name)).chain(attributes)
        })
    }

    /// The names from the root down to each record loop.
    pub(crate) fn record_paths(&self) -> Vec<Vec<Name>> {
        self.template
            .records()
            .map(|record| self.template.path_to(record).map(|id| self.template[id].name).collect())
            .collect()
    }

    /// The namespace declarations of a record's ancestors, innermost first.
    pub(crate) fn declarations_around(&self, record: u32) -> Vec<Name> {
        let ancestors = self.template.ancestors_or_self(self.layout.records[record as usize].element).skip(1);
        ancestors.flat_map(|id| self.template[id].declarations.iter().copied()).collect()
    }

    /// How a record is laid out when the document is indented.
    pub(crate) fn indent_of(&self, record: u32) -> Indent {
        let mut ancestors = self.template.ancestors_or_self(self.layout.records[record as usize].element).skip(1);
        let deeper = |depth, id: ElementId| (!self.template[id].keeps_text).then_some(depth + 1);
        ancestors.try_fold(0, deeper).map_or(Indent::Flat, Indent::Indented)
    }

    /// A document with all its records, as one file.
    pub(crate) fn whole(&self, document: u32) -> Part {
        Part { document, number: 1, records: self.documents[document as usize].clone().collect() }
    }

    pub(crate) fn repeats_root(&self) -> bool {
        self.template[Template::ROOT].repeat.is_some()
    }

    /// The lineage that totals and the status of rows are worked out from.
    pub(crate) fn lineage(&self) -> Arc<Lineage> {
        Arc::clone(&self.lineage.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Replaces [`Self::lineage`].
    pub(crate) fn keep_lineage(&self, lineage: Arc<Lineage>) {
        *self.lineage.write().unwrap_or_else(PoisonError::into_inner) = lineage;
    }

    /// Adds the rows that the envelopes of the finished files wrote to [`Self::lineage`], and gives the result.
    pub(crate) fn complete_lineage(&self, written: &[WrittenRow]) -> Arc<Lineage> {
        let mut lineage = self.lineage.write().unwrap_or_else(PoisonError::into_inner);
        Arc::make_mut(&mut lineage).set_envelope_rows(written);
        Arc::clone(&lineage)
    }

    /// Gives the records the numbers of their positions in `order`. Those that it lacks are dropped.
    pub(crate) fn renumber(&mut self, order: &[u32]) {
        self.layout.records = order.iter().map(|&record| self.layout.records[record as usize].clone()).collect();
        self.relations.renumber(order);
        self.keep_lineage(Default::default());
        if !self.keyed.is_empty() {
            self.keyed = order.iter().map(|&record| self.keyed[record as usize].take()).collect();
        }
        self.documents = self.layout.documents(&self.template);
    }

    /// The positions of the row violations that reject a row.
    pub(crate) fn violations_of_row(&self, row: RowId) -> &[usize] {
        self.propagated.of(row)
    }
}
