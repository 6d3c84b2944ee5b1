//! Decides what must be unique and what must be referred to, across records, in near-linear time.
//!
//! Of two records with one key, the first sound one stays. A record that refers to a rejected one is rejected too.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use super::ledger::{Ledger, Note, See};
use crate::record::{Constraint, KeyRole, Origin, Symbol, Wording};
use crate::wording::quoted;

/// One value under a constraint, kept after its tree is gone.
#[derive(Debug, Clone, Copy)]
pub(super) struct Use {
    pub origin: Origin,
    pub path: Symbol,
    pub role: KeyRole,
    pub constraint: u32,
    pub table: u32,
    pub scope: u32,
    /// None in the envelope.
    pub record: Option<u32>,
}

/// The texts of a [`Use`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Texts<'a> {
    /// Equal exactly when the values are.
    pub canonical: &'a str,
    pub written: &'a str,
    pub record_key: &'a str,
    pub message: &'a str,
}

#[derive(Debug)]
struct Stored {
    key: Use,
    start: usize,
    /// Of the four texts; [`AS_CANONICAL`] for one that is not stored again.
    lengths: [u32; 4],
    slot: u32,
    is_reported: bool,
}

const AS_CANONICAL: u32 = u32::MAX;

/// Uses in document order.
#[derive(Debug, Default)]
pub(super) struct Uses {
    stored: Vec<Stored>,
    text: String,
}

impl Uses {
    pub(super) fn push(&mut self, key: Use, texts: Texts<'_>) {
        let start = self.text.len();
        self.text.push_str(texts.canonical);
        let mut store = |text: &str| {
            if text == texts.canonical {
                return AS_CANONICAL;
            }
            self.text.push_str(text);
            text.len() as u32
        };
        let lengths =
            [texts.canonical.len() as u32, store(texts.written), store(texts.record_key), store(texts.message)];
        self.stored.push(Stored { key, start, lengths, slot: 0, is_reported: false });
    }

    pub(super) fn len(&self) -> usize {
        self.stored.len()
    }

    /// Adds what `keep` makes of the uses of `other`, in the order of their records.
    pub(super) fn extend(&mut self, other: &Self, keep: impl Fn(Use) -> Option<Use>) {
        let mut kept: Vec<(u32, Use)> =
            (0..).zip(&other.stored).filter_map(|(index, stored)| Some((index, keep(stored.key)?))).collect();
        kept.sort_by_key(|(_, key)| key.record);
        kept.into_iter().for_each(|(index, key)| self.push(key, other.texts(index)));
    }

    fn canonical(&self, index: u32) -> &str {
        let Stored { start, lengths, .. } = self.stored[index as usize];
        &self.text[start..start + lengths[0] as usize]
    }

    fn texts(&self, index: u32) -> Texts<'_> {
        let Stored { mut start, lengths, .. } = self.stored[index as usize];
        let [canonical, written, record_key, message] = lengths.map(|length| {
            if length == AS_CANONICAL {
                return self.canonical(index);
            }
            start += length as usize;
            &self.text[start - length as usize..start]
        });
        Texts { canonical, written, record_key, message }
    }
}

/// One value of one table in one scope. Its fields are positions of uses.
#[derive(Debug)]
struct Slot {
    first: u32,
    /// The use that made it unique.
    holder: Option<u32>,
    /// The last use that entered it, sound or not.
    declarer: Option<u32>,
}

/// A use in the envelope that breaks its constraint.
pub(super) struct Breach {
    /// Its position among the uses given.
    pub position: usize,
    pub note: Note,
}

/// Those of the rules are numbered first, then those of the XSD.
#[derive(Debug, Clone, Copy)]
pub(super) struct Constraints<'c> {
    pub of_rules: &'c [Constraint],
    pub of_schema: &'c [Constraint],
}

impl<'c> Constraints<'c> {
    fn get(self, number: u32) -> &'c Constraint {
        let number = number as usize;
        self.of_rules.get(number).unwrap_or_else(|| &self.of_schema[number - self.of_rules.len()])
    }
}

