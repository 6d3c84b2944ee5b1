//! Writes each valid file: its envelope, with the records copied in from the spool.

use std::io::{self, Write};
use std::ops::Range;

use hashbrown::HashMap;

use super::records::Spool;
use super::{Run, Settled};
use crate::error::{Error, Mistake};
use crate::generate::{Builder, Part};
use crate::record::{Layout, NodeId, Tree, write_with_gaps};
use crate::sink::XmlOutput;

impl Run<'_> {
    pub(super) fn ensure_valid_name(self) -> Result<(), Error> {
        let Some(valid) = &self.plan.outputs.valid else { return Ok(()) };
        valid.ensure_xml()?;
        let advice = match self.generator.file_name_is_fixed() {
            true if self.plan.split.is_some() => {
                "split writes several files; put {$part} in the name of the valid output"
            }
            true if self.generator.documents.len() > 1 => {
                "the template gives several documents; put a column that tells them apart in the name of the valid output, as in out/{id}.xml"
            }
            _ => return Ok(()),
        };
        Err(valid.mistake(advice.to_owned()))
    }

    pub(super) fn write_valid(self, settled: &Settled, remarks: &mut Vec<String>) -> Result<(), Error> {
        self.ensure_distinct_names(settled)?;
        let mut parts_written = vec![0; self.generator.documents.len().max(1)];
        for file in &settled.files {
            let Some(path) = &file.path else { continue };
            let mut output = XmlOutput::create(&self.session.staging, path)?;
            self.write_document(&file.envelope, settled.spool.as_ref(), &mut output).map_err(Error::writing(path))?;
            output.finish()?;
            remarks.extend(file.remark.clone());
            parts_written[file.part.document as usize] = file.part.number;
        }
        self.remove_stale(&parts_written);
        Ok(())
    }

    fn ensure_distinct_names(self, settled: &Settled) -> Result<(), Error> {
        let start = |part: &Part| {
            let row = self.generator.first_row(*part.records.first()?)?;
            let table = &self.generator.sources[row.source].table;
            Some(format!("{}:{}", table.file().display(), table.line(row.row)))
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

    fn write_document(self, envelope: &Tree, spool: Option<&Spool>, output: &mut XmlOutput) -> io::Result<()> {
        let encoding = self.plan.encoding;
        let mut text = format!(
            "<?xml version=\"1.0\" encoding=\"{}\"?>{}",
            encoding.name(),
            if self.plan.indent { "" } else { "\n" }
        );
        // Each stretch of the spool, with the length of the text that comes before it.
        let mut copies: Vec<(usize, Range<u64>)> = Vec::new();
        let layout = if self.plan.indent { Layout::Indented(0) } else { Layout::Flat };
        write_with_gaps(envelope, NodeId::DOCUMENT, layout, &mut text, &mut |gap, text| {
            for extent in envelope.gap_records(gap).filter_map(|record| spool?.extents.get(record as usize)) {
                match copies.last_mut().filter(|(at, last)| *at == text.len() && last.end == extent.start) {
                    Some((_, last)) => last.end = extent.end,
                    None => copies.push((text.len(), extent.clone())),
                }
            }
        });
        text.push('\n');
        output.write_all(encoding.bom())?;
        let (mut written, mut bytes) = (0, Vec::new());
        for (at, extent) in copies.into_iter().chain([(text.len(), 0..0)]) {
            bytes.clear();
            encoding.encode(&text[written..at], &mut bytes);
            output.write_all(&bytes)?;
            written = at;
            if let Some(spool) = spool.filter(|_| !extent.is_empty()) {
                output.copy(&spool.file, extent)?;
            }
        }
        Ok(())
    }

    /// An earlier run may have left a document that is now rejected, or more parts than there are now.
    fn remove_stale(self, parts_written: &[u32]) {
        let mut builder = Builder::new(self.generator);
        for (document, &written) in
            (0..).zip(parts_written).filter(|&(_, &written)| written == 0 || self.plan.split.is_some())
        {
            let records: Vec<u32> =
                self.generator.documents.get(document as usize).cloned().unwrap_or_default().take(1).collect();
            let mut last = None;
            for number in written + 1.. {
                let path = self
                    .valid_path(&mut builder, &Part { document, number, records: records.clone() })
                    .and_then(Result::ok);
                match path.filter(|path| path.is_file() && last.as_ref() != Some(path)) {
                    Some(path) => self.session.staging.remove(last.insert(path)),
                    None => break,
                }
            }
        }
    }
}
