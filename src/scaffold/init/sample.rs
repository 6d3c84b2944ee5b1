//! Reads sample documents into memory, as far as a template can give them back.

use std::path::PathBuf;

use super::outline::MOST_DEPTH;
use crate::error::{Error, Mistake};
use crate::libxml::{Handler, StartTag, Stop};
use crate::record::Name;
use crate::scaffold::files::read_xml;

#[derive(Default)]
pub(super) struct Samples {
    /// One for each file, all of one name.
    pub roots: Vec<Element>,
    /// The processing instructions before the first root.
    pub prolog: String,
    /// The comments, and the other processing instructions.
    pub remarks: usize,
    open: Vec<Element>,
}

pub(super) struct Element {
    pub name: Name,
    pub declarations: Vec<Name>,
    pub attributes: Vec<(Name, String)>,
    pub content: Vec<Piece>,
}

pub(super) enum Piece {
    Element(Element),
    Text(String),
}

pub(super) fn read(files: &[PathBuf]) -> Result<Samples, Error> {
    let mut samples = Samples::default();
    for file in files {
        read_xml(file, &mut samples)?;
        let problem = match (samples.roots.first(), samples.roots.last()) {
            _ if !samples.open.is_empty() => {
                format!("elements are nested deeper than a template's limit of {MOST_DEPTH}")
            }
            (Some(first), Some(own)) if !own.name.is(first.name) => {
                format!(
                    "the root is {}, but that of {} is {}; give samples of one kind",
                    own.name,
                    files[0].display(),
                    first.name
                )
            }
            _ => continue,
        };
        return Err(Error::Source(Mistake::in_file(file, problem)));
    }
    Ok(samples)
}

impl Element {
    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        self.content.iter().filter_map(Piece::element)
    }

    pub(super) fn has_words(&self) -> bool {
        self.content.iter().any(|piece| matches!(piece, Piece::Text(text) if !text.trim_ascii().is_empty()))
    }
}

impl Piece {
    pub(super) fn element(&self) -> Option<&Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }
}

impl Handler for Samples {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.open.len() == MOST_DEPTH {
            return Err(Stop::Halted);
        }
        let attributes = tag.attributes.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        let declarations = tag.declarations.to_vec();
        self.open.push(Element { name: tag.name, declarations, attributes, content: Vec::new() });
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        let element = self.open.pop();
        match self.open.last_mut() {
            Some(parent) => parent.content.extend(element.map(Piece::Element)),
            None => self.roots.extend(element),
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        let Some(element) = self.open.last_mut() else { return Ok(()) };
        match element.content.last_mut() {
            Some(Piece::Text(earlier)) => earlier.push_str(text),
            _ => element.content.push(Piece::Text(text.to_owned())),
        }
        Ok(())
    }

    fn remark(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        if target != Name::NONE && self.open.is_empty() && self.roots.is_empty() {
            self.prolog += &format!("<?{target} {text}?>\n");
        } else {
            self.remarks += 1;
        }
        Ok(())
    }
}
