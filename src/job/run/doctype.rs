//! Holds generated XML to the DTD of its DOCTYPE, which is the template's or that of the file that is appended to.

use std::path::PathBuf;
use std::sync::Arc;

use crate::engine::checks::Checks;
use crate::input::xml::real_path;
use crate::libxml::dtd::{Dtd, DtdViolation};
use crate::validate::dtd::DtdGrammar;

/// Adds a DTD that was read whole to the checks. `doctype` is the text that names it. The error is the first fault in
/// its declarations, which would make every document invalid.
pub(crate) fn add_own_dtd(checks: &mut Checks, doctype: &str, dtd: &Arc<Dtd>) -> Result<(), DtdViolation> {
    let entity_files = checks.entity_files.clone();
    // Many a DOCTYPE is there only for its entities.
    let is_wanted = checks.demands_dtd || !dtd.elements.is_empty() && !says_well_formed(checks);
    if is_wanted && !is_given_too(doctype, dtd, checks) {
        let grammar = DtdGrammar::of_document(Arc::clone(dtd));
        if let Some(violation) = grammar.violations.first() {
            return Err(violation.clone());
        }
        *checks = checks.with_own_dtd(Arc::new(grammar));
    }
    if let Some(with_entities) = checks.with_entities_of(dtd) {
        *checks = with_entities;
    }
    // The files that were read so far must still be kept from being overwritten.
    checks.entity_files = entity_files;
    Ok(())
}

/// Whether the flow has the setting `well-formed`, and does not merely lack a schema.
fn says_well_formed(checks: &Checks) -> bool {
    checks.is_well_formed_only() && !checks.follow_documents()
}

/// Whether the DOCTYPE only names a DTD that is also given as a schema, so that each fault would be reported twice.
fn is_given_too(doctype: &str, dtd: &Dtd, checks: &Checks) -> bool {
    let is_given = |own: &PathBuf| checks.grammars.files().any(|given| real_path(given) == real_path(own));
    !doctype.contains('[') && dtd.files.first().is_some_and(is_given)
}
