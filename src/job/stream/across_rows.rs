//! Finds the parts of a flow that look at several rows, and so give another result if each row is a message of its own.
//!
//! When in doubt, a part is listed. A caller can respond by sending related rows together, but has no way to notice a
//! wrong verdict.

use crate::engine::checks::Checks;
use crate::generate::{MultiRowElement, MultiRowReason, RowUse};
use crate::job::run::RunPlan;
use crate::model::{Tree, ValidationResults};
use crate::validate::xsd::Validator;

/// Describes each such part in a few words. `rows` says how the plan's template uses the rows of the messages.
pub(super) fn across_rows(plan: &RunPlan, rows: &RowUse<'_>) -> Vec<String> {
    let rules = &plan.checks.rules;
    // The keys of rules span all documents of a run. All other checks end with the document.
    let mut parts: Vec<String> = rules.constraints().iter().map(|constraint| rule_named(&constraint.rule)).collect();
    if !rows.has_document_per_row() {
        parts.extend(rules.spanning_records(&rows.names_around_rows(), &rows.names_in_rows()).map(rule_named));
        if rules.has_schematron() {
            parts.push("Schematron".to_owned());
        }
        if has_keys(&plan.checks, &rows.example()) {
            parts.push("the keys or IDs of the XSD".to_owned());
        }
        if !plan.checks.grammars.constraints().is_empty() {
            parts.push("the IDs of the schema".to_owned());
        }
        if plan.split.is_some() {
            parts.push("split".to_owned());
        }
    }
    parts.extend(rows.multi_row_elements().map(describe));
    let mut seen = hashbrown::HashSet::new();
    parts.retain(|part| seen.insert(part.clone()));
    parts
}

fn rule_named(id: &str) -> String {
    format!("the rule {id}")
}

fn describe(MultiRowElement { local_name, reason }: MultiRowElement) -> String {
    match reason {
        MultiRowReason::GroupsRows => format!("g:group-by on {local_name}"),
        MultiRowReason::ReadsAllRows => format!("what is read from all rows for {local_name}"),
        MultiRowReason::Filter => format!("the filter of the loop on {local_name}"),
        MultiRowReason::Position => format!("position() or last() in {local_name}"),
    }
}

/// Whether the XSD has identity constraints, or treats a node of `example` as an ID or a reference to one.
fn has_keys(checks: &Checks, example: &Tree) -> bool {
    let (Ok(Some(schema)), Some(root)) = (checks.schema_of(example), example.root_element()) else { return false };
    let mut results = ValidationResults::default();
    // The last constraint is that of IDs, which every schema has.
    schema.constraints().len() > 1
        || Validator::new(schema).check_subtree(example, root, &mut results).is_err()
        || !results.keys.is_empty()
}
