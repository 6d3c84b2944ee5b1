//! The JSON report. Its own types keep its fields apart from those of the library.

use std::io::{self, BufWriter, Write};

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::outcome::{FileAction, FileChange, Outcome};
use crate::model::outputs::{Medium, OutputRole};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    passed: bool,
    well_formed_only: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    redacted: bool,
    records: Records,
    inputs: Vec<Input<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<Output>,
    remarks: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier_files: Vec<EarlierFile>,
    findings: JsonFindings<'a>,
}

#[derive(Serialize)]
struct Records {
    read: u64,
    valid: u64,
    rejected: u64,
    skipped: u64,
}

#[derive(Serialize)]
struct Output {
    name: String,
    role: OutputRole,
    medium: Medium,
    count: u64,
    unit: &'static str,
}

#[derive(Serialize)]
struct Input<'a> {
    file: &'a str,
    passed: bool,
    read: u64,
    valid: u64,
    rejected: u64,
    skipped: u64,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    expected_errors: &'a [String],
}

#[derive(Serialize)]
struct EarlierFile {
    file: String,
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_name: Option<String>,
}

impl EarlierFile {
    fn of(change: &FileChange) -> Self {
        let (action, new_name) = match &change.action {
            FileAction::Replaced => ("replaced", None),
            FileAction::Removed => ("removed", None),
            FileAction::SetAside(name) => ("set aside", Some(name.display().to_string())),
            FileAction::Left => ("left", None),
        };
        Self { file: change.file.display().to_string(), action, new_name }
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    severity: &'a str,
    rule: &'a str,
    file: &'a str,
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    column: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cell: Option<&'a str>,
    field: Option<&'a str>,
    record: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'a str>,
    path: Option<&'a str>,
    value: Option<&'a str>,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    transformed: bool,
}

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let inputs = outcome.inputs.iter().map(|input| Input {
        file: &input.file,
        passed: input.passed,
        read: input.read(),
        valid: input.valid,
        rejected: input.rejected,
        skipped: input.skipped,
        expected_errors: &input.expected_errors,
    });
    let outputs = outcome.outputs.iter().map(|output| Output {
        name: output.name.display().to_string(),
        role: output.role,
        medium: output.medium,
        count: output.count,
        unit: output.unit.noun(),
    });
    let records = outcome.records();
    let report = Report {
        version: VERSION,
        passed: outcome.passed(),
        well_formed_only: outcome.well_formed_only,
        redacted: outcome.is_redacted,
        records: Records {
            read: records.read(),
            valid: records.valid,
            rejected: records.rejected,
            skipped: records.skipped,
        },
        inputs: inputs.collect(),
        outputs: outputs.collect(),
        remarks: &outcome.remarks,
        earlier_files: outcome.earlier_files.iter().map(EarlierFile::of).collect(),
        findings: JsonFindings(outcome.findings.packed()),
    };
    write_pretty(&report, out)
}

/// Converts each finding only as it is serialized, since there may be millions.
pub(crate) struct JsonFindings<'a>(pub &'a Findings);

impl Serialize for JsonFindings<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(self.0.len()))?;
        for finding in self.0.iter() {
            list.serialize_element(&Entry::of(&finding))?;
        }
        list.end()
    }
}

impl<'a> Entry<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            severity: finding.severity.name(),
            rule: &finding.rule,
            file: &finding.file,
            line: finding.line,
            row: finding.row,
            column: finding.column,
            cell: finding.cell.as_deref(),
            field: finding.field.as_deref(),
            record: finding.record.as_deref(),
            key: finding.key.as_deref(),
            path: finding.path.as_deref(),
            value: finding.value.as_deref(),
            message: &finding.message,
            detail: finding.detail.as_deref(),
            transformed: finding.is_transformed,
        }
    }
}

/// An object with one member.
pub(super) struct Only<T>(pub &'static str, pub T);

impl<T: Serialize> Serialize for Only<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map([(self.0, &self.1)])
    }
}

/// Any report in JSON.
pub(super) fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // JSON is written a few bytes at a time, too few for a call through `dyn` each.
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}
