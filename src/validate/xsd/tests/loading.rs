//! Includes, imports, catalogs, several XSDs, and schemas that cannot be loaded.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::{XS, check, element, load_files, name, refusal, schema_text};

fn in_namespace(namespace: &str, body: &str) -> String {
    schema_text(&format!("targetNamespace='{namespace}' xmlns='{namespace}' xmlns:k='urn:k'"), body)
}

fn importing(location: &str) -> String {
    schema_text(
        "xmlns:k='urn:k'",
        &format!("\n\n<xs:import namespace='urn:k' {location}/><xs:element name='r' type='k:Code'/>"),
    )
}

fn code(type_name: &str, base: &str) -> String {
    in_namespace(
        "urn:k",
        &format!("<xs:simpleType name='{type_name}'><xs:restriction base='xs:{base}'/></xs:simpleType>"),
    )
}

fn assert_code_is_a_number(files: &[(&str, String)], given: usize) {
    let schemas = load_files(files, given).unwrap();
    assert_eq!(["<r>1</r>", "<r>x</r>"].map(|xml| check(&schemas, xml).len()), [0, 1]);
}

#[test]
fn an_import_by_url_needs_a_catalog_and_nothing_is_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let site = format!("http://{}/", server.local_addr().unwrap());
    let main = ("a.xsd", importing(&format!("schemaLocation='{site}v1/k.xsd'")));
    let message = refusal(std::slice::from_ref(&main));
    assert!(
        message.starts_with(&format!("a.xsd:3: cannot import {site}v1/k.xsd:")) && message.contains("--catalog"),
        "{message}"
    );
    for entries in [
        format!("<system systemId='{site}v1/k.xsd' uri='my%20copy/k.xsd'/>"),
        format!(
            "<rewriteURI uriStartString='{site}' rewritePrefix='no/'/><rewriteURI uriStartString='{site}v1/' rewritePrefix='my copy/'/>"
        ),
        "<group xml:base='my copy/'><uri name='urn:k' uri='k.xsd'/></group>".to_owned(),
        "<nextCatalog catalog='catalog.xml'/><systemSuffix systemIdSuffix='/k.xsd' uri='my copy/k.xsd'/>".to_owned(),
    ] {
        let catalog = format!("<catalog xmlns='urn:oasis:names:tc:entity:xmlns:xml:catalog'>{entries}</catalog>");
        assert_code_is_a_number(&[main.clone(), ("catalog.xml", catalog), ("my copy/k.xsd", code("Code", "int"))], 1);
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_missing_import_fails_even_if_nothing_uses_it() {
    let message = refusal(&[("a.xsd", schema_text("", "<xs:import namespace='urn:k' schemaLocation='gone.xsd'/>"))]);
    assert!(message.starts_with("a.xsd:1: cannot import gone.xsd: there is no file"), "{message}");
}

#[test]
fn an_import_without_a_file_is_supplied_by_another_xsd() {
    assert_code_is_a_number(&[("a.xsd", importing("")), ("k.xsd", code("Code", "int"))], 2);
    assert!(refusal(&[("a.xsd", importing(""))]).contains("The import of urn:k names no file"));
}

#[test]
fn every_import_of_a_namespace_loads_and_the_first_definition_counts() {
    let main = importing("schemaLocation='1.xsd'/><xs:import namespace='urn:k' schemaLocation='2.xsd'");
    assert_code_is_a_number(
        &[("a.xsd", main.clone()), ("1.xsd", code("Other", "date")), ("2.xsd", code("Code", "int"))],
        1,
    );
    assert_code_is_a_number(&[("a.xsd", main), ("1.xsd", code("Code", "int")), ("2.xsd", code("Code", "date"))], 1);
}

#[test]
fn the_xml_namespace_is_built_in() {
    for location in ["", "schemaLocation='nowhere/xml.xsd'"] {
        let import = format!("<xs:import namespace='http://www.w3.org/XML/1998/namespace' {location}/>");
        let schemas =
            load_files(&[("a.xsd", schema_text("", &(import + &element("r", "<xs:attribute ref='xml:lang'/>"))))], 1)
                .unwrap();
        assert_eq!(
            ["pt-BR", "", "no way"].map(|code| check(&schemas, &format!("<r xml:lang='{code}'/>")).len()),
            [0, 0, 1]
        );
    }
}

#[test]
fn a_file_without_a_namespace_joins_each_includer_and_can_be_redefined() {
    let shared = "<xs:simpleType name='Code'><xs:restriction base='xs:string'><xs:pattern value='a.'/></xs:restriction></xs:simpleType>
        <xs:group name='G'><xs:sequence><xs:element name='c' type='Code'/></xs:sequence></xs:group>";
    let main = format!(
        "<xs:import namespace='urn:k' schemaLocation='k.xsd'/><xs:redefine schemaLocation='shared.xsd'>
           <xs:simpleType name='Code'><xs:restriction base='Code'><xs:pattern value='.b'/></xs:restriction></xs:simpleType>
           <xs:group name='G'><xs:sequence><xs:group ref='G'/><xs:element name='k' type='k:Code'/></xs:sequence></xs:group>
         </xs:redefine>{}",
        element("r", "<xs:group ref='G'/>")
    );
    let other = in_namespace("urn:k", "<xs:include schemaLocation='shared.xsd'/>");
    let schemas = load_files(
        &[("a.xsd", in_namespace("urn:a", &main)), ("k.xsd", other), ("shared.xsd", schema_text("", shared))],
        1,
    )
    .unwrap();
    for (own, imported, violations) in [("ab", "ax", 0), ("ax", "ax", 1), ("xb", "xb", 2)] {
        assert_eq!(
            check(&schemas, &format!("<a:r xmlns:a='urn:a'><c>{own}</c><k>{imported}</k></a:r>")).len(),
            violations
        );
    }
}

#[test]
fn internal_entities_are_expanded_and_external_ones_are_never_read() {
    let with =
        |entity: &str, body: &str| format!("<!DOCTYPE xs:schema [<!ENTITY e {entity}>]>\n{}", schema_text("", body));
    assert_code_is_a_number(&[("a.xsd", with("'xs:int'", "<xs:element name='r' type='&e;'/>"))], 1);
    let external = ("e.ent", format!("<xs:element {XS} name='r'/>"));
    assert!(
        refusal(&[("a.xsd", with("SYSTEM 'e.ent'", "&e;")), external])
            .starts_with("a.xsd:2: cannot be read as XML: cannot read the entity e from e.ent")
    );
}

#[test]
fn a_broken_schema_is_refused_at_its_line() {
    let keyed = |constraint: &str| format!("<xs:element name='r'>\n{constraint}</xs:element>");
    let key = "<xs:key name='K'><xs:selector xpath='a'/><xs:field xpath='@b'/></xs:key>";
    for (body, expected) in [
        ("<xs:annotation><xs:documentation>\n<p/></xs:documentation></xs:annotation><xs:element name='r' type='No'/>".to_owned(), "the XSD is not valid: element decl. 'r'"),
        (keyed(&key.replace("'a'", "'../a'")), "the XSD is not valid: xpath is \"../a\""),
        (keyed(&key.replace("'a'", "'p:a'")), "the XSD is not valid: xpath is \"p:a\""),
        (keyed(&key.replace("<xs:field xpath='@b'/>", "")), "the XSD is not valid: K needs one xs:selector"),
        (keyed(&key.repeat(2)), "the XSD is not valid: another key"),
        (keyed(&key.replace("xs:key", "xs:keyref").replace("'K'", "'F' refer='No'")), "the XSD is not valid: refer is \"No\""),
    ] {
        let files = [("a.xsd", schema_text("", "<xs:include schemaLocation='b.xsd'/>")), ("b.xsd", schema_text("", &body))];
        assert!(refusal(&files).starts_with(&format!("b.xsd:2: {expected}")), "{}", refusal(&files));
    }
}

#[test]
fn entities_may_refer_to_each_other_hundreds_of_times() {
    let (ten, four_hundred) = ("&digit;".repeat(10), "&ten;".repeat(40));
    let entities = format!("<!ENTITY digit \"[0-9']\"><!ENTITY ten '{ten}'><!ENTITY code '{four_hundred}'>");
    let restriction = "<xs:restriction base='xs:string'><xs:pattern value='&code;'/></xs:restriction>";
    let root = format!("<xs:element name='r'><xs:simpleType>{restriction}</xs:simpleType></xs:element>");
    let schemas =
        load_files(&[("a.xsd", format!("<!DOCTYPE xs:schema [{entities}]>{}", schema_text("", &root)))], 1).unwrap();
    let verdicts = [399, 400].map(|digits| check(&schemas, &format!("<r>{}</r>", "7".repeat(digits))).len());
    assert_eq!(verdicts, [1, 0]);
}

#[test]
fn the_root_picks_among_several_schemas() {
    let report = |namespace, base| in_namespace(namespace, &format!("<xs:element name='report' type='xs:{base}'/>"));
    let files =
        [("2.xsd", report("urn:2", "int")), ("1.xsd", report("urn:1", "date")), ("1b.xsd", report("urn:1", "int"))];
    let [one, two, three] = [1, 2, 3].map(|given| load_files(&files, given).unwrap());
    let old = "<report xmlns='urn:1'>2026-01-05</report>";
    assert_eq!(check(&one, old), ["the root report is in the namespace urn:1; expected it in the namespace urn:2"]);
    assert_eq!(check(&two, old), [""; 0]);
    assert!(check(&three, old)[0].ends_with("1b.xsd declare the root report; give only one of them"));
    assert_eq!(check(&three, "<report xmlns='urn:2'>1</report>"), [""; 0]);
    let unused = "the root report is in no namespace; expected it in the namespace urn:2; \
        urn:2 is declared for the prefix r, but the root does not use it: write r:report";
    assert_eq!(check(&one, "<report xmlns:r='urn:2'/>"), [unused]);
    assert!(two.for_root(two.roots()[1], &[], Some("{urn:1}report")).is_ok());
    assert_eq!(
        two.for_root(name("x"), &[], Some("report")).err().unwrap().text(),
        "the root is x, in no namespace; expected report"
    );
    assert_eq!(
        two.check_root_name("reprot").unwrap_err(),
        "the XSD declares no root element reprot; did you mean \"report\"?"
    );
}

#[test]
fn another_xsd_satisfies_a_strict_wildcard() {
    let main = schema_text("", &element("r", "<xs:sequence><xs:any namespace='##other'/></xs:sequence>"));
    let files = [("a.xsd", main), ("k.xsd", in_namespace("urn:k", "<xs:element name='n' type='xs:int'/>"))];
    let violations = |given, value| {
        check(&load_files(&files, given).unwrap(), &format!("<r><n xmlns='urn:k'>{value}</n></r>")).len()
    };
    assert_eq!([violations(1, "1"), violations(2, "1"), violations(2, "x")], [1, 0, 1]);
}
