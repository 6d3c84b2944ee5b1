//! Arithmetic, comparisons, ranges and the operators that name a type.

use rust_decimal::Decimal;

use super::{Machine, Values};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Expr, Op, Shortcut, SingleType};
use crate::xpath::value::{Comparison, Number, Operator, Relation, Type, trim};
use crate::xpath::{EvalError, Focus, Item, limits};

impl<'a> Machine<'_, 'a> {
    pub(super) fn push_arithmetic(
        &mut self,
        operators: &[Operator],
        operands: &[Expr],
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let mark = self.stack.len();
        match self.push_operand(&operands[0], focus) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => {
                self.stack.truncate(mark);
                let remainder = self.long_remainder(operators, operands, focus).ok_or(error)?;
                self.stack.push(Item::integer(remainder));
                return Ok(());
            }
        }
        for (operator, operand) in operators.iter().zip(&operands[1..]) {
            if !self.push_operand(operand, focus)? {
                self.stack.truncate(mark);
                break;
            }
            self.stack[mark] = self.semantics.arithmetic(&self.stack[mark], *operator, &self.stack[mark + 1])?;
            self.stack.truncate(mark + 1);
        }
        Ok(())
    }

    /// `xs:integer(digits) mod 97`, for more digits than a number holds: rule sets check an IBAN so.
    #[cold]
    fn long_remainder(&mut self, operators: &[Operator], operands: &[Expr], focus: &Focus<'a>) -> Option<i64> {
        let ([Operator::Modulo], [dividend, divisor]) = (operators, operands) else { return None };
        let dividend = dividend.unwrapped();
        let (Op::Cast(SingleType { target: Type::Integer | Type::Decimal, .. }), Op::Literal(divisor)) =
            (&dividend.op, &divisor.op)
        else {
            return None;
        };
        let divisor = i128::from(i64::try_from(self.semantics.integer(divisor).ok()?).ok().filter(|&by| by > 0)?);
        let digits = self.optional(&dividend.operands[0], focus).ok()??;
        let digits = trim(self.semantics.textual(&digits).ok()??);
        let append = |rest: i128, digit: char| Some((rest * 10 + i128::from(digit.to_digit(10)?)) % divisor);
        digits.chars().try_fold(0, append).filter(|_| !digits.is_empty())?.try_into().ok()
    }

    /// Pushes an operand of arithmetic. Only the standard dialect lets it be missing.
    #[inline]
    fn push_operand(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        let is_present = self.push_optional(expr, focus)?;
        let item = if is_present { self.stack.last() } else { None };
        if self.semantics.is_gate() && item.is_none_or(|item| self.semantics.is_blank(item)) {
            return Err(self.lacks_value(expr, item, focus));
        }
        Ok(is_present)
    }

    #[cold]
    fn lacks_value(&self, expr: &Expr, blank: Option<&Item<'a>>, focus: &Focus<'a>) -> EvalError {
        let mut inner = expr;
        while let (Op::Call(..) | Op::Cast(_) | Op::Filter, Some(first)) = (&inner.op, inner.operands.first()) {
            inner = first;
        }
        let name = self.written(expr).trim();
        let error = |state: &str, advice: &str| {
            EvalError::wrong_type(format!("{name} is {state}, so there is nothing to calculate with{advice}"))
        };
        let default = format!("; to read it as 0, write ({name}, 0)[1]");
        match (blank, &inner.op, self.env.host, &focus.item) {
            (Some(blank), ..) => error("blank", "").about(blank, self.env.tree),
            (_, Op::Column(column), Some(host), _) => {
                error("blank", &default).at(host.blank_origin(column.slot, self.row_of(*column)))
            }
            (.., Some(context)) => error("missing", &default).about(context, self.env.tree),
            _ => error("missing", &default),
        }
    }

    /// A general comparison: whether any pair stands in the relation.
    pub(super) fn compare_any(
        &mut self,
        how: Comparison,
        relation: Relation,
        operands: &[Expr],
        focus: &Focus<'a>,
    ) -> Outcome<bool> {
        if operands.iter().any(|side| side.shortcut != Shortcut::None)
            && let Some(truth) = self.compare_by_search(how, relation, operands, focus)
        {
            return truth;
        }
        let mark = self.stack.len();
        let left = self.side(&operands[0], focus)?;
        let middle = self.stack.len();
        let right = self.side(&operands[1], focus)?;
        let truth =
            self.any_pair(left.operand(&self.stack[mark..middle]), how, relation, right.operand(&self.stack[middle..]));
        self.stack.truncate(mark);
        truth
    }

    #[inline]
    fn side<'e>(&mut self, expr: &'e Expr, focus: &Focus<'a>) -> Outcome<Side<'e>> {
        if let Op::Constant(values) = &expr.op {
            return Ok(Side::Constant(values));
        }
        match self.cached_value(expr, focus)? {
            Some(values) => Ok(Side::Cached(values)),
            None => self.push(expr, focus).map(|()| Side::Pushed),
        }
    }

    #[inline]
    pub(super) fn any_pair(
        &self,
        left: Operand<'_, 'a>,
        how: Comparison,
        relation: Relation,
        right: Operand<'_, 'a>,
    ) -> Outcome<bool> {
        if how == Comparison::Version1
            && [left.items, right.items].iter().any(|side| matches!(side, [Item::Boolean(_)]))
        {
            return self.compare_with_truth(left.items, relation, right.items);
        }
        let is_equality = relation == Relation::Equal;
        let (shorter, longer) =
            if is_equality && left.items.len() > right.items.len() { (right, left) } else { (left, right) };
        let (probes, others) = (shorter.items, longer.items);
        let made = (is_equality && longer.cached.is_none() && probes.len() > MANY_PROBES)
            .then(|| Values::new(others.iter().cloned()));
        let set = if is_equality { longer.cached.or(made.as_ref()) } else { None };
        for probe in probes {
            match set.and_then(|set| set.contains(probe, self.semantics)) {
                Some(true) => return Ok(true),
                Some(false) => continue,
                None => {}
            }
            for other in others {
                let holds = match how {
                    Comparison::Version1 => self.semantics.relates_in_version_1(probe, relation, other),
                    _ => self.semantics.relates(probe, relation, other, how),
                };
                if holds? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// In XPath 1.0, what is compared with a truth value becomes one; only `<` and its like leave a value a number.
    fn compare_with_truth(&self, left: &[Item<'a>], relation: Relation, right: &[Item<'a>]) -> Outcome<bool> {
        let value = |side: &[Item<'a>]| match side {
            [item] if relation.needs_order() && item.as_node().is_none() => Ok(self.semantics.double_or_nan(item)),
            _ => self.semantics.truth(side).map(f64::from),
        };
        Ok(relation.holds(value(left)?.partial_cmp(&value(right)?)))
    }

    /// A comparison of two values or two nodes.
    pub(super) fn push_comparison(
        &mut self,
        how: Comparison,
        relation: Relation,
        operands: &[Expr],
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let (Some(a), Some(b)) = (self.optional(&operands[0], focus)?, self.optional(&operands[1], focus)?) else {
            return Ok(());
        };
        let truth = match (how, &a, &b) {
            (Comparison::Node, Item::Node(a), Item::Node(b)) => relation.holds(Some(a.cmp(b))),
            (Comparison::Node, Item::Row(a), Item::Row(b)) => relation.holds(Some(a.cmp(b))),
            (Comparison::Node, Item::Node(_), other) | (Comparison::Node, other, _) => {
                return Err(self.semantics.expected("a node on both sides of is, << or >>", other));
            }
            _ => self.semantics.relates(&a, relation, &b, how)?,
        };
        self.stack.push(truth.into());
        Ok(())
    }

    pub(super) fn push_range(&mut self, operands: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        let mut bound = |expr| match self.optional(expr, focus)? {
            Some(item) if !self.semantics.is_blank(&item) => self.semantics.integer(&item).map(Some),
            _ => Ok(None),
        };
        let (Some(first), Some(last)) = (bound(&operands[0])?, bound(&operands[1])?) else { return Ok(()) };
        if last - first >= limits::RANGE_ITEMS {
            return Err(limits::exceeded(&format!("a range has more than {} numbers", limits::RANGE_ITEMS)));
        }
        let integer = |value| Item::Number(Number::Integer(Decimal::from_i128_with_scale(value, 0), Type::Integer));
        self.stack.extend((first..=last).map(integer));
        limits::check_items(self.stack.len())
    }

    pub(super) fn push_unary(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let operand = &expr.operands[0];
        let result = match &expr.op {
            Op::Sign { negate } => {
                let item = if self.push_operand(operand, focus)? { self.stack.pop() } else { None };
                let number = item.map(|item| self.semantics.number(&item)).transpose()?;
                number.map(|number| Item::Number(number.signed(*negate)))
            }
            Op::Cast(to) => self.cast(operand, *to, focus)?,
            Op::Castable(to) => Some(self.castable(operand, *to, focus)?.into()),
            Op::InstanceOf(wanted) => {
                Some(self.with_value(operand, focus, |semantics, items| wanted.matches(items, semantics))?.into())
            }
            Op::Treat(wanted) => {
                let value = self.push_span(operand, focus)?;
                if !wanted.matches(&self.stack[value], self.semantics)? {
                    return Err(EvalError::new("XPDY0050", format!("the value does not fit {}", self.written(expr))));
                }
                None
            }
            _ => None,
        };
        self.stack.extend(result);
        Ok(())
    }

    /// Where nothing is allowed, a blank gives nothing, unless text is asked for.
    fn cast(&mut self, operand: &Expr, to: SingleType, focus: &Focus<'a>) -> Outcome<Option<Item<'a>>> {
        let skips_blank = to.optional && !matches!(to.target.primitive(), Type::String | Type::Untyped | Type::AnyUri);
        match self.optional(operand, focus)? {
            Some(item) if skips_blank && self.semantics.is_blank(&item) => Ok(None),
            Some(item) => self.semantics.cast(&item, to.target).map(Some),
            None if to.optional => Ok(None),
            None => {
                let message = format!("{} is missing; expected {}", self.written(operand), to.target.described());
                Err(EvalError::wrong_type(message))
            }
        }
    }

    fn castable(&mut self, operand: &Expr, to: SingleType, focus: &Focus<'a>) -> Outcome<bool> {
        self.with_value(operand, focus, |semantics, items| match items {
            [item] => match semantics.cast(item, to.target) {
                Err(EvalError::OutOfReach) => Err(EvalError::OutOfReach),
                cast => Ok(cast.is_ok()),
            },
            _ => Ok(items.is_empty() && to.optional),
        })
    }
}

/// With more items than this on its shorter side, an equality makes a set of the longer one.
const MANY_PROBES: usize = 16;

/// The items of one side of a general comparison.
pub(super) struct Operand<'s, 'a> {
    items: &'s [Item<'a>],
    /// The cached sequence that they are, if they are one.
    cached: Option<&'s Values>,
}

impl<'s, 'a> From<&'s [Item<'a>]> for Operand<'s, 'a> {
    fn from(items: &'s [Item<'a>]) -> Self {
        Self { items, cached: None }
    }
}

/// Where one side of a general comparison is.
enum Side<'e> {
    Pushed,
    Constant(&'e Values),
    Cached(std::rc::Rc<Values>),
}

impl Side<'_> {
    #[inline]
    fn operand<'s, 'a>(&'s self, pushed: &'s [Item<'a>]) -> Operand<'s, 'a> {
        let values: &Values = match self {
            Self::Pushed => return pushed.into(),
            Self::Constant(values) => values,
            Self::Cached(values) => values,
        };
        Operand { items: &values.items, cached: Some(values) }
    }
}
