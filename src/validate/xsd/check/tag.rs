//! Validates what belongs to one element alone: its start tag with the attributes, and its value.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::identifiers;
use super::subject::Subject;
use crate::libxml::{Context, Diagnostic, ErrorKind};
use crate::model::wording::nearest;
use crate::model::{NodeId, NodeKind, Symbol, ValidationResults, XML_NAMESPACE};
use crate::validate::datatypes::{Primitive, Simple, Traits, Values, Verdict};
use crate::validate::xsd::model::Preset;
use crate::validate::xsd::schema::namespace_at;

/// What became of a start tag. The element is open in any case.
pub(super) enum Start {
    /// Its content is next.
    Accepted,
    /// It is nil, and rightly so if it is empty.
    Nil,
    /// A violation was reported after which its content cannot be validated.
    Halted,
    /// libxml2 did not expect it in its parent, and skips the rest of that.
    Refused(Diagnostic),
}

/// The value as libxml2 must get it: 2.9 refuses white space around dates and integers.
#[inline]
fn normalised<'t>(simple: &Simple, text: &'t str) -> Cow<'t, str> {
    // An attachment is too large to copy for nothing.
    let is_attachment =
        simple.patterns.is_empty() && simple.builtin().is_some_and(|own| own.primitive == Primitive::Base64);
    if is_attachment { Cow::Borrowed(text) } else { simple.white_space.apply(text) }
}

