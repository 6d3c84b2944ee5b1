//! Keeps what is needed of the records once their trees are gone: their keys and their partial aggregates.

use crate::engine::keys::{Constraints, Keys};
use crate::engine::ledger::Ledger;
use crate::engine::validation::Verdicts;
use crate::validate::rules::PartialAggregates;

pub(crate) struct RecordSummary<'p> {
    pub keys: Keys<'p>,
    pub partials: PartialAggregates,
}

impl<'p> RecordSummary<'p> {
    pub(crate) fn new(constraints: Constraints<'p>) -> Self {
        Self { keys: Keys::new(constraints), partials: PartialAggregates::default() }
    }

    /// Takes the verdicts on the next records.
    pub(crate) fn add(&mut self, verdicts: Verdicts, ledger: &mut Ledger) {
        ledger.add_all(verdicts.findings);
        self.keys.claim(verdicts.uses, ledger);
        self.partials.append_at(verdicts.first_record, &verdicts.partials);
    }
}
