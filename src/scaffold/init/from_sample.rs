//! Takes sample XML apart into a template and tables that give it back.
//!
//! Elements that stand side by side under one name become a table. What the flow will not give back is in a note.

use hashbrown::HashMap;

use super::draft::{Draft, Item, each, literal, placeholder};
use super::new_tables::NewTables;
use super::plan::Plan;
use super::sample::{Child, Element, Samples};
use crate::input::table::is_blank;
use crate::model::wording::counted;
use crate::model::{Name, XSI_NAMESPACE};
use crate::scaffold::names::{folded, singular};
use crate::scaffold::order::Successions;

/// Children that alternate, as in `a b a b`, need a place in the template for each repeat. If that takes more places
/// than this, they are sorted by name.
const MAX_EXTRA_PLACES: usize = 64;

pub(super) fn plan(samples: &Samples, plan: &mut Plan) {
    let first = &samples.roots[0];
    let name = first.name.local().as_str();
    let mut splitter = Splitter { plan, tables: NewTables::default(), blanks: 0, resorted: Vec::new() };
    let is_row = samples.roots.len() > 1 || is_one_record(first);
    let table = is_row.then(|| splitter.tables.add(name, None, vec![0; samples.roots.len()], splitter.plan));
    let mut root = splitter.element(&samples.roots.iter().enumerate().collect::<Vec<_>>(), table, &[]).draft;
    if let Some(table) = table {
        root.directives.push(each(splitter.tables.name(table)));
    }

    let Splitter { tables, blanks, resorted, .. } = splitter;
    tables.finish(plan);
    (plan.root, plan.prolog) = (root, samples.prolog.clone());
    if !plan.params.is_empty() {
        let count = counted(plan.params.len(), "value");
        plan.notes.push(format!("the params of the flow hold {count} of the sample; change them before real use"));
    }
    let lost = [(samples.remarks, "comment or instruction"), (blanks, "value that is empty or only white space")];
    for (count, what) in lost.into_iter().filter(|&(count, _)| count > 0) {
        plan.notes.push(format!("not kept: each {what} ({count})"));
    }
    for name in resorted {
        plan.notes.push(format!("not kept: the order of the children of {name}, which come out sorted by name"));
    }
}

/// Whether a document is one thing with values of its own, such as an invoice, and not a batch of records.
fn is_one_record(root: &Element) -> bool {
    fn has_loop(element: &Element) -> bool {
        let places = places(&[(0, element)]).0;
        places.iter().any(|place| place.is_loop(element.name)) || element.children().any(has_loop)
    }
    let is_value =
        |place: &Place<'_>| !place.is_loop(root.name) && place.elements().any(|(_, child)| child.has_words());
    !has_loop(root) || places(&[(0, root)]).0.iter().any(is_value)
}

/// An element of the sample, with the row of the table that holds its values.
type Instance<'a> = (usize, &'a Element);

/// One position among the children in the template.
#[derive(Default)]
struct Place<'a> {
    kind: usize,
    /// What stands there, each with its position among the instances of the parent.
    nodes: Vec<(usize, &'a Child)>,
}

impl<'a> Place<'a> {
    fn elements(&self) -> impl Iterator<Item = (usize, &'a Element)> {
        self.nodes.iter().filter_map(|&(parent, node)| Some((parent, node.element()?)))
    }

    /// A lone `order` in `orders` is a loop too.
    fn is_loop(&self, parent: Name) -> bool {
        let Some((_, first)) = self.elements().next() else { return false };
        let (parent, own) = (folded(parent.local().as_str()), folded(first.name.local().as_str()));
        self.nodes.windows(2).any(|pair| pair[0].0 == pair[1].0) || parent != own && singular(&parent) == own
    }
}

/// Lines up the children of all instances, and says whether that keeps their order.
fn places<'a>(instances: &[Instance<'a>]) -> (Vec<Place<'a>>, bool) {
    let (mut kinds, mut successions) = (HashMap::new(), Successions::default());
    // For each child: the index of its parent, the index of its kind, and the child itself.
    let mut all: Vec<(usize, usize, &Child)> = Vec::new();
    for (parent, (_, element)) in instances.iter().enumerate() {
        let nodes = element.content.iter().filter(|node| !matches!(node, Child::Text(text) if is_blank(text)));
        let kind_of = |node: &'a Child| {
            let next = kinds.len();
            (parent, *kinds.entry(node.element().map(|child| (child.name, &child.declarations))).or_insert(next), node)
        };
        let start = all.len();
        all.extend(nodes.map(kind_of));
        for pair in all[start..].windows(2) {
            successions.note(pair[0].1, pair[1].1);
        }
    }
    let order: Vec<usize> = successions.groups(kinds.len()).concat();
    let line_up = |keeps_order: bool| {
        let mut places: Vec<Place<'a>> = order.iter().map(|&kind| Place { kind, ..Place::default() }).collect();
        for sequence in all.chunk_by(|a, b| a.0 == b.0) {
            let mut at = 0;
            for &(parent, kind, node) in sequence {
                let start = if keeps_order { at } else { 0 };
                // A place holds one text for each parent.
                let is_full = |place: &Place<'_>| {
                    node.element().is_none() && place.nodes.last().is_some_and(|&(last, _)| last == parent)
                };
                at = match places[start..].iter().position(|place| place.kind == kind && !is_full(place)) {
                    Some(ahead) => start + ahead,
                    None if keeps_order && places.len() >= order.len() + MAX_EXTRA_PLACES => return None,
                    None => {
                        places.insert(at + 1, Place { kind, ..Place::default() });
                        at + 1
                    }
                };
                places[at].nodes.push((parent, node));
            }
        }
        places.retain(|place| !place.nodes.is_empty());
        Some(places)
    };
    line_up(true).map_or_else(|| (line_up(false).unwrap_or_default(), false), |places| (places, true))
}

