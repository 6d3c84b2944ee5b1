//! Where the rows of a valid table go. Each kind of destination is a [`RowSink`].

use std::path::Path;

use crate::connect::database::Database;
use crate::error::Error;
use crate::job::outputs::OutputName;
use crate::model::DeclaredType;
use crate::output::{LoadWriter, RowEncoder, Staging, TableFormat, TableWriter, TerminalTable};

/// How rows are written to an output whose name does not say, such as standard output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum RowFormat {
    /// Comma-separated values.
    #[default]
    Csv,
    /// Tab-separated values.
    Tsv,
    /// A JSON object on each line.
    JsonLines,
    /// Columns for people to read. Very long values are cut short.
    Terminal,
}

/// Takes the rows of one table, in order. `None` is null.
pub(in crate::job) trait RowSink {
    fn write_row(&mut self, cells: &mut dyn Iterator<Item = Option<&str>>) -> Result<(), Error>;
    fn finish(self: Box<Self>) -> Result<(), Error>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::job) enum Destination<'a> {
    File(TableFormat),
    Database(&'a Database),
    Terminal,
}

impl<'a> Destination<'a> {
    pub(in crate::job) fn of(name: &'a OutputName, unnamed: RowFormat) -> Result<Self, Error> {
        if let Some(database) = &name.database {
            return Ok(Self::Database(database));
        }
        name.ensure_no_archive()?;
        match (name.table_format(), unnamed) {
            (Some(format), _) => Ok(Self::File(format)),
            (None, _) if !name.is_stream() => Err(name.mistake(format!(
                "\"{}\" names no format for a table; end it in .csv, .tsv, .jsonl, .xlsx or .parquet",
                name.text.value
            ))),
            (None, RowFormat::Csv) => Ok(Self::File(TableFormat::Csv)),
            (None, RowFormat::Tsv) => Ok(Self::File(TableFormat::Tsv)),
            (None, RowFormat::JsonLines) => Ok(Self::File(TableFormat::JsonLines)),
            (None, RowFormat::Terminal) => Ok(Self::Terminal),
        }
    }

    /// Whether its columns can have other types than text.
    pub(in crate::job) fn has_types(self) -> bool {
        matches!(self, Self::Database(_) | Self::File(TableFormat::Parquet))
    }

    /// A column that `types` has no entry for is text.
    pub(in crate::job) fn open(
        self,
        staging: &Staging,
        path: &Path,
        header: &[String],
        types: &[DeclaredType],
    ) -> Result<Box<dyn RowSink>, Error> {
        Ok(match self {
            Self::File(format) => Box::new(TableWriter::new(staging, path, format, header, types)?),
            Self::Terminal => Box::new(TerminalTable::new(staging.create(path)?, header)),
            Self::Database(database) => Box::new(staging.loads.valid(database, path, header, types)?),
        })
    }

    /// The format of a file whose rows workers can encode for [`TableWriter::append`].
    pub(in crate::job) fn encoder(self, header: &[String]) -> Option<(TableFormat, RowEncoder)> {
        let Self::File(format) = self else { return None };
        Some((format, RowEncoder::new(format, header)))
    }
}

impl RowSink for TableWriter {
    fn write_row(&mut self, cells: &mut dyn Iterator<Item = Option<&str>>) -> Result<(), Error> {
        Self::write_row(self, cells)
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        Self::finish(*self)
    }
}

impl RowSink for LoadWriter {
    fn write_row(&mut self, cells: &mut dyn Iterator<Item = Option<&str>>) -> Result<(), Error> {
        Self::write_row(self, cells)
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        Self::finish(*self)
    }
}

impl RowSink for TerminalTable {
    fn write_row(&mut self, cells: &mut dyn Iterator<Item = Option<&str>>) -> Result<(), Error> {
        Self::write_row(self, cells)
    }

    fn finish(self: Box<Self>) -> Result<(), Error> {
        Self::finish(*self)
    }
}
