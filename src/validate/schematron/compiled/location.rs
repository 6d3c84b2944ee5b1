//! Finds the node that the `location` of an SVRL finding means.
//!
//! A location looks like XPath, but compilers write some that XPath would read otherwise. So it is followed step by
//! step, in each of their spellings: `a[1]`, `p:a[1]`, `Q{u}a[1]`, `*:a[namespace-uri()='u'][1]`,
//! `*[local-name()='a' and namespace-uri()='u'][1]`, the same after `@`, and `text()[1]` and its like.

use hashbrown::HashMap;

use super::svrl::{Firing, Reported};
use crate::model::{NodeId, NodeKind, Tree};
use crate::xpath::is_name_char;

/// Follows the locations of one report in one tree.
pub(super) struct Locations<'t> {
    tree: &'t Tree,
    /// The prefixes that the report declares.
    prefixes: &'t [(String, String)],
    /// The members of a node that pass a test. Without it, many findings among siblings would take quadratic time.
    matches: HashMap<(NodeId, Test<'t>), Vec<NodeId>>,
    /// The nodes of the whole tree that pass a test.
    anywhere: HashMap<Test<'t>, Vec<NodeId>>,
}

/// A part that is None allows any.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test<'t> {
    kind: NodeKind,
    local: Option<&'t str>,
    namespace: Option<&'t str>,
    /// The name as the document writes it, with its prefix.
    qualified: Option<&'t str>,
}

struct Step<'t> {
    test: Test<'t>,
    /// Counted from 1.
    position: usize,
    /// It is spelled with `local-name()`.
    has_local_name_call: bool,
}

impl<'t> Locations<'t> {
    pub(super) fn new(tree: &'t Tree, prefixes: &'t [(String, String)]) -> Self {
        Self { tree, prefixes, matches: HashMap::new(), anywhere: HashMap::new() }
    }

    /// The node that the location leads to, or else the last one on its way. None if not even its first step is there.
    pub(super) fn find(&mut self, reported: &'t Reported) -> Option<NodeId> {
        let mut rest = reported.location.as_str();
        if rest == "/" {
            return Some(NodeId::DOCUMENT);
        }
        let mut found = None;
        while let Some((step, after)) = rest.strip_prefix('/').and_then(Step::parse)
            && let Some(next) = self.follow(found.unwrap_or(NodeId::DOCUMENT), &step)
        {
            (found, rest) = (Some(next), after);
        }
        found.or_else(|| self.attribute(reported))
    }

    fn follow(&mut self, parent: NodeId, step: &Step<'t>) -> Option<NodeId> {
        let (tree, test) = (self.tree, step.test);
        // The ISO skeleton for XSLT 1.0 counts the siblings of the same local name, whatever their namespace.
        let by_local_name = step.has_local_name_call.then_some(Test { namespace: None, ..test });
        let is_meant = |&node: &NodeId| test.passes(tree, node);
        if let Some(node) = by_local_name.and_then(|test| self.nth(parent, test, step.position)).filter(is_meant) {
            return Some(node);
        }
        self.readings(test).find_map(|test| self.nth(parent, test, step.position))
    }

    /// A prefix is the schema's, or else the document's own.
    fn readings(&self, test: Test<'t>) -> impl Iterator<Item = Test<'t>> + use<'t> {
        let by_schema_prefix = test.qualified.and_then(|name| {
            let (prefix, local) = name.split_once(':')?;
            let (_, uri) = self.prefixes.iter().find(|(declared, _)| declared == prefix)?;
            Some(Test { local: Some(local), namespace: Some(uri), qualified: None, ..test })
        });
        by_schema_prefix.into_iter().chain([test])
    }

    fn nth(&mut self, parent: NodeId, test: Test<'t>, position: usize) -> Option<NodeId> {
        let tree = self.tree;
        let members = || tree.members(parent).filter(|&member| test.passes(tree, member)).collect();
        self.matches.entry((parent, test)).or_insert_with(members).get(position.checked_sub(1)?).copied()
    }

