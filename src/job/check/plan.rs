//! Describes a check: what it reads, what it validates that against, and where the results go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

use super::expectation::Expectation;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::input::table::HiddenRows;
use crate::input::xslt::Stylesheet;
use crate::job::archive_names;
use crate::job::extract::{Link, Mapping, Opened, Opening, RowFormat};
use crate::job::outputs::{OutputName, Outputs, RejectFormat, stem_of};
use crate::job::session::Session;
use crate::job::tolerance::Tolerance;
use crate::model::message::Message;
use crate::model::outputs::Unit;
use crate::output::{Owner, Purpose, Role, ensure_name_for_xml};
use crate::xpath::Pattern;

pub(crate) struct CheckPlan {
    pub files: Vec<PathBuf>,
    /// The whole run has one file, so there is nothing to go on with if it cannot be read.
    pub is_only_file: bool,
    /// Each file is transformed with it before it is checked.
    pub stylesheet: Option<Arc<Stylesheet>>,
    pub checks: Checks,
    /// The XML outputs, or with `column` the outputs for the rows.
    pub outputs: Outputs,
    pub tables: Vec<TablePlan>,
    pub row_format: RowFormat,
    /// The files are tables, and this column holds a document in each row.
    pub column: Option<DocumentColumn>,
    pub opened: Opened,
    /// Remarks on choices that were made for the user.
    pub remarks: Vec<String>,
    pub tolerance: Tolerance,
    /// The table that gives the key of `once`: a row for each record, and a field for each part.
    pub once: Option<Mapping>,
    /// Only for one of several saved checks, if it has no schema and no rules.
    pub uncovered: Option<Uncovered>,
    /// The files must be refused.
    pub expectation: Option<Expectation>,
    /// The files that fail for a `when` without being validated, each with the reason.
    pub refusals: HashMap<PathBuf, Message>,
}

/// The files for which no check of a flow has a schema or rules.
pub(crate) struct Uncovered {
    pub flow: PathBuf,
    pub files: hashbrown::HashSet<PathBuf>,
}

/// A table, and where its rows go.
pub(crate) struct TablePlan {
    /// Its key under `tables`; empty for the check's own.
    pub name: String,
    pub mapping: Mapping,
    pub valid: Option<OutputName>,
    pub rejects: Option<OutputName>,
    pub skipped: Option<OutputName>,
}

/// The column of a table that holds a document in each row.
pub(crate) struct DocumentColumn {
    pub name: String,
    pub hidden: Option<HiddenRows>,
}

impl CheckPlan {
    /// Makes a plan without files or outputs.
    pub(crate) fn new(checks: Checks, tolerance: Tolerance) -> Self {
        Self {
            files: Vec::new(),
            is_only_file: true,
            stylesheet: None,
            checks,
            outputs: Outputs::default(),
            tables: Vec::new(),
            row_format: RowFormat::default(),
            column: None,
            opened: Opened::default(),
            remarks: Vec::new(),
            tolerance,
            once: None,
            uncovered: None,
            expectation: None,
            refusals: HashMap::new(),
        }
    }

    /// Makes a document that is open already the only input. What is wrong with it is a finding, never an error.
    pub(crate) fn set_document(&mut self, name: &Path, document: Opening) {
        self.opened.keep(name, document);
        (self.files, self.is_only_file) = (vec![name.to_owned()], false);
    }

    pub(super) fn path_for(&self, name: &OutputName, input: &Path) -> Result<PathBuf, Error> {
        name.fill(&self.checks.params, Some(("file", &stem_of(input))), self.checks.now)
    }

    /// Tells the staging the role of the output at `path`, and which inputs it is made from.
    pub(super) fn declare<'a>(
        &self,
        session: &Session,
        name: &OutputName,
        path: &Path,
        role: Role,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), Error> {
        if name.database.is_some() || name.is_in_memory() {
            return Ok(());
        }
        let owner =
            if name.text.contains("$file") { Owner::named_after(inputs) } else { Owner::new("").made_from(inputs) };
        session.staging.declare(path, Purpose { role, owner })
    }

    /// Declares the valid outputs that are archives, each with all the inputs that share it.
    pub(super) fn declare_archives(&self, session: &Session) -> Result<(), Error> {
        let Some(name) = self.outputs.valid.as_ref().filter(|name| name.names_archive()) else { return Ok(()) };
        let mut archives: HashMap<PathBuf, Vec<&Path>> = HashMap::new();
        for input in &self.files {
            archives.entry(archive_names::split(&self.path_for(name, input)?).0.to_owned()).or_default().push(input);
        }
        archives
            .into_iter()
            .try_for_each(|(archive, inputs)| self.declare(session, name, &archive, Role::Valid, inputs))
    }

    pub(super) fn has_parent_links(&self) -> bool {
        self.tables.iter().flat_map(|table| table.mapping.links()).any(|link| link == Link::Parent)
    }

    /// There is nothing to validate, and only tables to write.
    pub(super) fn only_extracts(&self) -> bool {
        let has_xml_output = self.outputs.valid.is_some() || self.outputs.rejects.is_some();
        let may_validate =
            self.follows_documents() && self.checks.record().is_none_or(Pattern::only_attribute_predicates);
        self.checks.ask_nothing() && self.has_valid_table() && !has_xml_output && !may_validate
    }

    /// Whether each file is validated against the schemas that it names. Nobody expects that of an extraction.
    pub(super) fn follows_documents(&self) -> bool {
        self.checks.follow_documents() && self.tables.iter().all(|table| table.mapping.is_of_check())
    }

    pub(super) fn has_valid_table(&self) -> bool {
        self.tables.iter().any(|table| table.valid.is_some())
    }

    /// Whether the valid records are to go anywhere.
    pub(super) fn names_valid_output(&self) -> bool {
        let of_tables = self.tables.iter().filter_map(|table| table.valid.as_ref());
        self.outputs.valid.iter().chain(of_tables).any(|name| !name.is_discarded())
    }

    /// What is accepted or rejected in its XML files.
    pub(super) fn unit(&self) -> Unit {
        if self.checks.record().is_some() || self.only_extracts() { Unit::Record } else { Unit::Document }
    }

    /// An XML output and a stylesheet both take the text of an input, and not its tree.
    pub(super) fn needs_xml_text(&self) -> bool {
        self.outputs.valid.is_some() || self.outputs.rejects.is_some() || self.stylesheet.is_some()
    }

    pub(crate) fn ensure_sound(&self) -> Result<(), Error> {
        if self.stylesheet.is_some() && self.column.is_some() {
            let message =
                "xslt is for XML files; with column, rows are written as they came, so none can be transformed";
            return Err(Error::Usage(message.to_owned()));
        }
        if let Some(record) =
            self.checks.record().filter(|record| !record.only_attribute_predicates() && !self.only_extracts())
        {
            return Err(Error::Usage(format!(
                "the record path \"{}\" may test attributes only; test the rest with when",
                record.text()
            )));
        }
        self.outputs.rejects.iter().try_for_each(|name| name.reject_format(RejectFormat::Xml).map(drop))?;
        self.outputs.ensure_distinct()?;
        let Some(valid) = &self.outputs.valid else { return Ok(()) };
        if valid.names_archive() {
            return valid.ensure_entries_are_xml();
        }
        if self.column.is_none() {
            ensure_name_for_xml(&valid.path(&valid.text.value))?;
        }
        if self.files.len() > 1 && !valid.text.value.contains('{') {
            return Err(valid.mistake(format!(
                "{} files cannot share one valid output; put {{$file}} in its name",
                self.files.len()
            )));
        }
        Ok(())
    }
}
