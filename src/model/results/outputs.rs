//! Describes where a run has put its records and rows, for the reports.

use std::path::PathBuf;

/// One output of a run, and how much went into it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Output {
    pub role: OutputRole,
    pub name: PathBuf,
    pub medium: Medium,
    pub count: u64,
    pub unit: Unit,
    /// More than one only where `redact` gives several outputs their pattern as a name.
    pub copies: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OutputRole {
    Valid,
    Rejects,
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Medium {
    File,
    /// A file that keeps the records that it had.
    Appended,
    /// Standard output or a device.
    Stream,
    Database,
    Queue,
}

/// What a count is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Unit {
    #[default]
    Record,
    Row,
    /// A file that names no records, and so is accepted or rejected as a whole.
    Document,
    Message,
    /// An entry of a reject file in XML: a record, a row, or a file that could not be read.
    Reject,
}

impl Unit {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Row => "row",
            Self::Document => "document",
            Self::Message => "message",
            Self::Reject => "reject",
        }
    }
}

impl Output {
    pub(crate) fn new(role: OutputRole, name: impl Into<PathBuf>, medium: Medium, count: u64, unit: Unit) -> Self {
        Self { role, name: name.into(), medium, count, unit, copies: 1 }
    }

    /// Adds what `other` holds, if it has the same role and name. Returns whether it has.
    pub(crate) fn absorb(&mut self, other: &Self) -> bool {
        let is_same = self.role == other.role && self.name == other.name;
        if is_same {
            self.count += other.count;
        }
        is_same
    }
}
