//! The YAML that a user writes, and the options that override it, compiled into the pipeline's plans and run.

mod checks;
mod databases;
mod inputs;
mod letters;
mod lines;
mod messages;
mod once;
mod options;
mod queues;
mod redact;
mod settings;
mod sources;
mod spec;
mod tables;
mod unused;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::charset::Charset;
use crate::engine::excerpts::Excerpts;
use crate::error::Error;
use crate::job::{self, Ending, RunPlan, Session};
use crate::libxml::with_name_scope;
use crate::model::outcome::Outcome;
use crate::output::{Inputs, Journal};
use crate::report::ReportFormat;
use crate::spill::Budget;
use crate::yaml::{self, Located};
use messages::Stream;
pub use options::Options;
use redact::Redaction;
use settings::Settings;
use spec::FlowSpec;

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
    /// Files, folders and globs that the caller named.
    named: Vec<PathBuf>,
    /// Its files give one table, and its record is that table's loop.
    extracts: bool,
}

impl Flow {
    /// Reads a flow file. Paths in it are relative to that file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let spec: FlowSpec = yaml::parse(&Charset::read_text(file)?, file).map_err(Error::Flow)?;
        spec.ensure_one_kind(file).map_err(Error::Flow)?;
        Ok(Self { file: file.to_owned(), spec, named: Vec::new(), extracts: false })
    }

    /// A check of files, folders and globs. `-` is standard input.
    pub fn check(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { file: PathBuf::new(), spec: FlowSpec::default(), named: Vec::new(), extracts: false }.only(inputs)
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
        Self { extracts: true, ..Self::check(inputs) }
    }

    /// Narrows saved checks to these files, folders and globs. Each file gets the checks whose `input` matches it.
    #[must_use]
    pub fn only(self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { named: inputs.into_iter().map(Into::into).collect(), ..self }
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

    /// Does the job, and writes its outputs. Bad data is in the outcome; after an error, no output has changed.
    pub fn run(&self, options: &Options) -> Result<Outcome, Error> {
        with_name_scope(|| self.run_in_scope(options))
    }

    fn run_in_scope(&self, options: &Options) -> Result<Outcome, Error> {
        let mut settings = Settings::new(&self.file, vec![&self.spec], options)?;
        let journal = settings.open_journal()?;
        let reports = settings.reports()?;
        if !options.redact && !self.spec.redact {
            return self.run_as(&settings, &reports, journal, None);
        }
        let generated = settings.outputs()?.valid.filter(|_| self.generates());
        let redaction = Redaction::new(generated.as_ref(), reports.iter().map(|(path, _)| path.clone()).collect());
        let mut result = self.run_as(&settings, &reports, journal, Some(&redaction));
        match &mut result {
            Ok(outcome) => outcome.written.iter_mut().for_each(|path| redaction.path(path)),
            Err(error) => redaction.error(error),
        }
        result
    }

    fn run_as(
        &self,
        settings: &Settings<'_>,
        reports: &[(PathBuf, ReportFormat)],
        journal: Option<Journal>,
        redaction: Option<&Redaction>,
    ) -> Result<Outcome, Error> {
        let mut read = vec![self.file.clone()];
        let mut outcome = Outcome { time: settings.now.timestamp(), ..Outcome::default() };
        let budget = Budget::new(settings.memory());
        let _entered = Arc::clone(&budget).enter();
        let finish = |session: Session, mut outcome: Outcome, ending: Ending<'_>| {
            outcome.remarks.extend(budget.failure().map(|failure| failure.to_string()));
            session.finish(outcome, ending)
        };
        if settings.streams() {
            settings.ensure_options_fit_stream()?;
            settings.ensure_options_fit_messages()?;
            self.stream(settings, redaction, &mut read, &mut outcome, (lines::STANDARD.as_ref(), lines::pump))?;
            let mut outcome = finish(Session::new(&read, 1, None), outcome, Ending { reports, ..Ending::default() })?;
            outcome.written.push(lines::STANDARD.into());
            return Ok(outcome);
        }
        let inlet = settings.inlet()?;
        let mut outlets = settings.outlets(inlet.as_ref())?;
        if let Some(inlet) = inlet {
            settings.ensure_options_fit_messages()?;
            let pump = |stream: &mut Stream<'_, '_>| inlet.pump(stream, &mut outlets);
            self.stream(settings, redaction, &mut read, &mut outcome, (inlet.queue.address.as_ref(), pump))?;
            outcome.remarks.extend(outlets.remarks());
            return finish(Session::new(&read, 1, None), outcome, Ending { reports, ..Ending::default() });
        }
        let (generating, checking) = match &self.spec.template {
            Some(template) => (Some(self.run_plan(settings, template, &mut read)?), Vec::new()),
            None => (None, self.check_plans(settings, &mut read, &mut outcome)?),
        };
        settings.ensure_options_used(generating.as_ref(), &checking, &read)?;
        outcome.remarks.extend(generating.iter().flat_map(|plan| settings.unused_keys(plan)));
        let selections =
            generating.iter().flat_map(|plan| &plan.sources).filter_map(|source| source.selection.as_ref());
        let databases = selections.filter_map(|selection| selection.database.file());
        let inputs =
            Inputs::new(&read, settings.jobs()).with_databases(databases.chain(journal.as_ref().map(Journal::path)));
        let progress = settings.options.progress.clone();
        let mut session = Session::with_policy(inputs, settings.policy()?, journal, settings.jobs(), progress);
        session.excerpts = match redaction {
            None if reports.iter().any(|&(_, format)| format == ReportFormat::Html) => Excerpts::All,
            None if settings.options.excerpts => Excerpts::First,
            _ => Excerpts::None,
        };
        let mut work = || {
            generating.iter().try_for_each(|plan| job::run(plan, &session, &mut outcome))?;
            let unread = checking.iter().map(|plan| job::check(plan, &session, &mut outcome));
            Ok(unread.collect::<Result<Vec<_>, _>>()?.concat())
        };
        let files = work().or_else(|error| session.ensure_inputs_unchanged().and(Err(error)))?;
        if !files.is_empty() {
            return Err(Error::Unread { files, outcome: Box::new(outcome) });
        }
        redaction.iter().for_each(|redaction| redaction.outcome(&mut outcome));
        let (held, passed) = (session.take_held()?, outcome.passed());
        outcome.remarks.extend(outlets.batch_remarks(&held, passed));
        let has_queue = outlets.has_any();
        let mut send = || outlets.send_batch(&held, passed);
        let redact = |path: &mut PathBuf| redaction.iter().for_each(|redaction| redaction.path(path));
        let messages = has_queue.then_some((&held[..], &mut send as _));
        finish(session, outcome, Ending { reports, messages, redact: Some(&redact) })
    }

    fn run_plan(
        &self,
        settings: &Settings<'_>,
        template: &Located<String>,
        read: &mut Vec<PathBuf>,
    ) -> Result<RunPlan, Error> {
        if settings.xslt().is_some() {
            let message = "xslt transforms XML files before they are checked, but this flow generates XML; write the \
                           template as the XML is wanted, or give its output to xmlgate check --xslt";
            return Err(Error::Usage(message.to_owned()));
        }
        let template = sources::template(template, &self.file)?;
        let sources = sources::compile(&self.spec.sources, &template, settings)?;
        read.extend(
            sources.iter().flat_map(|source| source.files()).map(Path::to_owned).chain([template.file.clone()]),
        );
        let (output, mut outputs) = (&self.spec.output, settings.outputs()?);
        outputs.valid.take_if(|_| settings.is_dry_run());
        Ok(RunPlan {
            flow: self.file.clone(),
            mappings: settings.source_mappings(&self.spec.sources, &sources),
            sources,
            template,
            checks: settings.checks(read)?,
            outputs,
            tolerance: settings.tolerance(),
            split: output.split,
            pass_through: output.pass_through.0.clone(),
            append: settings.policy()?.appends,
            once: settings.once_key(),
            picked_run: settings.options.pick_run.clone(),
            record_is_given: settings.options.record.is_some(),
            indent: output.indent.unwrap_or(true),
            encoding: output.encoding.unwrap_or_default(),
        })
    }
}

/// The JSON Schema of a flow file, for editors.
pub fn flow_schema() -> String {
    yaml::json_schema::<FlowSpec>("xmlgate flow", include_str!("keys.txt"))
}
