//! The keys that say what goes out and when: `once` and `partial`.

use std::path::{PathBuf, absolute};

use super::inputs::inside;
use super::queues::queue_input;
use super::settings::Settings;
use super::spec::OnceSpec;
use crate::connect::database::Database;
use crate::error::Error;
use crate::generate::key_parts;
use crate::job::{OnceKey, OutputName};
use crate::output::{Journal, JournalSettings, Policy, Side};
use crate::yaml::Located;

/// The variable that counts the runs which wrote something.
const RUN: &str = "run";

impl<'a> Settings<'a> {
    fn once(&self) -> Option<&'a Located<OnceSpec>> {
        self.lookup(|spec| spec.output.once.as_ref())
    }

    pub(super) fn once_key(&self) -> Option<OnceKey> {
        let Located { value: OnceSpec { key, .. }, line } = self.once()?;
        let parts = key.0.iter().flat_map(|list| key_parts(list));
        Some(OnceKey(parts.map(|part| Located { value: part.trim().to_owned(), line: *line }).collect()))
    }

    pub(super) fn journal_file(&self) -> Option<PathBuf> {
        Some(inside(self.folder(), &self.once()?.journal))
    }

    /// Waits until no other run has the journal, and gives `$run` its value.
    pub(super) fn open_journal(&mut self) -> Result<Option<Journal>, Error> {
        let Some(once) = self.once() else { return Ok(None) };
        let refuse = |message: &str| Err(self.mistake(once.line, message));
        let spec = self.spec();
        if once.key.0.is_empty() {
            return refuse("once needs a key that tells the records apart, such as key: id");
        }
        if self.streams() || queue_input(self)?.is_some() {
            return refuse("once is for runs on files and tables; messages are answered one by one, with no journal");
        }
        if self.params.iter().any(|(name, _)| name == RUN) || spec.sources.0.iter().any(|(name, _)| name.value == RUN) {
            return refuse("with once, $run counts the runs; give the parameter or the source run another name");
        }
        if once.journal.to_string_lossy().contains('{') {
            return refuse("the name of the journal takes no {EXPR}: all runs of the flow must share one");
        }
        let file = inside(self.folder(), &once.journal);
        let databases = self.output_databases()?;
        let is_journal =
            |database: &Database| database.file().is_some_and(|own| absolute(own).ok() == absolute(&file).ok());
        if databases.iter().any(is_journal) {
            return refuse("the journal is also a database that the flow writes to; give it a file of its own");
        }
        let is_trial = self.options.limit.is_some();
        let journal = Journal::open(JournalSettings { file: &file, databases, now: self.now.timestamp(), is_trial })?;
        self.params.push((RUN.to_owned(), journal.run().to_string()));
        if self.reports()?.iter().any(|(report, _)| absolute(report).ok() == absolute(&file).ok()) {
            return Err(self.mistake(once.line, "the journal is also a report; give it a file of its own"));
        }
        Ok(Some(journal))
    }

    /// Whether the run only shows what `once` would do.
    pub(super) fn is_dry_run(&self) -> bool {
        self.once().is_some() && self.options.valid.as_deref() == Some("/dev/null")
    }

    pub(super) fn policy(&self) -> Result<Policy, Error> {
        let appends = self.lookup(|spec| spec.output.append).unwrap_or(false) && !self.is_dry_run();
        let is_in_database = |name: &OutputName| name.database.is_some();
        let loads_table = self.each_check()?.iter().try_fold(false, |loads, check| {
            Ok::<_, Error>(loads || check.valid_outputs()?.iter().any(is_in_database))
        })?;
        Ok(Policy {
            all_or_nothing: appends || self.lookup(|spec| spec.output.partial) == Some(false),
            appends,
            accumulates: appends || loads_table || self.output_queue(Side::Valid).is_some(),
            sends_once: self.once().is_some(),
        })
    }

    /// The flow's own settings, and those of each check that it lists.
    fn each_check(&self) -> Result<Vec<Self>, Error> {
        let listed = self.spec().checks.iter().map(|check| self.within(check));
        listed.chain([Ok(self.clone())]).collect()
    }

    fn valid_outputs(&self) -> Result<Vec<OutputName>, Error> {
        let of_tables = self.spec().tables.0.iter().filter_map(|(_, table)| table.valid.as_ref());
        of_tables.map(|place| self.saved_output(place)).chain(self.outputs()?.valid.map(Ok)).collect()
    }

    pub(super) fn output_databases(&self) -> Result<Vec<Database>, Error> {
        let outputs = self.outputs()?;
        let of_tables = self.spec().tables.0.iter().filter_map(|(_, table)| table.rejects.as_ref());
        let of_tables = of_tables.map(|place| self.saved_output(place)).collect::<Result<Vec<_>, _>>()?;
        let all = self.valid_outputs()?.into_iter().chain(outputs.rejects).chain(outputs.skipped).chain(of_tables);
        Ok(all.filter_map(|name| name.database).collect())
    }
}
