//! `run`: rows in, each record generated and judged, and the accepted ones written inside envelopes that fit them.

mod append;
mod dependents;
mod findings;
mod frame;
mod generators;
mod notes;
mod record_keys;
mod records;
mod rejects;
mod settle;
mod spool;
mod valid;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use super::checks::Checks;
use super::evidence::Evidence;
use super::extract::{MappingSpec, read_source};
use super::judge::{Interruption, Judge, Reach};
use super::ledger::Ledger;
use super::note::NoteId;
use super::outputs::Outputs;
use super::rivals::{Rivalry, until_fair};
use super::session::Session;
use super::tolerance::Tolerance;
use super::view::{Cascade, RECORD_NODES};
use crate::charset::Charset;
use crate::database;
use crate::error::Error;
use crate::finding::Finding;
use crate::findings::Findings;
use crate::generate::{Builder, Fate, Generator, Part, Recipe, RowFates, SourceSettings, TemplateSource, row_of};
use crate::outcome::{Input, Outcome};
use crate::record::Tree;
use crate::workers;
use crate::xsd::Schemas;
use crate::yaml::Located;
pub(super) use generators::Generators;
use settle::{Finished, Settler};
use spool::Spool;

pub(crate) struct RunPlan {
    pub flow: PathBuf,
    pub sources: Vec<SourceSettings>,
    /// How those that are XML give rows, by name.
    pub mappings: Vec<(String, MappingSpec)>,
    pub template: TemplateSource,
    pub checks: Checks,
    pub outputs: Outputs,
    pub tolerance: Tolerance,
    /// The most records in one file.
    pub split: Option<NonZeroUsize>,
    /// The columns beside `xml`, when the valid output is a table.
    pub pass_through: Vec<Located<String>>,
    /// The records are added to the valid output that is there.
    pub append: bool,
    pub indent: bool,
    pub encoding: Charset,
}

#[derive(Clone, Copy)]
struct Run<'p> {
    plan: &'p RunPlan,
    session: &'p Session,
    generator: &'p Generator<'p>,
}

struct Worker<'p> {
    judge: Judge<'p>,
    builder: Builder<'p>,
    tree: Tree,
}

/// Every record has its verdict, and every file its envelope.
struct Settled {
    ledger: Ledger,
    /// The note of each row fault.
    row_notes: Vec<NoteId>,
    files: Vec<Finished>,
    spool: Option<Spool>,
}

impl AsMut<Ledger> for Settled {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}

pub(crate) fn run(plan: &RunPlan, session: &Session, outcome: &mut Outcome) -> Result<(), Error> {
    let schemas = plan.checks.schemas();
    run_with(plan, session, outcome, |recipe| compile(recipe, &plan.checks, schemas.as_deref())).map(drop)
}

fn compile<'x>(recipe: &Recipe<'_>, checks: &Checks, schemas: Option<&'x Schemas>) -> Result<Generator<'x>, Error> {
    let generator = Generator::new(recipe, &|root, declarations| checks.schema_among(schemas, root, declarations))?;
    let (root, declarations) = generator.root();
    if let Some(root) = root {
        checks.verify(root, declarations, generator.record_paths())?;
    }
    checks.rules.verify_prefixes(declarations)?;
    Ok(generator)
}

