//! The bounds that keep any expression within a small stack and finite memory. `docs/expressions.md` states them.

use super::error::Outcome;
use super::{EvalError, SyntaxError};

/// Operations within one another.
pub(super) const NESTING: usize = 100;
/// Calls of declared functions, variables and keys within one another.
pub(super) const CALLS: usize = 2000;
/// The code of every error that a limit causes.
pub(super) const EXCEEDED: &str = "XPDY0130";
/// Items of one `a to b`.
pub(super) const RANGE_ITEMS: i128 = 5_000_000;
/// Items that an evaluation holds at one time.
const ITEMS: usize = 50_000_000;
/// Bytes of a text that a function builds.
const TEXT_BYTES: usize = 1 << 28;

pub(super) fn too_deep(offset: usize) -> SyntaxError {
    SyntaxError::new(offset, format!("the expression is nested more than {NESTING} levels deep"))
}

#[inline]
pub(super) fn check_items(count: usize) -> Outcome<()> {
    if count > ITEMS { Err(exceeded(&format!("a sequence has more than {ITEMS} items"))) } else { Ok(()) }
}

#[inline]
pub(super) fn check_text(bytes: usize) -> Outcome<()> {
    if bytes > TEXT_BYTES { Err(exceeded(&format!("a text has more than {TEXT_BYTES} bytes"))) } else { Ok(()) }
}

#[cold]
pub(super) fn exceeded(what: &str) -> EvalError {
    EvalError::new(EXCEEDED, format!("{what}, which is the limit"))
}
