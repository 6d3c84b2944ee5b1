//! Judges a stream of messages, each as a batch of its own, with all that can be compiled compiled once.
//!
//! A message goes through the same pipeline as a file. Its outputs are held in memory; sending them is the caller's job.
//! What is wrong with one message is its verdict, and never stops the stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::checks::Checks;
use crate::error::Error;
use crate::input::table::{Body, Table};
use crate::job::across::across_rows;
use crate::job::check::{self, CheckPlan};
use crate::job::run::{Generators, RunPlan};
use crate::job::session::Session;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};
use crate::model::wording::quoted;
use crate::output::Held;
use crate::validate::xsd::Schemas;
use crate::xpath::Now;

pub(crate) struct Verdict {
    /// The rows or records of the message, and whether it passed.
    pub input: Input,
    pub findings: Findings,
    pub outputs: Vec<Held>,
    /// The parts of the flow that look at several rows, and that saw only those of this message.
    pub across_rows: Arc<[String]>,
}

enum Job<'x> {
    Generate(Box<Generators<'x>>),
    Check(Box<CheckPlan>),
}

pub(crate) struct Gate<'x> {
    job: Job<'x>,
    /// Stands where a file's name would.
    name: PathBuf,
    /// The columns that the job reads from a message. A key that a message lacks is blank.
    needed: Vec<String>,
    /// Those that no message has had so far.
    unseen: Vec<String>,
    has_judged: bool,
    across_rows: Arc<[String]>,
}

impl<'x> Gate<'x> {
    /// The messages are the rows of the source at `streamed`. `schemas` are those of the plan.
    pub(crate) fn generating(plan: RunPlan, streamed: usize, schemas: Option<&'x Schemas>) -> Result<Self, Error> {
        let name = plan.sources[streamed].file.clone();
        let (generators, needed) = Generators::new(plan, streamed, schemas)?;
        let across_rows = across_rows(&generators.plan, streamed).into();
        let job = Job::Generate(generators.into());
        Ok(Self { job, name, unseen: needed.clone(), needed, has_judged: false, across_rows })
    }

    /// The messages are documents, or with the plan's `column` rows that hold one.
    pub(crate) fn checking(plan: CheckPlan, name: &Path) -> Self {
        let (needed, name) = (plan.column.iter().map(|column| column.name.clone()).collect(), name.to_owned());
        Self {
            job: Job::Check(plan.into()),
            name,
            needed,
            unseen: Vec::new(),
            has_judged: false,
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
    pub(crate) fn judge(&mut self, number: u64, body: &Body<'_>, now: Now) -> Result<Verdict, Error> {
        self.checks().now = now;
        let (mut session, mut outcome) = (Session::new(&[], 1, None), Outcome::default());
        session.staging.is_small = true;
        let bytes = match body.bytes() {
            Ok(bytes) => bytes,
            Err(reason) => return Ok(self.unreadable(number, reason.to_owned())),
        };
        let mut rows = || {
            let (table, lacking) = Table::of_message(&self.name, number, bytes, &self.needed)?;
            self.unseen.retain(|name| lacking.contains(&name));
            Ok(table)
        };
        let judged = match &mut self.job {
            Job::Generate(generators) => rows().and_then(|table| generators.run(table, &session, &mut outcome)),
            Job::Check(plan) if plan.column.is_some() => {
                rows().and_then(|table| check::check_rows(plan, table, &session, &mut outcome))
            }
            Job::Check(plan) => {
                let name = format!("{}#{number}", self.name.display());
                check::check_document(plan, name.as_ref(), body, &session, &mut outcome)
            }
        };
        match judged {
            Ok(()) => {}
            // The flow was held against a message without rows at the start, so this is about the message.
            Err(Error::Template(mistake) | Error::Flow(mistake)) if matches!(self.job, Job::Generate(_)) => {
                return Ok(self.unreadable(number, mistake.message));
            }
            Err(Error::Source(mistake)) => return Ok(self.unreadable(number, mistake.message)),
            // The decompressor's errors; the system's have a number.
            Err(Error::Read { source, .. }) if source.raw_os_error().is_none() => {
                return Ok(self.unreadable(number, format!("the message is damaged or cut short: {source}")));
            }
            Err(error) => return Err(error),
        }
        let idle = self.checks().idle_rules();
        let findings = outcome.each_finding().filter(|finding| !idle.contains(finding)).collect();
        let own = if let Job::Generate(generators) = &self.job { generators.streamed } else { 0 };
        let input = Input { passed: outcome.passed(), ..outcome.inputs.swap_remove(own) };
        self.has_judged |= input.valid > 0;
        Ok(Verdict { input, findings, outputs: session.take_held()?, across_rows: Arc::clone(&self.across_rows) })
    }

    fn unreadable(&self, number: u64, message: String) -> Verdict {
        let file = self.name.display().to_string();
        let mut input = Input { file: file.clone(), rejected: 1, ..Input::default() };
        input.passed = match &self.job {
            Job::Generate(generators) => generators.plan.tolerance.allows(&input),
            Job::Check(plan) => plan.tolerance.allows(&input),
        };
        let finding = Finding { rule: "source".to_owned(), file, line: Some(number), message, ..Finding::default() };
        let (findings, across_rows) = (Findings::from_iter([finding]), Arc::clone(&self.across_rows));
        Verdict { input, findings, outputs: Vec::new(), across_rows }
    }

    /// Adds what can be said only of all messages together: the columns and the rules that none of them touched.
    pub(crate) fn sum_up(mut self, outcome: &mut Outcome) {
        outcome.well_formed_only = self.checks().is_well_formed_only();
        if !self.has_judged {
            return;
        }
        outcome.findings.packed_mut().extend(self.unseen.iter().map(|name| Finding {
            severity: Severity::Warning,
            rule: "source".to_owned(),
            file: self.name.display().to_string(),
            message: format!("no message had the key {}, so it was blank in all; check its spelling", quoted(name)),
            ..Finding::default()
        }));
        outcome.findings.packed_mut().extend(self.checks().idle_rules());
    }
}
