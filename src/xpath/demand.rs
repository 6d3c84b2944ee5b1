//! Works out what an expression asks of each column that it reads, from what is asked of its result.
//!
//! In `price * 2`, the column `price` must be a number, so a cell such as `1,50` is first *settled*: rewritten in XML's
//! spelling of its type. Such a requirement is a [`Demand`]. It passes down through whatever hands a cell on unchanged:
//! sequences, branches, variables and `.`. The host decides which type each column then has.

mod alternatives;

use super::syntax::{Expr, Op};
use super::value::{Comparison, Moment, Type, is_space};
use super::{Env, Expression, Focus, Item, Now};
use crate::model::Tree;
pub(crate) use alternatives::{Alternatives, EarlierText, ListUse, TextCheck, TextTest};

const NUMERIC: [&str; 8] = ["sum", "avg", "round", "round-half-to-even", "abs", "floor", "ceiling", "format-number"];
/// Their result is made of the items of their first argument.
const PASS_THROUGH: [&str; 12] = [
    "head",
    "tail",
    "reverse",
    "unordered",
    "trace",
    "subsequence",
    "remove",
    "zero-or-one",
    "exactly-one",
    "one-or-more",
    "data",
    "distinct-values",
];

/// Their result is a part of the text of their first argument, or that text with changes.
const EDITING: [&str; 6] = ["translate", "replace", "substring", "substring-before", "substring-after", "tokenize"];

/// Which of a cell's two spellings is read. Where one value has several uses, the later form holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) enum Form {
    /// The cell's text, unchanged.
    #[default]
    Text,
    /// It is written to a place of no known type.
    Written,
    /// These three are compared with a literal in XML's spelling of that type: settled if the column has the type.
    BesideNumber,
    BesideBoolean,
    BesideMoment,
    /// Settled if the cell fits the type, and unchanged otherwise.
    Tried,
    Settled,
    /// Settled by whichever of its [`Alternatives`] fits it.
    Alternative,
}

impl Form {
    /// In the order of their numbers.
    pub(crate) const ALL: [Self; 8] = [
        Self::Text,
        Self::Written,
        Self::BesideNumber,
        Self::BesideBoolean,
        Self::BesideMoment,
        Self::Tried,
        Self::Settled,
        Self::Alternative,
    ];
}

/// What is asked of a value. The default asks nothing but its text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Demand {
    pub form: Form,
    /// It is tested for being true.
    pub truth: bool,
    pub kind: Option<Type>,
    pub alternatives: Alternatives,
    pub order: Order,
    pub in_number: InNumber,
    /// The comparisons that it is a side of. Values that share one should share a type.
    pub comparisons: Vec<u32>,
}

/// Whether a number is made from the text of a value, as in `-{amount}` or `max(translate(price, '€', ''))`. No
/// spelling is settled for such text, so a `1.500` in it must not be in doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum InNumber {
    #[default]
    No,
    /// From its [`Form::Written`].
    Written,
    /// From its [`Form::Text`].
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Order {
    #[default]
    None,
    /// Numbers and dates must be recognized as such: it is sorted, say.
    ByValue,
    /// It is a side of `<` or `>`.
    Compared,
    /// The other side is a literal such as `31.01.2026`, which can be ordered only as text.
    WithMisspelled,
}

impl Demand {
    pub(crate) fn of(form: Form) -> Self {
        Self { form, ..Self::default() }
    }

    pub(crate) fn typed(kind: Type) -> Self {
        Self { kind: Some(kind), ..Self::of(Form::Settled) }
    }

    pub(crate) fn any_of(alternatives: Alternatives) -> Self {
        Self { alternatives, ..Self::of(Form::Alternative) }
    }

    /// The demand on each of several values that are joined into the demanded value. `is_spaced` says that white space
    /// separates the value from the others, so that it supplies whole items of a list.
    pub(crate) fn of_part(&self, is_spaced: bool) -> Option<Self> {
        if is_spaced && self.alternatives.list != ListUse::None {
            return Some(Self::any_of(Alternatives { list: ListUse::Part, ..self.alternatives.clone() }));
        }
        // As for `{day}T00:00:00`: the parts of a typed value are in XML's spelling.
        let in_number = if self.reads_decimal() { InNumber::Written } else { InNumber::No };
        (self.kind.is_some() || self.form == Form::Alternative).then(|| Self { in_number, ..Self::of(Form::Written) })
    }

