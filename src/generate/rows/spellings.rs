//! Settles how each typed column of the tables is spelled, several columns at a time.

use std::path::Path;

use hashbrown::HashMap;

use super::made::make_column;
use super::types::Asked;
use super::{ColumnSettings, Made, SourceSettings, Sources};
use crate::error::{Error, Mistake};
use crate::record::{SourceId, is_blank};
use crate::source::{ColumnType, Spelling, SpellingSettings, Table};
use crate::workers;
use crate::xpath::{Order, is_near_value};

/// A column of numbers, dates or booleans.
struct Typed<'a> {
    source: SourceId,
    column: u16,
    kind: ColumnType,
    declaration: Option<&'a ColumnSettings>,
    /// Nothing later would notice a cell that does not fit its type.
    must_fit: bool,
}

pub(super) fn settle(
    sources: &mut Sources,
    settings: &[SourceSettings],
    asked: &Asked,
    flow: &Path,
    jobs: usize,
) -> Result<(), Error> {
    let mut all = Vec::new();
    for (source, settings) in (0..=u8::MAX).map(SourceId).zip(settings) {
        if sources[source].is_kept() {
            continue;
        }
        let declared = declarations(sources, source, settings, flow)?;
        for column in 0..sources[source].table.headers().len() as u16 {
            let demand = asked.of((source, column));
            sources.list[source.index()].meet(column, &demand)?;
            let (kind, must_fit) = match sources[source].columns[usize::from(column)].kind {
                None | Some(ColumnType::Text) => continue,
                Some(ColumnType::Boolean) => (ColumnType::Boolean, demand.truth),
                Some(kind) => {
                    (kind, kind.is_number() && has_no_order_for_text(&sources[source].table, column, demand.order))
                }
            };
            all.push(Typed { source, column, kind, declaration: declared.get(&column).copied(), must_fit });
        }
    }
    let jobs = workers::jobs_for(all.iter().map(|typed| sources[typed.source].len() as usize).sum(), jobs);
    let settled = workers::map(jobs, &all, |typed| typed.settle(&sources[typed.source].table));
    for (typed, settled) in all.iter().zip(settled) {
        let ((spelling, made), source) = (settled?, &sources[typed.source]);
        if let Some(description) = spelling.describe() {
            let (file, name) = (source.table.file().display(), source.column_name(typed.column));
            let remark = format!("{file}: {name} is read as {description}");
            sources.remarks.push(remark);
        }
        if let Some(made) = made {
            sources.install(typed.source, typed.column, made, typed.is_declared());
        }
        sources.list[typed.source.index()].columns[usize::from(typed.column)].spelling = Some(spelling);
    }
    Ok(())
}

/// Whether a cell that is no number cannot be ordered with the numbers of its column. Sorting puts words such as `n/a`
/// after them, but that would be the wrong place for `5 boxes`.
fn has_no_order_for_text(table: &Table, column: u16, order: Order) -> bool {
    order >= Order::Compared
        || (order == Order::ByValue && (0..table.len()).any(|row| is_near_value(table.cell(row, column))))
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
    fn is_declared(&self) -> bool {
        self.declaration.is_some_and(|declaration| declaration.kind.is_some())
    }

    /// Also gives the values in XML's spelling, unless the cells themselves can serve.
    fn settle(&self, table: &Table) -> Result<(Spelling, Option<Made>), Error> {
        let (column, undeclared) = (self.column, SpellingSettings::default());
        let settings = self.declaration.map_or(&undeclared, |declaration| &declaration.spelling);
        let spelling = Spelling::settle(table, column, self.kind, settings)?;
        let made = (self.is_declared() || self.must_fit || !spelling.is_plain()).then(|| {
            make_column(table.len(), |row, text| match table.complaint(row, column) {
                Some(complaint) => Err(complaint),
                None if is_blank(table.cell(row, column)) => Ok(()),
                None => spelling.convert_cell(table, row, column, text).map_err(|misfit| misfit.to_string()),
            })
        });
        Ok((spelling, made))
    }
}
