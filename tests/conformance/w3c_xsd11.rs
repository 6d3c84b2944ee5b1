//! A sample of the XSD 1.1 tests of the W3C suite, with and without `--xsd-version 1.1`. It may differ only where
//! `tests/known-differences/w3c-xsd11.tsv` says so.

use std::collections::BTreeMap;

use super::verdicts::{rows, verdict_with};
use crate::shared;
use crate::work::project;

fn assert_differences(flag: &str, is_listed: impl Fn(&str) -> bool) {
    let (suite, mut wrong) = (shared("suites/w3c-xsd11"), BTreeMap::new());
    let tests = rows(&suite.join("manifest.tsv"));
    for row in &tests {
        let [schemas, instance, expected, _] = &row[..] else { panic!("the manifest has other columns: {row:?}") };
        let flags: Vec<String> =
            schemas.split(' ').map(|schema| format!("--xsd '{}'", suite.join(schema).display())).collect();
        let (found, reason) = verdict_with(&suite.join(instance), &format!("{} {flag}", flags.join(" ")));
        if found != expected {
            wrong.insert([schemas.clone(), instance.clone()], format!("{found}; expected {expected}: {reason}"));
        }
    }
    println!("{} of {} right", tests.len() - wrong.len(), tests.len());
    for row in rows(&project("tests/known-differences/w3c-xsd11.tsv")).iter().filter(|row| is_listed(&row[2])) {
        assert!(wrong.remove(&row[..2]).is_some(), "{} is right now; take it off the list", row[1]);
    }
    assert!(wrong.is_empty(), "wrong and not listed: {wrong:#?}");
}

#[test]
#[ignore = "reads ../shared/suites"]
fn read_as_1_1_the_suite_differs_exactly_where_listed() {
    assert_differences("--xsd-version 1.1", |when| when == "always");
}

#[test]
#[ignore = "reads ../shared/suites"]
fn with_no_version_the_suite_differs_exactly_where_listed() {
    assert_differences("", |_| true);
}
