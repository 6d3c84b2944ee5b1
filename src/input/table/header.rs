//! Matches the names that a flow uses to the headers that people write, and finds the header under title rows.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::added_columns::{AddedColumns, filled_width};
use super::is_blank;
use crate::error::{Error, Mistake};
use crate::model::wording::counted;

/// A narrow table may have this many headings above its header. More rows than that count as data if they look like it.
const MOST_HEADINGS: usize = 3;

/// The byte order mark of UTF-8, read as windows-1252.
pub(super) const MISREAD_BOM: &str = "ï»¿";

/// A header without outer spaces, and without the byte order mark of a file that was joined or pasted.
#[inline]
pub(super) fn trimmed(header: &str) -> &str {
    let mut rest = header;
    while let Some(after) = rest.strip_prefix('\u{FEFF}').or_else(|| rest.strip_prefix(MISREAD_BOM)) {
        rest = after;
    }
    rest.trim()
}

/// The text in Unicode's composed form, in which `o` with a combining diaeresis is `ö`.
fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// A form of the name that ignores case, outer spaces and Unicode normalization.
pub(super) fn folded(name: &str) -> String {
    composed(trimmed(name)).to_lowercase()
}

/// The name by which an expression reads a column: `Hours of Operation` is `Hours_of_Operation`.
pub(crate) fn name_of_header(header: &str) -> String {
    let keeps = |character| is_word_character(character) || "-.".contains(character);
    let name = with_underscores(&composed(trimmed(header)), keeps);
    if name.starts_with(|first: char| first.is_ascii_digit() || "-.".contains(first)) {
        format!("_{name}")
    } else {
        name
    }
}

/// The positions of the headers that match `name`. It tries ever looser normalizations, and stops at the first that
/// gives a match.
pub(crate) fn closest(headers: &[String], name: &str) -> Vec<usize> {
    let normalizations: [fn(&str) -> String; 7] = [
        str::to_owned,
        |text| composed(text).into_owned(),
        name_of_header,
        folded,
        |text| name_of_header(text).to_lowercase(),
        loosest,
        compatible,
    ];
    let alike = |form: fn(&str) -> String| {
        let wanted = form(name);
        (0..headers.len()).filter(|&at| !is_blank(&headers[at]) && form(&headers[at]) == wanted).collect::<Vec<_>>()
    };
    normalizations.into_iter().map(alike).find(|found| !found.is_empty()).unwrap_or_default()
}

/// Makes `Unit-Price (EUR)` equal to `unit_price_eur`.
fn loosest(text: &str) -> String {
    let text = composed(trimmed(text));
    let text = text.trim_end_matches([')', ']', '）', '.', ':', '?']);
    name_of_header(&with_underscores(text, |character| character != '_' && is_word_character(character))).to_lowercase()
}

/// As [`loosest`], and makes full-width letters, half-width kana, ligatures and `ß` equal to the plain ones.
fn compatible(text: &str) -> String {
    loosest(&trimmed(text).nfkc().collect::<String>().to_uppercase())
}

fn is_word_character(character: char) -> bool {
    // `º`, `²` and `①` are letters or digits, but no XML name may hold them.
    let fits_name = !matches!(character, '\u{80}'..='\u{BF}' | '\u{2190}'..='\u{2BFF}');
    character.is_alphanumeric() && fits_name || matches!(character, '_' | '\u{300}'..='\u{36F}')
}

fn with_underscores(text: &str, keeps: impl Fn(char) -> bool) -> String {
    let mut name = String::with_capacity(text.len());
    let mut in_run = false;
    for character in text.chars() {
        let kept = keeps(character);
        if kept || !in_run {
            name.push(if kept { character } else { '_' });
        }
        in_run = !kept;
    }
    name
}

/// The row that is most likely the header.
#[derive(Debug, Clone, Copy)]
pub(super) struct HeaderRow {
    pub index: usize,
    /// How many of the expected names it has.
    pub known_names: usize,
    /// The first row above it that looks like a row of the table, and not like a title.
    pub possible_data_row: Option<usize>,
}

