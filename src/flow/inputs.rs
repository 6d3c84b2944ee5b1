//! The XML files that names, folders and globs stand for.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use crate::error::Error;

/// Each file once, with its size if it is a plain file.
#[derive(Debug, Clone, Default)]
pub(super) struct Inputs(pub Vec<(PathBuf, Option<u64>)>);

impl Inputs {
    /// A name that stands for no file is an error, so that a slip cannot pass for success.
    pub(super) fn named(names: &[PathBuf], allow_empty: bool) -> Result<Self, Error> {
        let mut files = Vec::new();
        for name in names {
            let before = files.len();
            match name.metadata() {
                _ if name == Path::new("-") => files.push((name.clone(), None)),
                Ok(found) if found.is_dir() => walk(name, usize::MAX, is_xml, &mut files)?,
                Ok(found) => files.push((name.clone(), found.is_file().then_some(found.len()))),
                Err(_) if name.components().any(is_pattern) => expand(name, &mut files)?,
                Err(error) => return Err(Error::reading(name)(error)),
            }
            if files.len() == before && !allow_empty {
                return Err(Error::Usage(format!(
                    "no XML file matches {}; if that is in order, say so with allow-empty",
                    name.display()
                )));
            }
        }
        if names.len() > 1 {
            let mut seen = hashbrown::HashSet::new();
            files.retain(|(file, _)| seen.insert(absolute(file)));
        }
        Ok(Self(files))
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(&Path) -> bool) {
        self.0.retain(|(file, _)| keeps(file));
    }
}

fn is_pattern(component: Component<'_>) -> bool {
    component.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])
}

fn is_xml(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".xml") || name.ends_with(".xml.gz")
}

fn expand(pattern: &Path, files: &mut Vec<(PathBuf, Option<u64>)>) -> Result<(), Error> {
    let fixed: PathBuf = pattern.components().take_while(|&component| !is_pattern(component)).collect();
    let rest: PathBuf = pattern.components().skip(fixed.components().count()).collect();
    let text = rest.to_string_lossy();
    let glob = GlobBuilder::new(&text)
        .literal_separator(true)
        .build()
        .map_err(|error| Error::Usage(error.to_string()))?
        .compile_matcher();
    let depth = if text.contains("**") { usize::MAX } else { rest.components().count() };
    let fixed = if fixed.as_os_str().is_empty() { PathBuf::from(".") } else { fixed };
    if !fixed.is_dir() {
        return Ok(());
    }
    walk(&fixed, depth, |file| file.strip_prefix(&fixed).is_ok_and(|inside| glob.is_match(inside)), files)
}

/// In the order of their names. Hidden files and folders are passed over, as a shell does.
fn walk(
    folder: &Path,
    depth: usize,
    takes: impl Fn(&Path) -> bool,
    files: &mut Vec<(PathBuf, Option<u64>)>,
) -> Result<(), Error> {
    let walker = WalkDir::new(folder).max_depth(depth).follow_links(true);
    let start = files.len();
    for entry in walker
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or round in a circle, hides no file unless it is named like one.
            Err(error) if error.path().is_some_and(|path| path.is_symlink() && !takes(path)) => continue,
            Err(error) => return Err(Error::reading(&error.path().unwrap_or(folder).to_owned())(error.into())),
        };
        if entry.file_type().is_file() && takes(entry.path()) {
            let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
            files.push((path.to_owned(), entry.metadata().ok().map(|found| found.len())));
        }
    }
    files[start..].sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    Ok(())
}

/// Without `.` and `..`, and without asking the file system.
fn absolute(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path })
        .unwrap_or_default()
        .components()
    {
        match component {
            Component::ParentDir => _ = whole.pop(),
            other => whole.push(other),
        }
    }
    whole
}

/// The `input` and `exclude` of a saved check.
pub(super) struct Wanted {
    names: Vec<PathBuf>,
    included: GlobSet,
    excluded: GlobSet,
    pub line: u64,
}

impl Wanted {
    pub(super) fn new(folder: &Path, input: &[String], exclude: &[&String], line: u64) -> Result<Self, String> {
        let names = input.iter().map(|name| if name == "-" { name.into() } else { folder.join(name) }).collect();
        let included = globs(folder, input.iter(), "**/*.{[xX][mM][lL],[xX][mM][lL].gz}")?;
        Ok(Self { names, included, excluded: globs(folder, exclude.iter().copied(), "**")?, line })
    }

    pub(super) fn takes(&self, file: &Path) -> bool {
        self.included.is_match(absolute(file)) && !self.excluded.is_match(absolute(file))
    }

    /// Whether it takes the file, or leaves it out on purpose.
    pub(super) fn covers(&self, file: &Path) -> bool {
        self.included.is_match(absolute(file)) || self.excluded.is_match(absolute(file))
    }

    pub(super) fn find(&self, allow_empty: bool) -> Result<Inputs, String> {
        let mut inputs = Inputs::named(&self.names, allow_empty).map_err(|error| error.to_string())?;
        if !self.excluded.is_empty() {
            inputs.retain(|file| !self.excluded.is_match(absolute(file)));
        }
        if inputs.0.is_empty() && !allow_empty {
            return Err("this check is left with no file; if that is in order, say so with allow-empty".to_owned());
        }
        Ok(inputs)
    }
}

/// Each pattern, and what `inside` matches in a folder of that name.
fn globs<'a>(folder: &Path, patterns: impl Iterator<Item = &'a String>, inside: &str) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.map(Path::new) {
        let fixed: PathBuf = pattern.components().take_while(|&component| !is_pattern(component)).collect();
        let rest = pattern.components().skip(fixed.components().count());
        let start = globset::escape(&absolute(&folder.join(&fixed)).to_string_lossy());
        let whole = rest.fold(start, |whole, component| format!("{whole}/{}", component.as_os_str().to_string_lossy()));
        for text in [format!("{whole}/{inside}"), whole] {
            set.add(GlobBuilder::new(&text).literal_separator(true).build().map_err(|error| error.to_string())?);
        }
    }
    set.build().map_err(|error| error.to_string())
}
