//! Points out a total that means two things in one file.
//!
//! In a record, `$lines` holds all of its lines; outside, only those that are written. If a loop passes some over, the
//! same total in both places does not add up, and only the template's author knows which one is meant.

use std::rc::Rc;

use super::Generator;
use super::rows::{Scope, no_tree};
use super::template::{Content, Element, ElementId, Piece};
use super::ties::{Extent, Tie};
use super::written::Written;
use crate::error::Mistake;
use crate::model::RowId;
use crate::xpath::{self, Env, Expression};

/// A total that a record writes, and that the envelope writes too.
struct Twin {
    record: ElementId,
    inner: ElementId,
    total: Expression,
    outer: ElementId,
}

impl Generator<'_> {
    /// The accepted records must have been built, so that it is known which rows they write.
    pub(crate) fn remark_on_totals(&self, accepts: impl Fn(u32) -> bool) -> Option<String> {
        let twins = self.twins();
        for record in self.all_records().filter(|_| !twins.is_empty()).filter(|&record| accepts(record)) {
            let Some(row) = self.unwritten_row(record) else { continue };
            let element = self.layout.records[record as usize].element;
            if let Some(twin) = twins.iter().find(|twin| twin.record == element && self.differs(record, &twin.total)) {
                let table = &self.sources[row.source].table;
                let message = format!(
                    "{} takes in rows that no loop writes, such as line {} of {}, while the same total on line {} has \
                     only the rows that are written, so the two disagree; give this one the loop's filter, or write \
                     ${}[true()] in it if it is meant to have them all",
                    twin.total.text(),
                    table.line(row.row),
                    table.file_of(row.row).display(),
                    self.template[twin.outer].line,
                    self.sources[row.source].name,
                );
                return Some(
                    Mistake::at(&self.template.file, self.template[twin.inner].line.into(), message).to_string(),
                );
            }
        }
        None
    }

    fn twins(&self) -> Vec<Twin> {
        let (template, mut twins) = (&self.template, Vec::new());
        let bare = |total: &Expression| total.text().split_whitespace().collect::<String>();
        for record in template.records().filter(|&record| template.filters_inside(record)) {
            let envelope = template.iter().filter(|&(id, _)| !template.is_in_record(id));
            let outside: Vec<(String, ElementId)> = envelope
                .flat_map(|(id, element)| {
                    placeholders(element).flat_map(Expression::aggregates).map(move |total| (bare(&total), id))
                })
                .collect();
            for inner in template[record].span.clone().filter(|&id| template.nearest_loop(id) == Some(record)) {
                let is_written = |source, column| {
                    template[inner].usage.loop_columns.iter().any(|slot| (slot.source, slot.column) == (source, column))
                };
                let computed = self.computed.iter().filter(|computed| is_written(computed.source, computed.column));
                let expressions = placeholders(&template[inner]).chain(computed.map(|computed| &computed.expression));
                for total in expressions.flat_map(Expression::aggregates) {
                    let outer = outside.iter().find(|(text, _)| *text == bare(&total));
                    twins.extend(outer.map(|&(_, outer)| Twin { record, inner, total, outer }));
                }
            }
        }
        twins
    }

    /// The first of a record's rows that its loops pass over.
    fn unwritten_row(&self, record: u32) -> Option<RowId> {
        let (mut first, lineage) = (None, self.lineage());
        self.visit_tied(record, &[Tie::Own, Tie::Below], Extent::All, |row| {
            let is_filtered = self
                .ties
                .of(self.layout.records[record as usize].element, row.source)
                .is_some_and(|tied| tied.is_picked);
            first = first.or((is_filtered && !lineage.wrote(record, row)).then_some(row));
        });
        first
    }

    /// Whether a total has another value over the rows that a record writes than over all that it has.
    fn differs(&self, record: u32, total: &Expression) -> bool {
        let mut scope = Scope::new(&self.sources, self.now);
        self.layout.enter_frames(record, &mut scope);
        scope.enter(self.layout.records[record as usize].member.clone(), 1, 1);
        let value =
            |scope: &Scope<'_>| scope.evaluate(total, |items| Ok(items.first().map(|item| item.clone().into_owned())));
        let of_all = value(&scope);
        scope.written = Some(Rc::new(Written::new(self, &[record], Some(self.lineage()))));
        scope.surround(0..1);
        match (of_all, value(&scope)) {
            (Ok(Some(all)), Ok(Some(written))) => {
                xpath::order(&all, &written, &Env::new(no_tree(), self.now)).is_ok_and(std::cmp::Ordering::is_ne)
            }
            (Ok(all), Ok(written)) => all.is_some() != written.is_some(),
            _ => false,
        }
    }
}

fn placeholders<'e>(element: &'e Element<'_>) -> impl Iterator<Item = &'e Expression> {
    let texts =
        element.content.iter().filter_map(|content| if let Content::Text(text) = content { Some(text) } else { None });
    let pieces = element.attributes.iter().map(|attribute| &attribute.value).chain(texts).flat_map(|text| &text.pieces);
    pieces.filter_map(|piece| if let Piece::Value(value) = piece { Some(value) } else { None })
}
