//! Builds records only to learn which rows they write, where that must be known before they are validated.

use super::rows::RowList;
use super::template::Role;
use super::{Builder, Generator, Lineage, Part, RecordPosition, positions};
use crate::model::{SourceId, Tree};

/// Builds the records of these files only to learn their lineage, for an envelope that is needed before they are.
pub(crate) fn trace<'a>(generator: &Generator<'_>, parts: impl IntoIterator<Item = &'a Part>) -> Lineage {
    trace_at(generator, parts.into_iter().flat_map(|part| positions::record_positions(generator, part)))
}

pub(super) fn trace_at(generator: &Generator<'_>, record_positions: impl Iterator<Item = RecordPosition>) -> Lineage {
    let mut builder = Builder::new(generator);
    let mut tree = Tree::default();
    let mut lineage = Lineage::default();
    for record_position in record_positions {
        tree.clear();
        builder.reset();
        builder.record(&mut tree, record_position);
        lineage.add_records(&mut builder.written);
    }
    lineage
}

/// A loop in a record may take the rows of a source with no join, all or some, as in `$lines[order = $id]`. Only
/// building the records tells which rows each has.
pub(super) fn relate_unjoined_rows(generator: &mut Generator<'_>) {
    let template = &generator.template;
    let is_in_record = |id| template.ancestors_or_self(id).skip(1).any(|above| template[above].role == Role::Record);
    let is_only_in_records = |source| {
        let mut loops = template.iter().filter(|(_, element)| element.source() == Some(source)).peekable();
        loops.peek().is_some() && loops.all(|(id, _)| is_in_record(id))
    };
    let unrelated =
        generator.sources.iter().filter(|&(id, source)| source.owner.is_none() && !generator.relations.is_related(id));
    let unjoined: Vec<SourceId> = unrelated.map(|(id, _)| id).filter(|&id| is_only_in_records(id)).collect();
    if unjoined.is_empty() {
        return;
    }
    let records = generator.all_records().filter(|&record| generator.has_element(record));
    let mut lineages = vec![trace_at(generator, records.map(RecordPosition::alone))];
    // A record has the rows that it writes where it stands, and those that it would write as the only one.
    if positions::records_need_positions(generator) {
        let documents: Vec<Part> =
            (0..generator.documents.len() as u32).map(|document| generator.whole(document)).collect();
        lineages.push(trace(generator, &documents));
    }
    for source in unjoined {
        let rows_of = |record| {
            let mut rows: RowList = lineages.iter().flat_map(|lineage| lineage.rows(record, source)).copied().collect();
            rows.sort_unstable();
            rows.dedup();
            rows
        };
        let of_records = generator.all_records().map(rows_of).collect();
        generator.relations.add_unjoined(source, generator.template.records(), of_records);
    }
}
