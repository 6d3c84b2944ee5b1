//! Works out which nodes of a record are affected when a row violation leaves some of its values unknown, as a failed
//! lookup does.
//!
//! A finding about such a node would only follow from the violation. Findings about the other nodes are true, and are
//! reported beside it, so that one round of fixes is enough.

use hashbrown::HashSet;

use super::Generator;
use super::rows::{ColumnSlot, JoinKind, Unknown, Usage};
use super::template::{Attribute, Content, ElementId, Role};
use crate::model::{CellId, SourceId, Symbol};
use crate::xpath::Expression;

pub(crate) struct AffectedNodes {
    values: UnknownValues,
    /// Each is a path of local names, such as `/Orders/Order/Customer/@id`.
    paths: HashSet<String>,
    /// The paths of the elements that hold those nodes.
    ancestors: HashSet<String>,
    /// The columns that those nodes read, known or not.
    columns_read: HashSet<(SourceId, u16)>,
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
        while let Some(column) = generator.computed.iter().find(|column| {
            !values.has(column.source, column.column)
                && (unknown.contains(&Unknown::Computed(column.source)) || values.are_used(&column.usage))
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
        let mut affected = Self {
            values,
            paths: HashSet::new(),
            ancestors: HashSet::new(),
            columns_read: HashSet::new(),
            names: Vec::new(),
        };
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
            let texts: Vec<&Usage> = (element.content.iter())
                .filter_map(|content| if let Content::Text(text) = content { Some(&text.usage) } else { None })
                .collect();
            let attributes = element.attributes.iter().filter(|own| in_doubt || values.are_used(&own.value.usage));
            let attributes: Vec<&Attribute> = attributes.collect();
            // An element with nothing in it but a blank attribute is left out.
            let depends_on_attribute = |own: &&Attribute| texts.is_empty() || own.guides_xsd();
            if in_doubt
                || texts.iter().any(|usage| values.are_used(usage))
                || attributes.iter().any(depends_on_attribute)
            {
                affected.add_element(generator, id, &texts);
            }
            for attribute in attributes {
                affected.add_attribute(generator, id, attribute);
            }
        }
        // A node that shows a computed column has the origin of a cell behind it.
        let mut waiting: Vec<_> = affected.columns_read.iter().copied().collect();
        while let Some(read) = waiting.pop() {
            let computed = generator.computed.iter().filter(|own| (own.source, own.column) == read);
            waiting.extend(
                computed.flat_map(|own| columns_of(&own.usage)).filter(|&own| affected.columns_read.insert(own)),
            );
        }
        affected
    }

    fn add_element(&mut self, generator: &Generator<'_>, element: ElementId, texts: &[&Usage]) {
        let mut path = String::new();
        for name in generator.template.path_to(element).map(|id| generator.template[id].name.local()) {
            self.ancestors.insert(path.clone());
            path.extend(["/", name.as_str()]);
            self.add_name(name);
        }
        self.paths.insert(path);
        self.columns_read.extend(texts.iter().flat_map(|usage| columns_of(usage)));
    }

    /// The text of an element does not include its attributes, so the elements around it are not affected.
    fn add_attribute(&mut self, generator: &Generator<'_>, element: ElementId, attribute: &Attribute) {
        let steps =
            generator.template.path_to(element).flat_map(|id| ["/", generator.template[id].name.local().as_str()]);
        self.paths.insert(steps.chain(["/@", attribute.name.local().as_str()]).collect());
        self.add_name(attribute.name.local());
        self.columns_read.extend(columns_of(&attribute.value.usage));
    }

    fn add_name(&mut self, name: Symbol) {
        if !self.names.contains(&name) {
            self.names.push(name);
        }
    }

    /// Whether the value of the node at this path is unknown. The path may have prefixes and positions.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.paths.contains(&plain(path))
    }

    /// Whether the node at this path, or any element in it, is affected.
    pub(crate) fn reach_into(&self, path: &str) -> bool {
        let path = plain(path);
        self.paths.contains(&path) || self.ancestors.contains(&path)
    }

    /// As [`Self::reach_into`], with the attributes of all elements in it.
    pub(crate) fn have_any_below(&self, path: &str) -> bool {
        let path = plain(path) + "/";
        self.paths.iter().any(|own| own.starts_with(&path))
    }

    pub(crate) fn is_unknown(&self, cell: CellId) -> bool {
        self.values.has(cell.row.source, cell.column)
    }

    /// Whether a value that comes from this cell is known, although other nodes at its path are not. Another line of
    /// the record may have found its row of the lookup, and a sibling of the same name may read other columns.
    pub(crate) fn spare(&self, generator: &Generator<'_>, cell: CellId) -> bool {
        let CellId { row, column } = cell;
        if self.values.sources != [row.source] {
            return !self.is_unknown(cell) && !self.columns_read.contains(&(row.source, column));
        }
        let is_lookup = generator.sources[row.source].owner.is_some_and(|(_, kind)| kind == JoinKind::Lookup);
        is_lookup && self.values.columns.is_empty() && generator.sources.impact(row).is_none()
    }
}

fn columns_of(usage: &Usage) -> impl Iterator<Item = (SourceId, u16)> {
    usage.loop_columns.iter().chain(&usage.other_columns).map(|slot| (slot.source, slot.column))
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
