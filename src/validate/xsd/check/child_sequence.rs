//! Judges the order of an element's children when they come in slices, in memory that does not grow.
//!
//! The model judges. If it finds nothing wrong, libxml2 confirms that on the same sequence with its loops cut.

use super::cursor::{Way, way_to};
use super::subject::unfit_children;
use super::walk::Validator;
use crate::model::{Name, NodeId, Tree, Wording};
use crate::validate::xsd::content::{Automaton, Misplaced, Misplacement, Parent, Run, State, diagnose, repair};
use crate::validate::xsd::schema::{Schema, Standing};

/// A sequence that is longer than this even without its loops is left to the model alone.
const MAX_TRACE: usize = 2048;

/// An element whose children are judged apart from it.
pub(crate) struct ChildSequence<'s> {
    schema: &'s Schema,
    /// Empty if the children are not judged: a wildcard skips them, or the element itself is at fault.
    way: Way,
    state: State,
    /// The children so far without loops, each with the state after it; `None` once there is nothing to confirm.
    trace: Option<Vec<(Name, State)>>,
}

impl<'s> ChildSequence<'s> {
    /// [`Validator::check_stub`] must judge the same element, and tells whether it can be a stub at all.
    pub(crate) fn open(schema: &'s Schema, tree: &Tree, node: NodeId) -> Self {
        let way = match schema.locate(tree, node) {
            Ok((Standing::Typed(_), ancestry)) => way_to(schema, tree, ancestry.into_iter().rev()),
            _ => Way::new(),
        };
        Self { schema, way, state: State::start(), trace: Some(Vec::new()) }
    }

    /// Whether text other than white space may stand among the children.
    pub(crate) fn allows_text(&self) -> bool {
        let own_type = self.way.last().map(|level| &self.schema.model[level.typed.type_id]);
        own_type.is_none_or(|own_type| own_type.is_mixed || own_type.simple.is_some())
    }

    /// Judges the next children. Only these can be called unexpected, so the last slice should not be empty.
    pub(crate) fn feed(&mut self, validator: &mut Validator<'_>, runs: &[Run], last: bool) -> Vec<Misplaced> {
        let Some(level) = self.way.last() else { return Vec::new() };
        let (automaton, leader) = (self.schema.automaton(level.typed.type_id), &mut validator.leader);
        let changes = repair(automaton, &mut leader.routes, &mut self.state, runs, last);
        if !changes.is_empty() {
            self.trace = None;
            return diagnose(
                Parent { model: &self.schema.model, automaton, name: level.name },
                &mut leader.routes,
                runs,
                &changes,
            );
        }
        self.trace = self
            .trace
            .take()
            .and_then(|trace| runs.iter().try_fold(trace, |trace, run| extended(automaton, trace, run)));
        let children = self.trace.take_if(|_| last).map(|trace| trace.into_iter().map(|(name, _)| name));
        if children.is_none_or(|children| leader.confirms(&self.way, children.collect())) {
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
