//! Looks in the data for each path that a rule reads, until it has been met once.
//!
//! Predicates are left out, since only names can be misspelled. A tree is searched once for all of its records.

use std::sync::atomic::AtomicBool;

use hashbrown::HashSet;

use crate::model::wording::nearest;
use crate::model::{NodeId, NodeKind, Symbol, Tree, XSI_NAMESPACE};
use crate::xpath::{Axis, Expression, LocationPath, PathStart, PathStep, Space, is_name_char};

pub(super) struct Probe {
    /// The key of the rule that has it.
    pub key: &'static str,
    /// From the rule's context or from the root, with nothing nested.
    pub path: LocationPath,
    /// The rule allows for data without it, so only a name that is nearly this one is a sign of a misspelling.
    may_be_absent: bool,
    /// An XSD declares it, so data without it is no sign of a misspelling.
    pub is_declared: AtomicBool,
}

/// What the data has shown about a path. When results are merged, the greatest variant wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathStatus {
    #[default]
    Unknown,
    /// The step at this position led nowhere.
    Missed(usize),
    Found,
}

impl Probe {
    /// `focus` leads from the rule's context to that of the expression, if it can be told how.
    pub(super) fn all_of(key: &'static str, expression: &Expression, focus: Option<&LocationPath>) -> Vec<Self> {
        let (mut found, mut probes) = (Vec::new(), Vec::new());
        for path in expression.paths().iter().chain(&expression.paths_behind_variables()) {
            flatten(path, focus, &mut found);
            let may_be_absent = key != "when" && allows_absence(expression.text(), path);
            let probe =
                |path: &LocationPath| Self { key, path: path.clone(), may_be_absent, is_declared: false.into() };
            probes.extend(found[probes.len()..].iter().map(probe));
        }
        probes
    }

    /// `contexts` are those of the rule in this tree.
    pub(super) fn look(&self, tree: &Tree, contexts: &[NodeId]) -> PathStatus {
        let mut nodes = if self.path.start == PathStart::Root { vec![NodeId::DOCUMENT] } else { contexts.to_vec() };
        if nodes.is_empty() {
            return PathStatus::Unknown;
        }
        // What a placeholder below a stub stands for is in another tree, under the same stub.
        let goes_on_elsewhere = self.path.steps.iter().all(|step| step.axis.is_downward())
            && nodes.iter().all(|&node| node == NodeId::DOCUMENT || tree.stub(node).is_some());
        let mut may_be_hidden = false;
        for (position, step) in self.path.steps.iter().enumerate() {
            let Ok(test) = step.test.resolved(tree) else { return PathStatus::Unknown };
            nodes = near(tree, step.axis, &nodes);
            let is_one_level = matches!(step.axis, Axis::Child | Axis::FollowingSibling | Axis::PrecedingSibling);
            let hides = |&node: &NodeId| {
                tree.kind(node) == NodeKind::Placeholder && (!is_one_level || test.could_match_placeholder(tree, node))
            };
            may_be_hidden |= !goes_on_elsewhere && nodes.iter().any(hides);
            if !nodes.iter().any(|&node| test.matches(tree, node)) {
                let is_meant = self.may_be_absent && !has_near_miss(tree, &nodes, step);
                return if may_be_hidden || is_meant { PathStatus::Unknown } else { PathStatus::Missed(position) };
            }
            nodes.retain(|&node| test.matches(tree, node));
        }
        PathStatus::Found
    }

    /// The path up to the step that led nowhere, if that has a name which could be misspelled.
    pub(super) fn spelled(&self, missed: usize) -> Option<String> {
        let test = self.path.steps[missed].test;
        let is_xsi = matches!(test.space, Space::Exactly(namespace) if namespace.as_str() == XSI_NAMESPACE);
        let steps: Vec<String> = self.path.steps[..=missed].iter().map(spelled_step).collect();
        let start = if self.path.start == PathStart::Root { "/" } else { "" };
        (test.local.is_some() && !is_xsi).then(|| format!("{start}{}", steps.join("/")))
    }
}

