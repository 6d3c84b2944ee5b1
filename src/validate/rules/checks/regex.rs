//! `regex`: the whole value matches a regular expression.

use std::convert::Infallible;

use regex::Regex;
use regex_syntax::ast::{self, Ast, ClassPerl, ClassPerlKind, ClassSetItem};

use crate::model::message::{Message, message};
use crate::workers::warm::Warm;

#[derive(Clone)]
pub(in crate::validate::rules) struct Matches {
    whole: Warm<Regex>,
    written: String,
}

impl Matches {
    pub(in crate::validate::rules) fn compile(written: &str) -> Result<Self, String> {
        // A YAML block ends in a line break that is no part of the pattern.
        let written = written.trim_end_matches('\n');
        // Parsed alone first, so that a stray `)` or a comment cannot reach out of the anchors.
        let parsed = regex_syntax::parse(&with_ascii_digits(written)).map_err(|error| {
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

    pub(super) fn problem(&self, value: &str) -> Option<Message> {
        (!self.whole.is_match(value)).then(|| message!("; expected a match for {}", self.written))
    }
}

/// The pattern with `\d` and `\D` as classes of 0 to 9. In Rust's syntax `\d` takes the digits of every script, which
/// no receiver of an account number does. A pattern that cannot be parsed stays as it is.
fn with_ascii_digits(pattern: &str) -> String {
    let mut rewritten = pattern.to_owned();
    let Ok(parsed) = ast::parse::Parser::new().parse(pattern) else { return rewritten };
    let Ok(classes) = ast::visit(&parsed, DigitClasses::default());
    for ClassPerl { span, negated, .. } in classes.into_iter().rev() {
        rewritten.replace_range(span.start.offset..span.end.offset, if negated { "[^0-9]" } else { "[0-9]" });
    }
    rewritten
}

/// Collects each `\d` and `\D`, from left to right.
#[derive(Default)]
struct DigitClasses(Vec<ClassPerl>);

impl ast::Visitor for DigitClasses {
    type Output = Vec<ClassPerl>;
    type Err = Infallible;

    fn finish(mut self) -> Result<Self::Output, Infallible> {
        self.0.retain(|class| class.kind == ClassPerlKind::Digit);
        Ok(self.0)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Infallible> {
        if let Ast::ClassPerl(class) = node {
            self.0.push(ClassPerl::clone(class));
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        if let ClassSetItem::Perl(class) = item {
            self.0.push(class.clone());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{mistake, on_values, violations};

    #[test]
    fn the_whole_value_must_match() {
        assert_eq!(
            on_values("regex: 'a|ab'", &["a", "ab", "abc", "a\n"]),
            [r#"v is "abc"; expected a match for a|ab"#, r#"v is "a\n"; expected a match for a|ab"#]
        );
        assert_eq!(on_values("regex: '(?xi)^\\p{L}+$ # letters'", &["山田", "Zoë"]), [""; 0]);
        assert_eq!(violations("rules:\n- field: v\n  regex: |\n    a+\n", "<r><v>aa</v></r>"), [""; 0]);
    }

    #[test]
    fn a_digit_is_0_to_9_wherever_the_class_stands() {
        let cases = [
            (r"\d{2}", "42", "٤٢"),
            (r"\D", "４", "4"),
            (r"[A-F\d]+", "A1", "A１"),
            (r"[^\d]", "४", "4"),
            (r"[^\D]", "4", "४"),
            (r"[\w&&\D]", "٤", "4"),
            (r"[\d--5]", "4", "5"),
            (r"é(?i:x\d)|(?x) \d # \d", "éX4", "éX٤"),
            (r"\\d", r"\d", "4"),
            (r"\p{Nd}", "٤", "x"),
        ];
        for (pattern, good, bad) in cases {
            let expected = format!("v is \"{bad}\"; expected a match for {pattern}");
            assert_eq!(on_values(&format!("regex: '{pattern}'"), &[good, bad]), [expected]);
        }
    }

    #[test]
    fn a_bad_regex_is_a_mistake() {
        assert_eq!(mistake("field: v, regex: 'a)|(b'"), "regex a)|(b cannot be read: unopened group");
    }
}
