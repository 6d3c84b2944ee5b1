//! Says in words how a run went, for the opening of the reports that people read.
//!
//! It tells what became of the records, why the run passed or failed, what there is to send, and where the rejects are.
//! All of it is plain text, which each format escapes.

use std::path::Path;

use hashbrown::HashSet;

use crate::model::causes::Cause;
use crate::model::finding::Severity;
use crate::model::mask::MASK;
use crate::model::outcome::{FileAction, Input, Outcome, Records};
use crate::model::outputs::{Medium, Output, OutputRole, Unit};
use crate::model::wording::listed;

const MOST_LINES: usize = 5;
const MOST_REASONS: usize = 3;

/// How much attention a run needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Passed,
    /// It has no rejects, and no record for its valid output either.
    NothingToSend,
    PassedWithRejects,
    /// `max-rejects` lets it pass, but not one record is valid.
    OnlyRejects,
    Failed,
}

impl Verdict {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::NothingToSend => "Passed, with nothing to send",
            Self::PassedWithRejects => "Passed, with rejects",
            Self::OnlyRejects => "Nothing was accepted",
            Self::Failed => "Failed",
        }
    }
}

/// The sentences on one topic.
pub(super) struct Topic {
    pub name: &'static str,
    pub sentences: Vec<String>,
}

pub(super) struct Summary<'a> {
    outcome: &'a Outcome,
    records: Records,
    /// Gives a file the name that the report shows.
    name: &'a dyn Fn(&str) -> String,
}

/// A count with thousands separators, as in `12,345`.
pub(super) fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// `1 row`, `2,000 rows`.
pub(super) fn count_of(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

fn was(count: u64) -> &'static str {
    if count == 1 { "was" } else { "were" }
}

impl<'a> Summary<'a> {
    pub(super) fn new(outcome: &'a Outcome, name: &'a dyn Fn(&str) -> String) -> Self {
        Self { outcome, records: outcome.records(), name }
    }

    /// What the records are called.
    pub(super) fn unit(&self) -> Unit {
        let inputs = &self.outcome.inputs;
        let are_documents = !inputs.is_empty() && inputs.iter().all(|input| input.unit == Unit::Document);
        if are_documents { Unit::Document } else { Unit::Record }
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self.with_rejects().next() {
            _ if !self.outcome.passed() => Verdict::Failed,
            Some(_) if self.records.valid == 0 => Verdict::OnlyRejects,
            Some(_) => Verdict::PassedWithRejects,
            None if self.outcome.names_valid_output && self.outputs(OutputRole::Valid).is_empty() => {
                Verdict::NothingToSend
            }
            None => Verdict::Passed,
        }
    }

    /// What became of the records.
    pub(super) fn headline(&self) -> String {
        let refused = self.outcome.inputs.iter().filter(|input| !input.expected_errors.is_empty()).count() as u64;
        let mut sentences = Vec::new();
        if self.records.read() > 0 || refused == 0 {
            sentences.push(self.on_records());
        }
        if let Some(rows @ 1..) = self.outcome.generated.map(|generated| generated.rejects_in_no_record) {
            sentences.push(format!("{} outside any record {} rejected.", count_of(rows, "row"), was(rows)));
        }
        if refused > 0 {
            sentences.push(format!("{} {} refused as expected.", count_of(refused, "file"), was(refused)));
        }
        if self.outcome.well_formed_only {
            sentences.push("Well-formed only: no schema or rule was applied.".to_owned());
        }
        sentences.join(" ")
    }

    fn on_records(&self) -> String {
        let (noun, read) = (self.unit().noun(), self.records.read());
        let sent_before = self.outcome.sent_before.min(self.records.skipped);
        let counts = [
            (self.records.valid, "valid"),
            (self.records.rejected, "rejected"),
            (sent_before, "sent in an earlier run"),
            (self.records.skipped - sent_before, "skipped"),
        ];
        let counts: Vec<_> = counts.into_iter().filter(|&(count, _)| count > 0).collect();
        let phrase = |&(count, what): &(u64, &str)| format!("{} {} {what}", number(count), was(count));
        match &counts[..] {
            [] => format!("There were no {noun}s."),
            [(1, what)] => format!("The only {noun} was {what}."),
            [(_, what)] => format!("All {} were {what}.", count_of(read, noun)),
            [earlier @ .., last] => {
                let earlier: Vec<String> = earlier.iter().map(phrase).collect();
                format!("Of {}, {} and {}.", count_of(read, noun), earlier.join(", "), phrase(last))
            }
        }
    }

