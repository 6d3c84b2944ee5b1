//! `once` in a check: keeps the rows of records that went out before from going into their tables again.
//!
//! Each table has its own entry for a record, made from the rows that the record gives it. So a run that dies between
//! two tables is made whole by the next.

use std::ops::Range;

use hashbrown::HashMap;

use super::pass::record_test;
use super::plan::{CheckPlan, TableEnd};
use crate::engine::pending::PendingFinding;
use crate::error::Error;
use crate::input::table::sent::{Entry, Fingerprint, RecordKey};
use crate::input::xml::{self, Records, Spot, XmlFile};
use crate::job::extract::{ExtractedRows, Extractor, Failure, Loop, Mapping, Row, rows};
use crate::job::once::RULE;
use crate::job::outputs::stem_of;
use crate::model::message::{Message, message};
use crate::model::{Place, Wording};
use crate::output::{Journal, Spool, Status};

/// What the journal says of the rows that one file gives one table.
#[derive(Default)]
pub(super) struct Sorted {
    /// Those that may go out, each by where its record starts.
    pub new: Vec<(u64, Entry)>,
    /// By where each row starts.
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
    /// Or why it has none.
    key: Result<RecordKey, Message>,
}

/// The rows that one record gives a table, or one row that lies in no record.
struct Unit {
    start: u64,
    record: Option<usize>,
    rows: Vec<u64>,
    fingerprints: Vec<Fingerprint>,
}

pub(super) struct Sorter<'a> {
    pub plan: &'a CheckPlan,
    /// Its rows are the records, and its fields the parts of their key.
    pub key: &'a Mapping,
    pub journal: &'a Journal,
    pub spool: &'a Spool,
    pub file: &'a XmlFile,
}

