//! Defines a compiled template: the elements of the output, with expressions where values go.

mod conform;
mod demands;
mod doctype;
mod include;
mod lines;
mod parse;
mod records;
mod source;
mod syntax;
mod text;
mod white_space;

use std::ops::Range;

use super::rows::{ColumnSlot, Usage};
use crate::error::Error;
use crate::model::{Name, SourceId, XSI_NAMESPACE};
use crate::validate::xsd::Declaration;
use crate::xpath::{Direction, Expression};
pub(super) use conform::conform;
pub(super) use demands::add_demands;
pub(crate) use doctype::TemplateDoctype;
pub(crate) use lines::{TemplateFiles, TemplateLine};
pub(super) use parse::{column_hints, parse};
pub(super) use records::choose_records;
pub(crate) use source::TemplateSource;
pub(super) use text::{Segment, Text};
pub(super) use white_space::drop_layout;

/// An element's position in [`Template::elements`].
pub(super) type ElementId = u32;

pub(super) struct Template<'x> {
    pub files: TemplateFiles,
    /// In document order; the first is the root.
    pub elements: Vec<Element<'x>>,
    /// Processing instructions before the root.
    pub prolog: Vec<(Name, String)>,
    /// The same and the DOCTYPE, in their order and as they are written.
    pub prolog_markup: Vec<String>,
    /// An expression calls `file-base64`.
    pub attaches_files: bool,
    /// `xsi:nil`, with a prefix that the root declares if it can be written.
    pub nil: Name,
    /// Elements that are no loops but were named as the record. All records in one are rejected if any is.
    pub atomic_groups: Vec<ElementId>,
}

pub(super) struct Element<'x> {
    pub name: Name,
    pub line: TemplateLine,
    pub parent: Option<ElementId>,
    /// The ids of this element and its descendants.
    pub span: Range<ElementId>,
    pub declarations: Vec<Name>,
    pub attributes: Vec<Attribute>,
    pub content: Vec<Content>,
    /// `xml:space="preserve"` holds for it, or may.
    pub preserves_space: bool,
    /// No white space may be added anywhere in it.
    pub keeps_text: bool,
    /// `g:cdata`.
    pub has_cdata: bool,
    pub repeat: Option<Loop>,
    pub condition: Option<Expression>,
    /// `g:key`, as it is written.
    pub key: Option<String>,
    /// What its own expressions read, not those of the elements in it.
    pub usage: Usage,
    /// From `g:empty`, else from the XSD.
    pub blank: Option<Blank>,
    pub declaration: Option<Declaration<'x>>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Record,
    /// Records lie in it. It is the n-th such element.
    Container(u32),
}

/// What becomes of an element that is blank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blank {
    Omit,
    Keep,
    Nil,
    /// The XSD always needs it.
    Required,
    /// The XSD needs it or not, depending on its siblings.
    Ask,
}

pub(super) struct Attribute {
    pub name: Name,
    pub value: Text,
    pub is_required: bool,
}

impl Attribute {
    /// Whether it can change what the XSD asks of the records in its element, as `xsi:type` does.
    pub(super) fn guides_xsd(&self) -> bool {
        self.name.namespace().as_str() == XSI_NAMESPACE
    }
}

pub(super) enum Content {
    Text(Text),
    Element(ElementId),
}

pub(super) struct Loop {
    pub each: Expression,
    /// The source whose rows it repeats over.
    pub source: Option<SourceId>,
    /// `each` is that source's name and nothing else.
    pub is_whole_source: bool,
    pub group_by: Vec<Expression>,
    pub sort_by: Vec<(Expression, Direction)>,
    /// `g:record`.
    pub says_record: Option<bool>,
    /// The columns that are read once for a group, and so must be the same in all of its rows.
    pub read_once: Vec<ColumnSlot>,
    /// Something in it writes `position()` or `last()`.
    pub uses_position: bool,
    /// Its rows are written: no loop in it picks among them.
    pub writes_rows: bool,
    /// How many iterations the XSD needs in one parent, if there are any.
    pub fewest: u32,
}

