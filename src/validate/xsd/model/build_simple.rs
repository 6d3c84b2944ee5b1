//! Builds simple types: restrictions with their facets, lists and unions.

use std::sync::{Arc, OnceLock};

use super::build::{Builder, literal};
use super::{Type, TypeId, build_xpath};
use crate::error::Error;
use crate::model::xsd_regex::translate;
use crate::validate::datatypes::{Enumeration, Facet, Primitive, Side, Simple, Traits, Variety, WhiteSpace};
use crate::validate::xsd::load::Site;

impl<'a> Builder<'a, '_> {
    pub(super) fn simple_type(&mut self, site: Site<'a>) -> Result<Type, Error> {
        let body = site.parts().next().unwrap_or(site);
        let (mut base, mut members) = (self.builtin("anySimpleType"), Vec::new());
        let simple = match body.tag() {
            "list" => {
                let item = self.type_of(body, "itemType")?.unwrap_or(TypeId::ANY);
                Arc::new(Simple::new(Variety::List(self.simple_of(item)?)))
            }
            "union" => {
                for written in body.text("memberTypes").unwrap_or_default().split_ascii_whitespace() {
                    members.push(self.named_type(body, written)?);
                }
                members.extend(body.parts().map(|inner| self.type_at(inner)));
                let simples = members.iter().map(|&member| self.simple_of(member)).collect::<Result<_, _>>()?;
                Arc::new(Simple::new(Variety::Union(simples)))
            }
            _ => {
                let restricted = self.type_of(body, "base")?.unwrap_or(TypeId::ANY);
                base = Some(restricted);
                // In XSD 1.1, a member cannot stand in for a union that has facets.
                if !site.version.is_1_1() || body.parts().all(|part| part.is("simpleType")) {
                    members.clone_from(&self.build_type(restricted)?.members);
                }
                self.restricted(restricted, body)?
            }
        };
        Ok(Type { simple: Some(simple), base, members, ..Type::default() })
    }

    /// The values of a type; any text, if it has no simple content.
    pub(super) fn simple_of(&mut self, id: TypeId) -> Result<Arc<Simple>, Error> {
        Ok(self.build_type(id)?.simple.clone().unwrap_or_else(|| Arc::new(Simple::any())))
    }

    /// `base` with the facets of `restriction`.
    pub(super) fn restricted(&mut self, base: TypeId, restriction: Site<'a>) -> Result<Arc<Simple>, Error> {
        let mut simple = Simple::clone(&*self.simple_of(base)?);
        let (mut facets, mut literals) = (Vec::new(), Vec::new());
        for site in restriction.parts() {
            if site.is("assertion") {
                // The facets are kept last first.
                facets.insert(0, Facet::Assertion(build_xpath::assertion(self.assembly, site)?));
            }
            let Some(text) = site.text("value") else { continue };
            if site.version.is_1_1() {
                check_facet(&simple, site, text).map_err(|reason| self.assembly.invalid(site, reason))?;
            }
            let (count, bound) = (text.trim_ascii().parse().unwrap_or(usize::MAX), || text.trim_ascii().into());
            match site.tag() {
                "length" => facets.push(Facet::Length(count)),
                "minLength" => facets.push(Facet::MinLength(count)),
                "maxLength" => facets.push(Facet::MaxLength(count)),
                "totalDigits" => facets.push(Facet::TotalDigits(count)),
                "fractionDigits" => facets.push(Facet::FractionDigits(count)),
                "minInclusive" => facets.push(Facet::Bound(Side::AtLeast, bound())),
                "minExclusive" => facets.push(Facet::Bound(Side::Above, bound())),
                "maxInclusive" => facets.push(Facet::Bound(Side::AtMost, bound())),
                "maxExclusive" => facets.push(Facet::Bound(Side::Below, bound())),
                "enumeration" => literals.push(literal(site, text)),
                "explicitTimezone" if text.trim_ascii() != "optional" => {
                    facets.push(Facet::TimeZone { is_required: text.trim_ascii() == "required" });
                }
                "whiteSpace" if text.contains("collapse") => simple.white_space = WhiteSpace::Collapse,
                "whiteSpace" if text.contains("replace") => simple.white_space = WhiteSpace::Replace,
                _ => {}
            }
            let is_part_of_date = simple.builtin().is_some_and(|own| own.primitive.is_part_of_date());
            if site.is_withheld_bound() || (is_part_of_date && matches!(facets.last(), Some(Facet::Bound(..)))) {
                simple.traits = simple.traits.with(Traits::WITHHELD_BOUND);
            }
        }
        if !literals.is_empty() {
            facets.insert(0, Facet::Enumeration(Arc::new(Enumeration { literals, canonical: OnceLock::new() })));
        }
        simple.facets.splice(..0, facets);
        if let Some(pattern) = restriction.withheld_pattern() {
            simple.patterns.insert(0, Arc::new(pattern));
            simple.traits = simple.traits.with(Traits::OWN_CHECK);
        } else if restriction.part(&["pattern"]).is_some() {
            simple.traits = simple.traits.with(Traits::FOREIGN_PATTERN);
            self.model.has_foreign_patterns = true;
        }
        Ok(Arc::new(simple))
    }
}

/// Checks what libxml2 cannot know about a facet of XSD 1.1, which restricts `base`.
fn check_facet(base: &Simple, site: Site<'_>, text: &str) -> Result<(), String> {
    let temporal = base.builtin().filter(|own| own.primitive.is_date_or_time() || own.primitive == Primitive::Duration);
    let value = text.trim_ascii();
    let contradicts = |facet: &Facet| matches!(facet, &Facet::TimeZone { is_required } if value != if is_required { "required" } else { "prohibited" });
    match site.tag() {
        "pattern" => {
            translate(text, site.pattern_flavour()).map(drop).map_err(|why| format!("in the pattern {text}: {why}"))
        }
        "explicitTimezone" if temporal.is_none_or(|own| own.primitive == Primitive::Duration) => {
            Err("only a date or a time can have explicitTimezone".to_owned())
        }
        "explicitTimezone" if base.facets.iter().any(contradicts) => {
            Err(format!("explicitTimezone is {value}, which its base type does not allow"))
        }
        "enumeration" | "minInclusive" | "maxInclusive" | "minExclusive" | "maxExclusive"
            if let Some(builtin) = temporal.filter(|builtin| !builtin.takes(value)) =>
        {
            Err(format!("\"{value}\" is no xs:{}", builtin.name))
        }
        _ => Ok(()),
    }
}
