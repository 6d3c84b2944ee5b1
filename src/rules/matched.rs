//! Finds the rules that checked nothing. With no XSD to hold paths against, that is the only sign of a misspelled one.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Rules;
use super::rule::{RuleState, When};

/// How far each rule ever got. The default is that of a run with no data.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matched(Vec<(Reached, WhenSeen)>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reached {
    #[default]
    Nothing,
    Context,
    Field,
}

/// What came of a rule's `when`.
#[derive(Debug, Clone, Default)]
pub(super) struct WhenSeen {
    pub has_held: bool,
    /// For each of its paths. Empty until it has been false.
    pub has_matched: Vec<bool>,
}

impl WhenSeen {
    fn merge(&mut self, other: &Self) {
        self.has_held |= other.has_held;
        self.has_matched.resize(self.has_matched.len().max(other.has_matched.len()), false);
        self.has_matched.iter_mut().zip(&other.has_matched).for_each(|(own, theirs)| *own |= theirs);
    }

    /// The first path that never matched, if the condition never held.
    fn path_to_blame<'r>(&self, when: &'r When) -> Option<&'r str> {
        let unmatched = self.has_matched.iter().position(|has_matched| !has_matched)?;
        (!self.has_held && !when.is_declared.load(Ordering::Relaxed)).then(|| when.paths[unmatched].text())
    }
}

impl Matched {
    pub(super) fn of(states: &[RuleState]) -> Self {
        let reached = |state: &RuleState| match (state.has_run, state.has_field_matched) {
            (_, true) => Reached::Field,
            (true, _) => Reached::Context,
            _ => Reached::Nothing,
        };
        Self(states.iter().map(|state| (reached(state), state.when.clone())).collect())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Default::default);
        for ((reached, when), (their_reached, their_when)) in self.0.iter_mut().zip(&other.0) {
            *reached = (*reached).max(*their_reached);
            when.merge(their_when);
        }
    }
}

/// A rule that checked nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Unmatched<'r> {
    pub id: &'r Arc<str>,
    pub file: &'r Path,
    pub line: u64,
    pub message: String,
}

impl Rules {
    /// Leaves out a rule whose paths [`Self::verify`] found declared, and one that has no path to blame because it
    /// names no context and had no record to run on.
    pub(crate) fn never_matched(&self, matched: &Matched) -> Vec<Unmatched<'_>> {
        let unseen = (Reached::Nothing, WhenSeen::default());
        let unmatched = self.rules.iter().enumerate().filter_map(|(index, rule)| {
            let (reached, when) = matched.0.get(index).unwrap_or(&unseen);
            let context = || rule.context.map(|selector| self.selectors[selector].text());
            let own = match reached {
                _ if rule.is_declared.load(Ordering::Relaxed) => None,
                Reached::Nothing => {
                    context().map(|path| (if rule.has_own_context { "context" } else { "record" }, path))
                }
                Reached::Context => rule.field.as_ref().map(|field| ("field", field.formula.text())),
                Reached::Field => None,
            };
            let (key, path) = own.or_else(|| Some(("in when,", when.path_to_blame(rule.when.as_ref()?)?)))?;
            let message = format!("{key} {path} never matched, so the rule checked nothing; check its spelling");
            Some(Unmatched { id: &rule.id, file: &rule.file, line: rule.line, message })
        });
        unmatched.collect()
    }
}
