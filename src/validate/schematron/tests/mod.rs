//! Schemas on small documents, through [`Rules`].

mod mistakes;
mod structure;
mod xslt;

use super::element::SCHEMATRON_NAMESPACE;
use crate::error::Error;
use crate::model::finding::Severity;
use crate::model::{CellId, Name, NodeId, NodeKind, OutOfReach, Place, RowId, SourceId, Tree, ValidationResults};
use crate::validate::RecordValidator;
use crate::validate::rules::testing::{path, validate, with_records, words};
use crate::validate::rules::{Division, Rules, Runner};
use crate::xpath::Now;

const PREFIXES: &str = "xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:u='urn:u'";

fn schema_with(attributes: &str, content: &str) -> String {
    format!("<schema xmlns='{SCHEMATRON_NAMESPACE}' {PREFIXES} {attributes}>{content}</schema>")
}

fn schema(content: &str) -> String {
    schema_with("queryBinding='xslt2'", content)
}

/// A pattern of one rule.
fn rule(context: &str, content: &str) -> String {
    format!("<pattern><rule context=\"{context}\">{content}</rule></pattern>")
}

/// Loads the files whose names start with `r.`. A message has no folder in it.
fn load(files: &[(&str, &str)], phase: Option<&str>) -> Result<Rules, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let named: Vec<_> =
        files.iter().filter(|(name, _)| name.starts_with("r.")).map(|(name, _)| folder.path().join(name)).collect();
    let plain = |error: Error| error.to_string().replace(&format!("{}/", folder.path().display()), "");
    Rules::of_files(&named, phase).map_err(plain)
}

fn loaded(schema: &str) -> Rules {
    load(&[("r.sch", schema)], None).unwrap()
}

fn validated(rules: &Rules, xml: &str) -> (Tree, ValidationResults) {
    let (tree, records) = with_records(rules, xml);
    let results = validate(&mut Runner::new(rules, Now::default()), &tree, &records);
    (tree, results)
}

/// Each violation as `rule path: words`.
fn fired_by(rules: &Rules, xml: &str) -> Vec<String> {
    let (tree, ValidationResults { violations, .. }) = validated(rules, xml);
    violations
        .iter()
        .map(|violation| format!("{} {}: {}", violation.rule, path(&tree, violation.node), words(&tree, violation)))
        .collect()
}

fn fired(content: &str, xml: &str) -> Vec<String> {
    fired_by(&loaded(&schema(content)), xml)
}

/// The text of an expression on the root element, beside some declarations.
fn value_with(binding: &str, declarations: &str, expression: &str, xml: &str) -> String {
    let select = expression.replace('<', "&lt;");
    let shown = rule("/*", &format!("<report test='true()'>[<value-of select=\"{select}\"/>]</report>"));
    let fired = fired_by(&loaded(&schema_with(binding, &format!("{declarations}{shown}"))), xml).concat();
    fired[fired.find('[').unwrap() + 1..fired.len() - 1].to_owned()
}

fn value(declarations: &str, expression: &str, xml: &str) -> String {
    value_with("queryBinding='xslt2'", declarations, expression, xml)
}

#[test]
fn a_flag_or_a_role_makes_a_warning() {
    let labels =
        ["", "flag='fatal'", "flag='warning'", "role='INFO'", "flag='fatal' role='warning'", "flag='x' role='warn'"];
    let checks: String = labels.iter().map(|label| format!("<assert test='false()' {label}/>")).collect();
    let (_, results) = validated(&loaded(&schema(&rule("a", &checks))), "<a/>");
    let warnings: Vec<_> = results.violations.iter().map(|violation| violation.severity == Severity::Warning).collect();
    assert_eq!(warnings, [false, false, true, true, false, true]);
}

#[test]
fn an_expression_that_fails_is_an_error_and_the_other_rules_still_run() {
    let rules = rule("a", "<assert id='n' flag='warning' test='b + 1 > 0'/><assert id='c' test='c'>no c</assert>")
        + "<pattern><rule id='r' context='a[b = true()]'><assert test='true()'/></rule></pattern>";
    let xml = "<a><b>x</b></a>";
    assert_eq!(
        fired(&rules, xml),
        [
            r#"n /a/b: cannot work out b + 1 > 0: "x" is not a number"#,
            "c /a: no c",
            r#"r /a/b: cannot work out whether the rule for a[b = true()] applies: "x" is not true or false"#,
        ]
    );
    assert_eq!(validated(&loaded(&schema(&rules)), xml).1.violations[0].severity, Severity::Error);
}

