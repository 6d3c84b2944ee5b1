//! The verdicts that libxml2 alone gets wrong, and those that our edits to the schema could spoil.

use super::{XSI, assert_findings, check, check_in_pieces, content, element, load, load_files, name, schema_text};
use crate::model::{Origin, Tree, ValidationResults};
use crate::validate::xsd::Validator;

fn restriction(base: &str, facets: &str) -> String {
    format!("<xs:simpleType><xs:restriction base='{base}'>{facets}</xs:restriction></xs:simpleType>")
}

fn patterned(pattern: &str) -> String {
    restriction("xs:string", &format!("<xs:pattern value='{pattern}'/>"))
}

/// Tries the values both in an element and in an attribute.
fn assert_values(simple_type: &str, good: &[&str], bad: &[&str]) {
    let attribute = element("a", &format!("<xs:attribute name='v'>{simple_type}</xs:attribute>"));
    let schemas = load(&format!("<xs:element name='e'>{simple_type}</xs:element>{attribute}"));
    for (value, violations) in good.iter().map(|value| (value, 0)).chain(bad.iter().map(|value| (value, 1))) {
        for xml in [format!("<e>{value}</e>"), format!("<a v='{value}'/>")] {
            let found = check(&schemas, &xml);
            assert_eq!(found.len(), violations, "{xml} as {simple_type}: {found:?}");
        }
    }
}

#[test]
fn white_space_around_a_value_is_normalised_by_its_type() {
    assert_values(&restriction("xs:date", ""), &["\n 2026-01-05 "], &[" ", "2026- 01-05"]);
    assert_values(&restriction("xs:unsignedByte", ""), &[" 7\t"], &["7 7", " 256 "]);
    assert_values(&restriction("xs:token", "<xs:pattern value='a b'/>"), &[" a \n b "], &["ab"]);
    assert_values(&patterned("a b"), &["a b"], &[" a b"]);
    assert_values(
        "<xs:simpleType><xs:union memberTypes='xs:date xs:int'/></xs:simpleType>",
        &[" 2026-01-05 ", " 1 "],
        &[" x "],
    );
}

#[test]
fn decimals_of_any_length_get_the_right_verdict() {
    let nines = "9".repeat(30);
    assert_values(
        &restriction("xs:decimal", "<xs:fractionDigits value='2'/>"),
        &[&format!("{nines}.250")],
        &[&format!("{nines}.251")],
    );
    assert_values(&restriction("xs:long", ""), &[&format!("{}1", "0".repeat(30))], &[&nines]);
    let bounded = restriction("xs:integer", &format!("<xs:minInclusive value='-{nines}'/>"));
    assert_values(&bounded, &["5", &format!("-{nines}")], &[&format!("-1{nines}"), "5.0"]);
}

#[test]
fn patterns_follow_unicode_and_never_backtrack() {
    assert_values(&patterned(r"\p{L}+"), &["山田", "Zoë"], &["山 田"]);
    assert_values(&patterned(r"[\P{L}]+"), &["12"], &["ab", "é"]);
    assert_values(&patterned("[a-z-[b-y-[m]]]+"), &["amz"], &["b"]);
    assert_values(&patterned("(a|aa)*b|a*c"), &[&("a".repeat(200) + "c")], &[&"a".repeat(200)]);
    assert_values(&patterned(r"[\w ]{1,5000}é"), &["Ärger 山é"], &["Ärger 山è", "a!é"]);
    assert_values(&patterned("a&amp;b"), &["a&amp;b"], &["a&amp;#38;b"]);
}

#[test]
fn a_pattern_outside_the_standard_is_left_to_libxml2() {
    assert_values(&patterned("a}b"), &["a}b"], &["ab"]);
    assert!(
        load_files(&[("a.xsd", schema_text("", &format!("<xs:element name='e'>{}</xs:element>", patterned("(a"))))], 1)
            .is_err()
    );
}

