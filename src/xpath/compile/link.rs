//! Looks up the files and the keys that calls name. The name must be a constant, so that no data picks a file.

use crate::xpath::syntax::{Expr, Lookup, Op};
use crate::xpath::{Declarations, SyntaxError};

pub(super) fn link(expr: &mut Expr, declarations: &mut dyn Declarations) -> Result<(), SyntaxError> {
    expr.operands.iter_mut().try_for_each(|operand| link(operand, declarations))?;
    let Op::Unlinked(lookup) = expr.op else { return Ok(()) };
    let argument = expr.operands.remove(0);
    let linked = match (lookup, argument.as_text()) {
        (Lookup::Key, Some(name)) => declarations.key(name).map(Op::Key),
        (Lookup::Document, Some(file)) => declarations.document(file).map(Op::Document),
        (Lookup::DocumentAvailable, Some(file)) => declarations.has_document(file).map(|has| Op::Literal(has.into())),
        (Lookup::Key, None) => Err("the name of a key must be a constant text".to_owned()),
        (_, None) => Err("the name of a document must be a constant text; data never picks a file to read".to_owned()),
    };
    expr.op = linked.map_err(|message| SyntaxError::new(argument.span.start, message))?;
    Ok(())
}
