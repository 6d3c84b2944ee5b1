//! A list of similar items, such as findings, that takes a few dozen bytes for each.
//!
//! The first item of each kind is kept whole, as the model of that kind. Every item is stored as its difference from
//! its model, and is rebuilt whenever it is read. The differences are stored in blocks, which go to disk past the run's
//! memory limit. Only eight bytes for each item always stay in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fmt;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::spill::Block;

/// A block takes no item past this size.
const BLOCK_BYTES: usize = 60 << 10;
/// Fewer bytes are not worth a block of their own.
const LEAST_BLOCK_BYTES: usize = 1 << 10;
/// A list with at most this many items per model is repacked when it is appended, so that its models can be dropped.
const FEW_ITEMS_PER_MODEL: usize = 4;
/// A sort holds the keys of this many items at a time.
const SORTED_AT_ONCE: usize = if cfg!(test) { 500 } else { 50_000 };

pub(crate) trait Pack: Clone {
    /// Items of equal kind share a model. The kind must include every field that [`Self::pack`] does not store.
    fn kind(&self) -> impl Hash + Eq;
    fn pack(&self, model: &Self, out: &mut Packer<'_>);
    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self;
}

#[derive(Clone)]
pub(crate) struct Packed<T> {
    models: Vec<T>,
    /// Indexes into `models`.
    by_kind: HashTable<usize>,
    blocks: Vec<Stored>,
    /// The block that is still being filled. Its model indexes start at 0.
    open: Vec<u8>,
    items: Vec<Slot>,
}

#[derive(Clone)]
struct Stored {
    /// The offset to add to the model indexes in this block.
    first_model: usize,
    bytes: Block<[u8]>,
}

#[derive(Clone, Copy)]
struct Slot {
    block: u32,
    start: u32,
}

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self { models: Vec::new(), by_kind: HashTable::new(), blocks: Vec::new(), open: Vec::new(), items: Vec::new() }
    }
}

impl<T: Pack> Packed<T> {
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn push(&mut self, item: &T) {
        let slot = self.store(item);
        self.items.push(slot);
    }

    /// Replaces an item. The space of the old one is not reclaimed.
    pub(crate) fn replace(&mut self, index: usize, item: &T) {
        self.items[index] = self.store(item);
    }

    pub(crate) fn edit(&mut self, index: usize, change: impl FnOnce(&mut T)) {
        let mut item = self.get(index);
        change(&mut item);
        self.replace(index, &item);
    }

    pub(crate) fn get(&self, index: usize) -> T {
        let (model, mut from) = self.open(index);
        T::unpack(model, &mut from)
    }

    /// An item's model and bytes, to read only its first parts.
    pub(crate) fn open(&self, index: usize) -> (&T, Unpacker<'_>) {
        let Slot { block, start } = self.items[index];
        let (first_model, bytes) = match self.blocks.get(block as usize) {
            Some(stored) => (stored.first_model, &stored.bytes[..]),
            None => (0, &self.open[..]),
        };
        let mut from = Unpacker(&bytes[start as usize..]);
        (&self.models[first_model + from.take::<usize>()], from)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = T> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn edited(&self, mut change: impl FnMut(&mut T)) -> Self {
        let changed = |mut item| {
            change(&mut item);
            item
        };
        self.iter().map(changed).collect()
    }

    /// Keeps the items for whose index `keeps` returns true.
    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(&Self, usize) -> bool) {
        self.items = (0..self.len()).filter(|&index| keeps(self, index)).map(|index| self.items[index]).collect();
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        if other.len() <= other.models.len() * FEW_ITEMS_PER_MODEL {
            self.extend(other.iter());
            return;
        }
        self.close_block();
        other.close_block();
        let first_block = self.blocks.len() as u32;
        let first_model = self.models.len();
        self.items.extend(other.items.iter().map(|&slot| Slot { block: first_block + slot.block, ..slot }));
        self.models.append(&mut other.models);
        let moved = |stored: Stored| Stored { first_model: first_model + stored.first_model, ..stored };
        self.blocks.extend(other.blocks.into_iter().map(moved));
    }

    /// A stable sort by the key that `key` gives for each index.
    ///
    /// The keys of all items would take several times the memory of the list. So it sorts short runs, and merges them.
    pub(crate) fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&Self, usize) -> K) {
        if (0..self.len()).map(|index| key(self, index)).is_sorted() {
            return;
        }
        let keyed = |&index: &u32| (key(self, index as usize), index);
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        for run in order.chunks_mut(SORTED_AT_ONCE) {
            let mut sorted: Vec<_> = run.iter().map(keyed).collect();
            sorted.sort();
            for (place, (_, index)) in run.iter_mut().zip(sorted) {
                *place = index;
            }
        }
        let mut runs: Vec<_> = order.chunks(SORTED_AT_ONCE).map(|run| run.iter().map(keyed)).collect();
        let mut heads: BinaryHeap<_> = runs.iter_mut().filter_map(Iterator::next).map(Reverse).collect();
        let mut items = Vec::with_capacity(self.len());
        while let Some(mut least) = heads.peek_mut() {
            let index = least.0.1 as usize;
            items.push(self.items[index]);
            match runs[index / SORTED_AT_ONCE].next() {
                Some(next) => *least = Reverse(next),
                None => _ = PeekMut::pop(least),
            }
        }
        self.items = items;
    }

    /// Lets the last items spill too. Call it on a complete list, since thousands of them may be kept at once.
    pub(crate) fn finish(&mut self) {
        if self.open.len() > LEAST_BLOCK_BYTES {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        let open = std::mem::take(&mut self.open);
        if !open.is_empty() {
            self.blocks.push(Stored { first_model: 0, bytes: Block::new(&open[..]) });
        }
    }

    fn store(&mut self, item: &T) -> Slot {
        if self.open.len() > BLOCK_BYTES {
            self.close_block();
        }
        let model = self.model_of(item);
        let slot = Slot { block: self.blocks.len() as u32, start: self.open.len() as u32 };
        let mut out = Packer(&mut self.open);
        out.put(model);
        item.pack(&self.models[model], &mut out);
        slot
    }

    fn model_of(&mut self, item: &T) -> usize {
        let Self { models, by_kind, .. } = self;
        let hasher = FixedState::default();
        let kind = item.kind();
        let entry = by_kind.entry(
            hasher.hash_one(&kind),
            |&model| models[model].kind() == item.kind(),
            |&model| hasher.hash_one(models[model].kind()),
        );
        let model = *entry.or_insert(models.len()).get();
        if model == models.len() {
            models.push(item.clone());
        }
        model
    }
}

