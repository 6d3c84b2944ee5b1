//! Reads schema documents and catalogs from local files, each once.

use std::path::{Component, Path, PathBuf};

use hashbrown::HashMap;
use roxmltree::{Document, Node, ParsingOptions};
use typed_arena::Arena;

use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::libxml::{self, Stop};

/// A parsed XML file.
pub(crate) struct File<'a> {
    /// As the user would write it.
    pub path: PathBuf,
    pub xml: Document<'a>,
}

impl File<'_> {
    pub(crate) fn error_at(&self, node: Node<'_, '_>, message: impl Into<String>) -> Error {
        Error::Schema(Mistake::at(&self.path, self.xml.text_pos_at(node.range().start).row.into(), message))
    }
}

/// The files read so far. They borrow from arenas, since a parsed document points into its text.
pub(crate) struct Files<'a> {
    texts: &'a Arena<String>,
    parsed: &'a Arena<File<'a>>,
    known: HashMap<PathBuf, &'a File<'a>>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(texts: &'a Arena<String>, parsed: &'a Arena<File<'a>>) -> Self {
        Self { texts, parsed, known: HashMap::new() }
    }

    pub(crate) fn read(&mut self, path: &Path) -> Result<&'a File<'a>, Error> {
        // A pipe has no canonical path, and can be read all the same.
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(file) = self.known.get(&identity) {
            return Ok(file);
        }
        let bytes = std::fs::read(path).map_err(Error::reading(path))?;
        let text = Charset::decode_xml(&bytes)
            .map_err(|error| Error::Schema(Mistake::at(path, error.line(), error.to_string())))?;
        let file = self.parse(path, self.texts.alloc(text.into_owned()))?;
        self.known.insert(identity, file);
        Ok(file)
    }

    /// Internal entities are expanded. No DTD or entity is read from another file, so a reference to one is an error.
    pub(crate) fn parse(&self, path: &Path, text: &'a str) -> Result<&'a File<'a>, Error> {
        // The parser of documents goes first, for its limits and its plain words.
        if let Err(Stop::Malformed(malformed)) = libxml::parse(&mut text.as_bytes(), &mut ()) {
            let (line, message) = malformed.in_text(text);
            return Err(Error::Schema(Mistake::at(path, line, format!("cannot be read as XML: {message}"))));
        }
        let xml = Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..Default::default() });
        let xml = xml.map_err(|error| {
            Error::Schema(Mistake::at(path, error.pos().row.into(), format!("cannot be read as XML: {error}")))
        })?;
        Ok(self.parsed.alloc(File { path: path.to_owned(), xml }))
    }
}

/// The path without `..`, so that documents in different folders name a shared file alike.
pub(crate) fn plain_path(path: &Path) -> PathBuf {
    if !path.components().any(|step| matches!(step, Component::ParentDir | Component::CurDir)) {
        return path.to_owned();
    }
    let real = || {
        let real = Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?);
        Some(real.strip_prefix(std::env::current_dir().ok()?).unwrap_or(&real).to_owned())
    };
    real().unwrap_or_else(|| path.to_owned())
}

/// The values of `xml:base` around a node, the outermost first.
pub(crate) fn xml_bases<'a>(node: Node<'a, '_>) -> Vec<&'a str> {
    let mut bases: Vec<_> =
        node.ancestors().filter_map(|node| node.attribute((roxmltree::NS_XML_URI, "base"))).collect();
    bases.reverse();
    bases
}

/// The local path that a URI reference in the file `base` stands for. Any URL but `file:` has none.
pub(crate) fn local_path(base: &Path, reference: &str) -> Option<PathBuf> {
    let reference = reference.trim().replace('\\', "/");
    let path = match reference.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => match rest.strip_prefix("//") {
            Some(rest) => Some(rest.trim_start_matches("localhost")).filter(|path| path.starts_with('/'))?,
            None => rest,
        },
        Some((scheme, _)) if scheme.len() > 1 && !scheme.contains('/') => return None,
        _ => &reference,
    };
    let is_folder = base.as_os_str().as_encoded_bytes().ends_with(b"/");
    let folder = if is_folder { base } else { base.parent().unwrap_or(base) };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let names_folder = matches!(path.rsplit('/').next(), Some("." | ".."));
    Some(if names_folder { folder.join(&*path).join("") } else { folder.join(&*path) })
}
