//! Dates and times in a strftime format that the user gave.

use jiff::civil::date;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{self, TimeZone};

use super::{BadSpelling, ColumnType};
use crate::model::reasons::misspelled;
use crate::xpath::calendar::{Date, Moment, Time, Zone};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Pattern {
    kind: ColumnType,
    format: String,
    example: String,
}

impl Pattern {
    /// Checks the format by writing a date with it and reading that back.
    pub(super) fn new(kind: ColumnType, format: &str) -> Result<Self, BadSpelling> {
        let (like, wanted) = match kind {
            ColumnType::Date => ("%d.%m.%Y", "2026-12-31"),
            ColumnType::Time => ("%H:%M", "23:59"),
            _ => ("%d.%m.%Y %H:%M:%S", "2026-12-31T23:59"),
        };
        let bad = |why: &str| BadSpelling(format!("`format` is {format:?}, which {why}; expected one like {like:?}"));
        let (hour, minute) = if kind == ColumnType::Date { (0, 0) } else { (23, 59) };
        let example = (date(2026, 12, 31).at(hour, minute, 0, 0).to_zoned_datetime(TimeZone::fixed(tz::offset(1))))
            .and_then(|sample| strtime::format(format, &sample))
            .map_err(|_| bad("has an unknown % code"))?;
        let pattern = Self { kind, format: format.to_owned(), example };
        let mut read = String::new();
        match pattern.convert(pattern.example.trim(), &mut read) {
            Ok(()) if read.starts_with(wanted) => Ok(pattern),
            _ => Err(bad(&format!("does not give a whole {}", kind.noun()))),
        }
    }

    pub(super) fn describe(&self) -> String {
        format!("{} written like {}", if self.kind == ColumnType::Time { "times" } else { "dates" }, self.example)
    }

    pub(super) fn written(&self, moment: jiff::civil::DateTime) -> Option<String> {
        strtime::format(&self.format, moment).ok()
    }

    pub(super) fn convert(&self, value: &str, out: &mut String) -> Result<(), String> {
        let unlike = || misspelled(self.kind.noun(), &self.example);
        let parts =
            strtime::parse(&self.format, value).ok().filter(|parts| self.is_exact(parts, value)).ok_or_else(unlike)?;
        let mut moment = Moment::default();
        if self.kind != ColumnType::Time {
            let date = parts.to_date().map_err(|_| "is not a real date")?;
            let year = u32::try_from(date.year()).map_err(|_| unlike())?;
            moment.date = Some(Date { year, month: date.month() as u32, day: date.day() as u32 });
        }
        if parts.hour().is_some() {
            let time = parts.to_time().map_err(|_| unlike())?;
            let fraction = parts.subsec_nanosecond().map_or("", |nanoseconds| written_fraction(value, nanoseconds));
            let [hour, minute, second] = [time.hour(), time.minute(), time.second()].map(|part| part as u32);
            moment.time = Some(Time { hour, minute, second, fraction });
        }
        moment.zone = parts.offset().map(|offset| {
            let minutes = offset.seconds().unsigned_abs() / 60;
            Zone::Offset {
                sign: if offset.is_negative() { '-' } else { '+' },
                hours: minutes / 60,
                minutes: minutes % 60,
            }
        });
        // A `Z` in the format is matched as a letter, but it is the value's time zone all the same.
        if moment.zone.is_none() && (self.format.ends_with('Z') || self.format.ends_with("UTC")) {
            moment.zone = Some(Zone::Utc);
        }
        moment.write(self.kind.atomic_type(), out)
    }

    /// strftime is lenient: it reads `26` as the year 26, `2026111` as a date, and second 60 as 59.
    fn is_exact(&self, parts: &BrokenDownTime, value: &str) -> bool {
        let has_short_year = parts.year().is_some_and(|year| year < 1000 && !value.contains(&format!("{year:04}")));
        let is_run = value.bytes().all(|byte| byte.is_ascii_digit());
        let lacks_digits = is_run && parts.to_string(&self.format).is_ok_and(|again| again.len() > value.len());
        let is_leap_second = parts.second() == Some(59) && value.contains(":60");
        !(has_short_year || lacks_digits || is_leap_second)
    }
}

/// The digits of `value` that gave a fraction of a second, so that its places are kept.
fn written_fraction(value: &str, nanoseconds: i32) -> &str {
    let padded = format!("{nanoseconds:09}");
    let gave_it = |digits: &&str| {
        !digits.is_empty() && padded.strip_prefix(digits).is_some_and(|rest| rest.bytes().all(|digit| digit == b'0'))
    };
    let leading_digits = |text: &'_ str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut after_marks = value.rsplit(['.', ',']).map(|part| &part[..leading_digits(part)]);
    // With no mark before it, the fraction ends a run of digits.
    let runs = value.rsplit(|character: char| !character.is_ascii_digit());
    let mut endings = runs.flat_map(|run| (0..run.len()).map(|start| &run[start..]));
    after_marks.find(gave_it).or_else(|| endings.find(gave_it)).unwrap_or_default()
}
