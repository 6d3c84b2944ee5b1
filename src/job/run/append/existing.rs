//! Locks and reads the document that a run appends to, and locates findings in it.

use std::path::PathBuf;

use hashbrown::HashMap;

use crate::engine::checks::Checks;
use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, See};
use crate::engine::validation::Interruption;
use crate::error::{Error, Mistake};
use crate::generate::{RecordDigest, Shape, TemplateDoctype};
use crate::input::xml::{
    self, AtRecords, Chunk, DocumentDtd, Edit, Envelope, Nodes, Position, Records, Spot, Workers, XmlFile,
};
use crate::job::run::{RunPlan, add_own_dtd};
use crate::job::session::Session;
use crate::libxml::Stop;
use crate::libxml::dtd::DtdViolation;
use crate::model::{Name, NodeId, Origin, Place, Tree};

/// Waits until no other run appends to the valid output, and opens what is there. None if this is a plain run.
pub(in crate::job::run) fn claim(plan: &RunPlan, session: &Session) -> Result<Option<XmlFile>, Error> {
    let refuse = |message: &str| Err(Error::Flow(Mistake::in_file(&plan.flow, message)));
    let valid = match &plan.outputs.valid {
        _ if !plan.append => return Ok(None),
        _ if plan.split.is_some() => {
            return refuse("append adds to one document, and split makes several; keep one of them");
        }
        None => return refuse("append needs a valid output to add to; name one"),
        Some(valid) => valid,
    };
    if valid.names_table() {
        return Err(valid.mistake("append adds to an XML document, but this valid output is a table".to_owned()));
    }
    if valid.names_archive() {
        return Err(valid.mistake("append adds to an XML document, but this valid output is an archive".to_owned()));
    }
    let path = valid.fill(&plan.checks.params, None, plan.checks.now).map_err(|_| {
        valid.mistake("with append, the name of the valid output may hold only parameters and the date".to_owned())
    })?;
    // A trial only reads the file, so it needs no lock.
    if !(if plan.limit.is_some() { path.is_file() } else { session.staging.claim(&path)? }) {
        return Ok(None);
    }
    XmlFile::open(&path, &plan.checks.entity_files)?
        .map(Some)
        .map_err(|error| cannot_append(path, Some(error.line()), &error.to_string()))
}

/// Adds the DTD of the file's own DOCTYPE to the checks, so that appending keeps the file valid by it.
pub(in crate::job::run) fn obey_dtd_of(file: &XmlFile, checks: &mut Checks) -> Result<(), Error> {
    let reading = Error::reading(&file.path);
    match file.doctype().map_err(&reading)?.zip(file.dtd().map_err(&reading)?) {
        Some(((doctype, _), DocumentDtd { dtd, range })) if dtd.unread.is_none() => {
            add_own_dtd(checks, &doctype.text, &dtd).map_err(|DtdViolation { location, message }| {
                cannot_append_at(file, range.start + location.offset, location.describe(message).text())
            })
        }
        _ => Ok(()),
    }
}

fn cannot_append(file: PathBuf, line: Option<u64>, problem: &str) -> Error {
    Error::Output(Mistake::new(&file, line, format!("cannot append to this file: {problem}")))
}

pub(super) struct Existing<'f> {
    pub file: &'f XmlFile,
    /// Its records are the elements that lie where the template's do.
    pub envelope: Envelope,
    pub root: NodeId,
    /// The digest that each record is reduced to, or None if the tree has the records whole.
    pub digest: Option<RecordDigest>,
    /// The number of nodes in the whole document.
    pub nodes: usize,
    record_paths: &'f [Vec<Name>],
}

impl<'f> Existing<'f> {
    pub(super) fn read(
        file: &'f XmlFile,
        record_paths: &'f [Vec<Name>],
        shape: &Shape<'_>,
        mut digest: Option<RecordDigest>,
    ) -> Result<Self, Error> {
        let is_record = record_test(record_paths);
        let mut dropped = 0;
        let envelope = match &mut digest {
            None => read_envelope(file, &is_record, Records::Inline)?,
            Some(digest) => {
                let mut reduce = |tree: &mut Tree, record| {
                    let whole = tree.len();
                    digest.reduce(tree, record);
                    dropped += whole - tree.len();
                };
                read_envelope(file, &is_record, Records::Reduced(&mut reduce))?
            }
        };
        let root = envelope.tree.root_element().unwrap_or(NodeId::DOCUMENT);
        let nodes = envelope.tree.len() + dropped;
        let existing = Self { file, envelope, root, digest, nodes, record_paths };
        let found = existing.tree().name(root);
        if !found.is(shape.name) {
            let spelled = |name: Name| match name.namespace().as_str() {
                namespace if !namespace.is_empty() => format!("{} in the namespace {namespace}", name.local()),
                _ => name.local().to_string(),
            };
            let problem = format!("its root element is {}; the template's is {}", spelled(found), spelled(shape.name));
            return Err(existing.cannot_append(root, &problem));
        }
        Ok(existing)
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.envelope.tree
    }

    /// The same nodes, with the extent of every element, also of those in records.
    pub(super) fn with_all_extents(&self) -> Result<Envelope, Error> {
        read_envelope(self.file, &|_, _| false, Records::Inline)
    }