/// Gives back the generator that `make` gave.
fn run_with<'x>(
    plan: &RunPlan,
    session: &Session,
    outcome: &mut Outcome,
    make: impl FnOnce(&Recipe<'_>) -> Result<Generator<'x>, Error>,
) -> Result<Generator<'x>, Error> {
    let RunPlan { checks, outputs, .. } = plan;
    let selected = plan.sources.iter().filter_map(|source| Some((&source.name.value, source.selection.as_ref()?)));
    let (names, selections): (Vec<_>, Vec<_>) = selected.unzip();
    let selected: HashMap<_, _> = names.into_iter().zip(database::read_all(&selections, &checks.params)?).collect();
    let selected = Mutex::new(selected);
    let read_other = |source: &SourceSettings| {
        if let Some(table) = selected.lock().unwrap_or_else(PoisonError::into_inner).remove(&source.name.value) {
            return Some(Ok(table));
        }
        let (_, mapping) = plan.mappings.iter().find(|(name, _)| *name == source.name.value)?;
        Some(read_source(&source.file, mapping, session.jobs, plan.tolerance.allow_empty))
    };
    let existing = append::claim(plan, session)?;
    let recipe = Recipe {
        flow: &plan.flow,
        sources: &plan.sources,
        read_other: &read_other,
        template: &plan.template,
        params: &checks.params,
        now: checks.now,
        record: checks.record(),
        file_name: outputs.valid.as_ref().map(|valid| &valid.text),
        pass_through: &plan.pass_through,
        encoding: existing.as_ref().map_or(plan.encoding, |file| file.charset),
        appends: existing.is_some(),
        jobs: session.jobs,
    };
    let mut generator = make(&recipe)?;
    let run = Run { plan, session, generator: &generator };
    outputs.ensure_distinct()?;
    run.ensure_valid_name()?;
    let reject_paths = run.reject_paths()?;

    outcome.remarks.extend(generator.sources.remarks.iter().cloned());
    let mut settled = match plan.append.then(|| generator.shape()).transpose()?.zip(existing.as_ref()) {
        Some((shape, file)) => run.append(file, &shape, &mut outcome.remarks)?,
        None => settle_in_order(plan, session, &mut generator)?,
    };
    outcome.remarks.extend(generator.remark_on_totals(|record| settled.ledger.accepts(record)));
    let (run, is_written) = (Run { plan, session, generator: &generator }, existing.is_some());
    run.name_records(&mut settled);
    let write_valid = || if is_written { Ok(Vec::new()) } else { run.write_valid(&settled) };
    let (remarks, accounts) = workers::both(run.writing_jobs(), write_valid, || {
        let fates = generator.fates(|record| settled.ledger.accepts(record));
        let places = append::Places::new(existing.as_ref(), &settled.ledger)?;
        let findings = run.findings(&settled.ledger, &places)?;
        run.write_rejects(&reject_paths, &settled, &fates, &findings).map(|()| (fates, findings))
    });
    settled.spool.take().into_iter().for_each(Spool::discard);
    outcome.remarks.extend(remarks?);
    let (fates, findings) = accounts?;
    run.sum_up(&settled.ledger, &fates, findings, outcome);
    Ok(generator)
}

/// Where totals sort the groups, rejects can change their order, and the records that are left are then judged in that.
fn settle_in_order(plan: &RunPlan, session: &Session, generator: &mut Generator<'_>) -> Result<Settled, Error> {
    let mut settled = Run { plan, session, generator }.settle(None)?;
    while let Some(order) = generator.resorted(|record| settled.ledger.accepts(record)) {
        generator.renumber(&order);
        settled.ledger.renumber(&order);
        let rejected_before = settled.ledger.rejected();
        settled = Run { plan, session, generator }.settle(Some(&settled))?;
        if settled.ledger.rejected() == rejected_before {
            break;
        }
    }
    Ok(settled)
}

