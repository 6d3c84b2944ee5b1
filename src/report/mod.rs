//! Prints an [`Outcome`], one format to a file. Nothing is judged here, and data stays text in every format.

mod json;
mod svrl;
mod text;

use std::io::{self, Write};
use std::path::Path;

use crate::outcome::Outcome;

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
    /// For Schematron tools: every finding.
    Svrl,
}

impl ReportFormat {
    /// The format that a report's name picks, or why there is none.
    pub(crate) fn of(path: &Path) -> Result<Self, String> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("json") => Ok(Self::Json),
            Some("svrl") => Ok(Self::Svrl),
            _ => Err(format!("\"{}\" names no format for a report; end it in .json or .svrl", path.display())),
        }
    }

    /// Prints `outcome` to `out`, which should be buffered.
    pub fn write(self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text => text::write(outcome, out),
            Self::Json => json::write(outcome, out),
            Self::Svrl => svrl::write(outcome, out),
        }
    }
}

pub use text::{printable, write_findings};
