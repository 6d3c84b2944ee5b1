//! From XSD files to compiled schemas. Only local files are read, and libxml2 itself reads none.

mod assembly;
mod conditions;
mod counts;
mod documentation;
mod documents;
mod downgrade;
mod extent;
mod new_syntax;
mod open_root;
mod rewrite;
mod syntax;
mod version;

use std::path::PathBuf;

use typed_arena::Arena;

pub(super) use assembly::Assembly;
use assembly::Gatherer;
pub(crate) use documentation::Documentation;
use documents::Documents;
pub(super) use extent::{MAX_DEPTH, too_deep};
pub(crate) use open_root::OpenRoot;
pub(super) use rewrite::{OWN_NAMESPACE, wrapper_name};
pub(crate) use syntax::XSD_NAMESPACE;
pub(super) use syntax::{Kind, Site, UNBOUNDED};
pub(super) use version::left_out;

use crate::error::Error;
use crate::input::xml::{File, Resolver};
use crate::libxml::CompiledSchema;
use crate::model::XsdVersion;

/// What is made of the documents of a schema, once libxml2 has found no mistake in them.
pub(super) trait Loaded: Sized {
    /// Only XSD 1.0 has a `compiled` form.
    fn new(assembly: &Assembly<'_>, compiled: Option<CompiledSchema>) -> Result<Self, Error>;

    /// Whether a wildcard and a declaration compete for a child. That is XSD 1.1, and libxml2 often overlooks it.
    fn has_competing_wildcard(&self) -> bool;
}

/// Makes as few schemas as the files allow: all that define nothing differently become one, so that each can supply
/// what another's wildcards and imports ask for. Without a `version`, a schema is XSD 1.1 if it uses any of that.
pub(super) fn load<T: Loaded>(
    paths: &[PathBuf],
    open_root: Option<&OpenRoot>,
    resolver: &Resolver,
    version: Option<XsdVersion>,
) -> Result<Vec<T>, Error> {
    let (texts, parsed) = (Arena::new(), Arena::new());
    let mut files = Documents::new(&texts, &parsed);
    let mut given = paths.iter().map(|path| files.read(path)).collect::<Result<Vec<_>, _>>()?;
    given.extend(open_root.map(|root| files.of_open_root(root)).transpose()?);
    let mut loader = Loader { gatherer: Gatherer { files: &mut files, resolver }, given: &given, version };
    let mut alone = given.iter().map(|&file| loader.gather(&[file])).collect::<Result<Vec<_>, _>>()?;
    if let [_] = alone[..] {
        return Ok(vec![loader.load(alone.remove(0), &given)?]);
    }
    let holds = |outer: usize, inner: usize| alone[outer].holds(given[inner]);
    let is_part =
        |file: usize| (0..alone.len()).any(|other| holds(other, file) && (other < file || !holds(file, other)));
    let mut independent: Vec<usize> = (0..alone.len()).filter(|&file| !is_part(file)).collect();
    // A file that others include into their namespaces may count on their definitions.
    independent.retain(|&file| {
        let is_adopted = alone.iter().any(|other| other.adopts(given[file]));
        let has_roots = || alone[file].definitions.keys().any(|&(kind, ..)| kind == Kind::Element);
        !is_adopted || (has_roots() && loader.load_files::<T>(&[given[file]]).is_ok())
    });
    let files_of = |group: &Vec<usize>| group.iter().map(|&member| given[member]).collect::<Vec<_>>();
    groups(&alone, &independent).iter().map(|group| loader.load_files(&files_of(group))).collect()
}

struct Loader<'a, 'g> {
    gatherer: Gatherer<'a, 'g>,
    given: &'g [&'a File<'a>],
    version: Option<XsdVersion>,
}

impl<'a> Loader<'a, '_> {
    fn gather(&mut self, files: &[&'a File<'a>]) -> Result<Assembly<'a>, Error> {
        let assembly = self.gatherer.gather(files, self.version.unwrap_or_default())?;
        if self.version.is_none() && (version::uses_1_1(&assembly) || version::is_marked_1_1(&assembly)) {
            return self.gatherer.gather(files, XsdVersion::V1_1);
        }
        Ok(assembly)
    }

    fn load_files<T: Loaded>(&mut self, files: &[&'a File<'a>]) -> Result<T, Error> {
        let assembly = self.gather(files)?;
        self.load(assembly, files)
    }

    /// Tries the other version too, where the syntax leaves a doubt. Some of XSD 1.1 has no syntax of its own, as several
    /// IDs on one element. And editors mark schemas as 1.1 that use none of it, and that only libxml2 takes.
    fn load<T: Loaded>(&mut self, assembly: Assembly<'a>, files: &[&'a File<'a>]) -> Result<T, Error> {
        let is_newer = assembly.version.is_1_1();
        let first = self.compile::<T>(assembly);
        if self.version.is_some() || first.as_ref().is_ok_and(|schema| is_newer || !schema.has_competing_wildcard()) {
            return first;
        }
        match self.gatherer.gather(files, if is_newer { XsdVersion::V1_0 } else { XsdVersion::V1_1 }) {
            Ok(other) if !is_newer || !version::uses_1_1(&other) => self.compile(other).or(first),
            _ => first,
        }
    }

    fn compile<T: Loaded>(&mut self, mut assembly: Assembly<'a>) -> Result<T, Error> {
        if self.version == Some(XsdVersion::V1_0) {
            version::ensure_1_0(&assembly)?;
        }
        self.gatherer.settle_imports(&mut assembly, self.given)?;
        extent::ensure_bounded(&assembly)?;
        if assembly.version.is_1_1() {
            new_syntax::check(&assembly)?;
            rewrite::check(&assembly)?;
            return T::new(&assembly, None);
        }
        T::new(&assembly, Some(rewrite::compile(&assembly)?))
    }
}

/// Which of the `independent` files go together. One may be in several groups, as an extension of two versions is.
fn groups(alone: &[Assembly<'_>], independent: &[usize]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &first in independent {
        if groups.iter().any(|group| group.contains(&first)) {
            continue;
        }
        let mut group = vec![first];
        for &other in independent.iter().filter(|&&other| other != first) {
            if group.iter().all(|&member| alone[member].agrees_with(&alone[other], alone)) {
                group.push(other);
            }
        }
        groups.push(group);
    }
    groups
}
