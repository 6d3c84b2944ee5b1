//! `xmlgate extract`.

use std::io::{self, Write};
use std::path::PathBuf;

use xmlgate::{Error, Flow, MaxRejects, ReportFormat, RowFormat};

use super::output::{Colour, Printer, ignore_closed_pipe};
use super::progress::Bar;
use super::shared::{EntityFlags, RuntimeFlags, assignment};

const EXAMPLES: &str = "\
Examples:
  xmlgate extract orders.xml                 picks the element that repeats, and shows all its values
  xmlgate extract orders.xml --record /Batch/Order/Line --field order=../@id --field sku=Sku -o lines.csv
  xmlgate extract invoices/ --record '/*' --field file='$file' --field id=cbc:ID --format jsonl";

/// Turns XML or JSON files into a table, with a row for each element of a loop
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Extract {
    /// XML or JSON files, folders, ZIP archives or globs; - is standard input
    #[arg(value_name = "FILE|DIR|GLOB|-", required = true)]
    inputs: Vec<PathBuf>,
    /// The element that is a row, such as /Batch/Order [default: the one that repeats]
    #[arg(long, value_name = "PATH")]
    record: Option<String>,
    /// A column and what it holds [default: every attribute and leaf]
    #[arg(long, value_name = "NAME=EXPR", value_parser = field)]
    field: Vec<(String, String)>,
    /// A stylesheet that each file goes through first
    #[arg(long, value_name = "FILE")]
    xslt: Option<PathBuf>,
    /// Skips the rows for which this is false
    #[arg(long, value_name = "EXPR")]
    when: Option<String>,
    /// Binds a prefix that the root element does not declare
    #[arg(long, value_name = "PREFIX=URI", value_parser = assignment)]
    namespace: Vec<(String, String)>,
    /// Where the rows go: .csv, .tsv, .jsonl, .xlsx or .parquet; - is CSV on standard output [default: the terminal]
    #[arg(long, short, value_name = "OUT")]
    output: Option<String>,
    /// How rows are written to standard output
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Where the rows go whose fields fail, with their reasons
    #[arg(long, value_name = "OUT")]
    rejects: Option<String>,
    /// Where the rows go that --when skips
    #[arg(long, value_name = "FILE", requires = "when")]
    skipped: Option<String>,
    /// A file for every finding
    #[arg(long, value_name = "FILE")]
    report: Vec<String>,
    /// The most rejects that an input may have and still pass [default: 0]
    #[arg(long, value_name = "N|P%")]
    max_rejects: Option<MaxRejects>,
    /// Passes when there are no files or rows
    #[arg(long)]
    allow_empty: bool,
    /// Prints only the rows, and the findings of a run that fails
    #[arg(long, short)]
    quiet: bool,
    /// Keeps data values out of findings and reports; the rows keep theirs
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    entities: EntityFlags,
    #[command(flatten)]
    runtime: RuntimeFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Tsv,
    Jsonl,
}

/// Parses `NAME=EXPR`. A path with no name before it is also the name of its column.
pub(super) fn field(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, expression)) if !name.contains('[') || name.ends_with(']') => {
            Ok((name.to_owned(), expression.to_owned()))
        }
        _ => Ok((text.trim_start_matches('@').to_owned(), text.to_owned())),
    }
}

impl Extract {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let has_file = self.output.as_deref().is_some_and(|name| name != "-" && !name.starts_with("/dev/"));
        if has_file && self.format.is_some() {
            return Err(Error::Usage(
                "--format is for standard output; a file's extension picks its format".to_owned(),
            ));
        }
        let mut options = self.runtime.options();
        options.row_format = self.format.map(|format| match format {
            Format::Table => RowFormat::Terminal,
            Format::Csv => RowFormat::Csv,
            Format::Tsv => RowFormat::Tsv,
            Format::Jsonl => RowFormat::JsonLines,
        });
        options.record = self.record;
        options.fields = self.field;
        options.when = self.when;
        options.catalogs = self.entities.catalog;
        options.trust = self.entities.trust;
        options.xslt = self.xslt;
        options.namespaces = self.namespace;
        options.valid = self.output;
        options.rejects = self.rejects;
        options.reports = self.report;
        options.max_rejects = self.max_rejects;
        options.allow_empty = self.allow_empty;
        options.skipped = self.skipped;
        options.redact = self.redact;
        let bar = if has_file && !self.quiet { Bar::on_terminal() } else { None };
        options.progress = bar.as_ref().map(Bar::listener);
        let printer =
            Printer { format: ReportFormat::Text, is_quiet: self.quiet, colour: Colour::Auto, is_trial: false };
        options.excerpts = printer.may_show_source();
        let result = Flow::extract(self.inputs).run(&options);
        drop(bar);
        if let Err(Error::Unread { outcome, .. }) = &result {
            printer.print(outcome)?;
        }
        let mut outcome = result?;
        if has_file {
            printer.print(&outcome)?;
        } else if !outcome.findings.is_empty() {
            // Standard output is for rows, even when there are none.
            outcome.written.push("-".into());
            printer.print(&outcome)?;
        } else if !self.quiet {
            let note = |remark: &String| writeln!(io::stderr(), "note: {}", xmlgate::printable(remark));
            ignore_closed_pipe(outcome.remarks.iter().try_for_each(note))?;
        }
        Ok(outcome.passed())
    }
}
