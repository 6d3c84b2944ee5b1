//! Drafts the template for the written part of a schema's outline: in the schema's order, with each type and limit
//! as a comment, and the parts that are left out named where they would go.

use hashbrown::HashMap;

use super::draft::{Directive, Draft, Item, literal, placeholder};
use super::matching::{first_sentence, words};
use super::outline::{Layout, LayoutKind, Node, NodeId, Outline, ROOT};
use super::plan::Plan;
use crate::model::wording::listed;
use crate::model::{Name, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
use crate::scaffold::names::{Namer, initial};
use crate::validate::xsd::Schema;
use crate::validate::xsd::outline::Occurs;

/// Where the rows and columns go.
#[derive(Default)]
pub(super) struct Bindings {
    /// The expression for each value.
    pub values: HashMap<NodeId, String>,
    pub loops: HashMap<NodeId, Vec<Directive>>,
    /// For a value that has no column, the `--map` flag that would give it one.
    pub flags: HashMap<NodeId, String>,
}

pub(super) fn plan(outline: &Outline<'_>, schema: &Schema, bindings: &Bindings, plan: &mut Plan) {
    // A name in no namespace could not be written under a default one.
    let shown = outline.ids().filter(|&id| outline[id].parent.is_some_and(|parent| outline[parent].is_written));
    let usages = shown.chain([ROOT]).filter_map(|id| outline[id].usage);
    let mut names = usages.flat_map(|usage| usage.xsi_type.into_iter().chain([usage.declaration.name()]));
    let default = names.all(|name| !name.namespace().is_empty()).then(|| outline[ROOT].name.namespace());
    let prefixes = Prefixes { schema, default, taken: Namer::without(["g", "xml"]), declared: Vec::new() };

    let mut drafter = Drafter { outline, bindings, plan, prefixes, placeholders: 0 };
    let mut root = drafter.element(ROOT);
    let declared = default.map(|default| (String::new(), default)).into_iter().chain(drafter.prefixes.declared);
    root.declarations = declared.map(|(prefix, namespace)| (prefix, namespace.to_string())).collect();
    plan.root = root;
}

struct Prefixes<'a> {
    schema: &'a Schema,
    default: Option<Symbol>,
    taken: Namer,
    declared: Vec<(String, Symbol)>,
}

impl Prefixes<'_> {
    fn element(&mut self, name: Name) -> String {
        if self.default == Some(name.namespace()) { name.local().to_string() } else { self.attribute(name) }
    }

    fn attribute(&mut self, name: Name) -> String {
        let namespace = name.namespace();
        let known = self.declared.iter().find(|&&(_, declared)| declared == namespace);
        let prefix = match (namespace.as_str(), known) {
            ("", _) => return name.local().to_string(),
            (XML_NAMESPACE, _) => "xml".to_owned(),
            (_, Some((prefix, _))) => prefix.clone(),
            (uri, None) => {
                let mut usual = self.schema.prefixes_of(namespace).map(Symbol::as_str).filter(|&own| own != "tns");
                let usual = if uri == XSI_NAMESPACE { Some("xsi") } else { usual.next() };
                let prefix = self.taken.name(&usual.map_or_else(|| initial(namespace), str::to_owned));
                self.declared.push((prefix.clone(), namespace));
                prefix
            }
        };
        format!("{prefix}:{}", name.local())
    }
}

struct Drafter<'a, 's> {
    outline: &'a Outline<'s>,
    bindings: &'a Bindings,
    plan: &'a mut Plan,
    prefixes: Prefixes<'a>,
    placeholders: usize,
}

/// The content of an element so far.
#[derive(Default)]
struct Body {
    items: Vec<Item>,
    /// The optional parts since the last item, which share a comment.
    left_out: Vec<String>,
}

impl Body {
    fn push(&mut self, item: Item) {
        self.flush();
        self.items.push(item);
    }

    fn flush(&mut self) {
        if !self.left_out.is_empty() {
            self.items.push(Item::Comment(format!("optional: {}", std::mem::take(&mut self.left_out).join(", "))));
        }
    }
}

