//! The narrowest type that all the values of one place have.
//!
//! A value has a type only in that type's usual spelling. So `00731`, `7E10` and `+49` are strings, and nothing that
//! reads the XSD is led to take the text for a number.

use std::sync::LazyLock;

use regex::Regex;

/// A value that is longer than this is a string, whatever the rest of it is.
pub(super) const LONGEST_TYPED: usize = 40;
/// The most that every XSD processor must be able to read.
const MAX_DIGITS: usize = 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum ValueType {
    #[default]
    Unseen,
    Boolean,
    Integer,
    Decimal,
    Date,
    DateTime,
    Time,
    String,
}

impl ValueType {
    /// Widens the type to take `value` too.
    pub(super) fn take(&mut self, value: &str) {
        if *self == Self::String {
            return;
        }
        *self = match (*self, Self::of(value)) {
            (Self::Unseen, own) => own,
            (Self::Integer, Self::Decimal) | (Self::Decimal, Self::Integer) => Self::Decimal,
            (earlier, own) if earlier == own => own,
            _ => Self::String,
        };
    }

    fn of(value: &str) -> Self {
        match value {
            _ if value.len() > LONGEST_TYPED => Self::String,
            "true" | "false" => Self::Boolean,
            _ => number(value).or_else(|| moment(value)).unwrap_or(Self::String),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Boolean => "xs:boolean",
            Self::Integer => "xs:integer",
            Self::Decimal => "xs:decimal",
            Self::Date => "xs:date",
            Self::DateTime => "xs:dateTime",
            Self::Time => "xs:time",
            Self::Unseen | Self::String => "xs:string",
        }
    }
}

fn number(value: &str) -> Option<ValueType> {
    let unsigned = value.strip_prefix('-').unwrap_or(value);
    let (whole, fraction) = unsigned.split_once('.').map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = is_digits(whole) && (whole == "0" || !whole.starts_with('0')) && fraction.is_none_or(is_digits);
    let fits = whole.len() + fraction.map_or(0, str::len) <= MAX_DIGITS;
    (is_plain && fits).then_some(if fraction.is_some() { ValueType::Decimal } else { ValueType::Integer })
}

fn moment(value: &str) -> Option<ValueType> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (date, time) = ("[0-9]{4}-[0-9]{2}-[0-9]{2}", r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?");
        let zone = "Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00)";
        Regex::new(&format!("^({date}|{date}T{time}|{time})({zone})?$")).expect("the pattern is valid")
    });
    if !SHAPE.is_match(value) {
        return None;
    }
    if value.as_bytes()[2] == b':' {
        return Some(ValueType::Time);
    }
    value[..10].parse::<jiff::civil::Date>().ok().filter(|date| date.year() > 0)?;
    Some(if value.contains('T') { ValueType::DateTime } else { ValueType::Date })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(values: &[&str]) -> &'static str {
        let mut found = ValueType::default();
        for value in values {
            found.take(value);
        }
        found.name()
    }

    #[test]
    fn only_the_usual_spelling_has_a_type() {
        assert_eq!(type_of(&["0", "-12"]), "xs:integer");
        assert_eq!(type_of(&["3", "0.50"]), "xs:decimal");
        assert_eq!(type_of(&["2024-02-29", "2026-01-01+14:00"]), "xs:date");
        assert_eq!(type_of(&["2026-01-01T23:59:59.5Z"]), "xs:dateTime");
        assert_eq!(type_of(&["23:59:59"]), "xs:time");
        let numbers = ["00731", "7E10", "+49", "1.", ".5", " 1", "", "1,5", "1234567890123456789"];
        let moments = ["2026-02-29", "0000-01-01", "2026-01-01T10:00", "24:00:01", "2026-01-01+14:01"];
        for text in numbers.into_iter().chain(moments) {
            assert_eq!(type_of(&[text]), "xs:string", "{text}");
        }
        assert_eq!(type_of(&["true", "1"]), "xs:string");
    }
}
