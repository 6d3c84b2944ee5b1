//! Processes one message at a time, with a flow that is compiled once.
//!
//! A message goes through the same pipeline as a file. Its outputs are held in memory; sending them is the caller's
//! job. A problem with one message goes into its verdict, and never stops the stream.

use std::path::PathBuf;
use std::sync::Arc;

use super::across_rows::across_rows;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::generate::RowUse;
use crate::input::table::{Body, Table};
use crate::job::check::{self, CheckPlan};
use crate::job::run::{Generators, RunPlan};
use crate::job::session::Session;
use crate::model::SourceId;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::message::{Message, message};
use crate::model::outcome::{Generated, Input, Outcome};
use crate::output::InMemoryOutput;
use crate::validate::xsd::Schemas;
use crate::xpath::Now;

pub(super) struct Verdict {
    /// The rows or records of the message, and whether it passed.
    pub input: Input,
    /// The records that a template made of its rows.
    pub generated: Option<Generated>,
    pub findings: Findings,
    pub outputs: Vec<InMemoryOutput>,
    /// The parts of the flow that look at several rows, and that saw only those of this message.
    pub across_rows: Arc<[String]>,
}

enum Job<'x> {
    Generate(Box<Generators<'x>>),
    Check(Box<CheckPlan>),
}

pub(super) struct Processor<'x> {
    job: Job<'x>,
    /// Findings show this in place of a file name.
    name: PathBuf,
    /// The columns that the job reads from a message. A key that a message lacks is blank.
    needed_columns: Vec<String>,
    /// The needed columns that no message has had so far.
    never_seen: Vec<String>,
    has_valid_rows: bool,
    across_rows: Arc<[String]>,
}

impl<'x> Processor<'x> {
    /// The messages are the rows of the source at `streamed`. `schemas` are those of the plan.
    pub(super) fn generating(plan: RunPlan, streamed: usize, schemas: Option<&'x Schemas>) -> Result<Self, Error> {
        let name = plan.sources[streamed].file.clone();
        let (generators, needed_columns) = Generators::new(plan, streamed, schemas)?;
        let generator = generators.by_columns.values().next().expect("Generators::new compiles the template");
        let across_rows = across_rows(&generators.plan, &RowUse::new(generator, SourceId(streamed as u8))).into();
        let job = Job::Generate(generators.into());
        Ok(Self { job, name, never_seen: needed_columns.clone(), needed_columns, has_valid_rows: false, across_rows })
    }

    /// The messages are documents, or with the plan's `column` rows that hold one.
    pub(super) fn checking(plan: Box<CheckPlan>, name: PathBuf) -> Self {
        let needed_columns = plan.column.iter().map(|column| column.name.clone()).collect();
        Self {
            job: Job::Check(plan),
            name,
            needed_columns,
            never_seen: Vec::new(),
            has_valid_rows: false,
            across_rows: Arc::default(),
        }
    }

    fn checks(&mut self) -> &mut Checks {
        match &mut self.job {
            Job::Generate(generators) => &mut generators.plan.checks,
            Job::Check(plan) => &mut plan.checks,
        }
    }

    /// `number` counts the messages from 1.
    pub(super) fn process(&mut self, number: u64, body: &Body<'_>, now: Now) -> Result<Verdict, Error> {
        self.checks().now = now;
        let (mut session, mut outcome) = (Session::new(&[], 1, None), Outcome::default());
        session.staging.is_small = true;
        let bytes = match body.bytes() {
            Ok(bytes) => bytes,
            Err(reason) => return Ok(self.unreadable(number, reason.into())),
        };
        let mut rows = || {
            let (table, lacking) = Table::of_message(&self.name, number, bytes, &self.needed_columns)?;
            self.never_seen.retain(|name| lacking.contains(&name));
            Ok(table)
        };
        let result = match &mut self.job {
            Job::Generate(generators) => rows().and_then(|table| generators.run(table, &session, &mut outcome)),
            Job::Check(plan) if plan.column.is_some() => {
                rows().and_then(|table| check::check_rows(plan, table, &session, &mut outcome))
            }
            Job::Check(plan) => {
                let name = format!("{}#{number}", self.name.display());
                check::check_document(plan, name.as_ref(), body, &session, &mut outcome)
            }
        };
        match result {
            Ok(()) => {}
            // The flow was tried on an empty table at the start, so this error must come from the message.
            Err(Error::Template(mistake) | Error::Flow(mistake)) if matches!(self.job, Job::Generate(_)) => {
                return Ok(self.unreadable(number, mistake.typed_message()));
            }
            Err(Error::Source(mistake)) => return Ok(self.unreadable(number, mistake.typed_message())),
            // An error without a code from the operating system comes from the decompressor.
            Err(Error::Read { source, .. }) if source.raw_os_error().is_none() => {
                return Ok(self.unreadable(number, message!("the message is damaged or cut short: {}", source)));
            }
            Err(error) => return Err(error),
        }
        let idle = self.checks().idle_rules();
        let findings = outcome.each_finding().filter(|finding| !idle.contains(finding)).collect();
        let input_index = if let Job::Generate(generators) = &self.job { generators.streamed } else { 0 };
        let input = Input { passed: outcome.passed(), ..outcome.inputs.swap_remove(input_index) };
        self.has_valid_rows |= input.valid > 0;
        Ok(Verdict {
            input,
            generated: outcome.generated,
            findings,
            outputs: session.take_in_memory()?,
            across_rows: Arc::clone(&self.across_rows),
        })
    }

    /// The verdict on a message that could not be read as rows or as a document.
    fn unreadable(&self, number: u64, message: Message) -> Verdict {
        let file = self.name.display().to_string();
        let mut input = Input { file: file.clone(), rejected: 1, ..Input::default() };
        input.passed = match &self.job {
            Job::Generate(generators) => generators.plan.tolerance.allows(&input),
            Job::Check(plan) => plan.tolerance.allows(&input),
        };
        let finding = Finding { file, line: Some(number), ..Finding::new("source", message) };
        let (findings, across_rows) = (Findings::from_iter([finding]), Arc::clone(&self.across_rows));
        let generates = matches!(self.job, Job::Generate(_));
        let generated = generates.then(|| Generated { rejects_in_no_record: 1, ..Generated::default() });
        Verdict { input, generated, findings, outputs: Vec::new(), across_rows }
    }

    /// Adds what can be said only of all messages together: the columns and the rules that none of them touched.
    pub(super) fn finish(mut self, outcome: &mut Outcome) {
        outcome.well_formed_only = self.checks().is_well_formed_only();
        if !self.has_valid_rows {
            return;
        }
        outcome.findings.packed_mut().extend(self.never_seen.iter().map(|name| Finding {
            severity: Severity::Warning,
            file: self.name.display().to_string(),
            ..Finding::new(
                "source",
                message!("no message had the key {}, so it was blank in all; check its spelling", Message::value(name)),
            )
        }));
        outcome.findings.packed_mut().extend(self.checks().idle_rules());
    }
}
