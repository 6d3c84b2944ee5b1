//! Reads text whose columns have fixed widths, counted in characters.
//!
//! Editors cut the spaces off the end of a line, so a short line can be sound. It is a reject where it may have lost
//! digits instead, and so is any line whose cells may have moved.

use std::borrow::Cow;
use std::io::Read;

use memchr::{memchr, memchr2};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Dialect, Input};
use crate::error::Error;
use crate::input::table::data::ColumnOrigin;
use crate::input::table::feedback::{ADDED_COLUMNS, MISALIGNED};
use crate::input::table::header::{folded, has_digit, most_common};
use crate::input::table::repeated_header::RepeatedHeaders;
use crate::input::table::totals_row::is_label;
use crate::input::table::{Table, TableBuilder, is_blank};
use crate::model::wording::counted;

const SAMPLE_LINES: usize = 100;
const MOST_TITLE_LINES: usize = 10;
/// Old programs end a file with this character.
const END_OF_FILE: char = '\u{1A}';

#[derive(Debug, Clone)]
pub(crate) struct Width {
    pub name: String,
    pub characters: usize,
}

/// Whether the text starts with a header that has delimiters, as a reject file does.
pub(super) fn is_delimited(text: &str, widths: &[Width]) -> bool {
    let first = lines(text).find(|line| !line.starts_with("sep=")).unwrap_or_default();
    let cells: Vec<String> = first.split([',', ';', '\t', '|']).map(|cell| folded(cell.trim_matches('"'))).collect();
    let has = |name: &str| cells.contains(&folded(name));
    ADDED_COLUMNS.into_iter().all(has) || widths.len() > 1 && widths.iter().all(|width| has(&width.name))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n']).filter(|line| !is_blank(line))
}

fn is_ruler(line: &str) -> bool {
    line.chars().all(|mark| "-= ".contains(mark))
}

/// How many titles stand above a line with the column names. A title has no key and no number in a column of its own.
fn title_lines(widths: &[Width], head: &str) -> usize {
    let is_header =
        |line: &str| Cells::of(line, widths).zip(widths).all(|(cell, own)| folded(cell) == folded(&own.name));
    let has_key = |line: &str| Cells::of(line, widths).next().is_some_and(has_digit);
    let has_number =
        |line: &str| Cells::of(line, widths).any(|cell| has_digit(cell) && !cell.contains(char::is_alphabetic));
    let is_like_row = |line: &str| has_key(line) || has_number(line);
    let Some(header) = lines(head).take(MOST_TITLE_LINES).position(is_header) else { return 0 };
    // In a table of words alone, the lines above may be the rows of an earlier export.
    let mut rows = lines(head).skip(header + 1).filter(|line| !is_ruler(line)).take(1);
    let are_titles = !lines(head).take(header).any(is_like_row) && rows.all(is_like_row);
    if are_titles { header } else { 0 }
}

impl<R: Read> Input<'_, R> {
    /// `dialect` is the one that its reject file gets.
    pub(super) fn read_fixed_width(mut self, widths: &[Width], dialect: Dialect) -> Result<Table, Error> {
        self.ensure_no_nul()?;
        let names: Vec<String> = widths.iter().map(|width| width.name.clone()).collect();
        let builder = TableBuilder::new(self.path, 1, names.clone())?;
        let mut builder = builder.with_dialect(Some(dialect)).with_column_origin(ColumnOrigin::Widths);
        let mut repeated = RepeatedHeaders::new(&names);
        let mut titles = title_lines(widths, &self.text);
        let shape = Shape::of(widths, lines(&self.text).skip(titles));
        if titles > 0 {
            builder.remark(format!("passed over {} above the line with the column names", counted(titles, "line")));
        }
        let (mut offset, mut number, mut follows_header) = (0, 0, false);
        while offset < self.text.len() || !self.is_last {
            let rest = &self.text[offset..];
            let end = memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            if end + 1 >= rest.len() && !self.is_last {
                self.text.drain(..std::mem::take(&mut offset));
                self.read_more()?;
                continue;
            }
            offset += end + if rest[end..].starts_with("\r\n") { 2 } else { 1 };
            number += 1;
            // Where files were joined, the byte order mark of a later one starts a line.
            let line = shape.composed(rest[..end].trim_start_matches('\u{FEFF}').trim_end_matches(END_OF_FILE));
            if (std::mem::take(&mut follows_header) && is_ruler(&line)) || is_blank(&line) {
                continue;
            } else if titles > 0 {
                titles -= 1;
                continue;
            }
            let start = builder.row_start();
            let mut cells = Cells::of(&line, widths);
            for cell in &mut cells {
                builder.push(cell.trim_matches(' '))?;
            }
            if repeated.is_repeated_header(builder.cells().tail(start).enumerate(), self.path, number)? {
                builder.repeat_header();
                builder.cells().truncate(start);
                follows_header = true;
                continue;
            }
            if let Some(problem) = shape.problem(&line) {
                // The last cell keeps the rest of the line, and a mark that holds the row back until it is fixed.
                let last = Cells::of(&line, widths).last().unwrap_or_default();
                builder.cells().truncate(start + widths.len() - 1);
                builder.push(&format!("{}{MISALIGNED}", [last, cells.rest].concat().trim_matches(' ')))?;
                builder.add_row_error(None, problem);
            }
            builder.end_row(number)?;
        }
        if let Some(note) = repeated.note() {
            builder.remark(note);
        }
        builder.finish()
    }
}

