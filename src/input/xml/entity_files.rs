//! Finds and reads the files that a DOCTYPE names: its external subset, and its entities.
//!
//! Every such file goes through the resolver. Documents with the same DOCTYPE share one reading of their DTD.

use std::collections::{BTreeSet, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hashbrown::HashMap;

use super::{Reference, Resolver, Unresolved, plain_path};
use crate::charset::Charset;
use crate::error::Error;
use crate::libxml::dtd::{Doctype, Dtd, EntityLoader, ExternalId, ExternalText, LoadError, Unread};
use crate::libxml::{MOST_VALUE_BYTES, Malformed};
use crate::model::message::message;

/// So many DTDs are kept for later documents.
const MOST_KEPT: usize = 32;

/// What the documents of one run may read, and have read. Its clones share all that.
#[derive(Debug, Clone)]
pub(crate) struct EntityFiles(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    resolver: Resolver,
    /// The latest first.
    dtds: Mutex<VecDeque<Arc<KnownDtd>>>,
    read: Mutex<BTreeSet<PathBuf>>,
}

/// The file that a reference leads to, or why there is none.
type Located = Result<Arc<Path>, LoadError>;

#[derive(Debug)]
struct KnownDtd {
    doctype: Doctype,
    /// That of a document which has this DTD.
    folder: PathBuf,
    /// What the DOCTYPE's own references led to. In another folder they may lead elsewhere.
    references: Vec<(ExternalId, Located)>,
    dtd: Arc<Dtd>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl EntityFiles {
    pub(crate) fn new(resolver: &Resolver) -> Self {
        Self::with(resolver.for_entities())
    }

    fn with(resolver: Resolver) -> Self {
        Self(Arc::new(Shared { resolver, dtds: Mutex::default(), read: Mutex::default() }))
    }

    /// The files that have been read so far. No output may overwrite them.
    pub(crate) fn files_read(&self) -> Vec<PathBuf> {
        locked(&self.0.read).iter().cloned().collect()
    }
}

/// The files of one document. The default is for a message, which may name none.
#[derive(Debug, Default)]
pub(super) struct DocumentEntities {
    /// The document's path, and what it may read.
    source: Option<(PathBuf, EntityFiles)>,
    /// A DTD that the user gave, which stands for the external subset.
    given: Option<PathBuf>,
    pub skips_undeclared: bool,
    dtd: OnceLock<Result<Arc<Dtd>, Malformed>>,
    allows_1_1: OnceLock<bool>,
    /// Each is read once, so that all passes over the document see the same.
    loaded: Mutex<Loaded>,
}

#[derive(Debug, Default)]
struct Loaded {
    located: HashMap<ExternalId, Located>,
    by_path: HashMap<Arc<Path>, Arc<ExternalText>>,
    /// By the numbers of their texts.
    paths: Vec<Arc<Path>>,
}

impl DocumentEntities {
    pub(super) fn new(document: &Path, files: &EntityFiles) -> Self {
        Self { source: Some((document.to_owned(), files.clone())), ..Self::default() }
    }

    /// For other XML that stands in the place of the same document.
    pub(super) fn for_another_text(&self) -> Self {
        Self { source: self.source.clone(), ..Self::default() }
    }

    pub(super) fn has_loaded(&self) -> bool {
        !locked(&self.loaded).paths.is_empty()
    }

    pub(super) fn loaded(&self, id: &ExternalId) -> Option<Arc<ExternalText>> {
        let loaded = locked(&self.loaded);
        loaded.by_path.get(loaded.located.get(id)?.as_ref().ok()?).cloned()
    }

    pub(super) fn unread(&self) -> Option<(String, String)> {
        locked(&self.loaded).located.iter().find_map(|(id, located)| match located {
            Err(LoadError::Unavailable(why) | LoadError::Changed(why)) => Some((id.system.clone(), why.clone())),
            _ => None,
        })
    }

    pub(super) fn path_of(&self, number: u32) -> Arc<Path> {
        Arc::clone(&locked(&self.loaded).paths[number as usize])
    }

    fn locate(&self, id: &ExternalId) -> Located {
        let Some((document, files)) = &self.source else { return Err(load_error(Unresolved::InMessage)) };
        if let (Some(given), None) = (&self.given, &id.base) {
            return Ok(given.as_path().into());
        }
        let base = id.base.as_deref().unwrap_or(document);
        let reference = Reference { base, location: Some(&id.system), name: id.public.as_deref() };
        files.0.resolver.locate(reference).map(|path| plain_path(&path).into()).map_err(load_error)
    }

    fn shared_dtd(&self, doctype: &Doctype) -> Result<Arc<Dtd>, Malformed> {
        let Some((document, EntityFiles(shared))) = &self.source else {
            return Ok(Arc::new(Dtd::read(doctype, self)?));
        };
        let folder = document.parent().unwrap_or(document);
        let alike: Vec<_> = locked(&shared.dtds).iter().filter(|known| known.doctype == *doctype).cloned().collect();
        if let Some(known) = alike.iter().find(|known| known.folder == folder) {
            return Ok(Arc::clone(&known.dtd));
        }
        let holds_here = |known: &&Arc<KnownDtd>| known.references.iter().all(|(id, file)| self.locate(id) == *file);
        let (references, dtd) = match alike.iter().find(holds_here) {
            Some(known) => (known.references.clone(), Arc::clone(&known.dtd)),
            None => {
                // The DTD's files are not kept with the document, whose entities get the same numbers either way.
                let loader = Self { allows_1_1: self.allows_1_1.clone(), ..self.for_another_text() };
                let dtd = Arc::new(Dtd::read(doctype, &loader)?);
                (locked(&loader.loaded).located.drain().filter(|(id, _)| id.base.is_none()).collect(), dtd)
            }
        };
        let known = KnownDtd { doctype: doctype.clone(), folder: folder.to_owned(), references, dtd: Arc::clone(&dtd) };
        let mut dtds = locked(&shared.dtds);
        dtds.truncate(MOST_KEPT - 1);
        dtds.push_front(Arc::new(known));
        Ok(dtd)
    }
}

impl EntityLoader for DocumentEntities {
    fn load(&self, id: &ExternalId) -> Result<Arc<ExternalText>, LoadError> {
        let mut loaded = locked(&self.loaded);
        if !loaded.located.contains_key(id) {
            loaded.located.insert(id.clone(), self.locate(id));
        }
        let path = loaded.located[id].clone()?;
        if let Some(text) = loaded.by_path.get(&path) {
            return Ok(Arc::clone(text));
        }
        if let Some((_, EntityFiles(shared))) = &self.source {
            locked(&shared.read).insert(path.to_path_buf());
        }
        let (number, allows_1_1) = (loaded.paths.len() as u32, self.allows_1_1.get() == Some(&true));
        let text = Arc::new(ExternalText::new(Arc::clone(&path), number, &decoded(&path)?, allows_1_1)?);
        loaded.paths.push(Arc::clone(&path));
        loaded.by_path.insert(path, Arc::clone(&text));
        Ok(text)
    }

    fn dtd(&self, doctype: &Doctype) -> Result<Arc<Dtd>, Malformed> {
        self.allows_1_1.get_or_init(|| doctype.is_version_1_1);
        self.dtd.get_or_init(|| self.shared_dtd(doctype)).clone()
    }

    fn skips_undeclared_entities(&self) -> bool {
        self.skips_undeclared
    }
}

fn load_error(why: Unresolved) -> LoadError {
    match why {
        Unresolved::Changed { .. } => LoadError::Changed(why.to_string()),
        _ => LoadError::Unavailable(why.to_string()),
    }
}

fn decoded(path: &Arc<Path>) -> Result<String, LoadError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MOST_VALUE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| LoadError::Unavailable(error.to_string()))?;
    let malformed = |line, message| LoadError::Malformed { path: Arc::clone(path), line, message };
    if bytes.len() > MOST_VALUE_BYTES {
        let most = MOST_VALUE_BYTES / 1_000_000;
        return Err(malformed(1, message!("the file of a DTD or an entity is longer than the limit of {} MB", most)));
    }
    let text = Charset::of_document(&bytes).and_then(|(charset, bom_length)| charset.decode(&bytes[bom_length..]));
    text.map(String::from).map_err(|error| malformed(error.line(), message!("{}", error)))
}

