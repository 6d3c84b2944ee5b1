//! Prints an [`Outcome`], one format to a file. Nothing is judged here, and data stays text in every format.

mod github;
mod gitlab;
mod html;
mod json;
mod junit;
mod markdown;
mod paths;
mod sample;
mod sarif;
mod svrl;
mod table;
mod terminal;
mod text;

use std::io::{self, Write};
use std::path::Path;

use crate::model::outcome::Outcome;
pub(crate) use json::JsonFindings;
pub(crate) use paths::without_dots;
pub use terminal::Terminal;
pub(crate) use text::MOST_SHOWN;
pub use text::{printable, write_findings};

/// A way to print an [`Outcome`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReportFormat {
    /// For people: the first findings, totals by input and by rule, and the files written.
    #[default]
    Text,
    /// For programs: the totals and every finding.
    Json,
    /// For GitHub Actions: the first findings as annotations, and the totals.
    Github,
    /// For GitLab's Code Quality widget.
    Gitlab,
    /// One page that works offline, with a chart, the causes, and a table to search.
    Html,
    /// For test dashboards: a test case for each file.
    Junit,
    /// For a job summary or a comment.
    Markdown,
    /// For code scanning: SARIF 2.1.0, with at most 25,000 findings.
    Sarif,
    /// For Schematron tools: every finding.
    Svrl,
    /// For spreadsheets: a row for each finding.
    Csv,
    /// For Excel: a sheet of findings, and one of totals.
    Xlsx,
}

/// The first that fits a name picks its format.
const ENDINGS: &[(&str, ReportFormat)] = &[
    (".html", ReportFormat::Html),
    (".csv", ReportFormat::Csv),
    (".xlsx", ReportFormat::Xlsx),
    (".md", ReportFormat::Markdown),
    (".junit.xml", ReportFormat::Junit),
    (".sarif", ReportFormat::Sarif),
    (".sarif.json", ReportFormat::Sarif),
    (".gitlab.json", ReportFormat::Gitlab),
    (".json", ReportFormat::Json),
    (".svrl", ReportFormat::Svrl),
];

impl ReportFormat {
    /// The format that a report's name picks, or why there is none.
    pub(crate) fn of(path: &Path) -> Result<Self, String> {
        // With a dot in front, `junit.xml` is a JUnit report too.
        let name = format!(".{}", path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
        // GitLab's own name for it. Any other JSON would leave its widget empty without a word.
        if name == ".gl-code-quality-report.json" {
            return Ok(Self::Gitlab);
        }
        ENDINGS.iter().find(|(ending, _)| name.ends_with(ending)).map(|&(_, format)| format).ok_or_else(|| {
            let endings: Vec<&str> = ENDINGS.iter().map(|&(ending, _)| ending).collect();
            format!("\"{}\" names no format for a report; end it in one of {}", path.display(), endings.join(" "))
        })
    }

    /// Prints `outcome` to `out`, which should be buffered.
    pub fn write(self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => text::write(outcome, out),
            Self::Json => json::write(outcome, out),
            Self::Github => github::write(outcome, out),
            Self::Gitlab => gitlab::write(outcome, out),
            Self::Html => html::write(outcome, out),
            Self::Junit => junit::write(outcome, out),
            Self::Markdown => markdown::write(outcome, out),
            Self::Sarif => sarif::write(outcome, out),
            Self::Csv => table::write_csv(outcome, out),
            Self::Xlsx => table::write_xlsx(outcome, out),
            Self::Svrl => svrl::write(outcome, out),
        }
    }
}
