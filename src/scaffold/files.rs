//! Reads the files that a scaffold starts from, and writes its own, all or none.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Error, Mistake};
use crate::input::table::is_table;
use crate::input::xml::{EntityFiles, Resolver, ResolverSettings, Spot, XmlFile, locate};
use crate::input::zip;
use crate::libxml::{Handler, Stop};
use crate::model::wording::listed;
use crate::output::{Inputs, Policy, Staging};

/// The name of a file without its folder and without `.gz`.
pub(super) fn plain_name(path: &Path) -> &Path {
    let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    Path::new(if is_packed { path.file_stem() } else { path.file_name() }.unwrap_or_default())
}

/// The files, with the XML and the tables of each archive in its place.
pub(super) fn with_entries(paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !zip::is_archive(path) {
            files.push(path.clone());
            continue;
        }
        let is_data = |entry: &PathBuf| {
            let ending = plain_name(entry).extension().unwrap_or_default().to_ascii_lowercase();
            (ending == "xml" || is_table(entry) && ending != "txt") && !zip::is_macos_metadata(entry)
        };
        let (data, others): (Vec<_>, Vec<_>) =
            zip::entries(path).map_err(Error::reading(path))?.into_iter().partition(is_data);
        if data.is_empty() {
            return Err(Error::Source(Mistake::in_file(path, "the archive holds no XML and no table")));
        }
        if !others.is_empty() {
            notes.push(format!(
                "passed over in archives: {}",
                listed(others.iter().map(|entry| entry.to_string_lossy()))
            ));
        }
        files.extend(data);
    }
    Ok(files)
}

/// What samples may read of their DTDs and entities.
pub(super) fn entity_files(catalogs: &[PathBuf], trusted: &[PathBuf]) -> Result<EntityFiles, Error> {
    Ok(EntityFiles::new(&Resolver::new(&ResolverSettings { catalogs, trusted, ..Default::default() })?))
}

/// Streams a file through `handler`. A file that is not well-formed is an error, with its line.
pub(super) fn read_xml(path: &Path, entity_files: &EntityFiles, handler: &mut impl Handler) -> Result<(), Error> {
    let file = XmlFile::open(path, entity_files)?
        .map_err(|bad| Error::Source(Mistake::at(path, bad.line(), bad.to_string())))?;
    match file.parse(handler) {
        Ok(()) | Err(Stop::Halted) => Ok(()),
        Err(Stop::Io(error)) => Err(Error::reading(path)(error)),
        Err(Stop::Malformed(malformed)) => {
            let spot = Spot { offset: malformed.offset, attribute: None };
            let line = locate(&file, [spot]).map_err(Error::reading(path))?[0].line;
            Err(Error::Source(Mistake::at(path, line, malformed.message)))
        }
    }
}

/// Writes all the files, or none if one of them is there already.
pub(super) fn write_new(files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<Vec<PathBuf>, Error> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let message = "this file is there already, and init overwrites nothing; name another folder, or move the file";
        return Err(Error::Output(Mistake::in_file(taken, message)));
    }
    write_all(files, &[])
}

pub(super) fn write_all(files: &[(PathBuf, impl AsRef<[u8]>)], inputs: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let staging = Staging::new(Inputs::new(inputs, 1), Policy::default());
    for (path, text) in files {
        let mut file = staging.create(path)?;
        file.write_all(text.as_ref()).map_err(Error::writing(path))?;
        file.finish()?;
    }
    staging.commit()
}
