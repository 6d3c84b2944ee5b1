//! Dates, times and durations: their values, and their spelling and order in XSD 1.1, which libxml2 does not know.

use std::cmp::Ordering;
use std::ops::Range;

use super::spelling::Decimal;
use super::{Builtin, Primitive};

const DAY: i128 = 86_400;
/// A time without a zone may lie so many seconds before or after the same time in UTC.
const WIDEST_ZONE: i128 = 14 * 3600;

/// The moment at which a date or a time starts, in UTC if it has a time zone.
#[derive(Clone, Copy)]
pub(super) struct Instant<'a> {
    pub seconds: i128,
    /// The digits after the point, without zeros at their end.
    pub fraction: &'a str,
    pub has_zone: bool,
}

/// Year, month, day, hour, minute and second. A type has some of them.
struct Fields<'a> {
    numbers: [i128; 6],
    fraction: &'a str,
}

/// Which of the [`Fields`] a type has, and how they are written after the year. Each 0 stands for a digit.
fn layout(primitive: Primitive) -> (Range<usize>, &'static str) {
    match primitive {
        Primitive::Date => (0..3, "-00-00"),
        Primitive::Time => (3..6, "00:00:00"),
        Primitive::YearMonth => (0..2, "-00"),
        Primitive::Year => (0..1, ""),
        Primitive::MonthDay => (1..3, "--00-00"),
        Primitive::Month => (1..2, "--00"),
        Primitive::Day => (2..3, "---00"),
        _ => (0..6, "-00-00T00:00:00"),
    }
}

impl<'a> Fields<'a> {
    fn read(primitive: Primitive, local: &'a str) -> Option<Self> {
        let mut numbers = local.split(['-', 'T', ':']).filter(|number| !number.is_empty());
        let mut fields = Self { numbers: [2000, 1, 1, 0, 0, 0], fraction: "" };
        for field in layout(primitive).0 {
            let number = numbers.next()?;
            let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
            let sign = if field == 0 && local.starts_with('-') { -1 } else { 1 };
            fields.numbers[field] = sign * i128::from(whole.parse::<i64>().ok()?);
            fields.fraction = fraction.trim_end_matches('0');
        }
        Some(fields)
    }
}

/// The days from a fixed date to the first of a month, which may be past the twelfth or before the first.
fn days_until(year: i128, month: i128) -> i128 {
    // With years that begin in March, the leap day comes last.
    let (year, month) = (year + (month - 3).div_euclid(12), (month - 3).rem_euclid(12));
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5
}

impl<'a> Instant<'a> {
    pub(super) fn read(builtin: Builtin, value: &'a str) -> Option<Self> {
        let (local, offset) = without_zone(value);
        let Fields { numbers: [year, month, day, hour, minute, second], fraction } =
            Fields::read(builtin.primitive, local)?;
        // XSD 1.0 has no year between -0001 and 0001.
        let year = if year < 0 && !builtin.version.is_1_1() { year + 1 } else { year };
        let hour = if builtin.primitive == Primitive::Time { hour % 24 } else { hour };
        let minutes = ((days_until(year, month) + day) * 24 + hour) * 60 + minute - offset.unwrap_or(0);
        Some(Self { seconds: minutes * 60 + second, fraction, has_zone: offset.is_some() })
    }

    /// None if one has no time zone, and the order depends on it.
    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        let doubt = if self.has_zone == other.has_zone { 0 } else { WIDEST_ZONE };
        agreed([-doubt, doubt].map(|shift| (self.seconds + shift, self.fraction).cmp(&(other.seconds, other.fraction))))
    }
}

fn agreed<const N: usize>(orders: [Ordering; N]) -> Option<Ordering> {
    orders.iter().all(|&order| order == orders[0]).then_some(orders[0])
}

