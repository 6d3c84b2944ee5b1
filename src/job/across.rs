//! Finds the parts of a flow that look at several rows, and so give another result if each row is a message of its own.
//!
//! In doubt a part is named: a caller can answer that with a key, but cannot see a wrong verdict.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};

use crate::engine::checks::Checks;
use crate::job::run::RunPlan;
use crate::model::{Judgement, Name, NodeKind, Origin, Symbol, Tree};
use crate::validate::xsd::Validator;
use crate::xpath::is_name_char;

const TEMPLATE_NAMESPACE: &str = "urn:xmlgate";
/// It is a name, so that it can be an ID.
const ANY_VALUE: &str = "x";

static POSITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:position|last)\s*\(").expect("the pattern is a constant"));
static INDEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\s*\d+\s*\]").expect("the pattern is a constant"));

/// Each part in a few words. The plan must have compiled, and the messages are the rows of the source at `streamed`.
pub(super) fn across_rows(plan: &RunPlan, streamed: usize) -> Vec<String> {
    let Ok(template) = Document::parse(plan.template.xml.trim_start_matches(|character| character != '<')) else {
        return vec!["the template".to_owned()];
    };
    let rows = Rows { variable: format!("${}", plan.sources[streamed].name.value) };
    let (root, rules) = (template.root_element(), &plan.checks.rules);
    let elements = || root.descendants().filter(Node::is_element);

    // The keys of rules span all documents of a run. All other checks end with the document.
    let mut parts: Vec<String> = rules.constraints().iter().map(|constraint| rule_named(&constraint.rule)).collect();
    if !rows.is_loop(root) {
        let around = elements()
            .filter(|&element| !rows.is_in_loop(element) && element.descendants().any(|inner| rows.is_loop(inner)));
        let around: Vec<Symbol> = around.map(|element| Symbol::new(element.tag_name().name())).collect();
        let inside: Vec<Symbol> =
            elements().filter(|&element| rows.is_in_loop(element)).flat_map(local_names).collect();
        parts.extend(rules.spanning_records(&around, &inside).map(rule_named));
        parts.extend(rules.has_schematron().then(|| "Schematron".to_owned()));
        parts.extend(has_keys(&plan.checks, root).then(|| "the keys or IDs of the XSD".to_owned()));
        parts.extend(plan.split.map(|_| "split".to_owned()));
    }
    parts.extend(elements().filter_map(|element| rows.spanned_by(element)));
    let mut seen = hashbrown::HashSet::new();
    parts.retain(|part| seen.insert(part.clone()));
    parts
}

fn rule_named(id: &str) -> String {
    format!("the rule {id}")
}

/// How a template reads the rows of the messages.
struct Rows {
    /// The name of their source, with its `$`.
    variable: String,
}

impl Rows {
    fn mentions(&self, expression: &str) -> usize {
        expression.split(&self.variable).skip(1).filter(|after| !after.starts_with(is_name_char)).count()
    }

    /// Whether the element repeats for each row. In it, the source's name means that row alone.
    fn is_loop(&self, element: Node<'_, '_>) -> bool {
        let filter = instruction(element, "each").and_then(|each| each.trim().strip_prefix(&self.variable));
        let filter = filter.map(str::trim_start).filter(|_| instruction(element, "group-by").is_none());
        filter.is_some_and(|filter| filter.is_empty() || (filter.starts_with('[') && filter.ends_with(']')))
    }

    fn is_in_loop(&self, element: Node<'_, '_>) -> bool {
        element.ancestors().any(|above| self.is_loop(above))
    }

    /// What the element itself does with more than one row.
    fn spanned_by(&self, element: Node<'_, '_>) -> Option<String> {
        let (name, each) = (element.tag_name().name(), instruction(element, "each").unwrap_or_default());
        let nearest_loop = element.ancestors().find(|&above| instruction(above, "each").is_some());
        let is_outermost =
            |above: Node<'_, '_>| self.is_loop(above) && !above.parent().is_some_and(|outer| self.is_in_loop(outer));
        let texts = element.children().filter(Node::is_text).filter_map(|text| text.text());
        let mut values = element.attributes().map(|attribute| attribute.value()).chain(texts);
        if !self.is_in_loop(element) {
            let is_read = values.any(|value| self.mentions(value) > 0);
            let what = if instruction(element, "group-by").is_some() {
                "g:group-by on"
            } else {
                "what is read from all rows for"
            };
            is_read.then(|| format!("{what} {name}"))
        } else if is_outermost(element) && (self.mentions(each) > 1 || INDEX.is_match(each)) {
            Some(format!("the filter of the loop on {name}"))
        } else {
            let counts_rows = nearest_loop.is_some_and(is_outermost) && values.any(|value| POSITION.is_match(value));
            counts_rows.then(|| format!("position() or last() in {name}"))
        }
    }
}

fn instruction<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    element.attribute((TEMPLATE_NAMESPACE, name))
}

/// Those that are written to the XML.
fn attributes<'a, 'i>(element: Node<'a, 'i>) -> impl Iterator<Item = roxmltree::Attribute<'a, 'i>> {
    element.attributes().filter(|attribute| attribute.namespace() != Some(TEMPLATE_NAMESPACE))
}

fn local_names(element: Node<'_, '_>) -> impl Iterator<Item = Symbol> {
    attributes(element).map(|attribute| attribute.name()).chain([element.tag_name().name()]).map(Symbol::new)
}

/// Whether the XSD has identity constraints, or takes a node of the template for an ID or a reference to one.
fn has_keys(checks: &Checks, root: Node<'_, '_>) -> bool {
    let (mut tree, mut judgement) = (Tree::default(), Judgement::default());
    add_example(root, &mut tree);
    let (Ok(Some(schema)), Some(root)) = (checks.schema_of(&tree), tree.root_element()) else { return false };
    // The last constraint is that of IDs, which every schema has.
    schema.constraints().len() > 1
        || Validator::new(schema).check_subtree(&tree, root, &mut judgement).is_err()
        || !judgement.keys.is_empty()
}

/// Adds the element once, with [`ANY_VALUE`] for each value that comes from the data.
fn add_example(element: Node<'_, '_>, tree: &mut Tree) {
    let name = |namespace: Option<&str>, local| {
        let namespace = namespace.unwrap_or_default();
        Name::new(namespace, element.lookup_prefix(namespace).unwrap_or_default(), local)
    };
    tree.open(name(element.tag_name().namespace(), element.tag_name().name()), Origin::UNKNOWN);
    for declared in element.namespaces() {
        tree.declare(Name::new(declared.uri(), declared.name().unwrap_or_default(), ""));
    }
    for attribute in attributes(element) {
        let value = if attribute.value().contains('{') { ANY_VALUE } else { attribute.value() };
        tree.add_value(NodeKind::Attribute, name(attribute.namespace(), attribute.name()), value, Origin::UNKNOWN);
    }
    if element.first_element_child().is_none() {
        tree.add_text(ANY_VALUE, Origin::UNKNOWN);
    }
    for child in element.children().filter(Node::is_element) {
        add_example(child, tree);
    }
    tree.close();
}
