//! A pass over a large file that has rules and no records. Its repeating elements are read in batches, as records are.
//!
//! The document stays one record, so nothing is taken out and the envelope is validated once.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::decision::Decision;
use super::findings::offset;
use super::numbering::RecordPaths;
use super::pass::Pass;
use super::positions::{complete_notes, other_notes};
use crate::engine::checks::Checks;
use crate::engine::judge::{Case, Interruption, Judge, PartVerdicts, Reach, Review, note_on_document};
use crate::engine::keys::{KeyNote, Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::note::{Note, NoteId, See};
use crate::error::Error;
use crate::input::xml::{self, ElementTest, Envelope, Records, Repeats, XmlFile};
use crate::model::{NodeId, Numbering, OutOfReach, Paths, Place, Tree};
use crate::validate::Unexpected;
use crate::validate::rules::{Broken, Division, Shares};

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

pub(super) fn rules_allow_it(checks: &Checks, file: &XmlFile) -> Result<bool, Error> {
    // The white space between parts is not kept. Schematron tells its nodes apart by the records that they are in.
    Ok(!checks.rules.sees_text_nodes()
        && !checks.rules.has_schematron()
        && rules_allow_gaps(checks, file, Division::Parts, &part_test())?)
}

/// Tries the rules around the first gaps, since the end of the file is a late place to learn that one needs them filled.
pub(super) fn rules_allow_gaps(
    checks: &Checks,
    file: &XmlFile,
    division: Division,
    is_gap: ElementTest<'_>,
) -> Result<bool, Error> {
    let head = file.only(std::iter::once(0..TRIAL_BYTES)).map_err(Error::reading(&file.path))?;
    let (envelope, _) = xml::read_envelope(&head, is_gap, Records::UNUSED);
    Ok(Judge::can_run_rules(checks, &envelope.tree, division))
}

pub(super) fn pass(pass: &mut Pass<'_, '_>, reach: Reach) -> Result<Decision, Interruption> {
    let schema = pass.schema.get();
    let (ledger, shares, unshared) = Default::default();
    let keys = Keys::new(pass.plan.checks.constraints(schema));
    let mut gathered = Gathered { ledger, keys, shares, unshared };
    let (envelope, ended) = pass.validate_records(reach, &part_test(), Judge::parts, |batch| gathered.add(batch));
    if let Err(stop) = ended {
        return Decision::stopped(stop, pass.file, 1);
    }
    if let Some(note) = pass.schema.wrong_root() {
        return Ok(Decision::default().rejecting_all(note));
    }
    let case = Case { tree: &envelope.tree, schema, reach, numbering: Numbering::All, document: 0 };
    let around = pass.judge.around_parts(case, &gathered.shares);
    let finished = around.and_then(|(review, uses)| gathered.finish(&envelope, review, uses));
    let Finished { mut ledger, key_notes, unexpected } =
        finished.inspect_err(|OutOfReach| pass.needs_records = true)?;
    if let Err(stop) = complete_notes(pass.file, &key_notes, &unexpected, &mut ledger) {
        return Decision::stopped(stop, pass.file, 1);
    }
    if let Some(key) = pass.judge.key_of_document(&envelope.tree) {
        ledger.edit_all(|note| note.key = Some(key.clone()));
    }
    Ok(Decision::of_whole_file(ledger))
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
