//! Turns what a cell stores into the text of its value. Numbers keep the 15 digits that Excel itself keeps.

use std::borrow::Cow;

use calamine::DataRef;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};

use super::number_format::{Meaning, NumberFormat};
use crate::input::table::CellKind;
use crate::input::table::spelling::without_exponent;

const DIGITS: usize = 15;
/// From here on, 15 digits leave fewer than three places, so what lies beyond them may be money and not noise.
const FEW_PLACES: f64 = 1e12;
/// How near a number must be to what its format shows for the rest to be the noise of a subtraction.
const NOISE: f64 = 1e-9;
const DAY_MILLISECONDS: i64 = 86_400_000;
/// The serial number of 29 February 1900, which Excel counts although that day did not exist.
const FALSE_LEAP_DAY: i64 = 60;

pub(super) const UNCALCULATED: &str = "is a formula with no saved result; open and save it in Excel";
pub(super) const ERROR_VALUE: &str = "is an Excel error; fix the cell's formula";
pub(super) const NO_REAL_DATE: &str = "is formatted as a date but is no real date";

#[derive(Debug, Clone)]
pub(super) struct Cell<'a> {
    pub text: Cow<'a, str>,
    /// The kind of the value, or the reason why the text is not the cell's value.
    pub kind: Result<CellKind, &'static str>,
}

impl<'a> Cell<'a> {
    pub(super) fn new(text: impl Into<Cow<'a, str>>, kind: CellKind) -> Self {
        Self { text: text.into(), kind: Ok(kind) }
    }

    pub(super) fn unusable(text: impl Into<Cow<'a, str>>, reason: &'static str) -> Self {
        Self { text: text.into(), kind: Err(reason) }
    }

    pub(super) fn of(data: DataRef<'a>, format: &NumberFormat, counts_from_1904: bool) -> Self {
        match data {
            DataRef::Empty => Self::new("", CellKind::Text),
            DataRef::SharedString(text) => Self::text(text.into(), format),
            DataRef::String(text) | DataRef::DurationIso(text) => Self::text(text.into(), format),
            DataRef::Bool(value) => Self::boolean(value),
            DataRef::Int(value) => Self::of_number(value as f64, format, counts_from_1904),
            DataRef::Float(value) => Self::of_number(value, format, counts_from_1904),
            // calamine looks only at a format's first section and lacks some built-in formats, so we decide again.
            DataRef::DateTime(serial) => Self::of_number(serial.as_f64(), format, counts_from_1904),
            DataRef::DateTimeIso(text) => Self::new(iso_moment(text, format.section(1.0).meaning), CellKind::Moment),
            DataRef::Error(error) => Self::unusable(error.to_string(), ERROR_VALUE),
        }
    }

    pub(super) fn boolean(value: bool) -> Self {
        Self::new(if value { "true" } else { "false" }, CellKind::Boolean)
    }

    pub(super) fn text(text: Cow<'a, str>, format: &NumberFormat) -> Self {
        Self::new(format.padded_text(&text).map_or(text, Cow::Owned), CellKind::Text)
    }

    pub(super) fn of_number(value: f64, format: &NumberFormat, counts_from_1904: bool) -> Self {
        match format.section(value).meaning {
            Meaning::Number | Meaning::Padded | Meaning::ZeroFilled => number(value, format),
            meaning => match moment(value, meaning, counts_from_1904) {
                Some(text) => Self::new(text, CellKind::Moment),
                None => Self::unusable(value.to_string(), NO_REAL_DATE),
            },
        }
    }
}

fn number(value: f64, format: &NumberFormat) -> Cell<'static> {
    if !value.is_finite() {
        return Cell::unusable(value.to_string(), "is no number that a cell can hold");
    }
    // Adding zero turns -0 into 0.
    let mut text = (value + 0.0).to_string();
    let digits = |text: &str| text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    if digits(&text) > DIGITS {
        if value.abs() >= FEW_PLACES {
            let reason =
                "is a number of over 15 digits, and Excel keeps only 15; format the cell as text and retype it";
            return Cell::unusable(text, reason);
        }
        text = without_exponent(&format!("{value:.*e}", DIGITS - 1)).map_or(text, without_last_zeros);
    }
    let section = format.section(value);
    if let Some(places) = section.places.filter(|&places| places <= 6 && digits(&text) >= DIGITS - 1)
        && let Ok(shown) = format!("{value:.places$}").parse::<f64>()
        && (shown - value).abs() < NOISE
    {
        text = (shown + 0.0).to_string();
    }
    match section.meaning {
        Meaning::Padded => {
            let shown = format.padded(value, &text);
            let is_number = shown.parse() == text.parse::<f64>();
            Cell::new(shown, if is_number { CellKind::Number } else { CellKind::Text })
        }
        Meaning::ZeroFilled => {
            Cell::unusable(text, "has as many leading zeros as its column is wide; give it a format such as 00000")
        }
        _ => Cell::new(text, CellKind::Number),
    }
}

