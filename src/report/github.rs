//! Annotations for GitHub Actions, and the totals.

use std::io::{self, Write};

use hashbrown::HashMap;

use super::paths::Checkout;
use super::text::{self, printable};
use crate::finding::{Finding, Severity};
use crate::outcome::Outcome;

/// GitHub shows this many errors of a step, and as many warnings, and drops the rest without a word.
const MOST_OF_A_SEVERITY: usize = 10;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    let shown = [Severity::Error, Severity::Warning].map(|severity| spread(&outcome.findings, severity)).concat();
    for finding in &shown {
        let file = checkout.relative(&finding.file);
        let (line, column) = finding.place_in_file();
        let positions = [("line", line), ("col", column)];
        let position: String = positions.iter().filter_map(|&(key, at)| Some(format!(",{key}={}", at?))).collect();
        let (title, message) = (property(&format!("xmlgate {}", finding.rule)), data(&text::reason(finding)));
        writeln!(out, "::{} file={}{position},title={title}::{message}", finding.severity, property(&file))?;
    }
    if shown.len() < outcome.findings.len() {
        let (shown, all) = (shown.len(), outcome.findings.len());
        writeln!(out, "::notice title=xmlgate::{shown} of {all} findings are annotated; --report gives them all")?;
    }
    let mut totals = Vec::new();
    text::write_totals(outcome, &mut totals)?;
    writeln!(totals, "{}", text::verdict(outcome))?;
    // The runner also obeys an older form of command, anywhere in a line that is no annotation.
    out.write_all(String::from_utf8_lossy(&totals).replace("##[", "## [").as_bytes())
}

/// Each file's first finding before any file's second, so that one bad file hides no other.
fn spread(findings: &[Finding], severity: Severity) -> Vec<&Finding> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let of_severity = findings.iter().enumerate().filter(|(_, finding)| finding.severity == severity);
    let mut ranked: Vec<(usize, usize)> = of_severity
        .map(|(index, finding)| (*counts.entry(&finding.file).and_modify(|count| *count += 1).or_default(), index))
        .collect();
    ranked.sort_unstable();
    ranked.truncate(MOST_OF_A_SEVERITY);
    ranked.sort_unstable_by_key(|&(_, index)| index);
    ranked.into_iter().map(|(_, index)| &findings[index]).collect()
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
