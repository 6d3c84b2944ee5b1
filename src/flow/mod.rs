//! The YAML that a user writes, and the options that override it, compiled into the pipeline's plans and run.

mod inputs;
mod options;
mod settings;
mod sources;
mod spec;

use std::path::{Path, PathBuf};

use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::outcome::Outcome;
use crate::pipeline::{self, CheckPlan, RunPlan, Session};
use crate::report::ReportFormat;
use crate::yaml::{self, Located};
use inputs::Inputs;
pub use options::Options;
use settings::Settings;
use spec::FlowSpec;

/// A job to do: XML to generate from rows, or XML files to check.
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
}

impl Flow {
    /// Reads a flow file. Paths in it are relative to that file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let spec: FlowSpec = yaml::parse(&Charset::read_text(file)?, file).map_err(Error::Flow)?;
        spec.ensure_one_kind(file).map_err(Error::Flow)?;
        Ok(Self { file: file.to_owned(), spec, named: Vec::new() })
    }

    /// A check of files, folders and globs. `-` is standard input.
    pub fn check(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { file: PathBuf::new(), spec: FlowSpec::default(), named: Vec::new() }.only(inputs)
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
        let settings = Settings::new(&self.file, vec![&self.spec], options)?;
        let reports = settings.reports()?;
        let mut read = vec![self.file.clone()];
        let (generating, checking) = match &self.spec.template {
            Some(template) => (Some(self.run_plan(&settings, template, &mut read)?), Vec::new()),
            None => (None, self.check_plans(&settings, &mut read)?),
        };
        let (session, mut outcome) =
            (Session::new(&read, settings.jobs(), options.progress.clone()), Outcome::default());
        generating.iter().try_for_each(|plan| pipeline::run(plan, &session, &mut outcome))?;
        checking.iter().try_for_each(|plan| pipeline::check(plan, &session, &mut outcome))?;
        session.finish(outcome, &reports)
    }

    fn run_plan(
        &self,
        settings: &Settings<'_>,
        template: &Located<String>,
        read: &mut Vec<PathBuf>,
    ) -> Result<RunPlan, Error> {
        let template = sources::template(template, &self.file)?;
        let sources = sources::compile(&self.spec.sources, &template, settings)?;
        read.extend(sources.iter().map(|source| source.file.clone()).chain([template.file.clone()]));
        let output = &self.spec.output;
        Ok(RunPlan {
            flow: self.file.clone(),
            sources,
            template,
            checks: settings.checks(read)?,
            outputs: settings.outputs(),
            tolerance: settings.tolerance(),
            split: output.split,
            indent: output.indent.unwrap_or(true),
            encoding: output.encoding.unwrap_or_default(),
        })
    }

    fn check_plans(&self, settings: &Settings<'_>, read: &mut Vec<PathBuf>) -> Result<Vec<CheckPlan>, Error> {
        if let Some((name, _)) = settings.options.sources.first() {
            return Err(Error::Usage(format!("--source names \"{name}\", but a check has no sources")));
        }
        let named = (!self.named.is_empty())
            .then(|| Inputs::named(&self.named, settings.tolerance().allow_empty))
            .transpose()?;
        let mut saved: Vec<Settings<'_>> =
            self.spec.checks.iter().map(|check| settings.within(check)).collect::<Result<_, _>>()?;
        if self.spec.input.is_some() {
            saved.push(settings.clone());
        }
        if saved.is_empty() && named.is_none() {
            return Err(Error::Usage("name the files to check, or - for standard input".to_owned()));
        }
        let (mut chosen, mut others) = (Vec::new(), named.clone().unwrap_or_default());
        for check in &saved {
            let wanted = check.wanted()?;
            others.retain(|file| !wanted.covers(file));
            let files = match named.clone() {
                Some(mut files) => {
                    files.retain(|file| wanted.takes(file));
                    files
                }
                None => wanted
                    .find(check.tolerance().allow_empty)
                    .map_err(|problem| Error::Flow(Mistake::at(&self.file, wanted.line, problem)))?,
            };
            chosen.push((check, files));
        }
        // A named file that no saved check covers still gets what the flow and the options ask of all.
        chosen.push((settings, others));
        let mut plans = Vec::new();
        for (settings, Inputs(files)) in chosen.into_iter().filter(|(_, files)| !files.0.is_empty()) {
            read.extend(files.iter().map(|(file, _)| file.clone()));
            plans.push(CheckPlan {
                files,
                checks: settings.checks(read)?,
                outputs: settings.outputs(),
                tolerance: settings.tolerance(),
            });
        }
        Ok(plans)
    }
}
