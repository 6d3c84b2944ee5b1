use super::element_paths;
use crate::model::Name;
use crate::validate::rules::testing::{load, validate, with_records};
use crate::validate::rules::{Rules, Runner};
use crate::validate::xsd::{Declaration, Schemas};
use crate::xpath::Now;

const XSD: &str = r###"<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t" elementFormDefault="qualified">
  <element name="Batch"><complexType><sequence>
    <element name="Count" type="int"/>
    <element name="Order" maxOccurs="unbounded"><complexType><sequence>
      <element name="Customer" type="t:Party"/>
      <element name="Seller" type="t:Party"/>
      <element name="Line" type="t:Line" maxOccurs="unbounded"/>
      <element name="Extra"><complexType><sequence><any processContents="skip"/></sequence><anyAttribute/></complexType></element>
      <any namespace="##other" processContents="skip"/>
    </sequence><attribute name="id"/></complexType></element>
  </sequence></complexType></element>
  <complexType name="Party"><sequence><element name="Name" type="string"/></sequence></complexType>
  <complexType name="Firm"><complexContent><extension base="t:Party"><sequence><element name="Vat" type="string"/></sequence></extension></complexContent></complexType>
  <complexType name="Line"><sequence><element name="Sku" type="string"/><element name="Part" type="t:Line" minOccurs="0"/></sequence><attribute name="no"/></complexType>
</schema>"###;

