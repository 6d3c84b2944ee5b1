//! The entry point of the library: loads a flow, makes its plans, and hands them to `job`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checks::CheckRequest;
use super::options::Options;
use super::queues::{queue_input, queue_outputs};
use super::redact::Redaction;
use super::settings::Settings;
use super::severities::remark_on_unknown_ids;
use super::sources::run_plan;
use super::spec::FlowSpec;
use super::stale_reports::mark_reports_out_of_date;
use super::stream::stream_plan;
use crate::engine::excerpts::Excerpts;
use crate::error::Error;
use crate::job::{self, CheckPlan, Ending, QueueInput, QueueOutputs, RunPlan, STDIO_NAME, Session, Unchecked};
use crate::libxml::with_name_scope;
use crate::model::outcome::Outcome;
use crate::output::{Inputs, Journal, Policy};
use crate::report::ReportFormat;
use crate::spill::Budget;

/// A job to do: XML to generate from rows, or XML files to check or to turn into tables.
///
/// ```
/// use xmlgate::{Flow, Options};
///
/// let mut options = Options::default();
/// options.xsd = vec!["schemas/orders.xsd".into()];
/// let outcome = Flow::check(["samples/order-gate/batch.xml"]).run(&options)?;
/// assert!(!outcome.passed());
/// assert_eq!(outcome.findings[0].field.as_deref(), Some("Quantity"));
/// # Ok::<(), xmlgate::Error>(())
/// ```
#[derive(Debug)]
pub struct Flow {
    /// Empty for a check that no file describes.
    file: PathBuf,
    spec: FlowSpec,
    request: CheckRequest,
}

impl Flow {
    /// Reads a flow file. Paths in it are relative to that file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        Ok(Self { file: file.to_owned(), spec: FlowSpec::load(file)?, request: CheckRequest::default() })
    }

    /// A check of files, folders and globs. `-` is standard input.
    pub fn check(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { file: PathBuf::new(), spec: FlowSpec::default(), request: CheckRequest::default() }.only(inputs)
    }

    /// An extraction: a table with a row for each `record` of these files, folders and globs, and a column for each of
    /// the `fields`. Without a `record` it picks the element that repeats. The rows go to `valid`, or to the terminal.
    ///
    /// ```
    /// use xmlgate::{Flow, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let mut options = Options::default();
    /// options.record = Some("/OrderBatch/Order/Line".into());
    /// options.fields = vec![("order".into(), "../@id".into()), ("sku".into(), "Sku".into())];
    /// options.valid = Some("lines.csv".into());
    /// options.out_dir = Some(folder.path().to_owned());
    /// let outcome = Flow::extract(["samples/order-gate/batch.xml"]).run(&options)?;
    /// assert!(std::fs::read_to_string(&outcome.written[0])?.starts_with("order,sku\n"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn extract(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let mut flow = Self::check(inputs);
        flow.request.extracts = true;
        flow
    }

    /// Narrows saved checks to these files, folders and globs. Each file gets the checks whose `input` matches it.
    #[must_use]
    pub fn only(mut self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.request.named = inputs.into_iter().map(Into::into).collect();
        self
    }

    /// Whether it generates XML from rows. If not, it checks XML files.
    pub fn generates(&self) -> bool {
        self.spec.template.is_some()
    }

    /// How the flow asks for its outcome to be printed.
    pub fn format(&self) -> Option<ReportFormat> {
        self.spec.format
    }

    /// Whether the flow asks for findings alone to be printed.
    pub fn is_quiet(&self) -> bool {
        self.spec.quiet
    }

    /// Does the job, and writes its outputs. Bad data is in the outcome; after an error, no output has changed,
    /// except that the HTML report of an earlier run says that it is out of date.
    pub fn run(&self, options: &Options) -> Result<Outcome, Error> {
        with_name_scope(|| self.run_in_scope(options))
    }

    fn run_in_scope(&self, options: &Options) -> Result<Outcome, Error> {
        let mut settings = Settings::new(&self.file, vec![&self.spec], options)
            .inspect_err(|_| mark_reports_out_of_date(&self.file, options))?;
        self.run_with(&mut settings).inspect_err(|_| settings.mark_reports_out_of_date())
    }

    fn run_with(&self, settings: &mut Settings<'_>) -> Result<Outcome, Error> {
        settings.ensure_limit_fits()?;
        // Opening the journal gives `$run` its value, which the names of the reports may use.
        let journal = settings.open_journal()?;
        let mut reports = settings.reports()?;
        if settings.options.limit.is_some() {
            reports.clear();
        }
        let redaction = if settings.redacts() { Some(self.redaction(settings, &reports)?) } else { None };
        let budget = Budget::new(settings.memory());
        let _entered = Arc::clone(&budget).enter();

        let execution = Execution {
            settings,
            request: &self.request,
            reports: &reports,
            redaction: redaction.as_ref(),
            budget: &budget,
        };
        let mut result = execution.run(journal);

        if let Some(redaction) = &redaction {
            match &mut result {
                Ok(outcome) => outcome.written.iter_mut().for_each(|path| redaction.path(path)),
                Err(error) => redaction.error(error),
            }
        }
        result
    }

    fn redaction(&self, settings: &Settings<'_>, reports: &[(PathBuf, ReportFormat)]) -> Result<Redaction, Error> {
        let valid = settings.outputs()?.valid;
        let generated = if self.generates() { valid.as_ref() } else { None };
        Ok(Redaction::new(generated, reports.iter().map(|(path, _)| path.clone()).collect()))
    }
}

