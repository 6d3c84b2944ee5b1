//! The options of a run, from the command line or from a caller of the library.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::error::Error;
use crate::input::table::HiddenRows;
use crate::job::{Progress, RowFormat};
use crate::model::{MaxRejects, XsdVersion};
use crate::spill::MemoryLimit;
use crate::validate::RuleSeverity;

/// Settings that override the flow's keys of the same names. Paths are relative to the working folder.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// A stylesheet that each XML input goes through before it is checked.
    pub xslt: Option<PathBuf>,
    /// XSDs, among which each document's root element picks.
    pub xsd: Vec<PathBuf>,
    /// The version by which XSDs are read. By default, an XSD is read as 1.1 if it uses any of that.
    pub xsd_version: Option<XsdVersion>,
    /// Schemas of any kind, which the ending of each name tells: `.xsd`, `.dtd`, `.rng`, `.rnc` or `.sch`.
    pub schemas: Vec<PathBuf>,
    /// Demands that each document has a DTD and obeys it, beside any other schema.
    pub dtd: bool,
    /// Checks only that documents are well-formed, whatever schemas they or the flow name.
    pub well_formed: bool,
    /// Folders in which a document may name any file as its schema or as an entity, and from which a template may
    /// attach files.
    pub trust: Vec<PathBuf>,
    /// The name that the root element must have.
    pub root: Option<String>,
    /// Rules files: YAML, Schematron (`.sch`) or compiled Schematron (`.xsl`, `.xslt`).
    pub rules: Vec<PathBuf>,
    /// Severities by rule id, in place of those in the rules files. An id that no rule has is an error.
    pub severities: Vec<(String, RuleSeverity)>,
    /// The Schematron phase to run, in place of each file's default.
    pub phase: Option<String>,
    /// OASIS catalogs, which map the URLs of imports to local files.
    pub catalogs: Vec<PathBuf>,
    /// The path of the element that is accepted or rejected as one.
    pub record: Option<String>,
    /// The columns of the tables that XML gives, each with its expression. By default, every attribute and leaf.
    pub fields: Vec<(String, String)>,
    /// An expression that an element must pass to give a row.
    pub when: Option<String>,
    /// Namespaces by prefix, for `record`, `fields` and `when`, beside those that the root element declares.
    pub namespaces: Vec<(String, String)>,
    /// The files to check are tables, and this column holds a document in each row.
    pub column: Option<String>,
    /// What becomes of the hidden rows of a workbook whose `column` is checked.
    pub hidden: Option<HiddenRows>,
    /// How rows are written to standard output.
    pub row_format: Option<RowFormat>,
    /// The name of the valid output. It may hold `{EXPR}`.
    pub valid: Option<String>,
    /// The name of the reject output. It may hold `{$source}` or `{$file}`.
    pub rejects: Option<String>,
    /// The name of the output for skipped rows, as for `rejects`.
    pub skipped: Option<String>,
    /// Takes a JSON row, or a list of them, from each line of standard input, and writes its verdict and its outputs
    /// as a line of JSON to standard output. The flow's own input and outputs are ignored.
    pub stream: bool,
    /// The names of reports, each of which picks its format.
    pub reports: Vec<String>,
    /// The folder that relative output names are in.
    pub out_dir: Option<PathBuf>,
    /// The most rejects that an input may have and still pass.
    pub max_rejects: Option<MaxRejects>,
    /// Lets a run pass that has no files, rows or records.
    pub allow_empty: bool,
    /// How many threads work; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// The memory that the run should stay within. Tables, findings and rejects go to temporary files to that end.
    pub memory: Option<MemoryLimit>,
    /// Values for the flow's `params`, by name.
    pub params: Vec<(String, String)>,
    /// Other files for the flow's `sources`, by name. Several files of one name are read one after the other.
    pub sources: Vec<(String, PathBuf)>,
    /// When a reject table is fed back, takes only the rows whose `_run` starts with this.
    pub pick_run: Option<String>,
    /// Tries a flow that generates XML on its first so many records. Their XML goes to standard output, and nothing is
    /// written.
    pub limit: Option<NonZeroUsize>,
    /// What `current-dateTime()` gives, such as `2027-01-31T12:00:00Z`; by default, the clock's time.
    pub now: Option<String>,
    /// Keeps data values out of the outcome, the reports and errors. Valid and reject outputs keep theirs.
    pub redact: bool,
    /// Keeps the source of the first findings, for [`Terminal`](crate::Terminal) to show.
    pub excerpts: bool,
    /// Receives the progress of the run.
    pub progress: Option<Progress>,
}

impl Options {
    /// A [`Checker`](crate::Checker) writes nothing and reads no rows, so it would pass over these without a word.
    pub(super) fn ensure_only_checks(&self) -> Result<(), Error> {
        let given = [
            ("fields", !self.fields.is_empty()),
            ("when", self.when.is_some()),
            ("column", self.column.is_some()),
            ("hidden", self.hidden.is_some()),
            ("row_format", self.row_format.is_some()),
            ("valid", self.valid.is_some()),
            ("rejects", self.rejects.is_some()),
            ("skipped", self.skipped.is_some()),
            ("stream", self.stream),
            ("reports", !self.reports.is_empty()),
            ("out_dir", self.out_dir.is_some()),
            ("sources", !self.sources.is_empty()),
            ("pick_run", self.pick_run.is_some()),
            ("limit", self.limit.is_some()),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given) {
            Some((name, _)) => {
                Err(Error::Usage(format!("a Checker has no use for the option {name}; leave it out, or run a Flow")))
            }
            None => Ok(()),
        }
    }

    /// Refuses two values for one name, since one of them would be ignored.
    pub(super) fn ensure_nothing_twice(&self) -> Result<(), Error> {
        ensure_once("--set", &self.params)?;
        ensure_once("--namespace", &self.namespaces)?;
        ensure_once("--severity", &self.severities)
    }
}

fn ensure_once<T>(flag: &str, pairs: &[(String, T)]) -> Result<(), Error> {
    for (position, (name, _)) in pairs.iter().enumerate() {
        if pairs[..position].iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::Usage(format!("{flag} names \"{name}\" twice; keep one")));
        }
    }
    Ok(())
}
