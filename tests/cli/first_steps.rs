//! The slips of a first day, and what xmlgate says to them.

use std::os::unix::fs::symlink;

use crate::excel::Cell::*;
use crate::excel::{sheet, workbook};
use crate::excel_rejects::{retype, sheets_of};
use crate::gate::{BAD, GOOD, with_files};
use crate::samples::project_copy;
use crate::work::Work;

/// A flow over `file`, whose rows are `<v>` with this text.
fn flow(file: &str, keys: &str, text: &str) -> String {
    format!(
        "sources: {{rows: {{file: {file}, {keys}}}}}\n\
         template: <r xmlns:g='urn:xmlgate'><v g:each='$rows'>{text}</v></r>\n"
    )
}

#[test]
fn a_slip_on_the_command_line_gets_the_way_out() {
    let work = with_files(&[("tracks/a.gpx", GOOD), ("a.xml", BAD)]);
    for (arguments, advice) in [
        ("check", "this folder has no xmlgate.yaml with saved checks"),
        ("check tracks", "name others by a glob, such as 'tracks/**/*.gpx'"),
        ("check a.xml --xsd tracks", "tracks is a folder; name each XSD or rules file"),
        ("run flow.yaml --source fixed.csv", "write it as NAME=FILE"),
    ] {
        let run = work.run(arguments).exits(2);
        assert!(run.stderr.contains(advice), "{}", run.stderr);
    }
    work.run("check 'tracks/**/*.gpx' --xsd n.xsd").exits(0);
    work.run("validate a.xml --schema n.xsd").exits(1);
}

#[test]
fn rejects_that_are_fed_back_in_place_need_another_folder() {
    let work = Work::new();
    work.write("a.csv", "n\nx\n")
        .write("flow.yaml", flow("a.csv", "columns: {n: integer}", "{n}") + "rejects: bad.csv");
    work.run("run flow.yaml").exits(1);
    let refusal = work.run("run flow.yaml --source rows=./bad.csv").exits(2).stderr;
    assert!(refusal.ends_with("write it elsewhere, as with --out-dir retry\n"), "{refusal}");
    work.run("run flow.yaml --source rows=./bad.csv --out-dir retry").exits(1);
}