/// One call of [`Flow::run`].
struct Execution<'a> {
    settings: &'a Settings<'a>,
    request: &'a CheckRequest,
    reports: &'a [(PathBuf, ReportFormat)],
    redaction: Option<&'a Redaction>,
    budget: &'a Budget,
}

impl Execution<'_> {
    fn run(&self, journal: Option<Journal>) -> Result<Outcome, Error> {
        if self.settings.streams() {
            return self.run_on_stdin();
        }
        let input = queue_input(self.settings)?;
        // Connecting first shows a wrong URL before any work is done.
        let queues = QueueOutputs::connect(queue_outputs(self.settings, input.as_ref())?)?;
        match input {
            Some(input) => self.run_on_queue(&input, queues),
            None => self.run_on_files(journal, queues),
        }
    }

    fn run_on_stdin(&self) -> Result<Outcome, Error> {
        self.settings.ensure_options_fit_stream()?;
        let mut read = vec![self.settings.flow.to_owned()];
        let plan = stream_plan(self.settings, self.request, STDIO_NAME, &mut read)?;
        let mut outcome = self.new_outcome();
        job::stream_stdio(plan, &mut outcome)?;
        let mut outcome = self.finish_stream(&read, outcome)?;
        outcome.written.push(STDIO_NAME.into());
        Ok(outcome)
    }

    fn run_on_queue(&self, input: &QueueInput, mut queues: QueueOutputs) -> Result<Outcome, Error> {
        let mut read = vec![self.settings.flow.to_owned()];
        let plan = stream_plan(self.settings, self.request, &input.address, &mut read)?;
        let mut outcome = self.new_outcome();
        job::stream_queue(plan, input, &mut queues, &mut outcome)?;
        self.finish_stream(&read, outcome)
    }

    fn run_on_files(&self, journal: Option<Journal>, mut queues: QueueOutputs) -> Result<Outcome, Error> {
        let settings = self.settings;
        let mut read = vec![settings.flow.to_owned()];
        let mut outcome = self.new_outcome();

        // Make the plans. A flow either generates XML or checks it.
        let (mut generating, checking) = match &settings.spec().template {
            Some(template) => (Some(run_plan(settings, template, &mut read)?), Vec::new()),
            None => (None, self.request.plans(settings, &mut read, &mut outcome)?),
        };
        settings.ensure_options_used(generating.as_ref(), &checking, &read)?;
        if let Some(plan) = &generating {
            outcome.remarks.extend(settings.unused_keys(plan));
            outcome.remarks.extend(plan.remarks.iter().cloned());
        }
        let all_checks = generating.iter().map(|plan| &plan.checks).chain(checking.iter().map(|plan| &plan.checks));
        for schemas in all_checks.filter_map(|checks| checks.schemas()) {
            let new: Vec<String> =
                schemas.remarks().filter(|remark| !outcome.remarks.contains(remark)).cloned().collect();
            outcome.remarks.extend(new);
        }

        // Do the work. The outputs are staged, and nothing is in place yet.
        let session = self.session(generating.as_ref(), &read, journal)?;
        let unchecked = match run_plans(generating.as_mut(), &checking, &session, &mut outcome) {
            Ok(unchecked) => unchecked,
            Err(error) => {
                // If an input changed while it was read, that is the real cause.
                session.ensure_inputs_unchanged()?;
                return Err(error);
            }
        };
        let all_checks = generating.iter().map(|plan| &plan.checks).chain(checking.iter().map(|plan| &plan.checks));
        let all_checks: Vec<_> = all_checks.collect();
        let mut named = generating.as_ref().map_or(Ok(Vec::new()), |plan| plan.attachments.take_read())?;
        named.extend(all_checks.iter().flat_map(|checks| checks.files_of_documents()));
        session.add_inputs(&named)?;
        outcome.remarks.extend(remark_on_unknown_ids(&all_checks));
        let mut outcome = job::ensure_all_checked(unchecked, outcome)?;
        if let Some(redaction) = self.redaction {
            redaction.outcome(&mut outcome);
        }

        // Write the reports, put the files in place, and send the messages.
        let held = session.take_in_memory()?;
        let mut outgoing = queues.prepare(&held, outcome.passed());
        queues.report(&outgoing, &mut outcome);
        let has_queues = !queues.is_empty();
        let mut send = || queues.send_all(&mut outgoing);
        let redact = |path: &mut PathBuf| {
            if let Some(redaction) = self.redaction {
                redaction.path(path);
            }
        };
        let messages = has_queues.then_some((&held[..], &mut send as _));
        self.finish(session, outcome, Ending { reports: self.reports, messages, redact: Some(&redact) })
    }

    fn new_outcome(&self) -> Outcome {
        Outcome { time: self.settings.now.timestamp(), is_redacted: self.redaction.is_some(), ..Outcome::default() }
    }

    /// The session refuses to overwrite any of the files in `read`, or a database that the run reads.
    fn session(&self, plan: Option<&RunPlan>, read: &[PathBuf], journal: Option<Journal>) -> Result<Session, Error> {
        let settings = self.settings;
        let sources = plan.map_or(&[][..], |plan| &plan.sources);
        let databases = sources.iter().filter_map(|source| source.selection.as_ref()?.database.file());
        let inputs =
            Inputs::new(read, settings.jobs()).with_databases(databases.chain(journal.as_ref().map(Journal::path)));
        let progress = settings.options.progress.clone();
        // A trial prints its records even if it fails.
        let policy = if settings.options.limit.is_some() { Policy::default() } else { settings.policy()? };
        let mut session = Session::with_policy(inputs, policy, journal, settings.jobs(), progress);
        session.excerpts = match self.redaction {
            None if self.reports.iter().any(|&(_, format)| format == ReportFormat::Html) => Excerpts::All,
            None if settings.options.excerpts => Excerpts::First,
            _ => Excerpts::None,
        };
        Ok(session)
    }

    /// A stream has already delivered its outputs, so only the reports are left to write.
    fn finish_stream(&self, read: &[PathBuf], outcome: Outcome) -> Result<Outcome, Error> {
        self.finish(Session::new(read, 1, None), outcome, Ending { reports: self.reports, ..Ending::default() })
    }

    fn finish(&self, session: Session, mut outcome: Outcome, ending: Ending<'_>) -> Result<Outcome, Error> {
        if let Some(failure) = self.budget.failure() {
            outcome.remarks.push(failure.to_string());
        }
        session.finish(outcome, ending)
    }
}

/// Returns the inputs that got no verdict. The other inputs are still checked.
fn run_plans(
    generating: Option<&mut RunPlan>,
    checking: &[CheckPlan],
    session: &Session,
    outcome: &mut Outcome,
) -> Result<Vec<Unchecked>, Error> {
    if let Some(plan) = generating {
        job::run(plan, session, outcome)?;
    }
    let mut unchecked = Vec::new();
    for plan in checking {
        unchecked.extend(job::check(plan, session, outcome)?);
    }
    Ok(unchecked)
}
