//! Finds the lookups that the envelope lists, as an audit file lists all accounts beside the postings to some of them.

use super::GeneratorSettings;
use super::rows::{ColumnSlot, JoinKind, JoinSettings, Sources};
use super::template::{ElementId, Role, Template};
use crate::error::{Error, Mistake};
use crate::model::SourceId;

/// Marks the listed lookups in `sources`, and all sources that are joined below them.
pub(super) fn mark(
    config: &GeneratorSettings<'_>,
    template: &Template<'_>,
    sources: &mut Sources,
) -> Result<(), Error> {
    let mut listed = Vec::new();
    for ((id, _), settings) in sources.iter().zip(config.sources) {
        let Some(join) = settings.join.as_ref().filter(|join| join.kind == JoinKind::Lookup) else { continue };
        let loops = || template.iter().filter(|(_, element)| element.source() == Some(id)).map(|(element, _)| element);
        if join.only_used && loops().any(|element| template[element].role != Role::Plain) {
            let message =
                "only-used is for a list beside the records, but the loop over this lookup has records itself";
            return Err(Error::Flow(Mistake::at(config.flow, settings.name.line, message)));
        }
        if !join.only_used && loops().any(|element| is_list(template, element, id, join, sources)) {
            listed.push(id);
        }
    }
    let marks: Vec<bool> =
        sources.iter().map(|(id, _)| sources.owner_chain(id).any(|up| listed.contains(&up))).collect();
    for (source, is_listed) in sources.iter_mut().zip(marks) {
        source.is_listed = is_listed;
    }
    Ok(())
}

/// Whether a loop lists all rows of a lookup. Inside another loop, a lookup means only the rows that are looked up
/// there. A loop on the root does not count, since it only divides the documents, unless each document is about one row
/// of the lookup.
fn is_list(template: &Template<'_>, id: ElementId, lookup: SourceId, join: &JoinSettings, sources: &Sources) -> bool {
    if template[id].role != Role::Plain || template.is_in_record(id) {
        return false;
    }
    let is_key = |slot: ColumnSlot| {
        let is_named = |name: &String| sources.find_column(join.owner, name, None) == Ok(Some(slot.column));
        slot.source == lookup || slot.source == join.owner && join.owner_columns.iter().any(is_named)
    };
    template.ancestors_or_self(id).skip(1).all(|above| match &template[above].repeat {
        None => true,
        Some(_) if above != Template::ROOT => false,
        Some(repeat) if repeat.group_by.is_empty() => {
            let has_one = |bound| sources.parent_chain(bound).any(|up| names_one_row(up, lookup, sources));
            !repeat.source.is_some_and(has_one)
        }
        Some(repeat) => !repeat.group_by.iter().flat_map(|key| key.columns_read()).map(ColumnSlot::unpack).any(is_key),
    })
}

/// Whether only lookups lead from `user` to `lookup`.
fn names_one_row(user: SourceId, lookup: SourceId, sources: &Sources) -> bool {
    match sources[lookup].owner {
        Some((owner, JoinKind::Lookup)) => owner == user || names_one_row(user, owner, sources),
        _ => false,
    }
}
