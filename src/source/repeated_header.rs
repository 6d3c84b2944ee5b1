//! Recognises the rows that repeat a table's header, as joined exports and printed pages have them.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_canonical;

use super::header::{folded, trimmed};
use super::is_blank;
use crate::error::{Error, Mistake};
use crate::wording::counted;

pub(super) struct RepeatedHeaders {
    /// The position and the folded name of each column that has a name.
    names: Vec<(usize, String)>,
    /// The header of a table of one column. There a value that differs from it in case is more likely data.
    only: Option<String>,
    /// By the last byte of its code point, whether a name starts with a letter. Most rows fail this test at once.
    initials: [bool; 256],
    count: usize,
    first_line: Option<u64>,
}

impl RepeatedHeaders {
    pub(super) fn new(headers: &[String]) -> Self {
        let named = || headers.iter().enumerate().filter(|(_, header)| !is_blank(header));
        let names: Vec<_> = named().map(|(position, header)| (position, folded(header))).collect();
        let only = if let [(position, _)] = names[..] { Some(trimmed(&headers[position]).to_owned()) } else { None };
        let mut initials = [false; 256];
        for (_, header) in named() {
            initials[initial(trimmed(header))] = true;
        }
        Self { names, only, initials, count: 0, first_line: None }
    }

    /// Whether the row on `line` repeats the header. Each of its `cells` comes with its position.
    /// The header in another order is an error, since the rows below it would be read into the wrong columns.
    #[inline]
    pub(super) fn passes_over<'a>(
        &mut self,
        cells: impl Iterator<Item = (usize, &'a str)>,
        file: &Path,
        line: u64,
    ) -> Result<bool, Error> {
        let mut found = Vec::new();
        for (position, cell) in cells.filter(|(_, cell)| !is_blank(cell)) {
            let cell = trimmed(cell);
            if !self.initials[initial(cell)] || !self.is_name(cell) {
                return Ok(false);
            }
            found.push((position, folded(cell)));
        }
        if found.is_empty() || found.len() != self.names.len() {
            return Ok(false);
        } else if found == self.names {
            self.count += 1;
            self.first_line.get_or_insert(line);
            return Ok(true);
        } else if self.only.is_some() || sorted(&found) != sorted(&self.names) {
            return Ok(false);
        }
        let message = "this row repeats the header with its columns in other places; put the columns of the rows \
                       below it in the order of the first header";
        Err(Error::Source(Mistake::at(file, line, message)))
    }

    fn is_name(&self, cell: &str) -> bool {
        let mut names = self.names.iter().map(|(_, name)| name);
        match &self.only {
            Some(only) if cell.is_ascii() => cell == only,
            Some(only) => cell.nfd().eq(only.nfd()),
            None if cell.is_ascii() => names.any(|name| name.eq_ignore_ascii_case(cell)),
            None => {
                let cell = folded(cell);
                names.any(|name| *name == cell)
            }
        }
    }

    /// For the summary.
    pub(super) fn note(&self) -> Option<String> {
        let headers = counted(self.count, "repeated header");
        self.first_line.map(|line| format!("passed over {headers}, from line {line} on"))
    }
}

/// The same for first letters that differ in case or Unicode form.
#[inline]
fn initial(text: &str) -> usize {
    let Some(first) = text.chars().next() else { return 0 };
    let mut base = None;
    decompose_canonical(first, |part| _ = base.get_or_insert(part));
    usize::from(base.unwrap_or(first).to_lowercase().next().unwrap_or(first) as u8)
}

fn sorted(names: &[(usize, String)]) -> Vec<&str> {
    let mut names: Vec<&str> = names.iter().map(|(_, name)| name.as_str()).collect();
    names.sort_unstable();
    names
}
