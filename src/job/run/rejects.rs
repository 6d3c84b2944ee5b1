//! Writes the rejected rows of a run, as they were read or as the records that they would have been.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Run, RunDecision, names, valid};
use crate::engine::pending::FindingId;
use crate::error::Error;
use crate::generate::{
    Builder, ByRow, FileNaming, JoinKind, RecordPosition, RowStatus, RowStatuses, Source, Why, retry, row_of, statuses,
};
use crate::input::table::feedback::FILE_COLUMN;
use crate::input::table::feedback::mark_as_unusable;
use crate::input::table::{CellKind, NOTHING_WRITTEN};
use crate::job::outputs::{OutputName, RejectFormat};
use crate::job::rejects::{RejectOutput, RejectedXml, Rejects};
use crate::model::finding::Finding;
use crate::model::findings::{Findings, Reason};
use crate::model::{Layout, Name, NodeKind, Origin, Place, RowId, SourceId, Tree, is_forbidden};
use crate::output::{Purpose, RejectRow, RejectTable, Role, RowsKind, TableFormat, standalone};
use crate::spill::grouped::Grouped;
use crate::workers;

/// The reasons of a row are all its own errors, and at most this many from the other rows of its record.
const MOST_OTHER_REASONS: usize = 3;

/// Where the rejected or the skipped rows of each source go.
pub(super) struct RowFiles {
    name: OutputName,
    format: RejectFormat,
    role: Role,
    pub sources: BTreeMap<PathBuf, Vec<SourceId>>,
}

impl RowFiles {
    pub(super) fn output(&self) -> RejectOutput<'_> {
        RejectOutput { name: &self.name, format: self.format, role: self.role }
    }
}

/// The rejected rows of the sources that share one output.
struct OfSources<'a> {
    reasons: &'a Reasons<'a>,
    sources: Vec<SourceId>,
    format: RejectFormat,
}

struct Reasons<'a> {
    run: Run<'a>,
    decision: &'a RunDecision,
    statuses: &'a [RowStatuses],
    findings: &'a Findings,
    of_record: Grouped<FindingId>,
    in_row: ByRow<FindingId>,
    /// The valid rows are in no output either.
    is_withheld: bool,
}

pub(super) fn reject_files(run: Run<'_>) -> Result<Option<RowFiles>, Error> {
    let Some(name) = &run.plan.outputs.rejects else { return Ok(None) };
    row_files(run, name, name.reject_format(RejectFormat::Table(TableFormat::Csv))?, Role::Rejects).map(Some)
}

pub(super) fn skipped_files(run: Run<'_>) -> Result<Option<RowFiles>, Error> {
    let Some(name) = &run.plan.outputs.skipped else { return Ok(None) };
    row_files(run, name, RejectFormat::Table(name.reject_table_format()?), Role::Skipped).map(Some)
}

fn row_files(run: Run<'_>, name: &OutputName, format: RejectFormat, role: Role) -> Result<RowFiles, Error> {
    let checks = &run.plan.checks;
    let mut sources: BTreeMap<PathBuf, Vec<SourceId>> = BTreeMap::new();
    for (id, source) in run.generator.sources.iter() {
        sources.entry(name.fill(&checks.params, Some(("source", &source.name)), checks.now)?).or_default().push(id);
    }
    // Tables have different columns, so each gets its own file: `rejects.csv` becomes `rejects.orders.csv`.
    let holds_several =
        name.database.is_some() || matches!(format, RejectFormat::Xml | RejectFormat::Table(TableFormat::Xlsx));
    if let Some((shared, ids)) =
        sources.first_key_value().filter(|(path, ids)| !holds_several && ids.len() > 1 && path.extension().is_some())
    {
        let extension = shared.extension().unwrap_or_default().to_string_lossy();
        let own_path = |&id: &SourceId| {
            (shared.with_extension(format!("{}.{extension}", run.generator.sources[id].name)), vec![id])
        };
        sources = ids.iter().map(own_path).collect();
    }
    if name.database.is_none() && !name.is_in_memory() {
        let purpose = Purpose { role, owner: names::owner(run) };
        sources.keys().try_for_each(|path| run.session.staging.declare(path, purpose))?;
    }
    Ok(RowFiles { name: name.clone(), format, role, sources })
}

