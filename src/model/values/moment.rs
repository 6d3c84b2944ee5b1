//! Reads a date, a time or both in XML's spelling, for a column that stores them as numbers.

use jiff::civil::{Date, Time};

/// Its year is from 1 to 9999, and its time is before 24:00 and has at most nine places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct IsoMoment {
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// The minutes by which its time zone is ahead of UTC.
    pub offset: Option<i16>,
}

impl IsoMoment {
    /// A space may stand for the `T`, as it does in SQL.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (text, offset) = match *text.as_bytes() {
            [ref rest @ .., b'Z'] => (rest, Some(0)),
            [ref rest @ .., sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
                let hours = number(&[h1, h2]).filter(|&hours| hours <= 14)?;
                let minutes = (hours * 60 + number(&[m1, m2]).filter(|&minutes| minutes < 60)?) as i16;
                (rest, Some(if sign == b'-' { -minutes } else { minutes }))
            }
            ref whole => (whole, None),
        };
        let (date, time) = match text.split_at_checked("2027-01-31".len()) {
            Some((day, [])) if day[4] == b'-' => (Some(date(day)?), None),
            Some((day, [b'T' | b' ', clock @ ..])) => (Some(date(day)?), Some(time(clock)?)),
            _ => (None, Some(time(text)?)),
        };
        Some(Self { date, time, offset })
    }

    /// An offset such as `-03:30`.
    #[cfg(feature = "odbc")]
    pub(crate) fn zone(minutes: i16) -> String {
        format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
    }

    /// The number of places that its seconds need.
    pub(crate) fn places(self) -> u32 {
        let nanoseconds = self.time.map_or(0, Time::subsec_nanosecond);
        (0..9).find(|places| nanoseconds % 10i32.pow(9 - places) == 0).unwrap_or(9)
    }

    /// The nanoseconds since 1970 began, or since midnight if it has no date. With a zone, they count in UTC.
    pub(crate) fn nanoseconds(self) -> i128 {
        let epoch = Date::constant(1970, 1, 1);
        let local = self.date.unwrap_or(epoch).to_datetime(self.time.unwrap_or_default());
        local.duration_since(epoch.into()).as_nanos() - i128::from(self.offset.unwrap_or(0)) * 60_000_000_000
    }
}

/// At most nine digits.
fn number(digits: &[u8]) -> Option<i32> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')))
}

fn date(text: &[u8]) -> Option<Date> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let year = number(&[y1, y2, y3, y4]).filter(|&year| year > 0)?;
    Date::new(year as i16, number(&[m1, m2])? as i8, number(&[d1, d2])? as i8).ok()
}

fn time(text: &[u8]) -> Option<Time> {
    let &[h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = text else { return None };
    let nanoseconds = match rest {
        [] => 0,
        [b'.', fraction @ ..] if !fraction.is_empty() => {
            let (kept, beyond) = fraction.split_at(fraction.len().min(9));
            let unit = beyond.iter().all(|&digit| digit == b'0').then(|| 10i32.pow(9 - kept.len() as u32))?;
            number(kept)? * unit
        }
        _ => return None,
    };
    Time::new(number(&[h1, h2])? as i8, number(&[m1, m2])? as i8, number(&[s1, s2])? as i8, nanoseconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_counts_from_1970_in_utc() {
        let cases = [
            ("1970-01-02", 86_400_000_000_000, 0),
            ("1970-01-01T01:00:00.50+01:00", 500_000_000, 1),
            ("1969-12-31 23:59:59.999999999000", -1, 9),
            ("00:00:01.001", 1_001_000_000, 3),
            ("00:00:01.5", 1_500_000_000, 1),
        ];
        for (text, nanoseconds, places) in cases {
            let moment = IsoMoment::parse(text).unwrap();
            assert_eq!((moment.nanoseconds(), moment.places()), (nanoseconds, places), "{text}");
        }
        for text in ["", "Z", "0000-01-01", "12027-01-31", "2027-02-30", "24:00:00", "12:00:60", "12:00:00.0000000001"]
        {
            assert_eq!(IsoMoment::parse(text), None, "{text}");
        }
    }
}
