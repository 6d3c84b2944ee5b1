//! `--stream`: a message on each line of standard input, and its verdict on a line of standard output, in order.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use super::messages::{Judged, Stream};
use crate::error::Error;
use crate::input::table::Body;
use crate::output::Side;
use crate::report::JsonFindings;

/// The name of standard input and output.
pub(super) const STANDARD: &str = "-";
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

pub(super) fn pump(stream: &mut Stream<'_, '_>) -> Result<(), Error> {
    let (mut input, mut output) = (BufReader::new(io::stdin().lock()), BufWriter::new(io::stdout().lock()));
    let (standard, mut line) = (Path::new(STANDARD), Vec::new());
    for number in 1.. {
        // The caller may wait for its verdicts before it writes more.
        if !input.buffer().contains(&b'\n') {
            output.flush().map_err(Error::writing(standard))?;
        }
        line.clear();
        if input.read_until(b'\n', &mut line).map_err(Error::reading(standard))? == 0 {
            break;
        }
        let message = line.trim_ascii_end();
        if !message.is_empty() {
            let judged = stream.judge(number, &Body::Bytes(message.into()))?;
            answer(number, message, &judged, &mut output).map_err(Error::writing(standard))?;
            stream.count(judged.verdict);
        }
    }
    Ok(())
}

fn answer(line: u64, message: &[u8], Judged { verdict, reasons }: &Judged, out: &mut impl Write) -> io::Result<()> {
    let rows = |side| -> serde_json::Result<Vec<&RawValue>> {
        let tables = verdict.outputs.iter().filter(|held| held.is_on(side)).filter_map(|held| held.rows());
        tables.flatten().map(serde_json::from_slice).collect()
    };
    let (text, mut rejects) = (String::from_utf8_lossy(message), Vec::new());
    rejects.extend(rows(Side::Rejects)?.into_iter().map(Reject::Row));
    if rejects.is_empty() && verdict.input.rejected > 0 {
        rejects.push(Reject::Whole { _message: &text, _line: line, _reasons: reasons });
    }
    let (passed, findings) = (verdict.input.passed, JsonFindings(&verdict.findings));
    let (valid, across_rows) = (rows(Side::Valid)?, (message == NO_ROWS).then_some(&*verdict.across_rows));
    serde_json::to_writer(&mut *out, &Answer { line, passed, valid, rejects, findings, across_rows })?;
    writeln!(out)
}
