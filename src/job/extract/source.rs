//! Reads an XML file as a source table of a flow.

use std::path::Path;

use super::choice::{count, no_match, pick};
use super::{Columns, ExtractedRows, Extractor, Failure, Leaves, Levels, Loop, Mapping, MappingSpec, Row, rows};
use crate::error::{Error, Mistake};
use crate::input::table::{Places, Table, TableBuilder};
use crate::input::xml::{self, Census, EntityFiles, Spot, XmlFile};
use crate::job::outputs::stem_of;
use crate::libxml::Stop;
use crate::model::message::{Message, message};
use crate::output::Spool;
use crate::yaml::Located;

/// A source that cannot be read ends the run. A record whose fields fail becomes a broken row.
pub(in crate::job) fn read_source(
    path: &Path,
    spec: &MappingSpec,
    entity_files: &EntityFiles,
    jobs: usize,
    allow_empty: bool,
) -> Result<Table, Error> {
    let refuse = |message: Message| Error::Source(Mistake::in_file(path, message));
    let file = XmlFile::open(path, entity_files)?
        .map_err(|error| Error::Source(Mistake::at(path, error.line(), error.to_string())))?;
    let mut spec = spec.clone();
    if spec.record.is_none() {
        let mut census = Census::default();
        count(&mut census, &file)?;
        let several =
            |choices| refuse(message!("several elements repeat; name the one that is a row with record: {}", choices));
        spec.record = Some(Located { value: pick(&census).map_err(several)?.record, line: 0 });
    }
    let mapping = Mapping::new(spec)?;
    let mapping = mapping.for_file(&stem_of(path))?;
    let folder = std::env::temp_dir();
    let spool = Spool::new(tempfile::tempfile().map_err(Error::writing(&folder))?, folder);
    let loops = [Loop { mapping: &mapping, encoder: None, only: None }];
    let extracted = match (Extractor { loops: &loops, spool: &spool, jobs, advance: &|_| {} }).extract_rows(&file) {
        Ok(mut extracted_tables) => extracted_tables.remove(0),
        Err(Failure::Error(error)) => return Err(error),
        Err(Failure::Refused(message)) => return Err(refuse(message)),
        Err(Failure::Stopped(Stop::Io(error))) => return Err(Error::reading(path)(error)),
        Err(Failure::Stopped(Stop::Halted)) => return Err(refuse(message!("its fields could not be read"))),
        Err(Failure::Stopped(Stop::Malformed(malformed))) => {
            let line = xml::locate(&file, [Spot { offset: malformed.offset, attribute: None }])
                .map_err(Error::reading(path))?[0]
                .line;
            return Err(Error::Source(Mistake::at(path, line, malformed.message)));
        }
    };
    if extracted.matched() == 0 && !(allow_empty && mapping.header().is_some()) {
        return Err(refuse(no_match(mapping.record_text(), &file)?));
    }
    let mut packed = Vec::new();
    spool.read(&extracted.extents, |bytes| {
        packed.extend_from_slice(bytes);
        Ok(())
    })?;
    table_of(&file, &mapping, &extracted, &packed)
}

fn table_of(file: &XmlFile, mapping: &Mapping, extracted: &ExtractedRows, packed: &[u8]) -> Result<Table, Error> {
    let invalid =
        extracted.invalid.iter().flat_map(|(packed, findings)| rows(packed).map(move |row| (row, &findings[..])));
    let mut all: Vec<(Row<'_>, &[_])> = rows(packed).map(|row| (row, &[][..])).chain(invalid).collect();
    all.sort_by_key(|(row, _)| row.offset);
    let columns = mapping.header().map(Columns::named).unwrap_or_else(|| {
        let mut leaves = Leaves::default();
        leaves.add(all.iter().map(|&(row, _)| row));
        leaves.into_columns()
    });
    let (lines, places) = locate(file, &columns, all.iter().map(|&(row, _)| row))?;
    let mut levels = Levels::default();
    let mut builder = TableBuilder::new(&file.path, 1, columns.header.clone())?;
    for ((row, findings), line) in all.into_iter().zip(lines) {
        for finding in findings.iter() {
            builder.add_row_error(None, finding.typed_message(None));
        }
        columns
            .cells(row, &mut levels)
            .iter()
            .try_for_each(|cell| builder.push(cell.as_deref().unwrap_or_default()))?;
        builder.end_record(line);
    }
    Ok(builder.finish_as_is().with_places(places))
}

/// The line of each row, and the place of each cell. A missing value has the place of its row.
fn locate<'r>(
    file: &XmlFile,
    columns: &Columns,
    rows: impl ExactSizeIterator<Item = Row<'r>>,
) -> Result<(Vec<u64>, Places), Error> {
    let width = columns.header.len();
    let mut levels = Levels::default();
    let cells = rows.len() * width;
    let mut lines = vec![0; rows.len()];
    let mut places = Places::new(cells);
    // Cells and rows share one numbering, in which the rows come after all cells.
    let mut offsets = Vec::with_capacity(cells + rows.len());
    for (number, row) in rows.enumerate() {
        offsets.push((row.offset, cells + number));
        let first = offsets.len();
        offsets.extend((0..width).map(|column| (row.offset, number * width + column)));
        columns.place(row, &mut levels, |column, entry| offsets[first + column].0 = entry.offset);
    }
    xml::locate_each(file, offsets, |number, position| match number.checked_sub(cells) {
        Some(row) => lines[row] = position.line,
        None => places.set(number, position.line, position.column),
    })
    .map_err(Error::reading(&file.path))?;
    Ok((lines, places))
}
