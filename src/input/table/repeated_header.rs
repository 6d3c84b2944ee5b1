//! Recognises the rows that repeat a table's header, as joined exports and printed pages have them.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_compatible;

use super::header::{self, starts_as_number, trimmed};
use super::is_blank;
use crate::error::{Error, Mistake};
use crate::model::wording::counted;

pub(super) struct RepeatedHeaders {
    /// The position and the folded name of each column that has a name.
    names: Vec<(usize, String)>,
    /// The filled cells of the upper row, with their positions, if the header has two.
    labels: Vec<(usize, String)>,
    /// The header of a table of one column. There a value that differs from it in case is more likely data.
    only: Option<String>,
    /// The first letters of the names, indexed by the low byte of the code point. This rules out most cells at once.
    initials: [bool; 256],
    /// Whether the first row of data has a number, once that row was read.
    has_numbers: Option<bool>,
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
        Self { names, labels: Vec::new(), only, initials, has_numbers: None, count: 0, first_line: None }
    }

    /// For a header of two rows, whose lower one was given to [`Self::new`].
    pub(super) fn under(self, upper: &[String]) -> Self {
        let filled = upper.iter().enumerate().filter(|(_, label)| !is_blank(label));
        Self { labels: filled.map(|(position, label)| (position, trimmed(label).to_owned())).collect(), ..self }
    }

    /// Whether the row on `line` repeats the header. Each of its `cells` comes with its position.
    /// A header with other columns is an error, since the rows below it would be read into the wrong ones.
    #[inline]
    pub(super) fn is_repeated_header<'a>(
        &mut self,
        cells: impl Iterator<Item = (usize, &'a str)> + Clone,
        file: &Path,
        line: u64,
    ) -> Result<bool, Error> {
        if !self.labels.is_empty() {
            let filled =
                cells.clone().filter(|(_, cell)| !is_blank(cell)).map(|(position, cell)| (position, trimmed(cell)));
            if filled.clone().eq(self.labels.iter().map(|(position, label)| (*position, label.as_str()))) {
                return Ok(true);
            }
            let is_label =
                |(_, cell): (usize, &str)| self.labels.iter().any(|(_, label)| label.eq_ignore_ascii_case(cell));
            if filled.clone().all(is_label) && filled.count() >= self.labels.len().max(2) {
                let message = "this row repeats the labels of the header in other places; put the columns of the rows \
                               below it in the order of the first header";
                return Err(Error::Source(Mistake::at(file, line, message)));
            }
        }
        let mut found = Vec::new();
        let mut filled = 0;
        let mut has_digits = false;
        for (position, cell) in cells.filter(|(_, cell)| !is_blank(cell)) {
            let cell = trimmed(cell);
            filled += 1;
            if self.initials[initial(cell)] && self.is_name(cell) {
                found.push((position, folded(cell)));
            } else if self.only.is_some() || starts_as_number(cell) && self.is_named(position) {
                self.has_numbers.get_or_insert(true);
                return Ok(false);
            } else {
                has_digits |= cell.starts_with(|first: char| first.is_ascii_digit());
            }
        }
        if !found.is_empty() && found == self.names {
            self.count += 1;
            self.first_line.get_or_insert(line);
            return Ok(true);
        } else if filled < 2 || self.only.is_some() {
            return Ok(false);
        }
        // One name alone may be a value, unless the row is full and lacks the numbers that the table has.
        let lacks_numbers = *self.has_numbers.get_or_insert(has_digits) && !has_digits;
        let fewest = if lacks_numbers && filled >= self.names.len() { 1 } else { 2 };
        let shared = distinct(&found).len();
        if shared < fewest || shared * 2 < filled.min(self.names.len()) {
            return Ok(false);
        }
        let message = if filled == self.names.len() && distinct(&found) == distinct(&self.names) {
            "this row repeats the header with its columns in other places; put the columns of the rows below it in \
             the order of the first header"
        } else {
            "this row looks like a header with other columns than the first; give the rows below it the columns of \
             the first header, or put them in a file of their own"
        };
        Err(Error::Source(Mistake::at(file, line, message)))
    }

    fn is_named(&self, position: usize) -> bool {
        self.names.binary_search_by_key(&position, |&(position, _)| position).is_ok()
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

    /// The remark for the summary, if any header was repeated.
    pub(super) fn note(&self) -> Option<String> {
        let headers = counted(self.count, "repeated header");
        self.first_line.map(|line| format!("passed over {headers}, from line {line} on"))
    }
}

/// A form of the name that ignores case and Unicode form, including full-width letters.
fn folded(name: &str) -> String {
    header::folded(&name.nfkc().collect::<String>())
}

/// The index of the text's first letter in `initials`, ignoring case and Unicode form.
#[inline]
fn initial(text: &str) -> usize {
    let Some(first) = text.chars().next() else { return 0 };
    if first.is_ascii() {
        return usize::from(first.to_ascii_lowercase() as u8);
    }
    let mut base = None;
    decompose_compatible(first, |part| _ = base.get_or_insert(part));
    usize::from(base.unwrap_or(first).to_lowercase().next().unwrap_or(first) as u8)
}

fn distinct(names: &[(usize, String)]) -> Vec<&str> {
    let mut names: Vec<&str> = names.iter().map(|(_, name)| name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
