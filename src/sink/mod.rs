//! Writes outputs: a file for each kind, and the staging that makes them appear together.

mod database;
mod folder;
mod held;
mod interrupt;
mod staged_file;
mod staging;
mod stream;
mod table;
mod turn;
mod waiting;
mod xml;

pub(crate) use database::LoadWriter;
pub(crate) use held::{Held, Side, is_held};
pub(crate) use interrupt::StopRequest;
pub use interrupt::discard_staged_on_interrupt;
pub(crate) use staged_file::StagedFile;
pub(crate) use staging::Staging;
pub(crate) use table::delimited::RowWriter;
pub(crate) use table::terminal::TerminalTable;
pub(crate) use table::workbook::{Book, Cell, Look, Sheets, fitted};
pub(crate) use table::{RejectRow, RejectTable, RowEncoder, TableFormat, TableWriter, write_reject_tables};
pub(crate) use xml::{RejectsXml, XmlOutput, standalone};
