//! `run`: generates records from rows, validates them, and writes the accepted ones inside envelopes that fit them.

mod append;
mod attachments;
mod consequences;
mod counts;
mod dependents;
mod doctype;
mod documents;
mod empty;
mod envelope_bytes;
mod envelope_places;
mod files;
mod findings;
mod generated;
mod generators;
mod groups;
mod names;
mod once;
mod original;
mod record_keys;
mod records;
mod rejects;
mod row_violations;
mod skipped;
mod spool;
mod trial;
mod valid;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use crate::charset::Charset;
use crate::connect::database;
use crate::engine::checks::Checks;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::engine::validation::ValidationWorker;
use crate::engine::{Document, decide};
use crate::error::{Error, Mistake};
use crate::generate::{
    Builder, Generator, GeneratorSettings, Lineage, Part, SourceSettings, TemplateSource, ambiguous_totals, cuts,
    retry, shape, statuses,
};
use crate::input::xml::XmlFile;
use crate::job::extract::DocumentSource;
use crate::job::once::OnceKey;
use crate::job::outputs::Outputs;
use crate::job::session::Session;
use crate::job::tolerance::Tolerance;
use crate::model::Tree;
use crate::model::message::Message;
use crate::model::outcome::Outcome;
use crate::output::Spool;
use crate::validate::rules::{DocumentFacts, RuleViolation};
use crate::validate::xsd::Schemas;
use crate::workers;
use crate::xpath::FileReader;
use crate::yaml::Located;
pub(crate) use attachments::{AttachmentSettings, Attachments};
pub(crate) use doctype::add_own_dtd;
use files::Finished;
use generated::Generated;
pub(super) use generators::Generators;
use spool::RecordSpool;

pub(crate) struct RunPlan {
    pub flow: PathBuf,
    pub sources: Vec<SourceSettings>,
    /// What the user should know about which files the sources have.
    pub remarks: Vec<String>,
    /// How each XML or JSON source gives rows, by the name of the source.
    pub mappings: Vec<(String, DocumentSource)>,
    pub template: TemplateSource,
    pub attachments: Arc<Attachments>,
    pub checks: Checks,
    pub outputs: Outputs,
    pub tolerance: Tolerance,
    /// The most records in one file.
    pub split: Option<NonZeroUsize>,
    /// The columns beside `xml`, when the valid output is a table.
    pub pass_through: Vec<Located<String>>,
    /// The records are appended to the existing valid output.
    pub append: bool,
    /// With `allow-empty`, a run that has no records writes the document without any.
    pub writes_empty: bool,
    /// The run is a trial of so many records, and writes no output.
    pub limit: Option<NonZeroUsize>,
    pub once: Option<OnceKey>,
    /// The start of the `_run` whose rejects are fed back.
    pub picked_run: Option<String>,
    /// The options name the record, and not the flow or its rules.
    pub record_is_given: bool,
    pub indent: bool,
    pub redacts: bool,
    pub encoding: Charset,
}

#[derive(Clone, Copy)]
struct Run<'p> {
    plan: &'p RunPlan,
    session: &'p Session,
    generator: &'p Generator<'p>,
    facts: &'p DocumentFacts,
}

struct Worker<'p> {
    validator: ValidationWorker<'p>,
    builder: Builder<'p>,
    tree: Tree,
}

/// The result of a pass: every record has its verdict, and every file its envelope.
struct RunDecision {
    ledger: Ledger,
    /// The finding of each row violation.
    row_findings: Vec<FindingId>,
    files: Vec<Finished>,
    spool: Option<RecordSpool>,
    lineage: Arc<Lineage>,
}

impl AsMut<Ledger> for RunDecision {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}

pub(crate) fn run(plan: &mut RunPlan, session: &Session, outcome: &mut Outcome) -> Result<(), Error> {
    let existing = append::claim(plan, session)?;
    if let (Some(file), None) = (&existing, &plan.template.doctype) {
        append::obey_dtd_of(file, &mut plan.checks)?;
    }
    let schemas = plan.checks.schemas();
    run_with(plan, session, existing, outcome, |settings| compile(settings, &plan.checks, schemas.as_deref())).map(drop)
}

