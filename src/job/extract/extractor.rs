//! Reads one file, and makes the rows of all its tables on all workers.
//!
//! It holds no more of the file than the fields need. It first tries a chunk at a time, then chunks together with the
//! named children of their ancestors, and last the whole document.

use std::ops::Range;

use hashbrown::HashSet;

use super::failure::Failure;
use super::key_paths::KeyPaths;
use super::links::LinkedFile;
use super::mapping::{Mapping, RowBuffer, RowOutcome};
use super::packed::{Row, rows};
use crate::engine::pending::PendingFinding;
use crate::engine::validation::ContextLevel;
use crate::error::Error;
use crate::input::xml::{self, Anywhere, Chunk, Nodes, Outline, Workers, XmlFile, start_of};
use crate::libxml::Stop;
use crate::model::{NodeId, Tree};
use crate::output::{RowEncoder, Spool};
use crate::xpath::{Env, Focus, is_ncname};

/// Rows go to the spool in runs of about this size.
const RUN_BYTES: usize = 1 << 20;

/// What to extract for one table.
pub(in crate::job) struct Loop<'a> {
    pub mapping: &'a Mapping,
    /// Without an encoder, rows are packed.
    pub encoder: Option<&'a RowEncoder>,
    /// Says which rows to make, by where they start. Without it, all are made.
    pub only: Option<&'a (dyn Fn(u64) -> bool + Sync)>,
}

/// What a file gave for one table.
#[derive(Default)]
pub(in crate::job) struct ExtractedRows {
    /// Where the valid rows are in the spool.
    pub extents: Vec<Range<u64>>,
    pub valid: u64,
    pub skipped: u64,
    /// Where the skipped rows start. They are kept only where rows have links.
    pub skipped_offsets: Vec<u64>,
    /// The rows that are skipped with their `_parent`, packed.
    pub skipped_children: Vec<u8>,
    /// The invalid rows, each packed and with the findings that say why.
    pub invalid: Vec<(Vec<u8>, Vec<PendingFinding>)>,
    /// For each field, whether any row has a value for it.
    pub is_filled: Vec<bool>,
    /// It is kept only for JSON whose record path is a single key.
    key_paths: KeyPaths,
}

impl ExtractedRows {
    pub(in crate::job) fn matched(&self) -> u64 {
        self.valid + self.skipped + self.invalid.len() as u64
    }

    fn append(&mut self, later: Self) {
        self.extents.extend(later.extents);
        self.valid += later.valid;
        self.skipped += later.skipped;
        self.skipped_offsets.extend(later.skipped_offsets);
        self.key_paths.append(&later.key_paths);
        self.invalid.extend(later.invalid);
        self.is_filled.resize(later.is_filled.len(), false);
        for (known, later) in self.is_filled.iter_mut().zip(later.is_filled) {
            *known |= later;
        }
    }
}

/// Replaces each packed row in `extents` by what `edit` adds to the bytes that it is given.
pub(in crate::job) fn edit_rows(
    extents: &mut Vec<Range<u64>>,
    spool: &Spool,
    mut edit: impl FnMut(Row<'_>, &mut Vec<u8>),
) -> Result<(), Error> {
    let mut edited = Vec::new();
    for extent in std::mem::take(extents) {
        spool.read([&extent], |bytes| {
            edited.clear();
            for row in rows(bytes) {
                edit(row, &mut edited);
            }
            extents.extend(if edited == bytes { Some(extent.clone()) } else { spool.add(&edited)? });
            Ok(())
        })?;
    }
    Ok(())
}

pub(in crate::job) struct Extractor<'a> {
    pub loops: &'a [Loop<'a>],
    pub spool: &'a Spool,
    pub jobs: usize,
    /// Called with the number of bytes in each chunk that is read.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

