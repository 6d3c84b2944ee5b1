//! Reads what a job starts from: XML and JSON files, tables, archives of them, and what a stylesheet makes of XML.

mod file_cursor;
pub(crate) mod json;
pub(crate) mod table;
pub(crate) mod xml;
pub(crate) mod xslt;
pub(crate) mod zip;
