//! A sample of the W3C XML test suite, whose documents are all well-formed. It may differ only where
//! `tests/known-differences/w3c-dtd.tsv` says so.

use std::collections::BTreeMap;

use super::verdicts::rows;
use crate::shared;
use crate::work::{Work, project};

#[test]
#[ignore = "reads ../shared/suites"]
fn the_suite_differs_exactly_where_listed() {
    let (suite, work, mut wrong) = (shared("suites/w3c-dtd"), Work::new(), BTreeMap::new());
    let tests = rows(&suite.join("manifest.tsv"));
    for row in &tests {
        let [instance, expected, _] = &row[..] else { panic!("the manifest has other columns: {row:?}") };
        let check = format!("check '{}' --trust '{}'", suite.join(instance).display(), suite.display());
        let code = i32::from(expected == "invalid");
        for (flags, code) in [("--well-formed", 0), ("--dtd", code), ("--dtd --allow-empty --record '/*/*'", code)] {
            let run = work.run(&format!("{check} {flags}"));
            if run.code != code {
                wrong.insert(instance, format!("{flags}: exit {}: {}{}", run.code, run.stdout, run.stderr));
            }
        }
    }
    println!("{} of {} right", tests.len() - wrong.len(), tests.len());
    for row in rows(&project("tests/known-differences/w3c-dtd.tsv")) {
        assert!(wrong.remove(&row[0]).is_some(), "{} is right now; take it off the list", row[0]);
    }
    assert!(wrong.is_empty(), "wrong and not listed: {wrong:#?}");
}
