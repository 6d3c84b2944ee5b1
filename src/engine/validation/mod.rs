//! Runs one worker's validators on records and envelopes, and copies their results out so that the tree can be reused.

mod document;
mod envelope;
mod key_collector;

use std::sync::PoisonError;

use crate::engine::checks::Checks;
use crate::engine::keys::Uses;
use crate::engine::pending::{PendingFinding, clipped};
use crate::error::Error;
use crate::model::{NodeId, Numbering, OutOfReach, Paths, Tree, ValidationResults};
use crate::spill::packed::Packed;
use crate::validate::rules::{Division, DocumentFacts, PartialAggregates, RuleViolation};
use crate::validate::xsd::Schema;
use crate::validate::{Subject, Validators};
pub(crate) use document::{RepeatVerdicts, finding_on_document};
pub(crate) use envelope::EnvelopeResults;
use key_collector::{KeyCollector, RecordLabel};

/// How much of a document a record is validated with. Each level is tried when the one before it was not enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ContextLevel {
    Ancestors,
    Envelope,
    Document,
    /// The XSD cannot tell an element's declaration without its siblings, so it gets the document in one piece.
    Undivided,
}

impl ContextLevel {
    pub(crate) fn wider(self) -> Option<Self> {
        match self {
            Self::Ancestors => Some(Self::Envelope),
            Self::Envelope => Some(Self::Document),
            Self::Document => Some(Self::Undivided),
            Self::Undivided => None,
        }
    }

    pub(crate) fn holds_records(self) -> bool {
        self >= Self::Document
    }
}

/// Why a pass at one context level gave no result.
pub(crate) enum Interruption {
    OutOfReach,
    Error(Error),
}

impl From<OutOfReach> for Interruption {
    fn from(_: OutOfReach) -> Self {
        Self::OutOfReach
    }
}

/// A tree to validate, with its schema and context.
#[derive(Clone, Copy)]
pub(crate) struct Target<'t, 'p> {
    pub tree: &'t Tree,
    pub schema: Option<&'p Schema>,
    pub context_level: ContextLevel,
    pub numbering: Numbering,
    /// Which of a run's documents it is part of.
    pub document: u32,
}

impl<'t, 'p> Target<'t, 'p> {
    fn subject(self, division: Division) -> Subject<'t, 'p> {
        Subject {
            tree: self.tree,
            schema: self.schema,
            division,
            is_undivided: self.context_level == ContextLevel::Undivided,
            chunk: None,
        }
    }
}

/// What was found in a batch of records.
#[derive(Default)]
pub(crate) struct Verdicts {
    pub findings: Packed<PendingFinding>,
    pub uses: Uses,
    /// The partial aggregates of the records from `first_record` up to `next_record`.
    pub partials: PartialAggregates,
    pub first_record: u32,
    pub next_record: u32,
}

impl Verdicts {
    pub(crate) fn from(first_record: u32) -> Self {
        Self { first_record, next_record: first_record, ..Self::default() }
    }

    /// Adds the verdicts on the records that come next.
    pub(crate) fn extend(&mut self, next: &Self) {
        self.findings.append(next.findings.clone());
        self.uses.extend(&next.uses, Some);
        self.partials.append(&next.partials);
        self.next_record = next.next_record;
    }
}

/// Changes the findings on one record, each of which comes with its node.
pub(crate) type Amend<'a> = &'a mut dyn FnMut(NodeId, &mut Vec<(NodeId, PendingFinding)>, &Paths<'_>);

pub(crate) struct ValidationWorker<'p> {
    pub checks: &'p Checks,
    /// How many workers it may start for a large envelope.
    pub jobs: usize,
    validators: Validators<'p>,
    results: ValidationResults,
    key_collector: KeyCollector,
}

impl<'p> ValidationWorker<'p> {
    pub(crate) fn new(checks: &'p Checks) -> Self {
        let key_collector = KeyCollector::new(checks.rules.constraints().len() as u32);
        let mut validators = Validators::new(&checks.grammars, &checks.rules, checks.now);
        validators.declare_entities(&checks.entities);
        Self { checks, jobs: 1, validators, results: ValidationResults::default(), key_collector }
    }

    /// A worker for the trees of one document.
    pub(crate) fn for_document(checks: &'p Checks, facts: &DocumentFacts) -> Self {
        let mut worker = Self::new(checks);
        worker.begin_document(facts);
        worker
    }

    /// Says which document the next trees belong to.
    pub(crate) fn begin_document(&mut self, facts: &DocumentFacts) {
        self.validators.begin_document(facts);
    }

