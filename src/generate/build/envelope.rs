//! Builds the envelope of one output file, around the records that the file holds.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::{Builder, Produced};
use crate::generate::layout::FrameId;
use crate::generate::template::{ElementId, Role, Segment, Template, Text};
use crate::generate::written::Written;
use crate::generate::{Lineage, Part, RecordDigest};
use crate::model::{NodeKind, Origin, Tree};
use crate::xpath::EvalError;

/// How much of a document is built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Detail {
    /// As [`Self::Ancestors`], without the attributes that hold totals. Those of `xsi` stay, since they pick a record's
    /// type.
    Outline,
    /// Only the elements that have records in them.
    Ancestors,
    #[default]
    Envelope,
    /// The envelope before any record is built, as if their loops wrote every row.
    Predicted,
    /// The records too, in place of placeholders.
    Everything,
}

/// Where a record stands in its file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RecordPosition {
    pub record: u32,
    /// What `position()` and `last()` give in it.
    pub position: u32,
    pub size: u32,
    pub part: u32,
}

impl RecordPosition {
    /// For a record that is in no file.
    pub(crate) fn alone(record: u32) -> Self {
        Self { record, position: 1, size: 1, part: 1 }
    }

    /// `record_positions` are in the order of their records.
    pub(crate) fn of(record: u32, record_positions: &[Self]) -> Self {
        record_positions[record_positions.partition_point(|record_position| record_position.record < record)]
    }
}

/// An element with records in it.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub stub: u32,
    /// It lies in a loop, so an error in it concerns only the rows of that iteration.
    pub is_repeated: bool,
    /// Positions among the records of the part.
    pub records: Range<usize>,
}

#[derive(Default)]
pub(super) struct State {
    pub records: Vec<u32>,
    pub detail: Detail,
    document: u32,
    /// The containers that are open, each with its frame and the records in it that are not yet placed.
    open: Vec<Container>,
    groups: Vec<Group>,
    /// If set, each record is reduced to this digest, and its position is added to `record_positions`.
    digest: Option<RecordDigest>,
    record_positions: Vec<RecordPosition>,
}

struct Container {
    element: ElementId,
    frame: Option<FrameId>,
    records: Range<usize>,
    next: usize,
}

impl State {
    #[inline]
    pub(super) fn holds_records(&self, element: ElementId) -> bool {
        self.open.last().is_some_and(|container| container.element == element && !container.records.is_empty())
    }
}

