//! Writes rejected and skipped rows or records, for every command and to every kind of output.

use std::cell::Cell;
use std::path::Path;

use super::outputs::{OutputName, RejectFormat};
use super::session::Session;
use crate::error::Error;
use crate::model::finding::Finding;
use crate::model::outputs::{OutputRole, Unit};
use crate::output::{RejectTable, RejectsXml, Role, write_reject_tables};

/// What goes into one reject output. Only the form that the output asks for is made.
pub(super) trait Rejects {
    /// Returns a table for each source. Each becomes a sheet of a workbook, or a table of a database.
    fn tables(&self) -> Vec<RejectTable<'_>>;

    /// Returns the rejects as XML. It is empty for rows that have no XML form.
    fn records(&self) -> impl Iterator<Item = RejectedXml> {
        std::iter::empty()
    }

    /// Returns the findings for the summary sheet of a workbook.
    fn findings(&self) -> impl Iterator<Item = Finding> {
        std::iter::empty()
    }
}

pub(super) struct RejectedXml {
    /// Each starts with its file and line.
    pub reasons: Vec<String>,
    /// Empty where no record could be read.
    pub xml: String,
}

#[derive(Clone, Copy)]
pub(super) struct RejectOutput<'a> {
    pub name: &'a OutputName,
    pub format: RejectFormat,
    /// Rejects or skipped rows.
    pub role: Role,
}

impl<'a> RejectOutput<'a> {
    /// For rows that have no form as XML.
    pub(super) fn for_rows(name: &'a OutputName, role: Role) -> Result<Self, Error> {
        Ok(Self { name, format: RejectFormat::Table(name.reject_table_format()?), role })
    }

    /// `path` is the output's name with its variables filled in.
    pub(super) fn write(self, session: &Session, path: &Path, rejects: &impl Rejects) -> Result<(), Error> {
        let count = Cell::new(0);
        self.write_counting(session, path, rejects, &|| count.set(count.get() + 1))?;
        let role = if self.role == Role::Skipped { OutputRole::Skipped } else { OutputRole::Rejects };
        let unit = if self.format == RejectFormat::Xml { Unit::Reject } else { Unit::Row };
        session.count_output(role, self.name, path, count.get(), unit);
        Ok(())
    }

    /// Calls `count` for each row or record.
    fn write_counting<'r>(
        self,
        session: &Session,
        path: &Path,
        rejects: &'r impl Rejects,
        count: &'r dyn Fn(),
    ) -> Result<(), Error> {
        let counted =
            |table: RejectTable<'r>| RejectTable { rows: Box::new(table.rows.inspect(move |_| count())), ..table };
        let tables = || rejects.tables().into_iter().map(counted).collect();
        if let Some(database) = &self.name.database {
            return session.staging.loads.rejects(database, path, tables());
        }
        let mut file = session.staging.create(path)?;
        let written = match self.format {
            RejectFormat::Table(format) => write_reject_tables(format, tables(), rejects.findings(), &mut file),
            RejectFormat::Xml => RejectsXml::start(&mut file).and_then(|mut writer| {
                rejects
                    .records()
                    .inspect(|_| count())
                    .try_for_each(|record| writer.add(record.reasons, &record.xml))?;
                writer.end()
            }),
        };
        written.map_err(Error::writing(path))?;
        file.finish()
    }
}
