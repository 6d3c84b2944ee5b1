//! The flags that `run` and `check` share, and how both print their outcome.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use xmlgate::{Error, Flow, MaxRejects, MemoryLimit, Options, ReportFormat, RuleSeverity, XsdVersion};

use super::output::{Colour, Printer};
use super::progress::Bar;

/// Where the commands that validate nothing find the DTDs and entities of their inputs.
#[derive(clap::Args)]
pub(super) struct EntityFlags {
    /// An OASIS catalog, which maps URLs to local files
    #[arg(long, value_name = "FILE")]
    pub catalog: Vec<PathBuf>,
    /// Lets documents name any file below this folder as a DTD or an entity
    #[arg(long, value_name = "DIR")]
    pub trust: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct SharedFlags {
    /// An XSD; among several, the root element picks
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    xsd: Vec<PathBuf>,
    /// Reads XSDs as 1.0 or as 1.1 [default: 1.1 for an XSD that uses any of it]
    #[arg(long, value_name = "VERSION", help_heading = "Checks")]
    xsd_version: Option<XsdVersion>,
    /// A schema of any kind: .xsd .dtd .rng .rnc .sch [default for check: what each document names]
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    schema: Vec<PathBuf>,
    /// Demands that each document has a DTD and obeys it, beside any other schema
    #[arg(long, help_heading = "Checks")]
    dtd: bool,
    /// Checks only that documents are well-formed, whatever schemas they name
    #[arg(long, help_heading = "Checks")]
    well_formed: bool,
    /// Lets documents name any file below this folder as a schema or an entity, and a template attach it
    #[arg(long, value_name = "DIR", help_heading = "Checks")]
    trust: Vec<PathBuf>,
    /// A stylesheet that each XML input goes through before it is checked
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    xslt: Option<PathBuf>,
    /// The name that the root element must have
    #[arg(long, value_name = "NAME", help_heading = "Checks")]
    root: Option<String>,
    /// A rules file: YAML, Schematron (.sch) or compiled Schematron (.xsl, .xslt)
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    rules: Vec<PathBuf>,
    /// Gives a rule another severity than its file does
    #[arg(long, value_name = "ID=error|warning|off", value_parser = severity, help_heading = "Checks")]
    severity: Vec<(String, RuleSeverity)>,
    /// The Schematron phase to run
    #[arg(long, value_name = "ID", help_heading = "Checks")]
    phase: Option<String>,
    /// An OASIS catalog, which maps URLs to local files
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    catalog: Vec<PathBuf>,
    /// The element that is accepted or rejected as one, such as /Batch/Order; rules run on each
    #[arg(long, value_name = "PATH", help_heading = "Checks")]
    record: Option<String>,
    /// Binds a prefix for --record and --field
    #[arg(long, value_name = "PREFIX=URI", value_parser = assignment, help_heading = "Checks")]
    namespace: Vec<(String, String)>,
    /// The most rejects that an input may have and still pass [default: 0]
    #[arg(long, value_name = "N|P%", help_heading = "Checks")]
    max_rejects: Option<MaxRejects>,
    /// Passes when there are no files, rows or records
    #[arg(long, help_heading = "Checks")]
    allow_empty: bool,
    /// Where the accepted records go; - is standard output
    #[arg(long, value_name = "OUT", help_heading = "Outputs")]
    valid: Option<String>,
    /// Where the rejects go, with their reasons: .csv .xlsx .jsonl .parquet .xml
    #[arg(long, value_name = "OUT", help_heading = "Outputs")]
    rejects: Option<String>,
    /// Where the skipped rows go, each with what left it out: .csv .xlsx .jsonl .parquet
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    skipped: Option<String>,
    #[arg(long, value_name = "FILE", help = report_help(), help_heading = "Outputs")]
    report: Vec<String>,
    /// The folder that relative output names are in
    #[arg(long, value_name = "DIR", help_heading = "Outputs")]
    out_dir: Option<PathBuf>,
    /// Takes a JSON row from each line of standard input, and writes its verdict as a line of JSON
    #[arg(long, conflicts_with_all = ["valid", "rejects", "skipped", "out_dir"], help_heading = "Outputs")]
    stream: bool,
    /// How to print the outcome [default: text]
    #[arg(long, value_enum, help_heading = "Outputs")]
    format: Option<Format>,
    /// Prints only the findings of a run that fails
    #[arg(long, short, help_heading = "Outputs")]
    quiet: bool,
    /// Keeps data values out of logs and reports; reject files keep theirs
    #[arg(long, help_heading = "Outputs")]
    redact: bool,
    /// When to use colour; always also shows each finding's source in a log
    #[arg(long, value_name = "WHEN", value_enum, default_value_t, help_heading = "Outputs")]
    color: Colour,
    #[command(flatten)]
    runtime: RuntimeFlags,
}

// The flags that `extract` has too. As a doc comment, this would become the commands' help.
#[derive(clap::Args)]
pub(super) struct RuntimeFlags {
    /// Gives a parameter its value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// What current-dateTime() gives, for outputs that can be reproduced
    #[arg(long, value_name = "DATETIME")]
    now: Option<String>,
    /// How many threads work [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Moves tables, findings and rejects to temporary files to stay within this much memory [default for run: 512MiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<MemoryLimit>,
}

impl RuntimeFlags {
    pub(super) fn options(&self) -> Options {
        let mut options = Options::default();
        options.params.clone_from(&self.set);
        options.now.clone_from(&self.now);
        options.jobs = self.jobs;
        options.memory = self.memory;
        options
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

fn report_help() -> String {
    format!("A file for every finding: {}", ReportFormat::endings().collect::<Vec<_>>().join(" "))
}

pub(super) fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// An id may hold `=`, and a severity cannot.
fn severity(text: &str) -> Result<(String, RuleSeverity), String> {
    let (id, severity) = text.rsplit_once('=').ok_or("write it as ID=error, ID=warning or ID=off")?;
    Ok((id.to_owned(), severity.parse::<RuleSeverity>().map_err(|error| error.to_string())?))
}

impl SharedFlags {
    pub(super) fn options(&self) -> Options {
        let mut options = self.runtime.options();
        options.xsd.clone_from(&self.xsd);
        options.xsd_version = self.xsd_version;
        options.schemas.clone_from(&self.schema);
        options.dtd = self.dtd;
        options.well_formed = self.well_formed;
        options.trust.clone_from(&self.trust);
        options.xslt.clone_from(&self.xslt);
        options.root.clone_from(&self.root);
        options.rules.clone_from(&self.rules);
        options.severities.clone_from(&self.severity);
        options.phase.clone_from(&self.phase);
        options.catalogs.clone_from(&self.catalog);
        options.record.clone_from(&self.record);
        options.namespaces.clone_from(&self.namespace);
        options.valid.clone_from(&self.valid);
        options.rejects.clone_from(&self.rejects);
        options.skipped.clone_from(&self.skipped);
        options.reports.clone_from(&self.report);
        options.out_dir.clone_from(&self.out_dir);
        options.max_rejects = self.max_rejects;
        options.allow_empty = self.allow_empty;
        options.redact = self.redact;
        options.stream = self.stream;
        options
    }

    /// Runs the flow and prints its outcome. Returns whether the data passed.
    pub(super) fn execute(&self, flow: &Flow, mut options: Options) -> Result<bool, Error> {
        let format = self.format.map(|format| match format {
            Format::Text => ReportFormat::Text,
            Format::Json => ReportFormat::Json,
            Format::Github => ReportFormat::Github,
        });
        let format = format.or(flow.format()).unwrap_or_default();
        let is_quiet = self.quiet || flow.is_quiet();
        let printer = Printer { format, is_quiet, colour: self.color, is_trial: options.limit.is_some() };
        let bar = if is_quiet { None } else { Bar::on_terminal() };
        options.progress = bar.as_ref().map(Bar::listener);
        options.excerpts = printer.may_show_source();
        let result = flow.run(&options);
        drop(bar);
        if let Err(Error::Unread { outcome, .. } | Error::NamedSchema { outcome, .. }) = &result {
            printer.print(outcome)?;
        }
        let outcome = result?;
        printer.print(&outcome).map(|()| outcome.passed())
    }
}
