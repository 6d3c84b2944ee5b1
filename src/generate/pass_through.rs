//! Finds and reads the columns that are kept beside each document, when documents are the rows of a table.

use super::relations::Extent;
use super::rows::{ColumnSlot, Sources};
use super::template::Template;
use super::{Generator, GeneratorSettings, Part, relations};
use crate::error::{Error, Mistake};
use crate::model::SourceId;
use crate::model::message::{Message, message};
use crate::xpath::Form;

/// Finds each column, first in the source that the root repeats over.
pub(super) fn find(
    config: &GeneratorSettings<'_>,
    template: &mut Template<'_>,
    sources: &Sources,
) -> Result<Vec<ColumnSlot>, Error> {
    let looped = template.elements.iter().filter_map(|element| element.source());
    let candidates: Vec<SourceId> = looped.chain(sources.iter().map(|(id, _)| id)).collect();
    let mut slots = Vec::new();
    for name in config.pass_through {
        let mistake = |message: Message| {
            Error::Flow(Mistake::at(config.flow, name.line, message!("in pass-through: {}", message)))
        };
        let mut found = candidates.iter().filter_map(|&source| {
            let column = sources.find_column(source, name, None).transpose()?;
            Some(column.map(|column| ColumnSlot::new(source, column, Form::Text)))
        });
        let slot =
            found.next().unwrap_or_else(|| Err(sources.no_such_column(name, &candidates[..1]))).map_err(mistake)?;
        if let Some(repeat) = template.elements[0].repeat.as_mut().filter(|repeat| repeat.source == Some(slot.source)) {
            repeat.add_read_column(slot);
        }
        slots.push(slot);
    }
    Ok(slots)
}

/// The cell of each pass-through column, as it was read. It must be the same in all rows of the part.
pub(crate) fn cells<'g>(generator: &'g Generator<'_>, part: &Part) -> Result<Vec<Option<&'g str>>, Error> {
    let lineage = generator.lineage();
    let cell = |&ColumnSlot { source: id, column, .. }: &ColumnSlot| {
        let source = &generator.sources[id];
        let mut first = None;
        let mut other = None;
        for &record in &part.records {
            relations::visit_rows(generator, record, id, Extent::Written(&lineage), &mut |row| {
                let first = *first.get_or_insert(row);
                other =
                    other.or((source.original_cell(row, column) != source.original_cell(first, column)).then_some(row));
            });
        }
        let Some((first, other)) = first.zip(other) else {
            return Ok(first.map(|row| source.original_cell(row, column)));
        };
        let message = message!(
            "the pass-through column {} is {} here but {} on line {}, which goes into the same document; \
             keep only columns that have one value in a document",
            source.column_name(column),
            Message::value(source.original_cell(other, column)),
            Message::value(source.original_cell(first, column)),
            source.table.line(first)
        );
        Err(Error::Source(Mistake::at(source.table.file_of(other), source.table.line(other), message)))
    };
    generator.pass_through.iter().map(cell).collect()
}
