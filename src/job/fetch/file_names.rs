//! Names the copy of a URL. The name follows the URL where it can, so that people find their way in the folder.

use std::path::{Path, PathBuf};

use crate::input::xml::{LockFile, digest_of};

const FOLDER: &str = "vendor/schemas";
const MOST_FOLDERS: usize = 16;
const MOST_NAME_CHARACTERS: usize = 80;
const DIGEST_CHARACTERS: usize = 12;

/// A name in the folder of the copies that no other URL has, and under which no other content lies.
pub(super) fn choose(url: &str, sha256: &str, lock: &LockFile) -> PathBuf {
    let plain = plain_name(url);
    // Some file systems do not tell letter cases apart.
    let is_of_other = lock
        .schemas
        .iter()
        .any(|(other, locked)| other != url && locked.file.as_os_str().eq_ignore_ascii_case(plain.as_os_str()));
    let is_own = lock.schemas.get(url).is_some_and(|locked| locked.file == plain);
    let is_users = || plain.exists() && !std::fs::read(&plain).is_ok_and(|bytes| digest_of(&bytes) == sha256);
    // A name without an ending may be needed for a folder too.
    if plain.extension().is_some() && !is_of_other && (is_own || !is_users()) {
        return plain;
    }
    let stem = plain.file_stem().unwrap_or_default().to_string_lossy();
    let mut name = format!("{stem}-{}", &digest_of(url.as_bytes())[..DIGEST_CHARACTERS]);
    if let Some(ending) = plain.extension() {
        name.extend([".", &ending.to_string_lossy()]);
    }
    plain.with_file_name(name)
}

fn plain_name(url: &str) -> PathBuf {
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let address = address.split('?').next().unwrap_or(address);
    let (folders, file) = address.rsplit_once('/').unwrap_or((address, ""));
    let folders = folders.split('/').filter(|folder| !folder.is_empty()).take(MOST_FOLDERS);
    let names = folders.chain([if file.is_empty() { "index" } else { file }]).map(harmless);
    Path::new(FOLDER).join(PathBuf::from_iter(names))
}

/// The end of a name, in characters that every file system takes. It is neither hidden nor leads out of its folder.
fn harmless(name: &str) -> String {
    let kept = name.chars().skip(name.chars().count().saturating_sub(MOST_NAME_CHARACTERS));
    let is_plain = |position, character: char| {
        character.is_ascii_alphanumeric() || character == '-' || (character == '.' && position > 0)
    };
    kept.enumerate().map(|(position, character)| if is_plain(position, character) { character } else { '_' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_cannot_name_a_file_outside_the_folder_or_a_hidden_one() {
        let names = [
            "https://example.org/v1/a.xsd",
            "http://example.org:81/../../.git/%2e%2e/a b.dtd?v=/1",
            "http://example.org",
        ];
        let expected = ["example.org/v1/a.xsd", "example.org_81/_./_./_git/_2e_2e/a_b.dtd", "example.org/index"];
        assert_eq!(names.map(plain_name), expected.map(|name| Path::new(FOLDER).join(name)));
    }
}