/// Whether XSD 1.1 takes the text for a date or a time of this type.
pub(super) fn is_date_or_time(primitive: Primitive, value: &str) -> bool {
    let (local, offset) = without_zone(value);
    let zone = &value[local.len()..];
    let is_zone = zone.len() < 2 || (has_shape(&zone[1..], "00:00") && &zone[4..] < "60");
    let (written, shape) = layout(primitive);
    let (mut rest, fraction) = local.split_once('.').map_or((local, None), |(rest, fraction)| (rest, Some(fraction)));
    if written.start == 0 {
        let unsigned = rest.strip_prefix('-').unwrap_or(rest);
        let digits = unsigned.bytes().take_while(u8::is_ascii_digit).count();
        if digits < 4 || (digits > 4 && unsigned.starts_with('0')) {
            return false;
        }
        rest = &unsigned[digits..];
    }
    let is_spelled_well = is_zone
        && offset.is_none_or(|minutes| minutes.abs() * 60 <= WIDEST_ZONE)
        && has_shape(rest, shape)
        && fraction.is_none_or(|digits| written.end == 6 && is_number(digits));
    is_spelled_well
        && Fields::read(primitive, local).is_some_and(|Fields { numbers, fraction }| {
            let [year, month, day, hour, minute, second] = numbers;
            (1..=12).contains(&month)
                && (1..=days_until(year, month + 1) - days_until(year, month)).contains(&day)
                && ((hour < 24 && minute < 60 && second < 60) || (hour, minute, second, fraction) == (24, 0, 0, ""))
        })
}

pub(super) fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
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

#[derive(Clone, Copy)]
pub(super) struct Duration<'a> {
    pub is_negative: bool,
    pub months: i128,
    pub seconds: i128,
    pub fraction: &'a str,
}

impl<'a> Duration<'a> {
    pub(super) fn read(value: &'a str) -> Option<Self> {
        let body = value.trim_start_matches('-').strip_prefix('P')?;
        let (days, time) = body.split_once('T').unwrap_or((body, ""));
        let (mut months, mut seconds, mut fraction) = (0_i128, 0_i128, "");
        let amounts = days.split_inclusive(['Y', 'M', 'D']).map(|amount| (amount, false));
        for (amount, is_time) in amounts.chain(time.split_inclusive(['H', 'M', 'S']).map(|amount| (amount, true))) {
            let (number, unit) = amount.split_at_checked(amount.len() - 1)?;
            let number = Decimal::parse(number)?;
            let whole = if number.whole.is_empty() { 0 } else { i128::from(number.whole.parse::<u64>().ok()?) };
            match (unit, is_time) {
                ("Y", _) => months += whole * 12,
                ("M", false) => months += whole,
                ("D", _) => seconds += whole * DAY,
                ("H", _) => seconds += whole * 3600,
                ("M", true) => seconds += whole * 60,
                _ => (seconds, fraction) = (seconds + whole, number.fraction),
            }
        }
        let is_negative = value.starts_with('-') && (months, seconds, fraction) != (0, 0, "");
        Some(Self { is_negative, months, seconds, fraction })
    }

    /// None where the lengths of months decide, as between a month and 30 days.
    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        /// The standard adds both durations to each of these months.
        const STARTS: [(i128, i128); 4] = [(1696, 9), (1697, 2), (1903, 3), (1903, 7)];
        if self.is_negative != other.is_negative {
            return Some(other.is_negative.cmp(&self.is_negative));
        }
        let sign = if self.is_negative { -1 } else { 1 };
        let order = agreed(STARTS.map(|(year, month)| {
            let length = |duration: Self| {
                let days = (days_until(year, month + sign * duration.months) - days_until(year, month)).abs();
                (days * DAY + duration.seconds, duration.fraction)
            };
            length(self).cmp(&length(other))
        }))?;
        Some(if self.is_negative { order.reverse() } else { order })
    }
}

/// Whether XSD 1.1 takes the text for a duration of the type with this name.
pub(super) fn is_duration(type_name: &str, value: &str) -> bool {
    let Some(body) = value.strip_prefix('-').unwrap_or(value).strip_prefix('P') else { return false };
    let (date, time) = body.split_once('T').unwrap_or((body, ""));
    let (date_units, time_units) = match type_name {
        "yearMonthDuration" => ("YM", ""),
        "dayTimeDuration" => ("D", "HMS"),
        _ => ("YMD", "HMS"),
    };
    !body.is_empty() && !body.ends_with('T') && has_amounts(date, date_units) && has_amounts(time, time_units)
}

/// Whether the text is numbers, each followed by one of the units, in their order.
fn has_amounts(mut text: &str, units: &str) -> bool {
    for unit in units.chars() {
        if let Some((number, rest)) = text.split_once(unit) {
            if !number.splitn(if unit == 'S' { 2 } else { 1 }, '.').all(is_number) {
                return false;
            }
            text = rest;
        }
    }
    text.is_empty()
}
