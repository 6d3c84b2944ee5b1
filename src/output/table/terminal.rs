//! Prints rows in columns for people to read, a page at a time, so that memory does not grow with the table.

use std::io::Write;

use comfy_table::{Table, presets};

use crate::error::Error;
use crate::model::wording::is_unprintable;
use crate::output::StagedFile;

const PAGE_ROWS: usize = 1000;
/// Longer values are cut, so that one large value does not widen every line of its page.
const MOST_CHARACTERS: usize = 200;

pub(crate) struct TerminalTable {
    file: StagedFile,
    header: Vec<String>,
    page: Vec<Vec<String>>,
}

impl TerminalTable {
    pub(crate) fn new(file: StagedFile, header: &[String]) -> Self {
        Self { file, header: header.iter().map(|name| shown(name)).collect(), page: Vec::new() }
    }

    pub(crate) fn write_row<'a>(&mut self, cells: impl IntoIterator<Item = Option<&'a str>>) -> Result<(), Error> {
        if self.page.len() == PAGE_ROWS {
            self.print_page()?;
        }
        self.page.push(cells.into_iter().map(|cell| shown(cell.unwrap_or_default())).collect());
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.print_page()?;
        self.file.finish()
    }

    fn print_page(&mut self) -> Result<(), Error> {
        let mut table = Table::new();
        table.load_style(presets::ASCII_FULL_CONDENSED).set_header(&self.header).add_rows(self.page.drain(..));
        let written = writeln!(self.file, "{table}");
        written.map_err(Error::writing(self.file.path()))
    }
}

/// With nothing in it that a terminal would obey.
fn shown(value: &str) -> String {
    let mut characters = value.chars();
    let harmless = |character| match character {
        '\n' => '\n',
        '\t' | '\r' => ' ',
        _ if is_unprintable(character) => '\u{FFFD}',
        _ => character,
    };
    let mut text: String = characters.by_ref().take(MOST_CHARACTERS).map(harmless).collect();
    if characters.next().is_some() {
        text.push('…');
    }
    text
}
