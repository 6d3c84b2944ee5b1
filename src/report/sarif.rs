//! SARIF 2.1.0, for code scanning and editors.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::json::{Only, write_pretty};
use super::paths::Checkout;
use super::sample::sample;
use super::text::{printable_cow, reason};
use crate::model::causes::Fingerprints;
use crate::model::finding::{Finding, Severity};
use crate::model::findings::Findings;
use crate::model::outcome::Outcome;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a file whose run has more results.
const MOST_RESULTS: usize = 25_000;
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    invocations: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Value>,
    results: Results<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    level: &'a str,
    locations: [Location<'a>; 1],
    message: Only<Cow<'a, str>>,
    partial_fingerprints: Only<String>,
    rule_id: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    logical_locations: Option<[Only<&'a str>; 1]>,
    physical_location: PhysicalLocation<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation<'a> {
    artifact_location: Only<Cow<'a, str>>,
    region: Region,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    #[serde(skip_serializing_if = "Option::is_none")]
    start_column: Option<u64>,
    start_line: u64,
}

/// Made one at a time as they are written.
struct Results<'a> {
    findings: &'a Findings,
    shown: &'a [usize],
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let checkout = Checkout::current();
        let mut fingerprints = Fingerprints::default();
        let mut results = out.serialize_seq(Some(self.shown.len()))?;
        for &index in self.shown {
            let finding = &self.findings.get(index);
            let file = checkout.relative(&finding.file);
            results.serialize_element(&Entry {
                level: finding.severity.name(),
                locations: [location(&file, finding)],
                message: Only("text", plain_text(&reason(finding))),
                partial_fingerprints: Only("xmlgate/v1", fingerprints.next(&file, finding)),
                rule_id: &finding.rule,
            })?;
        }
        results.end()
    }
}

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let findings = outcome.findings.packed();
    let mut shown = sample(findings, Severity::Error, MOST_RESULTS);
    shown.extend(sample(findings, Severity::Warning, MOST_RESULTS - shown.len()));
    shown.sort_unstable();
    let ids: BTreeSet<&str> = shown.iter().map(|&index| findings.heading(index).rule).collect();
    let rule = |id| json!({"id": id, "shortDescription": {"text": description(id)}});
    let rules: Vec<Value> = ids.into_iter().map(rule).collect();
    let tool = json!({"driver": {"name": "xmlgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let results = Results { findings, shown: &shown };
    let mut run = Run { tool, column_kind: "unicodeCodePoints", invocations: None, properties: None, results };
    if shown.len() < findings.len() {
        let text = format!("{} of {} findings are listed; a .json report has them all", shown.len(), findings.len());
        let notice = json!({"level": "warning", "message": {"text": text}});
        run.invocations = Some(json!([{"executionSuccessful": true, "toolExecutionNotifications": [notice]}]));
        run.properties = Some(json!({"totalFindings": findings.len()}));
    }
    write_pretty(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] }, out)
}

fn description(rule: &str) -> String {
    match rule {
        "xml" => "The file must be well-formed XML".to_owned(),
        "xsd" => "The XML must be valid against its XSD".to_owned(),
        "source" => "A row must be whole, and its cells readable".to_owned(),
        "join" => "A row must match the rows that it is joined to".to_owned(),
        "rules" => "One of the rule files must be for the document".to_owned(),
        "when" => "One of the saved checks must take the document".to_owned(),
        "expect" => "The file must be refused as its check expects".to_owned(),
        id => format!("The content rule {id} must hold"),
    }
}

fn location<'a>(file: &'a str, finding: &'a Finding) -> Location<'a> {
    let (line, start_column) = finding.place_in_file();
    Location {
        logical_locations: finding.path.as_deref().map(|path| [Only("fullyQualifiedName", path)]),
        physical_location: PhysicalLocation {
            artifact_location: Only("uri", utf8_percent_encode(file, ESCAPED_IN_URI).into()),
            region: Region { start_column, start_line: line.unwrap_or(1) },
        },
    }
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as an argument.
fn plain_text(message: &str) -> Cow<'_, str> {
    let mut text = printable_cow(message);
    if memchr::memchr2(b'{', b'}', text.as_bytes()).is_some() {
        text = text.replace('{', "{{").replace('}', "}}").into();
    }
    if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").into() } else { text }
}
