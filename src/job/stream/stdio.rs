//! `--stream`: a message on each line of standard input, and its verdict on a line of standard output, in order.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use super::state::{Processed, Stream, StreamPlan};
use crate::error::Error;
use crate::input::table::Body;
use crate::model::outcome::Outcome;
use crate::model::outputs::{Medium, Output, OutputRole, Unit};
use crate::output::Side;
use crate::report::JsonFindings;

/// The name of standard input and output.
pub(crate) const STDIO_NAME: &str = "-";
/// The answer to this line also describes the flow, so that a caller can ask before it sends any row.
const NO_ROWS: &[u8] = b"[]";

#[derive(Serialize)]
struct Answer<'a> {
    line: u64,
    passed: bool,
    valid: Vec<&'a RawValue>,
    rejects: Vec<Reject<'a>>,
    findings: JsonFindings<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    across_rows: Option<&'a [String]>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reject<'a> {
    Row(&'a RawValue),
    /// A line that could not be taken as rows.
    Whole {
        _message: &'a str,
        _line: u64,
        _reasons: &'a str,
    },
}

pub(crate) fn stream_stdio(plan: StreamPlan, outcome: &mut Outcome) -> Result<(), Error> {
    Stream::run(plan, outcome, answer_each_line)?;
    let rejects = outcome.inputs.iter().map(|input| input.rejected).sum();
    let counts =
        [(OutputRole::Valid, outcome.records().valid, Unit::Record), (OutputRole::Rejects, rejects, Unit::Reject)];
    let filled = counts.into_iter().filter(|&(_, count, _)| count > 0);
    outcome
        .outputs
        .extend(filled.map(|(role, count, unit)| Output::new(role, STDIO_NAME, Medium::Stream, count, unit)));
    Ok(())
}

fn answer_each_line(stream: &mut Stream<'_>) -> Result<(), Error> {
    let (mut input, mut output) = (BufReader::new(io::stdin().lock()), BufWriter::new(io::stdout().lock()));
    let (name, mut line) = (Path::new(STDIO_NAME), Vec::new());
    for number in 1.. {
        // The caller may wait for its verdicts before it writes more.
        if !input.buffer().contains(&b'\n') {
            output.flush().map_err(Error::writing(name))?;
        }
        line.clear();
        if input.read_until(b'\n', &mut line).map_err(Error::reading(name))? == 0 {
            break;
        }
        let message = line.trim_ascii_end();
        if !message.is_empty() {
            let processed = stream.process(number, &Body::Bytes(message.into()))?;
            answer(number, message, &processed, &mut output).map_err(Error::writing(name))?;
            stream.count(processed.verdict);
        }
    }
    Ok(())
}

fn answer(
    line: u64,
    message: &[u8],
    Processed { verdict, reasons }: &Processed,
    out: &mut impl Write,
) -> io::Result<()> {
    let rows = |side| -> serde_json::Result<Vec<&RawValue>> {
        let tables = verdict.outputs.iter().filter(|held| held.is_on(side)).filter_map(|held| held.rows());
        tables.flatten().map(serde_json::from_slice).collect()
    };
    let text = String::from_utf8_lossy(message);
    let mut rejects: Vec<_> = rows(Side::Rejects)?.into_iter().map(Reject::Row).collect();
    if rejects.is_empty() && verdict.input.rejected > 0 {
        rejects.push(Reject::Whole { _message: &text, _line: line, _reasons: reasons });
    }
    let answer = Answer {
        line,
        passed: verdict.input.passed,
        valid: rows(Side::Valid)?,
        rejects,
        findings: JsonFindings(&verdict.findings),
        across_rows: (message == NO_ROWS).then_some(&*verdict.across_rows),
    };
    serde_json::to_writer(&mut *out, &answer)?;
    writeln!(out)
}
