//! Searches that go through an index give the right results, in Schematron, in YAML rules and in templates.
//!
//! The inputs are just long enough to be indexed. `benches` shows how their time grows.

use super::schematron;
use crate::work::{Work, unindented};

/// One `L` on each line from the second on. Those on lines 152 and 201 repeat the ids on lines 9 and 200.
fn lines() -> String {
    let id = |number| match number {
        150 => 7,
        199 => 198,
        _ => number,
    };
    let lines: String = (0..200).map(|n| format!("<L id='{}' n='{n}'><A>1.10</A></L>\n", id(n))).collect();
    format!("<I>\n{lines}</I>")
}

const LATER: &[&str] = &["152", "201"];
const EARLIER: &[&str] = &["9", "200"];
const BOTH: &[&str] = &["9", "152", "200", "201"];

#[test]
fn schematron_finds_repeated_ids() {
    let work = Work::new();
    work.write("d.xml", lines());
    for (test, expected) in [
        ("count(//L[@id = current()/@id]) = 1", BOTH),
        ("not(preceding::L[@id = current()/@id])", LATER),
        ("not(preceding-sibling::L[@id = current()/@id])", LATER),
        ("not(preceding-sibling::L/@id = @id)", LATER),
        ("not(following::L[concat(A, @id) = concat(current()/A, $id)])", EARLIER),
        ("not($earlier/@id = $id)", LATER),
        ("count(index-of(../L/@id, @id)) = 1", BOTH),
        ("not(preceding-sibling::L[number(@id) >= number($id)])", LATER),
        ("count(preceding-sibling::L) = @id", LATER),
        ("position() - 1 = @id", LATER),
    ] {
        let variables = r#"<let name="id" value="@id"/><let name="earlier" value="preceding-sibling::L"/>"#;
        work.write("r.sch", schematron(&format!(r#"<rule context="L">{variables}<assert test="{test}"/></rule>"#)));
        assert_eq!(
            work.run("check d.xml --rules r.sch --format json").exits(1).findings(&["line"]),
            expected,
            "{test}"
        );
    }
}

#[test]
fn yaml_rules_find_repeated_ids() {
    let work = Work::new();
    work.write("d.xml", lines());
    for (test, expected) in [
        ("not(@id = preceding-sibling::L/@id)", LATER),
        ("not(following-sibling::L/@id = @id)", EARLIER),
        ("not(@id <= preceding::L/@id)", LATER),
        ("let $id := @id return every $other in preceding-sibling::L satisfies $other/@id != $id", LATER),
    ] {
        work.write("r.yaml", format!("rules: [{{assert: '{test}', severity: warning}}]"));
        let run = work.run("check d.xml --record /I/L --rules r.yaml --format json").exits(0);
        assert_eq!(run.findings(&["line"]), expected, "{test}");
    }
}

/// Row `n` of both sources has the id `n`, refers to the id `99 - n`, and is of the kind `n / 50`.
fn generated(template: &str) -> String {
    let work = Work::new();
    let rows: String = (0..100).map(|n| format!("{n},{},{},{}\n", 99 - n, n / 50, 2 * n)).collect();
    work.write("t.csv", format!("id,ref,kind,a\n{rows}"));
    work.write("t.xml", format!(r#"<B xmlns:g="urn:xmlgate">{template}</B>"#));
    work.write("f.yaml", "sources: {p: t.csv, q: t.csv}\ntemplate: t.xml\noutput: {valid: v.xml}");
    work.run("run f.yaml").exits(0);
    let xml = unindented(&work.read("v.xml"));
    xml[xml.find("<B>").unwrap()..].to_owned()
}

#[test]
fn a_template_finds_the_rows_of_another_source() {
    let searches = "{$q[id = $p/ref]/a} {count($q[$p/kind = kind and id &lt; $p/id])} {sum($q[kind = $p/kind]/id)} {index-of($q/id, ref)}";
    let row = |n: usize| format!("<R>{} {} {} {}</R>", 2 * (99 - n), n % 50, [1225, 3725][n / 50], 100 - n);
    assert_eq!(
        generated(&format!(r#"<R g:each="$p">{searches}</R>"#)),
        format!("<B>{}</B>", (0..100).map(row).collect::<String>())
    );
}

#[test]
fn a_search_inside_a_group_sees_only_that_group() {
    let template =
        r#"<G g:each="$q" g:group-by="kind"><R g:each="0 to 99">{let $id := . return count($q[id = $id])}</R></G>"#;
    let group = |kind| {
        format!("<G>{}</G>", (0..100).map(|id| format!("<R>{}</R>", u8::from(id / 50 == kind))).collect::<String>())
    };
    let template = format!(r#"{template}<P g:each="$p"/>"#);
    assert!(generated(&template).starts_with(&format!("<B>{}{}", group(0), group(1))));
}

#[test]
fn a_rule_finds_the_same_at_any_depth() {
    let work = Work::new();
    work.write("r.yaml", "rules: [{context: a, field: '@n', range: {min: 0}}, {context: /a/a, assert: a}]");
    for depth in [10, 100, 998] {
        work.write("d.xml", format!("{}<a n='1'/>\n<a n='-1'/>\n{}", "<a>".repeat(depth), "</a>".repeat(depth)));
        let run = work.run("check d.xml --rules r.yaml --format json").exits(1);
        assert_eq!(run.findings(&["line", "path"]), [format!("2 {}/a[2]/@n", "/a".repeat(depth))]);
    }
}
