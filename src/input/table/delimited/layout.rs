//! Works out from the start of a delimited file what its delimiter is, where its header is and how wide its rows are.

use std::cmp::Reverse;

use memchr::{memchr, memmem};

use super::DelimitedSettings;
use super::split::{Row, Splitter};
use crate::input::table::added_columns::filled_width;
use crate::input::table::column::TextColumn;
use crate::input::table::feedback::ADDED_COLUMNS;
use crate::input::table::header::{Expected, Titles, most_common};
use crate::input::table::header_rows::{Head, Header};
use crate::input::table::is_blank;

const SAMPLE_ROWS: usize = 100;
/// The delimiters to try. A tie goes to the earlier one, which is rarer in ordinary text.
const DELIMITERS: [u8; 4] = *b"\t;|,";

#[derive(Debug)]
pub(super) struct Layout {
    pub splitter: Splitter,
    pub headers: Vec<String>,
    /// The rows that give the names, as they are in the file.
    pub header_rows: Vec<Vec<String>>,
    pub header_line: u64,
    pub titles: Titles,
    /// The number of cells in a correct row. It exceeds the number of headers if the rows end in a delimiter and the
    /// header does not.
    pub row_width: usize,
    pub data: Position,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Position {
    pub offset: usize,
    pub line: u64,
    /// How many earlier lines start no row in a spreadsheet.
    pub extra_lines: u64,
}

impl Position {
    /// Where the row after `row` starts.
    #[inline]
    pub(super) fn after(self, row: &Row) -> Self {
        Self {
            offset: self.offset + row.length,
            line: self.line + row.inner_lines + 1,
            extra_lines: self.extra_lines + row.inner_lines,
        }
    }
}

/// The first rows that are not empty, as one splitter reads them.
struct Sample {
    splitter: Splitter,
    rows: Vec<Vec<String>>,
    places: Vec<Place>,
}

struct Place {
    line: u64,
    next: Position,
    has_space: bool,
    lacks_space: bool,
}

impl Layout {
    /// `head` is the whole file if `is_last`. `usual` is the delimiter that the file's name suggests.
    pub(super) fn find(head: &str, is_last: bool, usual: u8, settings: &DelimitedSettings) -> Option<Self> {
        let (named, start) = match separator_line(head) {
            // Excel does not show the line that names the delimiter.
            Some((delimiter, offset)) => (Some(delimiter), Position { offset, line: 2, extra_lines: 1 }),
            None => (None, Position { offset: 0, line: 1, extra_lines: 0 }),
        };
        let delimiters: Vec<u8> = match settings.delimiter.or(named) {
            Some(given) => vec![given],
            None => DELIMITERS.into_iter().chain(reject_file_delimiter(head)).collect(),
        };
        let expected = Expected::new(&settings.expected);
        let with_header = |sample: Sample| {
            let follows_empty_line = |row: usize| sample.places[row].line > sample.places[row - 1].next.line;
            let first_rows =
                Head { rows: &sample.rows, follows_empty_line: &follows_empty_line, reach: &|_, _| usize::MAX };
            let header = first_rows.header(&settings.header, &expected)?;
            (is_last || !sample.rows.is_empty()).then_some((sample, header))
        };
        let sample = |delimiter, spaced| Sample::read(Splitter { delimiter, spaced }, head, is_last, start);
        let with_spaces = |delimiter| {
            memmem::find(head.as_bytes(), &[delimiter, b' '])?;
            let sample = sample(delimiter, true);
            sample.places.last().filter(|last| !last.lacks_space)?;
            with_header(sample).filter(|(sample, header)| sample.is_spaced(header.rows.end.saturating_sub(1)))
        };
        let read = |&delimiter: &u8| with_spaces(delimiter).or_else(|| with_header(sample(delimiter, false)));
        // A source may have thousands of small files. A delimiter that is not there gives one column, which cannot win
        // against two known names, so it is not tried then.
        let is_there = |delimiter: &u8| memchr(*delimiter, head.as_bytes()).is_some();
        let mut readings: Vec<_> =
            delimiters.iter().map(|delimiter| is_there(delimiter).then(|| read(delimiter))).collect();
        if !readings.iter().flatten().flatten().any(|(_, header)| header.known_names > 1) {
            for (reading, delimiter) in readings.iter_mut().zip(&delimiters) {
                reading.get_or_insert_with(|| read(delimiter));
            }
        }
        let is_unreadable = readings.iter().flatten().any(Option::is_none);
        let readings: Vec<_> = readings.into_iter().flatten().flatten().collect();
        let (sample, header) = if readings.iter().all(|(_, header)| header.rows.is_empty()) {
            readings.into_iter().min_by_key(|(sample, header)| Reverse(sample.score_without_header(header, usual)))?
        } else {
            let with_header = readings.into_iter().filter(|(_, header)| !header.rows.is_empty());
            with_header.min_by_key(|(sample, header)| Reverse(sample.score(header, usual)))?
        };
        // A header with an open quote in it would pass for one column under any other delimiter.
        Some(sample.into_layout(header, start)).filter(|layout| layout.headers.len() > 1 || !is_unreadable)
    }
}

impl Sample {
    fn read(splitter: Splitter, head: &str, is_last: bool, mut at: Position) -> Self {
        let mut sample = Self { splitter, rows: Vec::new(), places: Vec::new() };
        let mut cells = TextColumn::default();
        while at.offset < head.len() && sample.rows.len() < SAMPLE_ROWS {
            cells.truncate(0);
            // A broken quote ends the sample; reading the rows reports it.
            let Ok(row) = splitter.row(&head[at.offset..], is_last, &mut cells) else { break };
            let next = at.after(&row);
            if !cells.tail(0).all(is_blank) {
                sample.rows.push(cells.tail(0).map(str::to_owned).collect());
                sample.places.push(Place {
                    line: at.line,
                    next,
                    has_space: row.has_space,
                    lacks_space: row.lacks_space,
                });
            }
            at = next;
        }
        sample
    }

