//! What libxml2 alone gets wrong or hides, as seen through the command. `src/validate/xsd/tests` has more forms of each.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::work::Work;

pub fn schema(body: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{body}</xs:schema>")
}

/// A root `r` with any number of `e`, of the type that `declaration` goes on to give.
pub fn list_of(declaration: &str, keys: &str) -> String {
    schema(&format!(
        "<xs:element name='r'><xs:complexType><xs:sequence><xs:element name='e' maxOccurs='unbounded' {declaration}\
         </xs:element></xs:sequence></xs:complexType>{keys}</xs:element>"
    ))
}

pub fn with_references(types: [&str; 2], keys: &str) -> String {
    let attributes =
        format!("<xs:attribute name='id' type='xs:{}'/><xs:attribute name='ref' type='xs:{}'/>", types[0], types[1]);
    list_of(&format!("><xs:complexType>{attributes}</xs:complexType>"), keys)
}

pub const KEYS: &str = "<xs:key name='k'><xs:selector xpath='e'/><xs:field xpath='@id'/></xs:key>\
                        <xs:keyref name='f' refer='k'><xs:selector xpath='e'/><xs:field xpath='@ref'/></xs:keyref>";

/// The findings, which are the same with and without records.
#[track_caller]
fn findings(xsd: &str, xml: &str) -> Vec<String> {
    let work = Work::new();
    work.write("s.xsd", xsd).write("in.xml", xml);
    let [plain, by_record] = ["", "--record /r/e"].map(|record| {
        work.run(&format!("check in.xml --xsd s.xsd --format json {record}")).findings(&["line", "message"])
    });
    assert_eq!(plain, by_record);
    plain
}

/// Those of the values that a restriction refuses.
#[track_caller]
fn refused<'a>(base: &str, facet: &str, values: &[&'a str]) -> Vec<&'a str> {
    let xsd = list_of(
        &format!("><xs:simpleType><xs:restriction base='xs:{base}'>{facet}</xs:restriction></xs:simpleType>"),
        "",
    );
    let elements: String = values.iter().map(|value| format!("<e>{value}</e>\n")).collect();
    let line = |finding: &String| finding.split(' ').next().unwrap().parse::<usize>().unwrap();
    findings(&xsd, &format!("<r>{elements}</r>")).iter().map(|finding| values[line(finding) - 1]).collect()
}

#[test]
fn an_undeclared_root_is_judged_by_a_type_that_the_xsd_defines() {
    let xsd = schema(
        "<xs:complexType name='T'><xs:sequence><xs:element name='e' type='xs:int' maxOccurs='9'/></xs:sequence>\
         </xs:complexType><xs:element name='other' type='T'/>",
    );
    let document = |kind: &str, content: &str| {
        let xs = "http://www.w3.org/2001/XMLSchema";
        format!("<r xmlns:xs='{xs}' xmlns:xsi='{xs}-instance' xsi:type='{kind}'>{content}</r>")
    };
    assert_eq!(findings(&xsd, &document("T", "<e>1</e>")), [""; 0]);
    assert_eq!(findings(&xsd, &document("T", "<e>1</e><e>x</e>")), ["1 e is \"x\"; expected an integer"]);
    assert_eq!(findings(&xsd, &document("T", "<e>1</e><f/>")), ["1 unexpected f in r; expected there: e"]);
    for kind in ["xs:anyType", "U"] {
        assert!(findings(&xsd, &document(kind, "<e>1</e>"))[0].contains("is not declared in the XSD"));
    }
}

#[test]
fn a_stray_element_hides_no_later_fault() {
    assert_eq!(
        findings(&list_of("type='xs:int'>", ""), "<r><e>1</e>\n<stray/>\n<e>x</e></r>"),
        ["2 unexpected stray in r; expected there: e", "3 e is \"x\"; expected an integer"]
    );
}

#[test]
fn identifiers_are_unique_and_references_to_them_resolve() {
    assert_eq!(
        findings(&with_references(["ID", "IDREF"], ""), "<r><e id='a'/>\n<e id='a'/>\n<e ref='b'/><e ref='a'/></r>"),
        ["2 @id is \"a\", which must be unique and is already used on line 1", "3 @ref is \"b\", which matches no ID"]
    );
}

#[test]
fn a_dangling_keyref_is_reported_at_its_own_line_however_late() {
    let work = Work::new();
    work.write("s.xsd", with_references(["int", "int"], KEYS));
    work.write("in.xml", format!("<r>{}<e id='1' ref='2'/>\n\n</r>", "\n".repeat(70_000)));
    for record in ["", "--record /r/e"] {
        let run = work.run(&format!("check in.xml --xsd s.xsd --format json {record}")).exits(1);
        assert_eq!(run.findings(&["line", "column", "value"]), ["70001 11 2"]);
    }
}