#[test]
fn patterns_hold_through_restrictions_lists_and_unions() {
    let twice = format!(
        "<xs:simpleType><xs:restriction>{}<xs:pattern value='a.'/><xs:pattern value='b.'/></xs:restriction></xs:simpleType>",
        patterned(".x")
    );
    assert_values(&twice, &["ax", "bx"], &["ay", "cx"]);
    let list = format!("<xs:simpleType><xs:list>{}</xs:list></xs:simpleType>", patterned("[a-z]"));
    assert_values(&list, &["", " a  b "], &["a bb"]);
    assert_values(
        &format!("<xs:simpleType><xs:restriction>{list}<xs:pattern value='. .'/></xs:restriction></xs:simpleType>"),
        &[" a  b "],
        &["a", ""],
    );
    // Without its pattern the first member would take "01", and compare it as text.
    let union = format!(
        "<xs:simpleType><xs:union>{}{}</xs:union></xs:simpleType>",
        patterned("[a-z]+"),
        restriction("xs:int", "")
    );
    assert_values(&union, &["abc", "5"], &["ABC"]);
    let listed =
        format!("<xs:simpleType><xs:restriction>{union}<xs:enumeration value='1'/></xs:restriction></xs:simpleType>");
    assert_values(&listed, &["1", "01"], &["2", "abc"]);
}

#[test]
fn a_pattern_holds_in_simple_content_under_wildcards_and_for_defaults() {
    let digit = patterned(r"\d");
    let schemas = load(&format!(
        "<xs:complexType name='B'><xs:simpleContent><xs:extension base='xs:string'>
           <xs:anyAttribute processContents='lax'/></xs:extension></xs:simpleContent></xs:complexType>
         <xs:complexType name='R'><xs:simpleContent><xs:restriction base='B'>
           <xs:pattern value='x'/></xs:restriction></xs:simpleContent></xs:complexType>
         <xs:element name='b' type='B'/><xs:element name='any'/><xs:element name='d' default='x'>{digit}</xs:element>
         <xs:attribute name='g'>{digit}</xs:attribute>"
    ));
    for (xml, violations) in [
        (format!("<b {XSI} xsi:type='R'>x</b>"), 0),
        (format!("<b {XSI} xsi:type='R'>y</b>"), 1),
        ("<b g='1' other='x'/>".to_owned(), 0),
        ("<b g='x'/>".to_owned(), 1),
        ("<any><unknown g='x'><d>1</d><d>x</d><d/></unknown></any>".to_owned(), 3),
    ] {
        assert_eq!(check(&schemas, &xml).len(), violations, "{xml}");
    }
}

#[test]
fn wrong_spellings_that_libxml2_takes_are_refused() {
    assert_values(&restriction("xs:base64Binary", ""), &["", "QUJD\nRA=="], &["#!?", "QU#JD", "QQ"]);
    assert_values(&restriction("xs:double", ""), &["1e5", "-INF", ".5"], &["1e", "1e+", ".", "inf"]);
    assert_values(&restriction("xs:decimal", ""), &["1.", "-.5"], &["-", "."]);
    assert_values(&restriction("xs:NMTOKENS", ""), &["a b"], &["", " "]);
}

#[test]
fn a_fixed_value_is_compared_by_its_type() {
    let schemas = load(&format!(
        "<xs:element name='e' type='xs:decimal' fixed='1.0'/><xs:attribute name='g' type='xs:int'/>{}",
        element("a", "<xs:attribute ref='g' fixed='7'/>")
    ));
    for (xml, violations) in
        [("<e> 1.00 </e>", 0), ("<e/>", 0), ("<e>2</e>", 1), ("<e> </e>", 1), ("<a g='07'/>", 0), ("<a g='8'/>", 1)]
    {
        assert_eq!(check(&schemas, xml).len(), violations, "{xml}");
    }
}

#[test]
fn a_qualified_name_sees_the_declarations_of_its_own_ancestors() {
    let value = restriction("xs:QName", "<xs:enumeration xmlns:s='urn:s' value='s:x'/>");
    let inner = element("g", &format!("<xs:sequence><xs:element name='q'>{value}</xs:element></xs:sequence>"));
    let schemas = load(&element("r", &format!("<xs:sequence maxOccurs='9'>{inner}</xs:sequence>")));
    let tree =
        Tree::parse("<r><g xmlns:p='urn:s'><q>p:x</q></g><g><q>p:x</q></g><g xmlns:p='urn:t'><q>p:x</q></g></r>");
    let expected = ["q is \"p:x\", whose prefix is not declared", "q is \"p:x\"; allowed: s:x; did you mean \"s:x\"?"];
    assert_eq!(check_in_pieces(&schemas, &tree, 2, 1).unwrap(), expected);
}

