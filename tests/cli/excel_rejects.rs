//! Rejects and findings as workbooks and JSON Lines, and feeding rejects back.

use calamine::{Data, Reader, Xlsx};

use crate::excel::Cell::{self, *};
use crate::excel::{flow, records, sheet, workbook};
use crate::work::Work;

const HOSTILE: [&str; 10] = [
    "=HYPERLINK(\"x\")",
    "'=1",
    "<b>&amp;</b>",
    "a-->b",
    "%0A",
    "_x0041_",
    "_x0041\r",
    "\u{1b}[31m\0\u{FFFF}",
    " two\r\nlines\t",
    "@a\u{85}\u{2028}",
];

/// Each sheet's name and cells. None of them is a formula.
pub fn sheets_of(work: &Work, name: &str) -> Vec<(String, Vec<Vec<Data>>)> {
    let mut book: Xlsx<_> = calamine::open_workbook(work.path(name)).unwrap();
    for name in book.sheet_names() {
        assert!(book.worksheet_formula(&name).unwrap().is_empty());
    }
    book.worksheets().into_iter().map(|(name, cells)| (name, cells.rows().map(<[_]>::to_vec).collect())).collect()
}

fn texts(row: &[Data]) -> Vec<String> {
    row.iter().map(Data::to_string).collect()
}

