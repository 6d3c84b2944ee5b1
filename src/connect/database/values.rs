//! Looks up query parameters and converts query results, in the same way for SQLite and PostgreSQL.

use std::fmt::{Display, LowerExp, Write};
use std::path::Path;

use base64::Engine;

use super::Failure;
use crate::input::table::{CellKind, Table, TableBuilder};
use crate::model::message::{Message, message};

/// Fills a table from the result of a query. A row's line is its number.
pub(super) struct Results {
    builder: TableBuilder,
    rows: u64,
    spelled: String,
}

/// Why a value has no spelling in XML, in words that follow "which".
pub(super) type Unusable = &'static str;

impl Results {
    pub(super) fn new(place: &Path, columns: Vec<String>) -> Result<Self, Failure> {
        if columns.is_empty() {
            return Err(Failure::new("the query gives no columns; expected a SELECT".to_owned()));
        }
        Ok(Self { builder: TableBuilder::new(place, 1, columns)?, rows: 0, spelled: String::new() })
    }

    #[inline]
    pub(super) fn text(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        Ok(match str::from_utf8(bytes) {
            Ok(text) => self.builder.push(text),
            Err(_) => self.builder.push_unusable(&String::from_utf8_lossy(bytes), "is not UTF-8"),
        }?)
    }

    /// Adds a cell whose text `spell` writes in XML's spelling.
    #[inline]
    pub(super) fn typed(
        &mut self,
        spell: impl FnOnce(&mut String) -> Result<CellKind, Unusable>,
    ) -> Result<(), Failure> {
        self.spelled.clear();
        Ok(match spell(&mut self.spelled) {
            Ok(kind) => self.builder.push_as(&self.spelled, kind),
            Err(reason) => self.builder.push_unusable(&self.spelled, reason),
        }?)
    }

    /// Ends a row. Unlike a blank line in a file, a row that has only NULLs is kept.
    #[inline]
    pub(super) fn end_row(&mut self) {
        self.rows += 1;
        self.builder.end_record(self.rows);
    }

    pub(super) fn finish(self) -> Result<Table, Failure> {
        Ok(self.builder.finish()?)
    }
}

#[inline]
pub(super) fn integer(value: i64, out: &mut String) -> CellKind {
    out.push_str(itoa::Buffer::new().format(value));
    CellKind::Number
}

/// The fewest digits that read back as the same float.
pub(super) fn float(value: impl Into<f64> + Display + LowerExp + Copy, out: &mut String) -> CellKind {
    _ = match value.into() {
        f64::INFINITY => write!(out, "INF"),
        f64::NEG_INFINITY => write!(out, "-INF"),
        wide if wide == 0.0 || (1e-20..1e21).contains(&wide.abs()) => write!(out, "{value}"),
        _ => write!(out, "{value:e}"),
    };
    CellKind::Number
}

pub(super) fn boolean(value: bool, out: &mut String) -> CellKind {
    out.push_str(if value { "true" } else { "false" });
    CellKind::Boolean
}

pub(super) fn binary(bytes: &[u8], out: &mut String) -> CellKind {
    base64::engine::general_purpose::STANDARD.encode_string(bytes, out);
    CellKind::Text
}

pub(super) fn param<'a>(name: &str, params: &'a [(String, String)]) -> Result<&'a str, Failure> {
    params.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str()).ok_or_else(|| {
        let names = params.iter().map(|(name, _)| name.as_str());
        let advice = if params.is_empty() { Message::default() } else { Message::suggestion(name, "it has", names) };
        Failure::new(message!("the query reads :{}, which is not among the params of the flow{}", name, advice))
    })
}