/// The cells of a line, with their padding. Those past its end are empty.
struct Cells<'a> {
    rest: &'a str,
    widths: std::slice::Iter<'a, Width>,
    is_ascii: bool,
}

impl<'a> Cells<'a> {
    fn of(line: &'a str, widths: &'a [Width]) -> Self {
        Self { rest: line, widths: widths.iter(), is_ascii: line.is_ascii() }
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let characters = self.widths.next()?.characters;
        let length = match self.is_ascii {
            true => characters.min(self.rest.len()),
            false => self.rest.char_indices().nth(characters).map_or(self.rest.len(), |(at, _)| at),
        };
        let cell;
        (cell, self.rest) = self.rest.split_at(length);
        Some(cell)
    }
}

/// What the first lines of a file show about all of them.
struct Shape<'a> {
    widths: &'a [Width],
    /// The sum of the widths.
    total: usize,
    /// Most lines have the full length.
    has_full_lines: bool,
    /// They have it even where they end in spaces.
    is_padded: bool,
    /// The length of most lines, if they have one and are ASCII.
    usual_length: usize,
    columns: Vec<ColumnShape>,
}

/// What holds for a column in at least half of the lines.
struct ColumnShape {
    is_filled: bool,
    /// Its text reaches its last place.
    is_flush_right: bool,
    ends_in_digit: bool,
    starts_with_space: bool,
    starts_with_letter: bool,
    /// In all lines, its last place holds nothing but a minus after a number. Some have one.
    has_place_for_minus: bool,
}

