//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::json::{Only, write_pretty};
use super::paths::Checkout;
use super::text::{printable_cow, reason};
use crate::model::causes::Fingerprints;
use crate::model::finding::Severity;
use crate::model::findings::Findings;
use crate::model::outcome::Outcome;

#[derive(serde::Serialize)]
struct Issue<'a> {
    check_name: &'a str,
    description: &'a str,
    fingerprint: &'a str,
    location: Location<'a>,
    severity: &'a str,
}

#[derive(serde::Serialize)]
struct Location<'a> {
    lines: Only<u64>,
    path: &'a str,
}

struct Issues<'a>(&'a Findings);

impl Serialize for Issues<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let checkout = Checkout::current();
        let mut fingerprints = Fingerprints::default();
        let mut issues = out.serialize_seq(Some(self.0.len()))?;
        for finding in self.0.iter() {
            let finding = &finding;
            let path = &checkout.relative(&finding.file);
            issues.serialize_element(&Issue {
                check_name: &finding.rule,
                description: &printable_cow(&reason(finding)),
                fingerprint: &fingerprints.next(path, finding),
                location: Location { lines: Only("begin", finding.place_in_file().0.unwrap_or(1)), path },
                severity: if finding.severity == Severity::Error { "major" } else { "minor" },
            })?;
        }
        issues.end()
    }
}

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    write_pretty(&Issues(outcome.findings.packed()), out)
}
