//! The rejected records of XML files, as XML or as rows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use super::CheckPlan;
use super::file::{Checked, Reading};
use super::records::record_test;
use crate::engine::judge::records_in;
use crate::engine::note::{Note, NoteId};
use crate::error::Error;
use crate::input::xml::{self, Delivery, Indentation, Spot, XmlFile, start_of};
use crate::job::extract::{Columns, Entry, Levels, Row, rows};
use crate::job::outputs::{OutputName, RejectFormat};
use crate::job::session::Session;
use crate::libxml::Stop;
use crate::model::findings::Findings;
use crate::model::{Layout, NodeId, Origin, Place, Tree};
use crate::output::{RejectRow, RejectTable, RejectsXml, Role, RowsKind, standalone};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};
use crate::workers::with_queue;

/// The rejects of one file. Every record may be one, so they are spooled.
#[derive(Default)]
pub(super) struct Rejects {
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

impl Rejects {
    pub(super) fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.iter().map(|(reject, _)| reject.row())
    }

    /// Each with its line, which is 0 unless they are located.
    fn iter(&self) -> impl Iterator<Item = (RejectView<'_>, u64)> {
        let line = |index| self.lines.get(index).copied().unwrap_or(0);
        (0..self.packed.len()).map(move |index| (self.packed.open(index).1.take(), line(index)))
    }

    /// Puts them in the order of the file, once all are there.
    fn sort(&mut self) {
        self.packed.finish();
        self.packed.sort_by_key(|packed, index| packed.open(index).1.take::<u64>());
    }
}

impl Extend<Reject> for Rejects {
    fn extend<I: IntoIterator<Item = Reject>>(&mut self, rejects: I) {
        self.packed.extend(rejects);
    }
}

/// A packed [`Reject`], read where it lies.
#[derive(Default, serde::Deserialize)]
struct RejectView<'a> {
    offset: u64,
    reasons: Vec<(u64, &'a str)>,
    xml: &'a str,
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
    /// `findings` has one for each note of the reading.
    pub(super) fn new(offset: u64, reasons: &[NoteId], reading: &Reading, findings: &Findings) -> Self {
        let bad_nodes = reasons.iter().map(|&id| reading.ledger.stub(id));
        let bad_nodes = bad_nodes.filter_map(|note| bad_node(note.origin, note.node_name())).collect();
        let findings = reasons.iter().map(|id| findings.reason(id.index()));
        let mut reasons: Vec<_> = findings.map(|finding| (finding.line.unwrap_or(1), finding.message)).collect();
        reasons.sort_by_key(|&(line, _)| line);
        Self { offset, reasons, bad_nodes, ..Self::default() }
    }

    /// For a row that is in no record.
    pub(super) fn of_notes(offset: u64, notes: &[Note]) -> Self {
        let reasons = notes.iter().map(|note| (1, note.message(None))).collect();
        let bad_nodes = notes.iter().filter_map(|note| bad_node(note.origin, note.node_name())).collect();
        Self { offset, reasons, bad_nodes, ..Self::default() }
    }

    pub(super) fn skipped(row: Row<'_>, reason: &str) -> Self {
        Self { offset: row.offset, reasons: vec![(1, reason.to_owned())], ..Self::default() }.with_row(row.packed)
    }

    /// For a file of which no record could be read.
    pub(super) fn unread(findings: &Findings) -> Rejects {
        let reasons = findings.iter().map(|finding| (finding.line.unwrap_or(1), finding.message));
        Rejects {
            packed: reasons.map(|reason| Self { reasons: vec![reason], ..Self::default() }).collect(),
            lines: findings.headings().map(|finding| finding.line.unwrap_or(1)).collect(),
        }
    }

    pub(super) fn with_row(self, packed: &[u8]) -> Self {
        Self { packed_row: packed.to_vec(), ..self }
    }
}

