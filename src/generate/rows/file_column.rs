//! Gives each source the column `_file`, which names the file that a row is from.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::derived::{DerivedColumn, derive_column};
use super::{Source, SourceSettings};
use crate::input::table::feedback::FILE_COLUMN;
use crate::input::table::{Column, Table};

pub(super) struct FileColumn {
    /// The name of each file of the table.
    names: Vec<String>,
    /// The name for each row. It takes room, so it is made only if the column is a key.
    keys: OnceLock<DerivedColumn>,
    is_used: AtomicBool,
}

impl FileColumn {
    /// None if the table has a column of that name, as a reject file may.
    pub(super) fn of(table: &Table, settings: &SourceSettings) -> Option<Self> {
        if !matches!(table.column(FILE_COLUMN), Ok(None)) {
            return None;
        }
        // What a flow writes must not depend on the folder that it is run from.
        let name = |file: &Path| match &settings.folder {
            Some(folder) => seen_from(folder, file).display().to_string(),
            None => file.display().to_string(),
        };
        let names = table.files().into_iter().map(|(file, _)| name(file)).collect();
        Some(Self { names, keys: OnceLock::new(), is_used: AtomicBool::new(false) })
    }

    pub(super) fn mark_as_used(&self) {
        self.is_used.store(true, Ordering::Relaxed);
    }

    pub(super) fn value(&self, table: &Table, row: u32) -> &str {
        &self.names[table.file_index(row)]
    }

    pub(super) fn keys(&self, table: &Table) -> Column<'_> {
        let name = |row, text: &mut String| {
            text.push_str(self.value(table, row));
            Ok(())
        };
        self.keys.get_or_init(|| derive_column(table.len(), name)).values.values()
    }
}

/// The path as a flow in `folder` names it.
fn seen_from(folder: &Path, file: &Path) -> PathBuf {
    let [folder, file] =
        [folder, file].map(|path| Vec::from_iter(path.components().filter(|&step| step != Component::CurDir)));
    let shared = folder.iter().zip(&file).take_while(|(one, other)| one == other).count();
    folder[shared..].iter().map(|_| Component::ParentDir).chain(file[shared..].iter().copied()).collect()
}

impl Source {
    /// The position of `_file`, which follows all other columns.
    pub(in crate::generate) fn file_column(&self) -> Option<u16> {
        self.file_column.as_ref().map(|_| self.columns.len() as u16 - 1)
    }

    /// Whether the flow reads `_file`.
    pub(crate) fn is_file_column_used(&self) -> bool {
        self.file_column.as_ref().is_some_and(|column| column.is_used.load(Ordering::Relaxed))
    }

    /// What `_file` gives for each of the table's files. None if the table has such a column of its own.
    pub(crate) fn file_names(&self) -> Option<&[String]> {
        self.file_column.as_ref().map(|column| &column.names[..])
    }
}