impl Extractor<'_> {
    /// Returns the rows of each loop.
    pub(in crate::job) fn extract_rows(&self, file: &XmlFile) -> Result<Vec<ExtractedRows>, Failure> {
        let mut names = HashSet::new();
        let streams = self.loops.iter().all(|each| each.mapping.add_wanted_names(&mut names));
        let may_be_row = |tree: &Tree, node| self.loops.iter().any(|each| each.mapping.may_be_row(tree, node));
        let linked = LinkedFile::of(file, self.loops)?;
        let linked = linked.as_ref();
        if !streams {
            return self.read(file, linked, &|_, _| true, None);
        }
        for context_level in [ContextLevel::Ancestors, ContextLevel::Envelope] {
            let outline =
                (context_level == ContextLevel::Envelope).then(|| xml::read_outline(file, &may_be_row, &names));
            match self.read(file, linked, &may_be_row, outline.transpose().map_err(Failure::Stopped)?.as_ref()) {
                Err(Failure::Stopped(Stop::Halted)) => {}
                result => return result,
            }
        }
        self.read(file, linked, &|_, _| true, None)
    }

    fn read(
        &self,
        file: &XmlFile,
        linked: Option<&LinkedFile>,
        stays_whole: &dyn Fn(&Tree, NodeId) -> bool,
        outline: Option<&Outline>,
    ) -> Result<Vec<ExtractedRows>, Failure> {
        let work = |bytes: &mut Vec<u8>, chunk: &Chunk| -> Result<Vec<ExtractedRows>, Failure> {
            self.loops.iter().map(|each| self.rows_in_chunk(each, file, linked, chunk, bytes)).collect()
        };
        let workers = Workers { jobs: self.jobs, own: &mut Vec::new(), new: &Vec::new, work: &work };
        let nodes = Nodes::for_expressions(self.loops.iter().any(|each| each.mapping.sees_text_nodes()));
        let mut extracted_tables: Vec<ExtractedRows> = self.loops.iter().map(|_| ExtractedRows::default()).collect();
        let mut failure = None;
        let read =
            xml::read_chunks(file, &mut Anywhere::new(stays_whole, outline, nodes), workers, |_, chunk, later| {
                (self.advance)(chunk.bytes_read);
                let later = later.map_err(|first| {
                    failure = Some(first);
                    Stop::Halted
                })?;
                for (extracted, later) in extracted_tables.iter_mut().zip(later) {
                    extracted.append(later);
                }
                Ok(())
            });
        read.map_err(|stop| failure.unwrap_or(Failure::Stopped(stop)))?;
        match extracted_tables.iter().find_map(|extracted| extracted.key_paths.conflict()) {
            Some(conflict) => Err(Failure::Refused(conflict)),
            None => Ok(extracted_tables),
        }
    }

    fn rows_in_chunk(
        &self,
        each: &Loop<'_>,
        file: &XmlFile,
        linked: Option<&LinkedFile>,
        chunk: &Chunk,
        bytes: &mut Vec<u8>,
    ) -> Result<ExtractedRows, Failure> {
        let &Loop { mapping, encoder, only } = each;
        let env = Env::new(&chunk.tree, mapping.now());
        let mut items = Vec::new();
        let mut extracted = ExtractedRows::default();
        let mut is_filled = vec![false; mapping.width()];
        let elements = mapping.elements(&env, &chunk.copies)?;
        if file.json.is_some() && is_ncname(mapping.record_text().trim()) {
            for &element in &elements {
                extracted.key_paths.add(&chunk.tree, element);
            }
        }
        bytes.clear();
        let mut buffer = RowBuffer { encoder, bytes, is_filled: &mut is_filled, linked };
        for (&node, position) in elements.iter().zip(1..) {
            if only.is_some_and(|is_wanted| !is_wanted(start_of(&chunk.tree, node))) {
                continue;
            }
            let focus = Focus { position, size: elements.len(), ..Focus::node(node) };
            match mapping.make(&env, node, &focus, &mut items, &mut buffer)? {
                RowOutcome::Row => extracted.valid += 1,
                RowOutcome::Skipped => {
                    extracted.skipped += 1;
                    extracted.skipped_offsets.extend(linked.map(|_| start_of(&chunk.tree, node)));
                }
                RowOutcome::Invalid(packed, findings) => extracted.invalid.push((packed, findings)),
            }
            if buffer.bytes.len() >= RUN_BYTES {
                extracted.extents.extend(self.spool.add(buffer.bytes).map_err(Failure::Error)?);
                buffer.bytes.clear();
            }
        }
        extracted.extents.extend(self.spool.add(buffer.bytes).map_err(Failure::Error)?);
        Ok(ExtractedRows { is_filled, ..extracted })
    }
}
