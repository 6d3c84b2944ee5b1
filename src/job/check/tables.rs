//! Makes and writes the tables that XML files give. Each row goes where the record around it goes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

use super::checked::{Checked, RoutedRows};
use super::column_types::RootSchemas;
use super::decision::Decision;
use super::once::{JournalFilter, JournalResult, Skip};
use super::plan::{CheckPlan, TablePlan};
use super::rejected_ranges::RejectedRanges;
use super::rejected_records::{self, Reject, RejectedRecords};
use super::rejects;
use crate::error::Error;
use crate::input::xml::{XmlFile, start_of};
use crate::job::extract::{
    Columns, Destination, ExtractedRows, Extractor, Failure, Leaves, Levels, Loop, follow_parents, no_match, rows,
};
use crate::job::outputs::{OutputName, RejectFormat};
use crate::job::rejects::RejectOutput;
use crate::job::session::Session;
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::outcome::Outcome;
use crate::model::outputs::{OutputRole, Unit};
use crate::output::{Role, RowEncoder, Spool, TableFormat, TableWriter};

/// The rows that one file gives one table, with what the journal says of them.
pub(super) type Rows = (ExtractedRows, JournalResult);

pub(super) struct Tables<'p> {
    plan: &'p CheckPlan,
    session: &'p Session,
    spool: Spool,
    tables: Vec<Table<'p>>,
    /// None if no output has types.
    pub schemas: Option<RootSchemas>,
}

struct Table<'p> {
    table_plan: &'p TablePlan,
    destination: Option<Destination<'p>>,
    /// Rows whose columns and verdicts are known at once are encoded as they are made.
    encoding: Option<(TableFormat, RowEncoder)>,
    reject_format: Option<TableFormat>,
}

