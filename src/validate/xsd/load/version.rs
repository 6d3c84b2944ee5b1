//! Names what belongs to XSD 1.1, in the error about a schema that does not load.

use super::assembly::Assembly;
use super::conditions::standard_name;
use super::syntax::Site;
use crate::error::Error;

const NEW_ELEMENTS: [&str; 7] =
    ["assert", "assertion", "alternative", "openContent", "defaultOpenContent", "override", "explicitTimezone"];
const NEW_ATTRIBUTES: [&str; 6] =
    ["notNamespace", "notQName", "defaultAttributes", "defaultAttributesApply", "xpathDefaultNamespace", "inheritable"];
const NEW_TYPES: [&str; 5] = ["dateTimeStamp", "dayTimeDuration", "yearMonthDuration", "anyAtomicType", "error"];

/// The error for the first use of XSD 1.1, if there is one.
pub(super) fn newer_feature(assembly: &Assembly<'_>) -> Option<Error> {
    let mut pending: Vec<Site<'_>> = (0..assembly.parts.len()).rev().map(|part| assembly.root(part)).collect();
    while let Some(site) = pending.pop() {
        if let Some(feature) = feature_at(site) {
            let message = format!(
                "{feature} is XSD 1.1, and only XSD 1.0 can be checked; use the publisher's XSD 1.0 edition, \
                 or take it out of a copy and write its condition as a rule for --rules"
            );
            return Some(assembly.error_at(site, message));
        }
        let known = pending.len();
        pending.extend(site.parts());
        pending[known..].reverse();
    }
    None
}

fn feature_at(site: Site<'_>) -> Option<String> {
    let (tag, is_in_all) = (site.tag(), site.parent().is_some_and(|parent| parent.is("all")));
    let repeats = site.token("maxOccurs").is_some_and(|most| !matches!(most, "0" | "1"));
    let types = ["type", "base", "itemType", "memberTypes"].into_iter().filter_map(|name| site.text(name));
    let mut types = types.flat_map(str::split_ascii_whitespace).filter_map(|written| standard_name(site.node, written));
    if NEW_ELEMENTS.contains(&tag) {
        Some(format!("xs:{tag}"))
    } else if is_in_all && (repeats || matches!(tag, "any" | "group")) {
        Some(format!("{} xs:{tag} in xs:all", if repeats { "a repeated" } else { "an" }))
    } else if let Some(name) = types.find(|name| NEW_TYPES.contains(name)) {
        Some(format!("the type xs:{name}"))
    } else {
        let new_here = if site.is_identity_constraint() { "ref" } else { "targetNamespace" };
        let mut new = NEW_ATTRIBUTES.into_iter().chain((tag != "schema").then_some(new_here));
        new.find(|name| site.text(name).is_some()).map(|name| format!("{name} on xs:{tag}"))
    }
}
