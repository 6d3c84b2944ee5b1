//! Validates a subtree by the model alone: all of XSD 1.1, and in XSD 1.0 a child that libxml2 may misplace.

use super::children::{Placed, repaired_children};
use super::identifiers;
use super::subject::{Subject, undeclared};
use super::workspace::Workspace;
use crate::model::message::message;
use crate::model::wording::nearest;
use crate::model::{Name, NodeId, OutOfReach, Tree, ValidationResults, Violation, Wording, XSI_NAMESPACE};
use crate::validate::datatypes::{Simple, Traits, explain};
use crate::validate::xsd::alternatives;
use crate::validate::xsd::content::{Matched, State};
use crate::validate::xsd::model::{Preset, Process, TypeId, Typed};
use crate::validate::xsd::schema::{Assignment, namespace_at};

/// Validates an element whose type is noted already, and all in it.
pub(super) fn subtree(workspace: &mut Workspace<'_>, top: Subject<'_>, out: &mut ValidationResults) {
    let mut walk = ModelWalk { workspace, tree: top.tree, tasks: Vec::new(), out };
    walk.element(top);
    walk.finish();
}

/// Validates an element that its parent's content has matched so, and all in it.
pub(super) fn child(
    workspace: &mut Workspace<'_>,
    tree: &Tree,
    node: NodeId,
    matched: Matched,
    out: &mut ValidationResults,
) {
    ModelWalk { workspace, tree, tasks: vec![Task::Child(node, matched)], out }.finish();
}

/// Validates a start tag. It is out of reach if that leaves the children without a type, since they are validated apart.
pub(super) fn stub(
    workspace: &mut Workspace<'_>,
    subject: Subject<'_>,
    out: &mut ValidationResults,
) -> Result<(), OutOfReach> {
    let mut walk = ModelWalk { workspace, tree: subject.tree, tasks: Vec::new(), out };
    if walk.unfit_type(subject).is_some() {
        return Err(OutOfReach);
    }
    walk.attributes(subject);
    walk.is_nil(subject);
    Ok(())
}

struct ModelWalk<'w, 's> {
    workspace: &'w mut Workspace<'s>,
    tree: &'w Tree,
    /// The rest of the walk, last first.
    tasks: Vec<Task>,
    out: &'w mut ValidationResults,
}

enum Task {
    Child(NodeId, Matched),
    End { node: NodeId, first_violation: usize },
}

