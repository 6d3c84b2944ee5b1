//! Works out the template's counts and sums for the existing and the new records together.
//!
//! If the XML shows the values that make up a total, the existing total is checked against them. Otherwise it is
//! trusted.

use hashbrown::HashMap;

use super::pairing::{AffectedTotal, Pairing, own_text};
use crate::engine::pending::{PendingFinding, clipped};
use crate::generate::Measure;
use crate::model::message::{Message, message};
use crate::model::{NodeId, Numbering, Paths, Tree, Wording};
use crate::validate::rules::shaped_like;
use crate::xpath::{Dialect, Number, Operator};

#[derive(Default)]
pub(super) struct Totals<'s> {
    /// For each new node that is a total, its text for the existing and the new rows together.
    pub texts: HashMap<NodeId, String>,
    /// Existing totals that were wrong already.
    pub stale: Vec<PendingFinding>,
    /// Only a rule can restate these.
    pub unknown: Vec<AffectedTotal<'s>>,
}

enum Sum {
    Right(Number),
    /// What the existing total should have been.
    Stale(Number),
}

impl<'s> Totals<'s> {
    pub(super) fn new(old: &Tree, new: &Tree, pairing: &Pairing<'s>) -> Self {
        let mut totals = Self::default();
        for &affected in &pairing.affected_totals {
            let shown = own_text(new, affected.new);
            let before = affected.old.map(|node| own_text(old, node));
            match (affected.sum(old, new, pairing), affected.old.zip(before.as_deref())) {
                (Some(Sum::Right(sum)), _) => {
                    let text = shaped_like(&plain(sum), &shown);
                    totals.texts.insert(affected.new, shaped_like(&text, before.as_deref().unwrap_or_default()));
                }
                (Some(Sum::Stale(right)), Some((node, before))) => {
                    let right = Message::value(&shaped_like(&plain(right), before));
                    let wording = Wording::about_value(message!(
                        "is {}, but what the document holds comes to {}",
                        Message::value(before),
                        right
                    ));
                    let path = Paths::new(old, Numbering::None).of(node);
                    let value = Some(clipped(before));
                    totals.stale.push(PendingFinding {
                        path,
                        value,
                        ..PendingFinding::error("append", old.origin(node), wording)
                    });
                }
                _ => totals.unknown.push(affected),
            }
        }
        totals
    }
}

impl AffectedTotal<'_> {
    fn sum(self, old: &Tree, new: &Tree, pairing: &Pairing<'_>) -> Option<Sum> {
        let total = self.total?;
        let own = number(new, self.new)?;
        let before = self.old.map(|node| number(old, node));
        let is_same = |a: Number, b| a.compare(b).is_some_and(std::cmp::Ordering::is_eq);
        for operand in &total.operands {
            let mut nodes = operand.nodes(new, self.scope.new);
            // These nodes are the operands of the total only if they add up to this run's own value.
            if !measured(total.measure, new, &nodes).is_some_and(|sum| is_same(sum, own)) {
                continue;
            }
            let existing = measured(total.measure, old, &operand.nodes(old, self.scope.old))?;
            if before.is_some_and(|before| !before.is_some_and(|before| is_same(before, existing))) {
                return Some(Sum::Stale(existing));
            }
            nodes.retain(|node| !pairing.matched.contains_key(node));
            return plus(existing, measured(total.measure, new, &nodes)?).map(Sum::Right);
        }
        if !total.adds_up {
            return None;
        }
        plus(before.flatten()?, own).map(Sum::Right)
    }
}

fn measured(measure: Measure, tree: &Tree, nodes: &[NodeId]) -> Option<Number> {
    match measure {
        Measure::Count => Some(Number::integer(nodes.len() as i64)),
        Measure::Sum => (nodes.iter().filter(|&&node| !tree.text(node).trim_ascii().is_empty()))
            .try_fold(Number::integer(0), |sum, &node| plus(sum, number(tree, node)?)),
    }
}

fn number(tree: &Tree, node: NodeId) -> Option<Number> {
    Number::parse_decimal(tree.text(node), Dialect::Gate).ok()
}

fn plus(a: Number, b: Number) -> Option<Number> {
    a.apply(Operator::Add, b, Dialect::Gate).ok().filter(|sum| sum.exact().is_some())
}

/// Formats a number with no more decimal places than it needs.
fn plain(number: Number) -> String {
    number.exact().unwrap_or_default().normalize().to_string()
}