/// The rows above a header, by their lines.
#[derive(Debug)]
pub(super) struct Titles {
    pub lines: Vec<u64>,
    /// The line of [`HeaderRow::possible_data_row`].
    pub possible_data_row: Option<u64>,
    /// The line of what looks like a title, in a table that has no header to tell titles from rows.
    pub unexpected: Option<u64>,
}

impl Titles {
    /// Returns a remark that these rows were skipped. It fails if one of them might be a row of data.
    pub(super) fn skip(&self, file: &Path, header_line: u64) -> Result<Option<String>, Error> {
        if let Some(line) = self.unexpected {
            let message = "this line looks like a title, but with `header` every line is a row; remove it, or if it \
                           is a row, move it below another";
            return Err(Error::Source(Mistake::at(file, line, message)));
        } else if let Some(line) = self.possible_data_row {
            let message = format!(
                "line {header_line} looks like the header, but line {line} above it could be a row of the table; \
                 move the header to the top, remove line {line} if it is a title, or check the column names if it is \
                 the header"
            );
            return Err(Error::Source(Mistake::at(file, header_line, message)));
        }
        let rows = counted(self.lines.len(), "row");
        let note =
            |first| format!("the header is on line {header_line}; passed over {rows} above it, from line {first} on");
        Ok(self.lines.first().map(note))
    }
}

fn forms(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(loosest(name)).chain((!name.is_ascii()).then(|| compatible(name)))
}

/// The names that a flow may use as columns, in the forms in which they match a header.
pub(super) struct Expected {
    names: HashSet<String>,
    starts: HashSet<String>,
    has_digits: bool,
}

impl Expected {
    pub(super) fn new(names: &[String]) -> Self {
        let names: HashSet<String> = names.iter().flat_map(|name| forms(name)).collect();
        let starts = names.iter().filter_map(|name| Some(name.trim_start_matches('_').get(..2)?.to_owned())).collect();
        Self { has_digits: names.iter().any(|name| has_digit(name)), names, starts }
    }

    /// The expected name that a cell has.
    fn name_in(&self, cell: &str) -> Option<String> {
        // Every form of a name keeps its first two letters or digits, which rules out most cells of data at once.
        if let &[first, second, third, ..] = cell.as_bytes()
            && first.is_ascii_alphanumeric()
            && second.is_ascii_alphanumeric()
            && third.is_ascii()
            && !self.starts.contains(&*cell[..2].to_ascii_lowercase())
        {
            return None;
        }
        if !self.has_digits && has_digit(cell) {
            return None;
        }
        forms(cell).find(|name| self.names.contains(name))
    }

    pub(super) fn has(&self, cell: &str) -> bool {
        self.name_in(cell).is_some()
    }

    /// How many different ones of the names a row has.
    pub(super) fn count_in(&self, row: &[String]) -> usize {
        if self.names.is_empty() {
            return 0;
        }
        row.iter().filter_map(|cell| self.name_in(cell)).collect::<HashSet<_>>().len()
    }
}

/// Finds the header among the first rows of a table, none of which is empty. `follows_empty_line` says whether an empty line
/// stands between a row and the one before it.
pub(super) fn find(
    rows: &[Vec<String>],
    expected: &Expected,
    follows_empty_line: impl Fn(usize) -> bool,
) -> Option<HeaderRow> {
    if AddedColumns::of(rows.first()?).is_some() {
        return Some(HeaderRow { index: 0, known_names: usize::MAX, possible_data_row: None });
    }
    let known: Vec<usize> = rows.iter().map(|row| expected.count_in(row)).collect();
    let most = *known.iter().max()?;
    let by_shape = first_full_row(rows);
    let by_names = known.iter().position(|&count| count == most)?;
    // A row of data may name columns too, so a full row above it with any known name stays the header.
    let index = if known[by_shape] == most || known[by_shape] > 0 && by_shape < by_names { by_shape } else { by_names };
    // A later copy of the header looks fuller if a page number stands beside it.
    let is_first_copy = |row: usize| known[row] == known[index] && is_repeated_by(&rows[row], &rows[index]);
    // So does the header of a later export with more columns. A summary above the table shares only a few of its names.
    let heads_earlier_export = |row: usize| {
        let earlier = &rows[row];
        let later = &rows[index];
        let shared = shared_names(earlier, later);
        row + 1 < index
            && shared >= 2
            && shared * 2 >= filled(earlier).min(filled(later))
            && (known[row] == known[index] || shared * 2 > filled(later))
    };
    let index = (0..index).find(|&row| is_first_copy(row) || heads_earlier_export(row)).unwrap_or(index);
    Some(at(rows, index, known[index], follows_empty_line))
}

