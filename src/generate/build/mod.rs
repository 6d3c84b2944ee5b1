//! Builds the trees of records and envelopes from the template.
//!
//! Nothing is validated here. A node that cannot be built gives a [`BuildError`], and the tree stays well-formed.

mod alone;
mod blanks;
mod envelope;
mod totals_row;
mod values;

use hashbrown::HashMap;

use super::rows::{Member, Scope, wording_of};
use super::template::{Content, Element, ElementId, Role};
use super::{Generator, WrittenRow, iterations};
use crate::model::{Name, NodeId, Origin, Place, RowId, Tree, Wording};
use crate::validate::xsd::Slot;
use crate::xpath::EvalError;
pub(crate) use envelope::{Detail, Group, RecordPosition};

/// Why a node could not be built as the template says.
#[derive(Debug, Clone)]
pub(crate) struct BuildError {
    pub node: NodeId,
    pub origin: Origin,
    pub kind: BuildErrorKind,
}

#[derive(Debug, Clone)]
pub(crate) enum BuildErrorKind {
    /// The XSD requires the node, and its value is blank.
    Required,
    /// The node's value could not be made, so its text means nothing.
    Unbuilt { rule: &'static str, wording: Wording, value: Option<String> },
    /// A total in the envelope failed on the rows of this record.
    InRecord { record: u32, wording: Wording, value: Option<String> },
}

/// A blank that was left out, so that a finding about its absence can still name its cell.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Omission {
    pub parent: NodeId,
    pub name: Name,
    pub origin: Origin,
}

/// What the expressions, loops and conditions in some content produced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Produced {
    /// The content has none of them.
    Fixed,
    Nothing,
    Something,
}

/// Builds trees from the template. Each thread has one, and reuses its buffers.
pub(crate) struct Builder<'g> {
    generator: &'g Generator<'g>,
    scope: Scope<'g>,
    /// The errors since the last [`Self::reset`].
    pub build_errors: Vec<BuildError>,
    pub omissions: Vec<Omission>,
    pub written: Vec<WrittenRow>,
    /// The record that is being built.
    record: Option<u32>,
    /// The positions of iterations that follow those of an existing document, by loop and first record.
    pub positions: HashMap<(ElementId, u32), u32>,
    text: String,
    /// The errors in `text`, kept here until it has a node.
    text_errors: Vec<(Origin, BuildErrorKind)>,
    spare_lists: Vec<Vec<Member>>,
    /// Blank elements whose siblings will decide whether they stay, innermost last.
    undecided: Vec<NodeId>,
    decisions: HashMap<(ElementId, Vec<Slot>), Vec<bool>>,
    envelope: envelope::State,
}

impl<'g> Builder<'g> {
    pub(crate) fn new(generator: &'g Generator<'g>) -> Self {
        let scope = Scope::new(&generator.sources, generator.now);
        Self {
            generator,
            scope,
            build_errors: Vec::new(),
            omissions: Vec::new(),
            written: Vec::new(),
            record: None,
            positions: HashMap::new(),
            text: String::new(),
            text_errors: Vec::new(),
            spare_lists: Vec::new(),
            undecided: Vec::new(),
            decisions: HashMap::new(),
            envelope: envelope::State::default(),
        }
    }

    /// Clears what was collected for the last tree. Call it before building a new one.
    pub(crate) fn reset(&mut self) {
        self.build_errors.clear();
        self.omissions.clear();
        self.written.clear();
    }

    /// Adds a record to the open element of `tree`.
    pub(crate) fn record(&mut self, tree: &mut Tree, record_position: RecordPosition) -> NodeId {
        let layout = &self.generator.layout;
        self.scope.leave_all();
        self.scope.part = record_position.part;
        layout.enter_frames(record_position.record, &mut self.scope);
        self.record_in_scope(tree, record_position)
    }

    fn record_in_scope(&mut self, tree: &mut Tree, record_position: RecordPosition) -> NodeId {
        let iteration = &self.generator.layout.records[record_position.record as usize];
        self.record = Some(record_position.record);
        let (node, _) = self.iteration(
            tree,
            iteration.element,
            iteration.member.clone(),
            record_position.position as usize,
            record_position.size as usize,
        );
        self.record = None;
        tree.mark_record(node, record_position.record);
        node
    }

