//! Picks the node that a finding points at.
//!
//! That is the assertion's `subject`, or else its context, as in any Schematron report. A generated element is made of
//! many cells, however, so there it is the first value that the failed test depended on.

use super::Check;
use crate::model::{NodeId, OutOfReach, Place, Tree};
use crate::validate::division::Division;
use crate::xpath::{Env, Focus, Subject, unless_failed};

pub(super) struct Location {
    pub node: NodeId,
    /// The path from `node` to what it lacks.
    pub missing: Option<String>,
}

pub(super) fn of_check(
    check: &Check,
    env: &Env<'_>,
    division: Division,
    context: NodeId,
) -> Result<Location, OutOfReach> {
    let (tree, mut named) = (env.tree, Vec::new());
    let is_near = |node| reject_the_same(tree, context, node);
    let at = |node| Location { node, missing: None };
    if let Some(path) = &check.subject {
        unless_failed(path.evaluate(env, &Focus::node(context), &mut named))?;
    }
    if let Some(subject) = named.first().and_then(|item| item.as_node())
        && may_point_at(tree, division, context, subject)?
    {
        return Ok(at(subject));
    }
    if tree.root_element().is_none_or(|root| matches!(tree.origin(root).place(), Place::Byte(_))) {
        return Ok(at(context));
    }
    let mut subjects = check.test.subjects(env, &check.test.focus_in_walk(env, context)?, check.written.is_report)?;
    subjects.sort_by_key(|subject| *subject != Subject::Node(context));
    let location = subjects.into_iter().find_map(|subject| match subject {
        Subject::Node(node) => (is_near(node) && tree.child_elements(node).next().is_none()).then(|| at(node)),
        Subject::Missing(node, path) => is_near(node).then_some(Location { node, missing: Some(path) }),
    });
    Ok(location.unwrap_or(at(context)))
}

/// Whether the finding of a rule that ran on `context` may point at `node`.
pub(super) fn may_point_at(tree: &Tree, division: Division, context: NodeId, node: NodeId) -> Result<bool, OutOfReach> {
    if division == Division::Records {
        return Ok(reject_the_same(tree, context, node));
    }
    // The root element is the one record, and the document node counts as part of it.
    let is_in_record =
        |node| node == NodeId::DOCUMENT || tree.root_element().is_some_and(|root| tree.contains(root, node));
    if tree.document_of(node) != NodeId::DOCUMENT || is_in_record(node) != is_in_record(context) {
        return Ok(false);
    }
    // A batch cannot tell the path of a node outside the repeating element that it is validating.
    let repeat = |node| std::iter::once(node).chain(tree.ancestors(node)).find(|&outer| tree.record(outer).is_some());
    if repeat(context) == repeat(node) { Ok(true) } else { Err(OutOfReach) }
}

/// Whether both nodes are in the same record, or outside the records in the same group, so that a violation at either
/// one rejects the same records.
fn reject_the_same(tree: &Tree, a: NodeId, b: NodeId) -> bool {
    let part = |node| {
        let node = if node == NodeId::DOCUMENT { tree.root_element()? } else { node };
        let mut upwards = std::iter::once(node).chain(tree.ancestors(node));
        upwards.find(|&outer| tree.record(outer).is_some() || tree.stub(outer).is_some())
    };
    part(a) == part(b)
}
