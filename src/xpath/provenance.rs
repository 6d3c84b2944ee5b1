//! Tells, without any data, where the values of an expression come from. A schema can then say what type they have.

use super::outline::{LocationPath, PathStart, PathStep};
use super::syntax::{Axis, Expr, NodeTest, Op, Space};
use super::value::Type;
use crate::model::{Name, NodeKind, ValueKind};

#[derive(Debug, Clone)]
pub(crate) enum Provenance {
    /// The nodes at the end of a path, which has no predicates and may have no steps.
    Nodes(LocationPath),
    /// Values that are made, and are always of this kind. Text stands for all that is not known.
    Made(ValueKind),
    /// The result of arithmetic on these.
    Arithmetic(Vec<Self>),
    /// The values of any of these.
    AnyOf(Vec<Self>),
}

const UNKNOWN: Provenance = Provenance::Made(ValueKind::Text);

impl Provenance {
    pub(crate) fn context() -> Self {
        Self::Nodes(LocationPath { start: PathStart::Context, steps: Vec::new() })
    }

    /// The child elements or the attributes of this name.
    pub(crate) fn child(&self, name: Name, is_attribute: bool) -> Self {
        let (axis, kind) =
            if is_attribute { (Axis::Attribute, NodeKind::Attribute) } else { (Axis::Child, NodeKind::Element) };
        self.step(
            axis,
            NodeTest { kind: Some(kind), local: Some(name.local()), space: Space::Exactly(name.namespace()) },
        )
    }

    fn step(&self, axis: Axis, test: NodeTest) -> Self {
        match self {
            Self::Nodes(path) => {
                let mut path = path.clone();
                path.steps.push(PathStep { axis, test, offset: 0, nested: Vec::new() });
                Self::Nodes(path)
            }
            Self::AnyOf(all) => Self::AnyOf(all.iter().map(|each| each.step(axis, test)).collect()),
            Self::Made(_) | Self::Arithmetic(_) => UNKNOWN,
        }
    }
}

pub(super) fn of(expr: &Expr) -> Provenance {
    in_focus(expr, &Provenance::context())
}

fn in_focus(expr: &Expr, focus: &Provenance) -> Provenance {
    let expr = expr.unwrapped();
    let operands = &expr.operands[..];
    let all = |operands: &[Expr]| operands.iter().map(|operand| in_focus(operand, focus)).collect();
    match &expr.op {
        Op::ContextItem => focus.clone(),
        Op::Root => Provenance::Nodes(LocationPath { start: PathStart::Root, steps: Vec::new() }),
        Op::Step(step) => focus.step(step.axis, step.test),
        Op::Path | Op::Map => operands.iter().fold(focus.clone(), |so_far, step| in_focus(step, &so_far)),
        Op::Filter => in_focus(&operands[0], focus),
        Op::Sequence | Op::Combine(_) => Provenance::AnyOf(all(operands)),
        // Each pair ends in its result, and the last `else` stands alone.
        Op::If => {
            Provenance::AnyOf(operands.chunks(2).flat_map(<[_]>::last).map(|then| in_focus(then, focus)).collect())
        }
        Op::Arithmetic(_) | Op::Sign { .. } => Provenance::Arithmetic(all(operands)),
        Op::Literal(item) => Provenance::Made(kind_of(item.atomic_type())),
        Op::Cast(cast) => Provenance::Made(kind_of(cast.target)),
        Op::Or
        | Op::And
        | Op::Compare(..)
        | Op::Some
        | Op::Every
        | Op::InstanceOf(_)
        | Op::Castable(_)
        | Op::Listed(_) => Provenance::Made(ValueKind::Boolean),
        Op::Call(function, _) => match function.name {
            "count" | "string-length" | "position" | "last" => Provenance::Made(ValueKind::Integer),
            "true" | "false" | "not" | "boolean" | "exists" | "empty" | "contains" | "starts-with" | "ends-with"
            | "matches" => Provenance::Made(ValueKind::Boolean),
            "sum" | "avg" | "abs" | "round" | "round-half-to-even" | "floor" | "ceiling" => {
                Provenance::Arithmetic(all(operands))
            }
            "min" | "max" | "head" => operands.first().map_or(UNKNOWN, |values| in_focus(values, focus)),
            _ => UNKNOWN,
        },
        _ => UNKNOWN,
    }
}

fn kind_of(atomic: Type) -> ValueKind {
    match atomic {
        _ if atomic.is_a(Type::Integer) => ValueKind::Integer,
        Type::Decimal => ValueKind::Decimal,
        Type::Float | Type::Double => ValueKind::Float,
        Type::Boolean => ValueKind::Boolean,
        Type::Date => ValueKind::Date,
        Type::DateTime => ValueKind::DateTime,
        Type::Time => ValueKind::Time,
        _ => ValueKind::Text,
    }
}
