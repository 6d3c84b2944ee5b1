//! Reads the XML or JSON files of a source as tables, which all have the same columns.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashSet;

use super::choice::{count, pick};
use super::empty_files::{EmptyFiles, MOST_COMPARED_FILES};
use super::key_spellings::twin_columns;
use super::{Columns, ExtractedRows, Extractor, Failure, Leaves, Levels, Loop, Mapping, MappingSpec, Row, rows};
use crate::engine::pending::PendingFinding;
use crate::error::{Error, Mistake};
use crate::input::json::Json;
use crate::input::table::feedback::{ADDED_COLUMNS, mark_as_unusable};
use crate::input::table::{CellKind, Places, Table, TableBuilder};
use crate::input::xml::{self, Census, EntityFiles, LineIndex, Spot, XmlFile};
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::message::{Message, message};
use crate::output::Spool;
use crate::workers;
use crate::yaml::Located;

/// How the files of a source that are XML or JSON give rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct DocumentSource {
    pub files: Vec<PathBuf>,
    pub spec: MappingSpec,
    /// The source has a parent that names no record, so `_parent` is the element that would be picked.
    pub has_picked_parent: bool,
    /// Its rows belong to those of another source, and a file may well have none.
    pub has_parent: bool,
}

/// The rows of one file, while they are in the spool.
struct FileRows {
    extracted: ExtractedRows,
    lines: Arc<LineIndex>,
    /// What to say about the whole source. Only its first file with rows has it.
    remark: Option<String>,
}

/// What a file turned out to be.
enum Content {
    Document(Box<XmlFile>),
    /// JSON Lines that is flat, whatever the source says.
    RejectFile,
}

impl DocumentSource {
    /// Returns a table for each file, or None for one that must be read as a table, such as a reject file.
    ///
    /// A file that cannot be read ends the run. A record whose fields fail becomes a broken row.
    pub(crate) fn read(
        &self,
        entity_files: &EntityFiles,
        jobs: usize,
        allow_empty: bool,
        expected: &[String],
    ) -> Result<Vec<Option<Table>>, Error> {
        let reader = Reader::new(self, entity_files)?;
        let mapping = &Mapping::new(reader.spec()?)?;
        let folder = std::env::temp_dir();
        let spool = &Spool::new(tempfile::tempfile().map_err(Error::writing(&folder))?, folder);
        let (file_jobs, own_jobs) = if self.files.len() >= jobs { (jobs, 1) } else { (1, jobs) };
        let extract = |path: &PathBuf| reader.with_document(path, |file| extract(file, mapping, spool, own_jobs));
        let mut files: Vec<Option<FileRows>> =
            workers::map(file_jobs, &self.files, extract).into_iter().collect::<Result<_, _>>()?;

        let with_rows = |matches: bool| {
            let has = move |rows: &FileRows| (rows.extracted.matched() > 0) == matches;
            self.files.iter().zip(&files).filter(move |(_, rows)| rows.as_ref().is_some_and(has)).map(|(path, _)| path)
        };
        let mut empty_lines = HashSet::new();
        if with_rows(false).next().is_some() {
            let mut others = Census::default();
            for path in with_rows(true).take(MOST_COMPARED_FILES) {
                reader.with_document(path, |file| count(&mut others, file))?;
            }
            let rule = EmptyFiles::new(mapping, allow_empty, self.has_parent, &others);
            for path in with_rows(false) {
                // Empty JSON Lines may be a reject file, and so is left to the reader of tables.
                let is_empty_lines = |file: &XmlFile| match file.json == Some(Json::Lines) && file.len() == 0 {
                    true => Ok(true),
                    false => rule.allow(file).map(|()| false),
                };
                if reader.with_document(path, is_empty_lines)? == Some(true) {
                    empty_lines.insert(path);
                }
            }
        }
        for (path, rows) in self.files.iter().zip(&mut files) {
            rows.take_if(|_| empty_lines.contains(path));
        }
        let is_filled = |field| files.iter().flatten().any(|file| file.extracted.is_filled.get(field) == Some(&true));
        let remark = mapping.remark_on_idle_fields(is_filled);
        if let Some(first) = files.iter_mut().flatten().find(|file| file.extracted.valid > 0) {
            first.remark = remark;
        }
        let columns = match mapping.header() {
            Some(header) => Columns::named(header),
            None => {
                let mut leaves = Leaves::default();
                for file in files.iter().flatten() {
                    each_row(&file.extracted, spool, |row, _| {
                        leaves.add([row]);
                        Ok(())
                    })?;
                }
                leaves.into_columns()
            }
        };
        if columns.header.is_empty() {
            // With no rows and no `fields`, there is nothing to name the columns but the flow.
            let empty =
                |(path, file): (&PathBuf, Option<FileRows>)| file.map(|_| Table::empty(path, expected)).transpose();
            return self.files.iter().zip(files).map(empty).collect();
        }
        let has_own_columns = mapping.header().is_none() && self.files.iter().any(|file| Json::of(file).is_some());
        let twins = if has_own_columns { twin_columns(&columns, expected) } else { Vec::new() };
        let table = |(path, file): (&PathBuf, Option<FileRows>)| {
            file.map(|file| table_of(path, &file, &columns, &twins, spool)).transpose()
        };
        workers::map(file_jobs, self.files.iter().zip(files), table).into_iter().collect()
    }
}

