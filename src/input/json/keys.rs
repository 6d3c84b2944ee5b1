//! Gives each key of a JSON file its element name, and notices a key that one object has twice.
//!
//! Objects in the same place may spell a key differently, as `id` and `ID`. They all get the name of the first spelling.

use hashbrown::HashMap;
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use crate::libxml::MOST_NAMES;
use crate::model::{Name, is_forbidden};
use crate::xpath::{is_name_char, is_ncname};

/// A key that stands under more keys than this is compared with its other spellings only under these.
const MOST_PARENTS: usize = 8;

/// The position of a key among those of its file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyId(usize);

pub(super) struct Key {
    pub name: Name,
    /// The key itself, if that is no XML name.
    pub original: Option<String>,
    /// The depth of the innermost open object that has this key, or 0.
    depth: usize,
    /// The first key that differs from it only in case, outer spaces or Unicode form.
    twin: Option<KeyId>,
    /// The first few keys under which it stands.
    parents: SmallVec<[KeyId; MOST_PARENTS]>,
}

#[derive(Default)]
pub(super) struct Keys {
    ids: HashMap<Box<str>, KeyId>,
    by_folded: HashMap<String, KeyId>,
    keys: Vec<Key>,
    /// The keys of the open objects, each with the depth that it had before.
    in_use: Vec<(KeyId, usize)>,
}

impl Keys {
    /// None if the file has too many different keys.
    #[inline]
    pub(super) fn id_of(&mut self, key: &str) -> Option<KeyId> {
        self.ids.get(key).copied().or_else(|| self.add(key))
    }

    #[cold]
    fn add(&mut self, key: &str) -> Option<KeyId> {
        if self.keys.len() == MOST_NAMES {
            return None;
        }
        let mut name = key.replace(|letter| !is_name_char(letter) || letter == ':', "_");
        if !is_ncname(&name) {
            name.insert(0, '_');
        }
        let original = (name != key).then(|| key.replace(is_forbidden, "\u{FFFD}"));
        let id = KeyId(self.keys.len());
        let first = *self.by_folded.entry(key.trim().nfc().collect::<String>().to_lowercase()).or_insert(id);
        let twin = (first != id).then_some(first);
        self.keys.push(Key { name: Name::of_data("", "", &name), original, depth: 0, twin, parents: SmallVec::new() });
        self.ids.insert(key.into(), id);
        Some(id)
    }

    /// The spelling that stands for `id` in the open object at `depth`, which lies under `parent`. An object that has
    /// two spellings means two keys.
    #[inline]
    pub(super) fn usual(&mut self, id: KeyId, parent: KeyId, depth: usize) -> KeyId {
        let own = &self.keys[id.0];
        if own.parents.contains(&parent) {
            return id;
        }
        let is_usual = |twin: &KeyId| self.keys[twin.0].parents.contains(&parent) && self.keys[twin.0].depth != depth;
        if let Some(twin) = own.twin.filter(is_usual) {
            return twin;
        }
        if own.parents.len() < MOST_PARENTS {
            self.keys[id.0].parents.push(parent);
        }
        id
    }

    #[inline]
    pub(super) fn get(&self, id: KeyId) -> &Key {
        &self.keys[id.0]
    }

    /// Notes that the open object at `depth` has this key. Returns false if it has it already.
    #[inline]
    pub(super) fn claim(&mut self, id: KeyId, depth: usize) -> bool {
        let before = std::mem::replace(&mut self.keys[id.0].depth, depth);
        self.in_use.push((id, before));
        before != depth
    }

    /// Forgets the last `count` keys that were claimed, since their object has ended.
    #[inline]
    pub(super) fn release(&mut self, count: usize) {
        for (id, before) in self.in_use.drain(self.in_use.len() - count..) {
            self.keys[id.0].depth = before;
        }
    }
}
