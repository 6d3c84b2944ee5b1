//! The XML files that names, folders, archives and globs stand for.
//!
//! What cannot be read is listed like a file, so that the check reports it and goes on with the rest.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::{DirEntry, WalkDir};

use super::archives::Entries;
use super::archives::with_endings_in_any_case;
use crate::error::Error;
use crate::input::zip;
use crate::report::without_dots;

/// What a folder stands for.
const XML_FILES: &str = "**/*.{[xX][mM][lL],[xX][mM][lL].[gG][zZ],[zZ][iI][pP]}";

/// The input files, without repeats.
#[derive(Debug, Clone, Default)]
pub(super) struct Inputs {
    pub files: Vec<PathBuf>,
    /// The other files in the folders and archives that were named, and the archives that are empty.
    pub passed_over: Vec<PathBuf>,
}

impl Inputs {
    /// A folder gives its XML files and archives, and any others that one of `filters` takes. An archive gives its
    /// entries likewise. Neither a folder nor a glob gives one of `outputs`. A name that stands for no file is an error, so that a typo cannot pass for success.
    pub(super) fn named(
        names: &[PathBuf],
        filters: &[InputFilter],
        outputs: &[PathBuf],
        allow_empty: bool,
    ) -> Result<Self, Error> {
        let mut files = Vec::new();
        let passed_over = RefCell::new(Vec::new());
        let gives = |file: &Path| is_xml(file) || filters.iter().any(|filter| filter.takes(file));
        let folder_gives = |file: &Path| {
            let is_given = gives(file) || zip::is_archive(file);
            if !is_given {
                passed_over.borrow_mut().push(file.to_owned());
            }
            is_given
        };
        for whole_name in names {
            let (name, inner) =
                zip::split(whole_name).map_or((&**whole_name, None), |(name, inner)| (name, Some(inner)));
            let pattern = Pattern::of(name);
            let mut found = match name.metadata() {
                _ if name == Path::new("-") => vec![name.to_owned()],
                Ok(found) if found.is_dir() => pattern.walk(folder_gives, |_| true),
                Err(_) if !pattern.rest.is_empty() => pattern.expand(folder_gives)?,
                _ => vec![name.to_owned()],
            };
            found.retain(|file| file == name || outputs.is_empty() || !outputs.contains(&absolute(file)));
            let count = files.len();
            for file in found {
                let Some(Ok(all)) = zip::is_archive(&file).then(|| zip::entries(&file)) else {
                    files.push(file);
                    continue;
                };
                passed_over.borrow_mut().extend(all.is_empty().then(|| file.clone()));
                let entries = Entries::among(&file, all, inner, gives)?;
                files.extend(entries.taken);
                passed_over.borrow_mut().extend(entries.passed_over);
            }
            if files.len() == count && !allow_empty {
                return Err(no_match(whole_name));
            }
        }
        if names.len() > 1 {
            let mut seen = hashbrown::HashSet::new();
            files.retain(|file| seen.insert(absolute(file)));
        }
        Ok(Self { files, passed_over: passed_over.into_inner() })
    }

    pub(super) fn filtered(&self, keeps: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.files.iter().filter(|file| keeps(file)).cloned().collect()
    }
}

fn no_match(name: &Path) -> Error {
    let (holder, others) = match name {
        _ if name.is_dir() => ("a folder", Pattern::of(name).walk(|file| !zip::is_archive(file), |_| true)),
        _ if zip::is_archive(name) => ("an archive", zip::entries(name).unwrap_or_default()),
        _ => ("", Vec::new()),
    };
    let advice = match others.iter().filter(|file| !zip::is_macos_metadata(file)).find_map(|file| file.extension()) {
        Some(ending) => {
            let glob = name.join("**/*").with_extension(ending);
            format!(
                "{holder} gives only .xml and .xml.gz files, so name others by a glob, such as '{}'",
                glob.display()
            )
        }
        None => "if that is in order, say so with allow-empty".to_owned(),
    };
    Error::Usage(format!("no XML file matches {}; {advice}", name.display()))
}

fn is_xml(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".xml") || name.ends_with(".xml.gz")
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    without_dots(&std::path::absolute(Path::new(".").join(path)).unwrap_or_default())
}

/// Joins `file` to `folder`, so that messages name `data.csv`, and not `job/../data.csv`.
pub(super) fn inside(folder: &Path, file: impl AsRef<Path>) -> PathBuf {
    let (mut folder, mut file) = (folder, file.as_ref());
    // After a symbolic link, `..` leads to the parent of its target, so it cannot be cancelled.
    while let (Ok(rest), Some(parent)) = (file.strip_prefix(".."), folder.parent())
        && !rest.as_os_str().is_empty()
        && folder.file_name().is_some()
        && !folder.is_symlink()
    {
        (folder, file) = (parent, rest);
    }
    folder.join(file)
}

/// The files that a glob matches, or that lie directly in a folder. None if `name` is neither.
pub(super) fn matches_of(name: &Path) -> Result<Option<Vec<PathBuf>>, Error> {
    let mut pattern =
        if name.is_dir() { Pattern { fixed: name.to_owned(), rest: "*".to_owned() } } else { Pattern::of(name) };
    pattern.rest = with_endings_in_any_case(&pattern.rest);
    if pattern.rest.is_empty() { Ok(None) } else { pattern.expand(|_| false).map(Some) }
}

