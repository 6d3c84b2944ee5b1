//! Finds the files that the samples are made of, without what their runs leave behind.

use std::path::Path;
use std::{fs, io};

/// The path of each file from the root of the project, in order.
pub fn under(project: &Path) -> io::Result<Vec<String>> {
    let mut waiting = ["samples", "schemas", "rules"].map(String::from).to_vec();
    let mut files = Vec::new();
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(project.join(&folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_leftover(&name) {
                continue;
            }
            let list = if entry.file_type()?.is_dir() { &mut waiting } else { &mut files };
            list.push(format!("{folder}/{name}"));
        }
    }
    files.sort();
    Ok(files)
}

/// Outputs, journals with the files that SQLite keeps beside them, and the files of editors and of Python.
fn is_leftover(name: &str) -> bool {
    matches!(name, "out" | "__pycache__")
        || name.starts_with('.')
        || name.ends_with('~')
        || name.rsplit_once('.').is_some_and(|(_, ending)| ending == "db" || ending.starts_with("db-"))
}
