//! Settles how each typed column of the tables is spelled, several columns at a time.

use std::path::Path;

use hashbrown::HashMap;

use super::derived::derive_column;
use super::types::{Basis, ColumnDemands};
use super::{ColumnSettings, DerivedColumn, SourceSettings, Sources, derived};
use crate::error::{Error, Mistake};
use crate::input::table::{AlternativeSpellings, ColumnType, Spelling, SpellingSettings, Table};
use crate::model::{SourceId, is_blank};
use crate::workers;
use crate::xpath::{Alternatives, Order, may_be_value};

/// A column of numbers, dates or booleans.
struct Typed<'a> {
    source: SourceId,
    column: u16,
    kind: ColumnType,
    declaration: Option<&'a ColumnSettings>,
    /// Its type holds in every use.
    is_declared: bool,
    /// Nothing later would notice a cell that does not fit its type.
    must_fit: bool,
}

/// A column that goes where the XSD takes several types, or a list.
struct Mixed<'a> {
    source: SourceId,
    column: u16,
    alternatives: Alternatives,
    declaration: Option<&'a ColumnSettings>,
}

pub(super) fn infer(
    sources: &mut Sources,
    settings: &[SourceSettings],
    demands: &ColumnDemands,
    flow: &Path,
    jobs: usize,
) -> Result<(), Error> {
    let mut all = Vec::new();
    let mut mixed = Vec::new();
    for (source, settings) in (0..=u8::MAX).map(SourceId).zip(settings) {
        if sources[source].is_kept() {
            continue;
        }
        let declared = declarations(sources, source, settings, flow)?;
        for column in 0..sources[source].table.headers().len() as u16 {
            let demand = demands.of((source, column));
            sources.list[source.index()].check_demand(column, &demand)?;
            let declaration = declared.get(&column).copied();
            let is_declared = sources[source].columns[usize::from(column)].basis == Basis::Declared;
            if !demand.alternatives.kinds.is_empty() && !is_declared {
                mixed.push(Mixed { source, column, alternatives: demand.alternatives.clone(), declaration });
            }
            let (kind, must_fit) = match sources[source].columns[usize::from(column)].kind {
                None | Some(ColumnType::Text) => continue,
                Some(ColumnType::Boolean) => (ColumnType::Boolean, demand.truth),
                Some(kind) => {
                    (kind, kind.is_number() && has_no_order_for_text(&sources[source].table, column, demand.order))
                }
            };
            all.push(Typed { source, column, kind, declaration, is_declared, must_fit });
        }
    }
    let sources_read = all.iter().map(|typed| typed.source).chain(mixed.iter().map(|mixed| mixed.source));
    let jobs = workers::jobs_for(sources_read.map(|source| sources[source].len() as usize).sum(), jobs);
    let settled = workers::map(jobs, &all, |typed| typed.infer(&sources[typed.source].table));
    for (typed, settled) in all.iter().zip(settled) {
        let (spelling, derived) = settled?;
        if let Some(derived) = derived {
            derived::install(sources, typed.source, typed.column, derived, typed.is_declared);
        }
        keep_spelling(sources, typed.source, typed.column, spelling);
    }
    let settled = workers::map(jobs, &mixed, |mixed| mixed.infer(&sources[mixed.source].table));
    for (&Mixed { source, column, .. }, settled) in mixed.iter().zip(settled) {
        let (spellings, derived) = settled?;
        sources.list[source.index()].columns[usize::from(column)].derived_for_alternatives = derived;
        for spelling in spellings {
            keep_spelling(sources, source, column, spelling);
        }
    }
    Ok(())
}

/// Names the spelling in the summary. Reject files are written by the first spelling of a column.
fn keep_spelling(sources: &mut Sources, source: SourceId, column: u16, spelling: Spelling) {
    let source = &mut sources.list[source.index()];
    for (files, description) in spelling.describe_files(&source.table) {
        let remark = format!("{files}: {} is read as {description}", source.column_name(column));
        if !sources.remarks.contains(&remark) {
            sources.remarks.push(remark);
        }
    }
    source.columns[usize::from(column)].spelling.get_or_insert(spelling);
}

/// Whether a cell that is no number cannot be ordered with the numbers of its column. Sorting puts words such as `n/a`
/// after them, but that would be the wrong place for `5 boxes`.
fn has_no_order_for_text(table: &Table, column: u16, order: Order) -> bool {
    order >= Order::Compared
        || (order == Order::ByValue && (0..table.len()).any(|row| may_be_value(table.cell(row, column))))
}

/// What the flow says about a table's own columns.
fn declarations<'a>(
    sources: &Sources,
    source: SourceId,
    settings: &'a SourceSettings,
    flow: &Path,
) -> Result<HashMap<u16, &'a ColumnSettings>, Error> {
    let find = |declaration: &'a ColumnSettings| {
        let name = &declaration.name;
        let mistake = || Error::Flow(Mistake::at(flow, name.line, sources.no_such_column(name, &[source])));
        Ok((sources[source].table.column(name)?.ok_or_else(mistake)?, declaration))
    };
    settings.columns.iter().filter(|column| column.value.is_none()).map(find).collect()
}

impl Typed<'_> {
    /// Also returns the values in XML's spelling, unless the cells themselves can serve.
    fn infer(&self, table: &Table) -> Result<(Spelling, Option<DerivedColumn>), Error> {
        let column = self.column;
        let undeclared = SpellingSettings::default();
        let settings = self.declaration.map_or(&undeclared, |declaration| &declaration.spelling);
        let spelling = Spelling::infer(table, column, self.kind, settings)?;
        let derived = (self.is_declared || self.must_fit || !spelling.is_plain()).then(|| {
            derive_column(table.len(), |row, text| match table.unusable_message(row, column) {
                Some(problem) => Err(problem),
                None if is_blank(table.cell(row, column)) => Ok(()),
                None => spelling.convert_cell(table, row, column, text).map_err(|error| error.message()),
            })
        });
        Ok((spelling, derived))
    }
}

impl Mixed<'_> {
    /// Returns the spellings of its cells, and the values in XML's spelling, unless the cells themselves can serve.
    fn infer(&self, table: &Table) -> Result<(Vec<Spelling>, Option<DerivedColumn>), Error> {
        let column = self.column;
        let undeclared = SpellingSettings::default();
        let settings = self.declaration.map_or(&undeclared, |declaration| &declaration.spelling);
        let mut spellings = AlternativeSpellings::infer(table, column, &self.alternatives, settings)?;
        let mut differs = false;
        let derived = derive_column(table.len(), |row, text| {
            let outcome = match table.unusable_message(row, column) {
                Some(problem) => Err(problem),
                None => spellings.convert_cell(table, row, column, text).map_err(|error| error.message()),
            };
            differs |= outcome.is_err() || text != table.cell(row, column);
            outcome
        });
        Ok((spellings.into_used(), differs.then_some(derived)))
    }
}
