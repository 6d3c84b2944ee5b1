//! A content model as an automaton. Its positions are the *leaves* (elements and wildcards), and it counts repeats, so
//! that `maxOccurs="999999"` costs no more than `2`. The moves from a position are worked out when first needed.

use std::sync::OnceLock;

use crate::model::{Name, Symbol};
use crate::validate::xsd::model::{
    Compositor, ElementId, Model, Particle, Process, Term, TypeId, UNBOUNDED, UNDECLARED, Wildcard,
};

/// Among more names than this, a binary search is faster than a scan.
const MAX_SHORTCUTS: usize = 16;

/// What took a child.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::validate::xsd) enum Matched {
    Element(ElementId),
    Wildcard(Process),
}

pub(in crate::validate::xsd) struct Automaton {
    pub type_id: TypeId,
    /// The particles, each before its members. The first is the whole content.
    pub(super) nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    /// Whether the content is an `xs:all`, whose state is how often each leaf was seen.
    pub(super) is_all: bool,
    /// In XSD 1.1, a child that a declaration takes cannot also go to a wildcard.
    pub(super) prefers_declarations: bool,
    pub(super) open: Option<Open>,
    /// The moves from the start, then those from each leaf.
    follows: Vec<OnceLock<Follow>>,
    /// Every name that a leaf declares, sorted by [`sort_key`].
    declared: Vec<Named>,
    wildcards: Vec<u32>,
}

/// Open content. Its leaf is the last, and lies outside the tree of particles.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub leaf: u32,
    pub is_suffix: bool,
}

pub(super) struct Node {
    parent: Option<usize>,
    /// Zero also when a repeat may be empty.
    pub min: u32,
    pub max: u32,
    pub shape: Shape,
    /// How many counters this node and those around it have.
    counters: usize,
}

impl Node {
    fn is_counted(&self) -> bool {
        self.min > 1 || (self.max > 1 && self.max != UNBOUNDED)
    }
}

pub(super) enum Shape {
    Leaf(u32),
    Group(Compositor, Vec<usize>),
}

pub(super) struct Leaf {
    pub node: usize,
    pub test: Test,
    /// The least and the most repeats for each of its counters, outermost first.
    pub bounds: Vec<(u32, u32)>,
}

pub(super) enum Test {
    /// The declared element, and all that can stand for it.
    Elements(ElementId, Vec<(Name, ElementId)>),
    Any(Wildcard),
}

impl Leaf {
    pub(super) fn takes(&self, name: Name) -> bool {
        match &self.test {
            Test::Elements(_, names) => names.iter().any(|(own, _)| own.is(name)),
            Test::Any(wildcard) => wildcard.allows(name),
        }
    }

    /// Any one name that it takes.
    pub(super) fn sample(&self) -> Option<Name> {
        match &self.test {
            Test::Elements(_, names) => names.first().map(|&(name, _)| name),
            Test::Any(wildcard) => wildcard.sample().map(|namespace| Name::new(namespace.as_str(), "", UNDECLARED)),
        }
    }
}

/// A way on to a leaf.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub leaf: u32,
    /// The counters that go on. The groups of the others are left, so each must have reached its least.
    pub kept: usize,
    /// Whether the last one that goes on counts another repeat.
    pub repeats: bool,
}

/// A declared name, and the position of the leaf or the move that takes it.
struct Named {
    key: usize,
    namespace: Symbol,
    element: ElementId,
    at: u32,
}

pub(super) struct Follow {
    /// In the order of the schema.
    pub moves: Vec<Move>,
    pub can_end: bool,
    named: Vec<Named>,
    wild: Vec<Move>,
    /// Each name with its position and element, if there are few and neither a counter nor a wildcard has a say.
    pub shortcuts: Vec<(Name, u32, ElementId)>,
}

/// Interned texts are equal when their addresses are.
#[inline]
fn sort_key(name: Name) -> usize {
    name.local().as_str().as_ptr().addr()
}

#[inline]
fn entries_for(sorted: &[Named], name: Name) -> impl Iterator<Item = &Named> {
    let key = sort_key(name);
    let same_local =
        sorted[sorted.partition_point(|entry| entry.key < key)..].iter().take_while(move |entry| entry.key == key);
    same_local.filter(move |entry| entry.namespace == name.namespace())
}

