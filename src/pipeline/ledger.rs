//! The verdict on each record, and the notes that explain them.
//!
//! A note is a finding whose place is still a node's origin. A record is rejected by exactly one note, its cause.

use std::num::NonZeroU32;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::rivals::Rivalry;
use crate::finding::{Assertion, Finding, Severity};
use crate::mask;
use crate::record::{Fault, NodeId, NodeKind, Origin, Paths, Tree, Wording};
use crate::workers;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NoteId(NonZeroU32);

impl NoteId {
    /// Counts from 1, so that a record's cause, or none, takes four bytes.
    fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    pub(super) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Note {
    pub severity: Severity,
    pub rule: Arc<str>,
    pub origin: Origin,
    pub wording: Wording,
    /// Of the node; empty for a row that never became one.
    pub path: String,
    /// From there to what the node lacks.
    pub missing: Option<String>,
    pub value: Option<String>,
    pub detail: Option<String>,
    pub assertion: Option<Arc<Assertion>>,
    pub record: Option<u32>,
    pub key: Option<String>,
    pub see: Option<See>,
}

/// Another place that the message ends with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum See {
    Place(Origin),
    /// The first cause of a chain of rejects, with its message.
    Cause(NoteId),
}

pub(super) const AFTER_REMOVAL: &str = ", now that rejects are taken out";

/// A finding keeps no more of a value than this; the file has the rest.
const MOST_VALUE_BYTES: usize = 4096;
const SLOW_TO_FREE_NOTES: usize = 10_000;

impl Note {
    pub(super) fn error(rule: impl Into<Arc<str>>, origin: Origin, wording: Wording) -> Self {
        Self {
            severity: Severity::Error,
            rule: rule.into(),
            origin,
            wording,
            path: String::new(),
            missing: None,
            value: None,
            detail: None,
            assertion: None,
            record: None,
            key: None,
            see: None,
        }
    }

    pub(super) fn of_fault(fault: Fault, paths: &Paths<'_>) -> Self {
        let tree = paths.tree();
        let own_text = || simple_value(tree, fault.node).filter(|_| fault.missing.is_none());
        let value = fault.value.as_deref().or_else(own_text).map(clipped);
        Self {
            severity: fault.severity,
            path: paths.of(fault.node),
            value,
            missing: fault.missing,
            detail: fault.detail,
            assertion: fault.assertion,
            ..Self::error(fault.rule, tree.origin(fault.node), fault.wording)
        }
    }

    pub(super) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(super) fn append(&mut self, words: &str) {
        // A message that ends with another place cannot go on after it.
        if self.see.is_none() {
            self.wording.append(words);
        }
    }

    /// The name of the node, or of the one that is missing.
    pub(super) fn node_name(&self) -> Option<&str> {
        let step = self.missing.as_deref().unwrap_or(&self.path).rsplit('/').next()?;
        step.split('[').next().filter(|name| !name.is_empty())
    }

    /// The reason in full. `subject` names the value.
    pub(super) fn message(&self, subject: Option<&str>) -> String {
        match &self.wording {
            Wording::AboutValue(complaint) => [subject.unwrap_or("the value"), " ", complaint].concat(),
            Wording::Whole(message) => message.clone(),
            Wording::Authored(message) => mask::with_values(message),
        }
    }

    /// As [`Self::finding`] about its own node, without a copy of its texts. The note keeps its place and its path.
    pub(super) fn take_finding(&mut self) -> Finding {
        let (value, detail, record) = (self.value.take(), self.detail.take(), self.key.take());
        let finding = Finding { value, detail, record, ..self.finding(self.node_name()) };
        self.wording = Wording::Whole(String::new());
        finding
    }

    /// The finding, but for its place.
    pub(super) fn finding(&self, field: Option<&str>) -> Finding {
        let path = match &self.missing {
            Some(missing) => format!("{}/{missing}", self.path),
            None => self.path.clone(),
        };
        Finding {
            severity: self.severity,
            rule: self.rule.to_string(),
            field: field.map(str::to_owned),
            record: self.key.clone(),
            path: Some(path).filter(|path| !path.is_empty()),
            value: self.value.clone(),
            message: self.message(field),
            detail: self.detail.clone(),
            assertion: self.assertion.clone(),
            masked: if let Wording::Authored(words) = &self.wording { Some(mask::without_values(words)) } else { None },
            ..Finding::default()
        }
    }
}

/// The text of a node that holds no elements.
pub(super) fn simple_value(tree: &Tree, node: NodeId) -> Option<&str> {
    let is_simple =
        tree.kind(node) != NodeKind::Document && !tree.has_gaps(node) && tree.child_elements(node).next().is_none();
    is_simple.then(|| tree.text(node))
}

