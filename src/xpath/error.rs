//! The errors of expressions: those in their text, and those that arise on data.

use std::fmt;

use super::Item;
use crate::model::message::{Message, message};
use crate::model::{NodeId, Origin, OutOfReach, Tree};

/// An expression that cannot be compiled.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", message.text())]
pub(crate) struct SyntaxError {
    /// In bytes, from the start of the text that was compiled.
    pub offset: usize,
    pub message: Message,
}

impl SyntaxError {
    pub(super) fn new(offset: usize, message: impl Into<Message>) -> Self {
        Self { offset, message: message.into() }
    }
}

/// An expression that gave no answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum EvalError {
    /// The answer depends on nodes that the tree does not hold.
    OutOfReach,
    Failure(Box<Failure>),
}

/// An expression failed on this data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Failure {
    /// The standard's code, such as `FORG0001`.
    pub code: &'static str,
    pub message: Message,
    /// The node that held the offending value, or that lacked it.
    pub node: Option<NodeId>,
    pub origin: Origin,
    pub value: Option<String>,
    /// What that value is, if the message says so: `not a number`.
    pub value_is: Option<Message>,
}

pub(super) type Outcome<T> = Result<T, EvalError>;

impl EvalError {
    #[cold]
    pub(crate) fn new(code: &'static str, message: impl Into<Message>) -> Self {
        let message = message.into();
        Self::Failure(Box::new(Failure {
            code,
            message,
            node: None,
            origin: Origin::UNKNOWN,
            value: None,
            value_is: None,
        }))
    }

    /// A message that starts with the quoted value and goes on with `problem`.
    #[cold]
    pub(super) fn bad_value(code: &'static str, value: &str, problem: impl crate::model::message::Argument) -> Self {
        let mut error = Self::new(code, message!("{} {}", Message::value(value), problem));
        if let Self::Failure(failure) = &mut error {
            failure.value = Some(value.to_owned());
        }
        error
    }

    /// An error with the message `"value" is WHAT`.
    #[cold]
    pub(super) fn value_is(code: &'static str, value: &str, what: impl crate::model::message::Argument) -> Self {
        let what = Message::default() + what;
        let mut error = Self::bad_value(code, value, message!("is {}", what));
        if let Self::Failure(failure) = &mut error {
            failure.value_is = Some(what);
        }
        error
    }

    pub(crate) fn into_message(self) -> Message {
        match self {
            Self::Failure(failure) => failure.message,
            Self::OutOfReach => self.to_string().into(),
        }
    }

    #[cold]
    pub(super) fn wrong_type(message: impl Into<Message>) -> Self {
        Self::new("XPTY0004", message)
    }

    /// Says where the value came from, unless that is known already.
    #[cold]
    pub(crate) fn at(mut self, origin: Origin) -> Self {
        if let Self::Failure(failure) = &mut self
            && failure.origin == Origin::UNKNOWN
        {
            failure.origin = origin;
        }
        self
    }

    /// Attributes the error to `item`, unless it has a location already.
    #[cold]
    pub(super) fn about(mut self, item: &Item<'_>, tree: &Tree) -> Self {
        if let Self::Failure(failure) = &mut self
            && failure.origin == Origin::UNKNOWN
            && failure.node.is_none()
        {
            (failure.node, failure.origin) = (item.as_node(), item.origin(tree));
        }
        self
    }
}

/// Turns a failure into `None`, for callers that can do without the value. [`OutOfReach`] is passed on, because the
/// value might exist in the whole document.
pub(crate) fn unless_failed<T>(outcome: Result<T, EvalError>) -> Result<Option<T>, OutOfReach> {
    match outcome {
        Err(EvalError::OutOfReach) => Err(OutOfReach),
        outcome => Ok(outcome.ok()),
    }
}

impl From<OutOfReach> for EvalError {
    fn from(_: OutOfReach) -> Self {
        Self::OutOfReach
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfReach => out.write_str("the expression needs a part of the document that is not loaded"),
            Self::Failure(failure) => out.write_str(failure.message.text()),
        }
    }
}
