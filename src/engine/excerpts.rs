//! Chooses the findings that get an excerpt of their source. Only those that will be shown need one.

use std::collections::BinaryHeap;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::input::table::Table;
use crate::model::finding::Row;
use crate::model::findings::Findings;
use crate::report::MOST_SHOWN;

/// The most cells in an excerpt. A wider row is cut down to those around the bad cell.
const MOST_CELLS: usize = 60;
const MOST_CELL_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Excerpts {
    #[default]
    None,
    /// Those that a terminal may show: the first errors and the first warnings of each file.
    First,
    All,
}

/// The indexes of the findings that [`Excerpts::First`] means.
pub(crate) fn first_shown(findings: &Findings) -> Vec<usize> {
    let mut firsts: HashMap<_, BinaryHeap<_>> = HashMap::new();
    for (index, finding) in findings.headings().enumerate() {
        let first = firsts.entry((finding.file, finding.severity)).or_default();
        first.push((finding.line, finding.column, index));
        if first.len() > MOST_SHOWN {
            first.pop();
        }
    }
    firsts.into_values().flatten().map(|(.., index)| index).collect()
}

/// Makes the excerpt of a row. `headers` are the table's, and `bad_cell` is the index of the cell to mark.
pub(crate) fn row(table: &Table, headers: &Arc<[String]>, row: u32, bad_cell: Option<usize>) -> Row {
    let skipped = bad_cell.unwrap_or(0).saturating_sub(MOST_CELLS / 2).min(headers.len().saturating_sub(MOST_CELLS));
    let shortened = |cell: &str| match cell.floor_char_boundary(MOST_CELL_BYTES) {
        end if end < cell.len() => format!("{}…", &cell[..end]),
        _ => cell.to_owned(),
    };
    let cells = table.original_cells(row).skip(skipped).take(MOST_CELLS).map(shortened).collect();
    Row { headers: Arc::clone(headers), skipped, cells, marked: bad_cell.map(|cell| cell - skipped) }
}