#[test]
fn a_cell_that_is_tidied_for_an_element_of_its_name_is_shown_both_ways() {
    let work = with_files(&[("a.csv", "v\n1 x\n"), ("flow.yaml", &flow("a.csv", "", "{upper-case(v)}"))]);
    let run = work.run("run flow.yaml --xsd n.xsd --format json").exits(1);
    assert_eq!(run.findings(&["message"]), [r#"v is "1 x", written as "1 X"; expected an integer"#]);
}

#[test]
fn an_xsd_among_the_documents_is_pointed_out() {
    let work = with_files(&[("a.xml", BAD)]);
    let remarks = |files| work.run(&format!("check {files} --format json")).json()["remarks"].to_string();
    assert_eq!(
        remarks("a.xml n.xsd"),
        r#"["n.xsd is checked as a document; to check the others against it, write --xsd n.xsd"]"#
    );
    assert_eq!([remarks("n.xsd"), remarks("a.xml n.xsd --xsd n.xsd")], ["[]", "[]"]);
}

#[test]
fn a_file_that_another_check_holds_to_an_xsd_is_not_called_well_formed_only() {
    let saved = "checks: [{input: a.xml, xsd: n.xsd}, {input: '*.xml'}]";
    let run = with_files(&[("a.xml", GOOD), ("b.xml", BAD), ("xmlgate.yaml", saved)]).run("check --format json");
    assert_eq!(run.json()["remarks"][0], "well-formed only: no check of xmlgate.yaml has a schema or rules for b.xml");
}

#[test]
fn a_header_that_is_copied_into_a_template_gets_its_name() {
    let work = Work::new();
    work.write("a.csv", "Betrag (€),Unit Price\n1,2\n");
    for (header, name) in [("Betrag (€)", "Betrag_"), ("Unit Price", "Unit_Price")] {
        let run = work.write("flow.yaml", flow("a.csv", "", &format!("{{{header}}}"))).run("run flow.yaml").exits(2);
        assert_eq!(run.stderr, format!("error: flow.yaml:2: \"{header}\" is no name; write this column as {name}\n"));
        work.write("flow.yaml", flow("a.csv", "", &format!("{{{name}}}"))).run("run flow.yaml").exits(0);
    }
}

#[test]
fn a_file_above_the_flow_is_named_without_dots_unless_a_link_leads_there() {
    let work = Work::new();
    work.write("deep/a.csv", "n\nx\n").write("deep/job/flow.yaml", flow("../a.csv", "columns: {n: integer}", "{n}"));
    symlink("deep/job", work.path("link")).unwrap();
    for (folder, file) in [("deep/job", "deep/a.csv"), ("link", "link/../a.csv")] {
        assert_eq!(work.run(&format!("run {folder}/flow.yaml --format json")).exits(1).findings(&["file"]), [file]);
    }
}

#[test]
fn a_date_is_fixed_in_its_own_spelling_beside_stored_ones() {
    for (wrong, fixed) in [("31.02.2027", "28.02.2027"), ("31/02/2027", "28/02/2027")] {
        let work = Work::new();
        let stored = [Text("bad"), Shown(46_398.0, "dd.mm.yyyy")];
        let (typed, faulty) = ([Text("1"), Text(fixed)], [Text("1"), Text(wrong)]);
        work.write(
            "a.xlsx",
            workbook([sheet("rows", &[&[Text("n"), Text("day")], &stored, &stored, &typed, &faulty])]),
        );
        work.write("flow.yaml", flow("a.xlsx", "columns: {n: integer, day: date}", "{n} {day}"));
        work.run("run flow.yaml --rejects bad.xlsx").exits(1);
        retype(&work, "bad.xlsx", "bad", "2");
        retype(&work, "bad.xlsx", wrong, fixed);
        let run = work.run("run flow.yaml --source rows=bad.xlsx --valid - --quiet").exits(0);
        let values: Vec<_> = run.stdout.lines().map(str::trim).filter(|line| line.starts_with("<v>")).collect();
        assert_eq!(values, ["<v>2 2027-01-11</v>", "<v>2 2027-01-11</v>", "<v>1 2027-02-28</v>"]);
    }
}

#[test]
fn a_date_that_was_rejected_among_plain_ones_stays_a_reject() {
    let work = Work::new();
    work.write("a.csv", "n,day\nx,2027-01-11\nx,2027-01-12\n1,03.04.2027\n");
    work.write("flow.yaml", flow("a.csv", "columns: {n: integer, day: date}", "{n} {day}"));
    work.run("run flow.yaml --rejects bad.csv").exits(1);
    assert_eq!(work.run("run flow.yaml --source rows=bad.csv --format json").counts(), [[3, 0, 3, 0]]);
}

#[test]
fn init_does_not_guess_whose_account_a_column_is_and_rejects_to_a_workbook() {
    let work = project_copy();
    work.write("a.xlsx", workbook([sheet("a", &[&[Text("IBAN")], &[Text("NL87TEST0000002005")]])]));
    let run = work.run("init --xsd schemas/pain.001.001.09.reduced.xsd --from a.xlsx job").exits(0);
    assert!(run.stdout.contains("\"IBAN\" is not placed: it fits "), "{}", run.stdout);
    assert!(work.read("job/flow.yaml").ends_with("rejects: out/rejects.xlsx\n"));
}

#[test]
fn the_workbook_of_findings_counts_the_causes() {
    let work = with_files(&[("a.xml", "<r><v>x</v><v>y</v></r>")]);
    work.run("check a.xml --xsd n.xsd --report r.xlsx").exits(1);
    let (name, rows) = sheets_of(&work, "r.xlsx").swap_remove(2);
    let row: Vec<String> = rows[1].iter().map(ToString::to_string).collect();
    assert_eq!((&*name, rows.len()), ("Causes", 2));
    assert_eq!(row, ["2", "error", "xsd", "v", "v is \"…\"; expected an integer"]);
}

#[test]
fn the_name_that_gitlab_uses_gives_its_format() {
    let work = with_files(&[("a.xml", BAD)]);
    work.run("check a.xml --xsd n.xsd --report gl-code-quality-report.json --report a.gitlab.json").exits(1);
    assert_eq!(work.read("gl-code-quality-report.json"), work.read("a.gitlab.json"));
}

#[test]
fn the_help_names_every_ending_of_a_report() {
    let work = with_files(&[("a.xml", GOOD)]);
    let (refusal, help) = (work.run("check a.xml --report r.what").exits(2).stderr, work.run("check --help").stdout);
    for ending in refusal.split_once("one of ").unwrap().1.split_whitespace() {
        assert!(help.split_whitespace().any(|word| word == ending), "the help of --report lacks {ending}");
    }
}
