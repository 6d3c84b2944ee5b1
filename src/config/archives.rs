//! The entries that an archive stands for, as the input of a check and as a source.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use crate::error::{Error, Mistake};
use crate::input::json::Json;
use crate::input::table::is_table;
use crate::input::zip;
use crate::model::wording::listed;

/// Excel keeps a file whose name starts so beside each workbook that is open.
pub(super) const LOCK_FILE: &str = "~$";

/// The entries of one archive, by whether they are read.
#[derive(Default)]
pub(super) struct Entries {
    pub taken: Vec<PathBuf>,
    /// Those that the archive holds beside them, unless a pattern says which are meant.
    pub passed_over: Vec<PathBuf>,
}

impl Entries {
    /// As in a folder, `gives` picks among the entries, and a `pattern` names entries or folders of them.
    pub(super) fn among(
        archive: &Path,
        all: Vec<PathBuf>,
        pattern: Option<&Path>,
        gives: impl Fn(&Path) -> bool,
    ) -> Result<Self, Error> {
        let pattern = pattern.filter(|pattern| !pattern.as_os_str().is_empty());
        if let Some(named) = pattern.map(|name| archive.join(name)).filter(|named| all.contains(named)) {
            return Ok(Self { taken: vec![named], passed_over: Vec::new() });
        }
        let glob = pattern.map(|pattern| {
            GlobBuilder::new(&with_endings_in_any_case(&pattern.to_string_lossy())).literal_separator(true).build()
        });
        let matcher =
            glob.transpose().map_err(|error| Error::Usage(error.to_string()))?.map(|glob| glob.compile_matcher());
        // As in a shell, a hidden name is found only by a pattern that has its start.
        let is_hidden = |step: &OsStr| {
            let has = |start: &str, step: &OsStr| step.as_encoded_bytes().starts_with(start.as_bytes());
            let is_named = |start: &str| pattern.is_some_and(|pattern| pattern.iter().any(|own| has(start, own)));
            [".", LOCK_FILE].into_iter().any(|start| has(start, step) && !is_named(start))
        };
        let mut entries = Self::default();
        for entry in all {
            let name = entry.strip_prefix(archive).expect("an entry lies below its archive");
            let matches = |name: &Path| matcher.as_ref().is_some_and(|matcher| name != "" && matcher.is_match(name));
            if matcher.is_some() && !name.ancestors().any(matches) {
                continue;
            }
            // An archive inside is taken, so that it is reported: it may hold any number of documents.
            let is_taken = (matches(name) || gives(&entry) || zip::is_archive(&entry))
                && !zip::is_macos_metadata(&entry)
                && !name.iter().any(is_hidden)
                && !(is_leftover(name) && pattern.is_some_and(|pattern| pattern.to_string_lossy().ends_with('*')));
            (if is_taken { &mut entries.taken } else { &mut entries.passed_over }).push(entry);
        }
        Ok(entries)
    }
}

pub(super) fn remark_on_passed_over<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> Option<String> {
    let (metadata, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| zip::is_macos_metadata(entry));
    let names = listed(others.into_iter().chain(metadata).map(|entry| entry.to_string_lossy()));
    (!names.is_empty()).then(|| format!("passed over in archives: {names}"))
}

/// What an entry may be read as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Xml,
    Json,
    Table,
    /// Beside any other kind, such a file is more likely a note to the reader than a table.
    Text,
}

impl Kind {
    fn of(entry: &Path) -> Option<Self> {
        let name = entry.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit('.').next() {
            _ if zip::is_macos_metadata(entry) => None,
            Some("xml") => Some(Self::Xml),
            Some("txt") => Some(Self::Text),
            _ if Json::of(entry) == Some(Json::Document) => Some(Self::Json),
            _ => is_table(entry).then_some(Self::Table),
        }
    }
}

/// Whether it is a backup, an unfinished download, or a file that a file manager left. The rows of a copy would go out
/// a second time.
pub(super) fn is_leftover(file: &Path) -> bool {
    const ENDINGS: [&str; 11] = [
        "~",
        ".bak",
        ".crdownload",
        ".ds_store",
        ".filepart",
        ".old",
        ".orig",
        ".part",
        ".tmp",
        "desktop.ini",
        "thumbs.db",
    ];
    let name = file.to_string_lossy().to_lowercase();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// A glob whose endings match in any case. Some programs write `B.CSV`, and `*.csv` must not lose its rows.
pub(super) fn with_endings_in_any_case(glob: &str) -> String {
    let name = glob.rfind('/').map_or(0, |slash| slash + 1);
    let (stem, endings) = glob.split_at(glob[name..].find('.').map_or(glob.len(), |dot| name + dot));
    let in_any_case = |letter: char| match letter.is_ascii_alphabetic() && !endings.contains(['[', ']', '\\']) {
        true => format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase()),
        false => letter.to_string(),
    };
    // A hidden name has no ending, and is found by its dot.
    if stem.len() == name {
        glob.to_owned()
    } else {
        stem.to_owned() + &endings.chars().map(in_any_case).collect::<String>()
    }
}

/// The entries that `archive` gives a source. There is at least one, unless it `may_be_empty`.
pub(super) fn of_source(archive: &Path, pattern: Option<&Path>, may_be_empty: bool) -> Result<Entries, Error> {
    let all = zip::entries(archive).map_err(Error::reading(archive))?;
    let held = listed(all.iter().filter_map(|entry| Some(entry.strip_prefix(archive).ok()?.to_string_lossy())));
    let mut entries = Entries::among(archive, all, pattern, |entry| Kind::of(entry).is_some())?;
    let is_text = |entry: &PathBuf| Kind::of(entry) == Some(Kind::Text);
    if pattern.is_none() && !entries.taken.iter().all(is_text) {
        entries.passed_over.extend(entries.taken.extract_if(.., |entry| is_text(entry)));
    }
    let mut kinds = entries.taken.iter().filter_map(|entry| Kind::of(entry));
    let first = kinds.next();
    let problem = match pattern {
        _ if held.is_empty() && may_be_empty => return Ok(entries),
        _ if held.is_empty() => "the archive is empty; if that is in order, say so with allow-empty".to_owned(),
        Some(name) if entries.taken.is_empty() => {
            format!("no entry matches {}; the archive holds {held}", name.display())
        }
        None if entries.taken.is_empty() || kinds.any(|kind| Some(kind) != first) => format!(
            "it is not clear which entries are the source; name them, as in {}, since the archive holds {held}",
            archive.join("*.csv").display()
        ),
        _ => return Ok(entries),
    };
    Err(Error::Source(Mistake::in_file(archive, problem)))
}
