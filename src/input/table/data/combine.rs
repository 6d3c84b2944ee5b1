//! Makes a table from the rows of others: several files that are one source, or some rows of a reject table.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{CellKind, LineRun, Ragged, RowError, Sheets, Table, TableBuilder, TotalsRow};
use crate::error::{Error, Mistake};
use crate::input::table::column::Full;
use crate::input::table::{Dialect, header};
use crate::model::message::{Message, message};

/// One of several files whose rows are in a table.
#[derive(Debug, Clone)]
pub(super) struct FileRows {
    first_row: u32,
    file: PathBuf,
    skipped_rows: u32,
    /// Its rows count from the start of the whole table, and its columns are in that table's order.
    sheets: Sheets,
}

impl Table {
    /// The rows of this table, then those of `others`, which must have the same columns in any order.
    pub(crate) fn followed_by(self, others: Vec<Self>) -> Result<Self, Error> {
        if others.is_empty() {
            return Ok(self);
        }
        let mut all = self.without_rows()?;
        for table in [&self].into_iter().chain(&others) {
            let columns = self.columns_in(table)?;
            let first_row = all.rows;
            let in_file = |&column: &u16| table.sheets.columns.get(usize::from(column)).copied().unwrap_or(column);
            let starts = table.sheets.starts.iter().map(|(row, name)| (first_row + row, name.clone())).collect();
            let sheets = Sheets { starts, columns: columns.iter().map(in_file).collect() };
            all.files.push(FileRows { first_row, file: table.file.clone(), skipped_rows: table.skipped_rows, sheets });
            for &TotalsRow { row, label } in &table.totals_rows {
                let label = columns.iter().position(|&column| column == label).expect("each column has its place");
                all.totals_rows.push(TotalsRow { row: first_row + row, label: label as u16 });
            }
            (0..table.rows).try_for_each(|row| all.copy_row(table, row, &columns)).map_err(|full| all.refuse(full))?;
            match (&mut all.first_run, &table.first_run) {
                (Some(known), Some(more)) => known.merge(more),
                (known, more) => *known = known.take().or_else(|| more.clone()),
            }
            // A reject file must be able to hold the characters of all.
            if let (Some(known), Some(other)) = (&mut all.dialect, table.dialect)
                && known.charset != other.charset
            {
                *known = Dialect { delimiter: known.delimiter, has_bom: true, ..Dialect::default() };
            }
        }
        Ok(all)
    }

    /// The same table with its columns in the order of `model`.
    pub(crate) fn in_columns_of(self, model: &Self) -> Result<Self, Error> {
        model.without_rows()?.followed_by(vec![self])
    }

    pub(crate) fn only_rows(&self, keeps: impl Fn(u32) -> bool) -> Result<Self, Error> {
        let mut some = self.without_rows()?;
        let columns = Vec::from_iter(0..self.headers.len() as u16);
        some.sheets.starts.extend(self.sheets.starts.first().cloned());
        some.sheets.columns.clone_from(&self.sheets.columns);
        some.skipped_rows = self.skipped_rows;
        some.first_run.clone_from(&self.first_run);
        let mut rows = (0..self.rows).filter(|&row| keeps(row));
        rows.try_for_each(|row| some.copy_row(self, row, &columns)).map_err(|full| some.refuse(full))?;
        Ok(some)
    }

    /// Each of its files, with its rows.
    pub(crate) fn files(&self) -> Vec<(&Path, Range<u32>)> {
        if self.files.is_empty() {
            return vec![(&self.file, 0..self.rows)];
        }
        let ends = self.files.iter().skip(1).map(|next| next.first_row).chain([self.rows]);
        self.files.iter().zip(ends).map(|(source, end)| (&*source.file, source.first_row..end)).collect()
    }

    /// How many hidden rows were left out of the file at this position among [`Self::files`].
    pub(crate) fn skipped_rows_of(&self, file: usize) -> u32 {
        self.files.get(file).map_or(self.skipped_rows, |source| source.skipped_rows)
    }

    /// The position among [`Self::files`] of the one that a row is in.
    pub(crate) fn file_index(&self, row: u32) -> usize {
        self.files.partition_point(|file| file.first_row <= row).saturating_sub(1)
    }

