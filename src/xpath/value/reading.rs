//! What a text is, going by its spelling alone.

use std::borrow::Cow;

use rust_decimal::Decimal;

use super::calendar::{self, Form};
use super::decimal::{self, NotDecimal};
use super::near_value::{Likelihood, likelihood};
use super::{Duration, Moment, Number, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Number(Decimal),
    /// A decimal with more digits than a number holds.
    LongNumber,
    /// A date, a time or both.
    Moment(Moment),
    Duration(Duration),
    /// It stands for a number or a date that cannot be read from it for sure, as `€5` and `03/04/2026` do.
    NearValue(Likelihood),
    Words,
}

impl Reading {
    pub(crate) fn of(text: &str) -> Self {
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return Self::Words;
        }
        let text = text.trim();
        let duration = || Duration::parse(text, Type::Duration).map(Self::Duration);
        let near_value = || likelihood(text).map(Self::NearValue);
        Self::of_number(text)
            .or_else(|| Self::of_moment(text))
            .or_else(duration)
            .or_else(near_value)
            .unwrap_or(Self::Words)
    }

    /// Also with an exponent, as `xs:double` allows.
    #[inline]
    pub(super) fn of_number(text: &str) -> Option<Self> {
        match decimal::parse(text) {
            Ok(number) => Some(Self::Number(number)),
            Err(NotDecimal::TooManyDigits) => Some(Self::LongNumber),
            Err(NotDecimal::Spelling) if is_scientific(text) => {
                Number::parse_floating(text, Type::Double).and_then(Number::to_decimal).ok().map(Self::Number)
            }
            Err(NotDecimal::Spelling) => None,
        }
    }

    /// In any spelling that a table may use without a `format`, and in those of [`in_table_spelling`].
    pub(super) fn of_moment(text: &str) -> Option<Self> {
        let text = &*in_table_spelling(text);
        let kind = match text.as_bytes() {
            [_, b':', ..] | [_, _, b':', ..] => Type::Time,
            _ if text.contains('T') => Type::DateTime,
            _ => Type::Date,
        };
        if let Some(moment) = parse_moment(text, kind) {
            return Some(Self::Moment(moment));
        }
        let (form, written) = calendar::scan(kind, text)?;
        // Only dates with points have the day first everywhere.
        if matches!(form, Form::YearLast('/' | '-')) {
            let is_date = written.date.is_some_and(|date| date.is_real() || date.swapped().is_real());
            return is_date.then_some(Self::NearValue(Likelihood::Certain));
        }
        let kind = match (written.date, written.time) {
            (None, _) => Type::Time,
            (_, None) => Type::Date,
            _ => Type::DateTime,
        };
        let mut in_xml = String::new();
        written.write(kind, &mut in_xml).ok()?;
        parse_moment(&in_xml, kind).map(Self::Moment)
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::LongNumber)
    }

    pub(super) fn is_value(self) -> bool {
        !matches!(self, Self::NearValue(_) | Self::Words)
    }
}

/// Respells the time stamps of mail and HTTP (`Mon, 01 Mar 2027 09:30:00 GMT`), of Java
/// (`2027-03-01T09:30+01:00[Europe/Paris]`) and of ISO 8601's basic format (`20270301T093000Z`).
fn in_table_spelling(text: &str) -> Cow<'_, str> {
    const WEEKDAYS: [&[u8]; 7] = [b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun"];
    let bytes = text.as_bytes();
    let are_digits = |from: usize, to: usize| bytes.get(from..to).is_some_and(|run| run.iter().all(u8::is_ascii_digit));
    if let [.., b']'] = bytes
        && let Some((stamp, _)) = text.split_once('[')
        && calendar::scan(Type::DateTime, stamp).is_some_and(|(_, moment)| moment.zone.is_some())
    {
        stamp.into()
    } else if bytes.get(8) == Some(&b'T') && are_digits(0, 8) && are_digits(9, 13) {
        let before_seconds = if are_digits(13, 15) { ":" } else { "" };
        format!("{}:{}{before_seconds}{}", &text[..11], &text[11..13], &text[13..]).into()
    } else if bytes.get(..3).is_some_and(|start| WEEKDAYS.contains(&start)) {
        let after_day = text.split_once(", ").filter(|(day, _)| day.len() == 3 || day.ends_with("day"));
        after_day.map_or(text, |(_, date)| date.trim_start()).into()
    } else {
        text.into()
    }
}

/// Whether the text has the characters of a number with an exponent. It saves making an error for every other text.
fn is_scientific(text: &str) -> bool {
    let is_part = |byte: u8| matches!(byte, b'0'..=b'9' | b'.' | b'+' | b'-' | b'e' | b'E');
    text.bytes().all(is_part) && text.contains(['e', 'E'])
}

/// XML reads the time `24:00:00` as the start of the day, but those who write it mean the end.
fn parse_moment(text: &str, kind: Type) -> Option<Moment> {
    const DAY: i64 = 86_400;
    let moment = Moment::parse(text, kind)?;
    Some(if kind == Type::Time && text.starts_with("24") { Moment { seconds: DAY, ..moment } } else { moment })
}

/// Whether the text seems to stand for a number or a date that cannot be read from it, as `€5` and `5 boxes` do.
pub(crate) fn is_near_value(text: &str) -> bool {
    matches!(Reading::of(text), Reading::NearValue(Likelihood::Possible | Likelihood::Certain))
}

/// As [`is_near_value`], for a text among numbers, where `EUR5` is no code.
pub(crate) fn may_be_value(text: &str) -> bool {
    matches!(Reading::of(text), Reading::NearValue(_))
}
