//! Finds how tables belong together, from the columns that they share and only where the data confirms it.
//! Where a database declares foreign keys among them, those decide.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::names::{folded, looks_like_key};
use super::tables::InputTable;
use crate::input::table::is_blank;
use crate::model::wording::counted;

/// Data that is yet to be checked has some duplicates and orphans. A column still counts as a key if these
/// percentages of its values are distinct, and are found in the other table.
const MIN_DISTINCT_PERCENT: usize = 75;
const MIN_FOUND_PERCENT: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum JoinKind {
    /// Each row belongs to one row of the owner.
    Parent,
    /// Each row of the owner names one row.
    Lookup,
}

pub(super) struct Join {
    pub kind: JoinKind,
    pub owner: usize,
    /// Each key column of this table, paired with that of the owner.
    pub key: Vec<(usize, usize)>,
    /// The number of rows in the table that refers to the other.
    rows: usize,
    /// How many of those rows match no row.
    unmatched: usize,
    /// How many of the unmatched rows have a blank key.
    blank: usize,
    is_nullable: bool,
}

/// A possible foreign key: rows of the table `many` refer to rows of the table `one`.
struct Link {
    one: usize,
    many: usize,
    /// Columns of `many`, each with that of `one`.
    key: Vec<(usize, usize)>,
    rows: usize,
    unmatched: usize,
    blank: usize,
    /// The percentage of the rows of `one` that have a distinct key.
    distinct: usize,
    /// The percentage of the keys of `one` that `many` refers to.
    named: usize,
    /// The key is named after the table, as `order_id` is after `orders`.
    has_table_name: bool,
    /// The data alone would make it a key.
    is_confirmed: bool,
    /// A database lets the key be blank.
    is_nullable: bool,
}

/// The join of each table. `can_nest` says whether rows of the second table can stand inside a row of the first.
pub(super) fn find(tables: &[InputTable], can_nest: impl Fn(usize, usize) -> bool) -> Vec<Option<Join>> {
    let is_declared = tables.iter().any(|table| !table.references.is_empty());
    let mut links = if is_declared { declared_links(tables) } else { likely_links(tables) };
    // A table that is given later goes around an earlier one only if that is a mere list of details.
    let is_detail = |link: &Link| !link.is_nullable && links.iter().all(|other| other.one != link.many);
    let may_nest =
        |link: &&Link| (!is_declared || link.one < link.many || is_detail(link)) && can_nest(link.one, link.many);

    let mut joins: Vec<Option<Join>> = tables.iter().map(|_| None).collect();
    for link in links.iter().filter(may_nest) {
        if joins[link.many].is_none() && top(&joins, link.one) != link.many {
            joins[link.many] = Some(link.join(JoinKind::Parent));
        }
    }
    // Of two tables that name each other, the one that was given later is the lookup.
    links.sort_by_key(|link| Reverse(link.one));
    for link in &links {
        let has_children = joins.iter().flatten().any(|join| join.owner == link.one && join.kind == JoinKind::Parent);
        if joins[link.one].is_none() && !has_children && top(&joins, link.many) != link.one {
            joins[link.one] = Some(link.join(JoinKind::Lookup));
        }
    }
    joins
}

fn likely_links(tables: &[InputTable]) -> Vec<Link> {
    let pairs = (0..tables.len()).flat_map(|one| (0..tables.len()).map(move |many| (one, many)));
    let mut links: Vec<Link> =
        pairs.filter(|(one, many)| one != many).filter_map(|(one, many)| best_link(tables, one, many)).collect();
    links.sort_by_key(|link| Reverse((link.distinct, link.has_table_name, link.named, Reverse(link.unmatched))));
    links
}

fn declared_links(tables: &[InputTable]) -> Vec<Link> {
    let mut links = Vec::new();
    for (many, table) in tables.iter().enumerate() {
        links.extend(table.references.iter().map(|reference| Link {
            is_nullable: reference.is_nullable,
            ..Link::measure(tables, reference.target, many, reference.key.clone())
        }));
    }
    links.sort_by_key(|link| link.one);
    links
}

/// A table, its owner, and so on.
pub(super) fn ancestors_or_self(joins: &[Option<Join>], table: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(table), |&table| joins[table].as_ref().map(|join| join.owner))
}

fn top(joins: &[Option<Join>], table: usize) -> usize {
    ancestors_or_self(joins, table).last().unwrap_or(table)
}