impl<'p> Tables<'p> {
    /// None for a plan without tables.
    pub(super) fn new(plan: &'p CheckPlan, session: &'p Session) -> Result<Option<Self>, Error> {
        let Some(name) =
            plan.tables.iter().find_map(|table_plan| table_plan.valid.as_ref().or(table_plan.rejects.as_ref()))
        else {
            return Ok(None);
        };
        let table = |table_plan: &'p TablePlan| {
            let destination =
                table_plan.valid.as_ref().map(|name| Destination::of(name, plan.row_format)).transpose()?;
            let is_final = plan.only_extracts() && plan.once.is_none() && !plan.has_parent_links();
            let header = if is_final { table_plan.mapping.header() } else { None };
            let encoding = destination.zip(header).and_then(|(destination, header)| destination.encoder(&header));
            let reject_format = table_plan.rejects.as_ref().map(OutputName::reject_table_format).transpose()?;
            table_plan.skipped.as_ref().map(OutputName::reject_table_format).transpose()?;
            Ok(Table { table_plan, destination, encoding, reject_format })
        };
        let tables: Vec<Table<'_>> = plan.tables.iter().map(table).collect::<Result<_, Error>>()?;
        let has_types = tables.iter().any(|table| table.destination.is_some_and(Destination::has_types));
        let schemas = has_types.then(RootSchemas::default);
        let near = name.path(&name.text.value);
        Ok(Some(Self { plan, session, spool: Spool::new(session.staging.scratch(&near)?, near), tables, schemas }))
    }

    /// Whether the rows must be made before the records are validated. If not, only those of rejects are ever made.
    pub(super) fn come_first(&self) -> bool {
        self.plan.tables.iter().any(|table_plan| table_plan.valid.is_some() || table_plan.mapping.can_fail())
    }

    pub(super) fn extract_rows(
        &self,
        file: &XmlFile,
        jobs: usize,
        only: Option<&RejectedRanges>,
    ) -> Result<Vec<ExtractedRows>, Failure> {
        let mappings = self.tables.iter().map(|table| table.table_plan.mapping.for_file(&file.path));
        let mappings: Vec<_> = mappings.collect::<Result<_, _>>().map_err(Failure::Error)?;
        let is_rejected = |offset| only.is_some_and(|rejected| rejected.reasons_at(offset).is_some());
        let loops: Vec<Loop<'_>> = (mappings.iter().zip(&self.tables))
            .map(|(mapping, table)| Loop {
                mapping,
                encoder: table.encoding.as_ref().map(|(_, encoder)| encoder),
                only: if only.is_some() { Some(&is_rejected) } else { None },
            })
            .collect();
        let advance = |bytes| self.session.advance(if self.plan.only_extracts() { bytes } else { 0 });
        Extractor { loops: &loops, spool: &self.spool, jobs, advance: &advance }.extract_rows(file)
    }

    /// Makes all rows, and looks them up in the journal if there is one.
    pub(super) fn extract_all_rows(&self, file: &XmlFile, jobs: usize) -> Result<Vec<Rows>, Failure> {
        let mut extracted_tables = self.extract_rows(file, jobs, None)?;
        if self.plan.has_parent_links() {
            follow_parents(&mut extracted_tables, &self.spool).map_err(Failure::Error)?;
        }
        let mut journal_result = match self.session.journal.as_ref().zip(self.plan.once.as_ref()) {
            Some((journal, key)) => JournalFilter { plan: self.plan, key, journal, spool: &self.spool, file }
                .filter(&mut extracted_tables, jobs)?,
            None => Vec::new(),
        };
        journal_result.resize_with(extracted_tables.len(), JournalResult::default);
        Ok(extracted_tables.into_iter().zip(journal_result).collect())
    }

    /// The rows that `when` leaves out. They are made only if they are to be written.
    fn filtered_rows(
        &self,
        table_plan: &TablePlan,
        file: &XmlFile,
        extracted: &ExtractedRows,
    ) -> Result<RejectedRecords, Error> {
        let Some((mapping, reason)) = table_plan.mapping.inverse(&file.path)? else {
            return Ok(RejectedRecords::default());
        };
        let loops = [Loop { mapping: &mapping, encoder: None, only: None }];
        let extractor = Extractor { loops: &loops, spool: &self.spool, jobs: self.session.jobs, advance: &|_| {} };
        let left_out = match extractor.extract_rows(file) {
            Ok(mut extracted_tables) => extracted_tables.remove(0),
            Err(Failure::Error(error)) => return Err(error),
            Err(_) => {
                return Err(Error::Usage(format!(
                    "the rows that when leaves out of {} cannot be made",
                    file.path.display()
                )));
            }
        };
        let mut skipped = RejectedRecords::default();
        self.spool.read(&left_out.extents, |bytes| {
            skipped.extend(rows(bytes).map(|row| Reject::skipped(row, &reason)));
            Ok(())
        })?;
        // A row on which `when` itself fails is a reject.
        let rejected: HashSet<u64> =
            extracted.invalid.iter().flat_map(|(packed, _)| rows(packed)).map(|row| row.offset).collect();
        let invalid = left_out.invalid.iter().flat_map(|(packed, _)| rows(packed));
        skipped.extend(invalid.filter(|row| !rejected.contains(&row.offset)).map(|row| Reject::skipped(row, &reason)));
        Ok(skipped)
    }

    /// The result for a file that gave no rows. Its findings take their place among the rejects.
    pub(super) fn unread(&self, findings: &Findings) -> Vec<RoutedRows> {
        let rows = |_| RoutedRows { rejects: Reject::unread(findings), ..RoutedRows::default() };
        self.tables.iter().map(rows).collect()
    }

    /// Separates the rows of rejected records from the others. `findings` are the located findings of the decision.
    pub(super) fn route(
        &self,
        file: &XmlFile,
        extracted_tables: Vec<Rows>,
        decision: &Decision,
        rejected: &RejectedRanges,
        findings: &Findings,
    ) -> Result<Vec<RoutedRows>, Error> {
        let mut routed = Vec::new();
        for (Table { table_plan, .. }, (extracted, journal_result)) in self.tables.iter().zip(extracted_tables) {
            let has_matches = extracted.matched() > 0;
            let needs_hint = !has_matches && !table_plan.mapping.is_of_check() && self.plan.files[0] == file.path;
            let hint = needs_hint.then(|| no_match(table_plan.mapping.record_text(), file)).transpose()?;
            let wants_filtered = table_plan.skipped.is_some() && extracted.skipped > 0;
            let mut skipped = if wants_filtered {
                self.filtered_rows(table_plan, file, &extracted)?
            } else {
                RejectedRecords::default()
            };
            if wants_filtered {
                skipped.extend(
                    rows(&extracted.skipped_children).map(|row| Reject::skipped(row, "its _parent is skipped")),
                );
            }
            let (mut valid, mut valid_rows) = (extracted.extents, extracted.valid);
            let mut rejects = RejectedRecords::default();
            let mut skipped_once = HashMap::new();
            let mut reject = |reject: &dyn Fn() -> Reject| {
                if table_plan.rejects.is_some() {
                    rejects.extend([reject()]);
                }
            };
            if !rejected.is_empty() || !journal_result.skipped.is_empty() {
                let mut accepted = Vec::new();
                valid_rows = 0;
                self.spool.read(&std::mem::take(&mut valid), |bytes| {
                    accepted.clear();
                    for row in rows(bytes) {
                        match (rejected.reasons_at(row.offset), journal_result.skipped.get(&row.offset)) {
                            (Some(reasons), _) => {
                                reject(&|| Reject::new(row.offset, reasons, decision, findings).with_row(row.packed))
                            }
                            (None, Some(Skip { record, is_repeat, reason })) => {
                                skipped_once.extend(record.map(|record| (record, *is_repeat)));
                                if table_plan.skipped.is_some() {
                                    skipped.extend([Reject::skipped(row, reason)]);
                                }
                            }
                            (None, None) => {
                                accepted.extend_from_slice(row.packed);
                                valid_rows += 1;
                            }
                        }
                    }
                    valid.extend(self.spool.add(&accepted)?);
                    Ok(())
                })?;
            }
            for (packed, errors) in &extracted.invalid {
                let offset = rows(packed).next().expect("an invalid row is packed whole").offset;
                reject(&|| match rejected.reasons_at(offset) {
                    Some(reasons) => Reject::new(offset, reasons, decision, findings).with_row(packed),
                    None => Reject::of_findings(offset, errors).with_row(packed),
                });
            }
            let unexpected = if table_plan.mapping.is_of_check() { &decision.repairs.unexpected[..] } else { &[] };
            for &(element, reason) in unexpected {
                let tree = &decision.envelope.tree;
                let reasons = [reason];
                reject(&|| {
                    Reject::new(start_of(tree, element), &reasons, decision, findings)
                        .with_row(&table_plan.mapping.row_of_unexpected(tree, element))
                });
            }
            rejected_records::locate(file, &mut rejects)?;
            let is_told_here = table_plan.mapping.is_of_check() && decision.has_rejects() || decision.is_refused;
            if rejects.is_empty() && is_told_here {
                rejects = Reject::unread(findings);
            }
            if decision.repairs.is_blocked {
                (valid, valid_rows) = (Vec::new(), 0);
            }
            rejected_records::locate(file, &mut skipped)?;
            let goes_out =
                |(start, _): &(u64, _)| !decision.repairs.is_blocked && rejected.reasons_at(*start).is_none();
            let (sent, entries): (HashSet<u64>, Vec<_>) = journal_result.new.into_iter().filter(goes_out).unzip();
            if let Some((journal, name)) = self.session.journal.as_ref().zip(table_plan.valid.as_ref()) {
                journal.add(&self.plan.path_for(name, &file.path)?, &table_plan.name, entries);
            }
            routed.push(RoutedRows {
                valid,
                valid_rows,
                rejects,
                skipped,
                skipped_once,
                sent,
                is_filled: extracted.is_filled,
                has_matches,
                hint,
            });
        }
        Ok(routed)
    }

    /// Writes every table. If the record path of a table matches nothing in any file, all files fail.
    pub(super) fn write(&self, checked: &mut [Checked], outcome: &mut Outcome) -> Result<(), Error> {
        for (position, table) in self.tables.iter().enumerate() {
            let is_idle = !checked.iter().any(|file| file.tables[position].has_matches);
            if let Some(first) = checked.first_mut()
                && is_idle
                && !self.plan.tolerance.allow_empty
                && let Some(message) = first.tables[position].hint.take()
            {
                let finding = Finding { file: first.input.file.clone(), ..Finding::new("source", message) };
                first.findings.push(&finding);
                for file in checked.iter_mut() {
                    file.input.passed = false;
                }
            }
            let routed: Vec<&RoutedRows> = checked.iter().map(|file| &file.tables[position]).collect();
            let columns = self.columns(table, &routed)?;
            outcome.remarks.extend(remarks(table.table_plan, &columns, &routed));
            self.write_valid(table, &columns, checked.iter().map(|file| file.input.passed).zip(routed))?;
            if let (Some(name), Some(format)) = (&table.table_plan.rejects, table.reject_format) {
                let output = RejectOutput { name, format: RejectFormat::Table(format), role: Role::Rejects };
                rejects::write(self.plan, self.session, output, &columns, checked, |file| {
                    &file.tables[position].rejects
                })?;
            }
            if let Some(name) = &table.table_plan.skipped {
                let output = RejectOutput::for_rows(name, Role::Skipped)?;
                rejects::write(self.plan, self.session, output, &columns, checked, |file| {
                    &file.tables[position].skipped
                })?;
            }
        }
        Ok(())
    }

    fn columns(&self, table: &Table<'_>, routed: &[&RoutedRows]) -> Result<Columns, Error> {
        if let Some(header) = table.table_plan.mapping.header() {
            return Ok(Columns::named(header));
        }
        let mut leaves = Leaves::default();
        for of_file in routed {
            self.spool.read(&of_file.valid, |bytes| {
                leaves.add(rows(bytes));
                Ok(())
            })?;
            leaves.add(of_file.rejects.rows().chain(of_file.skipped.rows()));
        }
        Ok(leaves.into_columns())
    }

    /// Files whose valid outputs have one name share that output. `routed` says for each whether its file passed.
    fn write_valid<'s>(
        &self,
        table: &Table<'_>,
        columns: &Columns,
        routed: impl Iterator<Item = (bool, &'s RoutedRows)>,
    ) -> Result<(), Error> {
        #[derive(Default)]
        struct Output<'a> {
            any_passed: bool,
            count: u64,
            extents: Vec<&'a Range<u64>>,
            inputs: Vec<&'a Path>,
        }
        let (Some(name), Some(destination)) = (&table.table_plan.valid, table.destination) else { return Ok(()) };
        let staging = &self.session.staging;
        let mut outputs: BTreeMap<PathBuf, Output<'_>> = BTreeMap::new();
        for ((passed, rows), file) in routed.zip(&self.plan.files) {
            let Output { any_passed, count, extents, inputs } =
                outputs.entry(self.plan.path_for(name, file)?).or_default();
            *any_passed |= passed;
            *count += rows.valid_rows;
            extents.extend(&rows.valid);
            inputs.push(file);
        }
        let schemas = self.schemas.as_ref().filter(|_| destination.has_types());
        let types = schemas.map(|schemas| schemas.column_types(&table.table_plan.mapping, columns)).unwrap_or_default();
        for (path, Output { any_passed, count, extents, inputs }) in outputs {
            self.plan.declare(self.session, name, &path, Role::Valid, inputs)?;
            // A header alone would look like a valid result, or with `once` like something new.
            if columns.header.is_empty() || extents.is_empty() && (!any_passed || self.plan.once.is_some()) {
                continue;
            }
            self.session.count_output(OutputRole::Valid, name, &path, count, Unit::Row);
            if let Some((format, _)) = table.encoding {
                let mut writer = TableWriter::new(staging, &path, format, &columns.header, &types)?;
                self.spool.read(extents, |bytes| writer.append(bytes))?;
                writer.finish()?;
            } else {
                let mut sink = destination.open(staging, &path, &columns.header, &types)?;
                let mut levels = Levels::default();
                self.spool.read(extents, |bytes| {
                    rows(bytes).try_for_each(|row| {
                        sink.write_row(&mut columns.cells(row, &mut levels).iter().map(Option::as_deref))
                    })
                })?;
                sink.finish()?;
            }
        }
        Ok(())
    }
}

fn remarks(table_plan: &TablePlan, columns: &Columns, routed: &[&RoutedRows]) -> impl Iterator<Item = String> + use<> {
    let record = table_plan.mapping.record_text();
    let has_rows = routed.iter().any(|rows| !rows.valid.is_empty());
    let is_filled = |field: usize| routed.iter().any(|rows| rows.is_filled.get(field) == Some(&true));
    let idle = if has_rows { table_plan.mapping.remark_on_idle_fields(is_filled) } else { None };
    let shared = (columns.has_shared_cells && has_rows).then(|| {
        format!("the values that repeat in a {record} share a cell, one on each line; for a row each, name their element as the record")
    });
    idle.into_iter().chain(shared)
}
