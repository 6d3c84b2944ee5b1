//! The rejected records of XML files, as XML or as rows.

use std::path::PathBuf;

use hashbrown::HashMap;

use super::CheckPlan;
use super::file::{Checked, Reading};
use super::records::record_test;
use crate::error::Error;
use crate::finding::Finding;
use crate::libxml::Stop;
use crate::pipeline::judge::records_in;
use crate::pipeline::ledger::{NoteId, simple_value};
use crate::pipeline::outputs::RejectFormat;
use crate::pipeline::session::Session;
use crate::read::{self, Delivery, RecordSink, Spot, XmlFile};
use crate::record::{Layout, NodeId, NodeKind, Numbering, Paths, Place, Tree};
use crate::sink::{RejectRow, RejectTable, RejectsXml, standalone, write_reject_tables};

#[derive(Default)]
pub(super) struct Reject {
    offset: u64,
    line: u64,
    /// Each with its line.
    reasons: Vec<(u64, String)>,
    xml: String,
    /// Its attributes and leaves, by their paths from the record.
    fields: Vec<(String, String)>,
    /// The paths of the nodes at fault, from the root.
    bad_paths: Vec<String>,
}

impl Reject {
    /// For a file of which no record could be read.
    pub(super) fn unread(finding: &Finding) -> Self {
        let line = finding.line.unwrap_or(1);
        Self { line, reasons: vec![(line, finding.message.clone())], ..Self::default() }
    }
}

/// Reads the file once more, since a record may be rejected long after its tree is gone.
pub(super) fn gather(
    plan: &CheckPlan,
    file: &XmlFile,
    reading: &Reading,
    findings: &[Finding],
    format: RejectFormat,
) -> Result<Vec<Reject>, Error> {
    if reading.is_malformed {
        return Ok(findings.iter().map(Reject::unread).collect());
    }
    let mut gatherer =
        Gatherer { reasons: reading.ledger.reasons().into_iter().collect(), findings, format, rejects: Vec::new() };
    if let (_, Err(Stop::Io(error))) =
        read::read_records(file, &record_test(&plan.checks), Delivery::Batches(&mut gatherer))
    {
        return Err(Error::reading(&file.path)(error));
    }
    for &(stray, reason) in &reading.settlement.strays {
        gatherer.keep(&reading.envelope.tree, stray, &[reason]);
    }
    let mut rejects = gatherer.rejects;
    if rejects.is_empty() {
        return Ok(findings.iter().map(Reject::unread).collect());
    }
    rejects.sort_by_key(|reject| reject.offset);
    let spots: Vec<Spot<'_>> = rejects.iter().map(|reject| Spot { offset: reject.offset, attribute: None }).collect();
    let positions = read::locate(file, &spots).map_err(Error::reading(&file.path))?;
    rejects.iter_mut().zip(positions).for_each(|(reject, position)| reject.line = position.line);
    Ok(rejects)
}

struct Gatherer<'a> {
    reasons: HashMap<u32, Vec<NoteId>>,
    findings: &'a [Finding],
    format: RejectFormat,
    rejects: Vec<Reject>,
}

impl Gatherer<'_> {
    fn keep(&mut self, tree: &Tree, node: NodeId, reasons: &[NoteId]) {
        let reason =
            |id: &NoteId| (self.findings[id.index()].line.unwrap_or(1), self.findings[id.index()].message.clone());
        let offset = if let Place::Byte(offset) = tree.origin(node).place() { offset } else { 0 };
        let mut reject = Reject { offset, reasons: reasons.iter().map(reason).collect(), ..Reject::default() };
        reject.reasons.sort_by_key(|&(line, _)| line);
        match self.format {
            RejectFormat::Xml => {
                reject.xml = standalone(
                    tree,
                    node,
                    tree.ancestors(node).flat_map(|above| tree.declarations(above)),
                    Layout::Flat,
                )
            }
            RejectFormat::Table(_) => {
                reject.fields = fields(tree, node);
                reject.bad_paths = reasons.iter().filter_map(|id| self.findings[id.index()].path.clone()).collect();
            }
        }
        self.rejects.push(reject);
    }
}

