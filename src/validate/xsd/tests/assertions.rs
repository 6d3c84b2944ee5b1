//! What the assertions and the type alternatives of XSD 1.1 see.

use super::{assert_findings, check, check_in_pieces, element, load, load_files, schema_text};
use crate::model::{OutOfReach, Tree, ValidationResults};
use crate::validate::xsd::Validator;

const CONTENT: &str = "<xs:sequence>
    <xs:element name='n' type='xs:decimal' maxOccurs='unbounded' nillable='true' default='4'/>
    <xs:element name='day' type='xs:date'/>
    <xs:element name='list'><xs:simpleType><xs:list><xs:simpleType>
        <xs:union memberTypes='xs:int xs:QName'/>
    </xs:simpleType></xs:list></xs:simpleType></xs:element>
    <xs:element name='words'/>
  </xs:sequence><xs:attribute name='rate' type='xs:decimal' default='0.1'/><xs:attribute name='code' type='xs:token'/>";
const DOCUMENT: &str =
    "<outer xmlns:p='urn:p' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' a='1'><r code=' a  b '>
    <n>10</n><!-- a comment --><n>9</n><n/><n xsi:nil='true'/> <day>2026-12-31</day><list>1 p:q</list>
    <words>a <b>b</b> <b>c</b></words></r><r2/></outer>";

fn findings_of(test: &str) -> String {
    let root = element("r", &format!("{CONTENT}<xs:assert test=\"{test}\"/>"));
    check(&load(&format!("<xs:element name='outer'/>{root}")), DOCUMENT).join(" | ")
}

#[test]
fn an_assertion_sees_typed_values_and_only_its_own_element() {
    for test in [
        "n[1] gt n[2] and n[1] > n[2] and max(n) eq 10",
        "n[3] eq 4 and empty(data(n[4])) and nilled(n[4]) and sum(n) eq 23",
        "@rate * 3 eq 0.3 and @rate instance of attribute(*, xs:decimal) and not(@rate instance of attribute(*, xs:int))",
        "@code eq 'a b' and n[1][string-length() eq 2] and string(n[1]) eq '10'",
        "year-from-date(day) eq 2026 and day + xs:dayTimeDuration('P1D') eq xs:date('2027-01-01')",
        "count(data(list)) eq 2 and data(list)[1] eq 1 and data(list)[2] eq QName('urn:p', 'q')",
        "words eq 'a b c' and count(words/text()) eq 2",
        "empty(text()) and empty(comment()) and empty($value)",
        "empty((.., ancestor::node(), following::*, preceding::*, ../@a)) and root(n[1]) is . and n[1]/.. is .",
        "in-scope-prefixes(.) = 'p' and not(doc-available('a.xml'))",
    ] {
        assert_eq!(findings_of(test), "", "{test}");
        assert_eq!(findings_of(&format!("not({test})")), format!("r: r fails the assertion not({test})"));
    }
    for (test, error) in [
        ("//n", "it sees only its own element, so a path cannot start with /; write .// for //"),
        ("day eq '2026-12-31'", "cannot compare \"2026-12-31\" (a date) with \"2026-12-31\" (text)"),
    ] {
        assert_eq!(findings_of(test), format!("r: r fails the assertion {test}, which gives an error: {error}"));
    }
}

#[test]
fn an_assertion_does_not_repeat_a_fault_and_holds_in_derived_types() {
    let base = "<xs:complexType name='B' xmlns:s='http://saxon.sf.net/'>
        <xs:attribute name='from' type='xs:int' use='required'/><xs:attribute name='to' type='xs:int' use='required'/>
        <xs:assert test='@from le @to' s:message='it ends before it starts'/></xs:complexType>";
    let derived =
        "<xs:complexContent><xs:extension base='B'><xs:assert test='@to lt 9'/></xs:extension></xs:complexContent>";
    assert_findings(
        &load(&(element("r", derived) + base)),
        &[
            ("<r from='1' to='2'/>", ""),
            (
                "<r from='10' to='9'/>",
                "r: r fails the assertion @from le @to: it ends before it starts | r: r fails the assertion @to lt 9",
            ),
            ("<r from='1'/>", "r: r needs the attribute to"),
            ("<r from='x' to='2'/>", "from is \"x\"; expected an integer"),
        ],
    );
}

