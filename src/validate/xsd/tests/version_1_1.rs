//! The content models, types and ways to compose a schema that XSD 1.1 adds.

use super::{Schemas, assert_findings, check, content, element, load, load_files, load_files_as, schema_text};
use crate::model::XsdVersion;

const VC: &str = "xmlns:vc='http://www.w3.org/2007/XMLSchema-versioning'";

fn load_1_1(body: &str) -> Schemas {
    load_files_as(Some(XsdVersion::V1_1), &[("a.xsd", schema_text("", body))], 1).unwrap()
}

fn extension(base: &str, body: &str) -> String {
    format!("<xs:complexContent><xs:extension base='{base}'>{body}</xs:extension></xs:complexContent>")
}

#[test]
fn all_has_counts_wildcards_groups_and_extensions() {
    let base = format!("<xs:complexType name='B'>{}</xs:complexType>", content("(a{2,3}&b*)"));
    let group = format!("<xs:group name='G'><xs:all><xs:element name='c' minOccurs='0'/></xs:all></xs:group>{base}");
    let more = "<xs:all><xs:group ref='G'/><xs:any namespace='urn:x' processContents='skip' minOccurs='0'/></xs:all>";
    assert_findings(
        &load(&(element("r", &extension("B", more)) + &group)),
        &[
            ("<r><b/><a/><c/><b/><x xmlns='urn:x'/><a/><b/><b/></r>", ""),
            ("<r><a/><a/><a/></r>", ""),
            ("<r><a/><a/><a/><a/></r>", "a: unexpected a in r, which holds at most 3 of them"),
            ("<r><b/></r>", "r: r needs 2 a"),
        ],
    );
}

#[test]
fn open_content_takes_what_the_particles_do_not() {
    let open = |tag: &str, more: &str| {
        format!("<xs:{tag} {more}><xs:any namespace='##local' processContents='lax'/></xs:{tag}>")
    };
    let body = [
        open("defaultOpenContent", ""),
        element("among", &content("(a,b)")),
        element("last", &(open("openContent", "mode='suffix'") + &content("(a&b)"))),
        element("closed", &("<xs:openContent mode='none'/>".to_owned() + &content("(a)"))),
        element("empty", ""),
        "<xs:element name='n' type='xs:int'/>".to_owned(),
    ];
    assert_findings(
        &load(&body.concat()),
        &[
            ("<among><x/><b/><a/><n>1</n><b/><a/></among>", ""),
            ("<among><a/><n>x</n><b/></among>", "n is \"x\"; expected an integer"),
            ("<among><a/><x/></among>", "among: among needs b"),
            ("<last><b/><a/><x/><a/></last>", ""),
            ("<last><b/><x/></last>", "last: last needs a before x"),
            ("<closed><a/><x/></closed>", "x: unexpected x in closed; nothing more is expected there"),
            ("<empty><x/></empty>", "x: unexpected x in empty, which must be empty"),
        ],
    );
}

#[test]
fn wildcards_refuse_names_and_yield_to_declarations() {
    let any = |more: &str| format!("<xs:any {more} minOccurs='0' maxOccurs='unbounded'/>");
    let number = "<xs:element name='n' type='xs:int' minOccurs='0'/>";
    let with = |name, more| element(name, &format!("<xs:sequence>{number}{}</xs:sequence>", any(more)));
    let body = [
        with("skip", "processContents='skip'"),
        with("lax", "processContents='lax'"),
        with("picky", "processContents='skip' notNamespace='urn:x' notQName='z ##defined ##definedSibling'"),
        element("tag", "<xs:anyAttribute notQName='secret' processContents='skip'/>"),
    ];
    let schemas = load(&body.concat());
    assert_findings(
        &schemas,
        &[
            ("<skip><n>1</n><n>x</n></skip>", ""),
            ("<skip><n>x</n></skip>", "n is \"x\"; expected an integer"),
            ("<lax XSI><n>1</n><n xsi:type='xs:short'>1</n></lax>", ""),
            (
                "<lax XSI><n>1</n><n xsi:type='xs:string'>1</n></lax>",
                "n: n has another type here than its parent declares for that name",
            ),
            ("<picky><n>1</n><y/></picky>", ""),
            ("<tag open='1'/>", ""),
            ("<tag secret='1'/>", "secret: unexpected attribute secret on tag"),
        ],
    );
    for child in ["<z/>", "<lax/>", "<n>1</n>", "<y xmlns='urn:x'/>"] {
        let findings = check(&schemas, &format!("<picky><n>1</n><y/>{child}</picky>"));
        assert!(matches!(&findings[..], [only] if only.contains("unexpected")), "{child}: {findings:?}");
    }
}

