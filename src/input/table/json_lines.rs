//! Reads JSON Lines into a [`Table`]: a row for each object, and a column for each key that any of them has.
//!
//! Keys that differ only in case, outer spaces or Unicode form are one column. Numbers stay as they are written. A line
//! that is not an object is kept as a row with an error.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;
use std::path::Path;

use hashbrown::HashMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::column::Full;
use super::data::ColumnOrigin;
use super::feedback::{ADDED_COLUMNS, UNREAD_LINE};
use super::gzip::unpacked;
use super::header::folded;
use super::{CellKind, DelimitedSettings, Table, TableBuilder, is_blank};
use crate::charset::{Charset, Signature, TextReader, TranscodeError};
use crate::error::{Error, Mistake};

const EARLY_LINES: usize = 1000;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members as they are written, repeated keys included.
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

/// Room for the members of most objects.
const USUAL_MEMBERS: usize = 24;

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(USUAL_MEMBERS)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

#[derive(Clone, Copy)]
enum Slot<'a> {
    Absent,
    Once(&'a str),
    Twice(&'a str),
}

pub(super) fn read(reader: impl Read, path: &Path, settings: &DelimitedSettings) -> Result<Table, Error> {
    let text = text_of(reader, path, settings)?;
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !is_blank(line));
    // Most files have every key near their start, and are then parsed once.
    let early = keys(lines().take(EARLY_LINES).map(|(_, line)| line));
    if !early.is_empty()
        && let Some(table) = table_within(path, &early, lines())?
    {
        return Ok(table);
    }
    let spellings = keys(lines().map(|(_, line)| line));
    if spellings.is_empty() {
        if let Some((line, _)) = lines().next() {
            let message = r#"no line is a JSON object with keys; expected one on each line, like {"id": 1}"#;
            return Err(Error::Source(Mistake::at(path, line, message)));
        }
        return Table::empty(path, &settings.expected);
    }
    table(path, &spellings, lines())
}

impl Table {
    /// A table without rows. With nothing to name its columns, it has those that the flow asks for.
    pub(crate) fn empty(path: &Path, expected: &[String]) -> Result<Self, Error> {
        let names: BTreeSet<String> = expected.iter().cloned().chain([String::new()]).collect();
        table(path, &Vec::from_iter(names), std::iter::empty())
    }
}

/// `spellings` has every key of the `lines`, each of which comes with its number.
pub(super) fn table<'a>(
    path: &Path,
    spellings: &[String],
    lines: impl Iterator<Item = (u64, &'a str)>,
) -> Result<Table, Error> {
    Ok(table_within(path, spellings, lines)?.expect("every key has a column"))
}

/// None if a line has a key that is not among the `spellings`.
fn table_within<'a>(
    path: &Path,
    spellings: &[String],
    lines: impl Iterator<Item = (u64, &'a str)>,
) -> Result<Option<Table>, Error> {
    let mut headers = Vec::new();
    let mut by_folded = HashMap::new();
    let mut columns: HashMap<&str, usize> = HashMap::new();
    for key in spellings {
        let column = by_folded.entry(folded(key)).or_insert_with(|| {
            headers.push(key.clone());
            headers.len() - 1
        });
        columns.insert(key, *column);
    }
    let mut builder = TableBuilder::new(path, 1, headers.clone())?.with_column_origin(ColumnOrigin::Keys);
    let mut slots = vec![Slot::Absent; headers.len()];
    for (number, line) in lines {
        match serde_json::from_str(line) {
            Ok(Members(members)) => {
                slots.fill(Slot::Absent);
                builder.expect_missing(slots.len().saturating_sub(members.len()), number)?;
                for (Text(key), value) in members {
                    let Some(&column) = columns.get(&*key) else { return Ok(None) };
                    let slot = &mut slots[column];
                    *slot = if let Slot::Absent = slot { Slot::Once(value.get()) } else { Slot::Twice(value.get()) };
                }
                for &slot in &slots {
                    push(slot, &mut builder)?;
                }
            }
            Err(error) => {
                builder.expect_missing(slots.len(), number)?;
                builder.add_row_error(None, error_message(&error));
                builder.push(&format!("{line}{UNREAD_LINE}"))?;
                for _ in 1..slots.len() {
                    builder.push("")?;
                }
            }
        }
        builder.end_row(number)?;
    }
    builder.finish().map(Some)
}

