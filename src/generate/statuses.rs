//! Gives every row exactly one status, from the verdicts on the records.

use hashbrown::HashMap;

use super::relations::{Extent, Relation};
use super::rows::{Impact, Unknown};
use super::template::Role;
use super::{Generator, Lineage, RowStatus, RowStatuses, Why, relations};
use crate::model::{RowId, SourceId};

/// The positions of the row violations that reject a record.
pub(crate) fn violations_of_record(generator: &Generator<'_>, record: u32) -> Vec<usize> {
    let mut violations = Vec::new();
    if !generator.propagated.is_empty() {
        relations::visit_related_rows(generator, record, &[Relation::Own, Relation::Above], Extent::All, |row| {
            violations.extend(generator.violations_of_row(row))
        });
    }
    violations
}

/// What the row violations of a record leave unknown, in order.
pub(crate) fn unknown_in(generator: &Generator<'_>, record: u32) -> Vec<Unknown> {
    let violations = violations_of_record(generator, record).into_iter();
    let mut unknown: Vec<_> =
        violations.filter_map(|violation| generator.sources.violations().unknown(violation)).collect();
    unknown.sort_unstable();
    unknown.dedup();
    unknown
}

/// Whether a row that is rejected for this reason belongs to no record.
pub(crate) fn is_in_no_record(generator: &Generator<'_>, why: Why) -> bool {
    match why {
        Why::Record(record) => !generator.has_element(record),
        Why::Violations(row) => generator.sources.impact(row) == Some(Impact::Detached),
    }
}

