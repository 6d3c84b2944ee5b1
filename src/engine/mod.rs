//! Decides which records are accepted, in the same way for `run`, `append` and `check`.
//!
//! [`decide`] makes passes over a [`Document`], and is the only place that starts again. In a pass the records are
//! validated first, each by itself, and then the envelope as it was read. After that, [`until_stable`] repeats rounds
//! until one rejects nothing. Each round builds a [`Draft`] of an output file around the records that are still
//! accepted, and gives it to [`validate`], where `policy` says what each broken rule leads to.
//!
//! Nothing is read, built or written here. Each command does that in its own implementations of the two traits.

mod causes;
pub(crate) mod checks;
pub(crate) mod compiled;
mod duplicates;
mod envelope;
pub(crate) mod excerpts;
pub(crate) mod key_retries;
pub(crate) mod keys;
pub(crate) mod ledger;
pub(crate) mod locator;
pub(crate) mod named;
mod own_dtds;
mod passes;
pub(crate) mod pending;
mod policy;
mod rounds;
pub(crate) mod schema_files;
mod seen_warnings;
pub(crate) mod summary;
pub(crate) mod validation;
pub(crate) mod view;

pub(crate) use causes::Causes;
pub(crate) use envelope::{Draft, Envelope, NodeFindings, Passed, Pending, Validated, validate};
pub(crate) use passes::{Document, decide};
pub(crate) use policy::{Baseline, UNKNOWN_IN_ORIGINAL};
pub(crate) use rounds::{RECORD_NODES, Round, until_stable};
