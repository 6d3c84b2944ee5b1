//! What the journal says of a record that a run is about to send.

use std::fmt;
use std::sync::Arc;

use crate::input::table::key;
use crate::input::table::sent::RecordKey;
use crate::model::wording::quoted;

/// The output that a record went into.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Delivery {
    pub(super) run: u64,
    pub(super) output: Arc<str>,
}

impl fmt::Display for Delivery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "run {}, in {}", self.run, quoted(&self.output))
    }
}

/// What the journal says of a record. An index is that of another record among those that were asked about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Status {
    New,
    Sent(Delivery),
    /// It is the same as an earlier one of this run.
    Repeats(usize),
    /// Its key went out with other values.
    Differs(Delivery),
    /// A key went out that is the same but for letter case or leading zeros.
    Resembles(RecordKey, Delivery),
    /// Another one of this run has its key and other values.
    Conflicts(usize),
}

impl Status {
    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self, Self::Sent(_) | Self::Repeats(_))
    }

    /// Why the record does not go out; none if it does. `place_of` words where another record is.
    pub(crate) fn reason(&self, key: &RecordKey, place_of: impl FnOnce(usize) -> String) -> Option<String> {
        Some(match self {
            Self::New => return None,
            Self::Sent(delivery) => format!("once: it went out in {delivery}"),
            Self::Repeats(first) => format!("once: it repeats the record {}", place_of(*first)),
            Self::Differs(delivery) => format!(
                "the key {key} went out in {delivery}, with other values; undo the change, or give a correction a key \
                 of its own"
            ),
            Self::Resembles(sent, delivery) => format!(
                "the key {key} differs only in {} from {sent}, which went out in {delivery}; write it in that way, or \
                 give the record another key",
                key::difference(&key.0, &sent.0)
            ),
            Self::Conflicts(other) => format!(
                "the key {key} is also that of the record {}, which has other values; give each its own",
                place_of(*other)
            ),
        })
    }
}
