//! The path of a node, as findings show it.

use std::cell::RefCell;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{NodeId, NodeKind, Symbol, Tree};
use crate::model::finding::StepNamespaces;

/// Which steps of a path say their position among siblings of the same name, as in `sale[2]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// For generated XML, where positions change as records are rejected.
    None,
    /// For a tree that lacks the siblings of its stubs and records.
    InsideRecords,
    All,
}

/// Spells the paths of one tree's nodes.
pub(crate) struct Paths<'t> {
    tree: &'t Tree,
    numbering: Numbering,
    positions: RefCell<Positions>,
    /// Interning takes a lock that all workers share, so each list of namespaces is interned once.
    namespaces: RefCell<HashMap<SmallVec<[Symbol; 8]>, StepNamespaces>>,
}

impl<'t> Paths<'t> {
    pub(crate) fn new(tree: &'t Tree, numbering: Numbering) -> Self {
        Self { tree, numbering, positions: RefCell::default(), namespaces: RefCell::default() }
    }

    pub(crate) fn tree(&self) -> &'t Tree {
        self.tree
    }

    pub(crate) fn of(&self, node: NodeId) -> String {
        let mut steps: SmallVec<[NodeId; 16]> = std::iter::once(node).chain(self.tree.ancestors(node)).collect();
        steps.reverse();
        let mut path =
            String::with_capacity(steps.iter().map(|&step| self.tree.name(step).qualified().len() + 2).sum());
        for step in steps {
            let name = self.tree.name(step);
            match self.tree.kind(step) {
                NodeKind::Attribute => path.extend(["/@", name.qualified()]),
                NodeKind::Element => self.push_step(&mut path, step, 0),
                _ => {}
            }
        }
        path
    }

    /// The namespaces of the steps in [`Self::of`].
    pub(crate) fn namespaces(&self, node: NodeId) -> StepNamespaces {
        let is_step = |&step: &NodeId| matches!(self.tree.kind(step), NodeKind::Element | NodeKind::Attribute);
        self.namespaces_of(std::iter::once(node).chain(self.tree.ancestors(node)).filter(is_step))
    }

    /// The namespaces of the steps in [`Self::of_record`].
    pub(crate) fn namespaces_of_record(&self, placeholder: NodeId) -> StepNamespaces {
        self.namespaces_of(
            std::iter::once(placeholder)
                .chain(self.tree.ancestors(placeholder))
                .filter(|&step| step != NodeId::DOCUMENT),
        )
    }

    fn namespaces_of(&self, upwards: impl Iterator<Item = NodeId>) -> StepNamespaces {
        let upwards = upwards.map(|step| self.tree.name(step).namespace()).collect();
        *self.namespaces.borrow_mut().entry(upwards).or_insert_with_key(|upwards| {
            let steps = upwards.iter().rev().map(|namespace| namespace.as_str());
            StepNamespaces::new(steps, |text| Symbol::of_data(text).as_str())
        })
    }

    /// The path of the record with this number, which `placeholder` stands for among others.
    pub(crate) fn of_record(&self, placeholder: NodeId, record: u32) -> String {
        let mut path = self.tree.parent(placeholder).map(|parent| self.of(parent)).unwrap_or_default();
        let is_placeholder = self.tree.kind(placeholder) == NodeKind::Placeholder;
        self.push_step(
            &mut path,
            placeholder,
            if is_placeholder { record - self.tree.placeholder_records(placeholder).start } else { 0 },
        );
        path
    }

    fn push_step(&self, path: &mut String, step: NodeId, further: u32) {
        path.extend(["/", self.tree.name(step).qualified()]);
        let is_plain = self.tree.stub(step).is_none() && self.tree.record(step).is_none();
        if self.numbering == Numbering::All || (self.numbering == Numbering::InsideRecords && is_plain) {
            let position = self.positions.borrow_mut().of(self.tree, step);
            if position > 0 {
                path.extend(["[", itoa::Buffer::new().format(position + further), "]"]);
            }
        }
    }
}

/// Works out the positions of all children of a parent when the first is needed.
#[derive(Default)]
struct Positions {
    /// The position of each node. It is 0 if no sibling has the same name.
    known: Vec<Option<u32>>,
    /// For each name among the children so far, the first that has it and how many do.
    seen: HashMap<(Symbol, Symbol), (NodeId, u32)>,
}

impl Positions {
    fn of(&mut self, tree: &Tree, node: NodeId) -> u32 {
        self.known.resize(tree.len(), None);
        if let (None, Some(parent)) = (self.known[node.index()], tree.parent(node)) {
            self.count_children(tree, parent);
        }
        self.known[node.index()].unwrap_or(0)
    }

    fn count_children(&mut self, tree: &Tree, parent: NodeId) {
        let Self { known, seen } = self;
        for child in tree.members(parent) {
            let count = match tree.kind(child) {
                NodeKind::Element => 1,
                NodeKind::Placeholder => tree.placeholder_records(child).len() as u32,
                _ => continue,
            };
            let (first, total) =
                seen.entry((tree.name(child).local(), tree.name(child).namespace())).or_insert((child, 0));
            known[child.index()] = Some(if *total > 0 { *total + 1 } else { 0 });
            *total += count;
            if *total > 1 {
                known[first.index()] = Some(1);
            }
        }
        seen.clear();
    }
}