impl Drafter<'_, '_> {
    fn element(&mut self, id: NodeId) -> Draft {
        let (outline, node) = (self.outline, &self.outline[id]);
        let mut draft = Draft::named(self.prefixes.element(node.name));
        draft.directives = self.bindings.loops.get(&id).cloned().unwrap_or_default();
        self.placeholders += draft.directives.len();
        if let Some(xsi_type) = node.usage.and_then(|usage| usage.xsi_type) {
            let attribute = self.prefixes.attribute(Name::new(XSI_NAMESPACE, "", "type"));
            draft.attributes.push((attribute, self.prefixes.element(xsi_type)));
        }
        let (mut facts, mut left_out) = (Vec::new(), Vec::new());
        let text = (node.value.is_some() || self.bindings.values.contains_key(&id)).then(|| self.value(id));
        let todo = text.as_ref().map_or("", |(_, todo)| todo);
        let description = described(node);
        if !description.is_empty() {
            facts.push(format!("{todo}{description}"));
        }
        for attribute in outline.members(id).filter(|&member| outline[member].usage.is_none()) {
            let name = self.prefixes.attribute(outline[attribute].name);
            if outline[attribute].is_written {
                let (text, todo) = self.value(attribute);
                facts.push(format!("{todo}@{name}: {}", described(&outline[attribute])));
                draft.attributes.push((name, text));
            } else {
                left_out.push(format!("@{name}"));
            }
        }
        facts.extend(match left_out.len() {
            0 => None,
            1..=3 => Some(format!("optional: {}", left_out.join(", "))),
            count => Some(format!("optional: {} and {} more", left_out[0], count - 1)),
        });
        let documentation = node.documentation.map(|own| first_sentence(&own.definition));
        let parts = [documentation, Some(facts.join("; ")).filter(|facts| !facts.is_empty())];
        draft.remark = parts.into_iter().flatten().collect::<Vec<_>>().join(" | ");

        let mut body = Body { items: text.map(|(text, _)| Item::Text(text)).into_iter().collect(), ..Body::default() };
        if let Some(layout) = outline.layout(id) {
            self.part(id, layout, &mut body);
        }
        body.flush();
        draft.content = body.items;
        draft
    }

    /// The text of a written value, and what its comment starts with.
    fn value(&mut self, id: NodeId) -> (String, &'static str) {
        let (outline, node) = (self.outline, &self.outline[id]);
        let bound = self.bindings.values.get(&id);
        if let (None, Some(only)) = (bound, node.value.and_then(|value| value.only())) {
            return (literal(only), "");
        }
        self.placeholders += 1;
        if let Some(expression) = bound {
            return (placeholder(expression), "");
        }
        let path = outline.path(id);
        if let Some(example) = self.example_of_total(id) {
            let note = format!("to do: {path} looks like a total; compute it in the template, as in {example}");
            self.plan.notes.push(note);
            return (placeholder("()"), "TODO ");
        }
        if outline.ancestors_or_self(id).any(|outer| self.bindings.loops.contains_key(&outer)) {
            let flag = self.bindings.flags.get(&id).map(|flag| format!(", or {flag}")).unwrap_or_default();
            let note = format!("to do: {path} is required and has no column; give it a value in the template{flag}");
            self.plan.notes.push(note);
            return (placeholder("()"), "TODO ");
        }
        let is_needed =
            outline.ancestors_or_self(id).all(|outer| !outline[outer].is_optional || !self.is_free_to_omit(outer));
        let todo = if is_needed { "TODO " } else { "" };
        let steps = outline.steps(ROOT, id);
        let text = self.plan.add_param(&steps, "", format!("{todo}{}", described(node)));
        if is_needed && let Some(param) = self.plan.params.last() {
            self.plan.notes.push(format!("to do: {path} is required; set the param {} in the flow", param.name));
        }
        (text, todo)
    }

    /// An expression for a required count or total of the rows beside it. A number that the user typed in would be
    /// wrong as soon as one row is rejected.
    fn example_of_total(&self, id: NodeId) -> Option<String> {
        let outline = self.outline;
        let parent = outline[id].parent.filter(|_| !outline[id].is_optional)?;
        // The total may lie in a header, beside the rows.
        let holder = outline[parent].parent.filter(|_| !self.bindings.loops.contains_key(&parent)).unwrap_or(parent);
        let inside =
            self.bindings.loops.iter().filter(|&(&inner, _)| inner != holder && outline.contains(holder, inner));
        let (_, directives) = inside.min_by_key(|&(&inner, _)| (!outline.contains(parent, inner), inner))?;
        let (_, rows) = directives.first()?;
        match words(outline[id].name.local().as_str())[..] {
            ["count", ..] | [.., "count"] => Some(placeholder(&format!("count({rows})"))),
            ["total", ..] | [.., "total" | "sum"] => Some(placeholder(&format!("sum({rows}/COLUMN)"))),
            _ => None,
        }
    }

