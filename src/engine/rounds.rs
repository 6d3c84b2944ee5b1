//! Repeats a round for as long as rejects cause further rejects, within a budget.

use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::Interruption;
use crate::model::message::message;
use crate::model::{Origin, Wording};

/// Each round may read the whole document, so their number is limited to keep the time linear. More rounds are allowed
/// for as long as they have read at most [`FREE_NODES`] nodes in all.
const MOST_ROUNDS: usize = 32;
const FREE_NODES: usize = 5_000_000;

/// The number of nodes that a generated record counts as, since its tree is not kept.
pub(crate) const RECORD_NODES: usize = 20;

pub(crate) enum Round<T> {
    /// It rejected nothing, so its result holds.
    Stable(T),
    /// It read this many nodes and took something out. `records` are the ones to reject if the budget is spent.
    Changed { nodes: usize, records: Vec<u32> },
}

/// Runs `round` until it is stable. It must become stable once all its records are rejected.
pub(crate) fn until_stable<S: AsMut<Ledger>, T>(
    state: &mut S,
    mut round: impl FnMut(&mut S) -> Result<Round<T>, Interruption>,
) -> Result<T, Interruption> {
    let mut rounds = 0;
    let mut nodes_read = 0;
    loop {
        let (nodes, records) = match round(state)? {
            Round::Stable(result) => return Ok(result),
            Round::Changed { nodes, records } => (nodes, records),
        };
        (rounds, nodes_read) = (rounds + 1, nodes_read + nodes);
        if rounds >= MOST_ROUNDS && nodes_read > FREE_NODES {
            give_up(state.as_mut(), rounds, &records);
        }
    }
}

fn give_up(ledger: &mut Ledger, rounds: usize, records: &[u32]) {
    let message = message!(
        "taking rejects out has caused further rejects {} times over, so all other records are rejected too; \
         fix the first fault",
        rounds
    );
    if let Some(cause) = ledger.add_outside(PendingFinding::error("xml", Origin::UNKNOWN, Wording::whole(message))) {
        for &record in records {
            ledger.reject(record, cause);
        }
    }
}
