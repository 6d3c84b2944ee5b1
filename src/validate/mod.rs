//! Puts every kind of schema behind one trait, so that the engine asks them all in the same way.
//!
//! A validator says what is wrong with the nodes of a tree. It decides nothing: which records that rejects, and whether
//! keys are unique across records, is for the pipeline to say.

mod order;
pub(crate) mod rules;
pub(crate) mod xsd;

use std::borrow::Cow;

use crate::model::{Judgement, NodeId, OutOfReach, Tree};
use crate::validate::rules::{Broken, Division, Rules, Runner, SchematronRunner, Shares};
use crate::validate::xsd::Schema;
use crate::xpath::Now;
pub(crate) use order::{Disorder, Unexpected};
use xsd::adapter::XsdValidator;

/// A tree, and how it is divided.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'t, 'p> {
    pub tree: &'t Tree,
    /// The one that its root element has chosen.
    pub schema: Option<&'p Schema>,
    pub division: Division,
    /// It is a whole document, which a grammar must validate in one piece and not record by record.
    pub is_undivided: bool,
}

impl Subject<'_, '_> {
    /// Whether the children of this element are validated apart from it.
    pub(crate) fn is_shell(&self, node: NodeId) -> bool {
        !self.is_undivided && self.tree.shell(node).is_some()
    }
}

/// What is wrong with some elements of an envelope.
#[derive(Default)]
pub(crate) struct ElementFaults {
    pub content: Judgement,
    pub order: Disorder,
}

/// One worker's state for one kind of schema, which is compiled once and shared.
///
/// Each method answers [`OutOfReach`] if it needs a part of the document that the tree lacks. It is then asked again
/// with more.
pub(crate) trait Validator<'p> {
    /// Starts on the records of a tree. None if it has nothing to say about them.
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>>;

    /// Whether it has anything to do in [`Self::elements`].
    fn wants_elements(&self, _subject: Subject<'_, 'p>) -> bool {
        false
    }

    /// Validates some elements of an envelope, each by itself, as a grammar does. Workers share a large envelope.
    fn elements(
        &mut self,
        _subject: Subject<'_, 'p>,
        _elements: &[NodeId],
        _out: &mut ElementFaults,
    ) -> Result<(), OutOfReach> {
        Ok(())
    }

    /// Runs the rules about an envelope as a whole. `shares` stand for the records in its gaps.
    fn envelope(
        &mut self,
        _subject: Subject<'_, 'p>,
        _shares: &Shares,
        _keys: &mut Judgement,
    ) -> Result<Vec<Broken>, OutOfReach> {
        Ok(Vec::new())
    }
}

/// A [`Validator`] at work on the records of one tree, which come in document order.
pub(crate) trait RecordValidator<'t> {
    /// Adds the faults and the keys of a record.
    fn validate(&mut self, record: NodeId, out: &mut Judgement) -> Result<(), OutOfReach>;

    /// Adds what the record gives to the totals of the envelope. A value that cannot be added up is a fault.
    fn add_shares(&mut self, _record: NodeId, _shares: &mut Shares, _out: &mut Judgement) -> Result<(), OutOfReach> {
        Ok(())
    }

    /// What names the record in reports.
    fn name_of(&mut self, _record: NodeId) -> Option<Cow<'t, str>> {
        None
    }
}

/// One worker's validators. Its methods ask each of them in turn.
pub(crate) struct Validators<'p> {
    pub xsd: XsdValidator<'p>,
    pub rules: Runner<'p>,
    schematron: SchematronRunner<'p>,
}

impl<'p> Validators<'p> {
    pub(crate) fn new(rules: &'p Rules, now: Now) -> Self {
        Self {
            xsd: XsdValidator::new(rules.constraints().len() as u32),
            rules: Runner::new(rules, now),
            schematron: SchematronRunner::new(rules, now),
        }
    }

    /// In the order of their findings on one record.
    fn each(&mut self) -> [&mut dyn Validator<'p>; 3] {
        [&mut self.xsd, &mut self.rules, &mut self.schematron]
    }

    pub(crate) fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> RecordValidators<'t> {
        RecordValidators(self.each().into_iter().filter_map(|validator| validator.records(subject)).collect())
    }

    pub(crate) fn want_elements(&mut self, subject: Subject<'_, 'p>) -> bool {
        self.each().iter().any(|validator| validator.wants_elements(subject))
    }

    pub(crate) fn elements(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: &[NodeId],
    ) -> Result<ElementFaults, OutOfReach> {
        let mut faults = ElementFaults::default();
        for validator in self.each() {
            validator.elements(subject, elements, &mut faults)?;
        }
        Ok(faults)
    }

    pub(crate) fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        shares: &Shares,
        keys: &mut Judgement,
    ) -> Result<Vec<Broken>, OutOfReach> {
        let mut broken = Vec::new();
        for validator in self.each() {
            broken.extend(validator.envelope(subject, shares, keys)?);
        }
        Ok(broken)
    }
}

/// All validators at work on the records of one tree.
pub(crate) struct RecordValidators<'t>(Vec<Box<dyn RecordValidator<'t> + 't>>);

impl<'t> RecordValidators<'t> {
    pub(crate) fn validate(&mut self, record: NodeId, out: &mut Judgement) -> Result<(), OutOfReach> {
        self.0.iter_mut().try_for_each(|validator| validator.validate(record, out))
    }

    pub(crate) fn add_shares(
        &mut self,
        record: NodeId,
        shares: &mut Shares,
        out: &mut Judgement,
    ) -> Result<(), OutOfReach> {
        self.0.iter_mut().try_for_each(|validator| validator.add_shares(record, shares, out))
    }

    pub(crate) fn name_of(&mut self, record: NodeId) -> Option<Cow<'t, str>> {
        self.0.iter_mut().find_map(|validator| validator.name_of(record))
    }
}
