//! What becomes of every row, given the verdicts on the records. Each row has exactly one fate.

use hashbrown::HashMap;

use super::rows::Harm;
use super::template::Role;
use super::ties::{Extent, Tie};
use super::{Generator, Lineage, RowStatus, RowStatuses, Why};
use crate::model::{RowId, SourceId};

impl Generator<'_> {
    /// The positions of the row faults that reject a row.
    pub(crate) fn violations_of_row(&self, row: RowId) -> &[usize] {
        self.tainted.of(row)
    }

    /// The positions of the row faults that reject a record.
    pub(crate) fn violations_of_record(&self, record: u32) -> Vec<usize> {
        let mut faults = Vec::new();
        if !self.tainted.is_empty() {
            self.visit_tied(record, &[Tie::Own, Tie::Above], Extent::All, |row| {
                faults.extend(self.violations_of_row(row))
            });
        }
        faults
    }

    /// Whether building the record would only give findings that follow from a row fault.
    pub(crate) fn is_beyond_checking(&self, record: u32) -> bool {
        self.violations_of_record(record).iter().any(|&fault| self.sources.faults().harm(fault) > Harm::BadCell)
    }

    /// Each accepted record that has a row of a rejected one, with that record. A row cannot be in both outputs.
    pub(crate) fn entangled(&self, accepts: impl Fn(u32) -> bool) -> Vec<(u32, u32)> {
        if !self.may_share_rows {
            return Vec::new();
        }
        let mut rejected = HashMap::new();
        for record in self.all_records().filter(|&record| !accepts(record)) {
            self.visit_tied(record, &[Tie::Own], Extent::All, |row| _ = rejected.entry(row).or_insert(record));
        }
        let entangled = |record| {
            let mut other = None;
            self.visit_tied(record, &[Tie::Own, Tie::Above, Tie::Below], Extent::All, |row| {
                other = other.or(rejected.get(&row))
            });
            other.map(|&other| (record, other))
        };
        self.all_records().filter(|&record| !rejected.is_empty() && accepts(record)).filter_map(entangled).collect()
    }

    pub(super) fn find_shared_rows(&self) -> bool {
        let own_rows = |id| if self.ties.any(id, |tie| tie == Tie::Own) { self.sources[id].len() as usize } else { 0 };
        let mut seen: Vec<Vec<bool>> = self.sources.iter().map(|(id, _)| vec![false; own_rows(id)]).collect();
        let mut is_shared = self.template.records().count() > 1;
        for record in self.all_records() {
            self.visit_tied(record, &[Tie::Own], Extent::All, |row| {
                is_shared |= std::mem::replace(&mut seen[row.source.index()][row.row as usize], true)
            });
        }
        is_shared
    }

    /// By source.
    pub(crate) fn statuses(&self, accepts: impl Fn(u32) -> bool) -> Vec<RowStatuses> {
        let mut statuses: Vec<_> =
            self.sources.iter().map(|(_, source)| RowStatuses::all_skipped(source.len())).collect();
        let lineage = self.lineage();
        let mut set = |row: RowId, status| statuses[row.source.index()].set(row.row, status);
        // From the weakest claim on a row to the strongest.
        let rejected: Vec<u32> = self.all_records().rev().filter(|&record| !accepts(record)).collect();
        for &record in &rejected {
            self.visit_tied(record, &[Tie::Above], Extent::All, |row| {
                set(row, RowStatus::Rejected(Why::Record(record)))
            });
        }
        for record in self.all_records().filter(|&record| accepts(record)) {
            let ties = [Tie::Own, Tie::Above, Tie::Below, Tie::LookedUp];
            self.visit_tied(record, &ties, Extent::Written(&lineage), |row| set(row, RowStatus::Valid));
        }
        self.tainted.rows().for_each(|row| set(row, RowStatus::Rejected(Why::Faults(row))));
        for &record in &rejected {
            self.visit_tied(record, &[Tie::Own], Extent::All, |row| set(row, RowStatus::Rejected(Why::Record(record))));
        }

        let has_output = rejected.len() < self.layout.records.len();
        for source in self.sources.top_down() {
            let mut own = std::mem::take(&mut statuses[source.index()]);
            let of_owner = self.sources[source].owner.map(|(owner, _)| &statuses[owner.index()]);
            let written = self.written_by_loops(source, &lineage, &accepts);
            let is_written = |row: u32| has_output && written.as_ref().is_none_or(|written| written[row as usize]);
            self.settle_the_rest(source, &mut own, of_owner, is_written);
            statuses[source.index()] = own;
        }
        statuses
    }

    /// By row, whether an accepted record or an envelope wrote it. None where the records decide the rows of the
    /// source, and where no loop repeats over them.
    fn written_by_loops(
        &self,
        source: SourceId,
        lineage: &Lineage,
        accepts: impl Fn(u32) -> bool,
    ) -> Option<Vec<bool>> {
        let mut elements = self.template.elements.iter();
        let is_looped = elements.any(|element| element.role == Role::Plain && element.source() == Some(source));
        if !is_looped || !self.is_untied(source) {
            return None;
        }
        let accepted = self.all_records().filter(|&record| accepts(record));
        let of_records = accepted.flat_map(|record| lineage.rows(record, source)).copied();
        let mut written = vec![false; self.sources[source].len() as usize];
        for row in of_records.chain(lineage.rows_of_envelopes(source)) {
            written[row as usize] = true;
        }
        Some(written)
    }

    fn is_untied(&self, source: SourceId) -> bool {
        !self.ties.is_tied(source) || self.sources[source].is_listed
    }

    /// Decides the rows that no record has decided: children share the reject of their parent, and the rows of a source
    /// that no record has are valid where the envelope writes them or an expression reads them.
    fn settle_the_rest(
        &self,
        source: SourceId,
        statuses: &mut RowStatuses,
        of_owner: Option<&RowStatuses>,
        is_written: impl Fn(u32) -> bool,
    ) {
        let is_listed = self.sources[source].is_listed;
        let is_untied = self.is_untied(source);
        let is_used = |row| is_untied && is_written(row);
        let heads_list =
            is_listed && self.sources[source].owner.is_some_and(|(owner, _)| !self.sources[owner].is_listed);
        let Some(of_owner) = of_owner.filter(|_| !heads_list) else {
            for row in (0..self.sources[source].len()).filter(|&row| is_used(row)) {
                if statuses.get(row) == RowStatus::Skipped {
                    statuses.set(row, RowStatus::Valid);
                }
            }
            return;
        };
        let is_child = self.sources[source].parent().is_some();
        for (owner_row, above) in of_owner.unskipped().filter(|&(_, status)| is_untied || status != RowStatus::Valid) {
            self.sources[source].rows_under(owner_row, |row| match (above, statuses.get(row)) {
                (RowStatus::Rejected(_), RowStatus::Skipped | RowStatus::Rejected(Why::Faults(_))) if is_child => {
                    statuses.set(row, above)
                }
                (RowStatus::Valid, RowStatus::Skipped) if is_used(row) => statuses.set(row, RowStatus::Valid),
                _ => {}
            });
        }
    }
}
