//! Finds the parents or groups that a broken row could belong to. None of them may pass without it.
//!
//! A broken row could belong to each key that its cells could hold. If it may have lost its key, it could belong to any
//! key. In a table that keeps the rows of each key together, that narrows to the keys of the rows around it and the
//! keys that have no rows.

use std::borrow::Cow;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::joins::Side;
use super::{Impact, Sources};
use crate::input::table::key::normalized;
use crate::input::table::{ColumnShapes, Table};
use crate::model::{RowId, SourceId};

#[derive(Debug, Default)]
pub(in crate::generate) struct PossibleOwners {
    pub list: Vec<PossibleOwner>,
    /// The broken rows that may have lost their key.
    pub keyless: Vec<u32>,
}

/// A row whose cells may be out of place, and a row that has a key which it could have had.
#[derive(Debug, Clone, Copy)]
pub(in crate::generate) struct PossibleOwner {
    pub broken: u32,
    pub candidate: u32,
}

type Key<'a> = SmallVec<[Cow<'a, str>; 2]>;

impl Sources {
    /// The groups that the broken rows of a source could belong to, when these columns group its rows.
    pub(in crate::generate) fn possible_groups(&self, source: SourceId, columns: Vec<u16>) -> PossibleOwners {
        let side = Side { sources: self, source, columns };
        side.possible_owners_in(&side)
    }
}

impl<'a> Side<'a> {
    /// Pairs each valid row of `other` with at most one broken row that could belong to it.
    pub(super) fn possible_owners_in(&self, other: &Self) -> PossibleOwners {
        let mut broken: Vec<u32> = self.table().row_errors().iter().map(|flaw| flaw.row).collect();
        broken.dedup();
        if broken.is_empty() || self.columns.is_empty() {
            return PossibleOwners::default();
        }
        let mut matcher = KeyMatcher::new(self, other, &broken);
        let keyless = matcher.keyless(&broken);
        matcher.assign_keyless(&keyless);
        let is_sound = |&row: &u32| other.sources.impact(RowId { source: other.source, row }) < Some(Impact::BadRow);
        let possible_owner =
            |candidate| Some(PossibleOwner { broken: matcher.keys.get(&other.key(candidate))?.broken_row?, candidate });
        PossibleOwners { list: (0..other.table().len()).filter(is_sound).filter_map(possible_owner).collect(), keyless }
    }

    fn table(&self) -> &'a Table {
        &self.sources.list[self.source.index()].table
    }

    fn key(&self, row: u32) -> Key<'a> {
        self.columns.iter().map(|&column| normalized(self.values(column).get(row))).collect()
    }

    /// For each value that a broken row could hold in this column, those rows, in order.
    fn holders(&self, column: u16, broken: &[u32]) -> HashMap<String, Vec<u32>> {
        let mut holders: HashMap<String, Vec<u32>> = HashMap::new();
        for &row in broken {
            let values: Vec<String> = if self.sources[self.source].is_computed(column) {
                let cells = self.table().original_cells(row);
                cells.chain([self.values(column).get(row)]).map(str::to_owned).collect()
            } else {
                self.table().possible_values(row, column).into_iter().collect()
            };
            for value in values {
                let rows = holders.entry(normalized(&value).into_owned()).or_default();
                if rows.last() != Some(&row) {
                    rows.push(row);
                }
            }
        }
        holders
    }
}

#[derive(Default)]
struct KeyState {
    broken_row: Option<u32>,
    /// An intact row on the side of the broken rows has this key.
    has_rows: bool,
}

/// Matches the broken rows of one side with the keys of the other.
struct KeyMatcher<'s, 'a> {
    own: &'s Side<'a>,
    /// Both sides are one table, so a key that no other row has is a group of its own.
    is_grouping: bool,
    keys: HashMap<Key<'a>, KeyState>,
    /// By broken row, the keys that its cells could hold.
    held: HashMap<u32, Vec<Key<'a>>>,
    /// The rows that are not broken.
    whole: Vec<u32>,
    /// The rows of each key follow each other, and some key has several.
    is_in_runs: bool,
}

