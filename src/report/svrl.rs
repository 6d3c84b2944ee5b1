//! The Schematron Validation Report Language. Findings that come from no Schematron are failed assertions too, so a
//! report without any means that nothing was found.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::text::printable_cow;
use crate::model::finding::{Assertion, Finding};
use crate::model::findings::Findings;
use crate::model::outcome::Outcome;
use crate::model::{escape_attribute, escape_text};

const START: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<svrl:schematron-output xmlns:svrl="http://purl.oclc.org/dsdl/svrl" xmlns:g="urn:xmlgate">"#;

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{START}")?;
    for (prefix, uri) in prefixes(outcome.findings.packed()) {
        let attributes = attributes(&[("prefix", Some(prefix)), ("uri", Some(uri))]);
        writeln!(out, "  <svrl:ns-prefix-in-attribute-values{attributes}/>")?;
    }
    if outcome.findings.is_empty() {
        writeln!(out, "  <svrl:active-pattern/>")?;
    }
    let findings = outcome.findings.packed();
    let file = |index: usize| findings.heading(index).file;
    let pattern = |index: usize| findings.heading(index).assertion?.pattern.as_deref();
    let mut order: Vec<usize> = (0..findings.len()).collect();
    for of_file in order.chunk_by_mut(|&a, &b| file(a) == file(b)) {
        of_file.sort_by_key(|&index| pattern(index));
        for of_pattern in of_file.chunk_by(|&a, &b| pattern(a) == pattern(b)) {
            let name = pattern(of_pattern[0]);
            let document = file(of_pattern[0]);
            writeln!(out, "  <svrl:active-pattern{}/>", attributes(&[("name", name), ("documents", Some(document))]))?;
            write_rules(of_pattern.iter().map(|&index| findings.get(index)), out)?;
        }
    }
    writeln!(out, "</svrl:schematron-output>")
}

/// The prefixes that the tests and contexts use. If two schemas bind the same prefix, the first wins.
fn prefixes(findings: &Findings) -> BTreeMap<&str, &str> {
    let mut prefixes = BTreeMap::new();
    let mut last = None;
    for declared in findings.headings().filter_map(|finding| Some(&*finding.assertion?.prefixes)) {
        if last.replace(declared.as_ptr()) != Some(declared.as_ptr()) {
            for (prefix, uri) in declared {
                prefixes.entry(prefix.as_str()).or_insert(uri.as_str());
            }
        }
    }
    prefixes
}

/// The finding's path as XPath 1.0 without prefixes, since a document may bind a prefix differently at each step.
/// For a node that is missing, it is the path of the element that lacks it.
fn location(finding: &Finding) -> String {
    let mut location = String::new();
    let mut namespaces = finding.step_namespaces();
    for step in finding.path.iter().flat_map(|path| path.split('/').skip(1)) {
        let (axis, step) = step.strip_prefix('@').map_or(("/", step), |name| ("/@", name));
        let (name, position) = step.split_at(step.find('[').unwrap_or(step.len()));
        let local = name.split_once(':').map_or(name, |(_, local)| local);
        let test = match namespaces.as_mut().map(Iterator::next) {
            Some(None) => break,
            Some(Some("")) => local.to_owned(),
            Some(Some(uri)) => format!("*[local-name()='{local}' and namespace-uri()={}]", literal(uri)),
            None => format!("*[name()='{name}']"),
        };
        location.extend([axis, &test, position]);
    }
    if location.is_empty() { "/".to_owned() } else { location }
}

/// XPath 1.0 has no escape for a quote.
fn literal(text: &str) -> String {
    if text.contains('\'') { format!("concat('{}')", text.replace('\'', "', \"'\", '")) } else { format!("'{text}'") }
}

fn context(finding: &Finding) -> &str {
    finding.assertion.as_ref().map_or("/", |assertion| &assertion.context)
}

fn write_rules(findings: impl Iterator<Item = Finding>, out: &mut dyn Write) -> io::Result<()> {
    let mut last: Option<Finding> = None;
    for finding in findings {
        if last.take().is_none_or(|last| (context(&last), &last.path) != (context(&finding), &finding.path)) {
            writeln!(out, "  <svrl:fired-rule{}/>", attributes(&[("context", Some(context(&finding)))]))?;
        }
        let finding = last.insert(finding);
        let assertion = finding.assertion.as_deref();
        let written = |part: fn(&Assertion) -> &Option<String>| assertion.and_then(|written| part(written).as_deref());
        let is_report = assertion.is_some_and(|assertion| assertion.is_report);
        let name = if is_report { "svrl:successful-report" } else { "svrl:failed-assert" };
        let severity = finding.severity.name();
        let [line, column] = [finding.line, finding.column].map(|number| Some(number?.to_string()));
        let attributes = attributes(&[
            ("id", Some(&finding.rule)),
            ("flag", written(|assertion| &assertion.flag).or(Some(severity))),
            ("role", written(|assertion| &assertion.role)),
            ("see", written(|assertion| &assertion.see)),
            ("location", Some(&location(finding))),
            ("test", Some(assertion.map_or("false()", |assertion| &assertion.test))),
            ("g:line", line.as_deref()),
            ("g:column", column.as_deref()),
        ]);
        let mut text = String::new();
        escape_text(&printable_cow(&finding.message), &mut text);
        writeln!(out, "  <{name}{attributes}>\n    <svrl:text>{text}</svrl:text>\n  </{name}>")?;
    }
    Ok(())
}

/// Formats the attributes that have a value, each after a space.
fn attributes(attributes: &[(&str, Option<&str>)]) -> String {
    let mut text = String::with_capacity(256);
    for (name, value) in attributes.iter().filter_map(|&(name, value)| Some((name, value?))) {
        text.extend([" ", name, "=\""]);
        let is_one_line = memchr::memchr3(b'\t', b'\n', b'\r', value.as_bytes()).is_none();
        let on_one_line = if is_one_line { value } else { &value.replace(['\t', '\n', '\r'], " ") };
        escape_attribute(&printable_cow(on_one_line), &mut text);
        text.push('"');
    }
    text
}
