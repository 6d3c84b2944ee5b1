//! `equals`: the value is what an expression gives for the context. With `restate`, that is also what to write.

use std::cmp::Ordering;

use super::kind::Kind;
use crate::model::message::{Message, message};
use crate::model::{NodeKind, OutOfReach};
use crate::validate::rules::common::one_line;
use crate::validate::rules::formula::Formula;
use crate::validate::rules::rule_run::{RuleRun, Value};
use crate::xpath::{self, Dialect, Item, Number, Type};

pub(in crate::validate::rules) struct Equals {
    pub expected: Formula,
    pub restates: bool,
    /// The rule's `type`.
    kind: Option<Kind>,
}

impl Equals {
    pub(in crate::validate::rules) fn new(expected: Formula, restates: bool, kind: Option<Kind>) -> Self {
        Self { expected, restates, kind }
    }

    pub(in crate::validate::rules) fn check<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        values: &[Value<'_, 'a>],
    ) -> Result<(), OutOfReach> {
        run.scratch.clear();
        if let Err(error) = run.evaluator.evaluate(&self.expected, &Item::Node(run.context), run.scratch) {
            return run.report_error(error, self.expected.text());
        }
        let [expected] = run.scratch.as_slice() else {
            let found =
                if run.scratch.is_empty() { "nothing".to_owned() } else { format!("{} values", run.scratch.len()) };
            let problem =
                message!("; expected the value of {}, but that gives {}", one_line(self.expected.text()), found);
            return values.iter().try_for_each(|value| run.report_value(value, &problem).map(drop));
        };
        let expected = expected.clone();
        for value in values {
            let is_equal = match &expected {
                Item::Number(number) => Ok(is_number(&value.text, *number)),
                other => other.text(run.tree()).map(|text| {
                    text == value.text
                        || xpath::are_equal(value.item, other, &run.evaluator.env)
                        || self.kind.as_ref().is_some_and(|kind| kind.are_equal(&value.text, &text, &run.evaluator.env))
                }),
            };
            match is_equal.and_then(|is_equal| (!is_equal).then(|| run.evaluator.shown(&expected)).transpose()) {
                Ok(None) => {}
                Ok(Some(shown)) => self.report(run, value, &expected, &shown)?,
                Err(error) => run.report_error(error, self.expected.text())?,
            }
        }
        Ok(())
    }

    fn report<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        value: &Value<'_, 'a>,
        expected: &Item<'a>,
        shown: &str,
    ) -> Result<(), OutOfReach> {
        let mut problem = message!("; expected {}", Message::value(shown));
        if !self.expected.expression.is_constant() {
            problem.push(message!(", the value of {}", one_line(self.expected.text())));
        }
        let tree = run.tree();
        let holds_only_text = value.item.as_node().is_some_and(|node| {
            matches!(tree.kind(node), NodeKind::Element | NodeKind::Attribute)
                && tree.child_elements(node).next().is_none()
        });
        // An inexact number has no text, and so is never written.
        let restated =
            expected.text(tree).ok().filter(|_| self.restates && holds_only_text).map(|text| match expected {
                Item::Number(number) if number.exact().is_some() => shaped_like(&text, value.text.trim_ascii()),
                _ => text.into_owned(),
            });
        run.report_value(value, &problem)?.restated = restated;
        Ok(())
    }
}

fn is_number(text: &str, expected: Number) -> bool {
    let number = match expected.comparable_decimal() {
        Some(_) if !text.contains(['e', 'E']) => Number::parse_decimal(text, Dialect::Gate),
        _ => Number::parse_floating(text, Type::Double),
    };
    number.is_ok_and(|number| number.compare(expected).is_some_and(Ordering::is_eq))
}

/// The decimal `new` with at least the places of `old`, and with its width if it was padded with zeros.
pub(crate) fn shaped_like(new: &str, old: &str) -> String {
    fn parts(number: &str) -> (&str, &str) {
        let unsigned = number.trim_start_matches(['+', '-']);
        unsigned.split_once('.').unwrap_or((unsigned, ""))
    }
    if Number::parse_decimal(old, Dialect::Gate).is_err() {
        return new.to_owned();
    }
    let ((whole, fraction), (old_whole, old_fraction)) = (parts(new), parts(old));
    let (width, places) =
        (if old_whole.starts_with('0') { old_whole.len() } else { 0 }, old_fraction.len().max(fraction.len()));
    let (sign, point) = (if new.starts_with('-') { "-" } else { "" }, if places > 0 { "." } else { "" });
    let zeros = |wanted: usize, digits: &str| "0".repeat(wanted.saturating_sub(digits.len()));
    format!("{sign}{}{whole}{point}{fraction}{}", zeros(width, whole), zeros(places, fraction))
}

#[cfg(test)]
mod tests {
    use super::shaped_like;
    use crate::validate::rules::testing::{on_values, placed};

    #[test]
    fn a_number_is_compared_as_one_and_all_else_as_text() {
        assert_eq!(
            on_values("equals: 5.8", &["5.80", " +5.8 ", "5.79", "x"]),
            [r#"v is "5.79"; expected "5.8""#, r#"v is "x"; expected "5.8""#]
        );
        assert_eq!(
            placed("field: a, equals: b", "<r><a>5.80</a><b>5.8</b></r>"),
            [r#"/r/a: a is "5.80"; expected "5.8", the value of b"#]
        );
    }

    #[test]
    fn the_expression_must_give_one_value() {
        assert_eq!(
            on_values("equals: EUR", &["EUR"]),
            [r#"v is "EUR"; expected the value of EUR, but that gives nothing"#]
        );
        assert_eq!(
            placed("field: a, equals: b", "<r><a>1</a><b>1</b><b>1</b></r>"),
            [r#"/r/a: a is "1"; expected the value of b, but that gives 2 values"#]
        );
    }

    #[test]
    fn a_restated_number_keeps_the_places_and_the_padding_of_the_old_one() {
        let cases = [
            ("0", "5.80", "0.00"),
            ("1.234", "5.8", "1.234"),
            ("9", "0012", "0009"),
            ("9", "12", "9"),
            ("-1.5", "0.00", "-1.50"),
            ("3", "n.a.", "3"),
        ];
        for (new, old, expected) in cases {
            assert_eq!(shaped_like(new, old), expected);
        }
    }
}
