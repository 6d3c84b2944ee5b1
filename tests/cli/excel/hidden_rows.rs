//! Rows that are hidden or filtered out, and rows that repeat the header.

use rust_xlsxwriter::{FilterCondition, Worksheet};

use super::Cell::*;
use super::{flow, records, sheet, with_part, work_on, workbook};

fn loans() -> Worksheet {
    let rows: &[&[_]] = &[
        &[Text("Loans by branch")],
        &[Text("id"), Text("state"), Text("doc")],
        &[Text("a"), Text("open"), Text("<a/>")],
        &[Text("b"), Text("paid"), Text("<b")],
        &[],
        &[Text("c"), Text("open"), Text("<c/>")],
    ];
    sheet("My loans", rows)
}

fn filtered() -> Vec<u8> {
    let mut sheet = loans();
    sheet.autofilter(1, 0, 5, 2).unwrap().filter_column(1, &FilterCondition::new().add_list_filter("open")).unwrap();
    workbook([sheet])
}

const REFUSAL: &str = "error: b.xlsx:4: the table has 1 hidden row, from 'My loans'!4:4 on, as a filter may leave them; \
                       say with `hidden: read` or `hidden: skip` whether they count, or show all rows and save the \
                       workbook\n";

#[test]
fn a_hidden_row_ends_the_run_until_the_flow_decides() {
    let edited = |to: &'static str| {
        with_part(&workbook([loans()]), "xl/worksheets/sheet1.xml", move |xml| xml.replace(r#"<row r="4""#, to))
    };
    for book in [filtered(), edited(r#"<row hidden='true'"#), edited(r#"<row r="4" ht="0" customHeight="1""#)] {
        let work = work_on(book, "b.xlsx", "{id}{state}");
        assert_eq!(work.run("run f.yaml").exits(2).stderr, REFUSAL);
        assert!(!work.path("out.xml").exists());
        for (choice, verb, ids) in [("read", "read", "aopen bpaid copen"), ("skip", "skipped", "aopen copen")] {
            work.write("f.yaml", flow(&format!("{{file: b.xlsx, hidden: {choice}}}"), "{id}{state}"));
            let run = work.run("run f.yaml --format json").exits(0);
            assert_eq!(run.json()["remarks"][1], format!("b.xlsx: {verb} 1 hidden row, from 'My loans'!4:4 on"));
            assert_eq!(records(&work).join(" "), ids);
            assert_eq!(run.counts(), [if choice == "read" { [3, 3, 0, 0] } else { [3, 2, 0, 1] }]);
        }
    }
}

#[test]
fn hidden_titles_empty_rows_columns_and_other_sheets_ask_nothing() {
    let (mut own, mut other) = (loans(), sheet("Other", &[&[Text("id")], &[Text("x")], &[Text("y")]]));
    own.set_name("T").unwrap().set_row_hidden(0).unwrap().set_row_hidden(4).unwrap().set_column_hidden(1).unwrap();
    other.set_row_hidden(2).unwrap();
    let work = work_on(workbook([other, own]), "b.xlsx", "{id}{state}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["aopen", "bpaid", "copen"]);
}

#[test]
fn a_check_of_a_column_decides_by_the_same_key() {
    let work = work_on(filtered(), "b.xlsx", "{id}");
    assert_eq!(work.run("check b.xlsx --column doc").exits(2).stderr, REFUSAL);
    for (choice, code, counts) in [("read", 1, [3, 2, 1, 0]), ("skip", 0, [3, 2, 0, 1])] {
        work.write("c.yaml", format!("{{input: b.xlsx, column: doc, hidden: {choice}}}"));
        assert_eq!(work.run("run c.yaml --format json").exits(code).counts(), [counts]);
        let by_flag = work.run(&format!("check b.xlsx --column doc --hidden {choice} --format json"));
        assert_eq!(by_flag.exits(code).counts(), [counts]);
    }
}

#[test]
fn the_table_of_a_one_of_decides_by_the_same_key() {
    let work = work_on(filtered(), "b.xlsx", "{id}");
    work.write("a.xml", "<a>b</a>");
    for (key, code) in [("", 2), (", hidden: read", 0), (", hidden: skip", 1)] {
        work.write("r.yaml", format!("rules: [{{field: '.', one-of: {{file: b.xlsx, column: id{key}}}}}]"));
        work.run("check a.xml --rules r.yaml").exits(code);
    }
}

#[test]
fn init_and_infer_look_at_hidden_rows_and_leave_the_decision_to_the_flow() {
    let work = work_on(filtered(), "b.xlsx", "{id}");
    let note = "b.xlsx: looked at 1 hidden row too; a flow must say `hidden: read` or `hidden: skip` for this source";
    for command in ["infer b.xlsx -o b.xsd", "init job --from b.xlsx"] {
        let run = work.run(command).exits(0);
        assert!((run.stdout + &run.stderr).contains(note), "{command}");
    }
    assert!(work.run("run job/flow.yaml").exits(2).stderr.contains("`hidden: skip`"));
}

#[test]
fn a_repeated_header_is_passed_over_and_a_sheet_matches_in_any_unicode_form() {
    let rows: &[&[_]] = &[
        &[Text(""), Text("id"), Text("Größe")],
        &[Text(""), Text("a"), Text("L")],
        &[Text(""), Text("\u{FEFF}id"), Text("Größe")],
        &[Text(""), Text("id"), Text("M")],
        &[Text("page 2"), Text("ï»¿ID "), Text("Gro\u{308}ße")],
    ];
    let sheets = [sheet("Ko\u{308}ln", rows), sheet("Bonn", rows)];
    let work = work_on(workbook(sheets), "{file: b.xlsx, sheet: Köln}", "{id} {Größe}");
    let run = work.run("run f.yaml --format json").exits(0);
    assert_eq!(run.json()["remarks"], serde_json::json!(["b.xlsx: passed over 2 repeated headers, from line 3 on"]));
    assert_eq!(records(&work), ["a L", "id M"]);
}

#[test]
fn the_rows_that_are_skipped_as_hidden_are_among_the_skipped_rows() {
    let work = work_on(filtered(), "{file: b.xlsx, hidden: skip}", "{id}");
    work.run("run f.yaml --skipped skipped.csv").exits(0);
    assert_eq!(
        work.read("skipped.csv"),
        "id,state,doc,_line,_reasons\nb,paid,<b,4,\"the row is hidden, and the source says hidden: skip\"\n"
    );
}

#[test]
fn a_total_is_a_reject_whether_or_not_it_counts_the_hidden_rows() {
    for (choice, total, written) in [("skip", 7.0, "A1 C4"), ("read", 5.0, "A1 B2 C4")] {
        let rows: &[&[_]] = &[
            &[Text("who"), Text("sum")],
            &[Text("A"), Number(1.0)],
            &[Text("B"), Number(2.0)],
            &[Text("C"), Number(4.0)],
            &[Text("Total"), Number(total)],
        ];
        let mut payments = sheet("T", rows);
        payments.set_row_hidden(2).unwrap();
        let work = work_on(workbook([payments]), &format!("{{file: b.xlsx, hidden: {choice}}}"), "{who}{sum}");
        assert_eq!(work.run("run f.yaml --rejects r.csv --format json").exits(1).findings(&["line"]), ["5"]);
        assert_eq!(records(&work).join(" "), written);
    }
}

#[test]
fn a_second_header_with_other_columns_ends_the_run() {
    for second in [["sum", "who", "memo"], ["memo", "who", "sum"]] {
        let second = second.map(Text);
        let rows: &[&[_]] =
            &[&[Text("who"), Text("sum")], &[Text("A"), Number(1.0)], &second, &[Number(2.0), Text("B"), Text("x")]];
        let stderr = work_on(workbook([sheet("T", rows)]), "b.xlsx", "{who}{sum}").run("run f.yaml").exits(2).stderr;
        assert!(stderr.starts_with("error: b.xlsx:3: this row looks like a header with other columns"), "{stderr}");
    }
}
