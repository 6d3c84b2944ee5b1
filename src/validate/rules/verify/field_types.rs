//! Follows the fields of a table through the XSD, to find the types of its columns.

use super::outline::{Outline, ROOT};
use super::walk::{Places, has_name};
use crate::model::{DeclaredType, Name, NodeKind, ValueKind};
use crate::validate::xsd::Declaration;
use crate::xpath::{Axis, LocationPath, Pattern, Provenance};

/// The type of each field on the elements that `record` matches, or on the root without it. A field has none if the XSD
/// does not let it have a value.
pub(crate) fn field_types(
    root: Declaration<'_>,
    root_declarations: &[Name],
    record: Option<&Pattern>,
    fields: &[Provenance],
) -> Vec<Option<DeclaredType>> {
    let outline = Outline::new(root, root_declarations);
    let rows = record.map_or(Ok(Places::of(vec![ROOT])), |record| outline.select(record));
    fields.iter().map(|field| type_of(&outline, field, rows.as_ref().ok()?)).collect()
}

fn type_of(outline: &Outline<'_>, provenance: &Provenance, rows: &Places) -> Option<DeclaredType> {
    let of_all =
        |all: &[Provenance]| all.iter().filter_map(|each| type_of(outline, each, rows)).reduce(DeclaredType::or);
    match provenance {
        Provenance::Nodes(path) => type_of_nodes(outline, path, rows),
        Provenance::Made(kind) => Some(DeclaredType::of(*kind)),
        Provenance::AnyOf(all) => of_all(all),
        Provenance::Arithmetic(operands) => Some(DeclaredType::of(match of_all(operands)?.kind {
            ValueKind::Integer | ValueKind::Decimal => ValueKind::Decimal,
            ValueKind::Float => ValueKind::Float,
            _ => ValueKind::Text,
        })),
    }
}

/// As for rules, a name that the XSD declares is taken to mean that declaration, though a wildcard might let in a
/// namesake.
fn type_of_nodes(outline: &Outline<'_>, path: &LocationPath, rows: &Places) -> Option<DeclaredType> {
    let places = outline.follow(path, rows).ok()?;
    let last = path.steps.last();
    let is_named = last.is_some_and(|step| step.test.local.is_some());
    if places.is_open && !(is_named && places.are_declared()) {
        return Some(DeclaredType::TEXT);
    }
    // An `xsi:type` can add attributes, but it only narrows the values that the declared type has.
    let variants = |&element: &usize| outline.elements[element].variants.iter().copied();
    let of_content =
        |element: &usize| variants(element).take(1).flat_map(Declaration::alternatives).map(Declaration::declared_type);
    let mut types: Vec<_> = places.elements.iter().flat_map(of_content).collect();
    for owner in &places.leaves_of {
        match last {
            Some(step) if step.axis == Axis::Attribute => {
                let test = outline.resolved(step.test).ok()?;
                for variant in variants(owner) {
                    let attributes = variant.attributes().filter(|attribute| has_name(attribute.name, test));
                    types.extend(attributes.filter_map(|attribute| variant.declared_attribute_type(attribute.name)));
                }
            }
            Some(step) if step.test.kind == Some(NodeKind::Text) => types.extend(of_content(owner)),
            _ => types.push(DeclaredType::TEXT),
        }
    }
    types.into_iter().reduce(DeclaredType::or)
}
