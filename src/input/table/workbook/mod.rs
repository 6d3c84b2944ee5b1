//! Reads a sheet of an Excel workbook into a [`Table`].
//!
//! Numbers, dates and booleans come out in XML's spelling. A cell whose value cannot be trusted is kept as unusable.

mod archive;
mod cell;
mod hidden;
mod number_format;
mod rows;
mod sheet;

use std::io::{Cursor, Read};
use std::path::Path;

use calamine::{Reader, SheetType, SheetVisible, Xlsx};

use self::archive::Features;
pub use self::hidden::HiddenRows;
use self::rows::Rows;
use self::sheet::SheetReader;
use super::feedback::{self, SUMMARY_SHEETS};
use super::{DelimitedSettings, Table, header};
use crate::error::{Error, Mistake};
use crate::input::table::added_columns::AddedColumns;
use crate::model::message::{Message, message};

/// What says which sheet to read.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SheetChoice<'a> {
    /// The `sheet` key.
    pub sheet: Option<&'a str>,
    /// The source's name.
    pub source: Option<&'a str>,
}

struct Book<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    xlsx: Xlsx<Cursor<&'a [u8]>>,
    features: Features,
    /// The worksheets. Chart sheets are left out.
    sheets: Vec<calamine::Sheet>,
}

pub(super) fn read(
    file: impl Read,
    path: &Path,
    choice: SheetChoice<'_>,
    settings: &DelimitedSettings,
) -> Result<Table, Error> {
    let bytes = archive::bytes_of(file, path)?;
    let features =
        Features::of(&bytes).map_err(|problem| Error::Source(Mistake::in_file(path, problem.to_string())))?;
    let xlsx = Xlsx::new(Cursor::new(&bytes[..])).map_err(|error| damaged(path, error))?;
    let sheets = xlsx.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let mut book = Book { path, bytes: &bytes, xlsx, features, sheets };

    let name = book.choose(choice)?;
    let mut reader = SheetReader::start(path, &mut Rows::of(&mut book, &name)?, settings)?;
    // A long name is cut to make room for the suffix, so it is the source's name that leads to the next sheet.
    let table = choice.source.filter(|&source| feedback::sheet_name(source, 1) == name).unwrap_or(&name);
    for part in 2.. {
        let Some(next) = book.find(&feedback::sheet_name(table, part)) else { break };
        reader.read_continuation(&mut Rows::of(&mut book, &next)?)?;
    }
    reader.finish()
}

fn damaged(path: &Path, error: impl ToString) -> Error {
    Error::Source(Mistake::in_file(path, archive::Problem::Damaged(error.to_string()).to_string()))
}

impl Book<'_> {
    fn choose(&mut self, choice: SheetChoice<'_>) -> Result<String, Error> {
        let of_source = choice.source.and_then(|source| {
            self.find(&feedback::sheet_name(source, 1)).or_else(|| self.find(&source.replace('_', " ")))
        });
        if let Some(wanted) = choice.sheet {
            // A reject workbook names its sheets after the sources, whatever they were called before.
            if let Some(name) = of_source
                && self.holds_rejects(&name)?
            {
                return Ok(name);
            }
            return self.find(wanted).ok_or_else(|| {
                let advice = Message::did_you_mean(wanted, self.sheets.iter().map(|sheet| sheet.name.as_str()));
                self.refuse(&message!("there is no sheet {}", Message::value(wanted)), &advice)
            });
        }
        if let Some(name) = of_source {
            return Ok(name);
        }
        match &self.candidates()?[..] {
            [only] => Ok(only.clone()),
            [] => Err(self.refuse(&message!("no visible sheet has any cells"), &Message::default())),
            _ => {
                let named = choice.source.map(|source| format!(", and none is named {source}")).unwrap_or_default();
                Err(self.refuse(
                    &message!("several sheets have cells{}", named),
                    &message!("; say which with the `sheet` key"),
                ))
            }
        }
    }

    /// The sheet of this name, whatever its case, outer spaces and Unicode form.
    fn find(&self, name: &str) -> Option<String> {
        let names = || self.sheets.iter().map(|sheet| &sheet.name);
        let loosely = || names().find(|other| header::folded(other) == header::folded(name));
        names().find(|other| *other == name).or_else(loosely).cloned()
    }

    /// The sheets that a person who opens the workbook could take for the table.
    fn candidates(&mut self) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        for sheet in self.sheets.clone().into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            if self.sheets.len() == 1 || Rows::for_preview(self, &sheet.name)?.next()?.is_some() {
                names.push(sheet.name);
            }
        }
        let continued: Vec<String> = (names.iter())
            .flat_map(|name| (2..).map_while(|part| self.find(&feedback::sheet_name(name, part))))
            .collect();
        names.retain(|name| !continued.contains(name));
        if let [summary, table] = &names[..]
            && SUMMARY_SHEETS.contains(&summary.as_str())
            && self.holds_rejects(table)?
        {
            names.remove(0);
        }
        Ok(names)
    }

    fn holds_rejects(&mut self, sheet: &str) -> Result<bool, Error> {
        let first = Rows::for_preview(self, sheet)?.next()?.into_iter().flat_map(|row| row.cells);
        Ok(AddedColumns::of(&first.map(|(_, cell)| cell.text.into_owned()).collect::<Vec<_>>()).is_some())
    }

    fn refuse(&self, problem: &Message, advice: &Message) -> Error {
        let shown = |sheet: &calamine::Sheet| {
            Message::value(&sheet.name) + if sheet.visible == SheetVisible::Visible { "" } else { " (hidden)" }
        };
        let sheets = Message::listed(self.sheets.iter().map(shown));
        Error::Source(Mistake::in_file(self.path, message!("{} (the workbook has {}){}", problem, sheets, advice)))
    }
}
