//! Lets the first *sound* record keep a key, although uniqueness is decided before references and groups.
//!
//! When the holder of a key is rejected after all, everything is judged again while it *yields*: it claims no key, and
//! meets its fault as before. A result counts only if no yielding record passed, so no key is ever written twice.

use hashbrown::{HashMap, HashSet};

use super::ledger::Ledger;
use super::note::NoteId;

/// Each try judges the whole input.
const MOST_TRIES: usize = 8;

/// The contests for keys in one try.
#[derive(Debug, Clone, Default)]
pub(super) struct Rivalry {
    yielding: HashSet<u32>,
    repeats: Vec<Repeat>,
}

/// A record that was rejected for repeating the key of another.
#[derive(Debug, Clone, Copy)]
struct Repeat {
    holder: u32,
    duplicate: u32,
    note: NoteId,
}

impl Rivalry {
    pub(super) fn yields(&self, record: Option<u32>) -> bool {
        record.is_some_and(|record| self.yielding.contains(&record))
    }
}

impl Ledger {
    /// Says that `note` is about a key which `holder` has.
    pub(super) fn note_repeat(&mut self, note: Option<NoteId>, holder: Option<u32>) {
        if let Some((note, holder)) = note.zip(holder).filter(|&(note, _)| self.stub(note).is_error())
            && let Some(duplicate) = self.stub(note).record.filter(|&duplicate| duplicate != holder)
        {
            self.rivalry.repeats.push(Repeat { holder, duplicate, note });
        }
    }

    /// The repeats whose record was rejected for nothing but the keys of records that are rejected themselves.
    fn wronged(&self) -> Vec<Repeat> {
        let repeats = || self.rivalry.repeats.iter().copied();
        let is_cause = |repeat: &Repeat| self.cause(repeat.duplicate) == Some(repeat.note);
        let mut duplicates: HashSet<u32> = repeats().filter(is_cause).map(|repeat| repeat.duplicate).collect();
        repeats()
            .filter(|repeat| self.accepts(repeat.holder))
            .for_each(|repeat| _ = duplicates.remove(&repeat.duplicate));
        repeats().filter(|repeat| duplicates.contains(&repeat.duplicate)).collect()
    }

    /// A duplicate that is rejected anyway is still one more thing to fix.
    fn keep_repeats_of(&mut self, earlier: &Self) {
        let told: HashSet<u32> = self.rivalry.repeats.iter().map(|repeat| repeat.duplicate).collect();
        for repeat in earlier.rivalry.repeats.iter().filter(|repeat| !told.contains(&repeat.duplicate)) {
            if !self.accepts(repeat.duplicate) {
                let note = self.add(earlier.note(repeat.note));
                self.note_repeat(note, Some(repeat.holder));
            }
        }
    }
}

/// `judge` gives its ledger the [`Rivalry`]. It is called once, unless a duplicate was wronged.
pub(super) fn until_fair<T: AsMut<Ledger>, E>(mut judge: impl FnMut(Rivalry) -> Result<T, E>) -> Result<T, E> {
    let mut best = judge(Rivalry::default())?;
    // Those that passed when they yielded.
    let (mut yielding, mut sound) = (HashSet::new(), HashSet::new());
    for _ in 1..MOST_TRIES {
        let mut wronged = best.as_mut().wronged();
        wronged.retain(|repeat| !sound.contains(&repeat.holder));
        if wronged.is_empty() {
            break;
        }
        // All rivals but the last yield at once, so that a long line of faulty ones takes no try each.
        let mut last: HashMap<u32, u32> = HashMap::new();
        for repeat in &wronged {
            yielding.insert(last.insert(repeat.holder, repeat.duplicate).unwrap_or(repeat.holder));
        }
        yielding.retain(|record| !sound.contains(record));
        let mut tried = judge(Rivalry { yielding: yielding.clone(), repeats: Vec::new() })?;
        let ledger = tried.as_mut();
        let passed: Vec<u32> = yielding.iter().copied().filter(|&record| ledger.accepts(record)).collect();
        if !passed.is_empty() {
            sound.extend(passed);
        } else if wronged.iter().any(|repeat| ledger.accepts(repeat.duplicate)) {
            ledger.keep_repeats_of(best.as_mut());
            best = tried;
        } else {
            break;
        }
    }
    Ok(best)
}
