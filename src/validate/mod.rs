//! Puts every kind of schema behind one trait, so that the engine asks them all in the same way.
//!
//! A validator says what is wrong with the nodes of a tree. It decides nothing: which records that rejects, and whether
//! keys are unique across records, is for the engine to say.

mod datatypes;
mod division;
pub(crate) mod dtd;
pub(crate) mod grammar;
pub(crate) mod grammar_kinds;
mod order;
mod partials;
mod relaxng;
mod rule_violation;
pub(crate) mod rules;
mod schematron;
mod severities;
pub(crate) mod xsd;

use std::borrow::Cow;
use std::sync::Arc;

use hashbrown::HashSet;

use crate::input::xml::Chunk;
use crate::model::{NodeId, OutOfReach, Tree, ValidationResults};
use crate::validate::grammar::Grammars;
use crate::validate::rules::{Division, DocumentFacts, Matched, PartialAggregates, RuleViolation, Rules, Runner};
use crate::validate::xsd::Schema;
use crate::xpath::Now;
pub(crate) use order::{OrderViolations, Unexpected};
pub(crate) use schematron::CompiledSchematrons;
pub(crate) use severities::Severities;
pub use severities::{BadRuleSeverity, RuleSeverity};
use xsd::validator::XsdValidator;

/// A tree, and how it is divided.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'t, 'p> {
    pub tree: &'t Tree,
    /// The one that its root element has chosen.
    pub schema: Option<&'p Schema>,
    pub division: Division,
    /// It is a whole document, which a grammar must validate in one piece and not record by record.
    pub is_undivided: bool,
    /// Where the tree is one of several that an element may span.
    pub chunk: Option<&'t Chunk>,
}

impl<'t> Subject<'t, '_> {
    /// An envelope, for rules alone.
    pub(crate) fn for_rules(tree: &'t Tree, division: Division) -> Self {
        Self { tree, schema: None, division, is_undivided: false, chunk: None }
    }

    /// Whether the start tag of this stub belongs to this tree, and not to an earlier chunk.
    pub(crate) fn starts(&self, stub: NodeId) -> bool {
        self.chunk.is_none_or(|chunk| chunk.starts(stub))
    }

    /// Whether this element goes on in a later chunk.
    pub(crate) fn is_unfinished(&self, element: NodeId) -> bool {
        self.chunk.is_some_and(|chunk| chunk.is_unfinished(element))
    }

    /// Whether the children of this element are validated apart from it.
    pub(crate) fn is_stub(&self, node: NodeId) -> bool {
        !self.is_undivided && self.tree.stub(node).is_some()
    }
}

/// One worker's state for one kind of schema, which is compiled once and shared.
///
/// Each method answers [`OutOfReach`] if it needs a part of the document that the tree lacks. It is then asked again
/// with more.
pub(crate) trait Validator<'p> {
    /// Hears of the document that the next trees belong to.
    fn begin_document(&mut self, _facts: &DocumentFacts) {}

    /// Starts on the records of a tree. None if it has nothing to say about them.
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>>;

    /// Whether it is a grammar, which has something to do in [`Self::elements`] and [`Self::children`].
    fn wants_elements(&self, _subject: Subject<'_, 'p>) -> bool {
        false
    }

    /// Validates elements outside the records, each by itself and on any worker. Of a stub it takes only the start tag.
    fn elements(
        &mut self,
        _subject: Subject<'_, 'p>,
        _elements: &[NodeId],
        _out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        Ok(())
    }

    /// Validates the order of a stub's children. One validator gets all chunks of a stub, in the order of the file.
    fn children(&mut self, _subject: Subject<'_, 'p>, _stub: NodeId, _out: &mut OrderViolations) {}

    /// Runs the rules about an envelope as a whole. `partials` stand for the records in its placeholders.
    fn envelope(
        &mut self,
        _subject: Subject<'_, 'p>,
        _partials: &PartialAggregates,
        _keys: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        Ok(Vec::new())
    }

    /// Hears of the unparsed entities of the document, before any of it is validated.
    fn declare_entities(&mut self, _names: &Arc<HashSet<String>>) {}

    /// Adds which of its rules have matched anything so far, so that those which never did can be reported.
    fn add_matched(&self, _all: &mut Matched) {}
}

