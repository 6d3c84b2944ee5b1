//! Writes each valid document, as a file, an entry of an archive or a row of a table: its envelope, with the records copied in from the
//! spool.

use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::HashMap;

use super::envelope_bytes::{EnvelopeBytes, append_extent};
use super::files::Finished;
use super::{Run, RunDecision, RunPlan, counts, names, once, trial};
use crate::error::{Error, Mistake};
use crate::generate::{Builder, Part, file_name, pass_through};
use crate::job::archive_names;
use crate::job::extract::{Destination, RowFormat};
use crate::job::outputs::{OutputName, Outputs};
use crate::model::outcome::OutputRemark;
use crate::model::outputs::{OutputRole, Unit};
use crate::output::{XmlOutput, ensure_name_for_xml};
use crate::workers;

const XML_COLUMN: &str = "xml";

pub(super) fn ensure_valid_name(run: Run<'_>) -> Result<(), Error> {
    let Some(valid) = &run.plan.outputs.valid else { return Ok(()) };
    if table_output(run)?.is_some() || trial::has_no_names(run) {
        return Ok(());
    }
    let path = valid.path(&valid.text.value);
    if valid.names_archive() { valid.ensure_entries_are_xml() } else { ensure_name_for_xml(&path) }?;
    let is_numbered = valid.names_archive() && archive_names::split(&path).1.is_none();
    if is_numbered || !file_name::is_fixed(run.generator) || run.generator.documents.len() <= 1 {
        return Ok(());
    }
    let advice = "the template gives several documents; put a column that tells them apart in the name of the \
                  valid output, as in out/{id}.xml";
    Err(valid.mistake(advice.to_owned()))
}

/// None unless each document is a row of a table.
fn table_output<'p>(run: Run<'p>) -> Result<Option<Destination<'p>>, Error> {
    let RunPlan { outputs, pass_through, encoding, flow, .. } = run.plan;
    let is_table = |name: &&OutputName| name.names_table() || name.is_stream() && !pass_through.is_empty();
    let Some(valid) = outputs.valid.as_ref().filter(is_table) else { return Ok(None) };
    if !encoding.is_utf8() {
        return Err(valid.mistake("a table holds its documents as UTF-8; leave out encoding".to_owned()));
    }
    for (position, name) in pass_through.iter().enumerate() {
        if name.eq_ignore_ascii_case(XML_COLUMN)
            || pass_through[..position].iter().any(|other| other.value == name.value)
        {
            let message = format!("with this pass-through, the table would have two columns named {}", name.value);
            return Err(Error::Flow(Mistake::at(flow, name.line, message)));
        }
    }
    Destination::of(valid, RowFormat::Csv).map(Some)
}

/// Documents whose outputs have one name share that table.
fn write_tables(run: Run<'_>, destination: Destination<'_>, decision: &RunDecision) -> Result<(), Error> {
    let names = run.plan.pass_through.iter().map(|name| name.value.clone());
    let header: Vec<String> = names.chain([XML_COLUMN.to_owned()]).collect();
    let mut tables: BTreeMap<&Path, Vec<&Finished>> = BTreeMap::new();
    for (path, file) in decision.files.iter().filter_map(|file| Some((file.path.as_deref()?, file))) {
        tables.entry(path).or_default().push(file);
    }
    let mut xml = Vec::new();
    let mut builder = Builder::new(run.generator);
    let owner = names::owner(run);
    for (path, files) in tables {
        names::declare_valid(run, &mut builder, &files[0].part, path, owner)?;
        let mut sink = destination.open(&run.session.staging, path, &header, &[])?;
        for file in files {
            once::add_to_journal(run, path, &file.part.records);
            xml.clear();
            EnvelopeBytes::new(&file.envelope, run)
                .copy_to(decision.spool.as_ref(), &mut xml, append_extent)
                .map_err(Error::writing(path))?;
            let xml = str::from_utf8(xml.trim_ascii_end())
                .map_err(|error| Error::writing(path)(std::io::Error::other(error)))?;
            sink.write_row(&mut pass_through::cells(run.generator, &file.part)?.into_iter().chain([Some(xml)]))?;
        }
        sink.finish()?;
    }
    Ok(())
}

/// Writes the valid output, and returns the remarks on what was written.
pub(super) fn write_output(run: Run<'_>, decision: &RunDecision) -> Result<Vec<OutputRemark>, Error> {
    let table = table_output(run)?;
    let is_packed = run.plan.outputs.valid.as_ref().is_some_and(OutputName::names_archive);
    // The entries of an archive are numbered, unless the output names them.
    let names_entry = |file: &Finished| file.path.as_deref().is_some_and(|path| archive_names::split(path).1.is_some());
    if table.is_none() && !trial::has_no_names(run) && (!is_packed || decision.files.iter().any(names_entry)) {
        ensure_distinct_names(run, decision)?;
    }
    let remarks = decision.files.iter().filter_map(|file| file.remark.clone());
    if run.plan.limit.is_some() {
        return Ok(trial::print_documents(run, decision)?.into_iter().chain(remarks).collect());
    }
    match table {
        Some(destination) => write_tables(run, destination, decision),
        None if is_packed => write_archives(run, decision),
        None => write_files(run, decision),
    }?;
    names::declare_unwritten(run, decision);
    count_records(run, decision);
    Ok(remarks.collect())
}

