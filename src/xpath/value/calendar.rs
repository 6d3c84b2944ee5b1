//! Reads one date or time in the spellings that need no `format`, and writes it as XML wants it.
//!
//! A year has four digits, since `03/04/05` has too many readings. Time zones are kept and never applied.
//! Tables settle their columns with it, and expressions use it to order text that no column has settled.

use std::fmt::Write;

use super::Type;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// How the date is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Just as XML wants it.
    Plain,
    /// A time with no date.
    Clock,
    YearFirst(char),
    YearLast(char),
    Compact,
    MonthName,
}

/// A date and a time as written, which may not exist.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moment<'a> {
    pub date: Option<Date>,
    pub time: Option<Time<'a>>,
    pub zone: Option<Zone>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Date {
    pub year: u32,
    pub month: u32,
    pub day: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Time<'a> {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub fraction: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Zone {
    Utc,
    Offset { sign: char, hours: u32, minutes: u32 },
}

impl Date {
    pub(crate) fn is_real(self) -> bool {
        self.year > 0 && jiff::civil::Date::new(self.year as i16, self.month as i8, self.day as i8).is_ok()
    }

    pub(crate) fn swapped(self) -> Self {
        Self { month: self.day, day: self.month, ..self }
    }
}

impl Time<'_> {
    fn is_on_the_hour(self) -> bool {
        self.minute == 0 && self.second == 0 && self.fraction.bytes().all(|digit| digit == b'0')
    }

    fn is_real(self) -> bool {
        self.hour < 24 && self.minute < 60 && self.second < 60 || self.hour == 24 && self.is_on_the_hour()
    }
}

fn push_pair(out: &mut String, before: &str, number: u32) {
    out.push_str(before);
    out.extend([number / 10, number % 10].map(|digit| char::from(b'0' + digit as u8)));
}

impl Moment<'_> {
    /// Appends the parts that `kind` has, in XML's spelling, or says why that would change the value.
    pub(crate) fn write(self, kind: Type, out: &mut String) -> Result<(), String> {
        if let Some(date) = self.date {
            if !date.is_real() {
                return Err("is not a real date".to_owned());
            }
            push_pair(out, "", date.year / 100);
            push_pair(out, "", date.year % 100);
            push_pair(out, "-", date.month);
            push_pair(out, "-", date.day);
        }
        match self.time {
            Some(time) if !time.is_real() => return Err("is not a real time of day".to_owned()),
            Some(time) if kind != Type::Date => {
                push_pair(out, if self.date.is_some() { "T" } else { "" }, time.hour);
                push_pair(out, ":", time.minute);
                push_pair(out, ":", time.second);
                out.extend([if time.fraction.is_empty() { "" } else { "." }, time.fraction]);
            }
            Some(time) if time.hour != 0 || !time.is_on_the_hour() => {
                return Err("has a time of day that a date would lose".to_owned());
            }
            None if kind != Type::Date => return Err("has no time of day".to_owned()),
            _ => {}
        }
        match self.zone {
            Some(Zone::Utc) => out.push('Z'),
            Some(Zone::Offset { hours, minutes, .. }) if minutes > 59 || hours * 60 + minutes > 14 * 60 => {
                return Err("has no real time zone".to_owned());
            }
            Some(Zone::Offset { sign, hours, minutes }) => _ = write!(out, "{sign}{hours:02}:{minutes:02}"),
            None => {}
        }
        Ok(())
    }
}

