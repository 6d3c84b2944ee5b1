//! Inserts the spooled rows into their tables, and creates the tables that are missing.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::{Load, Role, SPOOL_BUFFER_BYTES};
use crate::connect::database::{Access, CommitToken, Connection, Database, Failure, TableId};
use crate::error::{Error, Mistake};
use crate::input::table::feedback::{DATABASE_COLUMNS, RUN_COLUMN};
use crate::model::ColumnProfile;
use crate::model::wording::counted;
use crate::output::journal::Evidence;
use crate::output::row_spool::SpooledRows;

/// The open transactions of a run, one for each database. Dropping it without a commit rolls them back.
#[derive(Default)]
pub(crate) struct Transactions(Vec<Transaction>);

struct Transaction {
    database: Database,
    connection: Box<dyn Connection>,
    /// The places of the valid outputs that it loads.
    valid: Vec<PathBuf>,
}

impl Transactions {
    pub(super) fn begin(loads: Vec<Load>, has_passed: bool, remarks: &mut Vec<String>) -> Result<Self, Error> {
        let mut transactions = Self::default();
        for loads in transactions.by_table(loads)? {
            let Load { database, place, role, .. } = &loads[0];
            if *role == Role::Valid && !has_passed {
                continue;
            }
            let transaction = transactions.of(database)?;
            load_table(&mut *transaction.connection, &loads, remarks).map_err(|failure| failure.at(place))?;
            if *role == Role::Valid {
                transaction.valid.extend(loads.iter().map(|load| load.place.clone()));
            }
            let rows = loads.iter().map(|load| load.rows).sum();
            if rows > 0 {
                remarks.push(format!("{}: loaded {}", place.display(), counted(rows, "row")));
            }
        }
        Ok(transactions)
    }

    /// Groups the loads by the table that each names. Only its database knows which names are those of one table.
    fn by_table(&mut self, loads: Vec<Load>) -> Result<Vec<Vec<Load>>, Error> {
        let mut tables = Vec::<(TableId, Vec<Load>)>::new();
        let mut sources = Vec::new();
        for load in loads {
            let Load { database, place, role, .. } = &load;
            if !self.0.iter().any(|open| open.database.is_same_as(database)) {
                sources.extend(database.source_table_ids()?);
            }
            let id = database.table_id(&mut *self.of(database)?.connection, &database.name_in(place));
            let id = id.map_err(|failure| failure.at(place))?;
            let refuse = |message| Err(Error::Output(Mistake::in_file(place, message)));
            match tables.iter_mut().find(|(known, _)| *known == id) {
                _ if sources.contains(&id) => return refuse("this table is also an input; load another"),
                Some((_, group)) if group[0].role != *role => {
                    return refuse("valid rows and rejects would share this table; give each its own");
                }
                Some((_, group)) => group.push(load),
                None => tables.push((id, vec![load])),
            }
        }
        Ok(tables.into_iter().map(|(_, group)| group).collect())
    }

    fn of(&mut self, database: &Database) -> Result<&mut Transaction, Error> {
        let position = self.0.iter().position(|open| open.database.is_same_as(database)).unwrap_or(self.0.len());
        if position == self.0.len() {
            let connection = database.connect(Access::Write)?;
            self.0.push(Transaction { database: database.clone(), connection, valid: Vec::new() });
        }
        Ok(&mut self.0[position])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::output) fn load_valid_rows(&self) -> bool {
        self.0.iter().any(|open| !open.valid.is_empty())
    }

    /// For each valid output, how a later run with this `journal` can tell whether it was committed.
    pub(in crate::output) fn evidence(&mut self, journal: &Path) -> Result<BTreeMap<PathBuf, Evidence>, Error> {
        let mut evidence = BTreeMap::new();
        for Transaction { database, connection, valid } in self.0.iter_mut().filter(|open| !open.valid.is_empty()) {
            let token =
                CommitToken::create(database, &mut **connection, journal).map_err(|failure| failure.at(&valid[0]))?;
            let found = Evidence::Table { database: database.stable_name(), token };
            evidence.extend(valid.iter().map(|place| (place.clone(), found.clone())));
        }
        Ok(evidence)
    }

    pub(crate) fn commit(self) -> Result<(), Error> {
        self.0.into_iter().try_for_each(|Transaction { database, mut connection, .. }| {
            connection.commit().map_err(|failure| failure.at(&PathBuf::from(database.to_string())))
        })
    }
}

/// Inserts the rows of `loads`, which all go to the same table.
fn load_table(connection: &mut dyn Connection, loads: &[Load], remarks: &mut Vec<String>) -> Result<(), Failure> {
    let Load { database, place, role, .. } = &loads[0];
    let name = database.name_in(place);
    let dialect = connection.dialect();
    let table = dialect.table(&name);
    let mut columns = database.columns(connection, &name)?;
    if columns.is_empty() {
        let mut new = new_columns(loads);
        let mut declared = Vec::new();
        for (name, profile) in &mut new {
            *name = dialect.stored_name(name);
            let (stored, remark) = profile.stored_or_text(dialect.capacity());
            if let Some(remark) = remark {
                remarks.push(format!("{}: {name} {remark}", place.display()));
            }
            declared.push((name.as_str(), stored));
        }
        connection.define(&dialect.create_table(&table, &declared), Some(&table))?;
        columns = new.into_iter().map(|(name, _)| name).collect();
    } else if *role == Role::Rejects && matching(&columns, RUN_COLUMN).is_none() {
        let advice = format!("; a reject table needs the text column {RUN_COLUMN}, so add it");
        connection
            .define(&dialect.add_text_column(&table, RUN_COLUMN), None)
            .map_err(|failure| failure.with(&advice))?;
    }
    for load in loads {
        let in_table = |column: &String| matching(&columns, column).unwrap_or(column).clone();
        let mut rows = SpooledRows::new(BufReader::with_capacity(SPOOL_BUFFER_BYTES, load.spool.get_ref()));
        connection.insert(&table, &load.columns.iter().map(in_table).collect::<Vec<_>>(), &mut rows)?;
    }
    Ok(())
}

/// The columns of a table that is made for all of `loads`.
fn new_columns(loads: &[Load]) -> Vec<(String, ColumnProfile)> {
    let mut columns: Vec<(String, ColumnProfile)> = Vec::new();
    for (name, profile) in loads.iter().flat_map(|load| load.columns.iter().zip(&load.profiles)) {
        match columns.iter_mut().find(|(known, _)| known.to_lowercase() == name.to_lowercase()) {
            Some((_, known)) => known.merge(profile),
            None => columns.push((name.clone(), profile.clone())),
        }
    }
    if loads[0].role == Role::Rejects {
        // The sort is stable, so the sources' columns keep their order, and the added ones go last.
        columns.sort_by_key(|(name, _)| DATABASE_COLUMNS.iter().position(|added| added == name));
    }
    columns
}

/// The column with this name. As with headers, a difference in case is accepted.
fn matching<'a>(columns: &'a [String], name: &str) -> Option<&'a String> {
    let loosely = || columns.iter().find(|column| column.to_lowercase() == name.to_lowercase());
    columns.iter().find(|&column| column == name).or_else(loosely)
}
