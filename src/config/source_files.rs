//! The files that the names and globs of a source stand for.
//!
//! Each file is listed once, whatever names it has. A glob never gives one of the flow's own outputs.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use regex::Regex;

use super::archives::{self, LOCK_FILE, is_leftover};
use super::inputs::{absolute, inside, matches_of, missing_folder};
use super::settings::Settings;
use crate::connect::database::split_table;
use crate::error::Error;
use crate::generate::FileNaming;
use crate::input::table::{DelimitedSettings, Table};
use crate::input::zip;
use crate::job::OutputName;
use crate::model::FileId;
use crate::model::wording::listed;
use crate::output::is_own_file;
use crate::yaml::Located;

/// What the flow or the options say about the files of one source.
pub(super) struct SourceNames<'a> {
    pub source: &'a Located<String>,
    /// There is at least one.
    pub names: &'a [PathBuf],
    /// The options give the names, and not the flow.
    pub is_given: bool,
    pub delimited: &'a DelimitedSettings,
}

pub(super) struct SourceFiles {
    /// There is at least one.
    pub files: Vec<PathBuf>,
    pub naming: FileNaming,
}

impl SourceNames<'_> {
    /// The files in the order of the names, and those of one glob in the order of their paths.
    pub(super) fn files(&self, settings: &Settings<'_>, remarks: &mut Vec<String>) -> Result<SourceFiles, Error> {
        let place = |name: &PathBuf| {
            if self.is_given || name == Path::new("-") { name.clone() } else { inside(settings.folder(), name) }
        };
        let mut files = Vec::new();
        let mut matched = HashSet::new();
        let mut is_single = self.names.len() == 1;
        // For each file, its first name, and whether it was named outright.
        let mut seen: HashMap<Identity, (PathBuf, bool)> = HashMap::new();
        for name in self.names.iter().map(place) {
            let (outer, pattern) = zip::split(&name).map_or((&*name, None), |(outer, inner)| (outer, Some(inner)));
            let found = matches_of(outer)?;
            let is_literal = found.is_none();
            let found = match found {
                Some(found) => self.meant_by(outer, self.without_outputs(found, settings, remarks)?, remarks),
                None => vec![outer.to_owned()],
            };
            let found = self.with_entries(found, pattern, settings, remarks)?;
            let is_outright = is_literal && found == [&*name];
            is_single &= is_outright;
            if let Some(folder) =
                missing_folder(outer).filter(|_| found.is_empty() && settings.spec().output.write_empty == Some(true))
            {
                // A share that is not mounted must not give a nil report.
                return Err(self.mistake(settings, &format!("there is no folder {}", folder.display())));
            } else if found.is_empty() && !settings.tolerance().allow_empty {
                let problem =
                    format!("no file matches {}; if that is in order, say so with allow-empty", name.display());
                return Err(self.mistake(settings, &problem));
            }
            for file in found {
                let Some((first, was_outright)) = seen.get_mut(&Identity::of(&file)) else {
                    seen.insert(Identity::of(&file), (file.clone(), is_outright));
                    if !is_outright {
                        matched.insert(file.clone());
                    }
                    files.push(file);
                    continue;
                };
                if is_outright && std::mem::replace(was_outright, true) {
                    let problem = format!("{} is named twice, so its rows would go out twice", file.display());
                    return Err(self.mistake(settings, &problem));
                } else if absolute(first) != absolute(&file) {
                    remarks.push(format!(
                        "{}: it is the same file as {}, and is read once",
                        file.display(),
                        first.display()
                    ));
                }
            }
        }
        if files.is_empty() {
            return Ok(SourceFiles { files: vec![place(&self.names[0])], naming: FileNaming::NoMatch });
        }
        Ok(SourceFiles { files, naming: if is_single { FileNaming::Single } else { FileNaming::Several { matched } } })
    }

    /// Refuses a database among several names.
    pub(super) fn ensure_only_files(&self, settings: &Settings<'_>) -> Result<(), Error> {
        if self.names.len() > 1 && self.names.iter().any(|name| name.to_str().and_then(split_table).is_some()) {
            return Err(self.mistake(settings, "a database is named beside other tables; join the tables in a query"));
        }
        Ok(())
    }

    /// Takes out what earlier runs of the flow wrote. A file that only has the name of an output may be an input, so
    /// it is neither read nor passed over.
    fn without_outputs(
        &self,
        mut files: Vec<PathBuf>,
        settings: &Settings<'_>,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<PathBuf>, Error> {
        files.retain(|file| !file.file_name().unwrap_or_default().to_string_lossy().starts_with(LOCK_FILE));
        let outputs = OutputNames::of(settings)?;
        let (outputs, inputs): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| outputs.matches(file));
        for file in outputs {
            let is_reject_file = || Table::read(&file, self.delimited).is_ok_and(|table| table.is_reject_file());
            if !is_own_file(&file) && !is_reject_file() {
                let problem = format!(
                    "the glob matches {}, which has the name of an output; narrow the glob, or write the outputs to \
                     another folder",
                    file.display()
                );
                return Err(self.mistake(settings, &problem));
            }
            let remark = format!("{}: passed over, since it is an output of this flow", file.display());
            if !remarks.contains(&remark) {
                remarks.push(remark);
            }
        }
        Ok(inputs)
    }

    /// The files that a folder or a glob stands for, of those that lie in it or match it.
    fn meant_by(&self, name: &Path, found: Vec<PathBuf>, remarks: &mut Vec<String>) -> Vec<PathBuf> {
        let is_open = name.is_dir() || name.as_os_str().as_encoded_bytes().ends_with(b"*");
        let (others, meant): (Vec<_>, Vec<_>) = found.into_iter().partition(|file| is_open && is_leftover(file));
        if !others.is_empty() {
            let others = listed(others.iter().map(|file| file.to_string_lossy()));
            let remark = format!("passed over {others}; to read such files, name them with their ending");
            remarks.extend(Some(remark).filter(|remark| !remarks.contains(remark)));
        }
        meant
    }

    /// The files, with the entries of each archive in its place. `pattern` picks among those.
    fn with_entries(
        &self,
        found: Vec<PathBuf>,
        pattern: Option<&Path>,
        settings: &Settings<'_>,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<PathBuf>, Error> {
        let (mut files, mut passed_over) = (Vec::new(), Vec::new());
        for file in found {
            if !zip::is_archive(&file) {
                files.push(file);
                continue;
            }
            let entries = archives::of_source(&file, pattern, settings.tolerance().allow_empty)?;
            let other = entries.passed_over.iter().find(|entry| !zip::is_macos_metadata(entry) && !is_leftover(entry));
            if let Some(other) = other.filter(|_| pattern.is_none() && !self.delimited.widths.is_empty()) {
                let (other, example) = (other.display(), file.join("*.txt"));
                let problem =
                    format!("{other} may have fixed widths too; name the entries, as in {}", example.display());
                return Err(self.mistake(settings, &problem));
            }
            files.extend(entries.taken);
            passed_over.extend(entries.passed_over);
        }
        remarks.extend(archives::remark_on_passed_over(&passed_over).filter(|remark| !remarks.contains(remark)));
        Ok(files)
    }

    fn mistake(&self, settings: &Settings<'_>, problem: &str) -> Error {
        match self.is_given {
            true => Error::Usage(format!("in --source {}: {problem}", self.source.value)),
            false => settings.mistake(self.source.line, format!("in the source {}: {problem}", self.source.value)),
        }
    }
}

