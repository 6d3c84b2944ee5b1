//! Validates the attributes of one element. To a DTD, namespace declarations are attributes too.

use std::borrow::Cow;

use hashbrown::HashSet;
use smallvec::{SmallVec, smallvec};

use super::grammar::DtdGrammar;
use super::values::misspelling;
use crate::libxml::dtd::{AttributeDeclaration, AttributeList, AttributeType, DefaultValue, EntityValue, normalized};
use crate::model::message::{Message, message};
use crate::model::wording::nearest;
use crate::model::{KeyRole, KeyUse, Marks, NodeId, Tree, ValidationResults, Violation, Wording, XML_NAMESPACE};

/// What a standalone document is told when it depends on something outside it.
pub(super) const NOT_STANDALONE: &str = "or remove standalone from the XML declaration";

pub(super) struct StartTag<'a> {
    pub grammar: &'a DtdGrammar,
    pub tree: &'a Tree,
    pub element: NodeId,
    /// The engine's number for the constraint on IDs.
    pub constraint: u32,
    pub out: &'a mut ValidationResults,
}

impl StartTag<'_> {
    #[inline]
    pub(super) fn check(&mut self, list: Option<&AttributeList>) {
        let Self { tree, element, .. } = *self;
        if tree.is_leaf(element)
            && list.is_none_or(|list| list.expected.is_empty())
            && tree.marks(element) == Marks::NONE
        {
            return;
        }
        let declared = list.map_or(&[][..], |list| &list.attributes);
        let mut is_present: SmallVec<[bool; 64]> = smallvec![false; declared.len()];
        let mut unknown = Vec::new();
        let mut take = |name: Cow<'static, str>, node: NodeId, text: &str| {
            if let Some(position) = list.and_then(|list| list.position(&name)) {
                is_present[position] = true;
                self.check_value(node, &declared[position], text);
            } else {
                let advice = Message::suggestion(&name, "allowed", declared.iter().map(|other| other.name.as_str()));
                self.report(node, message!("unexpected attribute {} on {}{}", name, tree.name(element), advice));
                unknown.push(name);
            }
        };
        // A declaration has no place of its own in the file, so its findings are on the element.
        for declaration in tree.declarations(element) {
            let name = match declaration.prefix().as_str() {
                "" => "xmlns".into(),
                prefix => format!("xmlns:{prefix}").into(),
            };
            take(name, element, declaration.namespace().as_str());
        }
        if tree.marks(element).has(Marks::DECLARES_XML) {
            take("xmlns:xml".into(), element, XML_NAMESPACE);
        }
        for attribute in tree.attributes(element) {
            take(tree.name(attribute).qualified().into(), attribute, tree.text(attribute));
        }
        for &position in list.iter().flat_map(|list| &list.expected).filter(|&&position| !is_present[position]) {
            let absent = &declared[position];
            match absent.default.value() {
                // The parser has added the defaults of a document's own DTD, but not those of a given one.
                Some(default) => self.check_value(self.element, absent, default),
                // A misspelt attribute is one violation, not a second one for being missing.
                None if unknown.iter().any(|typed| nearest(typed, [absent.name.as_str()]).is_some()) => {}
                None => {
                    let words = message!("{} needs the attribute {}", tree.name(self.element), absent.name);
                    let violation = Violation::new(self.element, &self.grammar.rule, Wording::whole(words));
                    self.out.violations.push(Violation { missing: Some(format!("@{}", absent.name)), ..violation });
                }
            }
        }
    }

    /// `node` is the attribute, or the element if that has no node.
    #[inline]
    fn check_value(&mut self, node: NodeId, declared: &AttributeDeclaration, text: &str) {
        if self.grammar.is_own && node != self.element && self.tree.marks(node) != Marks::NONE {
            self.report_dependence(node);
        }
        let value = &*normalized(&declared.kind, text);
        if let DefaultValue::Fixed(fixed) = &declared.default
            && fixed != value
        {
            return self.report_value(node, declared, value, message!("; expected {}", Message::value(fixed)));
        }
        if let Some(reason) = misspelling(&declared.kind, value) {
            // A wrong default is reported once, where it is declared.
            if declared.default.value() != Some(value) {
                self.report_value(node, declared, value, reason);
            }
            return;
        }
        match declared.kind {
            AttributeType::Id if declared.default.value() != Some(value) => self.add_key(node, KeyRole::Unique, value),
            AttributeType::IdRef => self.add_key(node, KeyRole::Reference, value),
            AttributeType::IdRefs => {
                let mut seen = HashSet::new();
                for name in value.split(' ').filter(|&name| seen.insert(name)) {
                    self.add_key(node, KeyRole::Reference, name);
                }
            }
            AttributeType::Entity | AttributeType::Entities => {
                let entities = &self.grammar.dtd.entities;
                let is_unparsed = |name| {
                    entities.get(name).is_some_and(|entity| matches!(entity.value, EntityValue::Unparsed { .. }))
                };
                if let Some(name) = value.split(' ').find(|&name| !is_unparsed(name)) {
                    let reason = message!("; the DTD declares no entity {} with NDATA", Message::value(name));
                    self.report_value(node, declared, value, reason);
                }
            }
            _ => {}
        }
    }

    fn add_key(&mut self, node: NodeId, role: KeyRole, name: &str) {
        let (value, constraint) = (self.out.store_key(name), self.constraint);
        let is_as_written = node != self.element && self.tree.text(node).len() == name.len();
        let fields = if is_as_written { 0..0 } else { value.clone() };
        let (table, scope) = (constraint, NodeId::DOCUMENT);
        self.out.keys.push(KeyUse {
            node,
            selected: None,
            role,
            constraint,
            table,
            scope,
            value,
            fields,
            message: None,
        });
    }

    #[cold]
    fn report(&mut self, node: NodeId, words: Message) {
        self.out.violations.push(Violation::new(node, &self.grammar.rule, Wording::whole(words)));
    }

    #[cold]
    fn report_value(&mut self, node: NodeId, declared: &AttributeDeclaration, value: &str, reason: Message) {
        let words = message!("is {}{}", Message::value(value), reason);
        let wording = if node == self.element {
            Wording::whole(message!("{} {}", declared.name, words))
        } else {
            Wording::about_value(words)
        };
        let violation = Violation::new(node, &self.grammar.rule, wording);
        self.out.violations.push(Violation { value: Some(value.to_owned()), ..violation });
    }

    #[cold]
    fn report_dependence(&mut self, attribute: NodeId) {
        let (how, advice) = match self.tree.marks(attribute) {
            Marks::DEFAULTED => ("gets its value", "write the attribute"),
            _ => ("loses spaces", "remove them"),
        };
        let (name, owner) = (self.tree.name(attribute), self.tree.name(self.element));
        let words = message!("{} of {} {} from a declaration outside the document", name, owner, how);
        self.report(attribute, message!("{}; {}, {}", words, advice, NOT_STANDALONE));
    }
}
