//! The library's way to compile schemas and rules once, and to check many documents with them.

#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::Options;
use super::redact::Redaction;
use super::settings::Settings;
use super::spec::FlowSpec;
use crate::engine::checks::Checks;
use crate::engine::excerpts::Excerpts;
use crate::error::Error;
use crate::input::xml::XmlFile;
use crate::input::xslt::{Loader, Stylesheet};
use crate::job::{self, CheckPlan, Session, Tolerance};
use crate::libxml::with_name_scope;
use crate::model::outcome::Outcome;
use crate::spill::{Budget, MemoryLimit};
use crate::xpath::Now;

/// Schemas and rules that are compiled once, and then check any number of documents, from any number of threads.
///
/// It writes nothing. To route records to valid and reject outputs, use [`Flow`](crate::Flow).
///
/// ```
/// use xmlgate::{Checker, Options};
///
/// let mut options = Options::default();
/// options.xsd = vec!["schemas/orders.xsd".into()];
/// let checker = Checker::new(&options)?;
///
/// let outcome = checker.check_file("samples/order-gate/batch.xml")?;
/// assert_eq!(outcome.findings[0].field.as_deref(), Some("Quantity"));
/// assert!(!checker.check_bytes("upload.xml", b"<Invoice/>")?.passed());
/// # Ok::<(), xmlgate::Error>(())
/// ```
pub struct Checker {
    checks: Checks,
    stylesheet: Option<Arc<Stylesheet>>,
    tolerance: Tolerance,
    jobs: usize,
    memory: MemoryLimit,
    options: Options,
}

impl Checker {
    /// Loads what `options` name. An option that is about outputs, sources or tables is an [`Error::Usage`].
    pub fn new(options: &Options) -> Result<Self, Error> {
        options.ensure_only_checks()?;
        let spec = FlowSpec::default();
        let settings = Settings::new(Path::new(""), vec![&spec], options)?;
        let checks = settings.checks(&mut Vec::new())?;
        let load = |path| Loader::default().load(path, &settings.params, settings.now).map(Arc::new);
        let checker = Self {
            checks,
            stylesheet: options.xslt.as_deref().map(load).transpose()?,
            tolerance: settings.tolerance(),
            jobs: settings.jobs(),
            memory: settings.memory(),
            options: options.clone(),
        };
        checker.plan(Now::system()).ensure_sound()?;
        Ok(checker)
    }

    /// Checks one file, in memory that does not grow with it. A file that cannot be read is an [`Error::Read`].
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Outcome, Error> {
        let files = [path.as_ref().to_owned()];
        self.check(&files, |plan| plan.files = files.to_vec())
    }

    /// Checks a document in memory, in whatever encoding it declares, and gzipped or not. Findings call it `name`.
    pub fn check_bytes(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<Outcome, Error> {
        let name = name.as_ref();
        self.check(&[], |plan| plan.set_document(name, XmlFile::of_bytes(name, bytes)))
    }

    fn plan(&self, now: Now) -> CheckPlan {
        CheckPlan {
            stylesheet: self.stylesheet.clone(),
            ..CheckPlan::new(self.checks.for_new_run(now), self.tolerance)
        }
    }

    fn check(&self, files: &[PathBuf], set_input: impl FnOnce(&mut CheckPlan)) -> Result<Outcome, Error> {
        // A checker may live for months, so each document gets the time of its own check.
        let now = if self.options.now.is_some() { self.checks.now } else { Now::system() };
        let _entered = Budget::new(self.memory).enter();
        let mut session = Session::new(files, self.jobs, self.options.progress.clone());
        if self.options.excerpts && !self.options.redact {
            session.excerpts = Excerpts::First;
        }
        let well_formed_only = self.checks.is_well_formed_only();
        let mut outcome = Outcome { time: now.timestamp(), well_formed_only, ..Outcome::default() };
        let checked = with_name_scope(|| {
            let mut plan = self.plan(now);
            set_input(&mut plan);
            job::check(&plan, &session, &mut outcome)
        });
        // If the file changed while it was read, that is the real cause of any error.
        session.ensure_inputs_unchanged()?;
        let unchecked = checked?;
        if self.options.redact {
            Redaction::new(None, Vec::new()).outcome(&mut outcome);
        }
        job::ensure_all_checked(unchecked, outcome)
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Checker").field("options", &self.options).finish_non_exhaustive()
    }
}
