//! JUnit XML with a test case for each file, in the form that both Ant's schema and Jenkins's accept.

use std::io::{self, Write};

use hashbrown::{HashMap, HashSet};

use super::paths::Checkout;
use super::text::{line_in, printable_cow};
use crate::model::escape_attribute;
use crate::model::finding::Severity;
use crate::model::findings::Findings;
use crate::model::outcome::{Input, Outcome};
use crate::model::wording::counted;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    // A file that several checks take is an input of each, and still one test case.
    let failed: HashMap<&str, &Input> =
        outcome.inputs.iter().filter(|input| !input.passed).map(|input| (input.file.as_str(), input)).collect();
    let mut names = HashSet::new();
    let files: Vec<&str> =
        outcome.inputs.iter().map(|input| input.file.as_str()).filter(|&file| names.insert(file)).collect();
    let findings = outcome.findings.packed();
    let mut of_failed = HashMap::<&str, Vec<usize>>::new();
    let mut others = Vec::new();
    for (index, finding) in findings.headings().enumerate() {
        if failed.contains_key(finding.file) {
            of_failed.entry(finding.file).or_default().push(index);
        } else {
            others.push(index);
        }
    }
    let write_lines = |indexes: &[usize], out: &mut dyn Write| {
        let chosen = indexes.iter().map(|&index| findings.get(index));
        let mut lines = chosen.map(|finding| line_in(&checkout.relative(&finding.file), &finding));
        lines.try_for_each(|line| writeln!(out, "{}", escaped(&line)))
    };

    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
    writeln!(
        out,
        r#"  <testsuite name="xmlgate" package="xmlgate" id="0" tests="{}" failures="{}" errors="0" skipped="0" time="0" timestamp="{}" hostname="localhost">"#,
        files.len(),
        failed.len(),
        outcome.time.strftime("%Y-%m-%dT%H:%M:%S"),
    )?;
    writeln!(out, "    <properties/>")?;
    for file in files {
        write!(out, r#"    <testcase name="{}" classname="xmlgate" time="0""#, escaped(&checkout.relative(file)))?;
        let Some(input) = failed.get(file) else {
            writeln!(out, "/>")?;
            continue;
        };
        let indexes = of_failed.get(file).map_or(&[][..], Vec::as_slice);
        let (kind, message) = failure(input, findings, indexes);
        write!(out, ">\n      <failure type=\"{}\" message=\"{}\">", escaped(kind), escaped(&message))?;
        write_lines(indexes, out)?;
        writeln!(out, "</failure>\n    </testcase>")?;
    }
    write!(out, "    <system-out>")?;
    write_lines(&others, out)?;
    writeln!(out, "</system-out>\n    <system-err/>\n  </testsuite>\n</testsuites>")
}

/// The type and the message of an input's `failure` element. `indexes` are those of its findings.
fn failure<'a>(input: &Input, findings: &'a Findings, indexes: &[usize]) -> (&'a str, String) {
    let mut errors = indexes.iter().filter(|&&index| findings.heading(index).severity == Severity::Error);
    let Some(&first) = errors.next() else {
        return ("rejects", format!("{} of {} rejected, for faults in other files", input.rejected, input.read()));
    };
    let rule = findings.heading(first).rule;
    let message = findings.reason(first).message;
    match errors.count() {
        0 => (rule, message),
        more => (rule, format!("{}; the first: {message}", counted(1 + more, "error"))),
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(2 * text.len());
    escape_attribute(&printable_cow(text), &mut escaped);
    escaped
}
