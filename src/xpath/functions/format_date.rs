//! `format-date`, `format-dateTime` and `format-time`, in English and the Gregorian calendar.

use super::ResultKind::NoNumber;
use super::{Call, Function, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Civil, Moment, Type, is_space};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("format-date", 2, 5, NoNumber, |call| format(call, Type::Date)),
    Function::one("format-dateTime", 2, 5, NoNumber, |call| format(call, Type::DateTime)),
    Function::one("format-time", 2, 5, NoNumber, |call| format(call, Type::Time)),
];

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const ROMAN: [(i64, &str); 13] = [
    (1000, "M"),
    (900, "CM"),
    (500, "D"),
    (400, "CD"),
    (100, "C"),
    (90, "XC"),
    (50, "L"),
    (40, "XL"),
    (10, "X"),
    (9, "IX"),
    (5, "V"),
    (4, "IV"),
    (1, "I"),
];

fn format<'a>(call: &Call<'_, 'a>, kind: Type) -> Outcome<Option<Item<'a>>> {
    for (index, known) in [(2, ["", "en"].as_slice()), (3, &["", "AD", "ISO"]), (4, &[""])] {
        let asked = call.text(index)?;
        if !known.contains(&asked.split('-').next().unwrap_or_default()) {
            let what = "not supported; dates are written in English, as they are, in the Gregorian calendar";
            return Err(EvalError::value_is("FOFD1340", &asked, what));
        }
    }
    let picture = call.required_text(1)?;
    let invalid = || {
        let example = if kind == Type::Time { "[H01]:[m01]" } else { "[D01].[M01].[Y0001]" };
        EvalError::value_is("FOFD1340", &picture, format!("not a picture for {} (such as {example})", kind.described()))
    };
    // The standard would write a picture such as `yyyy-MM-dd` as it is, in place of the date.
    if call.semantics.is_gate() && !picture.contains('[') {
        return Err(invalid());
    }
    let Some(moment) = call.moment(0, kind)? else { return Ok(None) };
    single(fill(&picture, moment).ok_or_else(invalid)?)
}

fn fill(mut picture: &str, moment: Moment) -> Option<String> {
    let mut text = String::new();
    while let Some(bracket) = picture.find(['[', ']']) {
        text.push_str(&picture[..bracket]);
        let rest = &picture[bracket..];
        picture = if rest.starts_with("[[") || rest.starts_with("]]") {
            text.push_str(&rest[..1]);
            &rest[2..]
        } else {
            let (marker, after) = rest.strip_prefix('[')?.split_once(']')?;
            text.push_str(&Marker::parse(&marker.replace(is_space, ""))?.fill(moment)?);
            after
        };
    }
    Some(text + picture)
}

/// What stands between brackets: `[MNn,3-3]`.
struct Marker<'m> {
    component: char,
    presentation: &'m str,
    /// `o` for an ordinal, or `t` for a time zone of `Z`.
    modifier: Option<char>,
    least: Option<u8>,
    most: Option<u8>,
}

impl<'m> Marker<'m> {
    fn parse(text: &'m str) -> Option<Self> {
        let (head, widths) = text.rsplit_once(',').unwrap_or((text, "*"));
        let (least, most) = widths.split_once('-').unwrap_or((widths, "*"));
        let width = |text: &str| if text == "*" { Some(None) } else { text.parse().ok().filter(|&n| n > 0).map(Some) };
        let (least, most) = (width(least)?, width(most)?);
        let (component, written) = (head.chars().next()?, head.get(1..)?);
        let modifier = written.chars().last().filter(|last| "otc".contains(*last));
        let presentation = match (&written[..written.len() - usize::from(modifier.is_some())], component) {
            ("", 'F') => "Nn",
            ("", 'P') => "n",
            ("", 'C' | 'E') => "N",
            ("", 'm' | 's') => "01",
            ("", 'Z' | 'z') => "01:01",
            ("", _) => "1",
            (given, _) => given,
        };
        let is_valid = most.is_none_or(|most| least <= Some(most)) && presentation.len() < 256;
        is_valid.then_some(Self { component, presentation, modifier, least, most })
    }

