//! Finds the expressions that a [`TextTest`] can answer.

use crate::model::Tree;
use crate::xpath::functions::upper_case;
use crate::xpath::syntax::{Expr, Op, SingleType, TextTest};
use crate::xpath::value::{Comparison, Relation, Type, collapse};

/// For the standard dialect.
pub(super) fn text_test_of(expr: &Expr) -> Option<TextTest> {
    let [text, literal] = &expr.operands[..] else { return None };
    let holds: fn(&str, &str) -> bool = match expr.op {
        Op::Compare(Comparison::General, Relation::Equal) => |text, literal| text == literal,
        Op::Compare(Comparison::General, Relation::NotEqual) => |text, literal| text != literal,
        _ if expr.is_call("starts-with") => |text, literal| text.starts_with(literal),
        _ if expr.is_call("ends-with") => |text, literal| text.ends_with(literal),
        _ => return None,
    };
    let literal = literal.as_text()?.into();
    let mut test = TextTest { steps: Vec::new(), read: Tree::text, edits: Vec::new(), holds, literal };
    add(&mut test, text).then_some(test)
}

/// Adds the steps and edits of `text` to the test. Returns false if the test cannot evaluate such an expression.
fn add(test: &mut TextTest, text: &Expr) -> bool {
    match (&text.op, &text.operands[..]) {
        (Op::ContextItem | Op::Step(_), _) => add_node(test, text),
        (Op::Path, [leading @ .., last]) => leading.iter().all(|step| add_node(test, step)) && add(test, last),
        (Op::Cast(SingleType { target: Type::String, .. }), [inner]) => add(test, inner),
        (Op::Call(function, _), [inner]) => {
            match function.name {
                "name" => test.read = |tree, node| tree.name(node).qualified(),
                "local-name" => test.read = |tree, node| tree.name(node).local().as_str(),
                "normalize-space" => test.edits.insert(0, collapse),
                "upper-case" => test.edits.insert(0, upper_case),
                _ => return false,
            }
            if function.name.ends_with("name") { add_node(test, inner) } else { add(test, inner) }
        }
        _ => false,
    }
}

fn add_node(test: &mut TextTest, step: &Expr) -> bool {
    test.steps.extend(step.as_step().map(|step| step.test));
    step.is_plain_step() || matches!(step.op, Op::ContextItem)
}
