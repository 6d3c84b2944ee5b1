//! The order of an element's children: which declaration each has, and the fewest edits that would make them valid.
//!
//! libxml2 stops at the first child that does not fit, and tells nothing of its state. This is what lets a check go on
//! from there, and start in the middle of a document.

mod automaton;
mod comparison;
mod misplaced;
mod outline;
mod repair;
mod route;
mod state;

pub(super) use automaton::{Automaton, Matched};
pub(crate) use misplaced::{Misplaced, Misplacement};
pub(super) use misplaced::{Parent, diagnose, in_namespace};
pub(super) use repair::{Change, blanks_to_keep, repair};
pub(crate) use repair::{Run, Slot};
pub(super) use route::{Goal, Routes};
pub(super) use state::State;
