//! The JSON Schema of a settings type, derived from the code that reads it, so that the two cannot drift apart.
//!
//! A [`Probe`] leads the type's `Deserialize` down one route of keys, and stops it with an error that says what the
//! type expected there. No value is ever made.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Map, Value, json};

use super::forms::{BY_SHAPE, LOCATED};

type Words = &'static [&'static str];

/// `descriptions` has a line `key: text` for each key that an editor should explain.
pub(crate) fn json_schema<T: DeserializeOwned>(title: &str, descriptions: &str) -> String {
    let ask = |route: &[Step]| T::deserialize(Probe(route)).err().unwrap_or(Expected::Anything);
    let mut builder = SchemaBuilder { ask: &ask, descriptions, seen: Vec::new(), definitions: Map::new() };
    let root = builder.schema(&[]);
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "allOf": [root],
        "definitions": builder.definitions,
    });
    format!("{schema:#}\n")
}

#[derive(Clone, Copy)]
enum Step {
    Key(&'static str),
    Item,
    /// Whether the value has the shape that picks the second of two forms.
    Form(bool),
}

#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
enum Expected {
    Anything,
    Text,
    Boolean,
    Integer,
    Word(Words),
    List,
    Map,
    Keys(&'static str, Words),
    EitherForm,
}

impl de::Error for Expected {
    fn custom<T: Display>(_: T) -> Self {
        Self::Anything
    }
}

struct SchemaBuilder<'a> {
    ask: &'a dyn Fn(&[Step]) -> Expected,
    descriptions: &'a str,
    seen: Vec<(&'static str, Words)>,
    definitions: Map<String, Value>,
}

impl SchemaBuilder<'_> {
    fn schema(&mut self, route: &[Step]) -> Value {
        let expected = (self.ask)(route);
        let mut below = |step| self.schema(&[route, &[step]].concat());
        match expected {
            Expected::Anything => json!({}),
            // An editor takes `1.10` for a number, where we read its spelling.
            Expected::Text => json!({"type": ["string", "number", "boolean"]}),
            Expected::Boolean => json!({"enum": [true, false, "yes", "no", "on", "off"]}),
            Expected::Integer => json!({"type": "integer"}),
            Expected::Word(words) => {
                let values = words.iter().map(|&word| word.parse().map_or(word.into(), Value::Bool));
                json!({"enum": values.collect::<Value>()})
            }
            Expected::List => json!({"type": "array", "items": below(Step::Item)}),
            Expected::Map => json!({"type": "object", "additionalProperties": below(Step::Key("name"))}),
            Expected::EitherForm => json!({"anyOf": [below(Step::Form(false)), below(Step::Form(true))]}),
            Expected::Keys(name, keys) => json!({"$ref": format!("#/definitions/{}", self.define(name, keys, route))}),
        }
    }

    /// The name of the definition. A type is defined once, since it may hold itself.
    fn define(&mut self, name: &'static str, keys: Words, route: &[Step]) -> String {
        let same_name = self.seen.iter().filter(|&&(other, _)| other == name);
        let earlier = same_name.take_while(|&&(_, other)| other != keys).count();
        let label = if earlier == 0 { name.to_owned() } else { format!("{name}{earlier}") };
        if !self.seen.contains(&(name, keys)) {
            self.seen.push((name, keys));
            let properties: Map<_, _> = keys.iter().map(|&key| (key.to_owned(), self.property(key, route))).collect();
            let definition = json!({"type": "object", "properties": properties, "additionalProperties": false});
            self.definitions.insert(label.clone(), definition);
        }
        label
    }

    fn property(&mut self, key: &'static str, route: &[Step]) -> Value {
        let mut schema = self.schema(&[route, &[Step::Key(key)]].concat());
        if let Some(text) = self.descriptions.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")) {
            schema["description"] = text.into();
        }
        schema
    }
}

/// The steps that are left.
#[derive(Clone, Copy)]
struct Probe<'a>(&'a [Step]);

impl Probe<'_> {
    /// Takes the next step, or stops with `here`.
    fn descend<'de, V: Visitor<'de>>(self, here: Expected, visitor: V) -> Result<V::Value, Expected> {
        let Some((&step, rest)) = self.0.split_first() else { return Err(here) };
        match step {
            Step::Key(key) => visitor.visit_map(MapDeserializer::new([(Key(key), Probe(rest))].into_iter())),
            Step::Form(is_second) => visitor.visit_map(MapDeserializer::new([(is_second, Probe(rest))].into_iter())),
            Step::Item => visitor.visit_seq(SeqDeserializer::new([Probe(rest)].into_iter())),
        }
    }
}

macro_rules! stop {
    ($expected:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Expected> {
            Err(Expected::$expected)
        })*
    };
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Expected;

    stop!(Anything: deserialize_any);
    stop!(Text: deserialize_str deserialize_string);
    stop!(Boolean: deserialize_bool);
    stop!(Integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i32 deserialize_i64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Expected> {
        if name == LOCATED { visitor.visit_map(on_a_line(self)) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        self.descend(Expected::List, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        self.descend(Expected::Map, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: Words,
        visitor: V,
    ) -> Result<V::Value, Expected> {
        self.descend(Expected::Keys(name, keys), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, name: &str, words: Words, visitor: V) -> Result<V::Value, Expected> {
        if name == BY_SHAPE { self.descend(Expected::EitherForm, visitor) } else { Err(Expected::Word(words)) }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Expected> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A key on the route, which a map may want with its line.
struct Key(&'static str);

impl<'de> Deserializer<'de> for Key {
    type Error = Expected;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        visitor.visit_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Expected> {
        visitor.visit_map(on_a_line(self.0))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Expected> for Key {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// What a [`Located`](super::Located) value reads.
fn on_a_line<'de, T: IntoDeserializer<'de, Expected>>(value: T) -> impl de::MapAccess<'de, Error = Expected> {
    MapDeserializer::new([(1_u64, value)].into_iter())
}