impl Subject<'_> {
    #[inline]
    pub(super) fn start(&self, context: &mut Context<'_>, values: &mut Values, out: &mut ValidationResults) -> Start {
        let Self { schema, tree, node, typed } = *self;
        let own_type = &schema.model[typed.type_id];
        let mut has_prefixes = own_type.simple.as_ref().is_some_and(|simple| simple.traits.has(Traits::PREFIXED));
        let (mut verdicts, mut is_nil) = (SmallVec::<[(NodeId, Verdict); 2]>::new(), false);
        for attribute in tree.attributes(node) {
            let (name, text) = (tree.name(attribute), tree.text(attribute));
            if name.is(schema.xsi_type) || name.is(schema.xsi_nil) {
                has_prefixes |= name.is(schema.xsi_type);
                is_nil = typed.element.is_some() && schema.is_nil(tree, node);
                context.attribute(name, text.trim_ascii());
            } else if let Some(declared) = schema.model.attribute(typed.type_id, name) {
                let value = normalised(&declared.simple, text);
                has_prefixes |= declared.simple.traits.has(Traits::PREFIXED);
                match self.rule(values, attribute, (&declared.simple, declared.preset.as_ref()), &value, out) {
                    Verdict::Open => {}
                    verdict => verdicts.push((attribute, verdict)),
                }
                context.attribute(name, &value);
            } else {
                context.attribute(name, text);
            }
        }
        self.add_default_ids(values, out);
        if has_prefixes {
            self.bind_prefixes(context);
        }
        context.start(tree.name(node));
        if !context.errors().is_empty() || !verdicts.is_empty() {
            return self.report_start(std::mem::take(context.errors()), &verdicts, is_nil, values, out);
        }
        if is_nil { Start::Nil } else { Start::Accepted }
    }

    /// Adds the IDs and the references that the defaults of absent attributes give.
    #[inline]
    pub(super) fn add_default_ids(&self, values: &mut Values, out: &mut ValidationResults) {
        let Self { schema, tree, node, typed } = *self;
        for (declared, literal) in schema.model.defaults(tree, node, typed.type_id) {
            if declared.simple.traits.has(Traits::IDENTIFIER) {
                identifiers::add_uses(schema, tree, node, &declared.simple, &literal.text, values, out);
            }
        }
    }

    /// The short way for an element that is only a name and a value, as most are. It gives what is left to do, if anything.
    #[inline(always)]
    pub(super) fn validate_leaf(
        &self,
        simple: &Simple,
        context: &mut Context<'_>,
        values: &mut Values,
        out: &mut ValidationResults,
    ) -> Option<Start> {
        context.start(self.tree.name(self.node));
        if !context.errors().is_empty() {
            return Some(self.report_start(std::mem::take(context.errors()), &[], false, values, out));
        }
        self.end_with_value(simple, context, values, out);
        None
    }

    /// libxml2 learns of declarations only where a value needs them, so its open ancestors may be other ones.
    fn bind_prefixes(&self, context: &mut Context<'_>) {
        let around = std::iter::once(self.node).chain(self.tree.ancestors(self.node));
        around
            .flat_map(|node| self.tree.declarations(node))
            .for_each(|bound| context.bind(bound.prefix(), bound.namespace()));
        context.bind(Symbol::EMPTY, Symbol::EMPTY);
        context.bind(Symbol::new("xml"), Symbol::new(XML_NAMESPACE));
    }

    #[cold]
    fn report_start(
        &self,
        mut errors: Vec<Diagnostic>,
        verdicts: &[(NodeId, Verdict)],
        is_nil: bool,
        values: &mut Values,
        out: &mut ValidationResults,
    ) -> Start {
        if let Some(refusal) = errors.iter().position(|error| error.kind() == ErrorKind::Children) {
            return Start::Refused(errors.swap_remove(refusal));
        }
        let halts = |error: &&Diagnostic| match error.kind() {
            ErrorKind::AbstractElement | ErrorKind::AbstractType | ErrorKind::InstanceType => true,
            _ => self.attribute_of(error).is_some_and(|attribute| self.tree.name(attribute).is(self.schema.xsi_type)),
        };
        if let Some(error) = errors.iter().find(halts) {
            out.violations.push(self.violation_of(error));
            return Start::Halted;
        }
        let mut undeclared_names = Vec::new();
        for attribute in self.tree.attributes(self.node) {
            let name = self.tree.name(attribute);
            let error =
                errors.extract_if(.., |error| self.attribute_of(error) == Some(attribute)).reduce(|first, _| first);
            let verdict =
                verdicts.iter().find(|(ruled, _)| *ruled == attribute).map_or(Verdict::Open, |&(_, verdict)| verdict);
            match (self.schema.model.attribute(self.typed.type_id, name), &error) {
                (_, None) if verdict != Verdict::Bad => {}
                (Some(declared), _) if error.as_ref().is_none_or(|error| error.kind() == ErrorKind::Value) => {
                    let (declared, text) = ((&*declared.simple, declared.preset.as_ref()), self.tree.text(attribute));
                    out.violations.extend(
                        (verdict != Verdict::Good)
                            .then(|| self.bad_value(values, attribute, declared, text, error.as_ref())),
                    );
                }
                (_, error) => {
                    undeclared_names.push(name.local().as_str());
                    out.violations.extend(error.iter().map(|error| self.violation_of(error)));
                }
            }
        }
        // A misspelt attribute is one violation, not a second one for being missing.
        let is_misspelt = |missing: &str| {
            undeclared_names.iter().any(|undeclared_name| nearest(undeclared_name, [&missing[1..]]).is_some())
        };
        let violations = errors.iter().map(|error| self.violation_of(error));
        out.violations.extend(violations.filter(|violation| !violation.missing.as_deref().is_some_and(is_misspelt)));
        match errors.iter().any(|error| error.kind() == ErrorKind::NotNillable) {
            true if is_nil && !self.has_content() => Start::Halted,
            false if is_nil => Start::Nil,
            _ => Start::Accepted,
        }
    }

    pub(super) fn has_content(&self) -> bool {
        self.tree.members(self.node).any(|member| matches!(self.tree.kind(member), NodeKind::Element | NodeKind::Text))
    }

    /// Validates the text of an open element that has no child elements, and ends it.
    #[inline(always)]
    pub(super) fn end_with_value(
        &self,
        simple: &Simple,
        context: &mut Context<'_>,
        values: &mut Values,
        out: &mut ValidationResults,
    ) {
        let (written, preset) = (self.tree.text(self.node), self.preset());
        let text = preset.filter(|_| written.is_empty()).map_or(written, |preset| &preset.literal.text);
        let value = normalised(simple, text);
        let verdict = self.rule(values, self.node, (simple, preset.filter(|_| !written.is_empty())), &value, out);
        // White space alone is not nothing: it keeps a default from applying.
        context.text(if value.is_empty() || written.is_empty() { written } else { &value });
        let error = context.end();
        if verdict == Verdict::Bad || (verdict == Verdict::Open && error.is_some()) {
            out.violations.push(self.bad_value(values, self.node, (simple, preset), text, error.as_ref()));
        }
    }

    #[inline(always)]
    fn rule(
        &self,
        values: &mut Values,
        node: NodeId,
        (simple, preset): (&Simple, Option<&Preset>),
        value: &str,
        out: &mut ValidationResults,
    ) -> Verdict {
        if simple.traits.has(Traits::IDENTIFIER) {
            identifiers::add_uses(self.schema, self.tree, node, simple, value, values, out);
        }
        values.rule(simple, Preset::fixed(preset), value, &|prefix| namespace_at(self.tree, node, prefix))
    }
}
