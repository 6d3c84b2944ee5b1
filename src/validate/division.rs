//! How a tree is divided into records and the envelope around them.

use crate::model::{NodeId, Tree};

/// What the records of a tree are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Division {
    /// They are the records that the user named. A rule without a context runs on each of them.
    Records,
    /// They are repeating elements of a document that is one record, and are read in batches only to save memory. A
    /// rule without a context runs on the root element.
    Repeats,
}

/// The nodes of the envelope, in document order. If the root element is the record there are none, not even the
/// document node.
pub(super) fn outside_records(tree: &Tree) -> impl Iterator<Item = NodeId> {
    let is_all_record = tree.root_element().is_some_and(|root| tree.record(root).is_some());
    let mut nodes = tree.subtree(NodeId::DOCUMENT).take(if is_all_record { 0 } else { usize::MAX });
    std::iter::from_fn(move || {
        loop {
            let node = nodes.next()?;
            if tree.record(node).is_none() {
                return Some(node);
            }
            if let Some(last_inside) = tree.subtree(node).size_hint().0.checked_sub(2) {
                nodes.nth(last_inside);
            }
        }
    })
}
