//! `redact`: takes the data out of an outcome and out of an error. Reject files are written before, and keep theirs.

use std::path::{Path, PathBuf};

use crate::error::{Error, Mistake};
use crate::job::OutputName;
use crate::model::findings::Findings;
use crate::model::mask::without_quoted;
use crate::model::outcome::Outcome;

/// Ends the message about an unknown column. In a table that lacks its header, what follows is a row of data.
const LIST_OF_HEADERS: &str = "; the columns are: ";

pub(super) struct Redaction {
    /// The name of the valid output as it is written, if data goes into it.
    pattern: Option<String>,
    /// Files that are named by no data, however much they look like it.
    reports: Vec<PathBuf>,
}

impl Redaction {
    /// `valid` names the documents that are generated.
    pub(super) fn new(valid: Option<&OutputName>, reports: Vec<PathBuf>) -> Self {
        let pattern = valid.filter(|name| name.text.replace("{$part}", "").contains('{'));
        Self { pattern: pattern.map(|name| name.path(&name.text.value).display().to_string()), reports }
    }

    /// The pattern, for a name that it could have made.
    fn pattern_of(&self, name: &str) -> Option<&str> {
        let pattern = self.pattern.as_deref()?;
        let (start, end) = (pattern.split('{').next()?, pattern.rsplit('}').next()?);
        let is_plain = name == "-" || self.reports.iter().any(|report| report == Path::new(name));
        (!is_plain && name.starts_with(start) && name.ends_with(end)).then_some(pattern)
    }

    pub(super) fn path(&self, path: &mut PathBuf) {
        if let Some(pattern) = self.pattern_of(&path.to_string_lossy()) {
            *path = pattern.into();
        }
    }

    pub(super) fn outcome(&self, outcome: &mut Outcome) {
        *outcome.findings.packed_mut() = redacted(outcome.findings.packed());
        for remark in &mut outcome.remarks {
            // A remark on an output starts with its name.
            let mut ends = remark.rmatch_indices(": ").map(|(end, _)| end);
            if let Some((pattern, end)) = ends.find_map(|end| Some((self.pattern_of(&remark[..end])?, end))) {
                remark.replace_range(..end, pattern);
            }
        }
    }

    pub(super) fn error(&self, error: &mut Error) {
        match error {
            Error::Source(mistake) => mistake.message = without_quoted(without_headers(&mistake.message)),
            Error::Database(Mistake { file, message, .. }) => {
                *message = without_quoted(without_headers(message));
                self.path(file);
            }
            Error::Flow(mistake) | Error::Template(mistake) => {
                mistake.message = without_headers(&mistake.message).to_owned();
            }
            Error::Output(Mistake { file, message, .. }) => {
                if let Some(pattern) = self.pattern_of(&file.to_string_lossy()) {
                    *message = message.replace(&*file.to_string_lossy(), pattern);
                }
                self.path(file);
            }
            Error::Write { path, .. } => self.path(path),
            Error::Unread { outcome, .. } => self.outcome(outcome),
            _ => {}
        }
    }
}

pub(super) fn redacted(findings: &Findings) -> Findings {
    findings.edited(|finding| {
        finding.message = finding.masked_message();
        finding.key = None;
        finding.masked = Some(finding.message.clone());
        (finding.value, finding.record, finding.detail, finding.excerpt) = (None, None, None, None);
    })
}

fn without_headers(message: &str) -> &str {
    message.split_once(LIST_OF_HEADERS).map_or(message, |(problem, _)| problem)
}