#[test]
fn a_missing_import_fails_and_two_of_one_namespace_both_load() {
    let part = |name| {
        schema(&format!("<xs:element name='{name}' type='xs:int'/>")).replacen('>', " targetNamespace='urn:p'>", 1)
    };
    let main =
        "<xs:import namespace='urn:p' schemaLocation='a.xsd'/><xs:import namespace='urn:p' schemaLocation='b.xsd'/>";
    let work = Work::new();
    work.write("s.xsd", schema(main)).write("a.xsd", part("a")).write("in.xml", "<b xmlns='urn:p'>1</b>");
    let refusal = work.run("check in.xml --xsd s.xsd").exits(2).stderr;
    assert!(refusal.starts_with("error: s.xsd:1: ") && refusal.contains("b.xsd"), "{refusal}");
    work.write("b.xsd", part("b")).run("check in.xml --xsd s.xsd").exits(0);
}

#[test]
fn nothing_is_fetched_and_no_private_file_is_read_as_an_entity() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, work) = (format!("http://{}/x.ent", server.local_addr().unwrap()), Work::new());
    work.write("private.txt", "PRIVATE").write("s.xsd", schema("<xs:element name='r'/>")).write("plain.xml", "<r/>");
    work.write("import.xsd", schema(&format!("<xs:import namespace='urn:p' schemaLocation='{url}'/>")));
    work.run("check plain.xml --xsd import.xsd").exits(2);
    let hint = format!("xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:noNamespaceSchemaLocation='{url}'");
    work.write("in.xml", format!("<!DOCTYPE r SYSTEM '{url}'><r {hint}/>")).run("check in.xml --xsd s.xsd").exits(0);
    for (source, why) in [(&*url, "a check never uses the network"), ("private.txt", "a document may not name a file")]
    {
        let general = format!("<!DOCTYPE r [<!ENTITY x SYSTEM '{source}'>]>");
        for xml in [format!("{general}<r>&x;</r>"), format!("<!DOCTYPE r [<!ENTITY % x SYSTEM '{source}'>%x;]><r/>")] {
            let run = work.write("in.xml", xml).run("check in.xml --xsd s.xsd --format json").exits(1);
            assert!(matches!(&run.findings(&["message"])[..], [message] if message.contains(why)), "{}", run.stdout);
        }
        let run = work.write("entity.xsd", general + &schema("&x;")).run("check plain.xml --xsd entity.xsd").exits(2);
        assert!(
            run.stderr.contains("only inputs may use entities") && !run.stderr.contains("PRIVATE"),
            "{}",
            run.stderr
        );
    }
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn internal_entities_are_expanded_before_the_xsd_judges() {
    let dtd = "<!DOCTYPE r [<!ENTITY one '1'><!ENTITY bad '<e>x&one;</e>'>]>";
    let xml = format!("{dtd}<r><e>&one;&one;</e>\n&bad;</r>");
    assert_eq!(findings(&list_of("type='xs:int'>", ""), &xml), ["2 e is \"x1\"; expected an integer"]);
}

#[test]
fn a_reject_that_an_entity_holds_is_not_cut_out_of_the_bytes() {
    let work = Work::new();
    work.write("s.xsd", list_of("type='xs:int'>", ""));
    work.write("in.xml", "<!DOCTYPE r [<!ENTITY two '<e>1</e><e>x</e>'>]><r>&two;</r>");
    work.run("check in.xml --xsd s.xsd --record /r/e --max-rejects 1 --valid ok.xml").exits(1);
    assert!(!work.path("ok.xml").exists());
}

#[test]
fn a_file_that_is_valid_as_far_as_it_goes_fails() {
    let xsd = list_of("type='xs:int'>", "");
    for xml in ["<r><e>1</e>", "<r><e>1</e></r><r/>", "<r><e>1</e></r>\0", "<r p:a='1'><e>1</e></r>"] {
        assert_eq!(findings(&xsd, xml).len(), 1, "{xml}");
    }
}

#[test]
fn values_get_the_verdict_of_the_standard() {
    assert_eq!(refused("date", "", &[" 2027-01-31\t", "2027-02-30"]), ["2027-02-30"]);
    assert_eq!(refused("int", "", &[" 7 ", "7 7"]), ["7 7"]);
    let [within, past] = ["1234567890123456789012345678.5", "1234567890123456789012345678.6"];
    assert_eq!(refused("decimal", &format!("<xs:maxInclusive value='{within}'/>"), &[within, past]), [past]);
    assert_eq!(refused("base64Binary", "", &["QUJD", "#!?"]), ["#!?"]);
    assert_eq!(refused("double", "", &["1e3", "1e"]), ["1e"]);
}

#[test]
fn patterns_follow_unicode_and_never_backtrack() {
    let unmatched = |pattern: &str, values: [&'static str; 2]| {
        refused("string", &format!("<xs:pattern value='{pattern}'/>"), &values)
    };
    assert_eq!(unmatched(r"\p{L}+", ["山田", "1"]), ["1"]);
    assert_eq!(unmatched(r"[\P{L}]", ["1", "a"]), ["a"]);
    assert_eq!(unmatched("[a-z-[b-y-[c]]]", ["c", "d"]), ["d"]);
    let words = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaac";
    assert_eq!(unmatched("(a|aa|aaa)*b|a*c", [words, "d"]), ["d"]);
}