/// The row at `index` as the header.
pub(super) fn at(
    rows: &[Vec<String>],
    index: usize,
    known_names: usize,
    follows_empty_line: impl Fn(usize) -> bool,
) -> HeaderRow {
    let is_double_spaced = index + 1 < rows.len() && follows_empty_line(index + 1);
    let is_set_apart = index > 0 && follows_empty_line(index) && !is_double_spaced;
    let candidate = Candidate { rows, index, known_names, is_set_apart };
    let possible_data_row = rows[..index].iter().position(|row| !candidate.has_as_title(row));
    HeaderRow { index, known_names, possible_data_row }
}

/// Whether `later` has all names of `row` in their places, and at most one cell more.
fn is_repeated_by(row: &[String], later: &[String]) -> bool {
    let is_there = |(at, cell): (usize, &String)| {
        is_blank(cell) || later.get(at).is_some_and(|other| folded(other) == folded(cell))
    };
    filled(row) >= 2 && filled(row) + 1 >= filled(later) && row.iter().enumerate().all(is_there)
}

/// How many names two rows have in common, in any order. A row with a number in it has no names.
fn shared_names(one: &[String], other: &[String]) -> usize {
    if one.iter().chain(other).any(|cell| starts_as_number(trimmed(cell))) {
        return 0;
    }
    let names = |row: &[String]| row.iter().filter(|cell| !is_blank(cell)).map(|cell| folded(cell)).collect();
    let (one, other): (HashSet<_>, HashSet<_>) = (names(one), names(other));
    one.intersection(&other).count()
}

/// Whether a cell starts as amounts and dates do. A year can be the name of a column.
#[inline]
pub(super) fn starts_as_number(cell: &str) -> bool {
    match cell.as_bytes() {
        [b'1', b'9', b'0'..=b'9', b'0'..=b'9'] | [b'2', b'0', b'0'..=b'9', b'0'..=b'9'] => false,
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => true,
        _ => false,
    }
}

/// The row that is taken for the header.
struct Candidate<'r> {
    rows: &'r [Vec<String>],
    index: usize,
    known_names: usize,
    /// Whether an empty line separates it from the rows above.
    is_set_apart: bool,
}

impl Candidate<'_> {
    /// Whether a row above the header is a title, which can be skipped.
    fn has_as_title(&self, row: &[String]) -> bool {
        let header = &self.rows[self.index];
        let is_like_data = || !self.is_set_apart && self.is_like_rows_below(row);
        let is_as_wide = (filled_width(header)..=header.len()).contains(&filled_width(row));
        if !is_as_wide || filled(row) < filled(header) {
            return !(is_like_data() && self.is_sorted_in());
        }
        // In a table of one or two columns, a heading or a label with its value fills a whole row. We skip such a row
        // only if the flow knows every name in the header.
        let is_narrow_and_known = filled(header) <= 2 && self.known_names == filled(header);
        let is_label = |cell: &String| !has_digit(cell.split_whitespace().next().unwrap_or_default());
        // In a table that has only words, every heading looks like data, so we need more evidence to take it for data.
        let has_number = row.iter().any(|cell| starts_as_number(trimmed(cell)));
        let may_be_heading = || !has_number && self.index <= MOST_HEADINGS && !self.is_sorted_in();
        is_narrow_and_known
            && row.iter().find(|cell| !is_blank(cell)).is_some_and(is_label)
            && (!is_like_data() || may_be_heading())
    }

    /// Whether each cell of `row` has the same shape as some cell below the header in its column. The shapes are blank,
    /// no digits, digits in the first word, and digits in a later word.
    fn is_like_rows_below(&self, row: &[String]) -> bool {
        let header = &self.rows[self.index];
        let below = &self.rows[self.index + 1..];
        let first_word = |cell: &String| cell.split_whitespace().next().is_some_and(has_digit);
        let shape = |row: &[String], column: usize| {
            row.get(column).map(|cell| (is_blank(cell), has_digit(cell), first_word(cell)))
        };
        let is_like = |column| below.iter().any(|other| shape(other, column) == shape(row, column));
        if below.is_empty() { filled(row) >= filled(header) } else { (0..header.len()).all(is_like) }
    }

    /// Whether some column is sorted, in either direction, when the header is taken as one of its rows.
    fn is_sorted_in(&self) -> bool {
        // Programs disagree on case and punctuation, and so a few rows away from the header may be out of order.
        let collations: [fn(&str) -> String; 3] =
            [str::to_owned, str::to_lowercase, |cell| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")];
        let is_sorted = |column: usize, collate: fn(&str) -> String| {
            let keys: Vec<String> =
                self.rows.iter().map(|row| collate(row.get(column).map_or("", String::as_str))).collect();
            [Ordering::Less, Ordering::Greater].into_iter().any(|order| {
                let out_of_order = keys.windows(2).filter(|pair| pair[1].cmp(&pair[0]) == order).count();
                let header = &keys[self.index];
                out_of_order <= keys.len() / 10
                    && keys[..self.index].iter().all(|key| !key.is_empty() && key.cmp(header) == order)
                    && keys.get(self.index + 1).is_none_or(|key| key.is_empty() || key.cmp(header) != order)
            })
        };
        (0..self.rows[self.index].len()).any(|column| collations.iter().any(|&collate| is_sorted(column, collate)))
    }
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit())
}

