use crate::model::finding::Severity;
use crate::validate::rules::testing::{load, placed, validate, violations, with_records};
use crate::validate::rules::{Matched, Runner};
use crate::xpath::Now;

#[test]
fn every_failing_check_of_every_rule_is_reported_with_its_severity() {
    let rules = load("rules: [{id: a, field: v, length: 1, regex: x}, {id: b, assert: w, severity: warning}]").unwrap();
    let (tree, records) = with_records(&rules, "<r><v>yy</v></r>");
    // Workers partial aggregate the rules.
    let validated = std::thread::scope(|scope| {
        scope.spawn(|| validate(&mut Runner::new(&rules, Now::default()), &tree, &records)).join()
    });
    let results = validated.unwrap();
    let found: Vec<_> = results.violations.iter().map(|violation| (&*violation.rule, violation.severity)).collect();
    assert_eq!(found, [("a", Severity::Error), ("a", Severity::Error), ("b", Severity::Warning)]);
}

#[test]
fn a_rule_runs_once_on_each_context_in_a_record_or_outside() {
    let rules = "record: /r/o\nrules:\n\
                 - {context: '*', assert: 'false()', message: '{name()}'}\n\
                 - {context: /r/o/l/@n, when: . > 1, assert: 'false()', message: '@{.}'}\n\
                 - {context: /, assert: 'false()', message: document}";
    assert_eq!(
        violations(rules, "<r><h/><o><l n='1'/><l n='2'/></o><o/><t/></r>"),
        ["o", "l", "l", "@2", "o", "r", "h", "t", "document"]
    );
    assert_eq!(violations("rules: [{context: /, assert: x, message: document}]", "<r/>"), ["document"]);
}

#[test]
fn a_computed_field_is_named_in_the_message_and_placed_at_what_it_reads() {
    assert_eq!(
        placed("field: a * b, range: {max: 5}", "<r><b>3</b><a>2</a></r>"),
        [r#"/r/a: a * b is "6"; expected at most 5"#]
    );
}

#[test]
fn a_message_is_filled_in_safely_or_gives_way_to_the_default() {
    let rule =
        |message: &str| placed(&format!("field: v, length: 1, message: '{message}'"), "<r id='7'><v>a\nb</v></r>");
    assert_eq!(rule("{.} in {../@id} is over {$limit} {{long}}"), [r"/r/v: a\nb in 7 is over 5 {long}"]);
    assert_eq!(rule("{. + 1}"), [r#"/r/v: v is "a\nb", which has 3 characters; expected 1"#]);
}

#[test]
fn a_failing_when_or_context_predicate_is_a_violation_and_no_pass() {
    let xml = "<r><l n='x'/></r>";
    assert_eq!(
        placed("when: l/@n > 1, assert: l", xml),
        [r#"/r/l/@n: n is "x", which is not a number; it is needed for l/@n > 1"#]
    );
    assert_eq!(
        placed("context: 'l[@n > 1]', assert: .", xml),
        [r#"/r/l/@n: n is "x", which is not a number; it is needed for l[@n > 1]"#]
    );
}

#[test]
fn prefixes_come_from_the_file_or_else_from_the_root() {
    let rules = "namespaces: {p: 'urn:a'}\nrules: [{field: 'p:v | q:v', length: 9, message: '{.}'}]";
    assert_eq!(
        violations(rules, "<r xmlns:p='urn:b' xmlns:q='urn:c'><v xmlns='urn:a'>a</v><p:v>b</p:v><q:v>c</q:v></r>"),
        ["a", "c"]
    );
}

#[test]
fn a_record_is_named_by_the_key_or_by_its_id() {
    let key = |yaml: &str| {
        let rules = load(yaml).unwrap();
        let (tree, records) = with_records(&rules, "<r id='7'><a> x </a><b/></r>");
        Runner::new(&rules, Now::default()).on(&tree).key(records[0]).map(String::from)
    };
    let keys =
        ["", "key: a", "key: (@id, 1 + 1)", "key: b", "key: a + 1"].map(|yaml| key(&format!("rules: []\n{yaml}")));
    assert_eq!(keys.each_ref().map(Option::as_deref), [Some("7"), Some("x"), Some("7 2"), None, None]);
}

#[test]
fn a_field_or_a_context_that_no_worker_met_is_listed() {
    let rules = "rules:\n- {field: a, length: 1}\n- {field: b, length: 1, when: x}\n- {field: c, length: 1}\n- {context: d, assert: a}\n\
                 - {assert: a, when: a = 'x' or b = 'x'}\n- {assert: b, when: b or c}\n- {assert: ., when: 'not(c)'}";
    let (rules, mut matched) = (load(rules).unwrap(), Matched::default());
    for xml in ["<r><a/></r>", "<r><b/></r>"] {
        let ((tree, records), mut runner) = (with_records(&rules, xml), Runner::new(&rules, Now::default()));
        validate(&mut runner, &tree, &records);
        matched.merge(&runner.matched());
    }
    let listed = rules.never_matched(&matched);
    assert_eq!(
        listed
            .iter()
            .map(|rule| format!("{}:{} {}: {}", rule.file.display(), rule.line, rule.id, rule.message))
            .collect::<Vec<_>>(),
        [
            "r.yaml:3 b-length: in when, x never matched; check its spelling",
            "r.yaml:4 c-length: field c never matched, so the rule checked nothing; check its spelling",
            "r.yaml:5 a-assert: context d never matched, so the rule checked nothing; check its spelling",
            "r.yaml:7 b-assert: in when, c never matched; check its spelling",
            "r.yaml:8 assert: in when, c never matched; check its spelling"
        ]
    );
}