pub(super) fn write_rejects(
    run: Run<'_>,
    files: &RowFiles,
    decision: &RunDecision,
    statuses: &[RowStatuses],
    findings: &Findings,
    is_withheld: bool,
) -> Result<(), Error> {
    let reasons = Reasons { is_withheld, ..Reasons::new(run, decision, statuses, findings) };
    let write = |(path, sources): (&PathBuf, &Vec<SourceId>)| write_one(run, files, path, sources, &reasons);
    workers::map(workers::jobs_for(findings.len(), valid::writing_jobs(run)), &files.sources, write)
        .into_iter()
        .collect()
}

fn write_one(
    run: Run<'_>,
    files: &RowFiles,
    path: &Path,
    sources: &[SourceId],
    reasons: &Reasons<'_>,
) -> Result<(), Error> {
    let RejectOutput { name, format, .. } = files.output();
    let has_rows = |source: SourceId| reasons.listed(source, format).next().is_some();
    let has_any = sources.iter().any(|&source| has_rows(source));
    // A table without rows lets all the sources of a record be fed back together.
    let is_wanted = |&source: &SourceId| match format {
        _ if name.database.is_some() || has_rows(source) => true,
        RejectFormat::Xml => false,
        RejectFormat::Table(TableFormat::Xlsx) if has_any => {
            run.plan.sources[source.index()].join.as_ref().is_none_or(|join| join.kind == JoinKind::Parent)
        }
        RejectFormat::Table(_) => {
            let mut rejected = run.generator.sources.iter().map(|(id, _)| id).filter(|&id| has_rows(id));
            name.is_file() && rejected.any(|rejected| retry::is_retried_with(run.generator, source, rejected))
        }
    };
    let wanted: Vec<SourceId> = sources.iter().copied().filter(is_wanted).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    files.output().write(run.session, path, &OfSources { reasons, sources: wanted, format })
}

fn row_as_xml(run: Run<'_>, row: RowId) -> String {
    let source = &run.generator.sources[row.source];
    let held = |text: &str| text.replace(is_forbidden, "\u{FFFD}");
    let mut tree = Tree::default();
    let top = tree.open(Name::new("", "", "row"), Origin::UNKNOWN);
    tree.add_value(NodeKind::Attribute, Name::new("", "", "source"), &source.name, Origin::UNKNOWN);
    for (position, cell) in source.table.original_cells(row.row).enumerate() {
        tree.open(Name::new("", "", "cell"), Origin::UNKNOWN);
        if let Some(header) = source.table.headers().get(position) {
            tree.add_value(NodeKind::Attribute, Name::new("", "", "column"), &held(header), Origin::UNKNOWN);
        }
        tree.add_text(&held(cell), Origin::UNKNOWN);
        tree.close();
    }
    tree.close();
    standalone(&tree, top, [], Layout::Indented(1))
}

impl Rejects for OfSources<'_> {
    fn tables(&self) -> Vec<RejectTable<'_>> {
        self.sources.iter().map(|&source| self.reasons.table(source, self.format)).collect()
    }

    /// Yields the record of each rejected row, and then the rows that are in no record.
    fn records(&self) -> impl Iterator<Item = RejectedXml> {
        let reasons = self.reasons;
        let generator = self.reasons.run.generator;
        let rows = move || self.sources.iter().flat_map(move |&source| reasons.rejected(source));
        let record_of = move |why| match why {
            Why::Record(record) if generator.has_element(record) => Some(record),
            _ => None,
        };
        let rejected = move |why, xml| RejectedXml {
            reasons: reasons.findings(why).map(|finding| reasons.located(finding)).collect(),
            xml,
        };
        let records: BTreeSet<u32> = rows().filter_map(|(_, why)| record_of(why)).collect();
        let mut builder = Builder::new(generator);
        let mut tree = Tree::default();
        let records = records.into_iter().map(move |record| {
            tree.clear();
            builder.reset();
            let node = builder.record(&mut tree, RecordPosition::alone(record));
            rejected(
                Why::Record(record),
                standalone(&tree, node, generator.declarations_around(record), Layout::Indented(1)),
            )
        });
        let other_rows = rows().filter(move |&(_, why)| record_of(why).is_none());
        records.chain(other_rows.map(move |(row, why)| rejected(why, row_as_xml(reasons.run, row))))
    }

    fn findings(&self) -> impl Iterator<Item = Finding> {
        self.reasons.findings.iter()
    }
}

