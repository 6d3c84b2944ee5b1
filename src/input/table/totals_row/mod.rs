//! Recognises the rows of a spreadsheet that sum up others. Written as records, they would count everything twice.

mod label;
mod sums;

use std::collections::{BTreeSet, VecDeque};

use hashbrown::HashMap;

use self::label::Label;
pub(super) use self::label::is_label;
use self::sums::Sums;
use super::added_columns::FILE_COLUMN;
use super::header::folded;
use super::{Table, is_blank};

/// A footer or two may follow the totals.
const LAST_ROWS: u32 = 4;
/// The label stands in one of the first columns.
const LABEL_COLUMNS: usize = 100;
/// A total may reach back over this many subtotals, or else to the start of its export or of the table.
const MOST_SUBTOTALS: usize = 32;

#[derive(Debug, Clone, Copy)]
pub(crate) struct TotalsRow {
    pub row: u32,
    /// The column of the cell that says `Total`, or that is blank where the other rows have their names.
    pub label: u16,
}

/// A row that has a number and a label.
struct Candidate {
    place: TotalsRow,
    label: Label,
    /// It is one of the last rows of the table, or of one of the exports that were joined to make it.
    is_at_end: bool,
    /// It has words before its label, as a row does whose `kind` is `total`.
    has_name: bool,
    /// It has words anywhere beside its label.
    has_words: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// It repeats a single row, lacks a cell that the others have, is nearly their sum, or may sum up rows that cannot
    /// be seen.
    Weak,
    /// It holds the sum of several rows.
    Strong,
}

impl TotalsRow {
    /// Finds the rows of totals, in row order. `export_starts` are the rows that follow a repeated header.
    pub(super) fn all_of(table: &Table, export_starts: &[u32]) -> Vec<Self> {
        let candidates = candidates(table, export_starts);
        let evidence = evidence_for(table, &candidates, export_starts);
        // A label is a value like any other if most of the rows that have it are no totals.
        let label_of = |candidate: &Candidate| folded(table.cell(candidate.place.row, candidate.place.label));
        let mut by_label: HashMap<String, Vec<Evidence>> = HashMap::new();
        for (candidate, &evidence) in candidates.iter().zip(&evidence) {
            by_label.entry(label_of(candidate)).or_default().push(evidence);
        }
        by_label.retain(|_, all| {
            let count = |least| all.iter().filter(|&&evidence| evidence >= least).count();
            count(Evidence::Weak) * 2 > all.len() || count(Evidence::Strong) * 2 >= all.len()
        });
        let is_totals = |(candidate, evidence): &(&Candidate, Evidence)| match candidate.label {
            Label::Blank => *evidence > Evidence::None,
            _ => by_label.contains_key(&label_of(candidate)) && (*evidence > Evidence::None || !candidate.has_words),
        };
        candidates.iter().zip(evidence).filter(is_totals).map(|(candidate, _)| candidate.place).collect()
    }
}

/// The name of a file, which a reject file adds to each row, says nothing about that row.
fn columns(table: &Table) -> impl Iterator<Item = u16> {
    (0..).zip(table.headers()).filter(|(_, header)| *header != FILE_COLUMN).map(|(column, _)| column)
}

fn has_digit(cell: &str) -> bool {
    cell.contains(|character: char| character.is_ascii_digit())
}

/// Finds the rows with a label and a number. Reading every cell would slow down every run, so it searches only the
/// first column and the columns that have a label in one of the last rows.
fn candidates(table: &Table, export_starts: &[u32]) -> Vec<Candidate> {
    let is_fed_back = table.first_run().is_some();
    let ends = export_starts.iter().map(|&start| start.min(table.len())).chain([table.len()]);
    let last_rows: BTreeSet<u32> = ends.flat_map(|end| end.saturating_sub(LAST_ROWS)..end).collect();
    let has_label = |&column: &u16| {
        column == 0 || is_fed_back || last_rows.iter().any(|&row| Label::of(table.cell(row, column)).is_some())
    };
    let searched: Vec<u16> = columns(table).take(LABEL_COLUMNS).filter(has_label).collect();
    let mut last_rows = last_rows.into_iter().peekable();
    let candidate = |row: u32| {
        let is_at_end = last_rows.next_if_eq(&row).is_some() || is_fed_back;
        let labelled = searched.iter().find_map(|&column| Some((column, Label::of(table.cell(row, column))?)));
        let (column, label) = match labelled {
            None if is_at_end => (missing_name(table, row)?, Label::Blank),
            labelled => labelled?,
        };
        Candidate::new(table, TotalsRow { row, label: column }, label, is_at_end)
    };
    (0..table.len()).filter_map(candidate).collect()
}

/// The first column in which a row is blank and the table's first row is not. A reject file may have no other row.
fn missing_name(table: &Table, row: u32) -> Option<u16> {
    let is_expected = |column| if table.first_run().is_some() { column == 0 } else { !is_blank(table.cell(0, column)) };
    columns(table).find(|&column| is_blank(table.cell(row, column)) && is_expected(column))
}

