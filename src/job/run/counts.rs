//! Counts what became of the rows of each input, and says whether it passed.

use super::Run;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::generate::{RowStatus, RowStatuses, row_of};
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};

pub(super) struct InputCounts {
    /// One for each file of each source.
    inputs: Vec<Input>,
    /// A finding for each input that should have given a record.
    empty: Vec<Finding>,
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
    let mut counts = InputCounts { inputs: Vec::new(), empty: Vec::new() };
    for ((id, source), statuses) in generator.sources.iter().zip(statuses) {
        let source_of = |finding| row_of(ledger.header_of(finding).origin).map(|row| row.source);
        let has_fatal = ledger.fatal().iter().any(|&finding| source_of(finding).is_none_or(|source| source == id));
        let lacks_records = !had_records && !tolerance.allow_empty && generator.record_source() == Some(id);
        let mut unskipped = statuses.unskipped().peekable();
        for (index, (file, rows)) in source.table.files().into_iter().enumerate() {
            let mut input = Input { file: file.display().to_string(), ..Input::default() };
            while let Some((_, status)) = unskipped.next_if(|(row, _)| rows.contains(row)) {
                *(if status == RowStatus::Valid { &mut input.valid } else { &mut input.rejected }) += 1;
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

/// Adds the counts and the findings to `outcome`. `findings` are in the order of the ledger.
pub(super) fn add_to_outcome(
    run: Run<'_>,
    ledger: &Ledger,
    counts: InputCounts,
    mut findings: Findings,
    outcome: &mut Outcome,
) {
    let sources = &run.generator.sources;
    outcome.inputs.extend(counts.inputs);
    outcome.findings.packed_mut().extend(counts.empty);
    findings.sort_by_place(|index| {
        let row = row_of(ledger.header_of(FindingId::new(index)).origin)?;
        Some((row.source, sources[row.source].table.file_index(row.row)))
    });
    outcome.findings.packed_mut().append(findings);
    if !run.generator.all_records().is_empty() {
        outcome.findings.packed_mut().extend(run.plan.checks.idle_rules());
    }
    outcome.well_formed_only |= run.plan.checks.is_well_formed_only();
}
