//! What a DTD declares. Names are text as it is written, since a DTD knows nothing of namespaces.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

use super::external::{ExternalId, in_file};
use crate::error::{Error, Mistake};
use crate::libxml::Malformed;
use crate::model::message::Message;

/// The declarations of both subsets. Of several for one entity or one attribute, it has only the first, which binds.
#[derive(Debug, Default)]
pub(crate) struct Dtd {
    /// The name that the DOCTYPE gives the root element.
    pub root: String,
    pub is_standalone: bool,
    pub elements: Vec<ElementDeclaration>,
    pub attribute_lists: Vec<AttributeList>,
    pub(super) list_positions: HashMap<String, usize>,
    /// The general entities.
    pub entities: HashMap<String, Entity>,
    pub notations: Vec<(String, Location)>,
    /// The broken validity constraints that the declarations no longer show.
    pub violations: Vec<DtdViolation>,
    pub files: Vec<PathBuf>,
    /// A file that could not be had. The declarations end where it is named.
    pub unread: Option<Unread>,
    /// Whether a reference to an entity that is not declared leaves the document well-formed.
    pub(in crate::libxml) may_lack_entities: bool,
    /// The length of the DOCTYPE and its files.
    pub(in crate::libxml) bytes: u64,
    /// A DOCTYPE with only the attributes that declare namespaces, which libxml2 must know to resolve prefixes.
    pub(in crate::libxml) namespace_doctype: String,
}

impl Dtd {
    #[inline]
    pub(crate) fn attributes_of(&self, element: &str) -> Option<&AttributeList> {
        self.list_position(element).map(|position| &self.attribute_lists[position])
    }

    #[inline]
    pub(crate) fn list_position(&self, element: &str) -> Option<usize> {
        self.list_positions.get(element).copied()
    }

    pub(super) fn add_attribute(&mut self, element: &str, attribute: AttributeDeclaration) {
        let position = *self.list_positions.entry_ref(element).or_insert_with(|| {
            self.attribute_lists.push(AttributeList { element: element.to_owned(), ..AttributeList::default() });
            self.attribute_lists.len() - 1
        });
        self.attribute_lists[position].add(attribute);
    }
}

/// Where something stands in a DTD.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    /// From the start of the DOCTYPE. For a place in another file, that of what names the file.
    pub offset: u64,
    /// That other file, and the line in it.
    pub in_file: Option<(Arc<Path>, u64)>,
}

impl Location {
    /// The message as a finding on the document has it.
    pub(crate) fn describe(&self, message: Message) -> Message {
        match &self.in_file {
            Some((file, line)) => in_file(message, file, *line),
            None => message,
        }
    }

    /// The error for a DTD that is a schema by itself, and lies at `path`.
    pub(crate) fn error_in(&self, path: &Path, message: impl Into<Message>) -> Error {
        Error::Schema(match &self.in_file {
            Some((file, line)) => Mistake::at(file, *line, message),
            None => Mistake::in_file(path, message),
        })
    }
}

/// Something that makes a DTD invalid, and with it every document that has it.
#[derive(Debug, Clone)]
pub(crate) struct DtdViolation {
    pub location: Location,
    pub message: Message,
}

/// A DTD that is not well-formed, or is past a limit.
#[derive(Debug)]
pub(crate) struct MalformedDtd {
    pub location: Location,
    pub message: Box<Message>,
    pub detail: Option<String>,
}

impl MalformedDtd {
    pub(super) fn at(location: Location, message: impl Into<Message>) -> Self {
        Self { location, message: Box::new(message.into()), detail: None }
    }
}

/// Its offset counts from the start of the DOCTYPE.
impl From<MalformedDtd> for Malformed {
    fn from(MalformedDtd { location, message, detail }: MalformedDtd) -> Self {
        Self { detail, ..Self::at(location.offset, location.describe(*message)) }
    }
}

