//! Content rules. They are loaded from YAML, verified against the XSD, and run on records and on the envelope.
//! [`Rules`] also holds the Schematron files of a job.
//!
//! A mistake in a rules file is found before any data is read, and every rule that fails is reported. Checks that span
//! records only produce keys and [`PartialAggregates`] here, and the pipeline decides them.

mod applicable;
mod checks;
mod common;
mod formula;
mod load;
mod loader;
mod matched;
mod outer_contexts;
mod total_contexts;

mod probe;
mod rule;
mod runner;

mod rule_run;
mod selector;
mod settings;
mod streamed_field;
#[cfg(test)]
pub(super) mod testing;
#[cfg(test)]
mod tests;
mod totals;
mod unaffected;
mod value_types;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use applicable::DocumentFacts;
pub(crate) use checks::shaped_like;
pub(crate) use load::{BUILT_IN_IDS, RulesSettings};
pub(crate) use matched::Matched;
pub(crate) use runner::Runner;
pub(crate) use unaffected::{Dependence, UnaffectedRules};
pub(crate) use verify::element_paths;
pub(crate) use verify::field_types::field_types;

use crate::error::{Error, Mistake};
use crate::model::{Constraint, Symbol};
use crate::validate::Severities;
pub(crate) use crate::validate::division::Division;
pub(crate) use crate::validate::partials::PartialAggregates;
pub(crate) use crate::validate::rule_violation::RuleViolation;
use crate::validate::schematron::{CompiledSchematron, Schematron};
use crate::validate::xsd::Schemas;
use crate::xpath::{Expression, Pattern};

/// The JSON Schema of a rules file, for editors.
pub fn rules_schema() -> String {
    crate::yaml::json_schema::<settings::FileSettings>("xmlgate rules", include_str!("keys.txt"))
}

/// The rules of all files, compiled. The default has none.
#[derive(Default)]
pub(crate) struct Rules {
    rules: Vec<rule::Rule>,
    schematrons: Vec<Schematron>,
    /// How many of those stand in a grammar.
    embedded: usize,
    compiled: Vec<Arc<CompiledSchematron>>,
    /// Those of all rules, including the ones that are off or in another phase.
    ids: Vec<String>,
    severities: Arc<Severities>,
    /// Each distinct `record`, `context` and `refers-to`.
    selectors: Vec<selector::Selector>,
    totals: Vec<totals::RuleTotal>,
    constraints: Vec<Constraint>,
    record: Option<Written<Pattern>>,
    key: Option<Written<Expression>>,
    files_read: Vec<PathBuf>,
    sees_text_nodes: bool,
    value_types: value_types::XsdTypes,
}

/// A compiled setting of a rules file, with its location.
pub(crate) struct Written<T> {
    pub value: T,
    pub file: PathBuf,
    pub line: u64,
}

impl<T> Written<T> {
    pub(crate) fn mistake(&self, message: impl Into<String>) -> Error {
        Error::Rules(Mistake::at(&self.file, self.line, message))
    }
}

impl Rules {
    /// Has `=` and `equals` compare values by the types that these schemas give them.
    pub(crate) fn with_schemas(self, schemas: Option<Arc<Schemas>>) -> Self {
        Self { value_types: value_types::XsdTypes(schemas), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty() && !self.has_schematron()
    }

    pub(crate) fn has_schematron(&self) -> bool {
        !self.schematrons.is_empty() || !self.compiled.is_empty()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().map(String::as_str)
    }

    /// Whether a finding may have an id beside [`Self::ids`].
    pub(crate) fn compute_ids(&self) -> bool {
        self.compiled.iter().any(|schema| schema.computes_ids())
    }

    /// Fails if a stylesheet could not be run at all. Ask it before acting on any verdict.
    pub(crate) fn ensure_running(&self) -> Result<(), Error> {
        self.compiled.iter().try_for_each(|schema| schema.ensure_running())
    }

    pub(crate) fn severities(&self) -> &Arc<Severities> {
        &self.severities
    }

    /// Whether the rule with this number counts or adds up what records hold.
    pub(crate) fn has_total(&self, rule: usize) -> bool {
        self.totals.iter().any(|total| total.rule == rule)
    }

    /// Whether a rule may run elsewhere than on the records that the rules name.
    pub(crate) fn has_contexts(&self) -> bool {
        self.has_schematron() || self.rules.iter().any(|rule| rule.has_own_context)
    }

    /// Whether the rules can run on the repeating elements of a document in batches, as far as that is known before any is read.
    pub(crate) fn may_stream(&self) -> bool {
        // The white space between those elements is not kept, and the totals and fields of YAML rules would not notice.
        !self.sees_text_nodes
    }

    /// Whether any rule depends on how text is split into text nodes.
    pub(crate) fn sees_text_nodes(&self) -> bool {
        self.sees_text_nodes || self.schematrons.iter().any(|schematron| schematron.sees_text_nodes)
    }

    /// Whether a record's verdict may depend on the value of a node outside it that has one of these local names.
    pub(crate) fn may_read_outside(&self, names: &[Symbol]) -> bool {
        let reads = |rule: &rule::Rule| {
            let restates = rule.equals.as_ref().is_some_and(|equals| equals.restates);
            let mut formulas = rule.formulas().filter(|&(key, _)| !(restates && key == "field"));
            formulas.any(|(_, formula)| formula.expression.may_read_outside(names))
        };
        self.has_schematron()
            || self.rules.iter().any(reads)
            || self.selectors.iter().any(|selector| selector.pattern.value.may_read(names))
    }

    /// The rules files, what they include, and their code lists.
    pub(crate) fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// What the files say that a record is.
    pub(crate) fn record(&self) -> Option<&Written<Pattern>> {
        self.record.as_ref()
    }

    /// The constraints of all `unique` and `refers-to` checks. A key's `constraint` and `table` are positions in this
    /// list.
    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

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
