//! One item of a sequence.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Duration, Moment, Number, Text, Type, binary};
use crate::model::message::{Message, message};
use crate::model::{Name, NodeId, Origin, Place, RowId, Tree};
use crate::xpath::EvalError;

#[derive(Debug, Clone)]
pub(crate) enum Item<'a> {
    Node(NodeId),
    Row(RowId),
    /// The text of a cell, a node or a parameter: what it is depends on its use.
    Untyped(Text<'a>),
    /// An `xs:string`, a type derived from it, or an `xs:anyURI`.
    String(Text<'a>, Type),
    Boolean(bool),
    Number(Number),
    Duration(Duration),
    Moment(Moment),
    QName(Name),
    Binary(Arc<Vec<u8>>, Type),
}

impl<'a> Item<'a> {
    #[inline]
    pub(crate) fn cell(text: &'a str, origin: Origin) -> Self {
        Self::Untyped(Text::borrowed(text, origin))
    }

    #[inline]
    pub(crate) fn integer(value: i64) -> Self {
        Self::Number(Number::integer(value))
    }

    #[inline]
    pub(crate) fn as_node(&self) -> Option<NodeId> {
        if let Self::Node(node) = self { Some(*node) } else { None }
    }

    #[inline]
    pub(crate) fn as_row(&self) -> Option<RowId> {
        if let Self::Row(row) = self { Some(*row) } else { None }
    }

    pub(crate) fn origin(&self, tree: &Tree) -> Origin {
        match self {
            Self::Node(node) => tree.origin(*node),
            Self::Row(row) => Place::Row(*row).into(),
            Self::Untyped(text) | Self::String(text, _) => text.origin,
            _ => Origin::UNKNOWN,
        }
    }

    pub(crate) fn into_owned(self) -> Item<'static> {
        match self {
            Self::Node(node) => Item::Node(node),
            Self::Row(row) => Item::Row(row),
            Self::Untyped(text) => Item::Untyped(text.into_owned()),
            Self::String(text, kind) => Item::String(text.into_owned(), kind),
            Self::Boolean(value) => Item::Boolean(value),
            Self::Number(number) => Item::Number(number),
            Self::Duration(duration) => Item::Duration(duration),
            Self::Moment(moment) => Item::Moment(moment),
            Self::QName(name) => Item::QName(name),
            Self::Binary(bytes, kind) => Item::Binary(bytes, kind),
        }
    }

    /// The string value. A row, an inexact number and a node with placeholders have none.
    #[inline]
    pub(crate) fn text<'s>(&'s self, tree: &'s Tree) -> Result<Cow<'s, str>, EvalError> {
        Ok(match self {
            Self::Node(node) if tree.has_placeholders(*node) => return Err(EvalError::OutOfReach),
            Self::Node(node) => tree.text(*node).into(),
            Self::Untyped(text) | Self::String(text, _) => Cow::Borrowed(text),
            Self::Row(row) => return Err(row_has_no_value(*row)),
            Self::Boolean(value) => if *value { "true" } else { "false" }.into(),
            Self::Number(number) => number.text()?.into(),
            Self::Duration(duration) => duration.to_string().into(),
            Self::Moment(moment) => moment.to_string().into(),
            Self::QName(name) => name.qualified().into(),
            Self::Binary(bytes, kind) => binary::encode(bytes, *kind).into(),
        })
    }

    /// The type of the atomized value.
    pub(in crate::xpath) fn atomic_type(&self) -> Type {
        match self {
            Self::Node(_) | Self::Row(_) | Self::Untyped(_) => Type::Untyped,
            Self::String(_, kind) | Self::Binary(_, kind) => *kind,
            Self::Boolean(_) => Type::Boolean,
            Self::Number(number) => number.atomic_type(),
            Self::Duration(duration) => duration.kind,
            Self::Moment(moment) => moment.kind,
            Self::QName(_) => Type::QName,
        }
    }

    /// The value and its kind, for a message: `"12" (text)`.
    pub(in crate::xpath) fn described(&self, tree: &Tree) -> Message {
        match (self, self.text(tree)) {
            (Self::Row(_), _) => message!("a row"),
            (_, Ok(text)) => message!("{} ({})", Message::value(&text), self.atomic_type().described()),
            (_, Err(_)) => self.atomic_type().described().into(),
        }
    }
}

#[cold]
pub(super) fn row_has_no_value(row: RowId) -> EvalError {
    EvalError::wrong_type("a whole row has no single value; name one of its columns").at(Place::Row(row).into())
}

impl From<bool> for Item<'_> {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<usize> for Item<'_> {
    fn from(count: usize) -> Self {
        Self::Number(Number::Integer(count.into(), Type::Integer))
    }
}

impl<'a> From<Text<'a>> for Item<'a> {
    fn from(text: Text<'a>) -> Self {
        Self::String(text, Type::String)
    }
}

impl<'a> From<&'a str> for Item<'a> {
    fn from(text: &'a str) -> Self {
        Text::borrowed(text, Origin::UNKNOWN).into()
    }
}

impl From<String> for Item<'_> {
    fn from(text: String) -> Self {
        Text::copied(&text, Origin::UNKNOWN).into()
    }
}
