//! Matches the rows of two tables by key, in linear time and whatever their order.
//!
//! Keys are compared in their [`normalized`] form, and a key with a blank part matches nothing. The caller decides what
//! becomes of a row without a match.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Column;
use super::key::normalized;
use crate::workers;

const NO_ROW: u32 = u32::MAX;
const BATCH_ROWS: usize = 50_000;

/// The columns, all of one table, that make up each row's key.
#[derive(Debug, Clone)]
pub(crate) struct Keys<'a>(Vec<Column<'a>>);

impl<'a> Keys<'a> {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column<'a>>) -> Self {
        Self(columns.into_iter().collect())
    }

    fn len(&self) -> u32 {
        self.0.iter().map(|column| column.len()).min().unwrap_or_default()
    }

    /// A row's key as one text, unless a part of it is blank.
    #[inline]
    fn get<'b>(&'b self, row: u32, buffer: &'b mut Vec<u8>) -> Option<&'b [u8]> {
        let part = |column: &Column<'a>| Some(normalized(column.get(row))).filter(|cell| !cell.is_empty());
        if let [only] = &self.0[..]
            && let Cow::Borrowed(key) = part(only)?
        {
            return Some(key.as_bytes());
        }
        buffer.clear();
        for column in &self.0 {
            buffer.extend_from_slice(part(column)?.as_bytes());
            // UTF-8 has no such byte, so parts cannot run into each other.
            buffer.push(0xFF);
        }
        buffer.pop();
        Some(buffer)
    }
}

/// A row whose key an earlier row has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Duplicate {
    pub row: u32,
    pub first: u32,
}

/// The first row of each key.
struct Index {
    /// A compact copy of all keys. If they were read from their table, each comparison would miss the cache.
    text: Vec<u8>,
    starts: Vec<usize>,
    rows: HashTable<u32>,
    hasher: RandomState,
    duplicates: Vec<Duplicate>,
}

impl Index {
    fn new(keys: &Keys) -> Self {
        let mut text = Vec::new();
        let mut starts = vec![0];
        let mut buffer = Vec::new();
        for row in 0..keys.len() {
            text.extend_from_slice(keys.get(row, &mut buffer).unwrap_or_default());
            starts.push(text.len());
        }
        let key = |row: u32| &text[starts[row as usize]..starts[row as usize + 1]];
        let hasher = RandomState::default();
        let mut rows = HashTable::with_capacity(keys.len() as usize);
        let mut duplicates = Vec::new();
        for row in (0..keys.len()).filter(|&row| !key(row).is_empty()) {
            match rows.entry(
                hasher.hash_one(key(row)),
                |&other| key(other) == key(row),
                |&other| hasher.hash_one(key(other)),
            ) {
                Entry::Occupied(first) => duplicates.push(Duplicate { row, first: *first.get() }),
                Entry::Vacant(slot) => _ = slot.insert(row),
            }
        }
        Self { text, starts, rows, hasher, duplicates }
    }

    /// Finds the first row with `key`. Both tables are usually in the same order, so this tries the `last` match and
    /// the row after it before the hash table.
    #[inline]
    fn find(&self, key: &[u8], last: &mut u32) -> Option<u32> {
        let has_key = |&row: &u32| match self.starts.get(row as usize..row as usize + 2) {
            Some(&[start, end]) => self.text[start..end] == *key,
            _ => false,
        };
        let is_first = |&row: &u32| self.duplicates.binary_search_by_key(&row, |duplicate| duplicate.row).is_err();
        let near = Some(*last).filter(has_key).or_else(|| Some(*last + 1).filter(has_key).filter(is_first));
        *last = near.or_else(|| self.rows.find(self.hasher.hash_one(key), has_key).copied())?;
        Some(*last)
    }
}

/// Each child row with the parent row that it belongs to. Of two parents with one key, the first gets the children.
#[derive(Debug)]
pub(crate) struct ParentJoin {
    parents: Vec<u32>,
    /// The child rows, grouped by parent.
    children: Vec<u32>,
    group_starts: Vec<u32>,
    duplicates: Vec<Duplicate>,
    orphans: Vec<u32>,
}

impl ParentJoin {
    pub(crate) fn new(parent: Keys, child: Keys, jobs: usize) -> Self {
        let (index, mut parents) = (Index::new(&parent), vec![NO_ROW; child.len() as usize]);
        workers::map(jobs, parents.chunks_mut(BATCH_ROWS).zip((0..).step_by(BATCH_ROWS)), |(parents, first_row)| {
            let mut buffer = Vec::new();
            let mut last = 0;
            for (parent, row) in parents.iter_mut().zip(first_row..) {
                *parent = child.get(row, &mut buffer).and_then(|key| index.find(key, &mut last)).unwrap_or(NO_ROW);
            }
        });
        let orphans: Vec<u32> = (0..child.len()).filter(|&row| parents[row as usize] == NO_ROW).collect();

        // A counting sort: each group's end is counted down to its start as its rows are placed, last row first.
        let mut group_starts = vec![0; parent.len() as usize + 1];
        for &parent in parents.iter().filter(|&&parent| parent != NO_ROW) {
            group_starts[parent as usize] += 1;
        }
        let mut total = 0;
        for count in &mut group_starts {
            total += *count;
            *count = total;
        }
        let mut children = vec![0; total as usize];
        for (row, &parent) in parents.iter().enumerate().rev().filter(|&(_, &parent)| parent != NO_ROW) {
            group_starts[parent as usize] -= 1;
            children[group_starts[parent as usize] as usize] = row as u32;
        }
        Self { parents, children, group_starts, duplicates: index.duplicates, orphans }
    }

