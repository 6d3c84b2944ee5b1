//! Lists the iterations of one loop: its rows or values, grouped, sorted and filtered.

use std::sync::Arc;

use compact_str::CompactString;
use hashbrown::{HashMap, HashSet};
use typed_arena::Arena;

use super::rows::{ColumnSlot, Impact, Member, RowList, Scope, no_tree, single_text};
use super::template::{Element, Loop};
use crate::input::table::key::normalized;
use crate::model::message::{Message, message};
use crate::model::{Origin, RowId, Wording, is_blank};
use crate::xpath::{self, Direction, Env, EvalError, Expression, Form, Item, Now};

/// A key or a condition failed on this member. It stays among the iterations, so that its record is rejected whole.
pub(super) struct MemberError {
    pub member: Member,
    pub error: EvalError,
}

/// Appends what `g:each` gives.
pub(super) fn members(scope: &Scope<'_>, repeat: &Loop, out: &mut Vec<Member>) -> Result<(), EvalError> {
    if let Some(source) = repeat.source
        && repeat.is_whole_source
    {
        out.extend(scope.rows(source).into_iter().map(|row| Member::Row(RowId { source, row })));
        return Ok(());
    }
    scope.evaluate(&repeat.each, |items| {
        for item in items {
            match item.as_row() {
                Some(row) if Some(row.source) == repeat.source => out.push(Member::Row(row)),
                Some(_) => {
                    return Err(EvalError::new(
                        "XPTY0004",
                        "g:each gives rows of several sources; give each source a loop",
                    ));
                }
                None if is_blank(&item.text(no_tree())?) => {}
                None => out.push(Member::Value(Arc::new(item.clone().into_owned()))),
            }
        }
        Ok(())
    })
}

/// Applies `g:group-by`, `g:sort-by` and `g:if`, in that order.
pub(super) fn arrange(
    scope: &mut Scope<'_>,
    element: &Element<'_>,
    repeat: &Loop,
    iterations: &mut Vec<Member>,
) -> Vec<MemberError> {
    if repeat.group_by.is_empty() && repeat.sort_by.is_empty() && element.condition.is_none() {
        return Vec::new();
    }
    let mut arranger = Arranger { scope, member_errors: Vec::new() };
    if !repeat.group_by.is_empty() {
        *iterations = arranger.grouped(&repeat.group_by, iterations);
    }
    if !repeat.sort_by.is_empty() {
        *iterations =
            arranger.order(&repeat.sort_by, iterations).into_iter().map(|at| iterations[at as usize].clone()).collect();
    }
    if let Some(condition) = &element.condition {
        let size = iterations.len();
        let mut position = 0;
        iterations.retain(|member| {
            position += 1;
            arranger.at(member, position, size, |scope| scope.test(condition)).unwrap_or(true)
        });
    }
    // A cell that fails several keys is one thing to fix.
    let mut seen = HashSet::new();
    arranger.member_errors.retain(|MemberError { member, error }| seen.insert((member.first_row(), error.to_string())));
    arranger.member_errors
}

/// The positions of `members` in the order of their keys. A key that fails counts as blank.
pub(super) fn order(scope: &mut Scope<'_>, keys: &[(Expression, Direction)], members: &[Member]) -> Vec<u32> {
    Arranger { scope, member_errors: Vec::new() }.order(keys, members)
}

struct Arranger<'a, 's> {
    scope: &'a mut Scope<'s>,
    member_errors: Vec<MemberError>,
}

type SortKey<'a> = Option<Item<'a>>;

