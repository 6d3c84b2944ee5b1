//! Runs a compiled schema on a whole tree, and gives each violation to the record or the envelope that its node is in.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashSet;

use super::CompiledSchematron;
use super::location::Locations;
use super::svrl::{self, Reported};
use crate::error::Error;
use crate::model::finding::Assertion;
use crate::model::message::Message;
use crate::model::{Layout, NodeId, OutOfReach, Tree, ValidationResults, Violation, Wording, write_node};
use crate::validate::division::outside_records;
use crate::validate::partials::PartialAggregates;
use crate::validate::rule_violation::RuleViolation;
use crate::validate::rules::DocumentFacts;
use crate::validate::schematron::validator::violations_in_record;
use crate::validate::{RecordValidator, Subject, Validator};
use crate::xpath::Now;

/// The id of the finding on a document that the stylesheet gave no verdict on.
const FAILURE_ID: &str = "xslt";

pub(crate) struct CompiledValidator<'r> {
    schema: &'r CompiledSchematron,
    now: Now,
    /// The file that the stylesheet takes the document to be.
    path: PathBuf,
    /// The records and the envelope of a tree are validated in turn, and share one run of the stylesheet.
    latest: Option<Transformed>,
    /// Findings are packed by the address of their assertion, so equal ones share it.
    assertions: HashSet<Arc<Assertion>>,
}

struct Transformed {
    xml: String,
    report: Result<Vec<Reported>, Message>,
}

/// A [`CompiledValidator`] at work on the records of one tree.
struct CompiledOnTree<'t, 'r> {
    validator: &'t mut CompiledValidator<'r>,
    tree: &'t Tree,
    violations: Option<Vec<RuleViolation>>,
}

impl<'r> CompiledValidator<'r> {
    pub(crate) fn new(schema: &'r CompiledSchematron, now: Now) -> Self {
        Self { schema, now, path: "-".into(), latest: None, assertions: HashSet::new() }
    }

    /// All violations in the tree, in the order of their nodes.
    fn violations(&mut self, tree: &Tree) -> Result<Vec<RuleViolation>, OutOfReach> {
        let root = tree.root_element().filter(|_| !tree.has_placeholders(NodeId::DOCUMENT)).ok_or(OutOfReach)?;
        let mut xml = String::new();
        write_node(tree, NodeId::DOCUMENT, Layout::Flat, &mut xml);
        let transformed = match self.latest.take() {
            Some(latest) if latest.xml == xml => latest,
            _ => Transformed { report: self.report_on(&xml), xml },
        };
        let all = match &self.latest.insert(transformed).report {
            Ok(all) => all,
            Err(reason) => {
                let violation = Violation::new(root, &FAILURE_ID.into(), Wording::whole(reason.clone()));
                return Ok(vec![numbered(self.schema, violation)]);
            }
        };
        let mut locations = Locations::new(tree, all.first().map_or(&[], |first| &first.assertion.prefixes));
        let mut violations = Vec::new();
        for reported @ Reported { id, severity, message, assertion, .. } in all {
            // A violation that cannot be placed is one of the whole document.
            let node = locations.find(reported).unwrap_or(root);
            let assertion = self.assertions.get_or_insert_with(assertion, |assertion| Arc::new(assertion.clone()));
            let violation = Violation {
                severity: *severity,
                assertion: Some(Arc::clone(assertion)),
                ..Violation::new(node, id, Wording::whole(message.clone()))
            };
            violations.push(numbered(self.schema, violation));
        }
        violations.sort_by_key(|violation| violation.context);
        Ok(violations)
    }

    fn report_on(&self, xml: &str) -> Result<Vec<Reported>, Message> {
        let transformation = self.schema.stylesheet.apply_at(xml, &self.path, self.now);
        let output = transformation
            .map_err(|error| {
                let message = Message::authored(error.to_string());
                if let Error::Stylesheet(mistake) = error {
                    self.schema.engine_failure.get_or_init(|| mistake);
                }
                message
            })?
            .output?;
        svrl::read(&output, &self.schema.outline)
            .map_err(|problem| Message::authored(format!("{} ", self.schema.path().display())) + problem)
    }
}

/// The engine compares rules by number, between runs on different drafts. The assertions of a stylesheet have no
/// positions, so the number is a hash of what tells them apart.
fn numbered(schema: &CompiledSchematron, violation: Violation) -> RuleViolation {
    let rule = FixedState::default().hash_one((schema.path(), &violation.rule, &violation.assertion)) as usize;
    RuleViolation { rule, context: violation.node, violation, is_undecided: false, field: None, restated: None }
}

impl<'p> Validator<'p> for CompiledValidator<'p> {
    fn begin_document(&mut self, facts: &DocumentFacts) {
        self.path.clone_from(&facts.path);
        self.latest = None;
    }

    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        Some(Box::new(CompiledOnTree { validator: self, tree: subject.tree, violations: None }))
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        _: &PartialAggregates,
        _: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        let tree = subject.tree;
        let envelope: Vec<NodeId> = outside_records(tree).collect();
        // A root element that is the record has had all violations, even where a placeholder stands for it.
        if envelope.is_empty() || tree.root_element().is_none() {
            return Ok(Vec::new());
        }
        let mut violations = self.violations(tree)?;
        violations.retain(|violation| envelope.binary_search(&violation.context).is_ok());
        Ok(violations)
    }
}

impl<'t> RecordValidator<'t> for CompiledOnTree<'t, '_> {
    fn validate(&mut self, record: NodeId, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let all = match &mut self.violations {
            Some(known) => known,
            unknown => unknown.insert(self.validator.violations(self.tree)?),
        };
        results.violations.extend(violations_in_record(all, self.tree, record));
        Ok(())
    }
}
