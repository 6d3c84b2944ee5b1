//! Sequence types, and the grammar of the operators that name a type.

use super::cursor::Written;
use super::parser::{Parsed, Parser, SCHEMA_NAMESPACE};
use super::{Expr, NodeTest, Op, SingleType};
use crate::model::Name;
use crate::model::wording::did_you_mean;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Semantics, Type, split_qname, trim};
use crate::xpath::{Item, SyntaxError};

#[derive(Debug, Clone, Copy)]
pub(crate) struct SequenceType {
    item: ItemType,
    least: usize,
    most: usize,
}

#[derive(Debug, Clone, Copy)]
enum ItemType {
    Any,
    /// With the type that validation must have given the node.
    Node(NodeTest, Option<Type>),
    Atomic(Type),
}

impl SequenceType {
    pub(crate) fn matches(&self, items: &[Item<'_>], semantics: Semantics<'_>) -> Outcome<bool> {
        let tree = semantics.tree;
        let all_fit = match self.item {
            ItemType::Any => true,
            ItemType::Node(test, wanted) => {
                let test = test.resolved(tree)?;
                let annotation = |node| semantics.annotations()?.atomic_type(node);
                let has_type = |node| wanted.is_none_or(|wanted| annotation(node).is_some_and(|own| own.is_a(wanted)));
                items.iter().all(|item| item.as_node().is_some_and(|node| test.matches(tree, node) && has_type(node)))
            }
            ItemType::Atomic(wanted) => items
                .iter()
                .all(|item| !matches!(item, Item::Node(_) | Item::Row(_)) && item.atomic_type().is_a(wanted)),
        };
        Ok(all_fit && (self.least..=self.most).contains(&items.len()))
    }

    /// Converts an item as for an argument of this type: nodes are atomized, untyped text is cast, and numbers and
    /// URIs are promoted.
    pub(crate) fn convert<'a>(&self, item: &mut Item<'a>, semantics: Semantics<'a>) -> Outcome<()> {
        let ItemType::Atomic(wanted) = self.item else { return Ok(()) };
        let value = semantics.atomize(item)?;
        *item = match (value.atomic_type().primitive(), wanted) {
            (_, Type::AnyAtomic) => value,
            (Type::Untyped, _)
            | (Type::Decimal, Type::Float | Type::Double)
            | (Type::Float, Type::Double)
            | (Type::AnyUri, Type::String) => semantics.cast(item, wanted)?,
            _ => value,
        };
        Ok(())
    }
}

impl Parser<'_> {
    /// The `cast as`, `castable as`, `treat as` and `instance of` after an operand.
    pub(super) fn type_operators(&mut self, mut operand: Expr, start: usize) -> Parsed {
        for (keyword, op) in [("cast", Op::Cast as fn(_) -> _), ("castable", Op::Castable)] {
            if self.cursor.eat_all(&[keyword, "as"]) {
                let name = self.cursor.name().ok_or_else(|| self.cursor.expected("a type such as xs:date"))?;
                let target = SingleType { target: self.cast_target(name)?, optional: self.cursor.eat("?") };
                operand = self.cast(op(target), operand, start);
            }
        }
        for (keywords, op) in [(["treat", "as"], Op::Treat as fn(_) -> _), (["instance", "of"], Op::InstanceOf)] {
            if self.cursor.eat_all(&keywords) {
                let wanted = self.sequence_type()?;
                operand = self.node(op(wanted), vec![operand], start);
            }
        }
        Ok(operand)
    }

    /// A literal that is cast to a QName gets its namespace here, where the prefixes are known.
    pub(super) fn cast(&self, op: Op, mut operand: Expr, start: usize) -> Expr {
        if let Op::Cast(SingleType { target: Type::QName, .. }) | Op::Castable(SingleType { target: Type::QName, .. }) =
            op
            && let Op::Literal(Item::String(text, _)) = &operand.op
            && let Some((prefix, local)) = split_qname(trim(text)).filter(|(prefix, _)| !prefix.is_empty())
            && let Some(namespace) = self.bound_namespace(prefix)
        {
            operand.op = Op::Literal(Item::QName(Name::new(namespace, prefix, local)));
        }
        self.node(op, vec![operand], start)
    }

    pub(in crate::xpath) fn sequence_type(&mut self) -> Parsed<SequenceType> {
        if self.cursor.eat_all(&["empty-sequence", "(", ")"]) {
            return Ok(SequenceType { item: ItemType::Any, least: 0, most: 0 });
        }
        let item = if self.cursor.eat_all(&["item", "(", ")"]) {
            ItemType::Any
        } else if let Some(test) = self.kind_test()? {
            ItemType::Node(test, self.annotation.take())
        } else {
            let name = self.cursor.name().ok_or_else(|| self.cursor.expected("a type such as xs:date"))?;
            ItemType::Atomic(self.atomic_type(name)?)
        };
        let counts = [("?", 0, 1), ("*", 0, usize::MAX), ("+", 1, usize::MAX)];
        let (_, least, most) = counts.into_iter().find(|(mark, ..)| self.cursor.eat(mark)).unwrap_or(("", 1, 1));
        Ok(SequenceType { item, least, most })
    }

    pub(super) fn is_in_schema_namespace(&self, name: Written<'_>) -> Parsed<bool> {
        let namespace = if name.prefix.is_empty() { self.default_namespace().as_str() } else { self.namespace(name)? };
        Ok(namespace == SCHEMA_NAMESPACE)
    }

    pub(super) fn atomic_type(&self, name: Written<'_>) -> Parsed<Type> {
        let is_built_in = self.is_in_schema_namespace(name)?;
        Type::named(name.local).filter(|_| is_built_in).ok_or_else(|| {
            let near = did_you_mean(&format!("xs:{}", name.local), Type::ALL.iter().map(|known| known.name()));
            SyntaxError::new(name.offset, format!("unknown type \"{}\"{near}", name.whole))
        })
    }

    pub(super) fn cast_target(&self, name: Written<'_>) -> Parsed<Type> {
        match self.atomic_type(name)? {
            target if target.is_abstract() => {
                Err(SyntaxError::new(name.offset, format!("nothing can be cast to {}", target.name())))
            }
            target => Ok(target),
        }
    }
}
