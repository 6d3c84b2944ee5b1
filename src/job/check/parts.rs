//! Checks a large file that has rules and no records, without holding it: its repeating elements stream as *parts*.
//!
//! The document stays one record, so nothing is taken out and the envelope is judged once.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::attempt::Attempt;
use super::batches::read_envelope;
use super::file::{Reading, wrong_root};
use super::findings::offset;
use super::numbering::RecordPaths;
use super::positions::{complete_notes, other_notes};
use crate::engine::judge::{Case, Interruption, Judge, PartVerdicts, Reach, Review, note_on_document};
use crate::engine::keys::{KeyNote, Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::note::{Note, NoteId, See};
use crate::error::Error;
use crate::input::xml::{Envelope, RecordTest, Repeats};
use crate::model::{Judgement, NodeId, Numbering, OutOfReach, Paths, Place, Tree};
use crate::validate::rules::{Broken, Division, Shares};
use crate::validate::{Subject, Unexpected, Validators};

/// So much of a file is enough to try the rules on.
const TRIAL_BYTES: u64 = 256 << 10;

fn part_test() -> impl Fn(&Tree, NodeId) -> bool {
    let repeats = RefCell::new(Repeats::default());
    move |tree, element| repeats.borrow_mut().is_part(tree, element)
}

/// What is kept of the parts once their trees are gone.
struct Gathered<'p> {
    ledger: Ledger,
    keys: Keys<'p>,
    shares: Shares,
    unshared: Vec<Note>,
}

/// The notes on the whole document, and those of them that lack something.
struct Finished {
    ledger: Ledger,
    key_notes: Vec<KeyNote>,
    /// On parts that have no place where they stand.
    unexpected: Vec<NoteId>,
}

impl Attempt<'_, '_> {
    pub(super) fn rules_allow_parts(&self) -> Result<bool, Error> {
        // The white space between parts is not kept. Schematron tells its nodes apart by the records that they are in.
        let rules = &self.check.plan.checks.rules;
        Ok(!rules.sees_text_nodes()
            && !rules.has_schematron()
            && self.rules_allow_gaps(Division::Parts, &part_test())?)
    }

    /// Tries the rules around the first gaps, since the end of the file is a late place to learn that one needs them filled.
    pub(super) fn rules_allow_gaps(&self, division: Division, is_gap: RecordTest<'_>) -> Result<bool, Error> {
        let checks = &self.check.plan.checks;
        let head = self.file.only(std::iter::once(0..TRIAL_BYTES)).map_err(Error::reading(&self.file.path))?;
        let (Envelope { tree, .. }, _) = read_envelope(&head, is_gap);
        // Validators of its own keep this trial out of what the rules are said to have matched.
        let subject = Subject { tree: &tree, schema: None, division, is_undivided: false };
        let mut validators = Validators::new(&checks.rules, checks.now);
        Ok(validators.envelope(subject, &Shares::default(), &mut Judgement::default()).is_ok())
    }

    pub(super) fn read_parts(&mut self, reach: Reach) -> Result<Reading, Interruption> {
        let schema = self.schema.clone().unwrap_or_default();
        let (ledger, shares, unshared) = Default::default();
        let keys = Keys::new(self.check.plan.checks.constraints(schema));
        let mut gathered = Gathered { ledger, keys, shares, unshared };
        let (envelope, ended) = self.judge_batches(reach, &part_test(), Judge::parts, |batch| gathered.add(batch));
        if let Err(stop) = ended {
            return Reading::stopped(stop, self.file, 1);
        }
        let mut reading = Reading { records: 1, ..Reading::default() };
        if let Err(message) = &self.schema {
            reading.reject_all(wrong_root(&self.start, message.clone()));
            return Ok(reading);
        }
        let case = Case { tree: &envelope.tree, schema, reach, numbering: Numbering::All, document: 0 };
        let around = self.judge.around_parts(case, &gathered.shares);
        let finished = around.and_then(|(review, uses)| gathered.finish(&envelope, review, uses));
        let Finished { ledger, key_notes, unexpected } =
            finished.inspect_err(|OutOfReach| self.needs_records = true)?;
        reading.ledger = ledger;
        if let Err(stop) = complete_notes(self.file, &key_notes, &unexpected, &mut reading.ledger) {
            return Reading::stopped(stop, self.file, 1);
        }
        if let Some(key) = self.judge.key_of_document(&envelope.tree) {
            reading.ledger.edit_all(|note| note.key = Some(key.clone()));
        }
        Ok(reading)
    }
}

