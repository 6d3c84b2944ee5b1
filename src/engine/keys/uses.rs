//! Stores the values under key constraints after their trees are gone, in 28 bytes each plus their text.
//!
//! The fields that most uses share are stored once, as their *kind*. A use is hashed when it is stored, so that the
//! workers do the hashing.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::model::finding::StepNamespaces;
use crate::model::{KeyOwners, KeyRole, Origin, Symbol};

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Ends each text of a use but the last. UTF-8 never has this byte.
const SEPARATOR: u8 = 0xFF;
/// A canonical spelling is often the written one with a few bytes after it.
const MOST_ADDED_BYTES: usize = 3;
const NO_RECORD: u32 = u32::MAX;

/// One value under a constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Use {
    pub origin: Origin,
    pub path: Symbol,
    pub namespaces: StepNamespaces,
    pub role: KeyRole,
    pub constraint: u32,
    pub table: u32,
    pub scope: u32,
    /// Set for an identity constraint in a document that is one record and is read in chunks.
    pub owners: Option<KeyOwners>,
    /// None in the envelope.
    pub record: Option<u32>,
}

/// The texts of a [`Use`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Texts<'a> {
    /// Equal exactly when the values are.
    pub canonical: &'a str,
    pub written: &'a str,
    pub record_key: &'a str,
    pub message: &'a str,
}

/// Where a text other than the canonical one is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum TextStorage {
    Empty,
    /// It is the canonical one without this many bytes at the end.
    InCanonical(u8),
    Separate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    path: Symbol,
    namespaces: StepNamespaces,
    role: KeyRole,
    constraint: u32,
    table: u32,
    scope: u32,
    owners: Option<KeyOwners>,
    texts: [TextStorage; 3],
}

#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(4))]
struct Stored {
    origin: Origin,
    /// Where its texts start. They end where those of the next use start.
    start: usize,
    record: u32,
    /// Twice the number of its kind, plus one if the use [follows](Uses::follow) another.
    kind: u32,
    /// The hash of its value, or the position of the use that it follows.
    hash_or_first: u32,
}

const _: () = assert!(size_of::<Stored>() <= 28);

/// Uses in document order.
#[derive(Debug, Default)]
pub(crate) struct Uses {
    stored: Vec<Stored>,
    text: Vec<u8>,
    kinds: Vec<Kind>,
    kind_numbers: HashTable<u32>,
}

impl Uses {
    pub(crate) fn push(&mut self, key: Use, texts: Texts<'_>) {
        let start = self.text.len();
        let Texts { canonical, .. } = texts;
        self.text.extend_from_slice(canonical.as_bytes());
        let kept = [texts.written, texts.record_key, texts.message].map(|text| match text {
            "" => TextStorage::Empty,
            _ if canonical.strip_prefix(text).is_some_and(|added| added.len() <= MOST_ADDED_BYTES) => {
                TextStorage::InCanonical((canonical.len() - text.len()) as u8)
            }
            _ => {
                self.text.push(SEPARATOR);
                self.text.extend_from_slice(text.as_bytes());
                TextStorage::Separate
            }
        });
        let Use { origin, path, namespaces, role, constraint, table, scope, owners, record } = key;
        let kind = self.number_of(Kind { path, namespaces, role, constraint, table, scope, owners, texts: kept });
        let hash = HASHER.hash_one((table, scope, canonical)) as u32;
        self.stored.push(Stored {
            origin,
            start,
            record: record.unwrap_or(NO_RECORD),
            kind: 2 * kind,
            hash_or_first: hash,
        });
    }

    fn number_of(&mut self, kind: Kind) -> u32 {
        let Self { kinds, kind_numbers, .. } = self;
        let is_same = |&number: &u32| kinds[number as usize] == kind;
        let entry =
            kind_numbers.entry(HASHER.hash_one(kind), is_same, |&number| HASHER.hash_one(kinds[number as usize]));
        let number = *entry.or_insert(kinds.len() as u32).get();
        if number as usize == kinds.len() {
            kinds.push(kind);
        }
        number
    }

    pub(crate) fn len(&self) -> usize {
        self.stored.len()
    }

    /// Adds the uses of `other` as `keep` maps and filters them, in the order of their records.
    pub(crate) fn extend(&mut self, other: &Self, keep: impl Fn(Use) -> Option<Use>) {
        let mut kept: Vec<(u32, Use)> =
            (0..other.len() as u32).filter_map(|index| Some((index, keep(other.get(index))?))).collect();
        kept.sort_by_key(|(_, key)| key.record);
        for (index, key) in kept {
            self.push(key, other.texts(index));
        }
    }

    pub(super) fn append(&mut self, more: Self) {
        let shift = self.text.len();
        let numbers: Vec<u32> = more.kinds.into_iter().map(|kind| self.number_of(kind)).collect();
        self.text.extend_from_slice(&more.text);
        let moved = |stored: Stored| Stored {
            start: stored.start + shift,
            kind: 2 * numbers[stored.kind as usize / 2],
            ..stored
        };
        self.stored.extend(more.stored.into_iter().map(moved));
    }

