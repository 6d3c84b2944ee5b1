//! Computes the partial aggregates that each record contributes to the totals of the rule contexts around it.

use super::formula::Evaluator;
use super::totals::{OnFailure, RuleTotal};
use super::{Division, PartialAggregates, Rules};
use crate::model::{NodeId, OutOfReach, ValidationResults};
use crate::xpath::{EvalError, Item};

/// For each total, the context node around the current record. It is looked up again only when the parent changes.
#[derive(Default)]
pub(super) struct TotalContexts {
    parent: Option<NodeId>,
    of_totals: Vec<Option<TotalContext>>,
}

struct TotalContext {
    /// None for a total from the root whose rule runs beside the records, as on a header.
    context: Option<NodeId>,
    /// The value of the rule's `when` on that node. It is evaluated when first needed.
    applies: Option<bool>,
}

impl TotalContexts {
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
                self.of_totals.push(TotalContext::around(record, total, rules, evaluator)?);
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
            if total.on_failure == OnFailure::Report && anchor.applies(total, rules, evaluator)? {
                let violation = rules.rules[total.rule].common.violation_of(&failure, &total.within, record, env.tree);
                if !results.violations[first_violation..].contains(&violation) {
                    results.violations.push(violation);
                }
            }
        }
        partials.end_record();
        Ok(())
    }
}

impl TotalContext {
    fn around(
        record: NodeId,
        total: &RuleTotal,
        rules: &Rules,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<Self>, OutOfReach> {
        let (rule, env) = (&rules.rules[total.rule], &evaluator.env);
        let Some(selector) = rule.common.context else {
            return Ok((evaluator.division == Division::Repeats)
                .then(|| Self { context: env.tree.root_element(), applies: None }));
        };
        let mut context = None;
        for (ancestor, error) in rules.selectors[selector].among(env, env.tree.ancestors(record)) {
            match error {
                // The failure is reported when the envelope is validated.
                Some(EvalError::Failure(_)) => {}
                // A record has one partial aggregate for each total, which cannot serve two nested contexts.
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
