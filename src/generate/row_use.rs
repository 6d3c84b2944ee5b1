//! Describes how a compiled template uses the rows of one source: one at a time, or several together.

use super::Generator;
use super::template::{Content, Element, ElementId, Segment, Template};
use crate::model::{NodeKind, Origin, SourceId, Symbol, Tree};
use crate::xpath::Expression;

/// Stands for any value that comes from the data. It is a valid name, so that it can be an ID.
const EXAMPLE_VALUE: &str = "x";

/// A *row loop* is an element that repeats once for each row of the source. Inside it, the name of the source stands
/// for that row alone.
pub(crate) struct RowUse<'a> {
    template: &'a Template<'a>,
    source: SourceId,
}

/// An element whose own expressions depend on more than one row.
pub(crate) struct MultiRowElement {
    pub local_name: Symbol,
    pub reason: MultiRowReason,
}

pub(crate) enum MultiRowReason {
    GroupsRows,
    ReadsAllRows,
    /// The filter of a row loop compares a row with others, or picks it by its index.
    Filter,
    Position,
}

impl<'a> RowUse<'a> {
    pub(crate) fn new(generator: &'a Generator<'a>, source: SourceId) -> Self {
        Self { template: &generator.template, source }
    }

    pub(crate) fn has_document_per_row(&self) -> bool {
        self.is_row_loop(Template::ROOT)
    }

    /// The local names of the elements that enclose a row loop.
    pub(crate) fn names_around_rows(&self) -> Vec<Symbol> {
        let around = self.template.iter().filter(|&(id, element)| {
            !self.is_in_row_loop(id) && element.span.clone().any(|inner| self.is_row_loop(inner))
        });
        around.map(|(_, element)| element.name.local()).collect()
    }

    /// The local names of the elements and attributes that are written for each row.
    pub(crate) fn names_in_rows(&self) -> Vec<Symbol> {
        let mut names = Vec::new();
        for (_, element) in self.template.iter().filter(|&(id, _)| self.is_in_row_loop(id)) {
            names.extend(element.attributes.iter().map(|attribute| attribute.name.local()));
            names.push(element.name.local());
        }
        names
    }

    pub(crate) fn multi_row_elements(&self) -> impl Iterator<Item = MultiRowElement> {
        self.template.iter().filter_map(|(id, element)| {
            Some(MultiRowElement { local_name: element.name.local(), reason: self.multi_row_reason(id)? })
        })
    }

    /// A document that has each element of the template once.
    pub(crate) fn example(&self) -> Tree {
        let mut tree = Tree::default();
        self.add_example(Template::ROOT, &mut tree);
        tree
    }

    fn is_row_loop(&self, id: ElementId) -> bool {
        let repeat = self.template[id].repeat.as_ref();
        repeat.is_some_and(|repeat| repeat.group_by.is_empty() && repeat.each.is_filtered_source(self.source))
    }

    fn is_in_row_loop(&self, id: ElementId) -> bool {
        self.template.ancestors_or_self(id).any(|above| self.is_row_loop(above))
    }

    fn is_outermost_row_loop(&self, id: ElementId) -> bool {
        self.is_row_loop(id) && !self.template[id].parent.is_some_and(|parent| self.is_in_row_loop(parent))
    }

    fn multi_row_reason(&self, id: ElementId) -> Option<MultiRowReason> {
        let element = &self.template[id];
        if !self.is_in_row_loop(id) {
            let groups = element.repeat.as_ref().is_some_and(|repeat| !repeat.group_by.is_empty());
            let reason = if groups { MultiRowReason::GroupsRows } else { MultiRowReason::ReadsAllRows };
            return element.usage.sources.contains(&self.source).then_some(reason);
        }
        if let Some(repeat) = &element.repeat
            && self.is_outermost_row_loop(id)
            && (repeat.each.references_to(self.source) > 1 || repeat.each.has_index_predicate())
        {
            return Some(MultiRowReason::Filter);
        }
        let counts_rows = self.template.nearest_loop(id).is_some_and(|nearest| self.is_outermost_row_loop(nearest));
        (counts_rows && own_expressions(element).any(Expression::calls_position)).then_some(MultiRowReason::Position)
    }

    fn add_example(&self, id: ElementId, tree: &mut Tree) {
        let element = &self.template[id];
        tree.open(element.name, Origin::UNKNOWN);
        for &declaration in &element.declarations {
            tree.declare(declaration);
        }
        for attribute in &element.attributes {
            let value = if attribute.value.has_expressions() { EXAMPLE_VALUE } else { &attribute.value.written };
            tree.add_value(NodeKind::Attribute, attribute.name, value, Origin::UNKNOWN);
        }
        if element.children().next().is_none() {
            tree.add_text(EXAMPLE_VALUE, Origin::UNKNOWN);
        }
        for child in element.children() {
            self.add_example(child, tree);
        }
        tree.close();
    }
}

/// The expressions of an element's directives, attributes and text, without those of its children.
fn own_expressions<'e>(element: &'e Element<'_>) -> impl Iterator<Item = &'e Expression> {
    let mut expressions: Vec<&Expression> = element.condition.iter().collect();
    if let Some(repeat) = &element.repeat {
        expressions.push(&repeat.each);
        expressions.extend(&repeat.group_by);
        expressions.extend(repeat.sort_by.iter().map(|(key, _)| key));
    }
    let texts = element.content.iter().filter_map(|content| match content {
        Content::Text(text) => Some(text),
        Content::Element(_) => None,
    });
    for text in element.attributes.iter().map(|attribute| &attribute.value).chain(texts) {
        expressions.extend(text.segments.iter().filter_map(|segment| match segment {
            Segment::Value(expression) => Some(expression),
            Segment::Literal(_) | Segment::Column(_) => None,
        }));
    }
    expressions.into_iter()
}
