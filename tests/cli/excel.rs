//! Workbooks as sources.

mod formats;
mod hidden_rows;
mod open_document;

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use crate::work::Work;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a str),
    Number(f64),
    /// A number and its format.
    Shown(f64, &'a str),
    Bool(bool),
    /// A formula and its saved result.
    Computed(&'a str, &'a str),
}
use Cell::*;

pub fn sheet(name: &str, rows: &[&[Cell]]) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap();
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(*cells) {
            match *cell {
                Text(text) => sheet.write(row, column, text),
                Number(number) => sheet.write(row, column, number),
                Shown(number, code) => {
                    sheet.write_with_format(row, column, number, &Format::new().set_num_format(code))
                }
                Bool(value) => sheet.write(row, column, value),
                Computed(formula, result) => sheet.write(row, column, Formula::new(formula).set_result(result)),
            }
            .unwrap();
        }
    }
    sheet
}

pub fn workbook(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut book = Workbook::new();
    sheets.into_iter().for_each(|sheet| book.push_worksheet(sheet));
    book.save_to_buffer().unwrap()
}

/// The workbook with one of its parts edited, for what the library does not write.
fn with_part(book: &[u8], name: &str, edit: impl Fn(String) -> String) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(book)).unwrap();
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let (mut part, mut text) = (archive.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut text).unwrap();
        let own = part.name().unwrap();
        writer.start_file(&*own, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(if own == name { edit(text) } else { text }.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A flow over the source `t`, whose output has a `<r>` with `text` for each row.
pub fn flow(source: &str, text: &str) -> String {
    format!(
        "sources:\n  t: {source}\ntemplate: |\n  <all xmlns:g=\"urn:xmlgate\"><r g:each=\"$t\">{text}</r></all>\n\
         output: {{valid: out.xml}}\n"
    )
}

/// The text of each `<r>` that was written.
pub fn records(work: &Work) -> Vec<String> {
    let xml = work.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let records = document.descendants().filter(|node| node.has_tag_name("r"));
    records.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}

fn work_on(book: Vec<u8>, source: &str, text: &str) -> Work {
    let work = Work::new();
    work.write("b.xlsx", book).write("f.yaml", flow(source, text));
    work
}

#[test]
fn a_sheet_without_a_header_is_named_from_column_a_on() {
    let book = workbook([sheet("S", &[&[Text("a"), Text("x"), Number(1.5)], &[Text("b"), Text(""), Number(2.0)]])]);
    let work = work_on(book.clone(), "{file: b.xlsx, header: [id, '', amount]}", "{id}={amount}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["a=1.5", "b=2"]);
    let stderr =
        work_on(book, "{file: b.xlsx, header: [id, amount]}", "{id}={amount}").run("run f.yaml").exits(2).stderr;
    assert!(stderr.starts_with("error: b.xlsx:1: S!C1 is filled, but `header` names only 2 columns"), "{stderr}");
}

#[test]
fn stored_values_come_out_in_the_spelling_of_xml() {
    let rows: &[&[Cell]] = &[
        &[Text("Loans by branch")],
        &[],
        &[Text(""), Text("What"), Text("Value")],
        &[Text(""), Text("date"), Shown(46056.0, "dd/mm/yyyy")],
        &[Text(""), Text("moment"), Shown(46056.75, "dd/mm/yyyy hh:mm")],
        &[Text(""), Text("time"), Shown(0.75, "h:mm AM/PM")],
        &[Text(""), Text("code"), Shown(731.0, "00000")],
        &[Text(""), Text("share"), Shown(0.21, "0%")],
        &[Text(""), Text("sum"), Number(0.1 + 0.2)],
        &[Text(""), Text("small"), Number(1e-7)],
        &[Text(""), Text("flag"), Bool(true)],
        &[Text(""), Text("result"), Computed("1+2", "3")],
        &[Text(""), Text("text"), Text(" 7E10 ")],
    ];
    let mut loans = sheet("Loans", rows);
    loans.set_column_hidden(1).unwrap();
    let work = work_on(workbook([loans]), "b.xlsx", "{what}={value}");
    work.run("run f.yaml").exits(0);
    let expected = "date=2026-02-03|moment=2026-02-03T18:00:00|time=18:00:00|code=00731|share=0.21|sum=0.3|\
                    small=0.0000001|flag=true|result=3|text= 7E10 ";
    assert_eq!(records(&work).join("|"), expected);
}

#[test]
fn the_spelling_of_a_column_holds_for_its_text_cells_only() {
    let rows: &[&[Cell]] = &[
        &[Text("sum"), Text("day"), Text("at")],
        &[Number(1.234), Shown(46056.0, "d.m.yy h:mm"), Shown(46056.0, "d.m.yy")],
        &[Text("1.234"), Text("04.02.2026"), Text("2026-02-04T10:00:00")],
    ];
    let source = r#"{file: b.xlsx, columns: {sum: {thousands: "."}, day: {format: "%d.%m.%Y"}, at: datetime}}"#;
    let work = work_on(workbook([sheet("S", rows)]), source, "{sum} {day} {at}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["1.234 2026-02-03 2026-02-03T00:00:00", "1234 2026-02-04 2026-02-04T10:00:00"]);
}

#[test]
fn a_cell_with_no_usable_value_rejects_its_row_only_where_it_is_read() {
    let rows: &[&[Cell]] = &[
        &[Text(""), Text("id"), Text("unread")],
        &[Text(""), Text("fine"), Computed("1/0", "#DIV/0!")],
        &[Text(""), Computed("NA()", "#N/A")],
        &[Text(""), Number(9.00000000000001e17)],
        &[Text(""), Computed("B2&B3", "")],
        &[Text(""), Shown(60.0, "yyyy-mm-dd")],
    ];
    let work = work_on(workbook([sheet("My loans", rows)]), "b.xlsx", "{id}");
    let run = work.run("run f.yaml --format json").exits(1);
    assert_eq!(records(&work), ["fine"]);
    assert_eq!(
        run.findings(&["cell", "line", "column", "rule", "message"]),
        [
            r##"'My loans'!B3 3 2 source id is "#N/A", which is an Excel error; fix the cell's formula"##,
            "'My loans'!B4 4 2 source id is \"900000000000001000\", which is a number of over 15 digits, and Excel \
             keeps only 15; format the cell as text and retype it",
            r#"'My loans'!B5 5 2 source id is "=B2&B3", which is a formula with no saved result; open and save it in Excel"#,
            r#"'My loans'!B6 6 2 source id is "60", which is formatted as a date but is no real date"#,
        ]
    );
}

#[test]
fn two_error_cells_do_not_join() {
    let rows: &[&[Cell]] = &[&[Text("key")], &[Computed("NA()", "#N/A")], &[Number(7.0)]];
    let work = Work::new();
    work.write("b.xlsx", workbook([sheet("T", rows), sheet("Lines", rows)]));
    work.write("f.yaml", flow("b.xlsx\n  lines: {file: b.xlsx, parent: t, key: key}", "{count($lines)}"));
    let run = work.run("run f.yaml --format json").exits(1);
    assert_eq!(run.findings(&["cell", "rule"]), ["T!A2 source", "Lines!A2 source"]);
    assert_eq!(run.counts(), [[2, 1, 1, 0], [2, 1, 1, 0]]);
}

#[test]
fn a_merged_name_holds_for_its_rows_but_a_merged_number_is_not_counted_twice() {
    let rows: &[&[Cell]] = &[
        &[],
        &[Text(""), Text("city"), Text("sum")],
        &[Text(""), Text("Oslo")],
        &[Text(""), Text("Bergen")],
        &[Text(""), Text("Bodø"), Number(2.0)],
    ];
    let (mut merged, plain) = (sheet("S", rows), Format::new());
    merged.merge_range(0, 0, 1, 0, "country", &plain).unwrap().merge_range(0, 1, 0, 2, "Sales", &plain).unwrap();
    merged.merge_range(2, 0, 4, 0, "NO", &plain).unwrap().merge_range(2, 2, 3, 2, "", &plain).unwrap();
    merged.write(2, 2, 5).unwrap();
    let work = work_on(workbook([merged]), "b.xlsx", "{country} {city} {sum}");
    assert_eq!(work.run("run f.yaml --format json").exits(1).findings(&["cell"]), ["S!C4"]);
    assert_eq!(records(&work), ["NO Oslo 5", "NO Bodø 2"]);
}

#[test]
fn the_sheet_is_the_one_asked_for_or_named_after_the_source_or_the_only_one() {
    let named = |name: &str| sheet(name, &[&[Text("id")], &[Text(name)]]);
    let mut hidden = named("Old");
    hidden.set_hidden(true);
    for (sheets, source, read) in [
        (vec![named("T"), named("Loans")], "{file: b.xlsx, sheet: loans}", "Loans"),
        (vec![named("Loans"), named("T")], "b.xlsx", "T"),
        (vec![sheet("Empty", &[]), named("Loans"), hidden], "b.xlsx", "Loans"),
    ] {
        let work = work_on(workbook(sheets), source, "{id}");
        work.run("run f.yaml").exits(0);
        assert_eq!(records(&work), [read]);
    }
    let refusal =
        |source| work_on(workbook([named("Loans"), named("Notes")]), source, "{id}").run("run f.yaml").exits(2).stderr;
    assert_eq!(
        refusal("b.xlsx"),
        "error: b.xlsx: several sheets have cells, and none is named t (the workbook has \"Loans\", \"Notes\"); \
         say which with the `sheet` key\n"
    );
    assert_eq!(
        refusal("{file: b.xlsx, sheet: Laons}"),
        "error: b.xlsx: there is no sheet \"Laons\" (the workbook has \"Loans\", \"Notes\"); did you mean \"Loans\"?\n"
    );
}

#[test]
fn a_stray_cell_far_away_is_named_and_passed_over() {
    let mut stray = sheet("S", &[&[Text("id")], &[Text("a")]]);
    stray.write(1_048_575, 16_383, "oops").unwrap();
    let work = work_on(workbook([stray]), "b.xlsx", "{id}");
    let run = work.run("run f.yaml --format json").exits(0);
    assert_eq!(run.counts(), [[1, 1, 0, 0]]);
    assert_eq!(run.json()["remarks"][0], "b.xlsx: passed over 1 cell under no header, from S!XFD1048576 on");
}

#[test]
fn a_file_that_is_no_readable_workbook_gets_its_cause_named() {
    let archive = |name: &str| {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(b"<a/>").unwrap();
        writer.finish().unwrap().into_inner()
    };
    let compound = |stream: &str| {
        b"\xD0\xCF\x11\xE0".iter().copied().chain(stream.encode_utf16().flat_map(u16::to_le_bytes)).collect::<Vec<_>>()
    };
    let sound = workbook([sheet("S", &[&[Text("id")], &[Text("a")]])]);
    // The directory at an archive's end says how large each part unpacks.
    let mut bomb = sound.clone();
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&4_000_000_000_u32.to_le_bytes());
    for (bytes, cause) in [
        (Vec::new(), "the file is empty"),
        (b"id\na\n".to_vec(), "this is no workbook"),
        (b"<html><table>".to_vec(), "this is HTML or XML"),
        (compound("Workbook"), "the workbook is damaged or cut short"),
        (b"\x09\x04\x06\x00\x00\x00".to_vec(), "this is a workbook of Excel 95 or before"),
        (compound("EncryptedPackage"), "the workbook is encrypted"),
        (archive("xl/workbook.bin"), "this is a binary workbook"),
        (archive("content.xml"), "the workbook is damaged or cut short"),
        (archive("notes.txt"), "this is a zip archive with no workbook"),
        (sound[..sound.len() / 2].to_vec(), "the workbook is damaged or cut short"),
        (bomb, "the workbook unpacks to more than 256 MiB"),
    ] {
        let stderr = work_on(bytes, "b.xlsx", "{id}").run("run f.yaml").exits(2).stderr;
        assert!(stderr.starts_with(&format!("error: b.xlsx: {cause}")), "{stderr}");
    }
    let work = work_on(Vec::new(), "b.xlsx", "{id}");
    work.write("b.xlsm", &sound).write("b.csv", &sound).run("run f.yaml --source t=b.xlsm").exits(0);
    assert!(work.run("run f.yaml --source t=b.csv").exits(2).stderr.contains("is a ZIP archive or a workbook"));
}