pub(super) fn clipped(value: &str) -> String {
    match value.floor_char_boundary(MOST_VALUE_BYTES) {
        end if end < value.len() => format!("{}…", &value[..end]),
        _ => value.to_owned(),
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Ledger {
    notes: Vec<Note>,
    /// By record; it reaches only as far as the last reject.
    causes: Vec<Option<NoteId>>,
    rejected: usize,
    /// What is checked again after a reject must not warn twice.
    warned: HashSet<(Arc<str>, Origin, Option<u32>, String)>,
    /// Errors that fail the input whatever `max-rejects` allows.
    fatal: Vec<NoteId>,
    /// Those of them that an earlier pass found, and that the next will find again.
    carried: HashMap<(Origin, String), NoteId>,
    pub rivalry: Rivalry,
}

impl Ledger {
    pub(super) fn with(self, rivalry: Rivalry) -> Self {
        Self { rivalry, ..self }
    }

    /// Makes it the start of another pass. `order` has the old number of each record.
    pub(super) fn renumber(&mut self, order: &[u32]) {
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| numbers[old as usize] = new);
        let new = |record: Option<u32>| record.map(|old| numbers[old as usize]);
        self.causes = order.iter().map(|&old| self.cause(old)).collect();
        self.notes.iter_mut().for_each(|note| note.record = new(note.record));
        self.warned =
            self.warned.drain().map(|(rule, origin, record, text)| (rule, origin, new(record), text)).collect();
        self.carried = self.fatal.iter().map(|&id| ((self.note(id).origin, self.note(id).message(None)), id)).collect();
    }

    /// Keeps a note. An error rejects the note's record.
    pub(super) fn add(&mut self, note: Note) -> Option<NoteId> {
        if !note.is_error()
            && !self.warned.insert((Arc::clone(&note.rule), note.origin, note.record, note.message(None)))
        {
            return None;
        }
        let id = NoteId::new(self.notes.len() as u32);
        let rejected = note.record.filter(|_| note.is_error());
        self.notes.push(note);
        rejected.into_iter().for_each(|record| self.reject(record, id));
        Some(id)
    }

    /// Keeps a note about something outside any record.
    pub(super) fn add_outside(&mut self, note: Note) -> Option<NoteId> {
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
    pub(super) fn make_fatal(&mut self, note: NoteId) {
        self.fatal.push(note);
    }

    pub(super) fn reject(&mut self, record: u32, cause: NoteId) {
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
    pub(super) fn cause(&self, record: u32) -> Option<NoteId> {
        self.causes.get(record as usize).copied().flatten()
    }

    #[inline]
    pub(super) fn accepts(&self, record: u32) -> bool {
        self.cause(record).is_none()
    }

    /// The start of the chain of rejects that ends in this note.
    pub(super) fn first_cause(&self, cause: NoteId) -> NoteId {
        match self.notes[cause.index()].see {
            Some(See::Cause(first)) => first,
            _ => cause,
        }
    }

    pub(super) fn rejected(&self) -> usize {
        self.rejected
    }

    /// Each rejected record, in order, with the notes that say why.
    pub(super) fn reasons(&self) -> Vec<(u32, Vec<NoteId>)> {
        let mut reasons: Vec<_> =
            (0..).zip(&self.causes).filter_map(|(record, &cause)| Some((record, vec![cause?]))).collect();
        for (id, note) in self.notes().filter(|(_, note)| note.is_error()) {
            let found =
                note.record.and_then(|record| reasons.binary_search_by_key(&record, |&(record, _)| record).ok());
            if let Some((_, ids)) = found.map(|index| &mut reasons[index]).filter(|(_, ids)| ids[0] != id) {
                ids.push(id);
            }
        }
        reasons
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = (NoteId, &Note)> {
        (0..).map(NoteId::new).zip(&self.notes)
    }

    pub(super) fn notes_mut(&mut self) -> &mut [Note] {
        &mut self.notes
    }

    pub(super) fn note(&self, id: NoteId) -> &Note {
        &self.notes[id.index()]
    }

    pub(super) fn len(&self) -> usize {
        self.notes.len()
    }

    /// Says of the notes from `first` on that they were not true of the input as it came.
    pub(super) fn blame_removal(&mut self, first: usize) {
        self.notes[first..].iter_mut().for_each(|note| note.append(AFTER_REMOVAL));
    }

    pub(super) fn note_mut(&mut self, id: NoteId) -> &mut Note {
        &mut self.notes[id.index()]
    }

    pub(super) fn discard(self) {
        if self.notes.len() > SLOW_TO_FREE_NOTES {
            workers::drop_aside(self);
        }
    }

    pub(super) fn fatal(&self) -> &[NoteId] {
        &self.fatal
    }

    /// Ends each message that names another place. `findings` has one for each note, and `place_of` spells an origin
    /// as seen from a finding.
    pub(super) fn link(&self, findings: &mut [Finding], mut place_of: impl FnMut(Origin, &Finding) -> String) {
        for (id, note) in self.notes() {
            let ending = match note.see {
                None => continue,
                Some(See::Place(origin)) => place_of(origin, &findings[id.index()]),
                Some(See::Cause(cause)) => {
                    let place = place_of(self.note(cause).origin, &findings[id.index()]);
                    let [own, first] = [id, cause].map(|id| findings[id.index()].masked_message());
                    findings[id.index()].masked = Some(format!("{own} {place}: {first}"));
                    format!("{place}: {}", findings[cause.index()].message)
                }
            };
            findings[id.index()].message.extend([" ", &ending]);
        }
    }
}