/// The unread rest of a cell.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        run
    }

    fn number(&mut self, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
        Some(self.run(u8::is_ascii_digit)).filter(|run| digits.contains(&run.len()))?.parse().ok()
    }

    fn one_of(&mut self, choices: &str) -> Option<char> {
        let first = self.0.chars().next().filter(|&first| choices.contains(first))?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn skip(&mut self, choices: &str) {
        while self.one_of(choices).is_some() {}
    }

    /// Reads on only if `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn word(&mut self, choices: &[&str]) -> Option<usize> {
        self.attempt(|ahead| {
            ahead.skip(" \u{A0}\u{202F}");
            let word = ahead.run(u8::is_ascii_alphabetic);
            choices.iter().position(|choice| choice.eq_ignore_ascii_case(word))
        })
    }

    fn month_name(&mut self) -> Option<u32> {
        let word = Some(self.run(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let is_start = |month: &&str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        MONTHS.iter().position(is_start).map(|index| index as u32 + 1)
    }

    /// With the year last, the day is taken to come first.
    fn date(&mut self) -> Option<(Form, Date)> {
        const GAPS: &str = " ,.-/";
        let lead = self.run(u8::is_ascii_digit);
        let (form, year, month, day) = match (lead.len(), lead.parse::<u32>().unwrap_or_default()) {
            (8, all) if all >= 10_000_000 => (Form::Compact, all / 10_000, all / 100 % 100, all % 100),
            (4, year) => {
                let separator = self.one_of("-/.")?;
                let month = self.number(1..=2)?;
                self.one_of("-/.").filter(|&second| second == separator)?;
                (Form::YearFirst(separator), year, month, self.number(1..=2)?)
            }
            (1 | 2, day) if self.0.trim_start_matches(|gap| GAPS.contains(gap)).starts_with(char::is_alphabetic) => {
                self.skip(GAPS);
                let month = self.month_name()?;
                self.skip(GAPS);
                (Form::MonthName, self.number(4..=4)?, month, day)
            }
            (1 | 2, day) => {
                let separator = self.one_of("-/.")?;
                self.skip(" ");
                let month = self.number(1..=2)?;
                self.one_of("-/.").filter(|&second| second == separator)?;
                self.skip(" ");
                (Form::YearLast(separator), self.number(4..=4)?, month, day)
            }
            (0, _) => {
                let month = self.month_name()?;
                self.skip(GAPS);
                let day = self.number(1..=2)?;
                self.skip(GAPS);
                (Form::MonthName, self.number(4..=4)?, month, day)
            }
            _ => return None,
        };
        Some((form, Date { year, month, day }))
    }

    fn time(&mut self) -> Option<Time<'a>> {
        let hour = self.number(1..=2)?;
        self.one_of(":")?;
        let mut time = Time { hour, minute: self.number(2..=2)?, ..Time::default() };
        if self.one_of(":").is_some() {
            time.second = self.number(2..=2)?;
            if self.one_of(".,").is_some() {
                time.fraction = Some(self.run(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())?;
            }
        }
        match self.word(&["am", "pm"]) {
            Some(_) if !(1..=12).contains(&hour) => None,
            Some(half) => Some(Time { hour: hour % 12 + 12 * half as u32, ..time }),
            None => Some(time),
        }
    }

    /// After a date without a time, only the full form `+01:00` is a zone, because `-01` could be anything.
    fn zone(&mut self, follows_time: bool) -> Option<Zone> {
        if self.word(&["z", "utc", "gmt"]).is_some() {
            return Some(Zone::Utc);
        }
        self.skip(if follows_time { " " } else { "" });
        let sign = self.one_of("+-")?;
        if follows_time && let Some(both) = self.attempt(|ahead| ahead.number(4..=4)) {
            return Some(Zone::Offset { sign, hours: both / 100, minutes: both % 100 });
        }
        let hours = self.number(2..=2)?;
        let minutes = if self.one_of(":").is_some() { self.number(2..=2)? } else { follows_time.then_some(0)? };
        Some(Zone::Offset { sign, hours, minutes })
    }
}

pub(crate) fn scan(kind: Type, value: &str) -> Option<(Form, Moment<'_>)> {
    let mut scanner = Scanner(value);
    let (mut form, mut moment) = (Form::Clock, Moment::default());
    if kind == Type::Time {
        moment.time = Some(scanner.time()?);
    } else {
        (form, moment.date) = scanner.date().map(|(form, date)| (form, Some(date)))?;
        moment.time = scanner.attempt(|ahead| {
            ahead.one_of("T ,")?;
            ahead.skip(" ");
            ahead.time()
        });
    }
    if !scanner.0.is_empty() {
        moment.zone = Some(scanner.zone(moment.time.is_some())?);
    }
    scanner.0.is_empty().then_some((form, moment))
}

/// Whether a value has the shape that XML wants, be it real or not.
#[inline]
pub(crate) fn is_plain(kind: Type, value: &str) -> bool {
    #[inline]
    fn after<'a, const N: usize>(shape: &[u8; N], text: &'a [u8]) -> Option<&'a [u8]> {
        let (head, rest) = text.split_first_chunk::<N>()?;
        let fits = |(&byte, &wanted): (&u8, &u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
        head.iter().zip(shape).all(fits).then_some(rest)
    }
    let rest = match kind {
        Type::Date => after(b"0000-00-00", value.as_bytes()),
        Type::DateTime => after(b"0000-00-00T00:00:00", value.as_bytes()),
        _ => after(b"00:00:00", value.as_bytes()),
    };
    let zone = rest.map(|rest| match rest {
        [b'.', b'0'..=b'9', more @ ..] if kind != Type::Date => {
            &more[more.iter().take_while(|byte| byte.is_ascii_digit()).count()..]
        }
        _ => rest,
    });
    match zone {
        Some([] | [b'Z']) => true,
        Some([b'+' | b'-', offset @ ..]) => after(b"00:00", offset).is_some_and(<[u8]>::is_empty),
        _ => false,
    }
}

/// The commonest cell of all, which needs no scanning.
#[inline]
pub(crate) fn is_real_plain_date(value: &str) -> bool {
    let number = |digits: &[u8]| digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
    let bytes = value.as_bytes();
    bytes.len() == 10
        && is_plain(Type::Date, value)
        && Date { year: number(&bytes[..4]), month: number(&bytes[5..7]), day: number(&bytes[8..]) }.is_real()
}

/// The strftime codes for what follows the date in `value`.
pub(crate) fn time_format(value: &str) -> String {
    let mut scanner = Scanner(value);
    scanner.date();
    let gap = scanner.run(|byte| !byte.is_ascii_digit());
    let clock = scanner.run(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    if clock.is_empty() {
        return String::new();
    }
    let (hour, half) = if scanner.word(&["am", "pm"]).is_some() { ("%I", " %p") } else { ("%H", "") };
    let seconds = if clock.contains('.') {
        ":%S%.f"
    } else if clock.len() > 5 {
        ":%S"
    } else {
        ""
    };
    let space = scanner.run(|&byte| byte == b' ');
    let zone = match scanner.0 {
        zone if zone.contains(':') => "%:z",
        zone if zone.starts_with(['+', '-']) => "%z",
        name => name,
    };
    format!("{gap}{hour}:%M{seconds}{half}{space}{zone}")
}
