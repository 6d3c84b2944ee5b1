//! Checks tables of which one column holds an XML document in each row. A row goes where its document goes.

use std::ops::Range;
use std::path::Path;

use super::document;
use super::findings::findings;
use super::own_dtd::{self, OwnDtd};
use super::plan::CheckPlan;
use crate::engine::validation::ValidationWorker;
use crate::error::{Error, Mistake};
use crate::input::table::{DelimitedSettings, NOTHING_WRITTEN, Table, is_blank};
use crate::input::xml::XmlFile;
use crate::job::extract::Destination;
use crate::job::outputs::stem_of;
use crate::job::rejects::{RejectOutput, Rejects};
use crate::job::session::Session;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::message::{self, Message, message};
use crate::model::outcome::{Input, Outcome};
use crate::model::outputs::{OutputRole, Unit};
use crate::output::{RejectRow, RejectTable, Role, RowsKind};
use crate::workers::with_queue;

/// Rows go to a worker in batches of about this size.
const BATCH_BYTES: usize = 64 << 10;

struct Documents<'a> {
    table: &'a Table,
    column: u16,
}

/// What was found in a batch of rows.
#[derive(Default)]
struct Verdicts {
    findings: Findings,
    /// Each rejected row, with the indexes of its findings.
    rejects: Vec<(u32, Range<usize>)>,
}

impl Verdicts {
    fn add(&mut self, row: u32, findings: Vec<Finding>) {
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            self.rejects.push((row, self.findings.len()..self.findings.len() + findings.len()));
        }
        self.findings.extend(findings);
    }

    fn append(&mut self, later: Self) {
        let first = self.findings.len();
        self.rejects.extend(later.rejects.into_iter().map(|(row, own)| (row, first + own.start..first + own.end)));
        self.findings.append(later.findings);
    }
}

/// Checks the documents in the column `name`. `given` is the table of the only file, if that has been read already.
pub(super) fn check(
    plan: &CheckPlan,
    name: &str,
    mut given: Option<Table>,
    session: &Session,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    if let Some(shared) = plan
        .outputs
        .rejects
        .iter()
        .find(|name| plan.files.len() > 1 && !name.text.contains('{') && name.database.is_none())
    {
        return Err(shared.mistake(format!(
            "{} tables cannot share one reject output; put {{$file}} in its name",
            plan.files.len()
        )));
    }
    plan.outputs.valid.iter().try_for_each(|name| Destination::of(name, plan.row_format).map(drop))?;
    plan.outputs.rejects.iter().try_for_each(|name| name.reject_table_format().map(drop))?;
    let mut has_documents = false;
    let mut checked = Vec::new();
    for path in &plan.files {
        let hidden = plan.column.as_ref().and_then(|column| column.hidden);
        let settings = DelimitedSettings { expected: vec![name.to_owned()], hidden, ..Default::default() };
        let mut table = given.take().map_or_else(|| Table::read(path, &settings), Ok)?;
        Table::prepare_retry(&mut [&mut table], None)?;
        if table.is_reject_file() {
            session.staging.mark_as_retry();
        }
        let Some(column) = table.column(name)? else {
            let advice = Message::column_suggestion(name, table.headers().iter().map(String::as_str));
            return Err(Error::Source(Mistake::at(
                path,
                table.header_line(),
                message!(
                    "there is no column {}{}",
                    Message::quoted_argument(message::Role::UnknownColumn, name),
                    advice
                ),
            )));
        };
        let documents = Documents { table: &table, column };
        let verdicts = documents.validate(plan, session)?;
        let rejected = verdicts.rejects.len() as u64;
        let file = path.display().to_string();
        let skipped = u64::from(table.skipped_rows());
        let mut input = Input { file, valid: u64::from(table.len()) - rejected, rejected, skipped, ..Input::default() };
        let lacks_rows = table.len() == 0 && !plan.tolerance.allow_empty;
        if lacks_rows {
            let message = "there are no rows; if that is in order, say so with allow-empty".to_owned();
            outcome.findings.packed_mut().push(&Finding {
                rule: "source".to_owned(),
                file: input.file.clone(),
                message,
                ..Finding::default()
            });
        }
        (input.unit, input.max_rejects) = (Unit::Row, Some(plan.tolerance.max_rejects));
        input.passed = plan.tolerance.allows(&input) && !lacks_rows;
        has_documents |= input.valid > 0;
        documents.write_valid(plan, session, &input, &verdicts)?;
        outcome.remarks.extend(table.remarks().iter().map(|remark| format!("{}: {remark}", input.file)));
        outcome.inputs.push(input);
        let table = if verdicts.rejects.is_empty() { table.only_rows(|_| false)? } else { table };
        checked.push((table, column, verdicts));
    }
    // Only now is it known whether the valid rows go out.
    let is_withheld =
        has_documents && !outcome.passed() && plan.outputs.valid.iter().any(|name| session.withholds(name));
    for (table, column, verdicts) in checked {
        Documents { table: &table, column }.write_rejects(plan, session, &verdicts, is_withheld)?;
        outcome.findings.packed_mut().append(verdicts.findings);
    }
    if has_documents {
        outcome.findings.packed_mut().extend(plan.checks.idle_rules());
    }
    Ok(())
}

