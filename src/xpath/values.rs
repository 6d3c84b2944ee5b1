//! A sequence that many evaluations read, with the sets and indexes by which it is searched.

use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::{HashMap, HashSet};
use rust_decimal::Decimal;
use smallvec::SmallVec;

use super::Item;
use super::value::{Comparison, Relation, Semantics, ValueKey};

/// A shorter sequence is searched item by item.
const SHORT_SEQUENCE: usize = 8;

#[derive(Debug)]
pub(super) struct Values {
    pub items: Vec<Item<'static>>,
    only_numbers: bool,
    /// Each is made when first needed, and is `None` if an item does not fit it.
    texts: OnceLock<Option<HashSet<Box<str>>>>,
    numbers: OnceLock<Option<HashSet<Decimal>>>,
    /// The positions of the texts that spell each value.
    spellings: OnceLock<HashMap<ValueKey, SmallVec<[usize; 1]>>>,
    pub(super) indexes: Indexes,
}

impl Values {
    pub(super) fn new<'a>(items: impl Iterator<Item = Item<'a>>) -> Self {
        let items: Vec<_> = items.map(Item::into_owned).collect();
        let only_numbers = items.iter().all(|item| matches!(item, Item::Number(_)));
        let (texts, numbers, spellings, indexes) = Default::default();
        Self { items, only_numbers, texts, numbers, spellings, indexes }
    }

    /// Whether `item = self`, if a set can tell.
    pub(super) fn contains<'a>(&self, item: &Item<'a>, semantics: Semantics<'a>) -> Option<bool> {
        if self.items.len() < SHORT_SEQUENCE {
            return None;
        }
        let all_texts = || self.items.iter().map(|own| Some(semantics.textual(own).ok()??.into())).collect();
        let number = |item: &Item<'_>| semantics.number(item).ok()?.exact();
        let all_numbers = || self.items.iter().filter(|own| !semantics.is_blank(own)).map(number).collect();
        match (semantics.textual(item).ok()?, self.texts.get_or_init(all_texts)) {
            (Some(text), Some(texts)) => Some(texts.contains(text) || self.has_other_spelling(item, text, semantics)),
            // Untyped text is compared as a number only with a number.
            (Some(_), None) if !self.only_numbers => None,
            _ => Some(self.numbers.get_or_init(all_numbers).as_ref()?.contains(&number(item)?)),
        }
    }

    /// Whether one of its texts is the same value as `item`, whose `text` is not among them.
    fn has_other_spelling<'a>(&self, item: &Item<'a>, text: &str, semantics: Semantics<'a>) -> bool {
        let Some(key) = semantics.spelled_key(text) else { return false };
        let spellings = self.spellings.get_or_init(|| {
            let mut spellings = HashMap::<_, SmallVec<_>>::new();
            for (position, own) in self.items.iter().enumerate() {
                if let Some(key) = semantics.textual(own).ok().flatten().and_then(|text| semantics.spelled_key(text)) {
                    spellings.entry(key).or_default().push(position);
                }
            }
            spellings
        });
        let is_equal = |&position: &usize| {
            semantics.relates(item, Relation::Equal, &self.items[position], Comparison::General) == Ok(true)
        };
        spellings.get(&key).is_some_and(|positions| positions.iter().any(is_equal))
    }
}

/// The positions of the items that have each key.
pub(super) type Index = HashMap<Vec<u8>, SmallVec<[u32; 2]>>;

/// What the keys of an index are made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum By {
    /// The text or, outside the standard, the value that it may spell.
    Text,
    /// The nearest double, which equal numbers share.
    Number,
}

#[derive(Debug, Clone)]
pub(super) enum Indexed {
    /// One search costs less than an index.
    SearchedOnce,
    /// None if a key does not fit, or fails.
    Built(Option<Arc<Index>>),
}

/// Those of one sequence, by the address of the key's expression.
#[derive(Debug, Default)]
pub(super) struct Indexes(pub Mutex<HashMap<(usize, By), Indexed>>);