/// A [`Validator`] at work on the records of one tree, which come in document order.
pub(crate) trait RecordValidator<'t> {
    /// Adds the violations and the keys of a record.
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach>;

    /// Adds what the record gives to the totals of the envelope. A value that cannot be added up is a fault.
    fn add_partials(
        &mut self,
        _record: NodeId,
        _partials: &mut PartialAggregates,
        _out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        Ok(())
    }

    /// What names the record in reports.
    fn name_of(&mut self, _record: NodeId) -> Option<Cow<'t, str>> {
        None
    }
}

/// One worker's validators. Its methods ask each of them in turn, and give the violations the user's severities.
pub(crate) struct Validators<'p>(Vec<Box<dyn Validator<'p> + 'p>>, &'p Severities);

impl<'p> Validators<'p> {
    /// They stand in the order of their findings on one record.
    /// The constraints of the rules are numbered first, then those of the grammars, and last those of the XSD.
    pub(crate) fn new(grammars: &'p Grammars, rules: &'p Rules, now: Now) -> Self {
        let of_rules = rules.constraints().len() as u32;
        let mut all: Vec<Box<dyn Validator<'p> + 'p>> = Vec::new();
        all.push(Box::new(XsdValidator::new(of_rules + grammars.constraints().len() as u32, now)));
        all.extend(grammars.validators(of_rules, now));
        all.push(Box::new(Runner::new(rules, now)));
        all.extend(rules.schematron_validators(now));
        Self(all, rules.severities())
    }

    pub(crate) fn begin_document(&mut self, facts: &DocumentFacts) {
        for validator in &mut self.0 {
            validator.begin_document(facts);
        }
    }

    pub(crate) fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> RecordValidators<'t> {
        RecordValidators(self.0.iter_mut().filter_map(|validator| validator.records(subject)).collect(), self.1)
    }

    pub(crate) fn want_elements(&self, subject: Subject<'_, 'p>) -> bool {
        self.0.iter().any(|validator| validator.wants_elements(subject))
    }

    pub(crate) fn elements(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: &[NodeId],
    ) -> Result<ValidationResults, OutOfReach> {
        let mut results = ValidationResults::default();
        for validator in &mut self.0 {
            validator.elements(subject, elements, &mut results)?;
        }
        Ok(results)
    }

    /// For the stubs among these elements.
    pub(crate) fn children(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: impl Iterator<Item = NodeId>,
    ) -> OrderViolations {
        let mut order_violations = OrderViolations::default();
        for stub in elements.filter(|&element| subject.is_stub(element)) {
            for validator in &mut self.0 {
                validator.children(subject, stub, &mut order_violations);
            }
        }
        order_violations
    }

    pub(crate) fn declare_entities(&mut self, names: &Arc<HashSet<String>>) {
        for validator in &mut self.0 {
            validator.declare_entities(names);
        }
    }

    pub(crate) fn add_matched(&self, all: &mut Matched) {
        for validator in &self.0 {
            validator.add_matched(all);
        }
    }

    pub(crate) fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        partials: &PartialAggregates,
        keys: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        let mut broken = Vec::new();
        for validator in &mut self.0 {
            broken.extend(validator.envelope(subject, partials, keys)?);
        }
        broken.retain_mut(|rule| self.1.apply(&mut rule.violation));
        Ok(broken)
    }
}

/// All validators at work on the records of one tree.
pub(crate) struct RecordValidators<'t>(Vec<Box<dyn RecordValidator<'t> + 't>>, &'t Severities);

impl<'t> RecordValidators<'t> {
    pub(crate) fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.0.iter_mut().try_for_each(|validator| validator.validate(record, out))?;
        if !self.1.is_empty() {
            out.violations.retain_mut(|violation| self.1.apply(violation));
        }
        Ok(())
    }

    pub(crate) fn add_partials(
        &mut self,
        record: NodeId,
        partials: &mut PartialAggregates,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        self.0.iter_mut().try_for_each(|validator| validator.add_partials(record, partials, out))
    }

    pub(crate) fn name_of(&mut self, record: NodeId) -> Option<Cow<'t, str>> {
        self.0.iter_mut().find_map(|validator| validator.name_of(record))
    }
}
