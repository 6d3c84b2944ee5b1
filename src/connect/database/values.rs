//! Looks up query parameters and converts query results, in the same way for every database.

use std::path::Path;

use super::Failure;
pub(super) use crate::input::table::stored::*;
use crate::input::table::{CellKind, Table, TableBuilder};
use crate::model::message::{Message, message};

/// Fills a table from the result of a query. A row's line is its number.
pub(super) struct Results {
    builder: TableBuilder,
    rows: u64,
    spelled: String,
}

impl Results {
    pub(super) fn new(place: &Path, columns: Vec<String>) -> Result<Self, Failure> {
        if columns.is_empty() {
            return Err(Failure::new("the query gives no columns; expected a SELECT".to_owned()));
        }
        Ok(Self { builder: TableBuilder::new(place, 1, columns)?, rows: 0, spelled: String::new() })
    }

    #[inline]
    pub(super) fn text(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        Ok(self.builder.push_bytes(bytes)?)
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
        self.builder.set_extra_lines(Some(0));
        self.builder.end_record(self.rows);
    }

    pub(super) fn finish(self) -> Result<Table, Failure> {
        Ok(self.builder.finish()?)
    }
}

pub(super) fn param<'a>(name: &str, params: &'a [(String, String)]) -> Result<&'a str, Failure> {
    params.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str()).ok_or_else(|| {
        let names = params.iter().map(|(name, _)| name.as_str());
        let advice = if params.is_empty() { Message::default() } else { Message::suggestion(name, "it has", names) };
        Failure::new(message!("the query reads :{}, which is not among the params of the flow{}", name, advice))
    })
}