impl ModelWalk<'_, '_> {
    fn finish(&mut self) {
        let learns = self.workspace.schema.model.version.is_1_1();
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Child(node, matched) => self.child(node, matched),
                Task::End { node, first_violation } => {
                    if learns
                        && self.workspace.wants_to_learn
                        && self.out.violations.len() == first_violation
                        && let Some(subject) = self.workspace.subject(self.tree, node)
                    {
                        self.workspace.learn(subject);
                    }
                }
            }
        }
    }

    fn child(&mut self, node: NodeId, matched: Matched) {
        let (schema, tree) = (self.workspace.schema, self.tree);
        let typed = match self.workspace.assignment(tree, node, matched) {
            Assignment::Typed(typed) => typed,
            Assignment::Undeclared => return self.out.violations.push(undeclared(schema, tree, node, None)),
            Assignment::Skipped => return,
        };
        let subject = Subject { schema, tree, node, typed };
        if matches!(matched, Matched::Wildcard(_)) && !self.fits_siblings(subject) {
            let wording = message!("{} has another type here than its parent declares for that name", subject.name());
            return self.out.violations.push(subject.whole(wording));
        }
        let may_be_known =
            !tree.is_leaf(node) && self.workspace.miss.is_none_or(|miss| !tree.contains(node, miss.node()));
        if !(may_be_known && self.workspace.accept(tree, node, schema.as_declared(typed), self.out)) {
            self.workspace.typed.set(node, typed);
            self.element(subject);
        }
    }

    /// Whether a child that a wildcard has taken agrees with a declaration of its name in the parent's type.
    fn fits_siblings(&self, subject: Subject<'_>) -> bool {
        let Subject { schema, tree, node, typed } = subject;
        let has_type = typed.element.is_some() || tree.attribute(node, schema.xsi_type).is_some();
        let parent = tree.parent(node).and_then(|parent| self.workspace.typed.of(parent));
        let declared = parent.and_then(|parent| schema.sibling_type(parent.type_id, subject.name()));
        !has_type || declared.is_none_or(|declared| schema.model.is_derived(typed.type_id, declared))
    }

    fn element(&mut self, subject: Subject<'_>) {
        let Subject { schema, tree, node, typed } = subject;
        if let Some(violation) = self.unfit_type(subject) {
            self.workspace.typed.forget(node);
            return self.out.violations.push(violation);
        }
        self.tasks.push(Task::End { node, first_violation: self.out.violations.len() });
        self.attributes(subject);
        if self.is_nil(subject) {
            return;
        }
        let has_children = tree.child_elements(node).next().is_some();
        match &schema.model[typed.type_id].simple {
            Some(simple) if !has_children => self.value(subject, node, simple, subject.preset()),
            Some(_) => self.children(subject),
            None => {
                self.text(subject, has_children);
                self.children(subject);
            }
        }
    }

    /// The violation, if the element has no type by which it could be validated.
    fn unfit_type(&self, subject: Subject<'_>) -> Option<Violation> {
        let Subject { schema, tree, node, typed } = subject;
        let (model, ancestors) = (&schema.model, |above| self.workspace.typed.of(above));
        if typed.element.is_some_and(|id| model[id].is_abstract) {
            return Some(subject.abstract_element());
        }
        if let Some(attribute) = tree.attribute(node, schema.xsi_type) {
            let type_id = typed.element.map_or(TypeId::ANY, |id| schema.selected_type(tree, node, id, &ancestors));
            let own = Typed { type_id, ..typed };
            let is_name = !tree.text(attribute).trim_ascii().starts_with(':');
            if !is_name || !schema.instance_type(tree, attribute).is_some_and(|named| model.may_replace(own, named)) {
                return Some(subject.bad_instance_type(attribute, own));
            }
        }
        if model.is_error(typed.type_id) {
            let chosen = typed.element.and_then(|id| alternatives::choose(model, tree, node, id, &ancestors));
            return Some(subject.whole(match chosen.map(|alternative| &alternative.test) {
                Some(Some(test)) => message!("{} is not allowed where {}", subject.name(), test.on_one_line()),
                Some(None) => {
                    let all = typed.element.iter().flat_map(|&id| &model[id].alternatives);
                    let tests =
                        all.filter(|other| !model.is_error(other.type_id)).filter_map(|other| other.test.as_ref());
                    let tests: Vec<String> = tests.map(|test| test.on_one_line()).collect();
                    message!("{} fits none of its alternatives in the XSD: {}", subject.name(), tests.join("; "))
                }
                None => message!("{} is not allowed, since its type is xs:error", subject.name()),
            }));
        }
        model[typed.type_id].is_abstract.then(|| subject.abstract_type())
    }

    fn attributes(&mut self, subject: Subject<'_>) {
        let Subject { schema, tree, node, typed } = subject;
        let own_type = &schema.model[typed.type_id];
        let mut unknown = Vec::new();
        for attribute in tree.attributes(node) {
            let name = tree.name(attribute);
            let is_unchecked = || {
                own_type.any_attribute.as_ref().is_some_and(|any| any.process != Process::Strict && any.allows(name))
            };
            match schema.model.attribute(typed.type_id, name) {
                Some(declared) => self.value(subject, attribute, &declared.simple, declared.preset.as_ref()),
                None if is_of_instance(name) || is_unchecked() => {}
                None => {
                    unknown.push(name.local().as_str());
                    self.out.violations.push(subject.unknown_attribute(attribute));
                }
            }
        }
        for required in own_type.attributes.iter().filter(|declared| declared.is_required) {
            // A misspelt attribute is one violation, not a second one for being missing.
            let is_misspelt = || unknown.iter().any(|found| nearest(found, [required.name.qualified()]).is_some());
            if tree.attribute(node, required.name).is_none() && !is_misspelt() {
                self.out.violations.push(subject.lacks_attribute(required.name));
            }
        }
        for (declared, literal) in schema.model.defaults(tree, node, typed.type_id) {
            let (values, prefixes) = (&mut self.workspace.values, |prefix: &str| literal.namespace_of(prefix));
            if declared.simple.traits.has(Traits::ENTITY)
                && let Some(why) = values.value_error(&declared.simple, None, &literal.text, &prefixes)
            {
                let reason = explain(&literal.text, Some(&why));
                self.out.violations.push(subject.whole(message!(
                    "{} lacks {}, whose default {}",
                    subject.name(),
                    declared.name,
                    reason
                )));
            }
        }
        subject.add_default_ids(&mut self.workspace.values, self.out);
    }

    /// Validates `xsi:nil`, and says whether it leaves no content to validate.
    fn is_nil(&mut self, subject: Subject<'_>) -> bool {
        let Subject { schema, tree, node, typed } = subject;
        let Some(attribute) = tree.attribute(node, schema.xsi_nil) else { return false };
        if !matches!(tree.text(attribute).trim_ascii(), "true" | "1" | "false" | "0") {
            self.out.violations.push(subject.bad_nil(attribute));
            return false;
        }
        let Some(declared) = typed.element.map(|id| &schema.model[id]) else { return false };
        let is_nil = schema.is_nil(tree, node);
        if !declared.is_nillable || (is_nil && Preset::fixed(declared.preset.as_ref()).is_some()) {
            self.out.violations.push(subject.not_nillable());
            return is_nil && !subject.has_content();
        }
        if is_nil && subject.has_content() {
            self.out.violations.push(subject.nil_with_content());
        }
        is_nil
    }

    /// Validates the value of the element, or of one of its attributes.
    fn value(&mut self, subject: Subject<'_>, node: NodeId, simple: &Simple, preset: Option<&Preset>) {
        let (tree, values) = (self.tree, &mut self.workspace.values);
        let takes_default = node == subject.node && tree.text(node).is_empty();
        let default = if takes_default { preset.map(|preset| &preset.literal) } else { None };
        let text = default.map_or(tree.text(node), |literal| &literal.text);
        let prefixes = |prefix: &str| {
            default.map_or_else(|| namespace_at(tree, node, prefix), |literal| literal.namespace_of(prefix))
        };
        if let Some(why) = values.value_error(simple, Preset::fixed(preset), text, &prefixes) {
            self.out.violations.push(subject.violation(node, Wording::about_value(explain(text, Some(&why))), None));
        }
        if simple.traits.has(Traits::IDENTIFIER) {
            identifiers::add_uses(subject.schema, tree, node, simple, text, values, self.out);
        }
    }

    /// Validates the text of an element whose content is not simple.
    fn text(&mut self, subject: Subject<'_>, has_children: bool) {
        let Subject { schema, tree, node, typed } = subject;
        if !schema.model[typed.type_id].is_mixed {
            let default = subject.preset().map(|preset| &*preset.literal.text).filter(|text| !text.is_empty());
            let stray = subject.stray_text().or(if subject.has_content() { None } else { default });
            self.out.violations.extend(stray.map(|text| subject.unexpected_text(text)));
        } else if let Some(fixed) = Preset::fixed(subject.preset())
            && (has_children || !["", &fixed.text].contains(&tree.text(node)))
        {
            self.out.violations.push(subject.not_fixed());
        }
    }

    /// Validates the order of the children, and puts them on the stack.
    fn children(&mut self, subject: Subject<'_>) {
        let Subject { schema, tree, node, typed } = subject;
        let (automaton, bottom) = (schema.automaton(typed.type_id), self.tasks.len());
        let mut state = State::start();
        let all_fit = tree.child_elements(node).all(|child| {
            let matched = automaton.step(&mut state, tree.name(child));
            self.tasks.extend(matched.map(|matched| Task::Child(child, matched)));
            matched.is_some()
        });
        if !all_fit || !automaton.can_end(&state) {
            self.tasks.truncate(bottom);
            for placed in repaired_children(subject, &mut self.workspace.routes, self.out) {
                if let Placed::Child(child, matched) | Placed::Dropped(child, matched) = placed {
                    self.tasks.push(Task::Child(child, matched));
                }
            }
        }
        self.tasks[bottom..].reverse();
    }
}

/// Whether it is one of the attributes that any element may have.
fn is_of_instance(name: Name) -> bool {
    name.namespace().as_str() == XSI_NAMESPACE
        && matches!(name.local().as_str(), "type" | "nil" | "schemaLocation" | "noNamespaceSchemaLocation")
}
