//! The answer to `[]` names the parts of a flow that look at several rows.

use crate::work::Work;

const EACH: &str = r#"<o g:each="$rows" id="{id}"><v>{v}</v></o>"#;

fn xsd(id_type: &str, constraint: &str) -> String {
    format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType><xs:sequence>
        <xs:element name="o" maxOccurs="unbounded"><xs:complexType><xs:sequence><xs:element name="v" type="xs:int"/></xs:sequence>
        <xs:attribute name="id" type="{id_type}"/></xs:complexType></xs:element>
        </xs:sequence></xs:complexType>{constraint}</xs:element></xs:schema>"#
    )
}

#[track_caller]
fn across_rows(template: &str, settings: &str, rule: &str) -> Vec<String> {
    let template = template.replacen(['>', ' '], &format!(" xmlns:g='urn:xmlgate'{}", &template[2..3]), 1);
    let unique = r#"<xs:unique name="u"><xs:selector xpath="o"/><xs:field xpath="v"/></xs:unique>"#;
    let schematron = r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron"><pattern><rule context="o"><assert test="v"/></rule></pattern></schema>"#;
    let work = Work::new();
    work.write("plain.xsd", xsd("xs:string", ""))
        .write("id.xsd", xsd("xs:ID", ""))
        .write("unique.xsd", xsd("xs:string", unique));
    work.write("r.sch", schematron).write("r.yaml", format!("rules: [{{id: x, {rule}}}]"));
    let rules = if rule.is_empty() { "" } else { "rules: r.yaml" };
    work.write("flow.yaml", format!("sources: {{rows: {{}}}}\ntemplate: |\n  {template}\n{settings}\n{rules}"));
    let answer = work.shell("echo '[]' | xmlgate run flow.yaml --stream").exits(1).json();
    serde_json::from_value(answer["across_rows"].clone()).unwrap()
}

fn in_envelope(content: &str) -> String {
    format!("<r>{content}</r>")
}

#[test]
fn a_flow_that_takes_each_row_alone_has_none() {
    let (listed, none) = (in_envelope(EACH), Vec::<String>::new());
    assert_eq!(across_rows(&listed, "xsd: plain.xsd", "field: v, range: {max: 9}"), none);
    assert_eq!(across_rows(&listed, "", "context: o, assert: count(v) = 1"), none);
    let with_header = in_envelope(&format!("<h>1</h>{EACH}"));
    assert_eq!(across_rows(&with_header, "", "context: /r, field: h, required: true"), none);
    let inner = r#"<o g:each="$rows[v > 0]">{$rows/id}<t g:each="tokenize(id)" n="{position()}"/></o>"#;
    assert_eq!(across_rows(&in_envelope(inner), "", ""), none);
    assert_eq!(across_rows(EACH, "rules: r.sch", ""), none);
    let only_text = r#"<h>$rows</h><o g:each="$rows[v != '[1]']" n="last (name)">{v}</o>"#;
    assert_eq!(across_rows(&in_envelope(only_text), "", ""), none);
}

#[test]
fn each_part_that_looks_at_several_rows_is_named() {
    let listed = in_envelope(EACH);
    for (template, settings, rule, part) in [
        (EACH, "", "field: '@id', unique: true", "the rule x"),
        (&listed, "", "field: v, refers-to: /r/o/@id", "the rule x"),
        (&listed, "", "context: /r, assert: sum(o/v) < 100", "the rule x"),
        (&listed, "", "assert: not(v = preceding-sibling::o/v)", "the rule x"),
        (&listed, "", "assert: count(/r/o) < 3", "the rule x"),
        (&listed, "rules: r.sch", "", "Schematron"),
        (&listed, "xsd: unique.xsd", "", "the keys or IDs of the XSD"),
        (&listed, "xsd: id.xsd", "", "the keys or IDs of the XSD"),
        (&in_envelope(&format!("{EACH}<n>{{count($rows)}}</n>")), "", "", "what is read from all rows for n"),
        (&in_envelope(r#"<s g:each="$rows" g:group-by="id">{id}</s>"#), "", "", "g:group-by on s"),
        (&in_envelope(r#"<o g:each="$rows"><n>{position()}</n>{v}</o>"#), "", "", "position() or last() in n"),
        (&in_envelope(r#"<o g:each="$rows[v = max($rows/v)]">{v}</o>"#), "", "", "the filter of the loop on o"),
        (&in_envelope(r#"<o g:each="$rows[1]">{v}</o>"#), "", "", "the filter of the loop on o"),
        (&in_envelope(r#"<o g:each="$rows[position() > 1]">{v}</o>"#), "", "", "position() or last() in o"),
        (&in_envelope(r#"<o g:each="$rows[last()]">{v}</o>"#), "", "", "position() or last() in o"),
    ] {
        assert_eq!(across_rows(template, settings, rule), [part], "{template} {settings} {rule}");
    }
}
