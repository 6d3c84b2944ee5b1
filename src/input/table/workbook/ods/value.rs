//! Turns what a cell of an OpenDocument spreadsheet stores into the value that it would have in an `.xlsx` workbook.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::input::table::workbook::cell::{Cell, ERROR_VALUE, NO_REAL_DATE, UNCALCULATED, spelled};
use crate::input::table::workbook::number_format::{Meaning, NumberFormat};
use crate::input::table::{CellKind, truth_of_word};

/// Day 0, unless the spreadsheet names another.
pub(super) const USUAL_NULL_DATE: Date = date(1899, 12, 30);
const DAY_SECONDS: f64 = 86_400.0;

const UNREADABLE: &str = "stores a value that does not fit its type; retype it";
const DISPUTED_DATE: &str = "is a date from early 1900, on which spreadsheet programs disagree; store it as text";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum ValueType {
    #[default]
    None,
    Text,
    Number,
    Boolean,
    Date,
    Time,
    Error,
    Unknown,
}

impl ValueType {
    pub(super) fn of(name: &str) -> Self {
        match name {
            "string" => Self::Text,
            "float" | "percentage" | "currency" => Self::Number,
            "boolean" => Self::Boolean,
            "date" => Self::Date,
            "time" => Self::Time,
            "error" => Self::Error,
            "void" => Self::None,
            _ => Self::Unknown,
        }
    }
}

/// What the element of a cell holds. One is reused for all cells.
#[derive(Debug, Default)]
pub(super) struct StoredCell {
    pub kind: ValueType,
    /// The attribute that has its value, or for a text, that text without what its format adds.
    pub value: String,
    /// Its paragraphs, as the program showed them.
    pub shown: String,
    pub has_paragraph: bool,
    pub formula: String,
}

impl StoredCell {
    pub(super) fn clear(&mut self) {
        (self.kind, self.has_paragraph) = (ValueType::None, false);
        for text in [&mut self.value, &mut self.shown, &mut self.formula] {
            text.clear();
        }
    }

    pub(super) fn cell(&self, format: &NumberFormat, null_date: Date) -> Cell<'static> {
        let value = self.value.trim();
        let has_formula = !self.formula.is_empty();
        let cell = match self.kind {
            ValueType::Error => Some(Cell::unusable(self.shown.clone(), ERROR_VALUE)),
            // Only LibreOffice gives errors a type of their own.
            _ if has_formula && is_error(&self.shown) => Some(Cell::unusable(self.shown.clone(), ERROR_VALUE)),
            _ if has_formula && !self.has_paragraph && matches!(value, "" | "0") => {
                let formula = self.formula.find('=').map_or(&*self.formula, |start| &self.formula[start..]);
                Some(Cell::unusable(formula.to_owned(), UNCALCULATED))
            }
            ValueType::None | ValueType::Text if self.value.is_empty() => {
                Some(Cell::new(self.shown.clone(), CellKind::Text))
            }
            ValueType::None | ValueType::Text => Some(Cell::text(self.value.clone().into(), format)),
            ValueType::Boolean => {
                truth_of_word(value).or(value.parse().ok().map(|bit: u8| bit != 0)).map(Cell::boolean)
            }
            ValueType::Number => value.parse().ok().map(|number| self.number(number, format, null_date)),
            ValueType::Date => moment(value, format.section(1.0).meaning),
            ValueType::Time => duration(value, format.section(1.0).meaning, null_date),
            ValueType::Unknown => None,
        };
        cell.unwrap_or_else(|| {
            let text = [&*self.shown, value, "?"].into_iter().find(|text| !text.is_empty());
            Cell::unusable(text.unwrap_or_default().to_owned(), UNREADABLE)
        })
    }

    fn number(&self, number: f64, format: &NumberFormat, null_date: Date) -> Cell<'static> {
        // LibreOffice stores the result of a comparison as a number, and only shows it as a word.
        if !self.formula.is_empty() && self.shown.len() > 3 && truth_of_word(&self.shown) == Some(number != 0.0) {
            return Cell::boolean(number != 0.0);
        }
        let meaning = format.section(number).meaning;
        // A number style cannot say `0###`, so only the shown text has that zero.
        if meaning == Meaning::Number
            && matches!(self.shown.as_bytes(), [b'0', b'0'..=b'9', ..])
            && self.shown.bytes().all(|byte| byte.is_ascii_digit())
            && self.shown.parse() == Ok(number)
        {
            return Cell::new(self.shown.clone(), CellKind::Number);
        }
        if matches!(meaning, Meaning::Number | Meaning::Padded | Meaning::ZeroFilled) {
            return Cell::of_number(number, format, false);
        }
        of_days(number, meaning, null_date)
    }
}

fn is_error(shown: &str) -> bool {
    shown.starts_with("Err:") || shown == "#N/A" || shown.starts_with('#') && shown.ends_with(['!', '?'])
}

fn moment(value: &str, meaning: Meaning) -> Option<Cell<'static>> {
    let moment: DateTime = value.parse().ok().or_else(|| value.strip_suffix('Z')?.parse().ok())?;
    if value.split_once('T').is_some_and(|(_, time)| time.contains(['Z', '+', '-'])) {
        return Some(Cell::new(value.to_owned(), CellKind::Moment));
    }
    let moment = moment.round(jiff::Unit::Millisecond).ok()?;
    let is_day_zero = moment.date() == USUAL_NULL_DATE;
    Some(
        if is_day_zero && (meaning == Meaning::Time || meaning != Meaning::Date && moment.time() != Time::midnight()) {
            Cell::new(moment.time().to_string(), CellKind::Moment)
        } else if is_day_zero {
            Cell::unusable(value.to_owned(), NO_REAL_DATE)
        } else if (USUAL_NULL_DATE..date(1900, 3, 1)).contains(&moment.date()) {
            Cell::unusable(value.to_owned(), DISPUTED_DATE)
        } else {
            Cell::new(spelled(moment, meaning), CellKind::Moment)
        },
    )
}

/// A time of day is stored as the time since midnight, and a date that shows only its time as that since day 0.
fn duration(value: &str, meaning: Meaning, null_date: Date) -> Option<Cell<'static>> {
    let length = value.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let days = length.as_ref().map(SignedDuration::as_secs_f64)? / DAY_SECONDS;
    Some(of_days(days, if meaning == Meaning::Duration { meaning } else { Meaning::Time }, null_date))
}

fn of_days(days: f64, meaning: Meaning, null_date: Date) -> Cell<'static> {
    let is_time = meaning == Meaning::Duration || meaning == Meaning::Time && days < 61.0;
    let offset = if is_time { 0.0 } else { null_date.duration_since(USUAL_NULL_DATE).as_secs_f64() / DAY_SECONDS };
    if !is_time && (1.0..61.0).contains(&(days + offset)) {
        return Cell::unusable(days.to_string(), DISPUTED_DATE);
    }
    Cell::of_number(days + offset, &NumberFormat::meaning(meaning), false)
}
