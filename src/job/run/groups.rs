//! Finds the records that a violation in a generated envelope rejects.

use hashbrown::{HashMap, HashSet};

use crate::engine::Causes;
use crate::engine::ledger::Ledger;
use crate::engine::note::Note;
use crate::engine::view::{group_of, record_of};
use crate::generate::{Group, Part};
use crate::model::{NodeId, Tree};

/// The elements with records in them, in the tree of one output file.
pub(super) struct Groups<'d> {
    pub part: &'d Part,
    pub tree: &'d Tree,
    by_shell: HashMap<u32, &'d Group>,
    /// Those whose records are all rejected. None stands for the whole file.
    rejected: HashSet<Option<u32>>,
}

impl<'d> Groups<'d> {
    pub(super) fn new(part: &'d Part, tree: &'d Tree, groups: &'d [Group]) -> Self {
        let by_shell = groups.iter().map(|group| (group.shell, group)).collect();
        Self { part, tree, by_shell, rejected: HashSet::new() }
    }

    fn nearest(&self, node: NodeId) -> Option<&'d Group> {
        self.by_shell.get(&self.tree.shell(group_of(self.tree, node))?).copied()
    }

    pub(super) fn is_repeated(&self, node: NodeId) -> bool {
        self.nearest(node).is_some_and(|group| group.is_repeated)
    }

    /// Those of the nearest group.
    pub(super) fn records(&self, node: NodeId) -> &'d [u32] {
        self.nearest(node).map_or(&self.part.records, |group| &self.part.records[group.records.clone()])
    }

    /// Whether the node lies in a group below the root that is rejected.
    pub(super) fn is_rejected(&self, node: NodeId) -> bool {
        let around = self.tree.ancestors(node).chain([node]);
        let below_root = around.filter(|&above| self.tree.parent(above) != Some(NodeId::DOCUMENT));
        !self.rejected.is_empty()
            && below_root.filter_map(|above| self.tree.shell(above)).any(|shell| self.rejected.contains(&Some(shell)))
    }

    /// Reports a violation. An error rejects the record that the node lies in, or else those of the nearest group.
    pub(super) fn reject_at(&mut self, node: NodeId, note: Note, causes: &mut Causes, ledger: &mut Ledger) {
        if let Some(record) = note.record.or_else(|| record_of(self.tree, node)) {
            ledger.add(Note { record: Some(record), ..note });
        } else if let Some(cause) = causes.report(note, self.is_repeated(node), ledger)
            && self.rejected.insert(self.nearest(node).map(|group| group.shell))
        {
            for &record in self.records(node) {
                ledger.reject(record, cause);
            }
        }
    }
}