#[test]
fn identifiers_are_unique_and_references_resolve() {
    let item = element("i", "<xs:attribute name='id' type='xs:ID'/><xs:attribute name='to' type='xs:IDREFS'/>");
    let schemas = load(&element("r", &format!("<xs:sequence maxOccurs='9'>{item}</xs:sequence>")));
    assert_eq!(check(&schemas, "<r><i id='a' to='b a'/><i id=' b '/></r>"), [""; 0]);
    assert_eq!(check(&schemas, "<r><i id='a'/><i id='a' to='z'/></r>"), ["id repeats a", "to dangles z"]);
}

fn keyed(field_type: &str) -> String {
    format!(
        "<xs:element name='r'><xs:complexType><xs:choice maxOccurs='unbounded'>
           <xs:element name='k' type='{field_type}'/><xs:element name='f' type='{field_type}'/></xs:choice></xs:complexType>
           <xs:key name='K'><xs:selector xpath='k'/><xs:field xpath='.'/></xs:key>
           <xs:keyref name='F' refer='K'><xs:selector xpath='.//f'/><xs:field xpath='.'/></xs:keyref></xs:element>"
    )
}

#[test]
fn keys_are_compared_as_values_of_their_type() {
    for (field_type, key, same, other) in [
        ("xs:decimal", "1.50", "+01.5", "15"),
        ("xs:string", "1", "1", "01"),
        ("xs:boolean", "1", "true", "0"),
        ("xs:double", "1e2", "100", "1e3"),
        ("xs:dateTime", "2026-03-01T00:30:00+01:00", "2026-02-28T23:30:00.0Z", "2026-02-28T23:30:00"),
        ("xs:duration", "P1Y1DT0.50S", "P12MT24H0.5S", "P366DT0.5S"),
        ("xs:hexBinary", "0a", "0A", "0b"),
        ("xs:NMTOKENS", "a  b", "a b", "ab"),
    ] {
        let found =
            check(&load(&keyed(field_type)), &format!("<r><f>{same}</f><k>{key}</k><k>{same}</k><f>{other}</f></r>"));
        let repeated = format!("k is \"{same}\", which matches an earlier k in r; each must be different");
        assert_eq!(found, [repeated, format!("f is \"{other}\", which matches no k in r")]);
    }
}

#[test]
fn keys_scoped_in_a_stub_go_to_the_pipeline() {
    let tree = Tree::parse("<r><k>1</k><f>2</f><k>01</k><f>1</f></r>");
    assert_eq!(check_in_pieces(&load(&keyed("xs:int")), &tree, 1, 1).unwrap(), ["k repeats 01", "f dangles 2"]);
}

#[test]
fn a_keyref_finds_a_key_that_is_scoped_lower_and_uses_defaults() {
    let schemas = load(
        "<xs:element name='r'><xs:complexType><xs:choice maxOccurs='unbounded'>
           <xs:element name='g'><xs:complexType><xs:sequence><xs:element name='k' maxOccurs='9'><xs:complexType>
             <xs:attribute name='v' default='none'/></xs:complexType></xs:element></xs:sequence></xs:complexType>
             <xs:key name='K'><xs:selector xpath='k'/><xs:field xpath='@v'/></xs:key></xs:element>
           <xs:element name='f' type='xs:string'/></xs:choice></xs:complexType>
           <xs:keyref name='F' refer='K'><xs:selector xpath='f'/><xs:field xpath='.'/></xs:keyref></xs:element>",
    );
    for (xml, violations) in [
        ("<r><f>none</f><g><k/><k v='a'/></g><g><k v='a'/><k v='b'/></g><f>b</f></r>", 0),
        ("<r><g><k/><k v='none'/></g><f>c</f></r>", 2),
    ] {
        assert_eq!(check(&schemas, xml).len(), violations, "{xml}");
        assert_eq!(check_in_pieces(&schemas, &Tree::parse(xml), 2, 1).unwrap().len(), violations, "{xml}");
    }
}

#[test]
fn a_child_whose_declaration_depends_on_its_place_is_out_of_reach() {
    let schemas = load(&element(
        "r",
        "<xs:sequence><xs:element name='a' type='xs:int'/><xs:any processContents='skip'/></xs:sequence>",
    ));
    let xml = "<r><a>1</a><a>x</a></r>";
    assert!(check_in_pieces(&schemas, &Tree::parse(xml), 1, 9).is_err());
    assert_eq!(check(&schemas, xml), [""; 0]);
}

