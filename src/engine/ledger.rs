//! Keeps track of which records are rejected, and of the findings that explain why.
//!
//! A record is rejected by exactly one finding, its cause.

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
    /// The cause of each record, up to the last rejected one.
    causes: Vec<Option<FindingId>>,
    rejected: usize,
    seen_warnings: SeenWarnings,
    /// Errors that fail the input whatever `max-rejects` allows.
    fatal: Vec<FindingId>,
    /// The fatal errors that an earlier pass found. The next pass finds them again, and must not report them twice.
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

    /// Prepares the ledger for a pass over reordered records. `order` has the old number of each record.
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

    /// Adds a finding. An error rejects its record. Returns None for a warning that was given before.
    pub(crate) fn add(&mut self, finding: PendingFinding) -> Option<FindingId> {
        if !finding.is_error() && !self.seen_warnings.add(&finding) {
            return None;
        }
        self.findings.push(&finding);
        self.reject_from(self.len() - 1);
        Some(FindingId::new(self.len() - 1))
    }

    /// As [`Self::add`], for findings that a worker has packed.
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

    /// Adds a finding about something outside any record. An error then fails the whole input.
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

    /// Makes an error fail the input, if it was added before it was known to lie outside any record.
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

    /// The start of the chain of rejects that ends in this finding.
    pub(crate) fn first_cause(&self, cause: FindingId) -> FindingId {
        match self.header_of(cause).see {
            Some(See::Cause(first)) => first,
            _ => cause,
        }
    }

    pub(crate) fn rejected(&self) -> usize {
        self.rejected
    }

    /// Each rejected record with the findings that say why, its cause first.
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

    /// Adds to the messages of the findings from `first` on that taking out rejects has caused them.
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

    /// Marks `finding` as being about a key that the record `holder` already has.
    pub(crate) fn add_duplicate(&mut self, finding: Option<FindingId>, holder: Option<u32>) {
        if let Some((finding, holder)) = finding.zip(holder).filter(|&(finding, _)| self.header_of(finding).is_error())
            && let Some(duplicate) = self.header_of(finding).record.filter(|&duplicate| duplicate != holder)
        {
            self.duplicates.repeats.push(Repeat { holder, duplicate, finding });
        }
    }
}
