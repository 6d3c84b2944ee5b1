//! Writes the rows that a run skipped, as they came, each with what left it out.

use super::Run;
use super::rejects::{RowFiles, row_as_it_came};
use crate::error::Error;
use crate::generate::{RowFates, Skips};
use crate::record::{RowId, SourceId};
use crate::sink::{RejectRow, RejectTable, RowsKind};

impl Run<'_> {
    /// `sent` has the rows that `once` took out.
    pub(super) fn write_skipped(
        self,
        files: &RowFiles,
        fates: &[RowFates],
        sent: &[(RowId, String)],
    ) -> Result<(), Error> {
        let skips = Skips::new(self.generator, fates, sent);
        let table = |&id: &SourceId| {
            let (source, skips) = (&self.generator.sources[id], &skips);
            let skipped_row =
                move |row: RowId| RejectRow { reasons: vec![skips.reason(row)], ..row_as_it_came(source, row.row) };
            RejectTable {
                name: &source.name,
                header: source.table.headers().iter().map(String::as_str).collect(),
                dialect: source.table.dialect(),
                kind: RowsKind::Skipped,
                rows: Box::new(skips.rows(id).map(skipped_row)),
            }
        };
        for (path, sources) in &files.sources {
            let with_rows = sources.iter().filter(|&&source| skips.rows(source).next().is_some());
            let tables: Vec<_> = with_rows.map(table).collect();
            if !tables.is_empty() {
                self.session.write_rows((&files.name, path), tables, [])?;
            }
        }
        Ok(())
    }
}