impl<'p> Run<'p> {
    fn worker(self) -> Worker<'p> {
        let mut judge = Judge::new(&self.plan.checks);
        judge.jobs = self.session.jobs;
        Worker { judge, builder: Builder::new(self.generator), tree: Tree::default() }
    }

    /// `before` has the rejects of an earlier pass, in which the groups had another order.
    fn settle(self, before: Option<&Settled>) -> Result<Settled, Error> {
        let mut worker = self.worker();
        let settled = Reach::widen(|reach| until_fair(|rivalry| self.attempt(&mut worker, reach, before, rivalry)))?;
        settled.ok_or_else(|| Error::Usage("the rules could not be checked on the whole document".to_owned()))
    }

    fn attempt(
        self,
        worker: &mut Worker<'p>,
        reach: Reach,
        before: Option<&Settled>,
        rivalry: Rivalry,
    ) -> Result<Settled, Interruption> {
        let generator = self.generator;
        let mut ledger = before.map(|before| before.ledger.clone()).unwrap_or_default().with(rivalry);
        let row_notes = match before {
            Some(before) => before.row_notes.clone(),
            None => notes::reject_faulty_rows(generator, &mut ledger),
        };
        let reads_envelope =
            reach > Reach::Ancestors || generator.ancestors_need_seats(!self.plan.checks.rules.is_empty());
        if reads_envelope {
            generator.pick_rows();
        }
        // A record that depends on which others are accepted is built and judged anew whenever that changes.
        let needs_seats = reads_envelope || generator.records_need_seats();
        let mut judged: Option<(Evidence<'p>, Option<Spool>)> = None;
        let mut cascade = Cascade::default();
        loop {
            let rejected_before = ledger.rejected();
            let (mut evidence, spool) = match judged.take() {
                Some(judged) if !needs_seats => judged,
                earlier => {
                    let parts = self.parts(self.plan.split.filter(|_| needs_seats), |record| ledger.accepts(record));
                    let outcasts = self.parts(None, |record| !ledger.accepts(record));
                    let first_note = ledger.len();
                    let (mut evidence, spool) = self.judge_records(worker, reach, parts, &mut ledger)?;
                    if earlier.is_some() {
                        ledger.blame_removal(first_note);
                    }
                    self.judge_outcasts(
                        worker,
                        reach,
                        outcasts,
                        &mut evidence,
                        (earlier.is_none() && before.is_none()).then_some((&mut ledger, &row_notes[..])),
                    )?;
                    (evidence, spool)
                }
            };
            self.reject_dependents(&mut ledger);
            let is_stale = |ledger: &Ledger| needs_seats && ledger.rejected() > rejected_before;
            if !is_stale(&ledger) {
                let files = Settler::new(self, worker, reach, &mut evidence, &mut ledger).files()?;
                if !self.reject_dependents(&mut ledger) && !is_stale(&ledger) {
                    evidence.keys.report_the_rest(&mut ledger);
                    let files = settle::unless_blocked(files, &mut ledger);
                    return Ok(Settled { ledger, row_notes, files, spool });
                }
            }
            cascade.ends(generator.all_records().len() * RECORD_NODES, generator.all_records(), &mut ledger);
            judged = Some((evidence, spool));
        }
    }

    /// The records that `counts`, file by file.
    fn parts(self, split: Option<NonZeroUsize>, counts: impl Fn(u32) -> bool) -> Vec<Part> {
        let mut parts = Vec::new();
        for (document, records) in (0..).zip(&self.generator.documents) {
            let mut waiting = records.clone();
            for number in 1.. {
                let mut part = Part { document, number, records: Vec::new() };
                self.fill(&mut part, &mut waiting, split, &counts);
                if part.records.is_empty() {
                    break;
                }
                parts.push(part);
            }
        }
        parts
    }

    /// Moves records from `waiting` until the part is full, or as full as the XSD lets it end.
    fn fill(
        self,
        part: &mut Part,
        waiting: &mut std::ops::Range<u32>,
        split: Option<NonZeroUsize>,
        counts: impl Fn(u32) -> bool,
    ) {
        let held = part.records.iter().filter(|&&record| self.generator.has_element(record)).count();
        let mut room = split.map_or(usize::MAX, NonZeroUsize::get) - held;
        while let Some(record) = waiting.clone().next() {
            if counts(record) {
                let Some(left) = room.checked_sub(usize::from(self.generator.has_element(record))) else { break };
                room = left;
                part.records.push(record);
            }
            waiting.next();
        }
        if let Some(split) = split.filter(|_| waiting.start < waiting.end) {
            let kept = self.generator.cut(&part.records, waiting.clone().filter(|&record| counts(record)), split.get());
            waiting.start = part.records.drain(kept..).next().unwrap_or(waiting.start);
        }
    }

    fn sum_up(self, ledger: &Ledger, fates: &[RowFates], mut findings: Findings, outcome: &mut Outcome) {
        let (generator, tolerance) = (self.generator, self.plan.tolerance);
        let source_of = |id| row_of(ledger.stub(id).origin).map(|row| row.source);
        let is_empty = generator.all_records().is_empty() && !tolerance.allow_empty;
        for ((id, source), fates) in generator.sources.iter().zip(fates) {
            let (valid, rejected) = fates.unskipped().fold((0, 0), |(valid, rejected), (_, fate)| match fate {
                Fate::Valid => (valid + 1, rejected),
                _ => (valid, rejected + 1),
            });
            let (file, skipped) =
                (source.table.file().display().to_string(), u64::from(source.len()) - valid - rejected);
            let mut input = Input { file, passed: false, valid, skipped, rejected };
            let has_fatal = ledger.fatal().iter().any(|&note| source_of(note).is_none_or(|source| source == id));
            let lacks_records = is_empty && generator.record_source() == Some(id);
            if lacks_records {
                let problem = if source.len() == 0 { "there are no rows" } else { "none of the rows gives a record" };
                let message = format!("{problem}; if that is in order, say so with allow-empty");
                outcome.packed.push(&Finding {
                    rule: "source".to_owned(),
                    file: input.file.clone(),
                    message,
                    ..Finding::default()
                });
            }
            input.passed = tolerance.allows(&input) && !has_fatal && !lacks_records;
            outcome.inputs.push(input);
        }
        findings.sort_by_place(|index| source_of(NoteId::new(index)));
        outcome.packed.append(findings);
        outcome
            .packed
            .extend(self.plan.checks.idle_rules().into_iter().filter(|_| !generator.all_records().is_empty()));
        outcome.well_formed_only |= self.plan.checks.is_well_formed_only();
    }
}
