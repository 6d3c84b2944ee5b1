//! Runs the YAML rules on records and on the envelope. Each context node belongs to one of the two, so no rule runs twice.

use std::borrow::Cow;

use super::anchors::Anchors;
use super::contexts_above::ContextsAbove;
use super::formula::Evaluator;
use super::rule::{RuleState, TreeState};
use super::selector::Selected;
use super::totals::PlaceholderTotals;
use super::trial::{RuleViolation, Trial};
use super::{Matched, PartialAggregates, Rules};
use crate::model::{NodeId, OutOfReach, Tree, ValidationResults};
use crate::xpath::{Env, Expression, Focus, Item, Now};

/// What the records of a tree are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Division {
    /// What a rule without a context runs on.
    Records,
    /// Mere parts of a document that is one record. A rule without a context runs on the root element.
    Parts,
}

/// One worker's state.
pub(crate) struct Runner<'r> {
    pub(super) rules: &'r Rules,
    now: Now,
    key: Option<&'r Expression>,
    states: Vec<RuleState>,
    /// For each selector, its nodes in the part that is being checked.
    selected: Vec<Vec<Selected>>,
}

impl<'r> Runner<'r> {
    pub(crate) fn new(rules: &'r Rules, now: Now) -> Self {
        let key = rules.key.as_ref().map(|key| &key.value).or_else(|| Rules::default_key());
        let states = rules.rules.iter().map(|rule| rule.new_state()).collect();
        Self { rules, now, key, states, selected: vec![Vec::new(); rules.selectors.len()] }
    }

    /// Keep the result for all records of the tree. It remembers what they share, such as the value of `/a/b/@id`;
    /// with a new one for each record, a rule that reads the whole document takes quadratic time.
    pub(crate) fn on<'a>(&'a mut self, tree: &'a Tree) -> TreeRunner<'a> {
        self.on_divided(Division::Records, tree)
    }

    /// As [`Self::on`], for either division.
    pub(crate) fn on_divided<'a>(&'a mut self, division: Division, tree: &'a Tree) -> TreeRunner<'a> {
        self.rules.look_for_paths(&mut self.states, tree, self.now, division);
        self.with(Evaluator { env: self.rules.env(tree, self.now), placeholders: None, division })
    }

    fn with<'a>(&'a mut self, evaluator: Evaluator<'a>) -> TreeRunner<'a> {
        self.states.iter_mut().for_each(|state| state.of_tree = TreeState::default());
        TreeRunner {
            rules: self.rules,
            key: self.key,
            states: &mut self.states,
            selected: &mut self.selected,
            evaluator,
            anchors: Anchors::default(),
            above: ContextsAbove::default(),
            items: Vec::new(),
            spare: Vec::new(),
            broken: Vec::new(),
        }
    }

    /// Runs the rules whose context lies outside all records. Only keys go into `results`.
    ///
    /// The records that count are the inline ones and those of the placeholders, whose numbers are positions in `partials`.
    pub(crate) fn check_around(
        &mut self,
        division: Division,
        tree: &Tree,
        partials: &PartialAggregates,
        results: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.rules.look_for_paths(&mut self.states, tree, self.now, division);
        if self.rules.selectors.is_empty() && division == Division::Records {
            return Ok(Vec::new());
        }
        let placeholders = PlaceholderTotals::new(self.rules, tree, partials, division);
        let hook = |total, anchor| placeholders.partial(total, anchor);
        let mut runner = self.with(Evaluator {
            env: self.rules.env(tree, self.now).with_totals(&hook),
            placeholders: Some(&placeholders),
            division,
        });
        for (selector, selected) in runner.rules.selectors.iter().zip(runner.selected.iter_mut()) {
            selected.clear();
            selected.extend(selector.among(&runner.evaluator.env, outside_records(tree)));
        }
        runner.run_rules(None, results)?;
        Ok(runner.broken)
    }

    /// Which rules have met their context and their field so far.
    pub(crate) fn matched(&self) -> Matched {
        Matched::of(&self.states)
    }
}

impl Rules {
    fn env<'a>(&'a self, tree: &'a Tree, now: Now) -> Env<'a> {
        Env::new(tree, now).with_types(&self.value_types)
    }
}