    /// Whether a point in the value is taken for a decimal one.
    fn reads_decimal(&self) -> bool {
        self.kind == Some(Type::Decimal)
            || self.alternatives.kinds.contains(&Type::Decimal)
            || self.in_number > InNumber::No
    }

    /// The demand on a text from which a function derives the demanded value.
    fn of_edited(&self) -> Self {
        let is_number = self.reads_decimal() || self.order > Order::None;
        Self { in_number: if is_number { InNumber::Text } else { InNumber::No }, ..Self::default() }
    }

    pub(crate) fn truth() -> Self {
        Self { truth: true, ..Self::default() }
    }

    pub(crate) fn by_value() -> Self {
        Self { order: Order::ByValue, ..Self::of(Form::Settled) }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        (self.form, self.order) = (self.form.max(other.form), self.order.max(other.order));
        self.truth |= other.truth;
        self.in_number = self.in_number.max(other.in_number);
        self.alternatives.merge(&other.alternatives);
        self.kind = match (self.kind, other.kind) {
            (Some(Type::Integer), Some(Type::Decimal)) => other.kind,
            _ => self.kind.or(other.kind),
        };
        self.comparisons.extend(&other.comparisons);
        self.comparisons.sort_unstable();
        self.comparisons.dedup();
    }
}

/// Receives the demands on columns.
pub(crate) trait Demands {
    /// Returns the slot that this reference is to read from now on.
    fn column(&mut self, slot: u32, demand: &Demand) -> u32;

    /// A number that no other comparison has.
    fn comparison(&mut self) -> u32;
}

impl Expression {
    /// Tells `host` what is asked of each column if `result` is asked of the whole. Returns what is asked of `.`.
    pub(crate) fn demand(&mut self, result: &Demand, host: &mut dyn Demands) -> Demand {
        let within = Self::empty(self.dialect, &self.source, self.span.clone());
        let mut walk = Walk { host, within, locals: Vec::new(), dot: None };
        walk.visit(&mut self.root, result);
        walk.dot.unwrap_or_default()
    }
}

struct Walk<'w> {
    host: &'w mut dyn Demands,
    /// It has the text and the dialect of the expression.
    within: Expression,
    /// What is asked so far of each variable, innermost last.
    locals: Vec<Demand>,
    dot: Option<Demand>,
}

impl Walk<'_> {
    fn visit(&mut self, expr: &mut Expr, outer: &Demand) {
        match &mut expr.op {
            Op::Column(column) => column.slot = self.host.column(column.slot, outer),
            Op::ContextItem => self.dot.get_or_insert_default().merge(outer),
            Op::Local(index) => {
                if let Some(local) = self.locals.iter_mut().rev().nth(*index) {
                    local.merge(outer);
                }
            }
            Op::For | Op::Let | Op::Some | Op::Every => {
                let is_test = matches!(expr.op, Op::Some | Op::Every);
                self.locals.push(Demand::default());
                self.visit(&mut expr.operands[1], &if is_test { Demand::truth() } else { outer.clone() });
                let variable = self.locals.pop().expect("it was pushed above");
                self.visit(&mut expr.operands[0], &variable);
            }
            Op::Path | Op::Map => {
                let mut demand = outer.clone();
                for step in expr.operands[1..].iter_mut().rev() {
                    demand = self.in_own_focus(step, &demand).unwrap_or_default();
                }
                self.visit(&mut expr.operands[0], &demand);
            }
            Op::Filter => {
                let mut demand = outer.clone();
                for predicate in &mut expr.operands[1..] {
                    if let Some(dot) = self.in_own_focus(predicate, &Demand::truth()) {
                        // `flag[. = 'false']` asks whether there is such a cell.
                        demand.truth = false;
                        demand.merge(&dot);
                    }
                }
                self.visit(&mut expr.operands[0], &demand);
            }
            Op::Compare(Comparison::General | Comparison::Value, relation) => {
                let (is_ordering, id) = (relation.needs_order(), self.host.comparison());
                let sides = [1, 0].map(|other| beside(&expr.operands[other], is_ordering, id));
                for (side, demand) in expr.operands.iter_mut().zip(&sides) {
                    self.visit(side, demand);
                }
            }
            Op::Call(function, _) if ["min", "max"].contains(&function.name) => {
                let mut demand = Demand { comparisons: vec![self.host.comparison()], ..Demand::by_value() };
                demand.merge(outer);
                for operand in &mut expr.operands {
                    self.visit(operand, &demand);
                }
            }
            Op::Call(function, _) if EDITING.contains(&function.name) => {
                let mut demand = outer.of_edited();
                if demand.in_number > InNumber::No && self.handles_decimal_point(expr) {
                    demand.in_number = InNumber::No;
                }
                for operand in &mut expr.operands {
                    self.visit(operand, &std::mem::take(&mut demand));
                }
            }
            _ => {
                let has_temporal = matches!(expr.op, Op::Arithmetic(_)) && expr.operands.iter().any(is_temporal);
                for index in 0..expr.operands.len() {
                    let demand = if has_temporal { Demand::by_value() } else { of_operand(expr, index, outer) };
                    self.visit(&mut expr.operands[index], &demand);
                }
            }
        }
    }

    /// Whether a call of an [`EDITING`] function takes the point out of `1.500`, or cuts the text there.
    fn handles_decimal_point(&self, call: &Expr) -> bool {
        const NUMBER: &str = "1.500";
        if !call.is_call("translate") && !call.is_call("replace") {
            return matches!(call.operands.get(1).and_then(Expr::as_text), Some("." | r"\."));
        } else if call.operands[1..].iter().any(|operand| operand.as_text().is_none()) {
            return false;
        }
        let (mut sample_call, tree, mut items) = (call.clone(), Tree::default(), Vec::new());
        sample_call.operands[0] = Expr::new(Op::Literal(NUMBER.into()), Vec::new(), call.span.clone());
        let outcome =
            self.within.part(sample_call).evaluate(&Env::new(&tree, Now::default()), &Focus::default(), &mut items);
        outcome.is_ok() && matches!(&items[..], [Item::String(text, _)] if !text.contains(NUMBER))
    }

    /// Returns what is asked of the `.` of `expr`, if it reads it.
    fn in_own_focus(&mut self, expr: &mut Expr, demand: &Demand) -> Option<Demand> {
        let outer = self.dot.take();
        self.visit(expr, demand);
        std::mem::replace(&mut self.dot, outer)
    }
}

