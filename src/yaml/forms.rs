//! The forms that settings take in YAML: a value with its line, one or many, short or full, a map in order.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

/// Asks the reader for a map of one entry: the line, and the value.
pub(super) const LOCATED: &str = "$located";
/// Asks the reader for a map of one entry: whether the value has the shape that is named, and the value.
pub(super) const BY_SHAPE: &str = "$by-shape";

/// A value and its line. A block scalar's line is where its text starts; a list's or a map's is that of its key.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Located<T> {
    pub value: T,
    pub line: u64,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        let (line, value) =
            yaml.deserialize_newtype_struct(LOCATED, EntriesVisitor(PhantomData))?.pop().ok_or_else(no_value)?;
        Ok(Self { value, line })
    }
}

/// A setting that is written short, or in full as a map: `length: 5` or `length: {max: 5}`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ShortOr<Short, Full> {
    /// Anything but a map.
    Short(Short),
    Full(Full),
}

impl<'de, Short: Deserialize<'de>, Full: Deserialize<'de>> Deserialize<'de> for ShortOr<Short, Full> {
    fn deserialize<D: Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        yaml.deserialize_enum(BY_SHAPE, &["map"], ShapeVisitor(PhantomData))
    }
}

/// A list, whose brackets may be left out when it has one item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        Ok(Self(match yaml.deserialize_enum(BY_SHAPE, &["list"], ShapeVisitor(PhantomData))? {
            ShortOr::Short(one) => vec![one],
            ShortOr::Full(many) => many,
        }))
    }
}

/// A map's entries in the order of the file. No two keys are equal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OrderedMap<T>(pub Vec<(Located<String>, T)>);

impl<T> Default for OrderedMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OrderedMap<T> {
    fn deserialize<D: Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        yaml.deserialize_map(EntriesVisitor(PhantomData)).map(Self)
    }
}

fn no_value<E: de::Error>() -> E {
    E::custom("a value is missing")
}

struct EntriesVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for EntriesVisitor<K, V> {
    type Value = Vec<(K, V)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

struct ShapeVisitor<Other, Named>(PhantomData<(Other, Named)>);

impl<'de, Other: Deserialize<'de>, Named: Deserialize<'de>> Visitor<'de> for ShapeVisitor<Other, Named> {
    type Value = ShortOr<Other, Named>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let has_named_shape = map.next_key()?.ok_or_else(no_value)?;
        if has_named_shape { map.next_value().map(ShortOr::Full) } else { map.next_value().map(ShortOr::Short) }
    }
}
