//! What a reject file tells of the run that wrote it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::reasons::{ask_for_plain_date, examples, misfits};

/// Ends the reasons of each row when the run's sound rows did not go out either.
pub(crate) const NOTHING_WRITTEN: &str = "[no valid rows were written]";
/// Picks the rows whose `_run` is blank, since their table did not have that column yet.
const UNNAMED_RUN: &str = "none";

#[derive(Debug, Clone, Default)]
pub(super) struct FirstRun {
    /// The example spellings that the reasons mention, such as `1.234,50`.
    examples: BTreeSet<String>,
    /// The cells with digits that did not fit their type, without those digits.
    misfits: BTreeSet<String>,
    /// Some cell was rejected for not being a date in XML's spelling.
    pub asked_for_plain_date: bool,
    /// The rows for each value of `_run`. It is empty if the table lacks that column.
    pub runs: BTreeMap<String, RunRows>,
    /// The first line that has the mark [`NOTHING_WRITTEN`], if there is no `_run`.
    pub marked_line: Option<u64>,
}

/// The rejected rows of one run.
#[derive(Debug, Clone, Default)]
pub(super) struct RunRows {
    pub rows: Vec<u32>,
    pub marked_line: Option<u64>,
}

impl FirstRun {
    /// Records what the added columns of one row say.
    pub(super) fn add(&mut self, row: u32, line: u64, reasons: &str, run: Option<&str>) {
        self.examples.extend(examples(reasons));
        let is_digit = |character: char| character.is_ascii_digit();
        self.misfits
            .extend(misfits(reasons).filter(|cell| cell.contains(is_digit)).map(|cell| cell.replace(is_digit, "")));
        self.asked_for_plain_date |= ask_for_plain_date(reasons);
        let marked_line = match run.map(str::trim) {
            Some(run) => {
                let run_rows = self.runs.entry(if run.is_empty() { UNNAMED_RUN } else { run }.to_owned()).or_default();
                run_rows.rows.push(row);
                &mut run_rows.marked_line
            }
            None => &mut self.marked_line,
        };
        if reasons.contains(NOTHING_WRITTEN) {
            marked_line.get_or_insert(line);
        }
    }

    /// Adds what another file of the same source says. The run must already have been picked in both.
    pub(super) fn merge(&mut self, other: &Self) {
        self.examples.extend(other.examples.iter().cloned());
        self.misfits.extend(other.misfits.iter().cloned());
        self.asked_for_plain_date |= other.asked_for_plain_date;
    }

    /// Whether some reason gives an example with this currency sign.
    pub(super) fn asked_for_sign(&self, sign: &str) -> bool {
        self.examples.iter().any(|example| example.starts_with(sign))
    }

    /// Whether a cell with this currency sign was rejected as no number.
    pub(super) fn refused_sign(&self, sign: &str) -> bool {
        self.misfits.iter().any(|cell| cell.contains(sign) && !cell.replace(sign, "").contains(char::is_alphabetic))
    }

    /// Whether some reason gives an example spelling that contains `part`.
    pub(super) fn asked_for(&self, part: &str) -> bool {
        self.examples.iter().any(|example| example.contains(part))
    }
}
