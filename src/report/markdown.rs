//! Markdown for a job summary. The long lists come last, so a report that must be cut short loses the least.

use std::io::{self, Write};

use super::paths::Checkout;
use super::text::{inputs_shown, place_in, printable_cow, reason, verdict};
use crate::model::causes;
use crate::model::outcome::Outcome;
use crate::model::wording::counted;

const MOST_CAUSES: usize = 50;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    let findings = outcome.findings.packed();
    writeln!(out, "## {} xmlgate {}\n", if outcome.passed() { "✅" } else { "❌" }, verdict(outcome))?;
    writeln!(out, "| Input | Read | Valid | Rejected | Skipped | Result |\n| --- | ---: | ---: | ---: | ---: | --- |")?;
    for input in inputs_shown(&outcome.inputs, |file| checkout.relative(file).to_string()) {
        let file = escaped(&input.file);
        let result = input.how_it_passed().unwrap_or("**failed**");
        let counts = [input.read(), input.valid, input.rejected, input.skipped].map(|count| count.to_string());
        writeln!(out, "| {file} | {} | {result} |", counts.join(" | "))?;
    }
    if !findings.is_empty() {
        let causes = causes::of(findings);
        writeln!(out, "\n### {}, {}\n", counted(findings.len(), "finding"), counted(causes.len(), "cause"))?;
        writeln!(out, "| Count | Severity | Rule | Cause | First at |\n| ---: | --- | --- | --- | --- |")?;
        for cause in causes.iter().take(MOST_CAUSES) {
            let place = place_in(&checkout.relative(&cause.first.file), &cause.first);
            let cells = [&cause.first.rule, &cause.title, &place].map(|cell| escaped(cell)).join(" | ");
            writeln!(out, "| {} | {} | {cells} |", cause.members.len(), cause.first.severity)?;
        }
        if causes.len() > MOST_CAUSES {
            writeln!(out, "\n… and {}.", counted(causes.len() - MOST_CAUSES, "more cause"))?;
        }
    }
    for remark in &outcome.remarks {
        writeln!(out, "\nNote: {}", escaped(remark))?;
    }
    if findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n<details><summary>Every finding</summary>\n")?;
    writeln!(out, "| Where | Severity | Rule | Finding |\n| --- | --- | --- | --- |")?;
    for finding in findings.iter() {
        let [place, rule, reason] =
            [&place_in(&checkout.relative(&finding.file), &finding), &finding.rule, &reason(&finding)]
                .map(|cell| escaped(cell));
        writeln!(out, "| {place} | {} | {rule} | {reason} |", finding.severity)?;
    }
    writeln!(out, "\n</details>")
}

/// Text that makes no markup, table cell, link, mention or formula.
fn escaped(text: &str) -> String {
    /// Shows as nothing, and keeps an address or a name from being linked.
    const WORD_JOINER: &str = "&#8288;";
    let (text, mut escaped) = (printable_cow(text), String::with_capacity(2 * text.len()));
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        let mark = || &text[at..=at];
        let replacement = match byte {
            b'<' => ["&lt;", ""],
            b'>' => ["&gt;", ""],
            b'&' => ["&amp;", ""],
            b'\\' | b'`' | b'*' | b'_' | b'[' | b']' | b'|' | b'~' | b'$' => ["\\", mark()],
            b'@' | b'#' => [mark(), WORD_JOINER],
            b':' if text[at..].starts_with("://") => [":", WORD_JOINER],
            b'.' if text[..at].ends_with("www") => [WORD_JOINER, "."],
            _ => continue,
        };
        escaped.extend([&text[copied..at], replacement[0], replacement[1]]);
        copied = at + 1;
    }
    escaped + &text[copied..]
}