impl Automaton {
    pub(in crate::validate::xsd) fn new(model: &Model, type_id: TypeId) -> Self {
        let (nodes, leaves, follows, declared, wildcards) = Default::default();
        let mut automaton = Self {
            type_id,
            nodes,
            leaves,
            is_all: false,
            prefers_declarations: model.version.is_1_1(),
            open: None,
            follows,
            declared,
            wildcards,
        };
        let nothing =
            Particle { documentation: None, min: 1, max: 1, term: Term::Group(Compositor::Sequence, [].into()) };
        automaton.add(model, model[type_id].particle.as_ref().unwrap_or(&nothing), None);
        if let Some(open) = &model[type_id].open_content {
            automaton.open = Some(Open { leaf: automaton.leaves.len() as u32, is_suffix: open.is_suffix });
            automaton.add(
                model,
                &Particle { min: 0, max: UNBOUNDED, term: Term::Any(open.wildcard.clone()), documentation: None },
                None,
            );
        }
        automaton.refuse_siblings(model);
        for at in 0..automaton.nodes.len() {
            let outer = automaton.nodes[at].parent.map_or(0, |parent| automaton.nodes[parent].counters);
            automaton.nodes[at].counters = outer + usize::from(automaton.nodes[at].is_counted());
        }
        for leaf in &mut automaton.leaves {
            let nodes = &automaton.nodes;
            let around =
                std::iter::successors(Some(&nodes[leaf.node]), |node| node.parent.map(|parent| &nodes[parent]));
            leaf.bounds = around.filter(|node| node.is_counted()).map(|node| (node.min, node.max)).collect();
            leaf.bounds.reverse();
        }
        let all = 0..automaton.leaves.len() as u32;
        automaton.follows.resize_with(all.len() + 1, OnceLock::new);
        automaton.declared = automaton.named(all.clone());
        automaton.wildcards = all.filter(|&leaf| automaton.wildcard(leaf).is_some()).collect();
        automaton
    }

    fn add(&mut self, model: &Model, particle: &Particle, parent: Option<usize>) -> usize {
        let (node, leaf) = (self.nodes.len(), self.leaves.len() as u32);
        self.nodes.push(Node { parent, min: particle.min, max: particle.max, shape: Shape::Leaf(leaf), counters: 0 });
        let test = match &particle.term {
            Term::Element(id) => Test::Elements(*id, model.stand_ins(*id).map(|id| (model[id].name, id)).collect()),
            Term::Any(wildcard) => Test::Any(wildcard.clone()),
            Term::Group(compositor, members) => {
                let members: Vec<usize> = members.iter().map(|member| self.add(model, member, Some(node))).collect();
                let optional = members.iter().filter(|&&member| self.nodes[member].min == 0).count();
                let is_choice = *compositor == Compositor::Choice && (model.version.is_1_1() || !members.is_empty());
                let may_be_empty = if is_choice { optional > 0 } else { optional == members.len() };
                if may_be_empty {
                    self.nodes[node].min = 0;
                }
                self.is_all |= *compositor == Compositor::All && !members.is_empty();
                self.nodes[node].shape = Shape::Group(*compositor, members);
                return node;
            }
        };
        self.leaves.push(Leaf { node, test, bounds: Vec::new() });
        node
    }

    /// Gives `##definedSibling` its meaning.
    fn refuse_siblings(&mut self, model: &Model) {
        let mut heads = Vec::new();
        for leaf in &self.leaves {
            if let Test::Elements(head, _) = leaf.test {
                heads.push(head);
            }
        }
        let siblings = || heads.iter().flat_map(|head| std::iter::once(head).chain(&model[*head].substitutes));
        for leaf in &mut self.leaves {
            if let Test::Any(wildcard) = &mut leaf.test {
                *wildcard = wildcard.among(siblings().map(|&id| model[id].name));
            }
        }
    }

    /// Whether a particle that takes this name, or a group around it, may occur more than once.
    pub(in crate::validate::xsd) fn may_repeat(&self, name: Name) -> bool {
        let around =
            |leaf: &Leaf| std::iter::successors(Some(&self.nodes[leaf.node]), |node| Some(&self.nodes[node.parent?]));
        self.leaves.iter().filter(|leaf| leaf.takes(name)).flat_map(around).any(|node| node.max > 1)
    }

    pub(super) fn leaf(&self, leaf: u32) -> &Leaf {
        &self.leaves[leaf as usize]
    }

    pub(super) fn wildcard(&self, leaf: u32) -> Option<&Wildcard> {
        match &self.leaf(leaf).test {
            Test::Any(wildcard) => Some(wildcard),
            Test::Elements(..) => None,
        }
    }

    fn named(&self, leaves: impl Iterator<Item = u32>) -> Vec<Named> {
        let mut named = Vec::new();
        for (at, leaf) in (0..).zip(leaves) {
            if let Test::Elements(_, names) = &self.leaf(leaf).test {
                let entry = |&(name, element)| Named { key: sort_key(name), namespace: name.namespace(), element, at };
                named.extend(names.iter().map(entry));
            }
        }
        named.sort_by_key(|entry| entry.key);
        named
    }

    /// The moves from a position: 0 is the start, and a leaf's is its number plus one.
    #[inline]
    pub(super) fn follow(&self, position: u32) -> &Follow {
        self.follows[position as usize].get_or_init(|| self.work_out_follow(position))
    }

