//! The functions that the compiler puts into the tests of an XSD.

use super::ResultKind::{Atomic, NoNumber, Nodes};
use super::{Function, Reads, single};
use crate::model::{NodeId, NodeKind};
use crate::xpath::{EvalError, Item};

/// `data()` for nodes that have types.
pub(in crate::xpath) const TYPED_VALUE: Function = Function::many("typed-value", 1, 1, Atomic, |call, out| {
    let tree = call.semantics.tree;
    for item in call.items {
        match (item, call.semantics.annotations()) {
            (&Item::Node(node), Some(annotations)) if tree.kind(node) != NodeKind::Text => {
                annotations.push_value(tree, Some(node), out).map_err(|error| error.about(item, tree))?;
            }
            _ => out.push(call.semantics.atomize(item)?),
        }
    }
    Ok(())
});

/// `$value`. Like the clock, it is not known when the test is compiled.
pub(in crate::xpath) const VALUE: Function = Function::many("value", 0, 0, Atomic, |call, out| {
    call.semantics.annotations().map_or(Ok(()), |annotations| annotations.push_value(call.semantics.tree, None, out))
})
.reading(Reads::Clock);

/// A leading `/`.
pub(in crate::xpath) const NO_DOCUMENT: Function = Function::one("document", 0, 0, Nodes, |_| {
    Err(EvalError::new("XPDY0050", "it sees only its own element, so a path cannot start with /; write .// for //"))
});

const OWN_FUNCTIONS: &[Function] = &[
    Function::one("root", 0, 1, Nodes, |call| {
        let top = call.semantics.tree.child_elements(NodeId::DOCUMENT).next();
        Ok(call.node(0)?.and(top).map(Item::Node))
    })
    .reading(Reads::ContextByDefault),
    Function::one("doc", 1, 1, Nodes, |_| Err(EvalError::new("FODC0002", "it cannot read other documents"))),
    Function::one("doc-available", 1, 1, NoNumber, |_| single(false)),
    Function::one("collection", 0, 1, Nodes, |_| Ok(None)),
];

/// The function of this name, if it behaves differently in an XSD.
pub(in crate::xpath) fn own_function(name: &str) -> Option<&'static Function> {
    OWN_FUNCTIONS.iter().find(|function| function.name == name)
}
