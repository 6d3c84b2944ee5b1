//! Rules with a slip in a path, where no XSD can show it.

use crate::work::Work;

const XML: &str = "<R><Head><Cur>EUR</Cur></Head><T id='1'><A>1</A><L><Q>2</Q></L></T><T id='2'><B>2</B></T></R>";

fn warnings(rule: &str) -> Vec<String> {
    let work = Work::new();
    work.write("in.xml", XML).write("r.yaml", format!("record: /R/T\nrules: [{{{rule}}}]"));
    let findings = work.run("check in.xml --rules r.yaml --format json").exits(0).findings(&["message"]);
    findings.iter().map(|message| message.replace(" never matched; check its spelling", "")).collect()
}

#[test]
fn a_path_that_never_matched_is_reported_wherever_it_stands() {
    for (rule, expected) in [
        ("assert: not(Nope < 0)", "in assert, Nope"),
        ("assert: not(../Head/Curr)", "in assert, ../Head/Curr"),
        ("assert: 'not(L[Nope = 1])'", "in assert, L/Nope"),
        ("assert: every $l in L satisfies not($l/@nope)", "in assert, L/@nope"),
        ("assert: not(../Head/Curr = 'X')", "in assert, ../Head/Curr"),
        ("assert: not(/R/Haed/Cur = 'X')", "in assert, /R/Haed"),
        ("field: L, assert: not(Qty < 0)", "in assert, L/Qty"),
        ("field: A, equals: 1 + sum(L/Qty)", "in equals, L/Qty"),
        ("field: A, length: 1, when: not(Nope)", "in when, Nope"),
        ("field: 'concat(A, Nope)', length: 1", "in field, Nope"),
        ("context: /R, assert: sum(T/L/Qty) < 9", "in assert, T/L/Qty"),
    ] {
        assert_eq!(warnings(rule), [expected], "{rule}");
    }
}

#[test]
fn a_path_that_matched_anywhere_or_may_be_absent_is_not_reported() {
    for rule in [
        "assert: A or B",
        "assert: 'not(Discount) and empty(L/@void) and (Rebate, 0)[1] = 0'",
        "assert: 'not(L[Q = 7]) and not(@xsi:nil) and not(comment())'",
        "assert: '@id or ../Head/Cur or /R/Head/Cur'",
        "assert: not(preceding-sibling::T/A = 7)",
        "context: /R, assert: sum(T/L/Q) = 2 and Head/Cur",
        "context: /R/Head, assert: sum(../T/B) = 2 and sum(/R/T/A) = 1",
    ] {
        assert_eq!(warnings(rule), [""; 0], "{rule}");
    }
}

#[test]
fn an_undeclared_prefix_is_one_mistake_and_no_fault_of_each_row() {
    let mistake = "r.yaml:2: the prefix \"p\" is not declared on the root element; add it under namespaces:";
    let work = Work::new();
    work.write("in.xml", XML).write("other.xml", "<R xmlns:p='urn:p'><T><L><p:A/></L></T></R>");
    work.write("r.yaml", "record: /R/T\nrules: [{assert: 'L[p:A]'}]").write("t.csv", "a\n1\n2\n");
    let template = r#"<R xmlns:g="urn:xmlgate"><T g:each="$t"><L>{a}</L></T></R>"#;
    work.write("f.yaml", format!("sources: {{t: t.csv}}\ntemplate: '{template}'\nrules: r.yaml"));
    for command in ["check in.xml --rules r.yaml", "run f.yaml"] {
        assert_eq!(work.run(command).exits(2).stderr, format!("error: {mistake}\n"));
    }
    let both = work.run("check in.xml other.xml --rules r.yaml --format json").exits(1);
    assert_eq!(both.findings(&["file", "message"]), [format!("in.xml {mistake}")]);
}
