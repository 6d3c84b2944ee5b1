//! SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::paths::Checkout;
use super::text::{printable, reason};
use crate::causes::Fingerprints;
use crate::finding::Finding;
use crate::outcome::Outcome;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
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
    results: Results<'a>,
}

/// Made one at a time as they are written, since there may be millions.
struct Results<'a>(&'a [Finding]);

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (checkout, mut fingerprints) = (Checkout::current(), Fingerprints::default());
        out.collect_seq(self.0.iter().map(|finding| {
            let file = checkout.relative(&finding.file);
            json!({
                "ruleId": finding.rule,
                "level": finding.severity.to_string(),
                "message": {"text": plain_text(&reason(finding))},
                "locations": [location(&file, finding)],
                "partialFingerprints": {"xmlgate/v1": fingerprints.next(&file, finding)},
            })
        }))
    }
}

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let ids: BTreeSet<&str> = outcome.findings.iter().map(|finding| finding.rule.as_str()).collect();
    let rule = |id| json!({"id": id, "shortDescription": {"text": description(id)}});
    let rules: Vec<Value> = ids.into_iter().map(rule).collect();
    let tool = json!({"driver": {"name": "xmlgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let run = Run { tool, column_kind: "unicodeCodePoints", results: Results(&outcome.findings) };
    serde_json::to_writer_pretty(&mut *out, &Log { schema: SCHEMA, version: "2.1.0", runs: [run] })?;
    writeln!(out)
}

fn description(rule: &str) -> String {
    match rule {
        "xml" => "The file must be well-formed XML".to_owned(),
        "xsd" => "The XML must be valid against its XSD".to_owned(),
        "source" => "A row must be whole, and its cells readable".to_owned(),
        "join" => "A row must match the rows that it is joined to".to_owned(),
        id => format!("The content rule {id} must hold"),
    }
}

fn location(file: &str, finding: &Finding) -> Value {
    let (line, column) = finding.place_in_file();
    let mut region = json!({"startLine": line.unwrap_or(1)});
    if let Some(column) = column {
        region["startColumn"] = column.into();
    }
    let uri = utf8_percent_encode(file, ESCAPED_IN_URI).to_string();
    let mut location = json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}});
    if let Some(path) = &finding.path {
        location["logicalLocations"] = json!([{"fullyQualifiedName": path}]);
    }
    location
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as an argument.
fn plain_text(message: &str) -> String {
    let text = printable(message).replace('{', "{{").replace('}', "}}");
    if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }
}
