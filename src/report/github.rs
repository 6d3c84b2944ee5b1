//! Annotations for GitHub Actions, and the totals.

use std::io::{self, Write};

use hashbrown::HashMap;

use super::paths::Checkout;
use super::text::{self, printable};
use crate::finding::{Finding, Severity};
use crate::findings::Findings;
use crate::outcome::Outcome;

/// GitHub shows this many errors of a step, and as many warnings, and drops the rest without a word.
const MOST_OF_A_SEVERITY: usize = 10;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    let shown = [Severity::Error, Severity::Warning].map(|severity| spread(&outcome.packed, severity)).concat();
    for finding in &shown {
        let file = checkout.relative(&finding.file);
        let (line, column) = finding.place_in_file();
        let positions = [("line", line), ("col", column)];
        let position: String = positions.iter().filter_map(|&(key, at)| Some(format!(",{key}={}", at?))).collect();
        let (title, message) = (property(&format!("xmlgate {}", finding.rule)), data(&text::reason(finding)));
        writeln!(out, "::{} file={}{position},title={title}::{message}", finding.severity, property(&file))?;
    }
    if shown.len() < outcome.packed.len() {
        let (shown, all) = (shown.len(), outcome.packed.len());
        writeln!(out, "::notice title=xmlgate::{shown} of {all} findings are annotated; --report gives them all")?;
    }
    let mut totals = Vec::new();
    text::write_totals(outcome, &mut totals)?;
    writeln!(totals, "{}", text::verdict(outcome))?;
    // The runner also obeys an older form of command, anywhere in a line that is no annotation.
    out.write_all(String::from_utf8_lossy(&totals).replace("##[", "## [").as_bytes())
}

/// Each file's first finding before any file's second, so that one bad file hides no other.
fn spread(findings: &Findings, severity: Severity) -> Vec<Finding> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let rank =
        |index| (*counts.entry(findings.heading(index).file).and_modify(|count| *count += 1).or_default(), index);
    let mut ranked: Vec<(usize, usize)> =
        findings.of_severity(severity).map(rank).filter(|&(rank, _)| rank < MOST_OF_A_SEVERITY).collect();
    ranked.sort_unstable();
    ranked.truncate(MOST_OF_A_SEVERITY);
    ranked.sort_unstable_by_key(|&(_, index)| index);
    ranked.into_iter().map(|(_, index)| findings.get(index)).collect()
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
