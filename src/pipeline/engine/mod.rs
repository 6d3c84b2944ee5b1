//! Decides which records are accepted, in the same way for `run`, `append` and `check`.
//!
//! [`decide`] makes passes over a [`Document`], and is the only place that starts again. In a pass the records are
//! validated first, each by itself, and then the envelope as it came. After that, [`until_stable`] repeats rounds until
//! one rejects nothing. Each round builds a [`Draft`] of an output file around the records that are still accepted, and
//! gives it to [`validate`], where `policy` says what each broken rule leads to.
//!
//! Nothing is read, built or written here. Each command does that in its own implementations of the two traits.

mod causes;
mod envelope;
mod passes;
mod policy;
mod rounds;

pub(super) use causes::Causes;
pub(super) use envelope::{Draft, Envelope, Passed, Pending, Validated, Violations, validate};
pub(super) use passes::{Document, decide};
pub(super) use policy::{Baseline, UNKNOWN_AS_IT_CAME};
pub(super) use rounds::{RECORD_NODES, Round, until_stable};
