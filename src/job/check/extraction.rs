//! Makes the table rows of one file, either alone if there is nothing to validate, or together with its validation.

use super::checked::{Checked, RoutedRows, skipped_records};
use super::decision::{Decision, at_root};
use super::findings::findings;
use super::pass::record_test;
use super::plan::CheckPlan;
use super::rejected_ranges::RejectedRanges;
use super::tables::{Rows, Tables};
use crate::engine::pending::PendingFinding;
use crate::engine::validation::Interruption;
use crate::error::Error;
use crate::input::xml::{self, Records, XmlFile};
use crate::job::extract::{Failure, no_match, rows};
use crate::job::session::Session;
use crate::model::findings::Findings;
use crate::model::message::{Message, message};
use crate::model::outcome::Input;

pub(super) struct Extraction<'a> {
    pub plan: &'a CheckPlan,
    pub session: &'a Session,
    pub tables: &'a Tables<'a>,
    pub file: &'a XmlFile,
    pub jobs: usize,
}

impl Extraction<'_> {
    /// Extracts without validating. Each row counts as a record, and an error in it rejects nothing else.
    pub(super) fn alone(&self) -> Result<Checked, Error> {
        let &Self { tables, file, .. } = self;
        let mut input = Input { file: file.path.display().to_string(), ..Input::default() };
        let (mut decision, extracted_tables) = match tables.extract_all_rows(file, self.jobs) {
            Ok(extracted_tables) => (Decision::default(), Some(extracted_tables)),
            Err(failure) => (unreadable(failure, file)?, None),
        };
        input.rejected = decision.records.into();
        for (extracted, journal_result) in extracted_tables.iter().flatten() {
            input.valid += extracted.valid - journal_result.skipped.len() as u64;
            input.skipped += extracted.skipped + journal_result.skipped.len() as u64;
            input.rejected += extracted.invalid.len() as u64;
            for finding in extracted.invalid.iter().flat_map(|(_, findings)| findings) {
                decision.ledger.add(finding.clone());
            }
        }
        let lacks_rows = input.read() == 0 && !self.plan.tolerance.allow_empty;
        if lacks_rows {
            decision.ledger.add_outside(on_root(file, no_match(self.plan.tables[0].mapping.record_text(), file)?));
        }
        input.passed = decision.ledger.fatal().is_empty() && self.plan.tolerance.allows(&input);
        let mut findings = findings(self.session, self.jobs, file, &decision, &input.file)?;
        let tables = match extracted_tables {
            Some(_) if lacks_rows => tables.unread(&Findings::default()),
            Some(extracted_tables) => {
                tables.route(file, extracted_tables, &decision, &RejectedRanges::default(), &findings)?
            }
            None => tables.unread(&findings),
        };
        findings.sort_by_place(|_| ());
        Ok(Checked { input, findings, skipped_once: skipped_records(&tables, true), tables, ..Checked::default() })
    }

    /// A field that fails rejects the record that its row is in. So such rows are made first, and `decide` gets their
    /// errors.
    pub(super) fn before(
        &self,
        decide: impl FnOnce(&[PendingFinding]) -> Result<Decision, Error>,
    ) -> Result<(Decision, Option<Vec<Rows>>), Error> {
        let &Self { tables, file, .. } = self;
        if !tables.come_first() {
            return Ok((decide(&[])?, None));
        }
        let extracted_tables = match tables.extract_all_rows(file, self.jobs) {
            Ok(extracted_tables) => extracted_tables,
            Err(failure) => return Ok((unreadable(failure, file)?, None)),
        };
        let mut decision = decide(&self.errors_by_record(&extracted_tables))?;
        if decision.envelope.has_entity_markup && decision.has_rejects() && self.plan.has_valid_table() {
            decision.block_for_entities();
        }
        Ok((decision, Some(extracted_tables)))
    }

    fn errors_by_record(&self, extracted_tables: &[Rows]) -> Vec<PendingFinding> {
        let mut invalid = extracted_tables.iter().flat_map(|(extracted, _)| &extracted.invalid).peekable();
        if invalid.peek().is_none() {
            return Vec::new();
        }
        // An error here also stops the next reading of the file, which reports it.
        let (envelope, _) = xml::read_envelope(self.file, &record_test(&self.plan.checks), Records::UNUSED);
        let record_at = |offset: u64| {
            let record = envelope.record_from(offset)?;
            envelope
                .record_extent(record)
                .filter(|extent| extent.start == offset || extent.contains(&offset))
                .map(|_| record)
        };
        let placed = invalid.flat_map(|(packed, findings)| {
            let record = rows(packed).next().and_then(|row| record_at(row.offset));
            findings.iter().map(move |finding| PendingFinding { record, ..finding.clone() })
        });
        placed.collect()
    }

    /// Sends each row where its record goes. `extracted_tables` is given if the rows were made before validation.
    pub(super) fn route(
        &self,
        extracted_tables: Option<Vec<Rows>>,
        decision: &Decision,
        findings: &Findings,
    ) -> Result<Vec<RoutedRows>, Error> {
        let &Self { tables, file, .. } = self;
        let rejected = RejectedRanges::of(decision);
        let extracted_tables = match extracted_tables {
            _ if decision.is_malformed => return Ok(tables.unread(findings)),
            Some(extracted_tables) => extracted_tables,
            None if rejected.is_empty() => return Ok(tables.unread(&Findings::default())),
            None => match tables.extract_rows(file, self.jobs, Some(&rejected)) {
                Ok(extracted_tables) => {
                    extracted_tables.into_iter().map(|extracted| (extracted, Default::default())).collect()
                }
                Err(failure) => return unreadable(failure, file).map(|_| tables.unread(findings)),
            },
        };
        tables.route(file, extracted_tables, decision, &rejected, findings)
    }
}

fn on_root(file: &XmlFile, message: Message) -> PendingFinding {
    at_root(&xml::read_root(file), "source", message)
}

/// Makes the whole file one reject.
fn unreadable(failure: Failure, file: &XmlFile) -> Result<Decision, Error> {
    let message = match failure {
        Failure::Error(error) => return Err(error),
        Failure::Refused(message) => message,
        Failure::Stopped(stop) => match Decision::stopped(stop, file, 1) {
            Ok(decision) => return Ok(decision),
            Err(Interruption::Error(error)) => return Err(error),
            Err(Interruption::OutOfReach) => message!("the fields could not be read"),
        },
    };
    Ok(Decision { is_malformed: true, ..Decision::default() }.rejecting_all(on_root(file, message)))
}
