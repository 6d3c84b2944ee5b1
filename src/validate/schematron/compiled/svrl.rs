//! Reads the findings of a report in the Schematron Validation Report Language.

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::{Document, Node, ParsingOptions};

use super::SVRL_NAMESPACE;
use super::outline::{FINDING_ELEMENTS, Outline, on_one_line};
use crate::charset::Charset;
use crate::model::finding::{Assertion, Severity};
use crate::model::message::{Message, message};
use crate::validate::schematron::NO_ID;
use crate::validate::schematron::labels::{LABEL_ATTRIBUTES, severity_named};
use crate::validate::schematron::message::{harmless, in_place_of_text};

/// A failed assertion or a successful report.
pub(super) struct Reported {
    pub id: Arc<str>,
    pub severity: Severity,
    pub location: String,
    /// None if the report does not list the rules that fired.
    pub firing: Option<Firing>,
    pub message: Message,
    pub assertion: Assertion,
}

/// Which of the nodes that a rule fired on a finding is about. They come in document order.
#[derive(Clone, Copy)]
pub(super) struct Firing {
    pub index: usize,
    pub count: usize,
}

/// The error says what the output is, if it is no complete report.
pub(super) fn read(output: &[u8], outline: &Outline) -> Result<Vec<Reported>, Message> {
    let no_xml = || message!("gives no SVRL for this file: its output is not XML");
    let text = Charset::decode_xml(output).map_err(|_| no_xml())?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let report = Document::parse_with_options(&text, options).map_err(|_| no_xml())?;
    let root = report.root_element();
    if !root.has_tag_name((SVRL_NAMESPACE, "schematron-output")) {
        let name = Message::value(root.tag_name().name());
        return Err(message!("gives no SVRL for this file: its output is {}, not svrl:schematron-output", name));
    }
    let prefix = |node: Node<'_, '_>| Some((word(node, "prefix")?, word(node, "uri")?));
    let prefixes: Arc<[_]> = children_named(root, "ns-prefix-in-attribute-values").filter_map(prefix).collect();
    let (mut pattern, mut rule) = (None, None);
    let mut all = Vec::new();
    // A rule is known by its context and by the element that starts its pattern.
    let mut pattern_start = root.id();
    let mut firings = HashMap::<_, usize>::new();
    let mut rule_of_each = Vec::new();
    for element in root.descendants().filter(|node| node.tag_name().namespace() == Some(SVRL_NAMESPACE)) {
        match element.tag_name().name() {
            "active-pattern" | "active-group" => {
                (pattern, pattern_start, rule) = (word(element, "id"), element.id(), None)
            }
            "fired-rule" => {
                *firings.entry((pattern_start, element.attribute("context"))).or_default() += 1;
                rule = Some(element);
            }
            // A compiler may catch an error of a test, and report it in this way.
            "error" => return Err(message!("failed on this file: ") + outline.message(&text_of(element))),
            name if FINDING_ELEMENTS.contains(&name) => {
                let assertion = Assertion {
                    is_report: name == "successful-report",
                    test: word(element, "test").unwrap_or_default(),
                    flag: word(element, "flag"),
                    role: word(element, "role"),
                    see: word(element, "see"),
                    context: rule.and_then(|rule| word(rule, "context")).unwrap_or_else(|| "/".to_owned()),
                    pattern: pattern.clone(),
                    prefixes: Arc::clone(&prefixes),
                };
                let key = rule.map(|rule| (pattern_start, rule.attribute("context")));
                rule_of_each.push(key.map(|key| (key, firings[&key] - 1)));
                all.push(reported(element, rule, assertion, outline));
            }
            _ => {}
        }
    }
    for (reported, rule) in all.iter_mut().zip(rule_of_each) {
        reported.firing = rule.map(|(key, index)| Firing { index, count: firings[&key] });
    }
    Ok(all)
}

/// The id and the severity are found as for a `.sch` file: on the assertion, and then on its rule.
fn reported(element: Node<'_, '_>, rule: Option<Node<'_, '_>>, assertion: Assertion, outline: &Outline) -> Reported {
    let own_and_of_rule = |name| [word(element, name), rule.and_then(|rule| word(rule, name))];
    let id = own_and_of_rule("id").into_iter().flatten().chain(assertion.pattern.clone()).next();
    let labels = LABEL_ATTRIBUTES.map(own_and_of_rule);
    let mut labels = (0..2).flat_map(|holder| labels.iter().filter_map(move |label| label[holder].as_deref()));
    let texts = children_named(element, "text").map(text_of).filter(|text| !text.is_empty());
    let mut message = Message::joined(texts.map(|text| outline.message(&text)), " ");
    if message.is_empty() {
        message = in_place_of_text(&assertion);
    }
    for diagnostic in children_named(element, "diagnostic-reference") {
        message = message!("{} ({})", message, outline.message(&text_of(diagnostic)));
    }
    Reported {
        id: harmless(id.as_deref().unwrap_or(NO_ID)).into(),
        severity: labels.find_map(severity_named).unwrap_or_default(),
        location: word(element, "location").unwrap_or_default(),
        firing: None,
        message,
        assertion,
    }
}

fn children_named<'a, 't>(parent: Node<'a, 't>, name: &'static str) -> impl Iterator<Item = Node<'a, 't>> {
    parent.children().filter(move |child| child.has_tag_name((SVRL_NAMESPACE, name)))
}

fn word(element: Node<'_, '_>, attribute: &str) -> Option<String> {
    element.attribute(attribute).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn text_of(element: Node<'_, '_>) -> String {
    on_one_line(&element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect::<String>())
}
