//! Words what is wrong with an element. Where libxml2 has found it, its own text goes into the detail.

use crate::libxml::{Diagnostic, ErrorKind};
use crate::model::message::{Message, message};
use crate::model::wording::listed;
use crate::model::{Name, NodeId, NodeKind, Tree, Violation, Wording};
use crate::validate::datatypes::{Simple, ValueError, Values, explain};
use crate::validate::xsd::content::in_namespace;
use crate::validate::xsd::model::Preset;
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::{Schema, namespace_at};

/// libxml2 quotes a value whole, however long it is.
const DETAIL_CHARACTERS: usize = 1000;

/// An element that is being validated.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub schema: &'a Schema,
    pub tree: &'a Tree,
    pub node: NodeId,
    pub typed: Typed,
}

pub(super) fn detail(error: &Diagnostic) -> String {
    error.message.chars().take(DETAIL_CHARACTERS).collect()
}

/// A name as libxml2 writes it.
fn braced(name: Name) -> String {
    if name.namespace().is_empty() {
        name.local().to_string()
    } else {
        format!("{{{}}}{}", name.namespace(), name.local())
    }
}

pub(super) fn undeclared(schema: &Schema, tree: &Tree, node: NodeId, error: Option<&Diagnostic>) -> Violation {
    let (name, model) = (tree.name(node), &schema.model);
    let neighbours =
        model.globals().into_iter().map(|id| model[id].name).filter(|global| global.namespace() == name.namespace());
    let advice = match Message::suggestion(name.local().as_str(), "declared", neighbours.map(Name::qualified)) {
        advice if advice.is_empty() => message!("; add its XSD with another --xsd"),
        advice => advice,
    };
    let wording = message!("{}, {}, is not declared in the XSD{}", name, in_namespace(name.namespace()), advice);
    Violation { detail: error.map(detail), ..Violation::new(node, &schema.rule, Wording::whole(wording)) }
}

