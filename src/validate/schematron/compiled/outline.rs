//! What can be told of a compiled schema without running it: its contexts, its ids and the words of its messages.

use std::path::PathBuf;

use roxmltree::Node;
use typed_arena::Arena;

use super::SVRL_NAMESPACE;
use crate::error::Error;
use crate::input::xml::{File, Files};
use crate::model::XML_NAMESPACE;
use crate::model::message::Message;
use crate::validate::schematron::element::XSLT_NAMESPACE;
use crate::validate::schematron::message::harmless;
use crate::validate::schematron::{NO_ID, Vocabulary};

pub(super) const FINDING_ELEMENTS: [&str; 2] = ["failed-assert", "successful-report"];
/// The elements of SVRL whose id a finding takes if it has none.
const OUTER_ELEMENTS: [&str; 2] = ["fired-rule", "active-pattern"];

#[derive(Default)]
pub(super) struct Outline {
    pub mentions_svrl: bool,
    pub vocabulary: Vocabulary,
    pub ids: Vec<String>,
    pub computes_ids: bool,
    /// For each message, the literal texts between which values are put.
    messages: Vec<Vec<String>>,
}

/// The `id` of an element that a stylesheet writes.
enum WrittenId {
    None,
    Literal(String),
    Computed,
}

impl Outline {
    pub(super) fn read(modules: &[PathBuf]) -> Result<Self, Error> {
        let (texts, parsed) = (Arena::new(), Arena::new());
        let mut files = Files::new(&texts, &parsed);
        let modules: Vec<&File<'_>> = modules.iter().map(|path| files.read(path)).collect::<Result<_, _>>()?;
        let elements = || modules.iter().flat_map(|module| module.xml.descendants()).filter(Node::is_element);
        let named = |names: &'static [&str]| elements().filter(move |&element| is_svrl(element, names));

        let mut outline = Self { mentions_svrl: elements().any(mentions_svrl), ..Self::default() };
        // An element that `xsl:element` makes may be a finding of any context and with any id.
        let is_opaque = named(&FINDING_ELEMENTS).next().is_none() || elements().any(may_make_finding);
        if !is_opaque {
            outline.vocabulary = vocabulary(named(&FINDING_ELEMENTS).chain(named(&["fired-rule"]))).unwrap_or_default();
        }
        outline.computes_ids = is_opaque;
        if !outline.add_ids(named(&FINDING_ELEMENTS)) {
            outline.add_ids(named(&OUTER_ELEMENTS));
            outline.ids.push(NO_ID.to_owned());
        }
        outline.messages = named(&["text", "diagnostic-reference"]).map(literal_texts).collect();
        // The most literal template that fits a message is the one that it came from.
        outline.messages.sort_by_key(|texts| std::cmp::Reverse(texts.iter().map(String::len).sum::<usize>()));
        Ok(outline)
    }

    /// Returns whether each of the elements has an id.
    fn add_ids<'a>(&mut self, elements: impl Iterator<Item = Node<'a, 'a>>) -> bool {
        let mut all_have_one = true;
        for element in elements {
            match written_id(element) {
                WrittenId::None => all_have_one = false,
                WrittenId::Literal(id) => self.ids.push(id),
                WrittenId::Computed => self.computes_ids = true,
            }
        }
        all_have_one
    }

    /// A text of the report as a message. Whatever the stylesheet does not spell out counts as data, so that `redact`
    /// masks it.
    pub(super) fn message(&self, text: &str) -> Message {
        self.messages.iter().find_map(|texts| filled(texts, text)).unwrap_or_else(|| {
            let mut message = Message::default();
            message.push_data(text);
            message
        })
    }
}

fn is_svrl(element: Node<'_, '_>, names: &[&str]) -> bool {
    element.tag_name().namespace() == Some(SVRL_NAMESPACE) && names.contains(&element.tag_name().name())
}

fn is_xslt(node: Node<'_, '_>, name: &str) -> bool {
    node.has_tag_name((XSLT_NAMESPACE, name))
}

fn mentions_svrl(element: Node<'_, '_>) -> bool {
    element.namespaces().any(|declared| declared.uri() == SVRL_NAMESPACE)
        || element.attributes().any(|attribute| attribute.value().contains(SVRL_NAMESPACE))
}

fn may_make_finding(element: Node<'_, '_>) -> bool {
    let may_be_finding = |name: &str| name.contains('{') || FINDING_ELEMENTS.iter().any(|known| name.ends_with(known));
    is_xslt(element, "element") && element.attribute("name").is_some_and(may_be_finding)
}

/// Compilers make a template of each rule, whose `match` is the context. None if the stylesheet is built otherwise.
fn vocabulary<'a>(written: impl Iterator<Item = Node<'a, 'a>>) -> Option<Vocabulary> {
    let mut vocabulary = Vocabulary::default();
    let mut previous = None;
    for element in written {
        let template = element.ancestors().find(|&outer| is_xslt(outer, "template") || is_xslt(outer, "for-each"))?;
        if previous.replace(template) == Some(template) {
            continue;
        }
        vocabulary.add(template.attribute("match")?, |prefix| match prefix {
            "" => template.ancestors().find_map(|outer| outer.attribute("xpath-default-namespace")),
            "xml" => Some(XML_NAMESPACE),
            _ => template.lookup_namespace_uri(Some(prefix)),
        });
    }
    Some(vocabulary)
}

fn written_id(element: Node<'_, '_>) -> WrittenId {
    let sets_id = |&node: &Node<'_, '_>| is_xslt(node, "attribute") && node.attribute("name") == Some("id");
    match (element.descendants().find(sets_id), element.attribute("id")) {
        (Some(instruction), _) => match &literal_texts(instruction)[..] {
            [id] if !instruction.has_attribute("select") => WrittenId::Literal(id.clone()),
            _ => WrittenId::Computed,
        },
        (None, Some(id)) if id.contains('{') => WrittenId::Computed,
        (None, Some(id)) => WrittenId::Literal(id.trim().to_owned()),
        (None, None) => WrittenId::None,
    }
}

/// The texts before, between and after the instructions in an element, each on one line.
fn literal_texts(element: Node<'_, '_>) -> Vec<String> {
    fn add(parent: Node<'_, '_>, texts: &mut Vec<String>) {
        for node in parent.children() {
            if node.is_text() {
                texts.last_mut().expect("it starts with one text").push_str(node.text().unwrap_or_default());
            } else if node.tag_name().namespace() != Some(XSLT_NAMESPACE) || is_xslt(node, "text") {
                add(node, texts);
            } else if !is_xslt(node, "attribute") {
                texts.push(String::new());
            }
        }
    }
    let mut texts = vec![String::new()];
    add(element, &mut texts);
    texts.iter().map(|text| on_one_line(text)).collect()
}

/// The message, if `text` is these literal texts with values between them.
fn filled(literals: &[String], text: &str) -> Option<Message> {
    let (first, others) = literals.split_first()?;
    let mut rest = text.strip_prefix(first.as_str())?;
    let mut message = Message::authored(first);
    let Some((last, between)) = others.split_last() else { return rest.is_empty().then_some(message) };
    rest = rest.strip_suffix(last.as_str())?;
    for literal in between {
        let (value, after) = rest.split_once(literal.as_str())?;
        message.push_data(value);
        message.push_authored(literal);
        rest = after;
    }
    message.push_data(rest);
    message.push_authored(last);
    Some(message)
}

pub(super) fn on_one_line(text: &str) -> String {
    harmless(&text.split_ascii_whitespace().collect::<Vec<_>>().join(" "))
}
