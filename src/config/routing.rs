//! Gives each document to the checks whose `when` takes it.
//!
//! A document that no check takes stays with the first one whose `input` matches it, and is refused there. So it
//! fails, and is counted and rejected like any other.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use tempfile::NamedTempFile;

use super::inputs::absolute;
use super::settings::Settings;
use crate::error::Error;
use crate::input::xml::{EntityFiles, XmlFile, is_read_once};
use crate::job::{Answer, CheckPlan, Condition, Opening, STDIO_NAME};
use crate::model::message::{Message, message};
use crate::model::wording::{counted, listed};
use crate::workers;

/// A check, and the files that it gets.
pub(super) struct Assignment<'a> {
    pub settings: Settings<'a>,
    pub files: Vec<PathBuf>,
    /// Why some of the files fail without being validated.
    pub refusals: HashMap<PathBuf, Message>,
}

/// Copies of the inputs that can be read only once, such as standard input, but are needed more often.
#[derive(Default)]
pub(super) struct InputCopies(HashMap<PathBuf, NamedTempFile>);

/// A file's place among those of one check.
#[derive(Clone, Copy)]
struct Candidate {
    check: usize,
    file: usize,
}

impl<'a> Assignment<'a> {
    pub(super) fn new(settings: Settings<'a>, files: Vec<PathBuf>) -> Self {
        Self { settings, files, refusals: HashMap::new() }
    }
}

