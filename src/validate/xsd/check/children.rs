//! Reports what is wrong with the order of an element's children, and says how to validate them all the same.

use super::subject::Subject;
use crate::model::{Name, NodeId, ValidationResults, Violation};
use crate::validate::xsd::content::{Change, Matched, Misplacement, Parent, Routes, Run, State, diagnose, repair};

/// A child in the repaired order.
pub(super) enum Placed {
    Child(NodeId, Matched),
    /// A child that is missing.
    Filler(Name),
    /// A child that has no place here, with what would take it at another.
    Dropped(NodeId, Matched),
}

#[cold]
pub(super) fn repaired_children(subject: Subject<'_>, routes: &mut Routes, out: &mut ValidationResults) -> Vec<Placed> {
    let Subject { schema, tree, node, typed } = subject;
    let automaton = schema.automaton(typed.type_id);
    let children: Vec<NodeId> = tree.child_elements(node).collect();
    let ranges: Vec<&[NodeId]> = children.chunk_by(|&one, &other| tree.name(one) == tree.name(other)).collect();
    let run = |range: &&[NodeId]| Run {
        name: tree.name(range[0]),
        count: range.len() as u32,
        droppable: tree.record(range[0]).is_some(),
    };
    let runs: Vec<Run> = ranges.iter().map(run).collect();
    let changes = repair(automaton, routes, &mut State::start(), &runs, true);
    let parent = Parent { model: &schema.model, automaton, name: tree.name(node) };
    for misplaced in diagnose(parent, routes, &runs, &changes) {
        let range = misplaced.index_in_run.start as usize..misplaced.index_in_run.end as usize;
        let nodes = if misplaced.kind == Misplacement::Unexpected { &ranges[misplaced.run][range] } else { &[node] };
        let violation = |&at: &NodeId| Violation {
            missing: misplaced.missing.clone(),
            ..subject.violation(at, misplaced.wording.clone(), None)
        };
        out.violations.extend(nodes.iter().map(violation));
    }

    let mut placed = Vec::new();
    let (mut state, mut changes) = (State::start(), changes.iter().peekable());
    let places = ranges
        .iter()
        .enumerate()
        .flat_map(|(run, range)| (0..).zip(*range).map(move |(at, &child)| ((run, at), Some(child))));
    for (place, child) in places.chain([((runs.len(), 0), None)]) {
        let is_here =
            |change: &&Change| matches!(change, &&Change::Insert { run, before, .. } if (run, before) == place);
        if let Some(Change::Insert { route: Some(route), .. }) = changes.next_if(is_here) {
            for filler in route.iter() {
                automaton.step(&mut state, filler.name);
                placed.push(Placed::Filler(filler.name));
            }
        }
        let Some(child) = child else { break };
        match changes.peek() {
            Some(Change::Drop { run, children, .. }) if *run == place.0 && children.contains(&place.1) => {
                changes.next_if(|_| place.1 + 1 == children.end);
                if let Ok(Some(matched)) = schema.match_by_name(typed.type_id, tree.name(child)) {
                    placed.push(Placed::Dropped(child, matched));
                }
            }
            _ => {
                placed.extend(automaton.step(&mut state, tree.name(child)).map(|matched| Placed::Child(child, matched)))
            }
        }
    }
    placed
}
