//! Resolves which rows a name means at one point of a template.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::names::{ColumnSlot, PART};
use super::{Impact, JoinKind, Sources, cell_origin};
use crate::input::table::truth_of_word;
use crate::model::{Origin, Place, RowId, SourceId, Tree, is_blank};
use crate::xpath::{Env, EvalError, Expression, FileReader, Focus, Form, Host, Item, Now, RowCache, RowsVersion};

pub(in crate::generate) type RowList = SmallVec<[u32; 8]>;

/// The row, group or value of one iteration of a loop.
#[derive(Debug, Clone)]
pub(in crate::generate) enum Member {
    Row(RowId),
    /// Never empty.
    Group(SourceId, Arc<RowList>),
    Value(Arc<Item<'static>>),
}

impl Member {
    #[inline]
    pub(in crate::generate) fn rows(&self) -> Option<(SourceId, &[u32])> {
        match self {
            Self::Row(row) => Some((row.source, std::slice::from_ref(&row.row))),
            Self::Group(source, rows) => Some((*source, rows)),
            Self::Value(_) => None,
        }
    }

    #[inline]
    pub(in crate::generate) fn first_row(&self) -> Option<RowId> {
        self.rows().and_then(|(source, rows)| Some(RowId { source, row: *rows.first()? }))
    }
}

/// The rows that the records of one output file bring with them.
pub(in crate::generate) trait WrittenRows {
    /// Whether records decide which rows of this source are written.
    fn decides(&self, source: SourceId) -> bool;
    /// The rows of a range of the file's records.
    fn rows(&self, source: SourceId, records: Range<usize>) -> RowList;
    fn holds(&self, row: RowId) -> bool;
}

enum Link {
    Iteration {
        member: Member,
        position: usize,
        size: usize,
    },
    /// The envelope around these records of the file.
    Around(Range<usize>),
}

/// The loops that are under way, outermost first.
pub(in crate::generate) struct Scope<'s> {
    pub sources: &'s Sources,
    now: Now,
    links: Vec<Link>,
    /// For each link, a number that no other link of this scope has had.
    serials: Vec<u64>,
    next_serial: Cell<u64>,
    /// What `written` was when it was last looked at, and the number that stands for that.
    known_written: RefCell<Option<(Rc<dyn WrittenRows + 's>, u64)>>,
    row_cache: RowCache,
    /// Set only while the envelope is built.
    pub written: Option<Rc<dyn WrittenRows + 's>>,
    /// Says which rows to leave out of every source.
    pub hides: Option<&'s dyn Fn(RowId) -> bool>,
    pub part: u32,
    /// Broken rows must reach the records that they reject, but no value may be read from them.
    pub sees_broken_rows: bool,
}

impl<'s> Scope<'s> {
    pub(in crate::generate) fn new(sources: &'s Sources, now: Now) -> Self {
        Self {
            sources,
            now,
            links: Vec::new(),
            serials: Vec::new(),
            next_serial: Cell::new(1),
            known_written: RefCell::new(None),
            row_cache: RowCache::default(),
            written: None,
            hides: None,
            part: 1,
            sees_broken_rows: false,
        }
    }

    #[inline]
    pub(in crate::generate) fn enter(&mut self, member: Member, position: usize, size: usize) {
        self.push_link(Link::Iteration { member, position, size });
    }

    pub(in crate::generate) fn surround(&mut self, records: Range<usize>) {
        self.push_link(Link::Around(records));
    }

    /// Undoes the last [`Self::enter`] or [`Self::surround`].
    #[inline]
    pub(in crate::generate) fn leave(&mut self) {
        self.links.pop();
        self.serials.pop();
    }

    pub(in crate::generate) fn leave_all(&mut self) {
        self.links.clear();
        self.serials.clear();
    }

    #[inline]
    fn push_link(&mut self, link: Link) {
        self.links.push(link);
        self.serials.push(self.new_serial());
    }

    #[inline]
    fn new_serial(&self) -> u64 {
        self.next_serial.replace(self.next_serial.get() + 1)
    }

