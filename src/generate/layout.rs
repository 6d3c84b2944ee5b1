//! Lists the records of a run in the order of the output, before any is built.

use std::ops::Range;
use std::sync::Arc;

use smallvec::smallvec;

use super::iterations::{self, MemberError};
use super::rows::{Impact, Member, RowViolation, RowViolations, Scope, Sources, row_of, wording_of};
use super::template::{ElementId, Loop, Role, Template};
use crate::error::Error;
use crate::model::RowId;
use crate::xpath::{EvalError, Now};

/// A *frame* is one iteration of a loop that has records in it. This is its position in [`Layout::frames`].
pub(super) type FrameId = u32;

#[derive(Default)]
pub(super) struct Layout {
    pub frames: Vec<Iteration>,
    pub records: Vec<Iteration>,
}

/// One iteration of a loop. A frame over one row that has no records in it is also listed among the records, where it
/// stands for that row and has no element of its own.
#[derive(Clone)]
pub(super) struct Iteration {
    pub element: ElementId,
    pub member: Member,
    /// The frame that it is in.
    pub frame: Option<FrameId>,
}

impl Layout {
    /// Also returns what is wrong with rows that could not be placed.
    pub(super) fn new(template: &Template<'_>, sources: &Sources, now: Now) -> Result<(Self, RowViolations), Error> {
        let mut scope = Scope::new(sources, now);
        scope.sees_broken_rows = true;
        let mut lister = Lister { template, scope, layout: Self::default(), violations: RowViolations::default() };
        lister.list(Template::ROOT, None)?;
        Ok((lister.layout, lister.violations))
    }

    /// The frames around a record, innermost first.
    pub(super) fn frames_of(&self, record: u32) -> impl Iterator<Item = FrameId> + '_ {
        std::iter::successors(self.records[record as usize].frame, |&frame| self.frames[frame as usize].frame)
    }

    /// Puts `scope` into the iterations around a record.
    #[inline]
    pub(super) fn enter_frames(&self, record: u32, scope: &mut Scope<'_>) {
        let frames: smallvec::SmallVec<[_; 4]> = self.frames_of(record).collect();
        for frame in frames.into_iter().rev() {
            scope.enter(self.frames[frame as usize].member.clone(), 1, 1);
        }
    }

    /// The records of each document.
    pub(super) fn documents(&self, template: &Template<'_>) -> Vec<Range<u32>> {
        let root = &template[Template::ROOT];
        let document_of = |record: u32| match (root.role, &root.repeat) {
            (Role::Record, _) => Some(record),
            (_, Some(_)) => self.frames_of(record).last(),
            (_, None) => None,
        };
        let mut documents: Vec<Range<u32>> = Vec::new();
        for record in 0..self.records.len() as u32 {
            match documents.last_mut().filter(|last| document_of(last.start) == document_of(record)) {
                Some(last) => last.end = record + 1,
                None => documents.push(record..record + 1),
            }
        }
        documents
    }
}

struct Lister<'a, 's> {
    template: &'a Template<'a>,
    scope: Scope<'s>,
    layout: Layout,
    violations: RowViolations,
}

impl Lister<'_, '_> {
    fn list(&mut self, id: ElementId, frame: Option<FrameId>) -> Result<(), Error> {
        let element = &self.template[id];
        let Some(repeat) = &element.repeat else {
            // A condition that fails is reported with the envelope.
            let is_written =
                element.condition.as_ref().is_none_or(|condition| self.scope.test(condition).unwrap_or(true));
            return if is_written { self.list_children(id, frame) } else { Ok(()) };
        };
        let mut members = Vec::new();
        if let Err(error) = iterations::members(&self.scope, repeat, &mut members) {
            members = self.members_row_by_row(id, repeat, error)?;
        }
        for member_error in iterations::arrange(&mut self.scope, element, repeat, &mut members) {
            match member_error.member.rows() {
                Some(_) if element.role != Role::Record && self.reject_operands(id, repeat, &member_error)? => {}
                Some((source, rows)) => rows
                    .iter()
                    .try_for_each(|&row| self.reject_row(id, Some(RowId { source, row }), &member_error.error))?,
                None => self.reject_row(id, self.scope.row(), &member_error.error)?,
            }
        }
        if element.role == Role::Record {
            self.layout.records.extend(members.into_iter().map(|member| Iteration { element: id, member, frame }));
            return Ok(());
        }
        let size = members.len();
        for (member, position) in members.into_iter().zip(1..) {
            let differences = iterations::differences(&self.scope, repeat, &member).into_iter();
            self.violations.extend(
                differences.map(|found| RowViolation::new(found.row, found.origin, Impact::BadCell, found.wording)),
            );
            let inner = Some(self.layout.frames.len() as FrameId);
            let listed = self.layout.records.len();
            self.layout.frames.push(Iteration { element: id, member: member.clone(), frame });
            self.scope.enter(member.clone(), position, size);
            self.list_children(id, inner)?;
            self.scope.leave();
            if self.layout.records.len() == listed && matches!(member, Member::Row(_)) {
                self.layout.records.push(Iteration { element: id, member, frame: inner });
            }
        }
        Ok(())
    }