/// Each accepted record that has a row of a rejected one, with that record. A row cannot be in both outputs.
pub(crate) fn sharing_rejected_rows(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> Vec<(u32, u32)> {
    if !generator.may_share_rows {
        return Vec::new();
    }
    let mut rejected = HashMap::new();
    for record in generator.all_records().filter(|&record| !accepts(record)) {
        relations::visit_related_rows(generator, record, &[Relation::Own], Extent::All, |row| {
            _ = rejected.entry(row).or_insert(record)
        });
    }
    let sharing_rejected_rows = |record| {
        let mut other = None;
        relations::visit_related_rows(
            generator,
            record,
            &[Relation::Own, Relation::Above, Relation::Below],
            Extent::All,
            |row| other = other.or(rejected.get(&row)),
        );
        other.map(|&other| (record, other))
    };
    generator
        .all_records()
        .filter(|&record| !rejected.is_empty() && accepts(record))
        .filter_map(sharing_rejected_rows)
        .collect()
}

pub(super) fn find_shared_rows(generator: &Generator<'_>) -> bool {
    let own_rows = |id| {
        if generator.relations.any(id, |relation| relation == Relation::Own) {
            generator.sources[id].len() as usize
        } else {
            0
        }
    };
    let mut seen: Vec<Vec<bool>> = generator.sources.iter().map(|(id, _)| vec![false; own_rows(id)]).collect();
    let mut is_shared = generator.template.records().count() > 1;
    for record in generator.all_records() {
        relations::visit_related_rows(generator, record, &[Relation::Own], Extent::All, |row| {
            is_shared |= std::mem::replace(&mut seen[row.source.index()][row.row as usize], true)
        });
    }
    is_shared
}

/// One for each source.
pub(crate) fn of_all_rows(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> Vec<RowStatuses> {
    let mut statuses: Vec<_> =
        generator.sources.iter().map(|(_, source)| RowStatuses::all_skipped(source.len())).collect();
    let lineage = generator.lineage();
    let mut set = |row: RowId, status| statuses[row.source.index()].set(row.row, status);
    // A later status overwrites an earlier one, so they are set from the weakest to the strongest.
    let rejected: Vec<u32> = generator.all_records().rev().filter(|&record| !accepts(record)).collect();
    for &record in &rejected {
        relations::visit_related_rows(generator, record, &[Relation::Above], Extent::All, |row| {
            set(row, RowStatus::Rejected(Why::Record(record)))
        });
    }
    for record in generator.all_records().filter(|&record| accepts(record)) {
        let relations = [Relation::Own, Relation::Above, Relation::Below, Relation::LookedUp];
        relations::visit_related_rows(generator, record, &relations, Extent::Written(&lineage), |row| {
            set(row, RowStatus::Valid)
        });
    }
    for row in generator.propagated.rows() {
        set(row, RowStatus::Rejected(Why::Violations(row)));
    }
    for &record in &rejected {
        relations::visit_related_rows(generator, record, &[Relation::Own], Extent::All, |row| {
            set(row, RowStatus::Rejected(Why::Record(record)))
        });
    }

    let has_output = rejected.len() < generator.layout.records.len();
    for source in generator.sources.top_down() {
        let mut own = std::mem::take(&mut statuses[source.index()]);
        let of_owner = generator.sources[source].owner.map(|(owner, _)| &statuses[owner.index()]);
        let written = written_by_loops(generator, source, &lineage, &accepts);
        let is_written = |row: u32| has_output && written.as_ref().is_none_or(|written| written[row as usize]);
        decide_remaining_rows(generator, source, &mut own, of_owner, is_written);
        statuses[source.index()] = own;
    }
    statuses
}

/// By row, whether an accepted record or an envelope wrote it. None where the records decide the rows of the
/// source, and where no loop repeats over them.
fn written_by_loops(
    generator: &Generator<'_>,
    source: SourceId,
    lineage: &Lineage,
    accepts: impl Fn(u32) -> bool,
) -> Option<Vec<bool>> {
    let mut elements = generator.template.elements.iter();
    let is_looped = elements.any(|element| element.role == Role::Plain && element.source() == Some(source));
    if !is_looped || !is_unrelated(generator, source) {
        return None;
    }
    let accepted = generator.all_records().filter(|&record| accepts(record));
    let of_records = accepted.flat_map(|record| lineage.rows(record, source)).copied();
    let mut written = vec![false; generator.sources[source].len() as usize];
    for row in of_records.chain(lineage.rows_of_envelopes(source)) {
        written[row as usize] = true;
    }
    Some(written)
}

fn is_unrelated(generator: &Generator<'_>, source: SourceId) -> bool {
    !generator.relations.is_related(source) || generator.sources[source].is_listed
}

/// Decides the rows that no record has decided: children share the reject of their parent, and the rows of a source
/// that no record has are valid where the envelope writes them or an expression reads them.
fn decide_remaining_rows(
    generator: &Generator<'_>,
    source: SourceId,
    statuses: &mut RowStatuses,
    of_owner: Option<&RowStatuses>,
    is_written: impl Fn(u32) -> bool,
) {
    let is_listed = generator.sources[source].is_listed;
    let is_unrelated = is_unrelated(generator, source);
    let is_used = |row| is_unrelated && is_written(row);
    let heads_list =
        is_listed && generator.sources[source].owner.is_some_and(|(owner, _)| !generator.sources[owner].is_listed);
    let of_owner = if heads_list { None } else { of_owner };
    let Some(of_owner) = of_owner else {
        for row in (0..generator.sources[source].len()).filter(|&row| is_used(row)) {
            if statuses.get(row) == RowStatus::Skipped {
                statuses.set(row, RowStatus::Valid);
            }
        }
        return;
    };
    let is_child = generator.sources[source].parent().is_some();
    for (owner_row, above) in of_owner.unskipped().filter(|&(_, status)| is_unrelated || status != RowStatus::Valid) {
        generator.sources[source].rows_under(owner_row, |row| match (above, statuses.get(row)) {
            (RowStatus::Rejected(_), RowStatus::Skipped | RowStatus::Rejected(Why::Violations(_))) if is_child => {
                statuses.set(row, above)
            }
            (RowStatus::Valid, RowStatus::Skipped) if is_used(row) => statuses.set(row, RowStatus::Valid),
            _ => {}
        });
    }
}
