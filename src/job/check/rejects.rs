//! Gives the rejected records of XML files to their outputs, as XML or as rows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::checked::Checked;
use super::decision::Decision;
use super::pass::record_test;
use super::plan::CheckPlan;
use super::rejected_records::{Reject, RejectView, RejectedRecords};
use crate::engine::pending::FindingId;
use crate::engine::validation::records_in;
use crate::error::Error;
use crate::input::xml::{self, AtRecords, Chunk, Nodes, Records, Workers, XmlFile, start_of};
use crate::job::extract::{Columns, Levels, Link};
use crate::job::rejects::{RejectOutput, RejectedXml, Rejects};
use crate::job::session::Session;
use crate::libxml::Stop;
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::{Layout, NodeId, Tree};
use crate::output::{RejectRow, RejectTable, Role, RowsKind, standalone};

/// Collects the rejects as XML. They are parsed once more, since a record may be rejected long after its tree is gone.
pub(super) fn gather(
    plan: &CheckPlan,
    jobs: usize,
    file: &XmlFile,
    decision: &Decision,
    findings: &Findings,
) -> Result<RejectedRecords, Error> {
    let Decision { ledger, envelope, repairs, .. } = decision;
    let by_record = ledger.reasons();
    let reasons: Vec<_> = if decision.is_malformed { Vec::new() } else { by_record.groups().collect() };
    // A file with a DTD is read whole: the limit on entity expansion depends on how much was read, and records inside
    // entities cannot be cut out.
    let skips_accepted = !envelope.has_dtd && reasons.len() < envelope.records() as usize / 2;
    let only_rejects = skips_accepted.then(|| file.only(envelope.ranges_keeping(|record| !ledger.accepts(record))));
    let only_rejects = only_rejects.transpose().map_err(Error::reading(&file.path))?;

    let reject = |tree: &Tree, node, offset, reasons: &[FindingId]| {
        let xml = standalone(tree, node, tree.ancestors(node).flat_map(|above| tree.declarations(above)), Layout::Flat);
        Reject::new(offset, reasons, decision, findings).with_xml(xml)
    };
    let of_chunk = |(): &mut (), chunk: &Chunk| {
        let found = records_in(&chunk.tree, NodeId::DOCUMENT).filter_map(|(node, number)| {
            let position = if skips_accepted {
                Ok(number as usize)
            } else {
                reasons.binary_search_by_key(&number, |(record, _)| *record)
            };
            let (record, reasons) = reasons.get(position.ok()?)?;
            Some(reject(&chunk.tree, node, envelope.record_extent(*record).unwrap_or_default().start, reasons))
        });
        found.collect::<Vec<_>>()
    };
    let mut rejects = RejectedRecords::default();
    if !reasons.is_empty() {
        let source = only_rejects.as_ref().unwrap_or(file);
        let is_record = record_test(&plan.checks);
        let workers = Workers { jobs, own: &mut (), new: &|| (), work: &of_chunk };
        let mut cuts = AtRecords::new(&is_record, Records::InChunks(Nodes::All));
        let ended = xml::read_chunks(source, &mut cuts, workers, |(), _, found| {
            rejects.extend(found);
            Ok(())
        });
        if let Err(Stop::Io(error)) = ended {
            return Err(Error::reading(&file.path)(error));
        }
    }
    let tree = &envelope.tree;
    rejects.extend(
        repairs.unexpected.iter().map(|&(element, reason)| reject(tree, element, start_of(tree, element), &[reason])),
    );
    if rejects.is_empty() {
        return Ok(Reject::unread(findings));
    }
    rejects.sort();
    Ok(rejects)
}

/// Files whose reject outputs have one name share that output. `checked` has one for each file of the plan.
pub(super) fn write(
    plan: &CheckPlan,
    session: &Session,
    output: RejectOutput<'_>,
    columns: &Columns,
    checked: &[Checked],
    rejects_of: impl Fn(&Checked) -> &RejectedRecords,
) -> Result<(), Error> {
    let mut outputs: BTreeMap<PathBuf, Vec<(&Checked, &RejectedRecords)>> = BTreeMap::new();
    for (file, path) in checked.iter().zip(&plan.files) {
        outputs.entry(plan.path_for(output.name, path)?).or_default().push((file, rejects_of(file)));
    }
    let kind = if output.role == Role::Skipped { RowsKind::Skipped } else { RowsKind::RejectedRecords };
    for (path, files) in outputs {
        let inputs = files.iter().map(|(file, _)| Path::new(&file.input.file));
        plan.declare(session, output.name, &path, output.role, inputs)?;
        // A database table is written even without rejects, to clear earlier ones. That needs its columns, which may be
        // unknown if there are no fields and no rows.
        let clears_table = output.name.database.is_some() && !columns.header.is_empty();
        if clears_table || files.iter().any(|(_, rejects)| !rejects.is_empty()) {
            output.write(session, &path, &OfFiles { plan, files, columns, kind })?;
        }
    }
    Ok(())
}

/// The rejects of the files that share one output.
struct OfFiles<'a> {
    plan: &'a CheckPlan,
    files: Vec<(&'a Checked, &'a RejectedRecords)>,
    columns: &'a Columns,
    kind: RowsKind,
}

impl OfFiles<'_> {
    /// Yields each reject with the name of its file and its line.
    fn each(&self) -> impl Iterator<Item = (&str, RejectView<'_>, u64)> {
        self.files
            .iter()
            .flat_map(|(file, rejects)| rejects.iter().map(|(reject, line)| (file.input.file.as_str(), reject, line)))
    }
}

impl Rejects for OfFiles<'_> {
    fn tables(&self) -> Vec<RejectTable<'_>> {
        let columns = self.columns;
        let file_column = columns.header.iter().position(|name| name == Link::File.column());
        let names_file = self.files.len() > 1 && file_column.is_none();
        let mut levels = Levels::default();
        let rows = self.each().map(move |(file, reject, line)| {
            let mut bad_cells = Vec::new();
            columns.place(reject.row(), &mut levels, |column, entry| {
                if reject.has_finding(&entry) {
                    bad_cells.push(column);
                }
            });
            let mut cells = columns.cells(reject.row(), &mut levels);
            // The reject of a file that could not be read has no cells.
            if let Some(column) = file_column {
                cells[column].get_or_insert_with(|| self.plan.tables[0].mapping.name_of(Path::new(file)).into());
            }
            let cells = cells.into_iter().map(Option::unwrap_or_default);
            RejectRow {
                cells: cells.chain(names_file.then_some(Cow::Borrowed(file))).collect(),
                line,
                reasons: reject.reasons.iter().map(|&(_, reason)| reason.to_owned()).collect(),
                bad_cells,
                ..RejectRow::default()
            }
        });
        let header =
            columns.header.iter().map(String::as_str).chain(names_file.then_some(Link::File.column())).collect();
        vec![RejectTable { name: "rejects", header, dialect: None, kind: self.kind, rows: Box::new(rows) }]
    }

    fn records(&self) -> impl Iterator<Item = RejectedXml> {
        self.each().map(|(file, reject, _)| RejectedXml {
            reasons: reject.reasons.iter().map(|(line, reason)| format!("{file}:{line}: {reason}")).collect(),
            xml: reject.xml.to_owned(),
        })
    }

    fn findings(&self) -> impl Iterator<Item = Finding> {
        self.files.iter().flat_map(|(file, _)| file.findings.iter())
    }
}