fn of_operand(expr: &Expr, index: usize, outer: &Demand) -> Demand {
    let literal = |index: usize| expr.operands.get(index).and_then(Expr::as_text).unwrap_or_default();
    match &expr.op {
        Op::If if !expr.is_result(index) => Demand::truth(),
        Op::Or | Op::And => Demand::truth(),
        Op::If | Op::Sequence | Op::Treat(_) => outer.clone(),
        Op::Arithmetic(_) | Op::Sign { .. } => Demand::typed(Type::Decimal),
        Op::Range => Demand::typed(Type::Integer),
        Op::Cast(to) if to.target == Type::String => through_string(outer),
        Op::Cast(to) => column_type(to.target).map_or_else(|| through_text(outer), Demand::typed),
        Op::Castable(to) => column_type(to.target).map(tried).unwrap_or_default(),
        Op::Call(..) if expr.is_call("concat") => {
            let is_spaced = index.checked_sub(1).is_none_or(|before| literal(before).ends_with(is_space))
                && (index + 1 == expr.operands.len() || literal(index + 1).starts_with(is_space));
            outer.of_part(is_spaced).unwrap_or_else(|| outer.of_edited())
        }
        Op::Call(..) if expr.is_call("string-join") && index == 0 && literal(1).starts_with(is_space) => {
            outer.of_part(true).unwrap_or_default()
        }
        Op::Call(function, _) => of_argument(function.name, index, outer),
        _ => Demand::of(Form::Written),
    }
}

fn of_argument(function: &str, index: usize, outer: &Demand) -> Demand {
    match (function, index) {
        ("not" | "boolean", _) => Demand::truth(),
        ("number", _) => tried(Type::Decimal),
        ("string", _) => through_string(outer),
        ("normalize-space", _) => through_text(outer),
        ("upper-case" | "lower-case" | "normalize-unicode" | "string-join", 0) if outer.reads_decimal() => {
            outer.of_edited()
        }
        ("insert-before", 0 | 2) | ("sum", 1) => outer.clone(),
        ("count" | "index-of" | "deep-equal", _) => Demand::of(Form::Written),
        ("dateTime", _) => Demand::typed(if index == 0 { Type::Date } else { Type::Time }),
        (_, 0) if PASS_THROUGH.contains(&function) => outer.clone(),
        (_, 0) if NUMERIC.contains(&function) => Demand::typed(Type::Decimal),
        (_, 0) => moment_taken_by(function).map(Demand::typed).unwrap_or_default(),
        _ => Demand::default(),
    }
}

fn tried(kind: Type) -> Demand {
    Demand { form: Form::Tried, ..Demand::typed(kind) }
}

