//! `required`: the field is there and is not blank. Each step of a path must lead on from each node before it.

use crate::input::table::is_blank;
use crate::model::message::message;
use crate::model::{NodeId, NodeKind, OutOfReach, Wording};
use crate::validate::rules::common::Field;
use crate::validate::rules::formula::Formula;
use crate::validate::rules::rule_run::RuleRun;
use crate::xpath::{DeadEnd, Item};

pub(in crate::validate::rules) struct Required {
    /// None for a field that is no path.
    steps: Option<Vec<Formula>>,
}

/// Caches the last result of each step from a node outside the context. With `../Header/Id`, every record would
/// otherwise search all of its siblings for the header. The cache is valid for one tree.
#[derive(Default)]
pub(in crate::validate::rules) struct StepsOutside(Vec<Option<(NodeId, Vec<NodeId>)>>);

impl StepsOutside {
    #[inline]
    fn take<'a>(
        &mut self,
        index: usize,
        step: &Formula,
        from: &Item<'a>,
        run: &mut RuleRun<'_, 'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<bool, OutOfReach> {
        let Some(node) = from.as_node().filter(|&node| !run.tree().contains(run.context, node)) else {
            return run.evaluate(step, from, out);
        };
        self.0.resize(self.0.len().max(index + 1), None);
        if let Some((_, found)) = self.0[index].as_ref().filter(|(last, _)| *last == node) {
            out.extend(found.iter().copied().map(Item::Node));
            return Ok(true);
        }
        let start = out.len();
        let is_evaluated = run.evaluate(step, from, out)?;
        self.0[index] = is_evaluated.then(|| (node, out[start..].iter().filter_map(Item::as_node).collect()));
        Ok(is_evaluated)
    }
}

impl Required {
    pub(in crate::validate::rules) fn new(field: &Field) -> Self {
        Self { steps: field.formula.expression.plain_steps().map(|steps| field.formula.parts(steps)) }
    }

    /// Puts the field's items into the empty `items`, and reports those that are missing or blank. False if the
    /// field's expression failed.
    pub(in crate::validate::rules) fn gather<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        field: &Field,
        outside: &mut StepsOutside,
        items: &mut Vec<Item<'a>>,
    ) -> Result<bool, OutOfReach> {
        let is_evaluated = match &self.steps {
            Some(steps) => follow(steps, run, field, outside, items)?,
            None => run.evaluate(&field.formula, &Item::Node(run.context), items)?,
        };
        if is_evaluated && self.steps.is_none() && items.is_empty() {
            report_nothing(run, field, "gives nothing")?;
        }
        report_blanks(run, field, items).map(|()| is_evaluated)
    }

    pub(in crate::validate::rules) fn goes_by_steps(&self) -> bool {
        self.steps.is_some()
    }

    /// As [`Self::gather`], where the steps have been followed already.
    pub(in crate::validate::rules) fn check_found<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        field: &Field,
        dead_ends: &[DeadEnd],
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let steps = self.steps.as_deref().unwrap_or_default();
        for &DeadEnd { node, steps_left } in dead_ends {
            report_missing(run, field, &Item::Node(node), &steps[steps.len().saturating_sub(steps_left)..])?;
        }
        report_blanks(run, field, items)
    }
}

#[inline]
fn report_blanks<'a>(run: &mut RuleRun<'_, 'a>, field: &Field, items: &[Item<'a>]) -> Result<(), OutOfReach> {
    for item in items {
        match item.as_node() {
            Some(node) if is_blank_node(run, node)? => {
                run.report(node, Wording::about_value("is required but blank".into()), std::slice::from_ref(item))?;
            }
            None if item.text(run.tree()).is_ok_and(|text| is_blank(&text)) => report_nothing(run, field, "is blank")?,
            _ => {}
        }
    }
    Ok(())
}

fn follow<'a>(
    steps: &[Formula],
    run: &mut RuleRun<'_, 'a>,
    field: &Field,
    outside: &mut StepsOutside,
    items: &mut Vec<Item<'a>>,
) -> Result<bool, OutOfReach> {
    let mut is_evaluated = true;
    items.push(Item::Node(run.context));
    for (index, step) in steps.iter().enumerate() {
        let parents = items.len();
        for position in 0..parents {
            let (parent, found) = (items[position].clone(), items.len());
            if !outside.take(index, step, &parent, run, items)? {
                is_evaluated = false;
            } else if items.len() == found {
                report_missing(run, field, &parent, &steps[index..])?;
            }
        }
        items.drain(..parents);
        if parents > 1 && !items.is_sorted_by(|a, b| a.as_node() < b.as_node()) {
            items.sort_by_key(Item::as_node);
            items.dedup_by_key(|item| item.as_node());
        }
    }
    Ok(is_evaluated)
}

