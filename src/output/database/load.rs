//! Adds the waiting rows to their tables, and makes the tables that are missing.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::{Load, Role, SPOOL_BUFFER_BYTES};
use crate::connect::database::{Access, Connection, Database, Failure, TableId, identifier};
use crate::error::{Error, Mistake};
use crate::input::table::feedback::{ADDED_COLUMNS, RUN_COLUMN, SOURCE_COLUMN};
use crate::model::wording::counted;
use crate::output::journal::Evidence;
use crate::output::waiting::WaitingRows;

/// Tables that are loaded. Dropped without a commit, it leaves them as they were.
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
        for shares in transactions.by_table(loads)? {
            let Load { database, place, role, .. } = &shares[0];
            if *role == Role::Valid && !has_passed {
                continue;
            }
            let transaction = transactions.of(database)?;
            load_table(&mut *transaction.connection, &shares).map_err(|failure| failure.at(place))?;
            if *role == Role::Valid {
                transaction.valid.extend(shares.iter().map(|load| load.place.clone()));
            }
            let rows = shares.iter().map(|load| load.rows).sum();
            remarks.extend((rows > 0).then(|| format!("{}: loaded {}", place.display(), counted(rows, "row"))));
        }
        Ok(transactions)
    }

    /// Groups the loads by the table that each names. Only its database knows which names are those of one table.
    fn by_table(&mut self, loads: Vec<Load>) -> Result<Vec<Vec<Load>>, Error> {
        let (mut tables, mut sources) = (Vec::<(TableId, Vec<Load>)>::new(), Vec::new());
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
                Some((_, shares)) if shares[0].role != *role => {
                    return refuse("valid rows and rejects would share this table; give each its own");
                }
                Some((_, shares)) => shares.push(load),
                None => tables.push((id, vec![load])),
            }
        }
        Ok(tables.into_iter().map(|(_, shares)| shares).collect())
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
            let token = database.commit_token(&mut **connection, journal).map_err(|failure| failure.at(&valid[0]))?;
            let found = Evidence::Table { database: database.lasting_name(), token };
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

/// `shares` all go to one table.
fn load_table(connection: &mut dyn Connection, shares: &[Load]) -> Result<(), Failure> {
    let Load { database, place, role, .. } = &shares[0];
    let name = database.name_in(place);
    let (table, mut columns) = (database.table_in_sql(&name), database.columns(connection, &name)?);
    if columns.is_empty() {
        for column in shares.iter().flat_map(|load| &load.columns) {
            if matching(&columns, column).is_none() {
                columns.push(column.clone());
            }
        }
        let added = |column: &str| {
            let mut added = [SOURCE_COLUMN].into_iter().chain(ADDED_COLUMNS).chain([RUN_COLUMN]);
            added.position(|name| *role == Role::Rejects && name == column)
        };
        columns.sort_by_key(|column| added(column));
        let declaration = |column: &String| {
            let is_line = *role == Role::Rejects && column == ADDED_COLUMNS[0];
            format!("{} {}", identifier(column), if is_line { "bigint" } else { "text" })
        };
        let declarations: Vec<String> = columns.iter().map(declaration).collect();
        connection.execute(&format!("create table {table} ({})", declarations.join(", ")))?;
    } else if *role == Role::Rejects && matching(&columns, RUN_COLUMN).is_none() {
        let advice = format!("; a reject table needs the text column {RUN_COLUMN}, so add it");
        connection
            .execute(&format!("alter table {table} add column {RUN_COLUMN} text"))
            .map_err(|failure| failure.with(&advice))?;
    }
    for load in shares {
        let in_sql = |column: &String| identifier(matching(&columns, column).unwrap_or(column));
        let mut rows = WaitingRows::new(BufReader::with_capacity(SPOOL_BUFFER_BYTES, load.spool.get_ref()));
        connection.insert(&table, &load.columns.iter().map(in_sql).collect::<Vec<_>>(), &mut rows)?;
    }
    Ok(())
}

/// Names match whatever their case, as headers do.
fn matching<'a>(columns: &'a [String], name: &str) -> Option<&'a String> {
    let loosely = || columns.iter().find(|column| column.to_lowercase() == name.to_lowercase());
    columns.iter().find(|&column| column == name).or_else(loosely)
}