    /// Names the rows that `$source` and the sources joined to it hold here, without listing them. They depend only on
    /// the links up to the innermost one that is about those sources, and on which rows are written.
    ///
    /// Returns `None` inside a loop over those sources, where they change with each row.
    #[inline]
    fn rows_version(&self, source: SourceId) -> Option<RowsVersion> {
        let sources = self.sources;
        let top = |source| sources.owner_chain(source).last();
        let is_related = |other| top(other) == top(source);
        let is_decided = || {
            let written = self.written.as_ref();
            written.is_some_and(|written| sources.iter().any(|(other, _)| is_related(other) && written.decides(other)))
        };
        let is_listed = || sources.iter().any(|(id, other)| other.is_listed && is_related(id));
        let innermost = (0..self.links.len()).rfind(|&at| match &self.links[at] {
            Link::Iteration { member, .. } => member.rows().is_some_and(|(bound, _)| is_related(bound)),
            Link::Around(_) => is_decided() || (self.is_around_all(at) && is_listed()),
        });
        match innermost {
            Some(at)
                if at + 1 == self.links.len()
                    && matches!(self.links[at], Link::Iteration { member: Member::Row(_), .. }) =>
            {
                None
            }
            Some(at) => Some([self.serials[at], self.written_serial()]),
            None if is_decided() => Some([0, self.written_serial()]),
            None => Some([0, 0]),
        }
    }

    fn written_serial(&self) -> u64 {
        let Some(written) = &self.written else { return 0 };
        let mut known = self.known_written.borrow_mut();
        known.take_if(|(earlier, _)| !Rc::ptr_eq(earlier, written));
        known.get_or_insert_with(|| (Rc::clone(written), self.new_serial())).1
    }

    fn members(&self) -> impl Iterator<Item = &Member> {
        self.links.iter().rev().filter_map(|link| match link {
            Link::Iteration { member, .. } => Some(member),
            Link::Around(_) => None,
        })
    }

    /// The row of the innermost loop over rows.
    #[inline]
    pub(in crate::generate) fn row(&self) -> Option<RowId> {
        self.members().find_map(Member::first_row)
    }

    /// The records that the innermost part of the envelope is around.
    pub(in crate::generate) fn records(&self) -> Option<Range<usize>> {
        self.links.iter().rev().find_map(|link| match link {
            Link::Around(records) => Some(records.clone()),
            Link::Iteration { .. } => None,
        })
    }

    /// The rows that `$source` holds here.
    pub(in crate::generate) fn rows(&self, source: SourceId) -> RowList {
        self.unhidden(source, self.rows_within(source, self.links.len()))
    }

    #[inline]
    fn unhidden(&self, source: SourceId, mut rows: RowList) -> RowList {
        if let Some(hides) = self.hides {
            rows.retain(|&mut row| !hides(RowId { source, row }));
        }
        rows
    }

    fn rows_within(&self, source: SourceId, depth: usize) -> RowList {
        let sources = self.sources;
        let owner = sources[source].owner.map(|(owner, _)| owner);
        let under_owner = |depth| owner.map(|owner| self.under(source, &self.rows_within(owner, depth)));
        for (at, link) in self.links[..depth].iter().enumerate().rev() {
            let rows = match (link, &self.written) {
                (Link::Around(_), Some(_)) if sources[source].is_listed && self.is_around_all(at) => {
                    match owner.filter(|&owner| sources[owner].is_listed) {
                        Some(_) => under_owner(at + 1),
                        None => Some(self.all_rows(source)),
                    }
                }
                (Link::Around(records), Some(written)) if written.decides(source) => {
                    return written.rows(source, records.clone());
                }
                (Link::Around(_), Some(written)) if sources.owner_chain(source).any(|above| written.decides(above)) => {
                    under_owner(at + 1)
                }
                (Link::Around(_), _) => None,
                (Link::Iteration { member, .. }, _) => match member.rows() {
                    Some((bound, rows)) if bound == source => Some(RowList::from_slice(rows)),
                    Some((bound, _)) if sources.owner_chain(source).any(|above| above == bound) => {
                        under_owner(at + 1).map(|rows| self.narrowed(source, rows, at))
                    }
                    Some((bound, rows)) if self.written.is_some() => self.above(source, bound, rows),
                    _ => None,
                },
            };
            if let Some(rows) = rows {
                return self.only_written(source, rows);
            }
        }
        for (bound, rows) in self.members().filter_map(Member::rows) {
            if let Some(rows) = self.above(source, bound, rows) {
                return rows;
            }
            if sources.parent_chain(bound).any(|above| sources.owner_chain(source).any(|shared| shared == above))
                && let Some(rows) = under_owner(depth)
            {
                return rows;
            }
        }
        self.all_rows(source)
    }

    /// Whether the link at this position is the envelope of the whole file.
    fn is_around_all(&self, at: usize) -> bool {
        !self.links[..at].iter().any(|link| matches!(link, Link::Around(_)))
    }

