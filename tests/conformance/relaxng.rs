//! A sample of the RELAX NG test suite, and documents of TEI. The suite may differ only where
//! `tests/known-differences/relaxng.tsv` says so. Its compact forms are in `src/validate/relaxng/load/tests.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::verdicts::rows;
use crate::shared;
use crate::work::{Run, Work, project};

fn check(work: &Work, schema: &Path, instance: &Path, flags: &str) -> Run {
    work.run(&format!("check '{}' --schema '{}' {flags}", instance.display(), schema.display()))
}

#[test]
#[ignore = "reads ../shared/suites"]
fn the_suite_differs_exactly_where_listed() {
    let (suite, work) = (shared("suites/relaxng"), Work::new());
    work.write("any.xml", "<any/>");
    let tests = rows(&suite.join("manifest.tsv"));
    let mut wrong = BTreeMap::new();
    for row in &tests {
        let [schema, instance, expected, ..] = &row[..] else { panic!("the manifest has other columns: {row:?}") };
        let document = if instance == "-" { work.path("any.xml") } else { suite.join(instance) };
        assert!(suite.join(schema).is_file() && document.is_file(), "a file of {row:?} is missing");
        let run = check(&work, &suite.join(schema), &document, "");
        let found = match (run.code, instance == "-") {
            (0 | 1, true) => "correct",
            (0, false) => "valid",
            (1, false) => "invalid",
            (2, _) => "incorrect",
            _ => panic!("{row:?}: {}", run.stderr),
        };
        if instance != "-" {
            let cut = check(&work, &suite.join(schema), &document, "--allow-empty --record '/*/*'");
            assert_eq!(cut.code, run.code, "{row:?}, in records:\n{}{}", cut.stdout, cut.stderr);
        }
        if found != expected {
            wrong.insert(format!("{schema}\t{instance}"), format!("{found}: {}{}", run.stdout, run.stderr));
        }
    }
    println!("{} of {} right", tests.len() - wrong.len(), tests.len());
    for listed in fs::read_to_string(project("tests/known-differences/relaxng.tsv")).unwrap().lines().skip(1) {
        let (test, _cause) = listed.rsplit_once('\t').unwrap();
        assert!(wrong.remove(test).is_some(), "{test} is right now; take it off the list");
    }
    assert!(wrong.is_empty(), "wrong and not listed: {wrong:#?}");
}

/// jing's verdicts are by the grammar alone. The Schematron in the schema runs too, and fails no further example.
#[test]
#[ignore = "reads ../shared/corpus"]
fn documents_of_tei_get_the_verdicts_of_jing() {
    let tei = shared("corpus/tei");
    let run = check(&Work::new(), &tei.join("tei_all_4.9.0.rng"), &tei.join("examples"), "--format json").exits(1);
    let findings = run.findings(&["severity", "file"]);
    for row in rows(&tei.join("manifest.tsv")) {
        let is_refused = findings.iter().any(|finding| finding.starts_with("error") && finding.ends_with(&row[0]));
        assert_eq!(if is_refused { "invalid" } else { "valid" }, row[1], "{}", row[0]);
    }
}
