//! Match patterns.

use super::*;
use crate::model::{NodeId, NodeKind};

fn pattern(text: &str) -> Result<Pattern, String> {
    Pattern::compile(text, &mut StaticContext::new(Dialect::Gate)).map_err(|error| error.message.into_text())
}

#[test]
fn a_pattern_matches_what_it_selects() {
    let tree = Tree::parse("<a n='1'><b n='2'><c n='3'/><a n='4'><c n='5' k='x'/></a></b><b n='6'>t</b></a>");
    let env = Env::new(&tree, now());
    let label = |node| match tree.kind(node) {
        NodeKind::Element => tree.text(tree.attributes(node).next().unwrap()).to_owned(),
        kind => format!("{kind:?}"),
    };
    let matching = |text: &str| {
        let pattern = pattern(text)?;
        let nodes = tree.subtree(NodeId::DOCUMENT).filter(|&node| pattern.matches(&env, node).unwrap());
        Ok(nodes.map(label).collect::<Vec<_>>().join(" "))
    };
    check(
        matching,
        &[
            ("/a/b", "2 6"),
            ("/b", ""),
            ("a", "1 4"),
            ("//c", "3 5"),
            ("a/c", "5"),
            ("/a//c", "3 5"),
            ("a/b//a//c", "5"),
            ("/*", "1"),
            ("/", "Document"),
            ("@k", "Attribute"),
            ("b//@k", "Attribute"),
            ("c | /a", "1 3 5"),
            ("text()", "Text"),
            ("b[2]", "6"),
            ("//*[last()]", "1 4 5 6"),
            ("b[c]/*", "3 4"),
            ("*[@k = 'x']", "5"),
            ("(a | b)/c", "3 5"),
            ("b/node()", "3 4 Text"),
            ("count(a)", "error: expected a path"),
        ],
    );
}

#[test]
fn a_pattern_says_what_it_needs() {
    let needs = |text: &str| {
        let pattern = pattern(text)?;
        Ok(format!("{} {:?}", pattern.only_attribute_predicates(), pattern.last_local_names()))
    };
    check(
        needs,
        &[
            ("/a/b | c | d/b", "true Some([\"b\", \"c\"])"),
            ("a[@t = 'x']/*", "true None"),
            ("a[b]", "false Some([\"a\"])"),
            ("a[1]", "false Some([\"a\"])"),
            ("a[. = 1]", "false Some([\"a\"])"),
        ],
    );
}
