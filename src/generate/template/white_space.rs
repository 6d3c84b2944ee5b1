//! Tells the white space that lays a template out from the white space that is text, and drops the former.
//!
//! It is text under `xml:space="preserve"` and in mixed content. An element has mixed content if the XSD says so, or if
//! the template has words or expressions beside its children.

use super::{Content, Element, ElementId, Segment, Template, Text};
use crate::generate::mixed_content;
use crate::model::Name;
use crate::validate::xsd::{Declaration, Schema, XSD_NAMESPACE};

/// Sets [`Element::keeps_text`], and leaves white space beside child elements only where that is set.
pub(in crate::generate) fn drop_layout(template: &mut Template<'_>, schema: Option<&Schema>) {
    let mut declarations: Vec<Option<Declaration<'_>>> = Vec::new();
    for id in 0..template.elements.len() as ElementId {
        let element = &template[id];
        let parent = element.parent.and_then(|parent| declarations[parent as usize]);
        let declaration = element.declaration.or_else(|| mixed_content::declaration_of(element.name, parent, schema));
        declarations.push(declaration);
        let is_among_text = element.parent.is_some_and(|parent| template[parent].keeps_text);
        let has_children = element.children().next().is_some();
        let has_words = has_children && !texts(element).all(is_white_space);
        let looks_mixed = || {
            let has_line_break = texts(element).any(|text| text.written.contains('\n'));
            !has_line_break && (is_among_text || has_spaces_only_between_children(element))
        };
        let typed = declaration.filter(|&declared| !takes_anything(declared));
        let is_text = element.preserves_space || mixed_content::is_mixed(typed, has_words, looks_mixed);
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
    text.segments.iter().all(|segment| matches!(segment, Segment::Literal(literal) if literal.trim_ascii().is_empty()))
}

/// As in `<p><b>Mira</b> <i>Holt</i></p>`. Layout that YAML has folded into one line has spaces at both ends too.
fn has_spaces_only_between_children(element: &Element<'_>) -> bool {
    let is_text = |content: &Content| matches!(content, Content::Text(_));
    match &element.content[..] {
        [first, inner @ .., last] => inner.iter().any(is_text) && !(is_text(first) && is_text(last)),
        _ => false,
    }
}
