//! The path of a node, as findings show it.

use std::cell::OnceCell;
use std::fmt::Write;

use hashbrown::HashMap;

use super::{NodeId, NodeKind, Tree};

/// Which steps of a path say their position among siblings of the same name, as in `sale[2]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// For generated XML, where positions change as records are rejected.
    None,
    /// For a tree that lacks the siblings of its shells and records.
    InsideRecords,
    All,
}

/// Spells the paths of one tree's nodes.
pub(crate) struct Paths<'t> {
    tree: &'t Tree,
    numbering: Numbering,
    /// By node; 0 for an only child of its name. Worked out for the whole tree when the first is needed.
    positions: OnceCell<Vec<u32>>,
}

impl<'t> Paths<'t> {
    pub(crate) fn new(tree: &'t Tree, numbering: Numbering) -> Self {
        Self { tree, numbering, positions: OnceCell::new() }
    }

    pub(crate) fn tree(&self) -> &'t Tree {
        self.tree
    }

    pub(crate) fn of(&self, node: NodeId) -> String {
        let mut steps: Vec<NodeId> = std::iter::once(node).chain(self.tree.ancestors(node)).collect();
        steps.reverse();
        let mut path = String::new();
        for step in steps {
            let name = self.tree.name(step);
            match self.tree.kind(step) {
                NodeKind::Attribute => _ = write!(path, "/@{name}"),
                NodeKind::Element => self.push_step(&mut path, step, 0),
                _ => {}
            }
        }
        path
    }

    /// The path of the record with this number, which `gap` stands for among others.
    pub(crate) fn of_record(&self, gap: NodeId, record: u32) -> String {
        let mut path = self.tree.parent(gap).map(|parent| self.of(parent)).unwrap_or_default();
        let is_gap = self.tree.kind(gap) == NodeKind::Gap;
        self.push_step(&mut path, gap, if is_gap { record - self.tree.gap_records(gap).start } else { 0 });
        path
    }

    fn push_step(&self, path: &mut String, step: NodeId, further: u32) {
        let _ = write!(path, "/{}", self.tree.name(step));
        let is_plain = self.tree.shell(step).is_none() && self.tree.record(step).is_none();
        if self.numbering == Numbering::All || (self.numbering == Numbering::InsideRecords && is_plain) {
            let position = self.positions.get_or_init(|| positions(self.tree))[step.index()];
            if position > 0 {
                let _ = write!(path, "[{}]", position + further);
            }
        }
    }
}

fn positions(tree: &Tree) -> Vec<u32> {
    let mut positions = vec![0; tree.len()];
    let mut seen = HashMap::new();
    for parent in tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element) {
        for child in tree.members(parent) {
            let count = match tree.kind(child) {
                NodeKind::Element => 1,
                NodeKind::Gap => tree.gap_records(child).len() as u32,
                _ => continue,
            };
            let (first, total) =
                seen.entry((tree.name(child).local(), tree.name(child).namespace())).or_insert((child, 0));
            positions[child.index()] = if *total > 0 { *total + 1 } else { 0 };
            *total += count;
            if *total > 1 {
                positions[first.index()] = 1;
            }
        }
        if !seen.is_empty() {
            seen.clear();
        }
    }
    positions
}