    /// Whether the header and every row have a space after each delimiter, and not around each cell.
    fn is_spaced(&self, header: usize) -> bool {
        let Some(names) = self.rows.get(header) else { return false };
        names.len() > 1
            && names[..names.len() - 1].iter().all(|name| name.trim() == name)
            && self.places[header..].iter().all(|place| !place.lacks_space)
            && self.places[header].has_space
    }

    /// Ranks this reading of the file against those with other delimiters. Greater is better.
    fn score(&self, header: &Header, usual: u8) -> impl Ord + use<> {
        let width = header.names.len();
        let table = &self.rows[header.rows.end - 1..];
        let fitting = table.iter().filter(|row| row.len() == width).count();
        // A lone row that splits, below others that do not, is data with a delimiter in it.
        let splits = width > 1 && (header.rows.start == 0 || fitting > 1 || header.known_names > 0);
        let is_usual = !splits && self.splitter.delimiter == usual;
        (header.known_names, splits, fitting * 100 / table.len(), Reverse(header.rows.start), width, is_usual)
    }

    /// As [`Self::score`], where the flow gives the names.
    fn score_without_header(&self, header: &Header, usual: u8) -> impl Ord + use<> {
        let width = header.names.len();
        let is_usual = self.splitter.delimiter == usual;
        // Under `a;b;1,5` a comma gives two cells too, but it is a decimal mark, and the row has a cell too many.
        let has_delimiter = |cell: &String| cell.contains(['\t', ';', '|']);
        let is_within_number = |cells: &[String]| {
            cells[0].ends_with(|last: char| last.is_ascii_digit())
                && cells[1].starts_with(|first: char| first.is_ascii_digit())
        };
        let cuts_numbers = |row: &Vec<String>| row.iter().any(has_delimiter) && row.windows(2).all(is_within_number);
        let is_decimal_mark = self.splitter.delimiter == b',' && self.rows.iter().all(cuts_numbers);
        let fitting = self.rows.iter().filter(|row| filled_width(row) <= width && row.len() >= width).count();
        let splitting = self.rows.iter().filter(|row| row.len() > 1).count();
        (width == 1 && is_usual, !is_decimal_mark, fitting, splitting, is_usual && splitting == 0)
    }

    /// `start` is where the first row is.
    fn into_layout(mut self, header: Header, start: Position) -> Layout {
        let Header { rows: span, names: mut headers, possible_data_row, starts_with_title, .. } = header;
        let rows = self.rows.split_off(span.end);
        let header_rows = self.rows.split_off(span.start);
        let named = filled_width(&headers);
        let row_width = match most_common(rows.iter().map(Vec::len).filter(|&count| count >= named)) {
            Some(usual) if usual < headers.len() => usual,
            // An unquoted delimiter can also leave an extra empty cell, so accept the extra cell only if the whole file
            // has it.
            Some(usual)
                if rows.iter().all(|row| row.len() != headers.len())
                    && rows.iter().filter(|row| row.len() == usual).count() > 1
                    && rows.iter().all(|row| row.len() != usual || filled_width(row) <= headers.len()) =>
            {
                usual
            }
            _ => headers.len(),
        };
        headers.truncate(row_width);
        let (header_line, data) = match &self.places[span.clone()] {
            [] => (start.line, start),
            places => (places[0].line, places[places.len() - 1].next),
        };
        let lines: Vec<u64> = self.places[..span.start].iter().map(|place| place.line).collect();
        let unexpected = starts_with_title.then(|| self.places[0].line);
        let titles = Titles { possible_data_row: possible_data_row.map(|row| lines[row]), lines, unexpected };
        Layout { splitter: self.splitter, headers, header_rows, header_line, titles, row_width, data }
    }
}

/// The delimiter that a first line such as `sep=;` names, and that line's length.
fn separator_line(head: &str) -> Option<(u8, usize)> {
    let end = head.find(['\r', '\n'])?;
    let (key, value) = head[..end].trim_start_matches('"').split_at_checked(4)?;
    let (&delimiter, rest) = value.as_bytes().split_first()?;
    // A spreadsheet that saves the file again pads this line like any other.
    let is_padding = rest.iter().all(|&byte| byte == delimiter || b"\" ".contains(&byte));
    let length = end + 1 + usize::from(head[end..].starts_with("\r\n"));
    (key.eq_ignore_ascii_case("sep=") && super::can_delimit(delimiter) && is_padding).then_some((delimiter, length))
}

/// A reject file shows its delimiter between the added columns, however unusual it is.
fn reject_file_delimiter(head: &str) -> Option<u8> {
    let [line, reasons] = ADDED_COLUMNS;
    let (before, _) = head.split_once(reasons)?;
    let (&delimiter, before) = before.as_bytes().split_last()?;
    (before.ends_with(line.as_bytes()) && super::can_delimit(delimiter)).then_some(delimiter)
}
