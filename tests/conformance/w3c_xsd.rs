//! A sample of the W3C XML Schema test suite. It may differ only where `tests/known-differences/w3c-xsd.tsv` says so.

use std::collections::BTreeMap;

use super::verdicts::{rows, verdict};
use crate::shared;
use crate::work::{Work, project};

fn version(text: &str) -> Vec<u32> {
    text.trim().split('.').map(|part| part.parse().unwrap()).collect()
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_suite_differs_exactly_where_listed() {
    let (suite, mut wrong) = (shared("corpus/w3c-xsd"), BTreeMap::new());
    let tests = rows(&suite.join("manifest.tsv"));
    for row in &tests {
        let [_, test, _, schema, instance, expected, newer_libxml2, older_libxml2, _] = &row[..] else {
            panic!("the manifest has other columns: {row:?}");
        };
        let (found, reason) = verdict(&suite.join(schema), &suite.join(instance));
        if found != expected {
            assert!(
                newer_libxml2 != expected && older_libxml2 != expected,
                "libxml2 alone gets {test} right: {reason}"
            );
            wrong.insert(test.clone(), format!("{found}; expected {expected}: {reason}"));
        }
    }
    println!("{} of {} right", tests.len() - wrong.len(), tests.len());

    let libxml2 = version(&Work::new().shell("pkg-config --modversion libxml-2.0").exits(0).stdout);
    for row in rows(&project("tests/known-differences/w3c-xsd.tsv")) {
        if row[1] == "-" || libxml2 < version(&row[1]) {
            assert!(wrong.remove(&row[0]).is_some(), "{} is right now; take it off the list", row[0]);
        }
    }
    assert!(wrong.is_empty(), "wrong and not listed: {wrong:#?}");
}
