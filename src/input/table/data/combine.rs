//! Makes a table from the rows of others: several files that are one source, or some rows of a reject table.

use hashbrown::HashMap;

use super::files::FileRows;
use super::{CellKind, ColumnOrigin, Ragged, RowError, Sheets, Table, TableBuilder, TotalsRow};
use crate::error::{Error, Mistake};
use crate::input::table::column::Full;
use crate::input::table::feedback::cells_for_reject_file;
use crate::input::table::{Dialect, header};

impl Table {
    /// The rows of this table, then those of `others`. The result has every column that any of them has.
    pub(crate) fn followed_by(self, others: Vec<Self>) -> Result<Self, Error> {
        if others.is_empty() {
            return Ok(self);
        }
        let tables: Vec<Self> = [self].into_iter().chain(others).collect();
        // The columns of a file without rows matter only if no file has any.
        let model = tables.iter().find(|table| table.rows > 0).unwrap_or(&tables[0]);
        let mut headers = model.headers.clone();
        for table in tables.iter().filter(|table| table.rows > 0) {
            let shared = table.positions_of(&headers);
            let new = (0..).zip(&table.headers).filter(|(column, _)| !shared.contains(&Some(*column)));
            headers.extend(new.map(|(_, name)| name.clone()));
        }
        let mut all = tables[0].without_rows(headers)?;
        for table in tables {
            all.append(&table).map_err(|full| all.refuse(full))?;
        }
        Ok(all)
    }

    /// The same table with the columns of `model`, which has all of its own.
    pub(crate) fn in_columns_of(self, model: &Self) -> Result<Self, Error> {
        let mut same = model.without_rows(model.headers.clone())?;
        same.append(&self).map_err(|full| same.refuse(full))?;
        Ok(same)
    }

    /// A remark for each table that has the same rows as an earlier one, as a file has that was saved twice.
    pub(crate) fn remarks_on_copies(tables: &[Self]) -> Vec<String> {
        let mut by_outline: HashMap<_, Vec<&Self>> = HashMap::new();
        let mut remarks = Vec::new();
        for table in tables.iter().filter(|table| table.rows > 0) {
            let first_row: Vec<&str> = table.original_cells(0).collect();
            let alike = by_outline.entry((table.rows, table.bytes(), first_row)).or_default();
            match alike.iter().find(|earlier| earlier.cells.tail(0).eq(table.cells.tail(0))) {
                Some(earlier) => remarks.push(format!(
                    "{}: it has the same rows as {}, and both are read",
                    table.file.display(),
                    earlier.file.display()
                )),
                None => alike.push(table),
            }
        }
        remarks
    }

    pub(crate) fn only_rows(&self, keeps: impl Fn(u32) -> bool) -> Result<Self, Error> {
        let mut some = self.without_rows(self.headers.clone())?;
        let columns = self.positions_of(&self.headers);
        some.sheets.starts.extend(self.sheets.starts.first().cloned());
        some.sheets.columns.clone_from(&self.sheets.columns);
        some.skipped_rows = self.skipped_rows;
        some.first_run.clone_from(&self.first_run);
        let mut rows = (0..self.rows).filter(|&row| keeps(row));
        rows.try_for_each(|row| some.copy_row(self, row, &columns, false)).map_err(|full| some.refuse(full))?;
        Ok(some)
    }

    fn without_rows(&self, headers: Vec<String>) -> Result<Self, Error> {
        let empty = TableBuilder::new(&self.file, self.header_line, headers)?.finish_as_is();
        let empty = Self { left_out: self.left_out.clone(), ..empty };
        Ok(Self { dialect: self.dialect, key: self.key.clone(), remarks: self.remarks.clone(), ..empty })
    }

    /// For each of `names`, the column of this table that has that name, if any.
    fn positions_of(&self, names: &[String]) -> Vec<Option<u16>> {
        if self.headers == names {
            return (0..names.len() as u16).map(Some).collect();
        }
        let mut is_taken = vec![false; self.headers.len()];
        let mut positions = vec![None; names.len()];
        // Exact names go first, so that a looser match cannot take their column.
        for is_exact in [true, false] {
            for (name, position) in names.iter().zip(&mut positions).filter(|(_, position)| position.is_none()) {
                let found = match is_exact {
                    true => (0..self.headers.len()).find(|&own| !is_taken[own] && self.headers[own] == *name),
                    false => match header::closest(&self.headers, name.trim())[..] {
                        [only] if !is_taken[only] => Some(only),
                        _ => None,
                    },
                };
                if let Some(own) = found {
                    is_taken[own] = true;
                    *position = Some(own as u16);
                }
            }
        }
        positions
    }