impl<'a> Shape<'a> {
    fn of<'l>(widths: &'a [Width], lines: impl Iterator<Item = &'l str>) -> Self {
        let total = widths.iter().map(|width| width.characters).sum();
        let sample: Vec<&str> = lines.take(SAMPLE_LINES).collect();
        let is_usual = |count: usize| count * 2 >= sample.len();
        let full = || sample.iter().filter(|line| line.len() == total || line.chars().count() == total);
        let has_full_lines = is_usual(full().count());
        let rows: Vec<Vec<&str>> = sample.iter().map(|line| Cells::of(line, widths).collect()).collect();
        let column = |(at, width): (usize, &Width)| {
            let cells = || rows.iter().map(move |row| row[at]);
            let last_places = || cells().filter_map(|cell| cell.chars().nth(width.characters - 1));
            ColumnShape {
                is_filled: is_usual(cells().filter(|cell| !is_blank(cell)).count()),
                is_flush_right: last_places().filter(|&last| last != ' ').count() * 2 > sample.len(),
                ends_in_digit: is_usual(last_places().filter(char::is_ascii_digit).count()),
                starts_with_space: is_usual(cells().filter(|cell| cell.starts_with(' ')).count()),
                starts_with_letter: is_usual(cells().filter(|cell| cell.starts_with(char::is_alphabetic)).count()),
                has_place_for_minus: last_places().any(|last| last == '-')
                    && last_places().all(|last| " -".contains(last)),
            }
        };
        let is_padded = has_full_lines && full().any(|line| line.ends_with(' '));
        let lengths = || sample.iter().filter(|line| line.is_ascii()).map(|line| line.len());
        let is_usual_length = |length: &usize| is_usual(lengths().filter(|own| own == length).count());
        let usual_length = most_common(lengths()).filter(is_usual_length).unwrap_or(total);
        let columns = widths.iter().enumerate().map(column).collect();
        Self { widths, total, has_full_lines, is_padded, usual_length, columns }
    }

    /// The line with `o` and a combining diaeresis as one `ö`, if that gives it its length.
    #[inline]
    fn composed<'l>(&self, line: &'l str) -> Cow<'l, str> {
        if line.is_ascii() || line.chars().count() == self.total || line.nfc().count() != self.total {
            return line.into();
        }
        line.nfc().collect::<String>().into()
    }

    /// Why the cells of a line cannot be trusted.
    #[inline]
    fn problem(&self, line: &str) -> Option<String> {
        if memchr(b'\t', line.as_bytes()).is_some() && line.trim_end().contains('\t') {
            return Some("the line has a tab, so its places cannot be counted; write spaces for it".to_owned());
        }
        let length = line.chars().count();
        if let Some(problem) = self.split_value(line, length) {
            return Some(problem);
        } else if length == self.total {
            return None;
        }
        let mut cut = Cells::of(line, self.widths);
        let cells: Vec<&str> = cut.by_ref().collect();
        let before_last = &line[..line.len() - cut.rest.len() - cells[cells.len() - 1].len()];
        let is_meant_to_be_full = self.has_full_lines || line.ends_with(' ');
        let cause = if !before_last.is_ascii() && !is_nfc(before_last) {
            "; it has accents that are characters of their own"
        } else if length > self.total {
            if is_blank(cut.rest) && !self.overflows(&cells) {
                return None;
            }
            ""
        } else if !before_last.is_ascii()
            && (line.len() >= self.total && is_meant_to_be_full || line.len() == self.usual_length)
        {
            "; it may be padded by bytes, and widths count characters"
        } else if self.is_cut_off(&cells) {
            ""
        } else {
            return None;
        };
        Some(format!("the line has {length} characters, but the widths add up to {}{cause}", self.total))
    }

    /// Finds a label of totals or a number that runs from one column into the next.
    #[inline]
    fn split_value(&self, line: &str, length: usize) -> Option<String> {
        let first_word = &line[..memchr(b' ', line.as_bytes()).unwrap_or(0)];
        // A first column of one or two places tells the kind of a line, and a filter can leave the totals out by that.
        if (3..first_word.len()).contains(&self.widths[0].characters) && is_label(first_word) {
            return Some("the line looks like the totals of the table; remove it".to_owned());
        }
        // Where all lines are full, a value that is too wide shows in the length of its line.
        let may_have_moved = !self.has_full_lines || length != self.total;
        let mut cells = Cells::of(line, self.widths);
        let mut left = cells.next()?;
        for ((right, shapes), names) in cells.zip(self.columns.windows(2)).zip(self.widths.windows(2)) {
            if matches!(right.as_bytes(), [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..])
                && ends_in_part_of_number(left, shapes, may_have_moved)
            {
                return Some(format!(
                    "a number may run from {} into {}; check the widths and the line",
                    names[0].name, names[1].name
                ));
            }
            left = right;
        }
        None
    }

    /// Whether a text is too wide for its column, and so has pushed the padding of a long line past its end.
    fn overflows(&self, cells: &[&str]) -> bool {
        let runs_on = |(pair, column): (&[&str], &ColumnShape)| {
            !column.is_flush_right && !pair[0].ends_with(' ') && !pair[1].starts_with(' ')
        };
        self.has_full_lines && cells.windows(2).zip(&self.columns).any(runs_on)
    }

    /// Whether a short line may have lost more than spaces.
    fn is_cut_off(&self, cells: &[&str]) -> bool {
        let mut columns = cells.iter().zip(self.widths).zip(&self.columns);
        columns.any(|((cell, width), column)| {
            if cell.chars().count() + usize::from(column.has_place_for_minus && !self.is_padded) >= width.characters {
                return false;
            }
            let is_number = cell.contains(|digit: char| digit.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
            let ends_in_number = is_number && !cell.ends_with(' ');
            column.ends_in_digit
                || ends_in_number && (cell.starts_with(' ') || self.has_full_lines)
                || cell.is_empty() && column.is_filled && self.is_padded
        })
    }
}

/// For a cell that a digit follows. `shapes` are those of its column and of the next.
#[inline]
fn ends_in_part_of_number(cell: &str, shapes: &[ColumnShape], may_have_moved: bool) -> bool {
    let words = cell.trim_end_matches(|last: char| last.is_ascii_digit() || "+-.,".contains(last));
    if words.len() == cell.len() || cell.starts_with(' ') {
        false
    } else if shapes[0].is_flush_right {
        // A number fills a column in which the others have room to spare.
        may_have_moved && words.is_empty() && shapes[0].starts_with_space && shapes[1].starts_with_letter
    } else if shapes[1].is_flush_right && !shapes[1].starts_with_space {
        // The next column is always full, as with a date or a postcode, so a digit at its start says nothing.
        false
    } else {
        words.ends_with("  ") || (words.ends_with(' ') && (may_have_moved || shapes[1].starts_with_space))
    }
}