    fn list_children(&mut self, id: ElementId, frame: Option<FrameId>) -> Result<(), Error> {
        let template = self.template;
        template[id]
            .children()
            .filter(|&child| template[child].role != Role::Plain)
            .try_for_each(|child| self.list(child, frame))
    }

    /// When a filter fails on some rows, it is tried on each row alone. The rows that fail become members and are
    /// rejected, and the filter then runs on the others together.
    fn members_row_by_row(&mut self, id: ElementId, repeat: &Loop, error: EvalError) -> Result<Vec<Member>, Error> {
        let Some(source) = repeat.source else {
            self.reject_row(id, self.scope.row(), &error)?;
            return Ok(Vec::new());
        };
        let mut failed = Vec::new();
        let mut others = Vec::new();
        for row in self.scope.rows(source).into_iter().map(|row| RowId { source, row }) {
            self.scope.enter(Member::Row(row), 1, 1);
            let tried = iterations::members(&self.scope, repeat, &mut Vec::new());
            self.scope.leave();
            match tried {
                Ok(()) => others.push(row.row),
                Err(error) => {
                    self.reject_row(id, Some(row), &error)?;
                    failed.push(Member::Row(row));
                }
            }
        }
        let mut members = Vec::new();
        if !others.is_empty() {
            self.scope.enter(Member::Group(source, Arc::new(others.into())), 1, 1);
            let tried = iterations::members(&self.scope, repeat, &mut members);
            self.scope.leave();
            tried.or_else(|error| self.reject_row(id, self.scope.row(), &error))?;
        }
        members.append(&mut failed);
        Ok(members)
    }

    /// If a total around the records fails on some of their cells, rejects only those rows. Returns whether there were
    /// any.
    fn reject_operands(&mut self, id: ElementId, repeat: &Loop, member_error: &MemberError) -> Result<bool, Error> {
        let element = &self.template[id];
        let failed_row = |error: &EvalError| match error {
            EvalError::Failure(failure) => row_of(failure.origin),
            _ => None,
        };
        let is_of_records = |row: &RowId| {
            let mut inside = self.template.subtree(id).iter();
            inside.any(|inner| inner.role == Role::Record && inner.source() == Some(row.source))
        };
        let Some(RowId { source, .. }) = failed_row(&member_error.error).filter(is_of_records) else {
            return Ok(false);
        };
        self.scope.enter(member_error.member.clone(), 1, 1);
        let mut failures = Vec::new();
        for row in self.scope.rows(source) {
            self.scope.enter(Member::Group(source, Arc::new(smallvec![row])), 1, 1);
            let mut expressions = repeat.sort_by.iter().map(|(key, _)| key).chain(&element.condition);
            let failure = expressions.find_map(|expression| self.scope.evaluate(expression, |_| Ok(())).err());
            failures.extend(failure.filter(|error| failed_row(error) == Some(RowId { source, row })));
            self.scope.leave();
        }
        self.scope.leave();
        failures.iter().try_for_each(|error| self.reject_row(id, failed_row(error), error))?;
        Ok(!failures.is_empty())
    }

    /// Rejects the row on which an expression failed. Without a row, the mistake is in the template or a parameter.
    fn reject_row(&mut self, id: ElementId, row: Option<RowId>, error: &EvalError) -> Result<(), Error> {
        let (Some(row), EvalError::Failure(failure)) = (row, error) else {
            return Err(self.template.mistake(id, error.to_string()));
        };
        let sources = self.scope.sources;
        if sources.impact(row) < Some(Impact::BadRow) {
            let violation = RowViolation::new(row, failure.origin, Impact::BadRow, wording_of(failure));
            self.violations.push(&RowViolation { value: failure.value.clone(), ..violation });
        }
        Ok(())
    }
}