impl Arranger<'_, '_> {
    fn at<T>(
        &mut self,
        member: &Member,
        position: usize,
        size: usize,
        evaluate: impl FnOnce(&Scope<'_>) -> Result<T, EvalError>,
    ) -> Option<T> {
        self.scope.enter(member.clone(), position, size);
        let result = evaluate(self.scope);
        self.scope.leave();
        result.map_err(|error| self.member_errors.push(MemberError { member: member.clone(), error })).ok()
    }

    fn grouped(&mut self, keys: &[Expression], members: &[Member]) -> Vec<Member> {
        let mut groups: Vec<(&Member, RowList)> = Vec::new();
        let mut positions = HashMap::<CompactString, usize>::new();
        let mut key = String::new();
        let mut part = String::new();
        // The rows of a group mostly stand together.
        let mut last_key = String::new();
        let mut last_group = 0;
        for (member, position) in members.iter().zip(1..) {
            key.clear();
            let known = self.at(member, position, members.len(), |scope| {
                keys.iter().try_for_each(|expression| {
                    let start = key.len();
                    part.clear();
                    scope.evaluate(expression, |items| single_text(items, &mut part))?;
                    key.push_str(&normalized(&part));
                    // The length keeps ("ab", "c") apart from ("a", "bc").
                    let length = key.len() - start;
                    key.extend((0..5).map(|septet| char::from((length >> (7 * septet)) as u8 & 0x7F)));
                    Ok(())
                })
            });
            if known.is_some() && key != last_key {
                last_group = *positions.entry(key.as_str().into()).or_insert(groups.len());
                std::mem::swap(&mut key, &mut last_key);
            }
            let group = known.map_or(groups.len(), |()| last_group);
            if group == groups.len() {
                groups.push((member, RowList::new()));
            }
            groups[group].1.extend(member.first_row().map(|row| row.row));
        }
        let sources = self.scope.sources;
        let group = |(first, mut rows): (&Member, RowList)| {
            let Some(RowId { source, .. }) = first.first_row() else { return first.clone() };
            // Values for the whole group are read from its first row, so that must not be a broken one.
            let sound = rows.iter().position(|&row| sources.impact(RowId { source, row }) < Some(Impact::BadRow));
            rows[..=sound.unwrap_or(0)].rotate_right(1);
            Member::Group(source, Arc::new(rows))
        };
        groups.into_iter().map(group).collect()
    }

    /// Blanks come first, and equal keys keep their order.
    fn order(&mut self, keys: &[(Expression, Direction)], members: &[Member]) -> Vec<u32> {
        let texts = Arena::new();
        let kept = |item: &Item<'_>| match item {
            Item::Untyped(text) => Item::cell(texts.alloc_str(text), text.origin),
            other => other.clone().into_owned(),
        };
        let env = Env::new(no_tree(), Now::default());
        let mut columns: Vec<Vec<SortKey<'_>>> = keys.iter().map(|_| Vec::with_capacity(members.len())).collect();
        let mut firsts: Vec<SortKey<'_>> = vec![None; keys.len()];
        for (member, position) in members.iter().zip(1..) {
            for (((key, _), first), values) in keys.iter().zip(&mut firsts).zip(&mut columns) {
                let value = self.at(member, position, members.len(), |scope| {
                    let value = scope.evaluate(key, |items| {
                        if items.len() > 1 {
                            single_text(items, &mut String::new())?;
                        }
                        Ok(items.first().map(kept))
                    })?;
                    // Values that can each be compared with the first can be compared with each other.
                    if let Some(value) = &value {
                        xpath::order(first.get_or_insert_with(|| value.clone()), value, &env)?;
                    }
                    Ok(value)
                });
                values.push(value.flatten());
            }
        }
        let mut order: Vec<u32> = (0..members.len() as u32).collect();
        for (values, (_, direction)) in columns.into_iter().zip(keys).rev() {
            let refused = xpath::misordered(&values, &env).into_iter();
            self.member_errors.extend(refused.map(|(at, error)| MemberError { member: members[at].clone(), error }));
            xpath::sort(&mut order, &values, *direction, &env);
        }
        order
    }
}

/// A cell that is read once for a group, and differs from that of the group's first row.
pub(super) struct Difference {
    pub row: RowId,
    pub origin: Origin,
    pub wording: Wording,
}

pub(super) fn differences(scope: &Scope<'_>, repeat: &Loop, member: &Member) -> Vec<Difference> {
    if repeat.read_once.is_empty() {
        return Vec::new();
    }
    let Some((source, [first, others @ ..])) = member.rows() else {
        return Vec::new();
    };
    let sources = scope.sources;
    let mut differences = Vec::new();
    for row in others.iter().map(|&row| RowId { source, row }).filter(|&row| sources.impact(row) < Some(Impact::BadRow))
    {
        for &slot in &repeat.read_once {
            let (value, origin) = match (sources.read(slot, *first), sources.read(slot, row.row)) {
                (Ok((expected, _)), Ok((found, _)))
                    if expected == found || normalized(expected) == normalized(found) =>
                {
                    continue;
                }
                _ if are_same_value(scope, slot, [*first, row.row]) => continue,
                (Ok((expected, _)), Ok((found, origin))) => {
                    let line = sources[source].table.line(*first);
                    (
                        message!(
                            "is {}, but it is written once for its group, whose first row (line {}) has {}",
                            Message::value(found),
                            line,
                            Message::value(expected)
                        ),
                        origin,
                    )
                }
                (Ok(_), Err(EvalError::Failure(failure))) => {
                    differences.push(Difference {
                        row,
                        origin: failure.origin,
                        wording: Wording::whole(failure.message),
                    });
                    continue;
                }
                _ => continue,
            };
            differences.push(Difference { row, origin, wording: Wording::about_value(value) });
        }
    }
    differences
}

/// Whether a column's cells in two rows are equal for `=`, as `7` and `7.0` are in a column of numbers.
fn are_same_value(scope: &Scope<'_>, slot: ColumnSlot, rows: [u32; 2]) -> bool {
    let read = |row| scope.sources.read(ColumnSlot { form: Form::Settled, ..slot }, row);
    let [Ok((a, a_origin)), Ok((b, b_origin))] = rows.map(read) else { return false };
    let env = Env::new(no_tree(), Now::default()).with_types(scope);
    xpath::are_equal(&Item::cell(a, a_origin), &Item::cell(b, b_origin), &env)
}