fn without_last_zeros(number: String) -> String {
    number.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A time of day that the format hides is kept, so that it is not lost unseen.
fn moment(serial: f64, meaning: Meaning, counts_from_1904: bool) -> Option<String> {
    let milliseconds = Some((serial * DAY_MILLISECONDS as f64).round()).filter(|count| count.abs() < 1e15)? as i64;
    let day = milliseconds.div_euclid(DAY_MILLISECONDS);
    // A sum of hours runs past midnight without becoming a day in 1900.
    if meaning == Meaning::Duration || meaning == Meaning::Time && day != 0 && day <= FALSE_LEAP_DAY {
        return Some(SignedDuration::from_millis(milliseconds).to_string());
    }
    let time = Time::midnight() + SignedDuration::from_millis(milliseconds.rem_euclid(DAY_MILLISECONDS));
    let start: Date = match day {
        0 if meaning == Meaning::Time || meaning == Meaning::DateOrTime && milliseconds > 0 => {
            return Some(time.to_string());
        }
        0.. if counts_from_1904 => date(1904, 1, 1),
        _ if day <= 0 || day == FALSE_LEAP_DAY => return None,
        _ if day < FALSE_LEAP_DAY => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let date = start.checked_add(SignedDuration::from_hours(day * 24)).ok()?;
    Some(spelled(date.to_datetime(time), meaning))
}

pub(super) fn spelled(moment: DateTime, meaning: Meaning) -> String {
    let has_time = matches!(meaning, Meaning::Time | Meaning::DateTime) || moment.time() != Time::midnight();
    if has_time { moment.to_string() } else { moment.date().to_string() }
}

/// A strict workbook stores dates as ISO 8601 text, and may put a time of day on the day before day 1.
fn iso_moment(text: String, meaning: Meaning) -> String {
    let has_zone = text.split_once('T').is_some_and(|(_, time)| time.contains(['Z', '+', '-']));
    match text.parse::<DateTime>() {
        Ok(moment) if !has_zone && meaning == Meaning::Time && moment.year() < 1900 => moment.time().to_string(),
        Ok(moment) if !has_zone && meaning == Meaning::Date => spelled(moment, meaning),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_no_exponent_and_no_float_tail() {
        for (value, code, text) in [
            (0.1 + 0.2, "General", Some("0.3")),
            (42000.00000000001, "0.00", Some("42000")),
            (1100.1 - 1100.0, "0.00", Some("0.1")),
            (0.3 - 0.1 - 0.2, "0.00", Some("0")),
            (1.0 / 3.0, "0.00", Some("0.333333333333333")),
            (2.675, "0.00", Some("2.675")),
            (1e-7, "0.00E+00", Some("0.0000001")),
            (0.215, "0%", Some("0.215")),
            (-0.0, "General", Some("0")),
            (999_999_999_999_999.0, "General", Some("999999999999999")),
            (1e15, "General", None),
            (99_999_999_999_999.98, "General", None),
            (f64::NAN, "General", None),
        ] {
            let cell = number(value, &NumberFormat::parse(code));
            assert_eq!(cell.kind.ok().map(|_| &*cell.text), text);
        }
    }

    #[test]
    fn a_serial_is_a_date_a_time_or_a_duration() {
        for (serial, code, from_1904, text) in [
            (46056.0, "dd/mm/yyyy", false, Some("2026-02-03")),
            (44594.0, "mmm", true, Some("2026-02-03")),
            (46056.0, "d.m.yy h:mm", false, Some("2026-02-03T00:00:00")),
            (46056.5, "dd/mm/yyyy", false, Some("2026-02-03T12:00:00")),
            (46056.99999999999, "dd/mm/yyyy", false, Some("2026-02-04")),
            (0.354166666666667, "h:mm AM/PM", false, Some("08:30:00")),
            (1.5 / 86400.0, "mm:ss.0", true, Some("00:00:01.5")),
            (1.5, "h:mm", false, Some("PT36H")),
            (59.0, "yyyy-mm-dd", false, Some("1900-02-28")),
            (60.0, "yyyy-mm-dd", false, None),
            (61.0, "yyyy-mm-dd", false, Some("1900-03-01")),
            (0.0, "yyyy-mm-dd", false, None),
            (-1.0, "yyyy-mm-dd", false, None),
            (2_958_465.0, "yyyy-mm-dd", false, Some("9999-12-31")),
            (2_958_466.0, "yyyy-mm-dd", false, None),
            (1e300, "yyyy-mm-dd", false, None),
        ] {
            let meaning = NumberFormat::parse(code).section(serial).meaning;
            assert_eq!(moment(serial, meaning, from_1904).as_deref(), text, "{serial}");
        }
    }
}
