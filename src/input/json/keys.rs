//! Gives each key of a JSON file its element name, and notices a key that one object has twice.

use hashbrown::HashMap;

use crate::libxml::MOST_NAMES;
use crate::model::{Name, is_forbidden};
use crate::xpath::{is_name_char, is_ncname};

/// The position of a key among those of its file.
#[derive(Clone, Copy)]
pub(super) struct KeyId(usize);

pub(super) struct Key {
    pub name: Name,
    /// The key itself, if that is no XML name.
    pub original: Option<String>,
    /// The depth of the innermost open object that has this key, or 0.
    depth: usize,
    /// The key that followed it the last time, if that one is an XML name.
    next: Option<KeyId>,
}

#[derive(Default)]
pub(super) struct Keys {
    ids: HashMap<Box<str>, KeyId>,
    keys: Vec<Key>,
    /// The keys of the open objects, each with the depth that it had before.
    in_use: Vec<(KeyId, usize)>,
    last: Option<KeyId>,
}

impl Keys {
    /// Most objects have their keys in one order. So if `is_next` takes the key that followed last time, the text need not
    /// be read and looked up.
    #[inline]
    pub(super) fn expected(&mut self, is_next: impl FnOnce(&str) -> bool) -> Option<KeyId> {
        let next = self.keys[self.last?.0].next.filter(|next| is_next(self.keys[next.0].name.qualified()))?;
        self.last = Some(next);
        Some(next)
    }

    /// None if the file has too many different keys.
    #[inline]
    pub(super) fn id_of(&mut self, key: &str) -> Option<KeyId> {
        let id = self.ids.get(key).copied().or_else(|| self.add(key))?;
        if let Some(last) = self.last.replace(id) {
            self.keys[last.0].next = self.keys[id.0].original.is_none().then_some(id);
        }
        Some(id)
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
        self.keys.push(Key { name: Name::of_data("", "", &name), original, depth: 0, next: None });
        self.ids.insert(key.into(), id);
        Some(id)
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
