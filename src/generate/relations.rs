//! Says which rows go with each record: they are written with it, and rejected with it.

use super::rows::{JoinKind, RowList, Scope, Sources};
use super::template::{ElementId, Role, Template};
use super::{Generator, Lineage};
use crate::model::{RowId, SourceId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// The rows that the record's loop repeats over.
    Own,
    /// Their parents, the rows of the loops around, and those that it picks with no join. Other records may have them
    /// too.
    Above,
    /// Children of its own rows.
    Below,
    LookedUp,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct RelatedRows {
    pub relation: Relation,
    /// A loop in the record picks among these rows, and only those that it writes count.
    pub is_picked: bool,
}

pub(super) struct Relations {
    /// For each loop that is or holds records, its relation to each source.
    of_loop: Vec<Vec<Option<RelatedRows>>>,
    /// For each source and record, the rows that the record's loops pick without a join. Empty for a joined source.
    found: Vec<Vec<RowList>>,
    /// One for each source.
    is_related: Vec<bool>,
}

impl Relations {
    pub(super) fn new(template: &Template<'_>, sources: &Sources) -> Self {
        let around = |id: ElementId| template.ancestors_or_self(id).filter_map(|id| template[id].source());
        let in_chain = |source| {
            template.records().flat_map(around).any(|bound| sources.parent_chain(bound).any(|above| above == source))
        };
        let of_loop = template.iter().map(|(id, element)| {
            if element.role == Role::Plain || element.repeat.is_none() {
                return Vec::new();
            }
            let inside = if element.role == Role::Record { template.subtree(id) } else { &[] };
            let is_grouped = element.repeat.as_ref().is_some_and(|repeat| !repeat.group_by.is_empty());
            let is_looped = |source| inside.iter().skip(1).any(|inner| inner.source() == Some(source));
            let is_read = |source| inside.iter().any(|inner| inner.usage.sources.contains(&source));
            let mut relations = vec![None; sources.len()];
            for above in around(id).flat_map(|bound| sources.parent_chain(bound)) {
                relations[above.index()] = Some(RelatedRows { relation: Relation::Above, is_picked: false });
            }
            if let Some(own) = around(id).next() {
                relations[own.index()] =
                    Some(RelatedRows { relation: Relation::Own, is_picked: is_grouped && is_looped(own) });
            }
            for source in sources.top_down() {
                let Some((owner, kind)) = sources[source].owner else { continue };
                if relations[source.index()].is_some() {
                    continue;
                }
                let relation = match (relations[owner.index()].map(|related| related.relation), kind) {
                    (Some(_), JoinKind::Lookup) | (Some(Relation::LookedUp), _) => Relation::LookedUp,
                    (Some(Relation::Own | Relation::Below), _)
                        if !inside.is_empty() && (!in_chain(source) || is_read(source)) =>
                    {
                        Relation::Below
                    }
                    _ => continue,
                };
                relations[source.index()] =
                    Some(RelatedRows { relation, is_picked: relation == Relation::Below && is_looped(source) });
            }
            relations
        });
        let found = vec![Vec::new(); sources.len()];
        let mut relations = Self { of_loop: of_loop.collect(), found, is_related: Vec::new() };
        relations.is_related = sources.iter().map(|(source, _)| relations.any(source, |_| true)).collect();
        relations
    }

    #[inline]
    pub(super) fn of(&self, element: ElementId, source: SourceId) -> Option<RelatedRows> {
        *self.of_loop[element as usize].get(source.index())?
    }

    /// Whether any record has rows of `source`.
    #[inline]
    pub(super) fn is_related(&self, source: SourceId) -> bool {
        self.is_related[source.index()]
    }

    /// Whether any record has rows of `source` in this way.
    pub(super) fn any(&self, source: SourceId, is_wanted: impl Fn(Relation) -> bool) -> bool {
        self.of_loop
            .iter()
            .filter_map(|relations| *relations.get(source.index())?)
            .any(|related| is_wanted(related.relation))
    }

    /// Relates the rows of a source without a join to the records of these loops. `rows` has those of each record.
    pub(super) fn add_unjoined(
        &mut self,
        source: SourceId,
        loops: impl Iterator<Item = ElementId>,
        rows: Vec<RowList>,
    ) {
        for element in loops {
            self.of_loop[element as usize][source.index()] =
                Some(RelatedRows { relation: Relation::Above, is_picked: false });
        }
        self.found[source.index()] = rows;
        self.is_related[source.index()] = true;
    }

    /// `order` has the old number of each record.
    pub(super) fn renumber(&mut self, order: &[u32]) {
        for found in self.found.iter_mut().filter(|found| !found.is_empty()) {
            *found = order.iter().map(|&record| std::mem::take(&mut found[record as usize])).collect();
        }
    }
}

/// Which of a record's rows are meant.
#[derive(Debug, Clone, Copy)]
pub(super) enum Extent<'l> {
    All,
    /// Without those that the template filters out.
    Written(&'l Lineage),
}

/// Calls `visit` with the record's rows of `source`. One that it has by several ways may come several times.
pub(super) fn visit_rows(
    generator: &Generator<'_>,
    record: u32,
    source: SourceId,
    extent: Extent<'_>,
    visit: &mut dyn FnMut(u32),
) {
    let iteration = &generator.layout.records[record as usize];
    let Some(related) = generator.relations.of(iteration.element, source) else { return };
    if let Some(found) = generator.relations.found[source.index()].get(record as usize) {
        let rows = if let Extent::Written(lineage) = extent { lineage.rows(record, source) } else { found };
        return rows.iter().copied().for_each(visit);
    }
    let written = match extent {
        Extent::Written(lineage) if related.is_picked => Some(lineage.rows(record, source)),
        _ => None,
    };
    let mut keep = |row| {
        if written.is_none_or(|written| written.binary_search(&row).is_ok()) {
            visit(row);
        }
    };
    if let (Relation::Below | Relation::LookedUp, Some((owner, _))) =
        (related.relation, generator.sources[source].owner)
    {
        return visit_rows(generator, record, owner, extent, &mut |row| {
            generator.sources[source].rows_under(row, &mut keep)
        });
    }
    let frames = generator.layout.frames_of(record).map(|frame| &generator.layout.frames[frame as usize]);
    for (bound, rows) in std::iter::once(iteration).chain(frames).filter_map(|iteration| iteration.member.rows()) {
        if bound == source {
            return rows.iter().copied().for_each(keep);
        }
        if let Some(parents) = Scope::new(&generator.sources, generator.now).above(source, bound, rows) {
            return RowList::into_iter(parents).for_each(keep);
        }
    }
}

/// Calls `visit` with every row that the record has by one of these relations.
pub(super) fn visit_related_rows(
    generator: &Generator<'_>,
    record: u32,
    relations: &[Relation],
    extent: Extent<'_>,
    mut visit: impl FnMut(RowId),
) {
    let element = generator.layout.records[record as usize].element;
    for (source, _) in generator.sources.iter() {
        if generator.relations.of(element, source).is_some_and(|related| relations.contains(&related.relation)) {
            visit_rows(generator, record, source, extent, &mut |row| visit(RowId { source, row }));
        }
    }
}
