//! `check`: XML files in, each record judged, and the files written again without their rejects.

mod file;
mod findings;
mod pieces;
mod records;
mod rejects;
mod settle;

use std::path::{Path, PathBuf};

use super::checks::Checks;
use super::judge::Judge;
use super::outputs::{OutputName, Outputs, RejectFormat};
use super::session::Session;
use super::tolerance::Tolerance;
use super::workers::with_queue;
use crate::error::Error;
use crate::outcome::Outcome;
use file::{Checked, FileCheck};

/// Smaller files are checked side by side, each on one thread; larger ones one after another, each on all.
const LARGE_BYTES: u64 = 2 << 20;
/// Small files go to a worker in lots of about this size.
const LOT_BYTES: u64 = 128 << 10;

pub(crate) struct CheckPlan {
    /// Each with its size, if it is a plain file.
    pub files: Vec<(PathBuf, Option<u64>)>,
    /// The whole run has one file, so there is nothing to go on with if it cannot be read.
    pub is_only_file: bool,
    pub checks: Checks,
    pub outputs: Outputs,
    pub tolerance: Tolerance,
}

impl CheckPlan {
    fn path_for(&self, name: &OutputName, input: &Path) -> Result<PathBuf, Error> {
        let whole = if input == Path::new("-") {
            "stdin".into()
        } else {
            input.file_name().unwrap_or_default().to_string_lossy()
        };
        let stem = Path::new(whole.strip_suffix(".gz").unwrap_or(&whole)).file_stem().unwrap_or_default();
        name.fill(&self.checks.params, Some(("file", &stem.to_string_lossy())), self.checks.now)
    }

    fn reject_format(&self) -> Result<Option<RejectFormat>, Error> {
        self.outputs.rejects.as_ref().map(|name| name.reject_format(RejectFormat::Xml)).transpose()
    }

    fn ensure_sound(&self) -> Result<(), Error> {
        self.reject_format()?;
        if let Some(record) = self.checks.record().filter(|record| !record.only_attribute_predicates()) {
            return Err(Error::Usage(format!(
                "the record path \"{}\" may test attributes only; test the rest with when",
                record.text()
            )));
        }
        let Some(valid) = &self.outputs.valid else { return Ok(()) };
        valid.ensure_xml()?;
        if self.files.len() > 1 && !valid.text.value.contains('{') {
            return Err(valid.mistake(format!(
                "{} files cannot share one valid output; put {{$file}} in its name",
                self.files.len()
            )));
        }
        Ok(())
    }
}

/// Returns the names of the files that could not be read.
pub(crate) fn check(plan: &CheckPlan, session: &Session, outcome: &mut Outcome) -> Result<Vec<String>, Error> {
    plan.ensure_sound()?;
    session.expect(plan.files.iter().filter_map(|&(_, size)| size).sum());
    let mut checked = check_files(plan, session)?;
    rejects::write(plan, session, &mut checked)?;
    let has_records = checked.iter().any(|file| file.is_judged);
    let unread = checked.iter().filter(|file| file.is_unread).map(|file| file.input.file.clone()).collect();
    for file in checked {
        outcome.inputs.push(file.input);
        outcome.findings.extend(file.findings);
        outcome.remarks.extend(file.remarks);
    }
    outcome.findings.extend(plan.checks.idle_rules().into_iter().filter(|_| has_records));
    Ok(unread)
}

fn check_files(plan: &CheckPlan, session: &Session) -> Result<Vec<Checked>, Error> {
    let verified = Default::default();
    let one = |jobs| FileCheck { plan, session, jobs, verified: &verified };
    let small_size = |index: usize| plan.files[index].1.filter(|&size| size < LARGE_BYTES && plan.files.len() > 1);
    let mut checked: Vec<Option<Checked>> = plan.files.iter().map(|_| None).collect();
    let mut judge = Judge::new(&plan.checks);

    let check_lot = |judge: &mut _, lot: Vec<usize>| -> Result<Vec<_>, Error> {
        lot.into_iter().map(|index| Ok((index, one(1).check(judge, &plan.files[index].0)?))).collect()
    };
    with_queue(session.jobs, &mut judge, &|| Judge::new(&plan.checks), &check_lot, |queue| {
        let mut keep = |lot: Result<Vec<_>, Error>| {
            lot.map(|lot| lot.into_iter().for_each(|(index, file): (usize, _)| checked[index] = Some(file)))
        };
        let (mut lot, mut bytes) = (Vec::new(), 0);
        for (index, size) in (0..plan.files.len()).filter_map(|index| Some((index, small_size(index)?))) {
            lot.push(index);
            bytes += size + 1024;
            if bytes >= LOT_BYTES {
                queue.give(std::mem::take(&mut lot));
                bytes = 0;
                std::iter::from_fn(|| queue.ready()).try_for_each(&mut keep)?;
            }
        }
        queue.give(lot);
        std::iter::from_fn(|| queue.wait()).try_for_each(keep)
    })?;
    let in_order = checked.into_iter().zip(&plan.files);
    in_order.map(|(small, (path, _))| small.map_or_else(|| one(session.jobs).check(&mut judge, path), Ok)).collect()
}
