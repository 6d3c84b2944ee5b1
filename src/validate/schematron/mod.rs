//! ISO Schematron, compiled for our own XPath engine and run in one walk of a tree.
//!
//! Whatever an active rule needs and cannot be run as the standard has it is a mistake at load, with its file and
//! line, and an expression that fails on the data is a violation. So no rule passes for not having been understood.

mod compile;
mod compiled;
mod dispatch;
mod element;
mod embedded;
mod instructions;
mod labels;
mod location;
mod message;
mod reach;
mod run;
mod scope;
#[cfg(test)]
mod tests;
mod validator;
mod vocabulary;
mod xinclude;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use self::compiled::{CompiledSchematron, CompiledSchematrons, CompiledValidator};
pub(crate) use self::embedded::EmbeddedRules;
pub(crate) use self::validator::SchematronValidator;
pub(crate) use self::vocabulary::Vocabulary;
use crate::model::Symbol;
use crate::model::finding::Assertion;
use crate::xpath::{Expression, Library, Pattern};

/// The id of an assertion when neither it, its rule nor its pattern has one.
const NO_ID: &str = "schematron";

/// The active patterns of one schema.
pub(crate) struct Schematron {
    library: Library,
    /// In the order of the schema, so those of a pattern are side by side.
    rules: Vec<Rule>,
    dispatch: dispatch::Dispatch,
    pub sees_text_nodes: bool,
    /// The schema, its includes and its code lists.
    pub files_read: Vec<PathBuf>,
    /// The ids of its phases.
    pub phases: Vec<String>,
    /// The ids that the findings of any phase can have.
    pub ids: Vec<String>,
    pub vocabulary: Vocabulary,
}

impl Schematron {
    pub(super) fn path(&self) -> &Path {
        &self.files_read[0]
    }

    /// Each check, and whether it may depend on the value of a node that has one of these local names.
    pub(super) fn checks_reading<'s>(&'s self, names: &[Symbol]) -> Vec<(&'s Assertion, bool)> {
        let library_reads = self.library.may_read(names);
        let mut checks = Vec::new();
        for pattern in self.rules.chunk_by(|one, other| one.pattern == other.pattern) {
            // A rule gets only the nodes that the earlier rules of its pattern have not taken.
            let mut choice_reads = false;
            for rule in pattern {
                choice_reads |= rule.context.may_read(names);
                let reads = |test: &Expression| {
                    test.may_read(names)
                        || (library_reads && test.uses_library())
                        || (test.reads_context_value() && rule.context.may_match_or_read(names))
                };
                checks.extend(rule.checks.iter().map(|check| (&*check.written, choice_reads || reads(&check.test))));
            }
        }
        checks
    }

    /// How many numbers its rules and their checks have.
    pub(super) fn numbers(&self) -> usize {
        self.rules.last().map_or(0, Rule::next_number)
    }
}

struct Rule {
    /// Identifies the rule, since ids need not be unique. Its checks have the numbers that follow.
    number: usize,
    /// Names a failure of the context, and the assertions that have no id.
    id: Arc<str>,
    /// The number of its pattern. Of a pattern's rules, only the first that matches a node runs on it.
    pattern: usize,
    context: Pattern,
    checks: Vec<Check>,
    /// For each check, local names that must all occur in the document for it to fire. They are stored apart from the
    /// checks, because most checks are skipped on these names alone.
    needs: Vec<SmallVec<[Symbol; 4]>>,
}

impl Rule {
    fn next_number(&self) -> usize {
        self.number + 1 + self.checks.len()
    }
}

/// An `assert` or a `report`.
struct Check {
    id: Arc<str>,
    labels: labels::Labels,
    test: Expression,
    subject: Option<Expression>,
    message: message::MessageTemplate,
    diagnostics: Vec<message::MessageTemplate>,
    written: Arc<Assertion>,
}