    fn work_out_follow(&self, position: u32) -> Follow {
        let mut moves = Vec::new();
        let can_end = match position.checked_sub(1) {
            Some(leaf) => self.add_moves_after(self.leaf(leaf).node, &mut moves),
            None => self.add_moves_into(0, 0, false, &mut moves),
        };
        moves.sort_unstable();
        moves.dedup();
        let wild = moves.iter().copied().filter(|way| self.wildcard(way.leaf).is_some()).collect();
        Follow {
            named: self.named(moves.iter().map(|way| way.leaf)),
            shortcuts: self.shortcuts(position, &moves).unwrap_or_default(),
            wild,
            moves,
            can_end,
        }
    }

    fn shortcuts(&self, position: u32, moves: &[Move]) -> Option<Vec<(Name, u32, ElementId)>> {
        let is_counted = |leaf: u32| !self.leaf(leaf).bounds.is_empty();
        if self.is_all || position.checked_sub(1).is_some_and(is_counted) {
            return None;
        }
        let mut shortcuts: Vec<(Name, u32, ElementId)> = Vec::new();
        for way in moves {
            let Test::Elements(_, names) = &self.leaf(way.leaf).test else { return None };
            for &(name, element) in names {
                if is_counted(way.leaf)
                    || shortcuts.len() == MAX_SHORTCUTS
                    || shortcuts.iter().any(|(other, ..)| *other == name)
                {
                    return None;
                }
                shortcuts.push((name, way.leaf + 1, element));
            }
        }
        Some(shortcuts)
    }

    /// Adds the moves to the leaves with which `node` can begin, and tells whether it may be left out.
    fn add_moves_into(&self, node: usize, kept: usize, repeats: bool, moves: &mut Vec<Move>) -> bool {
        match &self.nodes[node].shape {
            &Shape::Leaf(leaf) => moves.push(Move { leaf, kept, repeats }),
            Shape::Group(compositor, members) => {
                for &member in members {
                    if !self.add_moves_into(member, kept, repeats, moves) && *compositor == Compositor::Sequence {
                        break;
                    }
                }
            }
        }
        self.nodes[node].min == 0
    }

    /// Adds the moves from the end of `node`, and tells whether the content can end there.
    fn add_moves_after(&self, node: usize, moves: &mut Vec<Move>) -> bool {
        let own = &self.nodes[node];
        if own.max > 1 {
            self.add_moves_into(node, own.counters, own.is_counted(), moves);
        }
        let Some(parent) = own.parent else { return true };
        if let Shape::Group(Compositor::Sequence, members) = &self.nodes[parent].shape {
            let mut later = members.iter().filter(|&&member| member > node);
            if !later.all(|&member| self.add_moves_into(member, self.nodes[parent].counters, false, moves)) {
                return false;
            }
        }
        self.add_moves_after(parent, moves)
    }

    /// The moves from a position that take `name`, whatever the counters say. Declarations come before wildcards.
    #[inline]
    pub(super) fn moves_on(&self, position: u32, name: Name) -> impl Iterator<Item = (Move, Matched)> {
        let follow = self.follow(position);
        let named = entries_for(&follow.named, name)
            .map(|entry| (follow.moves[entry.at as usize], Matched::Element(entry.element)));
        named.chain(follow.wild.iter().filter_map(move |&way| Some((way, self.wildcard_match(way.leaf, name)?))))
    }

    pub(super) fn wildcard_match(&self, leaf: u32, name: Name) -> Option<Matched> {
        self.wildcard(leaf).filter(|wildcard| wildcard.allows(name)).map(|wildcard| Matched::Wildcard(wildcard.process))
    }

    /// The leaves that declare `name`.
    pub(super) fn leaves_for(&self, name: Name) -> impl Iterator<Item = u32> {
        entries_for(&self.declared, name).map(|entry| entry.at)
    }

    /// All that takes `name` at one place or another. Declarations come before wildcards.
    #[inline]
    pub(in crate::validate::xsd) fn matches(&self, name: Name) -> impl Iterator<Item = Matched> {
        let named = entries_for(&self.declared, name).map(|entry| Matched::Element(entry.element));
        named.chain(self.wildcards.iter().filter_map(move |&leaf| self.wildcard_match(leaf, name)))
    }

    /// Whether a wildcard takes `name` at one place, and something that validates it differently at another.
    pub(in crate::validate::xsd) fn is_contested(&self, name: Name) -> bool {
        let mut by_wildcards = self.wildcards.iter().filter_map(|&leaf| self.wildcard_match(leaf, name));
        by_wildcards.next().is_some_and(|first| self.matches(name).any(|other| other != first))
    }

    /// The elements that it declares, and their substitutes, in the order of the schema.
    pub(in crate::validate::xsd) fn elements(&self) -> impl Iterator<Item = (Name, ElementId)> {
        self.leaves.iter().flat_map(|leaf| match &leaf.test {
            Test::Elements(_, names) => names.iter().copied(),
            Test::Any(_) => [].iter().copied(),
        })
    }

    pub(in crate::validate::xsd) fn has_wildcard(&self) -> bool {
        !self.wildcards.is_empty()
    }

    /// Whether it has no place for any child.
    pub(in crate::validate::xsd) fn is_empty(&self) -> bool {
        self.leaves.is_empty()
    }
}
