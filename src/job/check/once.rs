//! Applies `once` to a check: keeps the rows of records that went out before from going into their tables again.
//!
//! Each table has its own journal entry for a record, made from the rows that the record gives it. So if a run dies
//! between two tables, the next run completes it.

use std::ops::Range;

use hashbrown::HashMap;

use super::pass::record_test;
use super::plan::{CheckPlan, TablePlan};
use crate::engine::pending::PendingFinding;
use crate::error::Error;
use crate::generate::KeylessRows;
use crate::input::table::sent::{Entry, Fingerprint, RecordKey};
use crate::input::xml::{self, Records, Spot, XmlFile};
use crate::job::extract::{ExtractedRows, Extractor, Failure, Link, Loop, Mapping, Row, edit_rows, id_from, rows};
use crate::job::once::{Action, RULE};
use crate::model::message::{Message, message};
use crate::model::{Place, Wording};
use crate::output::{Journal, Spool, Status};

/// What the journal says of the rows that one file gives one table.
#[derive(Default)]
pub(super) struct JournalResult {
    /// The entries that may go out, each with the offset of its record.
    pub new: Vec<(u64, Entry)>,
    /// The skipped rows, by their offsets.
    pub skipped: HashMap<u64, Skip>,
}

pub(super) struct Skip {
    /// Where its record starts; none for a row that lies in no record.
    pub record: Option<u64>,
    pub is_repeat: bool,
    pub reason: String,
}

/// An element that has a key.
struct Keyed {
    extent: Range<u64>,
    /// The key, or the reason why there is none.
    key: Result<RecordKey, Message>,
}

/// The rows that one record gives a table, or one row that lies in no record.
struct RecordRows {
    start: u64,
    record: Option<usize>,
    rows: Vec<u64>,
    fingerprints: Vec<Fingerprint>,
}

pub(super) struct JournalFilter<'a> {
    pub plan: &'a CheckPlan,
    /// The mapping that gives a row for each record, with a field for each part of its key.
    pub key: &'a Mapping,
    pub journal: &'a Journal,
    pub spool: &'a Spool,
    pub file: &'a XmlFile,
}

