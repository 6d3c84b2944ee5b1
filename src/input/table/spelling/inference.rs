//! Infers the spelling of a column from its cells, which may come from several files.
//!
//! Files of one kind, such as all semicolon files, are read together, since a small one seldom shows how `03/04/2026`
//! is meant. A file that does not fit their spelling gets its own. No file learns from one of another kind.

use std::cell::Cell;
use std::ops::Range;

use super::boolean::BooleanSpelling;
use super::moment::MomentSpelling;
use super::number::FileConvention;
use super::{Ambiguity, ColumnType, Reading, trimmed};
use crate::input::table::Table;
use crate::input::table::data::FileKind;
use crate::model::message::{Message, message};

/// The values of a column that are spelled out as text.
pub(super) struct Inference<'t, F> {
    table: &'t Table,
    column: u16,
    kind: ColumnType,
    /// What the flow's settings say.
    declared: Reading,
    /// Gives the values in a cell.
    items: F,
    /// Whether any cell that was looked at has spaces around its value.
    pub has_outer_spaces: Cell<bool>,
}

/// The distinct readings of a column.
pub(super) struct Readings {
    /// The first is that of the first file.
    pub all: Vec<Reading>,
    /// For each file, the position of its reading.
    pub of_files: Vec<usize>,
}

impl<'t, I: Iterator<Item = &'t str>, F: Fn(&'t str) -> I> Inference<'t, F> {
    pub(super) fn new(table: &'t Table, column: u16, kind: ColumnType, declared: Reading, items: F) -> Self {
        Self { table, column, kind, declared, items, has_outer_spaces: Cell::new(false) }
    }

    pub(super) fn readings(&self) -> Result<Readings, Ambiguity> {
        let files = self.table.files();
        let kinds: Vec<FileKind> = (0..files.len()).map(|file| self.table.kind_of_file(file)).collect();
        let mut by_file = vec![self.declared.clone(); files.len()];
        let mut done = Vec::new();
        for &kind in &kinds {
            if done.contains(&kind) {
                continue;
            }
            done.push(kind);
            let members: Vec<usize> = (0..files.len()).filter(|&file| kinds[file] == kind).collect();
            let rows: Vec<Range<u32>> = members.iter().map(|&file| files[file].1.clone()).collect();
            for (file, reading) in members.into_iter().zip(self.of_each(&rows, kind)?) {
                by_file[file] = reading;
            }
        }
        let mut readings = Readings { all: Vec::new(), of_files: Vec::new() };
        for reading in by_file {
            let known = readings.all.iter().position(|other| *other == reading);
            readings.of_files.push(known.unwrap_or(readings.all.len()));
            if known.is_none() {
                readings.all.push(reading);
            }
        }
        Ok(readings)
    }

    /// The reading of each of several files of one kind.
    fn of_each(&self, files: &[Range<u32>], kind: FileKind) -> Result<Vec<Reading>, Ambiguity> {
        let alone = |rows: &Range<u32>| self.of_all(std::slice::from_ref(rows), kind);
        let shared = match self.of_all(files, kind) {
            Ok(shared) if files.len() == 1 || matches!(shared, Reading::Text | Reading::Pattern(_)) => {
                return Ok(vec![shared; files.len()]);
            }
            Ok(shared) => shared,
            Err(_) => return files.iter().map(alone).collect(),
        };
        let mut readings = Vec::new();
        let mut others: Vec<Reading> = Vec::new();
        for rows in files {
            let misfits = self.misfits(rows, &shared);
            let own = if misfits > 0 { alone(rows).ok() } else { None };
            let Some(own) = own.filter(|own| self.misfits(rows, own) < misfits) else {
                readings.push(shared.clone());
                continue;
            };
            self.ensure_same_values(rows, &own, &shared)?;
            if !others.contains(&own) {
                others.push(own.clone());
            }
            readings.push(own);
        }
        // A file that shows no spelling by itself could as well be like one of the exceptions.
        for rows in files {
            if !others.is_empty() && alone(rows).is_err() {
                others.iter().try_for_each(|other| self.ensure_same_values(rows, other, &shared))?;
            }
        }
        Ok(readings)
    }

    /// The one reading that these rows agree on.
    fn of_all(&self, files: &[Range<u32>], kind: FileKind) -> Result<Reading, Ambiguity> {
        let values = files.iter().flat_map(|rows| self.values(rows.clone()));
        let first_run = self.table.first_run().filter(|_| kind.is_reject_file);
        match &self.declared {
            Reading::Number(spelling) => {
                let convention = FileConvention::of(self.table, files, kind.format, first_run);
                spelling.infer(values, convention).map(Reading::Number)
            }
            Reading::Boolean(_) => Ok(Reading::Boolean(BooleanSpelling::infer(values))),
            Reading::Moment(_) => MomentSpelling::infer(self.kind, values, first_run).map(Reading::Moment),
            given @ (Reading::Text | Reading::Pattern(_)) => Ok(given.clone()),
        }
    }

    fn misfits(&self, rows: &Range<u32>, reading: &Reading) -> usize {
        let mut converted = String::new();
        let is_misfit = |&(_, value): &(u32, &str)| {
            converted.clear();
            reading.convert(value, &mut converted).is_err()
        };
        self.values(rows.clone()).filter(is_misfit).count()
    }

    /// Fails if a cell fits both readings, and they give it different values.
    fn ensure_same_values(&self, rows: &Range<u32>, one: &Reading, other: &Reading) -> Result<(), Ambiguity> {
        for (row, value) in self.values(rows.clone()) {
            let [mut first, mut second] = [String::new(), String::new()];
            if one.convert(value, &mut first).is_ok() && other.convert(value, &mut second).is_ok() && first != second {
                let question = message!(
                    "{} or {}, since the files of its source spell the column in different ways; give them one \
                     spelling, or run each by itself",
                    Message::value(&first),
                    Message::value(&second)
                );
                return Err(Ambiguity { row, question });
            }
        }
        Ok(())
    }

    /// The cells of a malformed row may be in the wrong columns, so they are left out.
    fn values(&self, rows: Range<u32>) -> impl Iterator<Item = (u32, &'t str)> {
        let Self { table, column, kind, .. } = *self;
        let errors = table.row_errors();
        let errors = &errors[errors.partition_point(|error| error.row < rows.start)..];
        let mut broken_rows = errors.iter().map(|error| error.row).peekable();
        let values = table.values(column);
        let cells = rows.filter_map(move |row| {
            while broken_rows.next_if(|&broken_row| broken_row < row).is_some() {}
            let cell = values.get(row);
            let is_sound = broken_rows.peek() != Some(&row);
            let is_spelled = !kind.is_stored_as(table.kind(row, column)) && table.unusable(row, column).is_none();
            let value = trimmed(cell);
            if !is_sound || !is_spelled || value.is_empty() {
                return None;
            }
            if value.len() != cell.len() {
                self.has_outer_spaces.set(true);
            }
            Some((row, value))
        });
        cells.flat_map(move |(row, value)| (self.items)(value).map(move |item| (row, item)))
    }
}
