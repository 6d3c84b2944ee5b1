//! Values that are worked out once for many context nodes, and looked up as sets.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};
use rust_decimal::Decimal;
use smallvec::SmallVec;

use super::join::Indexes;
use super::{Local, Machine};
use crate::model::{NodeId, Tree};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Expr, NodeTest, Op};
use crate::xpath::value::{Comparison, Relation, Semantics, ValueKey};
use crate::xpath::{Focus, Item};

/// Under an anchor of fewer nodes, working a value out again costs less than keeping it.
const SMALL_SUBTREE: usize = 64;
/// A shorter sequence is searched item by item.
const SHORT_SEQUENCE: usize = 8;

/// The node above the context node that decides a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::xpath) enum Anchor {
    /// The value is the same for any focus, and for none.
    Nothing,
    Root,
    /// The context node itself.
    Itself,
    /// So many levels up.
    Up(usize),
    /// The nearest ancestor that passes the test.
    Nearest(NodeTest),
}

impl Anchor {
    fn above(self, node: Option<NodeId>, tree: &Tree) -> Option<NodeId> {
        match self {
            Self::Nothing => Some(NodeId::DOCUMENT),
            Self::Root => Some(tree.document_of(node?)),
            Self::Itself => node,
            Self::Up(levels) => tree.ancestors(node?).nth(levels - 1),
            Self::Nearest(test) => {
                let test = test.resolved(tree).ok()?;
                tree.ancestors(node?).find(|&ancestor| test.matches(tree, ancestor))
            }
        }
    }
}

/// By the id of a subexpression and its anchor. Failures are kept too, as they cost as much to reach.
type Entries = HashMap<(u64, NodeId), Outcome<Rc<Values>>>;

/// Has no map until one is needed, as most environments live for one evaluation.
#[derive(Default)]
pub(in crate::xpath) struct Cache(RefCell<Option<Entries>>);

/// A sequence that many evaluations read.
#[derive(Debug)]
pub(in crate::xpath) struct Values {
    pub items: Vec<Item<'static>>,
    only_numbers: bool,
    /// Each is made when first needed, and is `None` if an item does not fit it.
    texts: OnceLock<Option<HashSet<Box<str>>>>,
    numbers: OnceLock<Option<HashSet<Decimal>>>,
    /// The positions of the texts that spell each value.
    spellings: OnceLock<HashMap<ValueKey, SmallVec<[usize; 1]>>>,
    pub(super) indexes: Indexes,
}

impl Values {
    pub(in crate::xpath) fn new<'a>(items: impl Iterator<Item = Item<'a>>) -> Self {
        let items: Vec<_> = items.map(Item::into_owned).collect();
        let only_numbers = items.iter().all(|item| matches!(item, Item::Number(_)));
        let (texts, numbers, spellings, indexes) = Default::default();
        Self { items, only_numbers, texts, numbers, spellings, indexes }
    }

    /// Whether `item = self`, if a set can tell.
    pub(super) fn contains<'a>(&self, item: &Item<'a>, semantics: Semantics<'a>) -> Option<bool> {
        if self.items.len() < SHORT_SEQUENCE {
            return None;
        }
        let all_texts = || self.items.iter().map(|own| Some(semantics.textual(own).ok()??.into())).collect();
        let number = |item: &Item<'_>| semantics.number(item).ok()?.exact();
        let all_numbers = || self.items.iter().filter(|own| !semantics.is_blank(own)).map(number).collect();
        match (semantics.textual(item).ok()?, self.texts.get_or_init(all_texts)) {
            (Some(text), Some(texts)) => Some(texts.contains(text) || self.has_other_spelling(item, text, semantics)),
            // Untyped text is compared as a number only with a number.
            (Some(_), None) if !self.only_numbers => None,
            _ => Some(self.numbers.get_or_init(all_numbers).as_ref()?.contains(&number(item)?)),
        }
    }

    /// Whether one of its texts is the same value as `item`, whose `text` is not among them.
    fn has_other_spelling<'a>(&self, item: &Item<'a>, text: &str, semantics: Semantics<'a>) -> bool {
        let Some(key) = semantics.spelled_key(text) else { return false };
        let spellings = self.spellings.get_or_init(|| {
            let mut spellings = HashMap::<_, SmallVec<_>>::new();
            for (position, own) in self.items.iter().enumerate() {
                if let Some(key) = semantics.textual(own).ok().flatten().and_then(|text| semantics.spelled_key(text)) {
                    spellings.entry(key).or_default().push(position);
                }
            }
            spellings
        });
        let is_equal = |&position: &usize| {
            semantics.relates(item, Relation::Equal, &self.items[position], Comparison::General) == Ok(true)
        };
        spellings.get(&key).is_some_and(|positions| positions.iter().any(is_equal))
    }
}

impl<'a> Machine<'_, 'a> {
    /// The value of `expr`, if it is one that is kept.
    #[inline]
    pub(super) fn remembered(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Option<Rc<Values>>> {
        match expr.op {
            Op::Cached { id, anchor } => self.look_up(id, anchor, &expr.operands[0], focus).transpose(),
            Op::Declared(variable) => self.declared_value(variable).map(Some),
            Op::Local(index) => match &self.locals[self.locals.len() - 1 - index] {
                Local::Kept(values) => Ok(Some(Rc::clone(values))),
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
        let Some(values) = self.remembered(expr, focus)? else { return self.push(&expr.operands[0], focus) };
        self.stack.extend(values.items.iter().cloned());
        Ok(())
    }

    /// Whether a path gives the node that is its context.
    pub(in crate::xpath) fn selects(&mut self, path: &Expr, node: NodeId) -> Outcome<bool> {
        self.with_value(path, &Focus::node(node), |_, nodes| {
            Ok(nodes.binary_search_by_key(&Some(node), Item::as_node).is_ok())
        })
    }
}
