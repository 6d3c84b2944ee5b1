//! Keeps the rejected records of one XML file packed until they are written.

use std::hash::Hash;

use super::decision::Decision;
use crate::engine::pending::{FindingId, PendingFinding};
use crate::error::Error;
use crate::input::xml::{self, Spot, XmlFile};
use crate::job::extract::{Entry, Row, rows};
use crate::model::findings::Findings;
use crate::model::{Origin, Place};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};

/// The rejects of one file. They are packed because every record may be rejected.
#[derive(Default)]
pub(super) struct RejectedRecords {
    packed: Packed<Reject>,
    /// The line of each, once they are located.
    lines: Vec<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Reject {
    offset: u64,
    /// The messages, each with its line.
    reasons: Vec<(u64, String)>,
    xml: String,
    packed_row: Vec<u8>,
    /// The nodes with findings, each as the offset of its element and its name. They are sorted by [`node_order`].
    bad_nodes: Vec<(u64, String)>,
}

impl RejectedRecords {
    pub(super) fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.iter().map(|(reject, _)| reject.row())
    }

    /// Yields each reject with its line, which is 0 until [`locate`] has run.
    pub(super) fn iter(&self) -> impl Iterator<Item = (RejectView<'_>, u64)> {
        let line = |index| self.lines.get(index).copied().unwrap_or(0);
        (0..self.packed.len()).map(move |index| (self.packed.open(index).1.take(), line(index)))
    }

    /// Sorts the rejects by offset. Call it once all have been added.
    pub(super) fn sort(&mut self) {
        self.packed.finish();
        self.packed.sort_by_key(|packed, index| packed.open(index).1.take::<u64>());
    }
}

impl Extend<Reject> for RejectedRecords {
    fn extend<I: IntoIterator<Item = Reject>>(&mut self, rejects: I) {
        self.packed.extend(rejects);
    }
}

/// A packed [`Reject`], read without copying.
#[derive(Default, serde::Deserialize)]
pub(super) struct RejectView<'a> {
    offset: u64,
    pub reasons: Vec<(u64, &'a str)>,
    pub xml: &'a str,
    bad_nodes: Vec<(u64, &'a str)>,
    packed_row: &'a [u8],
}

impl Pack for Reject {
    fn kind(&self) -> impl Hash + Eq {}

    fn pack(&self, _: &Self, out: &mut Packer<'_>) {
        out.put((self.offset, &self.reasons, &self.xml, &self.bad_nodes));
        out.bytes(&self.packed_row);
    }

    fn unpack(_: &Self, from: &mut Unpacker<'_>) -> Self {
        let (offset, reasons, xml, bad_nodes, packed_row) = from.take();
        Self { offset, reasons, xml, packed_row, bad_nodes }
    }
}

impl Reject {
    /// `findings` has one for each finding of the decision.
    pub(super) fn new(offset: u64, reasons: &[FindingId], decision: &Decision, findings: &Findings) -> Self {
        let bad_nodes = reasons.iter().map(|&id| decision.ledger.header_of(id));
        let bad_nodes = sorted_nodes(bad_nodes.map(|finding| (finding.origin, finding.node_name())));
        let findings = reasons.iter().map(|id| findings.reason(id.index()));
        let mut reasons: Vec<_> = findings.map(|finding| (finding.line.unwrap_or(1), finding.message)).collect();
        reasons.sort_by_key(|&(line, _)| line);
        Self { offset, reasons, bad_nodes, ..Self::default() }
    }

    /// For a row that is in no record.
    pub(super) fn of_findings(offset: u64, findings: &[PendingFinding]) -> Self {
        let reasons = findings.iter().map(|finding| (1, finding.message(None))).collect();
        let bad_nodes = sorted_nodes(findings.iter().map(|finding| (finding.origin, finding.node_name())));
        Self { offset, reasons, bad_nodes, ..Self::default() }
    }

    pub(super) fn skipped(row: Row<'_>, reason: &str) -> Self {
        Self { offset: row.offset, reasons: vec![(1, reason.to_owned())], ..Self::default() }.with_row(row.packed)
    }

    /// For a file of which no record could be read.
    pub(super) fn unread(findings: &Findings) -> RejectedRecords {
        let reasons = findings.iter().map(|finding| (finding.line.unwrap_or(1), finding.message));
        RejectedRecords {
            packed: reasons.map(|reason| Self { reasons: vec![reason], ..Self::default() }).collect(),
            lines: findings.headings().map(|finding| finding.line.unwrap_or(1)).collect(),
        }
    }

    pub(super) fn with_xml(self, xml: String) -> Self {
        Self { xml, ..self }
    }

    pub(super) fn with_row(self, packed: &[u8]) -> Self {
        Self { packed_row: packed.to_vec(), ..self }
    }
}

impl<'a> RejectView<'a> {
    pub(super) fn row(&self) -> Row<'a> {
        rows(self.packed_row).next().unwrap_or_default()
    }

    pub(super) fn has_finding(&self, entry: &Entry<'_>) -> bool {
        let wanted = (entry.offset, entry.is_attribute, entry.name().qualified());
        self.bad_nodes.binary_search_by(|&(offset, name)| node_order(offset, name).cmp(&wanted)).is_ok()
    }
}

/// A record can have a finding at each of its nodes, so they are sorted for a binary search.
fn sorted_nodes<'a>(nodes: impl Iterator<Item = (Origin, Option<&'a str>)>) -> Vec<(u64, String)> {
    let mut sorted = Vec::new();
    for (origin, name) in nodes {
        if let (Place::Byte(offset), Some(name)) = (origin.place(), name) {
            sorted.push((offset, name.to_owned()));
        }
    }
    sorted.sort_by(|a, b| node_order(a.0, &a.1).cmp(&node_order(b.0, &b.1)));
    sorted
}

/// The name of an attribute starts with `@`.
fn node_order(offset: u64, name: &str) -> (u64, bool, &str) {
    (offset, name.starts_with('@'), name.trim_start_matches('@'))
}

/// Sorts the rejects by offset, and finds the line of each.
pub(super) fn locate(file: &XmlFile, rejects: &mut RejectedRecords) -> Result<(), Error> {
    if rejects.is_empty() {
        return Ok(());
    }
    rejects.sort();
    let spots = rejects.iter().map(|(reject, _)| Spot { offset: reject.offset, attribute: None });
    let positions = xml::locate(file, spots).map_err(Error::reading(&file.path))?;
    rejects.lines = positions.iter().map(|position| position.line).collect();
    Ok(())
}
