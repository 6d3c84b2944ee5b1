//! What the journal says of a record that a run is about to send.

use std::sync::Arc;

use crate::input::table::key;
use crate::input::table::sent::RecordKey;
use crate::model::message::{Message, message};

/// The output that a record went into.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Delivery {
    pub(super) run: u64,
    pub(super) output: Arc<str>,
}

impl Delivery {
    fn shown(&self) -> Message {
        message!("run {}, in {}", self.run, Message::value(&self.output))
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
    pub(crate) fn message(&self, key: &RecordKey, place_of: impl FnOnce(usize) -> String) -> Option<Message> {
        Some(match self {
            Self::New => return None,
            Self::Sent(delivery) => message!("once: it went out in {}", delivery.shown()),
            Self::Repeats(first) => message!("once: it repeats the record {}", place_of(*first)),
            Self::Differs(delivery) => message!(
                "the key {} went out in {}, with other values; undo the change, or give a correction a key \
                 of its own",
                key.shown(),
                delivery.shown()
            ),
            Self::Resembles(sent, delivery) => message!(
                "the key {} differs only in {} from {}, which went out in {}; write it in that way, or \
                 give the record another key",
                key.shown(),
                key::difference(&key.0, &sent.0),
                sent.shown(),
                delivery.shown()
            ),
            Self::Conflicts(other) => message!(
                "the key {} is also that of the record {}, which has other values; give each its own",
                key.shown(),
                place_of(*other)
            ),
        })
    }
}
