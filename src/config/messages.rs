//! A flow whose input is a stream of messages: the lines of standard input, or a queue.
//!
//! Each message is a batch of its own. This file compiles the flow and keeps the totals; `lines` and `queues` are the ends.

use std::path::{Path, PathBuf};

use super::redact::{Redaction, redacted};
use super::settings::Settings;
use super::{Flow, lines};
use crate::error::Error;
use crate::generate::JoinKind;
use crate::input::table::Body;
use crate::input::xslt::Loader;
use crate::job::{Gate, RunPlan, Verdict};
use crate::libxml::with_name_scope;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};
use crate::output::Side;
use crate::xpath::Now;
use crate::yaml::ShortOr;

/// A consumer may run for months.
const MOST_FINDINGS: usize = 100_000;

pub(super) struct Stream<'a, 'x> {
    gate: Gate<'x>,
    /// None lets the clock run.
    now: Option<Now>,
    redaction: Option<&'a Redaction>,
    total: Input,
    findings: Findings,
    findings_left_out: usize,
}

/// A verdict, and why its message is rejected. The reasons keep their data, as a reject file does.
pub(super) struct Judged {
    pub verdict: Verdict,
    pub reasons: String,
}

impl Settings<'_> {
    /// Whether the messages are the lines of standard input.
    pub(super) fn streams(&self) -> bool {
        self.options.stream || self.specs[0].stream
    }

    /// The name of an output that becomes messages; none for one that does not.
    pub(super) fn held_name(&self, side: Side) -> Option<String> {
        let spec = self.specs[0];
        let takes_documents = matches!(spec.input.as_deref(), Some(ShortOr::Full(_))) && !self.wants_rows();
        let file_name = match (&spec.template, side) {
            (Some(_), Side::Valid) => "documents.jsonl",
            (Some(_), Side::Rejects) => "{$source}.jsonl",
            (None, _) if takes_documents => "{$file}.xml",
            (None, _) => "{$file}.jsonl",
        };
        (self.streams() || self.output_queue(side).is_some()).then(|| side.held_name(file_name))
    }
}

impl Flow {
    /// Judges every message. `name` stands where a file's would; the files that are read are added to `read`.
    pub(super) fn stream(
        &self,
        settings: &Settings<'_>,
        redaction: Option<&Redaction>,
        read: &mut Vec<PathBuf>,
        outcome: &mut Outcome,
        (name, pump): (&Path, impl FnOnce(&mut Stream<'_, '_>) -> Result<(), Error>),
    ) -> Result<(), Error> {
        let schemas;
        let gate = match &self.spec.template {
            Some(template) => {
                let mut plan = self.run_plan(settings, template, read)?;
                let streamed = self.streamed_source(&plan, settings)?;
                plan.sources[streamed].file = name.to_owned();
                schemas = plan.checks.schemas();
                Gate::generating(plan, streamed, schemas.as_deref())?
            }
            None if !self.spec.checks.is_empty() || !self.spec.tables.0.is_empty() || self.extracts => {
                return Err(Error::Usage("messages get one check; leave out checks and tables".to_owned()));
            }
            None if self.named.iter().any(|file| file != Path::new(lines::STANDARD)) => {
                return Err(Error::Usage("the messages are the input; name no files".to_owned()));
            }
            None if settings.streams() && settings.column().is_none() => {
                return Err(Error::Usage("each line is a JSON row; name the key of its XML with --column".to_owned()));
            }
            None => Gate::checking(self.check_plan(settings, Vec::new(), true, &mut Loader::default(), read)?, name),
        };
        let is_fixed = settings.options.now.is_some() || self.spec.now.is_some();
        let total = Input { file: name.display().to_string(), passed: true, ..Input::default() };
        let now = is_fixed.then_some(settings.now);
        let mut stream = Stream { gate, now, redaction, total, findings: Findings::default(), findings_left_out: 0 };
        pump(&mut stream)?;
        stream.sum_up(settings.tolerance().allow_empty, outcome);
        Ok(())
    }

    /// The one source that is no lookup.
    fn streamed_source(&self, plan: &RunPlan, settings: &Settings<'_>) -> Result<usize, Error> {
        let is_lookup = |at: &usize| plan.sources[*at].join.as_ref().is_some_and(|join| join.kind == JoinKind::Lookup);
        let rows: Vec<usize> = (0..plan.sources.len()).filter(|at| !is_lookup(at)).collect();
        let queued = self.spec.sources.0.iter().rposition(|(_, spec)| super::queues::names_queue(spec));
        let (line, problem) = match (&rows[..], queued) {
            (_, Some(queued)) if is_lookup(&queued) => (plan.sources[queued].name.line, "a queue cannot be a lookup"),
            (&[only], _) => return Ok(only),
            _ => (
                rows.get(1).map_or(1, |&second| plan.sources[second].name.line),
                "messages are the rows of one source, and any other must be a lookup; \
                 join the tables first, and send the rows that belong together as one list",
            ),
        };
        Err(settings.mistake(line, problem))
    }
}

impl Stream<'_, '_> {
    /// `number` counts the messages from 1.
    pub(super) fn judge(&mut self, number: u64, body: &Body<'_>) -> Result<Judged, Error> {
        let now = self.now.unwrap_or_else(Now::system);
        let mut verdict = with_name_scope(|| self.gate.judge(number, body, now))?;
        let errors = verdict.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let reasons = errors.map(|finding| finding.message).collect::<Vec<_>>().join("; ");
        if self.redaction.is_some() {
            verdict.findings = redacted(&verdict.findings);
        }
        Ok(Judged { verdict, reasons })
    }

    /// Adds a message that is dealt with to the totals.
    pub(super) fn count(&mut self, Verdict { input, findings, .. }: Verdict) {
        self.total.passed &= input.passed;
        self.total.valid += input.valid;
        self.total.rejected += input.rejected;
        self.total.skipped += input.skipped;
        let room = MOST_FINDINGS - self.findings.len();
        self.findings_left_out += findings.len().saturating_sub(room);
        self.findings.extend(findings.iter().take(room));
    }

    fn sum_up(mut self, allow_empty: bool, outcome: &mut Outcome) {
        if self.total.valid + self.total.rejected == 0 && !allow_empty {
            let problem = if self.total.skipped == 0 { "there were no rows" } else { "none of the rows gave a record" };
            let message = format!("{problem}; if that is in order, say so with allow-empty");
            let file = self.total.file.clone();
            self.findings.push(&Finding { rule: "source".to_owned(), file, message, ..Finding::default() });
            self.total.passed = false;
        }
        if self.findings_left_out > 0 {
            let left_out = self.findings_left_out;
            outcome.remarks.push(format!("the last {left_out} findings are not listed; each reject has its reasons"));
        }
        outcome.inputs = vec![self.total];
        *outcome.findings.packed_mut() = self.findings;
        self.gate.sum_up(outcome);
    }
}
