//! Finds the records that a violation in a generated envelope rejects.

use hashbrown::{HashMap, HashSet};

use crate::engine::Causes;
use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::view::{group_of, record_of};
use crate::generate::{Group, Part};
use crate::model::{NodeId, Tree};

/// The elements with records in them, in the tree of one output file.
pub(super) struct Groups<'d> {
    pub part: &'d Part,
    pub tree: &'d Tree,
    by_stub: HashMap<u32, &'d Group>,
    /// The stubs of the groups whose records are all rejected. None stands for the whole file.
    rejected: HashSet<Option<u32>>,
}

impl<'d> Groups<'d> {
    pub(super) fn new(part: &'d Part, tree: &'d Tree, groups: &'d [Group]) -> Self {
        let by_stub = groups.iter().map(|group| (group.stub, group)).collect();
        Self { part, tree, by_stub, rejected: HashSet::new() }
    }

    fn nearest(&self, node: NodeId) -> Option<&'d Group> {
        self.by_stub.get(&self.tree.stub(group_of(self.tree, node))?).copied()
    }

    pub(super) fn is_repeated(&self, node: NodeId) -> bool {
        self.nearest(node).is_some_and(|group| group.is_repeated)
    }

    /// The records of the nearest group.
    pub(super) fn records(&self, node: NodeId) -> &'d [u32] {
        self.nearest(node).map_or(&self.part.records, |group| &self.part.records[group.records.clone()])
    }

    /// Whether the node lies in a group below the root that is rejected.
    pub(super) fn is_rejected(&self, node: NodeId) -> bool {
        let around = self.tree.ancestors(node).chain([node]);
        let below_root = around.filter(|&above| self.tree.parent(above) != Some(NodeId::DOCUMENT));
        !self.rejected.is_empty()
            && below_root.filter_map(|above| self.tree.stub(above)).any(|stub| self.rejected.contains(&Some(stub)))
    }

    /// Reports a violation. An error rejects the record that the node lies in, or else those of the nearest group.
    pub(super) fn reject_at(
        &mut self,
        node: NodeId,
        finding: PendingFinding,
        causes: &mut Causes,
        ledger: &mut Ledger,
    ) {
        if let Some(record) = finding.record.or_else(|| record_of(self.tree, node)) {
            ledger.add(PendingFinding { record: Some(record), ..finding });
        } else if let Some(cause) = causes.report(finding, self.is_repeated(node), ledger)
            && self.rejected.insert(self.nearest(node).map(|group| group.stub))
        {
            for &record in self.records(node) {
                ledger.reject(record, cause);
            }
        }
    }
}
