//! One thing that is wrong with the data, and where to fix it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use compact_str::CompactString;

use crate::model::message::{Arguments, Message};

/// Whether a finding rejects its record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Rejects the record.
    #[default]
    Error,
    /// Is reported, and rejects nothing.
    Warning,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// One thing that is wrong with the data. For generated XML, the place is the source cell.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it rejects its record.
    pub severity: Severity,
    /// The rule's id, or a built-in one such as `xsd`, `xml`, `xslt`, `source` or `join`.
    pub rule: String,
    /// The file to fix.
    pub file: String,
    /// The line, counted from 1, unless the whole file is meant.
    pub line: Option<u64>,
    /// In a table, the row as a spreadsheet numbers it. It is less than the line after a cell with line breaks.
    pub row: Option<u64>,
    /// In a table, the cell's number. In XML, the character where the node starts.
    pub column: Option<u64>,
    /// In a workbook, the sheet and the cell, such as `Loans!B5`, or the row, such as `Loans!5:5`.
    pub cell: Option<String>,
    /// The column's or the node's name.
    pub field: Option<String>,
    /// The key of the record.
    pub record: Option<String>,
    /// In a database, the key of the row, such as `order_id=A-101 no=2`.
    pub key: Option<String>,
    /// The path of the node in the XML.
    pub path: Option<String>,
    /// The value at fault, as it came.
    pub value: Option<String>,
    /// The reason, in plain words.
    pub message: String,
    /// libxml2's own text, where it gave the verdict.
    pub detail: Option<String>,
    /// Its line, column, path and value are those of the XML that a stylesheet made of the file.
    pub is_transformed: bool,
    /// The header of the cell, where `column` is a cell's number. Unlike `field`, it never names a computed column.
    pub(crate) header: Option<CompactString>,
    /// The text of its [`StepNamespaces`]. It is a copy, since a finding outlives the names of its run.
    pub(crate) namespaces: Option<Arc<str>>,
    pub(crate) assertion: Option<Arc<Assertion>>,
    /// The typed arguments of the message.
    pub(crate) arguments: Arguments,
    /// The source around the finding. It is kept only if a report will show it.
    pub(crate) excerpt: Option<Box<Excerpt>>,
}

impl Finding {
    /// An error that has no place yet.
    pub(crate) fn new(rule: &str, message: Message) -> Self {
        let mut finding = Self { rule: rule.to_owned(), ..Self::default() };
        finding.set_message(message);
        finding
    }

    /// The line and the column, for a report that marks them in the file itself.
    pub(crate) fn place_in_file(&self) -> (Option<u64>, Option<u64>) {
        if self.is_transformed { (None, None) } else { (self.line, self.column) }
    }

    /// The namespace of each step of its path, if they are known. That of a step which has none is empty.
    pub(crate) fn step_namespaces(&self) -> Option<impl Iterator<Item = &str>> {
        self.namespaces.as_deref().map(|text| text.split_terminator(StepNamespaces::TERMINATOR))
    }

    /// The message with its arguments.
    pub(crate) fn typed_message(&self) -> Message {
        self.arguments.with_text(&self.message)
    }

    pub(crate) fn set_message(&mut self, message: Message) {
        (self.message, self.arguments) = message.into_parts();
    }
}

/// The namespace of each step of a path, as far as the path's nodes exist. The default says that they are not known.
///
/// The text is interned, so values are compared by address and a pending finding needs no allocation for them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct StepNamespaces(Option<&'static str>);

impl StepNamespaces {
    /// XML cannot hold this character.
    const TERMINATOR: &str = "\x1F";

    pub(crate) fn new<'a>(steps: impl Iterator<Item = &'a str>, intern: impl FnOnce(&str) -> &'static str) -> Self {
        Self(Some(intern(&steps.flat_map(|namespace| [namespace, Self::TERMINATOR]).collect::<String>())))
    }

    pub(crate) fn to_text(self) -> Option<Arc<str>> {
        self.0.map(Arc::from)
    }
}

impl PartialEq for StepNamespaces {
    fn eq(&self, other: &Self) -> bool {
        self.0.map(str::as_ptr) == other.0.map(str::as_ptr)
    }
}

impl Eq for StepNamespaces {}

impl Hash for StepNamespaces {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.map(str::as_ptr).hash(state);
    }
}

/// The original text around a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Excerpt {
    Lines(Lines),
    Row(Row),
}

/// A few lines of XML, in three parts. The marked one lies within a line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Lines {
    pub first_line: u64,
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// A row of a table, or a part of a wide one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    /// All headers of the table, including those of cells that are left out.
    pub headers: Arc<[String]>,
    /// How many cells come before `cells`.
    pub skipped: usize,
    pub cells: Vec<String>,
    /// An index into `cells`.
    pub marked: Option<usize>,
}

/// A Schematron `assert` or `report` as it is written, for an SVRL report.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Assertion {
    /// Whether it is a `report`, which fires when its test is true.
    pub is_report: bool,
    pub test: String,
    pub flag: Option<String>,
    pub role: Option<String>,
    pub see: Option<String>,
    /// The context of its rule.
    pub context: String,
    /// The id of its pattern.
    pub pattern: Option<String>,
    /// The prefixes that its schema declares, each with its namespace.
    pub prefixes: Arc<[(String, String)]>,
}