    /// Reads the file again in chunks, since the tree has only digests of the records.
    pub(super) fn read_again<W, R: Send>(
        &self,
        nodes: Nodes,
        workers: Workers<'_, W, R>,
        take: impl FnMut(&mut W, &Chunk, R) -> Result<(), Stop>,
    ) -> Result<(), Interruption> {
        let is_record = record_test(self.record_paths);
        let mut cuts = AtRecords::new(&is_record, Records::InChunks(nodes));
        let read = xml::read_chunks(self.file, &mut cuts, workers, take);
        match (cuts.into_envelope(), read) {
            (again, Ok(())) if again.records() == self.envelope.records() => Ok(()),
            (_, Err(Stop::Halted)) => Err(Interruption::OutOfReach),
            (_, Err(Stop::Io(error))) => Err(Interruption::Error(Error::reading(&self.file.path)(error))),
            _ => Err(Interruption::Error(cannot_append(self.file.path.clone(), None, "it changed while it was read"))),
        }
    }

    /// The edit that gives the file the template's DOCTYPE, if it has none. With another DOCTYPE, the records would be
    /// validated against the wrong DTD.
    pub(super) fn add_doctype(&self, doctype: &TemplateDoctype) -> Result<Option<Edit>, Error> {
        let file = self.file;
        match file.doctype().map_err(Error::reading(&file.path))? {
            Some((own, _)) if doctype.is_same_as(&own.text) => Ok(None),
            Some((_, range)) => {
                let problem = "its DOCTYPE is not that of the template; make them the same";
                Err(cannot_append_at(file, range.start as u64, problem))
            }
            None => {
                let offset = offset_of(self.tree().origin(self.root)).expect("the root element lies in the file");
                let xml = format!("{}\n", doctype.text);
                let has_returns = file.ends_lines_with_returns().map_err(Error::reading(&file.path))?;
                let xml = if has_returns { xml.replace('\n', "\r\n") } else { xml };
                Ok(Some(Edit::Insert { offset, xml: xml.into() }))
            }
        }
    }

    pub(super) fn cannot_append(&self, node: NodeId, problem: &str) -> Error {
        cannot_append_at(self.file, offset_of(self.tree().origin(node)).unwrap_or(0), problem)
    }
}

fn record_test(record_paths: &[Vec<Name>]) -> impl Fn(&Tree, NodeId) -> bool {
    move |tree, node| {
        let lineage = || std::iter::once(node).chain(tree.ancestors(node)).map(|step| tree.name(step));
        let is_at = |path: &Vec<Name>| lineage().zip(path.iter().rev().chain([&Name::NONE])).all(|(a, &b)| a.is(b));
        record_paths.iter().any(is_at)
    }
}

fn read_envelope(file: &XmlFile, is_record: xml::ElementTest<'_>, records: Records<'_>) -> Result<Envelope, Error> {
    match xml::read_envelope(file, is_record, records) {
        (envelope, Ok(())) if envelope.has_entity_markup => {
            Err(cannot_append(file.path.clone(), None, "entities hold elements in it; expand them"))
        }
        (envelope, Ok(())) => Ok(envelope),
        (_, Err(Stop::Malformed(malformed))) => Err(cannot_append_at(file, malformed.offset, malformed.message.text())),
        (_, Err(Stop::Io(error))) => Err(Error::reading(&file.path)(error)),
        (_, Err(Stop::Halted)) => Err(cannot_append(file.path.clone(), None, "it could not be read to its end")),
    }
}

fn cannot_append_at(file: &XmlFile, offset: u64, problem: &str) -> Error {
    let positions = xml::locate(file, [Spot { offset, attribute: None }]).unwrap_or_default();
    cannot_append(file.path.clone(), positions.first().map(|position| position.line), problem)
}

/// The byte offset of an origin. Only nodes of the existing document have one.
pub(super) fn offset_of(origin: Origin) -> Option<u64> {
    if let Place::Byte(offset) = origin.place() { Some(offset) } else { None }
}

/// The places in the existing document that a run's findings name.
#[derive(Default)]
pub(in crate::job::run) struct Places {
    file: String,
    lines: HashMap<Origin, u64>,
    of_findings: HashMap<FindingId, Position>,
}

impl Places {
    pub(in crate::job::run) fn new(file: Option<&XmlFile>, ledger: &Ledger) -> Result<Self, Error> {
        let Some(file) = file else { return Ok(Self::default()) };
        let own = ledger.headers().map(|(id, finding)| (Some(id), finding.origin, finding.attribute()));
        let seen = ledger.headers().filter_map(|(_, finding)| match finding.see {
            Some(See::Place(origin)) => Some((None, origin, None)),
            _ => None,
        });
        let (named, spots): (Vec<_>, Vec<_>) = (own.chain(seen))
            .filter_map(|(id, origin, attribute)| Some(((id, origin), Spot { offset: offset_of(origin)?, attribute })))
            .unzip();
        let positions = xml::locate(file, spots).map_err(Error::reading(&file.path))?;
        let found = || named.iter().zip(&positions);
        Ok(Self {
            file: file.path.display().to_string(),
            lines: found().map(|(&(_, origin), position)| (origin, position.line)).collect(),
            of_findings: found().filter_map(|(&(id, _), &position)| Some((id?, position))).collect(),
        })
    }

    pub(in crate::job::run) fn line_of(&self, origin: Origin) -> Option<(String, Option<u64>)> {
        self.lines.get(&origin).map(|&line| (self.file.clone(), Some(line)))
    }

    pub(in crate::job::run) fn position_of(&self, finding: FindingId) -> Option<Position> {
        self.of_findings.get(&finding).copied()
    }
}
