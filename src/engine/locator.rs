//! Turns the pending findings of a ledger into located ones. Each kind of input has its own [`Locator`].

use std::ops::Range;

use crate::engine::excerpts::{self, Excerpts};
use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, See};
use crate::error::Error;
use crate::model::Origin;
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::message::{Message, message};
use crate::workers::with_queue;

const BATCH_FINDINGS: usize = 2000;

pub(crate) trait Locator {
    fn finding(&mut self, id: FindingId, finding: PendingFinding) -> Finding;
    /// Describes an origin, such as "on line 3", for the message of the finding `from`.
    fn place_of(&self, origin: Origin, from: &Finding) -> String;
    /// Adds the excerpt and other details, which are left out where one finding is quoted in another.
    fn finish(&self, id: FindingId, finding: &mut Finding, has_excerpt: bool) -> Result<(), Error>;
}

/// Locates all findings of the ledger, and keeps their order.
pub(crate) fn locate_all<P: Locator>(
    ledger: &Ledger,
    jobs: usize,
    excerpts: Excerpts,
    new_locator: impl Fn() -> P + Sync,
) -> Result<Findings, Error> {
    let finding = |locator: &mut P, index: usize, has_excerpt| {
        let mut finding = with_reference(ledger, locator, FindingId::new(index));
        locator.finish(FindingId::new(index), &mut finding, has_excerpt).map(|()| finding)
    };
    let locate_batch = |locator: &mut P, batch: Range<usize>| -> Result<Findings, Error> {
        batch.map(|index| finding(locator, index, excerpts == Excerpts::All)).collect()
    };
    let mut findings = Findings::default();
    let mut locator = new_locator();
    with_queue(jobs, &mut locator, &new_locator, &locate_batch, |queue| {
        for start in (0..ledger.len()).step_by(BATCH_FINDINGS) {
            queue.give(start..ledger.len().min(start + BATCH_FINDINGS));
        }
        std::iter::from_fn(|| queue.wait()).try_for_each(|batch| batch.map(|batch| findings.append(batch)))
    })?;
    if excerpts == Excerpts::First {
        for index in excerpts::first_shown(&findings) {
            findings.replace(index, &finding(&mut locator, index, true)?);
        }
    }
    Ok(findings)
}

/// Locates one finding, and ends its message with the other place that it refers to, if any.
fn with_reference(ledger: &Ledger, locator: &mut impl Locator, id: FindingId) -> Finding {
    let finding = ledger.finding(id);
    let see = finding.see;
    let mut finding = locator.finding(id, finding);
    let message = match see {
        None => return finding,
        Some(See::Place(origin)) => message!("{} {}", finding.typed_message(), locator.place_of(origin, &finding)),
        // A first cause has no cause itself, so this recursion ends.
        Some(See::Cause(cause)) => {
            let place = locator.place_of(ledger.header_of(cause).origin, &finding);
            let first = with_reference(ledger, locator, cause);
            let [own, cited] = [&finding, &first].map(|finding| finding.typed_message().with_fixed_masks());
            message!("{} {}: {}", own, Message::authored(place), cited)
        }
    };
    finding.set_message(message);
    finding
}
