//! `--limit`: a trial runs a flow on its first records, and prints their XML in place of all its outputs.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use super::envelope_bytes::EnvelopeBytes;
use super::{Run, RunDecision};
use crate::error::Error;
use crate::generate::{Generator, limit};
use crate::input::xml::Edit;
use crate::job::outputs::OutputName;
use crate::model::outcome::OutputRemark;
use crate::model::wording::counted;
use crate::output::XmlOutput;

const STANDARD_OUTPUT: &str = "-";

/// Leaves the generator with its first records. Returns the remark that says so.
pub(super) fn keep_first(generator: &mut Generator<'_>, most: NonZeroUsize) -> String {
    let records = generator.all_records().filter(|&record| generator.has_element(record)).count();
    if records <= most.get() {
        return format!("--limit: tried {}, and wrote nothing", counted(records, "record"));
    }
    limit::keep_first(generator, most.get());
    format!("--limit: tried the first {most} of {records} records, and wrote nothing; the other rows count as skipped")
}

/// Whether this is a trial of a flow that names no valid file, so that its documents need no names of their own.
pub(super) fn has_no_names(run: Run<'_>) -> bool {
    run.plan.limit.is_some() && run.plan.outputs.valid.as_ref().is_none_or(OutputName::is_stream)
}

/// Prints the documents one after the other. Returns a remark on each file that they are meant for.
pub(super) fn print_documents(run: Run<'_>, decision: &RunDecision) -> Result<Vec<OutputRemark>, Error> {
    if !decision.files.is_empty() {
        print(run, |output| {
            decision.files.iter().try_for_each(|file| {
                EnvelopeBytes::new(&file.envelope, run).copy_to(decision.spool.as_ref(), output, XmlOutput::copy)
            })
        })?;
    }
    if !run.plan.outputs.valid.as_ref().is_some_and(OutputName::is_file) {
        return Ok(Vec::new());
    }
    let mut paths: Vec<_> = decision.files.iter().filter_map(|file| file.path.clone()).collect();
    paths.dedup();
    Ok(paths.into_iter().map(|output| OutputRemark { output, words: "would be written".to_owned() }).collect())
}

/// Prints the elements that `append` would add to a file, in the order that they would have there.
pub(super) fn print_additions(run: Run<'_>, edits: &[Edit]) -> Result<(), Error> {
    let mut additions: Vec<_> = (edits.iter())
        .filter_map(|edit| match edit {
            Edit::Insert { offset, xml } => Some((*offset, xml)),
            Edit::Prepend { element, xml, .. } => Some((element.start, xml)),
            _ => None,
        })
        .collect();
    additions.sort_by_key(|&(offset, _)| offset);
    print(run, |output| {
        additions.iter().try_for_each(|(_, xml)| {
            xml.each_piece(|piece| match piece.trim_start_matches(['\r', '\n']).trim_end() {
                "" => Ok(()),
                piece => writeln!(output, "{piece}"),
            })
        })
    })
}

fn print(run: Run<'_>, write: impl FnOnce(&mut XmlOutput) -> io::Result<()>) -> Result<(), Error> {
    let path = Path::new(STANDARD_OUTPUT);
    let mut output = XmlOutput::create(&run.session.staging, path)?;
    write(&mut output).map_err(Error::writing(path))?;
    output.finish()
}