impl<'s, 'a> KeyMatcher<'s, 'a> {
    fn new(own: &'s Side<'a>, other: &Side<'a>, broken: &[u32]) -> Self {
        let is_whole = |row: &u32| broken.binary_search(row).is_err();
        let is_grouping = own.source == other.source;
        let others = (0..other.table().len()).filter(|row| !is_grouping || is_whole(row));
        let mut keys: HashMap<_, _> = others.map(|row| (other.key(row), KeyState::default())).collect();

        let holders: Vec<_> = own.columns.iter().map(|&column| own.holders(column, broken)).collect();
        let mut held: HashMap<u32, Vec<Key<'a>>> = HashMap::new();
        for (key, key_state) in &mut keys {
            let parts = holders.iter().zip(key).map(|(holders, part)| holders.get(&**part));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else { continue };
            let fewest = parts.iter().copied().min_by_key(|rows| rows.len()).into_iter().flatten();
            for &row in fewest.filter(|row| parts.iter().all(|rows| rows.binary_search(row).is_ok())) {
                key_state.broken_row.get_or_insert(row);
                held.entry(row).or_default().push(key.clone());
            }
        }

        let whole: Vec<u32> = (0..own.table().len()).filter(is_whole).collect();
        let mut has_long_run = false;
        let mut is_scattered = false;
        for run in whole.chunk_by(|&a, &b| own.key(a) == own.key(b)) {
            has_long_run |= run.len() > 1;
            if let Some(key_state) = keys.get_mut(&own.key(run[0])) {
                is_scattered |= std::mem::replace(&mut key_state.has_rows, true);
            }
        }
        Self { own, is_grouping, keys, held, whole, is_in_runs: has_long_run && !is_scattered }
    }

    fn keyless(&self, broken: &[u32]) -> Vec<u32> {
        let table = self.own.table();
        let looks = ColumnShapes::of(self.own.table(), &self.whole);
        let held = |row: u32| self.held.get(&row).map_or(&[][..], Vec::as_slice);
        let leads = self.own.columns.contains(&0);
        let has_lost_key = |&row: &u32| {
            let is_whole_without_key = || self.own.columns.iter().any(|&column| looks.could_lack_column(row, column));
            // An amount can happen to be the number of some other parent.
            let is_by_chance = |key: &Key<'a>| {
                key.iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()))
                    && self.keys[key].has_rows
                    && !(self.own.key(row) == *key && (leads || self.keys_around(row).any(|near| near == *key)))
            };
            match held(row) {
                _ if table.split_neighbour(row).is_some_and(|other| !held(other).is_empty()) => false,
                [] if leads && !looks.may_lack_first_cell(row) => false,
                [] => !self.is_grouping || is_whole_without_key(),
                keys => keys.iter().all(is_by_chance) && is_whole_without_key(),
            }
        };
        broken.iter().copied().filter(|&row| table.lacks_cells(row)).filter(has_lost_key).collect()
    }

    /// The keys of the nearest intact rows before and after a broken one.
    fn keys_around(&self, row: u32) -> impl Iterator<Item = Key<'a>> {
        let after = self.whole.partition_point(|&other| other < row);
        let places = after.checked_sub(1).into_iter().chain([after]);
        places.filter_map(|place| Some(self.own.key(*self.whole.get(place)?)))
    }

    fn assign_keyless(&mut self, keyless: &[u32]) {
        let Some(&first) = keyless.first() else { return };
        for &row in keyless {
            for key in self.keys_around(row).collect::<Vec<_>>() {
                self.keys.entry(key).and_modify(|key_state| _ = key_state.broken_row.get_or_insert(row));
            }
        }
        for key_state in self.keys.values_mut().filter(|key_state| !self.is_in_runs || !key_state.has_rows) {
            key_state.broken_row.get_or_insert(first);
        }
    }
}
