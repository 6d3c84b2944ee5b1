//! Writes each valid document, as a file or as a row of a table: its envelope, with the records copied in from the spool.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use hashbrown::HashMap;

use super::files::Finished;
use super::{Run, RunPlan, Settled};
use crate::error::{Error, Mistake};
use crate::generate::{Builder, Part};
use crate::job::extract::{Destination, RowFormat};
use crate::job::outputs::{OutputName, Outputs};
use crate::model::outcome::OutputRemark;
use crate::output::{XmlOutput, ensure_name_for_xml};
use crate::workers;

const XML_COLUMN: &str = "xml";

impl<'p> Run<'p> {
    pub(super) fn ensure_valid_name(self) -> Result<(), Error> {
        let Some(valid) = &self.plan.outputs.valid else { return Ok(()) };
        if self.table_output()?.is_some() {
            return Ok(());
        }
        ensure_name_for_xml(&valid.path(&valid.text.value))?;
        if !self.generator.file_name_is_fixed() || self.generator.documents.len() <= 1 {
            return Ok(());
        }
        let advice = "the template gives several documents; put a column that tells them apart in the name of the \
                      valid output, as in out/{id}.xml";
        Err(valid.mistake(advice.to_owned()))
    }

    /// None unless each document is a row of a table.
    fn table_output(self) -> Result<Option<Destination<'p>>, Error> {
        let RunPlan { outputs, pass_through, encoding, flow, .. } = self.plan;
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
    fn write_tables(self, destination: Destination<'_>, settled: &Settled) -> Result<(), Error> {
        let names = self.plan.pass_through.iter().map(|name| name.value.clone());
        let header: Vec<String> = names.chain([XML_COLUMN.to_owned()]).collect();
        let mut tables: BTreeMap<&Path, Vec<&Finished>> = BTreeMap::new();
        for (path, file) in settled.files.iter().filter_map(|file| Some((file.path.as_deref()?, file))) {
            tables.entry(path).or_default().push(file);
        }
        let (mut xml, mut builder, owner) = (Vec::new(), Builder::new(self.generator), self.owner());
        for (path, files) in tables {
            self.declare_valid(&mut builder, (&files[0].part, path), owner)?;
            let mut sink = destination.open(&self.session.staging, path, &header)?;
            for file in files {
                self.note_sending(path, &file.part.records);
                xml.clear();
                self.frame(&file.envelope)
                    .copy_to(settled.spool.as_ref(), &mut xml, append)
                    .map_err(Error::writing(path))?;
                let xml = String::from_utf8_lossy(xml.trim_ascii_end());
                sink.write_row(&mut self.generator.passed_cells(&file.part)?.into_iter().chain([Some(&*xml)]))?;
            }
            sink.finish()?;
        }
        Ok(())
    }

    /// Gives the remarks on what was written.
    pub(super) fn write_valid(self, settled: &Settled) -> Result<Vec<OutputRemark>, Error> {
        let table = self.table_output()?;
        if let (None, Some(valid), true) = (table, &self.plan.outputs.valid, self.generator.file_name_is_fixed())
            && settled.files.len() > 1
        {
            return Err(
                valid.mistake("split writes several files; put {$part} in the name of the valid output".to_owned())
            );
        }
        table.map_or_else(|| self.write_files(settled), |destination| self.write_tables(destination, settled))?;
        self.declare_unwritten(settled);
        Ok(settled.files.iter().filter_map(|file| file.remark.clone()).collect())
    }

    fn write_files(self, settled: &Settled) -> Result<(), Error> {
        self.ensure_distinct_names(settled)?;
        let owner = self.owner();
        let write = |builder: &mut Builder<'_>, file: &Finished| {
            let Some(path) = &file.path else { return Ok(()) };
            self.declare_valid(builder, (&file.part, path), owner)?;
            self.note_sending(path, &file.part.records);
            let mut output = XmlOutput::create(&self.session.staging, path)?;
            self.frame(&file.envelope).write_to(settled.spool.as_ref(), &mut output).map_err(Error::writing(path))?;
            output.finish()
        };
        let jobs = self.writing_jobs();
        let chunks = settled.files.chunks(settled.files.len() / (16 * jobs) + 1);
        let write_all = |files: &[Finished]| {
            let mut builder = Builder::new(self.generator);
            files.iter().try_for_each(|file| write(&mut builder, file))
        };
        workers::map(jobs, chunks, write_all).into_iter().collect()
    }

    /// Streams, messages and tables are delivered in the order in which they are written.
    pub(super) fn writing_jobs(self) -> usize {
        let Outputs { valid, rejects, skipped } = &self.plan.outputs;
        let jobs =
            if valid.iter().chain(rejects).chain(skipped).all(OutputName::is_file) { self.session.jobs } else { 1 };
        workers::jobs_for(self.generator.all_records().len(), jobs)
    }

    fn ensure_distinct_names(self, settled: &Settled) -> Result<(), Error> {
        let start = |part: &Part| {
            let row = self.generator.first_row(*part.records.first()?)?;
            let table = &self.generator.sources[row.source].table;
            Some(format!("{}:{}", table.file_of(row.row).display(), table.line(row.row)))
        };
        let mut named = HashMap::new();
        for (path, part) in settled.files.iter().filter_map(|file| Some((file.path.as_ref()?, &file.part))) {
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
}

fn append(xml: &mut Vec<u8>, spool: &File, extent: Range<u64>) -> io::Result<()> {
    let start = xml.len();
    xml.resize(start + (extent.end - extent.start) as usize, 0);
    spool.read_exact_at(&mut xml[start..], extent.start)
}
