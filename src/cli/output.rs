//! Prints to the standard streams: for a person on a terminal, and plainly into a pipe.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use console::Term;
use xmlgate::{Error, Outcome, ReportFormat, Terminal};

/// The width to assume for a log that shows colour but is not a terminal.
const LOG_WIDTH: usize = 140;
/// GitHub drops a summary of over 1 MiB.
const MOST_SUMMARY_BYTES: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(super) enum Colour {
    #[default]
    Auto,
    Always,
    Never,
}

/// How an outcome is printed.
pub(super) struct Printer {
    pub format: ReportFormat,
    pub is_quiet: bool,
    pub colour: Colour,
    /// No file may be written, so there is no job summary.
    pub is_trial: bool,
}

impl Printer {
    /// Checks both streams, since it is known only after the run which of them gets the outcome.
    pub(super) fn may_show_source(&self) -> bool {
        self.format == ReportFormat::Text && [Term::stdout(), Term::stderr()].iter().any(|to| self.screen(to).is_some())
    }

    fn screen(&self, stream: &Term) -> Option<Terminal> {
        let is_unwanted = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|name| name == "dumb");
        let colour = self.colour == Colour::Always || (self.colour == Colour::Auto && !is_unwanted);
        let width = stream.size_checked().map_or(LOG_WIDTH, |(_, columns)| columns.into());
        (stream.is_term() || self.colour == Colour::Always).then_some(Terminal { width, colour })
    }

    pub(super) fn print(&self, outcome: &Outcome) -> Result<(), Error> {
        // Standard output may carry the data itself.
        let carries_data = outcome.written.iter().any(|path| path.as_os_str() == "-");
        let stream = if carries_data { Term::stderr() } else { Term::stdout() };
        let screen = self.screen(&stream);
        let mut out = BufWriter::new(stream);
        let printed = match (self.format, screen) {
            (ReportFormat::Text, _) if self.is_quiet && outcome.passed() => Ok(()),
            (ReportFormat::Text, Some(screen)) if self.is_quiet => screen.write_findings(outcome, &mut out),
            (ReportFormat::Text, Some(screen)) => screen.write(outcome, &mut out),
            (ReportFormat::Text, None) if self.is_quiet => xmlgate::write_findings(outcome, &mut out),
            (format, _) => format.write(outcome, &mut out),
        };
        ignore_closed_pipe(printed.and_then(|()| out.flush()))?;
        match env::var_os("GITHUB_STEP_SUMMARY").filter(|name| !name.is_empty()).map(PathBuf::from) {
            Some(path) if self.format == ReportFormat::Github && !self.is_trial => {
                // The outputs are in place by now, so the exit code stays the verdict.
                if let Err(error) = add_job_summary(outcome, &path) {
                    _ = writeln!(io::stderr(), "warning: cannot write the job summary {}: {error}", path.display());
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

fn add_job_summary(outcome: &Outcome, path: &Path) -> io::Result<()> {
    let mut markdown = Vec::new();
    ReportFormat::Markdown.write(outcome, &mut markdown)?;
    if markdown.len() > MOST_SUMMARY_BYTES {
        markdown.truncate(memchr::memrchr(b'\n', &markdown[..MOST_SUMMARY_BYTES]).unwrap_or(0));
        markdown.extend(b"\n\nThe rest is too long for a job summary; --report gives it all.\n\n</details>\n");
    }
    File::options().append(true).create(true).open(path)?.write_all(&markdown)
}

pub(super) fn print_text(text: &str) -> Result<(), Error> {
    ignore_closed_pipe(io::stdout().write_all(text.as_bytes()))
}

pub(super) fn ignore_closed_pipe(printed: io::Result<()>) -> Result<(), Error> {
    match printed {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => Err(Error::Write { path: "-".into(), source }),
        _ => Ok(()),
    }
}
