//! The nodes on an axis. An axis never stops silently where a placeholder may hide more of them.

use std::iter::{once, successors};

use crate::model::{NodeId, NodeKind, OutOfReach, Tree};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Axis, Expr, NodeTest, Step};
use crate::xpath::{EvalError, Item};

/// What a downward step does about placeholders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::xpath) enum Placeholders {
    Refuse,
    /// They are skipped, because the caller accounts for their content separately.
    PassOver,
    /// Above this record, only its ancestors are looked at.
    Toward(NodeId),
}

/// Pushes the first `limit` nodes of the step, in the order of its axis.
pub(super) fn push_axis(
    tree: &Tree,
    step: &Step,
    node: NodeId,
    placeholders: Placeholders,
    limit: usize,
    out: &mut Vec<Item<'_>>,
) -> Outcome<()> {
    let mut sink = Sink { tree, test: step.test.resolved(tree)?, limit, out };
    let is_attribute = |node| tree.kind(node) == NodeKind::Attribute;
    let in_document = |&other: &NodeId| tree.contains(tree.document_of(node), other);
    let descendants = |node| tree.subtree(node).skip(1).filter(|&inner| !is_attribute(inner));
    let itself = matches!(step.axis, Axis::DescendantOrSelf | Axis::AncestorOrSelf).then_some(node).into_iter();
    match (step.axis, placeholders) {
        (Axis::Child | Axis::Descendant | Axis::DescendantOrSelf, Placeholders::Toward(record))
            if !tree.contains(record, node) =>
        {
            let way = once(record).chain(tree.ancestors(record)).take_while(|&on_way| on_way > node);
            match step.axis {
                _ if !tree.contains(node, record) => {}
                Axis::Child => sink.take(child_toward(tree, node, record).into_iter()),
                _ if tree.has_placeholders(record) => return Err(EvalError::OutOfReach),
                _ => sink.take(itself.chain(way).chain(descendants(record))),
            }
        }
        (Axis::Child, _) => {
            if placeholders != Placeholders::PassOver {
                check_children(tree, node, &sink.test)?;
            }
            sink.take(tree.children(node));
        }
        (Axis::Descendant | Axis::DescendantOrSelf, _)
            if tree.has_placeholders(node) && placeholders != Placeholders::PassOver =>
        {
            return Err(EvalError::OutOfReach);
        }
        (Axis::Descendant | Axis::DescendantOrSelf, _) => sink.take(itself.chain(descendants(node))),
        (Axis::Attribute, _) => sink.take(tree.attributes(node)),
        (Axis::Itself, _) => sink.take(once(node)),
        (Axis::Parent, _) => sink.take(tree.parent(node).into_iter()),
        (Axis::Ancestor | Axis::AncestorOrSelf, _) => sink.take(itself.chain(tree.ancestors(node))),
        (Axis::FollowingSibling | Axis::PrecedingSibling, _) => {
            let Some(parent) = tree.parent(node) else { return Ok(()) };
            if is_attribute(node) {
                return Ok(());
            }
            // A placeholder in a stub stands for children on either side of it.
            check_children(tree, parent, &sink.test)?;
            match step.axis {
                Axis::FollowingSibling => sink.take(tree.later_siblings(node)),
                _ => sink.take(earlier_siblings(tree, parent, node).filter(|&sibling| !is_attribute(sibling))),
            }
        }
        (Axis::Following | Axis::Preceding, _) if tree.has_placeholders(NodeId::DOCUMENT) => {
            return Err(EvalError::OutOfReach);
        }
        (Axis::Following, _) => {
            sink.take(tree.after(node).take_while(in_document).filter(|&later| !is_attribute(later)))
        }
        (Axis::Preceding, _) => {
            sink.take(
                tree.before(node)
                    .take_while(in_document)
                    .filter(|&earlier| !is_attribute(earlier) && !tree.contains(earlier, node)),
            );
        }
    }
    Ok(())
}

struct Sink<'s, 'a> {
    tree: &'s Tree,
    test: NodeTest,
    limit: usize,
    out: &'s mut Vec<Item<'a>>,
}

impl Sink<'_, '_> {
    #[inline]
    fn take(&mut self, nodes: impl Iterator<Item = NodeId>) {
        for node in nodes.filter(|&node| self.test.matches(self.tree, node)).take(self.limit) {
            self.out.push(Item::Node(node));
        }
    }
}

/// The member of `outer` that is `inner` or holds it.
#[inline]
pub(super) fn child_toward(tree: &Tree, outer: NodeId, mut inner: NodeId) -> Option<NodeId> {
    loop {
        match tree.parent(inner)? {
            parent if parent == outer => return Some(inner),
            parent => inner = parent,
        }
    }
}

/// The siblings before `node`, nearest first.
fn earlier_siblings(tree: &Tree, parent: NodeId, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    let previous = move |&node: &NodeId| child_toward(tree, parent, tree.before(node).next()?);
    successors(Some(node), previous).skip(1)
}

#[inline]
fn check_children(tree: &Tree, parent: NodeId, test: &NodeTest) -> Result<(), OutOfReach> {
    let hides = |child| tree.kind(child) == NodeKind::Placeholder && test.could_match_placeholder(tree, child);
    // A batch lacks the comments and instructions beside the root element, and has no placeholder for them.
    let is_beside_root = || parent == NodeId::DOCUMENT && test.kind != Some(NodeKind::Element);
    // Nor does it keep the white space between records.
    let wants_text = || matches!(test.kind, None | Some(NodeKind::Text));
    if tree.has_placeholders(parent) && (is_beside_root() || wants_text() || tree.members(parent).any(hides)) {
        Err(OutOfReach)
    } else {
        Ok(())
    }
}

/// Pushes what a run of [plain](Expr::is_plain_step) steps gives, with nothing in between.
pub(super) fn push_plain(tree: &Tree, steps: &[Expr], node: NodeId, out: &mut Vec<Item<'_>>) -> Outcome<()> {
    let Some(step) = steps.first().and_then(|first| first.as_step()) else { return Ok(()) };
    let (test, rest) = (step.test.resolved(tree)?, &steps[1..]);
    let on_attributes = step.axis == Axis::Attribute;
    if !on_attributes {
        check_children(tree, node, &test)?;
    }
    for member in tree.members(node) {
        if on_attributes && !matches!(tree.kind(member), NodeKind::Attribute | NodeKind::Namespace) {
            break;
        }
        if Some(tree.name(member).local()) != test.local || !test.matches(tree, member) {
            continue;
        }
        if rest.is_empty() {
            out.push(Item::Node(member));
        } else {
            push_plain(tree, rest, member, out)?;
        }
    }
    Ok(())
}
