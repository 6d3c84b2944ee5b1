//! Verifies that the root element declares the prefixes that rules take from it. This needs no XSD.

use crate::error::{Error, Mistake};
use crate::model::{Name, Symbol};
use crate::validate::rules::Rules;
use crate::xpath::{LocationPath, Space};

impl Rules {
    /// Schematron declares its own prefixes, so only YAML rules can take one from the root element.
    pub(crate) fn may_use_root_prefixes(&self) -> bool {
        !self.rules.is_empty() || !self.selectors.is_empty() || self.key.is_some()
    }

    /// `declarations` are the namespace declarations on the root element.
    pub(crate) fn verify_prefixes(&self, declarations: &[Name]) -> Result<(), Error> {
        let of_selectors = self.selectors.iter().map(|selector| &selector.pattern);
        let of_selectors = of_selectors.map(|pattern| (&pattern.file, pattern.line, pattern.value.paths()));
        let of_key = self.key.iter().map(|key| (&key.file, key.line, key.value.paths()));
        let of_rules = self.rules.iter().flat_map(|rule| {
            rule.formulas().map(|(_, formula)| (&rule.file, formula.line, formula.expression.paths()))
        });
        for (file, line, paths) in of_selectors.chain(of_key).chain(of_rules) {
            if let Some(prefix) = undeclared(&paths, declarations) {
                return Err(Error::Rules(Mistake::at(file, line, problem(prefix))));
            }
        }
        Ok(())
    }
}

fn undeclared(paths: &[LocationPath], declarations: &[Name]) -> Option<Symbol> {
    paths.iter().flat_map(|path| &path.steps).find_map(|step| match step.test.space {
        Space::OfRootPrefix(prefix) if declarations.iter().all(|declared| declared.prefix() != prefix) => Some(prefix),
        _ => undeclared(&step.nested, declarations),
    })
}

pub(super) fn problem(prefix: Symbol) -> String {
    format!("the prefix \"{prefix}\" is not declared on the root element; add it under namespaces:")
}
