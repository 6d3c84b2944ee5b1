//! Checks all files of a plan, and writes the outputs that they share.

use super::checked::Checked;
use super::document::LARGE_BYTES;
use super::file::FileCheck;
use super::plan::{CheckPlan, Uncovered};
use super::tables::Tables;
use super::unchecked::{Cause, Unchecked};
use super::{bad_files, column, rejects};
use crate::engine::validation::ValidationWorker;
use crate::error::Error;
use crate::job::archive_names;
use crate::job::extract::Columns;
use crate::job::once::SkipCounts;
use crate::job::outputs::{OutputName, RejectFormat};
use crate::job::rejects::RejectOutput;
use crate::job::session::Session;
use crate::model::outcome::{Input, Outcome};
use crate::model::wording::listed;
use crate::output::Role;
use crate::workers::with_queue;

/// Small files go to a worker in batches of about this size.
const BATCH_BYTES: u64 = 128 << 10;
/// Opening a file takes about as long as checking this many bytes.
const OPENING_BYTES: u64 = 1024;

/// Checks all files, and returns those that got no verdict.
pub(crate) fn check(plan: &CheckPlan, session: &Session, outcome: &mut Outcome) -> Result<Vec<Unchecked>, Error> {
    plan.ensure_sound()?;
    outcome.names_valid_output |= plan.names_valid_output();
    if let Some(column) = &plan.column {
        return column::check(plan, &column.name, None, session, outcome).map(|()| Vec::new());
    }
    outcome.remarks.extend_from_slice(&plan.remarks);
    if let Some((journal, key)) = session.journal.as_ref().zip(plan.once.as_ref()) {
        journal.ensure_key(&key.field_texts().join(", "))?;
        journal.ensure_tables(&plan.tables.iter().map(|table| &*table.name).collect::<Vec<_>>())?;
    }
    let tables = Tables::new(plan, session)?;
    plan.declare_archives(session)?;
    let mut checked = check_each(plan, session, tables.as_ref())?;
    if plan.has_valid_table() {
        outcome.remarks.extend(bad_files::tolerate(&mut checked, plan.tolerance));
    }
    if let Some(name) = &plan.outputs.rejects {
        let output = RejectOutput { name, format: RejectFormat::Xml, role: Role::Rejects };
        rejects::write(plan, session, output, &Columns::named(Vec::new()), &checked, |file| &file.rejects)?;
    }
    if let Some(tables) = &tables {
        tables.write(&mut checked, outcome)?;
    }
    let once: SkipCounts = checked.iter().map(|file| file.skipped_once).sum();
    outcome.remarks.extend(once.remark());
    outcome.sent_before += once.sent as u64;
    let has_records = checked.iter().any(|file| file.is_validated);
    let unchecked = |file: &Checked| Some(Unchecked { cause: file.unchecked.clone()?, file: file.input.file.clone() });
    let unchecked = checked.iter().filter_map(unchecked).collect();
    remark_on_well_formed_only(plan, &checked, outcome);
    remark_on_foreign_rules(&checked, outcome);
    for file in checked {
        outcome.inputs.push(Input { unit: plan.unit(), max_rejects: Some(plan.tolerance.max_rejects), ..file.input });
        outcome.findings.packed_mut().append(file.findings);
        for remark in &file.remarks {
            outcome.remark_on_output(remark);
        }
    }
    // Files that must be refused are often made to lack what the rules look for.
    if has_records && plan.expectation.is_none() {
        outcome.findings.packed_mut().extend(plan.checks.idle_rules());
    }
    Ok(unchecked)
}

/// Where other files are validated, a pass of those that are only well-formed must not be taken to mean the same.
fn remark_on_well_formed_only(plan: &CheckPlan, checked: &[Checked], outcome: &mut Outcome) {
    let names_schema = |file: &Checked| file.has_own_schemas || matches!(file.unchecked, Some(Cause::Schema(_)));
    let has_named = checked.iter().any(names_schema);
    outcome.well_formed_only &= !has_named;
    let others = checked.iter().zip(&plan.files).filter(|(file, _)| !names_schema(file));
    let (why, files): (_, Vec<_>) = match &plan.uncovered {
        Some(Uncovered { flow, files }) => (
            format!("no check of {} has a schema or rules for", flow.display()),
            others.filter(|(_, path)| files.contains(*path)).collect(),
        ),
        None if has_named => {
            ("no schema is named in".to_owned(), others.filter(|(file, _)| file.is_validated).collect())
        }
        None => return,
    };
    if !files.is_empty() {
        outcome
            .remarks
            .push(format!("well-formed only: {why} {}", listed(files.iter().map(|(file, _)| &file.input.file))));
    }
}

/// A misspelled namespace would have a Schematron file check nothing, and only this would show it.
fn remark_on_foreign_rules(checked: &[Checked], outcome: &mut Outcome) {
    let validated = || checked.iter().filter(|file| file.is_validated);
    let of_first = validated().take(1).flat_map(|file| &file.foreign_rules);
    for rules in of_first.filter(|rules| validated().all(|file| file.foreign_rules.contains(rules))) {
        outcome.remark_on_foreign_rules(rules);
    }
}

/// Small files are checked in parallel, each on one thread. Large files are checked one at a time, each on all threads.
fn check_each(plan: &CheckPlan, session: &Session, tables: Option<&Tables<'_>>) -> Result<Vec<Checked>, Error> {
    let is_packed = plan.outputs.valid.as_ref().is_some_and(OutputName::names_archive);
    let shared_folder = is_packed.then(|| archive_names::shared_folder(&plan.files));
    let on = |jobs| FileCheck { plan, session, jobs, tables, shared_folder: shared_folder.as_deref() };
    let sizes = session.staging.inputs().sizes_of(&plan.files);
    session.expect(sizes.iter().flatten().sum());
    // With `once`, each file is compared with the records of the files before it.
    let side_by_side = plan.files.len() > 1 && plan.once.is_none();
    let small_size = |index: usize| sizes[index].filter(|&size| side_by_side && size < LARGE_BYTES);
    let mut checked: Vec<Option<Checked>> = plan.files.iter().map(|_| None).collect();
    let mut validator = ValidationWorker::new(&plan.checks);

    let check_batch = |validator: &mut _, batch: Vec<usize>| -> Result<Vec<(usize, Checked)>, Error> {
        batch.into_iter().map(|index| Ok((index, on(1).check(validator, &plan.files[index])?))).collect()
    };
    with_queue(session.jobs, &mut validator, &|| ValidationWorker::new(&plan.checks), &check_batch, |queue| {
        let mut keep = |batch: Result<Vec<(usize, Checked)>, Error>| {
            for (index, file) in batch? {
                checked[index] = Some(file);
            }
            Ok::<(), Error>(())
        };
        let mut batch = Vec::new();
        let mut bytes = 0;
        for (index, size) in (0..plan.files.len()).filter_map(|index| Some((index, small_size(index)?))) {
            batch.push(index);
            bytes += size + OPENING_BYTES;
            if bytes >= BATCH_BYTES {
                queue.give(std::mem::take(&mut batch));
                bytes = 0;
                std::iter::from_fn(|| queue.ready()).try_for_each(&mut keep)?;
            }
        }
        queue.give(batch);
        std::iter::from_fn(|| queue.wait()).try_for_each(keep)
    })?;
    let in_order = checked.into_iter().zip(&plan.files);
    in_order.map(|(small, path)| small.map_or_else(|| on(session.jobs).check(&mut validator, path), Ok)).collect()
}