    fn fill(&self, moment: Moment) -> Option<String> {
        let (date, [hour, minute, second], days) = (moment.civil(), moment.clock(), moment.days());
        let weekday = (days + 3).rem_euclid(7);
        // A week belongs to the year and the month of its Thursday.
        let thursday = Civil::of_days(days - weekday + 3);
        let day_of_year = |date: Civil| date.days() - Civil { month: 1, day: 1, ..date }.days() + 1;
        let absent = match moment.kind {
            Type::Date => "HhPmsf",
            Type::Time => "YMDdFWwE",
            _ => "",
        };
        match self.component {
            component if absent.contains(component) => None,
            'Y' => self.number(self.last_digits(date.year.abs())),
            'M' => self.name(MONTHS[date.month as usize - 1]).or_else(|| self.number(date.month)),
            'D' => self.number(date.day),
            'd' => self.number(day_of_year(date)),
            'F' => self.name(WEEKDAYS[weekday as usize]).or_else(|| self.number(weekday + 1)),
            'W' => self.number((day_of_year(thursday) + 6) / 7),
            'w' => self.number((thursday.day + 6) / 7),
            'H' => self.number(hour),
            'h' => self.number((hour + 11) % 12 + 1),
            'P' => self.name(if hour < 12 { "Am" } else { "Pm" }),
            'm' => self.number(minute),
            's' => self.number(second),
            'f' => Some(self.fraction(moment.nanos)),
            'Z' | 'z' => moment.zone.map_or(Some(String::new()), |zone| self.zone(zone)),
            'C' => self.name("AD"),
            'E' => self.name(if date.year > 0 { "AD" } else { "BC" }),
            _ => None,
        }
    }

    /// The numbers of mandatory digits and of all digits, if the presentation is digits.
    fn digits(&self) -> Option<(usize, usize)> {
        let mandatory = self.presentation.trim_matches('#');
        let is_digits = !mandatory.is_empty() && mandatory.bytes().all(|byte| byte.is_ascii_digit());
        is_digits.then_some((mandatory.len(), self.presentation.len()))
    }

    /// The most digits of a year or a fraction; one digit in the presentation sets no limit.
    fn most_digits(&self) -> Option<usize> {
        self.most.map(usize::from).or(self.digits().map(|(_, all)| all).filter(|&all| all > 1))
    }

    fn last_digits(&self, year: i64) -> i64 {
        self.most_digits().and_then(|most| 10i64.checked_pow(most as u32)).map_or(year, |limit| year % limit)
    }

    fn least_digits(&self) -> usize {
        self.digits().map_or(1, |(mandatory, _)| mandatory).max(self.least.map_or(0, usize::from))
    }

    fn number(&self, value: i64) -> Option<String> {
        let suffix = match (self.modifier, value % 100, value % 10) {
            (Some('o'), 11..=13, _) | (Some('o'), _, 0 | 4..) => "th",
            (Some('o'), _, 1) => "st",
            (Some('o'), _, 2) => "nd",
            (Some('o'), ..) => "rd",
            _ => "",
        };
        match self.presentation {
            "I" if (1..4000).contains(&value) => Some(roman(value)),
            "i" if (1..4000).contains(&value) => Some(roman(value).to_lowercase()),
            "I" | "i" | "N" | "n" | "Nn" => Some(value.to_string()),
            _ => self.digits().map(|_| format!("{value:00$}{suffix}", self.least_digits())),
        }
    }

    fn name(&self, name: &str) -> Option<String> {
        let name = &name[..self.most.map_or(name.len(), |most| name.len().min(most.into()))];
        let cased = match self.presentation {
            "N" => name.to_uppercase(),
            "n" => name.to_lowercase(),
            "Nn" => name.to_owned(),
            _ => return None,
        };
        Some(format!("{cased:0$}", self.least.map_or(0, usize::from)))
    }

    fn fraction(&self, nanos: u32) -> String {
        let all = format!("{nanos:09}");
        let kept = all[..self.most_digits().map_or(9, |most| most.min(9))].trim_end_matches('0');
        format!("{kept:0<0$}", self.least_digits())
    }

    fn zone(&self, zone: i16) -> Option<String> {
        if zone == 0 && self.modifier == Some('t') {
            return Some("Z".to_owned());
        }
        let (hours, minutes) = (zone.abs() / 60, zone.abs() % 60);
        let digits = self.presentation.bytes().take_while(u8::is_ascii_digit).count();
        let offset = match (digits, self.presentation[digits..].chars().next()) {
            (0, _) => return None,
            (_, Some(separator)) => format!("{hours:0digits$}{separator}{minutes:02}"),
            (3.., None) => format!("{hours:00$}{minutes:02}", digits - 2),
            _ if minutes == 0 => format!("{hours:0digits$}"),
            _ => format!("{hours:0digits$}:{minutes:02}"),
        };
        Some(format!("{}{}{offset}", if self.component == 'z' { "GMT" } else { "" }, if zone < 0 { '-' } else { '+' }))
    }
}

fn roman(mut value: i64) -> String {
    let mut text = String::new();
    for (worth, letters) in ROMAN {
        text.push_str(&letters.repeat((value / worth) as usize));
        value %= worth;
    }
    text
}
