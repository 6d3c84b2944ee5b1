//! The `expect` of a saved check: its files must be refused, and pass if they are.

use std::collections::BTreeSet;

use super::checked::Checked;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::message::Message;
use crate::model::wording::listed;

/// A stylesheet that fails has given no verdict, and neither have rules that are for other documents. These count only
/// where they are expected by name.
const NO_VERDICT: [&str; 2] = ["rules", "xslt"];

/// The file must fail, with an error of each of these rules. Other errors may come with them.
pub(crate) struct Expectation {
    pub rules: Vec<String>,
}

impl Expectation {
    /// Gives the file its verdict under the expectation. The findings of one that is refused as expected are dropped,
    /// so that no report of a run that passes has errors for them.
    pub(super) fn apply(&self, file: &mut Checked) {
        let errors = file.findings.headings().filter(|finding| finding.severity == Severity::Error);
        let found: Vec<String> =
            BTreeSet::from_iter(errors.map(|error| error.rule)).into_iter().map(String::from).collect();
        let missing: Vec<&String> = self.rules.iter().filter(|&rule| !found.contains(rule)).collect();
        let instead = if file.input.passed {
            "it passed".to_owned()
        } else if file.lacks_entity
            || (self.rules.is_empty() && found.iter().all(|rule| NO_VERDICT.contains(&&**rule)) && !found.is_empty())
        {
            "it could not be checked".to_owned()
        } else if !missing.is_empty() {
            format!("its errors are of {}", listed(&found))
        } else {
            file.input.passed = true;
            file.input.expected_errors = found;
            file.findings = Findings::default();
            return;
        };
        let by = if missing.is_empty() { String::new() } else { format!(" by {}", listed(missing)) };
        let message = Message::authored(format!("expected the file to be refused{by}, but {instead}"));
        let mut findings =
            Findings::from_iter([Finding { file: file.input.file.clone(), ..Finding::new("expect", message) }]);
        findings.append(std::mem::take(&mut file.findings));
        file.findings = findings;
        file.input.passed = false;
    }
}
