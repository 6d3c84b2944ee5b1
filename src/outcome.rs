//! What a run found and wrote.

use std::path::PathBuf;

use crate::finding::Finding;

/// The result of a run that could be done, whether or not the data passed.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Each source or XML file, in the order given.
    pub inputs: Vec<Input>,
    /// Every finding, by input and then by position.
    pub findings: Vec<Finding>,
    /// How the data was read or rewritten: the spellings of columns, and restated totals.
    pub remarks: Vec<String>,
    /// The files written. With `redact`, a name that is made from data is given as its pattern.
    pub written: Vec<PathBuf>,
    /// There was neither an XSD nor a rule to check against.
    pub well_formed_only: bool,
    /// The run's `now`.
    pub(crate) time: jiff::Timestamp,
}

impl Outcome {
    /// Whether every input passed.
    pub fn passed(&self) -> bool {
        self.inputs.iter().all(|input| input.passed)
    }

    pub(crate) fn add_findings(&mut self, findings: Vec<Finding>) {
        if self.findings.is_empty() {
            // A copy would hold those of a large input twice.
            self.findings = findings;
        } else {
            self.findings.extend(findings);
        }
    }
}

/// What became of the rows of one source, or the records of one XML file.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub file: String,
    /// It has no more rejects than allowed, and no error outside its records.
    pub passed: bool,
    /// Rows or records that were accepted.
    pub valid: u64,
    /// Rows or records that were rejected.
    pub rejected: u64,
    /// Rows that the template filters out, their children, and unused lookup rows.
    pub skipped: u64,
}

impl Input {
    /// All of its rows or records: each is valid, rejected or skipped.
    pub fn read(&self) -> u64 {
        self.valid + self.rejected + self.skipped
    }
}
