//! The values of the types ID and IDREF, as uses of a key that spans the document.

use hashbrown::HashSet;

use crate::model::{KeyRole, KeyUse, NodeId, Tree, ValidationResults};
use crate::validate::datatypes::{Simple, Values};
use crate::validate::xsd::schema::{Schema, namespace_at};

/// A value that is no name is a violation already, and is left out here.
#[inline(never)]
pub(super) fn add_uses(
    schema: &Schema,
    tree: &Tree,
    node: NodeId,
    simple: &Simple,
    value: &str,
    values: &mut Values,
    out: &mut ValidationResults,
) {
    let constraint = schema.model.identities.len() as u32;
    // An element may repeat its own ID.
    let (mut own, is_atomic) = (HashSet::new(), simple.builtin().is_some());
    values.for_each_atom(simple, value, &|prefix| namespace_at(tree, node, prefix), &mut |builtin, atom| {
        let role = match builtin.name.as_str() {
            "ID" => KeyRole::Unique,
            "IDREF" => KeyRole::Reference,
            _ => return,
        };
        if builtin.takes(atom) && (is_atomic || own.insert((builtin.name, atom.to_owned()))) {
            let value = out.store_key(atom);
            out.keys.push(KeyUse {
                node,
                selected: None,
                role,
                constraint,
                table: constraint,
                scope: NodeId::DOCUMENT,
                value,
                fields: 0..0,
                message: None,
            });
        }
    });
}
