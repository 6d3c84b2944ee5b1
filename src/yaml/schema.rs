//! The JSON Schema of a settings type, learnt from the code that reads it, so that the two cannot drift apart.
//!
//! A [`Probe`] leads the type's `Deserialize` down one route of keys, and stops it with an error that tells what it
//! asked for there. No value is ever made.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Map, Value, json};

use super::forms::{BY_SHAPE, LOCATED};

type Words = &'static [&'static str];

/// `descriptions` has a line `key: text` for each key that an editor should explain.
pub(crate) fn json_schema<T: DeserializeOwned>(title: &str, descriptions: &str) -> String {
    let ask = |route: &[Step]| T::deserialize(Probe(route)).err().unwrap_or(Asked::Anything);
    let mut survey = Survey { ask: &ask, descriptions, seen: Vec::new(), definitions: Map::new() };
    let root = survey.schema(&[]);
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "allOf": [root],
        "definitions": survey.definitions,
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
enum Asked {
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

impl de::Error for Asked {
    fn custom<T: Display>(_: T) -> Self {
        Self::Anything
    }
}

struct Survey<'a> {
    ask: &'a dyn Fn(&[Step]) -> Asked,
    descriptions: &'a str,
    seen: Vec<(&'static str, Words)>,
    definitions: Map<String, Value>,
}

impl Survey<'_> {
    fn schema(&mut self, route: &[Step]) -> Value {
        let asked = (self.ask)(route);
        let mut below = |step| self.schema(&[route, &[step]].concat());
        match asked {
            Asked::Anything => json!({}),
            // An editor takes `1.10` for a number, where we read its spelling.
            Asked::Text => json!({"type": ["string", "number", "boolean"]}),
            Asked::Boolean => json!({"enum": [true, false, "yes", "no", "on", "off"]}),
            Asked::Integer => json!({"type": "integer"}),
            Asked::Word(words) => {
                let values = words.iter().map(|&word| word.parse().map_or(word.into(), Value::Bool));
                json!({"enum": values.collect::<Value>()})
            }
            Asked::List => json!({"type": "array", "items": below(Step::Item)}),
            Asked::Map => json!({"type": "object", "additionalProperties": below(Step::Key("name"))}),
            Asked::EitherForm => json!({"anyOf": [below(Step::Form(false)), below(Step::Form(true))]}),
            Asked::Keys(name, keys) => json!({"$ref": format!("#/definitions/{}", self.define(name, keys, route))}),
        }
    }

    /// The name of the definition. A type is defined once, since it may hold itself.
    fn define(&mut self, name: &'static str, keys: Words, route: &[Step]) -> String {
        let namesakes = self.seen.iter().filter(|&&(other, _)| other == name);
        let earlier = namesakes.take_while(|&&(_, other)| other != keys).count();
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
    fn go_on<'de, V: Visitor<'de>>(self, here: Asked, visitor: V) -> Result<V::Value, Asked> {
        let Some((&step, rest)) = self.0.split_first() else { return Err(here) };
        match step {
            Step::Key(key) => visitor.visit_map(MapDeserializer::new([(Key(key), Probe(rest))].into_iter())),
            Step::Form(is_second) => visitor.visit_map(MapDeserializer::new([(is_second, Probe(rest))].into_iter())),
            Step::Item => visitor.visit_seq(SeqDeserializer::new([Probe(rest)].into_iter())),
        }
    }
}

macro_rules! stop {
    ($asked:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Asked> {
            Err(Asked::$asked)
        })*
    };
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Asked;

    stop!(Anything: deserialize_any);
    stop!(Text: deserialize_str deserialize_string);
    stop!(Boolean: deserialize_bool);
    stop!(Integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i32 deserialize_i64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Asked> {
        if name == LOCATED { visitor.visit_map(on_a_line(self)) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        self.go_on(Asked::List, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        self.go_on(Asked::Map, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: Words,
        visitor: V,
    ) -> Result<V::Value, Asked> {
        self.go_on(Asked::Keys(name, keys), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, name: &str, words: Words, visitor: V) -> Result<V::Value, Asked> {
        if name == BY_SHAPE { self.go_on(Asked::EitherForm, visitor) } else { Err(Asked::Word(words)) }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Asked> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A key on the route, which a map may want with its line.
struct Key(&'static str);

impl<'de> Deserializer<'de> for Key {
    type Error = Asked;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Asked> {
        visitor.visit_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Asked> {
        visitor.visit_map(on_a_line(self.0))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Asked> for Key {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// What a [`Located`](super::Located) value reads.
fn on_a_line<'de, T: IntoDeserializer<'de, Asked>>(value: T) -> impl de::MapAccess<'de, Error = Asked> {
    MapDeserializer::new([(1_u64, value)].into_iter())
}
