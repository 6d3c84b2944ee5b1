//! Runs rules on small documents, as the pipeline does, for the tests of this module.

use std::path::PathBuf;

use super::{Broken, Rules, Runner, Shares};
use crate::error::Error;
use crate::model::{Fault, Judgement, NodeId, NodeKind, Tree, Wording};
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
        for shell in tree.ancestors(record).collect::<Vec<_>>() {
            tree.mark_shell(shell, shell.index() as u32);
        }
    }
    (tree, records)
}

/// All faults and keys of a whole document.
pub(super) fn judge(runner: &mut Runner<'_>, tree: &Tree, records: &[NodeId]) -> Judgement {
    let schematron = super::SchematronRunner::new(runner.rules, Now::default());
    let (mut judgement, mut on_tree, mut of_schematron) = (Judgement::default(), runner.on(tree), schematron.on(tree));
    for &record in records {
        on_tree.check_record(record, &mut judgement).unwrap();
        if let Some(of_schematron) = &mut of_schematron {
            of_schematron.check_record(record, &mut judgement).unwrap();
        }
    }
    let mut broken = runner
        .check_around(crate::validate::rules::Division::Records, tree, &Shares::default(), &mut judgement)
        .unwrap();
    broken.extend(schematron.check_envelope(tree).unwrap());
    judgement.faults.extend(broken.into_iter().map(|Broken { fault, .. }| fault));
    judgement
}

fn judged(rules: &Rules, xml: &str) -> (Tree, Judgement) {
    let (tree, records) = with_records(rules, xml);
    let judgement = judge(&mut Runner::new(rules, Now::default()), &tree, &records);
    (tree, judgement)
}

pub(super) fn words(tree: &Tree, fault: &Fault) -> String {
    let Wording { message, follows_name } = &fault.wording;
    let name = || fault.missing.as_deref().unwrap_or(tree.name(fault.node).qualified());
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
    let (tree, judgement) = judged(rules, xml);
    judgement.faults.iter().map(|fault| words(&tree, fault)).collect()
}

pub(super) fn faults(yaml: &str, xml: &str) -> Vec<String> {
    faults_of(&load(yaml).unwrap(), xml)
}

/// The faults of one rule, each after the path of its node.
pub(super) fn placed(rule: &str, xml: &str) -> Vec<String> {
    let (tree, judgement) = judged(&load(&format!("rules: [{{{rule}}}]")).unwrap(), xml);
    judgement.faults.iter().map(|fault| format!("{}: {}", path(&tree, fault.node), words(&tree, fault))).collect()
}

/// The faults of a check on elements named `v`.
pub(super) fn on_values(check: &str, values: &[&str]) -> Vec<String> {
    let elements: String = values.iter().map(|value| format!("<v>{value}</v>")).collect();
    faults(&format!("rules: [{{field: v, {check}}}]"), &format!("<r>{elements}</r>"))
}

/// Each key as its role, its value and its scope.
pub(super) fn keys(yaml: &str, xml: &str) -> Vec<String> {
    let (tree, Judgement { keys, key_text, .. }) = judged(&load(yaml).unwrap(), xml);
    keys.iter()
        .map(|key| format!("{:?} {} in {}", key.role, &key_text[key.value.clone()], path(&tree, key.scope)))
        .collect()
}
