//! Counts the files that a folder holds beside its XML, so that nobody takes an archive among them for checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::inputs::absolute;
use crate::model::wording::{counted, listed};

/// `used` are the files that the run reads or writes in any way. They are not counted.
pub(super) fn remark<'a>(passed_over: &[PathBuf], used: impl Iterator<Item = &'a PathBuf>) -> Option<String> {
    let names: HashSet<_> = passed_over.iter().map(|file| file.file_name()).collect();
    let mut seen: HashSet<PathBuf> =
        used.filter(|file| names.contains(&file.file_name())).map(|file| absolute(file)).collect();
    let mut counts = BTreeMap::<String, usize>::new();
    for file in passed_over.iter().filter(|file| seen.insert(absolute(file))) {
        *counts.entry(ending(file)).or_default() += 1;
    }
    let total = counts.values().sum();
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let by_ending = listed(counts.iter().map(|(ending, count)| format!("{count} {ending}")));
    (total > 0).then(|| {
        format!("passed over {}, since a folder gives only .xml and .xml.gz: {by_ending}", counted(total, "file"))
    })
}

fn ending(file: &Path) -> String {
    let ending = file.extension().map(|ending| format!(".{}", ending.to_string_lossy().to_lowercase()));
    ending.unwrap_or_else(|| "without an ending".to_owned())
}
