//! Compiles the XPath of assertions and type alternatives.

use std::sync::Arc;

use crate::error::Error;
use crate::model::Symbol;
use crate::validate::datatypes::Assertion;
use crate::validate::xsd::load::{Assembly, Site};
use crate::xpath::{Dialect, Expression, InSchema, StaticContext};

/// The namespaces in which Xerces and Saxon look for an assertion's `message`.
const MESSAGE_NAMESPACES: [&str; 2] = ["http://xerces.apache.org", "http://saxon.sf.net/"];

pub(super) fn assertion<'a>(assembly: &Assembly<'a>, site: Site<'a>) -> Result<Arc<Assertion>, Error> {
    let message = MESSAGE_NAMESPACES.into_iter().find_map(|namespace| site.node.attribute((namespace, "message")));
    let message = message.map(|words| words.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
    Ok(Arc::new(Assertion { test: test(assembly, site)?, message }))
}

pub(super) fn test<'a>(assembly: &Assembly<'a>, site: Site<'a>) -> Result<Expression, Error> {
    let prefixes: Vec<(&str, &str)> = site.node.namespaces().filter_map(|own| Some((own.name()?, own.uri()))).collect();
    let in_schema = InSchema {
        default_namespace: assembly.xpath_namespace(site),
        base_uri: Symbol::new(&assembly.parts[site.part].file.path.to_string_lossy()),
        is_typed: !site.is("alternative"),
    };
    let mut context = StaticContext::new(Dialect::Standard).with_namespaces(&prefixes).in_schema(in_schema);
    Expression::compile(site.text("test").unwrap_or_default(), &mut context)
        .map_err(|error| assembly.invalid(site, format!("in the test of xs:{}: {error}", site.tag())))
}
