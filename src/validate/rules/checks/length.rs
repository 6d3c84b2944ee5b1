//! `length`: the value has so many characters, or so many bytes in UTF-8.

use serde::Deserialize;

use crate::model::message::{Message, message};
use crate::model::wording::counted;
use crate::yaml::ShortOr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::validate::rules) enum Unit {
    #[default]
    #[serde(alias = "chars")]
    Characters,
    Bytes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::validate::rules) struct LengthBounds {
    min: Option<usize>,
    max: Option<usize>,
    unit: Option<Unit>,
}

#[derive(Clone)]
pub(in crate::validate::rules) struct Length {
    min: usize,
    max: usize,
    unit: Unit,
}

impl Length {
    /// `unit` is the one given beside `length`.
    pub(in crate::validate::rules) fn compile(
        written: &ShortOr<usize, LengthBounds>,
        unit: Option<Unit>,
    ) -> Result<Self, String> {
        let (min, max, own_unit) = match *written {
            ShortOr::Short(exact) => (exact, exact, None),
            ShortOr::Full(LengthBounds { min: None, max: None, .. }) => return Err("length needs min or max".into()),
            ShortOr::Full(LengthBounds { min, max, unit }) => (min.unwrap_or(0), max.unwrap_or(usize::MAX), unit),
        };
        if min > max {
            return Err(format!("length has min {min} above max {max}, so no value could pass"));
        }
        if own_unit.is_some() && unit.is_some() {
            return Err("unit is given both in length and beside it; keep one".into());
        }
        Ok(Self { min, max, unit: own_unit.or(unit).unwrap_or_default() })
    }

    pub(super) fn problem(&self, value: &str) -> Option<Message> {
        let (length, noun) = match self.unit {
            Unit::Characters => (value.chars().count(), "character"),
            Unit::Bytes => (value.len(), "byte"),
        };
        let expected = match length {
            _ if (self.min..=self.max).contains(&length) => return None,
            _ if self.min == self.max => self.min.to_string(),
            _ if length < self.min => format!("at least {}", self.min),
            _ => format!("at most {}", self.max),
        };
        Some(message!(", which has {}; expected {}", counted(length, noun), expected))
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{mistake, on_values};

    #[test]
    fn characters_are_counted_unless_bytes_are_asked_for() {
        assert_eq!(on_values("length: 3", &["Zoë", "", "Jo"]), [r#"v is "Jo", which has 2 characters; expected 3"#]);
        assert_eq!(
            on_values("length: {min: 2, max: 3}, unit: bytes", &["ë", "Zoë", "x"]),
            [
                r#"v is "Zoë", which has 4 bytes; expected at most 3"#,
                r#"v is "x", which has 1 byte; expected at least 2"#
            ]
        );
        assert_eq!(
            on_values("length: {max: 1, unit: bytes}", &["ë"]),
            [r#"v is "ë", which has 2 bytes; expected at most 1"#]
        );
    }

    #[test]
    fn bounds_that_nothing_or_everything_meets_are_mistakes() {
        assert_eq!(
            mistake("field: v, length: {min: 5, max: 2}"),
            "length has min 5 above max 2, so no value could pass"
        );
        assert_eq!(mistake("field: v, length: {}"), "length needs min or max");
    }
}
