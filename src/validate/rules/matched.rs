//! Finds the rules and paths that matched nothing. With no XSD to hold paths against, that is the only sign of a misspelled one.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::probe::Sighting;
use super::rule::{Rule, RuleState};
use super::{Division, Rules};
use crate::model::{NodeId, Tree};
use crate::xpath::{Env, Now};

/// How far each rule ever got. The default is that of a run with no data.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matched(Vec<(Reached, Vec<Sighting>)>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reached {
    #[default]
    Nothing,
    Context,
    Field,
}

impl Matched {
    pub(super) fn of(states: &[RuleState]) -> Self {
        let reached = |state: &RuleState| match (state.has_run, state.has_field_matched) {
            (_, true) => Reached::Field,
            (true, _) => Reached::Context,
            _ => Reached::Nothing,
        };
        Self(states.iter().map(|state| (reached(state), state.sightings.clone())).collect())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Default::default);
        for ((reached, sightings), (their_reached, theirs)) in self.0.iter_mut().zip(&other.0) {
            *reached = (*reached).max(*their_reached);
            sightings.resize(sightings.len().max(theirs.len()), Sighting::Unknown);
            sightings.iter_mut().zip(theirs).for_each(|(own, &their)| *own = their.max(*own));
        }
    }
}

/// A rule that checked nothing, or has a path that never matched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Unmatched<'r> {
    pub id: &'r Arc<str>,
    pub file: &'r Path,
    pub line: u64,
    pub message: String,
}

impl Rules {
    /// Looks in `tree` for the paths that are neither declared nor met so far.
    pub(super) fn look_for_paths(&self, states: &mut [RuleState], tree: &Tree, now: Now, division: Division) {
        for (rule, state) in self.rules.iter().zip(states) {
            let mut contexts = None;
            for (probe, sighting) in rule.probes.iter().zip(&mut state.sightings) {
                if *sighting != Sighting::Met && !probe.is_declared.load(Ordering::Relaxed) {
                    let contexts = contexts.get_or_insert_with(|| self.contexts(rule, &Env::new(tree, now), division));
                    *sighting = probe.look(tree, contexts).max(*sighting);
                }
            }
        }
    }

    fn contexts(&self, rule: &Rule, env: &Env<'_>, division: Division) -> Vec<NodeId> {
        let nodes = env.tree.subtree(NodeId::DOCUMENT);
        match rule.common.context {
            Some(selector) => self.selectors[selector].among(env, nodes).map(|(node, _)| node).collect(),
            None if division == Division::Parts => env.tree.root_element().into_iter().collect(),
            None => nodes.filter(|&node| env.tree.record(node).is_some()).collect(),
        }
    }

    /// Leaves out a rule whose paths [`Self::verify`] found declared, and one that has no path to blame because it
    /// names no context and had no record to run on.
    pub(crate) fn never_matched(&self, matched: &Matched) -> Vec<Unmatched<'_>> {
        let unseen = (Reached::Nothing, Vec::new());
        let unmatched = self.rules.iter().enumerate().filter_map(|(index, rule)| {
            let (reached, sightings) = matched.0.get(index).unwrap_or(&unseen);
            let context = || rule.common.context.map(|selector| self.selectors[selector].text());
            let own = match reached {
                _ if rule.is_declared.load(Ordering::Relaxed) => None,
                Reached::Nothing => {
                    context().map(|path| (if rule.has_own_context { "context" } else { "record" }, path))
                }
                Reached::Context => rule.common.field.as_ref().map(|field| ("field", field.formula.text())),
                Reached::Field => None,
            };
            let message = match own {
                Some((key, path)) => format!("{key} {path} never matched, so the rule checked nothing"),
                None => missed_paths(rule, sightings).filter(|_| *reached > Reached::Nothing)?,
            } + "; check its spelling";
            Some(Unmatched { id: &rule.common.id, file: &rule.file, line: rule.line, message })
        });
        unmatched.collect()
    }
}

fn missed_paths(rule: &Rule, sightings: &[Sighting]) -> Option<String> {
    let mut missed: Vec<(&str, String)> = Vec::new();
    for (probe, &sighting) in rule.probes.iter().zip(sightings) {
        if let Sighting::Missed(step) = sighting
            && !probe.is_declared.load(Ordering::Relaxed)
            && let Some(path) = probe.spelled(step).filter(|path| missed.iter().all(|(_, known)| known != path))
        {
            missed.push((probe.key, path));
        }
    }
    let told: Vec<String> = missed.iter().map(|(key, path)| format!("in {key}, {path} never matched")).collect();
    (!told.is_empty()).then(|| told.join(", and "))
}
