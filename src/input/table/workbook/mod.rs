//! Reads a sheet of an `.xlsx`, `.xls` or `.ods` workbook into a [`Table`].
//!
//! Numbers, dates and booleans come out in XML's spelling. A cell whose value cannot be trusted is kept as unusable.

mod archive;
mod cell;
mod number_format;
mod ods;
mod rows;
mod sheet;
mod stored;
mod xls;
mod xlsx;

use std::io::Read;
use std::path::Path;

use self::archive::{Format, Problem};
use self::ods::OdsBook;
use self::rows::Rows;
pub use self::sheet::HiddenRows;
use self::sheet::SheetReader;
use self::stored::{Detail, Sheet, Workbook};
use self::xls::XlsBook;
use self::xlsx::XlsxBook;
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
    stored: Box<dyn Workbook + 'a>,
    sheets: Vec<Sheet>,
    /// The most bytes of text that a sheet may give.
    budget: u64,
}

pub(super) fn read(
    file: impl Read,
    path: &Path,
    choice: SheetChoice<'_>,
    settings: &DelimitedSettings,
) -> Result<Table, Error> {
    let bytes = archive::bytes_of(file, path)?;
    let stored = open(&bytes).map_err(|problem| refusal(path, &problem))?;
    let mut book = Book { path, sheets: stored.sheets(), stored, budget: archive::budget_of(&bytes) };

    let name = book.choose(choice)?;
    let mut reader = SheetReader::start(path, &mut Rows::of(&mut book, &name, Detail::Full)?, settings)?;
    // A long name is cut to make room for the suffix, so it is the source's name that leads to the next sheet.
    let table = choice.source.filter(|&source| feedback::sheet_name(source, 1) == name).unwrap_or(&name);
    for part in 2.. {
        let Some(next) = book.find(&feedback::sheet_name(table, part)) else { break };
        reader.read_continuation(&mut Rows::of(&mut book, &next, Detail::Full)?)?;
    }
    reader.finish()
}

fn damaged(path: &Path, error: impl ToString) -> Error {
    refusal(path, &Problem::damaged(error))
}

fn refusal(path: &Path, problem: &Problem) -> Error {
    Error::Source(Mistake::in_file(path, problem.to_string()))
}

/// The content decides the format, since programs save one under the name of another.
fn open(bytes: &[u8]) -> Result<Box<dyn Workbook + '_>, Problem> {
    Ok(match Format::of(bytes)? {
        Format::Xlsx(features) => Box::new(XlsxBook::open(bytes, features)?),
        Format::Xls => Box::new(XlsBook::open(bytes)?),
        Format::Ods => Box::new(OdsBook::open(bytes)?),
    })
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
        for sheet in self.sheets.clone().into_iter().filter(|sheet| sheet.is_visible) {
            if self.sheets.len() == 1 || Rows::of(self, &sheet.name, Detail::Preview)?.next()?.is_some() {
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
        let first = Rows::of(self, sheet, Detail::Preview)?.next()?.into_iter().flat_map(|row| row.cells);
        Ok(AddedColumns::of(&first.map(|(_, cell)| cell.text.into_owned()).collect::<Vec<_>>()).is_some())
    }

    fn refuse(&self, problem: &Message, advice: &Message) -> Error {
        let shown = |sheet: &Sheet| Message::value(&sheet.name) + if sheet.is_visible { "" } else { " (hidden)" };
        let sheets = Message::listed(self.sheets.iter().map(shown));
        Error::Source(Mistake::in_file(self.path, message!("{} (the workbook has {}){}", problem, sheets, advice)))
    }
}
