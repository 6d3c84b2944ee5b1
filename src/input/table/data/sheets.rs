//! Where in a workbook the cells of a table are.

use rust_xlsxwriter::utility::{column_number_to_name, quote_sheet_name};

/// The sheets and columns that a table was read from. It is empty unless the table is from a workbook.
#[derive(Debug, Clone, Default)]
pub(in crate::input::table) struct Sheets {
    /// For each sheet, the first row of the table that it holds, and its name.
    pub(super) starts: Vec<(u32, String)>,
    /// For each column of the table, its column in the sheet, counted from 0.
    pub(super) columns: Vec<u16>,
}

impl Sheets {
    /// `Loans!B5`, or `Loans!5:5` for a whole row, as Excel's Go To takes them.
    pub(in crate::input::table) fn address(sheet: &str, line: u64, column: Option<u16>) -> String {
        match column {
            Some(column) => format!("{}!{}{line}", quote_sheet_name(sheet), column_number_to_name(column)),
            None => format!("{}!{line}:{line}", quote_sheet_name(sheet)),
        }
    }

    pub(super) fn holding(&self, row: u32) -> Option<&str> {
        self.starts.iter().rfind(|&&(start, _)| start <= row).map(|(_, name)| name.as_str())
    }
}
