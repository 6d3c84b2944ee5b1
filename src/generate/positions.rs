//! Works out what `position()` and `last()` give in each record of an output file, and what depends on that.

use super::template::{Attribute, Role};
use super::{Generator, Part, RecordPosition};

/// Whether a record's content depends on which others are accepted.
pub(crate) fn records_need_positions(generator: &Generator<'_>) -> bool {
    generator.template.records().any(|record| {
        generator.template[record].repeat.as_ref().is_some_and(|repeat| repeat.uses_position)
            || generator.template.subtree(record).iter().any(|element| element.usage.part)
    })
}

/// Whether an attribute of a record's ancestor, which the rules or the XSD may read, depends on which records are
/// accepted.
pub(crate) fn ancestors_need_positions(generator: &Generator<'_>, has_rules: bool) -> bool {
    let containers = generator.template.elements.iter().filter(|element| matches!(element.role, Role::Container(_)));
    let is_read = |attribute: &&Attribute| has_rules || (generator.schema.is_some() && attribute.guides_xsd());
    containers
        .flat_map(|container| &container.attributes)
        .filter(is_read)
        .any(|attribute| attribute.value.depends_on_others)
}

/// Records of one loop under one parent have the same answer; `position()` counts among them.
pub(crate) fn siblings_key(generator: &Generator<'_>, record: u32) -> impl Eq + use<> {
    let iteration = &generator.layout.records[record as usize];
    (iteration.element, iteration.frame)
}

/// What `position()` and `last()` give in each of the records of one file.
pub(crate) fn among_siblings(
    generator: &Generator<'_>,
    records: &mut dyn Iterator<Item = u32>,
) -> impl Iterator<Item = (u32, u32)> + use<> {
    let mut sizes = Vec::new();
    let mut latest = None;
    for key in records.map(|record| Some(siblings_key(generator, record))) {
        match sizes.last_mut() {
            Some(size) if key == latest => *size += 1,
            _ => sizes.push(1),
        }
        latest = key;
    }
    sizes.into_iter().flat_map(|size| (1..=size).map(move |position| (position, size)))
}

/// Where each record of a file stands. A record that is a whole document counts among the documents.
pub(crate) fn record_positions(generator: &Generator<'_>, part: &Part) -> impl Iterator<Item = RecordPosition> {
    let records = part.records.iter().copied().filter(|&record| generator.has_element(record));
    among_siblings(generator, &mut records.clone()).zip(records).map(|(among_siblings, record)| {
        let (position, size) = if generator.root_is_record() {
            (part.document + 1, generator.documents.len() as u32)
        } else {
            among_siblings
        };
        RecordPosition { record, position, size, part: part.number }
    })
}
