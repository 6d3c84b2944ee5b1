//! Holds the results of a checked file until the outputs that several files share are written.

use std::ops::Range;
use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};

use super::rejected_records::RejectedRecords;
use super::unchecked::Cause;
use crate::job::once::SkipCounts;
use crate::model::findings::Findings;
use crate::model::message::Message;
use crate::model::outcome::{Input, OutputRemark};

#[derive(Default)]
pub(super) struct Checked {
    pub input: Input,
    pub findings: Findings,
    pub remarks: Vec<OutputRemark>,
    /// The records for a reject output that is XML.
    pub rejects: RejectedRecords,
    /// One for each table of the plan.
    pub tables: Vec<RoutedRows>,
    pub skipped_once: SkipCounts,
    /// The rules ran on it.
    pub is_validated: bool,
    /// It could not be read to its end, since the file of an entity could not be had.
    pub lacks_entity: bool,
    /// The Schematron files that are not for it.
    pub foreign_rules: Vec<PathBuf>,
    /// It was validated against the schemas that it names.
    pub has_own_schemas: bool,
    /// Why there is no verdict on its data.
    pub unchecked: Option<Cause>,
}

/// The rows that one file gives one table, once they have their verdicts.
#[derive(Default)]
pub(super) struct RoutedRows {
    /// Where the valid rows are in the spool.
    pub valid: Vec<Range<u64>>,
    pub valid_rows: u64,
    pub rejects: RejectedRecords,
    /// The skipped rows, kept only if they have an output.
    pub skipped: RejectedRecords,
    /// For each record that `once` skipped here, by its offset: whether it repeats a record of this run.
    pub skipped_once: HashMap<u64, bool>,
    /// The offsets of the records that go out now.
    pub sent: HashSet<u64>,
    /// For each field, whether any row has a value for it.
    pub is_filled: Vec<bool>,
    pub has_matches: bool,
    /// What to say if the loop matches nothing in any file.
    pub hint: Option<Message>,
}

/// Counts the records of one file that had rows skipped by `once` and none sent. Without `has_records`, the whole file
/// counts as one record.
pub(super) fn skipped_records(tables: &[RoutedRows], has_records: bool) -> SkipCounts {
    let mut skipped: HashMap<u64, bool> = tables.iter().flat_map(|rows| rows.skipped_once.clone()).collect();
    skipped.retain(|record, _| !tables.iter().any(|rows| rows.sent.contains(record)));
    if !has_records {
        let is_skipped = !skipped.is_empty() && tables.iter().all(|rows| rows.sent.is_empty());
        return SkipCounts { sent: usize::from(is_skipped), repeated: 0 };
    }
    let repeated = skipped.values().filter(|&&is_repeat| is_repeat).count();
    SkipCounts { sent: skipped.len() - repeated, repeated }
}
