//! Runs the YAML rules on records and on the envelope. Each context node belongs to one of the two, so no rule runs twice.

use std::borrow::Cow;

use super::formula::Evaluator;
use super::outer_contexts::OuterContexts;
use super::rule::{RuleState, TreeState};
use super::rule_run::RuleRun;
use super::selector::Selected;
use super::total_contexts::TotalContexts;
use super::totals::PlaceholderTotals;
use super::{Matched, PartialAggregates, RuleViolation, Rules};
use crate::model::{NodeId, OutOfReach, Tree, ValidationResults};
use crate::validate::division::{Division, outside_records};
use crate::validate::{RecordValidator, Subject, Validator};
use crate::xpath::{Env, Expression, Focus, Item, Now};

/// One worker's state.
pub(crate) struct Runner<'r> {
    pub(super) rules: &'r Rules,
    now: Now,
    key: Option<&'r Expression>,
    states: Vec<RuleState>,
    /// For each selector, the nodes that it matches in the record or envelope that is being checked.
    selected: Vec<Vec<Selected>>,
}

impl<'r> Runner<'r> {
    pub(crate) fn new(rules: &'r Rules, now: Now) -> Self {
        let key = rules.key.as_ref().map(|key| &key.value).or_else(|| Rules::default_key());
        let states = rules.rules.iter().map(|rule| rule.new_state()).collect();
        Self { rules, now, key, states, selected: vec![Vec::new(); rules.selectors.len()] }
    }

    /// Starts on a tree. Use the result for all of its records, because it caches values such as that of `/a/b/@id`.
    /// With a new one for each record, a rule that reads the whole document takes quadratic time.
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
            total_contexts: TotalContexts::default(),
            outer: OuterContexts::default(),
            items: Vec::new(),
            scratch: Vec::new(),
            violations: Vec::new(),
        }
    }

    /// Runs the rules whose context lies outside all records. Only keys go into `results`.
    ///
    /// The records that count are the inline ones and those of the placeholders, whose numbers are positions in `partials`.
    pub(crate) fn check_envelope(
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
        Ok(runner.violations)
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

/// A [`Runner`] at work on one tree.
pub(crate) struct TreeRunner<'a> {
    rules: &'a Rules,
    key: Option<&'a Expression>,
    states: &'a mut [RuleState],
    selected: &'a mut [Vec<Selected>],
    evaluator: Evaluator<'a>,
    total_contexts: TotalContexts,
    outer: OuterContexts,
    items: Vec<Item<'a>>,
    scratch: Vec<Item<'a>>,
    violations: Vec<RuleViolation>,
}

impl<'a> TreeRunner<'a> {
    /// Runs every rule whose context is `record` or lies in it. Where no records are named, pass the root element.
    pub(crate) fn check_record(&mut self, record: NodeId, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let env = &self.evaluator.env;
        let top = if env.tree.parent(record) == Some(NodeId::DOCUMENT) { NodeId::DOCUMENT } else { record };
        for (selector, selected) in self.rules.selectors.iter().zip(self.selected.iter_mut()) {
            selected.clear();
            selected.extend(selector.within(env, top));
        }
        self.run_rules(Some(record), results)?;
        results.violations.extend(self.violations.drain(..).map(|reported| reported.violation));
        Ok(())
    }

    /// Appends the record's partial aggregate of each total above it. A partial aggregate that fails is a violation of
    /// the record.
    pub(crate) fn add_partials(
        &mut self,
        record: NodeId,
        partials: &mut PartialAggregates,
        results: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        self.total_contexts.add_partials(self.rules, &self.evaluator, record, partials, results)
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
        let Self { rules, states, selected, evaluator, items, scratch, violations, outer, .. } = self;
        violations.clear();
        let (itself, repeat) = match (evaluator.division, record) {
            (Division::Records, _) => (record, None),
            (Division::Repeats, None) => (evaluator.env.tree.root_element(), None),
            (Division::Repeats, Some(_)) => (None, record),
        };
        if let Some(repeat) = repeat {
            outer.move_to(repeat, rules, &evaluator.env)?;
        }
        let mut run =
            RuleRun { rules, index: 0, context: NodeId::DOCUMENT, record, evaluator, results, violations, scratch };
        let itself = itself.map(|context| (context, None));
        for (index, (rule, state)) in rules.rules.iter().zip(states.iter_mut()).enumerate() {
            run.index = index;
            if let Some(repeat) = repeat {
                outer.of_rules[index]
                    .iter_mut()
                    .try_for_each(|outer| rule.run_in_repeat(&mut run, state, outer, repeat, items))?;
            }
            for (context, error) in rule.common.context.map_or(itself.as_slice(), |selector| &selected[selector]) {
                run.enter(*context);
                match error.as_ref().zip(rule.common.context) {
                    Some((error, selector)) => run.report_error(error.clone(), rules.selectors[selector].text())?,
                    None => rule.run(&mut run, state, items)?,
                }
            }
            if let Some(refers_to) = &rule.refers_to {
                refers_to.add_targets(&mut run, &selected[refers_to.targets])?;
            }
        }
        Ok(())
    }
}

/// The YAML rules also add up totals and name records, so they take part even when there is no rule.
impl<'p> Validator<'p> for Runner<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        Some(Box::new(self.on_divided(subject.division, subject.tree)))
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        partials: &PartialAggregates,
        keys: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.check_envelope(subject.division, subject.tree, partials, keys)
    }

    fn add_matched(&self, all: &mut Matched) {
        all.merge(&self.matched());
    }
}

impl<'t> RecordValidator<'t> for TreeRunner<'t> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.check_record(record, out)
    }

    fn add_partials(
        &mut self,
        record: NodeId,
        partials: &mut PartialAggregates,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        TreeRunner::add_partials(self, record, partials, out)
    }

    fn name_of(&mut self, record: NodeId) -> Option<Cow<'t, str>> {
        self.key(record)
    }
}
