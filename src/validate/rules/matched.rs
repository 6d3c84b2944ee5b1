//! Finds the rules and paths that matched nothing. Without an XSD to verify paths against, that is the only sign of a
//! misspelling.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::probe::PathStatus;
use super::rule::{Rule, RuleState};
use super::{Division, Rules};
use crate::model::{NodeId, Tree};
use crate::xpath::{Env, Now};

/// What each rule and each of its paths has matched so far. The default describes a run with no data.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matched(Vec<(Progress, Vec<PathStatus>)>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    #[default]
    Nothing,
    Context,
    Field,
}

impl Matched {
    pub(super) fn of(states: &[RuleState]) -> Self {
        let progress = |state: &RuleState| match (state.has_run, state.has_field_matched) {
            (_, true) => Progress::Field,
            (true, _) => Progress::Context,
            _ => Progress::Nothing,
        };
        Self(states.iter().map(|state| (progress(state), state.path_statuses.clone())).collect())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Default::default);
        for ((progress, path_statuses), (their_progress, theirs)) in self.0.iter_mut().zip(&other.0) {
            *progress = (*progress).max(*their_progress);
            path_statuses.resize(path_statuses.len().max(theirs.len()), PathStatus::Unknown);
            path_statuses.iter_mut().zip(theirs).for_each(|(own, &their)| *own = their.max(*own));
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
            for (probe, status) in rule.probes.iter().zip(&mut state.path_statuses) {
                if *status != PathStatus::Found && !probe.is_declared.load(Ordering::Relaxed) {
                    let contexts = contexts.get_or_insert_with(|| self.contexts(rule, &Env::new(tree, now), division));
                    *status = probe.look(tree, contexts).max(*status);
                }
            }
        }
    }

    fn contexts(&self, rule: &Rule, env: &Env<'_>, division: Division) -> Vec<NodeId> {
        let nodes = env.tree.subtree(NodeId::DOCUMENT);
        match rule.common.context {
            Some(selector) => self.selectors[selector].among(env, nodes).map(|(node, _)| node).collect(),
            None if division == Division::Repeats => env.tree.root_element().into_iter().collect(),
            None => nodes.filter(|&node| env.tree.record(node).is_some()).collect(),
        }
    }

    /// Lists the rules that never matched. A rule is left out if [`Self::verify`] found its paths in the XSD, or if it
    /// names no context and there was no record to run it on.
    pub(crate) fn never_matched(&self, matched: &Matched) -> Vec<Unmatched<'_>> {
        let unseen = (Progress::Nothing, Vec::new());
        let unmatched = self.rules.iter().enumerate().filter_map(|(index, rule)| {
            let (progress, path_statuses) = matched.0.get(index).unwrap_or(&unseen);
            let context = || rule.common.context.map(|selector| self.selectors[selector].text());
            let own = match progress {
                _ if rule.is_declared.load(Ordering::Relaxed) => None,
                Progress::Nothing => {
                    context().map(|path| (if rule.has_own_context { "context" } else { "record" }, path))
                }
                Progress::Context => rule.common.field.as_ref().map(|field| ("field", field.formula.text())),
                Progress::Field => None,
            };
            let message = match own {
                Some((key, path)) => format!("{key} {path} never matched, so the rule checked nothing"),
                None if *progress > Progress::Nothing => missed_paths(rule, path_statuses)?,
                None => return None,
            } + "; check its spelling";
            Some(Unmatched { id: &rule.common.id, file: &rule.file, line: rule.line, message })
        });
        unmatched.collect()
    }
}

fn missed_paths(rule: &Rule, path_statuses: &[PathStatus]) -> Option<String> {
    let mut missed: Vec<(&str, String)> = Vec::new();
    for (probe, &status) in rule.probes.iter().zip(path_statuses) {
        if let PathStatus::Missed(step) = status
            && !probe.is_declared.load(Ordering::Relaxed)
            && let Some(path) = probe.spelled(step).filter(|path| missed.iter().all(|(_, known)| known != path))
        {
            missed.push((probe.key, path));
        }
    }
    let told: Vec<String> = missed.iter().map(|(key, path)| format!("in {key}, {path} never matched")).collect();
    (!told.is_empty()).then(|| told.join(", and "))
}
