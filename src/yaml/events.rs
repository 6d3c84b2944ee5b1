//! Parses YAML text into a flat list of events, each with its line.
//!
//! The parser is libyaml's, as in serde_yaml, which gives neither the spelling nor the position of a value.

use std::borrow::Cow;
use std::sync::LazyLock;

use hashbrown::HashMap;
use libyaml_safer::{Encoding, EventData, Parser, ScalarStyle};
use regex::{Captures, Regex};

use super::error::YamlError;
use super::syntax::{self, TAGGED, TOO_DEEP, line_of};

const UNKNOWN_ANCHOR: &str = "a value that starts with \"*\" needs quotes, unless it names an anchor set earlier";
const SECOND_DOCUMENT: &str = "the file holds more than one YAML document; remove the \"---\" between them";
/// This is far above the depth that a document may have, so that brackets in quoted text do not reach it.
const MAX_OPEN_BRACKETS: usize = 2_000;
/// The parser panics if the input ends inside a block scalar or an escape, so we end the last line if the file does
/// not. Unlike a line feed, this separator stays as it is in a value, where it can be recognized and removed.
const ADDED_LINE_END: char = '\u{2028}';

pub(super) struct Document {
    pub events: Vec<Event>,
    /// What ended the parse early. A problem in the events before it is reported first.
    pub error: Option<YamlError>,
}

pub(super) struct Event {
    pub kind: EventKind,
    /// A tag such as `!name`, or the full form of one such as `!!str`.
    pub tag: Option<String>,
    pub line: u64,
}

pub(super) enum EventKind {
    Scalar {
        text: String,
        style: ScalarStyle,
    },
    ListStart,
    MapStart,
    /// The end of a list or a map.
    End,
    /// `target` is the index of the first event of the value that has the anchor.
    Alias {
        target: usize,
    },
}

pub(super) fn parse(text: &str) -> Document {
    let mut events = Vec::new();
    let error = read_events(text, &mut events).err();
    Document { events, error }
}

fn read_events(text: &str, events: &mut Vec<Event>) -> Result<(), YamlError> {
    refuse_deep_brackets(text)?;
    let is_unended = !text.ends_with(['\n', '\r']);
    let input = if is_unended { Cow::Owned(format!("{text}{ADDED_LINE_END}")) } else { Cow::Borrowed(text) };
    refuse_tag_before_comma(&input)?;

    let mut parser = parser(&input);
    let mut anchors = HashMap::new();
    loop {
        let event = parser.parse().map_err(|error| syntax::explain(&error, text))?;
        let line = line_of(event.start_mark);
        let (kind, anchor, tag) = match event.data {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => continue,
            EventData::StreamEnd => return Ok(()),
            EventData::DocumentEnd { .. } => break,
            EventData::Alias { anchor } => {
                let target = *anchors.get(&anchor).ok_or_else(|| YamlError::at(line, UNKNOWN_ANCHOR))?;
                (EventKind::Alias { target }, None, None)
            }
            EventData::Scalar { anchor, tag, mut value, style, .. } => {
                if is_unended && event.end_mark.index == input.len() as u64 && value.ends_with(ADDED_LINE_END) {
                    value.pop();
                }
                (EventKind::Scalar { text: value, style }, anchor, tag)
            }
            EventData::SequenceStart { anchor, tag, .. } => (EventKind::ListStart, anchor, tag),
            EventData::MappingStart { anchor, tag, .. } => (EventKind::MapStart, anchor, tag),
            EventData::SequenceEnd | EventData::MappingEnd => (EventKind::End, None, None),
        };
        if let Some(anchor) = anchor {
            anchors.insert(anchor, events.len());
        }
        events.push(Event { kind, tag, line });
    }
    match parser.parse() {
        Ok(event) if event.data == EventData::StreamEnd => Ok(()),
        _ => Err(YamlError::new(SECOND_DOCUMENT)),
    }
}

fn parser(input: &str) -> Parser<&[u8]> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(input.as_bytes());
    parser
}

/// The parser's time grows with the square of the number of open brackets, so absurd nesting is refused beforehand.
fn refuse_deep_brackets(text: &str) -> Result<(), YamlError> {
    let mut open = 0_usize;
    for (line, written) in (1..).zip(text.lines()) {
        for byte in written.bytes() {
            match byte {
                b'[' | b'{' if open == MAX_OPEN_BRACKETS => return Err(YamlError::at(line, TOO_DEEP)),
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The parser panics at a tag that a comma follows, as in `[!a, b]`.
///
/// To tell such a tag from text that looks like one, a copy is parsed with `@` in place of its `!`. That character is
/// harmless inside a scalar or a comment, and an error at the start of a value.
fn refuse_tag_before_comma(input: &str) -> Result<(), YamlError> {
    static TAG_AND_COMMA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"!(<[^> \t\r\n]*>|[^,< \t\r\n]*),").expect("the pattern is a constant"));
    if !input.contains('!') {
        return Ok(());
    }
    let Cow::Owned(copy) = TAG_AND_COMMA.replace_all(input, |found: &Captures<'_>| found[0].replace('!', "@")) else {
        return Ok(());
    };
    let mut parser = parser(&copy);
    loop {
        match parser.parse() {
            Ok(event) if event.data == EventData::StreamEnd => return Ok(()),
            Ok(_) => {}
            Err(error) => {
                let is_replaced = |at: usize| input.as_bytes().get(at) != copy.as_bytes().get(at);
                return match error.problem_mark() {
                    Some(mark) if is_replaced(mark.index as usize) => Err(YamlError::at(line_of(mark), TAGGED)),
                    _ => Ok(()),
                };
            }
        }
    }
}
