//! Runs rules on small documents, as the pipeline does, for the tests of this module.

use std::path::PathBuf;

use super::{PartialAggregates, RuleViolation, Rules, Runner};
use crate::error::Error;
use crate::model::{NodeId, NodeKind, Tree, ValidationResults, Violation, Wording};
use crate::xpath::{Env, Now};

pub(super) fn load(yaml: &str) -> Result<Rules, Error> {
    Rules::compile(&[(PathBuf::from("r.yaml"), yaml.to_owned())], &[("limit".to_owned(), "5".to_owned())])
}

/// The message of the mistake in one rule.
pub(super) fn mistake(rule: &str) -> String {
    match load(&format!("rules:\n- {{{rule}}}")) {
        Err(Error::Rules(mistake)) if mistake.line == Some(2) => mistake.message,
        other => panic!("expected a mistake on line 2, found {:?}", other.err()),
    }
}

/// A whole document with its records and their ancestors marked.
pub(super) fn with_records(rules: &Rules, xml: &str) -> (Tree, Vec<NodeId>) {
    let mut tree = Tree::parse(xml);
    let env = Env::new(&tree, Now::default());
    let records: Vec<NodeId> = match rules.record() {
        Some(record) => {
            tree.subtree(NodeId::DOCUMENT).filter(|&node| record.value.matches(&env, node).unwrap()).collect()
        }
        None => tree.root_element().into_iter().collect(),
    };
    for (number, &record) in (0..).zip(&records) {
        tree.mark_record(record, number);
        for stub in tree.ancestors(record).collect::<Vec<_>>() {
            tree.mark_stub(stub, stub.index() as u32);
        }
    }
    (tree, records)
}

/// All faults and keys of a whole document.
pub(super) fn validate(runner: &mut Runner<'_>, tree: &Tree, records: &[NodeId]) -> ValidationResults {
    let schematron = super::SchematronRunner::new(runner.rules, Now::default());
    let (mut results, mut on_tree, mut of_schematron) =
        (ValidationResults::default(), runner.on(tree), schematron.on(tree));
    for &record in records {
        on_tree.check_record(record, &mut results).unwrap();
        if let Some(of_schematron) = &mut of_schematron {
            of_schematron.check_record(record, &mut results).unwrap();
        }
    }
    let mut broken = runner
        .check_around(crate::validate::rules::Division::Records, tree, &PartialAggregates::default(), &mut results)
        .unwrap();
    broken.extend(schematron.check_envelope(tree).unwrap());
    results.violations.extend(broken.into_iter().map(|RuleViolation { violation, .. }| violation));
    results
}

fn validated(rules: &Rules, xml: &str) -> (Tree, ValidationResults) {
    let (tree, records) = with_records(rules, xml);
    let results = validate(&mut Runner::new(rules, Now::default()), &tree, &records);
    (tree, results)
}

pub(super) fn words(tree: &Tree, violation: &Violation) -> String {
    let Wording { message, follows_name } = &violation.wording;
    let name = || violation.missing.as_deref().unwrap_or(tree.name(violation.node).qualified());
    if *follows_name { format!("{} {}", name(), message.text()) } else { message.text().to_owned() }
}

pub(super) fn path(tree: &Tree, node: NodeId) -> String {
    let Some(parent) = tree.parent(node) else { return "/".to_owned() };
    let twins: Vec<NodeId> = tree.members(parent).filter(|&twin| tree.name(twin) == tree.name(node)).collect();
    let position = twins.iter().position(|&twin| twin == node).filter(|_| twins.len() > 1);
    let position = position.map(|index| format!("[{}]", index + 1)).unwrap_or_default();
    let at = if tree.kind(node) == NodeKind::Attribute { "@" } else { "" };
    format!("{}/{at}{}{position}", path(tree, parent).trim_end_matches('/'), tree.name(node))
}

pub(super) fn faults_of(rules: &Rules, xml: &str) -> Vec<String> {
    let (tree, results) = validated(rules, xml);
    results.violations.iter().map(|violation| words(&tree, violation)).collect()
}

pub(super) fn violations(yaml: &str, xml: &str) -> Vec<String> {
    faults_of(&load(yaml).unwrap(), xml)
}

/// The faults of one rule, each after the path of its node.
pub(super) fn placed(rule: &str, xml: &str) -> Vec<String> {
    let (tree, results) = validated(&load(&format!("rules: [{{{rule}}}]")).unwrap(), xml);
    results
        .violations
        .iter()
        .map(|violation| format!("{}: {}", path(&tree, violation.node), words(&tree, violation)))
        .collect()
}

/// The faults of a check on elements named `v`.
pub(super) fn on_values(check: &str, values: &[&str]) -> Vec<String> {
    let elements: String = values.iter().map(|value| format!("<v>{value}</v>")).collect();
    violations(&format!("rules: [{{field: v, {check}}}]"), &format!("<r>{elements}</r>"))
}

/// Each key as its role, its value and its scope.
pub(super) fn keys(yaml: &str, xml: &str) -> Vec<String> {
    let (tree, ValidationResults { keys, key_text, .. }) = validated(&load(yaml).unwrap(), xml);
    keys.iter()
        .map(|key| format!("{:?} {} in {}", key.role, &key_text[key.value.clone()], path(&tree, key.scope)))
        .collect()
}
