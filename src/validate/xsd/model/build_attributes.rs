//! Builds the attributes of a complex type: its own, those of its groups, and those that it inherits.

use super::build::{Builder, preset};
use super::{Attribute, Type, TypeId, Wildcard};
use crate::error::Error;
use crate::validate::xsd::load::{Kind, Site};

impl<'a> Builder<'a, '_> {
    /// Gives `new` the attributes written in `body`, and those of its base, which is built already.
    pub(super) fn add_attributes(&mut self, new: &mut Type, body: Site<'a>, base: TypeId) -> Result<(), Error> {
        let mut own = Vec::new();
        let wildcard = self.gather_attributes(body, &mut own)?;
        let mut hidden: Vec<_> = own.iter().map(|attribute| attribute.name).collect();
        for prohibited in body.parts_named("attribute").filter(|&site| is_prohibited(site) && !new.is_extension) {
            hidden.push(self.attribute(prohibited)?.name);
        }
        let base = &self.model[base];
        let inherited = base.attributes.iter().filter(|attribute| !hidden.contains(&attribute.name));
        new.attributes = inherited.cloned().chain(own).collect();
        new.any_attribute = match (wildcard, base.any_attribute.as_ref().filter(|_| new.is_extension)) {
            (Some(own), Some(inherited)) => Some(own.combined(inherited, std::ops::BitOr::bitor)),
            (own, inherited) => own.or(inherited.cloned()),
        };
        Ok(())
    }

    /// Adds the attributes in `body` and its groups, and gives what their wildcards have in common.
    fn gather_attributes(&mut self, body: Site<'a>, found: &mut Vec<Attribute>) -> Result<Option<Wildcard>, Error> {
        let namespace = self.assembly.parts[body.part].namespace;
        let mut wildcard = body.part(&["anyAttribute"]).map(|site| Wildcard::read(site, namespace));
        for site in body.parts() {
            if site.is("attribute") && !is_prohibited(site) {
                let attribute = self.attribute(site)?;
                if found.iter().all(|earlier| earlier.name != attribute.name) {
                    found.push(attribute);
                }
            } else if site.is("attributeGroup") {
                let group = self.definition(Kind::AttributeGroup, site, site.token("ref").unwrap_or_default())?;
                wildcard = match (wildcard, self.nested(site, |builder| builder.gather_attributes(group, found))?) {
                    (Some(one), Some(other)) => Some(one.combined(&other, std::ops::BitAnd::bitand)),
                    (one, other) => one.or(other),
                };
            }
        }
        Ok(wildcard)
    }

    pub(super) fn attribute(&mut self, site: Site<'a>) -> Result<Attribute, Error> {
        let declaration =
            site.token("ref").map_or(Ok(site), |written| self.definition(Kind::Attribute, site, written))?;
        let type_id = self.type_of(declaration, "type")?.unwrap_or(TypeId::ANY);
        Ok(Attribute {
            name: self.declared_name(declaration, "attributeFormDefault"),
            simple: self.simple_of(type_id)?,
            is_required: site.token("use") == Some("required"),
            preset: preset(site).or_else(|| preset(declaration)),
        })
    }
}

fn is_prohibited(attribute: Site<'_>) -> bool {
    attribute.token("use") == Some("prohibited")
}
