//! Turns any byte offset of a file into a line and a column, after the file itself is closed.
//!
//! A source has a place for each cell, but few cells get a finding. This keeps the others from costing any work.

use std::io;

use super::XmlFile;

#[derive(Debug, Default)]
pub(crate) struct LineIndex {
    /// Where each line but the first starts.
    line_starts: Vec<u64>,
    /// The groups of 64 bytes in which some byte continues a character, and so takes no column.
    wide: Vec<WideGroup>,
}

#[derive(Debug)]
struct WideGroup {
    number: u64,
    /// A bit for each such byte.
    continuations: u64,
    /// How many such bytes the earlier groups have.
    earlier: u64,
}

impl LineIndex {
    pub(crate) fn of(file: &XmlFile) -> io::Result<Self> {
        let mut index = Self::default();
        let (mut passed, mut last_return, mut continuations) = (0, None, 0);
        file.each_block(|text| {
            for end in memchr::memchr2_iter(b'\n', b'\r', text) {
                let offset = passed + end as u64;
                if text[end] == b'\r' {
                    last_return = Some(offset);
                } else if last_return.is_some_and(|before| before + 1 == offset) {
                    index.line_starts.pop();
                }
                index.line_starts.push(offset + 1);
            }
            for (start, run) in (passed..).step_by(64).zip(text.chunks(64)).filter(|(_, run)| !run.is_ascii()) {
                for (offset, _) in (start..).zip(run).filter(|&(_, byte)| byte & 0xC0 == 0x80) {
                    let (number, bit) = (offset / 64, 1 << (offset % 64));
                    match index.wide.last_mut().filter(|group| group.number == number) {
                        Some(group) => group.continuations |= bit,
                        None => index.wide.push(WideGroup { number, continuations: bit, earlier: continuations }),
                    }
                    continuations += 1;
                }
            }
            passed += text.len() as u64;
        })?;
        Ok(index)
    }

    /// It counts from 1.
    pub(crate) fn line(&self, offset: u64) -> u64 {
        self.line_starts.partition_point(|&start| start <= offset) as u64 + 1
    }

    /// The line, and the column in characters from 1.
    pub(crate) fn position(&self, offset: u64) -> (u64, u64) {
        let line = self.line(offset);
        let start = if line == 1 { 0 } else { self.line_starts[line as usize - 2] };
        (line, self.characters_before(offset) - self.characters_before(start) + 1)
    }

    fn characters_before(&self, offset: u64) -> u64 {
        let Some(group) = self.wide[..self.wide.partition_point(|group| group.number <= offset / 64)].last() else {
            return offset;
        };
        let before = if group.number == offset / 64 { (1 << (offset % 64)) - 1 } else { u64::MAX };
        offset - group.earlier - u64::from((group.continuations & before).count_ones())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::xml::{Spot, locate};

    #[test]
    fn it_agrees_with_the_places_of_findings() {
        let mut random = fastrand::Rng::with_seed(1);
        let text: String = (0..3000)
            .map(|_| *random.choice(&["a", "bcdefgh", "ß", "語", "😀", "\n", "\r\n", "\rx"]).unwrap())
            .collect();
        let file = XmlFile::of_text("a.xml".as_ref(), &text);
        let offsets: Vec<u64> =
            text.char_indices().filter(|&(_, letter)| letter != '\n').map(|(at, _)| at as u64).collect();
        let index = LineIndex::of(&file).unwrap();
        for position in locate(&file, offsets.iter().map(|&offset| Spot { offset, attribute: None })).unwrap() {
            assert_eq!(index.position(position.offset), (position.line, position.column));
        }
    }
}
