//! Rejects the valid records that the template cannot write without some that are rejected.

use super::Run;
use crate::engine::ledger::Ledger;
use crate::engine::pending::{AFTER_REMOVAL, FindingId, PendingFinding, See};
use crate::generate::{regroup, row_of, statuses};
use crate::model::{Place, Wording};

/// Rejects all dependent records, and returns whether there were any.
pub(super) fn reject_dependents(run: Run<'_>, ledger: &mut Ledger) -> bool {
    let rejected_before = ledger.rejected();
    loop {
        reject_for_shared_rows(run, ledger);
        if !reject_for_failed_conditions(run, ledger) && !reject_atomic_groups(run, ledger) {
            return ledger.rejected() > rejected_before;
        }
    }
}

/// Rejects the records in elements whose `g:if` no longer holds, and returns whether there were any. They are not
/// skipped, since they belong in the output once the rejects are fixed.
fn reject_for_failed_conditions(run: Run<'_>, ledger: &mut Ledger) -> bool {
    let rejected_before = ledger.rejected();
    for condition in regroup::failed_conditions(run.generator, |record| ledger.accepts(record)) {
        let Some(first) = condition.records.iter().copied().find(|&record| ledger.accepts(record)) else { continue };
        let origin = run.generator.first_row(first).map_or(Place::Unknown, Place::Row).into();
        if let Some(cause) =
            ledger.add(PendingFinding::error("source", origin, Wording::whole(condition.problem + AFTER_REMOVAL)))
        {
            for record in condition.records {
                ledger.reject(record, cause);
            }
        }
    }
    ledger.rejected() > rejected_before
}

/// An element that was named as the record but is no loop is rejected with all that it holds. Returns whether any was.
fn reject_atomic_groups(run: Run<'_>, ledger: &mut Ledger) -> bool {
    let rejected_before = ledger.rejected();
    for records in run.generator.atomic_groups() {
        if let Some(cause) = records.iter().find_map(|&record| ledger.cause(record)) {
            for &record in records.iter() {
                ledger.reject(record, cause);
            }
        }
    }
    ledger.rejected() > rejected_before
}

fn reject_for_shared_rows(run: Run<'_>, ledger: &mut Ledger) {
    while let sharing_rejected_rows @ [_, ..] =
        &statuses::sharing_rejected_rows(run.generator, |record| ledger.accepts(record))[..]
    {
        for &(record, other) in sharing_rejected_rows {
            let row = run.generator.first_row(record);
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
            ledger.add(PendingFinding { record: Some(record), see, ..PendingFinding::error("join", origin, wording) });
        }
    }
}