    fn all_rows(&self, source: SourceId) -> RowList {
        let sources = self.sources;
        let worst = if self.sees_broken_rows { Some(Impact::BadRow) } else { None };
        (0..sources[source].len()).filter(|&row| sources.impact(RowId { source, row }) <= worst).collect()
    }

    /// The rows of `source` that these rows of its owner have, each once.
    pub(in crate::generate) fn under(&self, source: SourceId, owner_rows: &[u32]) -> RowList {
        let mut rows = RowList::new();
        for &owner_row in owner_rows.iter() {
            self.sources[source].rows_under(owner_row, |row| rows.push(row));
        }
        let is_lookup = self.sources[source].owner.is_some_and(|(_, kind)| kind == JoinKind::Lookup);
        if is_lookup { distinct(rows) } else { rows }
    }

    /// The rows of `source` that `rows` belong to, if it is a parent of `bound` directly or indirectly.
    pub(in crate::generate) fn above(&self, source: SourceId, bound: SourceId, rows: &[u32]) -> Option<RowList> {
        let steps = self.sources.parent_chain(bound).position(|above| above == source)?;
        let climb = |row| {
            self.sources.parent_chain(bound).take(steps).try_fold(row, |row, at| self.sources[at].parent_row(row))
        };
        Some(distinct(rows.iter().filter_map(|&row| climb(row)).collect()))
    }

    /// Keeps only the rows in the enclosing group. For example, inside a group of lines, an order's lines are those in
    /// the group.
    fn narrowed(&self, source: SourceId, mut rows: RowList, depth: usize) -> RowList {
        let outer = self.links[..depth].iter().rev().find_map(|link| match link {
            Link::Iteration { member: Member::Group(bound, rows), .. } if *bound == source => Some(rows),
            _ => None,
        });
        if let Some(outer) = outer {
            // Most groups are in source order, where a search that fails is rare.
            rows.retain(|row| outer.binary_search(row).is_ok() || outer.contains(row));
        }
        rows
    }

    fn only_written(&self, source: SourceId, mut rows: RowList) -> RowList {
        if let Some(written) =
            self.written.as_ref().filter(|written| written.decides(source) && !self.sources[source].is_listed)
        {
            rows.retain(|&mut row| written.holds(RowId { source, row }));
        }
        rows
    }

    #[inline]
    fn loop_rows(&self, source: SourceId) -> &[u32] {
        self.members().filter_map(Member::rows).find(|&(bound, _)| bound == source).map_or(&[], |(_, rows)| rows)
    }

    /// A column of an enclosing loop: its text, which is empty when blank, and where it is.
    #[inline]
    pub(in crate::generate) fn column(&self, slot: ColumnSlot) -> Result<(&'s str, Origin), EvalError> {
        match self.loop_rows(slot.source).first() {
            Some(&row) => self.sources.read(slot, row),
            None => Ok(("", Origin::UNKNOWN)),
        }
    }

    /// Evaluates `expression` here, and lends its items to `take`.
    pub(in crate::generate) fn evaluate<T>(
        &self,
        expression: &Expression,
        take: impl FnOnce(&[Item<'_>]) -> Result<T, EvalError>,
    ) -> Result<T, EvalError> {
        let mut items = Vec::new();
        expression.evaluate(&self.env(), &self.focus(), &mut items)?;
        take(&items)
    }

    pub(in crate::generate) fn test(&self, expression: &Expression) -> Result<bool, EvalError> {
        expression.test(&self.env(), &self.focus())
    }

    fn env(&self) -> Env<'_> {
        Env::new(no_tree(), self.now).with_host(self)
    }

    fn focus(&self) -> Focus<'_> {
        let iteration = self.links.iter().rev().find_map(|link| match link {
            Link::Iteration { member, position, size } => Some((member, *position, *size)),
            Link::Around(_) => None,
        });
        let Some((member, position, size)) = iteration else { return Focus::default() };
        let item = match member {
            Member::Value(item) => Some(Item::clone(item)),
            _ => member.first_row().map(Item::Row),
        };
        Focus { item, position, size }
    }
}

/// Expressions over rows have no tree to look at.
pub(in crate::generate) fn no_tree() -> &'static Tree {
    static EMPTY: LazyLock<Tree> = LazyLock::new(Tree::default);
    &EMPTY
}

