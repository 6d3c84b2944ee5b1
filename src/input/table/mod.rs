//! Reads tables into memory, infers how their columns spell values, and joins them.
//!
//! Cells keep their original text. A malformed row is kept too, with an error, and the caller decides what becomes of
//! it.

mod added_columns;
mod column;
mod data;
pub(crate) mod delimited;
pub(crate) mod feedback;
mod first_run;
mod format;
mod gzip;
mod header;
mod header_rows;
mod join;
mod json_lines;
pub(crate) mod key;
mod message;
mod misplaced;
#[cfg(feature = "parquet")]
mod parquet;
mod repeated_header;
mod retry;
pub(crate) mod sent;
mod spelling;
#[cfg(any(feature = "odbc", feature = "parquet", feature = "postgres", feature = "sqlite"))]
pub(crate) mod stored;
mod totals_row;
mod workbook;

pub(crate) use crate::model::is_blank;
pub(crate) use column::{Column, TextColumn};
pub(crate) use data::{CellKind, MOST_MARKERS, Places, Table, TableBuilder};
pub(crate) use delimited::{DelimitedSettings, Dialect, Width};
pub(crate) use first_run::NOTHING_WRITTEN;
pub(crate) use format::{is_delimited, is_table, is_workbook};
pub(crate) use header::closest as closest_headers;
pub(crate) use header::name_of_header;
pub(crate) use header_rows::HeaderSetting;
pub(crate) use join::{Keys, LookupIndex, LookupJoin, Miss, ParentJoin};
pub(crate) use message::Body;
pub(crate) use misplaced::ColumnShapes;
pub(crate) use spelling::{
    AlternativeSpellings, ColumnType, Spelling, SpellingError, SpellingSettings, looks_grouped, truth_of_word,
};
pub use workbook::HiddenRows;
pub(crate) use workbook::SheetChoice;