    /// Validates each record of the tree by itself.
    pub(crate) fn records(
        &mut self,
        target: Target<'_, 'p>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        self.some_records(target, records_in(target.tree, NodeId::DOCUMENT), out, amend)
    }

    /// As [`Self::records`], for the given records only. They must be in document order.
    pub(crate) fn some_records(
        &mut self,
        target: Target<'_, 'p>,
        records: impl Iterator<Item = (NodeId, u32)>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        let Self { results, key_collector, .. } = self;
        let tree = target.tree;
        let paths = Paths::new(target.tree, target.numbering);
        let mut validators = self.validators.records(target.subject(Division::Records));
        let mut findings = Vec::new();
        for (node, record) in records {
            results.clear();
            validators.validate(node, results)?;
            for _ in out.next_record..record {
                out.partials.push_none();
            }
            let is_root = tree.parent(node) == Some(NodeId::DOCUMENT);
            // No total uses the partial aggregate of a whole document, so a failure to compute it would be a false
            // error.
            if is_root && target.context_level.holds_records() {
                out.partials.push_none();
            } else {
                validators.add_partials(node, &mut out.partials, results)?;
            }
            out.next_record = record + 1;
            findings.extend(
                results
                    .violations
                    .drain(..)
                    .map(|violation| (violation.node, PendingFinding::of_violation(violation, &paths))),
            );
            amend(node, &mut findings, &paths);
            if findings.is_empty() && results.keys.is_empty() {
                continue;
            }
            let key = validators.name_of(node);
            // Where the whole document is the record, the nearest id says more than the root's.
            let key_of = |at| key.as_deref().or_else(|| if is_root { nearest_id(tree, at) } else { None });
            out.findings.extend(findings.drain(..).map(|(at, finding)| PendingFinding {
                record: Some(record),
                key: key_of(at).map(clipped),
                ..finding
            }));
            for key in &results.keys {
                key_collector.keep(
                    target,
                    key,
                    &results.key_text,
                    RecordLabel { number: Some(record), key: key_of(key.node) },
                    None,
                    &mut out.uses,
                );
            }
        }
        Ok(())
    }

    pub(crate) fn rule_violations(
        &mut self,
        envelope: &Tree,
        partials: &PartialAggregates,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.validators.envelope(
            Subject::for_rules(envelope, Division::Records),
            partials,
            &mut ValidationResults::default(),
        )
    }

    /// Whether the rules can run on an envelope without looking into its placeholders. This does not count as a match
    /// of any rule.
    pub(crate) fn can_run_rules(checks: &Checks, facts: &DocumentFacts, envelope: &Tree, division: Division) -> bool {
        let mut validators = Validators::new(&checks.grammars, &checks.rules, checks.now);
        validators.begin_document(facts);
        let subject = Subject::for_rules(envelope, division);
        validators.envelope(subject, &PartialAggregates::default(), &mut ValidationResults::default()).is_ok()
    }

    /// Returns the uses of keys at those nodes of the envelope for which `counts` is true, and the nodes.
    pub(crate) fn keys_of(
        &mut self,
        target: Target<'_, 'p>,
        envelope_results: &EnvelopeResults,
        counts: impl Fn(NodeId) -> bool,
    ) -> (Uses, Vec<NodeId>) {
        let mut uses = Uses::default();
        let mut nodes = Vec::new();
        for key in envelope_results.keys.keys.iter().filter(|key| counts(key.node)) {
            self.key_collector.keep(
                target,
                key,
                &envelope_results.keys.key_text,
                RecordLabel::default(),
                None,
                &mut uses,
            );
            nodes.push(key.node);
        }
        (uses, nodes)
    }
}

impl Drop for ValidationWorker<'_> {
    fn drop(&mut self) {
        self.validators.add_matched(&mut self.checks.matched.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

fn nearest_id(tree: &Tree, node: NodeId) -> Option<&str> {
    let mut attributes = std::iter::once(node).chain(tree.ancestors(node)).flat_map(|element| tree.attributes(element));
    attributes.find(|&attribute| tree.name(attribute).qualified() == "id").map(|id| tree.text(id))
}

/// The records that the tree itself holds.
pub(crate) fn records_in(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_stubs(top).filter_map(|node| Some((node, tree.record(node)?)))
}

/// Each record under `top`, with its node or the placeholder that stands for it.
pub(crate) fn records_under(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_stubs(top)
        .flat_map(|node| tree.placeholder_records(node).chain(tree.record(node)).map(move |record| (node, record)))
}
