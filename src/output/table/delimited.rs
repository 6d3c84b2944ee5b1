//! Writes tables as delimited text.
//!
//! Data stays exact. In rejects and reports no cell comes out as something that a spreadsheet would run, and a reject
//! file reads back as its source did.

use std::fmt::Write as _;
use std::io::{self, Write};

use crate::input::table::Dialect;
use crate::input::table::feedback::guarded;

/// Adds a row of data to `out`, in UTF-8.
pub(super) fn encode_exact<'a>(cells: impl IntoIterator<Item = Option<&'a str>>, delimiter: u8, out: &mut Vec<u8>) {
    let start = out.len();
    for (index, cell) in cells.into_iter().map(Option::unwrap_or_default).enumerate() {
        if index > 0 {
            out.push(delimiter);
        }
        if has_any(cell, [delimiter, b'"', b'\r', b'\n']) || index == 0 && cell.starts_with('\u{FEFF}') {
            for text in cell.split('"') {
                out.push(b'"');
                out.extend_from_slice(text.as_bytes());
                out.push(b'"');
            }
        } else {
            out.extend_from_slice(cell.as_bytes());
        }
    }
    // An empty line would not be read as a row.
    out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
}

/// Whether the cell has any of these bytes. It has no early exit, so that the compiler can vectorize it.
fn has_any<const N: usize>(cell: &str, marks: [u8; N]) -> bool {
    cell.bytes().fold(false, |found, byte| marks.iter().fold(found, |found, &mark| found | (byte == mark)))
}

/// Writes rows with formulas guarded. Each row is one write, so `out` should be buffered.
pub(crate) struct RowWriter<W> {
    out: W,
    dialect: Dialect,
    line: String,
    bytes: Vec<u8>,
}

impl<W: Write> RowWriter<W> {
    /// For comma-separated UTF-8.
    pub(crate) fn new(out: W) -> Self {
        Self::with_dialect(out, Dialect::default())
    }

    pub(super) fn with_dialect(out: W, dialect: Dialect) -> Self {
        let line = if dialect.has_bom { "\u{FEFF}" } else { "" }.to_owned();
        Self { out, dialect, line, bytes: Vec::new() }
    }

