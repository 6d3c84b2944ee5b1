//! `--severity` and the key `severity`.

use crate::work::Work;

const RULES: &str = "record: /r/v
rules:
  - {id: small, field: ., range: {max: 5}}
  - {id: once, field: '@id', unique: true}
  - {id: known, field: '@of', refers-to: /r/v/@id}
  - {field: '@note', required: true, severity: warning}";

const SCHEMATRON: &str = r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2" defaultPhase="a">
<phase id="a"><active pattern="p"/></phase>
<pattern id="p"><rule context="v"><assert id="odd" test="xs:integer(.) mod 2 = 1"/></rule>
  <rule context="r"><assert flag="warning" test="@title"/></rule></pattern>
<pattern id="later"><rule context="v"><assert id="other-phase" test="false()"/></rule></pattern></schema>"#;

fn work() -> Work {
    let work = Work::new();
    work.write("r.yaml", RULES).write("r.sch", SCHEMATRON);
    work.write("a.xml", "<r><v id='a' note='n'>1</v><v id='a' of='z'>8</v></r>");
    work
}

const CHECK: &str = "check a.xml --rules r.yaml --rules r.sch --format json";

fn all_as(severity: &str) -> String {
    ["small", "once", "known", "note-required", "odd", "p"].map(|id| format!(" --severity {id}={severity}")).concat()
}

#[test]
fn it_changes_rules_keys_and_assertions_and_so_the_routing() {
    let work = work();
    let run = work.run(&format!("{CHECK} --valid ok.xml{}", all_as("warning"))).exits(0);
    let mut found = run.findings(&["rule", "severity"]);
    found.sort();
    assert_eq!(found, ["known", "note-required", "odd", "once", "p", "small"].map(|id| format!("{id} warning")));
    assert_eq!(work.read("ok.xml"), work.read("a.xml"));

    assert_eq!(work.run(&format!("{CHECK}{}", all_as("off"))).exits(0).findings(&["rule"]), [""; 0]);
    for (id, counts) in [("once", [2, 1, 1, 0]), ("note-required", [2, 1, 1, 0]), ("p", [2, 0, 2, 0])] {
        let flags = all_as("off").replace(&format!(" {id}=off"), &format!(" {id}=error"));
        let run = work.run(&format!("{CHECK}{flags}")).exits(1);
        assert_eq!((run.findings(&["rule", "severity"]), run.counts()), (vec![format!("{id} error")], vec![counts]));
    }
}

#[test]
fn a_test_that_cannot_be_worked_out_stays_an_error_unless_it_is_off() {
    let work = work();
    work.write("a.xml", "<r title='t'><v>x</v></r>");
    work.run("check a.xml --rules r.sch --severity odd=warning").exits(1);
    work.run("check a.xml --rules r.sch --severity odd=off").exits(0);
}

#[test]
fn what_names_no_rule_is_refused() {
    let work = work();
    for (flags, problem) in [
        ("smal=off", "--severity names \"smal\", but no rule has that id; did you mean \"small\"?"),
        ("later=off", "--severity names \"later\", but no rule has that id"),
        ("xsd=warning", "--severity names \"xsd\", which is no rule"),
        ("dtd=off", "--severity names \"dtd\", which is no rule"),
        ("small=fatal", "\"fatal\" is no severity; write error, warning or off"),
        ("small", "write it as ID=error"),
        ("small=off --severity small=error", "--severity names \"small\" twice"),
    ] {
        let stderr = work.run(&format!("{CHECK} --severity {flags}")).exits(2).stderr;
        assert!(stderr.contains(problem), "{stderr}");
    }
    work.run(&format!("{CHECK} --severity other-phase=off --severity xml=error")).exits(1);
}

#[test]
fn the_maps_of_a_flow_and_its_checks_merge_under_the_flags() {
    let work = work();
    let saved = "severity: {odd: warning, p: off, small: off}
checks:
  - {input: a.xml, rules: r.sch}
  - {input: b.xml, rules: r.sch, severity: {odd: off}}
  - {input: c.xml, rules: r.yaml}";
    work.write("xmlgate.yaml", saved).write("b.xml", work.read("a.xml")).write("c.xml", "<r><v>9</v></r>");
    let check = |flags: &str| work.run(&format!("check a.xml b.xml --format json {flags}"));
    let run = check("").exits(0);
    assert_eq!(run.findings(&["file", "severity"]), ["a.xml warning"]);
    assert_eq!(run.json()["remarks"], serde_json::json!([]));
    assert_eq!(check("--severity odd=error").findings(&["file", "severity"]), ["a.xml error", "b.xml error"]);
    for (from, to, line) in [("small", "smal", 1), ("{odd: off}", "{small: off}", 4)] {
        work.write("xmlgate.yaml", saved.replace(from, to));
        let stderr = check("").exits(2).stderr;
        assert!(stderr.starts_with(&format!("error: xmlgate.yaml:{line}: severity names \"smal")), "{stderr}");
    }
}

#[test]
fn a_run_writes_the_rows_that_only_warn() {
    let work = work();
    let template = "<r xmlns:g='urn:xmlgate'><v g:each='$rows' id='{id}' note='n'>{n}</v></r>";
    work.write("rows.csv", "id,n\na,1\na,9\n");
    work.write(
        "flow.yaml",
        format!("sources: {{rows: rows.csv}}\ntemplate: {template}\nrules: r.yaml\nseverity: {{small: off, once: warning, known: off}}"),
    );
    let run = work.run("run flow.yaml --format json").exits(0);
    assert_eq!((run.findings(&["rule", "line"]), run.counts()), (vec!["once 3".to_owned()], vec![[2, 2, 0, 0]]));
}
