//! Spells values so that the spellings are equal exactly when the values are, as keys and enumerations need.
//!
//! Text stays as it is. Any other value ends in a mark of its type, made of control characters that XML cannot hold.

use std::fmt::Write;

use super::spelling::{Decimal, floating};
use super::{Prefixes, Primitive};

/// Adds the spelling of a normalised value. One that is not of its type is spelled as it came.
pub(super) fn push_canonical(primitive: Primitive, value: &str, prefixes: Prefixes<'_>, out: &mut String) {
    if push_value(primitive, value, prefixes, out).is_none() {
        out.push_str(value);
    }
    let primitive = if primitive == Primitive::Integer { Primitive::Decimal } else { primitive };
    if primitive != Primitive::Text {
        out.extend(['\x01', char::from(b'@' + primitive as u8)]);
    }
}

fn push_value(primitive: Primitive, value: &str, prefixes: Prefixes<'_>, out: &mut String) -> Option<()> {
    match primitive {
        Primitive::Text | Primitive::Uri => out.push_str(value),
        Primitive::Boolean => out.push_str(if value == "1" {
            "true"
        } else if value == "0" {
            "false"
        } else {
            value
        }),
        Primitive::Decimal | Primitive::Integer => {
            let Decimal { is_negative, whole, fraction } = Decimal::parse(value)?;
            out.extend([if is_negative { "-" } else { "" }, whole, ".", fraction]);
        }
        // Adding zero turns -0 into 0.
        Primitive::Float | Primitive::Double => _ = write!(out, "{:e}", floating(primitive, value)? + 0.0),
        Primitive::Hex => out.extend(value.chars().map(|digit| digit.to_ascii_uppercase())),
        Primitive::Base64 => out.extend(value.split_ascii_whitespace()),
        Primitive::QName | Primitive::Notation => {
            let (prefix, local) = value.split_once(':').unwrap_or(("", value));
            _ = write!(out, "{{{}}}{local}", prefixes(prefix)?);
        }
        Primitive::Duration => push_duration(value, out)?,
        _ => push_moment(primitive, value, out)?,
    }
    Some(())
}

/// Months, then seconds.
fn push_duration(value: &str, out: &mut String) -> Option<()> {
    let (days, time) =
        value.trim_start_matches('-').strip_prefix('P').map(|rest| rest.split_once('T').unwrap_or((rest, "")))?;
    let (mut months, mut seconds, mut fraction) = (0_i128, 0_i128, "");
    let amounts = days.split_inclusive(['Y', 'M', 'D']).map(|amount| (amount, false));
    for (amount, is_time) in amounts.chain(time.split_inclusive(['H', 'M', 'S']).map(|amount| (amount, true))) {
        let (number, unit) = amount.split_at_checked(amount.len() - 1)?;
        let number = Decimal::parse(number)?;
        let whole = if number.whole.is_empty() { 0 } else { i128::from(number.whole.parse::<u64>().ok()?) };
        match (unit, is_time) {
            ("Y", _) => months += whole * 12,
            ("M", false) => months += whole,
            ("D", _) => seconds += whole * 86400,
            ("H", _) => seconds += whole * 3600,
            ("M", true) => seconds += whole * 60,
            _ => (seconds, fraction) = (seconds + whole, number.fraction),
        }
    }
    let is_negative = value.starts_with('-') && (months, seconds, fraction) != (0, 0, "");
    write!(out, "{}{months}M{seconds}.{fraction}", if is_negative { "-" } else { "" }).ok()
}

/// The second at which a date or a time starts, in UTC if it has a time zone.
fn push_moment(primitive: Primitive, value: &str, out: &mut String) -> Option<()> {
    let (local, offset) = without_zone(value);
    let mut numbers = local.split(['-', 'T', ':']).filter(|number| !number.is_empty());
    // Year, month, day, hour, minute and second; a type has some of them.
    let (mut fields, mut fraction) = ([2000, 1, 1, 0, 0, 0], "");
    let written = match primitive {
        Primitive::Date => 0..3,
        Primitive::Time => 3..6,
        Primitive::YearMonth => 0..2,
        Primitive::Year => 0..1,
        Primitive::MonthDay => 1..3,
        Primitive::Month => 1..2,
        Primitive::Day => 2..3,
        _ => 0..6,
    };
    for field in written.clone() {
        let number = numbers.next()?;
        let whole;
        (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        fields[field] = i128::from(whole.parse::<i64>().ok()?);
    }
    let [year, month, day, hour, minute, second] = fields;
    let year = if written.start == 0 && local.starts_with('-') { 1 - year } else { year };
    // With years that begin in March, the leap day comes last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let days = year * 365 + leap_days + (153 * month + 2) / 5 + day;
    let seconds = ((days * 24 + hour) * 60 + minute - offset.unwrap_or(0)) * 60 + second;
    let seconds = if primitive == Primitive::Time { seconds.rem_euclid(86400) } else { seconds };
    write!(out, "{seconds}.{}{}", fraction.trim_end_matches('0'), if offset.is_some() { "Z" } else { "" }).ok()
}

/// The text before the time zone, and the zone's minutes east of UTC.
pub(super) fn without_zone(value: &str) -> (&str, Option<i128>) {
    let zoned = || {
        let (local, zone) = value.split_at_checked(value.len().checked_sub(6)?)?;
        let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_once(':')?;
        let offset = hours.parse::<i128>().ok()? * 60 + minutes.parse::<i128>().ok()?;
        Some((local, Some(if zone.starts_with('-') { -offset } else { offset })))
    };
    value.strip_suffix('Z').map(|local| (local, Some(0))).or_else(zoned).unwrap_or((value, None))
}