fn text_of(reader: impl Read, path: &Path, settings: &DelimitedSettings) -> Result<String, Error> {
    let (head, bytes) = unpacked(reader).map_err(Error::reading(path))?;
    if let Some(signature) = Signature::of(&head).filter(|&signature| signature != Signature::Json) {
        let message = format!("the file is {signature}, not JSON Lines; {}", signature.advice_for_source());
        return Err(Error::Source(Mistake::in_file(path, message)));
    }
    let (charset, bom_length) = Charset::of_bom(&head).unwrap_or((settings.encoding.unwrap_or_default(), 0));
    let mut reader = TextReader::new(charset, head[bom_length..].chain(bytes));
    let mut text = String::new();
    while u32::try_from(text.len()).is_ok() {
        match reader.next_chunk() {
            Ok(Some(chunk)) => text.push_str(chunk),
            Ok(None) => return Ok(text),
            Err(TranscodeError::Charset(error)) => {
                let message = format!("{error}; save the file as UTF-8, or set the source's `encoding`");
                return Err(Error::Source(Mistake::at(path, error.line(), message)));
            }
            Err(TranscodeError::Read(error) | TranscodeError::Write(error)) => return Err(Error::reading(path)(error)),
        }
    }
    Err(Error::Source(Mistake::in_file(path, Full.to_string())))
}

/// All keys, in the order in which they first appear. Those that a reject file adds come last.
pub(super) fn keys<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = hashbrown::HashSet::new();
    let mut keys = Vec::new();
    for Members(members) in lines.filter_map(|line| serde_json::from_str(line).ok()) {
        for (Text(key), _) in members {
            if seen.insert(key.clone()) {
                keys.push(key.into_owned());
            }
        }
    }
    keys.sort_by_key(|key| ADDED_COLUMNS.iter().position(|added| added == key));
    keys
}

/// The values that follow `key` in a line that is not valid JSON.
pub(super) fn values_in_broken_line(line: &str, key: &str) -> Vec<String> {
    let key = folded(key);
    let value_after = |(colon, _): (usize, &str)| {
        line[..colon].trim_end().strip_suffix('"')?.rsplit('"').next().filter(|name| folded(name) == key)?;
        let rest = line[colon + 1..].trim_start();
        match String::deserialize(&mut serde_json::Deserializer::from_str(rest)) {
            Ok(text) => Some(text),
            Err(_) => Some(rest.trim_start_matches('"').split([',', '}', ' ', '"']).next()?.to_owned()),
        }
    };
    line.match_indices(':').filter_map(value_after).collect()
}

fn push(slot: Slot<'_>, builder: &mut TableBuilder) -> Result<(), Error> {
    match slot {
        Slot::Absent | Slot::Once("null") => builder.push(""),
        Slot::Twice(value) => builder.push_unusable(value, "is one of two values for this key; keep one"),
        Slot::Once(value @ ("true" | "false")) => builder.push_as(value, CellKind::Boolean),
        Slot::Once(value) if value.starts_with(['{', '[']) => {
            builder.push_unusable(value, "is a list or an object; expected text, a number, a boolean or null")
        }
        Slot::Once(value) if value.starts_with('"') && !value.contains('\\') => {
            builder.push(&value[1..value.len() - 1])
        }
        Slot::Once(value) if value.starts_with('"') => match serde_json::from_str(value) {
            Ok(Text(text)) => builder.push(&text),
            Err(_) => builder.push_unusable(value, "has a \\u escape that is half of a character"),
        },
        Slot::Once(number) => builder.push_as(number, CellKind::Number),
    }
}

/// Leaves out the parser's own words where they would repeat the data.
fn error_message(error: &serde_json::Error) -> String {
    if error.is_data() {
        return "the line is no JSON object; expected one in braces on each line".to_owned();
    }
    let words = error.to_string();
    let problem = words.rsplit_once(" at line ").map_or(&*words, |(problem, _)| problem);
    format!("the line is not JSON: {problem} at byte {}", error.column())
}
