use std::fs;

use super::*;
use crate::input::table::{DelimitedSettings, SheetChoice, Table};
use crate::output::Staging;

fn write(path: &Path, rows: &[[Option<&str>; 2]]) -> Result<(), Error> {
    let staging = Staging::new(Default::default(), Default::default());
    let mut writer = TableWriter::new(&staging, path, TableFormat::of(path).unwrap(), &["id", "note"], &[])?;
    let (encoder, mut bytes) = (RowEncoder::new(TableFormat::of(path).unwrap(), &["id", "note"]), Vec::new());
    writer.write_row(rows[0])?;
    rows[1..].iter().for_each(|&row| encoder.encode(row, &mut bytes));
    writer.append(&bytes)?;
    writer.finish()?;
    staging.commit().map(drop)
}

#[test]
fn data_is_exact_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let rows = [[Some("007"), None], [Some("=1"), Some("a,\"b\"\n")]];
    for (name, text) in [
        ("t.csv", Some("id,note\n007,\n=1,\"a,\"\"b\"\"\n\"\n")),
        ("t.tsv", Some("id\tnote\n007\t\n=1\t\"a,\"\"b\"\"\n\"\n")),
        ("t.jsonl", Some("{\"id\":\"007\",\"note\":null}\n{\"id\":\"=1\",\"note\":\"a,\\\"b\\\"\\n\"}\n")),
        ("t.xlsx", None),
    ] {
        let path = folder.path().join(name);
        write(&path, &rows).unwrap();
        assert_eq!(fs::read_to_string(&path).ok().as_deref(), text);
        let table = Table::read(&path, &DelimitedSettings::default()).unwrap();
        let cells: Vec<&str> = (0..table.len()).flat_map(|row| table.original_cells(row)).collect();
        assert_eq!(cells, ["007", "", "=1", "a,\"b\"\n"], "{name}");
    }
}

#[test]
fn a_value_that_no_cell_holds_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (longest, too_long) = ("é".repeat(32_767), "😀".repeat(16_384));
    let error = write(&folder.path().join("t.xlsx"), &[[None, Some(&longest)], [None, Some(&too_long)]]).unwrap_err();
    assert!(error.to_string().contains("\"note\" in data row 2 has 32768 characters"), "{error}");
}

#[test]
fn rejects_past_the_last_row_go_on_in_other_sheets_and_all_feed_back() {
    for name in ["orders", "a_source_with_a_name_that_no_sheet_can_have", "summary"] {
        let row = |line: u64| RejectRow { cells: vec![format!("{line:03}").into()], line, ..RejectRow::default() };
        let table = |name| RejectTable {
            name,
            header: vec!["id"],
            dialect: None,
            kind: crate::output::RowsKind::Rejected,
            rows: Box::new((0..16).map(row)),
        };
        let mut file = tempfile::Builder::new().suffix(".xlsx").tempfile().unwrap();
        write_reject_tables(TableFormat::Xlsx, vec![table("other"), table(name)], [], &mut file).unwrap();

        let choice = SheetChoice { sheet: Some("Original"), source: Some(name) };
        let back = Table::read_sheet(file.path(), &DelimitedSettings::default(), choice).unwrap();
        assert_eq!(back.headers(), ["id"]);
        assert!((0..back.len()).map(|row| back.cell(row, 0)).eq((0..16).map(|id| format!("{id:03}"))));
        assert!(back.address(15, Some(1)).unwrap().ends_with(" (continued 3)'!A3"));
    }
}