    /// The topics on which there is something to say. The commonest reasons are taken from `causes`.
    pub(super) fn topics(&self, causes: &[Cause]) -> Vec<Topic> {
        // The XSD and a rule may say the same.
        let mut titles = HashSet::new();
        let errors = causes.iter().filter(|cause| cause.first.severity == Severity::Error);
        let errors = errors.filter(|cause| titles.insert(&cause.title)).take(MOST_REASONS);
        let reason = |cause: &Cause| format!("{} ({})", cause.title, count_of(cause.members.len() as u64, "error"));
        let redacted = format!("Data values are left out of this report, and {MASK} stands in their place.");
        let topics = [
            ("Why it failed", self.why_it_failed()),
            ("Valid output", self.on_valid_output()),
            ("Rejects", self.on_rejects()),
            ("Skipped rows", self.on_outputs(OutputRole::Skipped)),
            ("Commonest reasons", errors.map(reason).collect()),
            ("Why it passed", if self.outcome.passed() { self.why_it_passed() } else { Vec::new() }),
            ("Redacted", Vec::from_iter(self.outcome.is_redacted.then_some(redacted))),
        ];
        let topics = topics.into_iter().map(|(name, sentences)| Topic { name, sentences });
        topics.filter(|topic| !topic.sentences.is_empty()).collect()
    }

    fn with_rejects(&self) -> impl Iterator<Item = &'a Input> + use<'a> {
        self.outcome.inputs.iter().filter(|input| input.rejected > 0 && input.expected_errors.is_empty())
    }

    fn why_it_passed(&self) -> Vec<String> {
        let (within, others): (Vec<&Input>, Vec<_>) =
            self.with_rejects().partition(|input| input.most_rejects().is_some_and(|most| input.rejected <= most));
        let mut sentences = self.against_limit(&within, "and");
        if !others.is_empty() {
            sentences.push(format!("max-rejects allows the rejects of {}.", self.names(&others)));
        }
        sentences
    }

    fn why_it_failed(&self) -> Vec<String> {
        let (mut documents, mut over_limit, mut streams, mut others) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for input in self.outcome.inputs.iter().filter(|input| !input.passed) {
            match input.most_rejects() {
                Some(most) if input.rejected <= most => others.push(input),
                Some(_) if input.unit == Unit::Document => documents.push(input),
                Some(_) => over_limit.push(input),
                None if input.rejected > 0 => streams.push(input),
                None => others.push(input),
            }
        }
        let mut sentences = self.against_limit(&over_limit, "but");
        if let count @ 1.. = documents.len() as u64 {
            let (documents, names) = (count_of(count, "document"), self.names(&documents));
            sentences.push(format!("{documents} {} rejected, and none may be: {names}.", was(count)));
        }
        sentences.extend(streams.iter().map(|input| {
            let (name, rejects) = (self.file(input.file.as_ref()), count_of(input.rejected, "reject"));
            format!("At least one message of {name} failed, and it had {rejects} in all.")
        }));
        let (empty, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|input| input.read() == 0);
        if !empty.is_empty() {
            sentences.push(format!("No records were found in {}.", self.names(&empty)));
        }
        if !others.is_empty() {
            sentences.push(format!("An error that max-rejects cannot allow fails {}.", self.names(&others)));
        }
        sentences
    }

    /// For each input, its rejects and its limit.
    fn against_limit(&self, inputs: &[&Input], conjunction: &str) -> Vec<String> {
        let sentence = |input: &&Input| {
            let limit = match (input.max_rejects.filter(|limit| limit.is_percentage()), input.most_rejects()) {
                (Some(share), Some(most)) => format!("{share}, which is {}", number(most)),
                (None, Some(most @ 1..)) => number(most),
                _ => "none".to_owned(),
            };
            format!(
                "In {}, {} of {} {} rejected, {conjunction} max-rejects allows {limit}.",
                self.file(input.file.as_ref()),
                number(input.rejected),
                count_of(input.valid + input.rejected, input.unit.noun()),
                was(input.rejected)
            )
        };
        let mut sentences: Vec<String> = inputs.iter().take(MOST_LINES).map(sentence).collect();
        if let more @ 1.. = inputs.len().saturating_sub(MOST_LINES) {
            sentences.push(format!("The same holds for {}.", count_of(more as u64, "more input")));
        }
        sentences
    }

