//! Joins compiled expressions into one that picks between two of them by the texts that others give.

use std::sync::Arc;

use super::functions::Function;
use super::syntax::{Expr, Op, ignores_focus};
use super::value::{Comparison, Relation};
use super::values::Values;
use super::{Column, Dialect, Expression, Item, TextPart};

/// The test that some parts, joined and without outer white space, are one of some texts.
#[derive(Clone)]
pub(crate) struct TextIn {
    pub parts: Vec<TextPart>,
    pub texts: Vec<String>,
}

impl Expression {
    /// Returns an expression that reads one column of the host's enclosing loop.
    pub(crate) fn of_column(slot: u32) -> Self {
        let root = Expr::new(Op::Column(Column { slot, focus: None }), Vec::new(), 0..0);
        Self::empty(Dialect::Gate, &"".into(), 0..0).with_root(root)
    }

    /// Whether it reads `.`, or its position.
    pub(crate) fn reads_focus(&self) -> bool {
        !ignores_focus(&self.root)
    }

    /// Returns an expression that evaluates this one if all tests of any of the `cases` hold, and `otherwise` if not.
    /// Both must have been compiled from the same text.
    pub(crate) fn only_where(mut self, cases: Vec<Vec<TextIn>>, otherwise: Self) -> Self {
        let mut source = self.source.to_string();
        let mut all_of =
            |tests: Vec<TextIn>| node(Op::And, tests.into_iter().map(|test| test.into_expr(&mut source)).collect());
        let condition = node(Op::Or, cases.into_iter().map(&mut all_of).collect());
        self.root.wrap(Op::If);
        self.root.operands.insert(0, condition);
        self.root.operands.push(otherwise.root);
        Self { source: source.into(), reads_position: self.root.uses_position(), ..self }
    }
}

impl TextIn {
    /// Appends the texts of its expressions to `source`, where messages look for them.
    fn into_expr(self, source: &mut String) -> Expr {
        let parts = self.parts.into_iter().map(|part| match part {
            TextPart::Literal(text) => node(Op::Literal(text.into()), Vec::new()),
            TextPart::Value(mut value) => {
                move_spans(&mut value.root, source.len());
                source.push_str(&value.source);
                call("head", vec![value.root])
            }
        });
        let joined = call("normalize-space", vec![call("concat", parts.collect())]);
        let texts = Op::Constant(Arc::new(Values::new(self.texts.into_iter().map(Item::from))));
        node(Op::Compare(Comparison::General, Relation::Equal), vec![joined, node(texts, Vec::new())])
    }
}

fn node(op: Op, operands: Vec<Expr>) -> Expr {
    Expr::new(op, operands, 0..0)
}

fn call(function: &str, arguments: Vec<Expr>) -> Expr {
    node(Op::Call(Function::named(function).expect("it is a built-in function"), None), arguments)
}

fn move_spans(expr: &mut Expr, bytes: usize) {
    expr.span = expr.span.start + bytes..expr.span.end + bytes;
    expr.operands.iter_mut().for_each(|operand| move_spans(operand, bytes));
}