    /// The child rows of a parent, in source order.
    #[inline]
    pub(crate) fn children(&self, parent_row: u32) -> &[u32] {
        let at = parent_row as usize;
        &self.children[self.group_starts[at] as usize..self.group_starts[at + 1] as usize]
    }

    #[inline]
    pub(crate) fn parent(&self, child_row: u32) -> Option<u32> {
        Some(self.parents[child_row as usize]).filter(|&row| row != NO_ROW)
    }

    /// The parent rows that repeat the key of an earlier one, in source order.
    pub(crate) fn duplicates(&self) -> &[Duplicate] {
        &self.duplicates
    }

    /// The child rows with a blank key or no parent, in source order.
    pub(crate) fn orphans(&self) -> &[u32] {
        &self.orphans
    }
}

/// Why a key names no single row of a lookup.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Miss {
    /// The key, or a part of it, is blank.
    Blank,
    None,
    /// Several rows have the key. These are the first two.
    Two(u32, u32),
}

/// An index of a lookup table by key. Any number of tables can be joined against it.
pub(crate) struct LookupIndex {
    index: Index,
    /// For the first row of each key, the second row with that key, or `NO_ROW`.
    seconds: Vec<u32>,
}

impl LookupIndex {
    pub(crate) fn new(lookup: Keys) -> Self {
        let index = Index::new(&lookup);
        let mut seconds = vec![NO_ROW; lookup.len() as usize];
        for duplicate in index.duplicates.iter().rev() {
            seconds[duplicate.first as usize] = duplicate.row;
        }
        Self { index, seconds }
    }
}

/// Each row of a table with the lookup row that it names.
#[derive(Debug)]
pub(crate) struct LookupJoin {
    matches: Vec<u32>,
    /// The lookup rows that share a key which some row names.
    pub ambiguous: BTreeSet<u32>,
}

impl LookupJoin {
    /// Calls `missed`, in row order, for each row that does not match exactly one lookup row.
    pub(crate) fn new(
        LookupIndex { index, seconds }: &LookupIndex,
        user: Keys,
        mut missed: impl FnMut(u32, Miss),
    ) -> Self {
        let mut buffer = Vec::new();
        let mut last = 0;
        let mut ambiguous = BTreeSet::new();
        let matched = |row| {
            let miss = match user.get(row, &mut buffer).map(|key| index.find(key, &mut last)) {
                None => Miss::Blank,
                Some(None) => Miss::None,
                Some(Some(first)) if seconds[first as usize] == NO_ROW => return first,
                Some(Some(first)) => {
                    ambiguous.extend([first, seconds[first as usize]]);
                    Miss::Two(first, seconds[first as usize])
                }
            };
            missed(row, miss);
            NO_ROW
        };
        let matches = (0..user.len()).map(matched).collect();
        Self { matches, ambiguous }
    }

    #[inline]
    pub(crate) fn matched(&self, user_row: u32) -> Option<u32> {
        Some(self.matches[user_row as usize]).filter(|&row| row != NO_ROW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::table::TextColumn;

    fn column(cells: &str) -> TextColumn {
        let mut column = TextColumn::default();
        column.push_split(cells, b',').unwrap();
        column
    }

    #[test]
    fn children_keep_their_order_and_go_to_the_first_parent() {
        let (parents, children) = (column("b,a,,b,c, "), column("a,b,x,a,,b,A,a "));
        let join = ParentJoin::new(Keys::new([parents.values()]), Keys::new([children.values()]), 1);
        let groups: Vec<&[u32]> = (0..6).map(|row| join.children(row)).collect();
        assert_eq!(groups, [&[1, 5][..], &[0, 3, 7], &[], &[], &[], &[]]);
        assert_eq!(join.duplicates(), [Duplicate { row: 3, first: 0 }]);
        assert_eq!(join.orphans(), [2, 4, 6]);
        assert_eq!((join.parent(3), join.parent(2)), (Some(1), None));
    }

    #[test]
    fn children_in_no_order_find_their_parents_on_any_number_of_workers() {
        let mut random = fastrand::Rng::with_seed(4);
        let named: Vec<u32> = (0..2 * BATCH_ROWS + 7).map(|_| random.u32(..5100)).collect();
        let keys = |rows: &mut dyn Iterator<Item = u32>| {
            column(&rows.map(|row| row.to_string()).collect::<Vec<_>>().join(","))
        };
        let (parents, children) = (keys(&mut (0..5000)), keys(&mut named.iter().copied()));
        for jobs in [1, 3] {
            let join = ParentJoin::new(Keys::new([parents.values()]), Keys::new([children.values()]), jobs);
            assert!((0..).zip(&named).all(|(row, &parent)| join.parent(row) == (parent < 5000).then_some(parent)));
        }
    }

    #[test]
    fn the_parts_of_a_key_do_not_run_together() {
        let lookup = [column("a,ab,x,x,x"), column("bc,c,1,1,1")];
        let user = [column("ab,a,a,x,abc"), column("c,bc,c,1,")];
        let mut misses = Vec::new();
        let join = LookupJoin::new(
            &LookupIndex::new(Keys::new(lookup.iter().map(TextColumn::values))),
            Keys::new(user.iter().map(TextColumn::values)),
            |row, miss| misses.push((row, miss)),
        );
        assert_eq!([0, 1, 2, 3, 4].map(|row| join.matched(row)), [Some(1), Some(0), None, None, None]);
        assert_eq!(misses, [(2, Miss::None), (3, Miss::Two(2, 3)), (4, Miss::Blank)]);
    }
}
