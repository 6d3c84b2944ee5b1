//! The report for a terminal or a log.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use smallvec::{SmallVec, smallvec};

use crate::model::finding::{Finding, Lines, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{FileAction, FileChange, Input, Outcome};
use crate::model::wording::{counted, is_unprintable};

/// The most findings, and the most rows of each list, that are printed.
pub(crate) const MOST_SHOWN: usize = 20;

/// The text with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    printable_cow(text).into_owned()
}

/// An excerpt with nothing in it that a terminal would obey, except for its line ends.
pub(super) fn printable_lines(lines: &Lines) -> Lines {
    let [before, marked, after] = [&lines.before, &lines.marked, &lines.after].map(|text| {
        let mut shown = String::with_capacity(text.len());
        for line in text.replace('\t', "    ").split('\n') {
            shown.extend([&*printable_cow(line), "\n"]);
        }
        shown.pop();
        shown
    });
    Lines { first_line: lines.first_line, before, marked, after }
}

/// Like [`printable`], but borrows a text that needs no change.
pub(super) fn printable_cow(text: &str) -> Cow<'_, str> {
    // The fold has no early exit, so that the compiler can vectorize it.
    let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte));
    if is_plain || !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            let _ = write!(shown, "\\u{:04X}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    write_findings(outcome, out)?;
    if !outcome.findings.is_empty() {
        writeln!(out)?;
    }
    write_totals(outcome, out)?;
    writeln!(out, "{}", verdict(outcome))
}

/// The tables, the notes and the files written.
pub(super) fn write_totals(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", inputs_table(&outcome.inputs))?;
    if !outcome.findings.is_empty() {
        writeln!(out, "{}", rules_table(outcome.findings.packed()))?;
    }
    write_list(out, outcome.remarks.iter().map(|remark| format!("note: {remark}")), "notes")?;
    let written = outcome.written.iter().filter(|path| path.as_os_str() != "-");
    write_list(out, written.map(|path| format!("wrote {}", path.display())), "files")?;
    // This list is never cut short, since nothing else tells the user that a file is gone.
    outcome.earlier_files.iter().try_for_each(|change| writeln!(out, "{}", printable(&what_became_of(change))))
}

fn what_became_of(change: &FileChange) -> String {
    let file = change.file.display();
    match &change.action {
        FileAction::Replaced => format!("replaced the earlier {file}"),
        FileAction::Removed => format!("removed the earlier {file}"),
        FileAction::SetAside(name) => format!("set aside the earlier {file} as {}", name.display()),
        FileAction::Left => format!("left {file} as it was; it is no output of this run"),
    }
}

/// Prints the first findings, errors before warnings, each on a line.
pub fn write_findings(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    write_first(outcome, out, |finding| printable(&line_in(&finding.file, finding)))
}

pub(super) fn write_first(
    outcome: &Outcome,
    out: &mut dyn Write,
    shown: impl Fn(&Finding) -> String,
) -> io::Result<()> {
    let findings = outcome.findings.packed();
    for index in findings.of_severity(Severity::Error).chain(findings.of_severity(Severity::Warning)).take(MOST_SHOWN) {
        writeln!(out, "{}", shown(&findings.get(index)))?;
    }
    match findings.len().saturating_sub(MOST_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more; --report or --format json gives them all"),
    }
}

/// The whole finding, with `file` as the name of its file.
pub(super) fn line_in(file: &str, finding: &Finding) -> String {
    [&place_in(file, finding), ": ", finding.severity.name(), "[", &finding.rule, "]: ", &reason(finding)].concat()
}

/// The place of a finding, such as `orders.csv:18:2`.
pub(super) fn place_in(file: &str, finding: &Finding) -> String {
    let mut place = file.to_owned();
    for &number in finding.line.iter().chain(&finding.column) {
        place.extend([":", itoa::Buffer::new().format(number)]);
    }
    place
}

/// The message, and what it is about.
pub(super) fn reason(finding: &Finding) -> String {
    let in_key = finding.key.as_ref().and_then(|key| key.split_once('=')).map(|(_, value)| value);
    let record = finding.record.iter().filter(|record| Some(record.as_str()) != in_key);
    let mut parts: SmallVec<[&str; 10]> = smallvec![finding.message.as_str()];
    for about in finding.cell.iter().chain(&finding.key).chain(record).chain(&finding.path) {
        parts.extend([if parts.len() == 1 { " (" } else { ", " }, about]);
    }
    if parts.len() > 1 {
        parts.push(")");
    }
    parts.concat()
}