#[test]
fn an_instance_type_satisfies_a_strict_wildcard_and_leads_to_its_children() {
    let schemas = load(&format!(
        "<xs:complexType name='T'><xs:sequence><xs:element name='n' type='xs:int'/></xs:sequence></xs:complexType>{}",
        element("r", "<xs:sequence><xs:any/></xs:sequence>")
    ));
    for (value, violations) in [("1", 0), ("x", 1)] {
        let xml = format!("<r {XSI}><u xsi:type='T'><n>{value}</n></u></r>");
        assert_eq!(check(&schemas, &xml).len(), violations);
        assert_eq!(check_in_pieces(&schemas, &Tree::parse(&xml), 2, 1).unwrap().len(), violations);
    }
}

#[test]
fn every_fault_of_a_deep_document_is_found() {
    const DEPTH: usize = 2000;
    let nested = "<xs:sequence><xs:element name='r' type='T' minOccurs='0'/></xs:sequence>";
    let schemas = load(&format!("<xs:complexType name='T'>{nested}</xs:complexType><xs:element name='r' type='T'/>"));
    let mut tree = Tree::default();
    for _ in 0..DEPTH {
        tree.open(name("r"), Origin::UNKNOWN);
        tree.open(name("stray"), Origin::UNKNOWN);
        tree.close();
    }
    (0..DEPTH).for_each(|_| tree.close());
    assert_eq!(super::check_whole(&schemas, &tree).len(), DEPTH);
}

#[test]
fn one_context_serves_any_number_of_records() {
    let schemas = load(&element("r", &content("(h,a{1,999999})")));
    let tree = Tree::parse("<r><a/></r>");
    let (record, mut results) =
        (tree.child_elements(tree.root_element().unwrap()).next().unwrap(), ValidationResults::default());
    let mut validator = Validator::new(schemas.for_root(name("r"), &[], None).unwrap());
    (0..10_000).for_each(|_| validator.check_subtree(&tree, record, &mut results).unwrap());
    assert_eq!(results.violations, []);
}

#[test]
fn nested_counts_are_validated_exactly_and_in_time() {
    for (model, good, bad) in [
        ("(((a|b+|c{0,2}){0,2})+,((d+|e?)?){1,3}){1,3}", "cdddaa", "dadadada"),
        ("(a{1,2}){2,2}", "aa", "aaaaa"),
        ("(a?,(b,a){1,2})", "ababa", "bababa"),
        ("(a{1,9999999999})", "aaa", ""),
    ] {
        let schemas = load(&element("r", &content(model)));
        let is_valid = |children: &str| {
            let children: String = children.chars().map(|child| format!("<{child}/>")).collect();
            check(&schemas, &format!("<r>{children}</r>")).is_empty()
        };
        assert_eq!([good, bad].map(is_valid), [true, false], "{model}");
    }
}

#[test]
fn a_child_that_a_wildcard_of_a_base_or_a_group_overlaps_keeps_its_declaration() {
    let amount = element("a", "<xs:attribute name='unit' use='required'/>");
    let twice = "<xs:sequence minOccurs='2' maxOccurs='2'><xs:element ref='a'/></xs:sequence>";
    let any = "<xs:sequence><xs:any processContents='skip' minOccurs='0' maxOccurs='unbounded'/></xs:sequence>";
    let by_group = element("r", &format!("<xs:sequence>{twice}<xs:group ref='rest'/></xs:sequence>"))
        + &format!("<xs:group name='rest'>{any}</xs:group>");
    let by_base =
        element("r", &format!("<xs:complexContent><xs:extension base='B'>{any}</xs:extension></xs:complexContent>"))
            + &format!("<xs:complexType name='B'>{twice}</xs:complexType>");
    for body in [by_group, by_base] {
        assert_findings(
            &load(&(body + &amount)),
            &[
                ("<r><a unit='m'/><a unit='m'/><a/></r>", ""),
                ("<r><a unit='m'/><a/></r>", "a: a needs the attribute unit"),
            ],
        );
    }
}

#[test]
fn years_with_time_zones_are_ordered_by_their_starts() {
    let restriction = "<xs:restriction base='xs:gYear'><xs:minInclusive value='2000+12:00'/></xs:restriction>";
    assert_findings(
        &load(&format!("<xs:element name='r'><xs:simpleType>{restriction}</xs:simpleType></xs:element>")),
        &[("<r>2000+11:00</r>", ""), ("<r>2000+13:00</r>", "r is \"2000+13:00\"; expected 2000+12:00 or later")],
    );
}