impl RecordSink for Gatherer<'_> {
    fn take(&mut self, batch: Tree, _: u64) -> Result<Tree, Stop> {
        for (node, record) in records_in(&batch, NodeId::DOCUMENT) {
            if let Some(reasons) = self.reasons.remove(&record) {
                self.keep(&batch, node, &reasons);
            }
        }
        Ok(batch)
    }
}

fn fields(tree: &Tree, record: NodeId) -> Vec<(String, String)> {
    let paths = Paths::new(tree, Numbering::None);
    let start = paths.of(record).len() + 1;
    let nodes = tree.subtree(record).filter(|&node| matches!(tree.kind(node), NodeKind::Element | NodeKind::Attribute));
    let name = |node| paths.of(node).get(start..).unwrap_or(tree.name(record).qualified()).to_owned();
    nodes.filter_map(|node| Some((name(node), simple_value(tree, node)?.to_owned()))).collect()
}

/// Files whose reject outputs have one name share that output.
pub(super) fn write(plan: &CheckPlan, session: &Session, checked: &mut [Checked]) -> Result<(), Error> {
    let (Some(name), Some(format)) = (&plan.outputs.rejects, plan.reject_format()?) else { return Ok(()) };
    let mut outputs: std::collections::BTreeMap<PathBuf, Vec<&Checked>> = Default::default();
    for (file, (path, _)) in checked.iter().zip(&plan.files) {
        outputs.entry(plan.path_for(name, path)?).or_default().push(file);
    }
    for (path, files) in outputs {
        let rejects: Vec<(&str, &Reject)> = files
            .iter()
            .flat_map(|file| file.rejects.iter().map(|reject| (file.input.file.as_str(), reject)))
            .collect();
        if rejects.is_empty() {
            session.staging.remove(&path);
            continue;
        }
        let mut file = session.staging.create(&path)?;
        match format {
            RejectFormat::Xml => write_xml(&rejects, &mut file),
            RejectFormat::Table(format) => {
                let findings = files.iter().flat_map(|file| &file.findings);
                write_reject_tables(format, vec![as_table(&rejects, files.len() > 1)], findings, &mut file)
            }
        }
        .map_err(Error::writing(&path))?;
        file.finish()?;
    }
    Ok(())
}

fn write_xml(rejects: &[(&str, &Reject)], out: &mut impl std::io::Write) -> std::io::Result<()> {
    let mut writer = RejectsXml::start(out)?;
    for (file, reject) in rejects {
        writer.add(reject.reasons.iter().map(|(line, reason)| format!("{file}:{line}: {reason}")), &reject.xml)?;
    }
    writer.end()
}

/// The values of a path that a record has several times share a cell, one on each line.
fn as_table<'a>(rejects: &'a [(&str, &Reject)], names_file: bool) -> RejectTable<'a> {
    let (mut columns, mut header) = (HashMap::new(), Vec::new());
    for (name, _) in rejects.iter().flat_map(|(_, reject)| &reject.fields) {
        columns.entry(name.as_str()).or_insert_with(|| {
            header.push(name.as_str());
            header.len() - 1
        });
    }
    let width = header.len();
    let rows = rejects.iter().map(move |&(file, reject)| {
        let mut values = vec![Vec::new(); width];
        reject.fields.iter().for_each(|(name, value)| values[columns[name.as_str()]].push(value.as_str()));
        let cells = values.iter().map(|values| values.join("\n").into()).chain(names_file.then(|| file.into()));
        let column_of = |path: &String| {
            let steps: Vec<&str> = path.split('/').filter_map(|step| step.split('[').next()).collect();
            (0..steps.len()).find_map(|first| columns.get(steps[first..].join("/").as_str()).copied())
        };
        RejectRow {
            cells: cells.collect(),
            line: reject.line,
            reasons: reject.reasons.iter().map(|(_, reason)| reason.clone()).collect(),
            bad_cells: reject.bad_paths.iter().filter_map(column_of).collect(),
            ..RejectRow::default()
        }
    });
    header.extend(names_file.then_some("_file"));
    RejectTable { name: "rejects", header, dialect: None, rows: Box::new(rows) }
}
