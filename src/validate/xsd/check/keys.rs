//! Keys, uniques and keyrefs, in linear time.
//!
//! A constraint whose scope lies inside the subtree is decided here. One whose scope is a stub spans batches, so its
//! values go to the engine.

use std::ops::Range;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::subject::Subject;
use super::types::Types;
use crate::model::message::message;
use crate::model::{
    FIELD_SEPARATOR, KeyMismatch, KeyOwners, KeyRole, KeyUse, NodeId, OutOfReach, ValidationResults, Violation, Wording,
};
use crate::validate::datatypes::{Literal, Simple, Values};
use crate::validate::xsd::model::{Category, Identity, Selection};
use crate::validate::xsd::schema::namespace_at;

/// One worker's buffers.
#[derive(Default)]
pub(super) struct Keys {
    /// The elements around the current one that have constraints, outermost first.
    scopes: Vec<(NodeId, Range<u32>)>,
    local: Vec<LocalUse>,
    text: String,
    /// The fields of the latest key as they are written, if it has several or its value is a default.
    fields: String,
}

/// A use whose scope is inside the subtree. Its value is in [`Keys::text`].
struct LocalUse {
    key: KeyUse,
    /// The scope of the key that gave a target.
    source: NodeId,
}

/// A node that a field leads to. For an attribute that only has its default, it is the element.
struct Field<'a> {
    node: NodeId,
    text: &'a str,
    /// The default, when that is the value.
    literal: Option<&'a Literal>,
    /// `None` for an element with complex content.
    simple: Option<&'a Simple>,
    is_nillable: bool,
    is_nil: bool,
}

/// The subtree or the stub that is validated.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub top: Subject<'a>,
    pub typed: &'a Types,
    pub is_stub: bool,
}

impl Keys {
    /// Validates each element of the search that was walked. The violations from `first_violation` on are in order.
    #[inline]
    pub(super) fn check(
        &mut self,
        search: Search<'_>,
        first_violation: usize,
        values: &mut Values,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let Search { top, typed, .. } = search;
        let (model, tree) = (&top.schema.model, top.tree);
        if model.identities.is_empty() {
            return Ok(());
        }
        let scope = |node: NodeId| {
            Some((node, model.identities_of(typed.of(node)?.element))).filter(|(_, own)| !own.is_empty())
        };
        self.scopes.clear();
        self.scopes.extend(tree.ancestors(top.node).filter_map(scope));
        self.scopes.reverse();
        self.local.clear();
        self.text.clear();
        let earlier = first_violation..out.violations.len();
        let matters = |&node: &NodeId| {
            typed.of(node).is_some_and(|typed| {
                typed.element.is_none_or(|id| model[id].may_be_selected)
                    || !model.identities_of(typed.element).is_empty()
            })
        };
        for node in tree.subtree(top.node).take(typed.len()).filter(matters) {
            while self.scopes.pop_if(|(scope, _)| !tree.contains(*scope, node)).is_some() {}
            self.scopes.extend(scope(node));
            for depth in 0..self.scopes.len() {
                let (scope, constraints) = self.scopes[depth].clone();
                for constraint in constraints {
                    let identity = &model.identities[constraint as usize];
                    if !identity.selector.selects(tree, scope, node) {
                        continue;
                    }
                    let start = self.text.len();
                    self.fields.clear();
                    match search.spell(identity, node, values, [&mut self.text, &mut self.fields])? {
                        Ok(first_field) => self.enter(search, depth, constraint, (node, first_field), start, out),
                        Err(violation) => out.violations.extend(
                            violation
                                .filter(|violation| !is_known(search, violation, &out.violations[earlier.clone()]))
                                .map(|violation| *violation),
                        ),
                    }
                }
            }
        }
        if !self.local.is_empty() {
            self.decide(search, out)?;
        }
        out.violations[first_violation..].sort_by_key(|violation| violation.node);
        Ok(())
    }