/// Saves the workbook anew, with `after` typed into each cell that starts with `before`.
pub fn retype(work: &Work, name: &str, before: &str, after: &str) {
    let sheets = sheets_of(work, name);
    let sheets = sheets.iter().map(|(name, rows)| {
        let rows: Vec<Vec<Cell>> =
            rows.iter().map(|row| row.iter().map(|data| retyped(data, before, after)).collect()).collect();
        sheet(name, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
    });
    work.write(name, workbook(sheets));
}

fn retyped<'a>(data: &'a Data, before: &str, after: &'a str) -> Cell<'a> {
    match data {
        Data::String(text) => Text(if text.starts_with(before) { after } else { text }),
        Data::Float(number) => Number(*number),
        _ => Text(""),
    }
}

#[test]
fn a_fixed_workbook_gives_the_missing_records() {
    let work = Work::new();
    let loans: &[&[Cell]] = &[&[Text("id")], &[Shown(730.0, "00000")], &[Shown(731.0, "00000")]];
    work.write("b.xlsx", workbook([sheet("Notes", &[&[Text("n")]]), sheet("Loans", loans)]));
    work.write("lines.csv", "id,sum\n00730,1\n00731,2\n00731,three\n");
    let sources =
        "{file: b.xlsx, sheet: Loans}\n  lines: {file: lines.csv, parent: t, key: id, columns: {sum: decimal}}";
    work.write("f.yaml", flow(sources, "{id} {sum($lines/sum)}"));
    work.run("run f.yaml --rejects r.xlsx").exits(1);
    assert_eq!(records(&work), ["00730 1"]);

    let reason = r#"sum is "three", which is not a number"#;
    let sheets = sheets_of(&work, "r.xlsx");
    assert_eq!(sheets.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["Summary", "t", "lines"]);
    assert_eq!(texts(sheets[0].1.last().unwrap()), ["lines.csv", "1", "sum", "source", "line 4", reason]);
    assert_eq!(texts(&sheets[1].1[1]), ["00731", "3", &format!("lines.csv:4: {reason}")]);
    assert_eq!(texts(&sheets[2].1[0]), ["id", "sum", "_line", "_reasons"]);
    assert_eq!(texts(&sheets[2].1[2]), ["00731", "three", "4", reason]);

    work.shell("mv out.xml sent.xml").exits(0);
    let again = "run f.yaml --source t=r.xlsx --source lines=r.xlsx --format json";
    assert_eq!(work.run(again).exits(1).findings(&["cell"]), ["lines!B3"]);
    retype(&work, "r.xlsx", "three", "3");
    assert_eq!(work.run(again).exits(0).counts(), [[1, 1, 0, 0], [2, 2, 0, 0]]);
    assert_eq!(records(&work), ["00731 5"]);
}

#[test]
fn stored_values_feed_back_unchanged_and_an_error_cell_stays_a_reject_until_it_is_retyped() {
    let rows: &[&[Cell]] = &[
        &[Text("id"), Text("sum"), Text("rate"), Text("day")],
        &[Computed("NA()", "#N/A"), Number(1.234), Number(1.234), Shown(46056.0, "d.m.yy")],
        &[Computed("NA()", "#N/A"), Text("1.234"), Text("0.5"), Text("2026-04-02")],
    ];
    let source = r#"{file: b.xlsx, columns: {sum: {thousands: "."}, rate: decimal, day: {format: "%Y-%d-%m"}}}"#;
    let work = Work::new();
    work.write("b.xlsx", workbook([sheet("S", rows)])).write("f.yaml", flow(source, "{id} {sum} {rate} {day}"));
    for name in ["r.xlsx", "r.csv", "r.jsonl"] {
        work.run(&format!("run f.yaml --rejects {name}")).exits(1);
        work.shell("rm -f out.xml");
        let again = format!("run f.yaml --source t={name} --format json");
        assert_eq!(work.run(&again).exits(1).counts(), [[2, 0, 2, 0]], "{name}");
        match name {
            "r.xlsx" => retype(&work, name, "#N/A", "a"),
            _ => _ = work.write(name, work.read(name).replace("#N/A [retype this cell]", "a")),
        }
        work.run(&again).exits(0);
        assert_eq!(records(&work), ["a 1.234 1.234 2026-02-03", "a 1234 0.5 2026-02-04"], "{name}");
    }
}

#[test]
fn a_point_that_grouped_thousands_is_never_fed_back_as_a_decimal_point() {
    let work = Work::new();
    work.write("f.yaml", flow("{file: t.csv, columns: {day: date, sum: decimal}}", "{sum}"));
    for name in ["r.xlsx", "r.jsonl"] {
        let (first, again) = (format!("run f.yaml --rejects {name}"), format!("run f.yaml --source t={name}"));
        work.write("t.csv", "day;sum\nnever;1.234\n2026-02-03;2.345,50\n").run(&first).exits(1);
        assert!(work.run(&again).exits(2).stderr.contains("a number with decimals or one with thousands"));
        work.write("t.csv", "day,sum\nnever,1.234\n").run(&first).exits(1);
        assert_eq!(work.run(&format!("{again} --format json")).exits(1).findings(&["field"]), ["day"]);
    }
}

fn hostile_work() -> Work {
    let lines = HOSTILE.map(|value| serde_json::json!({ "value": value }).to_string() + "\n");
    let work = Work::new();
    work.write("t.jsonl", lines.concat()).write("f.yaml", flow("{file: t.jsonl, columns: {value: date}}", "{value}"));
    work
}

#[test]
fn hostile_data_stays_text_through_every_reject_format_and_back() {
    let work = hostile_work();
    for name in ["r.xlsx", "r.jsonl", "r.csv", "r.tsv"] {
        work.run(&format!("run f.yaml --rejects {name}")).exits(1);
        let back = work.run(&format!("run f.yaml --source t={name} --format json")).exits(1);
        assert_eq!(back.findings(&["value"]), HOSTILE, "{name}");
    }
    assert_eq!(sheets_of(&work, "r.xlsx")[1].1[1..].iter().map(|row| row[0].to_string()).collect::<Vec<_>>(), HOSTILE);
    assert!(!work.read("r.jsonl").contains(['\u{1b}', '\r', '\u{85}', '\u{2028}']));
}

#[test]
fn hostile_data_stays_text_in_the_tables_of_findings() {
    let work = hostile_work();
    work.run("run f.yaml --report f.xlsx --report f.csv").exits(1);
    let sheets = sheets_of(&work, "f.xlsx");
    let header = "severity,rule,file,line,column,cell,field,record,path,value,message,place";
    assert_eq!(texts(&sheets[0].1[0]).join(","), header);
    assert_eq!(sheets[0].1[1..].iter().map(|row| row[9].to_string()).collect::<Vec<_>>(), HOSTILE);
    assert_eq!(texts(&sheets[1].1[1]), ["t.jsonl", "10", "0", "10", "0", "FAILED"]);

    let rows = csv::Reader::from_path(work.path("f.csv")).unwrap().into_records();
    let values: Vec<String> = rows.map(|row| row.unwrap()[9].to_owned()).collect();
    let guarded = |value: &str| if value.starts_with(['=', '\'', '@']) { format!("'{value}") } else { value.into() };
    assert_eq!(values, HOSTILE.map(guarded));
}

#[test]
fn the_same_input_gives_the_same_workbooks() {
    let work = hostile_work();
    work.run("run f.yaml --rejects r.xlsx --report f.xlsx --jobs 1").exits(1);
    let first = work.files();
    // A workbook's clock counts seconds.
    work.shell("sleep 1; xmlgate run f.yaml --rejects r.xlsx --report f.xlsx --jobs 3").exits(1);
    assert!(work.files() == first);
}

#[test]
fn a_value_too_long_for_a_cell_does_not_feed_back_cut() {
    let work = Work::new();
    work.write("t.csv", format!("day,note\nnever,{}\n", "é".repeat(40_000)));
    work.write("f.yaml", flow("{file: t.csv, columns: {day: date}}", "{note}"));
    work.run("run f.yaml --rejects r.xlsx").exits(1);
    retype(&work, "r.xlsx", "never", "2026-02-03");
    assert_eq!(work.run("run f.yaml --source t=r.xlsx --format json").exits(1).findings(&["cell"]), ["t!B2"]);
}

#[test]
fn the_rejects_of_xml_files_go_to_a_workbook_too() {
    let work = Work::new();
    work.write("a.xml", "<a>\n<b id='007'><n>1</n></b>\n<b id='008'><n>=2</n></b>\n</a>");
    work.write("rules.yaml", "record: /a/b\nrules: [{field: n, type: integer}]");
    work.run("check a.xml --rules rules.yaml --rejects r.xlsx").exits(1);
    assert_eq!(texts(&sheets_of(&work, "r.xlsx")[1].1[1])[..3], ["008", "=2", "3"]);
    let advice = |name| sheets_of(&work, name)[0].1[3][0].to_string();
    assert!(advice("r.xlsx").starts_with("Fix the XML file"));
    work.write("t.csv", "day\nnever\n").write("f.yaml", flow("{file: t.csv, columns: {day: date}}", "{day}"));
    work.run("run f.yaml --rejects rows.xlsx").exits(1);
    assert!(advice("rows.xlsx").starts_with("Fix the cells"));
}

#[test]
fn the_row_of_a_lookup_that_spoils_every_record_is_in_the_workbook() {
    let work = Work::new();
    work.write("t.csv", "id,payer\na,P\nb,P\n").write("payers.csv", "code,account\nO,1\nP,none\n");
    work.write("rules.yaml", "rules: [{field: ., type: integer}]");
    let sources = "t.csv\n  payers: {file: payers.csv, lookup: t, key: {code: payer}}";
    work.write("f.yaml", flow(sources, "{$payers/account}") + "rules: rules.yaml");
    let counts = work.run("run f.yaml --rejects r.xlsx --format json").exits(1).counts();
    assert_eq!(counts, [[2, 0, 2, 0], [2, 0, 0, 2]]);
    let sheets = sheets_of(&work, "r.xlsx");
    assert_eq!(sheets.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["Summary", "t", "payers"]);
    let reasons = "account is \"none\", which is not a whole number\n\
                   this row is looked up, so fix it in payers.csv itself, and do not feed this sheet back";
    assert_eq!(sheets[2].1[1..].iter().map(|row| texts(row)).collect::<Vec<_>>(), [["P", "none", "3", reasons]]);

    work.write("payers.csv", "code,account\nO,1\nP,2\n").run("run f.yaml --source t=r.xlsx").exits(0);
    assert_eq!(records(&work), ["2", "2"]);
}

#[test]
fn the_rows_of_a_lookup_that_share_a_key_are_in_the_workbook() {
    let work = Work::new();
    work.write("t.csv", "id,payer\na,P\n").write("payers.csv", "code,account\nP,1\nO,2\nO,3\nP,4\n");
    let sources = "t.csv\n  payers: {file: payers.csv, lookup: t, key: {code: payer}}";
    work.write("f.yaml", flow(sources, "{$payers/account}")).run("run f.yaml --rejects r.xlsx").exits(1);
    let reasons = "another row has the same key; keep one\n\
                   this row is looked up, so fix it in payers.csv itself, and do not feed this sheet back";
    let rows: Vec<_> = sheets_of(&work, "r.xlsx")[2].1[1..].iter().map(|row| texts(row)).collect();
    assert_eq!(rows, [["P", "1", "2", reasons], ["P", "4", "5", reasons]]);
}

#[test]
fn a_lookup_that_the_document_lists_is_shown_but_not_fed_back() {
    let work = Work::new();
    work.write("t.csv", "id,payer\na,P\n").write("payers.csv", "code,account\nO,1\nP,none\n");
    work.write("rules.yaml", "record: /all/r\nrules: [{context: /all, field: p, type: integer}]");
    let sources = "t.csv\n  payers: {file: payers.csv, lookup: t, key: {code: payer}}";
    let listing = flow(sources, "{id}").replace("<r ", "<p g:each=\"$payers\">{account}</p><r ");
    work.write("f.yaml", listing + "rules: rules.yaml").run("run f.yaml --rejects r.xlsx").exits(1);
    assert_eq!(texts(&sheets_of(&work, "r.xlsx")[2].1[1])[..3], ["P", "none", "3"]);

    retype(&work, "r.xlsx", "none", "2");
    let refusal = work.run("run f.yaml --source t=r.xlsx --source payers=r.xlsx").exits(2).stderr;
    assert_eq!(
        refusal,
        "error: r.xlsx: the document lists every row of payers, and its rejects are only some of them; fix those rows \
         in the table itself, and leave out --source payers\n"
    );
}
