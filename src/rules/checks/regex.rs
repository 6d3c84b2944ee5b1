//! `regex`: the whole value matches a regular expression.

use regex::Regex;

use crate::warm::Warm;

#[derive(Clone)]
pub(in crate::rules) struct Matches {
    whole: Warm<Regex>,
    written: String,
}

impl Matches {
    pub(super) fn compile(written: &str) -> Result<Self, String> {
        // A YAML block ends in a line break that is no part of the pattern.
        let written = written.trim_end_matches('\n');
        // Parsed alone first, so that a stray `)` or a comment cannot reach out of the anchors.
        let parsed = regex_syntax::parse(written).map_err(|error| {
            let reason = match &error {
                regex_syntax::Error::Parse(error) => error.kind().to_string(),
                regex_syntax::Error::Translate(error) => error.kind().to_string(),
                other => other.to_string(),
            };
            format!("regex {written} cannot be read: {reason}")
        })?;
        let whole = Regex::new(&format!(r"\A(?:{parsed})\z"))
            .map_err(|_| format!("regex {written} is too large; use length in place of a long repeat"))?;
        Ok(Self { whole: Warm::new(whole), written: written.to_owned() })
    }

    pub(super) fn complaint(&self, value: &str) -> Option<String> {
        (!self.whole.is_match(value)).then(|| format!("; expected a match for {}", self.written))
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{faults, mistake, on_values};

    #[test]
    fn the_whole_value_must_match() {
        assert_eq!(
            on_values("regex: 'a|ab'", &["a", "ab", "abc", "a\n"]),
            [r#"v is "abc"; expected a match for a|ab"#, r#"v is "a\n"; expected a match for a|ab"#]
        );
        assert_eq!(on_values("regex: '(?xi)^\\p{L}+$ # letters'", &["山田", "Zoë"]), [""; 0]);
        assert_eq!(faults("rules:\n- field: v\n  regex: |\n    a+\n", "<r><v>aa</v></r>"), [""; 0]);
    }

    #[test]
    fn a_bad_regex_is_a_mistake() {
        assert_eq!(mistake("field: v, regex: 'a)|(b'"), "regex a)|(b cannot be read: unopened group");
    }
}
