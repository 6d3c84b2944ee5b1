//! Rejects the sound records that the template cannot write without some that are rejected.

use super::Run;
use crate::engine::ledger::Ledger;
use crate::engine::pending::{AFTER_REMOVAL, FindingId, PendingFinding, See};
use crate::generate::row_of;
use crate::model::{Place, Wording};

impl Run<'_> {
    /// Whether there were any.
    pub(super) fn reject_dependents(self, ledger: &mut Ledger) -> bool {
        let rejected_before = ledger.rejected();
        loop {
            self.reject_entangled(ledger);
            if !self.reject_lapsed(ledger) && !self.reject_wholes(ledger) {
                return ledger.rejected() > rejected_before;
            }
        }
    }

    /// They are not skipped, since they belong in the output once the rejects are fixed. Whether there were any.
    fn reject_lapsed(self, ledger: &mut Ledger) -> bool {
        let rejected_before = ledger.rejected();
        for lapse in self.generator.lapses(|record| ledger.accepts(record)) {
            let Some(first) = lapse.records.iter().copied().find(|&record| ledger.accepts(record)) else { continue };
            let origin = self.generator.first_row(first).map_or(Place::Unknown, Place::Row).into();
            if let Some(cause) =
                ledger.add(PendingFinding::error("source", origin, Wording::whole(lapse.complaint + AFTER_REMOVAL)))
            {
                lapse.records.into_iter().for_each(|record| ledger.reject(record, cause));
            }
        }
        ledger.rejected() > rejected_before
    }

    /// An element that was named as the record, and is no loop, is rejected with all that it holds. Whether any was.
    fn reject_wholes(self, ledger: &mut Ledger) -> bool {
        let rejected_before = ledger.rejected();
        for records in self.generator.wholes() {
            if let Some(cause) = records.iter().find_map(|&record| ledger.cause(record)) {
                records.iter().for_each(|&record| ledger.reject(record, cause));
            }
        }
        ledger.rejected() > rejected_before
    }

    fn reject_entangled(self, ledger: &mut Ledger) {
        while let entangled @ [_, ..] = &self.generator.entangled(|record| ledger.accepts(record))[..] {
            for &(record, other) in entangled {
                let row = self.generator.first_row(record);
                // The row has its finding already.
                let is_in_row = |&cause: &FindingId| row.is_some() && row_of(ledger.header_of(cause).origin) == row;
                if let Some(cause) = ledger.cause(other).filter(is_in_row) {
                    ledger.reject(record, cause);
                    continue;
                }
                let origin = row.map_or(Place::Unknown, Place::Row).into();
                let wording =
                    Wording::whole("this row also goes into a record that is rejected because of a fault".to_owned());
                let see = ledger.cause(other).map(|cause| See::Cause(ledger.first_cause(cause)));
                ledger.add(PendingFinding {
                    record: Some(record),
                    see,
                    ..PendingFinding::error("join", origin, wording)
                });
            }
        }
    }
}
