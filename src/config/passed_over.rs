//! Counts the files that a folder or an archive holds beside its XML, so that nobody takes them for checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::archives::remark_on_passed_over;
use super::inputs::absolute;
use crate::input::zip;
use crate::model::wording::{counted, listed};

/// `used` are the files that the run reads or writes in any way. They are not counted.
pub(super) fn remarks<'a>(passed_over: &[PathBuf], used: impl Iterator<Item = &'a PathBuf>) -> Vec<String> {
    let names: HashSet<_> = passed_over.iter().map(|file| file.file_name()).collect();
    let mut seen: HashSet<PathBuf> =
        used.filter(|file| names.contains(&file.file_name())).map(|file| absolute(file)).collect();
    let mut counts = BTreeMap::<String, usize>::new();
    let unused = passed_over.iter().filter(|file| seen.insert(absolute(file)));
    let (entries, files): (Vec<_>, Vec<_>) = unused.partition(|file| zip::split(file).is_some());
    let (empty_archives, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| zip::is_archive(file));
    for file in files {
        *counts.entry(ending(file)).or_default() += 1;
    }
    let total = counts.values().sum();
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let by_ending = listed(counts.iter().map(|(ending, count)| format!("{count} {ending}")));
    let on_files = (total > 0).then(|| {
        format!("passed over {}, since a folder gives only .xml, .xml.gz and .zip: {by_ending}", counted(total, "file"))
    });
    let empty = listed(empty_archives.iter().map(|archive| archive.to_string_lossy()));
    let on_empty = (!empty.is_empty()).then(|| format!("these archives are empty: {empty}"));
    [on_files, remark_on_passed_over(entries), on_empty].into_iter().flatten().collect()
}

fn ending(file: &Path) -> String {
    let ending = file.extension().map(|ending| format!(".{}", ending.to_string_lossy().to_lowercase()));
    ending.unwrap_or_else(|| "without an ending".to_owned())
}
