//! Names the columns of a table: by one row, by two rows such as `Buyer` over `Name`, or as the flow lists them.

use std::ops::Range;

use hashbrown::HashSet;

use super::added_columns::AddedColumns;
use super::header::{self, Expected, HeaderRow, filled, folded, has_digit, starts_as_number, trimmed};
use super::is_blank;

/// What a flow says about the header of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum HeaderSetting {
    /// It has one row or two, as the file and the flow's names show.
    #[default]
    Found,
    OneRow,
    TwoRows,
    /// The table has no header, and these are the names of its columns.
    Names(Vec<String>),
}

/// The names of a table's columns, and the rows that give them.
#[derive(Debug, Clone)]
pub(super) struct Header {
    /// It is empty if the flow gives the names.
    pub rows: Range<usize>,
    pub names: Vec<String>,
    /// How many of the expected names it has.
    pub known_names: usize,
    /// See [`HeaderRow::possible_data_row`].
    pub possible_data_row: Option<usize>,
    /// The flow gives the names, and the first row is more likely a title than data.
    pub starts_with_title: bool,
}

/// The first rows of a table, none of which is empty.
pub(super) struct Head<'a> {
    pub rows: &'a [Vec<String>],
    /// Whether an empty line stands between a row and the one before it.
    pub follows_empty_line: &'a dyn Fn(usize) -> bool,
    /// For a row and a column, the last column that its cell may stand over. It is `usize::MAX` unless the
    /// row has merged cells.
    pub reach: &'a dyn Fn(usize, usize) -> usize,
}

/// Two rows, read as one header.
struct Pair {
    upper: usize,
    names: Vec<String>,
    /// The flow uses a name that only the two rows together give.
    is_needed: bool,
    /// The lower row repeats names, and the labels above tell them apart.
    resolves_repeats: bool,
}

