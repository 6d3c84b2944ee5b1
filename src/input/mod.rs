//! Reads what a job starts from: XML files, tables, and what a stylesheet makes of XML.

pub(crate) mod table;
pub(crate) mod xml;
pub(crate) mod xslt;
