//! Picks the element that repeats, and says which do when a record path is missing or matches nothing.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use crate::charset::CharsetError;
use crate::error::Error;
use crate::input::xml::{Census, ElementPath, EntityFiles, XmlFile, is_read_once};
use crate::input::xslt::Stylesheet;
use crate::job::transform::{Output, transform};
use crate::libxml::Stop;
use crate::model::message::{Message, message};
use crate::model::wording::listed;

/// The result of opening a file. The inner error is about its data, and the outer one about the system or a damaged
/// archive.
pub(crate) type Opening = Result<Result<XmlFile, CharsetError>, Error>;

/// Inputs that were read once already and cannot be opened again, such as standard input.
#[derive(Default)]
pub(crate) struct Opened(Mutex<HashMap<PathBuf, Opening>>);

impl Opened {
    pub(crate) fn keep(&mut self, path: &Path, file: Opening) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), file);
    }

    pub(in crate::job) fn open(&self, path: &Path, entity_files: &EntityFiles) -> Opening {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(path);
        kept.unwrap_or_else(|| XmlFile::open(path, entity_files))
    }
}

pub(crate) struct Picked {
    pub record: String,
    /// Tells the user which element was picked.
    pub remark: Option<String>,
}

/// Picks the record path for these files.
pub(crate) fn pick_record(
    files: &[PathBuf],
    sheet: Option<&Stylesheet>,
    entity_files: &EntityFiles,
    opened: &mut Opened,
) -> Result<Picked, Error> {
    let mut census = Census::default();
    for path in files {
        let file = XmlFile::open(path, entity_files);
        // The next reading reports a file that cannot be read or transformed.
        match (&file, sheet) {
            (Ok(Ok(file)), None) => count(&mut census, file)?,
            (Ok(Ok(file)), Some(sheet)) if let Output::Made(made) = transform(sheet, file)?.output => {
                count(&mut census, &made)?
            }
            _ => {}
        }
        if is_read_once(path) {
            opened.keep(path, file);
        }
    }
    pick(&census).map_err(|choices| {
        Error::Usage(format!("several elements repeat; name the one that is a row with --record: {choices}"))
    })
}

/// Counts the elements of a file. If it is malformed, the next reading reports that.
pub(super) fn count(census: &mut Census, file: &XmlFile) -> Result<(), Error> {
    match census.add(file) {
        Err(Stop::Io(error)) => Err(Error::reading(&file.path)(error)),
        _ => Ok(()),
    }
}

/// The one outermost element that repeats, or else the root. The error lists the choices.
pub(super) fn pick(census: &Census) -> Result<Picked, String> {
    let repeating = || census.paths.iter().filter(|path| path.repeats);
    let mut outermost: Vec<&ElementPath> =
        repeating().filter(|path| census.lineage(path).skip(1).all(|above| !above.repeats)).collect();
    // If some repeating elements have children, a list of plain values is unlikely to be the table that is meant.
    if outermost.iter().any(|path| path.has_parts) {
        outermost.retain(|path| path.has_parts);
    }
    match outermost[..] {
        [] => {
            let remark = "no element repeats, so each file is one row".to_owned();
            Ok(Picked { record: "/*".to_owned(), remark: (!census.paths.is_empty()).then_some(remark) })
        }
        [only] => {
            let record = census.spell(only);
            let others = match described(census, repeating().filter(|&other| !std::ptr::eq(other, only))) {
                none if none.is_empty() => none,
                others => format!("; these repeat too: {others}"),
            };
            Ok(Picked { remark: Some(format!("each {record} is a row{others}")), record })
        }
        _ => Err(described(census, repeating())),
    }
}

fn described<'a>(census: &Census, paths: impl Iterator<Item = &'a ElementPath>) -> String {
    let mut paths: Vec<&ElementPath> = paths.collect();
    // The list is cut short, and the outer ones matter most.
    paths.sort_by_cached_key(|path| census.lineage(path).filter(|above| above.repeats).count());
    listed(paths.into_iter().map(|path| format!("{} ({})", census.spell(path), path.count)))
}

/// The message for a record path that matches nothing in `file`.
pub(in crate::job) fn no_match(record: &str, file: &XmlFile) -> Result<Message, Error> {
    const MOST_COMPARED: usize = 2000;
    let mut census = Census::default();
    count(&mut census, file)?;
    let local = |step: &str| step.split('[').next().and_then(|name| name.rsplit(':').next()).map(str::to_lowercase);
    let last = record.rsplit('/').next().and_then(local);
    let paths: Vec<String> = census.paths.iter().take(MOST_COMPARED).map(|path| census.spell(path)).collect();
    let mut alike = census.paths.iter().zip(&paths).filter(|(path, _)| local(&path.step) == last).peekable();
    if let Some((_, list)) = alike.next_if(|(path, _)| path.count == 0) {
        return Ok(message!("the list {} is empty; if that is in order, say so with allow-empty", list));
    }
    let is_as_deep = |path: &&str| path.matches('/').count() >= record.matches('/').count();
    let advice = match alike.next() {
        Some((_, path)) => Message::suggesting(path),
        None => Message::did_you_mean(record, paths.iter().map(String::as_str).filter(is_as_deep)),
    };
    let advice = match described(&census, census.paths.iter().filter(|path| path.repeats)) {
        _ if !advice.is_empty() => advice,
        none if none.is_empty() => message!("; if the file may be empty, say so with allow-empty"),
        repeating => message!("; these elements repeat: {}", repeating),
    };
    Ok(message!("no element matches the record path {}{}", record, advice))
}
