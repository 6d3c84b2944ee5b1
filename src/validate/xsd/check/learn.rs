//! Adds the structure of a valid element to those that are known.

use super::subject::Subject;
use crate::model::{Name, NodeId, Tree};
use crate::validate::datatypes::Traits;
use crate::validate::xsd::alternatives::Ancestors;
use crate::validate::xsd::content::{Matched, State};
use crate::validate::xsd::model::{Process, TypeId, Typed};
use crate::validate::xsd::schema::Schema;
use crate::validate::xsd::structures::{Content, Instance, Key, Structures, UNCHECKED};

/// A longer list of children that is not known yet will hardly come again.
const MOST_NEW_NODES: usize = 256;

/// Remembers an element in which a walk has found nothing wrong.
pub(super) fn learn(structures: &mut Structures, subject: Subject<'_>, ancestors: Ancestors<'_>) {
    let most_nodes = subject.schema.spare_structures.most_nodes();
    if structures.nodes.len() >= most_nodes {
        *structures = Structures::default();
    }
    if most_nodes > 0 {
        try_learn(structures, subject, ancestors);
    }
}

/// Gives up on what only a walk can validate. A path that it leaves unfinished has no end, and accepts nothing.
fn try_learn(structures: &mut Structures, subject: Subject<'_>, ancestors: Ancestors<'_>) -> Option<()> {
    let Subject { schema, tree, node, typed } = subject;
    let (own_type, declared) = (&schema.model[typed.type_id], schema.as_declared(typed));
    let has_defaults_to_check = own_type.attributes.iter().any(|attribute| {
        attribute.preset.is_some() && attribute.simple.traits.has(Traits::IDENTIFIER.with(Traits::ENTITY))
    });
    if has_defaults_to_check || (own_type.simple.is_none() && subject.preset().is_some()) {
        return None;
    }
    let key = key_of(schema, tree, node, declared, ancestors)?;
    element_id(structures, schema, Key::plain(declared));
    let id = element_id(structures, schema, key);
    let known = structures.elements[id as usize];
    if matches!(known.content, Content::Elements | Content::Mixed) {
        learn_children(structures, subject, known.children)?;
    }
    let mut at = known.attributes;
    for name in tree.attributes(node).map(|attribute| tree.name(attribute)) {
        let is_instance = name.is(schema.xsi_type) || name.is(schema.xsi_nil);
        let target = match schema.model.attribute(typed.type_id, name) {
            Some(attribute) if !is_instance => structures.value_id(&attribute.simple, attribute.preset.as_ref()),
            _ => UNCHECKED,
        };
        at = structures.follow_or_add(at, name, target, false)?;
    }
    structures.nodes[at as usize].is_end = true;
    Some(())
}

fn learn_children(structures: &mut Structures, subject: Subject<'_>, mut at: u32) -> Option<()> {
    let Subject { schema, tree, node, typed } = subject;
    let (automaton, most_nodes) = (schema.automaton(typed.type_id), structures.nodes.len() + MOST_NEW_NODES);
    let (mut state, mut previous) = (State::start(), Name::NONE);
    for name in tree.child_elements(node).map(|child| tree.name(child)) {
        let before = (name == previous).then(|| state.clone());
        let mut id_of = |element, type_id| element_id(structures, schema, Key::plain(Typed { element, type_id }));
        let matched = automaton.step(&mut state, name)?;
        // The child's own `xsi:type` then has a say in whether it may stand here.
        if matches!(matched, Matched::Wildcard(Process::Lax | Process::Strict))
            && schema.sibling_type(typed.type_id, name).is_some()
        {
            return None;
        }
        let target = match schema.looked_up(matched, name) {
            Matched::Element(id) => id_of(Some(id), schema.model[id].type_id),
            Matched::Wildcard(Process::Lax) => id_of(None, TypeId::ANY),
            Matched::Wildcard(Process::Skip) => UNCHECKED,
            Matched::Wildcard(Process::Strict) => return None,
        };
        at = structures.follow_or_add(at, name, target, before.is_some_and(|before| before == state))?;
        previous = name;
        if structures.nodes.len() > most_nodes {
            return None;
        }
    }
    structures.nodes[at as usize].is_end = true;
    Some(())
}

fn element_id(structures: &mut Structures, schema: &Schema, key: Key) -> u32 {
    if let Some(id) = structures.id_of(key) {
        return id;
    }
    let own_type = &schema.model[key.typed.type_id];
    let preset = key.typed.element.and_then(|id| schema.model[id].preset.as_ref());
    let content = match &own_type.simple {
        _ if key.instance == Instance::Nil => Content::Empty,
        Some(simple) => Content::Value(structures.value_id(simple, preset)),
        None if own_type.is_mixed => Content::Mixed,
        None if schema.automaton(key.typed.type_id).is_empty() => Content::Empty,
        None => Content::Elements,
    };
    structures.add_element(key, content)
}

/// None if `xsi:type` or `xsi:nil` has a value that only a walk can speak about.
pub(super) fn key_of(
    schema: &Schema,
    tree: &Tree,
    node: NodeId,
    declared: Typed,
    ancestors: Ancestors<'_>,
) -> Option<Key> {
    let mut key = Key::plain(declared);
    let with_alternatives = declared.element.filter(|&id| !schema.model[id].alternatives.is_empty());
    if let Some(id) = with_alternatives {
        key.typed.type_id = schema.selected_type(tree, node, id, ancestors);
        key.instance = Instance::NotNil;
    }
    if let Some(attribute) = tree.attribute(node, schema.xsi_type) {
        if with_alternatives.is_some() || tree.text(attribute).trim_ascii().starts_with(':') {
            return None;
        }
        key = Key {
            typed: Typed { type_id: schema.instance_type(tree, attribute)?, ..declared },
            instance: Instance::NotNil,
        };
    }
    if let Some(attribute) = tree.attribute(node, schema.xsi_nil) {
        key.instance = match tree.text(attribute).trim_ascii() {
            "true" | "1" if declared.element.is_some() => Instance::Nil,
            "false" | "0" if declared.element.is_some() => Instance::NotNil,
            _ => return None,
        };
    }
    Some(key)
}
