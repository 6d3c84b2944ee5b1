//! Compares all that a command did with a folder of expected files.
//!
//! The folder holds `exit_code`, `stdout` and `stderr` (absent when empty), each file that the command wrote or
//! changed, and `removed`, which lists the files that it deleted. A SQLite file is there as the text of its rows.
//! With `BLESS=1` the folder is written anew.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use crate::work::{Files, Work, files_in, write_file};

pub fn is_blessing() -> bool {
    env::var_os("BLESS").is_some_and(|value| value == "1")
}

/// Runs `script` in `work`, and describes each difference from the folder `expected`.
pub fn differences(work: &Work, script: &str, expected: &Path) -> Vec<String> {
    let actual = effects(work, script);
    if is_blessing() {
        if expected.exists() {
            fs::remove_dir_all(expected).unwrap();
        }
        actual.iter().for_each(|(name, content)| write_file(&expected.join(name), content));
    }
    let wanted = files_in(expected);
    let names: BTreeSet<_> = wanted.keys().chain(actual.keys()).collect();
    let difference = |name: &String| match (wanted.get(name), actual.get(name)) {
        (Some(wanted), Some(actual)) if wanted == actual => None,
        (Some(wanted), Some(actual)) => Some(format!("differs {}", first_difference(wanted, actual))),
        (None, Some(actual)) => Some(format!("was not expected:\n{}", String::from_utf8_lossy(actual))),
        (_, None) => Some("is missing".to_owned()),
    };
    let described = |name| Some(format!("{} {}", expected.join(name).display(), difference(name)?));
    names.into_iter().filter_map(described).collect()
}

fn effects(work: &Work, script: &str) -> Files {
    let before = work.files();
    let run = work.shell(script);
    let mut files = work.files();
    let removed = before.keys().filter(|name| !files.contains_key(*name)).map(|name| format!("{name}\n")).collect();
    files.retain(|name, content| before.get(name) != Some(content));
    for (name, content) in files.iter_mut().filter(|(_, content)| content.starts_with(b"SQLite format 3\0")) {
        *content = rows_of(&work.path(name)).into_bytes();
    }
    let exit_code = format!("{}\n", run.code);
    for (name, text) in [("exit_code", exit_code), ("stdout", run.stdout), ("stderr", run.stderr), ("removed", removed)]
    {
        if !text.is_empty() {
            files.insert(name.to_owned(), text.into_bytes());
        }
    }
    files
}

/// The bytes of a database differ from one version of SQLite to the next.
#[cfg(feature = "sqlite")]
fn rows_of(database: &Path) -> String {
    use rusqlite::types::Value;

    let connection = rusqlite::Connection::open(database).unwrap();
    let select = |query: &str| -> Vec<String> {
        let mut statement = connection.prepare(query).unwrap();
        let shown = |value| match value {
            Value::Text(text) => text,
            Value::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
            Value::Integer(number) => number.to_string(),
            other => format!("{other:?}"),
        };
        let columns = 0..statement.column_count();
        let rows =
            statement.query_map([], |row| Ok(Vec::from_iter(columns.clone().map(|at| shown(row.get_unwrap(at))))));
        rows.unwrap().map(|row| row.unwrap().join("|")).collect()
    };
    // The table of commits holds a time and an absolute path.
    let tables =
        select("select name from sqlite_schema where type = 'table' and name <> '_xmlgate_commits' order by 1");
    tables
        .iter()
        .map(|table| format!("# {table}\n{}\n", select(&format!("select * from \"{table}\"")).join("\n")))
        .collect()
}

#[cfg(not(feature = "sqlite"))]
fn rows_of(database: &Path) -> String {
    panic!("{} needs the feature sqlite", database.display())
}

fn first_difference(wanted: &[u8], actual: &[u8]) -> String {
    let lines = |bytes: &[u8]| -> Vec<String> {
        bytes.split_inclusive(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect()
    };
    let (wanted, actual) = (lines(wanted), lines(actual));
    let same = wanted.iter().zip(&actual).take_while(|(wanted, actual)| wanted == actual).count();
    let shown = |lines: &[String]| lines.get(same).cloned().unwrap_or_else(|| "(the end)".to_owned());
    format!("at line {}:\n  expected: {}\n     found: {}", same + 1, shown(&wanted), shown(&actual))
}
