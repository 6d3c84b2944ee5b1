//! Matches the value of an attribute or an element against `data`, `value`, `list` and `text` patterns.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::derivatives::{Derivatives, Operation};
use crate::model::{KeyRole, NodeId, Symbol, Tree, XML_NAMESPACE};
use crate::validate::datatypes::{CompiledType, Values};
use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::patterns::{Kinds, NOT_ALLOWED, Pattern, PatternId, Reach, TEXT, deeper};

/// A value, with the node that gives its prefixes their namespaces.
#[derive(Clone, Copy)]
pub(super) struct Value<'t> {
    pub text: &'t str,
    pub tree: &'t Tree,
    pub node: NodeId,
}

impl<'t> Value<'t> {
    pub(super) fn of(tree: &'t Tree, node: NodeId) -> Self {
        Self { text: tree.text(node), tree, node }
    }

    pub(super) fn namespace_of(self, prefix: &str) -> Option<Symbol> {
        match prefix {
            "xml" => Some(Symbol::new(XML_NAMESPACE)),
            _ => self.tree.namespace_of(self.node, prefix).or(prefix.is_empty().then_some(Symbol::EMPTY)),
        }
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.text.split_ascii_whitespace().map(move |text| Self { text, ..self })
    }
}

/// What a value has done to a state.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub after: PatternId,
    /// Whether the value is an ID or refers to some, by all the patterns that match it.
    pub role: Option<KeyRole>,
}

/// The leaves that can match a value in one state. A list of codes may have thousands, so these are looked up.
struct Options {
    literals: PatternId,
    literal_types: Vec<usize>,
    others: Vec<(PatternId, Option<KeyRole>)>,
}

/// For one value, whether each `except` takes it. Exceptions can share their own exceptions many times over.
type Exceptions = HashMap<PatternId, bool>;

#[derive(Default)]
pub(super) struct ValueMatcher {
    pub values: Values,
    compiled: Vec<Option<CompiledType>>,
    options: HashMap<PatternId, Arc<Options>>,
    canonical: String,
}

impl ValueMatcher {
    pub(super) fn forget_states(&mut self) {
        self.options.clear();
    }

    /// Takes the whole content of an attribute or an element, where white space may also count as nothing.
    #[inline]
    pub(super) fn take_whole(&mut self, derivatives: &mut Derivatives, state: PatternId, value: Value<'_>) -> Taken {
        if state == TEXT {
            return Taken { after: TEXT, role: None };
        }
        let taken = self.take(derivatives, state, value);
        if !value.text.trim_ascii().is_empty() {
            return taken;
        }
        Taken { after: derivatives.patterns.choice([taken.after, state]), role: None }
    }

    pub(super) fn take(&mut self, derivatives: &mut Derivatives, state: PatternId, value: Value<'_>) -> Taken {
        derivatives.count_node();
        self.take_with(derivatives, state, value, &mut Exceptions::new())
    }

    fn take_with(
        &mut self,
        derivatives: &mut Derivatives,
        state: PatternId,
        value: Value<'_>,
        exceptions: &mut Exceptions,
    ) -> Taken {
        let options =
            Arc::clone(self.options.entry(state).or_insert_with(|| Arc::new(Options::of(derivatives, state))));
        let mut matched = SmallVec::<[(PatternId, Option<KeyRole>); 2]>::new();
        for &datatype in &options.literal_types {
            if let Some(literal) = self.literal(&derivatives.model, datatype, value)
                && derivatives.patterns.is_among(literal, options.literals)
            {
                matched.push((literal, derivatives.model.datatypes[datatype].role));
            }
        }
        for &(leaf, role) in &options.others {
            if self.matches(derivatives, leaf, value, exceptions) {
                matched.push((leaf, role));
            }
        }
        let leaves = derivatives.patterns.choice(matched.iter().map(|&(leaf, _)| leaf));
        let role = common_role(matched.iter().map(|&(_, role)| role));
        Taken { after: derivatives.apply(Operation::Take(leaves), state), role }
    }

    fn matches(
        &mut self,
        derivatives: &mut Derivatives,
        leaf: PatternId,
        value: Value<'_>,
        exceptions: &mut Exceptions,
    ) -> bool {
        match *derivatives.patterns.get(leaf) {
            Pattern::Data { datatype, .. } if !self.is_of_type(&derivatives.model, datatype, value) => false,
            Pattern::Data { except: NOT_ALLOWED, .. } | Pattern::Text => true,
            Pattern::Data { except, .. } => {
                let is_excepted = exceptions.get(&except).copied().unwrap_or_else(|| {
                    deeper(|| self.take_with(derivatives, except, value, exceptions)).after != NOT_ALLOWED
                });
                exceptions.insert(except, is_excepted);
                !is_excepted
            }
            Pattern::List(items) => {
                let rest = value.items().fold(items, |state, item| self.take(derivatives, state, item).after);
                derivatives.patterns.is_nullable(rest)
            }
            _ => false,
        }
    }

    #[inline]
    fn is_of_type(&mut self, model: &Model, datatype: usize, value: Value<'_>) -> bool {
        if self.compiled.is_empty() {
            self.compiled.resize_with(model.datatypes.len(), || None);
        }
        let simple = &model.datatypes[datatype].simple;
        let compiled = self.compiled[datatype].get_or_insert_with(|| CompiledType::new(simple));
        compiled.surely_accepts(value.text, &mut self.values)
            || self.values.value_error(simple, None, value.text, &|prefix| value.namespace_of(prefix)).is_none()
    }

    /// The `value` pattern of this datatype that equals the value.
    fn literal(&mut self, model: &Model, datatype: usize, value: Value<'_>) -> Option<PatternId> {
        if !self.is_of_type(model, datatype, value) {
            return None;
        }
        self.canonical.clear();
        let simple = &model.datatypes[datatype].simple;
        self.values.push_canonical(simple, value.text, &|prefix| value.namespace_of(prefix), &mut self.canonical);
        model.values[datatype].get(&self.canonical).copied()
    }
}

impl Options {
    fn of(derivatives: &mut Derivatives, state: PatternId) -> Self {
        let Derivatives { model, patterns, .. } = derivatives;
        let role_of = |leaf| model.datatype_of(leaf).and_then(|datatype| datatype.role);
        let mut literals = Vec::new();
        let mut options = Self { literals: NOT_ALLOWED, literal_types: Vec::new(), others: Vec::new() };
        for leaf in patterns.leaves(state, Kinds::VALUES | Kinds::TEXT, Reach::First) {
            match *patterns.get(leaf) {
                Pattern::Value { literal } => {
                    literals.push(leaf);
                    options.literal_types.push(model.literals[literal].datatype);
                }
                Pattern::List(items) => {
                    let roles = patterns.leaves(items, Kinds::DATA, Reach::All).into_iter().map(role_of);
                    options.others.push((leaf, common_role(roles)));
                }
                _ => options.others.push((leaf, role_of(leaf))),
            }
        }
        options.literal_types.sort_unstable();
        options.literal_types.dedup();
        Self { literals: patterns.choice(literals), ..options }
    }
}

pub(super) fn common_role(roles: impl Iterator<Item = Option<KeyRole>>) -> Option<KeyRole> {
    roles.reduce(|one, other| if one == other { one } else { None })?
}
