//! The expressions and messages of rules, and what runs them.

use super::Division;
use super::totals::PlaceholderTotals;
use crate::model::OutOfReach;
use crate::model::message::Message;

use crate::model::wording::quoted;
use crate::xpath::{Env, EvalError, Expression, Focus, Item, TextPart, TextTemplate};

/// An expression of a rule.
#[derive(Clone)]
pub(super) struct Formula {
    pub expression: Expression,
    pub line: u64,
    /// The position of its first total among those of all rules.
    pub first_total: usize,
}

impl Formula {
    pub(super) fn text(&self) -> &str {
        self.expression.text()
    }

    /// `part` must come from this formula's expression.
    pub(super) fn part(&self, part: Expression) -> Self {
        Self { expression: part, line: self.line, first_total: self.first_total }
    }

    pub(super) fn parts(&self, parts: impl IntoIterator<Item = Expression>) -> Vec<Self> {
        parts.into_iter().map(|part| self.part(part)).collect()
    }
}

/// Runs formulas on one tree.
pub(super) struct Evaluator<'a> {
    pub env: Env<'a>,
    /// On the envelope: what answers the totals hook of `env`.
    pub placeholders: Option<&'a PlaceholderTotals<'a>>,
    pub division: Division,
}

impl<'a> Evaluator<'a> {
    #[inline]
    fn focus(&self, formula: &Formula, item: &Item<'a>) -> Focus<'a> {
        if let Some(placeholders) = self.placeholders {
            placeholders.first_total.set(formula.first_total);
        }
        Focus::on(item.clone())
    }

    /// Appends the result to `out`.
    #[inline]
    pub(super) fn evaluate(
        &self,
        formula: &Formula,
        focus: &Item<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<(), EvalError> {
        formula.expression.evaluate(&self.env, &self.focus(formula, focus), out)
    }

    #[inline]
    pub(super) fn test(&self, formula: &Formula, focus: &Item<'a>) -> Result<bool, EvalError> {
        formula.expression.test(&self.env, &self.focus(formula, focus))
    }

    /// An item's text for a message, where even an inexact number may be shown.
    pub(super) fn shown(&self, item: &Item<'a>) -> Result<String, EvalError> {
        match (item.text(self.env.tree), item) {
            (Ok(text), _) => Ok(text.into_owned()),
            (Err(error), Item::Number(number)) => {
                number.comparable_decimal().map(|near| near.normalize().to_string()).ok_or(error)
            }
            (Err(error), _) => Err(error),
        }
    }
}

/// A rule's own `message`.
pub(super) struct MessageTemplate(Vec<MessagePart>);

enum MessagePart {
    Words(String),
    Value(Formula),
}

impl MessageTemplate {
    pub(super) fn new(template: &TextTemplate, mut formula: impl FnMut(&Expression) -> Formula) -> Self {
        let parts = template.parts().iter().map(|part| match part {
            TextPart::Literal(words) => MessagePart::Words(words.replace(['\r', '\n'], " ")),
            TextPart::Value(expression) => MessagePart::Value(formula(expression)),
        });
        Self(parts.collect())
    }

    /// `None` if it is blank or one of its expressions fails: the default wording is better than either.
    pub(super) fn fill<'a>(&self, evaluator: &Evaluator<'a>, focus: &Item<'a>) -> Result<Option<Message>, OutOfReach> {
        match self.try_fill(evaluator, focus) {
            Ok(text) => Ok(Some(text.trim_end()).filter(|text| !text.is_empty())),
            Err(EvalError::OutOfReach) => Err(OutOfReach),
            Err(EvalError::Failure(_)) => Ok(None),
        }
    }

    fn try_fill<'a>(&self, evaluator: &Evaluator<'a>, focus: &Item<'a>) -> Result<Message, EvalError> {
        let (mut text, mut items) = (Message::default(), Vec::new());
        for part in &self.0 {
            match part {
                MessagePart::Words(words) => text.push_authored(words),
                MessagePart::Value(formula) => {
                    evaluator.evaluate(formula, focus, &mut items)?;
                    let values: Vec<_> =
                        items.drain(..).map(|item| evaluator.shown(&item)).collect::<Result<_, _>>()?;
                    // The author of the message chooses the quotes, if any.
                    let safe = quoted(&values.join(" "));
                    text.push_data(&safe[1..safe.len() - 1]);
                }
            }
        }
        Ok(text)
    }
}
