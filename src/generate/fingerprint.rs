//! Says whether a record is the same as one that went out.
//!
//! Two records are the same if they agree in the cells that the flow reads from their rows, and in the values that they
//! take from other tables. Their XML cannot be compared, since it may hold a position, the time or the number of the
//! run.

use std::collections::BTreeSet;

use super::iterations;
use super::relations::{Extent, Relation};
use super::rows::{ColumnSlot, ComputedColumn, Member, Scope, Source, Usage, no_tree};
use super::template::{Content, ElementId, Segment, Text};
use super::{Generator, relations};
use crate::input::table::feedback::FILE_COLUMN;
use crate::input::table::name_of_header;
use crate::input::table::sent::{Fingerprint, varies_by_run};
use crate::model::{RowId, SourceId};

pub(super) struct Fingerprints<'g> {
    generator: &'g Generator<'g>,
    /// For each source, the columns that the flow reads, each with its name in a fingerprint.
    columns: Vec<Vec<(u16, String)>>,
    /// For each element of a record, its values that come from a source which is not joined to the record.
    foreign: Vec<Vec<&'g Text>>,
}

impl<'g> Fingerprints<'g> {
    pub(super) fn new(generator: &'g Generator<'g>) -> Self {
        let Generator { template, sources, computed, pass_through, relations, .. } = generator;
        let usages =
            template.elements.iter().map(|element| &element.usage).chain(computed.iter().map(|own| &own.usage));
        let slots = usages.flat_map(|usage| usage.loop_columns.iter().chain(&usage.other_columns)).chain(pass_through);
        let read: BTreeSet<_> = slots.map(|&ColumnSlot { source, column, .. }| (source.index(), column)).collect();
        let columns_of = |(id, source): (SourceId, &Source)| {
            // In a reject file `_file` is a column like any other, so it counts here too.
            let file_column = source.file_column().map(|column| (column, FILE_COLUMN));
            let headers = (0..).zip(source.table.headers().iter().map(String::as_str)).chain(file_column);
            let headers = headers.filter(|&(column, _)| read.contains(&(id.index(), column)));
            let name = |header: &str| format!("{}/{}", source.name, name_of_header(header.trim()).to_lowercase());
            headers.map(|(column, header)| (column, name(header))).collect()
        };

        let reads_foreign = |usage: &Usage| usage.sources.iter().any(|&source| !relations.is_related(source));
        let is_foreign = |text: &&Text| {
            let computed = computed_for(generator, &text.usage);
            (reads_foreign(&text.usage) || computed.iter().any(|column| reads_foreign(&column.usage)))
                && !varies(generator, text)
        };
        let foreign_in = |id: ElementId| {
            let content = template[id].content.iter().filter_map(|content| match content {
                Content::Text(text) => Some(text),
                Content::Element(_) => None,
            });
            let texts = template[id].attributes.iter().map(|attribute| &attribute.value).chain(content);
            if template.is_in_record(id) { texts.filter(is_foreign).collect() } else { Vec::new() }
        };
        let foreign = template.iter().map(|(id, _)| foreign_in(id)).collect();
        Self { generator, columns: sources.iter().map(columns_of).collect(), foreign }
    }

    pub(super) fn of_row(&self, RowId { source, row }: RowId) -> Fingerprint {
        let columns = &self.columns[source.index()];
        let source = &self.generator.sources[source];
        Fingerprint::of_row(columns.iter().map(|(column, name)| (&**name, source.comparable(row, *column))))
    }

    /// `scope` must have entered the record.
    pub(super) fn of_record(&self, record: u32, scope: &mut Scope<'_>) -> Fingerprint {
        let layout = &self.generator.layout;
        let mut parts = Vec::new();
        let relations = [Relation::Own, Relation::Above, Relation::Below, Relation::LookedUp];
        relations::visit_related_rows(self.generator, record, &relations, Extent::All, |row| {
            parts.push(self.of_row(row))
        });
        let own = &layout.records[record as usize];
        for iteration in layout.frames_of(record).map(|frame| &layout.frames[frame as usize]).chain([own]) {
            if let Member::Value(item) = &iteration.member {
                parts.push(of_value(&item.text(no_tree()).unwrap_or_default()));
            }
        }
        self.add_foreign_values(own.element, scope, &mut parts);
        Fingerprint::of_rows(&mut parts)
    }

    /// An expression that fails adds nothing: it rejects the record when that is built.
    fn add_foreign_values(&self, id: ElementId, scope: &mut Scope<'_>, parts: &mut Vec<Fingerprint>) {
        let template = &self.generator.template;
        for text in &self.foreign[id as usize] {
            let mut value = String::new();
            if text.segments.iter().all(|segment| segment.write(scope, &mut value).is_ok()) {
                parts.push(of_value(&value));
            }
        }
        let has_foreign =
            |&child: &ElementId| template[child].span.clone().any(|id| !self.foreign[id as usize].is_empty());
        for child in template[id].children().filter(has_foreign) {
            let Some(repeat) = &template[child].repeat else {
                self.add_foreign_values(child, scope, parts);
                continue;
            };
            let mut members = Vec::new();
            if iterations::members(scope, repeat, &mut members).is_ok() {
                iterations::arrange(scope, &template[child], repeat, &mut members);
            }
            for member in members {
                scope.enter(member, 1, 1);
                self.add_foreign_values(child, scope, parts);
                scope.leave();
            }
        }
    }
}

fn of_value(value: &str) -> Fingerprint {
    Fingerprint::of_row([(".", value)].into_iter())
}

/// Whether a text can give another value in the next run, from the same rows.
pub(super) fn varies(generator: &Generator<'_>, text: &Text) -> bool {
    let varies = |segment: &Segment| matches!(segment, Segment::Value(value) if varies_by_run(value));
    let is_computed_anew = |column: &&ComputedColumn| varies_by_run(&column.expression);
    text.usage.part
        || text.segments.iter().any(varies)
        || computed_for(generator, &text.usage).iter().any(is_computed_anew)
}

/// The computed columns that an expression reads, directly or through others.
pub(super) fn computed_for<'g>(generator: &'g Generator<'_>, usage: &Usage) -> Vec<&'g ComputedColumn> {
    let mut found = Vec::<&ComputedColumn>::new();
    let mut waiting = vec![usage];
    while let Some(usage) = waiting.pop() {
        for slot in usage.loop_columns.iter().chain(&usage.other_columns) {
            let is_read = |own: &&ComputedColumn| (own.source, own.column) == (slot.source, slot.column);
            if let Some(column) = generator.computed.iter().find(is_read)
                && !found.iter().any(is_read)
            {
                found.push(column);
                waiting.push(&column.usage);
            }
        }
    }
    found
}
