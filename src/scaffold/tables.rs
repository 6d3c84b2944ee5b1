//! The tables that a user gives, with the names by which a flow and a template call them and their columns.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::files::{entity_files, plain_name};
use super::names::{Namer, folded, identifier, looks_like_key, singular};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::json::Json;
use crate::input::table::{DelimitedSettings, HiddenRows, Table, is_blank, name_of_header};
use crate::job::DocumentSource;
use crate::model::wording::{counted, quoted};
use crate::xpath::is_ncname;

pub(super) struct InputTable {
    /// Its name as a source of the flow.
    pub name: String,
    pub table: Table,
    /// The columns that an expression can read.
    pub columns: Vec<Column>,
    /// This is `None` if the table is a file.
    pub stored: Option<DatabaseTable>,
    pub references: Vec<Reference>,
}

pub(super) struct Column {
    index: u16,
    /// The name by which an expression reads it.
    pub name: String,
}

/// Where a database table is, in the form that the flow needs.
#[derive(Clone)]
pub(super) struct DatabaseTable {
    pub url: Url,
    pub table: String,
}

#[derive(Clone)]
pub(super) enum Url {
    /// The file of a SQLite database.
    File(PathBuf),
    /// Any other URL, without its password.
    Text(String),
}

/// A foreign key, by positions among the tables given and their columns.
pub(super) struct Reference {
    pub target: usize,
    /// Each column of this table, paired with the column of the target that it refers to.
    pub key: Vec<(usize, usize)>,
    pub is_nullable: bool,
}

pub(super) fn read(
    paths: &[PathBuf],
    encoding: Option<Charset>,
    variables: &mut Namer,
    notes: &mut Vec<String>,
) -> Result<Vec<InputTable>, Error> {
    paths.iter().map(|path| InputTable::read(path, encoding, variables, notes)).collect()
}

impl InputTable {
    fn read(
        path: &Path,
        encoding: Option<Charset>,
        variables: &mut Namer,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        // No row is written here, and hidden rows show what a column may hold as well as any.
        let settings = DelimitedSettings { encoding, hidden: Some(HiddenRows::Read), ..DelimitedSettings::default() };
        let nested = DocumentSource { files: vec![path.to_owned()], ..DocumentSource::default() };
        let table = match Json::of(path) {
            Some(Json::Document) => {
                nested.read(&entity_files(&[], &[])?, 1, false, &[])?.remove(0).expect("JSON is no reject file")
            }
            _ => Table::read(path, &settings)?,
        };
        if table.hidden_rows() > 0 {
            notes.push(format!(
                "{}: looked at {} too; a flow must say `hidden: read` or `hidden: skip` for this source",
                path.display(),
                counted(table.hidden_rows() as usize, "hidden row")
            ));
        }
        Self::new(table, &plain_name(path).file_stem().unwrap_or_default().to_string_lossy(), variables, notes)
    }

    pub(super) fn new(table: Table, name: &str, variables: &mut Namer, notes: &mut Vec<String>) -> Result<Self, Error> {
        let (path, mut columns) = (table.file(), Vec::new());
        for (index, header) in (0..).zip(table.headers()) {
            let reads_it = |name: &String| is_ncname(name) && matches!(table.column(name), Ok(Some(at)) if at == index);
            match identifier(header).into_iter().chain([name_of_header(header)]).find(reads_it) {
                Some(name) => columns.push(Column { index, name }),
                None if is_blank(header) && (0..table.len()).all(|row| is_blank(table.cell(row, index))) => {}
                None => notes.push(format!(
                    "{}: column {} ({}) is left out, since it has no name of its own; rename it",
                    path.display(),
                    table.cell_number(0, index),
                    quoted(header)
                )),
            }
        }
        if columns.is_empty() {
            return Err(Error::Source(Mistake::at(path, table.header_line(), "no column has a name of its own")));
        }
        Ok(Self { name: variables.identifier(name), table, columns, stored: None, references: Vec::new() })
    }

    pub(super) fn file(&self) -> std::path::Display<'_> {
        self.table.file().display()
    }

    /// The singular of the name, folded for comparing: `order` for `Orders`.
    pub(super) fn noun(&self) -> String {
        singular(&folded(&self.name))
    }

    pub(super) fn header(&self, column: usize) -> &str {
        self.table.headers()[usize::from(self.columns[column].index)].trim()
    }

    /// The expression that reads a column: `name` in the table's own loop, or `$table/name` elsewhere.
    pub(super) fn expression(&self, column: usize, is_elsewhere: bool) -> String {
        let name = &self.columns[column].name;
        if is_elsewhere { format!("${}/{name}", self.name) } else { name.clone() }
    }

    /// The cells of a column, in the rows that are not broken.
    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.intact_rows().map(move |row| self.table.cell(row, self.columns[column].index))
    }

    /// The cells of some columns, for each row that is not broken.
    pub(super) fn rows(&self, columns: &[usize]) -> impl Iterator<Item = Vec<&str>> {
        self.intact_rows().map(|row| columns.iter().map(|&at| self.table.cell(row, self.columns[at].index)).collect())
    }

    fn intact_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.table.len()).filter(|&row| self.table.row_errors_of(row).is_empty())
    }

    fn distinct(&self, columns: &[usize]) -> usize {
        self.rows(columns).collect::<HashSet<_>>().len()
    }

    /// Whether all rows have the same cell in this column.
    pub(super) fn is_constant(&self, column: usize) -> bool {
        self.distinct(&[column]) <= 1
    }

    /// Whether two rows agree in all of these columns.
    pub(super) fn repeats_in(&self, columns: &[usize]) -> bool {
        self.distinct(columns) < self.intact_rows().count()
    }

    /// The first of `columns` that is named like a key, is never blank, and determines all the others.
    pub(super) fn key_among(&self, columns: &[usize]) -> Option<usize> {
        let whole = self.distinct(columns);
        columns.iter().copied().find(|&column| {
            looks_like_key(self.header(column))
                && !self.cells(column).any(is_blank)
                && self.distinct(&[column]) == whole
        })
    }
}