    /// Files the value that begins at `start` in its own table, and in those of the keyrefs above that look for it.
    fn enter(
        &mut self,
        search: Search<'_>,
        depth: usize,
        constraint: u32,
        (selected, node): (NodeId, NodeId),
        start: usize,
        out: &mut ValidationResults,
    ) {
        let (identities, source) = (&search.top.schema.model.identities, self.scopes[depth].0);
        let own = &identities[constraint as usize];
        let role = if matches!(own.category, Category::Reference(_)) { KeyRole::Reference } else { KeyRole::Unique };
        let wants_target = |&(_, keyref): &(NodeId, u32)| {
            let Identity { category, table, .. } = identities[keyref as usize];
            category == Category::Reference(own.definition) && table == keyref
        };
        let above = self.scopes[..=depth]
            .iter()
            .flat_map(|(scope, constraints)| constraints.clone().map(|keyref| (*scope, keyref)));
        let role_in = |scope| if scope == source { KeyRole::Target } else { KeyRole::Inherited };
        let targets = above.filter(wants_target).map(|(scope, keyref)| (role_in(scope), scope, keyref, keyref));
        let mut is_kept = false;
        for (role, scope, constraint, table) in std::iter::once((role, source, constraint, own.table)).chain(targets) {
            let value = start..self.text.len();
            let selected = Some(if role == KeyRole::Inherited { source } else { selected });
            let key = KeyUse { node, selected, role, constraint, table, scope, value, fields: 0..0, message: None };
            if search.is_stub || scope < search.top.node || search.top.tree.stub(scope).is_some() {
                let (value, fields) = (out.store_key(&self.text[start..]), out.store_key(&self.fields));
                out.keys.push(KeyUse { value, fields, ..key });
            } else {
                self.local.push(LocalUse { key, source });
                is_kept = true;
            }
        }
        if !is_kept {
            self.text.truncate(start);
        }
    }

    fn decide(&self, search: Search<'_>, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        let slot = |key: &KeyUse| (key.scope, key.table, &self.text[key.value.clone()]);
        // The scope that gave each value. A value from two lower scopes, and not from the table's own, has none.
        let mut sources: HashMap<_, Option<NodeId>> = HashMap::with_capacity(self.local.len());
        for used in self.local.iter().filter(|used| used.key.role != KeyRole::Reference) {
            let (scope, source) = (used.key.scope, used.source);
            match sources.entry(slot(&used.key)) {
                Entry::Vacant(vacant) => _ = vacant.insert(Some(source)),
                Entry::Occupied(_) if used.key.role == KeyRole::Unique => {
                    out.violations.push(search.broken(used, KeyMismatch::Duplicate)?)
                }
                Entry::Occupied(known) if [Some(scope), Some(source)].contains(known.get()) => {}
                Entry::Occupied(mut known) => _ = known.insert((source == scope).then_some(scope)),
            }
        }
        for used in self.local.iter().filter(|used| used.key.role == KeyRole::Reference) {
            match sources.get(&slot(&used.key)) {
                Some(Some(_)) => {}
                Some(None) => out.violations.push(search.broken(used, KeyMismatch::Ambiguous)?),
                None => out.violations.push(search.broken(used, KeyMismatch::Dangling)?),
            }
        }
        Ok(())
    }
}

/// Whether a field is reported as missing already, because the content model needs it too.
fn is_known(search: Search<'_>, violation: &Violation, sorted: &[Violation]) -> bool {
    let inside = sorted[sorted.partition_point(|known| known.node < violation.node)..].iter();
    let mut missing = inside
        .take_while(|known| search.top.tree.contains(violation.node, known.node))
        .filter_map(|known| known.missing.as_deref());
    violation
        .missing
        .as_ref()
        .is_some_and(|field| missing.any(|known| field.split(['/', '|']).any(|step| step == known)))
}

