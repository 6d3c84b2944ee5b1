//! Infers the spellings of a column whose cells can have several types, or can be lists of values.
//!
//! Each type has one spelling for the whole column. A cell that fits no type is left unchanged, since a union may allow
//! words. A number or a date in some other spelling is an error, because the XSD could read its text as a different
//! value.

use std::cell::RefCell;

use super::number::is_number;
use super::{ColumnType, Spelling, SpellingError, SpellingSettings, trimmed};
use crate::error::{Error, Mistake};
use crate::input::table::{CellKind, Table};
use crate::model::message::{Message, message};
use crate::xpath::{Alternatives, ListUse, TextTest, Type, calendar};

pub(crate) struct AlternativeSpellings {
    /// In the order in which they are tried, each with whether it has read a value.
    spellings: Vec<(Spelling, bool)>,
    splitter: Splitter,
    /// The items of a list can be words.
    takes_words: bool,
    earlier_texts: EarlierTexts,
}

/// The text types that a union tries first. Each is paired with the type that it precedes.
struct EarlierTexts(RefCell<Vec<(Type, TextTest)>>);

impl EarlierTexts {
    fn new(alternatives: &Alternatives) -> Self {
        let tests = alternatives.earlier_texts.iter().map(|text| (text.before, text.check.test()));
        Self(RefCell::new(tests.collect()))
    }

    /// Whether the XSD takes the item as text before it tries this type.
    fn take(&self, item: &str, kind: ColumnType) -> bool {
        let is_meant = |behind: Type| behind == kind.atomic_type() || kind.is_number() && behind == Type::Integer;
        self.0.borrow_mut().iter_mut().any(|(behind, takes)| is_meant(*behind) && takes(item))
    }
}

/// Cuts a cell into its values.
#[derive(Clone, Copy)]
struct Splitter {
    is_list: bool,
    has_dates: bool,
    has_times: bool,
    /// The settings say that a space groups thousands.
    groups_with_space: bool,
}

impl Splitter {
    /// A list is cut at white space, unless the whole cell is one value with a space in it, as `31 Dec 2026` is.
    fn items(self, cell: &str) -> impl Iterator<Item = &str> {
        let is_one = !self.is_list
            || (self.has_dates && calendar::scan(Type::DateTime, cell).is_some())
            || (self.has_times && calendar::scan(Type::Time, cell).is_some())
            || (self.groups_with_space && is_number(cell));
        cell.split(move |character: char| !is_one && character.is_ascii_whitespace()).filter(|item| !item.is_empty())
    }
}

impl AlternativeSpellings {
    pub(crate) fn infer(
        table: &Table,
        column: u16,
        alternatives: &Alternatives,
        settings: &SpellingSettings,
    ) -> Result<Self, Error> {
        let has = |kind: Type| alternatives.kinds.contains(&kind);
        let splitter = Splitter {
            is_list: alternatives.list != ListUse::None,
            has_dates: has(Type::Date) || has(Type::DateTime),
            has_times: has(Type::Time),
            groups_with_space: settings.thousands.as_deref() == Some(" "),
        };
        if splitter.is_list && (has(Type::Decimal) || has(Type::Integer)) && settings.thousands.is_none() {
            ensure_spaces_separate_items(table, column, alternatives.list)?;
            if alternatives.list == ListUse::Whole && settings.decimal.is_none() {
                ensure_commas_are_unambiguous(table, column, has(Type::Decimal))?;
            }
        }
        let is_wanted =
            |kind: &ColumnType| has(kind.atomic_type()) && !(*kind == ColumnType::Integer && has(Type::Decimal));
        let mut spellings = Vec::new();
        let earlier_texts = EarlierTexts::new(alternatives);
        for kind in ColumnType::VALUES.into_iter().filter(is_wanted) {
            // A non-date such as `0000-00-00`, or a value of another type, must not influence how dates are read.
            let is_relevant = |item: &&str| {
                let is_date_time = kind == ColumnType::Date
                    && has(Type::DateTime)
                    && real_moment(ColumnType::DateTime, item).is_some();
                (!kind.is_moment() || (real_moment(kind, item).is_some() && !is_date_time))
                    && !earlier_texts.take(item, kind)
            };
            let infer_with = |settings| {
                Spelling::infer_from_items(table, column, kind, settings, |cell| {
                    splitter.items(cell).filter(is_relevant)
                })
            };
            let unset = SpellingSettings::default();
            let spelling = match Spelling::declared(kind, settings) {
                Ok(_) => infer_with(settings)?,
                // The settings are about another of the types.
                Err(_) => infer_with(&unset)?,
            };
            spellings.push((spelling, false));
        }
        Ok(Self { spellings, splitter, takes_words: has(Type::String), earlier_texts })
    }

