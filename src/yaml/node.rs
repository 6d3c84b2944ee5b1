//! The YAML text as a tree of spelled scalars, each with its line.
//!
//! serde_yaml gives a scalar's spelling only to a reader that asks for text, and its place only in an error. So the
//! text is read twice: once for its shape, and once asking for text wherever the shape has a scalar.

use std::cell::Cell;
use std::fmt;

use hashbrown::HashSet;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::{Slip, syntax};
use crate::model::wording::quoted;

/// What a file may hold once its aliases are expanded.
const MAX_VALUES: usize = 500_000;
const MAX_TEXT_BYTES: usize = 64 << 20;
const MERGE_KEY: &str = "<<";

pub(super) struct Node {
    /// For a block scalar, where its text starts. For a list or a map, that of its first entry; 0 if it has none.
    pub line: u64,
    pub value: Value,
}

pub(super) enum Value {
    Text(String),
    /// Nothing, `~` or `null`, as spelled.
    Null(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

pub(super) struct Entry {
    pub key: String,
    pub line: u64,
    pub node: Node,
}

pub(super) fn read(text: &str) -> Result<Node, Slip> {
    syntax::refuse_deep_brackets(text)?;
    let explain = |error| syntax::explain(&error, text);
    let budget = Budget { values: Cell::new(MAX_VALUES), bytes: Cell::new(MAX_TEXT_BYTES) };
    let shape = ShapeReader(&budget).deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    if matches!(shape, Shape::Null) {
        return Ok(Node { line: 1, value: Value::Null(String::new()) });
    }
    let lines: Vec<&str> = text.lines().collect();
    let reader = NodeReader { shape: &shape, lines: &lines };
    let mut root = reader.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    settle_keys(&mut root)?;
    Ok(root)
}

/// Refuses two equal keys, and replaces each `<<` by the entries that it brings in.
fn settle_keys(node: &mut Node) -> Result<(), Slip> {
    let entries = match &mut node.value {
        Value::List(items) => return items.iter_mut().try_for_each(settle_keys),
        Value::Map(entries) => entries,
        Value::Text(_) | Value::Null(_) => return Ok(()),
    };
    entries.iter_mut().try_for_each(|entry| settle_keys(&mut entry.node))?;
    let mut keys = HashSet::new();
    if let Some(again) = entries.iter().find(|entry| !keys.insert(entry.key.clone())) {
        let first = entries.iter().find(|entry| entry.key == again.key).map_or(0, |entry| entry.line);
        let message = format!("key {} is given twice (first on line {first}); keep one", quoted(&again.key));
        return Err(Slip::at(again.line, message));
    }
    let Some(position) = entries.iter().position(|entry| entry.key == MERGE_KEY) else { return Ok(()) };
    let merge = entries.remove(position);
    let maps = if let Value::List(maps) = merge.node.value { maps } else { vec![merge.node] };
    for map in maps {
        let Value::Map(merged) = map.value else {
            return Err(Slip::at(merge.line, "\"<<\" takes a map, or a list of maps"));
        };
        entries.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
    }
    Ok(())
}

enum Shape {
    Scalar,
    Null,
    List(Vec<Shape>),
    /// The shapes of the values.
    Map(Vec<Shape>),
}

struct Budget {
    values: Cell<usize>,
    bytes: Cell<usize>,
}

fn spend<E: de::Error>(left: &Cell<usize>, amount: usize) -> Result<(), E> {
    left.set(left.get().checked_sub(amount).ok_or_else(|| E::custom(syntax::TOO_LARGE))?);
    Ok(())
}

#[derive(Clone, Copy)]
struct ShapeReader<'a>(&'a Budget);

impl<'de> DeserializeSeed<'de> for ShapeReader<'_> {
    type Value = Shape;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Shape, D::Error> {
        spend(&self.0.values, 1)?;
        yaml.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E>(self, _: $kind) -> Result<Shape, E> {
            Ok(Shape::Scalar)
        })*
    };
}

impl<'de> Visitor<'de> for ShapeReader<'_> {
    type Value = Shape;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("YAML")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_i128: i128, visit_u64: u64, visit_u128: u128, visit_f64: f64);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Shape, E> {
        spend(&self.0.bytes, text.len()).map(|()| Shape::Scalar)
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_none<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect::<Result<_, _>>().map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let mut values = Vec::new();
        while let Some((key, value)) = map.next_entry_seed(self, self)? {
            if matches!(key, Shape::List(_) | Shape::Map(_)) {
                return Err(de::Error::custom(syntax::KEY_IS_NOT_TEXT));
            }
            values.push(value);
        }
        Ok(Shape::Map(values))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Shape, A::Error> {
        Err(de::Error::custom(syntax::TAGGED))
    }
}

#[derive(Clone, Copy)]
struct NodeReader<'a> {
    shape: &'a Shape,
    lines: &'a [&'a str],
}

impl NodeReader<'_> {
    /// Takes the text and then declines it, so that serde_yaml says where it stands.
    fn scalar<'de, D: Deserializer<'de>>(self, yaml: D) -> Result<Node, D::Error> {
        let mut taken = None;
        let Err(error) = yaml.deserialize_str(TakeAndDecline(&mut taken));
        let Some(text) = taken else { return Err(error) };
        let (line, column) =
            syntax::places(error.to_string().rsplit(DECLINED).next().unwrap_or("")).next().unwrap_or((1, 1));
        let written = self.lines.get(line as usize - 1).copied().unwrap_or("");
        let rest = written.char_indices().nth(column - 1).map_or("", |(at, _)| &written[at..]);
        let is_block = rest
            .split_whitespace()
            .find(|word| !word.starts_with(['&', '!']))
            .is_some_and(|word| word.starts_with(['|', '>']));
        let value = if matches!(self.shape, Shape::Null) { Value::Null(text) } else { Value::Text(text) };
        Ok(Node { line: line + u64::from(is_block), value })
    }
}

impl<'de> DeserializeSeed<'de> for NodeReader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Node, D::Error> {
        match self.shape {
            Shape::Scalar | Shape::Null => self.scalar(yaml),
            Shape::List(_) | Shape::Map(_) => yaml.deserialize_any(self),
        }
    }
}

impl<'a> NodeReader<'a> {
    fn members(self) -> impl Iterator<Item = Self> + 'a {
        let shapes = match self.shape {
            Shape::List(shapes) | Shape::Map(shapes) => shapes.as_slice(),
            Shape::Scalar | Shape::Null => &[],
        };
        shapes.iter().map(move |shape| Self { shape, ..self })
    }
}

impl<'de> Visitor<'de> for NodeReader<'_> {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let items: Vec<Node> =
            self.members().filter_map(|item| list.next_element_seed(item).transpose()).collect::<Result<_, _>>()?;
        Ok(Node { line: items.first().map_or(0, |first| first.line), value: Value::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        for value in self.members() {
            let entry = map.next_entry_seed(Self { shape: &Shape::Scalar, ..self }, value)?;
            if let Some((Node { line, value: Value::Text(key) }, node)) = entry {
                entries.push(Entry { key, line, node });
            }
        }
        Ok(Node { line: entries.first().map_or(0, |first| first.line), value: Value::Map(entries) })
    }
}

const DECLINED: &str = "declined";

struct TakeAndDecline<'a>(&'a mut Option<String>);

impl Visitor<'_> for TakeAndDecline<'_> {
    type Value = std::convert::Infallible;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        *self.0 = Some(text.to_owned());
        Err(E::custom(DECLINED))
    }
}