/// The folder in which a glob starts, if there is no such folder.
pub(super) fn missing_folder(name: &Path) -> Option<PathBuf> {
    let Pattern { fixed, rest } = Pattern::of(name);
    (!rest.is_empty() && !fixed.is_dir()).then_some(fixed)
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text).literal_separator(true).build()
}

/// A path, split where its wildcards start.
struct Pattern {
    fixed: PathBuf,
    rest: String,
}

impl Pattern {
    /// A name that exists, such as `2027 [draft]`, is not treated as a wildcard.
    fn of(path: &Path) -> Self {
        let is_fixed = |start: &&Path| {
            let is_wild = |part: &Path| {
                part.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?', '[', '{']))
            };
            start.ancestors().all(|part| !is_wild(part) || part.exists())
        };
        let fixed = path.ancestors().find(is_fixed).unwrap_or(Path::new(""));
        let rest = path.strip_prefix(fixed).unwrap_or(path).to_string_lossy().into_owned();
        Self { fixed: if fixed.as_os_str().is_empty() { ".".into() } else { fixed.to_owned() }, rest }
    }

    /// The files that match, and what each folder that matches gives, as when a shell expands it.
    fn expand(&self, folder_gives: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
        let matcher = glob(&self.rest).map_err(|error| Error::Usage(error.to_string()))?.compile_matcher();
        if !self.fixed.is_dir() {
            return Ok(Vec::new());
        }
        let matches =
            |path: &Path| path.strip_prefix(&self.fixed).is_ok_and(|below| below != "" && matcher.is_match(below));
        let depth = if self.rest.contains("**") { usize::MAX } else { self.rest.split('/').count() };
        Ok(self.walk(
            |file| matches(file) || (file.ancestors().any(matches) && folder_gives(file)),
            |folder| folder.depth() < depth || folder.path().ancestors().any(matches),
        ))
    }

    /// Lists files in the order of their names. As in a shell, hidden files and folders are found only by a dot in the
    /// pattern.
    fn walk(&self, takes: impl Fn(&Path) -> bool, enters: impl Fn(&DirEntry) -> bool) -> Vec<PathBuf> {
        let dotted = self.rest.split('/').filter(|part| part.starts_with('.'));
        let dotted: Vec<_> = dotted.filter_map(|part| Some(glob(part).ok()?.compile_matcher())).collect();
        let is_seen = |entry: &DirEntry| {
            let name = entry.file_name();
            let is_shown = !name.as_encoded_bytes().starts_with(b".") || dotted.iter().any(|part| part.is_match(name));
            entry.depth() == 0 || (is_shown && (!entry.file_type().is_dir() || enters(entry)))
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(&self.fixed).follow_links(true).into_iter().filter_entry(is_seen) {
            let path = match &entry {
                Ok(entry) if !entry.file_type().is_file() || !takes(entry.path()) => continue,
                Ok(entry) => entry.path(),
                // A link that leads nowhere, or round in a circle, hides no file unless it is named like one.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) if error.path().is_some_and(|path| path.is_symlink() && !takes(path)) => continue,
                Err(error) => error.path().unwrap_or(&self.fixed),
            };
            files.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files
    }
}

/// The `input` and `exclude` of a saved check.
pub(super) struct InputFilter {
    names: Vec<PathBuf>,
    included: GlobSet,
    excluded: GlobSet,
    pub line: u64,
}

impl InputFilter {
    pub(super) fn new(folder: &Path, input: &[String], exclude: &[&String], line: u64) -> Result<Self, String> {
        let names: Vec<_> =
            input.iter().map(|name| if name == "-" { name.into() } else { inside(folder, name) }).collect();
        let excluded: Vec<_> = exclude.iter().map(|name| folder.join(name)).collect();
        let [included, excluded] = [(&names, XML_FILES), (&excluded, "**")]
            .map(|(patterns, below)| globs(patterns, below).map_err(|error| error.to_string()));
        Ok(Self { names, included: included?, excluded: excluded?, line })
    }

    pub(super) fn takes(&self, file: &Path) -> bool {
        self.included.is_match(absolute(file)) && !self.excludes(file)
    }

    pub(super) fn excludes(&self, file: &Path) -> bool {
        !self.excluded.is_empty() && self.excluded.is_match(absolute(file))
    }

    pub(super) fn find(&self, outputs: &[PathBuf], allow_empty: bool) -> Result<Inputs, String> {
        let mut inputs = Inputs::named(&self.names, &[], outputs, allow_empty).map_err(|error| error.to_string())?;
        inputs.files.retain(|file| !self.excludes(file));
        if inputs.files.is_empty() && !allow_empty {
            return Err("this check is left with no file; if that is in order, say so with allow-empty".to_owned());
        }
        Ok(inputs)
    }
}

/// Each pattern, and what `below` matches in a folder of that name.
fn globs(patterns: &[PathBuf], below: &str) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for Pattern { fixed, rest } in patterns.iter().map(|pattern| Pattern::of(pattern)) {
        let start = globset::escape(&absolute(&fixed).to_string_lossy());
        let whole = format!("{}/{rest}", start.trim_end_matches('/'));
        let whole = whole.trim_end_matches('/');
        set.add(glob(&format!("{whole}/{below}"))?).add(glob(whole)?);
    }
    set.build()
}
