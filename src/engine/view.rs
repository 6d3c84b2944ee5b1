//! Shows an envelope as it would be written: without what is rejected, and with its totals restated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hashbrown::HashSet;

use crate::engine::ledger::Ledger;
use crate::model::outcome::OutputRemark;
use crate::model::wording::listed;
use crate::model::{NodeId, NodeKind, Step, Symbol, Tree, Visit};
use crate::validate::rules::Rules;

/// Changes to an envelope, by its nodes.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Changes {
    pub removed: BTreeSet<NodeId>,
    pub restated: BTreeMap<NodeId, String>,
}

pub(crate) struct View<'t> {
    base: &'t Tree,
    /// None while it is the base itself.
    changed: Option<Tree>,
    /// For each node of the changed tree, its node in the base.
    originals: Vec<NodeId>,
}

impl<'t> View<'t> {
    pub(crate) fn unchanged(base: &'t Tree) -> Self {
        Self { base, changed: None, originals: Vec::new() }
    }

    pub(crate) fn new(base: &'t Tree, changes: &Changes, ledger: &Ledger) -> Self {
        let mut tree = Tree::default();
        let mut originals = vec![NodeId::DOCUMENT];
        base.walk(NodeId::DOCUMENT, |step| {
            let Step::Enter(node) = step else {
                tree.close();
                return Visit::Past;
            };
            if changes.removed.contains(&node) || base.record(node).is_some_and(|record| !ledger.accepts(record)) {
                return Visit::Past;
            }
            let mut visit = Visit::Inside;
            match (base.kind(node), changes.restated.get(&node)) {
                (NodeKind::Placeholder, _) => {
                    let accepted = base.placeholder_records(node).filter(|&record| ledger.accepts(record));
                    for record in accepted {
                        tree.add_placeholder(base.name(node), record..record + 1);
                    }
                }
                (NodeKind::Attribute, Some(text)) => {
                    _ = tree.add_value(NodeKind::Attribute, base.name(node), text, base.origin(node))
                }
                (NodeKind::Element, Some(text)) => {
                    tree.copy_start_tag(base, node);
                    originals.extend(base.subtree(node).take(tree.len() - originals.len()));
                    tree.add_text(text, base.origin(node));
                    tree.close();
                    visit = Visit::Past;
                }
                _ => tree.copy_node(base, node),
            }
            originals.resize(tree.len(), node);
            visit
        });
        Self { base, changed: Some(tree), originals }
    }

    pub(crate) fn tree(&self) -> &Tree {
        self.changed.as_ref().unwrap_or(self.base)
    }

    pub(crate) fn into_changed(self) -> Option<Tree> {
        self.changed
    }

    /// The node of the base that this one is a copy of.
    pub(crate) fn original(&self, node: NodeId) -> NodeId {
        self.originals.get(node.index()).copied().unwrap_or(node)
    }
}

/// The nearest element at or above `node` that has records in it, or else the document node.
pub(crate) fn group_of(tree: &Tree, node: NodeId) -> NodeId {
    std::iter::once(node)
        .chain(tree.ancestors(node))
        .find(|&above| tree.stub(above).is_some())
        .unwrap_or(NodeId::DOCUMENT)
}

/// The record that `node` lies in, where the tree holds records.
pub(crate) fn record_of(tree: &Tree, node: NodeId) -> Option<u32> {
    std::iter::once(node).chain(tree.ancestors(node)).find_map(|above| tree.record(above))
}

impl Changes {
    /// Whether the restated totals may change what the rules say of a record.
    pub(crate) fn may_concern_records(&self, base: &Tree, rules: &Rules) -> bool {
        // The text of an element is also part of those around it.
        let holders = |node| base.ancestors(node).filter(move |_| base.kind(node) == NodeKind::Element).chain([node]);
        let nodes = self.restated.keys().flat_map(|&node| holders(node));
        let names: HashSet<Symbol> = nodes.map(|node| base.name(node).local()).collect();
        !names.is_empty() && rules.may_read_outside(&Vec::from_iter(names))
    }

    /// Makes a remark for the summary if `output` has restated totals.
    pub(crate) fn remark_on(&self, base: &Tree, output: &Path) -> Option<OutputRemark> {
        let is_written =
            |&&node: &&NodeId| !base.ancestors(node).chain([node]).any(|above| self.removed.contains(&above));
        let names: BTreeSet<&str> =
            self.restated.keys().filter(is_written).map(|&node| base.name(node).qualified()).collect();
        (!names.is_empty()).then(|| OutputRemark {
            output: output.to_owned(),
            words: format!("restated {} for the records that it holds", listed(names)),
        })
    }
}
