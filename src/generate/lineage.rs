//! Keeps track of which rows the loops of each record wrote.
//!
//! That can depend on the position of the record, and so on which others are rejected. Each pass over the records
//! therefore gathers a [`Lineage`] of its own, and only that of the pass that is kept counts.

use std::ops::Range;

use crate::model::{RowId, SourceId};

/// A row that a loop wrote.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WrittenRow {
    /// None in the envelope.
    pub record: Option<u32>,
    pub row: RowId,
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Lineage {
    /// One for each source.
    of_records: Vec<RowsByRecord>,
    of_envelopes: Vec<RowId>,
}

#[derive(Debug, Default, Clone)]
struct RowsByRecord {
    /// The rows of one record are adjacent and sorted.
    rows: Vec<u32>,
    /// The range in `rows` of each record, up to the last one that wrote a row.
    spans: Vec<Range<u32>>,
}

impl Lineage {
    /// Adds the rows that some records wrote. All those of one record must come in one call.
    pub(crate) fn add_records(&mut self, written: &mut [WrittenRow]) {
        for of_record in written.chunk_by_mut(|one, next| one.record == next.record) {
            let Some(record) = of_record[0].record else { continue };
            of_record.sort_unstable_by_key(|written| written.row);
            for of_source in of_record.chunk_by(|one, next| one.row.source == next.row.source) {
                let source = of_source[0].row.source.index();
                if self.of_records.len() <= source {
                    self.of_records.resize_with(source + 1, RowsByRecord::default);
                }
                self.of_records[source].set(record, of_source.iter().map(|written| written.row.row));
            }
        }
    }

    /// Keeps those of the rows that were written outside the records.
    pub(super) fn set_envelope_rows(&mut self, written: &[WrittenRow]) {
        let in_envelopes = written.iter().filter(|written| written.record.is_none());
        self.of_envelopes = in_envelopes.map(|written| written.row).collect();
    }

    /// The rows that a record wrote, sorted. A row that was written twice is listed twice.
    #[inline]
    pub(super) fn rows(&self, record: u32, source: SourceId) -> &[u32] {
        let Some(RowsByRecord { rows, spans }) = self.of_records.get(source.index()) else { return &[] };
        spans.get(record as usize).map_or(&[], |span| &rows[span.start as usize..span.end as usize])
    }

    pub(super) fn wrote(&self, record: u32, row: RowId) -> bool {
        self.rows(record, row.source).binary_search(&row.row).is_ok()
    }

    pub(super) fn rows_of_envelopes(&self, source: SourceId) -> impl Iterator<Item = u32> {
        self.of_envelopes.iter().filter(move |row| row.source == source).map(|row| row.row)
    }
}

impl RowsByRecord {
    fn set(&mut self, record: u32, rows: impl Iterator<Item = u32>) {
        let record = record as usize;
        let start = self.rows.len() as u32;
        self.rows.extend(rows);
        if self.spans.len() <= record {
            self.spans.resize(record + 1, 0..0);
        }
        self.spans[record] = start..self.rows.len() as u32;
    }
}
