//! What is kept of the records once their trees are gone: their keys, and their shares of totals.

use crate::engine::judge::Verdicts;
use crate::engine::keys::{Constraints, Keys};
use crate::engine::ledger::Ledger;
use crate::validate::rules::Shares;

pub(crate) struct Evidence<'p> {
    pub keys: Keys<'p>,
    pub shares: Shares,
}

impl<'p> Evidence<'p> {
    pub(crate) fn new(constraints: Constraints<'p>) -> Self {
        Self { keys: Keys::new(constraints), shares: Shares::default() }
    }

    /// Takes the verdicts on the next records.
    pub(crate) fn add(&mut self, verdicts: Verdicts, ledger: &mut Ledger) {
        ledger.add_all(verdicts.notes);
        self.keys.claim(verdicts.uses, ledger);
        self.shares.append_at(verdicts.first_record, &verdicts.shares);
    }
}
