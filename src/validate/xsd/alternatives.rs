//! Picks the type of an element by its `xs:alternative`s.

use super::model::{Alternative, ElementId, Model, Typed};
use crate::model::{Name, NodeId, NodeKind, Origin, Tree};
use crate::xpath::{Env, Focus, Now};

/// What the ancestors of an element are validated by.
pub(super) type Ancestors<'a> = &'a dyn Fn(NodeId) -> Option<Typed>;

/// The first alternative that fits. The standard counts a test that gives an error as false.
pub(super) fn choose<'m>(
    model: &'m Model,
    tree: &Tree,
    node: NodeId,
    element: ElementId,
    ancestors: Ancestors<'_>,
) -> Option<&'m Alternative> {
    let mut copy = Tree::default();
    let top = open_copy(&mut copy, tree, node);
    for attribute in tree.attributes(node) {
        copy.copy_node(tree, attribute);
    }
    if model.has_inheritable {
        inherit_attributes(&mut copy, model, tree, node, ancestors);
    }
    copy.close();
    let env = Env::new(&copy, Now::system());
    let fits = |alternative: &&Alternative| {
        alternative.test.as_ref().is_none_or(|test| test.test(&env, &Focus::node(top)) == Ok(true))
    };
    model[element].alternatives.iter().find(fits)
}

/// Opens a copy of an element that is to have no parent, and so declares all prefixes that hold at the element.
pub(super) fn open_copy(copy: &mut Tree, tree: &Tree, node: NodeId) -> NodeId {
    let top = copy.open(tree.name(node), tree.origin(node));
    // Of two declarations of one prefix, the first counts.
    for declaration in std::iter::once(node).chain(tree.ancestors(node)).flat_map(|outer| tree.declarations(outer)) {
        copy.declare(declaration);
    }
    top
}

/// Gives the open element of `copy` each inheritable attribute that it lacks, from the nearest ancestor of `node`.
fn inherit_attributes(copy: &mut Tree, model: &Model, tree: &Tree, node: NodeId, ancestors: Ancestors<'_>) {
    let mut inherit = |name: Name, value: &str| {
        if copy.attribute(copy.current(), name).is_none() {
            copy.add_value(NodeKind::Attribute, name, value, Origin::UNKNOWN);
        }
    };
    for ancestor in tree.ancestors(node) {
        let Some(Typed { type_id, .. }) = ancestors(ancestor) else { continue };
        for attribute in tree.attributes(ancestor) {
            if model.attribute(type_id, tree.name(attribute)).is_some_and(|declared| declared.is_inheritable) {
                inherit(tree.name(attribute), tree.text(attribute));
            }
        }
        for (declared, literal) in
            model.defaults(tree, ancestor, type_id).filter(|(declared, _)| declared.is_inheritable)
        {
            inherit(declared.name, &literal.text);
        }
    }
}
