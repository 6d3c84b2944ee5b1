//! The running sums of a table's columns, against which a row of totals is checked.

use rust_decimal::Decimal;

use crate::input::table::{Table, is_blank};

/// The spelling of a column is not known yet, so it is summed once for each decimal mark.
const MARKS: [char; 2] = ['.', ','];

/// The sums of the data rows up to some point.
#[derive(Clone)]
pub(super) struct Sums {
    pub rows: u32,
    /// By column and decimal mark.
    sums: Vec<[Decimal; 2]>,
    /// By column, whether some cell is blank.
    has_blank: Vec<bool>,
}

impl Sums {
    pub(super) fn new(columns: usize) -> Self {
        Self { rows: 0, sums: vec![[Decimal::ZERO; 2]; columns], has_blank: vec![false; columns] }
    }

    /// Only the columns that are `summed` are read as numbers.
    pub(super) fn add(&mut self, table: &Table, row: u32, summed: &[bool]) {
        self.rows += 1;
        for (column, (sums, has_blank)) in self.sums.iter_mut().zip(&mut self.has_blank).enumerate() {
            let cell = table.cell(row, column as u16);
            *has_blank |= is_blank(cell);
            if summed[column] {
                for (sum, mark) in sums.iter_mut().zip(MARKS) {
                    *sum = sum.saturating_add(number(cell, mark).unwrap_or_default());
                }
            }
        }
    }

    pub(super) fn is_filled(&self, column: u16) -> bool {
        self.rows > 0 && !self.has_blank[usize::from(column)]
    }

    /// Whether the cell holds what was added to its column since `start`, other than zero.
    pub(super) fn match_since(&self, start: &Self, column: u16, cell: &str) -> bool {
        self.readings(start, column, cell).any(|(sum, total)| sum.round_dp(total.scale()) == total)
    }

    /// Whether the cell differs from what was added to its column since `start` by at most a fifth of itself.
    pub(super) fn is_near_since(&self, start: &Self, column: u16, cell: &str) -> bool {
        self.readings(start, column, cell)
            .any(|(sum, total)| sum.saturating_sub(total).abs() <= total.abs() / Decimal::from(5))
    }

    /// For each decimal mark, the sum of the column since `start`, and the number in the cell unless that is zero.
    fn readings(&self, start: &Self, column: u16, cell: &str) -> impl Iterator<Item = (Decimal, Decimal)> {
        let now = self.sums[usize::from(column)];
        let before = start.sums[usize::from(column)];
        (0..MARKS.len()).filter_map(move |mark| {
            let total = number(cell, MARKS[mark]).filter(|total| !total.is_zero())?;
            Some((now[mark].saturating_sub(before[mark]), total))
        })
    }
}

/// Reads a number, ignoring thousands marks, currencies and units. Accountants write a negative as `(5)` or `5-`.
fn number(cell: &str, mark: char) -> Option<Decimal> {
    let mut digits = None::<i128>;
    let mut places = None::<u32>;
    for character in cell.chars() {
        if let Some(digit) = character.to_digit(10) {
            digits = Some(digits.unwrap_or(0).checked_mul(10)?.checked_add(digit.into())?);
            places = places.map(|places| places + 1);
        } else if character == mark && places.replace(0).is_some() {
            return None;
        }
    }
    let sign = if cell.contains(['-', '−', '(']) { -1 } else { 1 };
    Decimal::try_from_i128_with_scale(sign * digits?, places.unwrap_or(0)).ok()
}
