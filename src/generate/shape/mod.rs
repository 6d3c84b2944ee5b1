//! Describes a template for `append`: which elements can match existing ones, and which values are totals.

mod digest;
mod keys;
mod values;

use super::Generator;
use super::template::{Content, ElementId, Role, Template, TemplateLine};
use crate::error::Error;
use crate::model::{Name, NodeId, Tree};
use crate::validate::xsd::Declaration;
pub(crate) use digest::RecordDigest;
pub(crate) use keys::key_parts;
pub(super) use keys::written_at;
pub(crate) use values::{Measure, Total, Value};

/// One element of the template.
pub(crate) struct Shape<'x> {
    pub id: ElementId,
    pub name: Name,
    pub line: TemplateLine,
    pub children: Vec<Shape<'x>>,
    pub declaration: Option<Declaration<'x>>,
    /// None unless it is a loop.
    pub repeat: Option<Numbering>,
    pub is_record: bool,
    pub holds_records: bool,
    /// Where the values of its `g:key` are written.
    pub key: Vec<Field>,
    pub attributes: Vec<(Name, Value)>,
    pub text: Option<Value>,
}

/// What the iterations of a loop write about their position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    None,
    Position,
    /// They write how many there are, which more iterations would make wrong.
    Size,
}

/// A path down from an element.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Field {
    steps: Vec<Name>,
    attribute: Option<Name>,
}

impl Field {
    fn between(template: &Template<'_>, top: ElementId, element: ElementId, attribute: Option<Name>) -> Self {
        let mut steps: Vec<Name> =
            template.ancestors_or_self(element).take_while(|&id| id != top).map(|id| template[id].name).collect();
        steps.reverse();
        Self { steps, attribute }
    }

    pub(crate) fn nodes(&self, tree: &Tree, top: NodeId) -> Vec<NodeId> {
        let elements = self.steps.iter().fold(vec![top], |nodes, &step| {
            nodes
                .into_iter()
                .flat_map(|node| tree.child_elements(node))
                .filter(|&node| tree.name(node).is(step))
                .collect()
        });
        match self.attribute {
            Some(name) => elements.into_iter().filter_map(|element| tree.attribute(element, name)).collect(),
            None => elements,
        }
    }
}

/// The shape of the root element.
pub(crate) fn shape<'x>(generator: &Generator<'x>) -> Result<Shape<'x>, Error> {
    if generator.repeats_root() || generator.template[Template::ROOT].key.is_some() {
        let message = "append adds to one document, so the root element can have neither g:each nor g:key";
        return Err(generator.template.mistake(Template::ROOT, message));
    }
    shape_of(generator, Template::ROOT)
}

fn shape_of<'x>(generator: &Generator<'x>, id: ElementId) -> Result<Shape<'x>, Error> {
    let element = &generator.template[id];
    let texts = element.content.iter().filter_map(|content| match content {
        Content::Text(text) => Some(values::of(generator, id, text, element.content.len() == 1)),
        Content::Element(_) => None,
    });
    let asks_size = || {
        let own = generator.template.iter().filter(|&(inner, _)| generator.template.nearest_loop(inner) == Some(id));
        own.flat_map(|(_, inner)| inner.values())
            .any(|(_, text)| text.uses_position() && text.written.contains("last("))
    };
    let numbering = |uses_position: bool| {
        if !uses_position {
            Numbering::None
        } else if asks_size() {
            Numbering::Size
        } else {
            Numbering::Position
        }
    };
    Ok(Shape {
        id,
        name: element.name,
        line: element.line,
        children: element.children().map(|child| shape_of(generator, child)).collect::<Result<_, _>>()?,
        declaration: element.declaration,
        repeat: element.repeat.as_ref().map(|repeat| numbering(repeat.uses_position)),
        is_record: element.role == Role::Record,
        holds_records: matches!(element.role, Role::Container(_)),
        key: keys::fields(&generator.template, id)?,
        attributes: element
            .attributes
            .iter()
            .map(|own| (own.name, values::of(generator, id, &own.value, true)))
            .collect(),
        text: texts.max_by_key(Value::weight),
    })
}

/// The element of the template that gave a record or a stub of a tree that was built here.
pub(crate) fn element_of(generator: &Generator<'_>, tree: &Tree, node: NodeId) -> Option<ElementId> {
    if let Some(record) = tree.record(node) {
        return Some(generator.layout.records[record as usize].element);
    }
    let nth = (tree.stub(node)?.checked_sub(1)?).checked_rem(generator.containers)?;
    generator.template.iter().find(|(_, element)| element.role == Role::Container(nth)).map(|(id, _)| id)
}
