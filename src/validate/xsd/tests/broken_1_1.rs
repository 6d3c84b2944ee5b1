//! An XSD 1.1 with a mistake is refused at its line.

use super::{content, refusal, schema_text};

/// Makes a schema XSD 1.1, whatever else it has.
const NEW: &str = "<xs:element name='new' type='xs:dateTimeStamp'/>";

#[test]
fn each_mistake_is_refused_at_its_line() {
    let in_type = |body: &str| format!("<xs:complexType name='T'>{body}</xs:complexType>");
    let in_element = |body: &str| format!("<xs:element name='r' type='xs:int'>{body}</xs:element>");
    let with_facet = |base: &str, facet: &str| {
        format!("<xs:simpleType name='T'><xs:restriction base='xs:{base}'>\n{facet}</xs:restriction></xs:simpleType>")
    };
    let derived = |how: &str, base: &str, own: &str| {
        let body = format!("<xs:complexContent><xs:{how} base='B'>{own}</xs:{how}></xs:complexContent>");
        format!("<xs:complexType name='B'>{base}</xs:complexType>\n{}", in_type(&body))
    };
    for (body, reason) in [
        (in_type("\n<xs:assert test='a +'/>"), "in the test of xs:assert: "),
        (in_type("\n<xs:assert test='p:a'/>"), "in the test of xs:assert: "),
        (in_type("\n<xs:assert/>"), "xs:assert needs the attribute test"),
        (in_type("\n<xs:assert tests='a'/>"), "xs:assert has no attribute tests"),
        (in_element("\n<xs:assert test='a'/>"), "xs:assert cannot stand in this xs:element"),
        (
            in_type("\n<xs:openContent mode='first'><xs:any/></xs:openContent>"),
            "mode is \"first\"; allowed: interleave, suffix, none",
        ),
        (in_type("\n<xs:openContent/>"), "open content needs one xs:any"),
        (in_type("\n<xs:anyAttribute namespace='a' notNamespace='b'/>"), "a wildcard cannot have both"),
        (in_type("\n<xs:anyAttribute notQName='##definedSibling'/>"), "notQName lists ##definedSibling"),
        (in_type("\n<xs:attribute name='a' targetNamespace='urn:x'/>"), "only a declaration in a restriction"),
        (format!("\n{}", in_type(&content("(a?,a)"))), "the content is ambiguous, since two of its parts can take a"),
        (format!("\n{}", in_type("<xs:choice><xs:any/><xs:any/></xs:choice>")), "the content is ambiguous"),
        (format!("\n{}", in_type(&content("(a,(b&c))"))), "an xs:all cannot be part of a sequence or a choice"),
        (
            format!(
                "\n{}",
                in_type("<xs:sequence><xs:element name='a'/><xs:element name='a' type='xs:int'/></xs:sequence>")
            ),
            "the content declares a twice",
        ),
        (derived("extension", &content("(a&b)"), &content("(c)")), "an xs:all can only extend"),
        (
            derived("restriction", &content("(a,b{1,2})"), &content("(a,b+)")),
            "a restriction cannot allow more than its base, but this allows the children a, b, b, b",
        ),
        (
            derived("restriction", "", "<xs:attribute name='a'/>"),
            "a restriction cannot allow more than its base, but this allows the attribute a",
        ),
        (
            derived("restriction", "<xs:anyAttribute notQName='a'/>", "<xs:anyAttribute/>"),
            "a restriction cannot allow more",
        ),
        (
            format!("\n{}", in_element("<xs:alternative type='xs:date'/>")),
            "the type of each alternative must be derived from that of r",
        ),
        (in_element("\n<xs:alternative type='No'/>"), "No is not defined"),
        (
            in_element("\n<xs:alternative test='$value' type='xs:int'/>"),
            "in the test of xs:alternative: unknown variable",
        ),
        (
            in_element(
                "<xs:alternative><xs:simpleType>\n<xs:restriction bse='xs:int'/></xs:simpleType></xs:alternative>",
            ),
            "Element 'xs:restriction'",
        ),
        (in_element("\n<xs:key ref='No'/>"), "ref is \"No\", which names no key"),
        (with_facet("int", "<xs:explicitTimezone value='required'/>"), "only a date or a time"),
        (with_facet("dateTimeStamp", "<xs:explicitTimezone value='optional'/>"), "explicitTimezone is optional"),
        (with_facet("dayTimeDuration", "<xs:maxInclusive value='P1Y'/>"), "\"P1Y\" is no xs:dayTimeDuration"),
        (with_facet("string", "<xs:pattern value='a}'/>"), "in the pattern a}: "),
    ] {
        let found = refusal(&[("a.xsd", schema_text("", &(body + NEW)))]);
        assert!(found.starts_with(&format!("a.xsd:2: the XSD is not valid: {reason}")), "{reason}: {found}");
    }
}

#[test]
fn a_mistake_in_an_override_is_refused_at_its_own_line() {
    let overriding = "<xs:override schemaLocation='b.xsd'>\n<xs:element name='r' type='No'/></xs:override>\n\n<xs:element name='s'/>";
    let found =
        refusal(&[("a.xsd", schema_text("", overriding)), ("b.xsd", schema_text("", "<xs:element name='r'/>"))]);
    assert!(found.starts_with("a.xsd:2: the XSD is not valid: element decl. 'r'"), "{found}");
}