/// The document node is no part of the envelope when the root element is the record.
pub(super) fn outside_records(tree: &Tree) -> impl Iterator<Item = NodeId> {
    let is_all_record = tree.root_element().is_some_and(|root| tree.record(root).is_some());
    let mut nodes = tree.subtree(NodeId::DOCUMENT).take(if is_all_record { 0 } else { usize::MAX });
    std::iter::from_fn(move || {
        loop {
            let node = nodes.next()?;
            if tree.record(node).is_none() {
                return Some(node);
            }
            if let Some(last_inside) = tree.subtree(node).size_hint().0.checked_sub(2) {
                nodes.nth(last_inside);
            }
        }
    })
}

/// A [`Runner`] at work on one tree.
pub(crate) struct TreeRunner<'a> {
    rules: &'a Rules,
    key: Option<&'a Expression>,
    states: &'a mut [RuleState],
    selected: &'a mut [Vec<Selected>],
    evaluator: Evaluator<'a>,
    anchors: Anchors,
    above: ContextsAbove,
    items: Vec<Item<'a>>,
    spare: Vec<Item<'a>>,
    broken: Vec<RuleViolation>,
}

impl<'a> TreeRunner<'a> {
    /// Runs every rule whose context is `record` or lies in it. Where no records are named, pass the root element.
    pub(crate) fn check_record(&mut self, record: NodeId, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let env = &self.evaluator.env;
        let (top, depth) = match env.tree.ancestors(record).count() {
            1 => (NodeId::DOCUMENT, 0),
            depth => (record, depth),
        };
        for (selector, selected) in self.rules.selectors.iter().zip(self.selected.iter_mut()) {
            selected.clear();
            selected.extend(selector.within(env, top, depth));
        }
        self.run_rules(Some(record), results)?;
        results.violations.extend(self.broken.drain(..).map(|broken| broken.violation));
        Ok(())
    }

    /// Appends the record's share of each total above it. A share that fails is a fault of the record.
    pub(crate) fn add_partials(
        &mut self,
        record: NodeId,
        partials: &mut PartialAggregates,
        results: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        self.anchors.add_partials(self.rules, &self.evaluator, record, partials, results)
    }

    /// What names the record in reports.
    pub(crate) fn key(&mut self, record: NodeId) -> Option<Cow<'a, str>> {
        let tree = self.evaluator.env.tree;
        self.items.clear();
        self.key?.evaluate(&self.evaluator.env, &Focus::node(record), &mut self.items).ok()?;
        let key = match self.items.as_slice() {
            &[Item::Node(node)] => Cow::Borrowed(tree.text(node).trim()),
            items => items.iter().filter_map(|item| item.text(tree).ok()).collect::<Vec<_>>().join(" ").into(),
        };
        (!key.trim().is_empty()).then_some(key)
    }

    fn run_rules(&mut self, record: Option<NodeId>, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let Self { rules, states, selected, evaluator, items, spare, broken, above, .. } = self;
        broken.clear();
        let (itself, part) = match (evaluator.division, record) {
            (Division::Records, _) => (record, None),
            (Division::Parts, None) => (evaluator.env.tree.root_element(), None),
            (Division::Parts, Some(_)) => (None, record),
        };
        part.into_iter().try_for_each(|part| above.move_to(part, rules, &evaluator.env))?;
        let mut trial = Trial { rules, index: 0, context: NodeId::DOCUMENT, record, evaluator, results, broken, spare };
        let itself = itself.map(|context| (context, None));
        for (index, (rule, state)) in rules.rules.iter().zip(states.iter_mut()).enumerate() {
            trial.index = index;
            if let Some(part) = part {
                above.of_rules[index]
                    .iter_mut()
                    .try_for_each(|above| rule.run_in_part(&mut trial, state, (above, part), items))?;
            }
            for (context, error) in rule.common.context.map_or(itself.as_slice(), |selector| &selected[selector]) {
                trial.enter(*context);
                match error.as_ref().zip(rule.common.context) {
                    Some((error, selector)) => trial.report_error(error.clone(), rules.selectors[selector].text())?,
                    None => rule.run(&mut trial, state, items)?,
                }
            }
            if let Some(refers_to) = &rule.refers_to {
                refers_to.note_targets(&mut trial, &selected[refers_to.targets])?;
            }
        }
        Ok(())
    }
}