    pub(crate) fn file_of(&self, row: u32) -> &Path {
        self.files.get(self.file_index(row)).map_or(&self.file, |source| &source.file)
    }

    /// Such as `line 7`, with the file's name where the table has several.
    pub(crate) fn place_of(&self, row: u32) -> String {
        match self.files.len() {
            0 => format!("line {}", self.line(row)),
            _ => format!("line {} of {}", self.line(row), self.file_of(row).display()),
        }
    }

    pub(super) fn sheets_of(&self, row: u32) -> &Sheets {
        self.files.get(self.file_index(row)).map_or(&self.sheets, |source| &source.sheets)
    }

    fn without_rows(&self) -> Result<Self, Error> {
        let empty = TableBuilder::new(&self.file, self.header_line, self.headers.clone())?.finish_as_is();
        let empty = Self { left_out: self.left_out.clone(), ..empty };
        Ok(Self { dialect: self.dialect, key: self.key.clone(), remarks: self.remarks.clone(), ..empty })
    }

    /// For each column of this table, the position of the same column in `other`.
    fn columns_in(&self, other: &Self) -> Result<Vec<u16>, Error> {
        let refuse = |problem: Message| {
            let message =
                message!("{}; the files of one source must agree, so change one, or run each by itself", problem);
            Err(Error::Source(Mistake::at(&other.file, other.header_line, message)))
        };
        // The delimiter tells how numbers are spelled, and a column has one spelling.
        let [ours, theirs] = [self, other].map(|table| table.dialect.unwrap_or_default().delimiter);
        if ours != theirs {
            return refuse(message!("its cells are not separated as those of {} are", self.file.display()));
        }
        if self.headers == other.headers {
            return Ok((0..self.headers.len() as u16).collect());
        }
        let mut columns = Vec::new();
        for name in &self.headers {
            match header::closest(&other.headers, name.trim())[..] {
                [only] if !columns.contains(&(only as u16)) => columns.push(only as u16),
                _ => {
                    return refuse(message!("it lacks the column {} of {}", Message::value(name), self.file.display()));
                }
            }
        }
        match (0..).zip(&other.headers).find(|(column, _)| !columns.contains(column)) {
            Some((_, name)) => refuse(message!("{} lacks its column {}", self.file.display(), Message::value(name))),
            None => Ok(columns),
        }
    }

    /// Appends a row of `from`. `columns` gives the position in `from` of each column of this table.
    fn copy_row(&mut self, from: &Self, row: u32, columns: &[u16]) -> Result<(), Full> {
        let ragged = from.ragged.binary_search_by_key(&row, |ragged| ragged.row).map(|found| &from.ragged[found]);
        for (target, &column) in (0..).zip(columns) {
            // We cannot tell which columns the cells of a ragged row belong to, so they keep their order.
            let column = if ragged.is_ok() { target } else { column };
            let position = self.cells.len();
            if from.kind(row, column) != CellKind::Text {
                self.kinds.resize(position, CellKind::Text);
                self.kinds.push(from.kind(row, column));
            }
            if let Some(reason) = from.unusable(row, column) {
                self.unusable.insert(position, reason);
            }
            if let Some((line, character)) = from.place(row, column) {
                self.places.set(position, line, character);
            }
            self.cells.push(from.cell(row, column))?;
        }
        if let Ok(&Ragged { count, .. }) = ragged {
            self.ragged.push(Ragged { row: self.rows, count, surplus: self.surplus.len() });
            for cell in from.original_cells(row).skip(columns.len()) {
                self.surplus.push(cell)?;
            }
        }
        for error in from.row_errors_of(row) {
            let column =
                error.column.and_then(|column| Some(columns.iter().position(|&other| other == column)? as u16));
            self.row_errors.push(RowError { row: self.rows, column, message: error.message.clone() });
        }
        let line = from.line(row);
        if self.lines.last().is_none_or(|run| run.line + u64::from(self.rows - run.row) != line) {
            self.lines.push(LineRun { row: self.rows, line });
        }
        self.rows += 1;
        Ok(())
    }

    fn refuse(&self, full: Full) -> Error {
        Error::Source(Mistake::in_file(&self.file, full.to_string()))
    }
}
