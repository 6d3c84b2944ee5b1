//! The rejected records of one XML file, packed until they are written.

use std::hash::Hash;

use super::decision::Decision;
use crate::engine::pending::{FindingId, PendingFinding};
use crate::error::Error;
use crate::input::xml::{self, Spot, XmlFile};
use crate::job::extract::{Entry, Row, rows};
use crate::model::findings::Findings;
use crate::model::{Origin, Place};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};

/// The rejects of one file. Every record may be one, so they are spooled.
#[derive(Default)]
pub(super) struct RejectedRecords {
    packed: Packed<Reject>,
    /// The line of each, once they are located.
    lines: Vec<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Reject {
    offset: u64,
    /// Each with its line.
    reasons: Vec<(u64, String)>,
    xml: String,
    packed_row: Vec<u8>,
    /// The nodes at fault, each by where its element starts and by its name.
    bad_nodes: Vec<(u64, String)>,
}

impl RejectedRecords {
    pub(super) fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.iter().map(|(reject, _)| reject.row())
    }

    /// Each with its line, which is 0 unless they are located.
    pub(super) fn iter(&self) -> impl Iterator<Item = (RejectView<'_>, u64)> {
        let line = |index| self.lines.get(index).copied().unwrap_or(0);
        (0..self.packed.len()).map(move |index| (self.packed.open(index).1.take(), line(index)))
    }

    /// Puts them in the order of the file, once all are there.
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

/// A packed [`Reject`], read where it lies.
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
    /// `findings` has one for each note of the decision.
    pub(super) fn new(offset: u64, reasons: &[FindingId], decision: &Decision, findings: &Findings) -> Self {
        let bad_nodes = reasons.iter().map(|&id| decision.ledger.header_of(id));
        let bad_nodes = bad_nodes.filter_map(|finding| bad_node(finding.origin, finding.node_name())).collect();
        let findings = reasons.iter().map(|id| findings.reason(id.index()));
        let mut reasons: Vec<_> = findings.map(|finding| (finding.line.unwrap_or(1), finding.message)).collect();
        reasons.sort_by_key(|&(line, _)| line);
        Self { offset, reasons, bad_nodes, ..Self::default() }
    }

    /// For a row that is in no record.
    pub(super) fn of_findings(offset: u64, findings: &[PendingFinding]) -> Self {
        let reasons = findings.iter().map(|finding| (1, finding.message(None))).collect();
        let bad_nodes = findings.iter().filter_map(|finding| bad_node(finding.origin, finding.node_name())).collect();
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

    pub(super) fn is_at_fault(&self, entry: &Entry<'_>) -> bool {
        let is_node = |name: &str| {
            name.starts_with('@') == entry.is_attribute && name.trim_start_matches('@') == entry.name().qualified()
        };
        self.bad_nodes.iter().any(|&(offset, name)| offset == entry.offset && is_node(name))
    }
}

fn bad_node(origin: Origin, name: Option<&str>) -> Option<(u64, String)> {
    let Place::Byte(offset) = origin.place() else { return None };
    Some((offset, name?.to_owned()))
}

/// Puts them in the order of the file, and gives each its line.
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
