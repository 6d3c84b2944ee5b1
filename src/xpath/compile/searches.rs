//! Marks the subexpressions that an index may speed up, so that the evaluator spends no time on the others.

use crate::xpath::syntax::{Expr, Op, Shortcut, ignores_focus};

pub(in crate::xpath) fn mark_searches(expr: &mut Expr) {
    for operand in &mut expr.operands {
        mark_searches(operand);
    }
    let first = expr.operands.first().map_or(Shortcut::None, |first| first.shortcut);
    let is_long = first != Shortcut::None;
    let has_varying = |predicates: &[Expr]| predicates.iter().any(Expr::is_variable);
    expr.shortcut = match &expr.op {
        _ if expr.shortcut != Shortcut::None => return,
        Op::Step(step) if step.axis.is_sideways() || has_varying(&expr.operands) => Shortcut::Search,
        Op::Path if expr.operands.iter().any(|step| step.shortcut == Shortcut::Search) => Shortcut::Search,
        Op::Filter if is_long => Shortcut::Search,
        Op::Declared(variable) if variable.is_sideways_path || !variable.of_current => Shortcut::Source,
        Op::Path | Op::Combine(_) | Op::Sequence if is_long => Shortcut::Source,
        Op::Call(..) if first == Shortcut::Search && (expr.is_call("data") || expr.is_call("distinct-values")) => {
            Shortcut::Source
        }
        Op::Cached { .. } | Op::Local(_) | Op::Key(_) => Shortcut::Source,
        _ => Shortcut::None,
    };
}

/// Marks the largest subexpressions of a template's expression that depend on nothing but the rows of one source.
/// `depth` is the number of rows that the expression has stepped into at this point. `is_covered` says that it
/// is evaluated just once for each evaluation of a marked expression around it.
pub(super) fn mark_row_values(expr: &mut Expr, depth: usize, is_covered: bool) {
    let mut source = None;
    if !is_covered
        && expr.outer_variables() == 0
        && ignores_focus(expr)
        && reads_one_source(expr, depth, &mut source)
        && let Some(slot) = source
    {
        expr.shortcut = Shortcut::Rows(slot);
    }
    let is_covered = is_covered || expr.shortcut != Shortcut::None;
    for index in 0..expr.operands.len() {
        let repeats = index >= expr.operands_in_focus() || expr.binds_for(index);
        let depth = depth + usize::from(expr.focus_rows(index).is_some());
        mark_row_values(&mut expr.operands[index], depth, is_covered && !repeats);
    }
}

fn reads_one_source(expr: &Expr, depth: usize, source: &mut Option<u32>) -> bool {
    match expr.op {
        Op::Variable(slot) => expr.rows.is_some() && *source.get_or_insert(slot) == slot,
        Op::Column(column) => column.focus.is_some_and(|focus| focus >= depth),
        _ => expr.operands.iter().all(|operand| reads_one_source(operand, depth, source)),
    }
}
