//! What a stream keeps from one message to the next: the compiled flow, and the totals for the outcome.

use std::path::PathBuf;

use super::processor::{Processor, Verdict};
use crate::error::Error;
use crate::input::table::Body;
use crate::job::check::CheckPlan;
use crate::job::run::RunPlan;
use crate::libxml::with_name_scope;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{Generated, Input, Outcome};
use crate::model::outputs::Unit;
use crate::xpath::Now;

/// A consumer may run for months, so the outcome lists only this many findings.
const MAX_FINDINGS: usize = 100_000;

pub(crate) struct StreamPlan {
    /// Findings and the summary show this in place of a file name.
    pub name: PathBuf,
    pub each_message: MessagePlan,
    /// The fixed time of the run. Without one, the clock is read for each message.
    pub now: Option<Now>,
    /// Removes the data from findings, if the run asks for that.
    pub redact: Option<fn(&Findings) -> Findings>,
    pub allow_empty: bool,
}

/// What is done with each message.
pub(crate) enum MessagePlan {
    /// The message holds rows of the source whose index is `source`.
    Generate { plan: Box<RunPlan>, source: usize },
    /// The message is a document or, if the plan has a `column`, rows that each hold one.
    Check(Box<CheckPlan>),
}

pub(super) struct Stream<'x> {
    processor: Processor<'x>,
    now: Option<Now>,
    redact: Option<fn(&Findings) -> Findings>,
    total: Input,
    generated: Option<Generated>,
    findings: Findings,
    findings_left_out: usize,
}

pub(super) struct Processed {
    pub verdict: Verdict,
    /// Why the message is rejected. Like a reject file, this is never redacted.
    pub reasons: String,
}

impl Stream<'_> {
    /// Compiles the plan, lets `feed` pass every message through the stream, and writes the totals to `outcome`.
    pub(super) fn run(
        plan: StreamPlan,
        outcome: &mut Outcome,
        feed: impl FnOnce(&mut Stream<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let StreamPlan { name, each_message, now, redact, allow_empty } = plan;
        let generated = matches!(each_message, MessagePlan::Generate { .. }).then(Generated::default);
        let unit = if generated.is_some() { Unit::Row } else { Unit::Record };
        let total = Input { file: name.display().to_string(), passed: true, unit, ..Input::default() };
        let schemas;
        let processor = match each_message {
            MessagePlan::Generate { mut plan, source } => {
                plan.sources[source].file = name;
                schemas = plan.checks.schemas();
                Processor::generating(*plan, source, schemas.as_deref())?
            }
            MessagePlan::Check(plan) => Processor::checking(plan, name),
        };
        let mut stream =
            Stream { processor, now, redact, total, generated, findings: Findings::default(), findings_left_out: 0 };
        feed(&mut stream)?;
        stream.finish(allow_empty, outcome);
        Ok(())
    }

    /// `number` counts the messages from 1.
    pub(super) fn process(&mut self, number: u64, body: &Body<'_>) -> Result<Processed, Error> {
        let now = self.now.unwrap_or_else(Now::system);
        let mut verdict = with_name_scope(|| self.processor.process(number, body, now))?;
        let errors = verdict.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let reasons = errors.map(|finding| finding.message).collect::<Vec<_>>().join("; ");
        if let Some(redact) = self.redact {
            verdict.findings = redact(&verdict.findings);
        }
        Ok(Processed { verdict, reasons })
    }

    /// Adds a message to the totals. Call this only once its outputs are delivered, since it may come again until then.
    pub(super) fn count(&mut self, Verdict { input, generated, findings, .. }: Verdict) {
        if let Some((total, generated)) = self.generated.as_mut().zip(generated) {
            *total += generated;
        }
        self.total.passed &= input.passed;
        self.total.valid += input.valid;
        self.total.rejected += input.rejected;
        self.total.skipped += input.skipped;
        let room = MAX_FINDINGS - self.findings.len();
        self.findings_left_out += findings.len().saturating_sub(room);
        self.findings.extend(findings.iter().take(room));
    }

    fn finish(mut self, allow_empty: bool, outcome: &mut Outcome) {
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
        outcome.generated = self.generated;
        outcome.names_valid_output = true;
        *outcome.findings.packed_mut() = self.findings;
        self.processor.finish(outcome);
    }
}
