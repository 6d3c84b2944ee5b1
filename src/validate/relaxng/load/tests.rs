//! Each schema of the compact syntax's test suite reads as the same patterns as its XML form.

use std::path::Path;

use roxmltree::{Document, Node};

use super::compact;
use super::syntax::RELAX_NG_NAMESPACE;
use crate::input::xml::SchemaKind;

/// An element of RELAX NG with what it inherits spelled out, and without annotations.
fn normalised(node: Node<'_, '_>) -> String {
    let tag = node.tag_name().name();
    let inherited = |name| node.ancestors().find_map(|node| node.attribute(name)).unwrap_or_default();
    let name = |written: &str, unprefixed| match written.split_once(':') {
        Some(("xml", _)) => format!("name({written})"),
        Some((prefix, local)) => format!("name({{{}}}{local})", node.lookup_namespace_uri(Some(prefix)).unwrap()),
        None => format!("name({{{unprefixed}}}{written})"),
    };
    let text: String = node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
    let mut parts = Vec::new();
    match (tag, node.attribute("name")) {
        ("name", _) => return name(text.trim(), inherited("ns")),
        ("element", Some(written)) => parts.push(name(written, inherited("ns"))),
        ("attribute", Some(written)) => parts.push(name(written, node.attribute("ns").unwrap_or_default())),
        (_, written) => parts.extend(written.map(str::to_owned)),
    }
    parts.extend(node.attribute("combine").map(str::to_owned));
    parts.extend(node.attribute("href").map(|href| href.replace(".rnc", ".rng")));
    match tag {
        "data" | "value" => parts.push(match node.attribute("type") {
            Some(name) => format!("{} {name}", inherited("datatypeLibrary")),
            None => " token".to_owned(),
        }),
        "nsName" | "include" | "externalRef" => parts.push(inherited("ns").to_owned()),
        _ => {}
    }
    if matches!(tag, "value" | "param") {
        parts.push(format!("{text:?}"));
    }
    // These hold a group or a choice whether or not it is written.
    let implied = match tag {
        "element" | "define" | "optional" | "zeroOrMore" | "oneOrMore" | "list" | "mixed" => "group(",
        "except" => "choice(",
        _ => "(",
    };
    for child in node.children().filter(|child| child.tag_name().namespace() == Some(RELAX_NG_NAMESPACE)) {
        let child = normalised(child);
        parts.push(child.strip_prefix(implied).and_then(|inner| inner.strip_suffix(')')).unwrap_or(&child).to_owned());
    }
    if tag == "attribute" && parts.len() == 1 {
        parts.push("text()".to_owned());
    }
    format!("{tag}({})", parts.join(", "))
}

fn child<'a>(parent: Node<'a, 'a>, tag: &str) -> Option<Node<'a, 'a>> {
    parent.children().find(|child| child.has_tag_name(tag))
}

#[test]
#[ignore = "reads ../shared/suites"]
fn conformance_of_the_compact_syntax() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/suites/relaxng/compacttest.xml");
    let suite = std::fs::read_to_string(suite).unwrap();
    let suite = Document::parse(&suite).unwrap();
    let cases: Vec<_> = suite.descendants().filter(|node| node.has_tag_name("testCase")).collect();
    assert!(cases.len() > 80);
    let folder = tempfile::tempdir().unwrap();
    let mut wrong = Vec::new();
    for case in cases {
        let schema = child(case, "compact").unwrap().last_element_child().unwrap();
        let text = schema.text().unwrap_or_default();
        if schema.has_tag_name("incorrect") {
            let file = folder.path().join("schema.rnc");
            std::fs::write(&file, text).unwrap();
            if super::load(&file, SchemaKind::RelaxNgCompact, &Default::default()).is_ok() {
                wrong.push(format!("{text}\nis taken"));
            }
            continue;
        }
        let expected = child(child(case, "xml").unwrap(), "correct").unwrap().first_element_child().unwrap();
        let found = compact::to_xml(text).map(|xml| normalised(Document::parse(&xml).unwrap().root_element()));
        if found.as_ref().ok() != Some(&normalised(expected)) {
            wrong.push(format!("{text}\ngives {found:?}\nexpected {}", normalised(expected)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
