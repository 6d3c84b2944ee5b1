//! Says whether a record is the same as one that went out.
//!
//! It is if the cells that the flow reads from its rows are, and the values that it takes from other tables. Its XML would
//! not do, since that may hold a position, the time or the number of the run.

use std::collections::BTreeSet;

use super::Generator;
use super::rows::{ColumnSlot, Member, Scope, Source, Usage, no_tree};
use super::template::{Content, ElementId, Text};
use super::ties::{Extent, Tie};
use super::turns;
use crate::input::table::name_of_header;
use crate::input::table::sent::Fingerprint;
use crate::model::{RowId, SourceId};

pub(super) struct Fingerprints<'g> {
    generator: &'g Generator<'g>,
    /// By source, the columns of its file that the flow reads, each with the name that a fingerprint has for it.
    columns: Vec<Vec<(u16, String)>>,
    /// By element of a record, its values that come from a source which no join ties to the record.
    foreign: Vec<Vec<&'g Text>>,
}

impl<'g> Fingerprints<'g> {
    pub(super) fn new(generator: &'g Generator<'g>) -> Self {
        let Generator { template, sources, computed, passed, ties, .. } = generator;
        let usages =
            template.elements.iter().map(|element| &element.usage).chain(computed.iter().map(|own| &own.usage));
        let slots = usages.flat_map(|usage| usage.loop_columns.iter().chain(&usage.other_columns)).chain(passed);
        let read: BTreeSet<_> = slots.map(|&ColumnSlot { source, column, .. }| (source.index(), column)).collect();
        let columns_of = |(id, source): (SourceId, &Source)| {
            let headers = (0..).zip(source.table.headers()).filter(|&(column, _)| read.contains(&(id.index(), column)));
            let name = |header: &str| format!("{}/{}", source.name, name_of_header(header.trim()).to_lowercase());
            headers.map(|(column, header)| (column, name(header))).collect()
        };

        let reads_foreign = |usage: &Usage| usage.sources.iter().any(|&source| !ties.is_tied(source));
        let is_foreign = |text: &&Text| {
            let computed = generator.computed_for(&text.usage);
            (reads_foreign(&text.usage) || computed.iter().any(|column| reads_foreign(&column.usage)))
                && !generator.varies(text)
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
        let (columns, source) = (&self.columns[source.index()], &self.generator.sources[source]);
        Fingerprint::of_row(columns.iter().map(|(column, name)| (&**name, source.comparable(row, *column))))
    }

    /// `scope` is in the record.
    pub(super) fn of_record(&self, record: u32, scope: &mut Scope<'_>) -> Fingerprint {
        let (layout, mut parts) = (&self.generator.layout, Vec::new());
        let ties = [Tie::Own, Tie::Above, Tie::Below, Tie::LookedUp];
        self.generator.visit_tied(record, &ties, Extent::All, |row| parts.push(self.of_row(row)));
        let own = &layout.records[record as usize];
        for turn in layout.frames_of(record).map(|frame| &layout.frames[frame as usize]).chain([own]) {
            if let Member::Value(item) = &turn.member {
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
            if text.pieces.iter().all(|piece| piece.write(scope, &mut value).is_ok()) {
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
            if turns::members(scope, repeat, &mut members).is_ok() {
                turns::arrange(scope, &template[child], repeat, &mut members);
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