impl Documents<'_> {
    fn validate<'p>(&self, plan: &'p CheckPlan, session: &Session) -> Result<Verdicts, Error> {
        let checks = &plan.checks;
        let rows = self.table.len();
        let work = |validator: &mut ValidationWorker<'p>, batch: Range<u32>| -> Result<Verdicts, Error> {
            let mut verdicts = Verdicts::default();
            for row in batch {
                verdicts.add(row, self.findings(plan, session, validator, row)?);
            }
            Ok(verdicts)
        };
        session.expect((0..rows).map(|row| self.table.cell(row, self.column).len() as u64).sum());
        with_queue(
            session.jobs,
            &mut ValidationWorker::new(checks),
            &|| ValidationWorker::new(checks),
            &work,
            |queue| {
                let mut verdicts = Verdicts::default();
                let mut start = 0;
                let mut bytes = 0;
                let mut keep = |batch: Result<Verdicts, Error>| batch.map(|batch| verdicts.append(batch));
                for row in 0..rows {
                    bytes += self.table.cell(row, self.column).len() + 256;
                    if bytes >= BATCH_BYTES || row + 1 == rows {
                        queue.give(start..row + 1);
                        (start, bytes) = (row + 1, 0);
                        std::iter::from_fn(|| queue.ready()).try_for_each(&mut keep)?;
                    }
                }
                std::iter::from_fn(|| queue.wait()).try_for_each(keep)?;
                Ok(verdicts)
            },
        )
    }

    fn findings<'p>(
        &self,
        plan: &'p CheckPlan,
        session: &Session,
        validator: &mut ValidationWorker<'p>,
        row: u32,
    ) -> Result<Vec<Finding>, Error> {
        let table = self.table;
        let header = self.table.headers()[usize::from(self.column)].trim();
        let of_source = |message| Finding::new("source", message);
        if let flaws @ [_, ..] = table.row_errors_of(row) {
            return Ok(flaws
                .iter()
                .map(|flaw| self.placed(of_source(Message::clone(&flaw.message)), row, flaw.column))
                .collect());
        }
        let text = table.cell(row, self.column);
        if is_blank(text) {
            let finding = of_source(message!("{} is blank; expected an XML document", header));
            return Ok(vec![self.placed(finding, row, Some(self.column))]);
        }
        let file = XmlFile::of_text(table.file(), text);
        let own = plan.checks.demands_dtd.then(|| own_dtd::of(&file, &plan.checks, &plan.checks));
        let decision = match own.transpose().map_err(Error::reading(&file.path))? {
            Some(OwnDtd::Checks(own)) => document::decide(plan, session, &mut ValidationWorker::new(&own), &file, &[])?,
            _ => document::decide(plan, session, validator, &file, &[])?,
        };
        let mut findings = findings(session, 1, &file, &decision, "")?;
        findings.sort_by_place(|_| ());
        let in_cell = |mut finding: Finding| {
            if let (Some(line), Some(column)) = (finding.line, finding.column) {
                let place = format!("in {header} at {line}:{column}");
                finding.set_message(Message::authored(place + ": ") + finding.typed_message());
            }
            self.placed(finding, row, Some(self.column))
        };
        Ok(findings.iter().map(in_cell).collect())
    }

    fn placed(&self, finding: Finding, row: u32, column: Option<u16>) -> Finding {
        let table = self.table;
        let number = column.map(|column| self.table.cell_number(row, column));
        let header = column.map(|column| table.headers()[usize::from(column)].trim());
        Finding {
            file: table.file().display().to_string(),
            line: Some(table.line(row)),
            row: table.row_number(row),
            column: number,
            header: header.map(Into::into),
            cell: table.address(row, number),
            field: header.map(str::to_owned),
            ..finding
        }
    }

    fn path(&self) -> &Path {
        self.table.file()
    }

    fn write_valid(
        &self,
        plan: &CheckPlan,
        session: &Session,
        input: &Input,
        verdicts: &Verdicts,
    ) -> Result<(), Error> {
        let Some(name) = &plan.outputs.valid else { return Ok(()) };
        let path = plan.path_for(name, self.path())?;
        plan.declare(session, name, &path, Role::Valid, [self.path()])?;
        self.table.ensure_all_columns()?;
        if input.valid == 0 && !input.passed {
            return Ok(());
        }
        let mut sink =
            Destination::of(name, plan.row_format)?.open(&session.staging, &path, self.table.headers(), &[])?;
        let mut rejected = verdicts.rejects.iter().map(|&(row, _)| row).peekable();
        for row in (0..self.table.len()).filter(|row| rejected.next_if_eq(row).is_none()) {
            sink.write_row(&mut self.table.original_cells(row).map(Some))?;
        }
        session.count_output(OutputRole::Valid, name, &path, input.valid, Unit::Row);
        sink.finish()
    }

    fn write_rejects(
        &self,
        plan: &CheckPlan,
        session: &Session,
        verdicts: &Verdicts,
        is_withheld: bool,
    ) -> Result<(), Error> {
        let Some(name) = &plan.outputs.rejects else { return Ok(()) };
        let path = plan.path_for(name, self.path())?;
        plan.declare(session, name, &path, Role::Rejects, [self.path()])?;
        if verdicts.rejects.is_empty() && name.database.is_none() {
            return Ok(());
        }
        let rejects = RejectedRows { table: self.table, name: stem_of(self.path()), verdicts, is_withheld };
        RejectOutput::for_rows(name, Role::Rejects)?.write(session, &path, &rejects)
    }
}

struct RejectedRows<'a> {
    table: &'a Table,
    name: String,
    verdicts: &'a Verdicts,
    /// The valid rows are in no output either.
    is_withheld: bool,
}

impl Rejects for RejectedRows<'_> {
    fn tables(&self) -> Vec<RejectTable<'_>> {
        let &Self { table, verdicts: Verdicts { findings, rejects }, is_withheld, .. } = self;
        let rows = rejects.iter().map(move |(row, own)| {
            let errors = || own.clone().filter(|&index| findings.heading(index).severity == Severity::Error);
            RejectRow {
                reasons: errors()
                    .map(|index| findings.reason(index).message)
                    .chain(is_withheld.then(|| NOTHING_WRITTEN.to_owned()))
                    .collect(),
                bad_cells: errors()
                    .filter_map(|at| Some(table.position_of(*row, findings.heading(at).column?)))
                    .collect(),
                ..RejectRow::of(table, *row)
            }
        });
        vec![RejectTable::of(table, &self.name, RowsKind::Rejected, rows)]
    }

    fn findings(&self) -> impl Iterator<Item = Finding> {
        self.verdicts.findings.iter()
    }
}
