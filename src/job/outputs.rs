//! Fills in the names of outputs, and picks their formats.

use std::path::{Path, PathBuf};

use crate::connect::database::Database;
use crate::error::{Error, Mistake};
use crate::model::Tree;
use crate::model::outputs::Medium;
use crate::model::wording::is_unprintable;
use crate::output::{TableFormat, ensure_name_for_xml};
use crate::report::ReportFormat;
use crate::xpath::{Dialect, Env, Focus, Now, StaticContext, TextPart, TextTemplate};
use crate::yaml::Located;

/// Leaves room for the rest of a name within the 255 bytes that file systems allow.
const MOST_NAME_BYTES: usize = 200;

#[derive(Debug, Default)]
pub(crate) struct Outputs {
    pub valid: Option<OutputName>,
    pub rejects: Option<OutputName>,
    pub skipped: Option<OutputName>,
}

impl Outputs {
    /// Refuses two outputs with one name. Otherwise the mistake would show only on the first day that has a reject.
    pub(super) fn ensure_distinct(&self) -> Result<(), Error> {
        let named = [("valid", &self.valid), ("rejects", &self.rejects), ("skipped", &self.skipped)];
        let named: Vec<_> = named.into_iter().filter_map(|(key, name)| Some((key, name.as_ref()?))).collect();
        for (position, &(key, name)) in named.iter().enumerate().filter(|(_, (_, name))| !name.is_discarded()) {
            let is_same = |(_, other): &&(_, &OutputName)| other.path(&other.text.value) == name.path(&name.text.value);
            if let Some((other_key, other)) = named[..position].iter().find(is_same) {
                let text = &other.text.value;
                return Err(name.mistake(format!("{other_key} and {key} are both \"{text}\"; give each its own name")));
            }
        }
        Ok(())
    }
}

/// A path that may hold `{EXPR}`.
#[derive(Debug, Clone)]
pub(crate) struct OutputName {
    /// Line 0 is the command line.
    pub text: Located<String>,
    pub flow: PathBuf,
    /// What a relative name is relative to.
    pub folder: PathBuf,
    /// `text` names a table of this database.
    pub database: Option<Database>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RejectFormat {
    Table(TableFormat),
    Xml,
}

impl OutputName {
    pub(crate) fn mistake(&self, message: String) -> Error {
        match self.text.line {
            0 => Error::Usage(message),
            line => Error::Flow(Mistake::at(&self.flow, line, message)),
        }
    }

    pub(crate) fn path(&self, filled: &str) -> PathBuf {
        match &self.database {
            Some(database) => database.place(filled),
            None if filled == "-" => filled.into(),
            None => self.folder.join(filled),
        }
    }

