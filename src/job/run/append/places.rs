//! Chooses where a new element goes among the existing children of its parent.

use hashbrown::HashMap;

use crate::generate::Shape;
use crate::model::{Name, NodeId, Symbol, Tree};
use crate::validate::grammar::Grammars;

/// A place in the existing document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Anchor {
    /// Right after this element's start tag.
    First(NodeId),
    After(NodeId),
}

impl Anchor {
    /// The element that it lies in.
    pub(super) fn parent(self, tree: &Tree) -> NodeId {
        match self {
            Self::First(parent) => parent,
            Self::After(sibling) => tree.parent(sibling).unwrap_or(sibling),
        }
    }
}

/// The child elements of an existing one.
pub(super) struct Siblings<'t> {
    tree: &'t Tree,
    parent: NodeId,
    by_name: HashMap<(Symbol, Symbol), Vec<NodeId>>,
}

impl<'t> Siblings<'t> {
    pub(super) fn new(tree: &'t Tree, parent: NodeId) -> Self {
        let mut by_name: HashMap<_, Vec<NodeId>> = HashMap::new();
        for child in tree.child_elements(parent) {
            by_name.entry((tree.name(child).namespace(), tree.name(child).local())).or_default().push(child);
        }
        Self { tree, parent, by_name }
    }

    pub(super) fn named(&self, name: Name) -> &[NodeId] {
        self.by_name.get(&(name.namespace(), name.local())).map_or(&[], Vec::as_slice)
    }

    /// Places a new element after the last one of its name, and then as late as the schema, or else the template, allows.
    /// It always stays before `limit`.
    pub(super) fn anchor(
        &self,
        shape: &Shape<'_>,
        parent: &Shape<'_>,
        grammars: &Grammars,
        limit: Option<NodeId>,
    ) -> Anchor {
        let name = shape.name;
        let is_early = |child: &NodeId| limit.is_none_or(|limit| *child < limit);
        let same_name = self.named(name).iter().copied().rfind(is_early);
        let is_later_in_template = |other: Name| {
            let mut others = parent.children.iter().filter(|sibling| sibling.name.is(other));
            others.next().is_some_and(|first| first.id > shape.id)
        };
        let may_follow = |earlier, later| match parent.declaration {
            Some(declaration) => Some(declaration.may_follow(earlier, later)),
            None => grammars.may_follow(self.tree, self.parent, earlier, later),
        };
        let may_pass = |other: Name| match () {
            () if may_follow(other, name) == Some(false) => false,
            () if may_follow(name, other) == Some(false) => true,
            // Where names mix freely, as in a log, what is new comes last.
            () if same_name.is_some() => may_follow(name, name) == Some(true),
            () => !is_later_in_template(other),
        };
        let mut passes = HashMap::new();
        let later = self.tree.child_elements(self.parent).filter(|&child| Some(child) > same_name).take_while(is_early);
        let passed = later
            .take_while(|&child| *passes.entry(self.tree.name(child)).or_insert_with_key(|&other| may_pass(other)));
        passed.last().or(same_name).map_or(Anchor::First(self.parent), Anchor::After)
    }
}
