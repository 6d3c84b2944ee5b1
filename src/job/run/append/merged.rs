//! Builds one tree to validate: the existing document with this run's additions and totals in it.
//!
//! Where the two documents have only digests of their records, the merged one has placeholders.

use hashbrown::{HashMap, HashSet};

use super::existing::Existing;
use super::pairing::Pairing;
use super::places::Anchor;
use crate::engine::validation::records_in;
use crate::model::{Name, NodeId, NodeKind, OutOfReach, Step, Tree, Visit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Old(NodeId),
    New(NodeId),
}

pub(super) struct Merged {
    /// Its records and stubs are numbered anew. Of the records in placeholders, the existing ones come first.
    pub tree: Tree,
    /// Where each node comes from.
    sources: Vec<Source>,
    /// For each new node, its copy or the copy of the existing node that it matches.
    of_new: Vec<Option<NodeId>>,
    /// For each existing element or attribute that has one, the new node that matches it.
    matched: HashMap<NodeId, NodeId>,
    /// For each record of this tree, the record of the run that it is or that was merged into it.
    pub owners: Vec<Option<u32>>,
    /// For each record of this tree, its placeholder. Empty if the tree holds the records.
    pub placeholders: Vec<NodeId>,
}

struct Merger<'a> {
    old: &'a Tree,
    new: &'a Tree,
    pairing: &'a Pairing<'a>,
    totals: &'a HashMap<NodeId, String>,
    /// The nodes that contain a match, a total or an addition. All other elements are copied as they are.
    touched: HashSet<Source>,
    leaves_placeholders: bool,
    /// A digest was not enough.
    is_out_of_reach: bool,
    merged: Merged,
}

impl Merged {
    /// `totals` has the texts that replace those of new nodes and of the existing nodes that they match.
    pub(super) fn new(
        existing: &Existing<'_>,
        new: &Tree,
        pairing: &Pairing<'_>,
        totals: &HashMap<NodeId, String>,
    ) -> Result<Self, OutOfReach> {
        let old = existing.tree();
        let leaves_placeholders = existing.digest.is_some();
        let in_placeholders = if leaves_placeholders { existing.envelope.records() as usize } else { 0 };
        let mut merged = Self {
            tree: Tree::with_room_for(old, new),
            sources: Vec::with_capacity(old.len() + new.len()),
            of_new: vec![None; new.len()],
            matched: pairing.matched.iter().map(|(&new, &old)| (old, new)).collect(),
            owners: vec![None; in_placeholders],
            placeholders: vec![NodeId::DOCUMENT; in_placeholders],
        };
        merged.sources.push(Source::Old(NodeId::DOCUMENT));
        let parents = pairing.additions.keys().map(|anchor| anchor.parent(old));
        let of_old = pairing.matched.values().chain(pairing.attributes.keys()).copied().chain(parents);
        let of_old = of_old.flat_map(|node| old.ancestors(node).chain([node])).map(Source::Old);
        let of_new = totals.keys().flat_map(|&node| new.ancestors(node).chain([node])).map(Source::New);
        let touched = of_old.chain(of_new).collect();
        let mut merger =
            Merger { old, new, pairing, totals, touched, leaves_placeholders, is_out_of_reach: false, merged };
        old.walk(NodeId::DOCUMENT, |step| merger.copy_old(step));
        merger.merged.number(old, new);
        if merger.is_out_of_reach { Err(OutOfReach) } else { Ok(merger.merged) }
    }

    pub(super) fn source(&self, node: NodeId) -> Source {
        self.sources[node.index()]
    }

    pub(super) fn of_new(&self, new: NodeId) -> Option<NodeId> {
        self.of_new[new.index()]
    }

    /// The new node that this one is a copy of, or that matches it.
    pub(super) fn counterpart(&self, node: NodeId) -> Option<NodeId> {
        match self.source(node) {
            Source::New(new) => Some(new),
            Source::Old(old) => self.matched.get(&old).copied(),
        }
    }

