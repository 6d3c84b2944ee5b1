//! Says what is wrong with a value, in the words that the types of XSD have.

use std::sync::{Arc, OnceLock};

use typed_arena::Arena;

use super::derivatives::Derivatives;
use super::values::{Value, ValueMatcher};
use crate::model::message::{Message, message};
use crate::model::wording::counted;
use crate::validate::datatypes::{Enumeration, Facet, Literal, Simple, ValueError, explain};
use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::patterns::{Kinds, NOT_ALLOWED, Pattern, PatternId, Reach};

/// The words that follow the name of an element or an attribute whose value this state does not take.
#[cold]
pub(super) fn bad_value(
    derivatives: &mut Derivatives,
    matcher: &mut ValueMatcher,
    state: PatternId,
    value: Value<'_>,
) -> Message {
    let (model, lists, any) = (Arc::clone(&derivatives.model), Arena::new(), Simple::any());
    let mut refusals = Refusals { model: &model, lists: &lists, any: &any, derivatives, matcher };
    let shown = if value.text.is_empty() { message!("empty") } else { Message::value(value.text) };
    match refusals.of(state, value) {
        Ok(why) => explain(value.text, Some(&why)),
        Err(reason) => message!("is {}{}", shown, reason),
    }
}

struct Refusals<'r, 'm> {
    model: &'m Model,
    /// The `value` patterns of a state are worded as an enumeration, which lives here.
    lists: &'m Arena<Facet>,
    any: &'m Simple,
    derivatives: &'r mut Derivatives,
    matcher: &'r mut ValueMatcher,
}

impl<'m> Refusals<'_, 'm> {
    /// Why no leaf takes the value. The error has the words for a reason that the types of XSD do not know.
    fn of(&mut self, state: PatternId, value: Value<'_>) -> Result<ValueError<'m>, Message> {
        let model = self.model;
        let mut literals: Vec<Literal> = Vec::new();
        let mut refusals = Vec::new();
        for leaf in self.derivatives.patterns.leaves(state, Kinds::VALUES, Reach::First) {
            match *model.patterns.get(leaf) {
                Pattern::Value { literal } => {
                    literals.push(Literal {
                        text: model.literals[literal].written.as_str().into(),
                        bindings: Box::new([]),
                    });
                }
                Pattern::Data { datatype, .. } => {
                    let simple = &model.datatypes[datatype].simple;
                    let why =
                        self.matcher.values.value_error(simple, None, value.text, &|prefix| value.namespace_of(prefix));
                    refusals.push(why.ok_or_else(|| message!(", which the schema excludes")));
                }
                Pattern::List(items) => refusals.push(self.of_list(items, value)),
                _ => {}
            }
        }
        if !literals.is_empty() {
            let list =
                self.lists.alloc(Facet::Enumeration(Arc::new(Enumeration { literals, canonical: OnceLock::new() })));
            refusals.insert(0, Ok(ValueError::Facet(list, self.any, 0)));
        }
        match refusals.len() {
            0 => Err(message!("; expected an empty value")),
            1 => refusals.remove(0),
            _ => refusals.into_iter().collect::<Result<_, _>>().map(ValueError::NoMember),
        }
    }

    fn of_list(&mut self, mut state: PatternId, value: Value<'_>) -> Result<ValueError<'m>, Message> {
        let found = || counted(value.items().count(), "item");
        for (position, item) in value.items().enumerate() {
            let after = self.matcher.take(self.derivatives, state, item).after;
            if !self.derivatives.patterns.kinds(state).has(Kinds::DATA) {
                return Err(message!(", which has {}; expected at most {}", found(), position));
            }
            if after == NOT_ALLOWED {
                return match self.of(state, item) {
                    Ok(why) => Ok(ValueError::Item(item.text.to_owned(), Box::new(why))),
                    Err(reason) => Err(message!(", with the item {}{}", Message::value(item.text), reason)),
                };
            }
            state = after;
        }
        Err(message!(", which has {}; expected more", found()))
    }
}