#[test]
fn a_message_has_its_values_names_and_diagnostics() {
    let content = rule(
        "b",
        "<report id='r' test='@n' diagnostics='d e'>\n <name/> in <name path='..'/> is <emph><value-of select='@n, 2'/></emph>\n</report>
         <assert id='q' test='c'/>",
    ) + "<diagnostics><diagnostic id='d'>twice <value-of select='@n * 2'/></diagnostic>
         <diagnostic id='e'><value-of select='xs:date(@n)'/></diagnostic></diagnostics>";
    assert_eq!(
        fired(&content, "<a><b n='7'/></a>"),
        [r#"r /a/b: b in a is 7 2 (twice 14) (("7" is not a date (such as 2026-12-31)))"#, "q /a/b: c is false"]
    );
}

#[test]
fn each_node_is_checked_once_in_its_record_or_in_the_envelope() {
    let content = rule("* | /", "<report id='r' test='true()'>seen</report>");
    let rules = load(&[("r.sch", &schema(&content)), ("r.yaml", "record: /a/b")], None).unwrap();
    let (tree, records) = with_records(&rules, "<a><h/><b><c/></b><b/></a>");
    let (mut runner, mut results) = (Runner::new(&rules, Now::default()), ValidationResults::default());
    rules
        .schematron_validator(Now::default())
        .on(&tree, Division::Records)
        .unwrap()
        .validate(records[0], &mut results)
        .unwrap();
    assert_eq!(
        results.violations.iter().map(|violation| path(&tree, violation.node)).collect::<Vec<_>>(),
        ["/a/b[1]", "/a/b[1]/c"]
    );
    let all = validate(&mut runner, &tree, &records).violations;
    let paths: Vec<_> = all.iter().map(|violation| path(&tree, violation.node)).collect();
    assert_eq!(paths, ["/a/b[1]", "/a/b[1]/c", "/a/b[2]", "/", "/a", "/a/h"]);
}

#[test]
fn a_record_is_validated_apart_only_if_nothing_reads_the_rest() {
    let mut tree = Tree::default();
    tree.open(Name::new("", "", "a"), Default::default());
    tree.add_placeholder(Name::NONE, 0..0);
    let record = tree.open(Name::new("", "", "b"), Default::default());
    tree.mark_record(record, 0);
    let violations = |assert: &str| {
        let rules = loaded(&schema(&format!("<xsl:key name='k' match='b' use='1'/>{}", rule("b", assert))));
        let mut results = ValidationResults::default();
        let outcome = rules
            .schematron_validator(Now::default())
            .on(&tree, Division::Records)
            .unwrap()
            .validate(record, &mut results);
        outcome.map(|()| results.violations.len())
    };
    let of_test = |test: &str| violations(&format!("<assert test=\"{test}\"/>"));
    assert_eq!(["parent::a", "not(c)", "c", "1 idiv count(*)"].map(of_test), [Ok(0), Ok(0), Ok(1), Ok(1)]);
    assert_eq!(["not(text())", "not(c) and 1 idiv count(*)"].map(of_test), [Ok(0), Ok(1)]);
    let reading_the_rest = [
        "not(../c)",
        "not(//c)",
        "count(/a/b) = 1",
        "not(following::b)",
        "position() = 1",
        "count(key('k', 1)) = 1",
        "not(/comment())",
        "not(../text())",
        // Whether this path is run at all depends on a `c` anywhere.
        "self::b[1 idiv count(*)]/c",
    ];
    reading_the_rest.iter().for_each(|test| assert_eq!(of_test(test), Err(OutOfReach), "{test}"));
    for assert in ["<assert test='c'><value-of select='../c'/></assert>", "<assert test='c' subject='../b[1]'/>"] {
        assert_eq!(violations(assert), Err(OutOfReach), "{assert}");
    }
    assert_eq!(of_test("c and ../c"), Err(OutOfReach), "the cell to blame");
}

/// Where a test fails on a generated order, each of whose values came from a cell.
fn located(test: &str) -> String {
    let rules = loaded(&schema(&rule("o", &format!("<let name='v' value='p/vat'/><assert test=\"{test}\"/>"))));
    let (mut tree, records) =
        with_records(&rules, "<o><land>DE</land><p><vat>x</vat></p><l>1</l><l>2</l><sum>4</sum></o>");
    let row = RowId { source: SourceId(0), row: 0 };
    for node in tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element).collect::<Vec<_>>()
    {
        let is_value = tree.child_elements(node).next().is_none();
        tree.set_origin(node, if is_value { Place::Cell(CellId { row, column: 0 }) } else { Place::Row(row) }.into());
    }
    let violation = validate(&mut Runner::new(&rules, Now::default()), &tree, &records).violations.remove(0);
    path(&tree, violation.node) + &violation.missing.map(|missing| format!(" lacks {missing}")).unwrap_or_default()
}

#[test]
fn in_generated_xml_a_violation_is_on_the_value_that_the_test_turned_on() {
    assert_eq!(located("land = 'FR'"), "/o/land");
    assert_eq!(located("land = 'DE' and string-length(p/vat) = 9"), "/o/p/vat");
    assert_eq!(located("land != 'DE' or starts-with($v, 'DE')"), "/o/p/vat");
    assert_eq!(located("not(land = 'DE') or p/name"), "/o/p lacks name");
    assert_eq!(located("if (land = 'DE') then p/upper-case(vat) = 'Y' else true()"), "/o/p/vat");
    assert_eq!(located("sum(l) = sum"), "/o/sum");
    assert_eq!(located("count(l) = 1"), "/o");
}

#[test]
fn in_a_file_a_violation_is_on_the_subject_or_the_context() {
    let rules = rule("a", "<assert id='c' test='b = 2'>no</assert><assert id='s' test='b = 2' subject='b'>no</assert>");
    assert_eq!(fired(&rules, "<a><b>1</b></a>"), ["c /a: no", "s /a/b: no"]);
}