impl<'a> Reasons<'a> {
    fn new(run: Run<'a>, decision: &'a RunDecision, statuses: &'a [RowStatuses], findings: &'a Findings) -> Self {
        let errors = decision.ledger.headers().filter(|(_, finding)| finding.is_error());
        let in_row = errors.filter_map(|(id, finding)| Some((row_of(finding.origin)?, id))).collect();
        let with_row_violations = |(record, findings): (u32, &[FindingId])| {
            let mut findings = SmallVec::<[FindingId; 4]>::from_slice(findings);
            findings.extend(
                statuses::violations_of_record(run.generator, record)
                    .into_iter()
                    .map(|violation| decision.row_findings[violation]),
            );
            findings.sort_unstable();
            findings.dedup();
            std::iter::repeat(record).zip(findings)
        };
        let of_record = decision.ledger.reasons().groups().flat_map(with_row_violations).collect();
        Self { run, decision, statuses, findings, of_record, in_row, is_withheld: false }
    }

    fn rejected(&self, source: SourceId) -> impl Iterator<Item = (RowId, Why)> {
        self.statuses[source.index()].unskipped().filter_map(move |(row, status)| match status {
            RowStatus::Rejected(why) => Some((RowId { source, row }, why)),
            _ => None,
        })
    }

    /// The rows that a table of rejects lists, in order. A row without a [`Why`] is not rejected itself.
    ///
    /// A row of a lookup belongs to no record, so a bad value in it rejects only the records that use it. The workbook
    /// is where an analyst looks for the cells to fix, so it shows such a row too.
    fn listed(&self, source: SourceId, format: RejectFormat) -> impl Iterator<Item = (RowId, Option<Why>)> {
        let mut at_fault = BTreeSet::new();
        if format == RejectFormat::Table(TableFormat::Xlsx) && retry::is_looked_up(self.run.generator, source) {
            at_fault.extend(self.in_row.rows().filter(|row| row.source == source).map(|row| row.row));
            at_fault.extend(self.run.generator.sources[source].ambiguous_rows().into_iter().flatten());
        }
        let mut rejected = self.rejected(source).peekable();
        std::iter::from_fn(move || match (rejected.peek(), at_fault.first().copied()) {
            (next, Some(row)) if next.is_none_or(|(next, _)| row < next.row) => {
                at_fault.remove(&row);
                Some((RowId { source, row }, None))
            }
            _ => rejected.next().inspect(|(row, _)| _ = at_fault.remove(&row.row)).map(|(row, why)| (row, Some(why))),
        })
    }

    /// The findings behind a reject. This is called for each row of a record, so it must not visit all of those rows.
    fn findings(&self, why: Why) -> impl Iterator<Item = FindingId> {
        let (findings, violations): (&[_], &[_]) = match why {
            Why::Record(record) => (self.of_record.of(record), &[]),
            Why::Violations(row) => (&[], self.run.generator.violations_of_row(row)),
        };
        findings.iter().copied().chain(violations.iter().map(|&violation| self.decision.row_findings[violation]))
    }

    fn located(&self, finding: FindingId) -> String {
        let Reason { file, line, cell, message } = self.findings.reason(finding.index());
        if let Some(cell) = cell {
            return format!("{cell}: {message}");
        }
        let file = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        line.map_or_else(|| format!("{file}: {message}"), |line| format!("{file}:{line}: {message}"))
    }