impl Head<'_> {
    pub(super) fn header(&self, setting: &HeaderSetting, expected: &Expected) -> Option<Header> {
        // A reject file has one row of names, whatever its source had.
        let is_reject_file = self.rows.first().is_some_and(|row| AddedColumns::of(row).is_some());
        let setting = if is_reject_file { &HeaderSetting::OneRow } else { setting };
        if let HeaderSetting::Names(names) = setting {
            let starts_with_title = self.starts_with_title();
            return Some(Header {
                rows: 0..0,
                names: names.clone(),
                known_names: 0,
                possible_data_row: None,
                starts_with_title,
            });
        }
        let single = header::find(self.rows, expected, self.follows_empty_line)?;
        let pair = match setting {
            HeaderSetting::OneRow => None,
            _ => self.best_pair(single, *setting == HeaderSetting::TwoRows, expected),
        };
        let Some(Pair { upper, names, .. }) = pair else {
            let HeaderRow { index, known_names, possible_data_row } = single;
            return Some(Header {
                rows: index..index + 1,
                names: self.rows[index].clone(),
                known_names,
                possible_data_row,
                starts_with_title: false,
            });
        };
        let as_one = [&self.rows[..upper], std::slice::from_ref(&names), &self.rows[upper + 2..]].concat();
        let follows_empty_line = |row| (self.follows_empty_line)(if row > upper { row + 1 } else { row });
        let HeaderRow { known_names, possible_data_row, .. } =
            header::at(&as_one, upper, expected.count_in(&names), follows_empty_line);
        Some(Header { rows: upper..upper + 2, names, known_names, possible_data_row, starts_with_title: false })
    }

    /// Whether the table starts with rows of a single cell, unlike all others, which an empty line or their lack of a
    /// key with digits sets apart.
    fn starts_with_title(&self) -> bool {
        // A short row is a reject anyway.
        let is_lone =
            |row: &&Vec<String>| filled(row) == 1 && self.rows.last().is_some_and(|last| row.len() == last.len());
        let count = self.rows.iter().take_while(is_lone).count();
        let below = &self.rows[count..];
        if count == 0 || below.is_empty() || below.iter().any(|row| filled(row) < 2) {
            return false;
        }
        let has_key = |row: &Vec<String>| row[0].split_whitespace().next().is_some_and(has_digit);
        !has_key(&self.rows[0]) && ((self.follows_empty_line)(count) || below.iter().all(has_key))
    }

    /// The two rows near `single` that are the header, if the flow says that there are two or the evidence shows it.
    fn best_pair(&self, single: HeaderRow, is_declared: bool, expected: &Expected) -> Option<Pair> {
        let has_number = |row: usize| self.rows[row].iter().any(|cell| starts_as_number(trimmed(cell)));
        // One label at the start of a row is a title.
        let is_title = |row: usize| filled(&self.rows[row]) == 1 && !is_blank(&self.rows[row][0]);
        let is_plausible = |upper: usize| !is_title(upper) && !has_number(upper) && !has_number(upper + 1);
        let uppers = single.index.saturating_sub(2)..(single.index + 2).min(self.rows.len() - 1);
        let pairs = uppers.filter(|&upper| is_declared || is_plausible(upper)).map(|upper| self.pair(upper, expected));
        let ranked = pairs.filter_map(|pair| {
            let known_names = expected.count_in(&pair.names);
            let has_single = (pair.upper..pair.upper + 2).contains(&single.index);
            // Under a header of one row, the lower row would become a record, even if the flow reads only the labels.
            let is_evident = pair.resolves_repeats && (known_names >= single.known_names || pair.upper == single.index);
            let is_taken = pair.is_needed || has_single && (is_evident || is_declared && !has_number(pair.upper + 1));
            let rank = (known_names, pair.resolves_repeats, is_plausible(pair.upper), std::cmp::Reverse(pair.upper));
            is_taken.then_some((rank, pair))
        });
        ranked.max_by_key(|&(rank, _)| rank).map(|(_, pair)| pair)
    }

    fn pair(&self, upper: usize, expected: &Expected) -> Pair {
        let cell = |row: usize, column: usize| self.rows[row].get(column).map_or("", |cell| trimmed(cell));
        let width = self.rows[upper].len().max(self.rows[upper + 1].len());
        let lower: Vec<&str> = (0..width).map(|column| cell(upper + 1, column)).collect();
        let labels = self.labels(upper, &lower);
        let repeated = repeated_names(lower.iter().copied());
        let mut is_needed = false;
        let mut name = |(label, &name): (&Option<&str>, &&str)| {
            let Some(label) = label else { return name.to_owned() };
            if name.is_empty() {
                return (*label).to_owned();
            }
            let both = format!("{label}_{name}");
            // Nothing shows where a label ends in delimited text, so a name that is unique serves without it too.
            let is_used_alone = expected.has(name) && !repeated.contains(&folded(name));
            let is_used = expected.has(&both);
            is_needed |= is_used && !is_used_alone;
            if is_used_alone && !is_used { name.to_owned() } else { both }
        };
        let names: Vec<String> = labels.iter().zip(&lower).map(&mut name).collect();
        let groups = labels.chunk_by(Option::eq).filter(|group| group.len() > 1 && group[0].is_some()).count();
        let resolves_repeats =
            groups > 1 && !repeated.is_empty() && repeated_names(names.iter().map(String::as_str)).is_empty();
        Pair { upper, names, is_needed, resolves_repeats }
    }

    /// The label over each name of `lower`. A blank cell continues the label to its left.
    fn labels(&self, upper: usize, lower: &[&str]) -> Vec<Option<&str>> {
        let own =
            |column: usize| self.rows[upper].get(column).map(|cell| trimmed(cell)).filter(|cell| !cell.is_empty());
        let mut labels = Vec::new();
        let mut open: Option<(&str, usize)> = None;
        for (column, &name) in lower.iter().enumerate() {
            if let Some(label) = own(column) {
                // A cell that is merged downwards stands in both rows.
                open = (folded(label) != folded(name)).then(|| (label, (self.reach)(upper, column)));
            } else if name.is_empty() {
                open = None;
            }
            labels.push(open.filter(|&(_, last)| column <= last).map(|(label, _)| label));
            if name.is_empty() {
                open = None;
            }
        }
        // Labels may be centred over their columns. A name left of the first label shows that, if it comes again.
        let unlabelled: Vec<String> =
            (0..lower.len()).map_while(|at| own(at).is_none().then(|| folded(lower[at]))).collect();
        for (column, label) in labels.iter_mut().enumerate() {
            let is_certain = own(column).is_some() || (self.reach)(upper, column) != usize::MAX;
            if !is_certain && unlabelled.contains(&folded(lower[column])) {
                *label = None;
            }
        }
        labels
    }
}

/// The names that stand more than once, folded.
fn repeated_names<'a>(names: impl Iterator<Item = &'a str>) -> HashSet<String> {
    let mut seen = HashSet::new();
    names.filter(|name| !name.is_empty()).map(folded).filter(|name| !seen.insert(name.clone())).collect()
}
