//! Finds the rules that checked nothing. With no XSD to hold paths against, that is the only sign of a misspelled one.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Rules;
use super::rule::RuleState;

/// How far each rule ever got. The default is that of a run with no data.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matched(Vec<Reached>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reached {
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
        Self(states.iter().map(reached).collect())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), Reached::Nothing);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &theirs)| *own = theirs.max(*own));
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
        let reached = |index: usize| matched.0.get(index).copied().unwrap_or(Reached::Nothing);
        let unmatched = self.rules.iter().enumerate().filter_map(|(index, rule)| {
            let (key, path) = match reached(index) {
                _ if rule.is_declared.load(Ordering::Relaxed) => return None,
                Reached::Nothing if rule.has_own_context => ("context", self.selectors[rule.context?].text()),
                Reached::Nothing => ("record", self.selectors[rule.context?].text()),
                Reached::Context => ("field", rule.field.as_ref()?.formula.text()),
                Reached::Field => return None,
            };
            let message = format!("{key} {path} never matched, so the rule checked nothing; check its spelling");
            Some(Unmatched { id: &rule.id, file: &rule.file, line: rule.line, message })
        });
        unmatched.collect()
    }
}
