use std::path::PathBuf;

use crate::validate::rules::Rules;
use crate::validate::rules::testing::{load, mistake};

fn load_two(first: &str, second: &str) -> Result<Rules, String> {
    let texts = [("a.yaml", first), ("b.yaml", second)].map(|(file, text)| (PathBuf::from(file), text.to_owned()));
    Rules::compile(&texts, &[], Default::default()).map_err(|error| error.to_string())
}

fn refusal(yaml: &str) -> String {
    load(yaml).err().unwrap().to_string()
}

#[test]
fn keys_that_do_not_go_together_are_mistakes() {
    let cases = [
        ("field: a, checksum: ibna", r#"unknown value "ibna"; did you mean "iban"?"#),
        ("length: 5", "length needs a field to check, such as field: Customer/Name"),
        ("assert: a, restate: true", "restate needs equals in the same rule"),
        ("field: a, regex: x, unit: bytes", "unit needs length in the same rule"),
        ("field: a, regex: x, format: '%Y'", "format needs type in the same rule"),
        ("id: xsd, assert: a", r#"the id "xsd" is kept for findings that come from no rule; choose another"#),
        ("assert: $limt > 1", r#"in assert: unknown variable $limt; did you mean "limit"?"#),
        (
            "field: a, required: false",
            "the rule has no check; add one of required, length, regex, one-of, range, type, checksum, unique, \
             refers-to, equals, assert",
        ),
    ];
    for (rule, expected) in cases {
        assert_eq!(mistake(rule), expected);
    }
}

#[test]
fn an_unknown_key_gets_the_nearest_one_and_the_list_of_all() {
    let keys = "field, required, length, regex, one-of, range, type, checksum, unique, refers-to, equals, assert, id, \
                context, when, severity, message, unit, format, restate";
    for (typed, meant) in [("rnage", "range"), ("one_of", "one-of")] {
        let expected = format!(r#"unknown key "{typed}"; did you mean "{meant}"? (known keys: {keys})"#);
        assert_eq!(mistake(&format!("field: a, {typed}: x")), expected);
    }
}

#[test]
fn a_mistake_names_the_line_of_its_own_key() {
    assert_eq!(
        refusal("rules:\n- id: a\n  field: a\n  regex: '['"),
        "r.yaml:4: regex [ cannot be read: unclosed character class"
    );
    assert_eq!(
        refusal("rules:\n- assert: |\n    a and\n    $b\n"),
        "r.yaml:4: in assert: unknown variable $b; the parameters are: limit"
    );
    assert_eq!(refusal("# to do\n"), r#"r.yaml: the file has no rules; list them under "rules:""#);
}

#[test]
fn files_must_agree_on_ids_and_on_the_record() {
    let rule = "rules: [{id: x, assert: a}]";
    assert_eq!(
        load_two(rule, rule).err().unwrap(),
        r#"b.yaml:1: the id "x" is already used at a.yaml:1; choose another"#
    );
    assert_eq!(
        load_two("record: /a/b", "\nrecord: /a/c").err().unwrap(),
        "b.yaml:2: record is /a/c, but /a/b at a.yaml:1; make them the same"
    );
    assert_eq!(load_two("record: /a/b", "record: /a/b").unwrap().record().unwrap().value.text(), "/a/b");
}

#[test]
fn a_rule_without_an_id_is_named_after_its_field_and_its_check() {
    let first = "rules: [{field: Customer/Name, required: true}, {field: '@id', unique: true}, {assert: Total > 0}]";
    let second = "rules: [{field: Customer/Name, required: true}, {id: id-unique, assert: a}]";
    let rules = load_two(first, second).unwrap();
    let ids: Vec<&str> = rules.rules.iter().map(|rule| &*rule.common.id).collect();
    assert_eq!(
        ids,
        ["customer-name-required", "id-unique-2", "total-0-assert", "customer-name-required-2", "id-unique"]
    );
}

#[test]
fn no_files_give_no_rules() {
    assert!(Rules::of_files(&[], None).unwrap().is_empty());
}
