//! The gate on the shared case, and its reports and JSON Schemas before validators that are not ours.

use crate::shared;
use crate::work::{Work, files_in, project};

const CHECK_ALL: &str = "check 'files/*.xml' --xsd schema.xsd";

fn gate() -> Work {
    Work::copy_of(&shared("cases/16-ci-gate"))
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_gate_case_ends_as_it_should() {
    let work = gate();
    let run = work.run(&format!("{CHECK_ALL} --format json --out-dir out")).exits(1);
    assert_eq!(run.counts(), [[1, 0, 1, 0], [1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0]]);

    let run = work.run("check \"$(pwd -P)/files/bad 256.xml\" --xsd schema.xsd --format github --report r.md").exits(1);
    let commands: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with("::")).collect();
    for (command, line) in commands.iter().zip(3..13) {
        assert!(command.starts_with(&format!("::error file=files/bad 256.xml,line={line},")), "{command}");
    }
    assert_eq!(commands[10..], ["::notice title=xmlgate::10 of 256 findings are annotated; --report gives them all"]);
    let report = work.read("r.md");
    assert!(report.contains("256 findings, 1 cause\n") && report.contains("| files/bad 256.xml:258:1 |"));

    work.run("check files/unbound-prefix.xml").exits(1);
    work.run("check files/truncated.xml --record /readings/v --max-rejects 100% --valid ok.xml").exits(1);
    assert!(!work.path("ok.xml").exists());
    work.run("check 'files/*.xlm' --xsd schema.xsd").exits(2);
    work.run("check 'files/*.xlm' --xsd schema.xsd --allow-empty").exits(0);
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn junit_and_sarif_pass_their_schemas() {
    let work = gate();
    work.copy(&shared("corpus/junit"), "").copy(&shared("corpus/sarif"), "");
    for folder in ["samples", "schemas", "rules"] {
        work.copy(&project(folder), folder);
    }
    let runs = [CHECK_ALL, "check files/good.xml", "check '*.xlm' --allow-empty", "run samples/orders/flow.yaml"];
    for arguments in runs {
        assert!(work.run(&format!("{arguments} --report r.junit.xml --report r.sarif")).code < 2);
        work.shell("xmllint --noout --schema ant-JUnit.xsd r.junit.xml").exits(0);
        work.shell("xmllint --noout --schema jenkins-junit-10.xsd r.junit.xml").exits(0);
        work.shell("jsonschema --instance r.sarif sarif-schema-2.1.0.json").exits(0);
    }
}

#[test]
#[ignore = "needs the jsonschema command"]
fn every_sample_passes_its_json_schema_and_a_slip_does_not() {
    let work = Work::new();
    work.shell("xmlgate schema flow > flow.json && xmlgate schema rules > rules.json").exits(0);
    let validate = |yaml: &[u8], kind: &str| {
        work.write("file.json", serde_yaml::from_slice::<serde_json::Value>(yaml).unwrap().to_string());
        work.shell(&format!("jsonschema --instance file.json {kind}.json"))
    };
    let files = ["samples", "rules"].into_iter().flat_map(|folder| files_in(&project(folder)));
    for (name, yaml) in files.filter(|(name, _)| name.ends_with(".yaml")) {
        let is_rules = !name.contains('/') || name.ends_with("rules.yaml");
        let run = validate(&yaml, if is_rules { "rules" } else { "flow" });
        assert_eq!(run.code, 0, "{name}: {}", run.stderr);
    }
    validate(b"checks: [{input: a, exclde: b}]", "flow").exits(1);
    validate(b"sources: {s: {file: a, columns: {c: {type: dat}}}}", "flow").exits(1);
    validate(b"rules: [{field: a, length: {mn: 1}}]", "rules").exits(1);
}