/// What is equal for all names of one file, links included.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File(FileId),
    /// An archive, and the name of an entry.
    Entry(FileId, PathBuf),
    /// Standard input, or a file that is not there.
    Name(PathBuf),
}

impl Identity {
    fn of(file: &Path) -> Self {
        if let Some((archive, name)) = zip::split(file)
            && let Ok(found) = archive.metadata()
        {
            return Self::Entry((&found).into(), name.to_owned());
        }
        file.metadata().map_or_else(|_| Self::Name(absolute(file)), |found| Self::File((&found).into()))
    }
}

/// The names that the flow's outputs can have, in this run or another.
pub(super) struct OutputNames(pub Vec<Regex>);

impl OutputNames {
    pub(super) fn of(settings: &Settings<'_>) -> Result<Self, Error> {
        let outputs = settings.outputs()?;
        let is_file = |name: &&OutputName| name.database.is_none() && !name.is_stream();
        let mut patterns = Vec::new();
        // A reject file can have the name of its source before its ending, and the time at which it was set aside.
        let sources =
            settings.spec().sources.0.iter().map(|(name, _)| regex::escape(name)).collect::<Vec<_>>().join("|");
        let infix = format!(r"(\.({sources}))?(\.[0-9-]+T[0-9]+Z[0-9-]*)?");
        let placeholders = Regex::new(r"\{[^}]*\}").expect("the pattern is sound");
        for name in [&outputs.valid, &outputs.rejects, &outputs.skipped].into_iter().flatten().filter(is_file) {
            let folder = if Path::new(&name.text.value).is_absolute() { Path::new("/") } else { &name.folder };
            // No path has a NUL, so it can stand for each expression while the path is made absolute.
            let path = absolute(folder).join(&*placeholders.replace_all(&name.text.value, "\0"));
            let path = crate::report::without_dots(&path).to_string_lossy().into_owned();
            let (stem, ending) =
                path.split_at(path.rfind('.').filter(|&dot| !path[dot..].contains('/')).unwrap_or(path.len()));
            let [stem, ending] = [stem, ending].map(|text| regex::escape(text).replace('\0', "[^/]*"));
            patterns.push(format!("^{stem}{infix}{ending}{infix}$"));
        }
        for (report, _) in settings.reports()? {
            patterns.push(format!("^{}$", regex::escape(&absolute(&report).to_string_lossy())));
        }
        let compiled =
            patterns.iter().map(|pattern| Regex::new(pattern).map_err(|error| Error::Usage(error.to_string())));
        compiled.collect::<Result<_, _>>().map(Self)
    }

    fn matches(&self, file: &Path) -> bool {
        let file = absolute(file);
        self.0.iter().any(|pattern| pattern.is_match(&file.to_string_lossy()))
    }
}
