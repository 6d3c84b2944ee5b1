//! The YAML rules as a validator. They alone add up totals and name records, so they take part even with no rule.

use std::borrow::Cow;

use crate::model::{NodeId, OutOfReach, ValidationResults};
use crate::validate::rules::{Matched, PartialAggregates, RuleViolation, Runner, TreeRunner};
use crate::validate::{RecordValidator, Subject, Validator};

impl<'p> Validator<'p> for Runner<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        Some(Box::new(self.on_divided(subject.division, subject.tree)))
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        partials: &PartialAggregates,
        keys: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.check_around(subject.division, subject.tree, partials, keys)
    }

    fn add_matched(&self, all: &mut Matched) {
        all.merge(&self.matched());
    }
}

impl<'t> RecordValidator<'t> for TreeRunner<'t> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.check_record(record, out)
    }

    fn add_partials(
        &mut self,
        record: NodeId,
        partials: &mut PartialAggregates,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        TreeRunner::add_partials(self, record, partials, out)
    }

    fn name_of(&mut self, record: NodeId) -> Option<Cow<'t, str>> {
        self.key(record)
    }
}