impl Gathered<'_> {
    fn add(&mut self, batch: PartVerdicts) {
        self.ledger.add_all(batch.notes);
        self.keys.claim(batch.uses, &mut self.ledger);
        self.shares.append(&batch.shares);
        self.unshared.extend(batch.unshared);
    }

    fn finish(mut self, envelope: &Envelope, review: Review, uses: Uses) -> Result<Finished, OutOfReach> {
        let paths = Paths::new(&envelope.tree, Numbering::All);
        review.disorder.faults.into_iter().for_each(|fault| _ = self.ledger.add(note_on_document(fault, &paths)));
        let mut unexpected = Vec::new();
        for Unexpected { fault, record: part } in review.disorder.unexpected {
            let (gap, mut note) = (fault.node, note_on_document(fault, &paths));
            if let Some((part, extent)) = part.and_then(|part| Some((part, envelope.record_extent(part)?))) {
                (note.origin, note.path, note.value) =
                    (Place::Byte(extent.start).into(), paths.of_record(gap, part), None);
                note.namespaces = paths.namespaces_of_record(gap);
                unexpected.extend(self.ledger.add(note));
            } else {
                self.ledger.add(note);
            }
        }
        for broken in review.broken {
            if broken.unjudged {
                let note = self.first_unshared(envelope, &broken).ok_or(OutOfReach)?;
                self.ledger.add(note);
            } else {
                self.ledger.add(note_on_document(broken.fault, &paths));
            }
        }
        let Self { mut ledger, mut keys, .. } = self;
        let of_parts = ledger.len();
        keys.claim(uses, &mut ledger);
        point_at_first_uses(&mut ledger, of_parts);
        let key_notes = keys.finish_document(&mut ledger);
        let mut paths = RecordPaths::new(&envelope.tree);
        let mut others = other_notes(ledger.len(), &key_notes).peekable();
        let mut ids = (0..).map(NoteId::new);
        ledger.edit_all(|note| {
            if ids.next().is_some_and(|id| others.next_if_eq(&id).is_some())
                && let Place::Byte(offset) = note.origin.place()
                && let Some(part) = envelope.record_at(offset)
            {
                paths.number(part, &mut note.path);
            }
        });
        drop(others);
        Ok(Finished { ledger, key_notes, unexpected })
    }

    /// Why a total could not be worked out.
    fn first_unshared(&self, envelope: &Envelope, broken: &Broken) -> Option<Note> {
        let context = envelope.extent(broken.context).unwrap_or(0..u64::MAX);
        let later = &self.unshared[self.unshared.partition_point(|note| offset(note.origin) < context.start)..];
        let mut inside = later.iter().take_while(|note| offset(note.origin) < context.end);
        inside.find(|note| note.rule == broken.fault.rule).cloned()
    }
}

/// What the parts took for the first use of a key may itself repeat one in the envelope.
fn point_at_first_uses(ledger: &mut Ledger, of_parts: usize) {
    let of_envelope = (of_parts..ledger.len()).map(|index| ledger.note(NoteId::new(index)));
    let earlier: HashMap<_, _> = of_envelope.map(|note| ((note.rule, note.value, note.origin), note.see)).collect();
    for id in (0..of_parts).map(NoteId::new).take_while(|_| !earlier.is_empty()) {
        if let Note { see: Some(See::Place(first)), rule, value, .. } = ledger.note(id)
            && let Some(&see) = earlier.get(&(rule, value, first))
        {
            ledger.edit(id, |note| note.see = see);
        }
    }
}