impl JournalFilter<'_> {
    /// Returns a result for each table. The rows of a record that may not go out become invalid rows.
    pub(super) fn filter(
        &self,
        extracted_tables: &mut [ExtractedRows],
        jobs: usize,
    ) -> Result<Vec<JournalResult>, Failure> {
        let records = self.records(jobs)?;
        self.filter_by(&records, extracted_tables).map_err(Failure::Error)
    }

    fn filter_by(
        &self,
        records: &[Keyed],
        extracted_tables: &mut [ExtractedRows],
    ) -> Result<Vec<JournalResult>, Error> {
        // A record that is refused in one table is refused in all.
        let mut refusals: HashMap<usize, Message> = HashMap::new();
        let mut tables = Vec::new();
        let has_ids = self.plan.tables.iter().flat_map(|table| table.mapping.links()).any(|link| link != Link::File);
        let mut ids = HashMap::new();
        for (table_plan, extracted) in self.plan.tables.iter().zip(extracted_tables.iter()) {
            let units = self.units(table_plan, extracted, records)?;
            let entries = entries(&units, records);
            if has_ids {
                add_ids(table_plan, &units, &entries, &mut ids);
            }
            let statuses =
                if table_plan.valid.is_some() { self.look_up(table_plan, &units, entries)? } else { Vec::new() };
            for (unit, status) in units.iter().zip(&statuses) {
                if let (Some(record), Verdict::Refused(reason)) = (unit.record, status) {
                    refusals.entry(record).or_insert_with(|| reason.clone());
                }
            }
            tables.push((units, statuses));
        }
        if has_ids {
            let id_at = |offset| ids.get(&offset).map(String::as_str);
            for extracted in extracted_tables.iter_mut() {
                edit_rows(&mut extracted.extents, self.spool, |row, out| row.pack_with_ids(id_at, out))?;
            }
        }
        // A record with an invalid row would go out without it, and could then never be completed.
        let invalid = extracted_tables
            .iter()
            .flat_map(|extracted| &extracted.invalid)
            .filter_map(|(packed, _)| rows(packed).next());
        for record in invalid.filter_map(|row| record_at(records, row.offset)) {
            refusals.entry(record).or_insert_with(|| message!("another row of this record is rejected"));
        }
        let filter = |((units, statuses), extracted): ((Vec<RecordRows>, Vec<Verdict>), &mut ExtractedRows)| {
            let mut journal_result = JournalResult::default();
            for (unit, status) in units.into_iter().zip(statuses) {
                match status {
                    _ if unit.record.is_some_and(|record| refusals.contains_key(&record)) => {}
                    Verdict::New(entry) => journal_result.new.push((unit.start, entry)),
                    Verdict::Skipped { is_repeat, reason } => {
                        let skip =
                            || Skip { record: unit.record.map(|_| unit.start), is_repeat, reason: reason.clone() };
                        journal_result.skipped.extend(unit.rows.iter().map(|&row| (row, skip())));
                    }
                    Verdict::Refused(_) => {}
                }
            }
            self.refuse(extracted, |row| refusals.get(&record_at(records, row)?)).map(|()| journal_result)
        };
        tables.into_iter().zip(extracted_tables).map(filter).collect()
    }

    /// Reads the key of each record, in the order of the file.
    fn records(&self, jobs: usize) -> Result<Vec<Keyed>, Failure> {
        let mapping = self.key.for_file(&self.file.path).map_err(Failure::Error)?;
        let loops = [Loop { mapping: &mapping, encoder: None, only: None }];
        let extracted =
            Extractor { loops: &loops, spool: self.spool, jobs, advance: &|_| {} }.extract_rows(self.file)?.remove(0);
        let mut records = Vec::new();
        let read = self.spool.read(&extracted.extents, |bytes| {
            for row in rows(bytes) {
                let key = RecordKey::new(row.entries().map(|entry| entry.value.unwrap_or_default()));
                records.push(Keyed { extent: row.offset..u64::MAX, key: key.ok_or_else(|| RecordKey::BLANK.into()) });
            }
            Ok(())
        });
        read.map_err(Failure::Error)?;
        for (packed, findings) in &extracted.invalid {
            let start = rows(packed).next().expect("an invalid row is packed whole").offset;
            records.push(Keyed { extent: start..u64::MAX, key: Err(findings[0].typed_message(None)) });
        }
        records.sort_by_key(|record| record.extent.start);
        // Without a `record`, the outermost rows have the keys, so each row lies in the last that starts before it.
        if self.plan.checks.record().is_some() {
            let (envelope, _) = xml::read_envelope(self.file, &record_test(&self.plan.checks), Records::UNUSED);
            for Keyed { extent, .. } in &mut records {
                let own = envelope.record_from(extent.start).and_then(|record| envelope.record_extent(record));
                extent.end = own.map_or(u64::MAX, |own| own.end.max(extent.start + 1));
            }
        }
        Ok(records)
    }

    fn units(
        &self,
        table_plan: &TablePlan,
        extracted: &ExtractedRows,
        records: &[Keyed],
    ) -> Result<Vec<RecordRows>, Error> {
        let mut units = Vec::<RecordRows>::new();
        let header = table_plan.mapping.header();
        let is_stable = table_plan.mapping.stable_fields();
        self.spool.read(&extracted.extents, |bytes| {
            for row in rows(bytes) {
                let record = record_at(records, row.offset);
                if record.is_none() || units.last().is_none_or(|last| last.record != record) {
                    let start = record.map_or(row.offset, |record| records[record].extent.start);
                    units.push(RecordRows { start, record, rows: Vec::new(), fingerprints: Vec::new() });
                }
                let unit = units.last_mut().expect("one was pushed if there was none");
                unit.rows.push(row.offset);
                unit.fingerprints.push(fingerprint(row, header.as_deref(), &is_stable));
            }
            Ok(())
        })?;
        Ok(units)
    }

    /// Asks the journal about each of `units`.
    fn look_up(
        &self,
        table_plan: &TablePlan,
        units: &[RecordRows],
        entries: Vec<Result<Entry, Message>>,
    ) -> Result<Vec<Verdict>, Error> {
        let keyed = units.iter().zip(&entries).filter_map(|(unit, entry)| Some((unit.start, entry.clone().ok()?)));
        let (starts, keyed): (Vec<u64>, Vec<Entry>) = keyed.unzip();
        let statuses = self.journal.look_up(&table_plan.name, &keyed)?;
        let names_another = statuses.iter().any(|status| matches!(status, Status::Repeats(_) | Status::Conflicts(_)));
        let lines = if names_another { lines_of(self.file, &starts)? } else { Vec::new() };
        let mut statuses = statuses.into_iter();
        let verdict = |entry: Result<Entry, Message>| {
            let entry = match entry {
                Ok(entry) => entry,
                Err(reason) => return Verdict::Refused(reason),
            };
            let status = statuses.next().expect("each entry has a status");
            let reason = || {
                status
                    .message(&entry.key, |other| format!("on line {}", lines[other]))
                    .expect("a record that is not sent has a reason")
            };
            match Action::of(&status) {
                Action::Send => Verdict::New(entry),
                Action::Skip { is_repeat } => Verdict::Skipped { is_repeat, reason: reason().into_text() },
                Action::Refuse => Verdict::Refused(reason()),
            }
        };
        Ok(entries.into_iter().map(verdict).collect())
    }

    /// Makes each row for which `reason_at` gives a reason an invalid row.
    fn refuse<'r>(
        &self,
        extracted: &mut ExtractedRows,
        reason_at: impl Fn(u64) -> Option<&'r Message>,
    ) -> Result<(), Error> {
        let ExtractedRows { extents, valid, invalid, .. } = extracted;
        edit_rows(extents, self.spool, |row, kept| {
            let Some(reason) = reason_at(row.offset) else { return kept.extend_from_slice(row.packed) };
            let finding = PendingFinding::error(RULE, Place::Byte(row.offset).into(), Wording::whole(reason.clone()));
            invalid.push((row.packed.to_vec(), vec![finding]));
            *valid -= 1;
        })
    }
}

