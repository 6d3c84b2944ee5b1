//! Counts and sums over the rows of a source, without an item for each of them.

use super::Machine;
use crate::model::RowId;
use crate::xpath::error::Outcome;
use crate::xpath::functions::Function;
use crate::xpath::syntax::{Expr, Op};
use crate::xpath::{Focus, Item};

/// Whenever this many terms are on the stack, they are replaced by their sum.
const MOST_TERMS: usize = 512;

impl<'a> Machine<'_, 'a> {
    /// Pushes `count($rows)` or `sum($rows/term)`. Says whether the call was one of them.
    pub(super) fn push_row_total(
        &mut self,
        function: &Function,
        arguments: &[Expr],
        focus: &Focus<'a>,
    ) -> Outcome<bool> {
        let [argument] = arguments else { return Ok(false) };
        let [Expr { op: Op::Variable(slot), rows: Some(source), .. }, steps @ ..] = argument.steps() else {
            return Ok(false);
        };
        let rows = || self.host().map(|host| host.rows(*slot, self.rows.last().copied()));
        match (function.name, steps) {
            ("count", []) => {
                let count = rows()?.len();
                self.stack.push(count.into());
            }
            ("sum", [term]) if term.as_step().is_none() => {
                let (rows, mark) = (rows()?, self.stack.len());
                for (&row, position) in rows.iter().zip(1..) {
                    let row = RowId { source: *source, row };
                    self.rows.push(row);
                    let pushed = self.push(term, &Focus { item: Some(Item::Row(row)), position, size: rows.len() });
                    self.rows.pop();
                    pushed?;
                    // Blanks alone would add up to a 0, which no duration can be added to.
                    if self.stack.len() - mark >= MOST_TERMS
                        && !self.semantics.is_blank(&self.stack[self.stack.len() - 1])
                    {
                        self.apply(function, None, mark, &[self.stack.len() - mark], focus)?;
                    }
                }
                self.apply(function, None, mark, &[self.stack.len() - mark], focus)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