fn with_root<T>(run: impl FnOnce(Declaration<'_>) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let (file, root) = (folder.path().join("t.xsd"), Name::new("urn:t", "", "Batch"));
    std::fs::write(&file, XSD).unwrap();
    let schemas = Schemas::load(&[file], &Default::default()).unwrap();
    run(schemas.for_root(root, &[], None).unwrap().root(root).unwrap())
}

/// With orders as the records.
fn verified(yaml: &str, root: Declaration<'_>) -> Result<Rules, String> {
    let (rules, order) = (load(yaml).unwrap(), ["Batch", "Order"].map(|local| Name::new("urn:t", "", local)));
    let prefixes = [Name::new("urn:t", "t", ""), Name::new("urn:x", "x", "")];
    rules.verify(root, &prefixes, &[order.to_vec()]).map(|()| rules).map_err(|error| error.to_string())
}

#[test]
fn a_path_that_the_xsd_cannot_hold_is_a_mistake_with_a_suggestion() {
    let cases = [
        ("field: Custmer/Name", r#"in field Custmer/Name: the XSD has no Custmer in Order; did you mean "Customer"?"#),
        ("field: Sku", r#"in field Sku: the XSD has no Sku in Order; did you mean "Line/Sku"?"#),
        ("field: id", r#"in field id: the XSD has no id in Order; did you mean "@id"?"#),
        ("field: Line/@Sku", r#"in field Line/@Sku: the XSD has no @Sku in Line; did you mean "Sku"?"#),
        ("field: Line/Colour", "in field Line/Colour: the XSD has no Colour in Line; it has: @no, Sku, Part"),
        (
            "field: 'Line/x:Sku'",
            "in field Line/x:Sku: the XSD has Sku in the namespace urn:t; give that a prefix under namespaces: and use it",
        ),
        (
            "field: 'y:Line'",
            r#"in field y:Line: the prefix "y" is not declared on the root element; add it under namespaces:"#,
        ),
        (
            "field: ., when: 'Line[Sk = 1]'",
            r#"in when Line[Sk = 1]: the XSD has no Sk in Line; it has: @no, Sku, Part"#,
        ),
        (
            "field: ., assert: 'every $l in Line satisfies not($l/Skuu)'",
            r#"in assert every $l in Line satisfies not($l/Skuu): the XSD has no Skuu in Line; did you mean "Sku"?"#,
        ),
        (
            "field: 'let $o := . return Line[$o/Seler]'",
            r#"in field let $o := . return Line[$o/Seler]: the XSD has no Seler in Order; did you mean "Seller"?"#,
        ),
        (
            "field: 'for $l in Line, $p in $l/Part return $p/(Skuu + 1)'",
            r#"in field for $l in Line, $p in $l/Part return $p/(Skuu + 1): the XSD has no Skuu in Part; did you mean "Sku"?"#,
        ),
        ("field: Line, assert: Skuu", r#"in assert Skuu: the XSD has no Skuu in Line; did you mean "Sku"?"#),
        ("field: ., equals: ../Cuont", r#"in equals ../Cuont: the XSD has no Cuont in Batch; did you mean "Count"?"#),
        (
            "field: ., context: /Bacth",
            r#"/Bacth can never match: the XSD has no Bacth as its root; did you mean "Batch"?"#,
        ),
        ("field: Nmae, context: Seller", r#"in field Nmae: the XSD has no Nmae in Seller; did you mean "Name"?"#),
        (
            "field: ., refers-to: Order/@ids",
            r#"Order/@ids can never match: the XSD has no @ids in Order; did you mean "@id"?"#,
        ),
    ];
    with_root(|root| {
        for (rule, expected) in cases {
            assert_eq!(
                verified(&format!("rules:\n- {{required: true, {rule}}}"), root).err(),
                Some(format!("r.yaml:2: {expected}"))
            );
        }
        let key = verified("rules: [{assert: .}]\nkey: '@no'", root).err().unwrap();
        assert_eq!(
            key,
            "r.yaml:2: in key @no: the XSD has no @no in Order; it has: @id, Customer, Seller, Line, Extra"
        );
    });
}

#[test]
fn a_path_that_some_valid_document_has_is_no_mistake() {
    let paths = [
        "Customer/Vat",
        "t:Line/Part/Part/@no",
        "Extra/Any/Thing/@at",
        "Extra/@any",
        "x:Other/Thing",
        "//Unheard",
        "*/Name",
        "Customer/@*:type",
        "Line/Sku/text()/../../@no",
        "@id/../Line",
        "ancestor::Batch/Count",
        "preceding-sibling::Count",
        "(Customer | Seller)/Name",
        "for $l in Line return $l/Sku",
        "some $l in Line, $c in Customer satisfies Seller[Name = $c/Name or $l/../@id = $l/Sku]",
        "every $p in (Customer, Line) satisfies $p/Name or $p/Sku",
        "(for $l in Line return $l/Part)/Sku",
        "*[self::Line]/Sku",
        "descendant-or-self::Order/@id",
        "/Batch/Order/Line/(Sku, @no)",
        "Line/Sku/following::Count",
        "node()/Sku",
    ];
    let rules = [
        "context: '/Batch/Order/(Customer | Seller)', assert: Name",
        "context: 'Line | Seller', assert: Name or Sku",
        "context: Extra/*, assert: Thing",
        "context: /, assert: Batch",
        "context: '@no', assert: ../Sku",
    ];
    with_root(|root| {
        for rule in
            paths.iter().map(|path| format!("assert: '{path}'")).chain(rules.iter().map(|&rule| rule.to_owned()))
        {
            assert_eq!(verified(&format!("rules: [{{{rule}}}]"), root).err(), None);
        }
    });
}

#[test]
fn the_xsd_says_whether_a_unique_field_repeats_and_which_fields_may_be_absent() {
    let yaml = "record: Order\nrules:\n- {context: Order, field: Line/@no, unique: true}\n\
                - {context: Order, field: Customer/Name, unique: true}\n- {field: Seller, length: 1}\n- {field: Extra/Typo, length: 1}";
    let rules = with_root(|root| verified(yaml, root)).unwrap();
    let order = "<Order><Customer><Name>A</Name></Customer><Line no='1'/></Order>";
    let ((tree, records), mut runner) =
        (with_records(&rules, &format!("<Batch>{order}{order}</Batch>")), Runner::new(&rules, Now::default()));
    assert_eq!(validate(&mut runner, &tree, &records).key_text, "AA");
    let unmatched = rules.never_matched(&runner.matched());
    assert_eq!(unmatched.iter().map(|rule| &**rule.id).collect::<Vec<_>>(), ["extra-typo-length"]);
}

#[test]
fn the_elements_that_a_pattern_can_match_are_listed_by_their_paths() {
    with_root(|root| {
        let paths = |pattern: &str| {
            let rules = load(&format!("record: '{pattern}'")).unwrap();
            let spelled = |path: &Vec<Name>| path.iter().map(|name| name.qualified()).collect::<Vec<_>>().join("/");
            element_paths(&rules.record().unwrap().value, root, &[])
                .map(|paths| paths.iter().map(spelled).collect::<Vec<_>>().join(" "))
        };
        assert_eq!(paths("Order[@id] | /Batch/Count").unwrap(), "Batch/Order Batch/Count");
        assert_eq!(paths("Seller/Name").unwrap(), "Batch/Order/Seller/Name");
        assert_eq!(paths("/Batch//Part//Sku").unwrap(), "Batch/Order/Line/Part/Sku");
        assert_eq!(paths("Extra/Thing").unwrap(), "Batch/");
        assert_eq!(paths("/Batch/Ordr").unwrap_err(), r#"the XSD has no Ordr in Batch; did you mean "Order"?"#);
        assert_eq!(
            paths("/Batch/Order/@id").unwrap_err(),
            "it matches no element; a record is an element, such as /Batch/Order"
        );
    });
}
