//! The verdicts on the shared corpus: industry schemas, and a sample of the W3C test suite.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{check_in_pieces, check_whole};
use crate::charset::Charset;
use crate::record::Tree;
use crate::xsd::Schemas;

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus")
}

fn rows(table: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(table).unwrap();
    let rows: Vec<Vec<String>> = text.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect();
    assert!(!rows.is_empty(), "{} has no rows", table.display());
    rows
}

/// The verdict in the words of the tables, and the reason.
fn verdict(schema: PathBuf, instance: &Path) -> (&'static str, String) {
    let schemas = match Schemas::load(&[schema], &[]) {
        Ok(schemas) => schemas,
        Err(error) => return ("schema-error", error.to_string()),
    };
    let bytes = std::fs::read(instance).unwrap();
    let Ok(text) = Charset::decode_xml(&bytes) else { return ("not-wf", String::new()) };
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    if let Err(error) = roxmltree::Document::parse_with_options(&text, options) {
        return ("not-wf", error.to_string());
    }
    let tree = Tree::parse(&text);
    let findings = check_whole(&schemas, &tree);
    for in_pieces in (1..=3).filter_map(|depth| check_in_pieces(&schemas, &tree, depth, 2).ok()) {
        assert_eq!(in_pieces.is_empty(), findings.is_empty(), "{}: {in_pieces:?}, {findings:?}", instance.display());
    }
    (if findings.is_empty() { "valid" } else { "invalid" }, findings.join("\n"))
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn industry_documents_get_their_verdicts() {
    for row in rows(&corpus().join("verdicts.tsv")).iter().filter(|row| !row[0].starts_with("w3c-xsd/")) {
        let (found, reason) = verdict(corpus().join(&row[0]), &corpus().join(&row[1]));
        assert_eq!(found, row[2], "{}: {reason}", row[1]);
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_w3c_suite_differs_only_where_listed() {
    let (suite, mut wrong) = (corpus().join("w3c-xsd"), BTreeSet::new());
    for row in rows(&suite.join("manifest.tsv")) {
        let (found, reason) = verdict(suite.join(&row[3]), &suite.join(&row[4]));
        if found != row[5] {
            println!("{} {} {:?}: {found}; expected {}: {reason}", row[1], row[4], &row[6..], row[5]);
            wrong.insert(row[1].clone());
        }
    }
    let listed = rows(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/known-differences/w3c-xsd.tsv"));
    // A newer libxml2 gets some of the listed ones right.
    wrong.retain(|test| listed.iter().all(|row| row[0] != *test));
    assert!(wrong.is_empty(), "wrong and not listed: {wrong:?}");
}
