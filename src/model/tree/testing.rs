//! Makes a tree from XML text, for unit tests.

use super::{NodeKind, Tree};
use crate::model::{Name, Place};

impl Tree {
    /// A whole document, for unit tests.
    pub(crate) fn parse(xml: &str) -> Self {
        fn add(tree: &mut Tree, xml: &str, node: roxmltree::Node<'_, '_>) {
            let origin = Place::Byte(node.range().start as u64).into();
            let name = |namespace: Option<&str>, local: &str, at: usize| {
                let written = xml[at..].split(['=', '>', '/', ' ', '\t', '\r', '\n']).next().unwrap();
                Name::new(namespace.unwrap_or(""), written.split_once(':').map_or("", |(prefix, _)| prefix), local)
            };
            if node.is_element() {
                tree.open(name(node.tag_name().namespace(), node.tag_name().name(), node.range().start + 1), origin);
                for declared in node.namespaces().filter(|own| !node.parent().unwrap().namespaces().any(|n| n == *own))
                {
                    tree.declare(Name::new(declared.uri(), declared.name().unwrap_or(""), ""));
                }
                for attribute in node.attributes() {
                    let name = name(attribute.namespace(), attribute.name(), attribute.range().start);
                    tree.add_value(NodeKind::Attribute, name, attribute.value(), origin);
                }
                for child in node.children() {
                    add(tree, xml, child);
                }
                tree.close();
            } else if let Some(instruction) = node.pi() {
                let name = Name::new("", "", instruction.target);
                tree.add_value(NodeKind::Instruction, name, instruction.value.unwrap_or(""), origin);
            } else if node.is_comment() {
                tree.add_value(NodeKind::Comment, Name::NONE, node.text().unwrap_or(""), origin);
            } else {
                tree.add_text(node.text().unwrap_or(""), origin);
            }
        }
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(xml, options).unwrap();
        let mut tree = Self::default();
        for child in document.root().children() {
            add(&mut tree, xml, child);
        }
        tree
    }
}
