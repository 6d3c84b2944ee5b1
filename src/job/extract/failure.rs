//! Says why a file gave no rows, and why a row could not be made.

use super::links::Link;
use crate::engine::pending::{PendingFinding, clipped};
use crate::error::Error;
use crate::libxml::Stop;
use crate::model::message::{Message, message};
use crate::model::wording::shortened;
use crate::model::{NodeId, Numbering, Paths, Tree, Wording};
use crate::xpath::{EvalError, Expression, Item};

/// The code of a failure that every row of a file would have.
const UNKNOWN_PREFIX: &str = "XPST0081";

/// Why a file gave no rows.
pub(in crate::job) enum Failure {
    /// [`Stop::Halted`] means that a chunk was not enough context.
    Stopped(Stop),
    /// A path fails on the file as a whole.
    Refused(Message),
    Error(Error),
}

impl From<EvalError> for Failure {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::OutOfReach => Self::Stopped(Stop::Halted),
            EvalError::Failure(failure) if failure.code == UNKNOWN_PREFIX => {
                Self::Refused(failure.message + " or with --namespace")
            }
            EvalError::Failure(failure) => Self::Refused(failure.message),
        }
    }
}

fn finding_at(tree: &Tree, node: NodeId, message: Message) -> PendingFinding {
    let path = Paths::new(tree, Numbering::None).of(node);
    PendingFinding { path, ..PendingFinding::error("source", tree.origin(node), Wording::whole(message)) }
}

#[cold]
pub(super) fn failed(what: &str, error: EvalError, tree: &Tree, row: NodeId) -> Result<PendingFinding, EvalError> {
    match error {
        EvalError::Failure(failure) if failure.code != UNKNOWN_PREFIX => {
            let finding = finding_at(tree, failure.node.unwrap_or(row), message!("in {}: {}", what, failure.message));
            Ok(PendingFinding { value: failure.value.as_deref().map(clipped), ..finding })
        }
        other => Err(other),
    }
}

#[cold]
pub(super) fn structure_in_cell(name: &str, field: &Expression, tree: &Tree, value: NodeId) -> PendingFinding {
    let first = tree.child_elements(value).next().map(|child| tree.name(child)).expect("a structure has a value");
    let message = message!(
        "the field {} is an object or a list, but a cell holds one value; name a part of it, such as {}/{}",
        name,
        shortened(field.text()),
        first
    );
    finding_at(tree, value, message)
}

#[cold]
pub(super) fn name_of_link_in_data(link: Link) -> Message {
    let name = link.column();
    message!(
        "the rows have a {} of their own; write ./{} for that, or ${} for the one that links rows",
        name,
        name,
        name
    )
}

#[cold]
pub(super) fn several_values(
    name: &str,
    field: &Expression,
    items: &[Item<'_>],
    tree: &Tree,
    row: NodeId,
) -> Result<PendingFinding, EvalError> {
    let shown = |item: &Item<'_>| match item.text(tree) {
        Err(EvalError::OutOfReach) => Err(EvalError::OutOfReach),
        text => Ok(Message::value(&text.unwrap_or_default())),
    };
    let text = shortened(field.text());
    let more = if items.len() > 2 { ", …" } else { "" };
    let message = message!(
        "the field {} has {} values ({}, {}{}), but a cell holds one; join them with string-join({}, ', '), \
         or pick one with ({})[1]",
        name,
        items.len(),
        shown(&items[0])?,
        shown(&items[1])?,
        more,
        text,
        text
    );
    Ok(finding_at(tree, row, message))
}
