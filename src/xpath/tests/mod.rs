//! Tests of the engine through its interface, and what they share.

mod conformance;
mod formats;
mod gate;
mod joins;
mod partial;
mod patterns;
mod robustness;
mod rows;
mod searches;
mod standard;
mod trees;

use super::*;
use crate::model::Tree;

const NOW: &str = "2026-03-04T05:06:07+01:00";

fn now() -> Now {
    Now::parse(NOW).unwrap()
}

/// The items of the result joined by spaces, or the message of any error.
fn run(text: &str, dialect: Dialect, env: &Env<'_>, focus: &Focus<'static>) -> Result<String, String> {
    let expression =
        Expression::compile(text, &mut StaticContext::new(dialect)).map_err(|error| error.message.into_text())?;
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

/// With the root element as the context node.
fn on_root(xml: &str, text: &str, dialect: Dialect) -> Result<String, String> {
    let tree = Tree::parse(xml);
    run(text, dialect, &Env::new(&tree, now()), &Focus::node(tree.root_element().unwrap()))
}

fn compiled(text: &str) -> Expression {
    Expression::compile(text, &mut StaticContext::new(Dialect::Gate)).unwrap()
}

/// Each expression gives its text; after `error: ` stands a part of the message.
#[track_caller]
fn check(run: impl Fn(&str) -> Result<String, String>, cases: &[(&str, &str)]) {
    let fits = |outcome: &Result<String, String>, expected: &str| match (outcome, expected.strip_prefix("error: ")) {
        (Err(message), Some(part)) => message.contains(part),
        _ => outcome.as_deref() == Ok(expected),
    };
    let outcomes = cases.iter().map(|&(text, expected)| (text, run(text), expected));
    let wrong: Vec<String> = outcomes
        .filter(|(_, outcome, expected)| !fits(outcome, expected))
        .map(|(text, outcome, expected)| format!("{text} gives {outcome:?}, not {expected:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_clock_is_found_at_any_depth() {
    assert!(compiled("concat('a', if (b) then year-from-date(current-date()) else 1)").reads_clock());
    assert!(!compiled("year-from-date(xs:date(b))").reads_clock());
}