fn compile<'x>(
    settings: &GeneratorSettings<'_>,
    checks: &Checks,
    schemas: Option<&'x Schemas>,
) -> Result<Generator<'x>, Error> {
    let generator = Generator::new(settings, &|root, declarations| {
        checks.schema_among(schemas, root, declarations).map_err(Message::into_text)
    })?;
    let (root, declarations) = generator.root();
    if let Some(root) = root {
        checks.verify(root, declarations, generator.record_paths())?;
    }
    checks.rules.verify_prefixes(declarations)?;
    Ok(generator)
}

/// Does a whole run with the generator from `make`, and returns that for reuse. `existing` is the file that it appends to.
fn run_with<'x>(
    plan: &RunPlan,
    session: &Session,
    existing: Option<XmlFile>,
    outcome: &mut Outcome,
    make: impl FnOnce(&GeneratorSettings<'_>) -> Result<Generator<'x>, Error>,
) -> Result<Generator<'x>, Error> {
    let RunPlan { checks, outputs, .. } = plan;
    let selected = plan.sources.iter().filter_map(|source| Some((&source.name.value, source.selection.as_ref()?)));
    let (names, selections): (Vec<_>, Vec<_>) = selected.unzip();
    let selected: HashMap<_, _> = names.into_iter().zip(database::read_all(&selections, &checks.params)?).collect();
    let selected = Mutex::new(selected);
    let documents = documents::Documents::new(plan, session.jobs);
    let read_other = |source: &SourceSettings, file: &Path| {
        if let Some(table) = selected.lock().unwrap_or_else(PoisonError::into_inner).remove(&source.name.value) {
            return Some(Ok(table));
        }
        documents.table_of(source, file)
    };
    let attachments: Arc<dyn FileReader> = plan.attachments.clone();
    let settings = GeneratorSettings {
        flow: &plan.flow,
        sources: &plan.sources,
        read_other: &read_other,
        attachments: &attachments,
        template: &plan.template,
        params: &checks.params,
        now: checks.now,
        record: checks.record(),
        record_is_given: plan.record_is_given,
        once: plan.once.as_ref().map_or(&[], |key| &key.0),
        picked_run: plan.picked_run.as_deref(),
        file_name: outputs.valid.as_ref().map(|valid| &valid.text),
        pass_through: &plan.pass_through,
        encoding: existing.as_ref().map_or(plan.encoding, |file| file.charset),
        appends: existing.is_some(),
        redacts: plan.redacts,
        jobs: session.jobs,
    };
    let mut generator = make(&settings)?;
    let facts = &document_facts(plan, &generator, existing.as_ref())?;
    for rules in checks.rules.not_for(facts) {
        outcome.remark_on_foreign_rules(rules);
    }
    let had_records = !generator.all_records().is_empty();
    if retry::is_retry(&generator) {
        session.staging.mark_as_retry();
        retry::check_retry(&mut generator, &plan.sources, plan.once.is_some())?;
    }
    // A file that is appended to is a document already.
    if existing.is_none() {
        empty::add_if_due(plan, &mut generator, outcome)?;
    }
    let sent = match &session.journal {
        Some(journal) => once::skip_sent(&mut generator, journal, checks, outputs.skipped.is_some())?,
        None => once::Skipped::default(),
    };
    let on_trial = plan.limit.map(|most| trial::keep_first(&mut generator, most));
    let run = Run { plan, session, generator: &generator, facts };
    outputs.ensure_distinct()?;
    valid::ensure_valid_name(run)?;
    let reject_files = rejects::reject_files(run)?;
    let skipped_files = rejects::skipped_files(run)?;

    outcome.remarks.extend(generator.sources.remarks.iter().cloned().chain(sent.counts.remark()).chain(on_trial));
    let mut on_valid = Vec::new();
    let mut decision = match plan.append.then(|| shape::shape(&generator)).transpose()?.zip(existing.as_ref()) {
        Some((shape, file)) => append::append(run, file, &shape, &mut on_valid)?,
        None => decided(&mut Generated { plan, session, generator: &mut generator, facts, before: None })?,
    };
    checks.rules.ensure_running()?;
    outcome.remarks.extend(ambiguous_totals::remark_on_totals(&generator, |record| decision.ledger.accepts(record)));
    let run = Run { plan, session, generator: &generator, facts };
    let is_written = existing.is_some();
    record_keys::name_records(run, &mut decision);
    let write_valid = || if is_written { Ok(Vec::new()) } else { valid::write_output(run, &decision) };
    let has_accepted_records = decision.ledger.rejected() < generator.all_records().len();
    let is_blocked = has_accepted_records && !is_written && decision.files.is_empty();
    let (remarks, counts) = workers::both(valid::writing_jobs(run), write_valid, || {
        let statuses = statuses::of_all_rows(&generator, |record| decision.ledger.accepts(record));
        let counts = counts::count_rows(run, &decision.ledger, &statuses, had_records);
        let is_withheld = |valid| !counts.passed() && has_accepted_records && (is_blocked || session.withholds(valid));
        let is_withheld = outputs.valid.as_ref().is_some_and(is_withheld);
        let places = append::Places::new(existing.as_ref(), &decision.ledger)?;
        let findings = findings::locate(run, &decision.ledger, &places)?;
        if let Some(files) = &reject_files {
            rejects::write_rejects(run, files, &decision, &statuses, &findings, is_withheld)?;
        }
        if let Some(files) = &skipped_files {
            skipped::write(run, files, &statuses, &sent.rows)?;
        }
        Ok((counts, findings, is_withheld))
    });
    on_valid.extend(remarks?);
    let (counts, findings, is_withheld) = counts?;
    if !is_withheld {
        for remark in &on_valid {
            outcome.remark_on_output(remark);
        }
    } else if is_blocked {
        outcome.remark_on_withheld_rows();
    }
    counts::add_to_outcome(run, &decision.ledger, counts, sent.counts, findings, outcome);
    Ok(generator)
}

