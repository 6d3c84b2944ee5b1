//! The tree of everything that a schema allows under a root, with the nodes marked that go into the template.
//!
//! The tree is unfolded on demand. That of a schema such as UBL would not fit in memory, and a recursive one has no
//! end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use crate::error::Error;
use crate::model::{Name, Symbol};
use crate::scaffold::names::folded;
use crate::validate::xsd::outline::{Occurs, Part, PartKind, TypeKey, Usage, Value};
use crate::validate::xsd::{Declaration, Documentation, Schema};

/// The greatest depth that a template may have.
pub(super) const MAX_DEPTH: usize = 100;
const MAX_WRITTEN: usize = 20_000;

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

/// An element or an attribute at one place.
#[derive(Clone)]
pub(super) struct Node<'s> {
    pub name: Name,
    /// The local name, folded for comparing.
    pub key: &'static str,
    /// `None` for an attribute.
    pub usage: Option<Usage<'s>>,
    pub value: Option<Value<'s>>,
    pub documentation: Option<&'s Documentation>,
    /// The parent can do without it, though perhaps only by taking another branch.
    pub is_optional: bool,
    pub occurs: Occurs,
    pub parent: Option<NodeId>,
    pub depth: usize,
    /// How many nodes on the path from the root to this one are optional.
    pub optional_depth: usize,
    pub is_written: bool,
    /// Its content, and the first of the nodes that were made from it, once it is unfolded.
    inner: Option<(Rc<Content<'s>>, NodeId)>,
}

/// What the elements of one type hold.
pub(super) struct Content<'s> {
    /// The attributes, then the children.
    pub members: Vec<Node<'s>>,
    layout: Layout,
}

/// How children go together.
pub(super) struct Layout {
    pub is_optional: bool,
    /// Positions among the members of the parent.
    pub members: Range<usize>,
    pub kind: LayoutKind,
}

pub(super) enum LayoutKind {
    Element,
    Any(String),
    Sequence(Vec<Layout>),
    Choice(Vec<Layout>),
}

pub(super) struct Outline<'s> {
    nodes: Vec<Node<'s>>,
    contents: HashMap<TypeKey, Rc<Content<'s>>>,
    /// Whether an element of a type can be complete with this many levels below it.
    completable: HashMap<(TypeKey, usize), bool>,
    written: usize,
}

impl<'s> Node<'s> {
    fn new(name: Name, usage: Option<Usage<'s>>, value: Option<Value<'s>>, is_optional: bool, occurs: Occurs) -> Self {
        let key = Symbol::new(&folded(name.local().as_str())).as_str();
        Self {
            name,
            key,
            usage,
            value,
            documentation: usage.and_then(|usage| usage.documentation),
            is_optional,
            occurs,
            parent: None,
            depth: 0,
            optional_depth: 0,
            is_written: false,
            inner: None,
        }
    }

    fn element(usage: Usage<'s>, is_optional: bool, occurs: Occurs) -> Self {
        Self::new(usage.declaration.name(), Some(usage), usage.declaration.value(), is_optional, occurs)
    }

    pub(super) fn takes_text(&self) -> bool {
        self.value.is_some() || self.usage.is_some_and(|usage| usage.declaration.is_mixed())
    }

    /// Whether it is text that the data decides. Text among declared children is left to the user.
    pub(super) fn is_value(&self) -> bool {
        match self.value {
            Some(value) => value.only().is_none(),
            None => self.takes_text() && self.usage.is_some_and(|own| own.declaration.children().next().is_none()),
        }
    }

    /// Whether it can be a loop, and is more than a value.
    pub(super) fn is_repeating_group(&self) -> bool {
        self.occurs.repeats() && self.value.is_none()
    }

    pub(super) fn type_key(&self) -> Option<TypeKey> {
        self.usage.map(|usage| usage.declaration.type_key())
    }
}

impl<'s> Content<'s> {
    fn of(declaration: Declaration<'s>) -> Self {
        let attributes = declaration.attributes().zip(declaration.attribute_values());
        let mut members: Vec<_> = attributes
            .map(|(own, (value, documentation))| Node {
                documentation,
                ..Node::new(own.name, None, Some(value), !own.required, Occurs::ONCE)
            })
            .collect();
        let nothing = Part { occurs: Occurs::ONCE, kind: PartKind::Sequence(Vec::new()) };
        let layout = lay_out(declaration.content().unwrap_or(nothing), false, false, &mut members);
        Self { members, layout }
    }
}

