//! Finds the nodes whose path has a given end, and the shortest end that names one node.
//!
//! The search goes by the schema's types and not by what happens to be unfolded, so an end means the same in every run.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::fmt;
use std::rc::Rc;

use hashbrown::HashMap;

use super::outline::{Content, MAX_DEPTH, Node, NodeId, Outline, ROOT};
use crate::validate::xsd::outline::TypeKey;

/// The last steps of a path, such as `Acct/Id/IBAN` or `Amt/@Ccy`, or all of them after a `/`.
#[derive(Clone)]
pub(super) struct PathEnd {
    pub is_whole: bool,
    /// There is at least one.
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) struct Step {
    /// The local name.
    pub name: String,
    pub is_attribute: bool,
    /// Which of the siblings that share the name, from 1.
    pub position: Option<usize>,
}

impl PathEnd {
    /// Prefixes are dropped, since the user does not know those that the template will have.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let step = |text: &str| {
            let (name, position) = match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
                Some((name, position)) => (name, Some(position.parse().ok()?)),
                None => (text, None),
            };
            let local = name.trim_start_matches('@').rsplit(':').next().filter(|local| !local.is_empty())?;
            Some(Step { name: local.to_owned(), is_attribute: name.starts_with('@'), position })
        };
        if text.matches('/').count() > MAX_DEPTH {
            return None;
        }
        let is_whole = text.starts_with('/') && !text.starts_with("//");
        Some(Self { is_whole, steps: text.trim_start_matches('/').split('/').map(step).collect::<Option<_>>()? })
    }
}

impl fmt::Display for PathEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.steps.iter().enumerate() {
            let (slash, mark) =
                (if at > 0 || self.is_whole { "/" } else { "" }, if step.is_attribute { "@" } else { "" });
            write!(out, "{slash}{mark}{}", step.name)?;
            if let Some(position) = step.position {
                write!(out, "[{position}]")?;
            }
        }
        Ok(())
    }
}

impl Step {
    pub(super) fn of(node: &Node<'_>) -> Self {
        Self { name: node.name.local().to_string(), is_attribute: node.usage.is_none(), position: None }
    }

    fn names(&self, node: &Node<'_>) -> bool {
        node.name.local().as_str() == self.name && node.usage.is_none() == self.is_attribute
    }

    /// Those of some siblings that it selects.
    fn select<'a, 's: 'a, T>(&self, siblings: impl Iterator<Item = (T, &'a Node<'s>)>) -> Vec<T> {
        let named = (1..).zip(siblings.filter(|(_, node)| self.names(node)));
        named.filter(|&(at, _)| self.position.is_none_or(|own| own == at)).map(|(_, (item, _))| item).collect()
    }
}

/// Every type that can occur under the root.
pub(super) struct Paths<'s> {
    contents: HashMap<TypeKey, Rc<Content<'s>>>,
    /// For each type, the types that have a child of it.
    parents: HashMap<TypeKey, Vec<TypeKey>>,
}

impl<'s> Paths<'s> {
    pub(super) fn new(outline: &mut Outline<'s>) -> Self {
        let mut paths = Self { contents: HashMap::new(), parents: HashMap::new() };
        let mut waiting: Vec<_> = outline[ROOT].usage.into_iter().collect();
        while let Some(usage) = waiting.pop() {
            let key = usage.declaration.type_key();
            if paths.contents.contains_key(&key) {
                continue;
            }
            let content = outline.content(usage.declaration);
            for child in content.members.iter().filter_map(|member| member.usage) {
                paths.parents.entry(child.declaration.type_key()).or_default().push(key);
                waiting.push(child);
            }
            paths.contents.insert(key, content);
        }
        paths
    }