/// Leaves each check with the files that its `when` takes. With `remarks`, it names each `when` that takes none.
pub(super) fn apply_conditions(
    checks: &mut [Assignment<'_>],
    jobs: usize,
    mut remarks: Option<&mut Vec<String>>,
) -> Result<InputCopies, Error> {
    let conditions: Vec<_> = checks.iter().map(|check| check.settings.condition()).collect::<Result<_, _>>()?;
    if conditions.iter().all(Option::is_none) {
        return InputCopies::of_shared_stdin(checks);
    }
    let documents = documents(checks);
    let path_of = |candidates: &[Candidate]| checks[candidates[0].check].files[candidates[0].file].clone();
    let paths: Vec<PathBuf> = documents.iter().map(|candidates| path_of(candidates)).collect();
    let copies = InputCopies::new(paths.iter().filter(|path| is_read_once(path)))?;
    let entities: Vec<_> =
        checks.iter().map(|check| Ok(EntityFiles::new(&check.settings.resolver()?))).collect::<Result<_, Error>>()?;
    let answers = workers::map(jobs, documents.iter().zip(&paths), |(candidates, path)| {
        let asked: Vec<&Condition> = candidates.iter().filter_map(|one| conditions[one.check].as_ref()).collect();
        // The check that gets a file which cannot be opened says why.
        let file = if asked.is_empty() {
            None
        } else {
            copies.open(path, &entities[candidates[0].check]).ok().and_then(Result::ok)
        };
        let mut answers = file.map(|file| Condition::answers(&asked, &file)).unwrap_or_default().into_iter();
        let answer = |one: &Candidate| match conditions[one.check] {
            Some(_) => answers.next().unwrap_or(Answer::Unknown),
            None => Answer::Yes,
        };
        candidates.iter().map(answer).collect::<Vec<_>>()
    });

    let mut kept: Vec<Vec<bool>> = checks.iter().map(|check| vec![false; check.files.len()]).collect();
    let mut has_taken = vec![false; checks.len()];
    for (candidates, answers) in documents.iter().zip(&answers) {
        for (one, answer) in candidates.iter().zip(answers) {
            kept[one.check][one.file] = matches!(answer, Answer::Yes);
            has_taken[one.check] |= matches!(answer, Answer::Yes);
        }
        for (Candidate { check, file }, reason) in refusals(checks, candidates, answers) {
            kept[check][file] = true;
            let path = checks[check].files[file].clone();
            checks[check].refusals.insert(path, reason);
        }
    }
    for ((check, kept), has_taken) in checks.iter_mut().zip(kept).zip(has_taken) {
        if let Some(remarks) = remarks.as_mut().filter(|_| !has_taken && !kept.is_empty()) {
            let (place, files) = (check.settings.place_of_condition(), counted(kept.len(), "file"));
            remarks.push(format!("{place}: when takes nothing of the {files} that its input matches"));
        }
        let mut kept = kept.into_iter();
        check.files.retain(|_| kept.next() == Some(true));
    }
    Ok(copies)
}

/// For each document, its places in the checks whose `input` matches it.
fn documents(checks: &[Assignment<'_>]) -> Vec<Vec<Candidate>> {
    let mut documents: Vec<Vec<Candidate>> = Vec::new();
    let mut positions = HashMap::new();
    for (check, assignment) in checks.iter().enumerate() {
        for (file, path) in assignment.files.iter().enumerate() {
            let position = *positions.entry(absolute(path)).or_insert(documents.len());
            documents.resize_with(documents.len().max(position + 1), Vec::new);
            documents[position].push(Candidate { check, file });
        }
    }
    documents
}

/// The checks in which one document fails for its `when`, each with the reason.
fn refusals(checks: &[Assignment<'_>], candidates: &[Candidate], answers: &[Answer]) -> Vec<(Candidate, Message)> {
    let mut refusals = Vec::new();
    let mut undeclared = BTreeSet::new();
    for (&candidate, answer) in candidates.iter().zip(answers) {
        match answer {
            Answer::Failed(why) => {
                let place = Message::authored(checks[candidate.check].settings.place_of_condition());
                refusals.push((candidate, message!("cannot work out the when at {}: {}", place, why)));
            }
            Answer::No(prefixes) => undeclared.extend(prefixes),
            Answer::Yes | Answer::Unknown => {}
        }
    }
    if refusals.is_empty() && !answers.iter().any(|answer| matches!(answer, Answer::Yes)) {
        let places = listed(candidates.iter().map(|one| checks[one.check].settings.place_of_condition()));
        let mut reason = format!("no check takes this document: when is false at {places}");
        if !undeclared.is_empty() {
            reason += &format!("; neither namespaces nor its root element declares {}", listed(undeclared));
        }
        // A check that expects failures has no reject output.
        let ordinary = candidates.iter().find(|one| !checks[one.check].settings.expects_failure());
        refusals.push((*ordinary.unwrap_or(&candidates[0]), Message::authored(reason)));
    }
    refusals
}

impl InputCopies {
    fn new<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<Self, Error> {
        let copy = |path: &PathBuf| {
            let mut copy = NamedTempFile::new().map_err(Error::writing(&std::env::temp_dir()))?;
            let copied = if path == Path::new(STDIO_NAME) {
                io::copy(&mut io::stdin().lock(), &mut copy)
            } else {
                File::open(path).and_then(|mut pipe| io::copy(&mut pipe, &mut copy))
            };
            copied.map(|_| (path.clone(), copy)).map_err(Error::reading(path))
        };
        paths.map(copy).collect::<Result<_, _>>().map(Self)
    }

    fn of_shared_stdin(checks: &[Assignment<'_>]) -> Result<Self, Error> {
        let files = checks.iter().filter(|check| check.settings.column().is_none()).flat_map(|check| &check.files);
        Self::new(files.filter(|&file| file == Path::new(STDIO_NAME)).nth(1).into_iter())
    }

    fn open(&self, path: &Path, entities: &EntityFiles) -> Opening {
        let copy = self.0.get(path).map_or(path, NamedTempFile::path);
        XmlFile::open_as(copy, path, entities)
    }

    /// Has the plan read the copies in place of the inputs. They stay open when the temporary files are removed.
    pub(super) fn give_to(&self, plan: &mut CheckPlan) {
        for path in self.0.keys().filter(|&path| plan.files.contains(path)) {
            plan.opened.keep(path, self.open(path, &plan.checks.entity_files));
        }
    }
}
