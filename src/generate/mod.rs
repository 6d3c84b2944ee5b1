//! Turns rows into records and envelopes, as a template says.
//!
//! Everything is compiled and laid out first, so that any record can then be built alone, on any thread.
//!
//! The way of a row: `rows` reads, types and joins it, and `layout` gives it to a record. `ties` says which other rows go
//! with that record, and `taint` which faults reject it unseen. `build` makes the XML, and `lineage` keeps which rows
//! it wrote. Once the pipeline has judged that, `regroup` asks the groups again, and `statuses` calls the row valid, rejected
//! or skipped.

mod blueprint;
mod build;
mod cuts;
mod fingerprint;
mod layout;
mod lineage;
mod lists;
mod locality;
mod once;
mod passed;
mod records;
mod regroup;
mod retry;
mod row_status;
mod row_use;
mod rows;
mod shape;
mod skips;
mod stale_totals;
mod statuses;
mod taint;
mod template;
mod ties;
mod turns;
mod twin_totals;
mod written;

use std::ops::Range;
use std::sync::{Arc, RwLock};

use crate::error::Error;
use crate::input::table::Table;
use crate::validate::xsd::Schema;
use crate::xpath::Now;
use blueprint::Blueprint;
pub(crate) use blueprint::{GeneratorSettings, SchemaChoice};
pub(crate) use build::{Builder, Detail, Flaw, FlawKind, Group, Omission, RecordPosition};
use layout::Layout;
pub(crate) use lineage::{Lineage, WrittenRow};
pub(crate) use once::{Keyed, Refusal};
pub(crate) use row_status::{RowStatus, RowStatuses, Why};
pub(crate) use row_use::{MultiRowElement, MultiRowReason, RowUse};
use rows::ColumnSlot;
pub(crate) use rows::{
    ByRow, ColumnSettings, JoinKind, JoinSettings, Source, SourceSettings, Sources, lacking_column, row_of,
};
pub(crate) use shape::{Measure, Numbering, RecordDigest, Shape, Total, Value, key_parts};
pub(crate) use skips::Skips;
pub(crate) use template::TemplateSource;
use template::{Role, Template, Text};
use ties::Ties;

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
    /// With `once`, by record: its entry for the journal, or why it may not go out. See [`Self::keyed_records`].
    pub keyed: Vec<Option<Result<Keyed, Refusal>>>,
    keys: once::Keys,
    template: Template<'x>,
    file_name: Option<Text>,
    passed: Vec<ColumnSlot>,
    asked: rows::Asked,
    computed: Vec<rows::ComputedColumn>,
    now: Now,
    layout: Layout,
    ties: Ties,
    lineage: RwLock<Arc<Lineage>>,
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
pub(crate) fn read_tables(recipe: &GeneratorSettings<'_>) -> Result<Vec<Table>, Error> {
    Sources::load(recipe, Vec::new()).map(Sources::into_tables)
}

impl<'x> Generator<'x> {
    /// Reads the sources, and finds every mistake of the flow and the template before it builds anything.
    pub(crate) fn new(recipe: &GeneratorSettings<'_>, choose_schema: SchemaChoice<'_, 'x>) -> Result<Self, Error> {
        let sources = Sources::load(recipe, Vec::new())?;
        let blueprint = Blueprint::compile(recipe, &sources, choose_schema)?;
        Self::lay_out(recipe, sources, blueprint)
    }

    /// Reads the sources anew, and keeps the compiled template. Their columns, and the rows of lookups, must be as they were.
    pub(crate) fn with_new_rows(self, recipe: &GeneratorSettings<'_>) -> Result<Self, Error> {
        let sources = Sources::load(recipe, self.sources.into_kept(&self.computed))?;
        let Self { template, schema, file_name, passed, keys, asked, .. } = self;
        Self::lay_out(recipe, sources, Blueprint { template, schema, file_name, passed, keys, asked })
    }

    fn lay_out(recipe: &GeneratorSettings<'_>, mut sources: Sources, blueprint: Blueprint<'x>) -> Result<Self, Error> {
        let computed = rows::prepare(&mut sources, recipe, blueprint.asked.clone())?;
        blueprint.ensure_all_used(recipe, &sources, &computed)?;
        let Blueprint { template, schema, file_name, passed, keys, asked } = blueprint;
        lists::mark(recipe, &template, &mut sources)?;
        let (layout, faults) = Layout::new(&template, &sources, recipe.now)?;
        faults.iter().for_each(|fault| sources.add_violation(fault));
        let ties = Ties::new(&template, &sources);
        let mut generator = Self {
            schema,
            documents: layout.documents(&template),
            holders: template.elements.iter().filter(|element| matches!(element.role, Role::Holder(_))).count() as u32,
            sources,
            template,
            file_name,
            passed,
            keys,
            keyed: Vec::new(),
            asked,
            computed,
            now: recipe.now,
            layout,
            ties,
            lineage: RwLock::default(),
            tainted: taint::Tainted::default(),
            may_share_rows: false,
        };
        generator.ensure_no_stale_total()?;
        generator.tie_unjoined_rows();
        generator.ensure_fit_for_once(recipe.flow)?;
        generator.shelve_rows(recipe.jobs);
        generator.spread_faults();
        generator.may_share_rows = generator.find_shared_rows();
        Ok(generator)
    }
}
