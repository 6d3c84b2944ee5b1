//! Builds a tree from the events of a YAML document. Scalars keep their spelling, and every value has its line.

use hashbrown::HashSet;
use libyaml_safer::ScalarStyle;

use super::error::YamlError;
use super::events::{self, Document, EventKind};
use super::syntax::{self, KEY_IS_NOT_TEXT, TAGGED, TOO_DEEP, TOO_LARGE};
use crate::model::wording::quoted;

// These limit what a file may hold once its aliases are expanded.
const MAX_VALUES: usize = 500_000;
const MAX_TEXT_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 128;
const MAX_ALIAS_EXPANSIONS_PER_EVENT: usize = 100;

const MERGE_KEY: &str = "<<";
/// The full form of the `!!` that starts a standard tag.
const STANDARD_TAG: &str = "tag:yaml.org,2002:";

pub(super) struct Node {
    /// A block scalar has the line where its text starts. A list or a map has that of its first entry, or 0 if it is
    /// empty.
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

pub(super) fn read(text: &str) -> Result<Node, YamlError> {
    let Document { events, error } = events::parse(text);
    let mut builder = Builder {
        events: &events,
        next: 0,
        values_left: MAX_VALUES,
        bytes_left: MAX_TEXT_BYTES,
        expansions_left: events.len() * MAX_ALIAS_EXPANSIONS_PER_EVENT,
    };
    let root = builder.node(0)?;
    if let Some(error) = error {
        return Err(error);
    }
    match root {
        None | Some(Node { value: Value::Null(_), .. }) => Ok(Node { line: 1, value: Value::Null(String::new()) }),
        Some(mut root) => {
            resolve_keys(&mut root)?;
            Ok(root)
        }
    }
}

struct Builder<'a> {
    events: &'a [events::Event],
    /// The index of the next event to read.
    next: usize,
    values_left: usize,
    bytes_left: usize,
    expansions_left: usize,
}

impl Builder<'_> {
    /// Reads one value. Returns `None` at the end of a list or a map, or where a syntax error cut the events short.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, YamlError> {
        let event = self.events.get(self.next);
        self.next += 1;
        let Some(event) = event else { return Ok(None) };
        let (line, tag) = (event.line, event.tag.as_deref());
        if tag.is_some_and(|tag| tag.starts_with('!')) {
            return Err(YamlError::at(line, TAGGED));
        }
        let node = match &event.kind {
            EventKind::End => return Ok(None),
            EventKind::Alias { target } => return self.expand(*target, depth),
            EventKind::Scalar { text, style } => {
                self.bytes_left =
                    self.bytes_left.checked_sub(text.len()).ok_or_else(|| YamlError::at(line, TOO_LARGE))?;
                scalar(text, *style, tag, line)?
            }
            EventKind::ListStart | EventKind::MapStart if depth == MAX_DEPTH => {
                return Err(YamlError::at(line, TOO_DEEP));
            }
            EventKind::ListStart => self.list(line, depth + 1)?,
            EventKind::MapStart => self.map(line, depth + 1)?,
        };
        Ok(Some(node))
    }

    /// Reads an item, a key or a value of the list or the map that starts on `line`.
    fn member(&mut self, line: u64, depth: usize) -> Result<Option<Node>, YamlError> {
        let member = self.node(depth)?;
        if member.is_some() {
            self.values_left = self.values_left.checked_sub(1).ok_or_else(|| YamlError::at(line, TOO_LARGE))?;
        }
        Ok(member)
    }

    /// Reads the value that an alias names once more, and then goes on after the alias.
    fn expand(&mut self, target: usize, depth: usize) -> Result<Option<Node>, YamlError> {
        self.expansions_left = self.expansions_left.checked_sub(1).ok_or_else(|| YamlError::new(TOO_LARGE))?;
        let after_alias = std::mem::replace(&mut self.next, target);
        let node = self.node(depth);
        self.next = after_alias;
        node
    }

    fn list(&mut self, line: u64, depth: usize) -> Result<Node, YamlError> {
        let mut items = Vec::new();
        while let Some(item) = self.member(line, depth)? {
            items.push(item);
        }
        Ok(Node { line: items.first().map_or(0, |first| first.line), value: Value::List(items) })
    }

    fn map(&mut self, line: u64, depth: usize) -> Result<Node, YamlError> {
        let mut entries = Vec::new();
        while let Some(key) = self.member(line, depth)?
            && let Some(node) = self.member(line, depth)?
            // A value that a syntax error cut short is not held against its key.
            && self.next <= self.events.len()
        {
            let (Value::Text(text) | Value::Null(text)) = key.value else {
                return Err(YamlError::at(line, KEY_IS_NOT_TEXT));
            };
            entries.push(Entry { key: text, line: key.line, node });
        }
        Ok(Node { line: entries.first().map_or(0, |first| first.line), value: Value::Map(entries) })
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>, line: u64) -> Result<Node, YamlError> {
    let is_null = match tag.map(|tag| tag.strip_prefix(STANDARD_TAG)) {
        None => style == ScalarStyle::Plain && matches!(text, "" | "~" | "null" | "Null" | "NULL"),
        // serde_yaml knows which spellings each of these types has.
        Some(Some(kind @ ("null" | "bool" | "int" | "float"))) => {
            let tagged = format!("!!{kind} {}", serde_json::Value::from(text));
            let value = serde_yaml::from_str::<serde_yaml::Value>(&tagged);
            value.map_err(|error| syntax::not_yaml(line, error))?.is_null()
        }
        Some(_) => false,
    };
    let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
    let value = if is_null { Value::Null(text.to_owned()) } else { Value::Text(text.to_owned()) };
    Ok(Node { line: line + u64::from(is_block), value })
}

/// Refuses two equal keys, and replaces each `<<` by the entries that it brings in.
fn resolve_keys(node: &mut Node) -> Result<(), YamlError> {
    let entries = match &mut node.value {
        Value::List(items) => return items.iter_mut().try_for_each(resolve_keys),
        Value::Map(entries) => entries,
        Value::Text(_) | Value::Null(_) => return Ok(()),
    };
    entries.iter_mut().try_for_each(|entry| resolve_keys(&mut entry.node))?;
    let mut keys = HashSet::new();
    if let Some(again) = entries.iter().find(|entry| !keys.insert(entry.key.clone())) {
        let first = entries.iter().find(|entry| entry.key == again.key).map_or(0, |entry| entry.line);
        let message = format!("key {} is given twice (first on line {first}); keep one", quoted(&again.key));
        return Err(YamlError::at(again.line, message));
    }
    let Some(position) = entries.iter().position(|entry| entry.key == MERGE_KEY) else { return Ok(()) };
    let merge = entries.remove(position);
    let maps = if let Value::List(maps) = merge.node.value { maps } else { vec![merge.node] };
    for map in maps {
        let Value::Map(merged) = map.value else {
            return Err(YamlError::at(merge.line, "\"<<\" takes a map, or a list of maps"));
        };
        entries.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
    }
    Ok(())
}