/// The text of a result that must be one value. Cells that all say the same count as one.
pub(in crate::generate) fn single_text(items: &[Item<'_>], out: &mut String) -> Result<(), EvalError> {
    let Some((first, others)) = items.split_first() else { return Ok(()) };
    let text = first.text(no_tree())?;
    for other in others {
        if other.text(no_tree())? != text {
            let message =
                format!("there are {} values where one is needed; use string-join(), sum() or g:each", items.len());
            return Err(EvalError::new("XPTY0004", message).at(other.origin(no_tree())));
        }
    }
    out.push_str(if is_blank(&text) { "" } else { &text });
    Ok(())
}

/// Removes duplicates, and keeps the first occurrence of each row.
pub(in crate::generate) fn distinct(mut rows: RowList) -> RowList {
    rows.dedup();
    if rows.is_sorted() {
        return rows;
    }
    let words = rows.iter().max().map_or(0, |&last| last as usize / 64 + 1);
    if words <= rows.len() {
        let mut seen = vec![0_u64; words];
        rows.retain(|&mut row| {
            let word = &mut seen[row as usize / 64];
            let bit = 1 << (row % 64);
            std::mem::replace(word, *word | bit) & bit == 0
        });
    } else {
        let mut seen = HashSet::with_capacity(rows.len());
        rows.retain(|row| seen.insert(*row));
    }
    rows
}

/// Whether [`beside`] gives rows for a row of `focus`.
fn is_beside(sources: &Sources, source: SourceId, focus: SourceId) -> bool {
    source != focus && sources.owner_chain(source).any(|owner| sources.parent_chain(focus).any(|above| above == owner))
}

/// The rows of `source` that go with one row of another source, if a join relates them.
fn beside(sources: &Sources, source: SourceId, focus: RowId, scope: &Scope<'_>) -> Option<RowList> {
    if source == focus.source {
        return None;
    }
    if let Some(rows) = scope.above(source, focus.source, &[focus.row]) {
        return Some(rows);
    }
    match sources[source].owner?.0 {
        owner if owner == focus.source => Some(scope.under(source, &[focus.row])),
        owner => Some(scope.under(source, &beside(sources, owner, focus, scope)?)),
    }
}

impl<'a, 's: 'a> Host<'a> for Scope<'s> {
    fn variable(&self, slot: u32, focus: Option<RowId>, out: &mut Vec<Item<'a>>) {
        if slot == PART {
            return out.push(Item::integer(i64::from(self.part)));
        }
        let source = SourceId(slot as u8);
        let rows = Host::rows(self, slot, focus);
        // A step from the rows needs one place more.
        out.reserve(rows.len() + 1);
        out.extend(rows.iter().map(|&row| Item::Row(RowId { source, row })));
    }

    fn rows(&self, slot: u32, focus: Option<RowId>) -> RowList {
        let source = SourceId(slot as u8);
        match focus.and_then(|focus| beside(self.sources, source, focus, self)) {
            Some(rows) => self.unhidden(source, self.only_written(source, rows)),
            None => Scope::rows(self, source),
        }
    }

    fn cell(&self, slot: u32, row: Option<RowId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError> {
        let slot = ColumnSlot::unpack(slot);
        let as_truth = slot.as_truth && self.sources[slot.source].is_boolean(slot.column);
        let slot = if as_truth { ColumnSlot { form: Form::Settled, ..slot } } else { slot };
        let item = |text: &'s str, origin| {
            if as_truth {
                Item::Boolean(truth_of_word(text.trim()).unwrap_or(text.trim() == "1"))
            } else {
                Item::cell(text, origin)
            }
        };
        let mut push = |(text, origin): (&'s str, Origin)| {
            if !text.is_empty() {
                out.push(item(text, origin));
            }
        };
        match row {
            Some(row) => push(self.sources.read(slot, row.row)?),
            None if slot.is_many => {
                self.rows(slot.source).into_iter().try_for_each(|row| self.sources.read(slot, row).map(&mut push))?
            }
            None => push(self.column(slot)?),
        }
        Ok(())
    }

    fn is_joined(&self, slot: u32, focus: SourceId) -> bool {
        is_beside(self.sources, SourceId(slot as u8), focus)
    }

    fn row_cache(&self, slot: u32) -> Option<(&RowCache, RowsVersion)> {
        Some((&self.row_cache, self.rows_version(SourceId(slot as u8))?))
    }

    fn files(&self) -> Option<&dyn FileReader> {
        Some(&*self.sources.attachments)
    }

    fn blank_origin(&self, slot: u32, row: Option<RowId>) -> Origin {
        let ColumnSlot { source, column, .. } = ColumnSlot::unpack(slot);
        let row = row.map(|row| row.row).or_else(|| self.loop_rows(source).first().copied());
        row.map_or(Place::Unknown.into(), |row| cell_origin(source, row, column))
    }
}
