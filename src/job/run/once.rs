//! Applies `once` to a run: takes out the records that went out before, and tells the journal which go out now.

use std::path::Path;

use hashbrown::{HashMap, HashSet};

use super::Run;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::generate::{Builder, Generator, Keyed, Refusal, journal_keys, row_of};
use crate::input::table::sent::Entry;
use crate::job::once::{Action, SkipCounts};
use crate::model::finding::Severity;
use crate::model::message::{Message, message};
use crate::model::{KeyRole, NodeId, Origin, RowId, Tree, ValidationResults, Wording};
use crate::output::{Journal, Status};
use crate::validate::rules::Runner;

/// The journal's table for the parents around records.
const PARENTS: &str = "parents";

/// The records that were taken out.
#[derive(Default)]
pub(super) struct Skipped {
    pub counts: SkipCounts,
    /// Their rows, each with the reason. It is empty unless that was asked for.
    pub rows: Vec<(RowId, String)>,
}

/// The journal keeps the keys of each record loop apart, since one row may give a record in each.
fn table_of(of_loop: Option<usize>) -> String {
    match of_loop {
        Some(0) => String::new(),
        Some(later) => (later + 1).to_string(),
        None => PARENTS.to_owned(),
    }
}

/// The records of one loop.
#[derive(Default)]
struct Listed {
    records: Vec<(u32, Origin)>,
    entries: Vec<Entry>,
}

/// Leaves `generator` with the records that have not gone out, and with a refusal for those that may not.
pub(super) fn skip_sent(
    generator: &mut Generator<'_>,
    journal: &Journal,
    checks: &Checks,
    wants_rows: bool,
) -> Result<Skipped, Error> {
    journal.ensure_key(&journal_keys::key_definition(generator))?;
    let mut keyed = journal_keys::keyed_records(generator);
    let mut skipped = Skipped::default();
    let sources = journal_keys::keyed_loops(generator);
    let loops: Vec<Option<usize>> = (0..sources.len()).map(Some).chain([None]).collect();
    let mut lists: Vec<Listed> = loops.iter().map(|_| Listed::default()).collect();
    for (record, keyed) in
        (0..).zip(&keyed).filter_map(|(record, keyed)| Some((record, keyed.as_ref()?.as_ref().ok()?)))
    {
        let list = &mut lists[keyed.of_loop.unwrap_or(sources.len())];
        list.records.push((record, keyed.origin));
        list.entries.push(keyed.entry.clone());
    }
    let mut sent = Vec::new();
    for (&of_loop, Listed { records, entries }) in loops.iter().zip(&lists) {
        let mut statuses = journal.look_up(&table_of(of_loop), entries)?;
        // A filter may have moved a row from one loop to another since it went out.
        let is_beside = |&other: &usize| of_loop.is_some_and(|own| own != other && sources[own] == sources[other]);
        for other in (0..sources.len()).filter(is_beside) {
            let still_there: HashSet<_> = lists[other].entries.iter().map(|entry| &entry.key).collect();
            let there = journal.look_up(&table_of(Some(other)), entries)?;
            for ((status, there), entry) in statuses.iter_mut().zip(there).zip(entries) {
                let has_moved =
                    matches!(there, Status::Sent(_) | Status::Differs(_)) && !still_there.contains(&entry.key);
                if *status == Status::New && has_moved {
                    *status = there;
                }
            }
        }
        let mut sent_keys = HashSet::new();
        for ((&(record, origin), entry), status) in records.iter().zip(entries).zip(statuses) {
            let reason =
                || status.message(&entry.key, |other| place_of(generator, records[other].1)).unwrap_or_default();
            let own = &mut keyed[record as usize];
            match Action::of(&status) {
                Action::Send => continue,
                _ if matches!(own, Some(Ok(Keyed { has_row_violation: true, .. }))) => continue,
                Action::Skip { is_repeat: false } if of_loop.is_none() => {}
                // Only one of the records with a key has gone out.
                Action::Skip { is_repeat: false } if sent_keys.insert(&entry.key) => skipped.counts.sent += 1,
                Action::Skip { .. } => skipped.counts.repeated += 1,
                Action::Refuse => {
                    *own = Some(Err(Refusal { origin, wording: Wording::whole(reason()) }));
                    continue;
                }
            }
            sent.push((record, matches!(status, Status::Sent(_))));
            if wants_rows {
                skipped.rows.extend(generator.rows_of(record).into_iter().map(|row| (row, reason().into_text())));
            }
        }
    }
    let mut is_kept = vec![true; keyed.len()];
    for &(record, _) in sent.iter() {
        is_kept[record as usize] = false;
    }
    let kept: Vec<u32> = generator.all_records().filter(|&record| is_kept[record as usize]).collect();
    let went_out = sent.iter().filter(|&&(_, went_out)| went_out).map(|&(record, _)| record);
    for (record, refusal) in duplicates_of_sent(generator, checks, went_out, &kept) {
        if let own @ Some(Ok(_)) = &mut keyed[record as usize] {
            *own = Some(Err(refusal));
        }
    }
    generator.keyed = keyed;
    if !sent.is_empty() {
        generator.renumber(&kept);
    }
    Ok(skipped)
}

