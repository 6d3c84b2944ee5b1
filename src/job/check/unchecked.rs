//! The files that got no verdict. They stop no other file, but the run as a whole cannot pass or fail.

use crate::error::Error;
use crate::model::outcome::Outcome;

pub(crate) struct Unchecked {
    pub(super) file: String,
    pub(super) cause: Cause,
}

#[derive(Clone)]
pub(super) enum Cause {
    /// The system could not read the file.
    Unread,
    /// Why the schema that it names cannot be used.
    Schema(String),
}

/// Gives the outcome back if every file has its verdict.
pub(crate) fn ensure_all_checked(unchecked: Vec<Unchecked>, outcome: Outcome) -> Result<Outcome, Error> {
    let (mut unread, mut without_schema, mut first_reason) = (Vec::new(), Vec::new(), None);
    for Unchecked { file, cause } in unchecked {
        match cause {
            Cause::Unread => unread.push(file),
            Cause::Schema(reason) => {
                first_reason.get_or_insert(reason);
                without_schema.push(file);
            }
        }
    }
    match first_reason {
        _ if !unread.is_empty() => Err(Error::Unread { files: unread, outcome: Box::new(outcome) }),
        Some(reason) => Err(Error::NamedSchema { files: without_schema, reason, outcome: Box::new(outcome) }),
        None => Ok(outcome),
    }
}
