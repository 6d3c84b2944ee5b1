//! Schematron as a validator.

use crate::model::{NodeId, OutOfReach, ValidationResults};
use crate::validate::rules::{PartialAggregates, RuleViolation, SchematronOnTree, SchematronRunner};
use crate::validate::{RecordValidator, Subject, Validator};

impl<'p> Validator<'p> for SchematronRunner<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        Some(Box::new(self.on(subject.tree)?))
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        _: &PartialAggregates,
        _: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.check_envelope(subject.tree)
    }
}

impl<'t> RecordValidator<'t> for SchematronOnTree<'t> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.check_record(record, out)
    }
}
