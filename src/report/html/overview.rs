//! The part of the page that needs no script: verdict, totals, chart, causes and inputs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashSet;

use super::escaped;
use crate::model::causes::Cause;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};
use crate::report::text::{place_in, sum_of, tolerated};

const MOST_BARS: usize = 12;
const MOST_CAUSES: usize = 50;
const MOST_EXAMPLES: usize = 3;
const EXAMPLE_CHARACTERS: usize = 60;
/// A longer list is folded.
const MOST_UNFOLDED: usize = 10;

pub(super) fn write(outcome: &Outcome, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    write_verdict(outcome, out)?;
    write_inputs(outcome, out)?;
    if causes.is_empty() {
        return Ok(());
    }
    write_chart(causes, out)?;
    write_causes(outcome.findings.packed(), causes, out)
}

/// Formats a count with thousands separators, as in `12,345`.
fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

fn count_of(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

fn write_verdict(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let total = sum_of(&outcome.inputs);
    let inputs = count_of(outcome.inputs.len(), "input");
    let failed = outcome.inputs.iter().filter(|input| !input.passed).count();
    let (class, title, mut summary) = match (failed, total.rejected) {
        (0, 0) => ("passed", "Passed", format!("Nothing was rejected in {inputs}.")),
        (0, _) if outcome.inputs.iter().any(|input| !input.expected_errors.is_empty()) => {
            ("passed", "Passed", format!("With {}.", tolerated(outcome).unwrap_or_default()))
        }
        (0, _) => ("passed", "Passed", "The rejects are within the limit that is allowed.".to_owned()),
        _ => ("failed", "Failed", format!("{} of {inputs} failed.", number(failed as u64))),
    };
    if outcome.well_formed_only {
        summary += " Well-formed only: no schema or rule was applied.";
    }
    writeln!(out, r#"<header class="{class}"><h1>{title}</h1><p>{summary}</p>"#)?;
    writeln!(out, r#"<p class="stamp">xmlgate report, {}</p></header>"#, outcome.time.strftime("%Y-%m-%d %H:%M UTC"))?;
    let of = |severity| outcome.findings.packed().of_severity(severity).count() as u64;
    let totals = [
        ("Read", total.read(), ""),
        ("Valid", total.valid, "passed"),
        ("Rejected", total.rejected, "error"),
        ("Skipped", total.skipped, ""),
        ("Errors", of(Severity::Error), "error"),
        ("Warnings", of(Severity::Warning), "warning"),
    ];
    writeln!(out, r#"<dl class="totals">"#)?;
    for (name, count, class) in totals {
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
    writeln!(out, "<section><h2>Inputs</h2>")?;
    write_input_table(first, out)?;
    if !rest.is_empty() {
        writeln!(out, "<details><summary>{}</summary>", count_of(rest.len(), "more input"))?;
        write_input_table(rest, out)?;
        writeln!(out, "</details>")?;
    }
    if !outcome.remarks.is_empty() {
        let open = if outcome.remarks.len() > MOST_UNFOLDED { "" } else { " open" };
        writeln!(out, "<details{open}><summary>{}</summary><ul>", count_of(outcome.remarks.len(), "note"))?;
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
        *counts.entry((first.severity, &first.rule, field)).or_default() += members.len();
    }
    let mut bars: Vec<(_, usize)> = counts.into_iter().collect();
    bars.sort_by_key(|&((severity, ..), count)| (severity, Reverse(count)));
    let rest = bars.split_off(bars.len().min(MOST_BARS));
    let longest = bars.iter().map(|&(_, count)| count).max().unwrap_or(1);
    writeln!(out, r#"<section><h2>Findings by rule and field</h2><ol class="chart">"#)?;
    for ((severity, rule, field), count) in bars {
        let rule = escaped(rule);
        let field = escaped(field);
        let width = (100.0 * count as f64 / longest as f64).max(0.5);
        let kind = if severity == Severity::Warning { " (warning)" } else { "" };
        writeln!(
            out,
            r##"<li class="{severity}"><a href="#findings" data-severity="{severity}" data-rule="{rule}" data-field="{field}"><span><b>{rule}</b> {field}{kind}</span><svg aria-hidden="true"><rect width="{width:.1}%" height="100%" rx="3"/></svg><span>{}</span></a></li>"##,
            number(count as u64)
        )?;
    }
    writeln!(out, "</ol>")?;
    if !rest.is_empty() {
        let findings = count_of(rest.iter().map(|&(_, count)| count).sum(), "more finding");
        writeln!(out, r#"<p class="aside">And {findings} of other rules and fields.</p>"#)?;
    }
    writeln!(out, "</section>")
}

fn write_causes(findings: &Findings, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<section><h2>{}</h2><ol class="causes">"#, count_of(causes.len(), "cause"))?;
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
            write!(out, " <span>{}{}</span>", value_of(&example), escaped(&place_in(&example.file, &example)))?;
        }
        writeln!(out, "</p></div></li>")?;
    }
    writeln!(out, "</ol>")?;
    if causes.len() > MOST_CAUSES {
        let rest = count_of(causes.len() - MOST_CAUSES, "more cause");
        writeln!(out, r#"<p class="aside">And {rest}; the table below has every finding.</p>"#)?;
    }
    writeln!(out, "</section>")
}

fn value_of(example: &Finding) -> String {
    let Some(value) = example.value.as_deref().filter(|value| !value.trim().is_empty()) else { return String::new() };
    let shown: String = value.chars().take(EXAMPLE_CHARACTERS).collect();
    format!("<code>{}{}</code> at ", escaped(&shown), if shown.len() < value.len() { "…" } else { "" })
}