    /// Whether an optional node is neither around a loop nor a branch that had to be picked.
    fn is_free_to_omit(&self, id: NodeId) -> bool {
        let holds_loop = self.bindings.loops.keys().any(|&inner| self.outline.contains(id, inner));
        !holds_loop && (self.outline[id].occurs.min == 0 || self.outline[id].usage.is_none())
    }

    fn part(&mut self, id: NodeId, layout: &Layout, body: &mut Body) {
        let outline = self.outline;
        let is_used = outline.is_used(id, layout);
        match &layout.kind {
            LayoutKind::Sequence(parts) if is_used || parts.iter().all(|part| part.is_optional) => {
                for part in parts.iter() {
                    self.part(id, part, body);
                }
            }
            _ if !is_used && layout.is_optional => body.left_out.push(self.brief(id, layout)),
            _ if !is_used => {
                let needed = self.brief(id, layout);
                self.plan.notes.push(format!("to do: {} requires {needed}; add it to the template", outline.path(id)));
                body.push(Item::Comment(format!("TODO required: {needed}")));
            }
            LayoutKind::Choice(parts) if parts.len() > 1 => {
                body.push(Item::Comment(format!(
                    "a choice of {}",
                    listed(parts.iter().map(|part| self.brief(id, part)))
                )));
                for part in parts.iter().filter(|part| outline.is_used(id, part)) {
                    self.branch(id, part, body);
                }
            }
            LayoutKind::Choice(parts) => parts.iter().for_each(|part| self.part(id, part, body)),
            _ => body.push(Item::Element(self.element(outline.members_in(id, layout).start))),
        }
    }

    /// A branch without values has a meaning just by being present, so it is disabled until the user gives it a
    /// condition.
    fn branch(&mut self, id: NodeId, layout: &Layout, body: &mut Body) {
        let (start, placeholders) = (body.items.len(), self.placeholders);
        self.part(id, layout, body);
        if self.placeholders > placeholders {
            return;
        }
        self.placeholders += 1;
        for item in &mut body.items[start..] {
            if let Item::Element(draft) = item {
                draft.directives.push(("if", "false()".to_owned()));
                draft.remark = format!("TODO say when {}", draft.remark);
            }
        }
        let path = self.outline.path(id);
        self.plan.notes.push(format!("to do: {path} requires a choice; say in the template when each branch applies"));
    }

    /// A part by its names alone; `*` marks what repeats.
    fn brief(&mut self, id: NodeId, layout: &Layout) -> String {
        let (parts, between) = match &layout.kind {
            LayoutKind::Any(words) => return words.clone(),
            LayoutKind::Element => {
                let node = &self.outline[self.outline.members_in(id, layout).start];
                let xsi_type = node.usage.and_then(|usage| usage.xsi_type).map(|name| format!(" as {}", name.local()));
                let mark = if node.occurs.repeats() { "*" } else { "" };
                return format!("{}{mark}{}", self.prefixes.element(node.name), xsi_type.unwrap_or_default());
            }
            LayoutKind::Sequence(parts) => (parts, " + "),
            LayoutKind::Choice(parts) => (parts, " or "),
        };
        let names: Vec<String> = parts.iter().map(|part| self.brief(id, part)).collect();
        if names.len() == 1 { names.concat() } else { format!("({})", names.join(between)) }
    }
}

/// How often a node comes, and what it holds.
fn described(node: &Node<'_>) -> String {
    let is_optional = node.occurs.min == 0 || node.usage.is_none() && node.is_optional;
    let count = match node.occurs {
        Occurs { max: Some(1), .. } => is_optional.then(|| "optional".to_owned()),
        Occurs { min, max: None } => Some(format!("{min} or more")),
        Occurs { min, max: Some(max) } if min == max => Some(format!("{min} times")),
        Occurs { min, max: Some(max) } => Some(format!("{min} to {max} times")),
    };
    let nillable = node.usage.filter(|usage| usage.declaration.is_nillable()).map(|_| "nillable".to_owned());
    let value = node.value.map(|value| value.summary()).or_else(|| node.takes_text().then(|| "any text".to_owned()));
    [count, nillable, value].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
