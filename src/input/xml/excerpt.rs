//! The lines around a finding, cut down to what fits a screen.

use std::borrow::Cow;
use std::io::{self, Read};

use super::{Position, XmlFile};
use crate::model::finding::Lines;

/// On each side of the finding's own line.
const CONTEXT_LINES: usize = 2;
/// Read on each side of the finding.
const WINDOW_BYTES: u64 = 1024;
/// Of the finding's own line, before and after the marked part.
const SIDE_CHARACTERS: usize = 60;
/// Of the marked part, and of each other line.
const MOST_CHARACTERS: usize = 120;

pub(crate) fn lines_around(file: &XmlFile, position: Position) -> io::Result<Lines> {
    let offset = position.offset.min(file.len());
    let start = offset.saturating_sub(WINDOW_BYTES);
    let mut window = Vec::with_capacity(2 * WINDOW_BYTES as usize);
    file.reader_at(start, window.capacity())?.take(offset - start + WINDOW_BYTES).read_to_end(&mut window)?;
    let (before, after) = window.split_at(window.len().min((offset - start) as usize));
    let [before, after] = [before, after].map(with_line_feeds);

    let mut lines = before.rsplit('\n');
    let lead = lines.next().unwrap_or_default();
    let mut earlier: Vec<&str> = lines.by_ref().take(CONTEXT_LINES).collect();
    // The window may start inside its first line.
    if start > 0 && lines.next().is_none() {
        earlier.pop();
    }
    earlier.reverse();
    let mut later = after.split_terminator('\n');
    let own = later.next().unwrap_or_default();
    let (marked, trail) = own.split_at(node_length(own));
    let (is_cut, marked) = (marked.chars().count() > MOST_CHARACTERS, head(marked, MOST_CHARACTERS));
    let trail = if is_cut { String::new() } else { head(trail, SIDE_CHARACTERS) };
    Ok(Lines {
        first_line: position.line.saturating_sub(earlier.len() as u64),
        before: earlier.iter().map(|line| head(line, MOST_CHARACTERS) + "\n").collect::<String>() + &tail(lead),
        marked,
        after: later.take(CONTEXT_LINES).fold(trail, |text, line| text + "\n" + &head(line, MOST_CHARACTERS)),
    })
}

/// The window may start or end inside a character.
fn with_line_feeds(bytes: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// Of what `line` starts with: an element that holds only text, a tag, an attribute, or else one character.
fn node_length(line: &str) -> usize {
    let past = |from: usize, end: char| line[from..].find(end).map(|at| from + at + 1);
    if line.starts_with('<') {
        let Some(tag) = past(0, '>') else { return line.len() };
        let is_start = !line.starts_with("</") && !line[..tag].ends_with("/>");
        let end_tag = past(tag, '<').filter(|&next| is_start && line[next..].starts_with('/'));
        return end_tag.and_then(|next| past(next, '>')).unwrap_or(tag);
    }
    let quote = line.find(['"', '\'', '<', '>', ' ']).filter(|&at| line[..at].ends_with('='));
    let attribute = quote.and_then(|at| past(at + 1, char::from(line.as_bytes()[at])));
    attribute.unwrap_or(line.chars().next().map_or(0, char::len_utf8))
}

fn head(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn tail(text: &str) -> String {
    let start = text.char_indices().nth_back(SIDE_CHARACTERS);
    start.map_or_else(|| text.to_owned(), |(start, cut)| format!("…{}", &text[start + cut.len_utf8()..]))
}
