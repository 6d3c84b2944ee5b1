//! `type`: the value is a number, a boolean or a date, spelled as in XML or as `format` says.

use crate::input::table::{ColumnType, Spelling, SpellingError, SpellingSettings};
use crate::model::message::{Message, message};
use crate::xpath::{self, Env};

#[derive(Clone)]
pub(in crate::validate::rules) struct Kind {
    pub(super) name: ColumnType,
    spelling: Spelling,
    converted: String,
}

impl Kind {
    pub(in crate::validate::rules) fn compile(name: ColumnType, format: Option<String>) -> Result<Self, String> {
        if name == ColumnType::Text {
            return Err("every value is text; type takes integer, decimal, boolean, date, datetime or time".into());
        }
        let spelling = Spelling::declared(name, &SpellingSettings { format, ..SpellingSettings::default() });
        Ok(Self { name, spelling: spelling.map_err(|error| error.to_string())?, converted: String::new() })
    }

    /// The value in XML's spelling.
    pub(super) fn read(&mut self, value: &str) -> Result<&str, SpellingError> {
        self.converted.clear();
        self.spelling.convert(value, &mut self.converted)?;
        Ok(&self.converted)
    }

    /// Whether two texts are the same value of this type. Each is spelled as the rule says, or else as in XML.
    pub(super) fn are_equal(&self, a: &str, b: &str, env: &Env<'_>) -> bool {
        let [a, b] = [a, b].map(|text| {
            let mut converted = String::new();
            let text = if self.spelling.convert(text, &mut converted).is_ok() { &converted } else { text };
            xpath::cast(text, self.name.atomic_type(), env)
        });
        a.zip(b).is_some_and(|(a, b)| xpath::are_equal(&a, &b, env))
    }

    pub(super) fn problem(&mut self, value: &str) -> Option<Message> {
        match self.read(value) {
            Ok("") => Some(message!(", which holds only spaces that XML does not count as white space")),
            Ok(_) => None,
            Err(error) => Some(message!(", which {}", error.reason)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{mistake, on_values};

    #[test]
    fn without_a_format_only_the_spelling_of_xml_passes() {
        assert_eq!(
            on_values("type: integer", &["-12", " 007 ", "1.0"]),
            [r#"v is "1.0", which is not a whole number"#]
        );
        let cases: [(&str, &[&str], &[&str]); 4] = [
            ("decimal", &["5.80", ".5"], &["5,80", "1e3", "1 000"]),
            ("boolean", &["true", "0"], &["TRUE", "yes"]),
            ("date", &["2024-02-29", "2026-01-01Z"], &["2026-02-30", "2026-1-1", "2026-01-01T00:00:00"]),
            ("datetime", &["2026-01-01T10:00:00+01:00"], &["2026-01-01 10:00:00", "2026-01-01", "2026-01-01T10:00"]),
        ];
        for (kind, good, bad) in cases {
            assert_eq!(on_values(&format!("type: {kind}"), good), [""; 0]);
            for value in bad {
                assert_eq!(on_values(&format!("type: {kind}"), &[value]).len(), 1, "{value} passed as {kind}");
            }
        }
    }

    #[test]
    fn a_format_says_how_a_date_is_spelled() {
        assert_eq!(
            on_values("type: date, format: '%d.%m.%Y'", &["31.12.2026", "31.11.2026", "2026-12-31"]),
            [
                r#"v is "31.11.2026", which is not a real date"#,
                r#"v is "2026-12-31", which is not a date written like 31.12.2026"#
            ]
        );
        assert_eq!(
            mistake("field: v, type: integer, format: '%Y'"),
            "`format` needs `type: date`, `datetime` or `time`"
        );
    }
}