/// Chooses the Schematron files by the names in the template, and in the file that is appended to.
fn document_facts(
    plan: &RunPlan,
    generator: &Generator<'_>,
    existing: Option<&XmlFile>,
) -> Result<DocumentFacts, Error> {
    let rules = &plan.checks.rules;
    let mut names = rules.name_search();
    for (kind, name) in generator.names() {
        names.see(kind, name);
    }
    if let Some(file) = existing {
        names.read(file);
    }
    let facts = names.finish(&plan.flow.with_file_name("-"));
    if rules.are_all_foreign(&facts) {
        let (_, root) = generator.names().next().expect("a template has a root element");
        return Err(Error::Template(Mistake::in_file(generator.template_files().main(), rules.why_foreign(root))));
    }
    Ok(facts)
}

fn decided<D: Document>(document: &mut D) -> Result<D::Decided, Error> {
    decide(document)?.ok_or_else(|| Error::Usage("the rules could not be checked on the whole document".to_owned()))
}

impl<'p> Run<'p> {
    fn worker(self) -> Worker<'p> {
        let mut validator = ValidationWorker::for_document(&self.plan.checks, self.facts);
        validator.jobs = self.session.jobs;
        Worker { validator, builder: Builder::new(self.generator), tree: Tree::default() }
    }

    /// A spool for the bytes of the valid output, if there is one.
    fn new_spool(self) -> Result<Option<Spool>, Error> {
        let Some(valid) = &self.plan.outputs.valid else { return Ok(None) };
        // A trial touches no output folder.
        let path = if self.plan.limit.is_some() { "-".into() } else { valid.path(&valid.text.value) };
        Ok(Some(Spool::new(self.session.staging.scratch(&path)?, path)))
    }

    /// Whether the rule may have failed only because a trial left records out.
    fn lacks_records_for(self, rule_violation: &RuleViolation) -> bool {
        self.generator.is_cut_short && self.plan.checks.rules.has_total(rule_violation.rule)
    }

    /// Divides the records for which `counts` is true into output files.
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

    /// Moves records from `waiting` into the part until it is full. It ends earlier if the XSD does not allow a cut
    /// there.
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
        if let Some(split) = split
            && waiting.start < waiting.end
        {
            let kept =
                cuts::cut(self.generator, &part.records, waiting.clone().filter(|&record| counts(record)), split.get());
            waiting.start = part.records.drain(kept..).next().unwrap_or(waiting.start);
        }
    }
}