impl<'a> RejectView<'a> {
    fn row(&self) -> Row<'a> {
        rows(self.packed_row).next().unwrap_or_default()
    }

    fn is_at_fault(&self, entry: &Entry<'_>) -> bool {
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
pub(super) fn locate(file: &XmlFile, rejects: &mut Rejects) -> Result<(), Error> {
    if rejects.is_empty() {
        return Ok(());
    }
    rejects.sort();
    let spots = rejects.iter().map(|(reject, _)| Spot { offset: reject.offset, attribute: None });
    let positions = xml::locate(file, spots).map_err(Error::reading(&file.path))?;
    rejects.lines = positions.iter().map(|position| position.line).collect();
    Ok(())
}

/// The rejects as XML. They are parsed once more, since a record may be rejected long after its tree is gone.
pub(super) fn gather(
    plan: &CheckPlan,
    jobs: usize,
    file: &XmlFile,
    reading: &Reading,
    findings: &Findings,
) -> Result<Rejects, Error> {
    let Reading { ledger, envelope, settlement, .. } = reading;
    let by_record = ledger.reasons();
    let reasons: Vec<_> = by_record.groups().take_while(|_| !reading.is_malformed).collect();
    // What a DTD may add depends on how much was read, and records that its entities hold cannot be cut out.
    let cuts = !envelope.has_dtd && reasons.len() < envelope.records() as usize / 2;
    let only_rejects = cuts.then(|| file.only(envelope.stretches_keeping(|record| !ledger.accepts(record))));
    let only_rejects = only_rejects.transpose().map_err(Error::reading(&file.path))?;

    let reject = |tree: &Tree, node, offset, reasons: &[NoteId]| {
        let xml = standalone(tree, node, tree.ancestors(node).flat_map(|above| tree.declarations(above)), Layout::Flat);
        Reject { xml, ..Reject::new(offset, reasons, reading, findings) }
    };
    let of_batch = |(): &mut (), batch: Tree| {
        let found = records_in(&batch, NodeId::DOCUMENT).filter_map(|(node, number)| {
            let position =
                if cuts { Ok(number as usize) } else { reasons.binary_search_by_key(&number, |(record, _)| *record) };
            let (record, reasons) = reasons.get(position.ok()?)?;
            Some(reject(&batch, node, envelope.record_extent(*record).unwrap_or_default().start, reasons))
        });
        (found.collect::<Vec<_>>(), batch)
    };
    let mut rejects = Rejects::default();
    if !reasons.is_empty() {
        let (source, is_record) = (only_rejects.as_ref().unwrap_or(file), record_test(&plan.checks));
        let (_, ended) = with_queue(jobs, &mut (), &|| (), &of_batch, |queue| {
            let mut sink = |batch, _| {
                queue.give(batch);
                let done = std::iter::from_fn(|| queue.ready());
                let spare = done.fold(None, |_, (found, tree)| {
                    rejects.extend(found);
                    Some(tree)
                });
                Ok(spare.map(Tree::cleared).unwrap_or_default())
            };
            let read = xml::read_records(source, &is_record, Delivery::Batches(Indentation::Nodes, &mut sink));
            std::iter::from_fn(|| queue.wait()).for_each(|(found, _)| rejects.extend(found));
            read
        });
        if let Err(Stop::Io(error)) = ended {
            return Err(Error::reading(&file.path)(error));
        }
    }
    let tree = &envelope.tree;
    rejects
        .extend(settlement.strays.iter().map(|&(stray, reason)| reject(tree, stray, start_of(tree, stray), &[reason])));
    if rejects.is_empty() {
        return Ok(Reject::unread(findings));
    }
    rejects.sort();
    Ok(rejects)
}

/// The name of a file, and one of its rejects with its line.
type Located<'a> = (&'a str, (RejectView<'a>, u64));

/// Files whose reject outputs have one name share that output. `rejects` has those of each file of the plan.
pub(super) fn write<'a>(
    plan: &CheckPlan,
    session: &Session,
    (name, format, role): (&OutputName, RejectFormat, Role),
    columns: &Columns,
    rejects: impl Iterator<Item = (&'a Checked, &'a Rejects)>,
) -> Result<(), Error> {
    let mut outputs: BTreeMap<PathBuf, Vec<(&Checked, &Rejects)>> = BTreeMap::new();
    for (file, (path, _)) in rejects.zip(&plan.files) {
        outputs.entry(plan.path_for(name, path)?).or_default().push(file);
    }
    for (path, files) in outputs {
        let rejects =
            files.iter().flat_map(|(file, rejects)| rejects.iter().map(|reject| (file.input.file.as_str(), reject)));
        plan.declare(session, (name, &path), role, files.iter().map(|(file, _)| Path::new(&file.input.file)))?;
        // Without fields, a file that has no rows tells no columns.
        if files.iter().all(|(_, rejects)| rejects.is_empty()) && (name.database.is_none() || columns.header.is_empty())
        {
            continue;
        }
        if format == RejectFormat::Xml && name.database.is_none() {
            let mut file = session.staging.create(&path)?;
            write_xml(rejects, &mut file).map_err(Error::writing(&path))?;
            file.finish()?;
            continue;
        }
        let kind = if role == Role::Skipped { RowsKind::Skipped } else { RowsKind::RejectedRecords };
        let table = RejectTable { kind, ..as_table(rejects, columns, files.len() > 1) };
        session.write_rows((name, &path), vec![table], files.iter().flat_map(|(file, _)| file.findings.iter()))?;
    }
    Ok(())
}

fn write_xml<'a>(rejects: impl Iterator<Item = Located<'a>>, out: &mut impl std::io::Write) -> std::io::Result<()> {
    let mut writer = RejectsXml::start(out)?;
    for (file, (reject, _)) in rejects {
        writer.add(reject.reasons.iter().map(|(line, reason)| format!("{file}:{line}: {reason}")), reject.xml)?;
    }
    writer.end()
}

fn as_table<'a>(
    rejects: impl Iterator<Item = Located<'a>> + 'a,
    columns: &'a Columns,
    names_file: bool,
) -> RejectTable<'a> {
    let mut levels = Levels::default();
    let rows = rejects.map(move |(file, (reject, line))| {
        let mut bad_cells = Vec::new();
        columns.place(reject.row(), &mut levels, |column, entry| {
            bad_cells.extend(reject.is_at_fault(&entry).then_some(column))
        });
        let cells = columns.cells(reject.row(), &mut levels).into_iter().map(Option::unwrap_or_default);
        RejectRow {
            cells: cells.chain(names_file.then_some(Cow::Borrowed(file))).collect(),
            line,
            reasons: reject.reasons.iter().map(|&(_, reason)| reason.to_owned()).collect(),
            bad_cells,
            ..RejectRow::default()
        }
    });
    let header = columns.header.iter().map(String::as_str).chain(names_file.then_some("_file")).collect();
    RejectTable { name: "rejects", header, dialect: None, kind: RowsKind::RejectedRecords, rows: Box::new(rows) }
}
