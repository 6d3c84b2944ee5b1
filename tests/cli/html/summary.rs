//! The words that a report opens with, and its totals.

use serde_json::json;

use super::{texts_in, with_rows};
use crate::excel_rejects::sheets_of;
use crate::gate::{BAD, GOOD, with_files};
use crate::samples::project_copy;
use crate::work::Work;

const ROWS: &str = "a,1,\nb,x,\nc,3,\nd,4,\n";

/// Runs the command, and gives each line of its page's opening: the colour and title, the headline, and the sentences
/// under each topic.
#[track_caller]
pub fn opening(work: &Work, arguments: &str, code: i32) -> Vec<String> {
    work.run(&format!("{arguments} --report r.html")).exits(code);
    let colour = texts_in(work, r#"<header id="summary" class="(\w+)">"#).concat();
    let mut lines = vec![format!("[{colour}] {}", texts_in(work, "<h1>(.*)</h1>").concat())];
    lines.extend(texts_in(work, r#"<p class="headline">(.*)</p>"#));
    work.write("r.html", work.read("r.html").replace("</dt><dd>", "</dt>: <dd>").replace("</dd><dd>", "</dd> <dd>"));
    lines.extend(texts_in(work, "<div>(<dt>.*)</div>"));
    lines
}

/// The sentences under one topic.
#[track_caller]
pub fn topic(opening: &[String], name: &str) -> String {
    let found = opening.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    found.unwrap_or_else(|| panic!("no {name} in {opening:#?}")).to_owned()
}

/// Call it after [`opening`].
fn totals(work: &Work) -> String {
    texts_in(work, r#"<div class="\w*">(<dt>.*)</div>"#).join(", ")
}

#[cfg(feature = "sqlite")]
fn sepa() -> Work {
    let work = Work::copy_of(&crate::work::project("samples/sepa"));
    let root = format!("{}/", env!("CARGO_MANIFEST_DIR"));
    work.write("flow.yaml", work.read("flow.yaml").replace("../../", &root));
    work
}

#[test]
#[cfg(feature = "sqlite")]
fn the_sepa_sample_names_its_files_and_counts_payments() {
    let work = sepa();
    assert_eq!(
        opening(&work, "run flow.yaml", 0),
        [
            "[warning] Passed, with rejects",
            "Of 7 records, 5 were valid and 2 were rejected.",
            "Valid output: 5 records were written to out/pain.001-1-1.xml.",
            "Rejects: 2 rows were written to out/payments.rejects.csv.",
            "Commonest reasons: iban is \"DE79999900000000002008\", which is not a valid IBAN: the check digits do not \
             match (1 error) amount is \"-15,00\", read as \"-15.00\"; expected at least 0 (1 error) amount is \
             \"-15,00\", read as \"-15.00\"; expected at least 0.01 (1 error)",
            "Why it passed: In payments.csv, 2 of 7 rows were rejected, and max-rejects allows 2.",
        ]
    );
    assert_eq!(totals(&work), "Records: 7, Valid: 5, Rejected: 2, Errors: 3, Warnings: 0");
    assert_eq!(texts_in(&work, "<h2>(.*input.*)</h2>"), ["Rows by input"]);
    assert_eq!(
        texts_in(&work, r#"<tr>(<th scope="row">.*)</tr>"#),
        ["payments.csv7520passed", "debtors.csv2200passed"]
    );
}

#[test]
#[cfg(feature = "sqlite")]
fn a_run_that_passes_with_every_payment_refused_looks_like_no_pass() {
    let work = sepa();
    work.write("payments.csv", work.read("payments.csv").replace("MILL", "MIL").replace("SHOP", "SHIP"));
    assert_eq!(
        opening(&work, "run flow.yaml --max-rejects 100%", 0),
        [
            "[failed] Nothing was accepted",
            "All 7 records were rejected.",
            "Valid output: There is nothing to send, since every record was rejected.",
            "Rejects: 7 rows were written to out/payments.rejects.csv.",
            "Commonest reasons: debtor is \"…\", which matches no row of debtors.csv (7 errors) \
             iban is \"DE79999900000000002008\", which is not a valid IBAN: the check digits do not match (1 error) \
             amount is \"-15,00\", read as \"-15.00\"; expected at least 0 (1 error)",
            "Why it passed: In payments.csv, 7 of 7 rows were rejected, and max-rejects allows 100%, which is 7.",
        ]
    );
    work.run("run flow.yaml --max-rejects 100% --report r.md").exits(0);
    assert!(
        work.read("r.md")
            .starts_with("## ⚠️ xmlgate passed, with 7 rejects within max-rejects: nothing was accepted\n")
    );
}

#[test]
#[cfg(feature = "sqlite")]
fn once_says_what_went_out_before() {
    let work = with_rows(ROWS, "max-rejects: 1\noutput: {valid: '{$run}.xml', once: {key: id, journal: sent.db}}");
    work.run("run flow.yaml").exits(0);
    let again = opening(&work, "run flow.yaml", 0);
    assert_eq!(again[1], "Of 4 records, 1 was rejected and 3 were sent in an earlier run.");
    let nothing = "There is nothing to send, since every record that was left to send was rejected.";
    assert_eq!(topic(&again, "Valid output"), nothing);
    assert_eq!(totals(&work), "Records: 4, Valid: 0, Rejected: 1, Skipped: 3, Errors: 1, Warnings: 0");

    work.write("s.csv", work.read("s.csv").replace('x', "2"));
    let tried = opening(&work, "run flow.yaml --valid /dev/null", 0);
    assert_eq!(topic(&tried, "Valid output"), "None was asked for, so this run only checked the data.");
    assert_eq!(topic(&opening(&work, "run flow.yaml", 0), "Valid output"), "1 record was written to 2.xml.");
    assert_eq!(
        opening(&work, "run flow.yaml", 0),
        [
            "[warning] Passed, with nothing to send",
            "All 4 records were sent in an earlier run.",
            "Valid output: There is nothing to send, since no record was left to send.",
        ]
    );
}

#[test]
fn an_order_with_its_lines_is_one_record_in_every_report() {
    let work = project_copy();
    let command = "run samples/orders/flow.yaml --max-rejects 50% --out-dir . --report r.md --report r.xlsx";
    let headline = "Of 6 records, 3 were valid and 3 were rejected. 1 row outside any record was rejected.";
    assert_eq!(opening(&work, command, 0)[1], headline);
    assert!(totals(&work).starts_with("Records: 6, Valid: 3, Rejected: 3, Errors"));
    assert_eq!(work.read("r.md").lines().nth(2), Some(headline));
    let (name, summary) = sheets_of(&work, "r.xlsx").pop().unwrap();
    assert_eq!((&*name, &*summary[1][0].to_string()), ("Summary", "Passed, with rejects"));
    assert_eq!(summary[1][1].to_string(), headline);

    let json = work.run("run samples/orders/flow.yaml --out-dir . --format json").exits(0).json();
    assert_eq!(json["records"], json!({"read": 6, "valid": 3, "rejected": 3, "skipped": 0}));
    let output =
        |name, role, count, unit| json!({"name": name, "role": role, "medium": "file", "count": count, "unit": unit});
    let outputs = [
        output("./out/orders.xml", "valid", 3, "record"),
        output("./out/lines.rejects.csv", "rejects", 4, "row"),
        output("./out/orders.rejects.csv", "rejects", 3, "row"),
    ];
    assert_eq!(json["outputs"], json!(outputs));
}

#[test]
fn a_failure_gives_the_count_against_the_limit_and_says_what_went_out() {
    let work = with_rows(ROWS, "valid: ok.xml");
    assert_eq!(
        opening(&work, "run flow.yaml --max-rejects 12.5%", 1),
        [
            "[failed] Failed",
            "Of 4 records, 3 were valid and 1 was rejected.",
            "Why it failed: In s.csv, 1 of 4 rows was rejected, but max-rejects allows 12.5%, which is 0.",
            "Valid output: 3 records were written to ok.xml. The valid part is there although the run failed.",
            "Rejects: They were written to no file, since the job names no output for rejects.",
            "Commonest reasons: n is \"x\", which is not a whole number (1 error)",
        ]
    );
    let held_back = opening(&with_rows(ROWS, "output: {valid: ok.xml, partial: false}"), "run flow.yaml", 1);
    assert_eq!(topic(&held_back, "Why it failed"), "In s.csv, 1 of 4 rows was rejected, but max-rejects allows none.");
    assert_eq!(topic(&held_back, "Valid output"), HELD_BACK);

    let empty = opening(&with_rows("", "valid: ok.xml"), "run flow.yaml", 1);
    assert_eq!(empty[1..3], ["There were no records.", "Why it failed: No records were found in s.csv."]);
    let allowed = with_rows("", "allow-empty: true\noutput: {valid: ok.xml, write-empty: true}");
    assert_eq!(
        topic(&opening(&allowed, "run flow.yaml", 0), "Valid output"),
        "ok.xml was written, and holds no records."
    );
}

const HELD_BACK: &str = "There is nothing to send, since the run failed, which holds back the valid records too.";

#[test]
fn split_files_and_archives_each_say_what_they_hold() {
    let rows: String = (1..=15).map(|id| format!("{id},1,\n")).collect();
    let work = with_rows(&rows, "output: {valid: 'p{$part}.xml', split: 2}");
    let first = (1..=5).map(|part| format!("2 records were written to p{part}.xml. ")).collect::<String>();
    let parts = format!("Valid output: {first}5 records went to 3 more outputs.");
    assert_eq!(opening(&work, "run flow.yaml", 0), ["[passed] Passed", "All 15 records were valid.", &parts]);
    let packed = opening(&work, "run flow.yaml --valid all.zip", 0);
    assert_eq!(topic(&packed, "Valid output"), "15 records were written to all.zip.");
}

#[test]
fn append_counts_only_the_new_records() {
    let work = with_rows("z,1,\n", "output: {valid: all.xml, append: true, rejects: bad.xml}");
    assert_eq!(topic(&opening(&work, "run flow.yaml", 0), "Valid output"), "1 record was written to all.xml.");
    work.write("s.csv", format!("id,n,note\n{ROWS}"));
    assert_eq!(topic(&opening(&work, "run flow.yaml", 1), "Valid output"), HELD_BACK);
    let added = opening(&work, "run flow.yaml --max-rejects 1", 0);
    assert_eq!(topic(&added, "Valid output"), "3 records were appended to all.xml.");
    assert_eq!(topic(&added, "Rejects"), "1 reject was written to bad.xml.");
}

#[test]
fn a_check_counts_documents_or_records() {
    let work = with_files(&[("in/a.xml", GOOD), ("in/b.xml", BAD), ("in/c.xml", "<r><v>1</v><v>x</v><v>3</v></r>")]);
    assert_eq!(
        opening(&work, "check in --xsd n.xsd", 1)[..4],
        [
            "[failed] Failed",
            "Of 3 documents, 1 was valid and 2 were rejected.",
            "Why it failed: 2 documents were rejected, and none may be: in/b.xml, in/c.xml.",
            "Valid output: None was asked for, so this run only checked the data.",
        ]
    );
    assert_eq!(totals(&work), "Documents: 3, Valid: 1, Rejected: 2, Errors: 2, Warnings: 0");
    let routed = opening(&work, "check in --xsd n.xsd --record v --max-rejects 1 --valid ok.zip --rejects bad.csv", 0);
    assert_eq!(routed[1], "Of 5 records, 3 were valid and 2 were rejected.");
    assert_eq!(topic(&routed, "Valid output"), "3 records were written to ok.zip.");
    assert_eq!(topic(&routed, "Rejects"), "2 rows were written to bad.csv.");
    let as_rows = opening(&work, "check in --xsd n.xsd --record v --max-rejects 1 --valid ok.csv", 0);
    assert_eq!(topic(&as_rows, "Valid output"), "3 rows were written to ok.csv.");

    work.write("t.csv", format!("xml\n{GOOD}\n{BAD}\n{GOOD}\n"));
    let column = opening(&work, "check t.csv --column xml --xsd n.xsd --max-rejects 1 --valid ok.csv", 0);
    assert_eq!(topic(&column, "Valid output"), "2 rows were written to ok.csv.");
}

#[test]
fn extract_tells_of_its_rows_and_of_those_that_it_skips() {
    let work = with_files(&[("a.xml", "<r><v>1</v><v>2</v><v>9</v></r>")]);
    let command = "extract a.xml --record v --field n=. --when '. < 5'";
    assert_eq!(
        opening(&work, &format!("{command} --output n.csv --skipped other.csv"), 0)[1..],
        [
            "Of 3 records, 2 were valid and 1 was skipped.",
            "Valid output: 2 rows were written to n.csv.",
            "Skipped rows: 1 row was written to other.csv.",
        ]
    );
    assert_eq!(topic(&opening(&work, command, 0), "Valid output"), "2 rows were written to standard output.");
}

#[test]
#[cfg(feature = "sqlite")]
fn a_table_of_a_database_is_loaded_only_by_a_run_that_passes() {
    let work = with_rows(ROWS, "valid: {db: 'sqlite:x.db', table: ok}\nrejects: {db: 'sqlite:x.db', table: bad}");
    let failed = opening(&work, "run flow.yaml", 1);
    assert_eq!(
        [topic(&failed, "Valid output"), topic(&failed, "Rejects")],
        [HELD_BACK, "1 row was loaded into x.db#bad."]
    );
    let passed = opening(&work, "run flow.yaml --max-rejects 1", 0);
    assert_eq!(topic(&passed, "Valid output"), "3 records were loaded into x.db#ok.");
}

#[test]
fn a_stream_counts_the_records_of_all_its_messages() {
    let work = with_rows("", "");
    work.write("in.jsonl", "{\"id\": 1, \"n\": 1}\n{\"id\": 2, \"n\": \"x\"}\nno JSON\n");
    assert_eq!(
        opening(&work, "run flow.yaml --stream < in.jsonl", 1)[1..5],
        [
            "Of 2 records, 1 was valid and 1 was rejected. 1 row outside any record was rejected.",
            "Why it failed: At least one message of standard input failed, and it had 2 rejects in all.",
            "Valid output: 1 record was written to standard output. The valid part is there although the run failed.",
            "Rejects: 2 rejects were written to standard output.",
        ]
    );
}

#[test]
fn a_redacted_report_says_so_and_names_no_file_after_data() {
    let flow = "sources: {s: s.csv}\nxsd: n.xsd\nvalid: out/{id}.xml\nrejects: bad.csv\nmax-rejects: 1\n\
                template: <r xmlns:g='urn:xmlgate' g:each='$s'><v>{v}</v></r>";
    let work = with_files(&[("s.csv", "id,v\nZq7a,1\nZq7b,2\nZq7c,Zq7 \n"), ("flow.yaml", flow)]);
    assert!(!opening(&work, "run flow.yaml", 0).concat().contains("edacted"));
    let redacted = opening(&work, "run flow.yaml --redact --report r.md --report r.json", 0);
    assert_eq!(topic(&redacted, "Valid output"), "2 records were written to 2 files named like out/{id}.xml.");
    assert_eq!(topic(&redacted, "Redacted"), "Data values are left out of this report, and *** stands in their place.");
    assert_eq!(texts_in(&work, "<title>(.*)</title>"), ["xmlgate report: passed, with rejects (redacted)"]);
    assert!(work.read("r.md").contains("- **Redacted:**") && work.read("r.json").contains("\"redacted\": true"));
    assert!(["r.html", "r.md", "r.json"].iter().all(|name| !work.read(name).contains("Zq7")));
}
