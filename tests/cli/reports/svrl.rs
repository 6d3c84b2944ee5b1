//! The locations in an SVRL report, as another XPath engine reads them with no prefix bound.

use crate::work::Work;

/// For each finding, the `n` of the one node that its location selects in `file`, or the value if that is an attribute.
fn located(work: &Work, file: &str) -> Vec<String> {
    let report = work.read("r.svrl");
    let report = roxmltree::Document::parse(&report).unwrap();
    let located = |location: &str| {
        let value = if location.contains("/@") { "" } else { "/@n" };
        work.write("query", format!("concat(count({location}), ' ', {location}{value})"));
        let answer = work.shell(&format!("xmllint --xpath \"$(cat query)\" {file}")).exits(0).stdout;
        answer.trim().strip_prefix("1 ").unwrap_or_else(|| panic!("{location} gives {answer}")).to_owned()
    };
    report.descendants().filter_map(|node| node.attribute("location")).map(located).collect()
}

#[test]
fn a_location_selects_its_node_whatever_the_prefixes_are() {
    let rules = r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron"><ns prefix="c" uri="urn:c"/>
        <pattern><rule context="*[@bad] | @c:x"><assert test="false()">no</assert></rule></pattern></schema>"#;
    let xml = r#"<Invoice xmlns="urn:i" xmlns:a="urn:c" xmlns:b="urn:c" n="0" bad="">
        <a:ID n="1"/><b:ID n="2" bad=""/><a:ID xmlns:a="urn:it's" n="3" bad=""/><a:ID n="4" bad=""/>
        <ID n="5"/><ID xmlns="" n="6" bad=""/><ID n="7" b:x="8"/></Invoice>"#;
    let work = Work::new();
    work.write("r.sch", rules).write("a.xml", xml);
    for record in ["", "--record '/*/*'"] {
        work.run(&format!("check a.xml --rules r.sch --report r.svrl {record}")).exits(1);
        assert_eq!(located(&work, "a.xml"), ["0", "2", "3", "4", "6", "8"]);
    }
    assert!(work.read("r.svrl").contains(r#"<svrl:ns-prefix-in-attribute-values prefix="c" uri="urn:c"/>"#));
}

#[test]
fn the_findings_of_an_xsd_and_of_rules_have_locations_too() {
    let xsd = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:o" elementFormDefault="qualified">
        <xs:element name="r"><xs:complexType><xs:sequence><xs:element name="o" maxOccurs="unbounded"><xs:complexType>
        <xs:sequence><xs:element name="v"/></xs:sequence><xs:anyAttribute processContents="skip"/>
        </xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"#;
    let rules = "rules: [{field: '@id', unique: true}, {field: '@code', required: true}]";
    let xml = r#"<r xmlns="urn:o"><o n="1" id="a" code="c"><v/></o><o n="2" id="a" code="c"><v/></o>
        <o n="3" id="b"><v/></o><o n="4" id="c" code="c"/><z n="5"/></r>"#;
    let work = Work::new();
    work.write("o.xsd", xsd).write("r.yaml", rules).write("a.xml", xml);
    work.run("check a.xml --xsd o.xsd --rules r.yaml --record /r/o --report r.svrl").exits(1);
    assert_eq!(located(&work, "a.xml"), ["a", "3", "4", "5"]);
}
