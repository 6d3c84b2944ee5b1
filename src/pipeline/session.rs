//! What the checks of one command share: one outcome, and one set of outputs that appear together or not at all.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::excerpts::Excerpts;
use crate::error::Error;
use crate::libxml::Heap;
use crate::outcome::Outcome;
use crate::report::ReportFormat;
use crate::sink::{Held, Staging};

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
    pub(super) jobs: usize,
    pub excerpts: Excerpts,
    progress: Option<Progress>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Session {
    /// `inputs` are all the files that are read, none of which may be written.
    pub(crate) fn new(inputs: &[PathBuf], jobs: usize, progress: Option<Progress>) -> Self {
        let (done, total) = (AtomicU64::new(0), AtomicU64::new(0));
        Self { staging: Staging::new(inputs), jobs, excerpts: Excerpts::None, progress, done, total }
    }

    pub(super) fn expect(&self, work: u64) {
        self.total.fetch_add(work, Ordering::Relaxed);
    }

    pub(super) fn advance(&self, work: u64) {
        if let Some(Progress(listener)) = &self.progress {
            let (done, total) =
                (self.done.fetch_add(work, Ordering::Relaxed) + work, self.total.load(Ordering::Relaxed));
            listener(done.min(total), total);
        }
    }

    /// The outputs that become messages.
    pub(crate) fn take_held(&self) -> Result<Vec<Held>, Error> {
        self.staging.take_held()
    }

    /// Writes the reports, and puts every output in place.
    pub(crate) fn finish(self, mut outcome: Outcome, reports: &[(PathBuf, ReportFormat)]) -> Result<Outcome, Error> {
        outcome.remarks.extend(Heap::take_excess().map(|excess| excess.to_string()));
        let transactions = self.staging.load(outcome.passed(), &mut outcome.remarks)?;
        for (path, format) in reports {
            let mut file = self.staging.create(path)?;
            format.write(&outcome, &mut file).map_err(Error::writing(path))?;
            file.finish()?;
        }
        outcome.written = self.staging.commit_with(transactions)?;
        // Threads stage files in any order.
        outcome
            .written
            .sort_by_cached_key(|path| (path.parent().map(PathBuf::from), path.as_os_str().len(), path.clone()));
        Ok(outcome)
    }
}