    fn number(&mut self, old: &Tree, new: &Tree) {
        let Self { tree, sources, .. } = self;
        // An existing stub has one number whatever is added, so that the scopes of its keys stay the same.
        let number = |stub: NodeId| match sources[stub.index()] {
            Source::Old(node) => node.index() as u32,
            Source::New(node) => (old.len() + node.index()) as u32,
        };
        for node in tree.subtree(NodeId::DOCUMENT).skip(1) {
            if tree.stub(node).is_some() {
                tree.mark_stub(node, number(node));
            } else if tree.record(node).is_none() && tree.kind(node) != NodeKind::Placeholder {
                continue;
            }
            let mut inner = node;
            while let Some(above) = tree.parent(inner).filter(|&above| tree.stub(above).is_none()) {
                tree.mark_stub(above, number(above));
                inner = above;
            }
        }
        for (node, _) in records_in(&self.tree, NodeId::DOCUMENT).collect::<Vec<_>>() {
            self.tree.mark_record(node, self.owners.len() as u32);
            self.owners.push(self.counterpart(node).and_then(|node| new.record(node)));
        }
    }
}

impl Merger<'_> {
    fn copy_old(&mut self, step: Step) -> Visit {
        let old = self.old;
        let node = match step {
            Step::Enter(node) => node,
            Step::Leave(node) => {
                self.merged.tree.close();
                self.add(Anchor::After(node));
                return Visit::Past;
            }
        };
        match old.kind(node) {
            NodeKind::Element
                if let Some(record) = old.record(node)
                    && self.leaves_placeholders =>
            {
                self.merged.placeholders[record as usize] =
                    self.add_placeholder(old.name(node), record, Source::Old(node));
                self.add(Anchor::After(node));
                return Visit::Past;
            }
            NodeKind::Element if self.stays_as_it_is(old, node, Source::Old(node)) => {
                self.merged.tree.copy_subtree(old, node);
                self.merged.sources.extend(old.subtree(node).map(Source::Old));
                self.add(Anchor::After(node));
                return Visit::Past;
            }
            NodeKind::Element => {
                self.copy(Source::Old(node));
                let in_tag = |&member: &NodeId| matches!(old.kind(member), NodeKind::Namespace | NodeKind::Attribute);
                for member in old.members(node).take_while(in_tag) {
                    self.copy(Source::Old(member));
                }
                for &new in self.pairing.attributes.get(&node).into_iter().flatten() {
                    self.copy(Source::New(new));
                }
                self.restate(Source::Old(node));
                self.add(Anchor::First(node));
            }
            NodeKind::Document | NodeKind::Namespace | NodeKind::Attribute => {}
            _ => self.copy(Source::Old(node)),
        }
        Visit::Inside
    }

    fn stays_as_it_is(&self, tree: &Tree, element: NodeId, source: Source) -> bool {
        !(self.touched.contains(&source) || (self.leaves_placeholders && tree.stub(element).is_some()))
    }

    fn add_placeholder(&mut self, name: Name, record: u32, source: Source) -> NodeId {
        let Merged { tree, sources, .. } = &mut self.merged;
        tree.add_placeholder(name, record..record + 1);
        sources.resize(tree.len(), source);
        tree.subtree(NodeId::DOCUMENT).next_back().unwrap_or(NodeId::DOCUMENT)
    }

    fn counterpart_of(&self, source: Source) -> Option<NodeId> {
        match source {
            Source::New(new) => Some(new),
            Source::Old(old) => self.merged.matched.get(&old).copied(),
        }
    }

    fn total(&self, source: Source) -> Option<&String> {
        if self.totals.is_empty() { None } else { self.totals.get(&self.counterpart_of(source)?) }
    }

    /// Copies one node, without its attributes and children.
    fn copy(&mut self, source: Source) {
        let (from, node, parent) = match source {
            Source::Old(node) => (self.old, node, self.old.parent(node).map(Source::Old)),
            Source::New(node) => (self.new, node, self.new.parent(node).map(Source::New)),
        };
        let before = self.merged.tree.len();
        match from.kind(node) {
            NodeKind::Text if parent.is_some_and(|parent| self.total(parent).is_some()) => {}
            NodeKind::Attribute if let Some(text) = self.total(source).cloned() => {
                self.merged.tree.add_value(NodeKind::Attribute, from.name(node), &text, from.origin(node));
            }
            _ => self.merged.tree.copy_node(from, node),
        }
        if self.merged.tree.len() > before {
            if let Some(new) = self.counterpart_of(source) {
                self.merged.of_new[new.index()] = self.merged.tree.subtree(NodeId::DOCUMENT).next_back();
            }
            self.merged.sources.push(source);
        }
    }

    /// Gives the open element its total, if it is one.
    fn restate(&mut self, element: Source) {
        let Some(text) = self.total(element).cloned() else { return };
        let tree = &mut self.merged.tree;
        tree.add_text(&text, tree.origin(tree.current()));
        self.merged.sources.resize(tree.len(), element);
    }

    fn add(&mut self, anchor: Anchor) {
        let new = self.new;
        let pairing = self.pairing;
        for &top in pairing.additions.get(&anchor).into_iter().flatten() {
            let declarations = self.lacking_declarations(top);
            if !declarations.is_empty() {
                self.touched.insert(Source::New(top));
            }
            new.walk(top, |step| {
                match step {
                    Step::Enter(node) if self.leaves_placeholders && new.record(node).is_some() => {
                        let placeholder =
                            self.add_placeholder(new.name(node), self.merged.owners.len() as u32, Source::New(node));
                        self.merged.placeholders.push(placeholder);
                        self.merged.owners.push(new.record(node));
                        return Visit::Past;
                    }
                    Step::Enter(node)
                        if new.kind(node) == NodeKind::Element && self.stays_as_it_is(new, node, Source::New(node)) =>
                    {
                        self.add_as_it_is(node);
                        return Visit::Past;
                    }
                    Step::Enter(node) => self.copy(Source::New(node)),
                    Step::Leave(node) => {
                        self.restate(Source::New(node));
                        self.merged.tree.close();
                    }
                }
                if matches!(step, Step::Enter(node) if node == top) {
                    for &declaration in declarations.iter() {
                        self.merged.tree.declare(declaration);
                    }
                    self.merged.sources.resize(self.merged.tree.len(), Source::New(top));
                }
                Visit::Inside
            });
        }
    }

    fn add_as_it_is(&mut self, element: NodeId) {
        let Merged { tree, sources, of_new, .. } = &mut self.merged;
        let new = self.new;
        let copy = tree.next_id();
        tree.copy_subtree(new, element);
        sources.extend(new.subtree(element).map(Source::New));
        for (node, copy) in new.subtree(element).zip(tree.subtree(copy)) {
            of_new[node.index()] = Some(copy);
        }
    }

    /// The namespace declarations that a new element inherits and uses, but that its parent in the existing document
    /// lacks.
    fn lacking_declarations(&mut self, top: NodeId) -> Vec<Name> {
        let new = self.new;
        let tree = &self.merged.tree;
        let mut prefixes: HashSet<_> = new.declarations(top).map(Name::prefix).collect();
        let around = new.ancestors(top).flat_map(|above| new.declarations(above)).chain([Name::NONE]);
        let differs = |declared: &Name| {
            let bound = tree.namespace_of(tree.current(), declared.prefix().as_str());
            bound.unwrap_or(Name::NONE.namespace()) != declared.namespace()
        };
        let is_used = |declared: &Name| {
            // A value can be a name too, as that of xsi:type is.
            let start = format!("{}:", declared.prefix());
            new.subtree(top).any(|node| match new.kind(node) {
                NodeKind::Element => new.name(node).prefix() == declared.prefix(),
                NodeKind::Attribute if declared.prefix().is_empty() => new.name(node).local().as_str() == "type",
                NodeKind::Attribute => new.name(node).prefix() == declared.prefix() || new.text(node).contains(&start),
                _ => !declared.prefix().is_empty() && new.text(node).contains(&start),
            })
        };
        let mut lacking: Vec<Name> =
            around.filter(|declared| prefixes.insert(declared.prefix())).filter(differs).collect();
        let has_digests = self.leaves_placeholders && new.record(top).or(new.stub(top)).is_some();
        self.is_out_of_reach |= has_digests && !lacking.is_empty();
        lacking.retain(is_used);
        lacking
    }
}
