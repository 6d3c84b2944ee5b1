//! Hands a tree of YAML nodes to serde, and explains what does not fit the types.
//!
//! The type decides what a scalar is: it is a number or a boolean only where one is asked for.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::error::YamlError;
use super::forms::{BY_SHAPE, LOCATED};
use super::node::{Entry, Node, Value};
use crate::model::wording::{did_you_mean, quoted, suggestion};

pub(super) fn read<T: DeserializeOwned>(root: &Node) -> Result<T, YamlError> {
    T::deserialize(Reader { value: &root.value, line: root.line.max(1), key: None })
}

impl de::Error for YamlError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        // The near miss may not be what was meant, so the keys are listed in any case.
        let (near, all) = (did_you_mean(key, known.iter().copied()), known.join(", "));
        let advice =
            if near.is_empty() { format!("; known keys: {all}") } else { format!("{near} (known keys: {all})") };
        Self { suggests_word: !near.is_empty(), ..Self::new(format!("unknown key {}{advice}", quoted(key))) }
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::new(format!("unknown value {}{}", quoted(word), suggestion(word, "allowed", known.iter().copied())))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key \"{key}\" is missing"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::custom(format!("key \"{key}\" is given twice; keep one"))
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::invalid_value(found, expected)
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let found = match found {
            de::Unexpected::Str(text) => quoted(text),
            de::Unexpected::Seq => "a list".to_owned(),
            de::Unexpected::Map => "a map".to_owned(),
            other => other.to_string(),
        };
        Self::custom(format!("found {found}; expected {expected}"))
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    value: &'a Value,
    line: u64,
    /// The key that the value, or its list, stands under.
    key: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn item(self, node: &'a Node) -> Self {
        Self { value: &node.value, line: if node.line == 0 { self.line } else { node.line }, key: self.key }
    }

    fn entry(entry: &'a Entry) -> Self {
        let line = if matches!(entry.node.value, Value::Text(_)) { entry.node.line } else { entry.line };
        Self { value: &entry.node.value, line, key: Some(&entry.key) }
    }

    fn is_absent(self) -> bool {
        matches!(self.value, Value::Null(spelling) if spelling.is_empty())
    }

    fn mismatch(self, expected: &str) -> YamlError {
        let found = match self.value {
            _ if self.is_absent() => "has no value".to_owned(),
            Value::Text(text) | Value::Null(text) => format!("is {}", quoted(text)),
            Value::List(_) => "is a list".to_owned(),
            Value::Map(_) => "is a map".to_owned(),
        };
        let subject = self.key.map_or("the file".to_owned(), quoted);
        YamlError::at(self.line, format!("{subject} {found}; expected {expected}"))
    }

    fn text(self, expected: &str) -> Result<&'a str, YamlError> {
        match self.value {
            Value::Text(text) | Value::Null(text) if !self.is_absent() => Ok(text),
            _ => Err(self.mismatch(expected)),
        }
    }

    fn number<T: FromStr>(self, expected: &str) -> Result<T, YamlError> {
        self.text(expected)?.parse().map_err(|_| self.mismatch(expected))
    }

    fn with_line<T>(self, result: Result<T, YamlError>) -> Result<T, YamlError> {
        result.map_err(|error| error.or_at(self.line))
    }

    /// Lets a type's own check, such as `try_from`, fail on the line of its value.
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, YamlError> {
        self.with_line(seed.deserialize(self))
    }
}

macro_rules! numbers {
    ($expected:literal: $($method:ident $visit:ident),*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
            let number = self.number($expected)?;
            visitor.$visit(number).map_err(|_: YamlError| self.mismatch("a number above 0"))
        })*
    };
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = YamlError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match self.value {
            Value::Text(_) | Value::Null(_) => self.deserialize_str(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        let expected = match self.value {
            Value::List(_) => "text (a value that starts with \"[\" needs quotes)",
            Value::Map(_) => "text (a value that starts with \"{\" needs quotes)",
            Value::Null(_) | Value::Text(_) => "text (a value that is empty or starts with \"#\" needs quotes)",
        };
        self.with_line(visitor.visit_str(self.text(expected)?))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        const EXPECTED: &str = "true or false";
        match self.text(EXPECTED)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(self.mismatch(EXPECTED)),
        }
    }

    numbers!("a whole number, 0 or more":
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64);
    numbers!("a whole number": deserialize_i32 visit_i32, deserialize_i64 visit_i64);

    /// A key with nothing after it is not treated as absent, since that would silently drop a check.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match self.value {
            Value::Null(_) if !self.is_absent() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, YamlError> {
        if name == LOCATED {
            return visitor.visit_map(MapDeserializer::new(std::iter::once((self.line, self))));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match self.value {
            Value::List(items) => self.with_line(visitor.visit_seq(Items { list: self, items: items.iter() })),
            Value::Null(_) => self.with_line(visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<Self>()))),
            _ => Err(self.mismatch("a list")),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        let entries = match self.value {
            Value::Map(entries) => entries.as_slice(),
            Value::Null(_) => &[],
            _ => return Err(self.mismatch("a map of \"key: value\" entries")),
        };
        self.with_line(visitor.visit_map(Entries(entries)))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, YamlError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, name: &str, words: &[&str], visitor: V) -> Result<V::Value, YamlError> {
        if name == BY_SHAPE {
            // `words` holds the one shape that selects the second form. See `BY_SHAPE`.
            let shape = match self.value {
                Value::List(_) => "list",
                Value::Map(_) => "map",
                Value::Text(_) | Value::Null(_) => "text",
            };
            return visitor.visit_map(MapDeserializer::new(std::iter::once((words == [shape], self))));
        }
        let word = self.text(&format!("one of {}", words.join(", ")))?;
        self.with_line(visitor.visit_enum(StrDeserializer::new(word)))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

impl IntoDeserializer<'_, YamlError> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Items<'a> {
    list: Reader<'a>,
    items: std::slice::Iter<'a, Node>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = YamlError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, YamlError> {
        self.items.next().map(|item| self.list.item(item).read(seed)).transpose()
    }
}

/// The entries that are yet to be read.
struct Entries<'a>(&'a [Entry]);

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = YamlError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, YamlError> {
        let Some(entry) = self.0.first() else { return Ok(None) };
        let key = Value::Text(entry.key.clone());
        Reader { value: &key, line: entry.line, key: None }.read(seed).map(Some).map_err(|error| {
            if !Reader::entry(entry).is_absent() || error.suggests_word {
                return error;
            }
            let hint = "a colon needs a space after it, and inside { } a value with a comma needs quotes";
            YamlError::at(entry.line, format!("unknown key {} with no value; {hint}", quoted(&entry.key)))
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, YamlError> {
        let entry = self.0.split_off_first().ok_or_else(|| de::Error::custom("a value has no key"))?;
        Reader::entry(entry).read(seed)
    }
}
