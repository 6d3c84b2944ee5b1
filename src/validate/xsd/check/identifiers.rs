//! The values of the types ID and IDREF, as uses of a key that spans the document.

use hashbrown::HashSet;

use super::types::Types;
use crate::model::{KeyRole, KeyUse, NodeId, NodeKind, Tree, ValidationResults};
use crate::validate::datatypes::{Simple, Traits, Values};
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

/// In XSD 1.1 an ID identifies the parent of the attribute or the element that has it, and one element may be given the
/// same ID several times. This drops such repeats among the uses from `first` on, and the ID of a root element.
pub(super) fn drop_repeated(schema: &Schema, tree: &Tree, types: &Types, first: usize, out: &mut ValidationResults) {
    let ValidationResults { keys, key_text, .. } = out;
    if keys.len() - first < 2 && !schema.model.has_id_elements {
        return;
    }
    // The default of an attribute has its element for a node. Only `xsi:type` can make an ID of an element's text
    // where the schema declares no such element.
    let has_own_id = |node| {
        let typed = if schema.model.needs_types() { types.of(node) } else { None };
        let type_id = tree.attribute(node, schema.xsi_type).and_then(|named| schema.instance_type(tree, named));
        let simple = type_id.or(typed.map(|typed| typed.type_id)).and_then(|id| schema.model[id].simple.as_ref());
        tree.kind(node) == NodeKind::Attribute || simple.is_some_and(|simple| simple.traits.has(Traits::IDENTIFIER))
    };
    let mut seen = HashSet::new();
    let is_dropped = |key: &mut KeyUse| {
        if key.role != KeyRole::Unique || key.selected.is_some() {
            return false;
        }
        let owner = if has_own_id(key.node) { tree.parent(key.node) } else { Some(key.node) };
        owner == Some(NodeId::DOCUMENT) || !seen.insert((owner, &key_text[key.value.clone()]))
    };
    keys.extract_if(first.., is_dropped).for_each(drop);
}
