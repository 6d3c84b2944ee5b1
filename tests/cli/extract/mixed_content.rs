//! Mixed content and `xml:space="preserve"` keep their text: when generated, cut or extracted.

use crate::work::Work;

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="L"><xs:complexType><xs:choice maxOccurs="unbounded">
    <xs:element ref="p"/>
    <xs:element name="any"><xs:complexType><xs:sequence><xs:any/></xs:sequence></xs:complexType></xs:element>
  </xs:choice></xs:complexType></xs:element>
  <xs:element name="p"><xs:complexType mixed="true"><xs:choice maxOccurs="unbounded">
    <xs:element name="b" type="xs:string"/>
    <xs:element name="x" type="xs:nonNegativeInteger"/>
    <xs:element name="q"><xs:complexType><xs:sequence><xs:element name="b"/></xs:sequence></xs:complexType></xs:element>
  </xs:choice></xs:complexType></xs:element>
</xs:schema>"#;

fn texts_of_p(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let text =
        |p: roxmltree::Node| p.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    document.descendants().filter(|node| node.has_tag_name("p")).map(text).collect()
}

#[test]
fn generated_text_is_the_templates_whether_or_not_the_output_is_indented() {
    let cases: [(&str, &str, &[&str]); 13] = [
        ("xsd: m.xsd", "<p g:each='$t'><b>{a}</b><b>4</b></p>", &["A4", "B4"]),
        ("xsd: m.xsd", "<p g:each='$t'>\n <b>{a}</b> <b>4</b>\n</p>", &["\n A 4\n", "\n B 4\n"]),
        ("xsd: m.xsd", "<p g:each='$t'><q> <b>{a}</b> </q><b>4</b></p>", &["A4", "B4"]),
        ("xsd: m.xsd", "<p><b g:each='$t'>{a}</b> <b>4</b></p>", &["AB 4"]),
        ("xsd: m.xsd", "<any g:each='$t'><p><b>{a}</b><b>4</b></p></any>", &["A4", "B4"]),
        ("", "<p g:each='$t'><b>{a}</b> <b>4</b></p>", &["A 4", "B 4"]),
        ("", "<p g:each='$t'>{blank}<b>{a}</b><b>4</b></p>", &["A4", "B4"]),
        ("", "<p g:each='$t'>no<i> <b>{a}</b> </i><b>\n4</b></p>", &["no A \n4", "no B \n4"]),
        ("", "<p g:each='$t' xml:space='preserve'>\n {a}\n</p>", &["\n A\n", "\n B\n"]),
        ("", "<p g:each='$t' xml:space='preserve'><i><b>{a}</b><b>4</b></i></p>", &["A4", "B4"]),
        ("", "<p xml:space='preserve'> <i><b g:each='$t'>{a}</b></i>\n</p>", &[" AB\n"]),
        ("", "<s xml:space='preserve'><p g:each='$t'><b>{a}</b>\n<b>4</b></p></s>", &["A\n4", "B\n4"]),
        ("", "<s xml:space='preserve'><p g:each='$t' xml:space='default'>\n{a}\n</p></s>", &["A", "B"]),
    ];
    let work = Work::new();
    work.write("m.xsd", XSD).write("t.csv", "a,blank\nA,\nB,\n");
    for (xsd, body, texts) in cases {
        work.write("t.xml", format!("<L xmlns:g='urn:xmlgate'>{body}</L>"));
        for indent in [true, false] {
            work.write(
                "f.yaml",
                format!("sources: {{t: t.csv}}\ntemplate: t.xml\noutput: {{indent: {indent}}}\n{xsd}"),
            );
            assert_eq!(texts_of_p(&work.run("run f.yaml --valid - -q").exits(0).stdout), texts, "{body}, {indent}");
        }
    }
}

#[test]
fn append_adds_no_white_space_to_text() {
    let work = Work::new();
    work.write("m.xsd", XSD).write("t.csv", "a\nA\n");
    for (xsd, body, existing, texts) in [
        ("xsd: m.xsd", "<p g:each='$t'><b>{a}</b><b>4</b></p>", "<p><b>x</b></p>", &["x", "A4"][..]),
        ("xsd: m.xsd", "<p><b g:each='$t'>{a}</b></p>", "<p>\n<b>x</b></p>", &["\nxA"]),
        ("", "<p><b g:each='$t'>{a}</b></p>", "<p xml:space='preserve'>\n<b>x</b></p>", &["\nxA"]),
    ] {
        work.write("t.xml", format!("<L xmlns:g='urn:xmlgate'>{body}</L>"));
        work.write("f.yaml", format!("sources: {{t: t.csv}}\ntemplate: t.xml\noutput: {{append: true}}\n{xsd}"));
        work.write("v.xml", format!("<L>\n  {existing}\n</L>")).run("run f.yaml --valid v.xml").exits(0);
        assert_eq!(texts_of_p(&work.read("v.xml")), texts, "{body}");
    }
}

