//! A list of things that are much alike, such as findings, in a few dozen bytes each.
//!
//! The first item of each kind is kept whole, as the model of that kind. Every item is stored as what sets it apart from
//! its model, and is made anew whenever it is read.

use std::fmt;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

/// A block takes no item past this size, so that a long list never has to be moved as it grows.
const BLOCK_BYTES: usize = 60 << 10;

pub(crate) trait Pack: Clone {
    /// What it has in common with its model. It must cover all that [`Self::pack`] leaves out.
    fn kind(&self) -> impl Hash + Eq;
    fn pack(&self, model: &Self, out: &mut Packer<'_>);
    fn unpack(model: &Self, from: &mut Unpacker<'_>) -> Self;
}

#[derive(Clone)]
pub(crate) struct Packed<T> {
    models: Vec<T>,
    /// Indexes into `models`.
    by_kind: HashTable<usize>,
    blocks: Vec<Block>,
    items: Vec<Slot>,
}

#[derive(Clone, Default)]
struct Block {
    /// Its items count their models from this one.
    first_model: usize,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Slot {
    block: u32,
    start: u32,
}

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self { models: Vec::new(), by_kind: HashTable::new(), blocks: Vec::new(), items: Vec::new() }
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

    /// The old item's bytes are not used again.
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
        let block = &self.blocks[block as usize];
        let mut from = Unpacker(&block.bytes[start as usize..]);
        (&self.models[block.first_model + from.take::<usize>()], from)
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

    /// `keeps` gets each item's index.
    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(&Self, usize) -> bool) {
        self.items = (0..self.len()).filter(|&index| keeps(self, index)).map(|index| self.items[index]).collect();
    }

    /// Copies no item.
    pub(crate) fn append(&mut self, mut other: Self) {
        if other.is_empty() {
            return;
        }
        if self.is_empty() {
            *self = other;
            return;
        }
        let first_block = self.blocks.len() as u32;
        self.items.extend(other.items.iter().map(|&slot| Slot { block: first_block + slot.block, ..slot }));
        other.blocks.iter_mut().for_each(|block| block.first_model += self.models.len());
        self.models.append(&mut other.models);
        other.blocks.into_iter().for_each(|block| self.add_block(block));
    }

    /// `key` gets each item's index. Equal items keep their order.
    pub(crate) fn sort_by_key<Group: Ord, K: Ord>(&mut self, key: impl Fn(&Self, usize) -> (Group, K)) {
        if !(0..self.len()).map(|index| key(self, index)).is_sorted() {
            let mut keyed: Vec<_> = (0..self.len()).map(|index| (key(self, index), self.items[index])).collect();
            // Groups are few, and each is mostly in order already. Once they are apart, the sort can tell.
            keyed.sort_by(|((a, _), _), ((b, _), _)| a.cmp(b));
            keyed.sort_by(|(a, _), (b, _)| a.cmp(b));
            self.items.iter_mut().zip(keyed).for_each(|(item, (_, slot))| *item = slot);
        }
    }

    fn add_block(&mut self, block: Block) {
        self.blocks.last_mut().into_iter().for_each(|full| full.bytes.shrink_to_fit());
        self.blocks.push(block);
    }

    fn store(&mut self, item: &T) -> Slot {
        if self.blocks.last().is_none_or(|last| last.first_model > 0 || last.bytes.len() > BLOCK_BYTES) {
            self.add_block(Block::default());
        }
        let (model, block) = (self.model_of(item), self.blocks.len() - 1);
        let bytes = &mut self.blocks[block].bytes;
        let slot = Slot { block: block as u32, start: bytes.len() as u32 };
        let mut out = Packer(bytes);
        out.put(model);
        item.pack(&self.models[model], &mut out);
        slot
    }

    fn model_of(&mut self, item: &T) -> usize {
        let Self { models, by_kind, .. } = self;
        let (hasher, kind) = (FixedState::default(), item.kind());
        let entry = by_kind.entry(
            hasher.hash_one(&kind),
            |&model| models[model].kind() == item.kind(),
            |&model| hasher.hash_one(models[model].kind()),
        );
        let model = *entry.or_insert(models.len()).get();
        models.extend((model == models.len()).then(|| item.clone()));
        model
    }
}

impl<T: Pack> Extend<T> for Packed<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(&item));
    }
}

impl<T: Pack> FromIterator<T> for Packed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut packed = Self::default();
        packed.extend(items);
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

/// A text, as how many bytes it takes from the start and from the end of another, and what stands between them.
type Difference<'a> = (usize, usize, &'a str);

pub(crate) struct Packer<'a>(&'a mut Vec<u8>);

impl Packer<'_> {
    #[inline]
    pub(crate) fn put(&mut self, value: impl Serialize) {
        // Numbers and texts cannot fail to be written.
        *self.0 = postcard::to_extend(&value, std::mem::take(self.0)).unwrap_or_default();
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
    let (own, other) = (text.as_bytes(), model.as_bytes());
    let start = text.floor_char_boundary(own.iter().zip(other).take_while(|(a, b)| a == b).count());
    let same_end = own[start..].iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    let end = text.ceil_char_boundary(text.len() - same_end);
    (start, text.len() - end, &text[start..end])
}

/// Its calls must mirror those of the [`Packer`].
pub(crate) struct Unpacker<'a>(&'a [u8]);

impl<'a> Unpacker<'a> {
    #[inline]
    pub(crate) fn take<V: Deserialize<'a> + Default>(&mut self) -> V {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).unwrap_or_default();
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
        let mut random = fastrand::Rng::with_seed(5);
        // Some of these share their first byte, and some their last.
        let letters = ['a', 'b', 'é', 'è', 'ĩ', '€', '₭'];
        let item = |random: &mut fastrand::Rng| {
            let length = if random.u8(..) == 0 { 40_000 } else { random.usize(..6) };
            (random.u8(..40), (0..length).map(|_| letters[random.usize(..letters.len())]).collect::<String>())
        };
        let (mut packed, mut plain) = (Packed::default(), Vec::new());
        for _ in 0..3000 {
            let new = item(&mut random);
            match random.u8(..20) {
                0 => {
                    let more: Vec<_> = (0..random.usize(..4)).map(|_| item(&mut random)).collect();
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