impl Sorter<'_> {
    /// One for each table. The rows of a record that may not go out become faulty rows of their crop.
    pub(super) fn sort(&self, extracted_tables: &mut [ExtractedRows], jobs: usize) -> Result<Vec<Sorted>, Failure> {
        let records = self.records(jobs)?;
        self.sort_by(&records, extracted_tables).map_err(Failure::Error)
    }

    fn sort_by(&self, records: &[Keyed], extracted_tables: &mut [ExtractedRows]) -> Result<Vec<Sorted>, Error> {
        // By record. It is refused in all tables if it is in one.
        let mut refusals: HashMap<usize, Message> = HashMap::new();
        let mut tables = Vec::new();
        for (end, extracted) in self.plan.tables.iter().zip(extracted_tables.iter()) {
            let units = self.units(end, extracted, records)?;
            let statuses = if end.valid.is_some() { self.look_up(end, &units, records)? } else { Vec::new() };
            for (unit, status) in units.iter().zip(&statuses) {
                if let (Some(record), Looked::Refused(reason)) = (unit.record, status) {
                    refusals.entry(record).or_insert_with(|| reason.clone());
                }
            }
            tables.push((units, statuses));
        }
        // A record with a faulty row would go out without it, and could then never be completed.
        let faulty = extracted_tables
            .iter()
            .flat_map(|extracted| &extracted.faulty)
            .filter_map(|(packed, _)| rows(packed).next());
        for record in faulty.filter_map(|row| record_at(records, row.offset)) {
            refusals.entry(record).or_insert_with(|| message!("another row of this record is rejected"));
        }
        let sort = |((units, statuses), extracted): ((Vec<Unit>, Vec<Looked>), &mut ExtractedRows)| {
            let mut sorted = Sorted::default();
            for (unit, status) in units.into_iter().zip(statuses) {
                match status {
                    _ if unit.record.is_some_and(|record| refusals.contains_key(&record)) => {}
                    Looked::New(entry) => sorted.new.push((unit.start, entry)),
                    Looked::Skipped { is_repeat, reason } => {
                        let skip =
                            || Skip { record: unit.record.map(|_| unit.start), is_repeat, reason: reason.clone() };
                        sorted.skipped.extend(unit.rows.iter().map(|&row| (row, skip())));
                    }
                    Looked::Refused(_) => {}
                }
            }
            self.refuse(extracted, |row| refusals.get(&record_at(records, row)?)).map(|()| sorted)
        };
        tables.into_iter().zip(extracted_tables).map(sort).collect()
    }

    /// In the order of the file.
    fn records(&self, jobs: usize) -> Result<Vec<Keyed>, Failure> {
        let mapping = self.key.for_file(&stem_of(&self.file.path)).map_err(Failure::Error)?;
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
        for (packed, findings) in &extracted.faulty {
            let start = rows(packed).next().unwrap_or_default().offset;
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

    fn units(&self, end: &TableEnd, extracted: &ExtractedRows, records: &[Keyed]) -> Result<Vec<Unit>, Error> {
        let (mut units, header) = (Vec::<Unit>::new(), end.mapping.header());
        let steady = end.mapping.steady_fields();
        self.spool.read(&extracted.extents, |bytes| {
            for row in rows(bytes) {
                let record = record_at(records, row.offset);
                if record.is_none() || units.last().is_none_or(|last| last.record != record) {
                    let start = record.map_or(row.offset, |record| records[record].extent.start);
                    units.push(Unit { start, record, rows: Vec::new(), fingerprints: Vec::new() });
                }
                let unit = units.last_mut().expect("one was pushed if there was none");
                unit.rows.push(row.offset);
                unit.fingerprints.push(fingerprint(row, header.as_deref(), &steady));
            }
            Ok(())
        })?;
        Ok(units)
    }

    /// One for each unit.
    fn look_up(&self, end: &TableEnd, units: &[Unit], records: &[Keyed]) -> Result<Vec<Looked>, Error> {
        let mut keyless: HashMap<Fingerprint, usize> = HashMap::new();
        let entry = |unit: &Unit| {
            let fingerprint = Fingerprint::of_rows(&mut unit.fingerprints.clone());
            let key = match unit.record {
                Some(record) => records[record].key.clone()?,
                None => RecordKey::of_values(
                    fingerprint,
                    *keyless.entry(fingerprint).and_modify(|nth| *nth += 1).or_insert(1),
                ),
            };
            Ok(Entry { key, fingerprint })
        };
        let entries: Vec<Result<Entry, Message>> = units.iter().map(entry).collect();
        let keyed = units.iter().zip(&entries).filter_map(|(unit, entry)| Some((unit.start, entry.clone().ok()?)));
        let (starts, keyed): (Vec<u64>, Vec<Entry>) = keyed.unzip();
        let statuses = self.journal.look_up(&end.name, &keyed)?;
        let names_another = statuses.iter().any(|status| matches!(status, Status::Repeats(_) | Status::Conflicts(_)));
        let lines = if names_another { lines_of(self.file, &starts)? } else { Vec::new() };
        let mut statuses = statuses.into_iter();
        let looked = |entry: Result<Entry, Message>| {
            let entry = match entry {
                Ok(entry) => entry,
                Err(reason) => return Looked::Refused(reason),
            };
            let status = statuses.next().expect("each entry has a status");
            match status.message(&entry.key, |other| format!("on line {}", lines[other])) {
                None => Looked::New(entry),
                Some(reason) if status.is_skipped() => {
                    Looked::Skipped { is_repeat: matches!(status, Status::Repeats(_)), reason: reason.into_text() }
                }
                Some(reason) => Looked::Refused(reason),
            }
        };
        Ok(entries.into_iter().map(looked).collect())
    }

    /// Moves each row that has a reason among the faulty ones.
    fn refuse<'r>(
        &self,
        extracted: &mut ExtractedRows,
        reason_at: impl Fn(u64) -> Option<&'r Message>,
    ) -> Result<(), Error> {
        let mut sound = Vec::new();
        for extent in std::mem::take(&mut extracted.extents) {
            self.spool.read([&extent], |bytes| {
                sound.clear();
                for row in rows(bytes) {
                    let Some(reason) = reason_at(row.offset) else {
                        sound.extend_from_slice(row.packed);
                        continue;
                    };
                    let finding =
                        PendingFinding::error(RULE, Place::Byte(row.offset).into(), Wording::whole(reason.clone()));
                    extracted.faulty.push((row.packed.to_vec(), vec![finding]));
                    extracted.sound -= 1;
                }
                let is_whole = sound.len() == bytes.len();
                extracted.extents.extend(if is_whole { Some(extent.clone()) } else { self.spool.add(&sound)? });
                Ok(())
            })?;
        }
        Ok(())
    }
}

enum Looked {
    New(Entry),
    Skipped { is_repeat: bool, reason: String },
    Refused(Message),
}

fn record_at(records: &[Keyed], offset: u64) -> Option<usize> {
    let last = records.partition_point(|record| record.extent.start <= offset).checked_sub(1)?;
    records[last].extent.contains(&offset).then_some(last)
}

/// Without a header, a value goes by its node's name and its place among the row's values. With one, only the
/// `steady` fields count.
fn fingerprint(row: Row<'_>, header: Option<&[String]>, steady: &[bool]) -> Fingerprint {
    let values = row.entries().map(|entry| entry.value.unwrap_or_default());
    let Some(header) = header else {
        let name = |(index, entry): (usize, crate::job::extract::Entry<'_>)| match entry.is_attribute {
            true => format!("{}@{}", entry.depth, entry.name().local()),
            false => format!("{index}/{}", entry.name().local()),
        };
        let names: Vec<String> = row.entries().enumerate().map(name).collect();
        return Fingerprint::of_row(names.iter().map(String::as_str).zip(values));
    };
    let cells = header.iter().map(String::as_str).zip(values).zip(steady);
    Fingerprint::of_row(cells.filter(|&(_, &is_steady)| is_steady).map(|(cell, _)| cell))
}

fn lines_of(file: &XmlFile, offsets: &[u64]) -> Result<Vec<u64>, Error> {
    let spots = offsets.iter().map(|&offset| Spot { offset, attribute: None });
    Ok(xml::locate(file, spots).map_err(Error::reading(&file.path))?.iter().map(|position| position.line).collect())
}
