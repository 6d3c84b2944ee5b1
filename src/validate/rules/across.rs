//! Which rules can compare records with each other.

use crate::model::Symbol;
use crate::validate::rules::Rules;

impl Rules {
    /// The ids of the YAML rules that can read several records of a document. `around` has the local names of the
    /// elements that hold records, and `inside` those of the records and of the nodes in them.
    pub(crate) fn spanning_records(&self, around: &[Symbol], inside: &[Symbol]) -> impl Iterator<Item = &str> {
        let is_around = |context: usize| {
            let names = self.selectors[context].pattern.value.last_local_names();
            names.is_none_or(|names| names.iter().any(|name| around.contains(name)))
        };
        let spanning = self.rules.iter().filter(move |rule| {
            let runs_around = rule.common.context.is_some_and(is_around);
            rule.formulas().any(|(_, formula)| {
                let steps = formula.expression.paths().into_iter().flat_map(|path| path.steps);
                let mut names = steps.map(|step| step.test.local);
                formula.expression.may_read_outside(inside)
                    || (runs_around && names.any(|name| name.is_none_or(|name| inside.contains(&name))))
            })
        });
        spanning.map(|rule| &*rule.common.id)
    }
}
