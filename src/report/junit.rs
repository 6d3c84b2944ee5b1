//! JUnit XML with a test case for each file, in the form that both Ant's schema and Jenkins's accept.

use std::io::{self, Write};

use hashbrown::{HashMap, HashSet};

use super::paths::Checkout;
use super::text::{harmless, line_in};
use crate::finding::{Finding, Severity};
use crate::outcome::{Input, Outcome};
use crate::record::escape_attribute;
use crate::wording::counted;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::current();
    // A file that several checks take is an input of each, and still one test case.
    let failed: HashMap<&str, &Input> =
        outcome.inputs.iter().filter(|input| !input.passed).map(|input| (input.file.as_str(), input)).collect();
    let mut names = HashSet::new();
    let files: Vec<&str> =
        outcome.inputs.iter().map(|input| input.file.as_str()).filter(|&file| names.insert(file)).collect();
    let (mut of_failed, mut others) = (HashMap::<&str, Vec<&Finding>>::new(), Vec::new());
    for finding in &outcome.findings {
        match failed.contains_key(finding.file.as_str()) {
            true => of_failed.entry(&finding.file).or_default().push(finding),
            false => others.push(finding),
        }
    }
    let write_lines = |findings: &[&Finding], out: &mut dyn Write| {
        let mut lines = findings.iter().map(|finding| line_in(&checkout.relative(&finding.file), finding));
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
        let findings = of_failed.get(file).map_or(&[][..], Vec::as_slice);
        let (kind, message) = failure(input, findings);
        write!(out, ">\n      <failure type=\"{}\" message=\"{}\">", escaped(kind), escaped(&message))?;
        write_lines(findings, out)?;
        writeln!(out, "</failure>\n    </testcase>")?;
    }
    write!(out, "    <system-out>")?;
    write_lines(&others, out)?;
    writeln!(out, "</system-out>\n    <system-err/>\n  </testsuite>\n</testsuites>")
}

/// Its type and its message.
fn failure<'a>(input: &Input, findings: &[&'a Finding]) -> (&'a str, String) {
    let errors: Vec<_> = findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
    match errors[..] {
        [] => ("rejects", format!("{} of {} rejected, for faults in other files", input.rejected, input.read())),
        [only] => (&only.rule, only.message.clone()),
        [first, ..] => (&first.rule, format!("{}; the first: {}", counted(errors.len(), "error"), first.message)),
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(2 * text.len());
    escape_attribute(&harmless(text), &mut escaped);
    escaped
}