enum Verdict {
    New(Entry),
    Skipped { is_repeat: bool, reason: String },
    Refused(Message),
}

/// What the journal knows each of `units` by, or the reason why it has no key.
fn entries(units: &[RecordRows], records: &[Keyed]) -> Vec<Result<Entry, Message>> {
    let mut keyless = KeylessRows::default();
    let entry = |unit: &RecordRows| {
        let fingerprint = Fingerprint::of_rows(&mut unit.fingerprints.clone());
        let key = match unit.record {
            Some(record) => records[record].key.clone()?,
            None => keyless.next_key(fingerprint),
        };
        Ok(Entry { key, fingerprint })
    };
    units.iter().map(entry).collect()
}

/// Gives each row, by its offset, an `_id` that is made from what the journal knows it by. A row that is skipped then
/// has the id with which it was loaded, so a new row in a corrected file still finds its parent.
fn add_ids(
    table: &TablePlan,
    units: &[RecordRows],
    entries: &[Result<Entry, Message>],
    ids: &mut HashMap<u64, String>,
) {
    for (unit, entry) in units.iter().zip(entries) {
        let Ok(Entry { key, fingerprint }) = entry else { continue };
        for (&offset, position) in unit.rows.iter().zip(1..) {
            ids.entry(offset)
                .or_insert_with(|| id_from(&[table.name.as_bytes(), key.0.as_bytes(), &fingerprint.0], position));
        }
    }
}

fn record_at(records: &[Keyed], offset: u64) -> Option<usize> {
    let last = records.partition_point(|record| record.extent.start <= offset).checked_sub(1)?;
    records[last].extent.contains(&offset).then_some(last)
}

/// Without a header, a value is identified by its node's name and its position in the row. With one, only the fields
/// for which `is_stable` is true count.
fn fingerprint(row: Row<'_>, header: Option<&[String]>, is_stable: &[bool]) -> Fingerprint {
    let entries = || row.entries().filter(|entry| header.is_some() || entry.link().is_none());
    let values = entries().map(|entry| entry.value.unwrap_or_default());
    let Some(header) = header else {
        let name = |(index, entry): (usize, crate::job::extract::Entry<'_>)| {
            if entry.is_attribute {
                format!("{}@{}", entry.depth, entry.name().local())
            } else {
                format!("{index}/{}", entry.name().local())
            }
        };
        let names: Vec<String> = entries().enumerate().map(name).collect();
        return Fingerprint::of_row(names.iter().map(String::as_str).zip(values));
    };
    let cells = header.iter().map(String::as_str).zip(values).zip(is_stable);
    Fingerprint::of_row(cells.filter(|&(_, &counts)| counts).map(|(cell, _)| cell))
}

fn lines_of(file: &XmlFile, offsets: &[u64]) -> Result<Vec<u64>, Error> {
    let spots = offsets.iter().map(|&offset| Spot { offset, attribute: None });
    Ok(xml::locate(file, spots).map_err(Error::reading(&file.path))?.iter().map(|position| position.line).collect())
}
