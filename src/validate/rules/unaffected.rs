//! Tells which rules still give true findings when the values of some nodes are unknown.

use hashbrown::HashMap;

use super::Rules;
use super::rule::Rule;
use crate::model::Symbol;
use crate::model::finding::Assertion;
use crate::xpath::Expression;

/// How the findings of a rule depend on the nodes whose values are unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dependence {
    None,
    /// Only through its `field`. The path of a finding tells exactly which node that was.
    ByField,
    Possible,
}

pub(crate) struct UnaffectedRules<'r> {
    by_id: HashMap<&'r str, Dependence>,
    /// Schematron's assertions often share an id, or have none.
    by_assertion: HashMap<&'r Assertion, Dependence>,
}

impl<'r> UnaffectedRules<'r> {
    /// `names` are the local names of the unknown nodes, and of the elements whose text includes theirs.
    pub(crate) fn new(rules: &'r Rules, names: &[Symbol]) -> Self {
        let (mut by_id, mut by_assertion) = (HashMap::new(), HashMap::new());
        for rule in &rules.rules {
            let known = by_id.entry(&*rule.common.id).or_insert(Dependence::None);
            *known = dependence(rules, rule, names).max(*known);
        }
        for (assertion, reads) in rules.schematrons.iter().flat_map(|schematron| schematron.checks_reading(names)) {
            let known = by_assertion.entry(assertion).or_insert(Dependence::None);
            *known = if reads { Dependence::Possible } else { *known };
        }
        Self { by_id, by_assertion }
    }

    /// For the rule of a finding. Nothing is known about compiled Schematron.
    pub(crate) fn dependence(&self, id: &str, assertion: Option<&Assertion>) -> Dependence {
        let known = assertion.map_or_else(|| self.by_id.get(id), |assertion| self.by_assertion.get(assertion));
        known.copied().unwrap_or(Dependence::Possible)
    }
}

fn dependence(rules: &Rules, rule: &Rule, names: &[Symbol]) -> Dependence {
    let context = rule.common.context.map(|selector| &rules.selectors[selector].pattern.value);
    let runs_on_items = rule.assert.as_ref().is_some_and(|assert| assert.runs_on_items);
    let reads = |key: &str, formula: &Expression| {
        let reads_context = formula.reads_context_value() && !(key == "assert" && runs_on_items);
        (formula.may_read(names) && !(key == "field" && formula.is_path_of_names()))
            || (reads_context && context.is_none_or(|context| context.may_match_or_read(names)))
    };
    if context.is_some_and(|context| context.may_read(names))
        || rule.formulas().any(|(key, formula)| reads(key, &formula.expression))
    {
        Dependence::Possible
    } else if rule.common.field.is_some() {
        Dependence::ByField
    } else {
        Dependence::None
    }
}
