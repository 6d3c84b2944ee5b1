//! Writes outputs: a file for each kind, and the staging that makes them appear together.

mod database;
mod durable;
mod endings;
mod folder;
mod in_memory;
mod inputs;
mod interrupt;
mod journal;
mod mark;
mod part_names;
mod row_spool;
mod run_lock;
mod spool;
mod staged_file;
mod staging;
mod stream;
mod table;
mod xml;

pub(crate) use database::LoadWriter;
pub(crate) use endings::ensure_name_for_xml;
pub(crate) use in_memory::{InMemoryOutput, Side, is_in_memory};
pub(crate) use inputs::{Input, Inputs};
pub(crate) use interrupt::StopRequest;
pub use interrupt::{discard_staged_on_interrupt, exit_on_out_of_memory};
pub(crate) use journal::{Journal, JournalSettings, Status};
pub(crate) use mark::{Owner, is_own_file};
pub(crate) use part_names::PartNames;
pub(crate) use spool::Spool;
pub(crate) use staged_file::StagedFile;
pub(crate) use staging::{Policy, Purpose, Receivers, Role, SendMessages, Staging};
pub(crate) use table::delimited::RowWriter;
pub(crate) use table::terminal::TerminalTable;
pub(crate) use table::workbook::{Book, Cell, CellStyle, Sheets, fitted};
pub(crate) use table::{RejectRow, RejectTable, RowEncoder, RowsKind, TableFormat, TableWriter, write_reject_tables};
pub(crate) use xml::{RejectsXml, XmlOutput, standalone};
