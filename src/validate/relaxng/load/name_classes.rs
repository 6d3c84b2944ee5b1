//! Reads name classes, and applies their constraints (section 4.16 of the specification).

use super::element::Element;
use super::syntax::XMLNS_NAMESPACE;
use crate::error::Error;
use crate::model::Symbol;
use crate::validate::relaxng::names::{NameClass, NameTest};

const NAME_CLASSES: [&str; 4] = ["name", "anyName", "nsName", "choice"];

/// The name class of an `element` or an `attribute`, and the children that follow it.
pub(super) fn of(owner: Element<'_>) -> Result<(NameClass, Vec<Element<'_>>), Error> {
    let is_attribute = owner.tag() == "attribute";
    let mut children = owner.children()?;
    let class = match owner.attribute("name") {
        Some(name) => {
            let unprefixed = if is_attribute { owner.attribute("ns").unwrap_or_default() } else { owner.namespace };
            NameClass(vec![NameTest::Name(owner.qualified_name(name, unprefixed)?)])
        }
        None if children.is_empty() => return Err(owner.error(format!("<{}> needs a name", owner.tag()))),
        None => read(vec![children.remove(0)], None)?,
    };
    if is_attribute && names_a_declaration(&class) {
        return Err(owner.error("xmlns declares a namespace and is no attribute, so a schema cannot mention it"));
    }
    Ok((class, children))
}

/// The choice of these name classes. `excepted_from` is the tag of the wildcard whose `except` they stand in.
fn read(mut waiting: Vec<Element<'_>>, excepted_from: Option<&str>) -> Result<NameClass, Error> {
    let mut tests = Vec::new();
    waiting.reverse();
    while let Some(element) = waiting.pop() {
        match (element.tag(), excepted_from) {
            ("name", _) => tests.push(NameTest::Name(element.qualified_name(&element.text()?, element.namespace)?)),
            ("choice", _) => waiting.extend(members(element)?.into_iter().rev()),
            ("anyName", Some(_)) => return Err(element.error("the exceptions of a wildcard cannot be all names")),
            ("nsName", Some("nsName")) => {
                return Err(element.error("the exceptions from a namespace must be names, not a namespace"));
            }
            (tag @ ("anyName" | "nsName"), _) => {
                let except = match element.children()?[..] {
                    [] => NameClass::default(),
                    [except] if except.tag() == "except" => read(members(except)?, Some(tag))?,
                    [.., other] => return Err(other.error(format!("<{tag}> can hold only one <except>"))),
                };
                let namespace = (tag == "nsName").then(|| Symbol::new(element.namespace));
                tests.push(NameTest::Wildcard { namespace, except });
            }
            _ => return Err(element.unexpected("a name attribute before it, or a name class", &NAME_CLASSES)),
        }
    }
    Ok(NameClass(tests))
}

fn members(parent: Element<'_>) -> Result<Vec<Element<'_>>, Error> {
    let children = parent.children()?;
    if children.is_empty() { Err(parent.error(format!("<{}> needs a name class", parent.tag()))) } else { Ok(children) }
}

fn names_a_declaration(class: &NameClass) -> bool {
    class.0.iter().any(|test| match test {
        NameTest::Name(name) => {
            name.namespace().as_str() == XMLNS_NAMESPACE
                || (name.namespace().is_empty() && name.local().as_str() == "xmlns")
        }
        NameTest::Wildcard { namespace, except } => {
            namespace.is_some_and(|namespace| namespace.as_str() == XMLNS_NAMESPACE) || names_a_declaration(except)
        }
    })
}