/// Reads the DTD of a DOCTYPE in one of the user's own files, which may name any other.
pub(crate) fn read_doctype(doctype: &Doctype, file: &Path, resolver: &Resolver) -> Result<Dtd, Malformed> {
    Ok(Dtd::read(doctype, &DocumentEntities::new(file, &EntityFiles::with(resolver.clone())))?)
}

/// Reads a DTD that is a schema by itself, with all the files that it names.
pub(crate) fn read_dtd_file(path: &Path, resolver: &Resolver) -> Result<Dtd, Error> {
    let source = Some((path.to_owned(), EntityFiles::with(resolver.clone())));
    let loader =
        DocumentEntities { source, given: Some(path.to_owned()), allows_1_1: true.into(), ..Default::default() };
    let doctype = Doctype { text: "<!DOCTYPE a SYSTEM 'given'>".to_owned(), ..Doctype::default() };
    let dtd = Dtd::read(&doctype, &loader).map_err(|fault| fault.location.error_in(path, *fault.message))?;
    match &dtd.unread {
        None => Ok(dtd),
        Some(Unread { name, why, location, .. }) if location.in_file.is_some() => {
            Err(location.error_in(path, format!("cannot read {name}: {why}")))
        }
        Some(Unread { why, .. }) => Err(Error::Usage(format!("cannot read {}: {why}", path.display()))),
    }
}
