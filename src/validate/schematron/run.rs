//! Runs a schema on some nodes of a tree.

use std::sync::Arc;

use super::location::{self, Location};
use super::message::in_place_of_text;
use super::{Check, Schematron};
use crate::model::finding::Severity;
use crate::model::message::message;
use crate::model::wording::shortened;
use crate::model::{NodeId, NodeKind, OutOfReach, Tree, Violation, Wording};
use crate::validate::division::Division;
use crate::xpath::{Env, EvalError, Now, Session};

impl Schematron {
    /// Gives each violation to `report` with the number of its check and the node that it ran on, in the order of
    /// `nodes`.
    pub(super) fn check(
        &self,
        tree: &Tree,
        division: Division,
        now: Now,
        nodes: impl Iterator<Item = NodeId>,
        mut report: impl FnMut(usize, NodeId, Violation),
    ) -> Result<(), OutOfReach> {
        let mut nodes = nodes.filter(|&node| tree.kind(node) != NodeKind::Placeholder).peekable();
        if nodes.peek().is_none() {
            return Ok(());
        }
        let is_whole = !tree.has_placeholders(NodeId::DOCUMENT);
        // The white space between records is not kept.
        if !is_whole && self.dispatch.has_rules_for(NodeKind::Text) {
            return Err(OutOfReach);
        }
        let session = Session::new(&self.library, tree)?;
        let env = session.env(now);
        let failure = |error, id: &Arc<str>, what: &str, node| {
            session
                .failures_are_certain()
                .then(|| failure(error, id, what, env.tree, division, node))
                .ok_or(OutOfReach)?
        };
        for node in nodes {
            session.visit(node);
            let mut matched_pattern = None;
            for rule in self.dispatch.candidates(tree, node).iter().map(|&rule| &self.rules[rule]) {
                if matched_pattern == Some(rule.pattern) {
                    continue;
                }
                match rule.context.matches(&env, node) {
                    Ok(true) => matched_pattern = Some(rule.pattern),
                    Ok(false) => continue,
                    Err(error) => {
                        let what = format!("whether the rule for {} applies", shortened(rule.context.text()));
                        report(rule.number, node, failure(error, &rule.id, &what, node)?);
                        continue;
                    }
                }
                for (number, (check, needs)) in (rule.number + 1..).zip(rule.checks.iter().zip(&rule.needs)) {
                    let lacks_name = || needs.iter().any(|&local| session.lacks(local));
                    if is_whole && lacks_name() {
                        continue;
                    }
                    match check.test.test(&env, &check.test.focus_in_walk(&env, node)?) {
                        Ok(truth) if truth != check.written.is_report => {}
                        Ok(_) => report(number, node, check.violation(&env, division, node)?),
                        // The whole document may lack the name too, and then the test is not run.
                        Err(_) if lacks_name() => return Err(OutOfReach),
                        Err(error) => {
                            let violation = failure(error, &check.id, &shortened(check.test.text()), node)?;
                            report(number, node, violation);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl Check {
    #[cold]
    fn violation(&self, env: &Env<'_>, division: Division, context: NodeId) -> Result<Violation, OutOfReach> {
        let mut words = self.message.fill(env, context)?;
        if words.is_empty() {
            words = in_place_of_text(&self.written);
        }
        for diagnostic in &self.diagnostics {
            words = message!("{} ({})", words, diagnostic.fill(env, context)?);
        }
        let Location { node, missing } = location::of_check(self, env, division, context)?;
        let (severity, assertion) = self.labels.at(env, context, &self.written)?;
        Ok(Violation {
            severity,
            missing,
            assertion: Some(assertion),
            ..Violation::new(node, &self.id, Wording::whole(words))
        })
    }
}

/// An error whatever the rule's severity, since the document is left unchecked.
#[cold]
fn failure(
    error: EvalError,
    id: &Arc<str>,
    what: &str,
    tree: &Tree,
    division: Division,
    context: NodeId,
) -> Result<Violation, OutOfReach> {
    let EvalError::Failure(failure) = error else { return Err(OutOfReach) };
    let node = match failure.node {
        Some(node) if location::may_point_at(tree, division, context, node)? => node,
        _ => context,
    };
    let wording = Wording::whole(message!("cannot work out {}: {}", what, failure.message));
    Ok(Violation { severity: Severity::Error, value: failure.value, ..Violation::new(node, id, wording) })
}
