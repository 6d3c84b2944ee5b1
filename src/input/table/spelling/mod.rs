//! Infers how a column spells its numbers, dates or booleans, and converts each cell to XML's spelling.
//!
//! One reading holds for the whole column of a file. A cell that does not fit it is a [`SpellingError`]; where two
//! readings fit and differ, the user is asked. Digits are moved as text, so nothing is rounded.

mod alternatives;
mod boolean;
mod inference;
mod moment;
mod number;
mod pattern;
#[cfg(test)]
mod tests;
mod typed;

use std::path::Path;

use serde::Deserialize;

pub(crate) use self::alternatives::AlternativeSpellings;
use self::boolean::BooleanSpelling;
pub(crate) use self::boolean::truth_of_word;
use self::inference::{Inference, Readings};
use self::moment::MomentSpelling;
use self::number::NumberSpelling;
pub(crate) use self::number::looks_grouped;
use self::pattern::Pattern;
pub(super) use self::typed::without_exponent;
use super::data::shown_files;
use super::{CellKind, Table};
use crate::error::{Error, Mistake};
use crate::model::ValueKind;
use crate::model::message::{Message, message};
use crate::xpath::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ColumnType {
    #[default]
    #[serde(alias = "string")]
    Text,
    Integer,
    Decimal,
    Boolean,
    Date,
    #[serde(alias = "dateTime")]
    DateTime,
    Time,
}

impl From<ValueKind> for ColumnType {
    fn from(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Text => Self::Text,
            ValueKind::Integer => Self::Integer,
            ValueKind::Decimal | ValueKind::Float => Self::Decimal,
            ValueKind::Boolean => Self::Boolean,
            ValueKind::Date => Self::Date,
            ValueKind::DateTime => Self::DateTime,
            ValueKind::Time => Self::Time,
        }
    }
}

impl ColumnType {
    /// All but text. A cell that fits several of them is taken for the first.
    pub(crate) const VALUES: [Self; 6] =
        [Self::Decimal, Self::Integer, Self::DateTime, Self::Date, Self::Time, Self::Boolean];

    fn noun(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "whole number",
            Self::Decimal => "number",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::DateTime => "date and time",
            Self::Time => "time",
        }
    }

    /// The type that its values have in expressions.
    #[inline]
    pub(crate) fn atomic_type(self) -> Type {
        match self {
            Self::Text => Type::String,
            Self::Integer => Type::Integer,
            Self::Decimal => Type::Decimal,
            Self::Boolean => Type::Boolean,
            Self::Date => Type::Date,
            Self::DateTime => Type::DateTime,
            Self::Time => Type::Time,
        }
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal)
    }

    pub(crate) fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::DateTime | Self::Time)
    }
}

/// What a flow says about a column's spelling. The rest is inferred from its cells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct SpellingSettings {
    /// `.` or `,`.
    pub decimal: Option<String>,
    /// `.`, `,`, `'`, a space, or nothing.
    pub thousands: Option<String>,
    /// A strftime format.
    pub format: Option<String>,
}

/// Settings that describe no spelling.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadSpelling(String);

/// A cell that is not spelled as its column is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SpellingError {
    value: String,
    pub reason: String,
}

impl SpellingError {
    /// The message, worded to follow the name of a field.
    pub(crate) fn message(&self) -> Message {
        message!("is {}, which {}", Message::value(&self.value), self.reason)
    }
}

/// A cell that reads two ways, with nothing in its column to decide.
struct Ambiguity {
    row: u32,
    /// Describes the two readings, and the setting that chooses between them.
    question: Message,
}

#[derive(Debug, Clone)]
pub(crate) struct Spelling {
    kind: ColumnType,
    reading: Reading,
    has_outer_spaces: bool,
    /// Some stored value is not written as the column's type is: a date at midnight, say.
    recasts: bool,
    /// The spellings of later files, where they are not that of the first.
    others: Vec<Spelling>,
    /// For each file, the position of its spelling among `others`. It is empty if the spelling is not inferred.
    of_files: Vec<Option<usize>>,
}

#[derive(Debug, Clone, PartialEq)]
enum Reading {
    Text,
    Number(NumberSpelling),
    Boolean(BooleanSpelling),
    Moment(MomentSpelling),
    Pattern(Pattern),
}

