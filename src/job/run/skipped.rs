//! Writes the rows that a run skipped, as they were read, each with what left it out.

use std::ops::Range;
use std::path::Path;

use hashbrown::HashSet;

use super::Run;
use super::rejects::{RowFiles, original_row, with_file_column};
use crate::error::Error;
use crate::generate::{RowStatuses, Skips};
use crate::input::table::{DelimitedSettings, HiddenRows, SheetChoice, Table};
use crate::job::rejects::Rejects;
use crate::model::{RowId, SourceId};
use crate::output::{RejectRow, RejectTable, RowsKind};

/// The skipped rows of the sources that share one output.
struct SkippedRows<'a> {
    run: Run<'a>,
    skips: &'a Skips<'a>,
    /// One for each source.
    hidden: &'a [Vec<Hidden>],
    sources: Vec<SourceId>,
}

/// The hidden rows of one workbook.
struct Hidden {
    /// The position of the workbook among the files of its source.
    file: usize,
    whole: Table,
    rows: Vec<u32>,
}

impl Rejects for SkippedRows<'_> {
    fn tables(&self) -> Vec<RejectTable<'_>> {
        let table = |&id: &SourceId| {
            let source = &self.run.generator.sources[id];
            let skips = self.skips;
            let skipped_row =
                move |row: RowId| RejectRow { reasons: vec![skips.reason(row)], ..original_row(source, row.row) };
            let rows = skips.rows(id).map(skipped_row).chain(self.hidden[id.index()].iter().flat_map(as_skipped));
            let table = RejectTable::of(&source.table, &source.name, RowsKind::Skipped, rows);
            with_file_column(self.run, id, self.run.plan.outputs.skipped.as_ref(), table)
        };
        self.sources.iter().map(table).collect()
    }
}

/// `sent` has the rows that `once` took out.
pub(super) fn write(
    run: Run<'_>,
    files: &RowFiles,
    statuses: &[RowStatuses],
    sent: &[(RowId, String)],
) -> Result<(), Error> {
    let skips = Skips::new(run.generator, statuses, sent);
    let hidden = run.generator.sources.iter().map(|(id, _)| hidden_rows(run, id));
    let hidden: Vec<Vec<Hidden>> = hidden.collect::<Result<_, _>>()?;
    for (path, sources) in &files.sources {
        let with_rows =
            sources.iter().filter(|&&source| skips.rows(source).next().is_some() || !hidden[source.index()].is_empty());
        let skipped = SkippedRows { run, skips: &skips, hidden: &hidden, sources: with_rows.copied().collect() };
        if !skipped.sources.is_empty() {
            files.output().write(run.session, path, &skipped)?;
        }
    }
    Ok(())
}

/// The rows that `hidden: skip` left out are in no table, so each workbook that has some is read again with them.
fn hidden_rows(run: Run<'_>, source: SourceId) -> Result<Vec<Hidden>, Error> {
    let settings = &run.plan.sources[source.index()];
    let table = &run.generator.sources[source].table;
    let with_hidden = DelimitedSettings { hidden: Some(HiddenRows::Read), ..settings.delimited.clone() };
    let choice = SheetChoice { sheet: settings.sheet.as_deref(), source: Some(&settings.name) };
    let read_again = |(index, (file, rows)): (usize, (&Path, Range<u32>))| {
        let shown: HashSet<_> = rows.map(|row| table.address(row, None)).collect();
        let whole = Table::read_sheet(file, &with_hidden, choice)?.in_columns_of(table)?;
        let hidden = (0..whole.len()).filter(|&row| !shown.contains(&whole.address(row, None))).collect();
        Ok(Hidden { file: index, whole, rows: hidden })
    };
    let files = table.files().into_iter().enumerate();
    files.filter(|&(index, _)| table.skipped_rows_of(index) > 0).map(read_again).collect()
}

fn as_skipped(Hidden { file, whole, rows }: &Hidden) -> impl Iterator<Item = RejectRow<'_>> {
    rows.iter().map(move |&row| RejectRow {
        reasons: vec!["the row is hidden, and the source says hidden: skip".to_owned()],
        file: *file,
        ..RejectRow::of(whole, row)
    })
}
