//! What is kept of the records once their trees are gone: their keys, and their shares of totals.

use super::judge::Verdicts;
use super::keys::{Constraints, Keys};
use super::ledger::Ledger;
use crate::rules::Shares;

pub(super) struct Evidence<'p> {
    pub keys: Keys<'p>,
    pub shares: Shares,
    next_record: u32,
}

impl<'p> Evidence<'p> {
    pub(super) fn new(constraints: Constraints<'p>) -> Self {
        Self { keys: Keys::new(constraints), shares: Shares::default(), next_record: 0 }
    }

    /// Takes the verdicts on the next records.
    pub(super) fn add(&mut self, verdicts: Verdicts, ledger: &mut Ledger) {
        ledger.add_all(verdicts.notes);
        self.keys.claim(verdicts.uses, ledger);
        (self.next_record..verdicts.first_record).for_each(|_| self.shares.push_none());
        self.shares.append(&verdicts.shares);
        self.next_record = verdicts.next_record;
    }
}