    fn table(&'a self, id: SourceId, format: RejectFormat) -> RejectTable<'a> {
        let source = &self.run.generator.sources[id];
        let rows = self.listed(id, format).map(|(row, why)| self.rejected_row(row, why));
        let table = RejectTable::of(&source.table, &source.name, RowsKind::Rejected, rows);
        with_file_column(self.run, id, self.run.plan.outputs.rejects.as_ref(), table)
    }

    fn rejected_row(&self, id: RowId, why: Option<Why>) -> RejectRow<'a> {
        let source = &self.run.generator.sources[id.source];
        let row = id.row;
        let table = &source.table;
        let own_findings = self.in_row.of(id);
        let mut reasons =
            self.of_row(own_findings, why, self.run.plan.sources[id.source.index()].more_files.is_empty());
        if why.is_none() {
            if source.ambiguous_rows().is_some_and(|rows| rows.contains(&row)) {
                reasons.push("another row has the same key; keep one".to_owned());
            }
            let file = table.file_of(row).file_name().unwrap_or_default().display();
            reasons.push(format!("this row is looked up, so fix it in {file} itself, and do not feed this sheet back"));
        }
        if self.is_withheld {
            reasons.push(NOTHING_WRITTEN.to_owned());
        }
        let bad_numbers =
            own_findings.iter().filter_map(|&finding| match self.decision.ledger.header_of(finding).origin.place() {
                Place::Cell(cell) => self.run.generator.sources.describe(cell).1,
                _ => None,
            });
        let bad_cells = bad_numbers.map(|number| table.position_of(row, number)).collect();
        RejectRow { reasons, bad_cells, ..original_row(source, row) }
    }

    /// The reasons of a row. They name their file unless the source `has_one_file`, where the `_line` column is enough.
    fn of_row(&self, row_findings: &[FindingId], why: Option<Why>, has_one_file: bool) -> Vec<String> {
        // `row_findings` is in the order of the ledger, and can be long.
        let others = why.into_iter().flat_map(|why| self.findings(why));
        let mut others = others.filter(|finding| row_findings.binary_search(finding).is_err());
        let mut reasons: Vec<String> = row_findings
            .iter()
            .map(
                |&finding| {
                    if has_one_file { self.findings.reason(finding.index()).message } else { self.located(finding) }
                },
            )
            .collect();
        // A row that is in several records has the same fault in each.
        if reasons.len() > 1 {
            let mut seen = HashSet::new();
            reasons.retain(|reason| seen.insert(reason.clone()));
        }
        reasons.extend(others.by_ref().take(MOST_OTHER_REASONS).map(|finding| self.located(finding)));
        if others.next().is_some() {
            reasons.push("and more in the report".to_owned());
        }
        reasons
    }
}

/// Adds `_file` where the source can have several files, or where the flow needs it when the rows are fed back.
pub(super) fn with_file_column<'a>(
    run: Run<'a>,
    id: SourceId,
    output: Option<&OutputName>,
    mut table: RejectTable<'a>,
) -> RejectTable<'a> {
    let source = &run.generator.sources[id];
    // The table of a database may be there already, without that column.
    let is_file = output.is_some_and(|output| output.database.is_none());
    let has_several = run.plan.sources[id.index()].naming != FileNaming::Single || source.table.files().len() > 1;
    let Some(names) = source.file_names().filter(|_| source.is_file_column_used() || has_several && is_file) else {
        return table;
    };
    table.header.push(FILE_COLUMN);
    table.rows = Box::new(table.rows.map(|mut row| {
        row.cells.push(names[row.file].as_str().into());
        row
    }));
    table
}

/// A row as it was read, with no reasons yet.
pub(super) fn original_row(source: &Source, row: u32) -> RejectRow<'_> {
    let table = &source.table;
    let mut reject_row = RejectRow::of(table, row);
    // The cells of a broken row may not be in their columns, and its last one holds a mark.
    let is_sound = table.row_errors_of(row).is_empty();
    for (column, position) in (0..).zip(0..reject_row.cells.len()) {
        let is_typed = table.kind(row, column) != CellKind::Text || (is_sound && source.has_decimals(row, column));
        let is_spelled_otherwise = source.is_spelled_otherwise(row, column);
        let respelled = (is_typed || (is_sound && is_spelled_otherwise)).then(|| source.respelled(row, column));
        let cell = &mut reject_row.cells[position];
        match respelled.flatten() {
            Some(text) => *cell = text.into(),
            None if is_typed => reject_row.typed_cells.push(position),
            // The reject file has one spelling, in which this text could be read as another value.
            None if is_spelled_otherwise && source.may_be_misread(row, column) => mark_as_unusable(cell),
            None => {}
        }
    }
    reject_row
}
