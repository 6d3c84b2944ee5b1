//! Makes one expression out of several texts and the XSLT instructions that join them.
//!
//! Each text is compiled as it comes, so that a mistake is known by its own line.

use std::sync::Arc;

use super::functions::xslt;
use super::syntax::{Expr, Op, Parser};
use super::{Dialect, Expression, Item, StaticContext, SyntaxError, compile};
use crate::model::{Origin, Symbol};

#[derive(Default)]
pub(crate) struct Builder {
    /// All texts so far, end to end.
    source: String,
    /// The variables in scope, innermost last.
    locals: Vec<String>,
}

/// A compiled subexpression.
pub(crate) struct Code(Expr);

impl Builder {
    pub(crate) fn select(&mut self, text: &str, context: &mut StaticContext<'_>) -> Result<Code, SyntaxError> {
        let start = self.append(text);
        let mut parser = Parser::new(&self.source, start, context);
        parser.locals.extend(self.locals.iter().map(String::as_str));
        let mut root = parser.sequence()?;
        parser.expect_end("")?;
        let within = Expression::empty(context.dialect, &self.source.as_str().into(), start..self.source.len());
        compile::prepare(&mut root, &within, context)?;
        Ok(Code(root))
    }

    /// `value`, converted to the sequence type `wanted`. A failure calls it `what`.
    pub(crate) fn converted(
        &mut self,
        value: Code,
        what: &str,
        wanted: &str,
        context: &StaticContext<'_>,
    ) -> Result<Code, SyntaxError> {
        let start = self.append(&format!("{what} must be "));
        let type_start = self.append(wanted);
        let mut parser = Parser::new(&self.source, type_start, context);
        let wanted = parser.sequence_type()?;
        parser.expect_end("")?;
        Ok(Code(Expr::new(Op::Convert(wanted), vec![value.0], start..self.source.len())))
    }

    fn append(&mut self, text: &str) -> usize {
        self.source.push_str(text);
        self.source.len() - text.len()
    }

    /// Makes `$name` known until [`Builder::end_variable`]. A function's parameters come first, and never end.
    pub(crate) fn begin_variable(&mut self, name: &str) {
        self.locals.push(name.to_owned());
    }

    /// Returns an expression that evaluates `body` with the innermost variable bound to `value`.
    pub(crate) fn end_variable(&mut self, value: Code, body: Code) -> Code {
        self.locals.pop();
        Code::join(Op::Let, [value, body])
    }

    pub(crate) fn finish(self, Code(mut root): Code) -> Expression {
        compile::mark_shared_as_cached(&mut root);
        Expression::empty(Dialect::Standard, &Arc::from(&*self.source), 0..self.source.len()).with_root(root)
    }
}

impl Code {
    fn join(op: Op, operands: impl IntoIterator<Item = Self>) -> Self {
        Self(Expr::new(op, operands.into_iter().map(|code| code.0).collect(), 0..0))
    }

    /// Untyped text, which stands for a text node.
    pub(crate) fn text(text: &str) -> Self {
        Self::join(Op::Literal(Item::cell(Symbol::new(text).as_str(), Origin::UNKNOWN)), [])
    }

    /// The document of the library with this number.
    pub(crate) fn document(number: usize) -> Self {
        Self::join(Op::Document(number), [])
    }

    pub(crate) fn sequence(mut members: Vec<Self>) -> Self {
        if members.len() == 1 { members.remove(0) } else { Self::join(Op::Sequence, members) }
    }

    /// The result of the first condition that holds.
    pub(crate) fn choose(branches: Vec<[Self; 2]>, otherwise: Self) -> Self {
        Self::join(Op::If, branches.into_iter().flatten().chain([otherwise]))
    }

    pub(crate) fn for_each(self, body: Self) -> Self {
        Self::join(Op::Map, [self, body])
    }

    /// All items as one untyped text.
    pub(crate) fn joined(self, separator: &str) -> Self {
        Self::join(Op::Call(&xslt::JOINED, None), [self, Self::text(separator)])
    }

    /// The text of the first item, as XPath 1.0 spells it.
    pub(crate) fn first_text(self) -> Self {
        Self::join(Op::Call(&xslt::FIRST_TEXT, None), [self])
    }

    pub(crate) fn calls_current(&self) -> bool {
        fn calls(expr: &Expr) -> bool {
            matches!(expr.op, Op::Current) || expr.operands.iter().any(calls)
        }
        calls(&self.0)
    }
}