impl Builder<'_> {
    /// Fills `tree` with the document of `part`, and returns its groups.
    pub(crate) fn document(&mut self, tree: &mut Tree, part: &Part, detail: Detail) -> Vec<Group> {
        self.document_from(self.generator.lineage(), tree, part, detail)
    }

    /// As [`Self::document`], with totals over the rows of another lineage than the generator's.
    pub(crate) fn document_from(
        &mut self,
        lineage: Arc<Lineage>,
        tree: &mut Tree,
        part: &Part,
        detail: Detail,
    ) -> Vec<Group> {
        tree.clear();
        self.reset();
        self.envelope.detail = detail;
        self.start_part(part, lineage);
        for (target, text) in &self.generator.template.prolog {
            tree.add_value(NodeKind::Instruction, *target, text, Origin::UNKNOWN);
        }
        self.envelope.open.push(Container {
            element: ElementId::MAX,
            frame: None,
            records: 0..part.records.len(),
            next: 0,
        });
        self.around_records(tree, Template::ROOT);
        self.end_part();
        std::mem::take(&mut self.envelope.groups)
    }

    /// Builds the document with its records, or with only a digest of each. In that case their build errors are
    /// dropped, and their positions are returned so that they can be built again.
    pub(crate) fn digested(
        &mut self,
        tree: &mut Tree,
        part: &Part,
        digest: Option<RecordDigest>,
    ) -> (Vec<Group>, Vec<RecordPosition>) {
        self.envelope.digest = digest;
        let groups = self.document(tree, part, Detail::Everything);
        self.envelope.digest = None;
        (groups, std::mem::take(&mut self.envelope.record_positions))
    }

    /// Fills in the name of a part's file. `clean` gets the value of each expression. `sample` is a record of its
    /// document, which may be rejected.
    pub(in crate::generate) fn file_name(
        &mut self,
        name: &Text,
        part: &Part,
        sample: Option<u32>,
        clean: fn(&str) -> String,
    ) -> Result<String, EvalError> {
        self.start_part(part, self.generator.lineage());
        let layout = &self.generator.layout;
        let root_iteration = sample.and_then(|record| {
            let outermost = layout.frames_of(record).last().map(|frame| &layout.frames[frame as usize]);
            Some(outermost.unwrap_or(&layout.records[record as usize]))
                .filter(|iteration| iteration.element == Template::ROOT)
        });
        if let Some(iteration) = root_iteration {
            self.scope.enter(iteration.member.clone(), part.document as usize + 1, self.generator.documents.len());
        }
        self.scope.surround(0..part.records.len());
        let mut whole = String::new();
        let mut value = String::new();
        let filled = name.segments.iter().try_for_each(|segment| {
            value.clear();
            let origin = segment.write(&self.scope, &mut value)?;
            match segment {
                Segment::Literal(_) => whole.push_str(&value),
                _ if value.is_empty() => {
                    return Err(
                        EvalError::new("XPTY0004", "a value in the name of the output file is blank").at(origin)
                    );
                }
                _ => whole.push_str(&clean(&value)),
            }
            Ok(())
        });
        let row = self.scope.row().map_or(Origin::UNKNOWN, |row| crate::model::Place::Row(row).into());
        self.end_part();
        filled.map(|()| whole).map_err(|error| error.at(row))
    }

    fn start_part(&mut self, part: &Part, lineage: Arc<Lineage>) {
        self.scope.leave_all();
        self.scope.part = part.number;
        let lineage = (self.envelope.detail != Detail::Predicted).then_some(lineage);
        self.scope.written = Some(Rc::new(Written::new(self.generator, &part.records, lineage)));
        self.envelope.document = part.document;
        self.envelope.records.clone_from(&part.records);
    }

    fn end_part(&mut self) {
        self.scope.written = None;
        self.envelope.open.clear();
        self.envelope.detail = Detail::default();
    }

    /// Writes a record loop, or an element that has one in it, around the next records of the part.
    pub(super) fn around_records(&mut self, tree: &mut Tree, id: ElementId) -> Produced {
        let generator = self.generator;
        let state = &mut self.envelope;
        let element = &generator.template[id];
        let layout = &generator.layout;
        let Some(outer) = state.open.last_mut() else { return Produced::Nothing };
        let element_of = |position: usize| layout.records[state.records[position] as usize].element;
        let start =
            (outer.next..outer.records.end).find(|&position| element_of(position) >= id).unwrap_or(outer.records.end);
        outer.next = (start..outer.records.end)
            .find(|&position| element_of(position) >= element.span.end)
            .unwrap_or(outer.records.end);
        let records = start..outer.next;
        let frame = outer.frame;

        if element.role == Role::Record {
            self.place_records(tree, id, records.clone());
        } else if element.repeat.is_some() {
            let frame_of = |position: usize| {
                layout.frames_of(state.records[position]).find(|&frame| layout.frames[frame as usize].element == id)
            };
            let mut iterations: Vec<(Option<FrameId>, Range<usize>)> = Vec::new();
            for position in records.clone() {
                match iterations.last_mut().filter(|(frame, _)| *frame == frame_of(position)) {
                    Some((_, iteration)) => iteration.end = position + 1,
                    None => iterations.push((frame_of(position), position..position + 1)),
                }
            }
            let size = iterations.len();
            for ((frame, records), position) in iterations.into_iter().zip(1..) {
                let Some(iteration) = frame.map(|frame| &layout.frames[frame as usize]) else { continue };
                let later = self.positions.get(&(id, self.envelope.records[records.start]));
                self.scope.enter(iteration.member.clone(), later.map_or(position, |&later| later as usize), size);
                self.container(tree, id, frame, records);
                self.scope.leave();
            }
        } else {
            return match element.condition.as_ref().map_or(Ok(true), |condition| self.scope.test(condition)) {
                Ok(false) if records.is_empty() => Produced::Nothing,
                Ok(_) => self.container(tree, id, frame, records),
                Err(error) => {
                    self.fail(tree, tree.current(), element, error).max(self.container(tree, id, frame, records))
                }
            };
        }
        if records.is_empty() { Produced::Nothing } else { Produced::Something }
    }

    fn container(&mut self, tree: &mut Tree, id: ElementId, frame: Option<FrameId>, records: Range<usize>) -> Produced {
        let element = &self.generator.template[id];
        // An element that is no loop leaves `$name` as it is, so that its totals cover the loops beside it too.
        let narrows = element.repeat.is_some() || element.parent.is_none();
        if narrows {
            self.scope.surround(records.clone());
        }
        self.envelope.open.push(Container { element: id, frame, records: records.clone(), next: records.start });
        let (node, result) = if matches!(self.envelope.detail, Detail::Outline | Detail::Ancestors) {
            self.outline_container(tree, id)
        } else {
            self.instance(tree, id)
        };
        self.envelope.open.pop();
        if narrows {
            self.scope.leave();
        }
        let Role::Container(nth) = element.role else { return result };
        if records.is_empty() {
            return result;
        }
        // The same element of the same frame has the same number in every tree.
        let stub = 1 + frame.map_or(0, |frame| frame + 1) * self.generator.containers + nth;
        tree.mark_stub(node, stub);
        self.envelope.groups.push(Group { stub, is_repeated: frame.is_some(), records });
        Produced::Something
    }

    fn outline_container(&mut self, tree: &mut Tree, id: ElementId) -> (crate::model::NodeId, Produced) {
        let template = &self.generator.template;
        let started = self.start_tag(tree, &template[id]);
        for child in template[id].children().filter(|&child| template[child].role != Role::Plain) {
            self.around_records(tree, child);
        }
        tree.close();
        started
    }

    fn place_records(&mut self, tree: &mut Tree, id: ElementId, records: Range<usize>) {
        let name = self.generator.template[id].name;
        let part = self.scope.part;
        let (first, size) = match id {
            Template::ROOT => (self.envelope.document + 1, self.generator.documents.len() as u32),
            _ => (1, records.len() as u32),
        };
        // Inside a record, `$name` is not narrowed to what is written.
        let written = self.scope.written.take();
        for (at, position) in records.zip(first..) {
            let record = self.envelope.records[at];
            if self.envelope.detail == Detail::Everything {
                let position = self.positions.get(&(id, record)).copied().unwrap_or(position);
                let record_position = RecordPosition { record, position, size, part };
                let build_errors = self.build_errors.len();
                let omissions = self.omissions.len();
                let node = self.record_in_scope(tree, record_position);
                if let Some(digest) = &mut self.envelope.digest {
                    digest.reduce(tree, node);
                    self.build_errors.truncate(build_errors);
                    self.omissions.truncate(omissions);
                    self.envelope.record_positions.push(record_position);
                }
            } else {
                tree.add_placeholder(name, record..record + 1);
            }
        }
        self.scope.written = written;
    }
}