    pub(crate) fn write_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for (index, cell) in cells.into_iter().enumerate() {
            if index > 0 {
                self.line.push(char::from(self.dialect.delimiter));
            }
            self.push_cell(&guarded(cell.as_ref()));
        }
        // An empty line would not be read as a row.
        self.line.push_str(if self.line.is_empty() { "\"\"\n" } else { "\n" });
        self.bytes.clear();
        self.dialect.charset.encode_text(&self.line, &mut self.bytes);
        self.line.clear();
        self.out.write_all(&self.bytes)
    }

    fn push_cell(&mut self, cell: &str) {
        let Dialect { delimiter, charset, .. } = self.dialect;
        // A spreadsheet may split on another delimiter than ours, and find a formula behind it.
        let hides_formula =
            || has_any(cell, *b",;\t") && cell.split([',', ';', '\t']).skip(1).any(|text| guarded(text) != text);
        let is_quoted =
            has_any(cell, [delimiter, b'"', b'\r', b'\n']) || cell.starts_with('\u{FEFF}') || hides_formula();
        let quote = if is_quoted { "\"" } else { "" };
        self.line.push_str(quote);
        for (index, text) in cell.split('"').enumerate() {
            self.line.push_str(if index == 0 { "" } else { "\"\"" });
            if charset.is_utf8() || text.is_ascii() {
                self.line.push_str(text);
                continue;
            }
            for character in text.chars() {
                if charset.has(character) {
                    self.line.push(character);
                } else {
                    _ = write!(self.line, "\\u{:04X}", u32::from(character));
                }
            }
        }
        self.line.push_str(quote);
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::charset::Charset;
    use crate::input::table::feedback::cells_for_reject_file;
    use crate::input::table::{DelimitedSettings, Table};
    use crate::output::{RejectRow, RejectTable, TableFormat, write_reject_tables};

    fn read(bytes: &[u8], settings: &DelimitedSettings) -> Table {
        crate::input::table::delimited::read(bytes, Path::new("t.csv"), settings).unwrap()
    }

    fn rejects(table: &Table, reasons: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        let row = |row| RejectRow {
            cells: cells_for_reject_file(table, row),
            line: table.line(row),
            reasons: vec![reasons.to_owned()],
            ..RejectRow::default()
        };
        let (header, rows) =
            (table.headers().iter().map(String::as_str).collect(), Box::new((0..table.len()).map(row)));
        let tables = vec![RejectTable {
            name: "t",
            header,
            dialect: table.dialect(),
            kind: crate::output::RowsKind::Rejected,
            rows,
        }];
        write_reject_tables(TableFormat::Csv, tables, [], &mut bytes).unwrap();
        bytes
    }

    fn rows(table: &Table) -> Vec<Vec<&str>> {
        (0..table.len()).map(|row| table.original_cells(row).collect()).collect()
    }

    fn rows_with_errors(table: &Table) -> Vec<u32> {
        (0..table.len()).filter(|&row| !table.row_errors_of(row).is_empty()).collect()
    }

    #[test]
    fn a_reject_file_keeps_the_dialect_and_spells_out_what_its_encoding_lacks() {
        let settings = DelimitedSettings { encoding: Charset::for_label("cp1252").ok(), ..Default::default() };
        let table = read(b"Title\nid;sum\n\nS\xF8;-1,5\n=A1;\"a;b\"\n", &settings);
        let expected = b"id;sum;_line;_reasons\nS\xF8;-1,5;4;not \\u5C71\n'=A1;\"a;b\";5;not \\u5C71\n";
        assert_eq!(rejects(&table, "not 山"), expected);
    }

    #[test]
    fn a_row_of_the_wrong_width_is_a_reject_until_it_is_fixed() {
        let settings = DelimitedSettings::default();
        let table = read(b"id,name,note\n1,Doe, Jo,\n2,x\n3,a,b\n", &settings);
        let written = String::from_utf8(rejects(&table, "r")).unwrap();
        assert_eq!(
            written,
            "id,name,note,_line,_reasons\n1,Doe, Jo[extra cell],2,r\n2,x,[missing cell],3,r\n3,a,b,4,r\n"
        );
        assert_eq!(rows_with_errors(&read(written.as_bytes(), &settings)), [0, 1]);

        let half_fixed =
            written.replace("x,[missing cell]", "[missing cell],x").replace("Doe, Jo[extra cell]", "[extra cell],");
        assert_eq!(rows_with_errors(&read(half_fixed.as_bytes(), &settings)), [0, 1]);

        let fixed =
            written.replace("Doe, Jo[extra cell]", "\"Doe, Jo\",").replace("[missing cell]", "") + "4,new,row\n";
        let table = read(fixed.as_bytes(), &settings);
        assert_eq!(rows(&table), [["1", "Doe, Jo", ""], ["2", "x", ""], ["3", "a", "b"], ["4", "new", "row"]]);
        assert_eq!(table.row_errors(), []);
    }

    #[test]
    fn a_report_row_holds_no_formula_whatever_it_is_split_on() {
        let mut bytes = Vec::new();
        RowWriter::new(&mut bytes).write_row(["@x", "a;=1", "-3", "é"]).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "'@x,\"a;=1\",-3,é\n");
    }

    proptest! {
        #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_reject_file_reads_back_as_its_source_did(
            cells in prop::collection::vec(prop::collection::vec("[-=+@'\",;|~\t\r\n a1é€]{0,5}", 2..5), 1..6),
            delimiter in prop::sample::select(&b",;\t|~"[..]),
            (label, bom) in prop::sample::select(&[("utf-8", ""), ("utf-8", "\u{FEFF}"), ("utf-16be", "\u{FEFF}"), ("cp1252", "")][..]),
            reasons in "[=\",;\n a山]{0,6}",
        ) {
            let line = |cells: &Vec<String>| {
                let quoted: Vec<String> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
                quoted.join(&char::from(delimiter).to_string()) + "\r\n"
            };
            let header = ["id", "=b", "c"].map(str::to_owned).to_vec();
            let text: String = [&header].into_iter().chain(&cells).map(line).collect();
            let (charset, mut bytes) = (Charset::for_label(label).unwrap(), Vec::new());
            charset.encode_text(&format!("{bom}{text}"), &mut bytes);
            let settings = DelimitedSettings { delimiter: Some(delimiter), encoding: Some(charset), expected: header.clone(), ..Default::default() };
            let source = read(&bytes, &settings);

            let back = read(&rejects(&source, &reasons), &DelimitedSettings { encoding: Some(charset), ..Default::default() });
            prop_assert_eq!(back.headers(), header);
            prop_assert_eq!(back.dialect(), source.dialect());
            prop_assert_eq!(rows(&back), rows(&source));
            for (row, cells) in (0..).zip(rows(&back)) {
                prop_assert!(cells.len() == 3 || rows_with_errors(&back).contains(&row));
            }
        }
    }
}
