//! Lets the first *valid* record keep a key, although uniqueness is decided before references and groups.
//!
//! When the holder of a key is rejected after all, the input is validated again with that record *excluded*: it takes
//! no key, and runs into its other error as before. The result counts only if no excluded record passed, so no key is
//! ever written twice.

use hashbrown::{HashMap, HashSet};

pub(crate) use crate::engine::duplicates::DuplicateKeys;
use crate::engine::duplicates::Repeat;
use crate::engine::ledger::Ledger;

/// Each try validates the whole input, so their number is limited.
const MOST_TRIES: usize = 8;

/// The duplicates whose only error is that they share a key with records that are rejected themselves.
fn needless_rejects(ledger: &Ledger) -> Vec<Repeat> {
    let repeats = || ledger.duplicates.repeats.iter().copied();
    let is_cause = |repeat: &Repeat| ledger.cause(repeat.duplicate) == Some(repeat.finding);
    let mut duplicates: HashSet<u32> = repeats().filter(is_cause).map(|repeat| repeat.duplicate).collect();
    for repeat in repeats().filter(|repeat| ledger.accepts(repeat.holder)) {
        duplicates.remove(&repeat.duplicate);
    }
    repeats().filter(|repeat| duplicates.contains(&repeat.duplicate)).collect()
}

/// Copies the duplicate findings of an earlier pass. A record that is rejected for another reason still has its key to
/// fix.
fn keep_repeats_of(ledger: &mut Ledger, earlier: &Ledger) {
    let reported: HashSet<u32> = ledger.duplicates.repeats.iter().map(|repeat| repeat.duplicate).collect();
    for repeat in earlier.duplicates.repeats.iter().filter(|repeat| !reported.contains(&repeat.duplicate)) {
        if !ledger.accepts(repeat.duplicate) {
            let finding = ledger.add(earlier.finding(repeat.finding));
            ledger.add_duplicate(finding, Some(repeat.holder));
        }
    }
}

/// The extra passes that are made because a rejected record held a key that a later record needs.
pub(crate) struct KeyRetries<T> {
    best: Option<T>,
    tries: usize,
    /// The duplicates that the best pass rejected needlessly.
    needless_rejects: Vec<Repeat>,
    excluded: HashSet<u32>,
    /// The records that passed while they were excluded, and so must keep their keys.
    known_valid: HashSet<u32>,
}

impl<T> Default for KeyRetries<T> {
    fn default() -> Self {
        Self {
            best: None,
            tries: 0,
            needless_rejects: Vec::new(),
            excluded: HashSet::new(),
            known_valid: HashSet::new(),
        }
    }
}

impl<T: AsMut<Ledger>> KeyRetries<T> {
    /// What the ledger of the next pass starts with.
    pub(crate) fn duplicates(&self) -> DuplicateKeys {
        DuplicateKeys { excluded: self.excluded.clone(), repeats: Vec::new() }
    }

    /// Takes the result of a pass. Returns the best result so far, or None if another pass may do better.
    pub(crate) fn conclude(&mut self, mut tried: T) -> Option<T> {
        self.tries += 1;
        let mut best = match self.best.take() {
            None => tried,
            Some(mut best) => {
                let ledger = tried.as_mut();
                let passed: Vec<u32> = self.excluded.iter().copied().filter(|&record| ledger.accepts(record)).collect();
                if !passed.is_empty() {
                    self.known_valid.extend(passed);
                    best
                } else if self.needless_rejects.iter().any(|repeat| ledger.accepts(repeat.duplicate)) {
                    keep_repeats_of(ledger, best.as_mut());
                    tried
                } else {
                    return Some(best);
                }
            }
        };
        self.needless_rejects = needless_rejects(best.as_mut());
        self.needless_rejects.retain(|repeat| !self.known_valid.contains(&repeat.holder));
        if self.needless_rejects.is_empty() || self.tries == MOST_TRIES {
            return Some(best);
        }
        // When several records share a key, all but the last are excluded in one pass. Otherwise each invalid one would
        // cost a pass of its own.
        let mut last: HashMap<u32, u32> = HashMap::new();
        for repeat in &self.needless_rejects {
            self.excluded.insert(last.insert(repeat.holder, repeat.duplicate).unwrap_or(repeat.holder));
        }
        self.excluded.retain(|record| !self.known_valid.contains(record));
        self.best = Some(best);
        None
    }
}