/// `is_optional` and `repeats` are what the groups around `part` allow it.
fn lay_out<'s>(part: Part<'s>, is_optional: bool, repeats: bool, members: &mut Vec<Node<'s>>) -> Layout {
    let (start, Occurs { min, max }) = (members.len(), part.occurs);
    let (is_optional, may_repeat) = (is_optional || min == 0, repeats || part.occurs.repeats());
    let kind = match part.kind {
        PartKind::Element(usage) => {
            members.push(Node::element(usage, is_optional, Occurs { min, max: if repeats { None } else { max } }));
            LayoutKind::Element
        }
        PartKind::Any(words) => LayoutKind::Any(words),
        PartKind::Sequence(parts) => {
            // A member repeats by itself only if no other must come with it.
            let required = parts.iter().filter(|part| part.occurs.min > 0).count();
            let member = |part: Part<'s>| {
                let is_alone = required == usize::from(part.occurs.min > 0);
                lay_out(part, is_optional, may_repeat && is_alone, members)
            };
            LayoutKind::Sequence(parts.into_iter().map(member).collect())
        }
        PartKind::Choice(parts) => {
            let is_optional = is_optional || parts.len() > 1;
            LayoutKind::Choice(parts.into_iter().map(|part| lay_out(part, is_optional, may_repeat, members)).collect())
        }
    };
    let can_be_empty = match &kind {
        LayoutKind::Sequence(parts) => parts.iter().all(|part| part.is_optional),
        LayoutKind::Choice(parts) => parts.iter().any(|part| part.is_optional),
        _ => false,
    };
    Layout { is_optional: min == 0 || can_be_empty, members: start..members.len(), kind }
}

impl<'s> std::ops::Index<NodeId> for Outline<'s> {
    type Output = Node<'s>;

    fn index(&self, id: NodeId) -> &Node<'s> {
        &self.nodes[id]
    }
}

impl<'s> Outline<'s> {
    pub(super) fn new(schema: &'s Schema, root: Name) -> Result<Self, Error> {
        let usage = schema.root(root).and_then(|declared| declared.usages().first().copied());
        let usage = usage.ok_or_else(|| Error::Usage(format!("the XSD has no type that {root} can have")))?;
        let nodes = vec![Node::element(usage, false, Occurs::ONCE)];
        Ok(Self { nodes, contents: HashMap::new(), completable: HashMap::new(), written: 0 })
    }

    pub(super) fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    /// The node and its ancestors, upwards.
    pub(super) fn ancestors_or_self(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// Whether `inner` is `outer` or lies in it.
    pub(super) fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        self.ancestors_or_self(inner).any(|step| step == outer)
    }

    /// Whether one of the two is the other, or lies in it.
    pub(super) fn are_nested(&self, one: NodeId, other: NodeId) -> bool {
        self.contains(one, other) || self.contains(other, one)
    }

    /// The nearest repeating group at or around a node, or else the root.
    pub(super) fn group_of(&self, id: NodeId) -> NodeId {
        self.ancestors_or_self(id).find(|&outer| self[outer].is_repeating_group()).unwrap_or(ROOT)
    }

    /// Like [`Self::group_of`], but a repeating value counts too.
    pub(super) fn loop_of(&self, id: NodeId) -> NodeId {
        self.ancestors_or_self(id).find(|&outer| self[outer].occurs.repeats()).unwrap_or(ROOT)
    }

    /// The repeating groups in an element that lie in no other one, the least optional and then the largest first.
    fn lists_in(&self, id: NodeId) -> Vec<NodeId> {
        let (mut waiting, mut lists): (Vec<_>, Vec<_>) = (self.members(id).collect(), Vec::new());
        while let Some(inner) = waiting.pop() {
            if self[inner].is_repeating_group() { lists.push(inner) } else { waiting.extend(self.members(inner)) }
        }
        lists.sort_by_key(|&list| (self[list].optional_depth, Reverse(self.members(list).len()), list));
        lists
    }

