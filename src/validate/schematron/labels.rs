//! `severity`, `flag` and `role`: what an assertion's findings are marked with, and whether they are warnings.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::element::Element;
use super::scope::Scope;
use crate::error::Error;
use crate::model::finding::{Assertion, Severity};
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{Env, Expression, unless_failed};

/// In the order in which they count.
pub(super) const LABEL_ATTRIBUTES: [&str; 3] = ["severity", "flag", "role"];
const ERROR_WORDS: [&str; 2] = ["fatal", "error"];
const WARNING_WORDS: [&str; 7] = ["warning", "warn", "nonfatal", "info", "information", "informational", "hint"];

pub(super) struct Labels {
    /// The three attributes of the assertion, then those of its rule. The first that names a severity counts.
    labels: Vec<Option<Label>>,
    /// The assertion for each flag and role that variables have given. Findings are packed by its address.
    variants: Mutex<HashMap<[Option<String>; 2], Arc<Assertion>>>,
}

enum Label {
    Word(String),
    /// Written as `$name`.
    Variable(Expression),
}

impl Labels {
    pub(super) fn compile<'a>(holders: [&Element<'a, '_>; 2], scope: &mut Scope<'_, 'a>) -> Result<Self, Error> {
        let mut labels = Vec::new();
        for holder in holders {
            for attribute in LABEL_ATTRIBUTES {
                labels.push(match holder.word(attribute) {
                    Some(word) if word.starts_with('$') => Some(Label::Variable(scope.expression(holder, attribute)?)),
                    word => word.map(Label::Word),
                });
            }
        }
        Ok(Self { labels, variants: Mutex::default() })
    }

    /// The severity of a finding on `node`, and `written` with the flag and the role that it has there.
    pub(super) fn at(
        &self,
        env: &Env<'_>,
        node: NodeId,
        written: &Arc<Assertion>,
    ) -> Result<(Severity, Arc<Assertion>), OutOfReach> {
        let word = |index: usize| self.labels[index].as_ref().map_or(Ok(None), |label| label.word(env, node));
        let mut severity = None;
        for index in 0..self.labels.len() {
            if severity.is_none() {
                severity = word(index)?.as_deref().and_then(severity_named);
            }
        }
        let severity = severity.unwrap_or_default();
        if !self.labels[1..=2].iter().any(|label| matches!(label, Some(Label::Variable(_)))) {
            return Ok((severity, Arc::clone(written)));
        }
        let words = [word(1)?, word(2)?];
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let variant = variants.entry(words).or_insert_with_key(|[flag, role]| {
            Arc::new(Assertion { flag: flag.clone(), role: role.clone(), ..Assertion::clone(written) })
        });
        Ok((severity, Arc::clone(variant)))
    }
}

impl Label {
    /// A variable may hold data, which `--redact` keeps out of reports, so only the name of a severity is taken from
    /// it. One that fails, or gives another word, says nothing.
    fn word(&self, env: &Env<'_>, node: NodeId) -> Result<Option<String>, OutOfReach> {
        let variable = match self {
            Self::Word(word) => return Ok(Some(word.clone())),
            Self::Variable(variable) => variable,
        };
        let mut items = Vec::new();
        unless_failed(variable.evaluate(env, &variable.focus_in_walk(env, node)?, &mut items))?;
        let [item] = &items[..] else { return Ok(None) };
        let word = unless_failed(item.text(env.tree))?.map(|text| text.trim().to_owned());
        Ok(word.filter(|word| severity_named(word).is_some()))
    }
}

pub(super) fn severity_named(word: &str) -> Option<Severity> {
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_among(&ERROR_WORDS) { Some(Severity::Error) } else { is_among(&WARNING_WORDS).then_some(Severity::Warning) }
}
