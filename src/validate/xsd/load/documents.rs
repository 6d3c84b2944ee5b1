//! Reads the documents of a schema.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use typed_arena::Arena;

use super::open_root::OpenRoot;
use crate::charset::Charset;
use crate::error::Error;
use crate::input::xml::{File, Files, with_flat_entities};

pub(super) struct Documents<'a> {
    files: Files<'a>,
    texts: &'a Arena<String>,
    /// The files that could be read only once their entities were expanded, by their real paths.
    flattened: HashMap<PathBuf, &'a File<'a>>,
}

impl<'a> Documents<'a> {
    pub(super) fn new(texts: &'a Arena<String>, parsed: &'a Arena<File<'a>>) -> Self {
        Self { files: Files::new(texts, parsed), texts, flattened: HashMap::new() }
    }

    /// The parser of schemas follows only 255 references inside one entity. A pattern that is built from the rules of a
    /// grammar has more, so such a file is read again with its entities expanded.
    pub(super) fn read(&mut self, path: &Path) -> Result<&'a File<'a>, Error> {
        self.files.read(path).or_else(|error| self.read_flattened(path).ok_or(error))
    }

    fn read_flattened(&mut self, path: &Path) -> Option<&'a File<'a>> {
        let real_path = path.canonicalize().ok().filter(|path| path.is_file())?;
        if let Some(&known) = self.flattened.get(&real_path) {
            return Some(known);
        }
        let flat = with_flat_entities(&Charset::decode_xml(&std::fs::read(path).ok()?).ok()?)?;
        let file = self.files.parse(path, self.texts.alloc(flat)).ok()?;
        self.flattened.insert(real_path, file);
        Some(file)
    }

    pub(super) fn of_open_root(&self, root: &OpenRoot) -> Result<&'a File<'a>, Error> {
        self.files.parse(Path::new("the root element"), self.texts.alloc(root.xsd()))
    }

    /// The schema of the `xml:` namespace.
    pub(super) fn built_in(&self) -> Result<&'a File<'a>, Error> {
        self.files.parse(Path::new("xml.xsd"), include_str!("xml.xsd"))
    }
}
