//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::json;

use super::paths::Checkout;
use super::text::{printable, reason};
use crate::causes::Fingerprints;
use crate::finding::Severity;
use crate::outcome::Outcome;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let (checkout, mut fingerprints) = (Checkout::current(), Fingerprints::default());
    let issues = outcome.findings.iter().map(|finding| {
        let path = checkout.relative(&finding.file);
        json!({
            "description": printable(&reason(finding)),
            "check_name": finding.rule,
            "fingerprint": fingerprints.next(&path, finding),
            "severity": if finding.severity == Severity::Error { "major" } else { "minor" },
            "location": {"path": path, "lines": {"begin": finding.place_in_file().0.unwrap_or(1)}},
        })
    });
    serde_json::Serializer::pretty(&mut *out).collect_seq(issues)?;
    writeln!(out)
}
