//! What a run found and wrote.

use std::fmt;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};

use crate::model::MaxRejects;
use crate::model::finding::Finding;
use crate::model::findings::FindingList;
use crate::model::outputs::{Output, Unit};

/// The result of a run that could be done, whether or not the data passed.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Each source or XML file, in the order given.
    pub inputs: Vec<Input>,
    /// Every finding, by input and then by position.
    pub findings: FindingList,
    /// How the data was read or rewritten: the spellings of columns, and restated totals.
    pub remarks: Vec<String>,
    /// The files written. With `redact`, a name that is made from data is given as its pattern.
    pub written: Vec<PathBuf>,
    /// What became of each file that was already at the name of an output.
    pub earlier_files: Vec<FileChange>,
    /// There was neither an XSD nor a rule to check against.
    pub well_formed_only: bool,
    /// The records that a template made of the rows. It is `None` where the inputs count their records themselves.
    pub(crate) generated: Option<Generated>,
    /// How many of the skipped records `once` had sent in earlier runs.
    pub(crate) sent_before: u64,
    /// Where the records and the rows went: the valid outputs, then the rejects, then the skipped rows.
    pub(crate) outputs: Vec<Output>,
    /// The valid records were to go somewhere, whether or not any did.
    pub(crate) names_valid_output: bool,
    /// `redact` has taken the data values out.
    pub(crate) is_redacted: bool,
    /// The run's `now`.
    pub(crate) time: jiff::Timestamp,
    /// The position of each remark that starts with the name of an output, and that name.
    pub(crate) named_outputs: Vec<(usize, String)>,
    /// Whether a remark already says that the run's valid rows were not written.
    pub(crate) tells_of_withheld_rows: bool,
}

/// A remark on a file that was written.
#[derive(Debug, Clone)]
pub(crate) struct OutputRemark {
    pub output: PathBuf,
    pub words: String,
}

impl fmt::Display for OutputRemark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.output.display(), self.words)
    }
}

impl Outcome {
    /// Whether every input passed.
    pub fn passed(&self) -> bool {
        self.inputs.iter().all(|input| input.passed)
    }

    /// What became of the records. Unlike [`Self::inputs`], it counts an order with all its lines as one, and no row of a
    /// lookup. A file that was refused as expected is not counted.
    pub fn records(&self) -> Records {
        if let Some(generated) = self.generated {
            return generated.records;
        }
        let mut records = Records::default();
        for input in self.inputs.iter().filter(|input| input.expected_errors.is_empty()) {
            records += Records { valid: input.valid, rejected: input.rejected, skipped: input.skipped };
        }
        records
    }

    /// Every finding, made one at a time, so that even millions take little memory.
    pub fn each_finding(&self) -> impl Iterator<Item = Finding> {
        self.findings.packed().iter()
    }

    pub(crate) fn remark_on_output(&mut self, remark: &OutputRemark) {
        self.named_outputs.push((self.remarks.len(), remark.output.display().to_string()));
        self.remarks.push(remark.to_string());
    }

    /// Says that a Schematron file is for none of the documents of a check.
    pub(crate) fn remark_on_foreign_rules(&mut self, file: &Path) {
        let file = file.display();
        self.remarks.push(format!("{file} was not applied: no document has a namespace that its contexts name"));
    }

    /// Gives the outputs in remarks other names, where `rename` has one.
    pub(crate) fn rename_outputs<'a>(&mut self, rename: impl Fn(&str) -> Option<&'a str>) {
        for (position, name) in &mut self.named_outputs {
            if let Some(new) = rename(name) {
                self.remarks[*position].replace_range(..name.len(), new);
                new.clone_into(name);
            }
        }
    }

    /// Adds the remark that the run's valid rows were not written, unless it is there already.
    pub(crate) fn remark_on_withheld_rows(&mut self) {
        const WITHHELD: &str =
            "nothing was written to the valid output, since the run failed; fix the input itself, and run it again";
        if !std::mem::replace(&mut self.tells_of_withheld_rows, true) {
            self.remarks.push(WITHHELD.to_owned());
        }
    }
}

/// What became of the records of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Records {
    /// Those that were accepted.
    pub valid: u64,
    /// Those that were rejected.
    pub rejected: u64,
    /// Those that `once` or `when` left out. A row that a template filters out gives no record.
    pub skipped: u64,
}

impl Records {
    /// All of them: each is valid, rejected or skipped.
    pub fn read(&self) -> u64 {
        self.valid + self.rejected + self.skipped
    }
}

impl AddAssign for Records {
    fn add_assign(&mut self, other: Self) {
        self.valid += other.valid;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
    }
}

/// What a template made of the rows of its sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Generated {
    pub records: Records,
    /// The rejected rows that belong to no record, such as orphans and repeated parents.
    pub rejects_in_no_record: u64,
}

impl AddAssign for Generated {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.rejects_in_no_record += other.rejects_in_no_record;
    }
}

/// What became of the rows of one source, or the records of one XML file.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub file: String,
    /// It has no more rejects than allowed, and no error outside its records. Under `expect`, it was refused as expected.
    pub passed: bool,
    /// Rows or records that were accepted.
    pub valid: u64,
    /// Rows or records that were rejected.
    pub rejected: u64,
    /// Rows that the template filters out, their children, unused lookup rows, and what `once` has sent before.
    pub skipped: u64,
    /// If its check has `expect` and it was refused as expected, the rules that refused it. It has then passed, and
    /// has no findings.
    pub expected_errors: Vec<String>,
    /// What its counts are of.
    pub(crate) unit: Unit,
    /// It is `None` for a stream, where the limit holds for each message by itself.
    pub(crate) max_rejects: Option<MaxRejects>,
}

impl Input {
    /// All of its rows or records: each is valid, rejected or skipped.
    pub fn read(&self) -> u64 {
        self.valid + self.rejected + self.skipped
    }

    /// The most rejects that `max-rejects` allows it.
    pub(crate) fn most_rejects(&self) -> Option<u64> {
        Some(self.max_rejects?.among(self.valid + self.rejected))
    }

    /// Its result in a report, unless it failed.
    pub(crate) fn how_it_passed(&self) -> Option<&'static str> {
        self.passed.then_some(if self.expected_errors.is_empty() { "passed" } else { "refused as expected" })
    }
}

/// What a run did with a file that was at the name of one of its outputs.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// Its name before the run.
    pub file: PathBuf,
    /// What was done.
    pub action: FileAction,
}

/// What can become of an earlier file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileAction {
    /// A new file took its place.
    Replaced,
    /// It was the same output of an earlier run, and this run has none.
    Removed,
    /// It has this name now.
    SetAside(PathBuf),
    /// It stays, though it is no output of this run.
    Left,
}
