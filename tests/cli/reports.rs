//! What all reports promise: data stays text, `--redact` leaves no value in them, and CI systems can place findings.

mod fingerprints;
mod limits;
mod svrl;

use calamine::Reader;
use serde_json::Value;

use crate::gate::{BAD, with_files};
use crate::work::Work;

const REPORTS: [&str; 9] =
    ["r.json", "r.html", "r.md", "r.junit.xml", "r.sarif", "r.gitlab.json", "r.svrl", "r.csv", "r.xlsx"];
const PRINTED: [&str; 4] = ["--format text", "--format json", "--format github", "--color always"];

fn report_flags() -> String {
    REPORTS.map(|name| format!("--report {name}")).join(" ")
}

/// Of a workbook, which must have no formula, that is the text of its cells.
fn text_of(work: &Work, name: &str) -> String {
    if !name.ends_with(".xlsx") {
        return work.read(name);
    }
    let mut book = calamine::open_workbook_auto(work.path(name)).unwrap();
    assert!(book.sheet_names().iter().all(|sheet| book.worksheet_formula(sheet).unwrap().is_empty()));
    let sheets = book.worksheets();
    sheets.iter().flat_map(|(_, sheet)| sheet.used_cells()).map(|(.., cell)| format!("{cell}\n")).collect()
}

fn json(work: &Work, name: &str) -> Value {
    serde_json::from_str(&work.read(name)).unwrap()
}

const HOSTILE: &str = "=1+1 </script><b>[a](b) --> ]]> %0A::error::x \u{1b}[5m|\n##[error]";

