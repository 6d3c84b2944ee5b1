//! A schema as it was read: its files are joined, and each reference points at its definition.

use roxmltree::Node;

use crate::error::Error;
use crate::input::xml::File;
use crate::validate::relaxng::names::NameClass;

pub(super) const RELAX_NG_NAMESPACE: &str = "http://relaxng.org/ns/structure/1.0";
pub(super) const XSD_DATATYPES: &str = "http://www.w3.org/2001/XMLSchema-datatypes";
/// As the specification spells it, without the last slash.
pub(super) const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns";

/// An element of a schema file.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub file: &'a File<'a>,
    pub node: Node<'a, 'a>,
}

impl Site<'_> {
    pub(super) fn error(self, message: impl Into<String>) -> Error {
        self.file.error_at(self.node, message)
    }
}

/// A position in [`Syntax::forms`].
#[derive(Debug, Clone, Copy)]
pub(super) struct FormId(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Choice,
    Group,
    Interleave,
}

/// A pattern as it is written.
#[derive(Debug)]
pub(super) enum Form {
    Empty,
    NotAllowed,
    Text,
    Joined(Operator, Vec<FormId>),
    OneOrMore(FormId),
    List(FormId),
    Element(NameClass, FormId),
    Attribute(NameClass, FormId),
    Data { datatype: usize, except: Option<FormId> },
    Value { literal: usize },
    Reference { definition: usize },
}

/// All that one grammar says of a name, or of its start.
pub(super) struct Definition<'a> {
    /// None for the start.
    pub name: Option<&'a str>,
    /// Where it is first defined or referred to.
    pub site: Site<'a>,
    pub parts: Vec<FormId>,
    pub combine: Option<Operator>,
    pub has_part_without_combine: bool,
}

#[derive(Default)]
pub(super) struct Syntax<'a> {
    pub forms: Vec<(Form, Site<'a>)>,
    pub definitions: Vec<Definition<'a>>,
}

impl<'a> Syntax<'a> {
    pub(super) fn add(&mut self, form: Form, site: Site<'a>) -> FormId {
        self.forms.push((form, site));
        FormId(self.forms.len() - 1)
    }
}

/// `the start`, or a name in quotes.
pub(super) fn shown(name: Option<&str>) -> String {
    name.map_or_else(|| "the start".to_owned(), |name| format!("\"{name}\""))
}
