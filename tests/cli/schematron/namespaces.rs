//! A Schematron file is applied only to the documents that have a namespace which its contexts name.

use crate::work::Work;

/// Beside a rule for its own element, it has one that any document could break.
fn schema(name: &str) -> String {
    format!(
        r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron"><ns prefix="n" uri="urn:{name}"/><pattern>
<rule context="n:item"><assert id="{name}-item" test="@no"/></rule>
<rule context="*[@{name}]"><assert id="{name}-any" test="false()"/></rule></pattern></schema>"#
    )
}

fn work() -> Work {
    let work = Work::new();
    work.write("a.sch", schema("a")).write("b.sch", schema("b"));
    work
}

const BOTH: &str = "--rules a.sch --rules b.sch --format json";

#[test]
fn documents_of_two_kinds_share_a_folder() {
    let work = work();
    work.write("in/a.xml", "<list xmlns='urn:a' a='' b=''><item/></list>");
    work.write("in/b.xml", "<list xmlns='urn:b' xmlns:unused='urn:a' a=''><item no='1'/></list>");
    work.write("in/both.xml", "<list xmlns='urn:a' b=''><deep><item xmlns='urn:b' no='1'/></deep></list>");
    work.write("in/cut.xml", "<list>").write("in/neither.xml", "<list xmlns:a='urn:a'/>");
    let run = work.run(&format!("check in {BOTH} --rejects rejects.xml")).exits(1);
    assert_eq!(
        run.findings(&["file", "rule"]),
        ["in/a.xml a-any", "in/a.xml a-item", "in/both.xml b-any", "in/cut.xml xml", "in/neither.xml rules"]
    );
    assert_eq!(
        run.findings(&["message"])[4],
        "none of the rules is for this document: its root element list is in no namespace, and a.sch is for urn:a, \
         b.sch is for urn:b"
    );
    assert!(work.read("rejects.xml").contains("none of the rules is for this document"));
    assert_eq!(run.json()["remarks"], serde_json::json!([]));

    let run = work.run(&format!("check in/b.xml {BOTH}")).exits(0);
    assert_eq!(run.json()["remarks"][0], "a.sch was not applied: no document has a namespace that its contexts name");
}

#[test]
fn contexts_that_lack_their_prefix_pass_nothing() {
    let work = Work::new();
    work.write("r.sch", schema("a").replace("n:item", "item"))
        .write("a.xml", "<list xmlns='urn:a'><item/><item/></list>");
    let run =
        work.run("check a.xml --rules r.sch --record //item --max-rejects 5 --valid ok.xml --format json").exits(1);
    assert!(run.findings(&["message"])[0].ends_with("list is in urn:a, and r.sch is for no namespace"));
    assert_eq!(run.counts(), [[2, 0, 2, 0]]);
    assert!(!work.path("ok.xml").exists());
}

#[test]
fn a_large_file_gets_the_same_rules_in_every_chunk() {
    let work = work();
    let items = format!("<item no='{}'/>\n", "1".repeat(200)).repeat(12_000);
    let file = |last: &str| format!("<list xmlns='urn:a'>\n<item no='0' b=''/>\n{items}{last}</list>");
    work.write("only-a.xml", file("")).write("b-at-the-end.xml", file("<end xmlns='urn:b'/>"));
    for flags in ["", "--record //item", "--jobs 1"] {
        let run = work.run(&format!("check only-a.xml b-at-the-end.xml {BOTH} {flags}")).exits(1);
        assert_eq!(run.findings(&["file", "rule", "line"]), ["b-at-the-end.xml b-any 2"], "{flags}");
    }
}

#[test]
fn a_run_picks_by_its_template() {
    let work = work();
    let template = "<list xmlns='urn:a' xmlns:g='urn:xmlgate' b='1'><item g:each='$rows' no='{no}'/></list>";
    work.write("rows.csv", "no\n1\n2\n");
    work.write("flow.yaml", format!("sources: {{rows: rows.csv}}\ntemplate: {template}\nvalid: out.xml"));
    assert!(
        work.run("run flow.yaml --rules b.sch").exits(2).stderr.contains("list is in urn:a, and b.sch is for urn:b")
    );
    let run = work.run(&format!("run flow.yaml {BOTH}")).exits(0);
    assert_eq!(run.json()["remarks"][0], "b.sch was not applied: no document has a namespace that its contexts name");
    work.run(&format!("check out.xml {BOTH}")).exits(0);
}
