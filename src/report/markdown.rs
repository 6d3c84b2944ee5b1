//! Markdown for a job summary. The long lists come last, so a report that must be cut short loses the least.

use std::io::{self, Write};

use super::paths::Checkout;
use super::place;
use super::summary::{Summary, Topic, Verdict};
use super::text::{inputs_shown, place_in, printable_cow, reason, verdict};
use crate::model::causes;
use crate::model::finding::Finding;
use crate::model::outcome::Outcome;
use crate::model::wording::counted;

const MOST_CAUSES: usize = 50;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    let findings = outcome.findings.packed();
    write_summary(outcome, &checkout, out)?;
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
            let place = place_of(&cause.first, &checkout);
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
            [&place_of(&finding, &checkout), &finding.rule, &reason(&finding)].map(|cell| escaped(cell));
        writeln!(out, "| {place} | {} | {rule} | {reason} |", finding.severity)?;
    }
    writeln!(out, "\n</details>")
}

fn write_summary(outcome: &Outcome, checkout: &Checkout, out: &mut dyn Write) -> io::Result<()> {
    let name = |file: &str| checkout.relative(file).to_string();
    let summary = Summary::new(outcome, &name);
    let (sign, addition) = match summary.verdict() {
        Verdict::Passed | Verdict::NothingToSend => ("✅", ""),
        Verdict::PassedWithRejects => ("⚠️", ""),
        Verdict::OnlyRejects => ("⚠️", ": nothing was accepted"),
        Verdict::Failed => ("❌", ""),
    };
    writeln!(out, "## {sign} xmlgate {}{addition}\n\n{}\n", verdict(outcome), escaped(&summary.headline()))?;
    // The table of causes follows at once, so the commonest ones are not repeated here.
    for Topic { name, sentences } in summary.topics(&[]) {
        writeln!(out, "- **{name}:** {}", escaped(&sentences.join(" ")))?;
    }
    writeln!(out)
}

/// A place in XML has the form that editors and CI systems can open.
fn place_of(finding: &Finding, checkout: &Checkout) -> String {
    let file = checkout.relative(&finding.file);
    if place::is_in_table(finding) { place::with_file(&file, finding) } else { place_in(&file, finding) }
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
