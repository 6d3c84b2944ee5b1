//! Holds what a flow says about its sources.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use crate::connect::database::Selection;
use crate::input::table::{ColumnType, DelimitedSettings, SpellingSettings};
use crate::model::SourceId;
use crate::yaml::Located;

#[derive(Debug)]
pub(crate) struct SourceSettings {
    pub name: Located<String>,
    pub file: PathBuf,
    /// Further files, whose rows follow those of the first.
    pub more_files: Vec<PathBuf>,
    /// How its files came to be named.
    pub naming: FileNaming,
    /// The folder that the flow names its files from. None if the options name them, or if a name is absolute.
    pub folder: Option<PathBuf>,
    /// The options name its files, and not the flow.
    pub is_given: bool,
    /// What to read, if it is in a database. `file` is then only its name in messages.
    pub selection: Option<Selection>,
    /// The sheet to read, if the file is a workbook.
    pub sheet: Option<String>,
    pub delimited: DelimitedSettings,
    pub join: Option<JoinSettings>,
    pub columns: Vec<ColumnSettings>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum FileNaming {
    /// It is one file or table.
    Single,
    /// It is a list or a glob. `matched` has the files that only a glob gave.
    Several { matched: HashSet<PathBuf> },
    /// No file matches, and `allow-empty` is set. `file` is the glob.
    NoMatch,
}

impl SourceSettings {
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.file].into_iter().chain(&self.more_files).map(PathBuf::as_path)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum JoinKind {
    /// Each row belongs to one row of the owner.
    Parent,
    /// Each row of the owner names one row.
    Lookup,
}

#[derive(Debug)]
pub(crate) struct JoinSettings {
    pub kind: JoinKind,
    pub owner: SourceId,
    pub own_columns: Vec<String>,
    pub owner_columns: Vec<String>,
    /// A row of the owner whose key is blank looks nothing up.
    pub is_optional: bool,
    /// A loop beside the records writes only the rows that they look up.
    pub only_used: bool,
    pub line: u64,
}

#[derive(Debug)]
pub(crate) struct ColumnSettings {
    pub name: Located<String>,
    pub kind: Option<ColumnType>,
    /// The flow gives no `type`, so any type comes from `decimal`, `thousands` or `format`.
    pub is_kind_implied: bool,
    pub spelling: SpellingSettings,
    /// The expression of a computed column.
    pub value: Option<Located<String>>,
}
