//! Recognises the row below a spreadsheet's data that sums it up. Written as a record, it would count everything twice.

use rust_decimal::Decimal;

use super::header::folded;
use super::{Table, is_blank};

/// A footer or two may follow the totals.
const LAST_ROWS: u32 = 4;
/// The label stands in one of the first columns.
const LABEL_COLUMNS: usize = 100;
const LABELS: [&str; 30] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "sum total",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtbetrag",
    "gesamtergebnis",
    "ergebnis",
    "insgesamt",
    "total général",
    "somme",
    "total general",
    "suma",
    "total geral",
    "totale",
    "totaal",
    "eindtotaal",
    "totalt",
    "summa",
    "i alt",
    "yhteensä",
    "razem",
    "celkem",
    "итого",
    "合計",
    "合计",
    "합계",
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct TotalsRow {
    pub row: u32,
    /// The column of the cell that says `Total`.
    pub label: u16,
}

impl TotalsRow {
    /// It is one of the last rows, has a label such as `Total` that no other row has, and either holds the sum of a
    /// column or lacks a cell that all rows above it have.
    pub(super) fn of(table: &Table) -> Option<Self> {
        let columns = || 0..table.headers().len() as u16;
        let is_totals = |&Self { row, label }: &Self| {
            let cell = table.cell(row, label);
            if cell.len() > 32 || !LABELS.contains(&folded(cell).trim_end_matches([':', ' '])) {
                return false;
            }
            let others = || columns().filter(|&column| column != label);
            let is_gap = |column| is_blank(table.cell(row, column));
            let has_number = others().any(|column| table.cell(row, column).contains(|c: char| c.is_ascii_digit()));
            let is_alone = (0..table.len()).all(|other| other == row || table.cell(other, label) != cell);
            // A reject file lacks the rows that were summed up.
            if table.first_run().is_some() {
                return has_number && is_alone && (others().count() == 1 || others().any(is_gap));
            }
            let is_filled_above = |column| (0..row).all(|above| !is_blank(table.cell(above, column)));
            let stands_out = |column| if is_gap(column) { is_filled_above(column) } else { is_sum(table, row, column) };
            row > 0 && has_number && is_alone && others().any(stands_out)
        };
        let rows = (table.len().saturating_sub(LAST_ROWS)..table.len()).rev();
        rows.flat_map(|row| columns().take(LABEL_COLUMNS).map(move |label| Self { row, label })).find(is_totals)
    }
}

/// Whether a cell is the sum of those above it. The column's spelling is not settled yet, so both marks are tried.
fn is_sum(table: &Table, row: u32, column: u16) -> bool {
    ['.', ','].into_iter().any(|mark| {
        let number = |row| {
            let kept = |character: &char| character.is_ascii_digit() || *character == '-' || *character == mark;
            table.cell(row, column).chars().filter(kept).collect::<String>().replace(',', ".").parse::<Decimal>().ok()
        };
        let Some(total) = number(row).filter(|total| !total.is_zero()) else { return false };
        let sum = (0..row).filter_map(number).try_fold(Decimal::ZERO, Decimal::checked_add);
        sum.is_some_and(|sum| sum.round_dp(total.scale()) == total)
    })
}
