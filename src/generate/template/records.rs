//! Decides which loops are records: the units that are accepted or rejected.

use super::{ElementId, Role, Template};
use crate::error::Error;
use crate::generate::rows::Sources;

/// `is_named` says whether the rules or `--record` call the element a record; `g:record` outranks it.
pub(in crate::generate) fn choose_records(
    template: &mut Template<'_>,
    sources: &Sources,
    is_named: impl Fn(&Template<'_>, ElementId) -> bool,
) -> Result<(), Error> {
    let loops = || template.iter().filter_map(|(id, element)| Some((id, element.repeat.as_ref()?.says_record)));
    let overlaps = |a: ElementId, b: ElementId| template[a].span.contains(&b) || template[b].span.contains(&a);
    let mut chosen: Vec<ElementId> = Vec::new();
    for (id, _) in loops().filter(|&(_, says)| says == Some(true)) {
        if let Some(&outer) = chosen.iter().find(|&&outer| overlaps(outer, id)) {
            let message = format!(
                "{} cannot be a record inside the record {}; keep one g:record",
                template[id].name, template[outer].name
            );
            return Err(template.mistake(id, message));
        }
        chosen.push(id);
    }
    let undecided = || loops().filter(|(_, says)| says.is_none()).map(|(id, _)| id);
    for id in undecided().filter(|&id| is_named(template, id)) {
        if !chosen.iter().any(|&other| overlaps(other, id)) {
            chosen.push(id);
        }
    }
    // Beside a record that was asked for, another loop over the same rows sums them up, and is no record.
    let family = |id: ElementId| sources.lineage(template[id].source()?).last();
    let summed: Vec<_> = chosen.iter().filter_map(|&id| family(id)).collect();
    let is_outermost = |id: ElementId| template.lineage(id).skip(1).all(|above| template[above].repeat.is_none());
    for id in undecided().filter(|&id| is_outermost(id) && !family(id).is_some_and(|family| summed.contains(&family))) {
        if !chosen.iter().any(|&other| overlaps(other, id)) {
            chosen.push(id);
        }
    }
    if chosen.is_empty() {
        let example = sources.iter().next().map_or("rows", |(_, source)| &source.name);
        let advice = match loops().next() {
            Some(_) => "put g:record=\"true\" on the loop that each row becomes".to_owned(),
            None => format!("put g:each=\"${example}\" on the element that each row becomes"),
        };
        return Err(template.mistake(Template::ROOT, format!("the template has no record; {advice}")));
    }

    let mut holders = 0;
    for (id, element) in (0..).zip(&mut template.elements) {
        if chosen.contains(&id) {
            element.role = Role::Record;
        } else if chosen.iter().any(|record| element.span.contains(record)) {
            element.role = Role::Holder(holders);
            holders += 1;
        }
    }
    Ok(())
}
