//! Finds and parses the files of a schema, each once, in either syntax.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use typed_arena::Arena;

use super::compact;
use super::element::Element;
use super::syntax::{RELAX_NG_NAMESPACE, Site};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::xml::{File, Files, Resolver, SchemaKind, xml_bases};

/// Files that include one another.
const MOST_DEPTH: usize = 100;
/// A file counts each time that it is included, or a few small files could make billions of patterns.
const MOST_MEGABYTES: usize = 50;

pub(super) struct SchemaFiles<'a> {
    texts: &'a Arena<String>,
    files: Files<'a>,
    resolver: &'a Resolver,
    /// By their real paths.
    known: HashMap<PathBuf, &'a File<'a>>,
    /// What each element with an `href` has led to, by its file and its place there.
    followed: HashMap<(&'a Path, roxmltree::NodeId), (&'a File<'a>, SchemaKind)>,
    /// In the order in which they were first read.
    pub all: Vec<&'a File<'a>>,
    /// The files that are being read, from the outermost, each with its syntax.
    open: Vec<(&'a File<'a>, SchemaKind)>,
    bytes_included: usize,
}

impl<'a> SchemaFiles<'a> {
    pub(super) fn new(texts: &'a Arena<String>, parsed: &'a Arena<File<'a>>, resolver: &'a Resolver) -> Self {
        let (known, followed, all, open) = Default::default();
        Self { texts, files: Files::new(texts, parsed), resolver, known, followed, all, open, bytes_included: 0 }
    }

    /// The root element of the schema itself.
    pub(super) fn start(&mut self, path: &Path, syntax: SchemaKind) -> Result<Element<'a>, Error> {
        let file = self.read(path, syntax)?;
        self.open(file, syntax, "")
    }

    /// The root element of the file that an `include` or an `externalRef` names. [`Self::leave`] must follow.
    pub(super) fn enter(&mut self, link: Element<'a>) -> Result<Element<'a>, Error> {
        let place = (link.site.file.path.as_path(), link.site.node.id());
        let (file, syntax) = match self.followed.get(&place) {
            Some(&known) => known,
            None => self.follow(link)?,
        };
        self.followed.insert(place, (file, syntax));
        if self.open.iter().any(|&(open, _)| std::ptr::eq(open, file)) {
            return Err(link.error(format!("{} includes itself", file.path.display())));
        }
        if self.open.len() == MOST_DEPTH {
            return Err(link.error(format!("files include one another deeper than the limit of {MOST_DEPTH}")));
        }
        self.bytes_included += file.xml.input_text().len();
        if self.bytes_included > MOST_MEGABYTES << 20 {
            return Err(
                link.error(format!("the schema includes more than {MOST_MEGABYTES} MB, if each use of a file counts"))
            );
        }
        self.open(file, syntax, link.namespace)
    }

    pub(super) fn leave(&mut self) {
        self.open.pop();
    }

    fn follow(&mut self, link: Element<'a>) -> Result<(&'a File<'a>, SchemaKind), Error> {
        let href = link.required("href")?;
        if href.contains('#') {
            return Err(link.error(format!("{href} has a fragment; only a whole file can be included")));
        }
        let path = self.resolver.locate_below(&link.site.file.path, &xml_bases(link.site.node), href);
        let path = path.map_err(|why| link.error(format!("cannot read {href}: {why}")))?;
        let syntax = match SchemaKind::by_ending(&path) {
            Some(own @ (SchemaKind::RelaxNg | SchemaKind::RelaxNgCompact)) => own,
            _ => self.open.last().expect("the link lies in an open file").1,
        };
        Ok((self.read(&path, syntax)?, syntax))
    }

    fn read(&mut self, path: &Path, syntax: SchemaKind) -> Result<&'a File<'a>, Error> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(file) = self.known.get(&identity) {
            return Ok(file);
        }
        let file = if syntax == SchemaKind::RelaxNgCompact {
            let xml = compact::to_xml(&Charset::read_text(path)?);
            let xml = xml.map_err(|error| Error::Schema(Mistake::at(path, error.line, error.message)))?;
            self.files.parse(path, self.texts.alloc(xml))?
        } else {
            self.files.read(path)?
        };
        self.known.insert(identity, file);
        self.all.push(file);
        Ok(file)
    }

    fn open(&mut self, file: &'a File<'a>, syntax: SchemaKind, namespace: &'a str) -> Result<Element<'a>, Error> {
        let site = Site { file, node: file.xml.root_element() };
        if site.node.tag_name().namespace() != Some(RELAX_NG_NAMESPACE) {
            let tag = site.node.tag_name().name();
            return Err(
                site.error(format!("this is no RELAX NG schema: <{tag}> is not in the namespace {RELAX_NG_NAMESPACE}"))
            );
        }
        self.open.push((file, syntax));
        Element::new(site, namespace, "")
    }
}
