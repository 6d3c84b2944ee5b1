//! Values that are worked out once for many context nodes.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::{Local, Machine};
use crate::model::NodeId;
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Anchor, Expr, Op};
use crate::xpath::values::Values;
use crate::xpath::{Focus, Item};

/// Under an anchor of fewer nodes, working a value out again costs less than keeping it.
const SMALL_SUBTREE: usize = 64;

/// By the id of a subexpression and its anchor. Failures are kept too, as they cost as much to reach.
type Entries = HashMap<(u64, NodeId), Outcome<Rc<Values>>>;

/// The map is created on first use, because most environments live for one evaluation only.
#[derive(Default)]
pub(in crate::xpath) struct Cache(RefCell<Option<Entries>>);

impl<'a> Machine<'_, 'a> {
    /// The value of `expr`, if it is an expression whose value is cached.
    #[inline]
    pub(super) fn cached_value(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Option<Rc<Values>>> {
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
        if let Some(known) = cache.borrow().as_ref().and_then(|entries| entries.get(&(id, anchor))) {
            return Some(known.clone());
        }
        let values = self.values_of(expr, focus);
        cache.borrow_mut().get_or_insert_default().insert((id, anchor), values.clone());
        Some(values)
    }

    pub(super) fn values_of(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Rc<Values>> {
        self.push_span(expr, focus).map(|span| Rc::new(Values::new(self.stack.drain(span))))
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
