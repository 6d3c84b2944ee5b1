//! How the page groups and names findings.

use super::texts_in;
use crate::gate::with_files;
use crate::work::Work;

fn report(rule: &str, flags: &str) -> Work {
    let rows = "id,status\na,OPEN\nb,PAID \nc,paid\n";
    let flow = "sources: {s: s.csv}\nrules: rules.yaml\n\
                template: <r xmlns:g='urn:xmlgate'><o g:each='$s'><status>{status}</status></o></r>";
    let work = with_files(&[("s.csv", rows), ("flow.yaml", flow), ("rules.yaml", &format!("rules:\n- {rule}"))]);
    work.run(&format!("run flow.yaml --report r.html {flags}")).exits(1);
    work
}

fn causes(work: &Work) -> Vec<String> {
    texts_in(work, r#"data-cause="\d+">(.*)</a>"#)
}

#[test]
fn a_value_with_a_space_after_it_has_the_cause_of_its_fellows() {
    let listed = "{field: status, one-of: [NEW, PAID]}";
    let work = report(listed, "");
    assert_eq!(causes(&work), [r#"status is "…"; allowed: NEW, PAID"#]);
    let examples = texts_in(&work, "<span>(<code>.*?)</span>");
    assert_eq!(examples[1], "PAID  (with a space after it) in s.csv, row 3, column status");
    assert_eq!(causes(&report(listed, "--redact")), causes(&work));

    let with_own_quotes = r#"{assert: 'status = "NEW" or status = upper-case("x")'}"#;
    let authored = "{field: status, one-of: [NEW], message: 'the status ({.}) is unknown'}";
    assert_eq!(causes(&report(authored, "")), ["the status (…) is unknown"]);
    for rule in [with_own_quotes, "{field: status, equals: 'concat(\"N\", \"EW\")'}"] {
        let causes = causes(&report(rule, ""));
        assert!(causes.len() == 1 && causes[0].contains("status"), "{causes:?}");
    }
}

#[test]
fn a_bar_of_the_chart_says_no_name_twice() {
    let rules = "{id: status, field: status, one-of: A}\n- {id: short, field: status, length: 1}\n\
                 - {id: Status, field: status, one-of: B, severity: warning}";
    let labels = texts_in(&report(rules, ""), "<span>(.*)</span><svg");
    assert_eq!(labels, ["status (rule short)", "status", "status (warning)"]);
}
