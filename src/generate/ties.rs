//! Which rows go with each record: they are written with it, and rejected with it.

use super::rows::{JoinKind, RowList, Scope, Sources};
use super::template::{ElementId, Role, Template};
use super::{Generator, Lineage, Part, RecordPosition};
use crate::model::{RowId, SourceId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    /// The rows that the record's loop repeats over.
    Own,
    /// Their parents, the rows of the loops around, and those that it picks with no join. Other records may have them too.
    Above,
    /// Children of its own rows.
    Below,
    LookedUp,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tied {
    pub tie: Tie,
    /// A loop in the record picks among these rows, and only those that it writes count.
    pub is_picked: bool,
}

pub(super) struct Ties {
    /// For each loop that is or holds records, by source.
    of_loop: Vec<Vec<Option<Tied>>>,
    /// By source and record: the rows that its loops pick from a source that no join ties to it. Empty for the others.
    found: Vec<Vec<RowList>>,
    /// By source.
    is_tied: Vec<bool>,
}

impl Ties {
    pub(super) fn new(template: &Template<'_>, sources: &Sources) -> Self {
        let around = |id: ElementId| template.lineage(id).filter_map(|id| template[id].source());
        let in_chain = |source| {
            template.records().flat_map(around).any(|bound| sources.ancestry(bound).any(|above| above == source))
        };
        let of_loop = template.iter().map(|(id, element)| {
            if element.role == Role::Plain || element.repeat.is_none() {
                return Vec::new();
            }
            let inside = if element.role == Role::Record { template.subtree(id) } else { &[] };
            let is_grouped = element.repeat.as_ref().is_some_and(|repeat| !repeat.group_by.is_empty());
            let is_looped = |source| inside.iter().skip(1).any(|inner| inner.source() == Some(source));
            let is_read = |source| inside.iter().any(|inner| inner.usage.sources.contains(&source));
            let mut ties = vec![None; sources.len()];
            for above in around(id).flat_map(|bound| sources.ancestry(bound)) {
                ties[above.index()] = Some(Tied { tie: Tie::Above, is_picked: false });
            }
            if let Some(own) = around(id).next() {
                ties[own.index()] = Some(Tied { tie: Tie::Own, is_picked: is_grouped && is_looped(own) });
            }
            for source in sources.top_down() {
                let Some((owner, kind)) = sources[source].owner.filter(|_| ties[source.index()].is_none()) else {
                    continue;
                };
                let tie = match (ties[owner.index()].map(|tied| tied.tie), kind) {
                    (Some(_), JoinKind::Lookup) | (Some(Tie::LookedUp), _) => Tie::LookedUp,
                    (Some(Tie::Own | Tie::Below), _)
                        if !inside.is_empty() && (!in_chain(source) || is_read(source)) =>
                    {
                        Tie::Below
                    }
                    _ => continue,
                };
                ties[source.index()] = Some(Tied { tie, is_picked: tie == Tie::Below && is_looped(source) });
            }
            ties
        });
        let found = vec![Vec::new(); sources.len()];
        let mut ties = Self { of_loop: of_loop.collect(), found, is_tied: Vec::new() };
        ties.is_tied = sources.iter().map(|(source, _)| ties.any(source, |_| true)).collect();
        ties
    }

    #[inline]
    pub(super) fn of(&self, element: ElementId, source: SourceId) -> Option<Tied> {
        *self.of_loop[element as usize].get(source.index())?
    }

    /// Whether any record has rows of `source`.
    #[inline]
    pub(super) fn is_tied(&self, source: SourceId) -> bool {
        self.is_tied[source.index()]
    }

    /// Whether any record has rows of `source` in this way.
    pub(super) fn any(&self, source: SourceId, is_tie: impl Fn(Tie) -> bool) -> bool {
        self.of_loop.iter().filter_map(|ties| *ties.get(source.index())?).any(|tied| is_tie(tied.tie))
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

impl Generator<'_> {
    /// A loop in a record may take the rows of a source with no join, all or some, as in `$lines[order = $id]`. Only
    /// building the records tells which rows each has.
    pub(super) fn tie_unjoined_rows(&mut self) {
        let template = &self.template;
        let is_in_record = |id| template.lineage(id).skip(1).any(|above| template[above].role == Role::Record);
        let is_only_in_records = |source| {
            let mut loops = template.iter().filter(|(_, element)| element.source() == Some(source)).peekable();
            loops.peek().is_some() && loops.all(|(id, _)| is_in_record(id))
        };
        let untied = self.sources.iter().filter(|&(id, source)| source.owner.is_none() && !self.ties.is_tied(id));
        let unjoined: Vec<SourceId> = untied.map(|(id, _)| id).filter(|&id| is_only_in_records(id)).collect();
        if unjoined.is_empty() {
            return;
        }
        let records = self.all_records().filter(|&record| self.has_element(record));
        let mut lineages = vec![self.trace_at(records.map(RecordPosition::alone))];
        // A record has the rows that it writes where it stands, and those that it would write as the only one.
        if self.records_need_positions() {
            let documents: Vec<Part> = (0..self.documents.len() as u32).map(|document| self.whole(document)).collect();
            lineages.push(self.trace(&documents));
        }
        for source in unjoined {
            let rows_of = |record| {
                let mut rows: RowList =
                    lineages.iter().flat_map(|lineage| lineage.rows(record, source)).copied().collect();
                rows.sort_unstable();
                rows.dedup();
                rows
            };
            let of_records = self.all_records().map(rows_of).collect();
            for record in self.template.records() {
                self.ties.of_loop[record as usize][source.index()] = Some(Tied { tie: Tie::Above, is_picked: false });
            }
            self.ties.found[source.index()] = of_records;
            self.ties.is_tied[source.index()] = true;
        }
    }

    /// Calls `visit` with the record's rows of `source`. One that it has by several ways may come several times.
    pub(super) fn visit_rows(&self, record: u32, source: SourceId, extent: Extent<'_>, visit: &mut dyn FnMut(u32)) {
        let turn = &self.layout.records[record as usize];
        let Some(tied) = self.ties.of(turn.element, source) else { return };
        if let Some(found) = self.ties.found[source.index()].get(record as usize) {
            let rows = if let Extent::Written(lineage) = extent { lineage.rows(record, source) } else { found };
            return rows.iter().copied().for_each(visit);
        }
        let written = match extent {
            Extent::Written(lineage) if tied.is_picked => Some(lineage.rows(record, source)),
            _ => None,
        };
        let mut keep = |row| {
            if written.is_none_or(|written| written.binary_search(&row).is_ok()) {
                visit(row);
            }
        };
        if let (Tie::Below | Tie::LookedUp, Some((owner, _))) = (tied.tie, self.sources[source].owner) {
            return self.visit_rows(record, owner, extent, &mut |row| self.sources[source].rows_under(row, &mut keep));
        }
        let frames = self.layout.frames_of(record).map(|frame| &self.layout.frames[frame as usize]);
        for (bound, rows) in std::iter::once(turn).chain(frames).filter_map(|turn| turn.member.rows()) {
            if bound == source {
                return rows.iter().copied().for_each(keep);
            }
            if let Some(parents) = Scope::new(&self.sources, self.now).above(source, bound, rows) {
                return RowList::into_iter(parents).for_each(keep);
            }
        }
    }

    /// Calls `visit` with every row that the record has by one of these ties.
    pub(super) fn visit_tied(&self, record: u32, ties: &[Tie], extent: Extent<'_>, mut visit: impl FnMut(RowId)) {
        let element = self.layout.records[record as usize].element;
        for (source, _) in self.sources.iter() {
            if self.ties.of(element, source).is_some_and(|tied| ties.contains(&tied.tie)) {
                self.visit_rows(record, source, extent, &mut |row| visit(RowId { source, row }));
            }
        }
    }
}