/// What a function that only makes text of its argument passes down.
fn through_text(outer: &Demand) -> Demand {
    if outer.form > Form::Written { Demand { truth: false, ..outer.clone() } } else { outer.of_edited() }
}

/// `string()` asks for the order of text, so being ordered says nothing of its argument.
fn through_string(outer: &Demand) -> Demand {
    match outer.order {
        Order::None => through_text(outer),
        _ if outer.kind.is_none() && outer.form != Form::Alternative => Demand::default(),
        _ => Demand { order: Order::None, ..through_text(outer) },
    }
}

/// The type that ends a name such as `format-date`, `year-from-date` or `adjust-date-to-timezone`.
fn moment_taken_by(function: &str) -> Option<Type> {
    match function.trim_end_matches("-to-timezone").rsplit_once('-')?.1 {
        "date" => Some(Type::Date),
        "dateTime" => Some(Type::DateTime),
        "time" => Some(Type::Time),
        _ => None,
    }
}

/// The type that a column has whose cells are values of `kind`.
fn column_type(kind: Type) -> Option<Type> {
    match kind.primitive() {
        Type::Decimal | Type::Integer | Type::Float | Type::Double => Some(Type::Decimal),
        kind @ (Type::Boolean | Type::Date | Type::DateTime | Type::Time) => Some(kind),
        _ => None,
    }
}

/// The type of `expr`, if that is evident without running it.
fn type_of(expr: &Expr) -> Option<Type> {
    match &expr.op {
        Op::Literal(item) => Some(item.atomic_type()),
        Op::Constant(values) => values.items.first().map(Item::atomic_type),
        Op::Cast(to) => Some(to.target),
        Op::Sign { .. } => Some(Type::Decimal),
        Op::Arithmetic(_) if expr.operands.iter().any(is_temporal) => Some(Type::Duration),
        Op::Arithmetic(_) => Some(Type::Decimal),
        Op::Call(function, _) => match function.name {
            "true" | "false" | "not" | "boolean" => Some(Type::Boolean),
            "number" | "count" | "string-length" => Some(Type::Decimal),
            "format-number" => Some(Type::String),
            name if NUMERIC.contains(&name) => Some(Type::Decimal),
            name if name.starts_with("current-") => moment_taken_by(name),
            _ => None,
        },
        _ => None,
    }
}

/// Whether it evidently gives a date or a duration, beside which a column may be a date.
fn is_temporal(expr: &Expr) -> bool {
    type_of(expr).is_some_and(Type::is_temporal)
}

/// What is asked of one side of a comparison whose other side is `other`.
fn beside(other: &Expr, is_ordering: bool, comparison: u32) -> Demand {
    if is_ordering && other.is_explicit_string() {
        return Demand::default();
    }
    match type_of(other) {
        Some(kind) if kind.is_temporal() => return Demand::by_value(),
        kind => {
            if let Some(kind) = kind.and_then(column_type) {
                return Demand::typed(kind);
            }
        }
    }
    let literals = match &other.op {
        Op::Literal(item) => std::slice::from_ref(item),
        Op::Constant(values) => &values.items[..],
        _ => &[],
    };
    let texts = literals.iter().filter_map(|item| match item {
        Item::String(text, _) | Item::Untyped(text) => Some(text.trim()),
        _ => None,
    });
    let is_misspelled = |text: &str| {
        // `2026-01` is the start of a date in XML's spelling, and orders as one.
        let starts_date = text.len() == 7 && Moment::parse(&format!("{text}-01"), Type::Date).is_some();
        text.starts_with(|first: char| first.is_ascii_digit()) && form_beside(text) == Form::Text && !starts_date
    };
    let order = if !is_ordering {
        Order::None
    } else if texts.clone().any(is_misspelled) {
        Order::WithMisspelled
    } else {
        Order::Compared
    };
    match texts.map(form_beside).max() {
        Some(form) if !is_ordering => Demand::of(form),
        _ => Demand { order, comparisons: vec![comparison], ..Demand::of(Form::Settled) },
    }
}

fn form_beside(literal: &str) -> Form {
    let digits = literal.strip_prefix(['-', '+']).unwrap_or(literal).replacen('.', "", 1);
    if matches!(literal, "true" | "false") {
        Form::BesideBoolean
    } else if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        Form::BesideNumber
    } else if [Type::Date, Type::DateTime, Type::Time].iter().any(|&kind| Moment::parse(literal, kind).is_some()) {
        Form::BesideMoment
    } else {
        Form::Text
    }
}