/// Opens the files of a source, as often as they are needed.
struct Reader<'a> {
    source: &'a DocumentSource,
    entity_files: &'a EntityFiles,
    /// The files that are kept open: the only one, and those that cannot be read twice, such as standard input.
    kept: Vec<(&'a Path, Content)>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a DocumentSource, entity_files: &'a EntityFiles) -> Result<Self, Error> {
        let kept = source.files.iter().filter(|path| source.files.len() == 1 || xml::is_read_once(path));
        let kept = kept.map(|path| Ok((path.as_path(), open(path, entity_files)?))).collect::<Result<_, Error>>()?;
        Ok(Self { source, entity_files, kept })
    }

    /// None if the file is a reject file.
    fn with_document<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&XmlFile) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let opened;
        let content = match self.kept.iter().find(|(own, _)| *own == path) {
            Some((_, content)) => content,
            None => {
                opened = open(path, self.entity_files)?;
                &opened
            }
        };
        match content {
            Content::Document(file) => read(file).map(Some),
            Content::RejectFile => Ok(None),
        }
    }

    /// The source's mapping, with the record paths that it leaves open.
    fn spec(&self) -> Result<MappingSpec, Error> {
        let DocumentSource { files, spec, has_picked_parent, .. } = self.source;
        let mut spec = spec.clone();
        if spec.record.is_some() && !has_picked_parent {
            return Ok(spec);
        }
        let mut census = Census::default();
        for path in files {
            self.with_document(path, |file| count(&mut census, file))?;
        }
        let picked = pick(&census).map_err(|choices| {
            let message = message!("several elements repeat; name the one that is a row with record: {}", choices);
            Error::Source(Mistake::in_file(&files[0], message))
        })?;
        let picked = Located { value: picked.record, line: 0 };
        if *has_picked_parent {
            spec.parents.push(picked.clone());
        }
        spec.record.get_or_insert(picked);
        Ok(spec)
    }
}

fn open(path: &Path, entity_files: &EntityFiles) -> Result<Content, Error> {
    let file = XmlFile::open(path, entity_files)?
        .map_err(|error| Error::Source(Mistake::at(path, error.line(), error.to_string())))?;
    let mut first_line = FirstLine::default();
    if file.json == Some(Json::Lines) {
        // Whatever stops this reading also stops the next, which reports it.
        _ = file.parse(&mut first_line);
    }
    Ok(if first_line.added_columns == ADDED_COLUMNS.len() {
        Content::RejectFile
    } else {
        Content::Document(file.into())
    })
}

/// Counts the keys that a reject file adds, in the first object of JSON Lines.
#[derive(Default)]
struct FirstLine {
    depth: usize,
    added_columns: usize,
}

impl Handler for FirstLine {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.depth += 1;
        self.added_columns += usize::from(self.depth == 3 && ADDED_COLUMNS.contains(&tag.name.qualified()));
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        self.depth -= 1;
        if self.depth == 1 { Err(Stop::Halted) } else { Ok(()) }
    }
}