    /// The ISO skeletons do not say which element an attribute is on: they write only its name, or only its value. It
    /// is known all the same if the rule fired on every attribute of that name, or if there is just one.
    fn attribute(&mut self, reported: &'t Reported) -> Option<NodeId> {
        let context = reported.assertion.context.as_str();
        let step_in = |path: &'t str| {
            let (step, rest) = Step::parse(path)?;
            (step.test.kind == NodeKind::Attribute && rest.is_empty()).then_some(step.test)
        };
        let of_context = context.rfind('@').filter(|_| !context.contains('|')).and_then(|at| step_in(&context[at..]));
        let test = reported.location.strip_prefix('/').and_then(step_in).or(of_context)?;
        // Only then has each node that the rule fired on passed the test.
        let has_one_name = of_context.is_some_and(|test| test.qualified.is_some());
        let tree = self.tree;
        self.readings(test).find_map(|test| {
            let anywhere = || tree.subtree(NodeId::DOCUMENT).filter(|&node| test.passes(tree, node)).collect();
            match (&self.anywhere.entry(test).or_insert_with(anywhere)[..], reported.firing) {
                (&[only], _) => Some(only),
                (all, Some(Firing { index, count })) if has_one_name && count == all.len() => Some(all[index]),
                _ => None,
            }
        })
    }
}

impl Test<'_> {
    fn passes(&self, tree: &Tree, node: NodeId) -> bool {
        let name = tree.name(node);
        tree.kind(node) == self.kind
            && self.local.is_none_or(|local| name.local().as_str() == local)
            && self.namespace.is_none_or(|namespace| name.namespace().as_str() == namespace)
            && self.qualified.is_none_or(|qualified| name.qualified() == qualified)
    }
}

impl<'t> Step<'t> {
    /// The step that the text starts with, and the text after it.
    fn parse(text: &'t str) -> Option<(Self, &'t str)> {
        let (test, mut rest) = parse_test(text.trim_start())?;
        let mut step = Self { test, position: 1, has_local_name_call: false };
        while let Some(predicate) = rest.trim_start().strip_prefix('[') {
            rest = step.parse_predicate(predicate)?;
        }
        Some((step, rest.trim_start()))
    }

    /// Takes in a position, or comparisons of the name that `and` joins. Returns the text after the closing bracket.
    fn parse_predicate(&mut self, mut text: &'t str) -> Option<&'t str> {
        if let Some((number, rest)) = text.split_once(']')
            && let Ok(position) = number.trim().parse()
        {
            self.position = position;
            return Some(rest);
        }
        loop {
            let (call, rest) = text.split_once('=')?;
            let (value, rest) = split_literal(rest)?;
            match call.split_once('(')?.0.trim() {
                "local-name" => (self.test.local, self.has_local_name_call) = (Some(value), true),
                "namespace-uri" => self.test.namespace = Some(value),
                "name" => self.test.qualified = Some(value),
                _ => return None,
            }
            match rest.trim_start().strip_prefix("and") {
                Some(more) => text = more,
                None => return rest.trim_start().strip_prefix(']'),
            }
        }
    }
}

fn parse_test(text: &str) -> Option<(Test<'_>, &str)> {
    let (kind, text) = text.strip_prefix('@').map_or((NodeKind::Element, text), |name| (NodeKind::Attribute, name));
    let any = Test { kind, local: None, namespace: None, qualified: None };
    if let Some((uri, rest)) = text.strip_prefix("Q{").and_then(|rest| rest.split_once('}')) {
        let (local, rest) = split_name(rest);
        return Some((Test { local: Some(local), namespace: Some(uri), ..any }, rest));
    }
    if let Some((local, rest)) = text.strip_prefix("*:").map(split_name) {
        return Some((Test { local: Some(local), ..any }, rest));
    }
    if let Some(rest) = text.strip_prefix('*') {
        return Some((any, rest));
    }
    let (name, rest) = split_name(text);
    let Some(call) = rest.strip_prefix('(') else { return Some((Test { qualified: Some(name), ..any }, rest)) };
    let (argument, rest) = call.split_once(')')?;
    let kind = match name {
        "text" => NodeKind::Text,
        "comment" => NodeKind::Comment,
        "processing-instruction" => NodeKind::Instruction,
        _ => return None,
    };
    let target = Some(argument.trim_matches([' ', '"', '\''])).filter(|target| !target.is_empty());
    Some((Test { kind, qualified: target, ..any }, rest))
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_name_char(character) && character != ':').unwrap_or(text.len()))
}

fn split_literal(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split_once(quote)
}
