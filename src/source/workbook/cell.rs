//! Turns what a cell stores into the text of its value. Numbers keep the 15 digits that Excel itself keeps.

use std::borrow::Cow;

use calamine::DataRef;
use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use super::number_format::NumberFormat;
use crate::source::CellKind;
use crate::source::spelling::without_exponent;

const DIGITS: usize = 15;
/// From here on, 15 digits leave fewer than three places, so what lies beyond them may be money and not noise.
const FEW_PLACES: f64 = 1e12;
/// How near a number must be to what its format shows for the rest to be the noise of a subtraction.
const NOISE: f64 = 1e-9;
const DAY_MILLISECONDS: i64 = 86_400_000;
/// Excel counts 29 February 1900, which never was.
const FALSE_LEAP_DAY: i64 = 60;

#[derive(Debug, Clone)]
pub(super) struct Cell<'a> {
    pub text: Cow<'a, str>,
    /// Or why the text is not the cell's value.
    pub kind: Result<CellKind, &'static str>,
}

impl<'a> Cell<'a> {
    fn new(text: impl Into<Cow<'a, str>>, kind: CellKind) -> Self {
        Self { text: text.into(), kind: Ok(kind) }
    }

    pub(super) fn unusable(text: impl Into<Cow<'a, str>>, reason: &'static str) -> Self {
        Self { text: text.into(), kind: Err(reason) }
    }

    pub(super) fn of(data: DataRef<'a>, format: &NumberFormat, counts_from_1904: bool) -> Self {
        match data {
            DataRef::Empty => Self::new("", CellKind::Text),
            DataRef::SharedString(text) => Self::new(text, CellKind::Text),
            DataRef::String(text) | DataRef::DurationIso(text) => Self::new(text, CellKind::Text),
            DataRef::Bool(value) => Self::new(if value { "true" } else { "false" }, CellKind::Boolean),
            DataRef::Int(value) => number(value as f64, format),
            DataRef::Float(value) => number(value, format),
            DataRef::DateTimeIso(text) => Self::new(text, CellKind::Moment),
            DataRef::DateTime(serial) => {
                match moment(serial.as_f64(), serial.is_duration(), format, counts_from_1904) {
                    Some(text) => Self::new(text, CellKind::Moment),
                    None => Self::unusable(serial.as_f64().to_string(), "is formatted as a date but is no real date"),
                }
            }
            DataRef::Error(error) => Self::unusable(error.to_string(), "is an Excel error; fix the cell's formula"),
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
    if let Some(places) = format.places.filter(|&places| places <= 6 && digits(&text) >= DIGITS - 1)
        && let Ok(shown) = format!("{value:.places$}").parse::<f64>()
        && (shown - value).abs() < NOISE
    {
        text = (shown + 0.0).to_string();
    }
    match format.padded(value, &text) {
        Some(shown) if shown.parse() == text.parse::<f64>() => Cell::new(shown, CellKind::Number),
        Some(shown) => Cell::new(shown, CellKind::Text),
        None => Cell::new(text, CellKind::Number),
    }
}

fn without_last_zeros(number: String) -> String {
    number.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A time of day that the format hides is kept, so that it is not lost unseen.
fn moment(serial: f64, is_duration: bool, format: &NumberFormat, counts_from_1904: bool) -> Option<String> {
    let milliseconds = Some((serial * DAY_MILLISECONDS as f64).round()).filter(|count| count.abs() < 1e15)? as i64;
    let (day, is_time) = (milliseconds.div_euclid(DAY_MILLISECONDS), format.shows_time && !format.shows_date);
    // A sum of hours runs past midnight without becoming a day in 1900.
    if is_duration || is_time && day != 0 && day <= FALSE_LEAP_DAY {
        return Some(SignedDuration::from_millis(milliseconds).to_string());
    }
    let time = Time::midnight() + SignedDuration::from_millis(milliseconds.rem_euclid(DAY_MILLISECONDS));
    let start: Date = match day {
        0 if !format.shows_date => return Some(time.to_string()),
        0.. if counts_from_1904 => date(1904, 1, 1),
        _ if day <= 0 || day == FALSE_LEAP_DAY => return None,
        _ if day < FALSE_LEAP_DAY => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let date = start.checked_add(SignedDuration::from_hours(day * 24)).ok()?;
    Some(if format.shows_time || time != Time::midnight() { format!("{date}T{time}") } else { date.to_string() })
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
            assert_eq!(moment(serial, false, &NumberFormat::parse(code), from_1904).as_deref(), text, "{serial}");
        }
    }
}
