//! Counts what became of the records and of the rows of each input, and says whether each input passed.

use super::Run;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::generate::{Generator, RowStatus, RowStatuses, row_of, statuses};
use crate::job::once::SkipCounts;
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::outcome::{Generated, Input, Outcome, Records};
use crate::model::outputs::Unit;

pub(super) struct InputCounts {
    /// One for each file of each source.
    inputs: Vec<Input>,
    /// A finding for each input that should have given a record.
    empty: Vec<Finding>,
    rejects_in_no_record: u64,
}

impl InputCounts {
    pub(super) fn passed(&self) -> bool {
        self.inputs.iter().all(|input| input.passed)
    }
}

/// Counts the rows of each input. A run that `had_records` before `once` took some out is not empty.
pub(super) fn count_rows(run: Run<'_>, ledger: &Ledger, statuses: &[RowStatuses], had_records: bool) -> InputCounts {
    let generator = run.generator;
    let tolerance = run.plan.tolerance;
    let mut counts = InputCounts { inputs: Vec::new(), empty: Vec::new(), rejects_in_no_record: 0 };
    for ((id, source), statuses) in generator.sources.iter().zip(statuses) {
        let source_of = |finding| row_of(ledger.header_of(finding).origin).map(|row| row.source);
        let has_fatal = ledger.fatal().iter().any(|&finding| source_of(finding).is_none_or(|source| source == id));
        let lacks_records = !had_records && !tolerance.allow_empty && generator.record_source() == Some(id);
        let mut unskipped = statuses.unskipped().peekable();
        for (index, (file, rows)) in source.table.files().into_iter().enumerate() {
            let mut input = Input {
                file: file.display().to_string(),
                unit: Unit::Row,
                max_rejects: Some(tolerance.max_rejects),
                ..Input::default()
            };
            while let Some((_, status)) = unskipped.next_if(|(row, _)| rows.contains(row)) {
                if let RowStatus::Rejected(why) = status {
                    input.rejected += 1;
                    counts.rejects_in_no_record += u64::from(statuses::is_in_no_record(generator, why));
                } else {
                    input.valid += 1;
                }
            }
            input.skipped =
                rows.len() as u64 + u64::from(source.table.skipped_rows_of(index)) - input.valid - input.rejected;
            input.passed = tolerance.allows(&input) && !has_fatal && !lacks_records;
            if lacks_records {
                let problem = if rows.is_empty() { "there are no rows" } else { "none of the rows gives a record" };
                counts.empty.push(Finding {
                    rule: "source".to_owned(),
                    file: input.file.clone(),
                    message: format!("{problem}; if that is in order, say so with allow-empty"),
                    ..Finding::default()
                });
            }
            counts.inputs.push(input);
        }
    }
    counts
}

/// Counts the records that are written as elements. The others only stand for rows of the envelope.
pub(super) fn with_elements(generator: &Generator<'_>, records: impl IntoIterator<Item = u32>) -> u64 {
    records.into_iter().filter(|&record| generator.has_element(record)).count() as u64
}

/// Adds the counts and the findings to `outcome`. `findings` are in the order of the ledger.
pub(super) fn add_to_outcome(
    run: Run<'_>,
    ledger: &Ledger,
    counts: InputCounts,
    once: SkipCounts,
    mut findings: Findings,
    outcome: &mut Outcome,
) {
    let sources = &run.generator.sources;
    let all = run.generator.all_records();
    let valid = with_elements(run.generator, all.clone().filter(|&record| ledger.accepts(record)));
    let rejected = with_elements(run.generator, all) - valid;
    let records = Records { valid, rejected, skipped: (once.sent + once.repeated) as u64 };
    outcome.generated = Some(Generated { records, rejects_in_no_record: counts.rejects_in_no_record });
    outcome.sent_before = once.sent as u64;
    outcome.names_valid_output = run.plan.outputs.valid.as_ref().is_some_and(|name| !name.is_discarded());
    outcome.inputs.extend(counts.inputs);
    outcome.findings.packed_mut().extend(counts.empty);
    findings.sort_by_place(|index| {
        let row = row_of(ledger.header_of(FindingId::new(index)).origin)?;
        Some((row.source, sources[row.source].table.file_index(row.row)))
    });
    outcome.findings.packed_mut().append(findings);
    // If row violations have rejected every record, a rule may have matched nothing only because of them.
    if !run.generator.all_records().is_empty() && (valid > 0 || sources.violations().is_empty()) {
        outcome.findings.packed_mut().extend(run.plan.checks.idle_rules());
    }
    outcome.well_formed_only |= run.plan.checks.is_well_formed_only();
}
