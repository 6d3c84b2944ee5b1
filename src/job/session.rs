//! Holds what all jobs of one command share: one outcome, and one set of outputs that appear together or not at all.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::engine::excerpts::Excerpts;
use crate::error::Error;
use crate::job::outputs::OutputName;
use crate::model::outcome::{FileChange, Outcome};
use crate::model::outputs::{Medium, Output, OutputRole, Unit};
use crate::output::{InMemoryOutput, Inputs, Journal, Policy, Receivers, SendMessages, Staging};
use crate::report::ReportFormat;

/// Hears how far a run is, as work done and work in all. It is called from several threads.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(u64, u64) + Send + Sync>);

impl Progress {
    /// `listener` gets the work done and the work in all, in bytes or records.
    pub fn new(listener: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Progress")
    }
}

pub(crate) struct Session {
    pub(super) staging: Staging,
    /// It is dropped after the staging, so that the next run with this journal finds no staging still in use.
    pub(super) journal: Option<Journal>,
    pub(super) jobs: usize,
    pub excerpts: Excerpts,
    outputs: Mutex<Vec<Output>>,
    progress: Option<Progress>,
    done: AtomicU64,
    total: AtomicU64,
}

/// What happens at the end of a command, beside putting its files in place.
#[derive(Default)]
pub(crate) struct Ending<'a> {
    pub reports: &'a [(PathBuf, ReportFormat)],
    /// The outputs that become messages, and what sends them.
    pub messages: Option<(&'a [InMemoryOutput], SendMessages<'a>)>,
    /// Takes the data out of the name of a file.
    pub redact: Option<&'a dyn Fn(&mut PathBuf)>,
}

impl Session {
    /// `inputs` are all the files that are read, none of which may be written.
    pub(crate) fn new(inputs: &[PathBuf], jobs: usize, progress: Option<Progress>) -> Self {
        Self::with_policy(Inputs::new(inputs, jobs), Policy::default(), None, jobs, progress)
    }

    pub(crate) fn with_policy(
        inputs: Inputs,
        policy: Policy,
        journal: Option<Journal>,
        jobs: usize,
        progress: Option<Progress>,
    ) -> Self {
        let staging = Staging::new(inputs, policy);
        if let Some(journal) = &journal {
            staging.set_journal(journal.path());
        }
        Self {
            staging,
            journal,
            jobs,
            excerpts: Excerpts::None,
            outputs: Mutex::default(),
            progress,
            done: AtomicU64::new(0),
            total: AtomicU64::new(0),
        }
    }

    /// Whether a run that fails keeps its valid rows out of the valid output `name`.
    pub(super) fn withholds(&self, name: &OutputName) -> bool {
        let policy = self.staging.policy();
        policy.all_or_nothing || name.database.is_some() || name.is_in_memory() && policy.accumulates
    }

    /// Tells the reports how much goes into the output `name` at `path`. Several calls for one path add up.
    pub(super) fn count_output(&self, role: OutputRole, name: &OutputName, path: &Path, count: u64, unit: Unit) {
        if let Some(medium) = name.medium() {
            self.add_output(Output::new(role, path, medium, count, unit));
        }
    }

    pub(super) fn add_output(&self, output: Output) {
        self.outputs.lock().unwrap_or_else(PoisonError::into_inner).push(output);
    }

    /// Adds the outputs that the commit will deliver to those of `outcome`, and gives each of them once.
    fn list_outputs(&self, outcome: &mut Outcome, redact: Option<&dyn Fn(&mut PathBuf)>) {
        let has_passed = outcome.passed();
        let is_delivered = |output: &Output| {
            let is_held_back = self.staging.policy().all_or_nothing || output.medium == Medium::Database;
            has_passed || output.role != OutputRole::Valid || !is_held_back
        };
        let outputs = &mut outcome.outputs;
        outputs.extend(self.outputs.lock().unwrap_or_else(PoisonError::into_inner).drain(..).filter(is_delivered));
        let sort = |outputs: &mut [Output]| outputs.sort_by_cached_key(|one| (one.role, in_natural_order(&one.name)));
        sort(outputs);
        outputs.dedup_by(|later, earlier| earlier.absorb(later));
        let Some(redact) = redact else { return };
        for output in outputs.iter_mut().filter(|output| output.role == OutputRole::Valid) {
            redact(&mut output.name);
        }
        sort(outputs);
        outputs.dedup_by(|later, earlier| {
            let is_same = earlier.absorb(later);
            earlier.copies += u64::from(is_same);
            is_same
        });
    }

    /// Adds the files that documents have named, once all are read. It fails if one of them is an output.
    pub(crate) fn add_inputs(&self, files: &[PathBuf]) -> Result<(), Error> {
        self.staging.add_inputs(files)
    }

    /// Call this before reporting any other error, since that may only follow from an input that changed.
    pub(crate) fn ensure_inputs_unchanged(&self) -> Result<(), Error> {
        self.staging.ensure_inputs_unchanged()
    }

    pub(super) fn expect(&self, work: u64) {
        self.total.fetch_add(work, Ordering::Relaxed);
    }

    pub(super) fn advance(&self, work: u64) {
        if let Some(Progress(listener)) = &self.progress {
            let done = self.done.fetch_add(work, Ordering::Relaxed) + work;
            let total = self.total.load(Ordering::Relaxed);
            listener(done.min(total), total);
        }
    }

    /// The outputs that become messages.
    pub(crate) fn take_in_memory(&self) -> Result<Vec<InMemoryOutput>, Error> {
        self.staging.take_in_memory()
    }

    /// Writes the reports, and puts every output in place.
    pub(crate) fn finish(self, mut outcome: Outcome, ending: Ending<'_>) -> Result<Outcome, Error> {
        let Ending { reports, messages, redact } = ending;
        self.staging.archives.write(&self.staging, outcome.time)?;
        let transactions = self.staging.load(outcome.passed(), &mut outcome.remarks)?;
        let withholds = self.staging.policy().all_or_nothing || messages.is_some() && self.staging.policy().accumulates;
        if withholds && !outcome.passed() && outcome.inputs.iter().any(|input| input.valid > 0) {
            outcome.remark_on_withheld_rows();
        }
        self.list_outputs(&mut outcome, redact);
        let files = reports.iter().map(|(path, _)| self.staging.create(path)).collect::<Result<Vec<_>, _>>()?;
        let commit = self.staging.plan_commit(outcome.passed(), outcome.time)?;
        let shown = |mut changes: Vec<FileChange>| {
            changes.sort_by_cached_key(|change| in_natural_order(&change.file));
            if let Some(redact) = redact {
                for change in changes.iter_mut() {
                    redact(&mut change.file);
                }
            }
            changes
        };
        outcome.earlier_files = shown(commit.changes());
        for ((path, format), mut file) in reports.iter().zip(files) {
            format.write(&outcome, &mut file).map_err(Error::writing(path))?;
            file.finish()?;
        }
        let (written, changes) = commit.finish(Receivers { transactions, messages, journal: self.journal.as_ref() })?;
        (outcome.written, outcome.earlier_files) = (written, shown(changes));
        // Threads stage files in any order.
        outcome.written.sort_by_cached_key(|path| in_natural_order(path));
        Ok(outcome)
    }
}

/// A sort key by which part 2 comes before part 10.
fn in_natural_order(path: &Path) -> impl Ord + use<> {
    (path.parent().map(PathBuf::from), path.as_os_str().len(), path.to_owned())
}