/// A part of a DTD that could not be read.
#[derive(Debug)]
pub(crate) struct Unread {
    /// Its system identifier.
    pub name: String,
    /// The reason, and the way out.
    pub why: String,
    pub location: Location,
    /// The document cannot be read without it, as when the internal subset refers to it.
    pub(in crate::libxml) is_needed: bool,
}

#[derive(Debug)]
pub(crate) struct ElementDeclaration {
    pub name: String,
    pub content: Content,
    /// It stands in the external subset or in a parameter entity, which a standalone document must not depend on.
    pub is_external: bool,
    pub location: Location,
}

#[derive(Debug)]
pub(crate) enum Content {
    Empty,
    Any,
    /// Text, and these elements in any order.
    Mixed(Vec<String>),
    Elements(Particle),
}

#[derive(Debug)]
pub(crate) struct Particle {
    pub term: Term,
    pub occurrence: Occurrence,
}

#[derive(Debug)]
pub(crate) enum Term {
    Element(String),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occurrence {
    Once,
    Optional,
    ZeroOrMore,
    OneOrMore,
}

impl Particle {
    /// The names in it, each as often as it is written.
    pub(crate) fn names(&self) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(particle) = pending.pop() {
            match &particle.term {
                Term::Element(name) => names.push(name.as_str()),
                Term::Sequence(members) | Term::Choice(members) => pending.extend(members.iter().rev()),
            }
        }
        names
    }
}

/// All attributes of one element.
#[derive(Debug, Default)]
pub(crate) struct AttributeList {
    pub element: String,
    pub attributes: Vec<AttributeDeclaration>,
    positions: HashMap<String, usize>,
    /// The positions of those that are required or have a default, so that their absence matters.
    pub expected: Vec<usize>,
}

impl AttributeList {
    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    fn add(&mut self, attribute: AttributeDeclaration) {
        let position = self.attributes.len();
        if self.positions.try_insert(attribute.name.clone(), position).is_ok() {
            if attribute.default != DefaultValue::Implied {
                self.expected.push(position);
            }
            self.attributes.push(attribute);
        }
    }
}

#[derive(Debug)]
pub(crate) struct AttributeDeclaration {
    pub name: String,
    pub kind: AttributeType,
    pub default: DefaultValue,
    /// As for an element.
    pub is_external: bool,
    pub location: Location,
}

impl AttributeDeclaration {
    pub(crate) fn declares_namespace(&self) -> bool {
        self.name.strip_prefix("xmlns").is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum AttributeType {
    Text,
    Id,
    IdRef,
    IdRefs,
    Entity,
    Entities,
    Token,
    Tokens,
    Notation(Vec<String>),
    Enumeration(Vec<String>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum DefaultValue {
    Required,
    Implied,
    Fixed(String),
    Plain(String),
}

impl DefaultValue {
    pub(crate) fn value(&self) -> Option<&str> {
        match self {
            Self::Fixed(value) | Self::Plain(value) => Some(value),
            Self::Required | Self::Implied => None,
        }
    }
}

/// The value of an attribute of this type. All types but CDATA lose the spaces at the ends, and repeated ones.
#[inline]
pub(crate) fn normalized<'v>(kind: &AttributeType, value: &'v str) -> Cow<'v, str> {
    if matches!(kind, AttributeType::Text) || !value.as_bytes().contains(&b' ') {
        return Cow::Borrowed(value);
    }
    match value.trim_matches(' ') {
        trimmed if trimmed.contains("  ") => {
            trimmed.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
        }
        trimmed => trimmed.into(),
    }
}

#[derive(Debug)]
pub(crate) struct Entity {
    pub value: EntityValue,
    /// As for an element.
    pub is_external: bool,
    pub location: Location,
}

#[derive(Debug, Clone)]
pub(crate) enum EntityValue {
    Text(Arc<str>),
    File(ExternalId),
    /// Data that is no XML. It is never read.
    Unparsed {
        system: String,
        notation: String,
    },
}
