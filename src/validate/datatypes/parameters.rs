//! A built-in type that parameters restrict, as RELAX NG names one.

use std::sync::Arc;

use super::{Facet, Pattern, Primitive, Side, Simple, Traits, Values, builtin_names, builtins, explain};
use crate::model::Symbol;
use crate::model::wording::{did_you_mean, quoted, suggestion};
use crate::model::xsd_regex::{Flavour, translate};

impl Simple {
    /// The built-in type of this name, or why there is none.
    pub(in crate::validate) fn named(name: &str) -> Result<Self, String> {
        let found = builtins().find(|&(known, ..)| known == name && known != "anySimpleType");
        found.map(|(.., simple)| simple).ok_or_else(|| {
            format!("XML Schema has no datatype {}{}", quoted(name), did_you_mean(name, builtin_names()))
        })
    }

    /// Adds a facet, or says why the type cannot have it.
    pub(in crate::validate) fn restrict(&mut self, parameter: &str, value: &str) -> Result<(), String> {
        let known = self.parameters();
        if !known.contains(&parameter) {
            let advice = suggestion(parameter, "it has", known);
            return Err(format!("this datatype has no parameter {}{advice}", quoted(parameter)));
        }
        let check = |simple: &Self| match Values::default().value_error(simple, None, value, &|_| Some(Symbol::EMPTY)) {
            Some(why) => Err(format!("the parameter {parameter} {}", explain(value, Some(&why)).text())),
            None => Ok(value.trim_ascii()),
        };
        // A count that is too large for a number is one that no value reaches.
        let count = |of_type| check(&Self::named(of_type)?).map(|digits| digits.parse().unwrap_or(usize::MAX));
        let bound = |side| check(self).map(|bound| Facet::Bound(side, bound.into()));
        let facet = match parameter {
            "length" => Facet::Length(count("nonNegativeInteger")?),
            "minLength" => Facet::MinLength(count("nonNegativeInteger")?),
            "maxLength" => Facet::MaxLength(count("nonNegativeInteger")?),
            "totalDigits" => Facet::TotalDigits(count("positiveInteger")?),
            "fractionDigits" => Facet::FractionDigits(count("nonNegativeInteger")?),
            "minInclusive" => bound(Side::AtLeast)?,
            "minExclusive" => bound(Side::Above)?,
            "maxInclusive" => bound(Side::AtMost)?,
            "maxExclusive" => bound(Side::Below)?,
            _ => {
                translate(value, Flavour::Schema).map_err(|why| format!("in the pattern {}: {why}", quoted(value)))?;
                self.patterns.extend(Pattern::new(&[value], Flavour::Schema).map(Arc::new));
                self.traits = self.traits.with(Traits::OWN_CHECK);
                return Ok(());
            }
        };
        self.facets.insert(0, facet);
        Ok(())
    }

    fn parameters(&self) -> Vec<&'static str> {
        use Primitive::{Base64, Boolean, Decimal, Hex, Integer, Notation, QName, Text, Uri};
        let bounds = ["minInclusive", "minExclusive", "maxInclusive", "maxExclusive"];
        let mut parameters = match self.builtin().map(|builtin| builtin.primitive) {
            None | Some(Text | Uri | Hex | Base64 | QName | Notation) => vec!["length", "minLength", "maxLength"],
            Some(Boolean) => Vec::new(),
            Some(Decimal | Integer) => [&bounds[..], &["totalDigits", "fractionDigits"]].concat(),
            Some(_) => bounds.to_vec(),
        };
        parameters.push("pattern");
        parameters
    }
}
