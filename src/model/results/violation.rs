//! What the XSD and the rules report about the nodes of a tree. The engine turns it into findings, and accepts or
//! rejects records by it.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use crate::model::finding::{Assertion, Severity};
use crate::model::message::{Message, message};
use crate::model::{Name, NodeId, NodeKind, Tree};
use crate::spill::packed::{Pack, Packer, Unpacker};

/// The message of a violation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Wording {
    pub message: Message,
    /// The message follows the name of the field, which for generated XML is the source column's.
    pub follows_name: bool,
}

impl Wording {
    /// Follows the name of the field: `is "kg"; allowed: KG, BOX`.
    pub(crate) fn about_value(message: Message) -> Self {
        Self { message, follows_name: true }
    }

    /// Stands alone: `Customer needs Email before IBAN`.
    pub(crate) fn whole(message: impl Into<Message>) -> Self {
        Self { message: message.into(), follows_name: false }
    }
}

impl Pack for Wording {
    fn kind(&self) -> impl Hash + Eq {
        self.follows_name
    }

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        self.message.pack(&model.message, out);
    }

    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self {
        Self { message: Message::unpack(&model.message, from), follows_name: model.follows_name }
    }
}

/// Something wrong with one node.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Violation {
    pub node: NodeId,
    pub severity: Severity,
    pub rule: Arc<str>,
    pub wording: Wording,
    /// The value at fault, when it is not the node's own text.
    pub value: Option<String>,
    /// The path from `node` to the child or attribute that it lacks, such as `Customer/Name` or `@id`.
    pub missing: Option<String>,
    pub detail: Option<String>,
    pub assertion: Option<Arc<Assertion>>,
}

impl Violation {
    pub(crate) fn new(node: NodeId, rule: &Arc<str>, wording: Wording) -> Self {
        let rule = Arc::clone(rule);
        Self {
            node,
            severity: Severity::Error,
            rule,
            wording,
            value: None,
            missing: None,
            detail: None,
            assertion: None,
        }
    }
}

/// A requirement that values are unique, or refer to other values. It can span records, so the engine checks it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Constraint {
    pub rule: Arc<str>,
    pub severity: Severity,
    /// What the declared values are, for messages: `customer`, `Order/@id`, `ID`.
    pub target: String,
    /// The fields that an identity constraint of the XSD reads: `@region and @no`.
    pub fields: String,
}

/// How a value breaks its [`Constraint`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyMismatch {
    Duplicate,
    /// It refers to several values.
    Ambiguous,
    Dangling,
}

/// The elements that a message about an identity constraint of the XSD names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KeyOwners {
    scope: Name,
    selected: Name,
    /// The value stands in the document, and is no default.
    is_written: bool,
}

impl KeyOwners {
    /// None unless the use is one of an identity constraint.
    pub(crate) fn of(key: &KeyUse, tree: &Tree) -> Option<Self> {
        let selected = tree.name(key.selected?);
        let is_written = tree.kind(key.node) == NodeKind::Attribute || !tree.text(key.node).is_empty();
        Some(Self { scope: tree.name(key.scope), selected, is_written })
    }
}

impl Constraint {
    /// The words for an identity constraint that is broken inside one record.
    pub(crate) fn wording_in_record(&self, owners: KeyOwners, values: &[&str], mismatch: KeyMismatch) -> Wording {
        let (how_many, demand) = match mismatch {
            KeyMismatch::Duplicate => ("an earlier", "; each must be different"),
            KeyMismatch::Ambiguous => ("more than one", ""),
            KeyMismatch::Dangling => ("no", ""),
        };
        let shown = Message::values(values);
        let reason = message!("{}, which matches {} {} in {}{}", shown, how_many, self.target, owners.scope, demand);
        match values {
            [_] if owners.is_written => Wording::about_value(message!("is {}", reason)),
            _ => Wording::whole(message!("{} has the {} {}", owners.selected, self.fields, reason)),
        }
    }
}

/// Separates the fields of a key in its value. XML cannot contain this character.
pub(crate) const FIELD_SEPARATOR: char = '\x1F';

/// What a node's value does in a table of keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KeyRole {
    /// Enters the table, where it must not be yet.
    Unique,
    /// Enters the table, where it may be already.
    Target,
    /// Comes into the table from a scope below. A value that comes from two, and is no target, matches nothing.
    Inherited,
    /// Must be in the table by the end of the document.
    Reference,
}

/// One value that a [`Constraint`] applies to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct KeyUse {
    pub node: NodeId,
    /// The element that an identity constraint of the XSD has selected, or the scope that a value is inherited from.
    pub selected: Option<NodeId>,
    pub role: KeyRole,
    /// The position of the constraint in its schema's or its rules' list.
    pub constraint: u32,
    /// The constraint whose table is meant: its own, or the one that it refers to.
    pub table: u32,
    /// Each instance of this node has a table of its own. It is a stub or the document node.
    pub scope: NodeId,
    /// The range of the value in [`ValidationResults::key_text`]. It is in a canonical form, so equal values have equal
    /// text.
    pub value: Range<usize>,
    /// The range there of its fields as they are written. It is set only if the key has several fields, or its value is
    /// a default.
    pub fields: Range<usize>,
    /// The rule's own `message`, for when this use breaks the constraint, as [`Message::encode`] gives it.
    pub message: Option<Box<str>>,
}

/// The violations and keys found so far. The buffers are reused from batch to batch.
#[derive(Debug, Default)]
pub(crate) struct ValidationResults {
    pub violations: Vec<Violation>,
    pub keys: Vec<KeyUse>,
    pub key_text: String,
}

impl ValidationResults {
    /// Stores the value of a [`KeyUse`].
    pub(crate) fn store_key(&mut self, value: &str) -> Range<usize> {
        self.key_text.push_str(value);
        self.key_text.len() - value.len()..self.key_text.len()
    }

    pub(crate) fn append(&mut self, later: Self) {
        let moved = |text: Range<usize>| text.start + self.key_text.len()..text.end + self.key_text.len();
        let keys =
            later.keys.into_iter().map(|key| KeyUse { value: moved(key.value), fields: moved(key.fields), ..key });
        self.keys.extend(keys);
        self.key_text.push_str(&later.key_text);
        self.violations.extend(later.violations);
    }

    pub(crate) fn clear(&mut self) {
        self.violations.clear();
        self.keys.clear();
        self.key_text.clear();
    }
}
