//! Reads sample documents into memory, as far as a template can give them back.

use std::path::PathBuf;

use compact_str::CompactString;

use super::outline::MAX_DEPTH;
use crate::error::{Error, Mistake};
use crate::input::xml::EntityFiles;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::Name;
use crate::scaffold::files::read_xml;

#[derive(Default)]
pub(super) struct Samples {
    /// One for each file, all of one name.
    pub roots: Vec<Element>,
    /// The processing instructions before the first root.
    pub prolog: String,
    /// The comments, and the other processing instructions.
    pub remarks: usize,
    /// Each with the position in `nodes` where its content starts.
    open: Vec<(Element, usize)>,
    /// The content of all open elements.
    nodes: Vec<Child>,
}

pub(super) struct Element {
    pub name: Name,
    pub declarations: Box<[Name]>,
    pub attributes: Box<[(Name, CompactString)]>,
    /// Without the white space that only lays out its children.
    pub content: Box<[Child]>,
}

pub(super) enum Child {
    Element(Element),
    Text(CompactString),
}

pub(super) fn read(files: &[PathBuf], entity_files: &EntityFiles) -> Result<Samples, Error> {
    let mut samples = Samples::default();
    for file in files {
        read_xml(file, entity_files, &mut samples)?;
        let problem = match (samples.roots.first(), samples.roots.last()) {
            _ if !samples.open.is_empty() => {
                format!("elements are nested deeper than a template's limit of {MAX_DEPTH}")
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
        self.content.iter().filter_map(Child::element)
    }

    pub(super) fn has_words(&self) -> bool {
        self.content.iter().any(Child::is_words)
    }
}

impl Child {
    fn is_words(&self) -> bool {
        matches!(self, Self::Text(text) if !text.trim_ascii().is_empty())
    }

    pub(super) fn element(&self) -> Option<&Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }
}

impl Handler for Samples {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.open.len() == MAX_DEPTH {
            return Err(Stop::Halted);
        }
        let attributes = tag.attributes.iter().map(|&(name, value)| (name, value.into())).collect();
        let element = Element { name: tag.name, declarations: tag.declarations.into(), attributes, content: [].into() };
        self.open.push((element, self.nodes.len()));
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        let Some((mut element, start)) = self.open.pop() else { return Ok(()) };
        let content = &self.nodes[start..];
        let children = content.iter().filter_map(Child::element).count();
        if children > 0 && !content.iter().any(Child::is_words) {
            let mut kept = Vec::with_capacity(children);
            kept.extend(self.nodes.drain(start..).filter(|node| node.element().is_some()));
            element.content = kept.into();
        } else {
            element.content = self.nodes.drain(start..).collect();
        }
        match self.open.is_empty() {
            true => self.roots.push(element),
            false => self.nodes.push(Child::Element(element)),
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        let Some(&(_, start)) = self.open.last() else { return Ok(()) };
        match self.nodes[start..].last_mut() {
            Some(Child::Text(earlier)) => earlier.push_str(text),
            _ => self.nodes.push(Child::Text(text.into())),
        }
        Ok(())
    }

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        if target != Name::NONE && self.open.is_empty() && self.roots.is_empty() {
            self.prolog += &format!("<?{target} {text}?>\n");
        } else {
            self.remarks += 1;
        }
        Ok(())
    }
}
