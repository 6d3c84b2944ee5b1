//! `--stream`: a message on each line of standard input, and its verdict on a line of standard output.

mod across_rows;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::work::{Run, Work};

const FLOW: &str = r#"
sources:
  rows: {}
  units: {file: units.csv, lookup: rows, key: unit}
template: |
  <Item xmlns:g="urn:xmlgate" g:each="$rows[id != 'skip']" id="{id}"><Net>{price * $units/factor}</Net><Note>{note}</Note></Item>
rules: rules.yaml
output: {valid: unused.xml, pass-through: id, indent: false}
"#;

fn work() -> Work {
    let work = Work::new();
    work.write("flow.yaml", FLOW).write("units.csv", "unit,factor\none,1\nten,10\n");
    work.write("rules.yaml", "rules: [{id: net, field: Net, range: {max: 100}}]");
    work
}

fn verdicts(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The line, whether it passed, its documents without their declaration, and its rejects' reasons.
fn outline(verdict: &Value) -> String {
    let texts = |side: &str, key: &str| -> Vec<String> {
        let last_line = |row: &Value| row[key].as_str().unwrap().lines().last().unwrap().to_owned();
        verdict[side].as_array().unwrap().iter().map(last_line).collect()
    };
    let rows = [texts("valid", "xml"), texts("rejects", "_reasons")].concat().join(" | ");
    format!("{} {} {rows}", verdict["line"], verdict["passed"]).trim_end().to_owned()
}

#[test]
fn each_line_gets_its_own_verdict_whatever_the_others_hold() {
    let lines = [
        r#"{"id": "a", "unit": "one", "price": 5.80, "note": "x"}"#,
        r#"{"id": "b", "unit": "ten", "price": 1.10, "note": "y"}"#,
        "",
        r#"{"PRICE": "2", "unit": "ten", "id": "c"}"#,
        r#"{"id": "skip", "unit": "one", "price": 1}"#,
        r#"[{"id": "d", "unit": "one", "price": 1}, {"id": "e", "unit": "ton", "price": 1}]"#,
        "{}",
        r#"{"id": "a", "unit": "one", "price": 7, "note": "z"}"#,
    ];
    let work = work();
    let run = work.write("in", lines.join("\r\n")).run("run flow.yaml --stream < in").exits(1);
    assert_eq!(
        verdicts(&run).iter().map(outline).collect::<Vec<_>>(),
        [
            r#"1 true <Item id="a"><Net>5.80</Net><Note>x</Note></Item>"#,
            r#"2 true <Item id="b"><Net>11.00</Net><Note>y</Note></Item>"#,
            r#"4 true <Item id="c"><Net>20</Net></Item>"#,
            "5 true",
            r#"6 false <Item id="d"><Net>1</Net></Item> | unit is "ton", which matches no row of units.csv"#,
            r#"7 false the message holds no row; expected a JSON object like {"id": 1}, or a list of them"#,
            r#"8 true <Item id="a"><Net>7</Net><Note>z</Note></Item>"#,
        ]
    );
    assert!(!work.path("unused.xml").exists());
}

#[test]
fn a_line_that_cannot_be_read_is_a_reject_that_keeps_its_text() {
    let run = work().write("in", b"{oops\n7\n\xFF\n[]\n{\"id\": null}\n").run("run flow.yaml --stream < in").exits(1);
    let kept: Vec<Value> = verdicts(&run).iter().map(|verdict| verdict["rejects"][0]["_message"].clone()).collect();
    assert_eq!(kept, ["{oops", "7", "\u{FFFD}", "[]", r#"{"id": null}"#]);
}

#[test]
fn a_key_that_no_message_has_is_reported() {
    let work = work();
    work.write("in", r#"{"id": "a", "unit": "one", "price": 1}"#);
    let run = work.run("run flow.yaml --stream --format json < in 2>&1 > verdicts").exits(0);
    assert_eq!(
        run.findings(&["message"]),
        [r#"no message had the key "note", so it was blank in all; check its spelling"#]
    );
    assert_eq!(run.counts(), [[1, 1, 0, 0]]);
}

#[test]
fn a_mistake_of_the_flow_or_a_lookup_stops_the_run_before_the_first_line() {
    for (file, text, message) in [
        ("flow.yaml", FLOW.replace("/factor", "/factors"), r#"there is no column "factors""#),
        ("flow.yaml", FLOW.replace("lookup:", "parent:"), "any other must be a lookup"),
        ("units.csv", "unit,factor\none,1\nten,10,0\nsix,6\n".to_owned(), "units.csv:3: the row has 3 cells"),
    ] {
        let run = work().write(file, text).shell("echo '{\"id\": 1}' | xmlgate run flow.yaml --stream").exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn no_lines_fail_unless_that_is_allowed() {
    work().run("run flow.yaml --stream").exits(1);
    work().run("run flow.yaml --stream --allow-empty").exits(0);
}

#[test]
fn a_column_of_documents_is_checked_and_redacted_findings_hold_no_data() {
    let work = work();
    work.write("in", "{\"n\":\"1\",\"body\":\"<a><Net>1</Net></a>\"}\n{\"n\":\"2\",\"body\":\"<a><Net>4711</Net></a>\"}\n{\"n\":\"3\"}\n");
    let verdicts = verdicts(&work.run("check --column body --rules rules.yaml --stream --redact < in").exits(1));
    assert_eq!(verdicts[0]["valid"], json!([{"n": "1", "body": "<a><Net>1</Net></a>"}]));
    assert_eq!(verdicts[1]["findings"][0]["rule"], "net");
    assert!(
        verdicts[1]["rejects"].to_string().contains("4711") && !verdicts[1]["findings"].to_string().contains("4711")
    );
    assert_eq!(verdicts[2]["rejects"][0]["_reasons"], "body is blank; expected an XML document");
}

#[test]
fn a_verdict_comes_before_the_next_line_is_sent() {
    let (work, mut command) = (work(), Command::new(env!("CARGO_BIN_EXE_xmlgate")));
    command.args(["run", "flow.yaml", "--stream", "--quiet"]).current_dir(work.path(""));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let (give, answers) = std::sync::mpsc::channel();
    std::thread::spawn(move || output.lines().try_for_each(|line| give.send(line.unwrap())));
    for line in 1..3 {
        writeln!(input, r#"{{"id": "a", "unit": "one", "price": 1}}"#).unwrap();
        let answer = answers.recv_timeout(std::time::Duration::from_secs(300)).unwrap();
        assert!(answer.starts_with(&format!(r#"{{"line":{line},"passed":true,"#)), "{answer}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_version_names_the_libxml2_in_use() {
    let installed = Work::new().shell("pkg-config --modversion libxml-2.0").exits(0).stdout;
    let expected = format!("xmlgate {} (libxml2 {})\n", env!("CARGO_PKG_VERSION"), installed.trim());
    assert_eq!(Work::new().run("--version").exits(0).stdout, expected);
}

/// Each verdict is also held against that of a run which sees only that line, and so has kept nothing.
fn judged_alike(work: &Work, lines: &[&str]) -> Vec<String> {
    let outlines = |input: String| -> Vec<String> {
        verdicts(&work.write("in", input).run("run flow.yaml --stream < in")).iter().map(outline).collect()
    };
    let together = outlines(lines.join("\n"));
    let alone = lines.iter().enumerate().flat_map(|(before, line)| outlines("\n".repeat(before) + line));
    assert_eq!(together, alone.collect::<Vec<_>>());
    together
}

#[test]
fn lookups_keep_their_spellings_computed_keys_and_joins() {
    let flow = r#"
sources:
  rows: {}
  units: {file: units.csv, lookup: rows, key: {code: unit}, columns: {code: {value: upper-case(name)}}}
  kinds: {file: kinds.csv, lookup: units, key: kind}
template: |
  <Item xmlns:g="urn:xmlgate" g:each="$rows" of="{$kinds/label}">{$units/factor * 2}</Item>
output: {valid: unused.xml, indent: false}
"#;
    let work = Work::new();
    work.write("flow.yaml", flow).write("kinds.csv", "kind,label\nm,mass\nl,length\n");
    work.write("units.csv", "name;factor;kind\nlb;0,45;m\nft;0,3;l\nt;1000;m\nT;907,2;m\n");
    let lines = ["LB", "FT", "T", "lb", "FT", "LB"].map(|unit| format!(r#"{{"unit": "{unit}"}}"#));
    assert_eq!(
        judged_alike(&work, &lines.each_ref().map(String::as_str)),
        [
            r#"1 true <Item of="mass">0.90</Item>"#,
            r#"2 true <Item of="length">0.6</Item>"#,
            r#"3 false unit is "T", which matches both line 4 and line 5 of units.csv"#,
            r#"4 false unit is "lb", which matches no row of units.csv"#,
            r#"5 true <Item of="length">0.6</Item>"#,
            r#"6 true <Item of="mass">0.90</Item>"#,
        ]
    );
}

#[test]
fn a_lookup_follows_the_message_where_it_depends_on_it() {
    let flow = r#"
sources:
  rows: {}
  limits: {file: limits.csv, lookup: rows, key: k}
  notes: {file: notes.csv, lookup: rows, key: k, columns: {full: {value: "concat(note, $rows/v)"}}}
template: |
  <Item xmlns:g="urn:xmlgate" g:each="$rows" note="{$notes/full}">{v &lt; $limits/most}</Item>
output: {valid: unused.xml, indent: false}
"#;
    let work = Work::new();
    work.write("flow.yaml", flow)
        .write("limits.csv", "k,most\na,10\nb,none\nc,any\n")
        .write("notes.csv", "k,note\na,#\n");
    let lines = ["9", "8", "0x", "7", "11", "y"].map(|value| format!(r#"{{"k": "a", "v": "{value}"}}"#));
    assert_eq!(
        judged_alike(&work, &lines.each_ref().map(String::as_str)),
        [
            r##"1 true <Item note="#9">true</Item>"##,
            r##"2 true <Item note="#8">true</Item>"##,
            r##"3 true <Item note="#0x">true</Item>"##,
            r##"4 true <Item note="#7">true</Item>"##,
            r##"5 true <Item note="#11">false</Item>"##,
            r##"6 true <Item note="#y">false</Item>"##,
        ]
    );
}