pub(super) fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !is_blank(cell)).count()
}

/// Guesses the header by shape alone. A title has fewer cells than the table below it, or fewer that are filled.
fn first_full_row(rows: &[Vec<String>]) -> usize {
    let usual = most_common(rows.iter().map(Vec::len)).unwrap_or_default();
    let fullest = rows.iter().filter(|row| row.len() == usual).map(|row| filled(row)).max().unwrap_or_default();
    let is_full = |row: &Vec<String>| filled(row) >= fullest || filled(row) > (fullest / 2).max(2);
    let first = rows.iter().position(is_full).unwrap_or_default();
    // A full row with a number in it is data, under a header that leaves some columns unnamed.
    let is_number = |cell: &String| cell.trim().replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
    let is_year = |cell: &String| cell.trim().parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let is_data = |row: &Vec<String>| row.iter().any(|cell| is_number(cell) && !is_year(cell));
    rows[..=first].iter().rposition(|row| !is_data(row)).unwrap_or_default()
}

/// The most common count. A tie goes to the largest.
pub(super) fn most_common(counts: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts: Vec<usize> = counts.collect();
    counts.sort_unstable();
    counts.chunk_by(usize::eq).max_by_key(|run| run.len()).map(|run| run[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(headers: &str, name: &str) -> Vec<usize> {
        closest(&headers.split(',').map(str::to_owned).collect::<Vec<_>>(), name)
    }

    #[test]
    fn a_name_matches_whatever_the_case_spaces_and_punctuation() {
        assert_eq!(found("id, Hours of  Operation ", "Hours_of_Operation"), [1]);
        assert_eq!(found("id,ORDER ID", "order_id"), [1]);
        assert_eq!(found("id,Unit-Price (EUR)", "Unit-Price_EUR_"), [1]);
        assert_eq!(found("id,Unit-Price (EUR)", "unit_price_eur"), [1]);
        assert_eq!(name_of_header("Nº de Identificação"), "N_de_Identificação");
        assert_eq!(found("id,2026", "_2026"), [1]);
        assert_eq!(found("id,Größe", "GRÖßE"), [1]);
        assert_eq!(found("id,GRÖSSE", "Größe"), [1]);
    }

    #[test]
    fn the_closest_header_wins_and_equals_are_all_given() {
        assert_eq!(found("Name,name", "name"), [1]);
        assert_eq!(found("a b,a_b", "a_b"), [1]);
        assert_eq!(found("name,x,name", "name"), [0, 2]);
        assert_eq!(found("Amount %,", "amount"), [0; 0]);
        assert_eq!(found("a,", ""), [0; 0]);
    }
}