#[test]
fn a_schema_is_1_1_if_only_that_version_allows_its_content() {
    let overlapping =
        "<xs:sequence><xs:element name='n' type='xs:int' minOccurs='0'/><xs:any processContents='skip'/></xs:sequence>";
    assert_findings(
        &load(&element("r", overlapping)),
        &[("<r><n>1</n><n/></r>", ""), ("<r><n>1</n></r>", "r: r needs any element")],
    );
}

#[test]
fn override_replaces_definitions_through_includes() {
    let code = |base| format!("<xs:simpleType name='Code'><xs:restriction base='xs:{base}'/></xs:simpleType>");
    let root =
        |child: &str| element("r", &format!("<xs:sequence><xs:element name='{child}' type='Code'/></xs:sequence>"));
    let with_override = format!(
        "<xs:override schemaLocation='b.xsd'>{}{}\n<xs:element name='idle'/></xs:override>",
        code("int"),
        root("new")
    );
    let files = [
        ("a.xsd", schema_text("targetNamespace='urn:a' xmlns='urn:a'", &with_override)),
        (
            "b.xsd",
            schema_text(
                "elementFormDefault='qualified'",
                &format!("<xs:include schemaLocation='c.xsd'/>{}", root("old")),
            ),
        ),
        ("c.xsd", schema_text("", &code("date"))),
    ];
    let schemas = load_files(&files, 1).unwrap();
    assert_findings(
        &schemas,
        &[
            ("<r xmlns='urn:a'><new>1</new></r>", ""),
            ("<r xmlns='urn:a'><new>2026-12-31</new></r>", "new is \"2026-12-31\"; expected an integer"),
        ],
    );
    let remarks: Vec<&String> = schemas.remarks().collect();
    let expected = "a.xsd:2: xs:element is left out, since the overridden XSD has no definition of its name";
    assert!(matches!(remarks[..], [only] if only.ends_with(expected)), "{remarks:?}");
}

#[test]
fn default_attributes_go_to_each_type_that_does_not_refuse_them() {
    let group = "<xs:attributeGroup name='G'><xs:attribute name='v' type='xs:int' use='required'/></xs:attributeGroup>";
    let without = "<xs:element name='bare'><xs:complexType defaultAttributesApply='false'/></xs:element>";
    assert_findings(
        &load_files(&[("a.xsd", schema_text("defaultAttributes='G'", &(element("r", "") + group + without)))], 1)
            .unwrap(),
        &[
            ("<r v='1'/>", ""),
            ("<r/>", "r: r needs the attribute v"),
            ("<bare v='1'/>", "v: unexpected attribute v on bare"),
        ],
    );
}

#[test]
fn new_types_and_facets_take_their_values() {
    let zone = |value| format!("<xs:explicitTimezone value='{value}'/>");
    for (base, facets, valid, invalid) in [
        (
            "dateTimeStamp",
            String::new(),
            "2026-12-31T24:00:00Z 0000-02-29T00:00:00.5-14:00",
            "2026-12-31T10:00:00 2026-12-31T24:00:01Z 2026-12-31T10:00:00+14:01",
        ),
        (
            "date",
            zone("prohibited"),
            "0000-01-01 -0004-02-29 12026-01-01",
            "2026-12-31Z -0001-02-29 02026-01-01 2026-1-01 2026-02-30",
        ),
        ("time", zone("required"), "23:59:59.999+01:00", "23:59:59 23:59:60Z 23:59:59.Z 23:59:59+01:60"),
        ("gYear", "<xs:minInclusive value='0000'/>".to_owned(), "0000 0001", "-0001 000 0000Z"),
        (
            "yearMonthDuration",
            "<xs:maxExclusive value='P2Y'/>".to_owned(),
            "P23M -P3Y P1Y11M",
            "P24M P1D P1YT0S P P1M1Y",
        ),
        (
            "dayTimeDuration",
            "<xs:minExclusive value='-PT1.5S'/>".to_owned(),
            "P1DT1M -PT1.25S",
            "P1M -PT1.50S P1DT PT1.S",
        ),
        ("duration", "<xs:maxInclusive value='P1M'/>".to_owned(), "P27D P1M", "P30D P32D"),
        ("double", "<xs:enumeration value='+INF'/>".to_owned(), "INF +INF", "-INF 1"),
        ("string", "<xs:pattern value='[a-c-]+'/>".to_owned(), "a-c", "d"),
    ] {
        let restriction = format!("<xs:restriction base='xs:{base}'>{facets}</xs:restriction>");
        let schemas =
            load_1_1(&format!("<xs:element name='r'><xs:simpleType>{restriction}</xs:simpleType></xs:element>"));
        for (values, faults) in [(valid, 0), (invalid, 1)] {
            for value in values.split(' ') {
                assert_eq!(check(&schemas, &format!("<r>{value}</r>")).len(), faults, "{value} as {base}");
            }
        }
    }
    assert_findings(
        &load("<xs:element name='r' type='xs:anyAtomicType'/>"),
        &[
            (
                "<r XSI xsi:type='xs:dateTimeStamp'>2026-12-31T10:00:00</r>",
                "r is \"2026-12-31T10:00:00\"; expected a time zone at its end, such as Z or +01:00",
            ),
            ("<r>anything</r>", ""),
        ],
    );
}

