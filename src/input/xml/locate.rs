//! Works out lines and columns from byte offsets, in one pass, and only for the nodes that have findings.

use std::io::{self, BufRead, Read};

use super::XmlFile;
use super::tag::Tag;
use crate::charset::line_ends;

/// Something in an XML file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub offset: u64,
    /// An attribute of the tag that starts there.
    pub attribute: Option<&'a str>,
}

/// Lines and columns count from 1; a column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u64,
    pub column: u64,
    /// In bytes, from 0.
    pub offset: u64,
}

const START: Position = Position { line: 1, column: 1, offset: 0 };

/// The position of each spot, in the order given.
pub(crate) fn locate<'a>(file: &XmlFile, spots: impl IntoIterator<Item = Spot<'a>>) -> io::Result<Vec<Position>> {
    let spots = spots.into_iter();
    let mut offsets = Vec::with_capacity(spots.size_hint().0);
    for (index, spot) in spots.enumerate() {
        let attribute = match spot.attribute {
            Some(name) => Tag::read(file, spot.offset)?.attribute(name).map(|attribute| attribute.start),
            None => None,
        };
        offsets.push((attribute.unwrap_or(spot.offset), index));
    }
    let mut positions = vec![START; offsets.len()];
    locate_each(file, offsets, |index, position| positions[index] = position)?;
    Ok(positions)
}

/// Hands `take` the position of each offset, with the number that it came with.
pub(crate) fn locate_each(
    file: &XmlFile,
    mut offsets: Vec<(u64, usize)>,
    mut take: impl FnMut(usize, Position),
) -> io::Result<()> {
    offsets.sort_unstable_by_key(|&(offset, _)| offset);
    let mut here = START;
    let (mut reader, mut passed, mut follows_return) = (file.reader()?, 0, false);
    for (offset, index) in offsets {
        while passed < offset {
            let buffered = reader.fill_buf()?;
            let text = &buffered[..buffered.len().min(usize::try_from(offset - passed).unwrap_or(usize::MAX))];
            let (Some(&first), Some(&last)) = (text.first(), text.last()) else { break };
            here.line += line_ends(text) - u64::from(follows_return && first == b'\n');
            let line_start = memchr::memrchr2(b'\n', b'\r', text).map(|end| end + 1);
            let characters = text[line_start.unwrap_or(0)..].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
            here.column = if line_start.is_some() { 1 } else { here.column } + characters as u64;
            follows_return = last == b'\r';
            let length = text.len();
            reader.consume(length);
            passed += length as u64;
        }
        take(index, Position { offset, ..here });
    }
    Ok(())
}

/// The offset of the first word of a text node. `origin` is the start of the tag around it, or the end of an earlier tag.
pub(crate) fn first_word(file: &XmlFile, origin: u64) -> io::Result<u64> {
    let mut reader = file.reader_at(origin, 256)?;
    let is_start_tag = matches!(reader.fill_buf()?, [b'<', next, ..] if !b"!?/".contains(next));
    let start = if is_start_tag { Tag::read(file, origin)?.end } else { origin };
    let mut offset = start;
    for byte in file.reader_at(start, 256)?.bytes() {
        if !byte?.is_ascii_whitespace() {
            break;
        }
        offset += 1;
    }
    Ok(offset)
}
