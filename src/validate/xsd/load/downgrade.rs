//! What libxml2's copy of an XSD 1.1 has in place of all that XSD 1.0 lacks or forbids.
//!
//! libxml2 only looks for mistakes in that copy, and validates nothing by it. So the copy need not mean the same.

use std::borrow::Cow;

use super::conditions::standard_name;
use super::new_syntax::{is_new_attribute, is_new_element};
use super::syntax::Site;
use crate::model::XSI_NAMESPACE;

/// Each type with the one that stands in for it. XSD 1.0 limits where an ID may be, and libxml2 knows no entities.
const STAND_INS: [(&str, &str); 8] = [
    ("dateTimeStamp", "dateTime"),
    ("dayTimeDuration", "duration"),
    ("yearMonthDuration", "duration"),
    ("anyAtomicType", "anySimpleType"),
    ("error", "string"),
    ("ID", "NCName"),
    ("ENTITY", "NCName"),
    ("ENTITIES", "NMTOKENS"),
];

/// The tag, if it changes. The definitions in an `xs:override` are written apart from it.
pub(super) fn tag(site: Site<'_>) -> Option<&'static str> {
    match site.tag() {
        // libxml2 takes cubic time over a sequence of optional elements.
        "all" if site.parts().next().is_some() => Some("choice"),
        "all" => Some("sequence"),
        "override" => Some("include"),
        _ => None,
    }
}

pub(super) fn is_left_out(site: Site<'_>) -> bool {
    let is_of_xsi = |written: &str| {
        let prefix = written.split_once(':').map_or("", |(prefix, _)| prefix);
        site.namespace_of(prefix).is_some_and(|namespace| namespace.as_str() == XSI_NAMESPACE)
    };
    match site.tag() {
        "override" => false,
        // Without its namespace, it could be taken for another attribute of its name.
        "attribute" => {
            is_new_attribute(site, "targetNamespace") && site.text("targetNamespace").is_some()
                || site.token("ref").is_some_and(is_of_xsi)
        }
        "enumeration" | "minInclusive" | "maxInclusive" | "minExclusive" | "maxExclusive" => {
            site.text("value").is_some_and(is_new_value)
        }
        _ => is_new_element(site),
    }
}

/// Whether it may be `+INF` or lie in the year 0000, or before it, where the leap years have moved.
fn is_new_value(text: &str) -> bool {
    text.split_ascii_whitespace().any(|word| {
        word == "+INF"
            || word.trim_start_matches('-').starts_with("0000")
            || (word.starts_with('-') && word.contains("-02-29"))
    })
}

/// The value of an attribute in the copy, unless it is left out.
pub(super) fn attribute<'a>(site: Site<'a>, name: &str, value: &'a str) -> Option<Cow<'a, str>> {
    let words = || value.split_ascii_whitespace();
    let stand_in = |written: &str| {
        let found = STAND_INS.iter().find(|(new, _)| standard_name(site.node, written) == Some(new));
        found.map_or(written.to_owned(), |(new, old)| format!("{}{old}", &written[..written.len() - new.len()]))
    };
    match name {
        _ if is_new_attribute(site, name) => None,
        "default" | "fixed" if is_new_value(value) => None,
        "substitutionGroup" => words().next().map(Cow::Borrowed),
        "type" | "base" | "itemType" | "memberTypes" => {
            Some(words().map(stand_in).collect::<Vec<_>>().join(" ").into())
        }
        "final" if site.is("simpleType") => Some(value.replace("extension", "").into()),
        _ => Some(value.into()),
    }
}