#[test]
fn a_rejected_record_keeps_its_text_too() {
    let work = Work::new();
    let template = "<L xmlns:g='urn:xmlgate'><p g:each='$t'><b>A</b><x>{a}</x></p></L>";
    work.write("m.xsd", XSD).write("t.csv", "a\n-4\n").write("t.xml", template);
    work.write("f.yaml", "{sources: {t: t.csv}, template: t.xml, xsd: m.xsd}")
        .run("run f.yaml --rejects r.xml")
        .exits(1);
    assert_eq!(texts_of_p(&work.read("r.xml")), ["A-4"]);
}

#[test]
fn the_text_around_a_reject_stays_as_it_was() {
    let cases = [
        ("<r>a[b[0]]<x>-1</x>> c<x>1</x></r>", "<r>a[b[0]]&gt; c<x>1</x></r>"),
        ("<r>]<x>-1</x>]><x>1</x></r>", "<r>]&#93;><x>1</x></r>"),
        ("<r>]]<x>-1</x><x>-2</x>><x>1</x></r>", "<r>]]&gt;<x>1</x></r>"),
        ("<r>]<x>-1</x>]<x>-2</x>><x>1</x></r>", "<r>]&#93;&gt;<x>1</x></r>"),
        ("<r>a\r<x>-1</x>\nb<x>1</x></r>", "<r>a\r&#10;b<x>1</x></r>"),
        (
            "<r xml:space=\"preserve\">one\n  <x>-1</x>two<x>1</x></r>",
            "<r xml:space=\"preserve\">one\n  two<x>1</x></r>",
        ),
        (
            "<r xml:space='preserve'><s>\n <x>-1</x>\n<x>1</x></s></r>",
            "<r xml:space='preserve'><s>\n \n<x>1</x></s></r>",
        ),
        ("<r><x>1</x>\n <x>-1</x>\nend</r>", "<r><x>1</x>\n \nend</r>"),
        ("<r><s><x>1</x>\n<x>-1</x></s>end</r>", "<r><s><x>1</x>\n</s>end</r>"),
        ("<r><x>1</x>\n<x>-1</x><x>2</x></r>", "<r><x>1</x>\n<x>2</x></r>"),
        ("<r>\n  <x>1</x>\n  <x>-1</x>\n</r>", "<r>\n  <x>1</x>\n</r>"),
    ];
    let work = Work::new();
    work.write("m.xsd", XSD).write("r.yaml", "rules: [{field: '.', range: {min: 0}}]");
    let cut = |xml: &str, checks: &str| {
        work.write("i.xml", xml)
            .run(&format!("check i.xml --record x {checks} --valid v.xml --max-rejects 2"))
            .exits(0);
        work.shell("xmllint --noout v.xml").exits(0);
        work.read("v.xml")
    };
    for (xml, left) in cases {
        assert_eq!(cut(xml, "--rules r.yaml"), left);
    }
    assert_eq!(cut("<L><p><x>1</x>\n<x>-1</x>\n</p></L>", "--xsd m.xsd"), "<L><p><x>1</x>\n\n</p></L>");
}

#[test]
fn a_column_has_all_the_text_of_its_element() {
    let work = Work::new();
    let rows = |xml: &str, fields: &str| {
        work.write("a.xml", xml).run(&format!("extract a.xml --record R {fields} --format jsonl -q")).exits(0).stdout
    };
    assert_eq!(
        rows("<L><R><d><b>a</b>\n<b>b</b></d></R><R><d>c</d></R></L>", ""),
        "{\"d\":\"a\\nb\",\"d/b[1]\":\"a\",\"d/b[2]\":\"b\"}\n{\"d\":\"c\",\"d/b[1]\":null,\"d/b[2]\":null}\n"
    );
    assert_eq!(
        rows("<L><R><d xml:space='preserve'><b>a</b> <i>b</i></d><e xml:space='preserve'>  </e></R></L>", ""),
        "{\"d\":\"a b\",\"d/@space\":\"preserve\",\"d/b\":\"a\",\"d/i\":\"b\",\"e\":\"  \",\"e/@space\":\"preserve\"}\n"
    );
    assert_eq!(
        rows("<L xml:space='preserve'><R><b>a</b> <i>b</i></R></L>", ""),
        "{\"R\":\"a b\",\"b\":\"a\",\"i\":\"b\"}\n"
    );
    // The rows are so many that the title is read apart from them.
    let long = format!("<L><T><b>a</b> <i>b</i></T>{}</L>", "<R><d><b>c</b> <i>d</i></d></R>".repeat(20_000));
    assert!(rows(&long, "--field t=../T --field d") == "{\"t\":\"a b\",\"d\":\"c d\"}\n".repeat(20_000));
}
