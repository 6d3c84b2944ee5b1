//! Reads the `vc:` attributes, with which a schema marks what an XSD 1.0 processor must leave out.

use roxmltree::Node;

use crate::validate::datatypes::builtin_names;

pub(crate) const XSD_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";
const VERSIONING_NAMESPACE: &str = "http://www.w3.org/2007/XMLSchema-versioning";
const FACETS: &str = "length minLength maxLength pattern enumeration whiteSpace minInclusive maxInclusive \
    minExclusive maxExclusive totalDigits fractionDigits";

/// The local part of a name in the XSD namespace.
pub(super) fn standard_name<'a>(node: Node<'_, '_>, written: &'a str) -> Option<&'a str> {
    let (prefix, local) = written.split_once(':').map_or((None, written), |(prefix, local)| (Some(prefix), local));
    (node.lookup_namespace_uri(prefix) == Some(XSD_NAMESPACE)).then_some(local)
}

/// Whether the author has told an XSD 1.0 processor to pass over this element.
pub(super) fn is_for_another_version(node: Node<'_, '_>) -> bool {
    node.attributes().filter(|attribute| attribute.namespace() == Some(VERSIONING_NAMESPACE)).any(|attribute| {
        let version = attribute.value().trim().parse::<f64>();
        let mut names = attribute.value().split_ascii_whitespace().map(|written| standard_name(node, written));
        let is_type = |name: Option<&str>| name == Some("anyType") || builtin_names().any(|known| name == Some(known));
        let is_facet = |name: Option<&str>| FACETS.split(' ').any(|known| name == Some(known));
        match attribute.name() {
            "minVersion" => version.is_ok_and(|least| least > 1.0),
            "maxVersion" => version.is_ok_and(|first_excluded| first_excluded <= 1.0),
            "typeAvailable" => !names.all(is_type),
            "typeUnavailable" => names.all(is_type),
            "facetAvailable" => !names.all(is_facet),
            "facetUnavailable" => names.all(is_facet),
            _ => false,
        }
    })
}
