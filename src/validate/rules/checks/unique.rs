//! `unique`: no two values are equal, in the document or in each context element.
//!
//! What spans records is left to the pipeline as keys. What lies within one record is decided here.

use std::sync::OnceLock;

use serde::Deserialize;
use smallvec::SmallVec;

use crate::model::message::message;
use crate::model::{KeyRole, NodeId, OutOfReach};
use crate::validate::rules::Division;
use crate::validate::rules::common::Field;
use crate::validate::rules::rule_run::{RuleRun, Value};
use crate::xpath::{EvalError, Item};

#[derive(Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::validate::rules) enum Uniqueness {
    /// In each context element if the rule names a `context` and the field can repeat in it; else in the document.
    #[serde(rename = "true", alias = "True", alias = "TRUE", alias = "yes")]
    On,
    #[default]
    #[serde(rename = "false", alias = "False", alias = "FALSE", alias = "no")]
    Off,
    Document,
    Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::validate::rules) enum Scope {
    Document,
    Context,
}

impl Scope {
    pub(in crate::validate::rules) fn of_field(repeats: bool) -> Self {
        if repeats { Self::Context } else { Self::Document }
    }
}

pub(in crate::validate::rules) struct Unique {
    constraint: u32,
    /// Set by the rule itself or by the XSD. Failing both, the document tells whether the field repeats.
    pub scope: OnceLock<Scope>,
}

impl Unique {
    pub(in crate::validate::rules) fn new(
        written: Uniqueness,
        field: &Field,
        has_own_context: bool,
        constraint: impl FnOnce() -> u32,
    ) -> Option<Self> {
        let scope = match written {
            Uniqueness::Off => return None,
            Uniqueness::On if has_own_context && !field.formula.expression.gives_one_at_most() => OnceLock::new(),
            Uniqueness::On | Uniqueness::Document => Scope::Document.into(),
            Uniqueness::Context => Scope::Context.into(),
        };
        Some(Self { constraint: constraint(), scope })
    }

    /// `seen` caches the scope that was inferred from the current tree.
    pub(in crate::validate::rules) fn check<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        field: &Field,
        seen: &mut Option<Scope>,
        values: &[Value<'_, 'a>],
    ) -> Result<(), OutOfReach> {
        let scope = match self.scope.get().copied().or(*seen) {
            Some(scope) => scope,
            None => *seen.insert(Scope::of_field(repeats_anywhere(run, field)?)),
        };
        let may_span = run.record.is_none() || run.evaluator.division == Division::Repeats;
        let spans_records = may_span && run.tree().stub(run.context).is_some();
        let scope = match scope {
            Scope::Document => NodeId::DOCUMENT,
            Scope::Context if spans_records => run.context,
            Scope::Context => return report_repeats(run, values),
        };
        values.iter().try_for_each(|value| run.add_key(value, KeyRole::Unique, self.constraint, scope))
    }
}

/// Whether the field gives several items in any context element of the document. A tree with placeholders can prove
/// that it does, but not that it does not.
fn repeats_anywhere(run: &mut RuleRun<'_, '_>, field: &Field) -> Result<bool, OutOfReach> {
    let (env, tree) = (&run.evaluator.env, run.tree());
    let selectors = run.rule().context.map(|selector| &run.rules.selectors[selector]);
    for (context, _) in selectors.iter().flat_map(|selector| selector.within(env, NodeId::DOCUMENT)) {
        run.scratch.clear();
        match run.evaluator.evaluate(&field.formula, &Item::Node(context), run.scratch) {
            Err(EvalError::OutOfReach) => return Err(OutOfReach),
            _ if run.scratch.len() > 1 => return Ok(true),
            _ => {}
        }
    }
    if tree.has_placeholders(NodeId::DOCUMENT) { Err(OutOfReach) } else { Ok(false) }
}

fn report_repeats<'a>(run: &mut RuleRun<'_, 'a>, values: &[Value<'_, 'a>]) -> Result<(), OutOfReach> {
    let mut sorted: SmallVec<[_; 32]> = values.iter().map(Value::as_key).zip(0_usize..).collect();
    sorted.sort_unstable();
    let mut repeats: Vec<usize> =
        sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1).collect();
    repeats.sort_unstable();
    let owner = run.tree().name(run.context);
    repeats.into_iter().try_for_each(|position| {
        run.report_value(&values[position], &message!(", which must be unique and is already used in this {}", owner))
            .map(drop)
    })
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{keys, violations};

    const ORDERS: &str =
        "<r><o><id>A</id><l no='1'/></o><o><id>A</id><l no='1'/><l no='2'/><l no='1'/><l no=''/></o></r>";

    fn rules(rule: &str) -> String {
        format!("record: /r/o\nrules: [{{{rule}}}]")
    }

    #[test]
    fn a_field_that_does_not_repeat_in_its_context_is_unique_in_the_document() {
        for rule in ["field: id, unique: true", "context: o, field: id, unique: true"] {
            assert_eq!(keys(&rules(rule), ORDERS), ["Unique A in /", "Unique A in /"]);
        }
        for rule in [
            "context: l, field: '@no', unique: true",
            "field: l/@no, unique: true",
            "context: o, field: l/@no, unique: document",
        ] {
            assert_eq!(
                keys(&rules(rule), ORDERS),
                ["Unique 1 in /", "Unique 1 in /", "Unique 2 in /", "Unique 1 in /"]
            );
        }
    }

    #[test]
    fn a_field_that_repeats_in_a_named_context_is_unique_in_each() {
        for rule in ["context: o, field: l/@no, unique: true", "field: l/@no, unique: context"] {
            assert_eq!(keys(&rules(rule), ORDERS), [""; 0]);
            assert_eq!(
                violations(&rules(rule), ORDERS),
                [r#"no is "1", which must be unique and is already used in this o"#]
            );
        }
        assert_eq!(
            keys(&rules("context: /r, field: o/id, unique: true"), ORDERS),
            ["Unique A in /r", "Unique A in /r"]
        );
    }
}
