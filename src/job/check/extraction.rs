//! Makes the rows of one file: by themselves when there is nothing to judge, else beside the verdicts on its records.

use super::batches::read_envelope;
use super::file::{Checked, FileCheck, Reading, wrong_root};
use super::outcasts::Outcasts;
use super::records::record_test;
use super::tables::{self, Rows, Share, Tables};
use crate::engine::judge::Interruption;
use crate::engine::judge::Judge;
use crate::engine::note::Note;
use crate::error::Error;
use crate::input::xml::{self, XmlFile};
use crate::job::extract::{Failure, no_match, rows};
use crate::model::findings::Findings;
use crate::model::outcome::Input;

impl<'p> FileCheck<'_, 'p> {
    /// Each row counts as a record, and a fault in it rejects nothing else.
    pub(super) fn extract(&self, tables: &Tables<'_>, file: &XmlFile) -> Result<Checked, Error> {
        let mut input = Input { file: file.path.display().to_string(), ..Input::default() };
        let (mut reading, crops) = match tables.harvest_all(file, self.jobs) {
            Ok(crops) => (Reading::default(), Some(crops)),
            Err(failure) => (unreadable(failure, file)?, None),
        };
        input.rejected = reading.records.into();
        for (crop, sorted) in crops.iter().flatten() {
            input.valid += crop.sound - sorted.skipped.len() as u64;
            input.skipped += crop.skipped + sorted.skipped.len() as u64;
            input.rejected += crop.faulty.len() as u64;
            crop.faulty.iter().flat_map(|(_, notes)| notes).for_each(|note| _ = reading.ledger.add(note.clone()));
        }
        let lacks_rows = input.read() == 0 && !self.plan.tolerance.allow_empty;
        if lacks_rows {
            reading.ledger.add_outside(on_root(file, no_match(self.plan.tables[0].mapping.record_text(), file)?));
        }
        input.passed = reading.ledger.fatal().is_empty() && self.plan.tolerance.allows(&input);
        let mut findings = self.findings(file, &reading, &input.file)?;
        let shares = match crops {
            Some(_) if lacks_rows => tables.unread(&Findings::default()),
            Some(crops) => tables.route(file, crops, (&reading, &Outcasts::default()), &findings)?,
            None => tables.unread(&findings),
        };
        findings.sort_by_place(|_| ());
        Ok(Checked {
            input,
            findings,
            skipped_once: tables::skipped_records(&shares, true),
            shares,
            ..Checked::default()
        })
    }

    /// Judges the file. A field that fails rejects the record that its row is in, so such rows are made first.
    pub(super) fn read_with_rows(
        &self,
        judge: &mut Judge<'p>,
        file: &XmlFile,
    ) -> Result<(Reading, Option<Vec<Rows>>), Error> {
        let Some(tables) = self.tables.filter(|tables| tables.come_first()) else {
            return Ok((self.read(judge, file, &[])?, None));
        };
        let crops = match tables.harvest_all(file, self.jobs) {
            Ok(crops) => crops,
            Err(failure) => return Ok((unreadable(failure, file)?, None)),
        };
        let mut reading = self.read(judge, file, &self.faults_by_record(file, &crops))?;
        let has_rejects = reading.ledger.rejected() > 0 || !reading.settlement.strays.is_empty();
        if reading.envelope.has_entity_markup && has_rejects && self.plan.has_valid_table() {
            reading.block_for_entities();
        }
        Ok((reading, Some(crops)))
    }

    fn faults_by_record(&self, file: &XmlFile, crops: &[Rows]) -> Vec<Note> {
        let mut faulty = crops.iter().flat_map(|(crop, _)| &crop.faulty).peekable();
        if faulty.peek().is_none() {
            return Vec::new();
        }
        // Whatever stops this reading also stops the next, which reports it.
        let (envelope, _) = read_envelope(file, &record_test(&self.plan.checks));
        let record_at = |offset: u64| {
            let record = envelope.record_from(offset)?;
            envelope
                .record_extent(record)
                .filter(|extent| extent.start == offset || extent.contains(&offset))
                .map(|_| record)
        };
        let placed = faulty.flat_map(|(packed, notes)| {
            let record = rows(packed).next().and_then(|row| record_at(row.offset));
            notes.iter().map(move |note| Note { record, ..note.clone() })
        });
        placed.collect()
    }

    /// `crops` are there if the rows were made first.
    pub(super) fn shares(
        &self,
        tables: &Tables<'_>,
        file: &XmlFile,
        crops: Option<Vec<Rows>>,
        reading: &Reading,
        findings: &Findings,
    ) -> Result<Vec<Share>, Error> {
        let outcasts = Outcasts::of(reading);
        let crops = match crops {
            _ if reading.is_malformed => return Ok(tables.unread(findings)),
            Some(crops) => crops,
            None if outcasts.is_empty() => return Ok(tables.unread(&Findings::default())),
            None => match tables.harvest(file, self.jobs, Some(&outcasts)) {
                Ok(crops) => crops.into_iter().map(|crop| (crop, Default::default())).collect(),
                Err(failure) => return unreadable(failure, file).map(|_| tables.unread(findings)),
            },
        };
        tables.route(file, crops, (reading, &outcasts), findings)
    }
}

fn on_root(file: &XmlFile, message: String) -> Note {
    Note { rule: "source".into(), ..wrong_root(&xml::read_root(file), message) }
}

/// The file as one reject.
fn unreadable(failure: Failure, file: &XmlFile) -> Result<Reading, Error> {
    let message = match failure {
        Failure::Error(error) => return Err(error),
        Failure::Refused(message) => message,
        Failure::Stopped(stop) => match Reading::stopped(stop, file, 1) {
            Ok(reading) => return Ok(reading),
            Err(Interruption::Error(error)) => return Err(error),
            Err(Interruption::OutOfReach) => "the fields could not be read".to_owned(),
        },
    };
    let mut reading = Reading { is_malformed: true, ..Reading::default() };
    reading.reject_all(on_root(file, message));
    Ok(reading)
}
