//! JUnit XML with a test case for each file, in the form that both Ant's schema and Jenkins's accept.

use std::io::{self, Write};

use hashbrown::{HashMap, HashSet};

use super::paths::Checkout;
use super::text::{harmless, line_in};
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
    let (findings, mut of_failed, mut others) =
        (outcome.findings.packed(), HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (index, finding) in findings.headings().enumerate() {
        match failed.contains_key(finding.file) {
            true => of_failed.entry(finding.file).or_default().push(index),
            false => others.push(index),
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
        let own = of_failed.get(file).map_or(&[][..], Vec::as_slice);
        let (kind, message) = failure(input, findings, own);
        write!(out, ">\n      <failure type=\"{}\" message=\"{}\">", escaped(kind), escaped(&message))?;
        write_lines(own, out)?;
        writeln!(out, "</failure>\n    </testcase>")?;
    }
    write!(out, "    <system-out>")?;
    write_lines(&others, out)?;
    writeln!(out, "</system-out>\n    <system-err/>\n  </testsuite>\n</testsuites>")
}

/// Its type and its message. `own` are the indexes of the input's findings.
fn failure<'a>(input: &Input, findings: &'a Findings, own: &[usize]) -> (&'a str, String) {
    let mut errors = own.iter().filter(|&&index| findings.heading(index).severity == Severity::Error);
    let Some(&first) = errors.next() else {
        return ("rejects", format!("{} of {} rejected, for faults in other files", input.rejected, input.read()));
    };
    let (rule, message) = (findings.heading(first).rule, findings.reason(first).message);
    match errors.count() {
        0 => (rule, message),
        more => (rule, format!("{}; the first: {message}", counted(1 + more, "error"))),
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(2 * text.len());
    escape_attribute(&harmless(text), &mut escaped);
    escaped
}
