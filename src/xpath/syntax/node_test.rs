//! Axes, and the tests that pick nodes from them.

use crate::model::message::{Message, message};
use crate::model::{Name, NodeId, NodeKind, Symbol, Tree};
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    Child,
    Attribute,
    Itself,
    Descendant,
    DescendantOrSelf,
    Parent,
    Ancestor,
    AncestorOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
}

impl Axis {
    pub(super) const NAMED: [(&str, Self); 12] = [
        ("child", Self::Child),
        ("attribute", Self::Attribute),
        ("self", Self::Itself),
        ("descendant", Self::Descendant),
        ("descendant-or-self", Self::DescendantOrSelf),
        ("parent", Self::Parent),
        ("ancestor", Self::Ancestor),
        ("ancestor-or-self", Self::AncestorOrSelf),
        ("following-sibling", Self::FollowingSibling),
        ("preceding-sibling", Self::PrecedingSibling),
        ("following", Self::Following),
        ("preceding", Self::Preceding),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED.iter().find(|&&(_, axis)| axis == self).map_or("", |&(name, _)| name)
    }

    /// Whether it stays within the node that it starts from.
    pub(crate) fn is_downward(self) -> bool {
        matches!(self, Self::Child | Self::Attribute | Self::Itself | Self::Descendant | Self::DescendantOrSelf)
    }

    pub(crate) fn is_sideways(self) -> bool {
        matches!(self, Self::FollowingSibling | Self::PrecedingSibling | Self::Following | Self::Preceding)
    }

    pub(crate) fn is_reverse(self) -> bool {
        matches!(self, Self::Ancestor | Self::AncestorOrSelf | Self::PrecedingSibling | Self::Preceding)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: NodeTest,
}

impl Step {
    /// What `//` stands for.
    pub(crate) const ANY_DEPTH: Self = Self { axis: Axis::DescendantOrSelf, test: NodeTest::ANY };
    /// `..`
    pub(crate) const PARENT: Self = Self { axis: Axis::Parent, test: NodeTest::ANY };
}

/// `None` allows any.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeTest {
    pub kind: Option<NodeKind>,
    /// For a document node, the name is that of its element.
    pub local: Option<Symbol>,
    pub space: Space,
}

/// The namespaces that a test allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Any,
    Exactly(Symbol),
    /// The parent's or none, and any for the root element.
    Inherited,
    /// The one that the root element binds to this prefix.
    OfRootPrefix(Symbol),
}

impl NodeTest {
    pub(crate) const ANY: Self = Self { kind: None, local: None, space: Space::Any };
    /// No tree has a placeholder on any axis.
    pub(super) const NOTHING: Self = Self::of_kind(NodeKind::Placeholder);

    pub(super) const fn of_kind(kind: NodeKind) -> Self {
        Self { kind: Some(kind), ..Self::ANY }
    }

    /// The test with its prefix looked up, ready for [`Self::matches`].
    #[inline]
    pub(crate) fn resolved(self, tree: &Tree) -> Outcome<Self> {
        let Space::OfRootPrefix(prefix) = self.space else { return Ok(self) };
        Ok(Self { space: Space::Exactly(root_namespace(tree, prefix)?), ..self })
    }

    #[inline(always)]
    pub(crate) fn matches(&self, tree: &Tree, node: NodeId) -> bool {
        match (self.kind, tree.kind(node)) {
            (_, NodeKind::Placeholder | NodeKind::Namespace) => false,
            (None, _) => true,
            (Some(wanted), kind) if wanted != kind => false,
            (_, NodeKind::Document) => {
                tree.child_elements(node).next().is_none_or(|root| self.matches_name(tree, root))
            }
            _ => self.matches_name(tree, node),
        }
    }

    /// Whether one of the nodes that a placeholder stands for could match.
    pub(crate) fn could_match_placeholder(&self, tree: &Tree, placeholder: NodeId) -> bool {
        tree.name(placeholder) == Name::NONE
            || (matches!(self.kind, None | Some(NodeKind::Element)) && self.matches_name(tree, placeholder))
    }

    #[inline(always)]
    fn matches_name(&self, tree: &Tree, node: NodeId) -> bool {
        let name = tree.name(node);
        let inherits = |parent| parent == NodeId::DOCUMENT || tree.name(parent).namespace() == name.namespace();
        self.local.is_none_or(|local| local == name.local())
            && match self.space {
                Space::Any => true,
                Space::Exactly(namespace) => name.namespace() == namespace,
                Space::Inherited => name.namespace().is_empty() || tree.parent(node).is_some_and(inherits),
                Space::OfRootPrefix(_) => false,
            }
    }
}

fn root_namespace(tree: &Tree, prefix: Symbol) -> Outcome<Symbol> {
    match tree.root_element().map(|root| tree.namespace_of(root, prefix.as_str())) {
        Some(Some(namespace)) => Ok(namespace),
        None if tree.has_placeholders(NodeId::DOCUMENT) => Err(EvalError::OutOfReach),
        _ => Err(EvalError::new(
            "XPST0081",
            message!(
                "the prefix {} is not declared on the root element; add it under namespaces:",
                Message::value(prefix.as_str())
            ),
        )),
    }
}
