//! Picks the findings for a report whose reader takes only so many.

use hashbrown::HashMap;

use crate::model::finding::Severity;
use crate::model::findings::Findings;

/// The indexes of at most `limit` findings, in order. It takes each file's first finding before any file's second, so
/// that one bad file hides no other.
pub(super) fn sample(findings: &Findings, severity: Severity, limit: usize) -> Vec<usize> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let rank =
        |index| (*counts.entry(findings.heading(index).file).and_modify(|count| *count += 1).or_default(), index);
    let mut ranked: Vec<(usize, usize)> =
        findings.of_severity(severity).map(rank).filter(|&(rank, _)| rank < limit).collect();
    ranked.sort_unstable();
    let mut picked: Vec<usize> = ranked.into_iter().take(limit).map(|(_, index)| index).collect();
    picked.sort_unstable();
    picked
}
