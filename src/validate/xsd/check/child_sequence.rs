//! Validates the order of an element's children when they come in chunks, in memory that does not grow.
//!
//! The model validates. If it finds nothing wrong in XSD 1.0, libxml2 confirms that on the same sequence with its loops cut.

use super::cursor::{AncestorPath, path_to};
use super::subject::unfit_children;
use super::validator::Validator;
use crate::model::{Name, NodeId, Tree, Wording};
use crate::validate::xsd::content::{Automaton, Misplaced, Misplacement, Parent, Run, State, diagnose, repair};
use crate::validate::xsd::schema::{Assignment, Schema};

/// A sequence that is longer than this even without its loops is left to the model alone.
const MAX_TRACE: usize = 2048;

/// An element whose children are validated apart from it.
pub(crate) struct ChildSequence<'s> {
    schema: &'s Schema,
    /// Empty if the children are not validated: a wildcard skips them, or the element itself is at fault.
    path: AncestorPath,
    state: State,
    /// The children so far without loops, each with the state after it; `None` once there is nothing to confirm.
    trace: Option<Vec<(Name, State)>>,
}

impl<'s> ChildSequence<'s> {
    /// [`Validator::check_stub`] must validate the same element, and tells whether it can be a stub at all.
    pub(crate) fn open(schema: &'s Schema, tree: &Tree, node: NodeId) -> Self {
        let path = match schema.locate(tree, node) {
            Ok((Assignment::Typed(_), ancestry)) => path_to(schema, tree, ancestry.into_iter().rev()),
            _ => AncestorPath::new(),
        };
        Self { schema, path, state: State::start(), trace: schema.compiled.is_some().then(Vec::new) }
    }

    /// Whether text other than white space may stand among the children.
    pub(crate) fn allows_text(&self) -> bool {
        let own_type = self.path.last().map(|level| &self.schema.model[level.typed.type_id]);
        own_type.is_none_or(|own_type| own_type.is_mixed || own_type.simple.is_some())
    }

    /// Validates the next children. Only these can be called unexpected, so the last chunk should not be empty.
    pub(crate) fn feed(&mut self, validator: &mut Validator<'_>, runs: &[Run], last: bool) -> Vec<Misplaced> {
        let Some(level) = self.path.last() else { return Vec::new() };
        let automaton = self.schema.automaton(level.typed.type_id);
        let changes = repair(automaton, &mut validator.workspace.routes, &mut self.state, runs, last);
        if !changes.is_empty() {
            self.trace = None;
            return diagnose(
                Parent { model: &self.schema.model, automaton, name: level.name },
                &mut validator.workspace.routes,
                runs,
                &changes,
            );
        }
        self.trace = self
            .trace
            .take()
            .and_then(|trace| runs.iter().try_fold(trace, |trace, run| extended(automaton, trace, run)));
        let children = self.trace.take_if(|_| last).map(|trace| trace.into_iter().map(|(name, _)| name));
        if children
            .zip(validator.cursor.as_mut())
            .is_none_or(|(children, cursor)| cursor.confirms(&self.path, children.collect()))
        {
            return Vec::new();
        }
        let (run, kind) = (runs.len(), Misplacement::MissingAtEnd);
        vec![Misplaced {
            run,
            index_in_run: 0..0,
            kind,
            wording: Wording::whole(unfit_children(level.name)),
            missing: None,
        }]
    }
}

/// Adds a run. Where an earlier state allows all that the new one does, the children in between are a loop.
fn extended(automaton: &Automaton, mut trace: Vec<(Name, State)>, run: &Run) -> Option<Vec<(Name, State)>> {
    for _ in 0..run.count {
        let (mut state, length) = (trace.last().map_or_else(State::start, |(_, state)| state.clone()), trace.len());
        automaton.step(&mut state, run.name).filter(|_| length < MAX_TRACE)?;
        match trace.iter().rposition(|(_, earlier)| automaton.covers(earlier, &state)) {
            Some(earlier) if earlier + 1 == length => break,
            Some(earlier) => trace.truncate(earlier + 1),
            None => trace.push((run.name, state)),
        }
    }
    Some(trace)
}
