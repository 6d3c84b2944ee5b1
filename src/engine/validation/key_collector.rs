//! Copies the uses of keys out of a tree.

use hashbrown::HashMap;

use super::Target;
use crate::engine::keys::{Texts, Use, Uses};
use crate::engine::pending::simple_value;
use crate::model::finding::StepNamespaces;
use crate::model::{KeyOwners, KeyRole, KeyUse, Name, NodeKind, Numbering, Paths, Symbol};

/// The record that a use lies in. Both fields are None in the envelope.
#[derive(Default)]
pub(super) struct RecordLabel<'a> {
    pub number: Option<u32>,
    pub key: Option<&'a str>,
}

pub(super) struct KeyCollector {
    rule_constraints: u32,
    paths: HashMap<Vec<Name>, (Symbol, StepNamespaces)>,
    steps: Vec<Name>,
}

impl KeyCollector {
    pub(super) fn new(rule_constraints: u32) -> Self {
        Self { rule_constraints, paths: HashMap::new(), steps: Vec::new() }
    }

    pub(super) fn keep(
        &mut self,
        target: Target<'_, '_>,
        key: &KeyUse,
        text: &str,
        RecordLabel { number: record, key: record_key }: RecordLabel<'_>,
        owners: Option<KeyOwners>,
        out: &mut Uses,
    ) {
        let tree = target.tree;
        self.steps.clear();
        self.steps.extend(std::iter::once(key.node).chain(tree.ancestors(key.node)).map(|step| tree.name(step)));
        if tree.kind(key.node) == NodeKind::Attribute {
            self.steps.push(Name::NONE);
        }
        let spell = || {
            let paths = Paths::new(tree, Numbering::None);
            (Symbol::of_data(&paths.of(key.node)), paths.namespaces(key.node))
        };
        let (path, namespaces) = *self.paths.entry_ref(&self.steps[..]).or_insert_with(spell);
        // The keys of the rules span all documents of a run, but those of the XSD are unique within each document.
        let scope = match tree.stub(key.scope) {
            Some(0) if key.constraint >= self.rule_constraints => u32::MAX - target.document,
            stub => stub.unwrap_or_default(),
        };
        let canonical = &text[key.value.clone()];
        let node_text =
            if key.fields.is_empty() { simple_value(tree, key.node) } else { Some(&text[key.fields.clone()]) };
        let is_shown = |node_text: &&str| {
            key.selected.is_some() || (key.constraint >= self.rule_constraints && !node_text.is_empty())
        };
        let written = node_text.filter(is_shown).unwrap_or(canonical);
        let texts = Texts {
            canonical,
            written,
            record_key: record_key.unwrap_or_default(),
            message: key.message.as_deref().unwrap_or_default(),
        };
        // In a document that is one record, an inherited value is identified by the scope that it comes from.
        let source = if owners.is_some() && key.role == KeyRole::Inherited { key.selected } else { None };
        out.push(
            Use {
                origin: tree.origin(source.unwrap_or(key.node)),
                path,
                namespaces,
                role: key.role,
                constraint: key.constraint,
                table: key.table,
                scope,
                owners,
                record,
            },
            texts,
        );
    }
}
