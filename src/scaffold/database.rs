//! The tables of a database that a user gives, with their foreign keys.

use std::path::{Path, PathBuf};

use super::names::Namer;
use super::tables::{DatabaseTable, InputTable, Reference, Url};
use crate::connect::database::{Access, Database, ForeignKey, Rows, Selection, split_table};
use crate::error::Error;

pub(super) fn is_url(from: &Path) -> bool {
    from.to_str().is_some_and(|text| text.starts_with("${") || split_table(text).is_some())
}

pub(super) fn read(
    urls: &[PathBuf],
    names: &[String],
    variables: &mut Namer,
    notes: &mut Vec<String>,
) -> Result<Vec<InputTable>, Error> {
    let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
    let typed = match (urls, names) {
        ([], []) => return Ok(Vec::new()),
        ([], _) => {
            return refuse("--table names a table of a database; give its URL with --from, as in sqlite:shop.db");
        }
        ([_], []) => return refuse("name the tables to read, each with --table"),
        ([only], _) => only.to_string_lossy(),
        _ => return refuse("init reads one database; add the sources of another to the flow afterwards"),
    };
    let database = Database::parse(&typed, Path::new("")).map_err(|bad| Error::Usage(bad.to_string()))?;
    let url = match database.file() {
        Some(file) => Url::File(file.to_owned()),
        None => Url::Text(database.url_to_save(&typed)),
    };
    if matches!(&url, Url::Text(saved) if *saved != typed)
        && let Some(variable) = database.password_variable()
    {
        notes.push(format!("the password is left out of the flow; set {variable} to run it"));
    }
    let mut connection = database.connect(Access::Read)?;
    let (mut tables, mut keys) = (Vec::new(), Vec::new());
    for name in names {
        let selection = Selection { database: database.clone(), rows: Rows::Table(name.clone()) };
        let at_table = |failure: crate::connect::database::Failure| failure.at(&selection.place());
        let table = selection.read(&mut *connection, &[]).map_err(at_table)?;
        keys.push(database.foreign_keys(&mut *connection, name, names).map_err(at_table)?);
        let given = InputTable::new(table, name.rsplit('.').next().unwrap_or(name), variables, notes)?;
        tables.push(InputTable { stored: Some(DatabaseTable { url: url.clone(), table: name.clone() }), ..given });
    }
    for (table, keys) in keys.iter().enumerate() {
        let keys = keys.iter().filter(|key| key.target != table);
        tables[table].references = keys.filter_map(|key| reference(&tables, table, key)).collect();
    }
    Ok(tables)
}

fn reference(tables: &[InputTable], table: usize, key: &ForeignKey) -> Option<Reference> {
    let position = |given: &InputTable, name: &str| {
        let mut columns = 0..given.columns.len();
        columns.find(|&column| given.header(column).eq_ignore_ascii_case(name.trim()))
    };
    let pair =
        |(own, other): &(String, String)| position(&tables[table], own).zip(position(&tables[key.target], other));
    Some(Reference {
        target: key.target,
        key: key.columns.iter().map(pair).collect::<Option<_>>()?,
        is_nullable: key.is_nullable,
    })
}