impl<'a> Search<'a> {
    /// Adds the key of a selected element to `text`, and gives its first field; or says what is wrong, if anything is.
    /// Several fields, and a default, also go into `written`.
    fn spell(
        &self,
        identity: &Identity,
        selected: NodeId,
        values: &mut Values,
        [text, written]: [&mut String; 2],
    ) -> Result<Result<NodeId, Option<Box<Violation>>>, OutOfReach> {
        let (tree, is_key, key) = (self.top.tree, identity.category == Category::Key, &identity.name);
        let violation = |node, wording| Box::new(self.top.violation(node, Wording::whole(wording), None));
        let (mut first, mut is_whole) = (None, true);
        for selection in &identity.fields {
            let (owner, shown) = (tree.name(selected), &selection.shown);
            let violation = match &self.fields(selection, selected)?[..] {
                [] if is_key => {
                    let mut violation =
                        violation(selected, message!("{} needs {}, which is a field of the key {}", owner, shown, key));
                    violation.missing = shown.split('|').next().map(str::to_owned);
                    violation
                }
                [_, second, ..] => {
                    violation(second.node, message!("{} has more than one {}; {} allows only one", owner, shown, key))
                }
                [Field { node, simple: None, .. }] => violation(
                    *node,
                    message!("{} has no simple value, so it cannot be a field of {}", tree.name(*node), key),
                ),
                [Field { node, is_nillable: true, .. }] if is_key => violation(
                    *node,
                    message!("{} is nillable in the XSD, so it cannot be a field of the key {}", tree.name(*node), key),
                ),
                [Field { node, text: value, literal, simple: Some(simple), is_nil: false, .. }] => {
                    text.extend(first.map(|_| FIELD_SEPARATOR));
                    if identity.fields.len() > 1 || literal.is_some() {
                        written.extend(first.map(|_| FIELD_SEPARATOR));
                        written.push_str(value);
                    }
                    first.get_or_insert(*node);
                    let prefixes = |prefix: &str| {
                        literal
                            .map_or_else(|| namespace_at(tree, *node, prefix), |literal| literal.namespace_of(prefix))
                    };
                    values.push_canonical(simple, value, &prefixes, text);
                    continue;
                }
                _ => {
                    is_whole = false;
                    continue;
                }
            };
            return Ok(Err(Some(violation)));
        }
        Ok(first.filter(|_| is_whole).ok_or(None))
    }

    /// The nodes that a field leads to. Those that are not validated do not count.
    fn fields(&self, selection: &Selection, selected: NodeId) -> Result<SmallVec<[Field<'a>; 1]>, OutOfReach> {
        let Subject { schema, tree, .. } = self.top;
        let mut found: SmallVec<[Field<'a>; 1]> = SmallVec::new();
        for path in &selection.paths {
            for node in path.elements(tree, selected)? {
                // The children of a stub have not been walked.
                let typed = match self.typed.of(node) {
                    None if self.is_stub => schema.locate(tree, node)?.0.typed(),
                    known => known,
                };
                let Some(typed) = typed else { continue };
                let Some(test) = path.attribute else {
                    found.push(self.element_field(Subject { node, typed, ..self.top })?);
                    continue;
                };
                let field = |node, text, literal, simple| Field {
                    node,
                    text,
                    literal,
                    simple: Some(simple),
                    is_nillable: false,
                    is_nil: false,
                };
                for attribute in tree.attributes(node).filter(|&attribute| test.matches(tree.name(attribute))) {
                    let declared = schema.model.attribute(typed.type_id, tree.name(attribute));
                    found.extend(
                        declared.map(|declared| field(attribute, tree.text(attribute), None, &*declared.simple)),
                    );
                }
                let defaults = schema.model.defaults(tree, node, typed.type_id);
                for (declared, literal) in defaults.filter(|(declared, _)| test.matches(declared.name)) {
                    found.push(field(node, &*literal.text, Some(literal), &*declared.simple));
                }
            }
        }
        // Two paths may lead to one node.
        found.dedup_by_key(|field| (field.node, field.literal.map(std::ptr::from_ref)));
        Ok(found)
    }

    fn element_field(&self, subject: Subject<'a>) -> Result<Field<'a>, OutOfReach> {
        let Subject { schema, tree, node, typed } = subject;
        if tree.has_placeholders(node) {
            return Err(OutOfReach);
        }
        let literal = subject.preset().filter(|_| tree.text(node).is_empty()).map(|preset| &preset.literal);
        let is_nillable = typed.element.is_some_and(|id| schema.model[id].is_nillable);
        Ok(Field {
            node,
            text: literal.map_or(tree.text(node), |literal| &literal.text),
            literal,
            simple: schema.model[typed.type_id].simple.as_deref(),
            is_nillable,
            is_nil: is_nillable && schema.is_nil(tree, node),
        })
    }

    fn broken(&self, LocalUse { key, .. }: &LocalUse, mismatch: KeyMismatch) -> Result<Violation, OutOfReach> {
        let Subject { schema, tree, .. } = self.top;
        let (selected, owners) =
            key.selected.zip(KeyOwners::of(key, tree)).expect("`enter` gave it a selected element");
        let mut values = Vec::new();
        for selection in &schema.model.identities[key.constraint as usize].fields {
            values.extend(self.fields(selection, selected)?.iter().map(|field| field.text));
        }
        let wording = schema.constraints()[key.constraint as usize].wording_in_record(owners, &values, mismatch);
        let default = values.first().filter(|&&first| first != tree.text(key.node));
        Ok(Violation { value: default.map(|&value| value.to_owned()), ..self.top.violation(key.node, wording, None) })
    }
}
