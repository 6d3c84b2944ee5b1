//! Names the entries of a valid output that is a ZIP archive.

use std::path::{Component, Path, PathBuf};

use crate::input::zip;
use crate::output::EntryName;

/// The archive that a filled output name stands for, and the name of the entry if it goes on to give one.
pub(super) fn split(output: &Path) -> (&Path, Option<EntryName>) {
    let archive = output.ancestors().find(|start| zip::is_archive(start)).unwrap_or(output);
    let entry = output.strip_prefix(archive).map(entry_name).ok().filter(|entry| !entry.is_empty());
    (archive, entry.map(|entry| EntryName { archive: archive.to_owned(), entry }))
}

/// The entry of a generated document is named after its archive. `number` is its position and the count of all, where
/// the archive holds several. It is padded, so that the order of the names is that of the documents.
pub(super) fn of_generated(archive: &Path, number: Option<(usize, usize)>) -> EntryName {
    let name = archive.file_stem().unwrap_or_default().to_string_lossy();
    let stem = name.strip_suffix(".xml").or(name.strip_suffix(".XML")).unwrap_or(&name);
    let entry = match number {
        Some((number, count)) => format!("{stem}-{number:0width$}.xml", width = count.to_string().len()),
        None => format!("{stem}.xml"),
    };
    EntryName { archive: archive.to_owned(), entry }
}

/// The entry of a checked file is its path below `folder`.
pub(super) fn of_checked(archive: &Path, input: &Path, folder: &Path) -> EntryName {
    let name = entry_name(input.strip_prefix(folder).unwrap_or(input));
    let entry = match name.rsplit_once('.') {
        _ if input == Path::new("-") => "stdin.xml".to_owned(),
        Some((unpacked, "gz" | "GZ")) => unpacked.to_owned(),
        _ => name,
    };
    EntryName { archive: archive.to_owned(), entry }
}

/// The innermost folder that holds all `inputs`. The folders inside an archive are part of its entries' names.
pub(super) fn shared_folder(inputs: &[PathBuf]) -> PathBuf {
    let mut folders =
        inputs.iter().filter_map(|input| zip::split(input).map(|(archive, _)| archive).or(input.parent()));
    let first = folders.next().unwrap_or(Path::new(""));
    let shared = folders.try_fold(first, |shared, next| shared.ancestors().find(|above| next.starts_with(above)));
    shared.map(Path::to_owned).unwrap_or_default()
}

/// No name that is written may lead out of the folder in which the archive is unpacked.
fn entry_name(path: &Path) -> String {
    let steps = path.components().filter_map(|step| match step {
        Component::Normal(name) => Some(name.to_string_lossy().replace('\\', "_")),
        _ => None,
    });
    steps.collect::<Vec<_>>().join("/")
}
