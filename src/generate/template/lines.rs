//! Keeps track of the file and the line of each piece of a template that includes other files.

use std::path::{Path, PathBuf};

use crate::charset::line_ends;
use crate::error::{Error, Mistake};
use crate::model::message::Message;

/// A line of a template. The lines of each included file are numbered on from those of the file before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TemplateLine(pub u32);

impl TemplateLine {
    /// The line on which `text` ends, if it starts on this one.
    pub(super) fn after(self, text: &str) -> Self {
        Self(self.0 + line_ends(text.as_bytes()) as u32)
    }
}

/// The template's own file, and then those that it includes.
#[derive(Debug, Clone, Default)]
pub(crate) struct TemplateFiles {
    /// Each with the number of lines before it.
    files: Vec<(PathBuf, u32)>,
    lines: u32,
}

impl TemplateFiles {
    /// Adds a file in which `text` starts on `first_line`. Returns the number of that line.
    pub(super) fn add(&mut self, file: &Path, first_line: u64, text: &str) -> TemplateLine {
        let first = TemplateLine(self.lines + first_line as u32);
        self.files.push((file.to_owned(), self.lines));
        self.lines = first.after(text).0;
        first
    }

    pub(crate) fn main(&self) -> &Path {
        &self.files[0].0
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(file, _)| file.as_path())
    }

    /// The file, and the line in it.
    pub(crate) fn place(&self, TemplateLine(line): TemplateLine) -> (&Path, u64) {
        let (file, before) = self.files.iter().rfind(|&&(_, before)| before < line).unwrap_or(&self.files[0]);
        (file, u64::from(line - before))
    }

    pub(crate) fn mistake(&self, line: TemplateLine, message: impl Into<Message>) -> Error {
        let (file, line) = self.place(line);
        Error::Template(Mistake::at(file, line, message))
    }
}

/// XML that is put together from pieces, and knows the line of each of its bytes.
#[derive(Debug, Clone, Default)]
pub(super) struct SplicedXml {
    pub text: String,
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone)]
struct Piece {
    start: usize,
    line: TemplateLine,
    /// It stands so in a file. All of any other piece counts as being on `line`.
    is_written: bool,
}

impl SplicedXml {
    /// Adds text that starts on this line of a file.
    pub(super) fn push(&mut self, text: &str, line: TemplateLine) {
        self.pieces.push(Piece { start: self.text.len(), line, is_written: true });
        self.text.push_str(text);
    }

    /// Adds text that is in no file, and stands for something on this line.
    pub(super) fn push_generated(&mut self, text: &str, line: TemplateLine) {
        self.pieces.push(Piece { start: self.text.len(), line, is_written: false });
        self.text.push_str(text);
    }

    /// Adds a range of `other`, with the lines that it has there.
    pub(super) fn push_from(&mut self, other: &Self, range: std::ops::Range<usize>) {
        let first = other.piece_at(range.start);
        for (index, piece) in
            other.pieces.iter().enumerate().skip(first).take_while(|(_, piece)| piece.start < range.end)
        {
            let start = piece.start.max(range.start);
            let end = other.pieces.get(index + 1).map_or(range.end, |next| next.start.min(range.end));
            self.pieces.push(Piece { start: self.text.len(), line: other.line(start), is_written: piece.is_written });
            self.text.push_str(&other.text[start..end]);
        }
    }

    pub(super) fn line(&self, offset: usize) -> TemplateLine {
        let Piece { start, line, is_written } = self.pieces[self.piece_at(offset)];
        if is_written { line.after(&self.text[start..self.text.floor_char_boundary(offset)]) } else { line }
    }

    /// Whether the byte stands so in a file.
    pub(super) fn is_written(&self, offset: usize) -> bool {
        self.pieces[self.piece_at(offset)].is_written
    }

    fn piece_at(&self, offset: usize) -> usize {
        self.pieces.partition_point(|piece| piece.start <= offset).saturating_sub(1)
    }
}