    pub(super) fn extension(&self) -> String {
        Path::new(&self.text.value).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub(super) fn table_format(&self) -> Option<TableFormat> {
        TableFormat::of(Path::new(&self.text.value))
    }

    /// Whether it is meant for a table, though perhaps in no format that can be written. Any other name is that of an
    /// XML file, such as `track.gpx`.
    pub(crate) fn names_table(&self) -> bool {
        let name = Path::new(self.text.value.strip_suffix(".gz").unwrap_or(&self.text.value));
        self.database.is_some()
            || TableFormat::of(name).is_some()
            || matches!(&*self.extension(), "json" | "xls" | "ods")
    }

    /// Whether it is a ZIP archive, with or without the name of the entries after it.
    pub(crate) fn names_archive(&self) -> bool {
        self.archive_text().is_some()
    }

    /// The part of the name that is that of the archive.
    pub(crate) fn archive_text(&self) -> Option<&str> {
        let text = self.text.value.as_str();
        let end = format!("{}/", text.to_ascii_lowercase()).rfind(".zip/").filter(|_| self.database.is_none())?;
        Some(&text[..end + ".zip".len()])
    }

    /// For a name that is an archive, whose entries are plain XML.
    pub(super) fn ensure_entries_are_xml(&self) -> Result<(), Error> {
        match &*self.extension() {
            "zip" => Ok(()),
            "gz" => Err(self.mistake("the entries of an archive are compressed already; leave out .gz".to_owned())),
            _ => ensure_name_for_xml(&self.path(&self.text.value)),
        }
    }

    /// For an output that holds rows or rejects.
    pub(super) fn ensure_no_archive(&self) -> Result<(), Error> {
        if !self.names_archive() {
            return Ok(());
        }
        Err(self.mistake(format!(
            "only valid XML documents are written to an archive; for \"{}\", name a file of its own",
            self.text.value
        )))
    }

    /// Standard output or a device, whose name picks no format.
    pub(crate) fn is_stream(&self) -> bool {
        self.text.value == "-" || self.text.value.starts_with("/dev/") && self.extension().is_empty()
    }

    /// Whether the output is held back, to be sent as messages.
    pub(super) fn is_in_memory(&self) -> bool {
        crate::output::is_in_memory(Path::new(&self.text.value))
    }

    pub(super) fn is_file(&self) -> bool {
        self.database.is_none() && !self.is_stream() && !self.is_in_memory()
    }

    /// Whether what is written to it goes nowhere.
    pub(super) fn is_discarded(&self) -> bool {
        self.text.value == "/dev/null"
    }

    /// It is `None` for an output that is discarded, or that is counted later as messages.
    pub(super) fn medium(&self) -> Option<Medium> {
        match self.database {
            Some(_) => Some(Medium::Database),
            None if self.is_discarded() || self.is_in_memory() => None,
            None => Some(if self.is_stream() { Medium::Stream } else { Medium::File }),
        }
    }

    pub(crate) fn names_reject_table(&self) -> bool {
        matches!(self.reject_format(RejectFormat::Xml), Ok(RejectFormat::Table(_)))
    }

    /// For rejects that are rows, and no XML.
    pub(super) fn reject_table_format(&self) -> Result<TableFormat, Error> {
        self.ensure_no_archive()?;
        match self.reject_format(RejectFormat::Table(TableFormat::Csv)) {
            Ok(RejectFormat::Table(format)) => Ok(format),
            _ => Err(self.mistake(format!(
                "this output holds rows, so \"{}\" must end in .csv, .tsv, .jsonl, .xlsx or .parquet",
                self.text.value
            ))),
        }
    }

    pub(super) fn reject_format(&self, of_standard_output: RejectFormat) -> Result<RejectFormat, Error> {
        self.ensure_no_archive()?;
        // A database has no format; it takes the rows that a table of any format would.
        if let Some(format) = self.database.as_ref().map(|_| TableFormat::Csv).or(self.table_format()) {
            return Ok(RejectFormat::Table(format));
        }
        match &*self.extension() {
            "txt" => Ok(RejectFormat::Table(TableFormat::Csv)),
            "xml" => Ok(RejectFormat::Xml),
            _ if self.is_stream() => Ok(of_standard_output),
            _ => Err(self.mistake(format!(
                "\"{}\" names no format for rejects; end it in .csv, .jsonl, .xlsx, .parquet or .xml",
                self.text.value
            ))),
        }
    }

    pub(crate) fn report(&self, params: &[(String, String)], now: Now) -> Result<(PathBuf, ReportFormat), Error> {
        let path = self.fill(params, None, now)?;
        let format = ReportFormat::of(&path).map_err(|message| self.mistake(message))?;
        Ok((path, format))
    }

    /// The path, given the flow's parameters and one more variable.
    pub(super) fn fill(
        &self,
        params: &[(String, String)],
        variable: Option<(&str, &str)>,
        now: Now,
    ) -> Result<PathBuf, Error> {
        let mistake = |message| self.mistake(format!("in the name \"{}\": {message}", self.text.value));
        let params = params.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut context = StaticContext::new(Dialect::Gate).with_params(params).with_params(variable);
        let template = TextTemplate::compile(&self.text.value, &mut context)
            .map_err(|error| mistake(error.message.into_text()))?;
        let tree = Tree::default();
        let mut filled = String::new();
        for part in template.parts() {
            match part {
                TextPart::Literal(text) => filled.push_str(text),
                TextPart::Value(expression) => {
                    let mut items = Vec::new();
                    expression.evaluate(&Env::new(&tree, now), &Focus::default(), &mut items).map_err(|error| {
                        mistake(format!("{error}; this name may use parameters and $source or $file, but no data"))
                    })?;
                    for item in &items {
                        filled.push_str(&one_segment(&item.text(&tree).map_err(|error| mistake(error.to_string()))?));
                    }
                }
            }
        }
        Ok(self.path(&filled))
    }
}

/// What `$file` gives for an input.
pub(super) fn stem_of(input: &Path) -> String {
    let whole =
        if input == Path::new("-") { "stdin".into() } else { input.file_name().unwrap_or_default().to_string_lossy() };
    Path::new(whole.strip_suffix(".gz").unwrap_or(&whole))
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Makes a value safe to use in a file name, so that data can neither leave the folder nor create a new one.
pub(super) fn one_segment(value: &str) -> String {
    let value = &value[..value.floor_char_boundary(MOST_NAME_BYTES)];
    if value == "-" || value.bytes().all(|byte| byte == b'.') {
        return "_".repeat(value.len());
    }
    value.replace(|character| matches!(character, '/' | '\\') || is_unprintable(character), "_")
}
