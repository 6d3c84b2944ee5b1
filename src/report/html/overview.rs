//! The part of the page that needs no script: summary, totals, chart, causes and inputs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashSet;

use super::{TIME_FORMAT, escaped};
use crate::model::causes::Cause;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};
use crate::model::outputs::Unit;
use crate::report::place;
use crate::report::summary::{Summary, Topic, Verdict, count_of, number};

const MOST_BARS: usize = 12;
const MOST_CAUSES: usize = 50;
const MOST_EXAMPLES: usize = 3;
const EXAMPLE_CHARACTERS: usize = 60;
/// A longer list is folded.
const MOST_UNFOLDED: usize = 10;

pub(super) fn write(outcome: &Outcome, summary: &Summary<'_>, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    write_summary(outcome, summary, causes, out)?;
    write_totals(outcome, summary.unit(), out)?;
    write_inputs(outcome, out)?;
    if causes.is_empty() {
        return Ok(());
    }
    write_chart(causes, out)?;
    write_causes(outcome.findings.packed(), causes, out)
}

fn write_summary(outcome: &Outcome, summary: &Summary<'_>, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    let verdict = summary.verdict();
    let class = match verdict {
        Verdict::Passed => "passed",
        Verdict::NothingToSend | Verdict::PassedWithRejects => "warning",
        Verdict::OnlyRejects | Verdict::Failed => "failed",
    };
    let report = if outcome.is_redacted { "<b>Redacted</b> xmlgate report" } else { "xmlgate report" };
    writeln!(out, r#"<header id="summary" class="{class}"><h1>{}</h1>"#, verdict.title())?;
    writeln!(out, r#"<p class="stamp">{report}, {}</p>"#, outcome.time.strftime(TIME_FORMAT))?;
    writeln!(out, r#"<p class="headline">{}</p><dl class="topics">"#, escaped(&summary.headline()))?;
    for Topic { name, sentences } in summary.topics(causes) {
        let sentences: String = sentences.iter().map(|sentence| format!("<dd>{}</dd>", escaped(sentence))).collect();
        writeln!(out, "<div><dt>{name}</dt>{sentences}</div>")?;
    }
    writeln!(out, "</dl></header>")
}

fn write_totals(outcome: &Outcome, unit: Unit, out: &mut dyn Write) -> io::Result<()> {
    let records = outcome.records();
    let of = |severity| outcome.findings.packed().of_severity(severity).count() as u64;
    let totals = [
        Some((if unit == Unit::Document { "Documents" } else { "Records" }, records.read(), "")),
        Some(("Valid", records.valid, "passed")),
        Some(("Rejected", records.rejected, "error")),
        (records.skipped > 0).then_some(("Skipped", records.skipped, "")),
        Some(("Errors", of(Severity::Error), "error")),
        Some(("Warnings", of(Severity::Warning), "warning")),
    ];
    writeln!(out, r#"<dl class="totals">"#)?;
    for (name, count, class) in totals.into_iter().flatten() {
        let class = if count == 0 { "" } else { class };
        writeln!(out, r#"<div class="{class}"><dt>{name}</dt><dd>{}</dd></div>"#, number(count))?;
    }
    writeln!(out, "</dl>")
}

/// Those that failed come first.
fn write_inputs(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut inputs: Vec<&Input> = outcome.inputs.iter().collect();
    inputs.sort_by_key(|input| input.passed);
    let (first, rest) = inputs.split_at(inputs.len().min(MOST_UNFOLDED));
    let are_rows = !inputs.is_empty() && inputs.iter().all(|input| input.unit == Unit::Row);
    writeln!(out, "<section><h2>{}</h2>", if are_rows { "Rows by input" } else { "Inputs" })?;
    write_input_table(first, out)?;
    if !rest.is_empty() {
        writeln!(out, "<details><summary>{}</summary>", count_of(rest.len() as u64, "more input"))?;
        write_input_table(rest, out)?;
        writeln!(out, "</details>")?;
    }
    if !outcome.remarks.is_empty() {
        let open = if outcome.remarks.len() > MOST_UNFOLDED { "" } else { " open" };
        writeln!(out, "<details{open}><summary>{}</summary><ul>", count_of(outcome.remarks.len() as u64, "note"))?;
        for remark in &outcome.remarks {
            writeln!(out, "<li>{}</li>", escaped(remark))?;
        }
        writeln!(out, "</ul></details>")?;
    }
    writeln!(out, "</section>")
}

fn write_input_table(inputs: &[&Input], out: &mut dyn Write) -> io::Result<()> {
    let headers = ["Input", "Read", "Valid", "Rejected", "Skipped", "Result"];
    let headers = headers.map(|name| format!(r#"<th scope="col">{name}</th>"#)).concat();
    writeln!(out, r#"<table class="inputs"><thead><tr>{headers}</tr></thead><tbody>"#)?;
    for input in inputs {
        let counts = [input.read(), input.valid, input.rejected, input.skipped];
        let counts = counts.map(|count| format!("<td>{}</td>", number(count))).concat();
        let file = escaped(&input.file);
        let class = if input.passed { "passed" } else { "failed" };
        let result = input.how_it_passed().unwrap_or(class);
        writeln!(out, r#"<tr><th scope="row">{file}</th>{counts}<td><b class="tag {class}">{result}</b></td></tr>"#)?;
    }
    writeln!(out, "</tbody></table>")
}

fn write_chart(causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    let mut counts = BTreeMap::new();
    for Cause { first, members, .. } in causes {
        let field = first.field.as_deref().unwrap_or_default();
        *counts.entry((first.severity, first.rule.as_str(), field)).or_default() += members.len();
    }
    let mut bars: Vec<(_, usize)> = counts.into_iter().collect();
    bars.sort_by_key(|&((severity, ..), count)| (severity, Reverse(count)));
    let rest = bars.split_off(bars.len().min(MOST_BARS));
    let longest = bars.iter().map(|&(_, count)| count).max().unwrap_or(1);
    writeln!(out, r#"<section><h2>Findings by field and rule</h2><ol class="chart">"#)?;
    for ((severity, rule, field), count) in bars {
        let label = label_of(rule, field, severity);
        let [rule, field] = [rule, field].map(escaped);
        let width = (100.0 * count as f64 / longest as f64).max(0.5);
        writeln!(
            out,
            r##"<li class="{severity}"><a href="#findings" data-severity="{severity}" data-rule="{rule}" data-field="{field}"><span>{label}</span><svg aria-hidden="true"><rect width="{width:.1}%" height="100%" rx="3"/></svg><span>{}</span></a></li>"##,
            number(count as u64)
        )?;
    }
    writeln!(out, "</ol>")?;
    if !rest.is_empty() {
        let findings = count_of(rest.iter().map(|&(_, count)| count as u64).sum(), "more finding");
        writeln!(out, r#"<p class="aside">And {findings} of other rules and fields.</p>"#)?;
    }
    writeln!(out, "</section>")
}

/// Names a bar by its field. A rule often has the name of its field, and is then not named again.
fn label_of(rule: &str, field: &str, severity: Severity) -> String {
    let is_named_once = field.is_empty() || field.trim_start_matches('@').to_lowercase() == rule.to_lowercase();
    let name = escaped(if field.is_empty() { rule } else { field });
    match (is_named_once, severity) {
        (true, Severity::Error) => format!("<b>{name}</b>"),
        (true, Severity::Warning) => format!("<b>{name}</b> <small>(warning)</small>"),
        (false, Severity::Error) => format!("<b>{name}</b> <small>(rule {})</small>", escaped(rule)),
        (false, Severity::Warning) => format!("<b>{name}</b> <small>(rule {}, warning)</small>", escaped(rule)),
    }
}

fn write_causes(findings: &Findings, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<section><h2>{}</h2><ol class="causes">"#, count_of(causes.len() as u64, "cause"))?;
    for (index, cause) in causes.iter().enumerate().take(MOST_CAUSES) {
        let Finding { severity, rule, .. } = &cause.first;
        let count = number(cause.members.len() as u64);
        writeln!(out, r#"<li class="{severity}"><b class="count">{count}</b><div>"#)?;
        writeln!(out, r##"<a href="#findings" data-cause="{index}">{}</a>"##, escaped(&cause.title))?;
        write!(out, r#"<p><b class="tag {severity}">{severity}: {}</b>"#, escaped(rule))?;
        let mut values = HashSet::new();
        let members = cause.members.iter().map(|&member| findings.get(member));
        let distinct = members.filter(|finding| values.insert((finding.value.clone(), finding.file.clone())));
        for example in distinct.take(MOST_EXAMPLES) {
            write!(out, " <span>{}{}</span>", value_of(&example), escaped(&place::with_file(&example.file, &example)))?;
        }
        writeln!(out, "</p></div></li>")?;
    }
    writeln!(out, "</ol>")?;
    if causes.len() > MOST_CAUSES {
        let rest = count_of((causes.len() - MOST_CAUSES) as u64, "more cause");
        writeln!(out, r#"<p class="aside">And {rest}; the table below has every finding.</p>"#)?;
    }
    writeln!(out, "</section>")
}

/// The value of an example. A space at its start or end cannot be seen, so it is named.
fn value_of(example: &Finding) -> String {
    let Some(value) = example.value.as_deref().filter(|value| !value.trim().is_empty()) else { return String::new() };
    let shown: String = value.chars().take(EXAMPLE_CHARACTERS).collect();
    let cut = if shown.len() < value.len() { "…" } else { "" };
    let is_space = |character: char| character.is_whitespace() && !character.is_control();
    let spaces = match (value.starts_with(is_space), value.ends_with(is_space)) {
        (false, false) => "",
        (true, false) => " (with a space before it)",
        (false, true) => " (with a space after it)",
        (true, true) => " (with spaces around it)",
    };
    format!("<code>{}{cut}</code>{spaces} in ", escaped(&shown))
}
