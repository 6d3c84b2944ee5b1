//! Checks one XML file, holding no more of it than its checks need, and writes its valid output.

use std::path::{Path, PathBuf};

use super::draft::Settlement;
use super::rejects::{self, Reject, Rejects};
use super::tables::{self, Share, Tables};
use super::{CheckPlan, cuts};
use crate::charset::CharsetError;
use crate::engine::judge::{Interruption, Judge};
use crate::engine::ledger::Ledger;
use crate::engine::note::{Note, See};
use crate::error::Error;
use crate::input::xml::{self, Edit, Envelope, XmlFile};
use crate::job::once::SkipCounts;
use crate::job::session::Session;
use crate::job::transform::{Output, Transformed, transform};
use crate::libxml::{Malformed, Stop};
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::outcome::Input;
use crate::model::{NodeKind, Place, Tree, Wording};
use crate::output::{Role, XmlOutput};

#[derive(Default)]
pub(super) struct Checked {
    pub input: Input,
    pub findings: Findings,
    pub remarks: Vec<String>,
    /// For a reject output that is XML.
    pub rejects: Rejects,
    /// One for each table of the plan.
    pub shares: Vec<Share>,
    pub skipped_once: SkipCounts,
    /// The rules ran on it.
    pub is_judged: bool,
    /// The system could not read it, which is no verdict on its data.
    pub is_unread: bool,
}

/// What one reading of a file found.
#[derive(Default)]
pub(super) struct Reading {
    pub ledger: Ledger,
    /// Empty when the file was read in pieces.
    pub envelope: Envelope,
    pub records: u32,
    pub settlement: Settlement,
    pub is_malformed: bool,
}

pub(super) struct FileCheck<'a, 'p> {
    pub plan: &'p CheckPlan,
    pub session: &'a Session,
    pub jobs: usize,
    pub tables: Option<&'a Tables<'a>>,
}

impl<'p> FileCheck<'_, 'p> {
    /// A file that cannot be read stops no other.
    pub(super) fn check(&self, judge: &mut Judge<'p>, path: &Path) -> Result<Checked, Error> {
        match self.try_check(judge, path) {
            // The decompressor's errors; the system's have a number.
            Err(Error::Read { source, .. }) if source.raw_os_error().is_none() => {
                Ok(self.refused(path, None, format!("the file is damaged or cut short: {source}")))
            }
            Err(Error::Read { source, .. }) if !self.plan.is_only_file => {
                Ok(Checked { is_unread: true, ..self.refused(path, None, format!("cannot read the file: {source}")) })
            }
            checked => checked,
        }
    }

    /// For a file that never reached the parser.
    fn refused(&self, path: &Path, line: Option<u64>, message: String) -> Checked {
        let file = path.display().to_string();
        self.rejected_by(Finding { rule: "xml".to_owned(), file, line, message, ..Finding::default() })
    }

    fn rejected_by(&self, finding: Finding) -> Checked {
        let (file, findings) = (finding.file.clone(), Findings::from_iter([finding]));
        Checked {
            input: Input { file, rejected: 1, ..Input::default() },
            rejects: Reject::unread(&findings),
            shares: self.tables.map(|tables| tables.unread(&findings)).unwrap_or_default(),
            findings,
            ..Checked::default()
        }
    }

    fn try_check(&self, judge: &mut Judge<'p>, path: &Path) -> Result<Checked, Error> {
        let valid = self.plan.outputs.valid.as_ref().map(|valid| self.plan.path_for(valid, path)).transpose()?;
        if let Some((name, valid)) = self.plan.outputs.valid.as_ref().zip(valid.as_deref()) {
            self.plan.declare(self.session, (name, valid), Role::Valid, [path])?;
        }
        let file = match self.plan.opened.open(path)? {
            Ok(file) => file,
            Err(error @ CharsetError::BadByte { .. }) => {
                let advice = "name the real encoding in the XML declaration, or save the file as UTF-8";
                return Ok(self.refused(path, Some(error.line()), format!("{error}; {advice}")));
            }
            Err(error) => return Ok(self.refused(path, Some(error.line()), error.to_string())),
        };
        let Some(sheet) = &self.plan.stylesheet else { return self.route(judge, file, valid) };
        let Transformed { output, messages } = transform(sheet, &file)?;
        let mut checked = match output {
            Output::Made(transformed) => self.route(judge, transformed, valid)?,
            Output::Malformed => self.route(judge, file, None)?,
            Output::Failed(finding) => self.rejected_by(*finding),
        };
        let mut findings = Findings::from_iter(messages);
        findings.append(checked.findings);
        checked.findings = findings;
        Ok(checked)
    }

    fn route(&self, judge: &mut Judge<'p>, file: XmlFile, valid: Option<PathBuf>) -> Result<Checked, Error> {
        let name = file.path.display().to_string();
        if let Some(tables) = self.tables.filter(|_| self.plan.only_extracts()) {
            return self.extract(tables, &file);
        }
        let (mut reading, crops) = self.read_with_rows(judge, &file)?;
        let rejected = reading.ledger.rejected() as u64;
        let valid_records = u64::from(reading.records) - rejected;
        let mut remarks = Vec::new();
        if let Some(path) = valid.filter(|_| valid_records > 0 && !reading.settlement.is_blocked) {
            self.write_valid(&file, &mut reading, &path, &mut remarks)?;
        }
        let rejected = rejected + reading.settlement.strays.len() as u64;
        let mut input = Input { file: name, passed: false, valid: valid_records, rejected, skipped: 0 };
        let mut findings = self.findings(&file, &reading, &input.file)?;
        let rejects = match self.plan.outputs.rejects {
            Some(_) if rejected > 0 => rejects::gather(self.plan, self.jobs, &file, &reading, &findings)?,
            _ => Rejects::default(),
        };
        let shares = self.tables.map(|tables| self.shares(tables, &file, crops, &reading, &findings)).transpose()?;
        let shares = shares.unwrap_or_default();
        let skipped_once = tables::skipped_records(&shares, self.plan.checks.record().is_some());
        input.skipped = (skipped_once.sent + skipped_once.repeated) as u64;
        input.valid -= input.skipped;
        input.passed = reading.ledger.fatal().is_empty() && self.plan.tolerance.allows(&input);
        findings.sort_by_place(|_| ());
        let is_judged = reading.records > 0 && !reading.is_malformed;
        Ok(Checked { input, findings, remarks, rejects, shares, skipped_once, is_judged, is_unread: false })
    }

    fn write_valid(
        &self,
        file: &XmlFile,
        reading: &mut Reading,
        path: &Path,
        remarks: &mut Vec<String>,
    ) -> Result<(), Error> {
        let Reading { ledger, envelope, settlement, .. } = reading;
        let tree = &envelope.tree;
        let schema = tree.root_element().and_then(|root| {
            let declarations: Vec<_> = tree.declarations(root).collect();
            self.plan.checks.schema_for(tree.name(root), &declarations).ok()?
        });
        let removed = settlement.changes.removed.iter().copied();
        let mut edits = cuts::removals(envelope, schema, |record| ledger.accepts(record), removed);
        for (&node, text) in &settlement.changes.restated {
            let (name, text, is_attribute) = (tree.name(node), text.clone(), tree.kind(node) == NodeKind::Attribute);
            let owner = if is_attribute { tree.parent(node).unwrap_or(node) } else { node };
            edits.extend(envelope.extent(owner).map(|element| {
                if is_attribute { Edit::Attribute { element, name, text } } else { Edit::Text { element, name, text } }
            }));
        }
        if envelope.has_entity_markup && !edits.is_empty() {
            reading.block_for_entities();
            return Ok(());
        }
        remarks.extend(settlement.changes.remark(tree, path));
        let mut output = XmlOutput::create(&self.session.staging, path)?;
        xml::copy_edited(file, &edits, &mut output).map_err(Error::writing(path))?;
        output.finish()
    }
}

