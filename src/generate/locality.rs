//! Stores the rows of a large table in the order in which the records read them.
//!
//! Sorting, grouping and unsorted children make records jump about in their tables. That misses the cache, and where a
//! table is spilled, it would wait for the disk at every row.

use std::sync::Arc;

use hashbrown::HashMap;

use super::relations::{Extent, Relation};
use super::{Generator, relations};
use crate::model::SourceId;
use crate::spill::Budget;
use crate::workers;

const UNASSIGNED: u32 = u32::MAX;
/// A table no larger than the memory budget divided by this is quick to read in any order.
const SMALL_TABLE_DIVISOR: usize = 4;
/// A row this close to the one before does not count as a jump.
const NEAR_ROWS: u32 = 64;
/// A table is left alone unless one row in this many is far from the one before.
const ROWS_PER_JUMP: u32 = 16;

pub(super) fn cluster_rows(generator: &mut Generator<'_>, jobs: usize) {
    let Some(budget) = Budget::current() else { return };
    let small = budget.most_bytes() / SMALL_TABLE_DIVISOR;
    let large = generator.sources.iter().filter(|(_, source)| source.table.bytes() > small);
    let storage_order = workers::map(jobs, large, |(id, _)| Some((id.index(), storage_order(generator, id)?)));
    let storage_order: HashMap<_, _> = storage_order.into_iter().flatten().collect();
    let moved =
        generator.sources.iter_mut().enumerate().filter_map(|(at, source)| Some((source, storage_order.get(&at)?)));
    let texts = moved.flat_map(|(source, storage_order)| source.texts_mut().map(move |texts| (texts, storage_order)));
    workers::map(jobs, texts, |(texts, storage_order)| texts.cluster(storage_order, jobs));
}

/// The new position of each row, or None if the rows are nearly in order already.
fn storage_order(generator: &Generator<'_>, source: SourceId) -> Option<Arc<[u32]>> {
    if !generator.relations.any(source, |relation| relation != Relation::LookedUp) {
        return None;
    }
    let mut storage_order = vec![UNASSIGNED; generator.sources[source].len() as usize];
    let mut next = 0;
    let mut last = 0;
    let mut jumps = 0;
    for record in generator.all_records() {
        relations::visit_rows(generator, record, source, Extent::All, &mut |row| {
            if storage_order[row as usize] == UNASSIGNED {
                jumps += u32::from(row.abs_diff(std::mem::replace(&mut last, row)) > NEAR_ROWS);
                storage_order[row as usize] = next;
                next += 1;
            }
        });
    }
    for (slot, spare) in storage_order.iter_mut().filter(|slot| **slot == UNASSIGNED).zip(next..) {
        *slot = spare;
    }
    (jumps > next / ROWS_PER_JUMP).then(|| storage_order.into())
}