    /// The list that an element is there for, as an order is for its lines: the only required one, and no smaller than
    /// the others beside it.
    pub(super) fn required_list(&self, id: NodeId) -> Option<NodeId> {
        let lists = self.lists_in(id);
        let (&first, others) = lists.split_first()?;
        let is_required = |list: NodeId| self[list].optional_depth == self[id].optional_depth;
        let is_larger = |list: NodeId| {
            self[list].parent == self[first].parent && self.members(list).len() > self.members(first).len()
        };
        (is_required(first) && !others.iter().any(|&other| is_required(other) || is_larger(other))).then_some(first)
    }

    /// The elements that a table's rows may become when nothing else is known.
    pub(super) fn main_loops(&self) -> Vec<NodeId> {
        if let Some(list) = self.required_list(ROOT) {
            let chain = std::iter::successors(Some(list), |&id| self.required_list(id));
            return self.is_one_record().then_some(ROOT).into_iter().chain(chain).collect();
        }
        let lists = self.lists_in(ROOT);
        (lists.is_empty() || self.is_one_record()).then_some(ROOT).into_iter().chain(lists).collect()
    }

    /// Whether a document is one thing with values of its own, such as an invoice, and not a batch of records.
    pub(super) fn is_one_record(&self) -> bool {
        let is_single = |id: NodeId| self[id].usage.is_some() && !self[id].is_optional && !self[id].occurs.repeats();
        self.members(ROOT).any(|id| is_single(id) && self[id].is_value())
    }

    /// The attributes and children of an unfolded element.
    pub(super) fn members(&self, id: NodeId) -> Range<NodeId> {
        self[id].inner.as_ref().map_or(0..0, |(content, first)| *first..first + content.members.len())
    }

    pub(super) fn layout(&self, id: NodeId) -> Option<&Layout> {
        self[id].inner.as_ref().map(|(content, _)| &content.layout)
    }

    /// The nodes of a part of the layout of `id`.
    pub(super) fn members_in(&self, id: NodeId, layout: &Layout) -> Range<NodeId> {
        let first = self.members(id).start;
        first + layout.members.start..first + layout.members.end
    }

    pub(super) fn is_used(&self, id: NodeId, layout: &Layout) -> bool {
        self.members_in(id, layout).any(|member| self[member].is_written)
    }