impl AsMut<Ledger> for Reading {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}

impl Reading {
    pub(super) fn block_for_entities(&mut self) {
        let message = "entities hold elements here, so rejects cannot be taken out and no valid file is written; expand the entities";
        self.ledger.add_outside(Note::error("xml", Place::Byte(0).into(), Wording::Whole(message.to_owned())));
        self.settlement.is_blocked = true;
    }

    /// For a fault that no part of the file escapes.
    pub(super) fn reject_all(&mut self, note: Note) {
        self.records = self.records.max(1);
        if let Some(cause) = self.ledger.add_outside(note) {
            (0..self.records).for_each(|record| self.ledger.reject(record, cause));
        }
    }

    /// What was found before the parser stopped may only follow from the same slip, so it is left out.
    pub(super) fn stopped(stop: Stop, file: &XmlFile, records: u32) -> Result<Self, Interruption> {
        let Malformed { offset, message, see, detail } = match stop {
            Stop::Malformed(malformed) => malformed,
            Stop::Io(error) => return Err(Interruption::Error(Error::reading(&file.path)(error))),
            Stop::Halted => return Err(Interruption::OutOfReach),
        };
        let mut reading = Self { records, is_malformed: true, ..Self::default() };
        let message = if see.is_some() { message + Malformed::SEE } else { message };
        let see = see.map(|other| See::Place(Place::Byte(other).into()));
        reading.reject_all(Note {
            detail,
            see,
            ..Note::error("xml", Place::Byte(offset).into(), Wording::Whole(message))
        });
        Ok(reading)
    }
}

pub(super) fn wrong_root(tree: &Tree, message: String) -> Note {
    let root = tree.root_element();
    let path = root.map(|root| format!("/{}", tree.name(root))).unwrap_or_default();
    Note { path, ..Note::error("xsd", root.map(|root| tree.origin(root)).unwrap_or_default(), Wording::Whole(message)) }
}
