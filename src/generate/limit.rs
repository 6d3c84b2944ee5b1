//! Cuts a run down to its first records.

use hashbrown::HashSet;

use super::relations::{self, Extent, Relation};
use super::{Generator, statuses};

/// Drops the later records, and the row violations that reject none of the first.
pub(crate) fn keep_first(generator: &mut Generator<'_>, most: usize) {
    let first_dropped = generator.all_records().filter(|&record| generator.has_element(record)).nth(most);
    let Some(first_dropped) = first_dropped else { return };
    generator.renumber(&Vec::from_iter(0..first_dropped));
    generator.is_cut_short = true;

    let mut kept: Vec<usize> =
        generator.all_records().flat_map(|record| statuses::violations_of_record(generator, record)).collect();
    kept.sort_unstable();
    kept.dedup();
    let violations = &mut generator.sources.violations;
    violations.retain(|_, position| kept.binary_search(&position).is_ok());

    // A fault in a lookup also rejects the rows of later records, which must count as skipped.
    let mut rows: HashSet<_> = violations.rows().collect();
    let relations = [Relation::Own, Relation::Above, Relation::Below, Relation::LookedUp];
    for record in generator.all_records() {
        relations::visit_related_rows(generator, record, &relations, Extent::All, |row| _ = rows.insert(row));
    }
    let renumbered = |row| {
        let positions = generator.violations_of_row(row).iter();
        positions.filter_map(|position| kept.binary_search(position).ok()).map(move |position| (row, position))
    };
    generator.propagated = rows.into_iter().flat_map(renumbered).collect();
}
