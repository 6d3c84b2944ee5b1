//! Reads the `vc:` attributes, with which a schema marks what is only for some versions of XSD.

use roxmltree::Node;

use crate::model::XsdVersion;
use crate::validate::datatypes::builtin_names;

pub(crate) const XSD_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";
const VERSIONING_NAMESPACE: &str = "http://www.w3.org/2007/XMLSchema-versioning";
const FACETS: &str = "length minLength maxLength pattern enumeration whiteSpace minInclusive maxInclusive \
    minExclusive maxExclusive totalDigits fractionDigits";
pub(super) const NEW_TYPES: [&str; 5] =
    ["dateTimeStamp", "dayTimeDuration", "yearMonthDuration", "anyAtomicType", "error"];
const NEW_FACETS: [&str; 2] = ["assertion", "explicitTimezone"];

/// The local part of a name in the XSD namespace.
pub(super) fn standard_name<'a>(node: Node<'_, '_>, written: &'a str) -> Option<&'a str> {
    let (prefix, local) = written.split_once(':').map_or((None, written), |(prefix, local)| (Some(prefix), local));
    (node.lookup_namespace_uri(prefix) == Some(XSD_NAMESPACE)).then_some(local)
}

/// Why the author wants an element left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exclusion {
    /// It is meant for processors that can do less.
    Fallback,
    /// It needs a later version, or a type or a facet that this version lacks.
    Unsupported,
}

/// None unless the author has told a processor of this version to pass over the element.
pub(super) fn exclusion(node: Node<'_, '_>, version: XsdVersion) -> Option<Exclusion> {
    let conditions = node.attributes().filter(|attribute| attribute.namespace() == Some(VERSIONING_NAMESPACE));
    let own = if version.is_1_1() { 1.1 } else { 1.0 };
    let is_type = |name: &str| {
        name == "anyType"
            || builtin_names().any(|known| name == known)
            || (version.is_1_1() && NEW_TYPES.contains(&name))
    };
    let is_facet =
        |name: &str| FACETS.split(' ').any(|known| name == known) || (version.is_1_1() && NEW_FACETS.contains(&name));
    let exclusions = conditions.filter_map(|condition| {
        let limit = condition.value().trim().parse::<f64>();
        let all_are = |is_known: &dyn Fn(&str) -> bool| {
            condition.value().split_ascii_whitespace().all(|written| standard_name(node, written).is_some_and(is_known))
        };
        match condition.name() {
            "minVersion" if limit.as_ref().is_ok_and(|&least| least > own) => Some(Exclusion::Unsupported),
            "typeAvailable" if !all_are(&is_type) => Some(Exclusion::Unsupported),
            "facetAvailable" if !all_are(&is_facet) => Some(Exclusion::Unsupported),
            "maxVersion" if limit.is_ok_and(|first_excluded| first_excluded <= own) => Some(Exclusion::Fallback),
            "typeUnavailable" if all_are(&is_type) => Some(Exclusion::Fallback),
            "facetUnavailable" if all_are(&is_facet) => Some(Exclusion::Fallback),
            _ => None,
        }
    });
    exclusions.min()
}