impl Loop {
    /// Registers that an expression in the loop reads one of its columns by name alone.
    pub(super) fn add_read_column(&mut self, slot: ColumnSlot) {
        if !self.group_by.is_empty() && !slot.is_many && !self.read_once.contains(&slot) {
            self.read_once.push(slot);
        }
    }
}

impl Element<'_> {
    /// Whether its text has an expression, and it has no child elements.
    pub(super) fn is_value(&self) -> bool {
        matches!(&self.content[..], [Content::Text(text)] if text.has_expressions())
    }

    /// Its attributes, each with its name, and its text if that is all that it holds.
    pub(super) fn values(&self) -> impl Iterator<Item = (Option<Name>, &Text)> {
        let text = if let [Content::Text(text)] = &self.content[..] { Some((None, text)) } else { None };
        self.attributes.iter().map(|attribute| (Some(attribute.name), &attribute.value)).chain(text)
    }

    pub(super) fn source(&self) -> Option<SourceId> {
        self.repeat.as_ref()?.source
    }

    pub(super) fn children(&self) -> impl Iterator<Item = ElementId> + '_ {
        self.content.iter().filter_map(|content| match content {
            Content::Element(child) => Some(*child),
            Content::Text(_) => None,
        })
    }
}

impl<'x> std::ops::Index<ElementId> for Template<'x> {
    type Output = Element<'x>;

    #[inline]
    fn index(&self, id: ElementId) -> &Element<'x> {
        &self.elements[id as usize]
    }
}

impl<'x> Template<'x> {
    pub(super) const ROOT: ElementId = 0;

    pub(super) fn iter(&self) -> impl Iterator<Item = (ElementId, &Element<'x>)> {
        (0..).zip(&self.elements)
    }

    /// The element, its parent, and so on up to the root.
    pub(super) fn ancestors_or_self(&self, id: ElementId) -> impl Iterator<Item = ElementId> + '_ {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// From the root down to the element.
    pub(super) fn path_to(&self, id: ElementId) -> impl Iterator<Item = ElementId> + use<> {
        self.ancestors_or_self(id).collect::<Vec<_>>().into_iter().rev()
    }

    /// Whether it is a record or lies in one.
    pub(super) fn is_in_record(&self, id: ElementId) -> bool {
        self.ancestors_or_self(id).any(|above| self[above].role == Role::Record)
    }

    /// The nearest loop at or above the element.
    pub(super) fn nearest_loop(&self, id: ElementId) -> Option<ElementId> {
        self.ancestors_or_self(id).find(|&above| self[above].repeat.is_some())
    }

    /// The element and those in it.
    pub(super) fn subtree(&self, id: ElementId) -> &[Element<'x>] {
        &self.elements[id as usize..self[id].span.end as usize]
    }

    /// Whether an element inside this one may filter rows out.
    pub(super) fn filters_inside(&self, id: ElementId) -> bool {
        self.subtree(id)[1..].iter().any(|inner| {
            inner.condition.is_some()
                || inner.repeat.as_ref().is_some_and(|repeat| repeat.source.is_some() && !repeat.is_whole_source)
        })
    }

    pub(super) fn records(&self) -> impl Iterator<Item = ElementId> + '_ {
        self.iter().filter(|(_, element)| element.role == Role::Record).map(|(id, _)| id)
    }

    pub(super) fn mistake(&self, id: ElementId, message: impl Into<String>) -> Error {
        self.files.mistake(self[id].line, message.into())
    }

    /// The line of an element, for a message about the element `from`.
    pub(super) fn line_seen_from(&self, id: ElementId, from: ElementId) -> String {
        match self.files.place(self[id].line) {
            (file, line) if file == self.files.place(self[from].line).0 => format!("line {line}"),
            (file, line) => format!("line {line} of {}", file.display()),
        }
    }
}