#[test]
fn the_assertion_of_a_simple_type_gets_its_value() {
    let types = "<xs:simpleType name='Even' xmlns:x='http://xerces.apache.org'><xs:restriction base='xs:int'>
          <xs:assertion test='$value mod 2 eq 0' x:message='{$value} is odd'/></xs:restriction></xs:simpleType>
        <xs:simpleType name='Evens'><xs:restriction><xs:simpleType><xs:list itemType='Even'/></xs:simpleType>
          <xs:assertion test='sum($value) lt 10'/></xs:restriction></xs:simpleType>
        <xs:element name='list' type='Evens'/>
        <xs:element name='either'><xs:simpleType><xs:union memberTypes='Even xs:boolean'/></xs:simpleType></xs:element>";
    let content = "<xs:simpleContent><xs:extension base='Even'><xs:attribute name='most' type='xs:int'/>
        <xs:assert test='$value le @most'/></xs:extension></xs:simpleContent>";
    assert_findings(
        &load(&(element("r", content) + types)),
        &[
            ("<r most='10'> 8 </r>", ""),
            ("<r most='9'>10</r>", "r: r fails the assertion $value le @most"),
            ("<r most='10'>7</r>", "r is \"7\", which fails the assertion $value mod 2 eq 0: 7 is odd"),
            ("<list>2 4</list>", ""),
            ("<list>2 8</list>", "list is \"2 8\", which fails the assertion sum($value) lt 10"),
            ("<either>1</either>", ""),
            (
                "<either>3</either>",
                "either is \"3\"; expected a value for which $value mod 2 eq 0 holds, or true, false, 1 or 0",
            ),
        ],
    );
}

#[test]
fn names_without_a_prefix_are_in_the_default_namespace_of_xpath() {
    let content = "<xs:sequence><xs:element name='a' maxOccurs='2'  type='xs:int'/></xs:sequence>
        <xs:assert test='a'/><xs:assert test='not(a)' xpathDefaultNamespace='##local'/>";
    let unique = "<xs:unique name='U'><xs:selector xpath='a'/><xs:field xpath='.'/></xs:unique>";
    let root = format!("<xs:element name='r'><xs:complexType>{content}</xs:complexType>{unique}</xs:element>");
    let defaults = "targetNamespace='urn:a' elementFormDefault='qualified' xpathDefaultNamespace='##targetNamespace'";
    assert_findings(
        &load_files(&[("a.xsd", schema_text(defaults, &root))], 1).unwrap(),
        &[
            ("<r xmlns='urn:a'><a>1</a><a>2</a></r>", ""),
            (
                "<r xmlns='urn:a'><a>1</a><a>01</a></r>",
                "a is \"01\", which matches an earlier a in r; each must be different",
            ),
        ],
    );
}

#[test]
fn an_element_with_an_assertion_is_never_a_stub() {
    let schemas = load(&element(
        "r",
        "<xs:sequence><xs:element name='a' maxOccurs='9'/></xs:sequence><xs:assert test='not(a[2])'/>",
    ));
    let tree = Tree::parse("<r><a/><a/></r>");
    assert_eq!(check_in_pieces(&schemas, &tree, 2, 1).unwrap(), ["r: r fails the assertion not(a[2])"]);
    let root = tree.root_element().unwrap();
    let schema = schemas.for_root(tree.name(root), &[], None).unwrap();
    assert_eq!(Validator::new(schema).check_stub(&tree, root, &mut ValidationResults::default()), Err(OutOfReach));
}

#[test]
fn attributes_choose_the_type_and_may_be_inherited() {
    let value = "<xs:element name='v' maxOccurs='unbounded'>
        <xs:alternative test=\"@kind = 'number'\" type='Number'/>
        <xs:alternative test='xs:int(@kind) or * or ..' type='xs:error'/>
        <xs:alternative test=\"@kind = 'none'\" type='xs:error'/>
        <xs:alternative><xs:complexType><xs:attribute name='kind'/></xs:complexType></xs:alternative>
      </xs:element>";
    let number = "<xs:complexType name='Number'><xs:simpleContent><xs:extension base='xs:int'>
        <xs:attribute name='kind'/></xs:extension></xs:simpleContent></xs:complexType>";
    let root =
        element("r", &format!("<xs:sequence>{value}</xs:sequence><xs:attribute name='kind' inheritable='true'/>"));
    assert_findings(
        &load(&(root + number)),
        &[
            ("<r><v kind='number'>1</v><v/></r>", ""),
            ("<r kind='number'><v>1</v><v kind='other'/></r>", ""),
            ("<r kind='number'><v/></r>", "v is empty; expected an integer"),
            ("<r><v>1</v></r>", "v: unexpected text \"1\" in v, which must be empty"),
            ("<r><v kind='none'/></r>", "v: v is not allowed where @kind = 'none'"),
            ("<r XSI><v kind='number' xsi:type='Number'>1</v></r>", ""),
            (
                "<r XSI><v kind='other' xsi:type='Number'>1</v></r>",
                "xsi:type is \"Number\", which the XSD does not allow for v",
            ),
        ],
    );
}
