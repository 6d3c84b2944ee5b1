//! Sees to it that a run which feeds rejects back has all rows of its records, and no rows that went out before.

use super::Generator;
use super::rows::SourceSettings;
use super::ties::Tie;
use crate::error::{Error, Mistake};
use crate::model::SourceId;

impl Generator<'_> {
    /// Whether some source is a reject file.
    pub(crate) fn is_retry(&self) -> bool {
        self.sources.iter().any(|(_, source)| source.table.is_reject_file())
    }

    /// Refuses a retry that mixes rejects with rows of the first run. With a journal, whole records may come again.
    pub(crate) fn confine_retry(&mut self, settings: &[SourceSettings], has_journal: bool) -> Result<(), Error> {
        let sources = &self.sources;
        let fed_back = || sources.iter().filter(|(_, source)| source.table.is_reject_file()).map(|(id, _)| id);
        let Some(first) = fed_back().next() else { return Ok(()) };
        let family = |source| sources.ancestry(source).last();
        for (id, source) in sources.iter().filter(|(_, source)| !source.table.is_reject_file() && source.len() > 0) {
            let (name, is_in_records) = (&source.name, self.is_in_records(id, &[Tie::Own, Tie::Below]));
            let (other, problem) = match fed_back().find(|&other| family(other) == family(id)) {
                // A parent that only surrounds the records is valid while one of them is, so it has no reject file.
                Some(_) if !is_in_records && !fed_back().any(|other| sources.ancestry(id).any(|up| up == other)) => {
                    if settings[id.index()].is_given {
                        continue;
                    }
                    let advice = format!(
                        "{name} only surrounds the records, so name it too with --source {name}=FILE: its reject \
                         file, or the table as it was"
                    );
                    (first, advice)
                }
                Some(other) => {
                    let advice = format!(
                        "give the rejects of both, with --source {name}=FILE; if {name} had none, the records that \
                         these rows belong to have gone out without them, so correct those by other means"
                    );
                    (other, advice)
                }
                None if !has_journal && self.is_in_records(id, &[Tie::Own]) && !self.is_looked_up(id) => {
                    let advice = format!(
                        "the records of {name} would go out a second time; give its rejects too, with --source \
                         {name}=FILE, even if that file has no rows"
                    );
                    (first, advice)
                }
                None => continue,
            };
            let other = &sources[other];
            let message = format!("{} is fed back from its rejects, but {name} is not; {problem}", other.name);
            return Err(Error::Source(Mistake::in_file(other.table.file(), message)));
        }
        // A parent without records went out with the first run, or its records did.
        let is_old = |record| self.first_row(record).is_some_and(|row| !sources[row.source].table.is_reject_file());
        let (kept, dropped): (Vec<u32>, Vec<u32>) =
            self.all_records().partition(|&record| self.has_element(record) || !is_old(record));
        if !dropped.is_empty() {
            self.renumber(&kept);
        }
        Ok(())
    }

    /// Whether feeding back the rejects of `rejected` needs a reject file of `source` too, even one without rows.
    pub(crate) fn comes_back_with(&self, source: SourceId, rejected: SourceId) -> bool {
        let is_above = |upper, lower| self.sources.ancestry(lower).any(|above| above == upper);
        let has_records = self.is_in_records(rejected, &[Tie::Own, Tie::Above]);
        is_above(rejected, source)
            || has_records
                && !is_above(source, rejected)
                && !self.is_looked_up(source)
                && self.is_in_records(source, &[Tie::Own, Tie::Below])
    }

    /// The rows of a lookup are needed in every run, also where a loop lists them as records.
    fn is_looked_up(&self, source: SourceId) -> bool {
        self.sources.lineage(source).count() > self.sources.ancestry(source).count()
    }

    fn is_in_records(&self, source: SourceId, ties: &[Tie]) -> bool {
        self.template.records().any(|record| self.ties.of(record, source).is_some_and(|tied| ties.contains(&tied.tie)))
    }
}
