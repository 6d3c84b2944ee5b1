//! What is kept of the records once their trees are gone: their keys, and their shares of totals.

use super::judge::Verdicts;
use super::keys::{Constraints, Keys};
use super::ledger::Ledger;
use crate::rules::Shares;

pub(super) struct Evidence<'p> {
    pub keys: Keys<'p>,
    pub shares: Shares,
}

impl<'p> Evidence<'p> {
    pub(super) fn new(constraints: Constraints<'p>) -> Self {
        Self { keys: Keys::new(constraints), shares: Shares::default() }
    }

    /// Takes the verdicts on the next records.
    pub(super) fn add(&mut self, verdicts: Verdicts, ledger: &mut Ledger) {
        ledger.add_all(verdicts.notes);
        self.keys.claim(verdicts.uses, ledger);
        self.shares.append_at(verdicts.first_record, &verdicts.shares);
    }
}
