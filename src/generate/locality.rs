//! Stores the rows of a large table in the order in which the records read them.
//!
//! Sorting, grouping and unsorted children make records jump about in their tables. That misses the cache, and where a
//! table is spilled, it would wait for the disk at every row.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Generator;
use super::ties::{Extent, Tie};
use crate::model::SourceId;
use crate::spill::Budget;
use crate::workers;

const NO_SHELF: u32 = u32::MAX;
/// A table that takes at most one part in this many of the budget is quick to read in any order.
const SMALL_SHARE: usize = 4;
/// A row this close to the one before is at hand.
const NEAR_ROWS: u32 = 64;
/// A table is left alone unless one row in this many is far from the one before.
const ROWS_PER_JUMP: u32 = 16;

impl Generator<'_> {
    pub(super) fn shelve_rows(&mut self, jobs: usize) {
        let Some(budget) = Budget::current() else { return };
        let small = budget.most_bytes() / SMALL_SHARE;
        let large = self.sources.iter().filter(|(_, source)| source.table.bytes() > small);
        let shelves = workers::map(jobs, large, |(id, _)| Some((id.index(), self.shelves(id)?)));
        let shelves: HashMap<_, _> = shelves.into_iter().flatten().collect();
        let moved = self.sources.iter_mut().enumerate().filter_map(|(at, source)| Some((source, shelves.get(&at)?)));
        let texts = moved.flat_map(|(source, shelves)| source.texts_mut().map(move |texts| (texts, shelves)));
        workers::map(jobs, texts, |(texts, shelves)| texts.shelve(shelves, jobs));
    }

    /// By row, where to store it; none if the rows are in order as they are.
    fn shelves(&self, source: SourceId) -> Option<Arc<[u32]>> {
        if !self.ties.any(source, |tie| tie != Tie::LookedUp) {
            return None;
        }
        let mut shelves = vec![NO_SHELF; self.sources[source].len() as usize];
        let (mut next, mut last, mut jumps) = (0, 0, 0);
        for record in self.all_records() {
            self.visit_rows(record, source, Extent::All, &mut |row| {
                if shelves[row as usize] == NO_SHELF {
                    jumps += u32::from(row.abs_diff(std::mem::replace(&mut last, row)) > NEAR_ROWS);
                    shelves[row as usize] = next;
                    next += 1;
                }
            });
        }
        shelves.iter_mut().filter(|shelf| **shelf == NO_SHELF).zip(next..).for_each(|(shelf, spare)| *shelf = spare);
        (jumps > next / ROWS_PER_JUMP).then(|| shelves.into())
    }
}
