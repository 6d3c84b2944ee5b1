//! A sequence that many evaluations read, with the sets and indexes by which it is searched.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hashbrown::{HashMap, HashSet};
use rust_decimal::Decimal;
use smallvec::SmallVec;

use super::Item;
use super::index::Index;
use super::value::{Class, Comparison, Relation, Semantics, ValueKey};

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
    /// The items are distinct nodes in document order.
    pub is_node_set: bool,
    searches: OnceLock<Box<Mutex<Searches>>>,
}

impl Values {
    pub(super) fn new<'a>(items: impl Iterator<Item = Item<'a>>) -> Self {
        let items: Vec<_> = items.map(Item::into_owned).collect();
        let only_numbers = items.iter().all(|item| matches!(item, Item::Number(_)));
        let is_node_set = items.first().is_none_or(|first| first.as_node().is_some())
            && items.is_sorted_by(|a, b| a.as_node() < b.as_node());
        Self {
            items,
            only_numbers,
            texts: OnceLock::new(),
            numbers: OnceLock::new(),
            spellings: OnceLock::new(),
            is_node_set,
            searches: OnceLock::new(),
        }
    }

    fn searches(&self) -> MutexGuard<'_, Searches> {
        self.searches.get_or_init(Box::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The index of this name. It is built the second time that it is asked for.
    pub(super) fn index(&self, name: IndexName, build: impl FnOnce() -> Option<Index>) -> Option<Arc<Index>> {
        let mut searches = self.searches();
        match searches.indexes.get(&name) {
            Some(IndexState::Built(index)) => index.clone(),
            None => {
                searches.indexes.insert(name, IndexState::SearchedOnce);
                None
            }
            Some(IndexState::SearchedOnce) => {
                // Evaluating the keys may search this sequence again. Until the index is there, that is done plainly.
                searches.indexes.insert(name.clone(), IndexState::Built(None));
                drop(searches);
                let index = build().map(Arc::new);
                self.searches().indexes.insert(name, IndexState::Built(index.clone()));
                index
            }
        }
    }

    pub(super) fn result(&self, name: ResultName) -> Option<Vec<Item<'static>>> {
        self.searches().results.get(&name).cloned()
    }

    pub(super) fn keep_result(&self, name: ResultName, items: &[Item<'_>]) {
        self.searches().results.insert(name, items.iter().cloned().map(Item::into_owned).collect());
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

/// Tells the indexes of one sequence apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct IndexName {
    /// The id of the expression that searches.
    pub search: u64,
    /// Its caller has added a condition, such as the comparison that the expression is a side of.
    pub has_goal: bool,
    pub alternative: usize,
    /// The class of the values that each condition wants, since that decides how the keys are read.
    pub classes: SmallVec<[Option<Class>; 4]>,
}

/// The id of a call, and the address of the index and the number of the group that its argument found.
type ResultName = (u64, usize, u32);

#[derive(Debug)]
enum IndexState {
    /// A single search costs less without an index.
    SearchedOnce,
    Built(Option<Arc<Index>>),
}

#[derive(Debug, Default)]
struct Searches {
    indexes: HashMap<IndexName, IndexState>,
    results: HashMap<ResultName, Vec<Item<'static>>>,
}