    fn on_valid_output(&self) -> Vec<String> {
        let outcome = self.outcome;
        let mut sentences = self.on_outputs(OutputRole::Valid);
        if !outcome.names_valid_output {
            sentences.push("None was asked for, so this run only checked the data.".to_owned());
        } else if sentences.is_empty() {
            sentences.push(format!("There is nothing to send, since {}.", self.why_nothing_went_out()));
        } else if !outcome.passed() {
            sentences.push("The valid part is there although the run failed.".to_owned());
        }
        let left = outcome.earlier_files.iter().filter(|change| change.action == FileAction::Left);
        let left: Vec<String> = left.map(|change| (self.name)(&change.file.to_string_lossy())).collect();
        if !left.is_empty() {
            sentences.push(format!("This run did not write {}, which it found there.", listed(left)));
        }
        sentences
    }

    fn why_nothing_went_out(&self) -> String {
        let noun = self.unit().noun();
        match self.records {
            Records { valid: 1.., .. } if self.outcome.passed() => format!("no valid {noun} gave a row"),
            Records { valid: 1.., .. } => format!("the run failed, which holds back the valid {noun}s too"),
            Records { rejected: 1.., skipped: 0, .. } => format!("every {noun} was rejected"),
            Records { rejected: 1.., .. } => format!("every {noun} that was left to send was rejected"),
            Records { skipped: 1.., .. } => format!("no {noun} was left to send"),
            _ => format!("there were no {noun}s"),
        }
    }

    fn on_rejects(&self) -> Vec<String> {
        let mut sentences = self.on_outputs(OutputRole::Rejects);
        if sentences.is_empty() && self.with_rejects().next().is_some() {
            sentences.push("They were written to no file, since the job names no output for rejects.".to_owned());
        }
        sentences
    }

    /// A table of a database that gets no row is not worth a sentence, but a file is there to be found.
    fn outputs(&self, role: OutputRole) -> Vec<&'a Output> {
        let is_told = |output: &&Output| output.role == role && (output.count > 0 || output.medium != Medium::Database);
        self.outcome.outputs.iter().filter(is_told).collect()
    }

    fn on_outputs(&self, role: OutputRole) -> Vec<String> {
        let outputs = self.outputs(role);
        let (first, others) = outputs.split_at(outputs.len().min(MOST_LINES));
        let mut sentences: Vec<String> = first.iter().map(|output| self.on_output(output)).collect();
        if let Some(next) = others.first() {
            let count = others.iter().map(|output| output.count).sum();
            let more = count_of(others.len() as u64, "more output");
            sentences.push(if others.iter().all(|output| output.unit == next.unit) {
                format!("{} went to {more}.", count_of(count, next.unit.noun()))
            } else {
                format!("The others went to {more}.")
            });
        }
        sentences
    }

    fn on_output(&self, &Output { ref name, medium, count, unit, copies, .. }: &Output) -> String {
        let (verb, mut name) = match medium {
            Medium::File => ("written to", self.file(name)),
            Medium::Appended => ("appended to", self.file(name)),
            Medium::Stream if name == Path::new("-") => ("written to", "standard output".to_owned()),
            Medium::Stream => ("written to", name.display().to_string()),
            Medium::Database => ("loaded into", name.display().to_string()),
            Medium::Queue => ("sent to", name.display().to_string()),
        };
        if copies > 1 {
            name = format!("{} named like {name}", count_of(copies, "file"));
        }
        match count {
            0 => format!("{name} was written, and holds no {}s.", unit.noun()),
            _ => format!("{} {} {verb} {name}.", count_of(count, unit.noun()), was(count)),
        }
    }

    fn file(&self, path: &Path) -> String {
        if path == Path::new("-") { "standard input".to_owned() } else { (self.name)(&path.to_string_lossy()) }
    }

    fn names(&self, inputs: &[&Input]) -> String {
        listed(inputs.iter().map(|input| self.file(input.file.as_ref())))
    }
}
