//! Values that are worked out once for many context nodes.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::{Local, Machine};
use crate::model::{NodeId, NodeKind};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Anchor, Expr, LARGE_SUBTREE, Op, Shortcut};
use crate::xpath::values::Values;
use crate::xpath::{Focus, Item, RowsVersion};

/// Under an anchor of fewer nodes, working a value out again costs less than keeping it.
const SMALL_SUBTREE: usize = 64;
/// The id under which the child elements of a node are cached. No expression has it.
const CHILD_ELEMENTS: u64 = u64::MAX;
const NO_VERSION: RowsVersion = [u64::MAX; 2];

/// By the id of a subexpression and its anchor. Failures are kept too, as they cost as much to reach.
type Entries = HashMap<(u64, NodeId), Entry>;

/// `None` stands for a value that was needed once, and is cached if it is needed again.
type Entry = Option<Outcome<Rc<Values>>>;

/// The map is created on first use, because most environments live for one evaluation only.
#[derive(Default)]
pub(in crate::xpath) struct Cache(RefCell<Option<Entries>>);

/// What expressions have computed from the rows of a host's variables. Only the value for the latest rows is kept.
#[derive(Default)]
pub(crate) struct RowCache(RefCell<HashMap<u64, (RowsVersion, Entry)>>);

impl<'a> Machine<'_, 'a> {
    /// The value of `expr`, if it is an expression whose value is cached.
    #[inline]
    pub(super) fn cached_value(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Option<Rc<Values>>> {
        if let Shortcut::Rows(slot) = expr.shortcut {
            return self.row_value(slot, expr, focus).transpose();
        }
        match expr.op {
            Op::Cached { id, anchor } => self.look_up(id, anchor, &expr.operands[0], focus).transpose(),
            Op::Declared(variable) => self.declared_value(variable).map(Some),
            Op::Local(index) => match &self.locals[self.locals.len() - 1 - index] {
                Local::Cached(values) => Ok(Some(Rc::clone(values))),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    fn look_up(&mut self, id: u64, anchor: Anchor, expr: &Expr, focus: &Focus<'a>) -> Option<Outcome<Rc<Values>>> {
        let (tree, cache) = (self.env.tree, &self.env.cache.0);
        let anchor = anchor.above(focus.item.as_ref().and_then(Item::as_node), tree)?;
        if tree.subtree(anchor).size_hint().0 < SMALL_SUBTREE {
            return None;
        }
        if let Some(Some(known)) = cache.borrow().as_ref().and_then(|entries| entries.get(&(id, anchor))) {
            return Some(known.clone());
        }
        let values = self.values_of(expr, focus);
        cache.borrow_mut().get_or_insert_default().insert((id, anchor), Some(values.clone()));
        Some(values)
    }

    /// What `push` gives, from the second time on that it is asked for under this id and node. `None` also if it fails.
    pub(super) fn cached_on_reuse(
        &mut self,
        id: u64,
        node: NodeId,
        push: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Option<Rc<Values>> {
        let cache = &self.env.cache.0;
        match cache.borrow_mut().get_or_insert_default().try_insert((id, node), None) {
            Ok(_) => return None,
            Err(known) => {
                if let Some(values) = known.entry.get() {
                    return values.clone().ok();
                }
            }
        }
        let values = self.collect_values(push);
        cache.borrow_mut().get_or_insert_default().insert((id, node), Some(values.clone()));
        values.ok()
    }

    /// The value of an expression over the rows in `slot`, from the second time on that it is needed for the same rows.
    fn row_value(&mut self, slot: u32, expr: &Expr, focus: &Focus<'a>) -> Option<Outcome<Rc<Values>>> {
        let host = self.env.host?;
        let (RowCache(cache), version) = host.row_cache(slot)?;
        if !self.env.uses_indexes || self.rows.last().is_some_and(|row| host.is_joined(slot, row.source)) {
            return None;
        }
        match cache.borrow_mut().entry(expr.id.get()).or_insert((NO_VERSION, None)) {
            (known, Some(values)) if *known == version => return Some(values.clone()),
            (known, None) if *known == version => {}
            outdated => {
                *outdated = (version, None);
                return None;
            }
        }
        let values = self.collect_values(|machine| machine.push_plainly(expr, focus));
        cache.borrow_mut().insert(expr.id.get(), (version, Some(values.clone())));
        Some(values)
    }

    fn collect_values(&mut self, push: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<Rc<Values>> {
        let mark = self.stack.len();
        let outcome = push(self);
        let items = self.stack.drain(mark..);
        outcome.map(|()| Rc::new(Values::new(items)))
    }

    /// The position of `node` among its siblings of the same kind, and their number.
    pub(in crate::xpath) fn position_among_siblings(&mut self, parent: NodeId, node: NodeId) -> (usize, usize) {
        let tree = self.env.tree;
        let peers = || tree.members(parent).filter(|&peer| tree.kind(peer) == tree.kind(node));
        let push_peers = |machine: &mut Self| {
            machine.stack.extend(peers().map(Item::Node));
            Ok(())
        };
        if tree.kind(node) == NodeKind::Element
            && tree.subtree(parent).size_hint().0 >= LARGE_SUBTREE
            && let Some(cached) = self.cached_on_reuse(CHILD_ELEMENTS, parent, push_peers)
        {
            return (cached.items.partition_point(|peer| peer.as_node() <= Some(node)), cached.items.len());
        }
        (peers().take_while(|&peer| peer <= node).count(), peers().count())
    }

    pub(super) fn values_of(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Rc<Values>> {
        self.collect_values(|machine| machine.push(expr, focus))
    }

    pub(super) fn push_cached(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let Some(values) = self.cached_value(expr, focus)? else { return self.push(&expr.operands[0], focus) };
        self.stack.extend(values.items.iter().cloned());
        Ok(())
    }

    /// Whether `path`, evaluated on `node`, selects `node` itself.
    pub(in crate::xpath) fn selects(&mut self, path: &Expr, node: NodeId) -> Outcome<bool> {
        self.with_value(path, &Focus::node(node), |_, nodes| {
            Ok(nodes.binary_search_by_key(&Some(node), Item::as_node).is_ok())
        })
    }
}