    /// Writes an element of the template as often as it repeats, or not at all.
    fn element(&mut self, tree: &mut Tree, id: ElementId) -> Produced {
        let element = &self.generator.template[id];
        if element.role != Role::Plain {
            return self.around_records(tree, id);
        }
        let Some(repeat) = &element.repeat else {
            return match &element.condition {
                None => self.instance(tree, id).1,
                Some(condition) => match self.scope.test(condition) {
                    Ok(true) => given(self.instance(tree, id).1),
                    Ok(false) => Produced::Nothing,
                    Err(error) => self.fail(tree, tree.current(), element, error),
                },
            };
        };
        let mut members = self.spare_lists.pop().unwrap_or_default();
        let mut result = match iterations::members(&self.scope, repeat, &mut members) {
            Ok(()) => Produced::Nothing,
            Err(error) => self.fail(tree, tree.current(), element, error),
        };
        for member_error in iterations::arrange(&mut self.scope, element, repeat, &mut members) {
            let row = member_error.member.first_row().map_or(Origin::UNKNOWN, |row| Place::Row(row).into());
            result = self.fail(tree, tree.current(), element, member_error.error.at(row));
        }
        let size = members.len();
        for (member, position) in members.drain(..).zip(1..) {
            if repeat.writes_rows
                && let Some((source, rows)) = member.rows()
            {
                let record = self.record;
                self.written.extend(rows.iter().map(|&row| WrittenRow { record, row: RowId { source, row } }));
            }
            result = result.max(given(self.iteration(tree, id, member, position, size).1));
        }
        self.spare_lists.push(members);
        result
    }

    fn iteration(
        &mut self,
        tree: &mut Tree,
        id: ElementId,
        member: Member,
        position: usize,
        size: usize,
    ) -> (NodeId, Produced) {
        let repeat = self.generator.template[id].repeat.as_ref().filter(|repeat| !repeat.read_once.is_empty());
        let differences =
            repeat.map(|repeat| iterations::differences(&self.scope, repeat, &member)).unwrap_or_default();
        let parent = tree.current();
        let totals = self.totals_row_in(id, &member);
        self.scope.enter(member, position, size);
        let (node, result) = self.instance(tree, id);
        self.scope.leave();
        let is_record = self.generator.template[id].role == Role::Record;
        let result = if differences.is_empty() && totals.is_none() { result } else { Produced::Something };
        let differences = differences.into_iter().map(|difference| (difference.origin, difference.wording));
        for (origin, wording) in differences.chain(totals) {
            let kind = BuildErrorKind::Unbuilt { rule: "source", wording, value: None };
            self.build_errors.push(BuildError { node: if is_record { node } else { parent }, origin, kind });
        }
        (node, result)
    }

    /// Writes an element once. The node is gone again if it was blank and could be left out.
    fn instance(&mut self, tree: &mut Tree, id: ElementId) -> (NodeId, Produced) {
        let element = &self.generator.template[id];
        let marks = blanks::Marks {
            build_errors: self.build_errors.len(),
            omissions: self.omissions.len(),
            undecided: self.undecided.len(),
        };
        let (node, of_attributes) = self.start_tag(tree, element);
        let mut of_content = Produced::Fixed;
        for content in &element.content {
            of_content = of_content.max(match content {
                Content::Text(text) => self.content_text(tree, element, text),
                Content::Element(child) => self.element(tree, *child),
            });
        }
        let result = if of_content == Produced::Nothing && element.is_value() {
            of_content
        } else {
            of_content.max(of_attributes)
        };
        if result == Produced::Nothing
            && element.role != Role::Record
            && element.parent.is_some()
            && !self.envelope.holds_records(id)
        {
            self.blank(tree, id, node, marks);
        } else {
            self.close(tree, id, marks.undecided);
        }
        (node, result)
    }

    fn origin_of(&self, element: &Element<'_>) -> Origin {
        self.scope.row().map_or(Place::TemplateLine(element.line.0), Place::Row).into()
    }

    #[cold]
    fn fail(&mut self, tree: &Tree, node: NodeId, element: &Element<'_>, error: EvalError) -> Produced {
        let fallback = if node == tree.current() { self.origin_of(element) } else { tree.origin(node) };
        let (origin, wording, value) = described(error.at(fallback));
        self.build_errors.push(BuildError {
            node,
            origin,
            kind: BuildErrorKind::Unbuilt { rule: "source", wording, value },
        });
        Produced::Something
    }
}

/// A repeat or a condition counts as a value, also when what it writes is fixed.
fn given(result: Produced) -> Produced {
    if result == Produced::Fixed { Produced::Something } else { result }
}

fn described(error: EvalError) -> (Origin, Wording, Option<String>) {
    match error {
        EvalError::Failure(failure) => (failure.origin, wording_of(&failure), failure.value),
        other => (Origin::UNKNOWN, Wording::whole(other.into_message()), None),
    }
}
