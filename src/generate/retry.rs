//! Ensures that a run which feeds rejects back has all rows of its records, and no rows that went out before.

use super::Generator;
use super::relations::Relation;
use super::rows::SourceSettings;
use crate::error::{Error, Mistake};
use crate::model::SourceId;

/// Whether some source is a reject file.
pub(crate) fn is_retry(generator: &Generator<'_>) -> bool {
    generator.sources.iter().any(|(_, source)| source.table.is_reject_file())
}

/// Refuses a retry that mixes rejects with rows of the first run. With a journal, whole records may come again.
pub(crate) fn check_retry(
    generator: &mut Generator<'_>,
    settings: &[SourceSettings],
    has_journal: bool,
) -> Result<(), Error> {
    let sources = &generator.sources;
    let fed_back = || sources.iter().filter(|(_, source)| source.table.is_reject_file()).map(|(id, _)| id);
    let Some(first) = fed_back().next() else { return Ok(()) };
    if let Some(listed) = fed_back().map(|id| &sources[id]).find(|source| source.is_listed) {
        let name = &listed.name;
        let message = format!(
            "the document lists every row of {name}, and its rejects are only some of them; fix those rows in the \
             table itself, and leave out --source {name}"
        );
        return Err(Error::Source(Mistake::in_file(listed.table.file(), message)));
    }
    let root_source = |source| sources.parent_chain(source).last();
    for (id, source) in sources.iter().filter(|(_, source)| !source.table.is_reject_file() && source.len() > 0) {
        let name = &source.name;
        let has_record_rows = is_in_records(generator, id, &[Relation::Own, Relation::Below]);
        let (other, problem) = match fed_back().find(|&other| root_source(other) == root_source(id)) {
            // A parent that only surrounds the records is valid while one of them is, so it has no reject file.
            Some(_) if !has_record_rows && !fed_back().any(|other| sources.parent_chain(id).any(|up| up == other)) => {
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
            None if !has_journal && is_in_records(generator, id, &[Relation::Own]) && !is_looked_up(generator, id) => {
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
    let is_old = |record| generator.first_row(record).is_some_and(|row| !sources[row.source].table.is_reject_file());
    let (kept, dropped): (Vec<u32>, Vec<u32>) =
        generator.all_records().partition(|&record| generator.has_element(record) || !is_old(record));
    if !dropped.is_empty() {
        generator.renumber(&kept);
    }
    Ok(())
}

/// Whether feeding back the rejects of `rejected` needs a reject file of `source` too, even one without rows.
pub(crate) fn is_retried_with(generator: &Generator<'_>, source: SourceId, rejected: SourceId) -> bool {
    let is_above = |upper, lower| generator.sources.parent_chain(lower).any(|above| above == upper);
    let has_records = is_in_records(generator, rejected, &[Relation::Own, Relation::Above]);
    is_above(rejected, source)
        || has_records
            && !is_above(source, rejected)
            && !is_looked_up(generator, source)
            && is_in_records(generator, source, &[Relation::Own, Relation::Below])
}

/// The rows of a lookup are needed in every run, also where a loop lists them as records.
pub(crate) fn is_looked_up(generator: &Generator<'_>, source: SourceId) -> bool {
    generator.sources.owner_chain(source).count() > generator.sources.parent_chain(source).count()
}

fn is_in_records(generator: &Generator<'_>, source: SourceId, relations: &[Relation]) -> bool {
    generator.template.records().any(|record| {
        generator.relations.of(record, source).is_some_and(|related| relations.contains(&related.relation))
    })
}