    /// Appends a cell with each of its values in XML's spelling.
    pub(crate) fn convert_cell(
        &mut self,
        table: &Table,
        row: u32,
        column: u16,
        out: &mut String,
    ) -> Result<(), SpellingError> {
        let cell = table.cell(row, column);
        let start = out.len();
        let is_stored = table.kind(row, column) != CellKind::Text;
        for item in self.splitter.items(trimmed(cell)) {
            if out.len() > start {
                out.push(' ');
            }
            let is_value = self.convert_item(item, |spelling| match is_stored {
                true => spelling.convert_cell(table, row, column, out),
                false => spelling.of_row(table, row).convert(item, out),
            })?;
            if !is_value && self.takes_words {
                out.push_str(item);
            } else if !is_value {
                out.truncate(start);
                out.push_str(cell);
                break;
            }
        }
        Ok(())
    }

    /// Whether one of the spellings reads the item.
    fn convert_item(
        &mut self,
        item: &str,
        mut convert: impl FnMut(&Spelling) -> Result<(), SpellingError>,
    ) -> Result<bool, SpellingError> {
        let has_dates = self.spellings.iter().any(|(spelling, _)| spelling.kind == ColumnType::Date);
        let mut first_error = None;
        for (spelling, is_used) in &mut self.spellings {
            // A stored date would become a date and time at midnight.
            if spelling.kind == ColumnType::DateTime && has_dates && !item.contains(':') {
                continue;
            }
            if self.earlier_texts.take(item, spelling.kind) {
                break;
            }
            match convert(spelling) {
                Ok(()) => {
                    *is_used = true;
                    return Ok(true);
                }
                Err(why) if first_error.is_none() && is_in_some_spelling(spelling.kind, item) => {
                    first_error = Some(why)
                }
                Err(_) => {}
            }
        }
        first_error.map_or(Ok(false), Err)
    }

    /// The spellings that have read at least one value.
    pub(crate) fn into_used(self) -> Vec<Spelling> {
        self.spellings.into_iter().filter(|(_, is_used)| *is_used).map(|(spelling, _)| spelling).collect()
    }
}

/// Whether the item is a value of this type, however it is spelled.
fn is_in_some_spelling(kind: ColumnType, item: &str) -> bool {
    if !kind.is_moment() {
        // A number with a mark in it is never taken for a whole number, and may be valid as text.
        return kind == ColumnType::Decimal && is_number(item);
    }
    real_moment(kind, item).is_some_and(|form| form != calendar::Form::Compact)
}

/// The form of a date or a time that exists, and has the parts of this type.
fn real_moment(kind: ColumnType, item: &str) -> Option<calendar::Form> {
    let (form, moment) = calendar::scan(kind.atomic_type(), item)?;
    let is_real = moment.date.is_none_or(|date| date.is_real() || date.swapped().is_real());
    (is_real && (kind != ColumnType::DateTime || moment.time.is_some())).then_some(form)
}

/// In a list, `1 234,50` could be one number or two. This fails if no cell of the column is clearly a list, and some
/// cell with a space has a decimal comma or is only a part of the list.
fn ensure_spaces_separate_items(table: &Table, column: u16, list: ListUse) -> Result<(), Error> {
    let spaced =
        || (0..table.len()).map(|row| (row, trimmed(table.cell(row, column)))).filter(|(_, cell)| cell.contains(' '));
    let in_doubt = spaced().find(|(_, cell)| list == ListUse::Part || cell.contains(','));
    match in_doubt {
        Some((row, _)) if spaced().all(|(_, cell)| is_number(cell)) => Err(one_or_several(table, row, column, ' ')),
        _ => Ok(()),
    }
}

/// People write lists with commas, so in a list `100,200,300` is one number or three.
fn ensure_commas_are_unambiguous(table: &Table, column: u16, has_decimals: bool) -> Result<(), Error> {
    let groups_with_comma = |item: &str| {
        let Some((_, rest)) = item.split_once(',') else { return false };
        is_number(item) && (rest.contains([',', '.']) || !has_decimals && rest.len() == 3)
    };
    match (0..table.len()).find(|&row| table.cell(row, column).split_ascii_whitespace().any(groups_with_comma)) {
        None => Ok(()),
        Some(row) => Err(one_or_several(table, row, column, ',')),
    }
}

fn one_or_several(table: &Table, row: u32, column: u16, mark: char) -> Error {
    let name = table.headers()[usize::from(column)].trim().escape_debug();
    let cell = Message::value(trimmed(table.cell(row, column)));
    let advice = match mark {
        ' ' => message!("set `thousands: \" \"` or `thousands: \"\"` for the column"),
        _ => message!("put spaces between the items, or set `thousands: \",\"` for the column"),
    };
    let message = message!("{} is {}, which could be one number or a list of several; {}", name, cell, advice);
    Error::Source(Mistake::at(table.file_of(row), table.line(row), message))
}