#[test]
fn hostile_data_stays_text_in_every_output() {
    let work = Work::new();
    work.write("in<b>,%0A.csv", format!("id,v\n\"{HOSTILE}\",\"{HOSTILE}\"\n"));
    work.write("rules.yaml", "{key: '@id', rules: [{field: v, length: 1}, {field: v, regex: x, message: '{.}'}]}");
    let template = "<r xmlns:g='urn:xmlgate'><o g:each='$s' id='{id}'><v>{v}</v></o></r>";
    work.write(
        "flow.yaml",
        format!("{{sources: {{s: 'in<b>,%0A.csv'}}, template: \"{template}\", rules: rules.yaml}}"),
    );
    let run = |flags: &str| work.run(&format!("run flow.yaml {flags}")).exits(1).stdout;
    let [text, printed_json, github, coloured] = PRINTED.map(run);
    run(&format!("{} --rejects rejects.xml", report_flags()));
    ["csv", "jsonl", "xlsx"].iter().for_each(|ending| _ = run(&format!("--rejects rejects.{ending}")));
    assert_eq!(json(&work, "rejects.jsonl")["v"], HOSTILE);
    assert!(text_of(&work, "rejects.xlsx").contains("=1+1 </script>"));
    let terminal = crate::reports_terminal::on_terminal(&work, "NO_COLOR=1 xmlgate run flow.yaml", 200);

    let files = REPORTS.map(|name| (name, text_of(&work, name)));
    let printed = [("text", text), ("json", printed_json), ("github", github.clone()), ("terminal", terminal)];
    for (name, output) in files.iter().chain(&printed) {
        // A cell holds its value as it came, and obeys nothing in it but a formula.
        let is_table = name.ends_with(".csv") || name.ends_with(".xlsx");
        assert!(output.contains("=1+1"), "{name}:\n{output}");
        assert!(is_table || !(output.contains('\u{1b}') || output.contains("\n##[")), "{name}:\n{output}");
    }
    assert!(coloured.contains("\u{1b}[1m") && !coloured.contains("\u{1b}[5m"));
    assert_eq!(json(&work, "r.json")["findings"][0]["value"], HOSTILE);

    let annotations: Vec<&str> = github.lines().filter(|line| line.starts_with("::")).collect();
    assert_eq!(annotations.len(), json(&work, "r.json")["findings"].as_array().unwrap().len());
    assert!(annotations.iter().all(|line| line.starts_with("::error file=in<b>%2C%250A.csv,line=2,")));
    assert!(github.contains("%250A::error::x") && !annotations.concat().contains("%0A"));

    for name in ["r.junit.xml", "r.svrl", "rejects.xml"] {
        let text = work.read(name);
        let document = roxmltree::Document::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(!document.descendants().any(|node| node.has_tag_name("b")), "{name}");
    }
    let html = work.read("r.html");
    assert!(!html.contains("</script><b>") && !html.contains("in<b>"));
    assert_eq!(html.matches("<script").count(), html.matches("</script").count());
    let markdown = work.read("r.md");
    assert!(markdown.contains(r"=1+1 &lt;/script&gt;&lt;b&gt;\[a\](b) --&gt; \]\]&gt;") && !markdown.contains("<b>"));
    assert!(markdown.contains(r"\[5m\|") && !markdown.contains("5m|"));
    assert!(json(&work, "r.sarif")["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains(r"\[a\](b)"));
    for name in ["rejects.csv", "r.csv"] {
        let rows = csv::Reader::from_path(work.path(name)).unwrap().into_records().map(Result::unwrap);
        let cells: Vec<String> = rows.flat_map(|row| row.iter().map(String::from).collect::<Vec<_>>()).collect();
        assert!(cells.iter().any(|cell| cell.starts_with("'=1+1")) && !cells.iter().any(|cell| cell.starts_with('=')));
    }
}

const SECRET: &str = "Zq7";

/// Runs with and without `--redact`, so that the data is known to reach the output.
#[track_caller]
fn assert_redacted(work: &Work, arguments: &str, code: i32) -> String {
    let all = |flags: &str| {
        let runs = PRINTED.map(|printed| work.run(&format!("{arguments} {printed} {} {flags}", report_flags())));
        let printed = runs.map(|run| run.exits(code)).map(|run| run.stdout + &run.stderr).concat();
        REPORTS.iter().filter(|_| code != 2).fold(printed, |all, name| all + &text_of(work, name))
    };
    assert!(all("").contains(SECRET));
    let redacted = all("--redact");
    assert_eq!(redacted.lines().find(|line| line.contains(SECRET)), None);
    redacted
}

#[test]
fn redact_takes_values_out_of_rules_and_schematron_messages() {
    let rules = r#"
record: /r/o
key: "@id"
rules:
  - {field: v, regex: '[^"]', id: stray-quote}
  - {field: v, length: 1, message: '{.} of {../@id} is not "short"'}
  - {field: v, equals: "concat(@id, 'x')"}
  - {field: v, one-of: [Zq7ab, other], when: "v = 'Zq7a'", message: unlisted}
  - {assert: "translate(v, '\"', '') * 2 > 1", when: "@name"}
  - {assert: "v = @id or @name"}
  - {assert: "error((), v)", when: "@name"}
"#;
    let schematron = r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern><rule context="o">
<assert test="false()" diagnostics="d"><name/> has <value-of select="v"/> and <value-of select="v * 2"/></assert>
</rule></pattern><diagnostics><diagnostic id="d">see <value-of select="@id"/></diagnostic></diagnostics></schema>"#;
    let orders = r#"<r><o id="Zq7" name="Zq7n"><v>Zq7 "Zq7"</v></o><o id="Zq7"><v>Zq7a</v></o></r>"#;
    let work = with_files(&[("rules.yaml", rules), ("rules.sch", schematron), ("a.xml", orders)]);
    let redacted = assert_redacted(&work, "check a.xml --rules rules.yaml --rules rules.sch --rejects bad.xml", 1);
    for kept in
        ["]: *** of *** is not \"short\" (/r/o[1]/v)", "o has *** and *** (see ***)", "\"***\", the value of concat"]
    {
        assert!(redacted.contains(kept), "{kept} is not in:\n{redacted}");
    }
    assert!(work.read("bad.xml").contains("<v>Zq7a</v>") && work.read("bad.xml").contains("Zq7a of Zq7 is not"));
}

#[test]
fn redact_masks_the_messages_that_span_records() {
    let rules = "record: /r/o\nrules:\n- {field: v, length: 1, message: 'bad {.}'}\n- {field: '@to', refers-to: /r/o/@id}\n\
                 - {field: '@code', unique: true, message: 'again {.}'}";
    let orders = "<r><o id='1'><v>Zq7</v></o><o id='2' to='1'/><o code='Zq7'/><o code='Zq7'/></r>";
    let work = with_files(&[("rules.yaml", rules), ("a.xml", orders)]);
    let redacted = assert_redacted(&work, "check a.xml --rules rules.yaml", 1);
    assert!(redacted.contains("on line 1: bad ***") && redacted.contains("again ***"), "{redacted}");
}

#[test]
fn redact_takes_values_out_of_what_libxml2_says() {
    let documents = [
        "<r on='Zq7'><v>Zq7</v>Zq7</r>",
        "<r><v>AT&Zq7;</v></r>",
        "<r><v>a <Zq7> b</v></r>",
        "<r><v>Ann <Zq7@example.org></v></r>",
        "<r><v><Zq7:x/></v></r>",
        "<r><!-- Zq7 -- --></r>",
        "<r><![CDATA[Zq7 Zq7 Zq7",
        "<r on='a' Zq7'/>",
    ];
    let work = with_files(&[]);
    documents.iter().enumerate().for_each(|(index, xml)| _ = work.write(&format!("in/{index}.xml"), xml));
    let redacted = assert_redacted(&work, "check in --xsd n.xsd", 1);
    assert!(redacted.contains(r#"in/2.xml:1:16: error[xml]: found "***"; expected "***" for the element that starts"#));
    assert_redacted(&work, "check in gone.xml --xsd n.xsd", 2);
}

#[test]
fn redact_covers_a_column_of_documents_and_extract() {
    let work = with_files(&[("t.csv", "Zq7,xml\n1,<r><v>Zq7</v></r>\n"), ("a.xml", "<r><v>Zq7</v></r>")]);
    assert_redacted(&work, "check t.csv --column xml --xsd n.xsd", 1);
    assert_redacted(&work, "check t.csv --column other", 2);
    let run = work.run("extract a.xml --record /r --field 'n=v * 2' --redact").exits(1);
    assert!(run.stderr.contains("\"***\" is not a number") && !run.stderr.contains(SECRET));
}

fn with_rows(rows: &str, more: &str) -> Work {
    let flow = format!("template: <r xmlns:g='urn:xmlgate' g:each='$s'><v>{{v}}</v></r>\n{more}");
    with_files(&[("s.csv", rows), ("flow.yaml", &flow)])
}

#[test]
fn redact_takes_values_out_of_the_names_of_files() {
    let flow = "sources: {s: s.csv}\nxsd: n.xsd\nvalid: out/{id}.xml\nrejects: bad.csv";
    let work = with_rows("id,v\nZq7a,1\nZq7b,Zq7\n", flow);
    assert!(assert_redacted(&work, "run flow.yaml", 1).contains("wrote out/{id}.xml\n"));
    assert!(work.path("out/Zq7a.xml").exists() && work.read("bad.csv").contains("Zq7b,Zq7,3"));
    assert_redacted(work.write("s.csv", "id,v\nZq7,1\nZq7,2\n"), "run flow.yaml", 2);
}

#[test]
fn redact_takes_values_out_of_errors_and_is_a_flow_key() {
    assert_redacted(&with_rows("Zq7,Zq7b\n1,2\n", "sources: {s: s.csv}"), "run flow.yaml", 2);
    let work = with_rows("v\n03/04/2026\n", "sources: {s: {file: s.csv, columns: {v: date}}}\nredact: true");
    let error = work.run("run flow.yaml").exits(2).stderr;
    assert!(
        error.starts_with("error: s.csv:2: v is \"***\", which") && error.contains("`format: \"%d/%m/%Y\"`"),
        "{error}"
    );
}

#[test]
fn a_fingerprint_is_unique_and_survives_a_move_within_its_file() {
    let work = with_files(&[]);
    let fingerprints = |xml: &str| -> Vec<Value> {
        work.write("a.xml", xml).run("check a.xml --xsd n.xsd --report r.gitlab.json").exits(1);
        json(&work, "r.gitlab.json").as_array().unwrap().iter().map(|issue| issue["fingerprint"].clone()).collect()
    };
    let before = fingerprints("<r><v>x</v><v>x</v></r>");
    let after = fingerprints("<r>\n<v>1</v>\n<v>new</v>\n<v>x</v>\n<v>x</v></r>");
    assert!(before[0] != before[1] && !before.contains(&after[0]));
    assert_eq!(before, after[1..]);
}

#[test]
fn paths_for_ci_are_relative_to_the_checkout() {
    let work = with_files(&[("sub/a b.xml", BAD)]);
    let check = "xmlgate check \"$(pwd -P)/./a b.xml\" --xsd ../n.xsd --format github --out-dir ..";
    for (variable, path) in
        [("OTHER", "a b.xml"), ("GITHUB_WORKSPACE", "sub/a b.xml"), ("CI_PROJECT_DIR", "sub/a b.xml")]
    {
        let run = work.shell(&format!("export {variable}=$PWD; cd sub; {check} {}", report_flags())).exits(1);
        assert!(run.stdout.starts_with(&format!("::error file={path},")), "{}", run.stdout);
        assert_eq!(json(&work, "r.gitlab.json")[0]["location"]["path"], path);
        let location = &json(&work, "r.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], path.replace(' ', "%20"));
        assert!(work.read("r.junit.xml").contains(&format!("<testcase name=\"{path}\"")));
        assert!(work.read("r.md").contains(&format!("| {path}:1:4 |")));
    }
}