fn count_records(run: Run<'_>, decision: &RunDecision) {
    let Some(name) = &run.plan.outputs.valid else { return };
    for (path, file) in decision.files.iter().filter_map(|file| Some((file.path.as_deref()?, file))) {
        let path = if name.names_archive() { archive_names::split(path).0 } else { path };
        let records = counts::with_elements(run.generator, file.part.records.iter().copied());
        run.session.count_output(OutputRole::Valid, name, path, records, Unit::Record);
    }
}

/// Documents whose outputs name one archive are its entries.
fn write_archives(run: Run<'_>, decision: &RunDecision) -> Result<(), Error> {
    let mut archives: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for (path, file) in decision.files.iter().filter_map(|file| Some((file.path.as_deref()?, file))) {
        let (archive, entry) = archive_names::split(path);
        archives.entry(archive).or_default().push((file, entry));
    }
    let (mut builder, owner) = (Builder::new(run.generator), names::owner(run));
    for (archive, files) in archives {
        names::declare_valid(run, &mut builder, &files[0].0.part, archive, owner)?;
        let count = files.len();
        for ((file, entry), number) in files.into_iter().zip(1..) {
            once::add_to_journal(run, archive, &file.part.records);
            let entry =
                entry.unwrap_or_else(|| archive_names::of_generated(archive, (count > 1).then_some((number, count))));
            write_document(run, decision, file, XmlOutput::in_archive(&run.session.staging, entry)?, archive)?;
        }
    }
    Ok(())
}

fn write_document(
    run: Run<'_>,
    decision: &RunDecision,
    file: &Finished,
    mut output: XmlOutput,
    path: &Path,
) -> Result<(), Error> {
    EnvelopeBytes::new(&file.envelope, run)
        .write_to(decision.spool.as_ref(), &mut output)
        .map_err(Error::writing(path))?;
    output.finish()
}

fn write_files(run: Run<'_>, decision: &RunDecision) -> Result<(), Error> {
    let owner = names::owner(run);
    let write = |builder: &mut Builder<'_>, file: &Finished| {
        let Some(path) = &file.path else { return Ok(()) };
        names::declare_valid(run, builder, &file.part, path, owner)?;
        once::add_to_journal(run, path, &file.part.records);
        write_document(run, decision, file, XmlOutput::create(&run.session.staging, path)?, path)
    };
    let jobs = writing_jobs(run);
    let chunks = decision.files.chunks(decision.files.len() / (16 * jobs) + 1);
    let write_all = |files: &[Finished]| {
        let mut builder = Builder::new(run.generator);
        files.iter().try_for_each(|file| write(&mut builder, file))
    };
    workers::map(jobs, chunks, write_all).into_iter().collect()
}

/// How many threads may write. Streams, messages and tables get one, since they are delivered in the order of writing.
pub(super) fn writing_jobs(run: Run<'_>) -> usize {
    let Outputs { valid, rejects, skipped } = &run.plan.outputs;
    let jobs = if valid.iter().chain(rejects).chain(skipped).all(OutputName::is_file) { run.session.jobs } else { 1 };
    workers::jobs_for(run.generator.all_records().len(), jobs)
}

fn ensure_distinct_names(run: Run<'_>, decision: &RunDecision) -> Result<(), Error> {
    if let Some(valid) = &run.plan.outputs.valid
        && file_name::is_fixed(run.generator)
        && decision.files.len() > 1
    {
        return Err(valid.mistake("split writes several files; put {$part} in the name of the valid output".to_owned()));
    }
    let start = |part: &Part| {
        let row = run.generator.first_row(*part.records.first()?)?;
        let table = &run.generator.sources[row.source].table;
        Some(format!("{}:{}", table.file_of(row.row).display(), table.line(row.row)))
    };
    let mut named = HashMap::new();
    for (path, part) in decision.files.iter().filter_map(|file| Some((file.path.as_ref()?, &file.part))) {
        if let Some((first, second)) = named.insert(path, part).and_then(|other| start(other).zip(start(part))) {
            let message = format!(
                "the documents that start with {first} and {second} both get this name; \
                 put a value that tells them apart in the name of the valid output"
            );
            return Err(Error::Output(Mistake::in_file(path, message)));
        }
    }
    Ok(())
}
