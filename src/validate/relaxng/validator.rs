//! A RELAX NG schema as a validator.

use super::check::{Shared, Walker};
use crate::model::{NodeId, OutOfReach, ValidationResults};
use crate::validate::{OrderViolations, RecordValidator, Subject, Validator};

pub(super) struct RelaxNgValidator<'p> {
    shared: &'p Shared,
    constraint: u32,
    /// It is made when it is first needed, since a validator may be asked only about rules.
    walker: Option<Walker<'p>>,
}

impl<'p> RelaxNgValidator<'p> {
    pub(super) fn new(shared: &'p Shared, constraint: u32) -> Self {
        Self { shared, constraint, walker: None }
    }

    fn walker_for_new_tree(&mut self) -> &mut Walker<'p> {
        let walker = self.walker.get_or_insert_with(|| Walker::new(self.shared, self.constraint));
        walker.forget_tree();
        walker
    }
}

impl<'p> Validator<'p> for RelaxNgValidator<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        // The records of an undivided document are validated with its root element.
        if subject.is_undivided {
            return None;
        }
        Some(Box::new(OnTree { walker: self.walker_for_new_tree(), subject }))
    }

    fn wants_elements(&self, _: Subject<'_, 'p>) -> bool {
        true
    }

    fn elements(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: &[NodeId],
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let walker = self.walker_for_new_tree();
        elements.iter().try_for_each(|&element| walker.element(subject, element, out))
    }

    fn children(&mut self, subject: Subject<'_, 'p>, stub: NodeId, out: &mut OrderViolations) {
        self.walker_for_new_tree().children(subject, stub, out);
    }
}

struct OnTree<'t, 'p> {
    walker: &'t mut Walker<'p>,
    subject: Subject<'t, 'p>,
}

impl<'t> RecordValidator<'t> for OnTree<'t, '_> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.walker.element(self.subject, record, out)
    }
}
