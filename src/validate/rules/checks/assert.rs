//! `assert`: an expression is true of the context, or of each item of the field.

use crate::error::Error;
use crate::model::message::{Message, message};
use crate::model::{NodeId, OutOfReach, Tree, Wording, XSI_NAMESPACE};
use crate::validate::rules::common::{Field, one_line};
use crate::validate::rules::formula::Formula;
use crate::validate::rules::loader::Loader;
use crate::validate::rules::rule_run::RuleRun;
use crate::validate::rules::totals::OnFailure;
use crate::xpath::{EvalError, Item};
use crate::yaml::Located;

/// A message names a side of a comparison by its text up to this length, and shows so many of its values.
const NAMED_SIDE: usize = 30;
const SHOWN_VALUES: usize = 3;

pub(in crate::validate::rules) struct Assert {
    pub whole: Formula,
    /// False when it runs on the context: there is no field, or the expression names the field as the context would.
    pub runs_on_items: bool,
    /// The operands of `and`. The message of a violation describes the first one that is false.
    conjuncts: Vec<Conjunct>,
}

struct Conjunct {
    test: Formula,
    /// Where to point, in order of preference.
    locations: Vec<Formula>,
    sides: Vec<Formula>,
}

impl Assert {
    pub(in crate::validate::rules) fn compile(
        text: &Located<String>,
        field: Option<&Field>,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Error> {
        let expression = loader.expression("assert", text)?;
        let read = expression.nodes_read();
        let runs_on_items = field.is_some_and(|field| {
            field.formula.text() == "." || read.iter().all(|path| path.text() != field.formula.text())
        });
        let whole = loader.with_totals(
            expression,
            text.line,
            if runs_on_items { OnFailure::Ignore } else { OnFailure::Report },
        );
        let conjuncts = whole.expression.conjuncts().into_iter().map(|conjunct| Conjunct {
            locations: whole.parts(conjunct.counterexamples().into_iter().chain(conjunct.nodes_read())),
            sides: whole.parts(conjunct.sides().into_iter().flatten()),
            test: whole.part(conjunct),
        });
        Ok(Self { conjuncts: conjuncts.collect(), whole, runs_on_items })
    }

    #[inline]
    pub(in crate::validate::rules) fn check_context(&self, run: &mut RuleRun<'_, '_>) -> Result<(), OutOfReach> {
        self.check(run, &Item::Node(run.context), None)
    }

    pub(in crate::validate::rules) fn check_items<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let tree = run.tree();
        let mut items = items.iter().filter(|item| !is_empty(item, tree));
        if self.runs_on_items {
            return items.try_for_each(|item| self.check(run, item, None));
        }
        items.next().map_or(Ok(()), |item| self.check(run, &Item::Node(run.context), Some(item)))
    }

    /// `named` is the item of the field when the expression runs on the context, and the field only locates the
    /// violation.
    #[inline]
    fn check<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        focus: &Item<'a>,
        named: Option<&Item<'a>>,
    ) -> Result<(), OutOfReach> {
        if run.test(&self.whole, focus)? != Some(false) {
            return Ok(());
        }
        let is_false =
            |conjunct: &&Conjunct| self.conjuncts.len() == 1 || run.evaluator.test(&conjunct.test, focus) == Ok(false);
        let conjunct = self.conjuncts.iter().find(is_false);
        let words = match conjunct {
            Some(conjunct) => conjunct.explain(run, focus)?,
            None => message!("expected {} to be true", one_line(self.whole.text())),
        };
        let location = match (conjunct, named) {
            (Some(conjunct), None) => run.first_node(&conjunct.locations, focus),
            _ => None,
        };
        let failing = named.unwrap_or(focus);
        let node = location.unwrap_or_else(|| run.place_of(failing));
        run.report(node, Wording::whole(words), std::slice::from_ref(failing)).map(drop)
    }
}

/// An element with attributes or children is not empty, as the expression may well be about them.
fn is_empty(item: &Item<'_>, tree: &Tree) -> bool {
    let is_content = |&attribute: &NodeId| tree.name(attribute).namespace().as_str() != XSI_NAMESPACE;
    let has_members = |node| tree.child_elements(node).chain(tree.attributes(node).filter(is_content)).next().is_some();
    item.text(tree).is_ok_and(|text| text.trim_ascii_start().is_empty()) && !item.as_node().is_some_and(has_members)
}

