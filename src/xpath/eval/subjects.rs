//! Finds the nodes that a test is about, so that a finding can point closer than at the node that the rule ran on.

use super::Machine;
use crate::model::{NodeId, OutOfReach};
use crate::xpath::syntax::{Expr, Op};
use crate::xpath::value::Relation;
use crate::xpath::{Focus, Item, unless_failed};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Subject {
    /// The only node of a path.
    Node(NodeId),
    /// A path of plain steps from this node, as written, that gives nothing.
    Missing(NodeId, String),
}

impl<'a> Machine<'_, 'a> {
    /// `truth` is what `expr` came out as.
    pub(in crate::xpath) fn find_subjects(
        &mut self,
        expr: &Expr,
        focus: &Focus<'a>,
        truth: bool,
        found: &mut Vec<Subject>,
    ) -> Result<(), OutOfReach> {
        let expr = expr.unwrapped();
        let mut operands: Vec<&Expr> = expr.operands[..expr.operands_in_focus()].iter().collect();
        let is_closed = expr.outer_variables() == 0;
        match &expr.op {
            Op::Step(_) | Op::Path | Op::Filter | Op::ContextItem if is_closed => {
                return self.find_in_path(expr, focus, truth, found);
            }
            Op::Declared(variable) if variable.of_current => {
                if let (Ok(definition), Ok(session)) = (self.definition(*variable), self.session()) {
                    let mut machine = Machine::new(definition, self.env, self.stack);
                    let focus = Focus::node(session.current());
                    unless_failed(session.call(|| Ok(machine.find_subjects(&definition.root, &focus, truth, found)?)))?;
                }
            }
            Op::And | Op::Or if is_closed => {
                for operand in std::mem::take(&mut operands) {
                    if unless_failed(self.test(operand, focus))? != Some(!truth) {
                        operands.push(operand);
                    }
                }
                operands.sort_by_key(|operand| !truth && is_exemption(operand));
            }
            Op::If if is_closed => {
                if let Some(branch) = unless_failed(self.branch(&expr.operands, focus))? {
                    operands.insert(0, branch);
                }
            }
            _ => {}
        }
        let truth = truth != expr.is_call("not");
        operands.into_iter().try_for_each(|operand| self.find_subjects(operand, focus, truth, found))
    }

    fn find_in_path(
        &mut self,
        path: &Expr,
        focus: &Focus<'a>,
        truth: bool,
        found: &mut Vec<Subject>,
    ) -> Result<(), OutOfReach> {
        // A last step such as `xs:decimal(Amount)` reads the nodes that matter.
        if let (Op::Path, [leading @ .., last]) = (&path.op, &path.operands[..])
            && matches!(last.op, Op::Call(..) | Op::Cast(_) | Op::Compare(..) | Op::Arithmetic(_))
        {
            let mark = self.stack.len();
            if let (Some(()), &[Item::Node(node)]) =
                (unless_failed(self.push_path(leading, focus))?, &self.stack[mark..])
            {
                self.find_subjects(last, &Focus::node(node), truth, found)?;
            }
            return Ok(());
        }
        let Some(items) = unless_failed(self.push_span(path, focus))? else { return Ok(()) };
        match (&self.stack[items], &focus.item) {
            (&[Item::Node(node)], _) => found.push(Subject::Node(node)),
            ([], &Some(Item::Node(from))) if !truth && path.steps().iter().all(Expr::is_plain_step) => {
                found.push(self.missing(path.steps(), from));
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows the steps for as long as each gives one node.
    fn missing(&mut self, mut steps: &[Expr], mut from: NodeId) -> Subject {
        while let Ok(items) = self.push_span(&steps[0], &Focus::node(from))
            && let (&[Item::Node(next)], [_, rest @ ..]) = (&self.stack[items], steps)
            && !rest.is_empty()
        {
            (steps, from) = (rest, next);
        }
        Subject::Missing(from, steps.iter().map(|step| self.written(step)).collect::<Vec<_>>().join("/"))
    }
}

/// Whether this side of an `or` only says when the other does not apply: `not(Card)`, `Country != 'DE'`.
fn is_exemption(side: &Expr) -> bool {
    let side = side.unwrapped();
    let is_code = |operand: &Expr| matches!(&operand.op, Op::Literal(Item::String(code, _)) if !code.is_empty());
    side.is_call("not")
        || side.is_call("empty")
        || (matches!(side.op, Op::Compare(_, Relation::NotEqual)) && side.operands.iter().any(is_code))
}