#[test]
fn an_element_stands_in_for_several_heads() {
    let heads = "<xs:element name='a' abstract='true'/><xs:element name='b' abstract='true'/><xs:element name='c' substitutionGroup='a b'/>";
    let root = element("r", "<xs:sequence><xs:element ref='a'/><xs:element ref='b'/></xs:sequence>");
    assert_findings(&load(&(root + heads)), &[("<r><c/><c/></r>", ""), ("<r><c/></r>", "r: r needs c")]);
}

#[test]
fn a_restriction_declares_names_of_other_namespaces() {
    let base = "<xs:complexType name='B'><xs:sequence><xs:any processContents='lax'/></xs:sequence><xs:anyAttribute/></xs:complexType>";
    let restriction = "<xs:complexContent><xs:restriction base='B'>
        <xs:sequence><xs:element name='n' type='xs:int' targetNamespace='urn:x'/></xs:sequence>
        <xs:attribute name='a' targetNamespace='urn:x'/></xs:restriction></xs:complexContent>";
    assert_findings(
        &load(&(element("r", restriction) + base)),
        &[
            ("<r xmlns:x='urn:x' x:a=''><x:n>1</x:n></r>", ""),
            ("<r xmlns:x='urn:x'><x:n/></r>", "x:n is empty; expected an integer"),
        ],
    );
}

#[test]
fn a_key_can_be_used_in_a_second_place() {
    let fields = |selector| format!("<xs:selector xpath='{selector}'/><xs:field xpath='.'/>");
    let list = "<xs:complexType name='L'><xs:choice maxOccurs='9'><xs:element name='k' type='xs:int'/><xs:element name='to' type='xs:int'/></xs:choice></xs:complexType>";
    let first =
        format!("<xs:key name='K'>{}</xs:key><xs:keyref name='F' refer='K'>{}</xs:keyref>", fields("k"), fields("to"));
    let second = "<xs:element name='b' type='L'><xs:key ref='K'/><xs:keyref ref='F'/></xs:element>";
    assert_findings(
        &load(&format!("{list}<xs:element name='a' type='L'>{first}</xs:element>{second}")),
        &[
            ("<b><k>1</k><to>1</to></b>", ""),
            (
                "<b><k>1</k><k>1</k><to>2</to></b>",
                "k is \"1\", which matches an earlier k in b; each must be different | to is \"2\", which matches no k in b",
            ),
        ],
    );
}

#[test]
fn an_element_may_have_several_ids() {
    let ids = "<xs:sequence><xs:element name='id' type='xs:ID' minOccurs='0'/><xs:element ref='r' minOccurs='0'/></xs:sequence>
        <xs:attribute name='a' type='xs:ID'/><xs:attribute name='b' type='xs:ID'/>";
    assert_findings(
        &load(&element("r", ids)),
        &[("<r a='x' b='x'><id>x</id><r a='y' b='z'/></r>", ""), ("<r><id>x</id><r a='x'/></r>", "a repeats x")],
    );
}

#[test]
fn vc_attributes_pick_the_parts_for_the_version() {
    let body = "<xs:element name='r' type='xs:dateTimeStamp' vc:typeAvailable='xs:dateTimeStamp'/>
        <xs:element name='r' type='xs:dateTime' vc:maxVersion='1.1'/>
        <xs:element name='r' type='xs:future' vc:minVersion='1.2'/>";
    let faults = [None, Some(XsdVersion::V1_0), Some(XsdVersion::V1_1)].map(|version| {
        let schemas = load_files_as(version, &[("a.xsd", schema_text(VC, body))], 1).unwrap();
        assert_eq!(schemas.remarks().count(), 1);
        check(&schemas, "<r>2026-12-31T10:00:00</r>").len()
    });
    assert_eq!(faults, [1, 0, 1]);
}

#[test]
fn a_mark_on_the_whole_schema_does_not_break_one_that_uses_only_1_0() {
    let foreign = "<xs:element name='r'><xs:simpleType><xs:restriction base='xs:string'><xs:pattern value='a}'/></xs:restriction></xs:simpleType></xs:element>";
    for mark in ["vc:minVersion='1.1'", "vc:minVersion='1.0' vc:maxVersion='1.1'"] {
        let schemas = load_files(&[("a.xsd", schema_text(&format!("{VC} {mark}"), foreign))], 1).unwrap();
        assert_eq!(["<r>a}</r>", "<r>a</r>"].map(|xml| check(&schemas, xml).len()), [0, 1]);
    }
}
