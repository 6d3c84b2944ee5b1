//! Checks that a PostgreSQL column keeps every part of a date, a time or a duration.
//!
//! Only ISO 8601 can be checked. The server also reads forms such as `03/04/2027` and `now`, but their meaning depends
//! on its `DateStyle` and its clock.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use tokio_postgres::types::Type;

use super::local_times::LocalTime;
use crate::connect::database::exact::{Change, ROUNDS};

/// The server counts in microseconds.
const MOST_PLACES: usize = 6;
const NOT_ISO: Change = "takes only in a form such as 2027-01-31T12:00:00";

static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u) ^
        (?<date> \d{4,}-\d\d-\d\d | \d{8} )? [T\ ]?
        (?<time> (?: \d\d?: | \d\d ) (?<minutes>\d\d) (?: :?(?<seconds>\d\d) (?: \.(?<fraction>\d+) )? )? )?
        \ ? (?<zone> Z | UTC | GMT | [+-]\d\d (?: :?\d\d ){0,2} | (?<region> [a-z]+ / [\w/+-]+ ) )? $";
    Regex::new(pattern).expect("the pattern is sound")
});

/// Matches an ISO 8601 duration, with a group for each unit from years to seconds, and one for the fraction.
static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)^-?P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d+))?S)?)?$";
    Regex::new(pattern).expect("the pattern is sound")
});

/// Finds, in the server's own spellings of a duration, a fraction with its unit or a unit smaller than a second.
static SMALL_PART: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)\.(?<fraction>\d*)\s*(?<unit>[a-z]*)|(?:\b|\d)(?:ms|us|millis|micros)";
    Regex::new(pattern).expect("the pattern is sound")
});

/// The units that are a fixed number of seconds, so that a fraction of one needs no more places in seconds.
const FIXED_UNITS: &str =
    "s sec secs second seconds min mins minute minutes h hr hrs hour hours d day days w week weeks";

/// The parts of a date or time that a column stores.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    has_date: bool,
    has_time: bool,
    has_zone: bool,
    /// A time without a zone is refused, and not read in the session's.
    pub needs_zone: bool,
    /// The number of decimal places of the seconds.
    places: usize,
}

impl Moment {
    pub(super) fn of(kind: &Type, modifier: i32) -> Option<Self> {
        let (has_date, has_time, has_zone) = match *kind {
            Type::DATE => (true, false, false),
            Type::TIME => (false, true, false),
            Type::TIMETZ => (false, true, true),
            Type::TIMESTAMP => (true, true, false),
            Type::TIMESTAMPTZ => (true, true, true),
            _ => return None,
        };
        Some(Self {
            has_date,
            has_time,
            has_zone,
            needs_zone: false,
            places: modifier.try_into().unwrap_or(MOST_PLACES),
        })
    }

    /// Checks a value. Returns it if the server will interpret it in a time zone, where that time may not exist.
    pub(super) fn check(self, text: &str) -> Result<Option<LocalTime<'_>>, Change> {
        let text = text.trim();
        let Some(parts) = MOMENT.captures(text) else {
            return if ["infinity", "-infinity"].contains(&text) { Ok(None) } else { Err(NOT_ISO) };
        };
        let part = |name| parts.name(name).map_or("", |part| part.as_str());
        // The server would take six digits for a date, and guess its century.
        if self.has_date && part("date").is_empty() {
            return Err(NOT_ISO);
        }
        if !self.has_zone && !part("zone").is_empty() {
            Err("would store without its time zone")
        } else if self.has_zone && self.needs_zone && part("zone").is_empty() {
            Err("would store with a time zone that it does not have")
        } else if !self.has_date && !part("date").is_empty() {
            Err("would store without its date")
        } else if !self.has_time && part("time").contains(|digit| ('1'..='9').contains(&digit)) {
            Err("would store without its time")
        } else if part("seconds") == "60" || places(part("fraction")) > self.places {
            Err(ROUNDS)
        } else if self.has_date && self.has_zone && part("zone") == part("region") {
            let hour = parts.name("minutes").map_or(text, |minutes| &text[..minutes.start()]);
            Ok(Some(LocalTime { text, hour, zone: part("region") }))
        } else {
            Ok(None)
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Interval {
    /// How many units it keeps, from years on. With all six, it keeps seconds.
    units: usize,
    places: usize,
}

impl Interval {
    /// The high half of the modifier has a bit for each unit that is declared, and the low half the places.
    pub(super) fn of(modifier: i32) -> Self {
        const UNIT_BITS: [i32; 6] = [2, 1, 3, 10, 11, 12];
        let last = UNIT_BITS.iter().rposition(|bit| modifier >> 16 & 1 << bit != 0);
        Self {
            units: last.map_or(UNIT_BITS.len(), |last| last + 1),
            places: MOST_PLACES.min(modifier as usize & 0xffff),
        }
    }

    pub(super) fn check(self, text: &str) -> Result<(), Change> {
        let Some(parts) = DURATION.captures(text) else {
            return if self.keeps_native_spelling(text) {
                Ok(())
            } else {
                Err("takes only in a form such as P1DT2H30M")
            };
        };
        let part = |group| parts.get(group).map_or("", |part| part.as_str());
        let loses_unit = (self.units + 1..=6).any(|unit| places(part(unit)) > 0);
        let most_places = if self.units == 6 { self.places } else { 0 };
        if loses_unit || places(part(7)) > most_places { Err(ROUNDS) } else { Ok(()) }
    }

    /// Whether it is sure to keep one of the server's other spellings, such as `3 days 02:00:00.5`.
    fn keeps_native_spelling(self, text: &str) -> bool {
        let is_kept = |part: regex::Captures<'_>| {
            let Some(fraction) = part.name("fraction") else { return self.places == MOST_PLACES };
            // A number without a unit counts seconds, unless it follows a `P`.
            let is_fixed = FIXED_UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(&part["unit"]))
                || part["unit"].is_empty() && !text.contains('P');
            is_fixed && places(fraction.as_str()) <= self.places
        };
        self.units == 6 && SMALL_PART.captures_iter(text).all(is_kept)
    }
}

/// XML puts one minus before a duration, where the server wants one before each number.
pub(super) fn with_signed_parts(duration: &str) -> Cow<'_, str> {
    let Some(parts) = duration.strip_prefix("-P") else { return duration.into() };
    let signed = |part: &str| if part.len() > 1 { format!("-{part}") } else { part.to_owned() };
    format!("P{}", parts.split_inclusive(char::is_alphabetic).map(signed).collect::<String>()).into()
}

fn places(digits: &str) -> usize {
    digits.trim_end_matches('0').len()
}
