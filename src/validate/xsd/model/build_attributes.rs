//! Builds the attributes of a complex type: its own, those of its groups, and those that it inherits.

use super::build::{Builder, preset};
use super::{Attribute, Type, TypeId, Wildcard};
use crate::error::Error;
use crate::model::{Name, XSI_NAMESPACE};
use crate::validate::xsd::load::{Kind, Site};

impl<'a> Builder<'a, '_> {
    /// Gives `new`, which `site` defines, the attributes written in `body`, the schema's default attributes, and those of
    /// its base, which is built already.
    pub(super) fn add_attributes(
        &mut self,
        new: &mut Type,
        site: Site<'a>,
        body: Site<'a>,
        base: TypeId,
    ) -> Result<(), Error> {
        let mut own = Vec::new();
        let mut wildcard = self.gather_attributes(body, &mut own)?;
        let root = self.assembly.defaults(site);
        if let Some(written) = root.token("defaultAttributes")
            && site.flag("defaultAttributesApply") != Some(false)
        {
            let group = self.definition(Kind::AttributeGroup, root, written)?;
            wildcard = common(wildcard, self.gather_attributes(group, &mut own)?);
        }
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
        let mut wildcard = body.part(&["anyAttribute"]).map(|site| Wildcard::read(self.assembly, site)).transpose()?;
        for site in body.parts() {
            if site.is("attribute") && !is_prohibited(site) {
                let attribute = self.attribute(site)?;
                if found.iter().all(|earlier| earlier.name != attribute.name) {
                    found.push(attribute);
                }
            } else if site.is("attributeGroup") {
                let group = self.definition(Kind::AttributeGroup, site, site.token("ref").unwrap_or_default())?;
                wildcard = common(wildcard, self.nested(site, |builder| builder.gather_attributes(group, found))?);
            }
        }
        Ok(wildcard)
    }

    pub(super) fn attribute(&mut self, site: Site<'a>) -> Result<Attribute, Error> {
        let is_required = site.token("use") == Some("required");
        if let Some((namespace, local @ ("type" | "nil" | "schemaLocation" | "noNamespaceSchemaLocation"))) =
            site.token("ref").and_then(|written| self.assembly.resolve(site, written))
            && namespace.as_str() == XSI_NAMESPACE
        {
            let type_name = match local {
                "type" => "QName",
                "nil" => "boolean",
                _ => "token",
            };
            let simple = self.simple_of(self.builtin(type_name).unwrap_or(TypeId::ANY))?;
            let name = Name::new(XSI_NAMESPACE, "xsi", local);
            return Ok(Attribute {
                name,
                simple,
                is_required,
                is_inheritable: false,
                preset: preset(site),
                documentation: None,
            });
        }
        let declaration =
            site.token("ref").map_or(Ok(site), |written| self.definition(Kind::Attribute, site, written))?;
        let type_id = self.type_of(declaration, "type")?.unwrap_or(TypeId::ANY);
        let is_inheritable = site.flag("inheritable").or(declaration.flag("inheritable")) == Some(true);
        self.model.has_inheritable |= is_inheritable;
        Ok(Attribute {
            name: self.declared_name(declaration, "attributeFormDefault"),
            simple: self.simple_of(type_id)?,
            is_required,
            is_inheritable,
            preset: preset(site).or_else(|| preset(declaration)),
            documentation: site.documentation().or_else(|| declaration.documentation()),
        })
    }
}

fn common(one: Option<Wildcard>, other: Option<Wildcard>) -> Option<Wildcard> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.combined(&other, std::ops::BitAnd::bitand)),
        (one, other) => one.or(other),
    }
}

fn is_prohibited(attribute: Site<'_>) -> bool {
    attribute.token("use") == Some("prohibited")
}