pub(super) struct Keys<'c> {
    constraints: Constraints<'c>,
    uses: Uses,
    /// Those of records come first, in the order of the records.
    record_uses: u32,
    has_references: bool,
    slots: Vec<Slot>,
    index: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl<'c> Keys<'c> {
    pub(super) fn new(constraints: Constraints<'c>) -> Self {
        let (uses, slots, index, hasher) = Default::default();
        Self { constraints, uses, record_uses: 0, has_references: false, slots, index, hasher }
    }

    fn key(&self, index: u32) -> Use {
        self.uses.stored[index as usize].key
    }

    fn slot_of(&self, index: u32) -> u32 {
        self.uses.stored[index as usize].slot
    }

    fn append(&mut self, more: Uses) -> Range<u32> {
        let (first, shift) = (self.uses.stored.len() as u32, self.uses.text.len());
        self.uses.text.push_str(&more.text);
        self.uses.stored.extend(more.stored.into_iter().map(|stored| Stored { start: stored.start + shift, ..stored }));
        let added = first..self.uses.stored.len() as u32;
        // The table keeps part of each hash, so that it grows without reading the values again.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        for index in added.clone() {
            let Self { uses, slots, .. } = self;
            let identity = |index: u32| {
                let key = &uses.stored[index as usize].key;
                (key.table, key.scope, uses.canonical(index))
            };
            let (wanted, fresh) = (identity(index), slots.len() as u32);
            let hash = self.hasher.hash_one(wanted) as u32;
            let is_wanted =
                |&(other, slot): &(u32, u32)| other == hash && identity(slots[slot as usize].first) == wanted;
            let slot =
                self.index.entry(spread(hash), is_wanted, |&(hash, _)| spread(hash)).or_insert((hash, fresh)).get().1;
            if slot == fresh {
                slots.push(Slot { first: index, holder: None, declarer: None });
            }
            let stored = &mut uses.stored[index as usize];
            stored.slot = slot;
            match stored.key.role {
                KeyRole::Reference => self.has_references = true,
                _ => slots[slot as usize].declarer = Some(index),
            }
        }
        added
    }

    /// Adds the uses of the next records, whose other faults are in the ledger, and rejects those that repeat a key.
    /// A whole document that is one record may come in pieces.
    pub(super) fn claim(&mut self, more: Uses, ledger: &mut Ledger) {
        let added = self.append(more);
        self.record_uses = added.end;
        for index in added.filter(|&index| self.uses.stored[index as usize].key.role == KeyRole::Unique) {
            let (record, slot) = (self.key(index).record, self.slot_of(index) as usize);
            let stands = |&holder: &u32| {
                let owner = self.key(holder).record;
                owner == record || owner.is_none_or(|owner| ledger.accepts(owner))
            };
            match self.slots[slot].holder.filter(stands) {
                Some(holder) => _ = ledger.add(self.repeated(index, holder)),
                None => self.slots[slot].holder = Some(index),
            }
        }
    }

    fn uses_of(&self, record: u32) -> Range<u32> {
        let stored = &self.uses.stored[..self.record_uses as usize];
        let start = stored.partition_point(|stored| stored.key.record < Some(record));
        let count = stored[start..].iter().take_while(|stored| stored.key.record == Some(record)).count();
        start as u32..(start + count) as u32
    }

    /// Decides one output file, which holds `envelope` and those of `records` that are accepted: rejects each record
    /// that repeats a key of the envelope or refers to nothing in the file, and so on down the chain.
    pub(super) fn settle(
        &mut self,
        envelope: Uses,
        records: impl Iterator<Item = u32>,
        ledger: &mut Ledger,
    ) -> Vec<Breach> {
        if envelope.stored.is_empty() && !self.has_references {
            return Vec::new();
        }
        let envelope = self.append(envelope);
        let mut breaches = Vec::new();
        let mut held = HashMap::new();
        for index in envelope.clone().filter(|&index| self.key(index).role == KeyRole::Unique) {
            let holder = *held.entry(self.slot_of(index)).or_insert(index);
            if holder != index {
                breaches.push((index, self.repeated(index, holder)));
            }
        }
        let mut present: Vec<u32> =
            records.filter(|&record| ledger.accepts(record)).flat_map(|record| self.uses_of(record)).collect();
        for &index in present.iter().filter(|&&index| self.key(index).role == KeyRole::Unique) {
            if let Some(&holder) = held.get(&self.slot_of(index)) {
                ledger.add(self.repeated(index, holder));
            }
        }
        present.retain(|&index| self.key(index).record.is_some_and(|record| ledger.accepts(record)));
        present.extend(envelope.clone());
        breaches.extend(self.follow_references(present, ledger));
        breaches.into_iter().map(|(index, note)| Breach { position: (index - envelope.start) as usize, note }).collect()
    }

    /// Rejects the records that refer to nothing among the `present` uses, then those that referred to them. Returns
    /// the envelope's references that are left dangling.
    fn follow_references(&mut self, present: Vec<u32>, ledger: &mut Ledger) -> Vec<(u32, Note)> {
        let mut breaches = Vec::new();
        let mut referred: HashMap<u32, Referred> = HashMap::new();
        for &index in present.iter().filter(|&&index| self.key(index).role == KeyRole::Reference) {
            referred.entry(self.slot_of(index)).or_default().references.push(index);
        }
        for &index in present.iter().filter(|&&index| self.key(index).role != KeyRole::Reference) {
            referred.entry(self.slot_of(index)).and_modify(|slot| slot.declarers += 1);
        }
        let mut dangling: VecDeque<u32> = present.into();
        dangling.retain(|&index| {
            self.key(index).role == KeyRole::Reference && referred[&self.slot_of(index)].declarers == 0
        });
        while let Some(index) = dangling.pop_front() {
            let note = self.dangling(index, ledger);
            self.uses.stored[index as usize].is_reported = true;
            let Some(record) = note.record else {
                breaches.push((index, note));
                continue;
            };
            let was_accepted = ledger.accepts(record);
            ledger.add(note);
            if !was_accepted || ledger.accepts(record) {
                continue;
            }
            for declarer in self.uses_of(record).filter(|&index| self.key(index).role != KeyRole::Reference) {
                if let Some(slot) = referred.get_mut(&self.slot_of(declarer)) {
                    slot.declarers -= 1;
                    if slot.declarers == 0 {
                        let is_live =
                            |&&index: &&u32| self.key(index).record.is_none_or(|record| ledger.accepts(record));
                        dangling.extend(slot.references.iter().filter(is_live));
                    }
                }
            }
        }
        breaches
    }

    /// Adds the uses of records that were rejected beforehand, so that a reference to one can name the cause.
    pub(super) fn declare(&mut self, rejected: Uses) {
        self.append(rejected);
    }

    /// Reports the references to nothing at all in records that were rejected for something else.
    pub(super) fn report_the_rest(&self, ledger: &mut Ledger) {
        for (index, stored) in (0..self.record_uses).zip(&self.uses.stored) {
            let is_unknown = self.slots[stored.slot as usize].declarer.is_none();
            if stored.key.role == KeyRole::Reference && is_unknown && !stored.is_reported {
                ledger.add(self.dangling(index, ledger));
            }
        }
    }

    fn repeated(&self, index: u32, holder: u32) -> Note {
        self.note(index, "which must be unique and is already used", Some(See::Place(self.key(holder).origin)))
    }

    fn dangling(&self, index: u32, ledger: &Ledger) -> Note {
        let target = &self.constraints.get(self.key(index).constraint).target;
        let slot = &self.slots[self.slot_of(index) as usize];
        let Some(declarer) = slot.holder.or(slot.declarer).map(|declarer| self.key(declarer)) else {
            return self.note(index, &format!("which matches no {target}"), None);
        };
        match declarer.record.and_then(|record| ledger.cause(record)) {
            Some(cause) => {
                let complaint = format!("but the {target} that it names is rejected because of a fault");
                self.note(index, &complaint, Some(See::Cause(ledger.first_cause(cause))))
            }
            None => {
                let complaint = format!("but the same output file does not hold the {target} that it names, which is");
                self.note(index, &complaint, Some(See::Place(declarer.origin)))
            }
        }
    }

    fn note(&self, index: u32, complaint: &str, see: Option<See>) -> Note {
        let (key, texts) = (self.key(index), self.uses.texts(index));
        let constraint = self.constraints.get(key.constraint);
        let (wording, see) = match texts.message {
            "" => (Wording::AboutValue(format!("is {}, {complaint}", quoted(texts.written))), see),
            message => (Wording::Authored(message.to_owned()), None),
        };
        Note {
            severity: constraint.severity,
            path: key.path.to_string(),
            value: Some(texts.written.to_owned()),
            record: key.record,
            key: Some(texts.record_key.to_owned()).filter(|key| !key.is_empty()),
            see,
            ..Note::error(constraint.rule.clone(), key.origin, wording)
        }
    }
}

#[derive(Default)]
struct Referred {
    references: Vec<u32>,
    declarers: usize,
}
