//! Reports whose readers take only so many findings.

use super::json;
use crate::gate::with_files;

#[test]
fn sarif_has_no_more_results_than_github_takes_and_says_how_many_there_are() {
    let rules = "rules: [{id: n, field: //a, type: integer}, {id: w, field: //w, type: integer, severity: warning}]";
    let with_errors = |count| format!("<r><w>x</w>{}</r>", "<a>x</a>\n".repeat(count));
    let work = with_files(&[("r.yaml", rules), ("in/1.xml", &with_errors(25_001)), ("in/2.xml", &with_errors(1))]);
    work.run("check in --rules r.yaml --report r.sarif").exits(1);
    let run = &json(&work, "r.sarif")["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert!(results.iter().all(|result| result["level"] == "error"));
    assert_eq!(results[24_999]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "in/2.xml");
    assert_eq!(run["properties"]["totalFindings"], 25_004);
    assert_eq!(
        run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"],
        "25000 of 25004 findings are listed; a .json report has them all"
    );
}
