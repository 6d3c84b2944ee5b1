//! Finds the parts of a split output that earlier runs left, whichever of them have been taken away since.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// The names of all parts of one document. They differ only in some runs of digits.
#[derive(Debug, Clone)]
pub(crate) struct PartNames {
    layout: Layout,
    /// The name of any part below the folder, without the digits that differ.
    pattern: Vec<u8>,
    /// The name of the first part below the folder.
    first: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Layout {
    /// The innermost folder that all parts are in.
    folder: PathBuf,
    depth: usize,
    /// Which runs of digits and of other bytes differ, counted from 0.
    numbers: Vec<usize>,
}

impl PartNames {
    /// None if the two parts have one name.
    pub(crate) fn new(first: &Path, second: &Path) -> Option<Self> {
        let shared = first.components().zip(second.components()).take_while(|(one, other)| one == other);
        let folder: PathBuf = shared.map(|(step, _)| step).collect();
        let first = first.strip_prefix(&folder).ok()?;
        let second = second.strip_prefix(&folder).ok()?;
        let pairs = runs(first).zip(runs(second)).enumerate();
        let numbers: Vec<usize> = pairs.filter(|(_, (one, other))| one != other).map(|(index, _)| index).collect();
        let layout = Layout { folder, depth: first.components().count(), numbers };
        (layout.depth > 0).then(|| Self { pattern: layout.pattern_of(first), layout, first: first.to_owned() })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.layout.folder
    }

    /// The name of the first part. It identifies the document, whichever folder the run was started in.
    pub(crate) fn first(&self) -> &Path {
        &self.first
    }
}

impl Layout {
    fn pattern_of(&self, name: &Path) -> Vec<u8> {
        let is_number = |index, run: &[u8]| self.numbers.contains(&index) && run[0].is_ascii_digit();
        let runs = runs(name).enumerate().map(|(index, run)| if is_number(index, run) { b"\0" } else { run });
        runs.flatten().copied().collect()
    }
}

fn runs(name: &Path) -> impl Iterator<Item = &[u8]> {
    name.as_os_str().as_encoded_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit())
}

/// Finds the existing files that are named like a part of one of the `documents`, each with that document's value. A
/// folder is listed only once for all documents.
pub(super) fn existing<T: Copy>(documents: &[(PartNames, T)]) -> Vec<(PathBuf, T)> {
    let mut layouts: BTreeMap<&Layout, HashMap<&[u8], Vec<T>>> = BTreeMap::new();
    for (names, given) in documents {
        layouts.entry(&names.layout).or_default().entry(&names.pattern).or_default().push(*given);
    }
    let mut found = Vec::new();
    for (layout, patterns) in layouts {
        let folder = super::folder::or_current(&layout.folder);
        let entries = walkdir::WalkDir::new(folder).min_depth(layout.depth).max_depth(layout.depth);
        for entry in entries.into_iter().flatten() {
            let name = entry.path().strip_prefix(folder).expect("a walk stays in its folder");
            let documents = patterns.get(&layout.pattern_of(name)[..]).into_iter().flatten();
            found.extend(documents.map(|&given| (layout.folder.join(name), given)));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_found_after_a_gap_and_in_folders_of_their_own() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in ["v7-3.xml", "v7-120.xml", "v8-3.xml", "v7-x.xml", "004/a.xml", "004/b.xml", "sent/a.xml"] {
            std::fs::create_dir_all(at(name).parent().unwrap()).unwrap();
            std::fs::write(at(name), "").unwrap();
        }
        let names = |first, second| PartNames::new(&at(first), &at(second));
        let documents =
            [(names("v7-1.xml", "v7-2.xml").unwrap(), 'v'), (names("001/a.xml", "002/a.xml").unwrap(), 'a')];
        let mut found = existing(&documents);
        found.sort();
        assert_eq!(found, [(at("004/a.xml"), 'a'), (at("v7-120.xml"), 'v'), (at("v7-3.xml"), 'v')]);
        assert!(names("v.xml", "v.xml").is_none());
    }
}