fn best_link(tables: &[InputTable], one: usize, many: usize) -> Option<Link> {
    let names = |table: &InputTable| (0..table.columns.len()).map(|at| folded(table.header(at))).collect::<Vec<_>>();
    let (targets, noun) = (names(&tables[one]), tables[one].noun());
    let mut pairs = Vec::new();
    for (own, name) in names(&tables[many]).iter().enumerate() {
        let is_meant = |target: &String| {
            // The `id` of each table is its own.
            (name == target && name != "id")
                || name
                    .strip_prefix(&noun)
                    .is_some_and(|rest| rest == target || rest.is_empty() && looks_like_key(target))
        };
        pairs.extend(targets.iter().enumerate().filter(|(_, target)| is_meant(target)).map(|(at, _)| (own, at)));
    }
    let keys = pairs.iter().map(|&pair| vec![pair]).chain((pairs.len() > 1).then(|| pairs.clone()));
    let links = keys.map(|key| Link::measure(tables, one, many, key)).filter(|link| link.is_confirmed);
    links.min_by_key(|link| {
        Reverse((link.distinct, link.has_table_name, Reverse(link.key.len()), Reverse(link.unmatched)))
    })
}

impl Link {
    fn measure(tables: &[InputTable], one: usize, many: usize, key: Vec<(usize, usize)>) -> Self {
        let (own, target): (Vec<usize>, Vec<usize>) = key.iter().copied().unzip();
        let is_filled = |cells: &Vec<&str>| !cells.iter().any(|cell| is_blank(cell));
        // Each key, and whether a row of the other table names it.
        let mut keys = HashMap::with_capacity(tables[one].table.len() as usize);
        let mut key_rows = 0;
        for cells in tables[one].rows(&target) {
            key_rows += 1;
            if is_filled(&cells) {
                keys.insert(cells, false);
            }
        }
        let (mut rows, mut unmatched, mut blank, mut named) = (0, 0, 0, 0);
        for cells in tables[many].rows(&own) {
            rows += 1;
            blank += usize::from(!is_filled(&cells));
            match keys.get_mut(&cells) {
                Some(is_named) => named += usize::from(!std::mem::replace(is_named, true)),
                None => unmatched += 1,
            }
        }
        let percent = |part: usize, whole: usize| (100 * part).checked_div(whole).unwrap_or(0);
        let distinct = percent(keys.len(), key_rows);
        let found = percent(rows - unmatched, rows - blank);
        let header = tables[many].header(own[0]);
        let has_table_name = folded(header).starts_with(&tables[one].noun());
        // A shared `name` or `date` may be chance, so every row must match, and some key must be used twice.
        let is_confirmed = match has_table_name || looks_like_key(header) {
            true => distinct >= MIN_DISTINCT_PERCENT && found >= MIN_FOUND_PERCENT,
            false => distinct == 100 && unmatched == 0 && named < rows && keys.len() > 1,
        };
        let named = percent(named, keys.len());
        Self {
            one,
            many,
            key,
            rows,
            unmatched,
            blank,
            distinct,
            named,
            has_table_name,
            is_confirmed,
            is_nullable: false,
        }
    }

    fn join(&self, kind: JoinKind) -> Join {
        let (owner, key) = match kind {
            JoinKind::Parent => (self.one, self.key.clone()),
            JoinKind::Lookup => (self.many, self.key.iter().map(|&(many, one)| (one, many)).collect()),
        };
        Join {
            kind,
            owner,
            key,
            rows: self.rows,
            unmatched: self.unmatched,
            blank: self.blank,
            is_nullable: self.is_nullable,
        }
    }
}

impl Join {
    pub(super) fn is_key(&self, column: usize) -> bool {
        self.key.iter().any(|&(own, _)| own == column)
    }

    /// Whether some rows of the owner name no row of this lookup, by leaving the key blank.
    pub(super) fn is_optional(&self) -> bool {
        self.kind == JoinKind::Lookup && (self.blank > 0 || self.is_nullable)
    }

    /// What was decided about `table`, and on what evidence.
    pub(super) fn explained(&self, table: &InputTable, owner: &InputTable) -> String {
        let column = |&(own, other): &(usize, usize)| match (table.header(own), owner.header(other)) {
            (own, other) if own == other => own.to_owned(),
            (own, other) => format!("{own} = {other}"),
        };
        let key = self.key.iter().map(column).collect::<Vec<_>>().join(" and ");
        let evidence = format!("{} of {} matched", self.rows - self.unmatched, counted(self.rows, "row"));
        let (table, owner) = (table.file(), owner.file());
        match self.kind {
            JoinKind::Parent => format!("{table}: each row belongs to a row of {owner}, by {key} ({evidence})"),
            JoinKind::Lookup => format!("{table}: each row of {owner} looks up one row, by {key} ({evidence})"),
        }
    }
}
