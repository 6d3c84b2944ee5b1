//! Tests of the engine through its interface, and what they share.

mod conformance;

use super::*;
use crate::record::Tree;

const NOW: &str = "2026-03-04T05:06:07+01:00";

fn now() -> Now {
    Now::parse(NOW).unwrap()
}

/// The items of the result joined by spaces, or the message of any error.
fn run(text: &str, dialect: Dialect, env: &Env<'_>, focus: &Focus<'static>) -> Result<String, String> {
    let expression = Expression::compile(text, &mut StaticContext::new(dialect)).map_err(|error| error.message)?;
    shown(&expression, env, focus).map_err(|error| error.to_string())
}

fn shown<'a>(expression: &Expression, env: &Env<'a>, focus: &Focus<'a>) -> Result<String, EvalError> {
    let mut items = Vec::new();
    expression.evaluate(env, focus, &mut items)?;
    Ok(items.iter().map(|item| item.text(env.tree)).collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// With no context item.
fn standard(text: &str) -> Result<String, String> {
    run(text, Dialect::Standard, &Env::new(&Tree::default(), now()), &Focus::default())
}