    /// The local names on the way from `outer` down to `id`.
    pub(super) fn steps(&self, outer: NodeId, id: NodeId) -> Vec<&'static str> {
        let mut steps: Vec<_> = self.ancestors_or_self(id).take_while(|&step| step != outer).collect();
        steps.reverse();
        steps.into_iter().map(|step| self[step].name.local().as_str()).collect()
    }

    /// As notes show it: `/a/b/@c`.
    pub(super) fn path(&self, id: NodeId) -> String {
        let mark = if self[id].usage.is_some() { "" } else { "@" };
        format!("{}/{mark}{}", self[id].parent.map(|parent| self.path(parent)).unwrap_or_default(), self[id].name)
    }

    pub(super) fn content(&mut self, declaration: Declaration<'s>) -> Rc<Content<'s>> {
        Rc::clone(self.contents.entry(declaration.type_key()).or_insert_with(|| Rc::new(Content::of(declaration))))
    }

    pub(super) fn unfold(&mut self, id: NodeId) -> Option<Rc<Content<'s>>> {
        let content = self.content(self[id].usage?.declaration);
        if self[id].inner.is_none() {
            self.nodes[id].inner = Some((Rc::clone(&content), self.nodes.len()));
            let (depth, outer) = (self[id].depth + 1, self[id].optional_depth);
            self.nodes.extend(content.members.iter().map(|member| Node {
                parent: Some(id),
                depth,
                optional_depth: outer + usize::from(member.is_optional),
                ..member.clone()
            }));
        }
        Some(content)
    }

    /// Unfolds the nearest elements first, up to about `budget` nodes, and none inside its own kind. An optional step
    /// is shorter if its node `is_wanted`, and a value is unfolded only for an attribute that is.
    pub(super) fn explore(&mut self, budget: usize, mut is_wanted: impl FnMut(&Node<'s>) -> bool) {
        let mut waiting = BinaryHeap::from([Reverse((0, ROOT))]);
        while self.nodes.len() < budget
            && let Some(Reverse((distance, id))) = waiting.pop()
        {
            let Some(usage) = self[id].usage else { continue };
            let is_recursive =
                self.ancestors_or_self(id).skip(1).any(|outer| self[outer].type_key() == self[id].type_key());
            let is_unwanted_value =
                self[id].value.is_some() && !self.content(usage.declaration).members.iter().any(&mut is_wanted);
            if is_recursive || is_unwanted_value || self[id].depth + 1 >= MAX_DEPTH {
                continue;
            }
            self.unfold(id);
            for member in self.members(id) {
                let step = match &self[member] {
                    node if !node.is_optional => 0,
                    node if is_wanted(node) => 1,
                    _ => 2,
                };
                waiting.push(Reverse((distance + step, member)));
            }
        }
    }

    /// Marks the node and its ancestors as part of the template.
    pub(super) fn include(&mut self, id: NodeId) {
        for step in self.ancestors_or_self(id).collect::<Vec<_>>() {
            self.nodes[step].is_written = true;
        }
    }

    /// Adds to the template everything that the schema requires of the nodes in it.
    pub(super) fn complete(&mut self) -> Result<(), Error> {
        self.written = 0;
        self.write(ROOT)
    }

    fn write(&mut self, id: NodeId) -> Result<(), Error> {
        self.nodes[id].is_written = true;
        self.written += 1;
        let Some(content) = self.unfold(id) else { return Ok(()) };
        if self.written > MAX_WRITTEN || self[id].depth >= MAX_DEPTH {
            return Err(Error::Usage(format!(
                "the XSD requires more of {} than a template can hold: over {MAX_WRITTEN} elements, or over \
                 {MAX_DEPTH} levels; pick another with --root",
                self[ROOT].name
            )));
        }
        for attribute in self.members(id).take(content.layout.members.start) {
            self.nodes[attribute].is_written |= !self[attribute].is_optional;
        }
        self.write_part(id, &content, &content.layout)
    }

    fn write_part(&mut self, id: NodeId, content: &Content<'s>, layout: &Layout) -> Result<(), Error> {
        let is_used = self.is_used(id, layout);
        let parts: Vec<&Layout> = match &layout.kind {
            _ if layout.is_optional && !is_used => Vec::new(),
            LayoutKind::Any(_) => Vec::new(),
            LayoutKind::Element => return self.write(self.members_in(id, layout).start),
            LayoutKind::Sequence(parts) => parts.iter().collect(),
            LayoutKind::Choice(parts) if is_used => parts.iter().filter(|part| self.is_used(id, part)).collect(),
            // The shallowest branch is the one that cannot lead back here.
            LayoutKind::Choice(parts) => {
                let mut tries = (1..MAX_DEPTH).flat_map(|levels| parts.iter().map(move |part| (levels, part)));
                let shallowest =
                    tries.find(|&(levels, part)| self.can_complete(content, part, levels)).map(|(_, part)| part);
                shallowest.or(parts.first()).into_iter().collect()
            }
        };
        parts.into_iter().try_for_each(|part| self.write_part(id, content, part))
    }

    /// Whether a part can be complete within so many levels of elements.
    fn can_complete(&mut self, content: &Content<'s>, layout: &Layout, levels: usize) -> bool {
        match &layout.kind {
            _ if layout.is_optional => true,
            // What a wildcard needs is unknown, so any declared branch comes first.
            LayoutKind::Any(_) => levels >= MAX_DEPTH / 2,
            LayoutKind::Sequence(parts) => parts.iter().all(|part| self.can_complete(content, part, levels)),
            LayoutKind::Choice(parts) => parts.iter().any(|part| self.can_complete(content, part, levels)),
            LayoutKind::Element => {
                if levels == 0 {
                    return false;
                }
                let Some(usage) = content.members[layout.members.start].usage else {
                    return false;
                };
                let key = (usage.declaration.type_key(), levels - 1);
                if let Some(&known) = self.completable.get(&key) {
                    return known;
                }
                let inner = self.content(usage.declaration);
                let can_complete = self.can_complete(&inner, &inner.layout, levels - 1);
                *self.completable.entry(key).or_insert(can_complete)
            }
        }
    }
}