impl<'a> Subject<'a> {
    pub(super) fn preset(&self) -> Option<&'a Preset> {
        self.typed.element.and_then(|id| self.schema.model[id].preset.as_ref())
    }

    pub(super) fn violation(&self, node: NodeId, wording: Wording, error: Option<&Diagnostic>) -> Violation {
        Violation { detail: error.map(detail), ..Violation::new(node, &self.schema.rule, wording) }
    }

    /// The attribute that an error is about.
    pub(super) fn attribute_of(&self, error: &Diagnostic) -> Option<NodeId> {
        let rest =
            error.message.strip_prefix(&format!("Element '{}', attribute '", braced(self.tree.name(self.node))))?;
        self.tree
            .attributes(self.node)
            .find(|&attribute| rest.starts_with(&format!("{}'", braced(self.tree.name(attribute)))))
    }

    /// The violation of a bad value, which is that of this element or of one of its attributes.
    #[cold]
    pub(super) fn bad_value(
        &self,
        values: &mut Values,
        node: NodeId,
        (simple, preset): (&Simple, Option<&Preset>),
        text: &str,
        error: Option<&Diagnostic>,
    ) -> Violation {
        let value_error =
            values.value_error(simple, Preset::fixed(preset), text, &|prefix| namespace_at(self.tree, node, prefix));
        self.violation(node, Wording::about_value(explain(text, value_error.as_ref())), error)
    }

    /// The violation for any error of libxml2 but one about a value of a known simple type.
    pub(super) fn violation_of(&self, error: &Diagnostic) -> Violation {
        let name = self.tree.name(self.node);
        let attribute = self.attribute_of(error);
        let is = |attribute: NodeId, name| self.tree.name(attribute).is(name);
        let violation = match (error.kind(), attribute) {
            (ErrorKind::InstanceType | ErrorKind::Value, Some(attribute)) if is(attribute, self.schema.xsi_type) => {
                self.bad_instance_type(attribute, self.schema.as_declared(self.typed))
            }
            (ErrorKind::Value, Some(attribute)) if is(attribute, self.schema.xsi_nil) => self.bad_nil(attribute),
            (ErrorKind::Value, Some(attribute)) => self.about(attribute, explain(self.tree.text(attribute), None)),
            (ErrorKind::Value, None) => self.not_fixed(),
            (ErrorKind::UnknownAttribute, Some(attribute)) => self.unknown_attribute(attribute),
            (ErrorKind::MissingAttribute, _) if let Some(missing) = self.missing_attribute(error) => {
                self.lacks_attribute(missing)
            }
            (ErrorKind::StrayText, _) if let Some(text) = self.stray_text() => self.unexpected_text(text),
            (ErrorKind::AbstractElement, _) => self.abstract_element(),
            (ErrorKind::AbstractType, _) => self.abstract_type(),
            (ErrorKind::InstanceType, _)
                if let Some(attribute) = self.tree.attribute(self.node, self.schema.xsi_type) =>
            {
                self.bad_instance_type(attribute, self.schema.as_declared(self.typed))
            }
            (ErrorKind::NotNillable, _) => self.not_nillable(),
            (ErrorKind::NilWithContent, _) => self.nil_with_content(),
            (ErrorKind::Children, _) => self.whole(unfit_children(name)),
            _ => self.whole(message!("{} does not fit its declaration in the XSD", name)),
        };
        Violation { detail: Some(detail(error)), ..violation }
    }

    pub(super) fn name(&self) -> Name {
        self.tree.name(self.node)
    }

    pub(super) fn whole(&self, wording: Message) -> Violation {
        self.violation(self.node, Wording::whole(wording), None)
    }

    fn about(&self, node: NodeId, wording: Message) -> Violation {
        self.violation(node, Wording::about_value(wording), None)
    }

    pub(super) fn bad_nil(&self, attribute: NodeId) -> Violation {
        self.about(attribute, message!("is {}; expected true or false", Message::value(self.tree.text(attribute))))
    }

    pub(super) fn not_fixed(&self) -> Violation {
        let fixed = Preset::fixed(self.preset()).map(ValueError::NotFixed);
        self.about(self.node, explain(self.tree.text(self.node), fixed.as_ref()))
    }

    pub(super) fn lacks_attribute(&self, missing: Name) -> Violation {
        Violation {
            missing: Some(format!("@{missing}")),
            ..self.whole(message!("{} needs the attribute {}", self.name(), missing))
        }
    }

    pub(super) fn unexpected_text(&self, text: &str) -> Violation {
        let rule =
            if self.schema.automaton(self.typed.type_id).is_empty() { "must be empty" } else { "holds only elements" };
        let shown = Some(text.trim_ascii()).filter(|trimmed| !trimmed.is_empty()).unwrap_or(text);
        let is_stray = |&member: &NodeId| self.tree.kind(member) == NodeKind::Text && !self.tree.is_white_space(member);
        Violation {
            node: self.tree.members(self.node).find(is_stray).unwrap_or(self.node),
            value: Some(shown.to_owned()),
            ..self.whole(message!("unexpected text {} in {}, which {}", Message::value(shown), self.name(), rule))
        }
    }

    pub(super) fn abstract_element(&self) -> Violation {
        let model = &self.schema.model;
        let substitutes = self.typed.element.into_iter().flat_map(|id| model.stand_ins(id));
        let advice = labelled("expected in its place", listed(substitutes.map(|id| model[id].name.qualified())));
        self.whole(message!("{} is abstract{}", self.name(), advice))
    }

    pub(super) fn abstract_type(&self) -> Violation {
        let advice = labelled("allowed", listed(self.instance_types(self.schema.as_declared(self.typed))));
        self.whole(message!(
            "{} has an abstract type, so it needs an xsi:type that names a concrete one{}",
            self.name(),
            advice
        ))
    }

    pub(super) fn not_nillable(&self) -> Violation {
        self.whole(message!("{} cannot have xsi:nil: the XSD does not let it be nil", self.name()))
    }

    pub(super) fn nil_with_content(&self) -> Violation {
        self.whole(message!("{} has xsi:nil={}, so it must be empty", self.name(), Message::value("true")))
    }

    /// The first text that is not white space; or any, in an element that must be empty.
    pub(super) fn stray_text(&self) -> Option<&'a str> {
        let (tree, must_be_empty) = (self.tree, self.schema.automaton(self.typed.type_id).is_empty());
        let mut texts =
            tree.members(self.node).filter(|&member| tree.kind(member) == NodeKind::Text).map(|text| tree.text(text));
        let leading = must_be_empty.then(|| tree.leading_text(self.node)).filter(|text| !text.is_empty());
        leading.or_else(|| texts.find(|text| must_be_empty || !text.trim_ascii().is_empty()))
    }

    fn missing_attribute(&self, error: &Diagnostic) -> Option<Name> {
        let mut declared = self.schema.model[self.typed.type_id].attributes.iter().map(|attribute| attribute.name);
        declared.find(|&name| error.message.contains(&format!("The attribute '{}'", braced(name))))
    }

    pub(super) fn unknown_attribute(&self, attribute: NodeId) -> Violation {
        let found = self.tree.name(attribute);
        let owner = &self.schema.model[self.typed.type_id];
        let declared = || owner.attributes.iter().map(|attribute| attribute.name);
        let advice = if let Some(meant) = declared().find(|name| name.local() == found.local()) {
            message!(": it is {}; expected it {}", in_namespace(found.namespace()), in_namespace(meant.namespace()))
        } else if owner.any_attribute.as_ref().is_some_and(|wildcard| wildcard.allows(found)) {
            message!(": it is not declared in the XSD; add its XSD with another --xsd")
        } else {
            Message::suggestion(found.local().as_str(), "allowed", declared().map(Name::qualified))
        };
        let wording = message!("unexpected attribute {} on {}{}", found, self.name(), advice);
        self.violation(attribute, Wording::whole(wording), None)
    }

    /// The names that `xsi:type` could have, where the element would otherwise be validated as `own`.
    fn instance_types(&self, own: Typed) -> impl Iterator<Item = &'static str> {
        let model = &self.schema.model;
        let declared = own.type_id;
        let derived = model
            .derived_types(declared)
            .filter(|&id| self.typed.element.is_none_or(|element| !model.blocks(element, id)));
        let types = std::iter::once(declared).chain(derived).map(|id| &model[id]);
        types.filter(|candidate| !candidate.is_abstract).filter_map(|candidate| Some(candidate.name?.qualified()))
    }

    pub(super) fn bad_instance_type(&self, attribute: NodeId, own: Typed) -> Violation {
        let written = self.tree.text(attribute);
        let local = written.rsplit(':').next().unwrap_or(written).trim_ascii();
        let reason = if self.schema.instance_type(self.tree, attribute).is_some() {
            let others = listed(self.instance_types(own).filter(|&other| other != local));
            message!(
                "which the XSD does not allow for {}{}",
                self.tree.name(self.node),
                labelled("it could be", others)
            )
        } else if self.instance_types(own).any(|known| known == local) {
            message!("but {} is in another namespace; check the prefix and its declaration", local)
        } else {
            message!("which is no type of the XSD{}", Message::suggestion(local, "allowed", self.instance_types(own)))
        };
        self.about(attribute, message!("is {}, {}", Message::value(written), reason))
    }
}

/// For a refusal of libxml2 that the model cannot explain.
pub(super) fn unfit_children(parent: Name) -> Message {
    message!("the children of {} do not come in an order or a number that the XSD allows", parent)
}

fn labelled(label: &str, list: String) -> String {
    if list.is_empty() { list } else { format!("; {label}: {list}") }
}
