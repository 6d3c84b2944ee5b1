//! Holds a document to the DTD of its own DOCTYPE.

use std::io;

use super::decision::{Decision, at_root};
use crate::engine::checks::Checks;
use crate::engine::pending::PendingFinding;
use crate::input::xml::{self, DocumentDtd, XmlFile};
use crate::libxml::dtd::{DtdViolation, Unread};
use crate::model::message::{Message, message};
use crate::model::{Place, Wording};
use crate::validate::dtd::RULE;

/// What a document's DOCTYPE adds to its checks.
pub(super) enum OwnDtd {
    Nothing,
    Checks(Box<Checks>),
    /// A part of the DTD cannot be had. The offset is that of what names it.
    Unread {
        offset: u64,
        reason: Message,
    },
}

/// `shared` are the checks of the run, and `checks` those that the document has so far.
pub(super) fn of(file: &XmlFile, shared: &Checks, checks: &Checks) -> io::Result<OwnDtd> {
    let Some(DocumentDtd { dtd, range }) = file.dtd()? else { return Ok(OwnDtd::Nothing) };
    Ok(match &dtd.unread {
        Some(Unread { name, why, location, .. }) => OwnDtd::Unread {
            offset: range.start + location.offset,
            reason: location.describe(message!("cannot read its DTD {}: {}", name, why)),
        },
        // Many a DOCTYPE is there only for its entities.
        None if dtd.elements.is_empty() && !shared.demands_dtd => OwnDtd::Nothing,
        None => OwnDtd::Checks(Box::new(checks.with_own_dtd(shared.own_dtds.compile(dtd, file.is_message)))),
    })
}

/// Rejects all records of a document whose DTD is invalid itself, or that lacks the DTD which the checks demand.
pub(super) fn add_findings(checks: &Checks, file: &XmlFile, mut decision: Decision) -> io::Result<Decision> {
    let violations = checks.own_dtd.as_ref().map(|grammar| &grammar.violations[..]);
    if decision.is_malformed || violations.map_or(!checks.demands_dtd, <[_]>::is_empty) {
        return Ok(decision);
    }
    let at = |offset, words| PendingFinding::error(RULE, Place::Byte(offset).into(), Wording::whole(words));
    if let Some((violations, DocumentDtd { range, .. })) = violations.zip(file.dtd()?) {
        let mut findings = violations.iter().map(|DtdViolation { location, message }| {
            at(range.start + location.offset, location.describe(message.clone()))
        });
        decision = decision.rejecting_all(findings.next().expect("the DTD has a violation"));
        for finding in findings {
            decision.ledger.add_outside(finding);
        }
        return Ok(decision);
    }
    Ok(decision.rejecting_all(match of(file, checks, checks)? {
        OwnDtd::Unread { offset, reason } => at(offset, reason),
        _ => at_root(&xml::read_root(file), RULE, message!("the document has no DTD; name one in a DOCTYPE")),
    }))
}
