//! Writes each row as a JSON object on a line of its own.

use std::collections::HashSet;

use serde::Serialize;

use crate::model::wording::is_unprintable;

#[derive(Debug, Clone, Copy)]
pub(super) enum Value<'a> {
    Null,
    Text(&'a str),
    /// A number or a boolean, spelled as JSON spells it.
    Literal(&'a str),
}

impl<'a> From<Option<&'a str>> for Value<'a> {
    fn from(cell: Option<&'a str>) -> Self {
        cell.map_or(Self::Null, Self::Text)
    }
}

/// The start of each member of a row's object, such as `"id":`.
#[derive(Debug, Clone)]
pub(super) struct Keys(Vec<Vec<u8>>);

impl Keys {
    /// A header that comes again gets a number, since a reader would keep only one of two equal keys.
    pub(super) fn new<'a>(header: impl Iterator<Item = &'a str> + Clone) -> Self {
        let (mut taken, mut seen): (HashSet<String>, _) = (header.clone().map(str::to_owned).collect(), HashSet::new());
        let key = |(position, name): (usize, &'a str)| {
            let mut numbered = (position + 1..).map(|number| format!("{name}_{number}"));
            let other = if seen.insert(name) { None } else { numbered.find(|name| taken.insert(name.clone())) };
            let mut key = Vec::new();
            push_text(other.as_deref().unwrap_or(name), &mut key);
            key.push(b':');
            key
        };
        Self(header.enumerate().map(key).collect())
    }

    pub(super) fn encode<'a>(&self, values: impl Iterator<Item = Value<'a>>, out: &mut Vec<u8>) {
        out.push(b'{');
        for (position, (key, value)) in self.0.iter().zip(values).enumerate() {
            if position > 0 {
                out.push(b',');
            }
            out.extend_from_slice(key);
            match value {
                Value::Null => out.extend_from_slice(b"null"),
                Value::Text(text) => push_text(text, out),
                Value::Literal(text) => out.extend_from_slice(text.as_bytes()),
            }
        }
        out.extend_from_slice(b"}\n");
    }
}

pub(super) fn push(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    // Text always has a JSON form, and a vector always has room.
    _ = serde_json::to_writer(out, value);
}

/// Also escapes what JSON allows but some readers take for a line end, or a terminal obeys.
fn push_text(text: &str, out: &mut Vec<u8>) {
    if text.is_ascii() || !text.contains(|character| character >= ' ' && is_unprintable(character)) {
        return push(text, out);
    }
    for character in serde_json::Value::from(text).to_string().chars() {
        if is_unprintable(character) {
            out.extend_from_slice(format!("\\u{:04x}", u32::from(character)).as_bytes());
        } else {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}
