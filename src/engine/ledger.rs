//! The verdict on each record, and the notes that explain them.
//!
//! A record is rejected by exactly one note, its cause.

use hashbrown::HashMap;

use crate::engine::duplicates::{DuplicateKeys, Repeat};
use crate::engine::pending::{AFTER_REMOVAL, FindingHeader, FindingId, PendingFinding, See};
use crate::engine::seen_warnings::SeenWarnings;
use crate::model::Origin;
use crate::spill::grouped::Grouped;
use crate::spill::packed::Packed;

#[derive(Debug, Clone, Default)]
pub(crate) struct Ledger {
    findings: Packed<PendingFinding>,
    /// By record; it reaches only as far as the last reject.
    causes: Vec<Option<FindingId>>,
    rejected: usize,
    seen_warnings: SeenWarnings,
    /// Errors that fail the input whatever `max-rejects` allows.
    fatal: Vec<FindingId>,
    /// Those of them that an earlier pass found, and that the next will find again.
    carried: HashMap<(Origin, String), FindingId>,
    pub duplicates: DuplicateKeys,
}

impl AsMut<Self> for Ledger {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Ledger {
    pub(crate) fn with_duplicates(self, duplicates: DuplicateKeys) -> Self {
        Self { duplicates, ..self }
    }

    /// Makes it the start of another pass. `order` has the old number of each record.
    pub(crate) fn renumber(&mut self, order: &[u32]) {
        let mut numbers = vec![0; order.len()];
        for (&old, new) in order.iter().zip(0..) {
            numbers[old as usize] = new;
        }
        let new = |record: Option<u32>| record.map(|old| numbers[old as usize]);
        self.causes = order.iter().map(|&old| self.cause(old)).collect();
        self.edit_all(|finding| finding.record = new(finding.record));
        self.seen_warnings.renumber(new);
        self.carried =
            self.fatal.iter().map(|&id| ((self.header_of(id).origin, self.finding(id).message(None)), id)).collect();
    }

    /// Keeps a note. An error rejects the note's record.
    pub(crate) fn add(&mut self, finding: PendingFinding) -> Option<FindingId> {
        if !finding.is_error() && !self.seen_warnings.add(&finding) {
            return None;
        }
        self.findings.push(&finding);
        self.reject_from(self.len() - 1);
        Some(FindingId::new(self.len() - 1))
    }

    /// As [`Self::add`], for notes that a worker has packed.
    pub(crate) fn add_all(&mut self, mut findings: Packed<PendingFinding>) {
        findings.retain(|findings, index| {
            FindingHeader::of(findings, FindingId::new(index)).is_error()
                || self.seen_warnings.add(&findings.get(index))
        });
        let first = self.len();
        self.findings.append(findings);
        self.reject_from(first);
    }

    fn reject_from(&mut self, first_finding: usize) {
        for id in (first_finding..self.len()).map(FindingId::new) {
            let finding = self.header_of(id);
            if let Some(record) = finding.record
                && finding.is_error()
            {
                self.reject(record, id);
            }
        }
    }

    /// Keeps a note about something outside any record.
    pub(crate) fn add_outside(&mut self, finding: PendingFinding) -> Option<FindingId> {
        if !self.carried.is_empty()
            && let Some(&known) = self.carried.get(&(finding.origin, finding.message(None)))
        {
            return Some(known);
        }
        let is_error = finding.is_error();
        let id = self.add(finding)?;
        if !is_error {
            return None;
        }
        self.fatal.push(id);
        Some(id)
    }

    /// For a note that was kept before it was known to lie outside any record.
    pub(crate) fn make_fatal(&mut self, finding: FindingId) {
        self.fatal.push(finding);
    }

    pub(crate) fn reject(&mut self, record: u32, cause: FindingId) {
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
    pub(crate) fn cause(&self, record: u32) -> Option<FindingId> {
        self.causes.get(record as usize).copied().flatten()
    }

    #[inline]
    pub(crate) fn accepts(&self, record: u32) -> bool {
        self.cause(record).is_none()
    }

    /// The start of the chain of rejects that ends in this note.
    pub(crate) fn first_cause(&self, cause: FindingId) -> FindingId {
        match self.header_of(cause).see {
            Some(See::Cause(first)) => first,
            _ => cause,
        }
    }

    pub(crate) fn rejected(&self) -> usize {
        self.rejected
    }

    /// Each rejected record with the notes that say why, its cause first.
    pub(crate) fn reasons(&self) -> Grouped<FindingId> {
        let causes = (0..).zip(&self.causes).filter_map(|(record, &cause)| Some((record, cause?)));
        let errors = self.headers().filter(|(_, finding)| finding.is_error());
        let others = errors.filter_map(|(id, finding)| {
            finding.record.filter(|&record| self.cause(record).is_some_and(|cause| cause != id)).zip(Some(id))
        });
        causes.chain(others).collect()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = (FindingId, FindingHeader<'_>)> {
        (0..self.len()).map(FindingId::new).map(|id| (id, self.header_of(id)))
    }

    pub(crate) fn header_of(&self, id: FindingId) -> FindingHeader<'_> {
        FindingHeader::of(&self.findings, id)
    }

    pub(crate) fn finding(&self, id: FindingId) -> PendingFinding {
        self.findings.get(id.index())
    }

    pub(crate) fn len(&self) -> usize {
        self.findings.len()
    }

    /// Says of the notes from `first` on that they were not true of the input as it came.
    pub(crate) fn mark_as_caused_by_removal(&mut self, first: usize) {
        for index in first..self.len() {
            self.edit(FindingId::new(index), |finding| finding.append(AFTER_REMOVAL));
        }
    }

    pub(crate) fn edit(&mut self, id: FindingId, change: impl FnOnce(&mut PendingFinding)) {
        self.findings.edit(id.index(), change);
    }

    pub(crate) fn edit_all(&mut self, change: impl FnMut(&mut PendingFinding)) {
        self.findings = self.findings.edited(change);
    }

    pub(crate) fn fatal(&self) -> &[FindingId] {
        &self.fatal
    }

    /// Says that `finding` is about a key which `holder` has.
    pub(crate) fn add_duplicate(&mut self, finding: Option<FindingId>, holder: Option<u32>) {
        if let Some((finding, holder)) = finding.zip(holder).filter(|&(finding, _)| self.header_of(finding).is_error())
            && let Some(duplicate) = self.header_of(finding).record.filter(|&duplicate| duplicate != holder)
        {
            self.duplicates.repeats.push(Repeat { holder, duplicate, finding });
        }
    }
}
