//! The verdict on each record, and the notes that explain them.
//!
//! A record is rejected by exactly one note, its cause.

use hashbrown::HashMap;

use crate::engine::note::{AFTER_REMOVAL, Note, NoteId, See, Stub};
use crate::engine::rivalry::Rivalry;
use crate::engine::warned::Warned;
use crate::model::Origin;
use crate::spill::grouped::Grouped;
use crate::spill::packed::Packed;

#[derive(Debug, Clone, Default)]
pub(crate) struct Ledger {
    notes: Packed<Note>,
    /// By record; it reaches only as far as the last reject.
    causes: Vec<Option<NoteId>>,
    rejected: usize,
    warned: Warned,
    /// Errors that fail the input whatever `max-rejects` allows.
    fatal: Vec<NoteId>,
    /// Those of them that an earlier pass found, and that the next will find again.
    carried: HashMap<(Origin, String), NoteId>,
    pub rivalry: Rivalry,
}

impl AsMut<Self> for Ledger {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Ledger {
    pub(crate) fn with(self, rivalry: Rivalry) -> Self {
        Self { rivalry, ..self }
    }

    /// Makes it the start of another pass. `order` has the old number of each record.
    pub(crate) fn renumber(&mut self, order: &[u32]) {
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| numbers[old as usize] = new);
        let new = |record: Option<u32>| record.map(|old| numbers[old as usize]);
        self.causes = order.iter().map(|&old| self.cause(old)).collect();
        self.edit_all(|note| note.record = new(note.record));
        self.warned.renumber(new);
        self.carried = self.fatal.iter().map(|&id| ((self.stub(id).origin, self.note(id).message(None)), id)).collect();
    }

    /// Keeps a note. An error rejects the note's record.
    pub(crate) fn add(&mut self, note: Note) -> Option<NoteId> {
        if !note.is_error() && !self.warned.add(&note) {
            return None;
        }
        self.notes.push(&note);
        self.reject_from(self.len() - 1);
        Some(NoteId::new(self.len() - 1))
    }

    /// As [`Self::add`], for notes that a worker has packed.
    pub(crate) fn add_all(&mut self, mut notes: Packed<Note>) {
        notes.retain(|notes, index| {
            Stub::of(notes, NoteId::new(index)).is_error() || self.warned.add(&notes.get(index))
        });
        let first = self.len();
        self.notes.append(notes);
        self.reject_from(first);
    }

    fn reject_from(&mut self, first_note: usize) {
        for id in (first_note..self.len()).map(NoteId::new) {
            let note = self.stub(id);
            note.record.filter(|_| note.is_error()).into_iter().for_each(|record| self.reject(record, id));
        }
    }

    /// Keeps a note about something outside any record.
    pub(crate) fn add_outside(&mut self, note: Note) -> Option<NoteId> {
        if !self.carried.is_empty()
            && let Some(&known) = self.carried.get(&(note.origin, note.message(None)))
        {
            return Some(known);
        }
        let is_error = note.is_error();
        let id = self.add(note).filter(|_| is_error);
        self.fatal.extend(id);
        id
    }

    /// For a note that was kept before it was known to lie outside any record.
    pub(crate) fn make_fatal(&mut self, note: NoteId) {
        self.fatal.push(note);
    }

    pub(crate) fn reject(&mut self, record: u32, cause: NoteId) {
        let record = record as usize;
        if self.causes.len() <= record {
            self.causes.resize(record + 1, None);
        }
        if self.causes[record].is_none() {
            self.causes[record] = Some(cause);
            self.rejected += 1;
        }
    }

    #[inline]
    pub(crate) fn cause(&self, record: u32) -> Option<NoteId> {
        self.causes.get(record as usize).copied().flatten()
    }

    #[inline]
    pub(crate) fn accepts(&self, record: u32) -> bool {
        self.cause(record).is_none()
    }

    /// The start of the chain of rejects that ends in this note.
    pub(crate) fn first_cause(&self, cause: NoteId) -> NoteId {
        match self.stub(cause).see {
            Some(See::Cause(first)) => first,
            _ => cause,
        }
    }

    pub(crate) fn rejected(&self) -> usize {
        self.rejected
    }

    /// Each rejected record with the notes that say why, its cause first.
    pub(crate) fn reasons(&self) -> Grouped<NoteId> {
        let causes = (0..).zip(&self.causes).filter_map(|(record, &cause)| Some((record, cause?)));
        let errors = self.stubs().filter(|(_, note)| note.is_error());
        let others = errors.filter_map(|(id, note)| {
            note.record.filter(|&record| self.cause(record).is_some_and(|cause| cause != id)).zip(Some(id))
        });
        causes.chain(others).collect()
    }

    pub(crate) fn stubs(&self) -> impl Iterator<Item = (NoteId, Stub<'_>)> {
        (0..self.len()).map(NoteId::new).map(|id| (id, self.stub(id)))
    }

    pub(crate) fn stub(&self, id: NoteId) -> Stub<'_> {
        Stub::of(&self.notes, id)
    }

    pub(crate) fn note(&self, id: NoteId) -> Note {
        self.notes.get(id.index())
    }

    pub(crate) fn len(&self) -> usize {
        self.notes.len()
    }

    /// Says of the notes from `first` on that they were not true of the input as it came.
    pub(crate) fn blame_removal(&mut self, first: usize) {
        (first..self.len()).for_each(|index| self.edit(NoteId::new(index), |note| note.append(AFTER_REMOVAL)));
    }

    pub(crate) fn edit(&mut self, id: NoteId, change: impl FnOnce(&mut Note)) {
        self.notes.edit(id.index(), change);
    }

    pub(crate) fn edit_all(&mut self, change: impl FnMut(&mut Note)) {
        self.notes = self.notes.edited(change);
    }

    pub(crate) fn fatal(&self) -> &[NoteId] {
        &self.fatal
    }
}
