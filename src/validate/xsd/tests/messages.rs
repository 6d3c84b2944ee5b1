//! Each fault is reported once, at its node, in plain words.

use super::{XSI, check, content, element, load, name};
use crate::model::{Tree, ValidationResults};
use crate::validate::xsd::Validator;

const ORDERS: &str = "
    <xs:simpleType name='Unit'><xs:restriction base='xs:string'>
      <xs:enumeration value='KG'/><xs:enumeration value='BOX'/></xs:restriction></xs:simpleType>
    <xs:element name='orders'><xs:complexType><xs:sequence>
      <xs:element name='order' maxOccurs='unbounded'><xs:complexType><xs:sequence>
        <xs:element name='day' type='xs:date' nillable='true'/>
        <xs:element name='qty' type='xs:positiveInteger'/>
        <xs:element name='unit' type='Unit' minOccurs='0'/>
      </xs:sequence><xs:attribute name='code' type='xs:int' use='required'/></xs:complexType></xs:element>
    </xs:sequence></xs:complexType></xs:element>";

#[test]
fn checking_goes_on_after_a_structure_fault() {
    let xml = "<orders>
        <order code='1'><colour>red</colour><day>2026-02-30</day><qty>-4</qty></order>
        <memo>stray</memo>
        <order code='2'><day>2026-01-06</day><qty>2</qty><unit>kg</unit></order></orders>";
    let expected = [
        "colour: unexpected colour in order; expected there: day",
        "day is \"2026-02-30\", which is not a real date",
        "qty is \"-4\"; expected at least 1",
        "memo: unexpected memo in orders; expected there: order",
        "unit is \"kg\"; allowed: KG, BOX; did you mean \"KG\"?",
    ];
    assert_eq!(check(&load(ORDERS), xml), expected);
}

#[test]
fn violations_in_a_record_are_worded_plainly() {
    let (schemas, day) = (load(ORDERS), "<day>2026-01-05</day>");
    let rest = format!("{day}<qty>1</qty>");
    for (attributes, children, expected) in [
        ("code='1'", "<qty>1</qty>", &["order: order needs day before qty"][..]),
        ("code='1'", "", &["order: order needs day", "order: order needs qty"]),
        ("code='1'", &format!("<qty>1</qty>{day}"), &["day: day is out of order: order needs day before qty"]),
        ("code='1'", "<dya/><qty>1</qty>", &["dya: unexpected dya in order; did you mean \"day\"?"]),
        (
            "code='1'",
            &format!("{rest}<qty>x</qty>"),
            &["qty: unexpected qty in order, which holds at most 1 of them", "qty is \"x\"; expected an integer"],
        ),
        (
            "code='1'",
            &format!("{day}<qty xmlns='urn:x'>1</qty>"),
            &["qty: unexpected qty in order: it is in the namespace urn:x; expected it in no namespace"],
        ),
        ("code='1'", &format!("{day}<qty><b>1</b></qty>"), &["b: unexpected b in qty, which holds only text"]),
        (
            "code='1'",
            &format!("{rest} oops "),
            &["order: unexpected text \"oops\" in order, which holds only elements"],
        ),
        (
            "code='1'",
            &format!("{day}<qty xsi:nil='true'/>"),
            &["qty: qty cannot have xsi:nil: the XSD does not let it be nil"],
        ),
        (
            "code='1'",
            "<day xsi:nil='true'>x</day><qty>1</qty>",
            &["day: day has xsi:nil=\"true\", so it must be empty"],
        ),
        ("code='1'", "<day xsi:nil='true'/><qty/>", &["qty is empty; expected an integer"]),
        ("", &rest, &["order: order needs the attribute code"]),
        ("cdoe='1'", &rest, &["cdoe: unexpected attribute cdoe on order; did you mean \"code\"?"]),
        ("code='x'", &rest, &["code is \"x\"; expected an integer"]),
        ("code='1' xsi:type='Unit'", &rest, &["xsi:type is \"Unit\", which the XSD does not allow for order"]),
    ] {
        let xml = format!("<orders {XSI}><order {attributes}>{children}</order></orders>");
        assert_eq!(check(&schemas, &xml), expected, "{xml}");
    }
}

#[test]
fn choices_and_counts_are_named() {
    for (model, children, expected) in [
        ("((a|b),c)", "c", "r: r needs a or b before c"),
        ("(a|b)", "ab", "b: unexpected b in r, which holds either a or b, not both"),
        ("(a?,b?)", "ba", "a: unexpected a in r at this place; it goes before b"),
        ("(a{4,9})", "a", "r: r needs 3 more a"),
        ("(a&b&c?)", "cb", "r: r needs a"),
        ("(a&b)", "bab", "b: unexpected b in r, which holds at most 1 of them"),
    ] {
        let children: String = children.chars().map(|child| format!("<{child}/>")).collect();
        assert_eq!(check(&load(&element("r", &content(model))), &format!("<r>{children}</r>")), [expected]);
    }
}

#[test]
fn a_facet_is_explained_with_its_limit() {
    for (base, facets, value, expected) in [
        (
            "string",
            "<xs:maxLength value='2'/><xs:pattern value='.'/>",
            "äbc",
            "is \"äbc\", which has 3 characters; expected at most 2",
        ),
        ("string", "<xs:minLength value='1'/>", "", "is empty; expected at least 1 character"),
        ("string", "<xs:pattern value='[A-Z]{2}'/>", "de", "is \"de\"; expected a value that matches [A-Z]{2}"),
        (
            "decimal",
            "<xs:fractionDigits value='2'/>",
            "1.005",
            "is \"1.005\", which has 3 decimal places; expected at most 2",
        ),
        ("decimal", "", "12,40", "is \"12,40\"; expected a decimal number such as 12.50"),
        (
            "date",
            "<xs:minInclusive value='2026-01-01'/>",
            "2025-12-31",
            "is \"2025-12-31\"; expected 2026-01-01 or later",
        ),
        ("date", "", "31.12.2026", "is \"31.12.2026\"; expected a date such as 2026-12-31"),
        ("ENTITY", "", "logo", "is \"logo\", which is no unparsed entity of the document's DTD"),
    ] {
        let restriction = format!("<xs:restriction base='xs:{base}'>{facets}</xs:restriction>");
        let schemas = load(&format!("<xs:element name='v'><xs:simpleType>{restriction}</xs:simpleType></xs:element>"));
        assert_eq!(check(&schemas, &format!("<v>{value}</v>")), [format!("v {expected}")]);
    }
}

#[test]
fn a_fault_names_what_is_missing_and_keeps_the_words_of_libxml2() {
    let (schemas, tree) = (load(ORDERS), Tree::parse("<orders><order><qty>0</qty></order></orders>"));
    let mut results = ValidationResults::default();
    let mut validator = Validator::new(schemas.for_root(name("orders"), &[], None).unwrap());
    validator.check_subtree(&tree, tree.root_element().unwrap(), &mut results).unwrap();
    let missing: Vec<_> = results.violations.iter().map(|violation| violation.missing.as_deref()).collect();
    assert_eq!(missing, [Some("@code"), Some("day"), None]);
    for (violation, words) in
        results.violations.iter().zip(["'code' is required", "Expected is ( day )", "'0' is not a valid value"])
    {
        assert!(violation.detail.as_ref().unwrap().contains(words), "{violation:?}");
    }
}