/// An element that holds other elements is not blank, whatever they hold.
#[inline]
fn is_blank_node(run: &RuleRun<'_, '_>, node: NodeId) -> Result<bool, OutOfReach> {
    let tree = run.tree();
    let holds_elements = |child| tree.kind(child) == NodeKind::Element || !tree.placeholder_records(child).is_empty();
    let is_blank = is_blank(tree.text(node)) && !tree.children(node).any(holds_elements);
    if is_blank && tree.has_placeholders(node) { Err(OutOfReach) } else { Ok(is_blank) }
}

/// There is no item, so in a message `.` is empty, and a path starts from the context.
fn foci<'a>(run: &RuleRun<'_, 'a>) -> [Item<'a>; 2] {
    [Item::from(""), Item::Node(run.context)]
}

#[cold]
fn report_missing<'a>(
    run: &mut RuleRun<'_, 'a>,
    field: &Field,
    parent: &Item<'a>,
    rest: &[Formula],
) -> Result<(), OutOfReach> {
    let Some(parent) = parent.as_node().filter(|&parent| parent != NodeId::DOCUMENT) else {
        return report_nothing(run, field, "gives nothing");
    };
    let reported = run.report(parent, Wording::about_value(message!("is required but missing")), &foci(run))?;
    reported.violation.missing = Some(rest.iter().map(Formula::text).collect::<Vec<_>>().join("/"));
    Ok(())
}

#[cold]
fn report_nothing(run: &mut RuleRun<'_, '_>, field: &Field, outcome: &str) -> Result<(), OutOfReach> {
    let wording = Wording::whole(message!("{} is required but {}", field.formula.text(), outcome));
    let node = run.place_of(&Item::from(""));
    run.report(node, wording, &foci(run)).map(drop)
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{placed, violations};

    #[test]
    fn every_line_needs_the_field_and_there_must_be_a_line() {
        let rule = "field: Line/Item/Sku, required: true";
        assert_eq!(
            placed(
                rule,
                "<r><Line/><Line><Item><Sku>A</Sku></Item></Line><Line><Item><Sku a='1'> </Sku></Item></Line></r>"
            ),
            ["/r/Line[1]: Item/Sku is required but missing", "/r/Line[3]/Item/Sku: Sku is required but blank"]
        );
        assert_eq!(placed(rule, "<r/>"), ["/r: Line/Item/Sku is required but missing"]);
        assert_eq!(
            placed("field: //Line/@no, required: true", "<r><Line no='1'/><Line/></r>"),
            ["/r/Line[2]: @no is required but missing"]
        );
    }

    #[test]
    fn a_field_above_the_record_is_required_for_each_record() {
        let rules = "record: o\nrules: [{field: ../h/id, required: true}]";
        let xml = "<r><g><h><id>1</id></h><o/><o/></g><g><h/><o/><o/></g></r>";
        assert_eq!(violations(rules, xml), ["id is required but missing"; 2]);
    }

    #[test]
    fn a_container_is_there_when_it_holds_an_element() {
        assert_eq!(
            placed("field: a, required: true", "<r><a><b c='1'/></a><a/></r>"),
            ["/r/a[2]: a is required but blank"]
        );
    }

    #[test]
    fn any_other_expression_must_give_something() {
        assert_eq!(placed("field: a | b, required: true", "<r><b>1</b></r>"), [""; 0]);
        assert_eq!(placed("field: a | b, required: true", "<r/>"), ["/r: a | b is required but gives nothing"]);
        assert_eq!(
            placed("field: string(a), required: true", "<r><a/></r>"),
            ["/r/a: string(a) is required but is blank"]
        );
    }

    #[test]
    fn the_message_of_a_missing_field_has_no_value_but_may_read_the_context() {
        assert_eq!(placed("field: a, required: true, message: 'bad: {.}!'", "<r>text</r>"), ["/r: bad: !"]);
        assert_eq!(placed("field: a, required: true, message: '{@id} lacks a'", "<r id='7'/>"), ["/r: 7 lacks a"]);
    }
}
