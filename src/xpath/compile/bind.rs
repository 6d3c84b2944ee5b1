//! Binds variables and columns, and works out which expressions give rows, and of which source.

use crate::model::wording::{did_you_mean, suggestion};
use crate::model::{NodeKind, SourceId};
use crate::xpath::functions::{ONLY_IN_TEMPLATES, Reads, ResultKind};
use crate::xpath::syntax::{Axis, Expr, Op, Step};
use crate::xpath::{ColumnUse, StaticContext, SyntaxError, limits};

const OVER_MANY: [&str; 7] = ["count", "sum", "avg", "min", "max", "distinct-values", "string-join"];

pub(super) fn bind(root: &mut Expr, text: &str, context: &mut StaticContext<'_>) -> Result<(), SyntaxError> {
    let dot = context.context_row;
    Binder { text, context, foci: Vec::new(), locals: Vec::new(), depth: 0 }.bind(root, dot, ColumnUse::default())
}

struct Binder<'b, 's> {
    text: &'b str,
    context: &'b mut StaticContext<'s>,
    /// The rows that the expression has stepped into, innermost last.
    foci: Vec<SourceId>,
    /// The rows that each local variable holds.
    locals: Vec<Option<SourceId>>,
    depth: usize,
}

impl Binder<'_, '_> {
    /// `dot` is the source of the context item, and `how` says how a column in this place is used.
    fn bind(&mut self, expr: &mut Expr, dot: Option<SourceId>, mut how: ColumnUse) -> Result<(), SyntaxError> {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(expr.span.start));
        }
        match expr.op {
            Op::Unbound(_) => return self.bind_variable(expr),
            Op::Root | Op::Step(_) if self.context.scope.is_some() => {
                how.many &= expr.operands.is_empty();
                return self.bind_column(expr, dot, how);
            }
            Op::Call(function, _) if function.reads == Reads::File => {
                let allowed = self.context.scope.as_mut().map_or(Err(ONLY_IN_TEMPLATES), |scope| scope.allow_files());
                allowed.map_err(|why| SyntaxError::new(expr.span.start, why.to_owned()))?;
            }
            _ => {}
        }
        self.depth += 1;
        for index in 0..expr.operands.len() {
            self.bind_operand(expr, index, dot)?;
        }
        self.depth -= 1;
        expr.rows = match expr.op {
            Op::ContextItem => dot,
            Op::Local(index) => self.locals.iter().rev().nth(index).copied().flatten(),
            _ => rows_of(expr),
        };
        Ok(())
    }

    fn bind_operand(&mut self, expr: &mut Expr, index: usize, dot: Option<SourceId>) -> Result<(), SyntaxError> {
        let inner_focus = (index >= expr.operands_in_focus())
            .then(|| expr.operands[if matches!(expr.op, Op::Path) { index - 1 } else { 0 }].rows);
        let (foci, locals) = (self.foci.len(), self.locals.len());
        self.foci.extend(inner_focus.flatten());
        if expr.binds_for(index) {
            self.locals.push(expr.operands[0].rows);
        }
        let how = operand_use(expr, index);
        self.bind(&mut expr.operands[index], inner_focus.unwrap_or(dot), how)?;
        self.foci.truncate(foci);
        self.locals.truncate(locals);
        Ok(())
    }

    fn bind_variable(&mut self, expr: &mut Expr) -> Result<(), SyntaxError> {
        let Op::Unbound(name) = &expr.op else { return Ok(()) };
        if let Some(declarations) = &self.context.declarations {
            let declared = declarations.variable(name).map_err(|why| SyntaxError::new(expr.span.start, why))?;
            expr.op = declarations.library().constant(declared).unwrap_or(Op::Declared(declared));
            return Ok(());
        }
        let constants = &self.context.constants;
        if let Some((_, value)) = constants.iter().rfind(|(known, _)| known == name) {
            expr.op = Op::Literal(value.clone());
            return Ok(());
        }
        let known = constants.iter().map(|(known, _)| known.as_str());
        let variable = match &mut self.context.scope {
            Some(scope) => scope.variable(name).map_err(|message| match did_you_mean(name, known) {
                near if near.is_empty() => message,
                near => format!("unknown variable ${name}{near}"),
            }),
            None => Err(format!("unknown variable ${name}{}", suggestion(name, "the parameters are", known))),
        };
        let variable = variable.map_err(|message| SyntaxError::new(expr.span.start, message))?;
        (expr.op, expr.rows) = (Op::Variable(variable.slot), variable.rows);
        Ok(())
    }

    /// Makes a name a column, and its predicates a filter on that.
    fn bind_column(&mut self, expr: &mut Expr, dot: Option<SourceId>, how: ColumnUse) -> Result<(), SyntaxError> {
        let (start, written) = (expr.span.start, &self.text[expr.span.clone()]);
        let mistake = |message| SyntaxError::new(start, message);
        let name = match expr.op {
            Op::Step(Step { axis: Axis::Child, test }) if test.kind == Some(NodeKind::Element) => test.local,
            _ => None,
        };
        let (Some(name), Some(scope)) = (name, &mut self.context.scope) else {
            return Err(mistake(format!("\"{written}\" reads XML, but only rows are here; write a column's name")));
        };
        let name = name.as_str();
        if written.split_once(':').is_some_and(|(prefix, rest)| !prefix.contains(['[', '(']) && rest.starts_with(name))
        {
            return Err(mistake(format!("\"{written}\" is no column's name; write _ for a colon")));
        }
        if how.step && dot.is_none() {
            return Err(mistake(format!("what stands before \"/{name}\" gives no rows; to divide, write div")));
        }
        let column =
            Op::Column(scope.column(name, &self.foci, how).map_err(|message| SyntaxError::new(start, message))?);
        if expr.operands.is_empty() {
            expr.op = column;
            return Ok(());
        }
        expr.op = Op::Filter;
        expr.operands.insert(0, Expr::new(column, Vec::new(), start..start + name.len()));
        self.bind(expr, dot, how)
    }
}

/// How the operand at `index` is used, if it turns out to be a column.
fn operand_use(expr: &Expr, index: usize) -> ColumnUse {
    let many = index == 0 && matches!(expr.op, Op::Call(function, _) if OVER_MANY.contains(&function.name));
    ColumnUse { step: index > 0 && matches!(expr.op, Op::Path), many }
}

fn rows_of(expr: &Expr) -> Option<SourceId> {
    let operands = expr.operands.iter().enumerate();
    let gives_items = |&(index, _): &(usize, &Expr)| match &expr.op {
        Op::Sequence | Op::Combine(_) => true,
        Op::Filter | Op::Treat(_) => index == 0,
        Op::Path | Op::Map | Op::For | Op::Let => index + 1 == expr.operands.len(),
        Op::If => expr.is_result(index),
        Op::Call(function, _) if function.name == "insert-before" => index != 1,
        Op::Call(function, _) => function.result_kind == ResultKind::Items && index == 0,
        _ => false,
    };
    let is_nothing = |operand: &Expr| matches!(operand.op, Op::Sequence) && operand.operands.is_empty();
    let mut sources = operands.filter(gives_items).filter(|(_, one)| !is_nothing(one)).map(|(_, one)| one.rows);
    let first = sources.next()??;
    sources.all(|source| source == Some(first)).then_some(first)
}
