//! Documents of industry schemas get the verdicts that the corpus lists.

use std::fs;
use std::path::Path;

use crate::shared;
use crate::work::Work;

/// The rows of a table with tabs, without its header.
pub fn rows(table: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(table).unwrap();
    let rows: Vec<Vec<String>> = text.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect();
    assert!(!rows.is_empty(), "{} has no rows", table.display());
    rows
}

/// The verdict in the words of the tables, and the reason. It must be the same when the document is cut into records.
pub fn verdict(schema: &Path, instance: &Path) -> (&'static str, String) {
    assert!(schema.is_file() && instance.is_file(), "{} or {} is missing", schema.display(), instance.display());
    verdict_with(instance, &format!("--xsd '{}'", schema.display()))
}

/// As [`verdict`], with the flags that give the schemas.
pub fn verdict_with(instance: &Path, flags: &str) -> (&'static str, String) {
    let (work, check) = (Work::new(), format!("check '{}' {flags} --format json", instance.display()));
    let run = work.run(&check);
    let verdict = match run.code {
        0 => "valid",
        1 if run.findings(&["rule"]) == ["xml"] => "not-wf",
        1 => "invalid",
        _ => return ("schema-error", run.exits(2).stderr),
    };
    let cut = work.run(&format!("{check} --allow-empty --record '/*/*'"));
    let has_no_children = cut.code == 2 && cut.stderr.contains("in the record path");
    assert!(cut.code == run.code || has_no_children, "{check}, in records:\n{}{}", cut.stdout, cut.stderr);
    (verdict, run.findings(&["line", "message"]).join("\n"))
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn industry_documents_get_their_verdicts() {
    let corpus = shared("corpus");
    for row in rows(&corpus.join("verdicts.tsv")).iter().filter(|row| !row[0].starts_with("w3c-xsd/")) {
        let (found, reason) = verdict(&corpus.join(&row[0]), &corpus.join(&row[1]));
        // The table gives the verdict of XSD 1.0 on the one schema that is 1.1.
        let expected = if row[0].ends_with("SAFTPT_1_04_01.xsd") { "valid" } else { &row[2] };
        assert_eq!(found, expected, "{}: {reason}", row[1]);
    }
}
