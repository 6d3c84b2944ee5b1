//! Content rules: loaded from YAML or Schematron, checked against the XSD, and run on records and on the envelope.
//!
//! A mistake in a rules file is found before any data is read, and every rule that fails is reported. What spans
//! records is only noted here, as keys and as [`PartialAggregates`] of totals: the pipeline decides it.

mod across;
mod adapter;
mod anchors;
mod checks;
mod common;
mod contexts_above;
mod formula;
mod load;
mod loader;
mod matched;
mod partials;
mod probe;
mod rule;
mod runner;
mod schematron;
mod schematron_adapter;
mod schematron_runner;
mod selector;
mod settings;
mod spread;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod totals;
mod trial;
mod value_types;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use checks::shaped_like;
pub(crate) use matched::Matched;
pub(crate) use partials::PartialAggregates;
pub(crate) use runner::{Division, Runner, TreeRunner};
pub(crate) use schematron_runner::{SchematronOnTree, SchematronRunner};
pub(crate) use trial::RuleViolation;
pub(crate) use verify::element_paths;

use crate::error::{Error, Mistake};
use crate::model::{Constraint, Symbol};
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
    schematrons: Vec<schematron::Schematron>,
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

/// Something that a rules file says, and where.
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
        self.rules.is_empty() && self.schematrons.is_empty()
    }

    pub(crate) fn has_schematron(&self) -> bool {
        !self.schematrons.is_empty()
    }

    /// Whether a rule may run elsewhere than on the records that the rules name.
    pub(crate) fn has_contexts(&self) -> bool {
        self.has_schematron() || self.rules.iter().any(|rule| rule.has_own_context)
    }

    /// Whether a rule can tell which text has nodes of its own.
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

    /// Those of `unique` and `refers-to`. A key's `constraint` and `table` are positions in this list.
    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }
}
