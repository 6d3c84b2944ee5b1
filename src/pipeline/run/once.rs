//! `once` in a run: takes out the records that went out before, and tells the journal which go out now.

use std::path::Path;

use super::Run;
use crate::error::Error;
use crate::generate::{Generator, Keyed, Refusal, row_of};
use crate::pipeline::once::SkipCounts;
use crate::record::{RowId, Wording};
use crate::sink::{Journal, Status};
use crate::source::sent::Entry;

/// The records that were taken out.
#[derive(Default)]
pub(super) struct Skipped {
    pub counts: SkipCounts,
    /// Their rows, each with the reason. It is empty unless that was asked for.
    pub rows: Vec<(RowId, String)>,
}

/// The journal keeps the keys of each record loop apart.
fn table_of(of_loop: usize) -> String {
    if of_loop == 0 { String::new() } else { (of_loop + 1).to_string() }
}

/// Leaves `generator` with the records that have not gone out, and with a refusal for those that may not.
pub(super) fn skip_sent(
    generator: &mut Generator<'_>,
    (journal, key): (&Journal, &str),
    wants_rows: bool,
) -> Result<Skipped, Error> {
    let loops = generator.record_names();
    journal.ensure_key(&if loops.len() > 1 { format!("{key} of {}", loops.join(", ")) } else { key.to_owned() })?;
    let (mut keyed, mut skipped) = (generator.keyed_records(), Skipped::default());
    let mut is_kept = vec![true; keyed.len()];
    for of_loop in 0..loops.len() {
        let own = (0..).zip(&keyed).filter_map(|(record, keyed)| match keyed {
            Some(Ok(keyed)) if keyed.of_loop == of_loop => Some(((record, keyed.origin), keyed.entry.clone())),
            _ => None,
        });
        let (records, entries): (Vec<(u32, _)>, Vec<Entry>) = own.unzip();
        let place_of = |index: usize| match row_of(records[index].1) {
            Some(row) => format!("on {}", generator.sources[row.source].table.place_of(row.row)),
            None => "before it".to_owned(),
        };
        let statuses = journal.look_up(&table_of(of_loop), &entries)?;
        for ((&(record, origin), entry), status) in records.iter().zip(&entries).zip(statuses) {
            let reason = || status.reason(&entry.key, place_of).unwrap_or_default();
            match status {
                Status::New => continue,
                Status::Sent(_) => skipped.counts.sent += usize::from(generator.has_element(record)),
                Status::Repeats(_) => skipped.counts.repeated += 1,
                _ => keyed[record as usize] = Some(Err(Refusal { origin, wording: Wording::Whole(reason()) })),
            }
            is_kept[record as usize] = !status.is_skipped();
            if wants_rows && status.is_skipped() {
                skipped.rows.extend(generator.rows_of(record).into_iter().map(|row| (row, reason())));
            }
        }
    }
    generator.keyed = keyed;
    if is_kept.contains(&false) {
        generator.renumber(&generator.all_records().filter(|&record| is_kept[record as usize]).collect::<Vec<_>>());
    }
    Ok(skipped)
}

impl Run<'_> {
    /// Says that these records are in the valid output at `path`.
    pub(super) fn note_sending(self, path: &Path, records: &[u32]) {
        let Some(journal) = &self.session.journal else { return };
        let keyed = records.iter().filter_map(|&record| self.generator.keyed[record as usize].as_ref()?.as_ref().ok());
        for same_loop in keyed.collect::<Vec<&Keyed>>().chunk_by(|one, next| one.of_loop == next.of_loop) {
            let entries = same_loop.iter().map(|keyed| keyed.entry.clone()).collect();
            journal.add(path, &table_of(same_loop[0].of_loop), entries);
        }
    }
}
