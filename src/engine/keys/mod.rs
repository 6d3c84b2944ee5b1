//! Checks unique keys and references across records, in near-linear time.
//!
//! Of two records with one key, the first valid one stays. A record that refers to a rejected one is rejected too.

mod uses;

use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::{HashMap, HashSet, HashTable};

use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, See, clipped};
use crate::model::message::{Message, message};
use crate::model::{Constraint, FIELD_SEPARATOR, KeyMismatch, KeyRole, Place, Wording};
pub(crate) use uses::{Texts, Use, Uses};

/// One value of one table in one scope, known by the position of its first use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Slot(u32);

/// The uses that fill a slot, by their positions.
#[derive(Debug, Clone, Copy)]
struct SlotUsers {
    /// The use that holds the value as a unique key.
    holder: Option<u32>,
    /// The last use that declares the value, whether or not its record is accepted.
    declarer: Option<u32>,
}

/// A use in the envelope that breaks its constraint.
pub(crate) struct KeyViolation {
    /// Its position among the uses given.
    pub position: usize,
    pub finding: PendingFinding,
}

/// All key constraints. Those of the rules are numbered first, then those of the XSD.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Constraints<'c> {
    pub of_rules: &'c [Constraint],
    pub of_grammars: &'c [Constraint],
    pub of_schema: &'c [Constraint],
}

impl<'c> Constraints<'c> {
    fn get(self, number: u32) -> &'c Constraint {
        let mut all = self.of_rules.iter().chain(self.of_grammars).chain(self.of_schema);
        all.nth(number as usize).expect("a key has the number of one of the constraints")
    }
}

pub(crate) struct Keys<'c> {
    constraints: Constraints<'c>,
    uses: Uses,
    /// How many of the uses lie in records. These come first, in the order of the records.
    record_uses: u32,
    has_references: bool,
    slots: HashTable<Slot>,
    /// Has an entry only where the users cannot be derived from the slot's first use, which is rare.
    slot_users: HashMap<Slot, SlotUsers>,
    /// The references that were found to dangle.
    reported: HashSet<u32>,
    findings: Vec<KeyFinding>,
}

/// A finding about a key. Its path has no positions, since those are not kept with the uses.
#[derive(Clone, Copy)]
pub(crate) struct KeyFinding {
    pub id: FindingId,
    /// It is about an identity constraint in a document that is one record.
    pub is_identity: bool,
}

impl<'c> Keys<'c> {
    pub(crate) fn new(constraints: Constraints<'c>) -> Self {
        Self {
            constraints,
            uses: Uses::default(),
            record_uses: 0,
            has_references: false,
            slots: HashTable::new(),
            slot_users: HashMap::new(),
            reported: HashSet::new(),
            findings: Vec::new(),
        }
    }

