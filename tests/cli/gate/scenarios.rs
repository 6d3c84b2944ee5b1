//! `when` and `expect` in saved checks, and the files that a folder does not give.

use super::{BAD, GOOD, verdicts, with_files};
use crate::work::Work;

const SCENARIOS: &str = "namespaces: {i: 'urn:invoice'}
checks:
  - {input: in, when: \"/i:doc/i:kind = 'plain'\", rules: plain.yaml}
  - {input: in, when: 'c:total > 100 or /i:doc/@urgent', rules: large.yaml}";

/// Each check warns with its own name, which shows the documents that it took.
fn scenarios(files: &[(&str, &str)]) -> Work {
    let work = with_files(files);
    for name in ["plain", "large"] {
        work.write(&format!("{name}.yaml"), format!("rules: [{{id: {name}, assert: 'false()', severity: warning}}]"));
    }
    work.write("xmlgate.yaml", SCENARIOS);
    work
}

const PLAIN: &str = "<doc xmlns='urn:invoice'><kind>plain</kind></doc>";
const BOTH: &str = "<p:doc xmlns:p='urn:invoice' urgent=''><p:kind>plain</p:kind></p:doc>";

#[test]
fn each_document_gets_the_checks_that_its_content_picks() {
    let work = scenarios(&[
        ("in/both.xml", BOTH),
        ("in/cut.xml", "<doc xmlns='urn:invoice'><kind>plain"),
        ("in/empty.xml", ""),
        ("in/large.xml", "<x xmlns:c='urn:c'><c:total>101</c:total></x>"),
        ("in/nan.xml", "<doc xmlns='urn:invoice' xmlns:c='urn:c'><kind>plain</kind><c:total>n/a</c:total></doc>"),
        ("in/plain.xml", PLAIN),
        ("in/unknown.xml", "\n<doc xmlns='urn:invoice'><kind>new</kind></doc>"),
    ]);
    let run = work.run("check --max-rejects 0 --format json").exits(1);
    let mut found = run.findings(&["file", "rule"]);
    found.sort();
    let expected = "both.xml large,both.xml plain,cut.xml xml,empty.xml xml,large.xml large,nan.xml plain,nan.xml when,\
                    plain.xml plain,unknown.xml when";
    assert_eq!(found.join(",").replace("in/", ""), expected);
    assert_eq!(
        work.run("check in/unknown.xml --max-rejects 9 --quiet").exits(1).stdout,
        "in/unknown.xml:2:1: error[when]: no check takes this document: when is false at xmlgate.yaml:3, \
         xmlgate.yaml:4; neither namespaces nor its root element declares c (/doc)\n"
    );
    assert!(work.run("check in/nan.xml").exits(1).stdout.contains("cannot work out the when at xmlgate.yaml:4: "));
    assert!(work.run("check in/plain.xml in/absent.xml").exits(2).stdout.contains("cannot read the file"));
}

#[test]
fn a_check_without_when_takes_all_and_a_when_that_takes_nothing_is_named() {
    let saved = "checks:\n- {input: in, xsd: n.xsd}\n- {input: in, when: '/rr', rules: absent.yaml}";
    let run = with_files(&[("xmlgate.yaml", saved), ("in/a.xml", GOOD)]).run("check --format json").exits(0);
    assert_eq!(verdicts(&run), "in/a.xml");
    assert_eq!(run.json()["remarks"][0], "xmlgate.yaml:3: when takes nothing of the 1 file that its input matches");
}

#[test]
fn standard_input_is_read_once_for_all_checks() {
    let work = scenarios(&[("in/both.xml", BOTH), ("other.xml", GOOD)]);
    let run = work.shell("gzip < in/both.xml | xmlgate check - --format json").exits(0);
    assert_eq!(run.findings(&["file", "rule"]), ["- plain", "- large"]);
    assert_eq!(work.run("check - --format json < other.xml").exits(1).findings(&["file", "rule"]), ["- when"]);
    work.write("xmlgate.yaml", "checks: [{input: '-', rules: plain.yaml}, {input: '-', rules: large.yaml}]");
    assert_eq!(work.run("check --format json < other.xml").exits(0).findings(&["rule"]), ["plain", "large"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_document_is_held_only_if_its_when_reads_all_of_it() {
    let lines = format!("<line>{}</line>\n", "x".repeat(2000)).repeat(30_000);
    let work = with_files(&[("a.xml", &format!("<doc on='1'>{lines}<kind>plain</kind></doc>"))]);
    for (when, code) in [("@on = 1", 0), ("kind = 'plain'", 0), ("/doc/kind = 'new'", 1), ("contains(., 'plain')", 2)] {
        work.write("xmlgate.yaml", format!("{{input: a.xml, when: \"{when}\"}}"));
        work.shell("ulimit -c 0; ulimit -d 40000; xmlgate check --jobs 1 || exit $?").exits(code);
    }
    work.run("check").exits(0);
}

fn expecting(expect: &str, files: &[(&str, &str)]) -> Work {
    let work = with_files(files);
    work.write("r.yaml", "rules: [{id: dated, assert: '@on'}, {id: two, assert: 'v[2]', severity: warning}]");
    let checks = format!("[{{input: good.xml, severity: {{dated: off, two: off}}}}, {{input: bad, expect: {expect}}}]");
    work.write("xmlgate.yaml", format!("xsd: n.xsd\nrules: r.yaml\nvalid: 'out/{{$file}}.xml'\nchecks: {checks}"));
    work.write("good.xml", GOOD);
    work
}

#[test]
fn a_file_that_is_refused_as_expected_passes_in_every_report() {
    let work = expecting("fail", &[("bad/a.xml", BAD), ("bad/cut.xml", "<r>")]);
    let reports = ["r.json", "junit.xml", "r.sarif", "r.gitlab.json", "r.md", "r.html", "r.svrl", "r.csv"];
    let run = work.run(&format!("check --report {}", reports.join(" --report "))).exits(0);
    assert!(run.stdout.ends_with("\npassed, with 2 files refused as expected\n"), "{}", run.stdout);
    for name in reports {
        let report = work.read(name);
        assert!(!report.contains("not a whole number") && !report.contains("<failure"), "{name}: {report}");
    }
    assert!(work.read("r.md").contains("| bad/a.xml | 1 | 0 | 1 | 0 | refused as expected |"));
    assert!(work.read("r.html").contains("2 files were refused as expected."));
    assert_eq!(work.files().keys().filter(|name| name.starts_with("out/")).collect::<Vec<_>>(), ["out/good.xml"]);
    assert!(!work.run("check --format github").exits(0).stdout.contains("::"));
    let run = work.run("check --format json").exits(0);
    assert_eq!(run.json()["inputs"][1]["expected_errors"], serde_json::json!(["dated", "xsd"]));
    assert_eq!(run.findings(&["rule"]), [""; 0]);
}

#[test]
fn a_file_that_passes_or_fails_for_other_rules_fails() {
    let files = [("bad/a.xml", BAD), ("bad/b.xml", GOOD), ("bad/c.xml", "<r on='2027-01-01'><v>1</v></r>")];
    for (expect, expected) in [
        ("fail", "bad/a.xml bad/b.xml bad/c.xml!"),
        ("dated", "bad/a.xml bad/b.xml bad/c.xml!"),
        ("[dated, xsd]", "bad/a.xml bad/b.xml! bad/c.xml!"),
        ("[two]", "bad/a.xml! bad/b.xml! bad/c.xml!"),
    ] {
        let run = expecting(expect, &files).run("check bad --format json").exits(1);
        assert_eq!(verdicts(&run), expected, "{expect}");
    }
    let work = expecting("[dated, xsd]", &files);
    assert_eq!(
        work.run("check --format json --report junit.xml").findings(&["file", "rule", "message"])[..2],
        [
            "bad/b.xml expect expected the file to be refused by xsd, but its errors are of dated",
            "bad/b.xml dated expected @on to be true"
        ]
    );
    let failure = r#"<failure type="expect" message="expected the file to be refused by dated, xsd, but it passed">"#;
    assert!(work.read("junit.xml").contains(failure));
}

#[test]
fn a_file_that_was_not_validated_meets_no_expectation() {
    let work =
        with_files(&[("xmlgate.yaml", "{input: 'in/*', when: /other, xsd: n.xsd, expect: fail}"), ("in/a.xml", BAD)]);
    assert_eq!(work.run("check --format json").exits(1).findings(&["rule"]), ["when"]);
    work.write("xmlgate.yaml", "{input: 'in/*', xsd: n.xsd, expect: fail}");
    work.run("check in/a.xml in/absent.xml").exits(2);
}

#[test]
fn when_and_expect_are_refused_where_they_cannot_work() {
    for (keys, problem) in [
        ("input: a.xml, when: 'cuont(v)'", "xmlgate.yaml:1: in when: unknown function"),
        ("input: a.xml, when: v, column: body", "when picks XML files"),
        ("input: a.xml, expect: fail, column: body", "expect is about XML files"),
        ("input: a.xml, expect: []", "expect lists no rule"),
        ("input: a.xml, expect: fail, valid: ok.xml", "files that must be refused go to no output"),
        ("input: '-', stream: true, column: body, when: v", "when and expect are for files"),
        ("sources: {a: a.csv}, template: t.xml, expect: fail", "when and expect go with input"),
    ] {
        let work = with_files(&[("xmlgate.yaml", &format!("{{{keys}}}")), ("a.xml", GOOD)]);
        let stderr = work.run("run xmlgate.yaml").exits(2).stderr;
        assert!(stderr.contains(problem), "{stderr}");
    }
}

#[test]
fn the_files_that_nothing_reads_or_excludes_are_counted_once() {
    let saved = "exclude: in/docs\nchecks: [{input: in, xsd: in/own.xsd}, {input: [in, 'in/*.gpx'], xsd: n.xsd}]";
    let work = with_files(&[
        ("xmlgate.yaml", saved),
        ("in/a.xml", GOOD),
        ("in/b.gpx", GOOD),
        ("in/own.xsd", super::NUMBERS_XSD),
    ]);
    for name in ["a.pdf", "sub/b.PDF", "c.xml.p7m", "README", ".hidden", "docs/d.md"] {
        work.write(&format!("in/{name}"), "");
    }
    let note =
        "passed over 4 files, since a folder gives only .xml, .xml.gz and .zip: 2 .pdf, 1 .p7m, 1 without an ending";
    for names in ["", "in", "'i?'"] {
        assert_eq!(
            work.run(&format!("check {names} --format json")).exits(0).json()["remarks"],
            serde_json::json!([note])
        );
    }
    assert_eq!(work.run("check 'in/*.xml' --format json").json()["remarks"], serde_json::json!([]));
}
