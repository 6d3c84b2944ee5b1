//! Annotations for GitHub Actions, and the totals.

use std::io::{self, Write};

use super::paths::Checkout;
use super::sample::sample;
use super::text::{self, printable};
use crate::model::finding::Severity;
use crate::model::outcome::Outcome;

/// GitHub shows this many errors of a step, and as many warnings, and drops the rest without a word.
const MOST_OF_A_SEVERITY: usize = 10;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    let shown = [Severity::Error, Severity::Warning]
        .map(|severity| sample(outcome.findings.packed(), severity, MOST_OF_A_SEVERITY))
        .concat();
    for finding in shown.iter().map(|&index| outcome.findings.packed().get(index)) {
        let file = checkout.relative(&finding.file);
        let (line, column) = finding.place_in_file();
        let positions = [("line", line), ("col", column)];
        let position: String = positions.iter().filter_map(|&(key, at)| Some(format!(",{key}={}", at?))).collect();
        let title = property(&format!("xmlgate {}", finding.rule));
        let message = data(&text::reason(&finding));
        writeln!(out, "::{} file={}{position},title={title}::{message}", finding.severity, property(&file))?;
    }
    if shown.len() < outcome.findings.len() {
        let shown = shown.len();
        let all = outcome.findings.len();
        writeln!(out, "::notice title=xmlgate::{shown} of {all} findings are annotated; --report gives them all")?;
    }
    let mut totals = Vec::new();
    text::write_totals(outcome, &mut totals)?;
    writeln!(totals, "{}", text::verdict(outcome))?;
    // The runner also obeys an older form of command, anywhere in a line that is no annotation.
    out.write_all(String::from_utf8_lossy(&totals).replace("##[", "## [").as_bytes())
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
