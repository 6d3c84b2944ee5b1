//! Tests through the module's own interface.

mod conformance;

use hashbrown::HashSet;

use super::{Schemas, Validator};
use crate::record::{Judgement, KeyRole, KeyUse, Name, Tree, Wording};

/// Each fault as `node: message`, then each key that the pipeline would refuse.
fn findings(tree: &Tree, judgement: &Judgement) -> Vec<String> {
    let mut findings: Vec<String> = judgement
        .faults
        .iter()
        .map(|fault| match &fault.wording {
            Wording::AboutValue(words) => format!("{} {words}", tree.name(fault.node)),
            Wording::Whole(words) => format!("{}: {words}", tree.name(fault.node)),
        })
        .collect();
    let slot = |key: &KeyUse| (key.scope, key.table, &judgement.key_text[key.value.clone()]);
    let (references, entries): (Vec<_>, Vec<_>) = judgement.keys.iter().partition(|key| key.role == KeyRole::Reference);
    let mut known = HashSet::new();
    let repeated = entries.into_iter().filter(|key| !known.insert(slot(key)) && key.role == KeyRole::Unique);
    findings.extend(repeated.map(|key| format!("{} repeats {}", tree.name(key.node), tree.text(key.node))));
    let dangling = references.into_iter().filter(|key| !known.contains(&slot(key)));
    findings.extend(dangling.map(|key| format!("{} dangles {}", tree.name(key.node), tree.text(key.node))));
    findings
}

/// The findings on a document that is judged as one subtree.
fn check_whole(schemas: &Schemas, tree: &Tree) -> Vec<String> {
    let root = tree.root_element().unwrap();
    let schema = match schemas.for_root(tree.name(root), &tree.declarations(root).collect::<Vec<Name>>(), None) {
        Ok(schema) => schema,
        Err(message) => return vec![message],
    };
    let mut judgement = Judgement::default();
    Validator::new(schema).check_subtree(tree, root, &mut judgement).unwrap();
    findings(tree, &judgement)
}
