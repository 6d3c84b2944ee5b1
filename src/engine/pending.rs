//! Defines findings that are not yet located: they know the origin of their node, but not its file, line and column.

use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::finding::{Assertion, Finding, Severity, StepNamespaces};
use crate::model::message::{Message, message};

use crate::model::{NodeId, NodeKind, Origin, Paths, Tree, Violation, Wording};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct FindingId(NonZeroU32);

impl FindingId {
    /// The stored number counts from 1, so that an `Option<FindingId>` takes four bytes.
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PendingFinding {
    pub severity: Severity,
    pub rule: Arc<str>,
    pub origin: Origin,
    pub wording: Wording,
    /// The path of the node. It is empty for a row that never became a node.
    pub path: String,
    pub namespaces: StepNamespaces,
    /// The path from the node to the child or attribute that it lacks.
    pub missing: Option<String>,
    pub value: Option<String>,
    pub detail: Option<String>,
    pub assertion: Option<Arc<Assertion>>,
    pub record: Option<u32>,
    pub key: Option<String>,
    pub see: Option<See>,
    /// Its node is a text node.
    pub is_at_text: bool,
}

/// The fields of a packed finding that can be read without unpacking it.
#[derive(Clone, Copy)]
pub(crate) struct FindingHeader<'a> {
    pub origin: Origin,
    pub record: Option<u32>,
    pub see: Option<See>,
    model: &'a PendingFinding,
}

/// Another place that the message ends with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum See {
    Place(Origin),
    /// The first cause of a chain of rejects, with its message.
    Cause(FindingId),
}

pub(crate) const AFTER_REMOVAL: &str = ", now that rejects are taken out";

/// A finding keeps no more of a value than this; the file has the rest.
const MOST_VALUE_BYTES: usize = 4096;

impl PendingFinding {
    pub(crate) fn error(rule: impl Into<Arc<str>>, origin: Origin, wording: Wording) -> Self {
        Self {
            severity: Severity::Error,
            rule: rule.into(),
            origin,
            wording,
            path: String::new(),
            namespaces: StepNamespaces::default(),
            missing: None,
            value: None,
            detail: None,
            assertion: None,
            record: None,
            key: None,
            see: None,
            is_at_text: false,
        }
    }

    pub(crate) fn of_violation(violation: Violation, paths: &Paths<'_>) -> Self {
        let tree = paths.tree();
        let own_text = || if violation.missing.is_none() { simple_value(tree, violation.node) } else { None };
        let value = violation.value.as_deref().or_else(own_text).map(clipped);
        Self {
            severity: violation.severity,
            path: paths.of(violation.node),
            namespaces: paths.namespaces(violation.node),
            value,
            missing: violation.missing,
            detail: violation.detail,
            assertion: violation.assertion,
            is_at_text: tree.kind(violation.node) == NodeKind::Text,
            ..Self::error(violation.rule, tree.origin(violation.node), violation.wording)
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn append(&mut self, words: &str) {
        // A message that ends with another place cannot go on after it.
        if self.see.is_none() {
            self.wording.message.push(words);
        }
    }

    /// The name of the node, or of the one that is missing.
    pub(crate) fn node_name(&self) -> Option<&str> {
        let step = self.missing.as_deref().unwrap_or(&self.path).rsplit('/').next()?;
        step.split('[').next().filter(|name| !name.is_empty())
    }

    /// The node's name, if it is an attribute.
    fn attribute(&self) -> Option<&str> {
        self.path.rsplit('/').next()?.strip_prefix('@')
    }

    /// The whole message. `subject` is the name to use for the value.
    pub(crate) fn typed_message(&self, subject: Option<&str>) -> Message {
        let Wording { message, follows_name } = &self.wording;
        if *follows_name { message!("{} {}", subject.unwrap_or("the value"), message) } else { message.clone() }
    }

    /// The text of [`Self::typed_message`].
    pub(crate) fn message(&self, subject: Option<&str>) -> String {
        self.typed_message(subject).into_text()
    }

    /// Makes a finding that still lacks its location. The value is named after `column`, or else after its node.
    pub(crate) fn into_finding(self, column: Option<&str>) -> Finding {
        let field = column.or_else(|| self.node_name()).map(str::to_owned);
        let message = self.typed_message(field.as_deref());
        let path = match self.missing {
            Some(missing) => self.path + "/" + &missing,
            None => self.path,
        };
        Finding {
            severity: self.severity,

            field,
            record: self.key,
            path: Some(path).filter(|path| !path.is_empty()),
            namespaces: self.namespaces.to_text(),
            value: self.value,
            detail: self.detail,
            assertion: self.assertion,
            ..Finding::new(&self.rule, message)
        }
    }
}

impl Pack for PendingFinding {
    fn kind(&self) -> impl Hash + Eq {
        let marks = (self.wording.follows_name, self.is_at_text);
        let assertion = self.assertion.as_ref().map(Arc::as_ptr);
        (self.severity, &self.rule, marks, assertion, self.namespaces, self.node_name(), self.attribute())
    }

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.put((self.origin, self.record, self.see));
        self.wording.pack(&model.wording, out);
        out.text(&self.path, &model.path);
        out.optional(&self.missing, &model.missing);
        out.optional(&self.value, &model.value);
        out.optional(&self.detail, &model.detail);
        out.optional(&self.key, &model.key);
    }

    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self {
        let (origin, record, see) = from.take();
        Self {
            severity: model.severity,
            rule: Arc::clone(&model.rule),
            origin,
            wording: Wording::unpack(&model.wording, from),
            path: from.text(&model.path),
            namespaces: model.namespaces,
            missing: from.optional(&model.missing),
            value: from.optional(&model.value),
            detail: from.optional(&model.detail),
            assertion: model.assertion.clone(),
            record,
            key: from.optional(&model.key),
            see,
            is_at_text: model.is_at_text,
        }
    }
}

impl<'a> FindingHeader<'a> {
    pub(crate) fn of(findings: &'a Packed<PendingFinding>, id: FindingId) -> Self {
        let (model, mut from) = findings.open(id.index());
        let (origin, record, see) = from.take();
        Self { origin, record, see, model }
    }

    pub(crate) fn is_error(self) -> bool {
        self.model.is_error()
    }

    pub(crate) fn is_at_text(self) -> bool {
        self.model.is_at_text
    }

    pub(crate) fn rule(self) -> &'a str {
        &self.model.rule
    }

    pub(crate) fn node_name(self) -> Option<&'a str> {
        self.model.node_name()
    }

    pub(crate) fn attribute(self) -> Option<&'a str> {
        self.model.attribute()
    }
}

/// The text of a node that holds no elements.
pub(crate) fn simple_value(tree: &Tree, node: NodeId) -> Option<&str> {
    let is_simple = tree.kind(node) != NodeKind::Document
        && !tree.has_placeholders(node)
        && tree.child_elements(node).next().is_none();
    is_simple.then(|| tree.text(node))
}

pub(crate) fn clipped(value: &str) -> String {
    match value.floor_char_boundary(MOST_VALUE_BYTES) {
        end if end < value.len() => format!("{}…", &value[..end]),
        _ => value.to_owned(),
    }
}
