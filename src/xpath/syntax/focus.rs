//! Says how much of its focus the value of an expression depends on.

use super::anchor::Anchor;
use super::{Axis, Expr, Op, Step};
use crate::xpath::functions::Reads;

/// What the value of an expression depends on, of its focus.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::xpath) enum Depends {
    Nothing,
    On(Anchor),
    Focus,
}

impl Depends {
    /// The dependence of an expression that has both dependences. The anchor nearer to the context node decides.
    fn and(self, other: Self) -> Self {
        use Anchor::{Root, Up};
        match (self, other) {
            (Self::Focus, _) | (_, Self::Focus) => Self::Focus,
            (Self::Nothing, one) | (one, Self::Nothing) | (Self::On(Root), one) | (one, Self::On(Root)) => one,
            (Self::On(Up(a)), Self::On(Up(b))) => Self::On(Up(a.min(b))),
            _ if self == other => self,
            _ => Self::On(Up(1)),
        }
    }
}

/// Whether it gives the same for all nodes of a document.
pub(in crate::xpath) fn is_absolute(expr: &Expr) -> bool {
    matches!(depends(expr), Depends::Nothing | Depends::On(Anchor::Root))
}

pub(in crate::xpath) fn ignores_focus(expr: &Expr) -> bool {
    depends(expr) == Depends::Nothing
}

pub(in crate::xpath) fn depends(expr: &Expr) -> Depends {
    let is_parent = |step: &&Expr| matches!(step.op, Op::Step(Step::PARENT)) && step.operands.is_empty();
    match &expr.op {
        Op::ContextItem => Depends::Focus,
        Op::Call(function, _) if function.reads == Reads::Position => Depends::Focus,
        Op::Root => Depends::On(Anchor::Root),
        Op::Step(Step { axis: Axis::Parent, .. }) => Depends::On(Anchor::Up(1)),
        Op::Step(Step { axis: Axis::Ancestor, test }) => Depends::On(Anchor::Nearest(*test)),
        Op::Step(_) => Depends::Focus,
        Op::Path if is_parent(&&expr.operands[0]) => {
            Depends::On(Anchor::Up(expr.operands.iter().take_while(is_parent).count()))
        }
        _ => expr.operands[..expr.operands_in_focus()].iter().map(depends).fold(Depends::Nothing, Depends::and),
    }
}
