//! The validity constraints on the declarations of a DTD themselves.

use hashbrown::{HashMap, HashSet};

use super::values::misspelling;
use crate::libxml::dtd::{
    AttributeList, AttributeType, Content, Dtd, DtdViolation, ElementDeclaration, EntityValue, Location,
};
use crate::model::message::{Message, message};

/// An automaton grows with the square of the names in a content model, and its time with the cube of their repeats.
const MOST_NAMES: usize = 2000;
const MOST_REPEATS: usize = 100;

/// In the order of their places.
pub(super) fn violations(dtd: &Dtd) -> Vec<DtdViolation> {
    let mut all = dtd.violations.clone();
    let mut add = |location: &Location, message| all.push(DtdViolation { location: location.clone(), message });
    let mut contents = HashMap::new();
    for element @ ElementDeclaration { name, content, location, .. } in &dtd.elements {
        if contents.try_insert(name.as_str(), content).is_err() {
            add(location, message!("the element {} is declared a second time; remove one declaration", name));
        }
        let mut seen = HashSet::new();
        if let Content::Mixed(names) = content
            && let Some(twice) = names.iter().find(|&child| !seen.insert(child))
        {
            add(location, message!("the declaration of {} names {} twice; remove one", name, twice));
        }
        if is_too_large(element) {
            let limit = message!("{} names, or {} times the same name", MOST_NAMES, MOST_REPEATS);
            add(location, message!("the declaration of {} is past the limit of {}", name, limit));
        }
    }
    let mut notations = HashSet::new();
    for (name, location) in &dtd.notations {
        if !notations.insert(name.as_str()) {
            add(location, message!("the notation {} is declared a second time; remove one declaration", name));
        }
    }
    for (name, entity) in &dtd.entities {
        if let EntityValue::Unparsed { notation, .. } = &entity.value
            && !notations.contains(notation.as_str())
        {
            add(&entity.location, message!("the entity {} has the notation {}, which is not declared", name, notation));
        }
    }
    for list in &dtd.attribute_lists {
        let is_empty = matches!(contents.get(list.element.as_str()), Some(Content::Empty));
        of_attributes(list, is_empty, &notations, &mut add);
    }
    all.sort_by(|one, other| (&one.location, one.message.text()).cmp(&(&other.location, other.message.text())));
    all
}

fn of_attributes(
    list: &AttributeList,
    is_empty: bool,
    notations: &HashSet<&str>,
    add: &mut impl FnMut(&Location, Message),
) {
    let (mut first_id, mut first_notation) = (None, None);
    for attribute in &list.attributes {
        let mut add = |what: Message| {
            add(&attribute.location, message!("the attribute {} of {} {}", attribute.name, list.element, what));
        };
        match (&attribute.kind, attribute.default.value()) {
            (AttributeType::Id, Some(_)) => add(message!("is an ID with a default; make it #REQUIRED or #IMPLIED")),
            (kind, Some(value)) if let Some(reason) = misspelling(kind, value) => {
                add(message!("has the default {}{}", Message::value(value), reason));
            }
            _ => {}
        }
        let (first, kind) = match &attribute.kind {
            AttributeType::Id => (&mut first_id, "an ID"),
            AttributeType::Notation(names) => {
                for name in names.iter().filter(|name| !notations.contains(name.as_str())) {
                    add(message!("allows the notation {}, which is not declared", name));
                }
                if is_empty {
                    add(message!("is a NOTATION, which an EMPTY element may not have"));
                }
                (&mut first_notation, "a NOTATION")
            }
            _ => continue,
        };
        match first {
            Some(other) => add(message!("is {}, and so is {}; an element may have only one", kind, other)),
            None => *first = Some(&attribute.name),
        }
    }
}

pub(super) fn is_too_large(element: &ElementDeclaration) -> bool {
    match &element.content {
        Content::Empty | Content::Any => false,
        Content::Mixed(names) => names.len() > MOST_NAMES,
        Content::Elements(particle) => {
            let mut names = particle.names();
            names.sort_unstable();
            names.len() > MOST_NAMES || names.chunk_by(PartialEq::eq).any(|same| same.len() > MOST_REPEATS)
        }
    }
}