    pub(crate) fn constraints(&self) -> Constraints<'c> {
        self.constraints
    }

    fn is_reference(&self, index: u32) -> bool {
        self.uses.role(index) == KeyRole::Reference
    }

    fn is_unique(&self, index: u32) -> bool {
        self.uses.role(index) == KeyRole::Unique
    }

    fn slot_of(&self, index: u32) -> Slot {
        Slot(self.uses.first(index))
    }

    fn slot_users(&self, slot @ Slot(first): Slot) -> SlotUsers {
        self.slot_users.get(&slot).copied().unwrap_or_else(|| SlotUsers {
            holder: (first < self.record_uses && self.is_unique(first)).then_some(first),
            declarer: (!self.is_reference(first)).then_some(first),
        })
    }

    /// Stores the uses and returns their positions. Each must then be given to [`Self::enter`], in order.
    fn append(&mut self, more: Uses) -> Range<u32> {
        let Self { uses, slots, .. } = self;
        let first = uses.len() as u32;
        uses.append(more);
        let added = first..uses.len() as u32;
        if slots.len() + added.len() > slots.capacity() {
            // Rebuilding the table in the order of the uses reads their hashes sequentially, which is faster than
            // letting it grow.
            let room = (slots.len() + added.len()).max(slots.capacity() + 1);
            drop(std::mem::take(slots));
            slots.reserve(room, |slot| uses.hash(slot.0));
            for index in (0..first).filter(|&index| uses.first(index) == index) {
                slots.insert_unique(uses.hash(index), Slot(index), |slot| uses.hash(slot.0));
            }
        }
        added
    }

    /// Indexes a use by its value. Returns the slot if this use declares a value that was seen before.
    #[inline]
    fn enter(&mut self, index: u32) -> Option<Slot> {
        let Self { uses, slots, .. } = self;
        let entry = slots.entry(uses.hash(index), |slot| uses.have_same_value(slot.0, index), |slot| uses.hash(slot.0));
        let slot = *entry.or_insert(Slot(index)).get();
        let is_reference = self.is_reference(index);
        self.has_references |= is_reference;
        if slot == Slot(index) {
            return None;
        }
        self.uses.follow(index, slot.0);
        if is_reference {
            return None;
        }
        self.slot_users.insert(slot, SlotUsers { declarer: Some(index), ..self.slot_users(slot) });
        Some(slot)
    }

    /// Adds the uses of the next records, and rejects those that repeat a key. Their other errors must be in the ledger
    /// already. A document that is one record may come in several chunks.
    pub(crate) fn claim(&mut self, more: Uses, ledger: &mut Ledger) {
        let added = self.append(more);
        self.record_uses = added.end;
        for index in added.clone() {
            let Some(slot) = self.enter(index) else { continue };
            if !self.is_unique(index) {
                continue;
            }
            let still_holds = |&holder: &u32| {
                let owner = self.uses.record(holder);
                owner == self.uses.record(index)
                    || (owner.is_none_or(|owner| ledger.accepts(owner)) && !ledger.duplicates.is_excluded(owner))
            };
            match self.slot_users(slot).holder.filter(still_holds) {
                Some(_) if ledger.duplicates.is_excluded(self.uses.record(index)) => {}
                Some(holder) if self.comes_before(index, holder) => {
                    self.report(holder, self.repeated(holder, index), ledger);
                    self.slot_users.insert(slot, SlotUsers { holder: Some(index), declarer: Some(index) });
                }
                Some(holder) => {
                    let finding = self.report(index, self.repeated(index, holder), ledger);
                    ledger.add_duplicate(finding, self.uses.record(holder));
                }
                None => _ = self.slot_users.insert(slot, SlotUsers { holder: Some(index), declarer: Some(index) }),
            }
        }
    }

    /// Whether a use stands before the holder in the same record. That happens in a document that is one record, whose
    /// envelope is added after its repeating elements.
    fn comes_before(&self, index: u32, holder: u32) -> bool {
        let [own, other] = [index, holder].map(|index| self.uses.get(index));
        own.record == other.record
            && matches!([own, other].map(|key| key.origin.place()), [Place::Byte(own), Place::Byte(other)] if own < other)
    }

    /// Adds uses that take no key, such as those of records that are already rejected, so that a reference to one can
    /// name the cause.
    pub(crate) fn declare(&mut self, more: Uses) -> Range<u32> {
        let added = self.append(more);
        for index in added.clone() {
            self.enter(index);
        }
        added
    }

    /// A finding for each of these declared uses that repeats the unique key of an accepted record.
    pub(crate) fn repeats_among(&self, declared: Range<u32>, ledger: &Ledger) -> Vec<PendingFinding> {
        let repeat = |index: u32| {
            let holder = self.slot_users(self.slot_of(index)).holder?;
            self.uses.record(holder).is_some_and(|owner| ledger.accepts(owner)).then(|| self.repeated(index, holder))
        };
        declared.filter(|&index| self.is_unique(index)).filter_map(repeat).collect()
    }

    /// The positions of a record's uses. If `guess` is the first of them, no search is needed.
    fn uses_of(&self, record: u32, guess: u32) -> impl Iterator<Item = u32> {
        let later = self.uses.before(record, self.record_uses, guess)..self.record_uses;
        later.take_while(move |&index| self.uses.record(index) == Some(record))
    }

    /// Checks one output file, which holds `envelope` and the accepted ones of `records`. Rejects each record that
    /// repeats a key of the envelope or refers to nothing in the file, and then those that refer to a rejected one.
    pub(crate) fn check_file(
        &mut self,
        envelope: Uses,
        records: impl Iterator<Item = u32>,
        ledger: &mut Ledger,
    ) -> Vec<KeyViolation> {
        if envelope.len() == 0 && !self.has_references {
            return Vec::new();
        }
        let envelope = self.declare(envelope);
        let mut key_violations = Vec::new();
        let mut held = HashMap::new();
        for index in envelope.clone().filter(|&index| self.is_unique(index)) {
            let holder = *held.entry(self.slot_of(index)).or_insert(index);
            if holder != index {
                key_violations.push((index, self.repeated(index, holder)));
            }
        }
        let mut present: Vec<u32> = Vec::new();
        for record in records.filter(|&record| ledger.accepts(record)) {
            present.extend(self.uses_of(record, present.last().map_or(0, |last| last + 1)));
        }
        for &index in present.iter().filter(|&&index| !held.is_empty() && self.is_unique(index)) {
            if let Some(&holder) = held.get(&self.slot_of(index)) {
                ledger.add(self.repeated(index, holder));
            }
        }
        present.retain(|&index| self.uses.record(index).is_some_and(|record| ledger.accepts(record)));
        present.extend(envelope.clone());
        if self.has_references {
            key_violations.extend(self.follow_references(&present, ledger));
        }
        key_violations
            .into_iter()
            .map(|(index, finding)| KeyViolation { position: (index - envelope.start) as usize, finding })
            .collect()
    }

    /// Reports the broken references of a document that is one record, and gives all findings on its keys.
    pub(crate) fn finish_document(mut self, ledger: &mut Ledger) -> Vec<KeyFinding> {
        if self.has_references {
            // A value that one scope has twice was reported as a duplicate, and does not make a reference ambiguous
            // too.
            let has_errors = ledger.rejected() > 0;
            let mut sources = HashSet::new();
            let counts = |&index: &u32| {
                let is_inherited = self.uses.role(index) == KeyRole::Inherited;
                !(has_errors && is_inherited) || sources.insert((self.slot_of(index), self.uses.get(index).origin))
            };
            let present: Vec<u32> = (0..self.record_uses).filter(counts).collect();
            self.follow_references(&present, ledger);
        }
        self.findings
    }

    /// Rejects the records that refer to nothing among the `present` uses, then those that referred to them. Returns
    /// the envelope's references that are left dangling.
    fn follow_references(&mut self, present: &[u32], ledger: &mut Ledger) -> Vec<(u32, PendingFinding)> {
        let references = present.iter().filter(|&&index| self.is_reference(index));
        let mut references: Vec<(Slot, u32)> = references.map(|&index| (self.slot_of(index), index)).collect();
        let mut declarers: HashMap<Slot, u32> = HashMap::new();
        for &(slot, _) in references.iter() {
            declarers.insert(slot, 0);
        }
        for &index in present.iter().filter(|&&index| !self.is_reference(index)) {
            declarers.entry(self.slot_of(index)).and_modify(|count| *count += 1);
        }
        let ambiguous = self.ambiguous(present, &declarers);
        let is_broken = |slot: &Slot| declarers[slot] == 0 || ambiguous.contains(slot);
        let mut dangling: VecDeque<u32> =
            references.iter().filter(|(slot, _)| is_broken(slot)).map(|&(_, index)| index).collect();
        if !dangling.is_empty() {
            references.sort_by_key(|&(slot, _)| slot);
        }
        let mut key_violations = Vec::new();
        while let Some(index) = dangling.pop_front() {
            let finding = if ambiguous.contains(&self.slot_of(index)) {
                self.finding(
                    index,
                    KeyMismatch::Ambiguous,
                    &format!("which matches more than one {}", self.target(index)),
                    None,
                )
            } else {
                self.dangling(index, ledger)
            };
            self.reported.insert(index);
            let Some(record) = finding.record else {
                key_violations.push((index, finding));
                continue;
            };
            let was_accepted = ledger.accepts(record);
            self.report(index, finding, ledger);
            if !was_accepted || ledger.accepts(record) {
                continue;
            }
            for slot in self.uses_of(record, 0).filter(|&own| !self.is_reference(own)).map(|own| self.slot_of(own)) {
                let Some(count) = declarers.get_mut(&slot) else { continue };
                *count -= 1;
                if *count == 0 {
                    let later = references[references.partition_point(|&(other, _)| other < slot)..].iter();
                    let orphans = later.take_while(|&&(other, _)| other == slot).map(|&(_, index)| index);
                    dangling
                        .extend(orphans.filter(|&index| self.uses.record(index).is_none_or(|own| ledger.accepts(own))));
                }
            }
        }
        key_violations
    }

    /// The slots that are referred to and that inherit their value from more than one inner scope.
    fn ambiguous(&self, present: &[u32], declarers: &HashMap<Slot, u32>) -> HashSet<Slot> {
        let with_role = |role| present.iter().filter(move |&&index| self.uses.role(index) == role);
        let inherited = with_role(KeyRole::Inherited).map(|&index| self.slot_of(index));
        let mut ambiguous: HashSet<Slot> = inherited.filter(|slot| declarers.get(slot) > Some(&1)).collect();
        if !ambiguous.is_empty() {
            for &index in with_role(KeyRole::Target) {
                ambiguous.remove(&self.slot_of(index));
            }
        }
        ambiguous
    }

    /// What a reference must match.
    fn target(&self, index: u32) -> &str {
        &self.constraints.get(self.uses.get(index).constraint).target
    }

    /// Reports the dangling references in records that were rejected for another reason.
    pub(crate) fn report_remaining_references(&self, ledger: &mut Ledger) {
        for index in (0..self.record_uses).filter(|&index| self.has_references && self.is_reference(index)) {
            if self.slot_users(self.slot_of(index)).declarer.is_none() && !self.reported.contains(&index) {
                ledger.add(self.dangling(index, ledger));
            }
        }
    }

    fn report(&mut self, index: u32, finding: PendingFinding, ledger: &mut Ledger) -> Option<FindingId> {
        let id = ledger.add(finding)?;
        self.findings.push(KeyFinding { id, is_identity: self.uses.get(index).owners.is_some() });
        Some(id)
    }

    fn repeated(&self, index: u32, holder: u32) -> PendingFinding {
        self.finding(
            index,
            KeyMismatch::Duplicate,
            "which must be unique and is already used",
            Some(See::Place(self.uses.get(holder).origin)),
        )
    }

    fn dangling(&self, index: u32, ledger: &Ledger) -> PendingFinding {
        let target = self.target(index);
        let SlotUsers { holder, declarer } = self.slot_users(self.slot_of(index));
        let Some(declarer) = holder.or(declarer).map(|declarer| self.uses.get(declarer)) else {
            return self.finding(index, KeyMismatch::Dangling, &format!("which matches no {target}"), None);
        };
        match declarer.record.and_then(|record| ledger.cause(record)) {
            Some(cause) => {
                let problem = format!("but the {target} that it names is rejected because of a fault");
                self.finding(index, KeyMismatch::Dangling, &problem, Some(See::Cause(ledger.first_cause(cause))))
            }
            None => {
                let problem = format!("but the same output file does not hold the {target} that it names, which is");
                self.finding(index, KeyMismatch::Dangling, &problem, Some(See::Place(declarer.origin)))
            }
        }
    }

    fn finding(&self, index: u32, mismatch: KeyMismatch, problem: &str, see: Option<See>) -> PendingFinding {
        let key = self.uses.get(index);
        let texts = self.uses.texts(index);
        let constraint = self.constraints.get(key.constraint);
        let values: Vec<&str> = texts.written.split(FIELD_SEPARATOR).collect();
        let shown = Message::values(&values);
        let (wording, see) = match (key.owners, texts.message, &values[..]) {
            (Some(owners), ..) => (constraint.wording_in_record(owners, &values, mismatch), None),
            (None, "", [_]) => (Wording::about_value(message!("is {}, {}", shown, problem)), see),
            (None, "", _) => {
                (Wording::whole(message!("the key of {} is {}, {}", constraint.fields, shown, problem)), see)
            }
            (None, message, _) => (Wording::whole(Message::decode(message)), None),
        };
        PendingFinding {
            severity: constraint.severity,
            path: key.path.to_string(),
            namespaces: key.namespaces,
            value: Some(clipped(values[0])),
            record: key.record,
            key: Some(texts.record_key.to_owned()).filter(|key| !key.is_empty()),
            see,
            ..PendingFinding::error(constraint.rule.clone(), key.origin, wording)
        }
    }
}
