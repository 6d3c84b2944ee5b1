//! Points out a total that means two things in one file.
//!
//! In a record, `$lines` holds all of its lines; outside, only those that are written. If a loop passes some over, the
//! same total in both places does not add up, and only the template's author knows which one is meant.

use std::rc::Rc;

use super::relations::{Extent, Relation};
use super::rows::{Scope, no_tree};
use super::template::{Content, Element, ElementId, Segment};
use super::written::Written;
use super::{Generator, relations};
use crate::model::RowId;
use crate::xpath::{self, Env, Expression};

/// A total that a record writes, and that the envelope writes too.
struct RepeatedTotal {
    record: ElementId,
    inner: ElementId,
    total: Expression,
    outer: ElementId,
}

/// The accepted records must have been built, so that it is known which rows they write.
pub(crate) fn remark_on_totals(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> Option<String> {
    let totals = find_totals(generator);
    if totals.is_empty() {
        return None;
    }
    for record in generator.all_records().filter(|&record| accepts(record)) {
        let Some(row) = unwritten_row(generator, record) else { continue };
        let element = generator.layout.records[record as usize].element;
        if let Some(repeated) =
            totals.iter().find(|repeated| repeated.record == element && differs(generator, record, &repeated.total))
        {
            let table = &generator.sources[row.source].table;
            let message = format!(
                "{} takes in rows that no loop writes, such as line {} of {}, while the same total on {} has \
                 only the rows that are written, so the two disagree; give this one the loop's filter, or write \
                 ${}[true()] in it if it is meant to have them all",
                repeated.total.text(),
                table.line(row.row),
                table.file_of(row.row).display(),
                generator.template.line_seen_from(repeated.outer, repeated.inner),
                generator.sources[row.source].name,
            );
            return Some(generator.template.mistake(repeated.inner, message).to_string());
        }
    }
    None
}

fn find_totals(generator: &Generator<'_>) -> Vec<RepeatedTotal> {
    let template = &generator.template;
    let mut totals = Vec::new();
    let without_spaces = |total: &Expression| total.text().split_whitespace().collect::<String>();
    for record in template.records().filter(|&record| template.filters_inside(record)) {
        let envelope = template.iter().filter(|&(id, _)| !template.is_in_record(id));
        let outside: Vec<(String, ElementId)> = envelope
            .flat_map(|(id, element)| {
                expressions_of(element).flat_map(Expression::aggregates).map(move |total| (without_spaces(&total), id))
            })
            .collect();
        for inner in template[record].span.clone().filter(|&id| template.nearest_loop(id) == Some(record)) {
            let is_written = |source, column| {
                template[inner].usage.loop_columns.iter().any(|slot| (slot.source, slot.column) == (source, column))
            };
            let computed = generator.computed.iter().filter(|computed| is_written(computed.source, computed.column));
            let expressions = expressions_of(&template[inner]).chain(computed.map(|computed| &computed.expression));
            for total in expressions.flat_map(Expression::aggregates) {
                let outer = outside.iter().find(|(text, _)| *text == without_spaces(&total));
                totals.extend(outer.map(|&(_, outer)| RepeatedTotal { record, inner, total, outer }));
            }
        }
    }
    totals
}

/// The first of a record's rows that its loops filter out.
fn unwritten_row(generator: &Generator<'_>, record: u32) -> Option<RowId> {
    let mut first = None;
    let lineage = generator.lineage();
    relations::visit_related_rows(generator, record, &[Relation::Own, Relation::Below], Extent::All, |row| {
        let is_filtered = generator
            .relations
            .of(generator.layout.records[record as usize].element, row.source)
            .is_some_and(|related| related.is_picked);
        first = first.or((is_filtered && !lineage.wrote(record, row)).then_some(row));
    });
    first
}

/// Whether a total has another value over the rows that a record writes than over all that it has.
fn differs(generator: &Generator<'_>, record: u32, total: &Expression) -> bool {
    let mut scope = Scope::new(&generator.sources, generator.now);
    generator.layout.enter_frames(record, &mut scope);
    scope.enter(generator.layout.records[record as usize].member.clone(), 1, 1);
    let value =
        |scope: &Scope<'_>| scope.evaluate(total, |items| Ok(items.first().map(|item| item.clone().into_owned())));
    let of_all = value(&scope);
    scope.written = Some(Rc::new(Written::new(generator, &[record], Some(generator.lineage()))));
    scope.surround(0..1);
    match (of_all, value(&scope)) {
        (Ok(Some(all)), Ok(Some(written))) => {
            xpath::order(&all, &written, &Env::new(no_tree(), generator.now)).is_ok_and(std::cmp::Ordering::is_ne)
        }
        (Ok(all), Ok(written)) => all.is_some() != written.is_some(),
        _ => false,
    }
}

fn expressions_of<'e>(element: &'e Element<'_>) -> impl Iterator<Item = &'e Expression> {
    let texts =
        element.content.iter().filter_map(|content| if let Content::Text(text) = content { Some(text) } else { None });
    let segments =
        element.attributes.iter().map(|attribute| &attribute.value).chain(texts).flat_map(|text| &text.segments);
    segments.filter_map(|segment| if let Segment::Value(value) = segment { Some(value) } else { None })
}
