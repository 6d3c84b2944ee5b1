//! Chooses how a file is read, and reads it again with more of it in memory for as long as that was not enough.

use std::sync::PoisonError;

use super::LARGE_BYTES;
use super::file::{FileCheck, Reading, wrong_root};
use super::records::record_test;
use crate::engine::judge::{Interruption, Judge, Reach};
use crate::engine::note::Note;
use crate::engine::rivals::Rivalry;
use crate::engine::{Document, decide};
use crate::error::Error;
use crate::input::xml::{self, XmlFile};
use crate::model::{Name, Place, Tree, Wording};
use crate::validate::rules::Division;
use crate::validate::xsd::Schema;

const MOST_VERIFIED_ROOTS: usize = 1000;

/// What all readings of one file have in common.
pub(super) struct Attempt<'a, 'p> {
    pub check: &'a FileCheck<'a, 'p>,
    pub judge: &'a mut Judge<'p>,
    pub file: &'a XmlFile,
    /// The start tag of the root element.
    pub start: Tree,
    /// Or why it is the wrong root.
    pub schema: Result<Option<&'p Schema>, String>,
    /// The envelope has looked into a record, so no more of it around the records will help.
    pub needs_records: bool,
    /// They are known beforehand, and reject their records before any other is validated against them.
    pub faults: &'a [Note],
}

impl Document for Attempt<'_, '_> {
    type Decided = Reading;

    fn pass(&mut self, context: Reach, duplicates: Rivalry) -> Result<Reading, Interruption> {
        match context.holds_records() {
            false if self.needs_records => Err(Interruption::OutOfReach),
            false if self.check.plan.checks.record().is_none() => self.read_parts(context),
            _ => self.read_records(context, duplicates),
        }
    }
}

impl<'p> FileCheck<'_, 'p> {
    /// `faults` are known beforehand, and reject their records before any other is judged against them.
    pub(super) fn read(&self, judge: &mut Judge<'p>, file: &XmlFile, faults: &[Note]) -> Result<Reading, Error> {
        judge.jobs = self.jobs;
        let checks = &self.plan.checks;
        let is_one_record = checks.record().is_none();
        if is_one_record && checks.rules.is_empty() && faults.is_empty() {
            match self.read_pieces(judge, file) {
                Ok(reading) => return Ok(reading),
                Err(Interruption::Error(error)) => return Err(error),
                Err(Interruption::OutOfReach) => {}
            }
        }
        let start = xml::read_root(file);
        let schema = checks.schema_of(&start);
        schema.iter().flatten().try_for_each(|schema| self.verify_paths(schema, &start))?;
        match self.verify_prefixes(&start, schema.is_ok()) {
            // The root of another document may declare it.
            Err(error) if !self.plan.is_only_file || self.plan.column.is_some() => {
                let mut reading = Reading::default();
                reading.reject_all(Note { rule: "xml".into(), ..wrong_root(&start, error.to_string()) });
                return Ok(reading);
            }
            verified => verified?,
        }
        let mut attempt = Attempt { check: self, judge, file, start, schema, needs_records: false, faults };
        if is_one_record {
            let may_be_parted = !checks.rules.is_empty() && faults.is_empty() && file.len() >= LARGE_BYTES;
            attempt.needs_records = !(may_be_parted && attempt.rules_allow_parts()?);
        } else if checks.rules.has_schematron() && file.len() >= LARGE_BYTES {
            attempt.needs_records = !attempt.rules_allow_gaps(Division::Records, &record_test(checks))?;
        }
        Ok(decide(&mut attempt)?.unwrap_or_else(|| {
            let (mut reading, message) = (Reading::default(), "the file could not be checked".to_owned());
            reading.reject_all(Note::error("xml", Place::Byte(0).into(), Wording::Whole(message)));
            reading
        }))
    }

    fn verify_prefixes(&self, start: &Tree, is_right_root: bool) -> Result<(), Error> {
        let Some(root) = start.root_element().filter(|_| is_right_root) else { return Ok(()) };
        self.plan.checks.rules.verify_prefixes(&start.declarations(root).collect::<Vec<_>>())
    }

    /// A path that the XSD cannot hold would let everything pass.
    fn verify_paths(&self, schema: &Schema, start: &Tree) -> Result<(), Error> {
        let Some(root) = start.root_element() else { return Ok(()) };
        let names: Vec<Name> = std::iter::once(start.name(root)).chain(start.declarations(root)).collect();
        let mut verified = self.plan.checks.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(declaration) = schema.root(names[0]).filter(|_| !verified.contains(&names)) {
            self.plan.checks.verify(declaration, &names[1..], Vec::new())?;
            // The set outlives a message of a stream, and its roots may declare ever new prefixes.
            if verified.len() < MOST_VERIFIED_ROOTS && names.iter().all(|name| name.is_permanent()) {
                verified.insert(names);
            }
        }
        Ok(())
    }
}
