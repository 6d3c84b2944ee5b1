//! Propagates the violations of rows to the rows that cannot pass without them.

use hashbrown::{HashMap, HashSet};

use super::Generator;
use super::relations::Relation;
use super::rows::{ByRow, ColumnSlot, JoinKind, PossibleOwners};
use super::template::ElementId;
use crate::model::{RowId, SourceId};

/// For each row that a row violation rejects, the positions of those faults.
pub(super) type PropagatedViolations = ByRow<usize>;

/// A row is rejected by its own violations, by those of the rows that it looks up, and by those of its children unless
/// they are records themselves. A broken row counts for every parent and group that it could belong to.
pub(super) fn propagate_violations(generator: &mut Generator<'_>) {
    let mut propagated = generator.sources.violations().rows().zip(0..).collect();
    let mut keyless = HashMap::new();
    let mut pass_on =
        |propagated: &mut PropagatedViolations, possible_owners: &PossibleOwners, from: SourceId, to: SourceId| {
            let mut added = Vec::new();
            for possible_owner in &possible_owners.list {
                let candidate = RowId { source: to, row: possible_owner.candidate };
                let known: HashSet<_> = propagated.of(candidate).iter().collect();
                let violations = propagated.of(RowId { source: from, row: possible_owner.broken }).iter();
                added.extend(
                    violations.filter(|violation| !known.contains(violation)).map(|&violation| (candidate, violation)),
                );
            }
            propagated.add(added);
            keyless.extend(possible_owners.keyless.iter().map(|&row| (RowId { source: from, row }, to)));
        };
    for (source, columns) in generator.template.records().filter_map(|record| grouping(generator, record)) {
        pass_on(&mut propagated, &generator.sources.possible_groups(source, columns), source, source);
    }
    for source in generator.sources.top_down().into_iter().rev() {
        let Some((owner, kind)) = generator.sources[source].owner else { continue };
        let stands_alone =
            generator.relations.any(source, |relation| matches!(relation, Relation::Own | Relation::Above))
                && !generator.relations.any(source, |relation| relation == Relation::Below);
        if (kind == JoinKind::Parent && stands_alone) || !propagated.rows().any(|row| row.source == source) {
            continue;
        }
        let mut added = Vec::new();
        for owner_row in (0..generator.sources[owner].len()).map(|row| RowId { source: owner, row }) {
            generator.sources[source].rows_under(owner_row.row, |row| {
                added.extend(propagated.of(RowId { source, row }).iter().map(|&violation| (owner_row, violation)));
            });
        }
        propagated.add(added);
        pass_on(&mut propagated, &generator.sources[source].possible_owners, source, owner);
    }
    generator.propagated = propagated;
    explain_lost_keys(generator, keyless);
}

/// Extends the message of each row that may have lost its key. `keyless` maps it to the source of its possible owners.
fn explain_lost_keys(generator: &mut Generator<'_>, keyless: HashMap<RowId, SourceId>) {
    for (row, candidate) in keyless {
        let whole = if candidate == row.source {
            "group".to_owned()
        } else {
            format!("row of {}", generator.sources[candidate].table.file().display())
        };
        let words = format!("; its key may be lost, so each {whole} that it could belong to is rejected with it");
        if let Some(&violation) = generator.violations_of_row(row).first() {
            generator.sources.violations.edit(violation, |violation| violation.wording.message.push(&words));
        }
    }
}

/// For a record that is a group of rows: their source, and its columns that this key and those around it read.
fn grouping(generator: &Generator<'_>, record: ElementId) -> Option<(SourceId, Vec<u16>)> {
    let source = generator.template[record].repeat.as_ref().filter(|repeat| !repeat.group_by.is_empty())?.source?;
    let loops = generator.template.ancestors_or_self(record).filter_map(|id| generator.template[id].repeat.as_ref());
    let slots = loops.flat_map(|repeat| &repeat.group_by).flat_map(|key| key.columns_read());
    let own = slots.map(ColumnSlot::unpack).filter(|slot| slot.source == source);
    Some((source, own.map(|slot| slot.column).collect()))
}
