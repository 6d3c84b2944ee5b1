//! Decides which loops are records: the units that are accepted or rejected.

use super::{Element, ElementId, Role, Template};
use crate::error::Error;
use crate::generate::rows::Sources;
use crate::model::SourceId;

/// `is_named` says whether the rules or `--record` call the element a record; `g:record` outranks it.
/// `is_list` says whether a loop over a source is only a list beside the records.
pub(in crate::generate) fn choose_records(
    template: &mut Template<'_>,
    sources: &Sources,
    is_list: impl Fn(SourceId) -> bool,
    is_named: impl Fn(&Template<'_>, ElementId) -> bool,
) -> Result<(), Error> {
    let mut chosen = asked_for(template, &is_named)?;
    add_outermost(template, sources, is_list, &mut chosen);
    if chosen.is_empty() {
        let example = sources.iter().next().map_or("rows", |(_, source)| &source.name);
        let advice = match loops(template).next() {
            Some(_) => "put g:record=\"true\" on the loop that each row becomes".to_owned(),
            None => format!("put g:each=\"${example}\" on the element that each row becomes"),
        };
        return Err(template.mistake(Template::ROOT, format!("the template has no record; {advice}")));
    }

    let mut containers = 0;
    for (id, element) in (0..).zip(&mut template.elements) {
        if chosen.contains(&id) {
            element.role = Role::Record;
        } else if chosen.iter().any(|record| element.span.contains(record)) {
            element.role = Role::Container(containers);
            containers += 1;
        }
    }
    let is_whole = |id: ElementId| {
        let says_otherwise =
            |inner: &Element<'_>| inner.repeat.as_ref().is_some_and(|own| own.says_record == Some(true));
        matches!(template[id].role, Role::Container(_))
            && template[id].repeat.is_none()
            && !template.subtree(id).iter().any(says_otherwise)
    };
    template.atomic_groups =
        template.iter().map(|(id, _)| id).filter(|&id| is_whole(id) && is_named(template, id)).collect();
    Ok(())
}

/// The loops, each with the value of its `g:record`.
fn loops(template: &Template<'_>) -> impl Iterator<Item = (ElementId, Option<bool>)> {
    template.iter().filter_map(|(id, element)| Some((id, element.repeat.as_ref()?.says_record)))
}

fn undecided(template: &Template<'_>) -> impl Iterator<Item = ElementId> {
    loops(template).filter(|(_, says)| says.is_none()).map(|(id, _)| id)
}

fn overlaps(template: &Template<'_>, a: ElementId, b: ElementId) -> bool {
    template[a].span.contains(&b) || template[b].span.contains(&a)
}

/// The loops that `g:record` marks, then those that the rules name.
fn asked_for(
    template: &Template<'_>,
    is_named: impl Fn(&Template<'_>, ElementId) -> bool,
) -> Result<Vec<ElementId>, Error> {
    let mut chosen: Vec<ElementId> = Vec::new();
    for (id, _) in loops(template).filter(|&(_, says)| says == Some(true)) {
        if let Some(&outer) = chosen.iter().find(|&&outer| overlaps(template, outer, id)) {
            let message = format!(
                "{} cannot be a record inside the record {}; keep one g:record",
                template[id].name, template[outer].name
            );
            return Err(template.mistake(id, message));
        }
        chosen.push(id);
    }
    for id in undecided(template).filter(|&id| is_named(template, id)) {
        if !chosen.iter().any(|&other| overlaps(template, other, id)) {
            chosen.push(id);
        }
    }
    Ok(chosen)
}

/// Adds the outermost loops that overlap no chosen record, except for summaries.
fn add_outermost(
    template: &Template<'_>,
    sources: &Sources,
    is_list: impl Fn(SourceId) -> bool,
    chosen: &mut Vec<ElementId>,
) {
    // Beside a record that was asked for, another loop over the same rows sums them up, and is no record. One with a
    // filter of its own may want rows that the record leaves out.
    let root_source = |id: ElementId| sources.owner_chain(template[id].source()?).last();
    let asked_for = chosen.clone();
    let sums_up = |id: ElementId, record: ElementId| {
        let own = filters(template, id);
        let of_record = filters(template, record);
        root_source(id).is_some()
            && root_source(id) == root_source(record)
            && (of_record.is_empty() || own.iter().all(|filter| of_record.contains(filter)))
    };
    // A group with a key is the place that its rows are added to, one by one.
    let is_place = |id: ElementId| {
        let is_group = template[id].repeat.as_ref().is_some_and(|repeat| !repeat.group_by.is_empty());
        let has_its_rows = template.subtree(id)[1..].iter().any(|inner| inner.source() == template[id].source());
        template[id].key.is_some() && is_group && template[id].source().is_some() && has_its_rows
    };
    let is_outermost = |id: ElementId| {
        !is_place(id)
            && template.ancestors_or_self(id).skip(1).all(|above| template[above].repeat.is_none() || is_place(above))
    };
    // Beside loops over rows, one over mere values has no row to reject: it belongs to the envelope.
    let has_rows = |id: ElementId| template.subtree(id).iter().any(|element| element.source().is_some());
    let holds_other_loop = |id: ElementId| template.subtree(id)[1..].iter().any(|inner| inner.source().is_some());
    let is_summary = |id: ElementId| {
        asked_for.iter().any(|&record| sums_up(id, record))
            || template[id].source().is_some_and(&is_list) && !holds_other_loop(id)
            || (!has_rows(id) && has_rows(Template::ROOT))
    };
    for id in undecided(template).filter(|&id| is_outermost(id) && !is_summary(id)) {
        if !chosen.iter().any(|&other| overlaps(template, other, id)) {
            chosen.push(id);
        }
    }
}

/// The expressions that keep rows from a loop, its own and those around it.
fn filters<'t>(template: &'t Template<'_>, id: ElementId) -> Vec<&'t str> {
    let of_element = |id: ElementId| {
        let each = template[id].repeat.as_ref().filter(|repeat| !repeat.is_whole_source).map(|repeat| &repeat.each);
        each.into_iter().chain(&template[id].condition)
    };
    template.ancestors_or_self(id).flat_map(of_element).map(|expression| expression.text().trim()).collect()
}