impl Reading {
    /// Appends a value that is not blank. If it does not fit, some of it may be appended too.
    #[inline]
    fn convert(&self, value: &str, out: &mut String) -> Result<(), String> {
        match self {
            Self::Text => {
                out.push_str(value);
                Ok(())
            }
            Self::Number(spelling) => spelling.convert(value, out),
            Self::Boolean(spelling) => spelling.convert(value, out),
            Self::Moment(spelling) => spelling.convert(value, out),
            Self::Pattern(pattern) => pattern.convert(value, out),
        }
    }
}

impl Spelling {
    /// XML's own spelling, changed only as the settings say.
    pub(crate) fn declared(kind: ColumnType, settings: &SpellingSettings) -> Result<Self, BadSpelling> {
        if !kind.is_number() && (settings.decimal.is_some() || settings.thousands.is_some()) {
            return Err(BadSpelling("`decimal` and `thousands` need `type: decimal` or `type: integer`".into()));
        }
        let reading = match (&settings.format, kind) {
            (Some(format), _) if kind.is_moment() => Reading::Pattern(Pattern::new(kind, format)?),
            (Some(_), _) => return Err(BadSpelling("`format` needs `type: date`, `datetime` or `time`".into())),
            (None, ColumnType::Text) => Reading::Text,
            (None, ColumnType::Boolean) => Reading::Boolean(BooleanSpelling::PLAIN),
            (None, _) if kind.is_number() => Reading::Number(NumberSpelling::declared(kind, settings)?),
            (None, _) => Reading::Moment(MomentSpelling::plain(kind)),
        };
        Ok(Self { kind, reading, has_outer_spaces: false, recasts: false, others: Vec::new(), of_files: Vec::new() })
    }

    /// The spelling that the settings and the cells of a column agree on.
    pub(crate) fn infer(
        table: &Table,
        column: u16,
        kind: ColumnType,
        settings: &SpellingSettings,
    ) -> Result<Self, Error> {
        Self::infer_from_items(table, column, kind, settings, std::iter::once)
    }

