//! Runs rules on small documents, as the pipeline does, for the tests of this module.

use std::path::PathBuf;

use super::RulesSettings;
use super::{Division, PartialAggregates, RuleViolation, Rules, Runner};
use crate::error::Error;
use crate::model::{NodeId, NodeKind, Tree, ValidationResults, Violation, Wording};
use crate::validate::RecordValidator;
use crate::validate::schematron::SchematronValidator;
use crate::xpath::{Env, Now};

pub(in crate::validate) fn load(yaml: &str) -> Result<Rules, Error> {
    Rules::compile(
        &[(PathBuf::from("r.yaml"), yaml.to_owned())],
        &[("limit".to_owned(), "5".to_owned())],
        Default::default(),
    )
}

/// The message of the mistake in one rule.
pub(in crate::validate) fn mistake(rule: &str) -> String {
    match load(&format!("rules:\n- {{{rule}}}")) {
        Err(Error::Rules(mistake)) if mistake.line == Some(2) => mistake.message,
        other => panic!("expected a mistake on line 2, found {:?}", other.err()),
    }
}

/// A whole document with its records and their ancestors marked.
pub(in crate::validate) fn with_records(rules: &Rules, xml: &str) -> (Tree, Vec<NodeId>) {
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

impl Rules {
    /// One validator for all `.sch` files, whatever documents they are for.
    pub(in crate::validate) fn schematron_validator(&self, now: Now) -> SchematronValidator<'_> {
        SchematronValidator::new(&self.schematrons, self.rules.len(), now)
    }

    /// With no parameters, catalogs or severities.
    pub(in crate::validate) fn of_files(files: &[PathBuf], phase: Option<&str>) -> Result<Self, Error> {
        let (resolver, severities, stylesheets) = &Default::default();
        Self::load(
            files,
            &RulesSettings { params: &[], phase, own_phases: &Default::default(), resolver, severities, stylesheets },
        )
    }
}

/// All violations and keys of a whole document.
pub(in crate::validate) fn validate(runner: &mut Runner<'_>, tree: &Tree, records: &[NodeId]) -> ValidationResults {
    let schematron = runner.rules.schematron_validator(Now::default());
    let (mut results, mut on_tree, mut of_schematron) =
        (ValidationResults::default(), runner.on(tree), schematron.on(tree, Division::Records));
    for &record in records {
        on_tree.check_record(record, &mut results).unwrap();
        if let Some(of_schematron) = &mut of_schematron {
            of_schematron.validate(record, &mut results).unwrap();
        }
    }
    let mut violations =
        runner.check_envelope(Division::Records, tree, &PartialAggregates::default(), &mut results).unwrap();
    violations.extend(schematron.check_envelope(tree, Division::Records).unwrap());
    results.violations.extend(violations.into_iter().map(|RuleViolation { violation, .. }| violation));
    results
}

fn validated(rules: &Rules, xml: &str) -> (Tree, ValidationResults) {
    let (tree, records) = with_records(rules, xml);
    let results = validate(&mut Runner::new(rules, Now::default()), &tree, &records);
    (tree, results)
}

pub(in crate::validate) fn words(tree: &Tree, violation: &Violation) -> String {
    let Wording { message, follows_name } = &violation.wording;
    let name = || violation.missing.as_deref().unwrap_or(tree.name(violation.node).qualified());
    if *follows_name { format!("{} {}", name(), message.text()) } else { message.text().to_owned() }
}

pub(in crate::validate) fn path(tree: &Tree, node: NodeId) -> String {
    let Some(parent) = tree.parent(node) else { return "/".to_owned() };
    let namesakes: Vec<NodeId> =
        tree.members(parent).filter(|&namesake| tree.name(namesake) == tree.name(node)).collect();
    let position = namesakes.iter().position(|&namesake| namesake == node).filter(|_| namesakes.len() > 1);
    let position = position.map(|index| format!("[{}]", index + 1)).unwrap_or_default();
    let at = if tree.kind(node) == NodeKind::Attribute { "@" } else { "" };
    format!("{}/{at}{}{position}", path(tree, parent).trim_end_matches('/'), tree.name(node))
}

pub(in crate::validate) fn messages_of(rules: &Rules, xml: &str) -> Vec<String> {
    let (tree, results) = validated(rules, xml);
    results.violations.iter().map(|violation| words(&tree, violation)).collect()
}

pub(in crate::validate) fn violations(yaml: &str, xml: &str) -> Vec<String> {
    messages_of(&load(yaml).unwrap(), xml)
}

/// The violations of one rule, each after the path of its node.
pub(in crate::validate) fn placed(rule: &str, xml: &str) -> Vec<String> {
    let (tree, results) = validated(&load(&format!("rules: [{{{rule}}}]")).unwrap(), xml);
    results
        .violations
        .iter()
        .map(|violation| format!("{}: {}", path(&tree, violation.node), words(&tree, violation)))
        .collect()
}

/// The violations of a check on elements named `v`.
pub(in crate::validate) fn on_values(check: &str, values: &[&str]) -> Vec<String> {
    let elements: String = values.iter().map(|value| format!("<v>{value}</v>")).collect();
    violations(&format!("rules: [{{field: v, {check}}}]"), &format!("<r>{elements}</r>"))
}

/// Each key as its role, its value and its scope.
pub(in crate::validate) fn keys(yaml: &str, xml: &str) -> Vec<String> {
    let (tree, ValidationResults { keys, key_text, .. }) = validated(&load(yaml).unwrap(), xml);
    keys.iter()
        .map(|key| format!("{:?} {} in {}", key.role, &key_text[key.value.clone()], path(&tree, key.scope)))
        .collect()
}
