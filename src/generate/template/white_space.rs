//! Tells the white space that lays a template out from the white space that is text, and drops the former.
//!
//! It is text under `xml:space="preserve"` and in mixed content. An element has mixed content if the XSD says so, or
//! if the template has words or placeholders beside its children.

use super::{Content, Element, ElementId, Piece, Template, Text};
use crate::model::Name;
use crate::validate::xsd::{Child, Declaration, Schema, XSD_NAMESPACE};

/// Sets [`Element::keeps_text`], and leaves white space beside child elements only where that is set.
pub(in crate::generate) fn drop_layout(template: &mut Template<'_>, schema: Option<&Schema>) {
    let mut declarations: Vec<Option<Declaration<'_>>> = Vec::new();
    for id in 0..template.elements.len() as ElementId {
        let element = &template[id];
        // What a wildcard takes is checked against the global element of its name.
        let by_parent = || match declarations[element.parent? as usize]?.child(element.name) {
            Child::Declared(declared) => Some(declared),
            Child::Wildcard | Child::Forbidden => None,
        };
        let declaration = element.declaration.or_else(by_parent).or_else(|| schema?.root(element.name));
        declarations.push(declaration);
        let is_among_text = element.parent.is_some_and(|parent| template[parent].keeps_text);
        let has_children = element.children().next().is_some();
        let is_mixed = match declaration.filter(|&declared| !takes_anything(declared)) {
            Some(declared) => declared.is_mixed(),
            None if texts(element).any(|text| text.written.contains('\n')) => false,
            None => is_among_text || has_spaces_only_between_children(element),
        };
        let is_text = element.preserves_space || is_mixed || has_children && !texts(element).all(is_white_space);
        let element = &mut template.elements[id as usize];
        if has_children && !is_text {
            element.content.retain(|content| matches!(content, Content::Element(_)));
        }
        for content in &mut element.content {
            if let Content::Text(text) = content {
                text.keeps_white_space = is_text;
            }
        }
        // Indentation anywhere below mixed content would become a part of its text.
        element.keeps_text = is_text || is_among_text;
    }
}

/// An element without a type counts as mixed, but that says nothing about how it is used.
fn takes_anything(declaration: Declaration<'_>) -> bool {
    declaration.with_type(Name::new(XSD_NAMESPACE, "", "anyType")).is_some()
}

fn texts<'e>(element: &'e Element<'_>) -> impl Iterator<Item = &'e Text> {
    element.content.iter().filter_map(|content| if let Content::Text(text) = content { Some(text) } else { None })
}

fn is_white_space(text: &Text) -> bool {
    text.pieces.iter().all(|piece| matches!(piece, Piece::Literal(literal) if literal.trim_ascii().is_empty()))
}

/// As in `<p><b>Mira</b> <i>Holt</i></p>`. Layout that YAML has folded into one line has spaces at both ends too.
fn has_spaces_only_between_children(element: &Element<'_>) -> bool {
    let is_text = |content: &Content| matches!(content, Content::Text(_));
    match &element.content[..] {
        [first, inner @ .., last] => inner.iter().any(is_text) && !(is_text(first) && is_text(last)),
        _ => false,
    }
}
