//! Works out which nodes of a record are affected when a row violation leaves some of its values unknown, as a failed
//! lookup does.
//!
//! A finding about such a node would only follow from the violation. Findings about the other nodes are true, and are
//! reported beside it, so that one round of fixes is enough.

use hashbrown::HashSet;

use super::Generator;
use super::rows::{ColumnSlot, Unknown, Usage};
use super::template::{Content, ElementId, Role};
use crate::model::{CellId, SourceId, Symbol};
use crate::xpath::Expression;

pub(crate) struct AffectedNodes {
    values: UnknownValues,
    /// Each is a path of local names, such as `/Orders/Order/Customer/@id`.
    paths: HashSet<String>,
    /// The paths of the elements that hold those nodes.
    ancestors: HashSet<String>,
    /// The local names of the nodes and of their ancestors.
    pub names: Vec<Symbol>,
}

struct UnknownValues {
    sources: Vec<SourceId>,
    /// The computed columns of other sources.
    columns: Vec<(SourceId, u16)>,
}

impl UnknownValues {
    fn new(generator: &Generator<'_>, unknown: &[Unknown]) -> Self {
        let sources = &generator.sources;
        let is_unknown = |id| sources.owner_chain(id).any(|above| unknown.contains(&Unknown::Rows(above)));
        let sources = sources.iter().map(|(id, _)| id).filter(|&id| is_unknown(id)).collect();
        let mut values = Self { sources, columns: Vec::new() };
        // In a row that has a violation, the failure of a column that is computed after the joins is not reported.
        while let Some(column) = generator.computed.iter().find(|column| {
            !values.has(column.source, column.column)
                && (unknown.contains(&Unknown::Computed(column.source))
                    || !column.usage.sources.is_empty()
                    || values.are_used(&column.usage))
        }) {
            values.columns.push((column.source, column.column));
        }
        values
    }

    fn has(&self, source: SourceId, column: u16) -> bool {
        self.sources.contains(&source) || self.columns.contains(&(source, column))
    }

    fn are_used(&self, usage: &Usage) -> bool {
        usage.sources.iter().any(|source| self.sources.contains(source))
            || usage.loop_columns.iter().chain(&usage.other_columns).any(|slot| self.has(slot.source, slot.column))
    }

    fn are_read(&self, expression: &Expression) -> bool {
        let mut slots = expression.columns_read().into_iter().map(ColumnSlot::unpack);
        self.sources.iter().any(|&source| expression.references_to(source) > 0)
            || slots.any(|slot| self.has(slot.source, slot.column))
    }
}

impl AffectedNodes {
    pub(crate) fn new(generator: &Generator<'_>, unknown: &[Unknown]) -> Self {
        let values = UnknownValues::new(generator, unknown);
        let mut affected = Self { values, paths: HashSet::new(), ancestors: HashSet::new(), names: Vec::new() };
        let template = &generator.template;
        // For each element so far, whether it is unknown how often it is written.
        let mut is_in_doubt: Vec<bool> = Vec::new();
        for (id, element) in template.iter() {
            let values = &affected.values;
            let repeats =
                element.repeat.iter().flat_map(|repeat| std::iter::once(&repeat.each).chain(&repeat.group_by));
            let in_doubt = element.parent.is_some_and(|parent| is_in_doubt[parent as usize])
                || match element.role {
                    Role::Plain => repeats.chain(&element.condition).any(|expression| values.are_read(expression)),
                    // The record is written, whatever picked it.
                    _ => element.source().is_some_and(|source| values.sources.contains(&source)),
                };
            is_in_doubt.push(in_doubt);
            let has_unknown_text = element
                .content
                .iter()
                .any(|content| matches!(content, Content::Text(text) if values.are_used(&text.usage)));
            let attributes = element.attributes.iter().filter(|own| in_doubt || values.are_used(&own.value.usage));
            let attributes: Vec<Symbol> = attributes.map(|attribute| attribute.name.local()).collect();
            if in_doubt || has_unknown_text {
                affected.add(generator, id, None);
            }
            for attribute in attributes {
                affected.add(generator, id, Some(attribute));
            }
        }
        affected
    }

    fn add(&mut self, generator: &Generator<'_>, element: ElementId, attribute: Option<Symbol>) {
        let elements = generator.template.path_to(element).map(|id| ("/", generator.template[id].name.local()));
        let mut path = String::new();
        for (separator, name) in elements.chain(attribute.map(|name| ("/@", name))) {
            self.ancestors.insert(path.clone());
            path.extend([separator, name.as_str()]);
            if !self.names.contains(&name) {
                self.names.push(name);
            }
        }
        self.paths.insert(path);
    }

    /// Whether the value of the node at this path is unknown. The path may have prefixes and positions.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.paths.contains(&plain(path))
    }

    /// Whether the node at this path, or any in it, is affected.
    pub(crate) fn reach_into(&self, path: &str) -> bool {
        let path = plain(path);
        self.paths.contains(&path) || self.ancestors.contains(&path)
    }

    pub(crate) fn is_unknown(&self, cell: CellId) -> bool {
        self.values.has(cell.row.source, cell.column)
    }
}

/// The path without prefixes and positions.
fn plain(path: &str) -> String {
    let mut plain = String::with_capacity(path.len());
    for step in path.split('/').filter(|step| !step.is_empty()) {
        let name = step.split_once('[').map_or(step, |(name, _)| name);
        let local = name.rsplit([':', '@']).next().unwrap_or(name);
        plain.extend([if name.starts_with('@') { "/@" } else { "/" }, local]);
    }
    plain
}
