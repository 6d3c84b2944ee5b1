//! Where a report says that a finding is. The page, the Markdown and the workbook all have the same words.

use serde_json::Value;

use super::{texts_in, with_rows};
use crate::excel::Cell::Text;
use crate::excel::{sheet, workbook};
use crate::excel_rejects::sheets_of;
use crate::gate::with_files;
use crate::work::Work;

/// The place of each finding, once it is seen to be the same in each report.
#[track_caller]
fn places(work: &Work, arguments: &str) -> Vec<String> {
    work.run(&format!("{arguments} --report r.html --report r.md --report r.xlsx")).exits(1);
    let data: Value = serde_json::from_str(&texts_in(work, r#"id="data">(.*)</script>"#)[0]).unwrap();
    let findings = data["findings"].as_array().unwrap();
    let places: Vec<String> = findings.iter().map(|finding| finding[4].as_str().unwrap().to_owned()).collect();
    let in_workbook: Vec<String> = sheets_of(work, "r.xlsx")[0].1[1..].iter().map(|row| row[11].to_string()).collect();
    assert_eq!(in_workbook, places);
    let markdown = work.read("r.md");
    for place in &places {
        let as_logged = place.replace("line ", ":").replace(", column ", ":");
        assert!(
            markdown.contains(&format!(", {place} |")) || markdown.contains(&format!("{as_logged} |")),
            "{markdown}"
        );
    }
    places
}

fn with_source(source: &str) -> Work {
    let work = with_rows("", "");
    work.write("flow.yaml", work.read("flow.yaml").replace("s.csv", source));
    work
}

#[test]
fn a_row_is_counted_as_a_spreadsheet_does_and_machines_keep_the_line() {
    let work = with_rows("", "");
    work.write("s.csv", "\"Export of\nMarch\"\n\nid,n,note\na,x,\nb,1,\"\n\n\"\n\nc,y,\"\r\n\"\nd,z,\n");
    assert_eq!(places(&work, "run flow.yaml"), ["row 4, column n", "row 7, column n", "row 8, column n"]);
    let example = r#"<span>(<code>x.*?)</span>"#;
    assert_eq!(texts_in(&work, example), ["x in s.csv, row 4, column n"]);
    let run = work.run("run flow.yaml --format json --report r.csv --rejects bad.csv");
    assert_eq!(run.findings(&["line", "row", "column"]), ["5 4 2", "10 7 2", "12 8 2"]);
    assert!(work.read("r.csv").contains("\nerror,number,s.csv,10,2,"));

    assert_eq!(places(&work, "run flow.yaml --source s=bad.csv").last().unwrap(), "row 4, column n");
    work.write("more.csv", "sep=;\nnote;id;n\n;e;x\n");
    assert_eq!(
        places(&work, "run flow.yaml --source s=s.csv --source s=more.csv")[2..],
        ["row 8, column n", "row 2, column n"]
    );
}

#[test]
fn a_column_has_the_name_that_stands_above_it() {
    let work = with_source("{file: s.csv, columns: {n: {value: \"upper-case(Sum)\"}}}");
    work.write("s.csv", "id,Sum,note\na,x,\n");
    assert_eq!(places(&work, "run flow.yaml"), ["row 2, column Sum"]);
}

#[test]
fn a_workbook_has_its_sheet_and_cell() {
    let work = with_source("b.xlsx");
    let rows: &[&[_]] = &[&[Text("Export")], &[], &[Text("id"), Text("n"), Text("note")], &[Text("a\nb"), Text("x")]];
    work.write("b.xlsx", workbook([sheet("Ann's orders", rows)]));
    assert_eq!(places(&work, "run flow.yaml"), ["sheet Ann's orders, row 4, column n (cell B4)"]);
}

#[test]
#[cfg(feature = "sqlite")]
fn a_row_of_a_database_has_its_key_unless_that_is_redacted() {
    let work = with_source("{db: 'sqlite:x.db', table: t}");
    let rows = "create table t (id, part, n, note, primary key (id, part)); insert into t values ('A-7', 2, 'x', '')";
    rusqlite::Connection::open(work.path("x.db")).unwrap().execute_batch(rows).unwrap();
    assert_eq!(places(&work, "run flow.yaml"), ["row id=A-7 part=2, column n"]);
    assert_eq!(places(&work, "run flow.yaml --redact"), ["row 1, column n"]);
}

#[test]
fn a_text_that_no_spreadsheet_opens_keeps_its_lines() {
    let work = with_source("s.jsonl");
    work.write("s.jsonl", "\n{\"id\": 1, \"n\": \"x\", \"note\": \"\"}\n");
    assert_eq!(places(&work, "run flow.yaml"), ["line 2, field n"]);
    let work = with_source("{file: s.xml, record: o}");
    work.write("s.xml", "<r>\n<o id='1'>\n  <n>x</n><note/></o></r>");
    assert_eq!(places(&work, "run flow.yaml"), ["line 3, column 3"]);
    let work = with_files(&[("a.xml", "<r>\n  <v>x</v></r>"), ("t.csv", "id,xml\n1,\"<r>\n<v>1</v></r>\"\n2,<r/>\n")]);
    assert_eq!(places(&work, "check a.xml --xsd n.xsd"), ["line 2, column 3"]);
    assert_eq!(places(&work, "check t.csv --column xml --xsd n.xsd"), ["row 3, column xml"]);
}