impl Conjunct {
    #[cold]
    fn explain<'a>(&self, run: &RuleRun<'_, 'a>, focus: &Item<'a>) -> Result<Message, OutOfReach> {
        let mut found = Vec::new();
        for (side, hand) in self.sides.iter().zip(["left", "right"]).filter(|(side, _)| !side.expression.is_constant())
        {
            let name = match side.text() {
                "." => "the value".to_owned(),
                text if text.len() <= NAMED_SIDE && !text.contains('\n') => text.to_owned(),
                _ => format!("the {hand} side"),
            };
            match values_of(side, run, focus) {
                Ok(values) => found.push(message!("{} is {}", name, values)),
                Err(EvalError::OutOfReach) => return Err(OutOfReach),
                Err(EvalError::Failure(_)) => {}
            }
        }
        let outcome = if found.is_empty() {
            message!(" to be true")
        } else {
            message!(", but {}", Message::joined(found, " and "))
        };
        Ok(message!("expected {}{}", one_line(self.test.text()), outcome))
    }
}

fn values_of<'a>(side: &Formula, run: &RuleRun<'_, 'a>, focus: &Item<'a>) -> Result<Message, EvalError> {
    let mut items = Vec::new();
    run.evaluator.evaluate(side, focus, &mut items)?;
    let shown = items.iter().take(SHOWN_VALUES).map(|item| run.evaluator.shown(item).map(|text| Message::value(&text)));
    let shown = Message::joined(shown.collect::<Result<Vec<_>, _>>()?, ", ");
    Ok(match items.len() {
        0 => message!("missing"),
        1 => shown,
        2..=SHOWN_VALUES => message!("({})", shown),
        count => message!("({} and {} more)", shown, count - SHOWN_VALUES),
    })
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::placed;

    const ORDER: &str = "<r><Total>10.00</Total><Line no='1'><Qty>2</Qty><Price>4.75</Price></Line>\
                         <Line no='0'><Qty>0</Qty><Price>1</Price></Line></r>";

    #[test]
    fn a_comparison_shows_both_sides_and_points_at_the_first_node_read() {
        assert_eq!(
            placed("assert: Total = sum(Line/(Qty * Price))", ORDER),
            [
                r#"/r/Total: expected Total = sum(Line/(Qty * Price)), but Total is "10.00" and sum(Line/(Qty * Price)) is "9.50""#
            ]
        );
        assert_eq!(placed("assert: Note = 'x'", ORDER), ["/r: expected Note = 'x', but Note is missing"]);
        assert_eq!(
            placed("assert: 5 < Line/Qty", ORDER),
            [r#"/r/Line[1]/Qty: expected 5 < Line/Qty, but Line/Qty is ("2", "0")"#]
        );
    }

    #[test]
    fn the_part_that_is_false_is_the_one_told() {
        assert_eq!(
            placed("assert: 'Total > 0 and Line[2]/Qty > 0'", ORDER),
            [r#"/r/Line[2]/Qty: expected Line[2]/Qty > 0, but Line[2]/Qty is "0""#]
        );
        assert_eq!(
            placed("assert: every $q in Line/Qty satisfies $q > 0", ORDER),
            ["/r/Line[2]/Qty: expected every $q in Line/Qty satisfies $q > 0 to be true"]
        );
    }

    #[test]
    fn with_a_field_it_runs_on_each_item_unless_it_names_the_field() {
        assert_eq!(
            placed("field: Line/Qty, assert: . > 0", ORDER),
            [r#"/r/Line[2]/Qty: expected . > 0, but the value is "0""#]
        );
        assert_eq!(
            placed("field: a, assert: '@no > 0'", "<r><a/><a no='0'/></r>"),
            [r#"/r/a[2]/@no: expected @no > 0, but @no is "0""#]
        );
        assert_eq!(placed("field: Total, assert: Total = 10", ORDER), [""; 0]);
        assert_eq!(
            placed("field: Total, assert: Total < 5, message: '{.} is much'", ORDER),
            ["/r/Total: 10.00 is much"]
        );
    }

    #[test]
    fn an_expression_that_fails_blames_the_node_that_it_could_not_use() {
        assert_eq!(
            placed("assert: a * b > 0, message: unused", "<r><a>1</a><b>n/a</b></r>"),
            [r#"/r/b: b is "n/a", which is not a number; it is needed for a * b > 0"#]
        );
    }
}
