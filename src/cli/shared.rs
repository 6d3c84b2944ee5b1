//! The flags that `run` and `check` share, and how both print their outcome.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use xmlgate::{Error, Flow, MaxRejects, Options, Outcome, ReportFormat};

use super::progress::Bar;

#[derive(clap::Args)]
pub struct Shared {
    /// An XSD; among several, the root element picks
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    xsd: Vec<PathBuf>,
    /// The name that the root element must have
    #[arg(long, value_name = "NAME", help_heading = "Checks")]
    root: Option<String>,
    /// A rules file: YAML, or Schematron (.sch)
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    rules: Vec<PathBuf>,
    /// The Schematron phase to run
    #[arg(long, value_name = "ID", help_heading = "Checks")]
    phase: Option<String>,
    /// An OASIS catalog, for XSDs that import by URL
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    catalog: Vec<PathBuf>,
    /// The element that is accepted or rejected as one, such as /Batch/Order
    #[arg(long, value_name = "PATH", help_heading = "Checks")]
    record: Option<String>,
    /// The most rejects that an input may have and still pass [default: 0]
    #[arg(long, value_name = "N|P%", help_heading = "Checks")]
    max_rejects: Option<MaxRejects>,
    /// Passes when there are no files, rows or records
    #[arg(long, help_heading = "Checks")]
    allow_empty: bool,
    /// Where the accepted records go; - is standard output
    #[arg(long, value_name = "OUT", help_heading = "Outputs")]
    valid: Option<String>,
    /// Where the rejects go, with their reasons: .csv or .xml
    #[arg(long, value_name = "OUT", help_heading = "Outputs")]
    rejects: Option<String>,
    /// A file for every finding: .json or .svrl
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    report: Vec<String>,
    /// The folder that relative output names are in
    #[arg(long, value_name = "DIR", help_heading = "Outputs")]
    out_dir: Option<PathBuf>,
    /// How to print the outcome [default: text]
    #[arg(long, value_enum, help_heading = "Outputs")]
    format: Option<Format>,
    /// Prints only the findings of a run that fails
    #[arg(long, short, help_heading = "Outputs")]
    quiet: bool,
    /// Gives a parameter its value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// What current-dateTime() gives, for outputs that can be reproduced
    #[arg(long, value_name = "DATETIME")]
    now: Option<String>,
    /// How many threads work [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Shared {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.xsd.clone_from(&self.xsd);
        options.root.clone_from(&self.root);
        options.rules.clone_from(&self.rules);
        options.phase.clone_from(&self.phase);
        options.catalogs.clone_from(&self.catalog);
        options.record.clone_from(&self.record);
        options.valid.clone_from(&self.valid);
        options.rejects.clone_from(&self.rejects);
        options.reports.clone_from(&self.report);
        options.out_dir.clone_from(&self.out_dir);
        options.params.clone_from(&self.set);
        options.now.clone_from(&self.now);
        (options.max_rejects, options.allow_empty, options.jobs) = (self.max_rejects, self.allow_empty, self.jobs);
        options
    }

    /// Whether the data passed.
    pub fn execute(&self, flow: &Flow, mut options: Options) -> Result<bool, Error> {
        let is_quiet = self.quiet || flow.is_quiet();
        let bar = Bar::on_terminal().filter(|_| !is_quiet);
        options.progress = bar.as_ref().map(Bar::listener);
        let outcome = flow.run(&options)?;
        drop(bar);
        let format = self.format.map(|format| match format {
            Format::Text => ReportFormat::Text,
            Format::Json => ReportFormat::Json,
        });
        // Standard output may carry the data itself.
        let carries_data = outcome.written.iter().any(|path| path.as_os_str() == "-");
        let out: Box<dyn Write> =
            if carries_data { Box::new(io::stderr().lock()) } else { Box::new(io::stdout().lock()) };
        match print(&outcome, format.or(flow.format()).unwrap_or_default(), is_quiet, &mut BufWriter::new(out)) {
            Err(source) if source.kind() != io::ErrorKind::BrokenPipe => Err(Error::Write { path: "-".into(), source }),
            _ => Ok(outcome.passed()),
        }
    }
}

fn print(outcome: &Outcome, format: ReportFormat, is_quiet: bool, out: &mut impl Write) -> io::Result<()> {
    match format {
        ReportFormat::Text if is_quiet && outcome.passed() => {}
        ReportFormat::Text if is_quiet => xmlgate::write_findings(outcome, out)?,
        format => format.write(outcome, out)?,
    }
    out.flush()
}