fn write_list(out: &mut dyn Write, mut lines: impl Iterator<Item = String>, noun: &str) -> io::Result<()> {
    for line in lines.by_ref().take(MOST_SHOWN) {
        writeln!(out, "{}", printable(&line))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more {noun}"),
    }
}

/// Its first column is a name, and `numbers` of the next are counts.
fn table(header: &[&str], numbers: usize, rows: impl Iterator<Item = Vec<String>>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_FULL_CONDENSED).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().skip(1).take(numbers) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

fn sum_of(inputs: &[Input]) -> Input {
    let sum = |count: fn(&Input) -> u64| inputs.iter().map(count).sum();
    Input {
        file: format!("all {}", counted(inputs.len(), "input")),
        passed: inputs.iter().all(|input| input.passed),
        valid: sum(|input| input.valid),
        rejected: sum(|input| input.rejected),
        skipped: sum(|input| input.skipped),
        ..Input::default()
    }
}

/// The inputs to list. If there are many, these are the first that failed, followed by the sum of all.
pub(super) fn inputs_shown(inputs: &[Input], name: impl Fn(&str) -> String) -> Vec<Input> {
    let is_long = inputs.len() > MOST_SHOWN;
    let first = inputs.iter().filter(|input| !is_long || !input.passed).take(MOST_SHOWN);
    let named = first.map(|input| Input { file: name(&input.file), ..input.clone() });
    named.chain((is_long || inputs.is_empty()).then(|| sum_of(inputs))).collect()
}

fn inputs_table(inputs: &[Input]) -> Table {
    let row = |input: &Input| {
        let counts = [input.read(), input.valid, input.rejected, input.skipped].map(|count| count.to_string());
        [printable(&input.file)]
            .into_iter()
            .chain(counts)
            .chain([input.how_it_passed().unwrap_or("FAILED").to_owned()])
            .collect()
    };
    table(
        &["input", "read", "valid", "rejected", "skipped", "result"],
        4,
        inputs_shown(inputs, str::to_owned).iter().map(row),
    )
}

/// The rules with the most findings first.
fn rules_table(findings: &Findings) -> Table {
    let mut counts: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for finding in findings.headings() {
        counts.entry(finding.rule).or_default()[usize::from(finding.severity == Severity::Warning)] += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, counts)| std::cmp::Reverse(counts));
    let others = counts.split_off(counts.len().min(MOST_SHOWN));
    let name = counted(others.len(), "other rule");
    if !others.is_empty() {
        let sum = |severity: usize| others.iter().map(|(_, counts)| counts[severity]).sum();
        counts.push((&name, [sum(0), sum(1)]));
    }
    let rows = counts
        .into_iter()
        .map(|(rule, [errors, warnings])| vec![printable(rule), errors.to_string(), warnings.to_string()]);
    table(&["rule", "errors", "warnings"], 2, rows)
}

/// The rejects of a run that passed, if it has any.
fn tolerated(outcome: &Outcome) -> Option<String> {
    let (ordinary, refused): (Vec<&Input>, Vec<_>) =
        outcome.inputs.iter().partition(|input| input.expected_errors.is_empty());
    let rejected: u64 = ordinary.iter().map(|input| input.rejected).sum();
    let mut parts = Vec::new();
    if rejected > 0 {
        parts.push(format!("{} within max-rejects", counted(rejected as usize, "reject")));
    }
    if !refused.is_empty() {
        parts.push(format!("{} refused as expected", counted(refused.len(), "file")));
    }
    (!parts.is_empty()).then(|| parts.join(" and "))
}

pub(super) fn verdict(outcome: &Outcome) -> String {
    let failed = outcome.inputs.iter().filter(|input| !input.passed).count();
    let verdict = match (failed, tolerated(outcome)) {
        (0, None) => "passed".to_owned(),
        (0, Some(rejects)) => format!("passed, with {rejects}"),
        _ => format!("FAILED: {failed} of {}", counted(outcome.inputs.len(), "input")),
    };
    if outcome.well_formed_only {
        format!("{verdict} (well-formed only: no schema or rule was applied)")
    } else {
        verdict
    }
}
