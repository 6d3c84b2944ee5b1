//! Evaluates the `g:if` and `g:sort-by` of the elements around the records again, once it is known which are rejected.
//!
//! The layout had to evaluate them over all rows, but a total in them must describe the output.

use super::layout::FrameId;
use super::rows::{ColumnSlot, Member, Scope};
use super::template::{ElementId, Role, Template};
use super::written::Written;
use super::{Generator, RowStatus, iterations, statuses};
use crate::model::RowId;
use crate::xpath::Expression;

/// An element whose `g:if` no longer holds, with the records in it.
pub(crate) struct FailedCondition {
    pub problem: String,
    pub records: Vec<u32>,
}

/// One instance of an element that holds records.
struct Instance<'l> {
    /// None if the element is no loop.
    member: Option<&'l Member>,
    records: &'l [u32],
}

/// Gets the instances of one element in one parent, and may change their order.
type Visitor<'v, 's> = &'v mut dyn FnMut(&mut Scope<'s>, ElementId, &mut Vec<Instance<'_>>);

/// The elements with accepted records whose `g:if` does not hold without the rejected rows.
pub(crate) fn failed_conditions(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> Vec<FailedCondition> {
    let condition_of = |id: ElementId| {
        let element = Some(&generator.template[id]).filter(|element| matches!(element.role, Role::Container(_)))?;
        // A position was counted among all iterations, and some of those are gone, so it is not evaluated again.
        element.condition.as_ref().filter(|condition| reads_rows(condition) && !condition.uses_position())
    };
    if generator.template.iter().all(|(id, _)| condition_of(id).is_none()) || !has_rejects(generator, &accepts) {
        return Vec::new();
    }
    let statuses = statuses::of_all_rows(generator, &accepts);
    let is_rejected = |row: RowId| matches!(statuses[row.source.index()].get(row.row), RowStatus::Rejected(_));
    let mut scope = Scope::new(&generator.sources, generator.now);
    let mut failed_conditions = Vec::new();
    scope.hides = Some(&is_rejected);
    walk(generator, &mut scope, &mut |scope, id, instances| {
        let Some(condition) = condition_of(id) else { return };
        for Instance { member, records } in instances.iter() {
            let records: Vec<u32> = records.iter().copied().filter(|&record| accepts(record)).collect();
            // One that fails outside a loop is reported with the envelope.
            let holds = within(scope, *member, |scope| scope.test(condition)).unwrap_or(member.is_none());
            if !holds && !records.is_empty() {
                let name = generator.template[id].name;
                let text = condition.text();
                let problem =
                    format!("the {name} that this row goes into is written only if {text}, which does not hold");
                failed_conditions.push(FailedCondition { problem, records });
            }
        }
    });
    failed_conditions
}

/// All records in a new order, if totals over the rows that are written sort the groups otherwise.
pub(crate) fn resorted(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
    let keys_of = |id: ElementId| {
        let repeat = generator.template[id].repeat.as_ref()?;
        let has_total = repeat.sort_by.iter().any(|(key, _)| reads_rows(key));
        (has_total && matches!(generator.template[id].role, Role::Container(_))).then_some(&repeat.sort_by[..])
    };
    let mut sorted = generator.template.iter().filter(|&(id, _)| keys_of(id).is_some()).peekable();
    sorted.peek()?;
    if !sorted.any(|(id, _)| generator.template.filters_inside(id)) && !has_rejects(generator, &accepts) {
        return None;
    }
    let accepted: Vec<u32> = generator.all_records().filter(|&record| accepts(record)).collect();
    let mut scope = Scope::new(&generator.sources, generator.now);
    scope.written = Some(std::rc::Rc::new(Written::new(generator, &accepted, Some(generator.lineage()))));
    scope.surround(0..accepted.len());
    let order = walk(generator, &mut scope, &mut |scope, id, instances| {
        let Some(keys) = keys_of(id) else { return };
        instances.sort_by_key(|instance| instance.member.and_then(Member::first_row).map(|first| first.row));
        let members: Vec<Member> = instances.iter().filter_map(|instance| instance.member.cloned()).collect();
        let sorted =
            iterations::order(scope, keys, &members).into_iter().map(|at| Instance { ..instances[at as usize] });
        *instances = sorted.collect();
    });
    (!order.iter().filter(|&&record| accepts(record)).is_sorted()).then_some(order)
}

fn has_rejects(generator: &Generator<'_>, accepts: impl Fn(u32) -> bool) -> bool {
    !generator.sources.violations().is_empty() || !generator.all_records().all(accepts)
}

/// Calls `visit` for the elements that hold records, from the root down. Returns the records in the resulting order.
fn walk<'s>(generator: &Generator<'_>, scope: &mut Scope<'s>, visit: Visitor<'_, 's>) -> Vec<u32> {
    let all: Vec<u32> = generator.all_records().collect();
    let mut order = Vec::new();
    walk_from(generator, Template::ROOT, &all, scope, visit, &mut order);
    order
}

fn walk_from<'s>(
    generator: &Generator<'_>,
    id: ElementId,
    records: &[u32],
    scope: &mut Scope<'s>,
    visit: Visitor<'_, 's>,
    order: &mut Vec<u32>,
) {
    if generator.template[id].role == Role::Record {
        return order.extend(records);
    }
    let layout = &generator.layout;
    let frame_of = |record: u32| -> Option<FrameId> {
        layout.frames_of(record).find(|&frame| layout.frames[frame as usize].element == id)
    };
    let member_of = |record| frame_of(record).map(|frame| &layout.frames[frame as usize].member);
    let instances = records.chunk_by(|&a, &b| frame_of(a) == frame_of(b));
    let mut instances = instances.map(|records| Instance { member: member_of(records[0]), records }).collect();
    visit(scope, id, &mut instances);
    let child_of = |record: u32| {
        generator
            .template
            .ancestors_or_self(layout.records[record as usize].element)
            .find(|&at| generator.template[at].parent == Some(id))
    };
    for Instance { member, records } in instances {
        within(scope, member, |scope| {
            for records in records.chunk_by(|&a, &b| child_of(a) == child_of(b)) {
                match child_of(records[0]) {
                    Some(child) => walk_from(generator, child, records, scope, visit, order),
                    None => order.extend(records),
                }
            }
        });
    }
}

fn within<'s, T>(scope: &mut Scope<'s>, member: Option<&Member>, act: impl FnOnce(&mut Scope<'s>) -> T) -> T {
    let Some(member) = member else { return act(scope) };
    scope.enter(member.clone(), 1, 1);
    let result = act(scope);
    scope.leave();
    result
}

/// Whether it may read more than one row.
fn reads_rows(expression: &Expression) -> bool {
    expression.text().contains('$')
        || expression.columns_read().into_iter().any(|slot| ColumnSlot::unpack(slot).is_many)
}
