//! Says why each skipped row is in no output. It goes through the template's loops again, so it runs only when asked.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::Generator;
use super::iterations;
use super::row_status::{RowStatus, RowStatuses};
use super::rows::{JoinKind, Member, Scope};
use super::template::{ElementId, Template};
use crate::model::{RowId, SourceId};

/// The reason of each skipped row.
pub(crate) struct Skips<'g> {
    generator: &'g Generator<'g>,
    statuses: &'g [RowStatuses],
    /// The first thing that left each of these rows out.
    reasons: HashMap<RowId, Rc<str>>,
}

impl<'g> Skips<'g> {
    /// `known` has the rows that were left out for a reason that the template does not show.
    pub(crate) fn new(generator: &'g Generator<'g>, statuses: &'g [RowStatuses], known: &[(RowId, String)]) -> Self {
        let reasons = known.iter().map(|(row, reason)| (*row, reason.as_str().into())).collect();
        let mut skips = Self { generator, statuses, reasons };
        skips.visit(&mut Scope::new(&generator.sources, generator.now), Template::ROOT);
        skips
    }

    pub(crate) fn rows(&self, source: SourceId) -> impl Iterator<Item = RowId> {
        (0..self.generator.sources[source].len())
            .map(move |row| RowId { source, row })
            .filter(|&row| self.is_skipped(row))
    }

    pub(crate) fn reason(&self, row: RowId) -> String {
        let sources = &self.generator.sources;
        if let Some(reason) = self.reasons.get(&row) {
            return reason.to_string();
        }
        let source = &sources[row.source];
        let parent = source.parent().zip(source.parent_row(row.row)).map(|(source, row)| RowId { source, row });
        match (parent.filter(|&parent| self.is_skipped(parent)), source.owner) {
            (Some(parent), _) => {
                let table = &sources[parent.source].table;
                let file = table.file_of(parent.row).display();
                let line = table.line(parent.row);
                format!("it belongs to line {line} of {file}, which is skipped: {}", self.reason(parent))
            }
            (None, Some((_, JoinKind::Lookup))) => "no accepted record looks this row up".to_owned(),
            (None, _) => "no accepted record has this row".to_owned(),
        }
    }

    fn is_skipped(&self, row: RowId) -> bool {
        self.statuses[row.source.index()].get(row.row) == RowStatus::Skipped
    }

    fn visit(&mut self, scope: &mut Scope<'g>, id: ElementId) {
        let template = &self.generator.template;
        let element = &template[id];
        let inside = template.subtree(id);
        let filters = template.filters_inside(id)
            || element.condition.is_some()
            || element.repeat.as_ref().is_some_and(|repeat| !repeat.is_whole_source);
        if !filters || inside.iter().all(|inner| inner.source().is_none()) {
            return;
        }
        let filter =
            |attribute: &str, text: &str| format!("{attribute}=\"{}\" on {} leaves it out", text.trim(), element.name);
        let Some(repeat) = &element.repeat else {
            match element.condition.as_ref().filter(|condition| scope.test(condition) == Ok(false)) {
                Some(condition) => self.explain_all(scope, id, &filter("g:if", condition.text()).into()),
                None => {
                    for child in element.children() {
                        self.visit(scope, child);
                    }
                }
            }
            return;
        };
        let mut members = Vec::new();
        if iterations::members(scope, repeat, &mut members).is_err() {
            // A filter that fails on some rows has rejected those. It is asked of each other row alone.
            for row in repeat.source.map(|source| rows_of(scope, source)).unwrap_or_default() {
                scope.enter(Member::Row(row), 1, 1);
                _ = iterations::members(scope, repeat, &mut members);
                scope.leave();
            }
        }
        let offered = repeat.source.map(|source| rows_of(scope, source)).unwrap_or_default();
        let taken = rows_in(&members);
        self.explain(
            offered.into_iter().filter(|row| !taken.contains(row)),
            &filter("g:each", repeat.each.text()).into(),
        );
        iterations::arrange(scope, element, repeat, &mut members);
        if let Some(condition) = &element.condition {
            let written = rows_in(&members);
            self.explain(
                taken.into_iter().filter(|row| !written.contains(row)),
                &filter("g:if", condition.text()).into(),
            );
        }
        let size = members.len();
        for (member, position) in members.into_iter().zip(1..) {
            scope.enter(member, position, size);
            for child in element.children() {
                self.visit(scope, child);
            }
            scope.leave();
        }
    }

    /// Gives the reason to all rows of the loops in an element that is left out.
    fn explain_all(&mut self, scope: &Scope<'g>, id: ElementId, reason: &Rc<str>) {
        for source in self.generator.template.subtree(id).iter().filter_map(|inner| inner.source()) {
            self.explain(rows_of(scope, source).into_iter(), reason);
        }
    }

    fn explain(&mut self, rows: impl Iterator<Item = RowId>, reason: &Rc<str>) {
        for row in rows {
            if self.is_skipped(row) {
                self.reasons.entry(row).or_insert_with(|| Rc::clone(reason));
            }
        }
    }
}

fn rows_of(scope: &Scope<'_>, source: SourceId) -> Vec<RowId> {
    scope.rows(source).into_iter().map(|row| RowId { source, row }).collect()
}

fn rows_in(members: &[Member]) -> HashSet<RowId> {
    let rows = members.iter().filter_map(Member::rows);
    rows.flat_map(|(source, rows)| rows.iter().map(move |&row| RowId { source, row })).collect()
}
