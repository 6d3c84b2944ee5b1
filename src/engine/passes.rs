//! Makes passes over a document until the result of one can be kept.

use crate::engine::key_retries::{DuplicateKeys, KeyRetries};
use crate::engine::ledger::Ledger;
use crate::engine::validation::{ContextLevel, Interruption};
use crate::error::Error;

/// Records and their envelope: generated from rows, read from a file, or both.
pub(crate) trait Document {
    type Decided: AsMut<Ledger>;

    /// Decides every record, with this level of context around each. The ledger of the result must start with
    /// `duplicates`.
    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<Self::Decided, Interruption>;

    /// Returns the result back, or None if its rejects have changed the order of the records.
    fn keep(&mut self, decided: Self::Decided) -> Option<Self::Decided> {
        Some(decided)
    }
}

/// Runs passes until one can be kept. It starts again when an expression needs more context, when a rejected record
/// frees a key for a later one, and when the order of the records changes. Returns None if even the whole document was
/// not enough context.
pub(crate) fn decide<D: Document>(document: &mut D) -> Result<Option<D::Decided>, Error> {
    let mut context = ContextLevel::Ancestors;
    let mut retries = KeyRetries::default();
    loop {
        context = match document.pass(context, retries.duplicates()) {
            Err(Interruption::Error(error)) => return Err(error),
            Err(Interruption::OutOfReach) => match context.wider() {
                Some(wider) => wider,
                None => return Ok(None),
            },
            Ok(decided) => {
                let Some(best) = retries.conclude(decided) else { continue };
                match document.keep(best) {
                    Some(kept) => return Ok(Some(kept)),
                    None => ContextLevel::Ancestors,
                }
            }
        };
        retries = KeyRetries::default();
    }
}
