//! Dates, times and the partial dates of XML Schema, on one time line.
//!
//! XPath's years go far past the 9999 of date libraries, so the calendar is worked out here.

use std::fmt;

use rust_decimal::Decimal;

use super::{Duration, Type};
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

const DAY: i64 = 86_400;
const NANOS: i128 = 1_000_000_000;
const MAX_YEAR: i64 = 999_999_999;
/// The calendar repeats after 400 years of this many days.
const DAYS_PER_CYCLE: i64 = 146_097;

/// The parts that its kind lacks are those of the standard's reference date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Moment {
    pub kind: Type,
    /// On the local clock, since 1970.
    pub seconds: i64,
    pub nanos: u32,
    /// Minutes ahead of UTC.
    pub zone: Option<i16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Civil {
    fn days_in_month(self) -> i64 {
        match self.month {
            2 => 28 + i64::from(self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    /// Since 1970.
    pub(crate) fn days(self) -> i64 {
        let leap_days_before = |year: i64| {
            let past = year - 1;
            past.div_euclid(4) - past.div_euclid(100) + past.div_euclid(400)
        };
        let earlier_months: i64 = (1..self.month).map(|month| Self { month, ..self }.days_in_month()).sum();
        (self.year - 1970) * 365 + leap_days_before(self.year) - leap_days_before(1970) + earlier_months + self.day - 1
    }

    pub(crate) fn of_days(days: i64) -> Self {
        // The estimate is at most one year off.
        let mut date = Self { year: 1971 + (days * 400).div_euclid(DAYS_PER_CYCLE), month: 1, day: 1 };
        while date.days() > days {
            date.year -= 1;
        }
        date.day += days - date.days();
        while date.day > date.days_in_month() {
            date.day -= date.days_in_month();
            date.month += 1;
        }
        date
    }
}

/// How a kind is written: `Y`ear, `M`onth, `D`ay and `t`ime, between literal characters.
fn layout(kind: Type) -> &'static str {
    match kind {
        Type::Date => "Y-M-D",
        Type::Time => "t",
        Type::GYearMonth => "Y-M",
        Type::GYear => "Y",
        Type::GMonthDay => "--M-D",
        Type::GDay => "---D",
        Type::GMonth => "--M",
        _ => "Y-M-DTt",
    }
}

impl Moment {
    pub(crate) fn at_utc(seconds: i64) -> Self {
        Self { kind: Type::DateTime, seconds, nanos: 0, zone: Some(0) }
    }

    pub(crate) fn parse(text: &str, kind: Type) -> Option<Self> {
        let mut rest = Reader(text);
        let (mut date, mut clock, mut nanos) = (Civil { year: 1972, month: 1, day: 1 }, 0, 0);
        for part in layout(kind).chars() {
            match part {
                'Y' => date.year = rest.year()?,
                'M' => date.month = rest.two_digits(1, 12)?,
                'D' => date.day = rest.two_digits(1, date.days_in_month())?,
                't' => (clock, nanos) = rest.time()?,
                literal => rest.skip(literal)?,
            }
        }
        let zone = if rest.0.is_empty() { None } else { Some(rest.zone()?) };
        Some(Self { kind, seconds: date.days() * DAY + clock, nanos, zone }.cast(kind))
    }

    /// Without the parts that `kind` lacks.
    pub(crate) fn cast(self, kind: Type) -> Self {
        let midnight = self.days() * DAY;
        let (seconds, nanos) = match kind {
            Type::DateTime => (self.seconds, self.nanos),
            Type::Date => (midnight, 0),
            Type::Time => (self.seconds - midnight, self.nanos),
            _ => {
                let kept = |part: char, own: i64, default| if layout(kind).contains(part) { own } else { default };
                let Civil { year, month, day } = self.civil();
                let date = Civil { year: kept('Y', year, 1972), month: kept('M', month, 1), day: kept('D', day, 1) };
                (date.days() * DAY, 0)
            }
        };
        Self { kind, seconds, nanos, zone: self.zone }
    }

    pub(crate) fn days(self) -> i64 {
        self.seconds.div_euclid(DAY)
    }

    pub(crate) fn civil(self) -> Civil {
        Civil::of_days(self.days())
    }

    /// Hour, minute and second.
    pub(crate) fn clock(self) -> [i64; 3] {
        let second = self.seconds.rem_euclid(DAY);
        [second / 3600, second / 60 % 60, second % 60]
    }

    /// Nanoseconds since 1970 in UTC.
    pub(crate) fn instant(self, implicit_zone: i16) -> i128 {
        i128::from(self.seconds - i64::from(self.zone.unwrap_or(implicit_zone)) * 60) * NANOS + i128::from(self.nanos)
    }

    pub(crate) fn since(self, earlier: Self, implicit_zone: i16) -> Outcome<Duration> {
        let nanos = self.instant(implicit_zone) - earlier.instant(implicit_zone);
        Duration::of_seconds(Decimal::try_from_i128_with_scale(nanos, 9).map_err(|_| out_of_range())?)
    }

    /// A day that the new month lacks becomes its last.
    pub(crate) fn plus(self, duration: Duration) -> Outcome<Self> {
        let mut date = self.civil();
        let months = date.year * 12 + date.month - 1 + i64::from(duration.months);
        (date.year, date.month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        date.day = date.day.min(date.days_in_month());
        let start = i128::from(date.days() * DAY + self.seconds.rem_euclid(DAY)) * NANOS + i128::from(self.nanos);
        let nanos = start + duration.seconds.mantissa() * 10i128.pow(9 - duration.seconds.scale());
        let nanos = if self.kind == Type::Time { nanos.rem_euclid(i128::from(DAY) * NANOS) } else { nanos };
        let seconds = i64::try_from(nanos.div_euclid(NANOS)).map_err(|_| out_of_range())?;
        let moved = Self { seconds, nanos: nanos.rem_euclid(NANOS) as u32, ..self };
        if (moved.days() / 366).abs() > MAX_YEAR {
            return Err(out_of_range());
        }
        Ok(moved.cast(self.kind))
    }

    /// The same instant in another zone. If either has none, the clock stays.
    pub(crate) fn in_zone(self, zone: Option<i16>) -> Self {
        let shift = zone.zip(self.zone).map_or(0, |(new, old)| i64::from(new - old) * 60);
        Self { seconds: self.seconds + shift, zone, ..self }.cast(self.kind)
    }
}

fn out_of_range() -> EvalError {
    EvalError::new("FODT0001", "the date is too far away")
}

/// The text that is still to be read.
struct Reader<'t>(&'t str);

impl<'t> Reader<'t> {
    fn skip(&mut self, literal: char) -> Option<()> {
        self.0 = self.0.strip_prefix(literal)?;
        Some(())
    }

    fn digits(&mut self) -> &'t str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn two_digits(&mut self, least: i64, most: i64) -> Option<i64> {
        Some(self.digits()).filter(|digits| digits.len() == 2)?.parse().ok().filter(|n| (least..=most).contains(n))
    }

    fn year(&mut self) -> Option<i64> {
        let sign = self.skip('-').map_or(1, |()| -1);
        let digits = self.digits();
        let well_spelled = digits.len() == 4 || (digits.len() > 4 && !digits.starts_with('0'));
        digits.parse().ok().filter(|year| well_spelled && (1..=MAX_YEAR).contains(year)).map(|year: i64| year * sign)
    }

    /// The second of the day and its nanoseconds. `24:00:00` is the end of the day.
    fn time(&mut self) -> Option<(i64, u32)> {
        let mut second = self.two_digits(0, 24)?;
        for _ in 0..2 {
            self.skip(':')?;
            second = second * 60 + self.two_digits(0, 59)?;
        }
        let fraction = if self.skip('.').is_some() { self.digits() } else { "0" };
        let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
        let nanos = digits.fold(0, |nanos, digit| nanos * 10 + u32::from(digit - b'0'));
        (!fraction.is_empty() && (second, nanos) <= (DAY, 0)).then_some((second, nanos))
    }

    /// The time zone, which ends the text.
    fn zone(mut self) -> Option<i16> {
        if self.0 == "Z" {
            return Some(0);
        }
        let sign = self.skip('+').map(|()| 1).or_else(|| self.skip('-').map(|()| -1))?;
        let hours = self.two_digits(0, 14)?;
        self.skip(':')?;
        let minutes = hours * 60 + self.two_digits(0, 59)?;
        (self.0.is_empty() && minutes <= 14 * 60).then_some(sign * minutes as i16)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Civil { year, month, day }, [hour, minute, second]) = (self.civil(), self.clock());
        for part in layout(self.kind).chars() {
            match part {
                'Y' => write!(out, "{}{:04}", if year < 0 { "-" } else { "" }, year.abs())?,
                'M' => write!(out, "{month:02}")?,
                'D' => write!(out, "{day:02}")?,
                't' => write!(out, "{hour:02}:{minute:02}:{second:02}")?,
                literal => write!(out, "{literal}")?,
            }
        }
        if self.nanos > 0 {
            out.write_str(format!(".{:09}", self.nanos).trim_end_matches('0'))?;
        }
        match self.zone {
            None => Ok(()),
            Some(0) => out.write_str("Z"),
            Some(zone) => {
                write!(out, "{}{:02}:{:02}", if zone < 0 { '-' } else { '+' }, zone.abs() / 60, zone.abs() % 60)
            }
        }
    }
}