/// Whether `text` asks only if `path` is there, as in `not(Discount)`, or gives it a default, as in `(Discount, 0)[1]`.
fn allows_absence(text: &str, path: &LocationPath) -> bool {
    let Some((before, rest)) = path.steps.first().and_then(|step| text.split_at_checked(step.offset)) else {
        return false;
    };
    let in_path = |character: char| is_name_char(character) || "/@:".contains(character);
    let Some(call) = before.trim_end_matches(in_path).trim_end().strip_suffix('(') else { return false };
    match (&call[call.trim_end_matches(is_name_char).len()..], rest.trim_start_matches(in_path).trim_start()) {
        ("not" | "empty" | "exists" | "count", after) => after.starts_with(')'),
        ("", after) => after.starts_with(','),
        _ => false,
    }
}

/// Whether one of `nodes` has nearly the name that `step` looks for, or that name in another namespace.
fn has_near_miss(tree: &Tree, nodes: &[NodeId], step: &PathStep) -> bool {
    let names: HashSet<Symbol> = nodes.iter().map(|&node| tree.name(node).local()).collect();
    let is_near = |local: Symbol| nearest(local.as_str(), names.iter().map(|name| name.as_str())).is_some();
    step.test.local.is_some_and(|local| names.contains(&local) || is_near(local))
}

/// Adds the path and those nested in it, each spelled out from where `focus` starts.
fn flatten(path: &LocationPath, focus: Option<&LocationPath>, found: &mut Vec<LocationPath>) {
    let mut way = match path.start {
        PathStart::Context => focus.cloned(),
        PathStart::Root => Some(LocationPath { start: PathStart::Root, steps: Vec::new() }),
        PathStart::Unknown => None,
    };
    for step in &path.steps {
        if let Some(way) = &mut way {
            way.steps.push(PathStep { nested: Vec::new(), offset: 0, ..*step });
        }
        step.nested.iter().for_each(|nested| flatten(nested, way.as_ref(), found));
    }
    found.extend(way.filter(|way| !found.contains(way)));
}

/// The nodes on an axis, including placeholders, in document order. For the sibling, preceding and following axes it
/// takes both directions, which keeps the time linear.
fn near(tree: &Tree, axis: Axis, from: &[NodeId]) -> Vec<NodeId> {
    let from_each = from.iter().copied();
    let mut nodes: Vec<NodeId> = match axis {
        Axis::Child => from_each.flat_map(|node| tree.children(node)).collect(),
        Axis::Attribute => from_each.flat_map(|node| tree.attributes(node)).collect(),
        Axis::Itself => from.to_vec(),
        Axis::Descendant | Axis::DescendantOrSelf => {
            let mut tops = from.to_vec();
            tops.dedup_by(|inner, outer| tree.contains(*outer, *inner));
            tops.into_iter().flat_map(|top| tree.subtree(top)).collect()
        }
        Axis::Parent => from_each.filter_map(|node| tree.parent(node)).collect(),
        Axis::Ancestor | Axis::AncestorOrSelf => {
            from_each.flat_map(|node| tree.ancestors(node).chain([node])).collect()
        }
        Axis::FollowingSibling | Axis::PrecedingSibling => near(tree, Axis::Child, &near(tree, Axis::Parent, from)),
        Axis::Following | Axis::Preceding => tree.subtree(NodeId::DOCUMENT).collect(),
    };
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

fn spelled_step(step: &PathStep) -> String {
    let name = match (step.test.local, step.test.space) {
        (Some(local), Space::OfRootPrefix(prefix)) => format!("{prefix}:{local}"),
        (Some(local), _) => local.to_string(),
        (None, _) => "*".to_owned(),
    };
    match (step.axis, step.test.kind) {
        (Axis::Child, _) => name,
        (Axis::Attribute, _) => format!("@{name}"),
        (Axis::Parent, None) => "..".to_owned(),
        (Axis::DescendantOrSelf, None) => String::new(),
        (axis, _) => format!("{}::{name}", axis.name()),
    }
}
