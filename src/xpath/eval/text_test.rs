//! A short way through the commonest test of rule sets: one node's text or name against a literal, as in
//! `TaxScheme/normalize-space(upper-case(ID)) = 'VAT'`. Where a step gives no node or several, it has no answer.

use std::borrow::Cow;

use super::names::LARGE_SUBTREE;
use crate::model::{NodeId, Tree};
use crate::xpath::functions::upper_case;
use crate::xpath::syntax::{Expr, NodeTest, Op, SingleType};
use crate::xpath::value::{Comparison, Relation, Type, collapse};

#[derive(Debug)]
pub(in crate::xpath) struct TextTest {
    /// Of plain steps.
    steps: Vec<NodeTest>,
    read: fn(&Tree, NodeId) -> &str,
    edits: Vec<fn(&str) -> Cow<'_, str>>,
    holds: fn(&str, &str) -> bool,
    literal: Box<str>,
}

impl TextTest {
    /// For the standard dialect.
    pub(in crate::xpath) fn of(expr: &Expr) -> Option<Self> {
        let [text, literal] = &expr.operands[..] else { return None };
        let holds: fn(&str, &str) -> bool = match expr.op {
            Op::Compare(Comparison::General, Relation::Equal) => |text, literal| text == literal,
            Op::Compare(Comparison::General, Relation::NotEqual) => |text, literal| text != literal,
            _ if expr.is_call("starts-with") => |text, literal| text.starts_with(literal),
            _ if expr.is_call("ends-with") => |text, literal| text.ends_with(literal),
            _ => return None,
        };
        let literal = literal.as_text()?.into();
        let mut test = Self { steps: Vec::new(), read: Tree::text, edits: Vec::new(), holds, literal };
        test.add(text).then_some(test)
    }

    /// Whether `text` is one that this can read.
    fn add(&mut self, text: &Expr) -> bool {
        match (&text.op, &text.operands[..]) {
            (Op::ContextItem | Op::Step(_), _) => self.add_node(text),
            (Op::Path, [leading @ .., last]) => leading.iter().all(|step| self.add_node(step)) && self.add(last),
            (Op::Cast(SingleType { target: Type::String, .. }), [inner]) => self.add(inner),
            (Op::Call(function, _), [inner]) => {
                match function.name {
                    "name" => self.read = |tree, node| tree.name(node).qualified(),
                    "local-name" => self.read = |tree, node| tree.name(node).local().as_str(),
                    "normalize-space" => self.edits.insert(0, collapse),
                    "upper-case" => self.edits.insert(0, upper_case),
                    _ => return false,
                }
                if function.name.ends_with("name") { self.add_node(inner) } else { self.add(inner) }
            }
            _ => false,
        }
    }

    fn add_node(&mut self, step: &Expr) -> bool {
        self.steps.extend(step.as_step().map(|step| step.test));
        step.is_plain_step() || matches!(step.op, Op::ContextItem)
    }

    #[inline]
    pub(super) fn answer(&self, tree: &Tree, mut node: NodeId) -> Option<bool> {
        if tree.has_gaps(node) {
            return None;
        }
        for step in &self.steps {
            let is_small = tree.subtree(node).size_hint().0 < LARGE_SUBTREE;
            let mut found = is_small.then(|| tree.members(node))?.filter(|&member| step.matches(tree, member));
            node = found.next().filter(|_| found.next().is_none())?;
        }
        let edited = self.edits.iter().fold(Cow::Borrowed((self.read)(tree, node)), |text, edit| match text {
            Cow::Borrowed(text) => edit(text),
            Cow::Owned(text) => edit(&text).into_owned().into(),
        });
        Some((self.holds)(&edited, &self.literal))
    }
}
