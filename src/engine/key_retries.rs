//! Lets the first *sound* record keep a key, although uniqueness is decided before references and groups.
//!
//! When the holder of a key is rejected after all, everything is judged again while it *yields*: it claims no key, and
//! meets its fault as before. A result counts only if no yielding record passed, so no key is ever written twice.

use hashbrown::{HashMap, HashSet};

pub(crate) use crate::engine::duplicates::DuplicateKeys;
use crate::engine::duplicates::Repeat;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;

/// Each try judges the whole input.
const MOST_TRIES: usize = 8;

impl Ledger {
    /// Says that `finding` is about a key which `holder` has.
    pub(crate) fn note_repeat(&mut self, finding: Option<FindingId>, holder: Option<u32>) {
        if let Some((finding, holder)) = finding.zip(holder).filter(|&(finding, _)| self.header_of(finding).is_error())
            && let Some(duplicate) = self.header_of(finding).record.filter(|&duplicate| duplicate != holder)
        {
            self.duplicates.repeats.push(Repeat { holder, duplicate, finding });
        }
    }

    /// The repeats whose record was rejected for nothing but the keys of records that are rejected themselves.
    fn wronged(&self) -> Vec<Repeat> {
        let repeats = || self.duplicates.repeats.iter().copied();
        let is_cause = |repeat: &Repeat| self.cause(repeat.duplicate) == Some(repeat.finding);
        let mut duplicates: HashSet<u32> = repeats().filter(is_cause).map(|repeat| repeat.duplicate).collect();
        repeats()
            .filter(|repeat| self.accepts(repeat.holder))
            .for_each(|repeat| _ = duplicates.remove(&repeat.duplicate));
        repeats().filter(|repeat| duplicates.contains(&repeat.duplicate)).collect()
    }

    /// A duplicate that is rejected anyway is still one more thing to fix.
    fn keep_repeats_of(&mut self, earlier: &Self) {
        let told: HashSet<u32> = self.duplicates.repeats.iter().map(|repeat| repeat.duplicate).collect();
        for repeat in earlier.duplicates.repeats.iter().filter(|repeat| !told.contains(&repeat.duplicate)) {
            if !self.accepts(repeat.duplicate) {
                let finding = self.add(earlier.finding(repeat.finding));
                self.note_repeat(finding, Some(repeat.holder));
            }
        }
    }
}

/// The passes that are made because a rejected record had kept a later one from its key.
pub(crate) struct KeyRetries<T> {
    best: Option<T>,
    tries: usize,
    /// Those of the best pass.
    wronged: Vec<Repeat>,
    yielding: HashSet<u32>,
    /// Those that passed when they yielded.
    sound: HashSet<u32>,
}

impl<T> Default for KeyRetries<T> {
    fn default() -> Self {
        Self { best: None, tries: 0, wronged: Vec::new(), yielding: HashSet::new(), sound: HashSet::new() }
    }
}

impl<T: AsMut<Ledger>> KeyRetries<T> {
    /// What the ledger of the next pass starts with.
    pub(crate) fn duplicates(&self) -> DuplicateKeys {
        DuplicateKeys { yielding: self.yielding.clone(), repeats: Vec::new() }
    }

    /// Takes the result of a pass. Gives the best one so far, or None if another pass may do better.
    pub(crate) fn conclude(&mut self, mut tried: T) -> Option<T> {
        self.tries += 1;
        let mut best = match self.best.take() {
            None => tried,
            Some(mut best) => {
                let ledger = tried.as_mut();
                let passed: Vec<u32> = self.yielding.iter().copied().filter(|&record| ledger.accepts(record)).collect();
                if !passed.is_empty() {
                    self.sound.extend(passed);
                    best
                } else if self.wronged.iter().any(|repeat| ledger.accepts(repeat.duplicate)) {
                    ledger.keep_repeats_of(best.as_mut());
                    tried
                } else {
                    return Some(best);
                }
            }
        };
        self.wronged = best.as_mut().wronged();
        self.wronged.retain(|repeat| !self.sound.contains(&repeat.holder));
        if self.wronged.is_empty() || self.tries == MOST_TRIES {
            return Some(best);
        }
        // When several records share a key, all but the last give it up in one pass. Otherwise each faulty one would
        // cost a pass of its own.
        let mut last: HashMap<u32, u32> = HashMap::new();
        for repeat in &self.wronged {
            self.yielding.insert(last.insert(repeat.holder, repeat.duplicate).unwrap_or(repeat.holder));
        }
        self.yielding.retain(|record| !self.sound.contains(record));
        self.best = Some(best);
        None
    }
}