fn place_of(generator: &Generator<'_>, origin: Origin) -> String {
    match row_of(origin) {
        Some(row) => format!("on {}", generator.sources[row.source].table.place_of(row.row)),
        None => "before it".to_owned(),
    }
}

/// Refuses the records that repeat a unique value of one that went out. Otherwise they would pass in the next run,
/// where that one is skipped.
fn duplicates_of_sent(
    generator: &Generator<'_>,
    checks: &Checks,
    sent: impl Iterator<Item = u32>,
    kept: &[u32],
) -> Vec<(u32, Refusal)> {
    let constraints = checks.rules.constraints();
    if constraints.is_empty() || kept.is_empty() {
        return Vec::new();
    }
    let mut builder = Builder::new(generator);
    let mut runner = Runner::new(&checks.rules, checks.now);
    let mut tree = Tree::default();
    let mut results = ValidationResults::default();
    let mut unique_values = |record: u32| -> Vec<((u32, String), Origin)> {
        if !generator.has_element(record) {
            return Vec::new();
        }
        results.clear();
        let node = builder.record_as_document(&mut tree, record);
        runner.on(&tree).check_record(node, &mut results).expect("a tree without placeholders needs no more context");
        let is_error = |constraint: u32| constraints[constraint as usize].severity == Severity::Error;
        let keys = results.keys.iter();
        keys.filter(|key| key.role == KeyRole::Unique && key.scope == NodeId::DOCUMENT && is_error(key.constraint))
            .map(|key| ((key.constraint, results.key_text[key.value.clone()].to_owned()), tree.origin(key.node)))
            .collect()
    };
    let taken: HashMap<(u32, String), Origin> = sent.flat_map(&mut unique_values).collect();
    if taken.is_empty() {
        return Vec::new();
    }
    let refusal = |&record: &u32| {
        let (value, origin) = unique_values(record).into_iter().find(|(value, _)| taken.contains_key(value))?;
        let message = message!(
            "{} must be unique by the rule {}, and is already used {}, whose record went out before",
            Message::value(&value.1),
            constraints[value.0 as usize].rule,
            place_of(generator, taken[&value])
        );
        Some((record, Refusal { origin, wording: Wording::whole(message) }))
    };
    kept.iter().filter_map(refusal).collect()
}

/// Tells the journal that these records are in the valid output at `path`.
pub(super) fn add_to_journal(run: Run<'_>, path: &Path, records: &[u32]) {
    let Some(journal) = &run.session.journal else { return };
    if records.is_empty() {
        return journal.add_empty(path);
    }
    let keyed = records.iter().filter_map(|&record| run.generator.keyed[record as usize].as_ref()?.as_ref().ok());
    for same_loop in keyed.collect::<Vec<&Keyed>>().chunk_by(|one, next| one.of_loop == next.of_loop) {
        let entries = same_loop.iter().map(|keyed| keyed.entry.clone()).collect();
        journal.add(path, &table_of(same_loop[0].of_loop), entries);
    }
    journal.add(path, PARENTS, journal_keys::parent_entries(run.generator, records));
}
