//! The W3C's XPath tests that need no document, against the list of known differences.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::standard;

#[derive(Deserialize)]
struct Case {
    name: String,
    xpath: String,
    string: Option<String>,
    eq: Option<String>,
    error: Option<String>,
}

impl Case {
    fn passes(&self) -> bool {
        match (&self.string, &self.eq, &self.error) {
            (Some(expected), ..) => standard(&self.xpath).as_ref() == Ok(expected),
            (_, Some(expected), _) => standard(&format!("({}) eq ({expected})", self.xpath)).as_deref() == Ok("true"),
            (.., error) => error.is_some() && standard(&self.xpath).is_err(),
        }
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn qt3_fails_exactly_the_known_differences() {
    let read = |path: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).expect(path);
    let (cases, differences) = (read("../shared/corpus/qt3/cases.jsonl"), read("tests/known-differences/qt3.tsv"));
    let cases: Vec<Case> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let named = |line| str::split_once(line, '\t').expect("a case, a tab and its cause").0;
    let mut known: BTreeSet<&str> = differences.lines().skip(1).map(named).collect();

    let failed: Vec<&Case> = cases.iter().filter(|case| !case.passes()).collect();
    let described = |case: &&Case| {
        let expected = [&case.string, &case.eq, &case.error].into_iter().flatten().next();
        format!("{}: {} gives {:?}, not {expected:?}", case.name, case.xpath, standard(&case.xpath))
    };
    let new: Vec<String> = failed.iter().filter(|case| !known.remove(case.name.as_str())).map(described).collect();
    println!("qt3: {} of {} pass", cases.len() - failed.len(), cases.len());
    assert!(new.is_empty(), "not in the list of known differences:\n{}", new.join("\n"));
    assert!(known.is_empty(), "in the list of known differences, but not failing: {known:?}");
    assert!(!cases.is_empty() && failed.len() * 50 <= cases.len(), "fewer than 98% pass");
}
