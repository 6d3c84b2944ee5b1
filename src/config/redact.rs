//! `redact`: takes the data out of an outcome and out of an error. Reject files are written before, and keep theirs.

use std::path::{Path, PathBuf};

use crate::error::{Error, Mistake};
use crate::job::OutputName;
use crate::model::findings::Findings;

use crate::model::outcome::Outcome;

pub(super) struct Redaction {
    /// The name of the valid output as it is written, and that of its archive, where data goes into them.
    patterns: Vec<String>,
    /// Files that are named by no data, however much they look like it.
    reports: Vec<PathBuf>,
}

impl Redaction {
    /// `valid` names the documents that are generated.
    pub(super) fn new(valid: Option<&OutputName>, reports: Vec<PathBuf>) -> Self {
        let texts = valid.into_iter().flat_map(|name| [Some(&*name.text.value), name.archive_text()]).flatten();
        let with_data = texts.filter(|text| text.replace("{$part}", "").contains('{'));
        Self { patterns: with_data.filter_map(|text| Some(valid?.path(text).display().to_string())).collect(), reports }
    }

    /// The pattern, for a name that it could have made.
    fn pattern_of(&self, name: &str) -> Option<&str> {
        let fits = |pattern: &&str| {
            let ends = pattern.split('{').next().zip(pattern.rsplit('}').next());
            ends.is_some_and(|(start, end)| name.starts_with(start) && name.ends_with(end))
        };
        let is_plain = name == "-" || self.reports.iter().any(|report| report == Path::new(name));
        if is_plain { None } else { self.patterns.iter().map(String::as_str).find(fits) }
    }

    pub(super) fn path(&self, path: &mut PathBuf) {
        if let Some(pattern) = self.pattern_of(&path.to_string_lossy()) {
            *path = pattern.into();
        }
    }

    pub(super) fn outcome(&self, outcome: &mut Outcome) {
        *outcome.findings.packed_mut() = redacted(outcome.findings.packed());
        outcome.is_redacted = true;
        outcome.rename_outputs(|name| self.pattern_of(name));
    }

    pub(super) fn error(&self, error: &mut Error) {
        match error {
            Error::Source(mistake) => mask(mistake),
            Error::Database(mistake) => {
                mask(mistake);
                self.path(&mut mistake.file);
            }
            Error::Flow(mistake) | Error::Template(mistake) => {
                mistake.set_message(mistake.typed_message().without_columns())
            }
            Error::Output(Mistake { file, message, .. }) => {
                if let Some(pattern) = self.pattern_of(&file.to_string_lossy()) {
                    *message = message.replace(&*file.to_string_lossy(), pattern);
                }
                self.path(file);
            }
            Error::Write { path, .. } => self.path(path),
            Error::Unread { outcome, .. } | Error::NamedSchema { outcome, .. } => self.outcome(outcome),
            _ => {}
        }
    }
}

pub(super) fn redacted(findings: &Findings) -> Findings {
    findings.edited(|finding| {
        finding.set_message(finding.typed_message().masked());
        finding.key = None;

        (finding.value, finding.record, finding.detail, finding.excerpt) = (None, None, None, None);
    })
}

fn mask(mistake: &mut Mistake) {
    mistake.set_message(mistake.typed_message().without_columns().masked());
}
