//! Tells whether a schema uses XSD 1.1, and what of it the chosen version leaves out.

use super::assembly::Assembly;
use super::conditions::{Exclusion, NEW_TYPES, exclusion, standard_name};
use super::new_syntax::{is_new_attribute, is_new_element};
use super::syntax::Site;
use crate::error::Error;
use crate::model::XsdVersion;
use crate::model::wording::counted;

/// Whether a schema that was gathered as XSD 1.0 has the syntax of 1.1, or `vc:` attributes that tell the two apart.
pub(super) fn uses_1_1(assembly: &Assembly<'_>) -> bool {
    let differs = |part: Site<'_>| part.is_excluded() != exclusion(part.node, XsdVersion::V1_1).is_some();
    assembly.sites().any(|site| site.written_parts().any(differs) || feature_at(site).is_some())
}

/// Whether a whole document of a schema that was gathered as XSD 1.0 says that it is not for that version.
pub(super) fn is_marked_1_1(assembly: &Assembly<'_>) -> bool {
    (0..assembly.parts.len()).any(|part| assembly.root(part).is_excluded())
}

/// Fails at the first use of XSD 1.1.
pub(super) fn ensure_1_0(assembly: &Assembly<'_>) -> Result<(), Error> {
    match assembly.sites().find_map(|site| Some((site, feature_at(site)?))) {
        Some((site, feature)) => Err(assembly
            .error_at(site, format!("{feature} is XSD 1.1, but xsd-version is 1.0; leave that out, or set it to 1.1"))),
        None => Ok(()),
    }
}

fn feature_at(site: Site<'_>) -> Option<String> {
    let tag = site.tag();
    let repeats = || site.token("maxOccurs").is_some_and(|most| !matches!(most, "0" | "1"));
    if is_new_element(site) {
        return Some(format!("xs:{tag}"));
    }
    if site.parent().is_some_and(|parent| parent.is("all")) && (repeats() || matches!(tag, "any" | "group")) {
        return Some(format!("{} xs:{tag} in xs:all", if repeats() { "a repeated" } else { "an" }));
    }
    site.node.attributes().filter(|attribute| attribute.namespace().is_none()).find_map(|attribute| {
        let mut words = attribute.value().split_ascii_whitespace();
        let is_new_type = |written: &&str| {
            NEW_TYPES.iter().any(|new| written.ends_with(new) && standard_name(site.node, written) == Some(new))
        };
        match attribute.name() {
            "type" | "base" | "itemType" | "memberTypes" => {
                words.find(is_new_type).map(|name| format!("the type {name}"))
            }
            "substitutionGroup" => words.nth(1).map(|_| "a substitutionGroup with several heads".to_owned()),
            name => is_new_attribute(site, name).then(|| format!("{name} on xs:{tag}")),
        }
    })
}

/// Notes on the parts of a schema that take no part in a check, although its author may expect them to.
pub(in crate::validate::xsd) fn left_out(assembly: &Assembly<'_>) -> Vec<String> {
    let (mut unsupported, mut idle) = (Vec::new(), Vec::new());
    for site in assembly.sites() {
        if site.is_excluded_document() {
            unsupported.push(site);
            continue;
        }
        let is_unsupported = |part: &Site<'_>| exclusion(part.node, part.version) == Some(Exclusion::Unsupported);
        unsupported.extend(site.written_parts().filter(is_unsupported));
        if assembly.overrides_nothing(site) {
            idle.push(site);
        }
    }
    let note = |sites: &[Site<'_>], reason: &str| {
        let (first, others) = sites.split_first()?;
        let file = assembly.parts[first.part].file;
        let line = file.xml.text_pos_at(first.node.range().start).row;
        let more = if others.is_empty() {
            String::new()
        } else {
            format!("; likewise {}", counted(others.len(), "other part"))
        };
        Some(format!("{}:{line}: xs:{} is left out, since {reason}{more}", file.path.display(), first.tag()))
    };
    let not_for_version = format!("its vc: attribute says that it is not for XSD {}", assembly.version);
    let notes = [note(&unsupported, &not_for_version), note(&idle, "the overridden XSD has no definition of its name")];
    notes.into_iter().flatten().collect()
}
