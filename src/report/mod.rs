//! Prints an [`Outcome`] as a report. Each format has its own file, and escapes data so that it stays text. To add a
//! format, give it a variant of [`ReportFormat`] and a row in `FORMATS`.

mod github;
mod gitlab;
mod html;
mod json;
mod junit;
mod markdown;
mod paths;
mod place;
mod sample;
mod sarif;
mod summary;
mod svrl;
mod table;
mod terminal;
mod text;

use std::io::{self, Write};
use std::path::Path;

use crate::model::outcome::Outcome;
pub(crate) use html::EarlierPage;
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

type Writer = fn(&Outcome, &mut dyn Write) -> io::Result<()>;

/// Each format, with the file endings that select it and the function that writes it.
///
/// The first ending that matches a name wins, so `.sarif.json` must come before `.json`.
const FORMATS: &[(ReportFormat, &[&str], Writer)] = &[
    (ReportFormat::Text, &[], text::write),
    (ReportFormat::Github, &[], github::write),
    (ReportFormat::Html, &[".html"], html::write),
    (ReportFormat::Csv, &[".csv"], table::write_csv),
    (ReportFormat::Xlsx, &[".xlsx"], table::write_xlsx),
    (ReportFormat::Markdown, &[".md"], markdown::write),
    (ReportFormat::Junit, &[".junit.xml"], junit::write),
    (ReportFormat::Sarif, &[".sarif", ".sarif.json"], sarif::write),
    (ReportFormat::Gitlab, &[".gitlab.json"], gitlab::write),
    (ReportFormat::Json, &[".json"], json::write),
    (ReportFormat::Svrl, &[".svrl"], svrl::write),
];

impl ReportFormat {
    /// The format that a report's name picks, or why there is none.
    pub(crate) fn of(path: &Path) -> Result<Self, String> {
        // With a dot in front, `junit.xml` is a JUnit report too.
        let name = format!(".{}", path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
        // This is GitLab's usual name for the report. If it got plain JSON, the widget would silently stay empty.
        if name == ".gl-code-quality-report.json" {
            return Ok(Self::Gitlab);
        }
        let found = FORMATS.iter().find(|(_, endings, _)| endings.iter().any(|ending| name.ends_with(ending)));
        found.map(|&(format, ..)| format).ok_or_else(|| {
            let endings: Vec<&str> = Self::endings().collect();
            format!("\"{}\" names no format for a report; end it in one of {}", path.display(), endings.join(" "))
        })
    }

    /// The endings that the name of a report file can have, such as `.html`.
    pub fn endings() -> impl Iterator<Item = &'static str> {
        FORMATS.iter().flat_map(|(_, endings, _)| endings.iter().copied())
    }

    /// Prints `outcome` to `out`, which should be buffered.
    pub fn write(self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        let (.., write) = FORMATS.iter().find(|(format, ..)| *format == self).expect("FORMATS lists every format");
        write(outcome, out)
    }
}