impl<T: Pack> Extend<T> for Packed<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.push(&item);
        }
    }
}

impl<T: Pack> FromIterator<T> for Packed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut packed = Self::default();
        packed.extend(items);
        packed.finish();
        packed
    }
}

impl<T: Pack + PartialEq> PartialEq for Packed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Pack + Eq> Eq for Packed<T> {}

impl<T: Pack + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}

impl Pack for String {
    fn kind(&self) -> impl Hash + Eq {}

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.text(self, model);
    }

    fn unpack(model: &Self, from: &mut Unpacker<'_>) -> Self {
        from.text(model)
    }
}

/// A text as its difference from a model: the lengths of their common prefix and suffix, and the text in between.
type Difference<'a> = (usize, usize, &'a str);

pub(crate) struct Packer<'a>(&'a mut Vec<u8>);

impl Packer<'_> {
    #[inline]
    pub(crate) fn put(&mut self, value: impl Serialize) {
        *self.0 = postcard::to_extend(&value, std::mem::take(self.0)).expect("numbers and texts always serialize");
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.put(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub(crate) fn text(&mut self, text: &str, model: &str) {
        self.put(difference(text, model));
    }

    pub(crate) fn optional(&mut self, text: &Option<String>, model: &Option<String>) {
        self.put(text.as_deref().map(|text| difference(text, model.as_deref().unwrap_or_default())));
    }
}

fn difference<'a>(text: &'a str, model: &str) -> Difference<'a> {
    if text == model {
        return (text.len(), 0, "");
    }
    let bytes = text.as_bytes();
    let other = model.as_bytes();
    let start = text.floor_char_boundary(bytes.iter().zip(other).take_while(|(a, b)| a == b).count());
    let same_end = bytes[start..].iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    let end = text.ceil_char_boundary(text.len() - same_end);
    (start, text.len() - end, &text[start..end])
}

/// Reads a packed item. The calls must be in the same order as those to the [`Packer`].
pub(crate) struct Unpacker<'a>(&'a [u8]);

impl<'a> Unpacker<'a> {
    #[inline]
    pub(crate) fn take<V: Deserialize<'a>>(&mut self) -> V {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).expect("an item is unpacked as it was packed");
        value
    }

    pub(crate) fn text(&mut self, model: &str) -> String {
        restored(self.take(), model)
    }

    pub(crate) fn optional(&mut self, model: &Option<String>) -> Option<String> {
        Some(restored(self.take::<Option<_>>()?, model.as_deref().unwrap_or_default()))
    }
}

fn restored((start, end, middle): Difference<'_>, model: &str) -> String {
    [&model[..start], middle, &model[model.len() - end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spill::Budget;

    impl Pack for (u8, String) {
        fn kind(&self) -> impl Hash + Eq {
            self.0
        }

        fn pack(&self, model: &Self, out: &mut Packer<'_>) {
            out.text(&self.1, &model.1);
        }

        fn unpack(model: &Self, from: &mut Unpacker<'_>) -> Self {
            (model.0, from.text(&model.1))
        }
    }

    #[test]
    fn a_packed_list_does_what_a_plain_one_does() {
        let (mut random, _entered) = (fastrand::Rng::with_seed(5), Budget::of_bytes(100_000).enter());
        // Some of these share their first byte, and some their last.
        let letters = ['a', 'b', 'é', 'è', 'ĩ', '€', '₭'];
        let item = |random: &mut fastrand::Rng| {
            let length = if random.u8(..) == 0 { 40_000 } else { random.usize(..6) };
            (random.u8(..40), (0..length).map(|_| letters[random.usize(..letters.len())]).collect::<String>())
        };
        let (mut packed, mut plain) = (Packed::default(), Vec::new());
        for _ in 0..1000 {
            let new = item(&mut random);
            match random.u8(..20) {
                0 => {
                    let more: Vec<_> = (0..[0, 1, 3, 300][random.usize(..4)]).map(|_| item(&mut random)).collect();
                    packed.append(more.iter().cloned().collect());
                    plain.extend(more);
                }
                1 if !plain.is_empty() => {
                    let index = random.usize(..plain.len());
                    packed.replace(index, &new);
                    plain[index] = new;
                }
                _ => {
                    packed.push(&new);
                    plain.push(new);
                }
            }
        }
        assert!(packed.iter().eq(plain.iter().cloned()));
        packed.sort_by_key(|packed, index| (packed.open(index).0.0, packed.get(index).1.len()));
        plain.sort_by_key(|(kind, text)| (*kind, text.len()));
        assert!(packed.iter().eq(plain));
    }
}
