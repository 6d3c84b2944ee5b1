//! `write-empty`: decides whether a run writes the document that has no records.
//!
//! Such a document tells its receiver that there was nothing to report. It is written only where that is true: not where
//! rows were rejected, went out before, or are missing from a retry.

use super::RunPlan;
use crate::error::{Error, Mistake};
use crate::generate::{Generator, retry};
use crate::model::outcome::Outcome;

/// Gives the generator a document without records, if one is due. Call it before `once` takes any record out.
pub(super) fn add_if_due(plan: &RunPlan, generator: &mut Generator<'_>, outcome: &mut Outcome) -> Result<(), Error> {
    if !plan.writes_empty {
        return Ok(());
    }
    if generator.repeats_root() {
        let message = "write-empty needs a document around the records, but the root element of the template has g:each, \
                       so there is none without rows; leave out write-empty";
        return Err(Error::Flow(Mistake::in_file(&plan.flow, message)));
    }
    if !plan.tolerance.allow_empty || !generator.all_records().is_empty() {
        return Ok(());
    }
    let obstacle = if !generator.sources.violations().is_empty() {
        "rows were rejected"
    } else if retry::is_retry(generator) {
        "this run feeds rejects back"
    } else {
        generator.add_empty_document();
        return Ok(());
    };
    outcome.remarks.push(format!("write-empty: no document is written, since {obstacle}"));
    Ok(())
}