    /// Adds the files of `table`, with all their rows.
    fn append(&mut self, table: &Self) -> Result<(), Full> {
        let columns = table.positions_of(&self.headers);
        let is_rearranged = !columns.iter().copied().eq((0..table.headers.len() as u16).map(Some));
        let first_row = self.rows;
        for (column, own) in (0..).zip(&columns) {
            let lacking = match own {
                Some(own) => table.lacking.get(own).copied(),
                None => (table.rows > 0 && table.has_fixed_columns()).then_some(0),
            };
            if let Some(file) = lacking {
                self.lacking.entry(column).or_insert(self.files.len() + file);
            }
        }
        for (index, (file, rows)) in table.files().into_iter().enumerate() {
            let own = table.files.get(index);
            let sheets = own.map_or(&table.sheets, |own| &own.sheets);
            let in_file = |column: &Option<u16>| match *column {
                Some(column) => sheets.columns.get(usize::from(column)).copied().unwrap_or(column),
                None => table.headers.len() as u16,
            };
            let starts = sheets.starts.iter().map(|(row, name)| (first_row + row, name.clone())).collect();
            self.files.push(FileRows {
                first_row: first_row + rows.start,
                file: file.to_owned(),
                header_line: own.map_or(table.header_line, |own| own.header_line),
                kind: table.kind_of_file(index),
                skipped_rows: table.skipped_rows_of(index),
                sheets: Sheets { starts, columns: columns.iter().map(in_file).collect() },
                is_rearranged: is_rearranged || own.is_some_and(|own| own.is_rearranged),
            });
        }
        for &TotalsRow { row, label } in &table.totals_rows {
            let label = columns.iter().position(|&column| column == Some(label)).expect("each column has its place");
            self.totals_rows.push(TotalsRow { row: first_row + row, label: label as u16 });
        }
        (0..table.rows).try_for_each(|row| self.copy_row(table, row, &columns, is_rearranged))?;
        match (&mut self.first_run, &table.first_run) {
            (Some(known), Some(more)) => known.merge(more),
            (known, more) => *known = known.take().or_else(|| more.clone()),
        }
        // The byte order mark lets a reject file hold the characters of all, and overrides the source's `encoding`.
        if let Some(other) = table.dialect
            && self.dialect.unwrap_or_default().charset != other.charset
        {
            let delimiter = self.dialect.unwrap_or_default().delimiter;
            self.dialect = Some(Dialect { delimiter, has_bom: true, ..Dialect::default() });
        }
        Ok(())
    }

    /// Whether a column that it lacks is a fault. In JSON and XML, a value is simply left out where there is none.
    fn has_fixed_columns(&self) -> bool {
        self.column_origin != ColumnOrigin::Keys && self.places.is_empty()
    }

    /// Appends a row of `from`. `columns` gives the position in `from` of each column of this table.
    fn copy_row(&mut self, from: &Self, row: u32, columns: &[Option<u16>], is_rearranged: bool) -> Result<(), Full> {
        let ragged = from.ragged.binary_search_by_key(&row, |ragged| ragged.row).map(|found| &from.ragged[found]);
        // Among other columns, a count no longer shows where a row is too long or too short, so marks do.
        let marked = (ragged.is_ok() && is_rearranged).then(|| cells_for_reject_file(from, row));
        for &column in columns {
            let Some(column) = column else {
                self.cells.push("")?;
                continue;
            };
            let position = self.cells.len();
            if from.kind(row, column) != CellKind::Text {
                self.kinds.resize(position, CellKind::Text);
                self.kinds.push(from.kind(row, column));
            }
            if let Some(reason) = from.unusable(row, column) {
                self.unusable.insert(position, reason);
            }
            if let Some(marker) = from.markers.get(from.position(row, column)).filter(|_| marked.is_none()) {
                self.markers.set(position, marker);
            }
            if let Some((line, character)) = from.place(row, column) {
                self.places.set(position, line, character);
            }
            self.cells.push(marked.as_ref().map_or(from.cell(row, column), |cells| &cells[usize::from(column)]))?;
        }
        if let (Ok(&Ragged { count, .. }), None) = (ragged, marked) {
            self.ragged.push(Ragged { row: self.rows, count, surplus: self.surplus.len() });
            for cell in from.original_cells(row).skip(columns.len()) {
                self.surplus.push(cell)?;
            }
        }
        for error in from.row_errors_of(row) {
            let column =
                error.column.and_then(|column| Some(columns.iter().position(|&other| other == Some(column))? as u16));
            self.row_errors.push(RowError { row: self.rows, column, message: error.message.clone() });
        }
        self.count_row(from.line(row), from.extra_lines(row));
        Ok(())
    }

    fn refuse(&self, full: Full) -> Error {
        Error::Source(Mistake::in_file(&self.file, full.to_string()))
    }
}