    fn kind(&self, index: u32) -> &Kind {
        &self.kinds[self.stored[index as usize].kind as usize / 2]
    }

    pub(super) fn get(&self, index: u32) -> Use {
        let origin = self.stored[index as usize].origin;
        let &Kind { path, namespaces, role, constraint, table, scope, owners, .. } = self.kind(index);
        Use { origin, path, namespaces, role, constraint, table, scope, owners, record: self.record(index) }
    }

    pub(super) fn role(&self, index: u32) -> KeyRole {
        self.kind(index).role
    }

    pub(super) fn record(&self, index: u32) -> Option<u32> {
        Some(self.stored[index as usize].record).filter(|&record| record != NO_RECORD)
    }

    /// Counts the uses before this record among the first `count`, which are sorted by record. `guess` is tried before
    /// searching.
    pub(super) fn before(&self, record: u32, count: u32, guess: u32) -> u32 {
        let stored = &self.stored[..count as usize];
        let is_earlier = |stored: &Stored| { stored.record } < record;
        let (earlier, later) = stored.split_at(guess as usize);
        let is_right = earlier.last().is_none_or(is_earlier) && !later.first().is_some_and(is_earlier);
        if is_right { guess } else { stored.partition_point(is_earlier) as u32 }
    }

    /// Marks an earlier use as the first with the same value. Its position replaces the hash, which is no longer
    /// needed.
    pub(super) fn follow(&mut self, index: u32, first: u32) {
        let stored = &mut self.stored[index as usize];
        (stored.kind, stored.hash_or_first) = (stored.kind | 1, first);
    }

    /// The use that it follows, or itself.
    pub(super) fn first(&self, index: u32) -> u32 {
        let Stored { kind, hash_or_first, .. } = self.stored[index as usize];
        if kind & 1 == 1 { hash_or_first } else { index }
    }

    /// The hash of a use that follows no other.
    pub(super) fn hash(&self, index: u32) -> u64 {
        u64::from(self.stored[index as usize].hash_or_first) * (1 << 32 | 1)
    }

    /// Whether two uses that follow no other have the same value in the same table and scope.
    #[inline]
    pub(super) fn have_same_value(&self, one: u32, other: u32) -> bool {
        let identity = |index| (self.kind(index).table, self.kind(index).scope, self.stored_texts(index).next());
        self.hash(one) == self.hash(other) && identity(one) == identity(other)
    }

    fn stored_texts(&self, index: u32) -> impl Iterator<Item = &[u8]> {
        let end = self.stored.get(index as usize + 1).map_or(self.text.len(), |next| next.start);
        self.text[self.stored[index as usize].start..end].split(|&byte| byte == SEPARATOR)
    }

    pub(super) fn texts(&self, index: u32) -> Texts<'_> {
        let mut stored =
            self.stored_texts(index).map(|text| str::from_utf8(text).expect("each text was stored from a str"));
        let canonical = stored.next().expect("each use has a canonical text");
        let [written, record_key, message] = self.kind(index).texts.map(|kept| match kept {
            TextStorage::Empty => "",
            TextStorage::InCanonical(added) => &canonical[..canonical.len() - usize::from(added)],
            TextStorage::Separate => stored.next().expect("its kind says that the text was stored"),
        });
        Texts { canonical, written, record_key, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Place;

    #[test]
    fn uses_come_back_as_they_were_given_after_batches_are_joined() {
        let mut random = fastrand::Rng::with_seed(1);
        let words = ["", "7", "7.\x01C", "7é", "é\0", "other words"];
        let mut all = Uses::default();
        let mut given = Vec::new();
        for _ in 0..10 {
            let mut batch = Uses::default();
            for _ in 0..random.usize(..30) {
                let [canonical, written, record_key, message] = [(); 4].map(|()| words[random.usize(..words.len())]);
                let [constraint, table, scope, record] = [(); 4].map(|()| random.u32(..2));
                let origin = Place::Byte(random.u64(..1 << 40)).into();
                let path = Symbol::new("/a");
                let key = Use {
                    origin,
                    path,
                    namespaces: StepNamespaces::default(),
                    role: KeyRole::Unique,
                    constraint,
                    table,
                    scope,
                    owners: None,
                    record: record.checked_sub(1),
                };
                let texts = Texts { canonical, written, record_key, message };
                batch.push(key, texts);
                given.push((key, texts));
            }
            all.append(batch);
        }
        for (index, &(key, texts)) in (0..).zip(&given) {
            assert_eq!((all.get(index), all.texts(index)), (key, texts));
            for (other, (theirs, words)) in (0..).zip(&given) {
                let are_equal =
                    (key.table, key.scope, texts.canonical) == (theirs.table, theirs.scope, words.canonical);
                assert_eq!(all.have_same_value(index, other), are_equal);
            }
        }
    }
}
