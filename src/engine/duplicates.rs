//! Tracks the records that share a key during one pass. [`super::key_retries`] decides which of them keeps it.

use hashbrown::HashSet;

use crate::engine::pending::FindingId;

/// The duplicate keys of one pass, and the records that may not take a key in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct DuplicateKeys {
    pub(super) excluded: HashSet<u32>,
    pub(super) repeats: Vec<Repeat>,
}

/// A record that was rejected for repeating the key of another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Repeat {
    pub(super) holder: u32,
    pub(super) duplicate: u32,
    pub(super) finding: FindingId,
}

impl DuplicateKeys {
    pub(crate) fn is_excluded(&self, record: Option<u32>) -> bool {
        record.is_some_and(|record| self.excluded.contains(&record))
    }
}
