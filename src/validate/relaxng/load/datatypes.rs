//! Reads the datatypes and the values of a schema. Equal ones get the same number.

use std::sync::Arc;

use hashbrown::HashMap;

use super::element::Element;
use super::syntax::XSD_DATATYPES;
use crate::error::Error;
use crate::model::wording::quoted;
use crate::model::{KeyRole, Symbol};
use crate::validate::datatypes::{Simple, Values, explain};
use crate::validate::relaxng::model::{Datatype, Literal};

const DTD_DATATYPES: &str = "http://relaxng.org/ns/compatibility/datatypes/1.0";

/// A type of XML Schema, and the names and values of its parameters.
type Restriction<'a> = (&'a str, Vec<(&'a str, String)>);

#[derive(Default)]
pub(super) struct Datatypes<'a> {
    pub datatypes: Vec<Datatype>,
    pub literals: Vec<Literal>,
    datatype_numbers: HashMap<Restriction<'a>, usize>,
    literal_numbers: HashMap<(usize, String), usize>,
    values: Values,
}

impl<'a> Datatypes<'a> {
    /// The datatype that the `type` attribute of an element names, with these `param` elements.
    pub(super) fn datatype(&mut self, element: Element<'a>, params: &[Element<'a>]) -> Result<usize, Error> {
        let name = element.identifier("type")?;
        let refusal = match (element.library, name) {
            ("", "string" | "token") | (DTD_DATATYPES, "ID" | "IDREF" | "IDREFS") if !params.is_empty() => {
                Some(format!("this {name} takes no parameters; the one of {XSD_DATATYPES} does"))
            }
            ("", "string" | "token") | (DTD_DATATYPES, "ID" | "IDREF" | "IDREFS") | (XSD_DATATYPES, _) => None,
            ("", _) => Some(format!(
                "RELAX NG itself has only string and token, not {name}; for a type of XML Schema, write xsd:{name} in the \
                 compact syntax, or set datatypeLibrary=\"{XSD_DATATYPES}\""
            )),
            (DTD_DATATYPES, _) => Some(format!("this library has only ID, IDREF and IDREFS, not {name}")),
            (other, _) => Some(format!("the datatype library {other} is not supported; use {XSD_DATATYPES}")),
        };
        match refusal {
            Some(refusal) => Err(element.error(refusal)),
            None => self.of_xsd(element, name, params),
        }
    }

    fn of_xsd(&mut self, element: Element<'a>, name: &'a str, params: &[Element<'a>]) -> Result<usize, Error> {
        let written = params.iter().map(|param| Ok((param.identifier("name")?, param.text()?)));
        let restriction = (name, written.collect::<Result<Vec<_>, Error>>()?);
        if let Some(&known) = self.datatype_numbers.get(&restriction) {
            return Ok(known);
        }
        let mut simple = Simple::named(name).map_err(|why| element.error(why))?;
        for (param, (parameter, value)) in params.iter().zip(&restriction.1) {
            simple.restrict(parameter, value).map_err(|why| param.error(why))?;
        }
        let role = match name {
            "ID" => Some(KeyRole::Unique),
            "IDREF" | "IDREFS" => Some(KeyRole::Reference),
            _ => None,
        };
        self.datatype_numbers.insert(restriction, self.datatypes.len());
        self.datatypes.push(Datatype { simple: Arc::new(simple), role });
        Ok(self.datatypes.len() - 1)
    }

    /// The literal of a `value` element.
    pub(super) fn literal(&mut self, element: Element<'a>) -> Result<usize, Error> {
        let datatype = match element.attribute("type") {
            Some(_) => self.datatype(element, &[])?,
            None => self.of_xsd(element, "token", &[])?,
        };
        let text = element.text()?;
        let simple = &self.datatypes[datatype].simple;
        let prefixes = |prefix: &str| element.namespace_of(prefix).map(Symbol::new);
        if let Some(why) = self.values.value_error(simple, None, &text, &prefixes) {
            let name = quoted(element.identifier("type")?);
            return Err(element.error(format!("a value of the type {name} {}", explain(&text, Some(&why)).text())));
        }
        let mut canonical = String::new();
        self.values.push_canonical(simple, &text, &prefixes, &mut canonical);
        Ok(*self.literal_numbers.entry((datatype, canonical.clone())).or_insert_with(|| {
            self.literals.push(Literal { datatype, written: simple.white_space.apply(&text).into_owned(), canonical });
            self.literals.len() - 1
        }))
    }
}