struct Splitter<'a, 'p> {
    plan: &'p mut Plan,
    tables: NewTables<'a>,
    /// The values that a cell cannot tell from an absent one.
    blanks: usize,
    resorted: Vec<Name>,
}

struct SplitElement {
    draft: Draft,
    /// For each instance, whether it has a value and so would not be left out as a blank.
    has_value: Vec<bool>,
    has_placeholders: bool,
}

impl<'a> Splitter<'a, '_> {
    /// `path` leads from the element of `table`, or from the root, to the instances.
    fn element(&mut self, instances: &[Instance<'a>], table: Option<usize>, path: &[&str]) -> SplitElement {
        let first = instances[0].1;
        let mut draft = Draft::named(first.name.qualified());
        let declared = first.declarations.iter().map(|own| (own.prefix().to_string(), own.namespace().to_string()));
        draft.declarations = declared.collect();
        let mut split = SplitElement { draft, has_value: vec![false; instances.len()], has_placeholders: false };
        self.attributes(instances, table, path, &mut split);

        let (places, keeps_order) = places(instances);
        if !keeps_order {
            self.resorted.push(first.name);
        }
        for (_, element) in instances.iter().filter(|(_, own)| own.has_words() || own.children().next().is_none()) {
            self.blanks +=
                element.content.iter().filter(|node| matches!(node, Child::Text(text) if is_blank(text))).count();
        }
        if matches!(&places[..], [only] if only.elements().next().is_none()) {
            // An element with blank text is blank, whatever its attributes hold.
            split.has_value.fill(false);
        }
        for place in &places {
            let item = if place.elements().next().is_some() {
                Item::Element(self.child(place, instances, table, path, &mut split))
            } else {
                let texts = place.nodes.iter().filter_map(|&(parent, node)| match node {
                    Child::Text(text) => Some((parent, text.as_str())),
                    Child::Element(_) => None,
                });
                Item::Text(self.value(texts.collect(), instances, table, path, &mut split))
            };
            split.draft.content.push(item);
        }
        split
    }

    fn attributes(
        &mut self,
        instances: &[Instance<'a>],
        table: Option<usize>,
        path: &[&str],
        owner: &mut SplitElement,
    ) {
        let (mut names, mut values) = (Vec::new(), HashMap::<Name, Vec<(usize, &str)>>::new());
        for (position, (_, element)) in instances.iter().enumerate() {
            for (name, value) in &element.attributes {
                let known = values.entry(*name).or_default();
                if known.is_empty() {
                    names.push(*name);
                }
                known.push((position, value));
            }
        }
        for name in names {
            let values = values.remove(&name).unwrap_or_default();
            let (first, local) = (values[0].1, name.local().as_str());
            let is_constant = values.len() == instances.len() && values.iter().all(|&(_, value)| value == first);
            let is_markup = name.namespace().as_str() == XSI_NAMESPACE && local != "nil";
            let text = if is_constant && (is_markup || is_blank(first)) {
                literal(first)
            } else {
                self.blanks += values.iter().filter(|(_, value)| is_blank(value)).count();
                self.value(values, instances, table, &[path, &[local]].concat(), owner)
            };
            owner.draft.attributes.push((name.to_string(), text));
        }
    }

    /// The placeholder for `values`, each of which comes with its position among the instances.
    fn value(
        &mut self,
        values: Vec<(usize, &'a str)>,
        instances: &[Instance<'a>],
        table: Option<usize>,
        path: &[&str],
        owner: &mut SplitElement,
    ) -> String {
        owner.has_placeholders = true;
        for &(position, value) in values.iter() {
            owner.has_value[position] |= !is_blank(value);
        }
        let Some(table) = table else { return self.plan.add_param(path, values[0].1, String::new()) };
        let cells = values.into_iter().map(|(position, value)| (instances[position].0, value)).collect();
        placeholder(&self.tables.add_column(table, path, cells))
    }

    fn child(
        &mut self,
        place: &Place<'a>,
        parents: &[Instance<'a>],
        table: Option<usize>,
        path: &[&str],
        parent: &mut SplitElement,
    ) -> Draft {
        let mut instances: Vec<Instance<'a>> = place.elements().map(|(at, child)| (parents[at].0, child)).collect();
        let name = instances[0].1.name.local().as_str();
        let rows = || place.elements().map(|(at, _)| parents[at].0);
        let (is_loop, path) = (place.is_loop(parents[0].1.name), [path, &[name]].concat());
        let mut child;
        if is_loop {
            let own = self.tables.add(name, table, rows().collect(), self.plan);
            for (instance, row) in instances.iter_mut().zip(0..) {
                instance.0 = row;
            }
            child = self.element(&instances, Some(own), &[]);
            child.draft.directives.push(each(self.tables.name(own)));
        } else {
            child = self.element(&instances, table, &path);
        }
        if child.has_value.contains(&false) {
            // Only a column can tell an empty element from an absent one.
            if let Some(table) = table
                && !is_loop
                && instances.len() < parents.len()
            {
                let marks = rows().map(|row| (row, "yes")).collect();
                let column = self.tables.add_column(table, &[&["has"], &path[..]].concat(), marks);
                child.draft.directives.push(("if", column));
            }
            if child.has_placeholders {
                child.draft.directives.push(("empty", "keep".to_owned()));
            }
        }
        parent.has_placeholders |= child.has_placeholders || !child.draft.directives.is_empty();
        for ((at, _), has_value) in place.elements().zip(child.has_value) {
            parent.has_value[at] |= has_value;
        }
        child.draft
    }
}
