//! Reads one file, and makes the rows of all its tables on all workers.
//!
//! It holds no more of the file than the fields need: first a chunk at a time; then chunks with the named children of
//! their large ancestors; at last the whole document.

use std::ops::Range;

use hashbrown::HashSet;

use super::mapping::{Made, Mapping, Tray, UNKNOWN_PREFIX};
use crate::engine::judge::Reach;
use crate::engine::note::Note;
use crate::error::Error;
use crate::input::xml::{self, Anywhere, Chunk, Nodes, Outline, Workers, XmlFile, start_of};
use crate::libxml::Stop;
use crate::model::message::Message;
use crate::model::{NodeId, Tree};
use crate::output::{RowEncoder, Spool};
use crate::xpath::{Env, EvalError, Focus};

/// Rows go to the spool in runs of about this size.
const RUN_BYTES: usize = 1 << 20;

/// A table as one file fills it.
pub(in crate::job) struct Loop<'a> {
    pub mapping: &'a Mapping,
    /// Without one, rows are packed.
    pub encoder: Option<&'a RowEncoder>,
    /// Says which rows to make, by where they start. Without it, all are made.
    pub only: Option<&'a (dyn Fn(u64) -> bool + Sync)>,
}

/// What a file gave for one table.
#[derive(Default)]
pub(in crate::job) struct Crop {
    /// Where the sound rows are in the spool.
    pub extents: Vec<Range<u64>>,
    pub sound: u64,
    pub skipped: u64,
    /// Each is packed, and has the notes that say why.
    pub faulty: Vec<(Vec<u8>, Vec<Note>)>,
    /// By field: some row has a value for it.
    pub is_filled: Vec<bool>,
}

impl Crop {
    pub(in crate::job) fn matched(&self) -> u64 {
        self.sound + self.skipped + self.faulty.len() as u64
    }

    fn append(&mut self, later: Self) {
        self.extents.extend(later.extents);
        self.sound += later.sound;
        self.skipped += later.skipped;
        self.faulty.extend(later.faulty);
        self.is_filled.resize(later.is_filled.len(), false);
        self.is_filled.iter_mut().zip(later.is_filled).for_each(|(known, later)| *known |= later);
    }
}

/// Why a file gave no rows.
pub(in crate::job) enum Failure {
    /// [`Stop::Halted`] stands for a chunk that was not enough.
    Stopped(Stop),
    /// A path fails on the file as a whole.
    Refused(Message),
    Error(Error),
}

impl From<EvalError> for Failure {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::OutOfReach => Self::Stopped(Stop::Halted),
            EvalError::Failure(failure) if failure.code == UNKNOWN_PREFIX => {
                Self::Refused(failure.message + " or with --namespace")
            }
            EvalError::Failure(failure) => Self::Refused(failure.message),
        }
    }
}

pub(in crate::job) struct Reaper<'a> {
    pub loops: &'a [Loop<'a>],
    pub spool: &'a Spool,
    pub jobs: usize,
    /// Hears of each stretch of bytes that is read.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

impl Reaper<'_> {
    /// A crop for each loop.
    pub(in crate::job) fn harvest(&self, file: &XmlFile) -> Result<Vec<Crop>, Failure> {
        let mut names = HashSet::new();
        let streams = self.loops.iter().all(|each| each.mapping.add_wanted_names(&mut names));
        let may_be_row = |tree: &Tree, node| self.loops.iter().any(|each| each.mapping.may_be_row(tree, node));
        for reach in [Reach::Ancestors, Reach::Envelope].into_iter().filter(|_| streams) {
            let outline = (reach == Reach::Envelope).then(|| xml::read_outline(file, &may_be_row, &names));
            match self.read(file, &may_be_row, outline.transpose().map_err(Failure::Stopped)?.as_ref()) {
                Err(Failure::Stopped(Stop::Halted)) => {}
                result => return result,
            }
        }
        self.read(file, &|_, _| true, None)
    }

    fn read(
        &self,
        file: &XmlFile,
        stays_whole: &dyn Fn(&Tree, NodeId) -> bool,
        outline: Option<&Outline>,
    ) -> Result<Vec<Crop>, Failure> {
        let work = |bytes: &mut Vec<u8>, chunk: &Chunk| -> Result<Vec<Crop>, Failure> {
            self.loops.iter().map(|each| self.crop(each, chunk, bytes)).collect()
        };
        let workers = Workers { jobs: self.jobs, own: &mut Vec::new(), new: &Vec::new, work: &work };
        let nodes = Nodes::for_expressions(self.loops.iter().any(|each| each.mapping.sees_text_nodes()));
        let mut crops: Vec<Crop> = self.loops.iter().map(|_| Crop::default()).collect();
        let mut failure = None;
        let read =
            xml::read_chunks(file, &mut Anywhere::new(stays_whole, outline, nodes), workers, |_, chunk, later| {
                (self.advance)(chunk.bytes_read);
                let later = later.map_err(|first| {
                    failure = Some(first);
                    Stop::Halted
                })?;
                crops.iter_mut().zip(later).for_each(|(crop, later)| crop.append(later));
                Ok(())
            });
        read.map(|()| crops).map_err(|stop| failure.unwrap_or(Failure::Stopped(stop)))
    }

    fn crop(&self, each: &Loop<'_>, chunk: &Chunk, bytes: &mut Vec<u8>) -> Result<Crop, Failure> {
        let &Loop { mapping, encoder, only } = each;
        let (env, mut items) = (Env::new(&chunk.tree, mapping.now()), Vec::new());
        let (mut crop, mut is_filled) = (Crop::default(), vec![false; mapping.width()]);
        let elements = mapping.elements(&env, &chunk.copies)?;
        bytes.clear();
        let mut tray = Tray { encoder, bytes, is_filled: &mut is_filled };
        for (&node, position) in elements.iter().zip(1..) {
            if only.is_some_and(|is_wanted| !is_wanted(start_of(&chunk.tree, node))) {
                continue;
            }
            let focus = Focus { position, size: elements.len(), ..Focus::node(node) };
            match mapping.make(&env, (node, &focus), &mut items, &mut tray)? {
                Made::Row => crop.sound += 1,
                Made::Skipped => crop.skipped += 1,
                Made::Faulty(packed, notes) => crop.faulty.push((packed, notes)),
            }
            if tray.bytes.len() >= RUN_BYTES {
                crop.extents.extend(self.spool.add(tray.bytes).map_err(Failure::Error)?);
                tray.bytes.clear();
            }
        }
        crop.extents.extend(self.spool.add(tray.bytes).map_err(Failure::Error)?);
        Ok(Crop { is_filled, ..crop })
    }
}
