//! The other ways in which a schema can say what runs, and how severe a finding is.

use crate::work::Work;

const NAMESPACES: &str = r#"xmlns="http://purl.oclc.org/dsdl/schematron" xmlns:xi="http://www.w3.org/2001/XInclude""#;

fn schema(attributes: &str, content: &str) -> String {
    format!("<schema {NAMESPACES} {attributes}>\n{content}</schema>")
}

fn failing(id: &str) -> String {
    format!(r#"<pattern id="{id}"><rule context="r"><assert test="false()"/></rule></pattern>"#)
}

#[test]
fn xinclude_brings_in_patterns_rules_assertions_and_text() {
    let content = r#"<xi:include href="lib/whole.sch"/>
        <xi:include href="lib/parts.sch" xpointer="by-id"/>
        <xi:include xml:base="lib/" href="parts.sch" xpointer="element(/1/2)"/>
        <xi:include href="absent.sch"><xi:fallback><pattern id="fallback">
          <xi:include href="lib/parts.sch" xpointer="element(by-id/1)"/></pattern></xi:fallback></xi:include>
        <pattern id="text"><rule context="r"><assert test="a">See <xi:include href="lib/note.xml"/>.</assert></rule></pattern>"#;
    let work = Work::new();
    work.write("a.xml", "<r/>").write("r.sch", schema("", content)).write("lib/note.xml", "<b>page 7</b>");
    work.write("lib/parts.sch", schema("", &["by-id", "second", "unused"].map(failing).concat()));
    work.write(
        "lib/whole.sch",
        format!(r#"<pattern {NAMESPACES}><rule context="r"><xi:include href="one.sch"/></rule></pattern>"#),
    );
    work.write("lib/one.sch", format!(r#"<assert {NAMESPACES} id="nested" test="false()"/>"#));
    let run = work.run("check a.xml --rules r.sch --format json").exits(1);
    assert_eq!(run.findings(&["rule"]), ["nested", "by-id", "second", "fallback", "text"]);
    assert_eq!(run.findings(&["message"])[4], "See page 7.");
}

#[test]
fn what_would_leave_rules_out_is_a_mistake_with_its_line() {
    let work = Work::new();
    work.write("a.xml", "<r/>").write("other.xml", "<other/>");
    for (content, problem) in [
        (r#"<xi:include href="absent.sch"/>"#, "cannot read absent.sch"),
        (r#"<xi:include href="urn:rules"><xi:fallback/></xi:include>"#, "cannot read urn:rules: it is no local file"),
        (r#"<xi:include href="other.xml"/>"#, "<other> is neither ISO Schematron nor XSLT"),
        (r#"<xi:include href="other.xml" parse="text"/>"#, "in parse of <xi:include>: only XML"),
        (r#"<xi:include xpointer="none"/>"#, "in xpointer of <xi:include>: \"none\" names no element"),
        (r#"<xi:include href="r.sch"/>"#, "<xi:include> leads back to itself"),
        (
            r#"<let name="v"><xi:include href="other.xml"/></let><pattern><rule context="r[$v]"/></pattern>"#,
            "<xi:include> is not supported in a variable",
        ),
        (r#"<pattern><rule xmlns="" context="r"/></pattern>"#, "<rule> would not run"),
        (r#"<pattern xmlns="http://www.ascc.net/xml/schematron"/>"#, "<pattern> would not run"),
        (
            r#"<pattern><rule context="r"><assert test="a" role="$none"/></rule></pattern>"#,
            "in role of <assert>: unknown variable",
        ),
    ] {
        work.write("r.sch", schema("", &format!("{content}{}", failing("p"))));
        let stderr = work.run("check a.xml --rules r.sch").exits(2).stderr;
        assert!(stderr.starts_with(&format!("error: r.sch:2: {problem}")), "{stderr}");
    }
}

#[test]
fn a_variable_gives_the_severity_in_each_phase_and_at_each_node() {
    let content = r#"<let name="level" value="'error'"/>
        <phase id="draft"><let name="level" value="'warning'"/><active pattern="p"/></phase>
        <pattern id="p"><rule context="r"><assert severity="$level" test="false()"/></rule>
        <rule context="a"><let name="own" value="@level"/><assert flag="$own" test="false()"/></rule></pattern>"#;
    let work = Work::new();
    work.write("r.sch", schema(r#"queryBinding="xslt3""#, content));
    work.write("a.xml", r#"<r><a level="info"/><a level="fatal"/><a level="secret"/><a/></r>"#);
    let severities =
        |flags: &str| work.run(&format!("check a.xml --rules r.sch --format json {flags}")).findings(&["severity"]);
    assert_eq!(severities(""), ["error", "warning", "error", "error", "error"]);
    assert_eq!(severities("--phase draft --report r.svrl"), ["warning", "warning", "error", "error", "error"]);
    let report = work.read("r.svrl");
    let report = roxmltree::Document::parse(&report).unwrap();
    let flags: Vec<_> = report.descendants().filter_map(|node| node.attribute("flag")).collect();
    assert_eq!(flags, ["warning", "info", "fatal", "error", "error"]);
}

#[test]
fn the_default_phase_can_be_asked_for_by_name() {
    let content = format!(r#"<phase id="one"><active pattern="a"/></phase>{}{}"#, failing("a"), failing("b"));
    let work = Work::new();
    work.write("a.xml", "<r/>");
    for (attributes, rules) in [(r#"defaultPhase="one""#, &["a"][..]), ("", &["a", "b"])] {
        let run = work
            .write("r.sch", schema(attributes, &content))
            .run("check a.xml --rules r.sch --phase '#DEFAULT' --format json");
        assert_eq!(run.exits(1).findings(&["rule"]), rules);
    }
}
