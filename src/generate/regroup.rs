//! Asks the `g:if` and `g:sort-by` of the elements around the records again, once it is known which are rejected.
//!
//! The layout had to ask them of all rows. A total in them must describe the output.

use super::layout::FrameId;
use super::rows::{ColumnSlot, Member, Scope};
use super::template::{ElementId, Role, Template};
use super::written::Written;
use super::{Generator, RowStatus, turns};
use crate::model::RowId;
use crate::xpath::Expression;

/// An element whose `g:if` no longer holds, with the records in it.
pub(crate) struct Lapse {
    pub complaint: String,
    pub records: Vec<u32>,
}

/// One instance of an element that holds records.
struct Stretch<'l> {
    /// None if the element is no loop.
    member: Option<&'l Member>,
    records: &'l [u32],
}

/// Gets the instances of one element in one parent, and may change their order.
type Visitor<'v, 's> = &'v mut dyn FnMut(&mut Scope<'s>, ElementId, &mut Vec<Stretch<'_>>);

impl Generator<'_> {
    /// The elements with accepted records whose `g:if` does not hold without the rejected rows.
    pub(crate) fn lapses(&self, accepts: impl Fn(u32) -> bool) -> Vec<Lapse> {
        let condition_of = |id: ElementId| {
            let element = Some(&self.template[id]).filter(|element| matches!(element.role, Role::Holder(_)))?;
            // A position was one among all the turns, of which some are gone.
            element.condition.as_ref().filter(|condition| reads_rows(condition) && !condition.uses_position())
        };
        if self.template.iter().all(|(id, _)| condition_of(id).is_none()) || !self.has_rejects(&accepts) {
            return Vec::new();
        }
        let statuses = self.statuses(&accepts);
        let is_rejected = |row: RowId| matches!(statuses[row.source.index()].get(row.row), RowStatus::Rejected(_));
        let (mut scope, mut lapses) = (Scope::new(&self.sources, self.now), Vec::new());
        scope.hides = Some(&is_rejected);
        self.walk(&mut scope, &mut |scope, id, stretches| {
            let Some(condition) = condition_of(id) else { return };
            for Stretch { member, records } in stretches.iter() {
                let records: Vec<u32> = records.iter().copied().filter(|&record| accepts(record)).collect();
                // One that fails outside a loop is reported with the envelope.
                let holds = within(scope, *member, |scope| scope.test(condition)).unwrap_or(member.is_none());
                if !holds && !records.is_empty() {
                    let (name, text) = (self.template[id].name, condition.text());
                    let complaint =
                        format!("the {name} that this row goes into is written only if {text}, which does not hold");
                    lapses.push(Lapse { complaint, records });
                }
            }
        });
        lapses
    }

    /// All records in a new order, if totals over the rows that are written sort the groups otherwise.
    pub(crate) fn resorted(&self, accepts: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        let keys_of = |id: ElementId| {
            let repeat = self.template[id].repeat.as_ref().filter(|_| self.template[id].role != Role::Record)?;
            let has_total = repeat.sort_by.iter().any(|(key, _)| reads_rows(key));
            (has_total && self.template[id].role != Role::Plain).then_some(&repeat.sort_by[..])
        };
        let mut sorted = self.template.iter().filter(|&(id, _)| keys_of(id).is_some()).peekable();
        sorted.peek()?;
        if !sorted.any(|(id, _)| self.template.filters_inside(id)) && !self.has_rejects(&accepts) {
            return None;
        }
        let accepted: Vec<u32> = self.all_records().filter(|&record| accepts(record)).collect();
        let mut scope = Scope::new(&self.sources, self.now);
        scope.written = Some(std::rc::Rc::new(Written::new(self, &accepted, Some(self.lineage()))));
        scope.surround(0..accepted.len());
        let order = self.walk(&mut scope, &mut |scope, id, stretches| {
            let Some(keys) = keys_of(id) else { return };
            stretches.sort_by_key(|stretch| stretch.member.and_then(Member::first_row).map(|first| first.row));
            let members: Vec<Member> = stretches.iter().filter_map(|stretch| stretch.member.cloned()).collect();
            let sorted = turns::order(scope, keys, &members).into_iter().map(|at| Stretch { ..stretches[at as usize] });
            *stretches = sorted.collect();
        });
        (!order.iter().filter(|&&record| accepts(record)).is_sorted()).then_some(order)
    }

    /// Gives the records the numbers of their positions in `order`. Those that it lacks are dropped.
    pub(crate) fn renumber(&mut self, order: &[u32]) {
        self.layout.records = order.iter().map(|&record| self.layout.records[record as usize].clone()).collect();
        self.ties.renumber(order);
        self.keep_lineage(Default::default());
        if !self.keyed.is_empty() {
            self.keyed = order.iter().map(|&record| self.keyed[record as usize].take()).collect();
        }
        self.documents = self.layout.documents(&self.template);
    }

    fn has_rejects(&self, accepts: impl Fn(u32) -> bool) -> bool {
        !self.sources.faults().is_empty() || !self.all_records().all(accepts)
    }

    /// Shows `visit` the elements that hold records, from the root down. Returns the records in the order that it leaves.
    fn walk<'s>(&self, scope: &mut Scope<'s>, visit: Visitor<'_, 's>) -> Vec<u32> {
        let (all, mut order): (Vec<u32>, _) = (self.all_records().collect(), Vec::new());
        self.walk_from(Template::ROOT, &all, scope, visit, &mut order);
        order
    }

    fn walk_from<'s>(
        &self,
        id: ElementId,
        records: &[u32],
        scope: &mut Scope<'s>,
        visit: Visitor<'_, 's>,
        order: &mut Vec<u32>,
    ) {
        if self.template[id].role == Role::Record {
            return order.extend(records);
        }
        let layout = &self.layout;
        let frame_of = |record: u32| -> Option<FrameId> {
            layout.frames_of(record).find(|&frame| layout.frames[frame as usize].element == id)
        };
        let member_of = |record| frame_of(record).map(|frame| &layout.frames[frame as usize].member);
        let stretches = records.chunk_by(|&a, &b| frame_of(a) == frame_of(b));
        let mut stretches = stretches.map(|records| Stretch { member: member_of(records[0]), records }).collect();
        visit(scope, id, &mut stretches);
        let child_of = |record: u32| {
            self.template
                .lineage(layout.records[record as usize].element)
                .find(|&at| self.template[at].parent == Some(id))
        };
        for Stretch { member, records } in stretches {
            within(scope, member, |scope| {
                for records in records.chunk_by(|&a, &b| child_of(a) == child_of(b)) {
                    match child_of(records[0]) {
                        Some(child) => self.walk_from(child, records, scope, visit, order),
                        None => order.extend(records),
                    }
                }
            });
        }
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