impl Candidate {
    fn new(table: &Table, place: TotalsRow, label: Label, is_at_end: bool) -> Option<Self> {
        let has_words_in = |column: u16| {
            let cell = table.cell(place.row, column);
            let is_currency = |word: &str| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_uppercase());
            let is_word =
                |word: &str| word.contains(char::is_alphabetic) && !(column > place.label && is_currency(word));
            cell.split_whitespace().any(is_word) && Label::of(cell).is_none()
        };
        let has_name = (0..place.label).any(has_words_in);
        let has_words = columns(table).any(has_words_in);
        let candidate = Self { place, label, is_at_end, has_name, has_words };
        let is_plausible = !has_words || label == Label::Whole || label == Label::Partial && is_at_end;
        (is_plausible && candidate.numbers(table).next().is_some()).then_some(candidate)
    }

    /// The columns in which it has digits.
    fn numbers(&self, table: &Table) -> impl Iterator<Item = u16> {
        let TotalsRow { row, label } = self.place;
        columns(table).filter(move |&column| column != label && has_digit(table.cell(row, column)))
    }

    /// Weighs the candidate. `above` has the sums of the data rows above it, and `starts` the points at which its sum
    /// may begin.
    fn evidence<'s>(&self, table: &Table, above: &Sums, starts: impl Iterator<Item = &'s Sums>) -> Evidence {
        let TotalsRow { row, label } = self.place;
        if self.label == Label::Blank && table.first_run().is_none() && !above.is_filled(label) {
            return Evidence::None;
        }
        // A column of row numbers is no evidence, although 3 happens to be the sum of 1 and 2.
        let counts_rows = |column| {
            let whole = |row: u32| table.cell(row, column).trim().parse::<u32>().ok().map(u64::from);
            (column < label || self.has_name)
                && row > 0
                && whole(row - 1).map(|last| last + 1) == whole(row).or(Some(0))
        };
        // A sum that was typed in goes stale when someone edits a row above it.
        let may_be_stale = self.label == Label::Whole && self.is_at_end && !self.has_words;
        let by_sum = |start: &Sums| {
            let is_near_sum = |column| above.is_near_since(start, column, table.cell(row, column));
            let is_sum = |column| above.match_since(start, column, table.cell(row, column));
            match above.rows - start.rows {
                1 if !self.has_name && self.label != Label::Blank && self.numbers(table).all(is_sum) => Evidence::Weak,
                2.. if self.numbers(table).any(|column| is_sum(column) && !counts_rows(column)) => Evidence::Strong,
                2.. if may_be_stale && self.numbers(table).any(is_near_sum) => Evidence::Weak,
                _ => Evidence::None,
            }
        };
        let by_shape = if self.stands_out(table, above) { Evidence::Weak } else { Evidence::None };
        starts.map(by_sum).fold(by_shape, Evidence::max)
    }

    /// Whether it looks like totals whatever its numbers are.
    fn stands_out(&self, table: &Table, above: &Sums) -> bool {
        let is_fed_back = table.first_run().is_some();
        // A reject file lacks the rows that were summed up, and a formula may count hidden rows or not.
        let is_sum_unknown = is_fed_back || table.hidden_rows() > 0;
        let is_missing =
            |column| is_blank(table.cell(self.place.row, column)) && (is_fed_back || above.is_filled(column));
        let lacks_cell = || columns(table).any(is_missing);
        match self.label {
            Label::Whole => !self.has_name && (lacks_cell() || is_sum_unknown && !self.has_words),
            Label::Partial => self.is_at_end && !self.has_words && (lacks_cell() || is_sum_unknown),
            Label::Blank => is_sum_unknown,
        }
    }
}

/// The evidence for each candidate, from one pass over the table.
fn evidence_for(table: &Table, candidates: &[Candidate], export_starts: &[u32]) -> Vec<Evidence> {
    let mut summed = vec![false; table.headers().len()];
    for column in candidates.iter().flat_map(|candidate| candidate.numbers(table)) {
        summed[usize::from(column)] = true;
    }
    let table_start = Sums::new(summed.len());
    let mut above = table_start.clone();
    let mut export_start = table_start.clone();
    let mut subtotals = VecDeque::new();
    let mut all = Vec::new();
    for row in 0..table.len() {
        let Some(candidate) = candidates.get(all.len()) else { break };
        if export_starts.binary_search(&row).is_ok() {
            export_start = above.clone();
        }
        if candidate.place.row == row {
            let evidence =
                candidate.evidence(table, &above, [&table_start, &export_start].into_iter().chain(&subtotals));
            all.push(evidence);
            if evidence > Evidence::None || candidate.label == Label::Whole && !candidate.has_words {
                subtotals.truncate(MOST_SUBTOTALS);
                subtotals.push_front(above.clone());
                continue;
            }
        }
        above.add(table, row, &summed);
    }
    all
}
