//! Works out what each record adds to the totals of the contexts above it.

use super::formula::Evaluator;
use super::totals::{RuleTotal, Stake};
use super::{Division, PartialAggregates, Rules};
use crate::model::{NodeId, OutOfReach, ValidationResults};
use crate::xpath::{EvalError, Item};

/// For the records of one parent, the context above them of each total that they have a share in.
#[derive(Default)]
pub(super) struct Anchors {
    parent: Option<NodeId>,
    of_totals: Vec<Option<Anchor>>,
}

struct Anchor {
    /// None for a total from the root whose rule runs beside the records, as on a header.
    context: Option<NodeId>,
    /// What the rule's `when` says there, once a failure has made it matter.
    applies: Option<bool>,
}

impl Anchors {
    pub(super) fn add_partials(
        &mut self,
        rules: &Rules,
        evaluator: &Evaluator<'_>,
        record: NodeId,
        partials: &mut PartialAggregates,
        results: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let (env, first_violation) = (&evaluator.env, results.violations.len());
        if self.parent != env.tree.parent(record) {
            self.parent = None;
            self.of_totals.clear();
            for total in &rules.totals {
                self.of_totals.push(Anchor::above(record, total, rules, evaluator)?);
            }
            self.parent = env.tree.parent(record);
        }
        for (column, (total, anchor)) in rules.totals.iter().zip(&mut self.of_totals).enumerate() {
            let Some(anchor) = anchor else { continue };
            let failure = match total.total.partial(env, anchor.context.unwrap_or(NodeId::DOCUMENT), record) {
                Ok(partial) => {
                    partials.set(column, partial);
                    continue;
                }
                Err(EvalError::OutOfReach) => return Err(OutOfReach),
                Err(EvalError::Failure(failure)) => failure,
            };
            if total.stake == Stake::Verdict && anchor.applies(total, rules, evaluator)? {
                let violation = rules.rules[total.rule].common.fault_of(&failure, &total.within, record, env.tree);
                if !results.violations[first_violation..].contains(&violation) {
                    results.violations.push(violation);
                }
            }
        }
        partials.end_record();
        Ok(())
    }
}

impl Anchor {
    fn above(
        record: NodeId,
        total: &RuleTotal,
        rules: &Rules,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<Self>, OutOfReach> {
        let (rule, env) = (&rules.rules[total.rule], &evaluator.env);
        let Some(selector) = rule.common.context else {
            return Ok((evaluator.division == Division::Parts)
                .then(|| Self { context: env.tree.root_element(), applies: None }));
        };
        let mut context = None;
        for (ancestor, error) in rules.selectors[selector].among(env, env.tree.ancestors(record)) {
            match error {
                // The envelope reports it.
                Some(EvalError::Failure(_)) => {}
                // A record has one share for each total, which cannot serve two nested contexts.
                None if context.is_none() || total.total.is_absolute() || !env.tree.has_placeholders(ancestor) => {
                    context = Some(ancestor)
                }
                None | Some(EvalError::OutOfReach) => return Err(OutOfReach),
            }
        }
        let has_partial = context.is_some() || (total.total.is_absolute() && rule.has_own_context);
        Ok(has_partial.then_some(Self { context, applies: None }))
    }

    fn applies(&mut self, total: &RuleTotal, rules: &Rules, evaluator: &Evaluator<'_>) -> Result<bool, OutOfReach> {
        let (None, Some(when), Some(context)) = (self.applies, &rules.rules[total.rule].when, self.context) else {
            return Ok(self.applies.unwrap_or(true));
        };
        match evaluator.test(when, &Item::Node(context)) {
            Err(EvalError::OutOfReach) => Err(OutOfReach),
            outcome => Ok(*self.applies.insert(outcome != Ok(false))),
        }
    }
}
