//! Turns the notes of a ledger into findings. Where each one lies, only its input can tell.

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

pub(crate) trait Placer {
    fn finding(&mut self, id: FindingId, finding: PendingFinding) -> Finding;
    /// Spells an origin as seen from a finding.
    fn place_of(&self, origin: Origin, from: &Finding) -> String;
    /// Adds what a message that cites this finding must not have.
    fn finish(&self, id: FindingId, finding: &mut Finding, has_excerpt: bool) -> Result<(), Error>;
}

impl Ledger {
    /// One for each note, in the same order.
    pub(crate) fn findings<P: Placer>(
        &self,
        jobs: usize,
        excerpts: Excerpts,
        new_placer: impl Fn() -> P + Sync,
    ) -> Result<Findings, Error> {
        let finding = |placer: &mut P, index: usize, has_excerpt| {
            let mut finding = self.linked(placer, FindingId::new(index));
            placer.finish(FindingId::new(index), &mut finding, has_excerpt).map(|()| finding)
        };
        let of_lot = |placer: &mut P, lot: Range<usize>| -> Result<Findings, Error> {
            lot.map(|index| finding(placer, index, excerpts == Excerpts::All)).collect()
        };
        let (mut findings, mut placer) = (Findings::default(), new_placer());
        with_queue(jobs, &mut placer, &new_placer, &of_lot, |queue| {
            for start in (0..self.len()).step_by(BATCH_FINDINGS) {
                queue.give(start..self.len().min(start + BATCH_FINDINGS));
            }
            std::iter::from_fn(|| queue.wait()).try_for_each(|lot| lot.map(|lot| findings.append(lot)))
        })?;
        if excerpts == Excerpts::First {
            for index in excerpts::first_shown(&findings) {
                findings.replace(index, &finding(&mut placer, index, true)?);
            }
        }
        Ok(findings)
    }

    /// With the end of its message, if that names another place.
    fn linked(&self, placer: &mut impl Placer, id: FindingId) -> Finding {
        let finding = self.finding(id);
        let (see, mut finding) = (finding.see, placer.finding(id, finding));
        let message = match see {
            None => return finding,
            Some(See::Place(origin)) => message!("{} {}", finding.typed_message(), placer.place_of(origin, &finding)),
            // A first cause has no cause itself.
            Some(See::Cause(cause)) => {
                let (place, first) =
                    (placer.place_of(self.header_of(cause).origin, &finding), self.linked(placer, cause));
                let [own, cited] = [&finding, &first].map(|finding| finding.typed_message().with_fixed_masks());
                message!("{} {}: {}", own, Message::authored(place), cited)
            }
        };
        finding.set_message(message);
        finding
    }
}
