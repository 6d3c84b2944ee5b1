//! The XML that tables make when nothing else says what it should be: an element for each row and for each cell.
//!
//! `init` writes its template from this and `infer` its XSD, so the two agree.

use super::names::{Namer, singular};
use super::relations::{Join, JoinKind};
use super::tables::InputTable;

pub(super) struct Nesting {
    pub root: String,
    pub rows: Vec<Rows>,
}

/// An element for each row of a table.
pub(super) struct Rows {
    pub table: usize,
    pub name: String,
    pub cells: Vec<Cell>,
    pub inner: Vec<Rows>,
}

/// An element for a column of the row's own table, or of one that it looks up.
pub(super) struct Cell {
    pub name: String,
    pub table: usize,
    pub column: usize,
}

impl Nesting {
    pub(super) fn of(tables: &[InputTable], joins: &[Option<Join>]) -> Self {
        let tops: Vec<usize> = (0..tables.len()).filter(|&table| joins[table].is_none()).collect();
        let root = match tops[..] {
            [only] => tables[only].name.clone(),
            _ => "data".to_owned(),
        };
        let mut names = Namer::default();
        let mut rows: Vec<Rows> = tops.into_iter().map(|table| Rows::of(tables, joins, table, &mut names)).collect();
        for same in rows.iter_mut().filter(|rows| rows.name == root) {
            same.name = names.name("row");
        }
        Self { root, rows }
    }
}

impl Rows {
    fn of(tables: &[InputTable], joins: &[Option<Join>], table: usize, siblings: &mut Namer) -> Self {
        let joined = |owner: usize, kind: JoinKind| {
            let is_joined = move |join: &Join| join.owner == owner && join.kind == kind;
            (0..tables.len()).filter(move |&other| joins[other].as_ref().is_some_and(is_joined))
        };
        let (mut names, mut cells, mut read) = (Namer::default(), Vec::new(), vec![table]);
        while let Some(source) = read.pop() {
            // A key would only repeat what the owner's row says.
            let is_key = |column| joins[source].as_ref().is_some_and(|join| join.is_key(column));
            let has_others = !(0..tables[source].columns.len()).all(is_key);
            for (column, own) in
                tables[source].columns.iter().enumerate().filter(|&(at, _)| !(has_others && is_key(at)))
            {
                let prefix = if source == table { String::new() } else { singular(&tables[source].name) + "_" };
                cells.push(Cell { name: names.identifier(&(prefix + &own.name)), table: source, column });
            }
            read.extend(joined(source, JoinKind::Lookup).rev());
        }
        let inner = joined(table, JoinKind::Parent).map(|child| Self::of(tables, joins, child, &mut names)).collect();
        Self { table, name: siblings.name(&singular(&tables[table].name)), cells, inner }
    }
}