fn extract(file: &XmlFile, mapping: &Mapping, spool: &Spool, jobs: usize) -> Result<FileRows, Error> {
    let path = &*file.path;
    let refuse = |message: Message| Error::Source(Mistake::in_file(path, message));
    let mapping = mapping.for_file(path)?;
    let loops = [Loop { mapping: &mapping, encoder: None, only: None }];
    let extracted = match (Extractor { loops: &loops, spool, jobs, advance: &|_| {} }).extract_rows(file) {
        Ok(mut extracted_tables) => extracted_tables.remove(0),
        Err(Failure::Error(error)) => return Err(error),
        Err(Failure::Refused(message)) => return Err(refuse(message)),
        Err(Failure::Stopped(Stop::Io(error))) => return Err(Error::reading(path)(error)),
        Err(Failure::Stopped(Stop::Halted)) => return Err(refuse(message!("its fields could not be read"))),
        Err(Failure::Stopped(Stop::Malformed(malformed))) => {
            let spot = Spot { offset: malformed.offset, attribute: None };
            let position = xml::locate(file, [spot]).map_err(Error::reading(path))?[0];
            // JSON often has a single line.
            let message = match file.json {
                Some(_) => message!("column {}: {}", position.column, malformed.message),
                None => malformed.message,
            };
            return Err(Error::Source(Mistake::at(path, position.line, message)));
        }
    };
    Ok(FileRows { extracted, lines: Arc::new(LineIndex::of(file).map_err(Error::reading(path))?), remark: None })
}

/// Calls `visit` with each row and its errors, in the order of the file.
fn each_row(
    extracted: &ExtractedRows,
    spool: &Spool,
    mut visit: impl FnMut(Row<'_>, &[PendingFinding]) -> Result<(), Error>,
) -> Result<(), Error> {
    let invalid = extracted.invalid.iter().flat_map(|(packed, findings)| rows(packed).map(move |row| (row, findings)));
    let mut invalid = invalid.peekable();
    spool.read(&extracted.extents, |bytes| {
        for row in rows(bytes) {
            while let Some((earlier, findings)) = invalid.next_if(|(other, _)| other.offset < row.offset) {
                visit(earlier, findings)?;
            }
            visit(row, &[])?;
        }
        Ok(())
    })?;
    invalid.try_for_each(|(row, findings)| visit(row, findings))
}

fn table_of(
    path: &Path,
    file: &FileRows,
    columns: &Columns,
    twins: &[[usize; 2]],
    spool: &Spool,
) -> Result<Table, Error> {
    let width = columns.header.len();
    let mut builder = TableBuilder::new(path, 1, columns.header.clone())?;
    if let Some(remark) = &file.remark {
        builder.remark(remark.clone());
    }
    let mut offsets = Vec::with_capacity(file.extracted.matched() as usize * width);
    let mut levels = Levels::default();
    each_row(&file.extracted, spool, |row, findings| {
        for finding in findings {
            builder.add_row_error(None, finding.typed_message(None));
        }
        // A missing value has the place of its row.
        let first = offsets.len();
        offsets.resize(first + width, row.offset);
        let mut cells = smallvec::SmallVec::<[_; 32]>::from_elem((Cow::Borrowed(""), CellKind::Text), width);
        columns.place(row, &mut levels, |column, entry| {
            offsets[first + column] = entry.offset;
            cells[column] = (entry.value.unwrap_or_default().into(), entry.kind());
            if entry.has_failed {
                mark_as_unusable(&mut cells[column].0);
            }
        });
        if let Some(twin) = twins.iter().find(|&&[own, other]| cells[own].0.is_empty() && !cells[other].0.is_empty()) {
            let [own, other] = twin.map(|column| &columns.header[column]);
            let message = format!(
                "this object has the key {other} where others have {own}; name the columns with `fields`, which takes \
                 either spelling"
            );
            return Err(Error::Source(Mistake::at(path, file.lines.line(row.offset), message)));
        }
        if columns.has_shared_cells {
            columns
                .cells(row, &mut levels)
                .iter()
                .try_for_each(|cell| builder.push(cell.as_deref().unwrap_or_default()))?;
        } else {
            cells.iter().try_for_each(|(cell, kind)| builder.push_as(cell, *kind))?;
        }
        builder.end_record(file.lines.line(row.offset));
        Ok(())
    })?;
    Ok(builder.finish_as_is().with_places(Places::of_offsets(offsets, Arc::clone(&file.lines))))
}