    /// The attributes and children of all types, in no order.
    pub(super) fn declared(&self) -> impl Iterator<Item = &Node<'s>> {
        self.contents.values().flat_map(|content| &content.members)
    }

    /// Up to `limit` nodes with this end, the shallowest first.
    pub(super) fn find(&self, outline: &mut Outline<'s>, end: &PathEnd, limit: usize) -> Vec<NodeId> {
        let is_from_root = end.steps[0].names(&outline[ROOT]);
        let mut found = if is_from_root { below(outline, ROOT, &end.steps[1..]) } else { Vec::new() };
        let distances = if end.is_whole { HashMap::new() } else { self.distances_to(&end.steps) };
        // Of equally promising nodes the deepest goes first, so that each one taken leads straight to a match.
        let entry = |id: NodeId, node: &Node<'_>| {
            let distance = *distances.get(&node.type_key()?)?;
            (node.depth + distance < MAX_DEPTH).then_some((Reverse(node.depth + distance), node.depth, Reverse(id)))
        };
        let mut waiting: BinaryHeap<_> = entry(ROOT, &outline[ROOT]).into_iter().collect();
        while found.len() < limit
            && let Some((_, _, Reverse(id))) = waiting.pop()
        {
            found.extend(below(outline, id, &end.steps));
            waiting.extend(outline.members(id).filter_map(|member| entry(member, &outline[member])));
        }
        found.truncate(limit);
        found
    }

    /// How far below an element of each type the steps start.
    fn distances_to(&self, steps: &[Step]) -> HashMap<TypeKey, usize> {
        let starts = self.contents.keys().filter(|key| self.holds(key, steps));
        let mut waiting: VecDeque<(TypeKey, usize)> = starts.map(|&key| (key, 0)).collect();
        let mut distances: HashMap<TypeKey, usize> = waiting.iter().copied().collect();
        while let Some((key, distance)) = waiting.pop_front() {
            for &parent in self.parents.get(&key).into_iter().flatten() {
                distances.entry(parent).or_insert_with(|| {
                    waiting.push_back((parent, distance + 1));
                    distance + 1
                });
            }
        }
        distances
    }

    fn holds(&self, key: &TypeKey, steps: &[Step]) -> bool {
        let Some((first, rest)) = steps.split_first() else { return true };
        let members = first.select(self.contents[key].members.iter().map(|member| (member, member)));
        members.iter().any(|member| member.type_key().map_or(rest.is_empty(), |key| self.holds(&key, rest)))
    }

    /// The shortest end that names only this node. That of a value has its parent too, to say whose it is.
    pub(super) fn end_of(&self, outline: &mut Outline<'s>, id: NodeId) -> PathEnd {
        let step = |id: NodeId| {
            let step = Step::of(&outline[id]);
            let siblings = outline[id].parent.map_or(0..0, |parent| outline.members(parent));
            let namesakes = step.select(siblings.map(|sibling| (sibling, &outline[sibling])));
            let position = namesakes.iter().position(|&own| own == id).filter(|_| namesakes.len() > 1);
            Step { position: position.map(|position| position + 1), ..step }
        };
        let mut steps: Vec<Step> = outline.ancestors_or_self(id).map(step).collect();
        steps.reverse();
        let shortest = if outline[id].takes_text() { 2 } else { 1 };
        let mut ends = (shortest..=steps.len())
            .map(|length| PathEnd { is_whole: false, steps: steps[steps.len() - length..].to_vec() });
        let end = ends.find(|end| self.find(outline, end, 2) == [id]);
        end.unwrap_or(PathEnd { is_whole: true, steps })
    }
}

/// The nodes that the steps lead to from `start`.
pub(super) fn below(outline: &mut Outline<'_>, start: NodeId, steps: &[Step]) -> Vec<NodeId> {
    let mut nodes = vec![start];
    for step in steps {
        let mut next = Vec::new();
        for id in nodes {
            outline.unfold(id);
            next.extend(step.select(outline.members(id).map(|member| (member, &outline[member]))));
        }
        nodes = next;
    }
    nodes
}