    /// As [`Self::infer`], where a cell holds the values that `items` gives for it.
    fn infer_from_items<'t, I: Iterator<Item = &'t str>>(
        table: &'t Table,
        column: u16,
        kind: ColumnType,
        settings: &SpellingSettings,
        items: impl Fn(&'t str) -> I,
    ) -> Result<Self, Error> {
        let name = table.headers()[usize::from(column)].trim().escape_debug();
        let declared = Self::declared(kind, settings)
            .map_err(|bad| Error::Source(Mistake::in_file(table.file(), format!("column {name}: {bad}"))))?;
        let is_stored = |row| kind.is_stored_as(table.kind(row, column));
        let recasts = (0..table.len()).any(|row| is_stored(row) && kind.recast(table.cell(row, column)).is_some());
        let inference = Inference::new(table, column, kind, declared.reading.clone(), items);
        let Readings { all, of_files } = inference.readings().map_err(|Ambiguity { row, question }| {
            let cell = Message::value(table.cell(row, column));
            let message = message!("{} is {}, which could be {}", name, cell, question);
            Error::Source(Mistake::at(table.file_of(row), table.line(row), message))
        })?;
        let has_outer_spaces = inference.has_outer_spaces.get();
        let mut all = all.into_iter().map(|reading| Self { reading, has_outer_spaces, recasts, ..declared.clone() });
        let first = all.next().expect("a table has a file");
        let of_files = of_files.into_iter().map(|reading| reading.checked_sub(1)).collect();
        Ok(Self { others: all.collect(), of_files, ..first })
    }

    /// Fails if a cell has a number such as `1.500` in its text, and the column does not show that the point is a
    /// decimal one.
    pub(crate) fn ensure_points_are_decimal(table: &Table, column: u16) -> Result<(), Error> {
        fn numbers(cell: &str) -> impl Iterator<Item = &str> {
            let runs = cell.split(|character| !matches!(character, '0'..='9' | '.' | ','));
            runs.map(|run| run.trim_end_matches(['.', ','])).filter(|run| !run.is_empty())
        }
        let spelled = (0..table.len()).filter(|&row| table.kind(row, column) == CellKind::Text);
        let mut in_doubt = spelled
            .filter_map(|row| Some((row, numbers(table.cell(row, column)).find(|run| looks_grouped(run))?)))
            .peekable();
        if in_doubt.peek().is_none() {
            return Ok(());
        }
        let spelling =
            Self::infer_from_items(table, column, ColumnType::Decimal, &SpellingSettings::default(), numbers);
        let is_decimal = |&(row, number): &(u32, &str)| {
            spelling.as_ref().is_ok_and(|spelling| spelling.of_row(table, row).reads_as_decimals(number))
        };
        let Some((row, number)) = in_doubt.find(|cell| !is_decimal(cell)) else { return Ok(()) };
        let name = table.headers()[usize::from(column)].trim().escape_debug();
        let cell = Message::value(table.cell(row, column));
        let message = message!(
            "{} is {}, and a number is made from that text, in which {} could have decimals or thousands; \
             set `decimal: \".\"` or `thousands: \".\"` for the column, or for a computed column that holds just the number",
            name,
            cell,
            number
        );
        Err(Error::Source(Mistake::at(table.file_of(row), table.line(row), message)))
    }

    /// Whether [`Self::convert`] leaves every cell that fits as it is. Some cells may still not fit.
    pub(crate) fn is_plain(&self) -> bool {
        !self.has_outer_spaces && !self.recasts && self.unlike_xml().is_none() && self.others.iter().all(Self::is_plain)
    }

    /// The spelling of the file that a row is in.
    #[inline]
    pub(crate) fn of_row(&self, table: &Table, row: u32) -> &Self {
        if self.others.is_empty() { self } else { self.of_file(table.file_index(row)) }
    }

    fn of_file(&self, file: usize) -> &Self {
        self.of_files.get(file).copied().flatten().map_or(self, |other| &self.others[other])
    }

    /// Whether a row's file spells the column in another way than the first file does.
    pub(crate) fn differs_in(&self, table: &Table, row: u32) -> bool {
        !std::ptr::eq(self.of_row(table, row), self)
    }

    /// For the summary: each spelling that is worth a mention, after the files that have it.
    pub(crate) fn describe_files(&self, table: &Table) -> Vec<(String, String)> {
        let mut described: Vec<(&Path, usize, String)> = Vec::new();
        for (index, (file, _)) in table.files().into_iter().enumerate() {
            let Some(description) = self.of_file(index).describe() else { continue };
            match described.iter_mut().find(|(.., known)| *known == description) {
                Some((_, count, _)) => *count += 1,
                None => described.push((file, 1, description)),
            }
        }
        described.into_iter().map(|(first, count, description)| (shown_files(first, count), description)).collect()
    }

    /// For the summary, such as `numbers written like 1.234,50`.
    fn describe(&self) -> Option<String> {
        let voted = if let Reading::Number(spelling) = self.reading { spelling.describe_vote() } else { None };
        voted
            .or_else(|| self.unlike_xml())
            .or_else(|| self.has_outer_spaces.then(|| "values without their outer spaces".to_owned()))
    }

    /// Appends the cell in XML's spelling; nothing if it is blank or does not fit.
    pub(crate) fn convert(&self, cell: &str, out: &mut String) -> Result<(), SpellingError> {
        let value = trimmed(cell);
        let length = out.len();
        let converted = match &self.reading {
            Reading::Text => self.reading.convert(cell, out),
            _ if value.is_empty() => Ok(()),
            reading => reading.convert(value, out),
        };
        converted.map_err(|reason| {
            out.truncate(length);
            SpellingError { value: cell.to_owned(), reason }
        })
    }

    fn unlike_xml(&self) -> Option<String> {
        match &self.reading {
            Reading::Text => None,
            Reading::Number(spelling) => spelling.describe(),
            Reading::Boolean(spelling) => spelling.describe(),
            Reading::Moment(spelling) => spelling.describe(),
            Reading::Pattern(pattern) => Some(pattern.describe()),
        }
    }
}

#[inline]
fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim(),
    }
}

/// Whether the cells that contradict a reading are few enough to be typing errors, and not a second spelling.
fn is_conclusive(in_favour: u64, against: u64) -> bool {
    match against {
        0 => in_favour > 0,
        1 => in_favour >= 3,
        _ => in_favour >= against * 10,
    }
}
