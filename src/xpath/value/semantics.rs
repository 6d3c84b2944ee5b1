//! How a dialect reads an item as text, as a number or as a truth value, and how it does arithmetic on items.

use super::item::row_has_no_value;
use super::{Duration, Item, Moment, Number, Operator, Text, Type, trim};
use crate::model::Marks;
use crate::model::message::message;
use crate::model::{NodeKind, Origin, Place, Tree, is_blank};
use crate::xpath::error::Outcome;
use crate::xpath::{Annotations, Dialect, Env, EvalError, ValueTypes};

/// All that an operation on items depends on beside the items.
#[derive(Clone, Copy)]
pub(crate) struct Semantics<'a> {
    pub tree: &'a Tree,
    pub dialect: Dialect,
    /// The time zone of a date that has none.
    pub zone: i16,
    types: Option<&'a dyn ValueTypes>,
}

impl<'a> Semantics<'a> {
    #[inline]
    pub(crate) fn new(env: &Env<'a>, dialect: Dialect) -> Self {
        Self { tree: env.tree, dialect, zone: env.now.0.zone.unwrap_or(0), types: env.types }
    }

    #[inline]
    pub(crate) fn is_gate(self) -> bool {
        self.dialect == Dialect::Gate
    }

    pub(crate) fn annotations(self) -> Option<&'a dyn Annotations> {
        self.types?.annotations()
    }

    /// The text of a node or of an untyped value; `None` for a typed value.
    #[inline(always)]
    pub(crate) fn untyped<'s>(self, item: &'s Item<'_>) -> Outcome<Option<&'s str>>
    where
        'a: 's,
    {
        match item {
            Item::Node(node) if self.tree.has_placeholders(*node) => Err(EvalError::OutOfReach),
            Item::Node(node) => Ok(Some(self.tree.text(*node))),
            Item::Untyped(text) => Ok(Some(text)),
            Item::Row(row) => Err(row_has_no_value(*row)),
            _ => Ok(None),
        }
    }

    /// Like [`Self::untyped`], and also the text of a string.
    #[inline]
    pub(crate) fn textual<'s>(self, item: &'s Item<'_>) -> Outcome<Option<&'s str>>
    where
        'a: 's,
    {
        if let Item::String(text, _) = item { Ok(Some(text)) } else { self.untyped(item) }
    }

    /// Whether the item stands for no number or date at all: untyped white space, in [`Dialect::Gate`].
    #[inline(always)]
    pub(crate) fn is_blank(self, item: &Item<'_>) -> bool {
        self.is_gate() && matches!(self.untyped(item), Ok(Some(text)) if is_blank(text))
    }

    pub(crate) fn atomize(self, item: &Item<'a>) -> Outcome<Item<'a>> {
        Ok(match item {
            Item::Node(node) if matches!(self.tree.kind(*node), NodeKind::Comment | NodeKind::Instruction) => {
                self.string(item)?.into()
            }
            Item::Node(_) | Item::Row(_) => Item::Untyped(self.string(item)?),
            atomic => atomic.clone(),
        })
    }

    /// The string value.
    pub(crate) fn string(self, item: &Item<'a>) -> Outcome<Text<'a>> {
        Ok(match item {
            Item::Node(node) if !self.tree.has_placeholders(*node) => {
                Text::borrowed(self.tree.text(*node), self.tree.origin(*node))
            }
            Item::Untyped(text) | Item::String(text, _) => text.clone(),
            _ => Text::copied(&item.text(self.tree)?, Origin::UNKNOWN),
        })
    }

    /// What `string()` gives.
    pub(crate) fn explicit_string(self, item: &Item<'a>) -> Outcome<Item<'a>> {
        Ok(Item::String(self.string(item)?, if self.is_gate() { Type::ExplicitString } else { Type::String }))
    }

    /// The type that the XSD gives a node, or that the column has from which a text was taken.
    pub(super) fn known_type(self, item: &Item<'_>) -> Option<Type> {
        match (item, item.origin(self.tree).place()) {
            (Item::Node(node), _) => self.types?.of_node(self.tree, *node),
            (_, Place::Cell(cell)) => self.types?.of_cell(cell),
            _ => None,
        }
    }

    /// Whether `string()` or a column's `type: text` asks for the item to be compared as text.
    #[inline]
    pub(crate) fn is_explicit_text(self, item: &Item<'_>) -> bool {
        match item {
            Item::String(_, kind) if *kind != Type::String => true,
            Item::String(..) | Item::Untyped(_) => self.known_type(item) == Some(Type::String),
            _ => false,
        }
    }

    /// A number, or untyped text read as one.
    #[inline(always)]
    pub(crate) fn number(self, item: &Item<'_>) -> Outcome<Number> {
        let read = match (item, self.untyped(item)?) {
            (Item::Number(number), _) => return Ok(*number),
            (_, Some(text)) if self.is_gate() => Number::parse_decimal(text, self.dialect),
            (_, Some(text)) => Number::parse_floating(text, Type::Double),
            (_, None) => Err(self.expected("a number", item)),
        };
        read.map_err(|error| error.about(item, self.tree))
    }

    /// An integer, or untyped text read as one. [`Dialect::Gate`] also takes a decimal that is whole.
    pub(crate) fn integer(self, item: &Item<'a>) -> Outcome<i128> {
        let number = match self.untyped(item)? {
            Some(_) if !self.is_gate() => self.number(&self.cast(item, Type::Integer)?)?,
            _ => self.number(item)?,
        };
        match number {
            Number::Integer(value, _) => Ok(value.mantissa()),
            Number::Decimal(value) if self.is_gate() && value.is_integer() => Ok(value.normalize().mantissa()),
            _ => Err(EvalError::value_is("XPTY0004", &number.text()?, "not a whole number").about(item, self.tree)),
        }
    }

    #[cold]
    pub(crate) fn expected(self, wanted: &str, found: &Item<'_>) -> EvalError {
        let hint = match found {
            Item::String(..) if wanted == "a number" => "; convert it with xs:decimal()",
            _ => "",
        };
        EvalError::wrong_type(message!("expected {}, found {}{}", wanted, found.described(self.tree), hint))
            .about(found, self.tree)
    }

    /// The effective boolean value.
    #[inline]
    pub(crate) fn truth(self, items: &[Item<'_>]) -> Outcome<bool> {
        match items {
            [] => Ok(false),
            [Item::Node(_) | Item::Row(_), ..] => Ok(true),
            [Item::Boolean(value)] => Ok(*value),
            [Item::Untyped(text) | Item::String(text, _)] => Ok(!text.is_empty()),
            [Item::Number(number)] => Ok(number.is_true()),
            // Cells stand where nodes would: `$lines/note` asks whether there is one.
            [Item::Untyped(_), ..] if self.is_gate() => Ok(true),
            [item] => {
                Err(EvalError::new("FORG0006", message!("{} is neither true nor false", item.described(self.tree))))
            }
            _ => Err(EvalError::new("FORG0006", "a list of values is neither true nor false; use exists() or some")),
        }
    }

    /// The truth of a path that ends in a step without a predicate. `data[approved]` must not pick a row that has
    /// `"approved": false`, while `approved[. = 'false']` still asks whether there is such a value.
    #[inline]
    pub(crate) fn truth_of_values(self, items: &[Item<'_>]) -> Outcome<bool> {
        if items.iter().all(|item| self.is_json_false(item)) { Ok(false) } else { self.truth(items) }
    }

    #[inline]
    pub(crate) fn is_json_false(self, item: &Item<'_>) -> bool {
        item.as_node().is_some_and(|node| {
            let tree = self.tree;
            tree.marks(node).has(Marks::JSON)
                && tree.child_elements(node).next().is_none()
                && tree.text(node) == "false"
        })
    }

    pub(crate) fn arithmetic(self, left: &Item<'a>, operator: Operator, right: &Item<'a>) -> Outcome<Item<'a>> {
        let is_temporal = |item: &Item<'_>| matches!(item, Item::Duration(_) | Item::Moment(_));
        if is_temporal(left) || is_temporal(right) {
            return self.temporal_arithmetic(left, operator, right);
        }
        match self.number(left)?.apply(operator, self.number(right)?, self.dialect) {
            Ok(result) => Ok(Item::Number(result)),
            Err(error) => Err(error.about(right, self.tree).about(left, self.tree)),
        }
    }

    fn temporal_arithmetic(self, left: &Item<'a>, operator: Operator, right: &Item<'a>) -> Outcome<Item<'a>> {
        use Operator::{Add, Divide, Multiply, Subtract};
        let is_ordered = |duration: Duration| duration.kind != Type::Duration;
        let moves = |moment: Moment, duration: Duration| match moment.kind {
            Type::Date | Type::DateTime => is_ordered(duration),
            kind => kind == Type::Time && duration.kind == Type::DayTimeDuration,
        };
        let operands = (self.temporal_operand(left, operator, right)?, self.temporal_operand(right, operator, left)?);
        match (operands.0, operator, operands.1) {
            (Item::Duration(a), Add | Subtract | Divide, Item::Duration(b)) if a.kind == b.kind && is_ordered(a) => {
                let amounts = [a, b].map(|duration| Number::Decimal(duration.amount()));
                match amounts[0].apply(operator, amounts[1], self.dialect)? {
                    ratio if operator == Divide => Ok(Item::Number(ratio)),
                    amount => a.with_amount(amount.exact()).map(Item::Duration),
                }
            }
            (Item::Duration(duration), Multiply | Divide, Item::Number(factor))
            | (Item::Number(factor), Multiply, Item::Duration(duration))
                if is_ordered(duration) =>
            {
                duration.scaled(operator, factor).map(Item::Duration)
            }
            (Item::Moment(moment), Add, Item::Duration(duration))
            | (Item::Duration(duration), Add, Item::Moment(moment))
                if moves(moment, duration) =>
            {
                moment.plus(duration).map(Item::Moment)
            }
            (Item::Moment(moment), Subtract, Item::Duration(duration)) if moves(moment, duration) => {
                moment.plus(duration.with_amount(Some(-duration.amount()))?).map(Item::Moment)
            }
            (Item::Moment(a), Subtract, Item::Moment(b))
                if a.kind == b.kind && matches!(a.kind, Type::Date | Type::DateTime | Type::Time) =>
            {
                a.since(b, self.zone).map(Item::Duration)
            }
            (a, _, b) => Err(EvalError::wrong_type(message!(
                "cannot work out {} {} {}",
                a.described(self.tree),
                operator.symbol(),
                b.described(self.tree)
            ))),
        }
    }

    /// Untyped text is a number here too, but [`Dialect::Gate`] reads a date where only a date makes sense.
    fn temporal_operand(self, item: &Item<'a>, operator: Operator, other: &Item<'a>) -> Outcome<Item<'a>> {
        let Some(text) = self.untyped(item)? else { return Ok(item.clone()) };
        match (self.dialect, operator, other) {
            (Dialect::Gate, Operator::Subtract, Item::Moment(moment)) => self.cast(item, moment.kind),
            (Dialect::Gate, Operator::Add | Operator::Subtract, Item::Duration(_)) => {
                self.cast(item, if trim(text).contains('T') { Type::DateTime } else { Type::Date })
            }
            _ => self.number(item).map(Item::Number),
        }
    }
}
