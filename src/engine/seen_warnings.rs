//! Remembers the warnings that were given, so that validating again after a reject does not repeat them.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::engine::pending::PendingFinding;
use crate::model::Origin;

const MOST_RECENT: usize = 1024;

/// A warning's record, its origin, and a hash of its rule and message. Warnings arrive nearly in this order.
type Warning = (Option<u32>, Origin, u64);

#[derive(Debug, Clone, Default)]
pub(crate) struct SeenWarnings {
    /// The older warnings, sorted. The list only grows at its end, so it can be spilled to disk cheaply.
    early: Vec<Warning>,
    /// The latest warnings, and those that came out of order.
    others: BTreeSet<Warning>,
    recent: usize,
}

impl SeenWarnings {
    /// Adds a warning, and returns whether it is new.
    pub(crate) fn add(&mut self, finding: &PendingFinding) -> bool {
        let warning =
            (finding.record, finding.origin, FixedState::default().hash_one((&finding.rule, finding.message(None))));
        let is_early = self.early.last().is_some_and(|last| warning <= *last);
        if is_early && self.early.binary_search(&warning).is_ok() || !self.others.insert(warning) {
            return false;
        }
        self.recent = (self.recent + 1) % MOST_RECENT;
        if self.recent == 0 {
            self.early.extend(self.others.split_off(self.early.last().unwrap_or(&Warning::default())));
        }
        true
    }

    pub(crate) fn renumber(&mut self, new: impl Fn(Option<u32>) -> Option<u32>) {
        self.early.extend(std::mem::take(&mut self.others));
        for (record, ..) in &mut self.early {
            *record = new(*record);
        }
        self.early.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Place, Wording};

    #[test]
    fn only_the_first_of_equal_warnings_is_new() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut seen_warnings = SeenWarnings::default();
        let mut seen = BTreeSet::new();
        for turn in 0..30_000 {
            if turn == 20_000 {
                seen_warnings.renumber(|record| record.map(|old| 9000 - old));
                seen = seen.iter().map(|&(record, line, word)| (9000 - record, line, word)).collect();
            }
            let record = if random.u8(..10) == 0 { random.u32(..9000) } else { turn / 4 };
            let line = random.u32(..2);
            let word = random.bool();
            let finding =
                PendingFinding::error("rule", Place::TemplateLine(line).into(), Wording::whole(word.to_string()));
            assert_eq!(
                seen_warnings.add(&PendingFinding { record: Some(record), ..finding }),
                seen.insert((record, line, word))
            );
        }
    }
}
