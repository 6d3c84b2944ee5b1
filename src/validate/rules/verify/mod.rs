//! Verifies the paths of rules against the XSD, before any data is read.
//!
//! A path that no valid document can have is a mistake. If a wildcard leaves that open, the path is accepted here, and
//! [`Rules::never_matched`] reports it if the data never has it.

pub(super) mod field_types;
mod outline;
mod prefixes;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use hashbrown::HashSet;

use self::outline::{DOCUMENT, Outline, ROOT};
use self::walk::Places;
use super::checks::Scope;
use super::common::one_line;
use super::formula::Formula;
use super::rule::Rule;
use super::{Rules, Written};
use crate::error::{Error, Mistake};
use crate::model::Name;
use crate::validate::xsd::Declaration;
use crate::xpath::{Axis, Expression, LocationPath, PathStart, Pattern};

impl Rules {
    /// `root_declarations` are the namespace declarations on the root element, or none if they are not known yet.
    /// Each of `records` is the names from the root element down to a record; with none, the root is the record.
    pub(crate) fn verify(
        &self,
        root: Declaration<'_>,
        root_declarations: &[Name],
        records: &[Vec<Name>],
    ) -> Result<(), Error> {
        if self.is_empty() && self.record.is_none() {
            return Ok(());
        }
        let outline = Outline::new(root, root_declarations);
        let select = |written: &Written<Pattern>| {
            let text = written.value.text();
            outline
                .select(&written.value)
                .map_err(|reason| written.mistake(format!("{text} can never match: {reason}")))
        };
        let selected: Vec<Places> =
            self.selectors.iter().map(|selector| select(&selector.pattern)).collect::<Result<_, _>>()?;
        let records = match &self.record {
            _ if !records.is_empty() => outline.at_ends_of(records),
            Some(record) => select(record)?,
            None => Places::of(vec![ROOT]),
        };
        if let Some(key) = &self.key {
            outline.verify_expression("key", &key.value, &records).map_err(|message| key.mistake(message))?;
        }
        self.rules.iter().try_for_each(|rule| {
            outline.verify_rule(rule, rule.common.context.map_or(&records, |selector| &selected[selector]))
        })
    }
}

/// The paths, from the root element down, of the elements that `pattern` can match, or why there are none.
///
/// A declaration that several paths lead to is listed by the shortest. A path that ends in [`Name::NONE`] stands for
/// elements of which the XSD or the pattern tells too little.
pub(crate) fn element_paths(
    pattern: &Pattern,
    root: Declaration<'_>,
    root_declarations: &[Name],
) -> Result<Vec<Vec<Name>>, String> {
    let outline = Outline::new(root, root_declarations);
    let places = outline.select(pattern)?;
    if places.is_open {
        return Ok(vec![vec![root.name(), Name::NONE]]);
    }
    let paths: Vec<_> = pattern.paths().iter().flat_map(|path| outline.ways_along(path)).collect();
    if paths.is_empty() {
        Err("it matches no element; a record is an element, such as /Batch/Order".into())
    } else {
        Ok(paths)
    }
}

impl Outline<'_> {
    /// A name that the XSD declares is taken to mean that declaration, though a wildcard might let in a namesake.
    fn select(&self, pattern: &Pattern) -> Result<Places, String> {
        let mut selected = Places::default();
        for path in pattern.paths() {
            let mut places = if path.start == PathStart::Root { Places::of(vec![DOCUMENT]) } else { Places::UNKNOWN };
            for step in &path.steps {
                places = self.take(step, &places)?;
                places.is_open &= step.test.local.is_none() || !places.are_declared();
            }
            selected.add(places);
        }
        Ok(if pattern.is_plain_path() && (selected.are_declared() || selected.is_open) {
            selected
        } else {
            Places::UNKNOWN
        })
    }

    /// For the path of a plain pattern.
    fn ways_along(&self, path: &LocationPath) -> Vec<Vec<Name>> {
        let (mut ways, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = VecDeque::from([(DOCUMENT, 0, Vec::new())]);
        while let Some((parent, taken, way)) = pending.pop_front() {
            if !seen.insert((parent, taken)) {
                continue;
            }
            let Some(step) = path.steps.get(taken) else {
                ways.push(way);
                continue;
            };
            if step.axis == Axis::DescendantOrSelf {
                pending.push_front((parent, taken + 1, way.clone()));
            }
            for &child in &self.elements[parent].children {
                let longer = || [way.as_slice(), &[self.elements[child].name]].concat();
                let passes = self.resolved(step.test).is_ok_and(|test| self.passes(child, parent, test));
                if passes && matches!(step.axis, Axis::Child | Axis::Descendant) {
                    pending.push_back((child, taken + 1, longer()));
                }
                if matches!(step.axis, Axis::Descendant | Axis::DescendantOrSelf) {
                    pending.push_back((child, taken, longer()));
                }
            }
        }
        ways
    }

    fn at_ends_of(&self, paths: &[Vec<Name>]) -> Places {
        let mut ends = Places::default();
        for path in paths {
            let end = path.iter().fold(vec![DOCUMENT], |parents, &name| {
                let children = parents.iter().flat_map(|&parent| self.elements[parent].children.iter().copied());
                children.filter(|&child| self.elements[child].name.is(name)).collect()
            });
            ends.add(if end.is_empty() { Places::UNKNOWN } else { Places::of(end) });
        }
        ends
    }

    /// Where each path of the expression leads.
    fn verify_expression(&self, key: &str, expression: &Expression, focus: &Places) -> Result<Vec<Places>, String> {
        let follow = |paths: Vec<LocationPath>| -> Result<Vec<Places>, String> {
            paths.iter().map(|path| self.follow(path, focus)).collect()
        };
        let ends =
            follow(expression.paths()).and_then(|ends| follow(expression.paths_behind_variables()).and(Ok(ends)));
        ends.map_err(|reason| format!("in {key} {}: {reason}", one_line(expression.text())))
    }

    fn verify_rule(&self, rule: &Rule, context: &Places) -> Result<(), Error> {
        let verify_expression = |key, formula: &Formula, focus: &Places| {
            let mistake = |message| Error::Rules(Mistake::at(&rule.file, formula.line, message));
            self.verify_expression(key, &formula.expression, focus).map_err(mistake)
        };
        let (mut items, mut is_declared) = (Places::UNKNOWN, context.are_declared());
        if let Some(field) = rule.common.field.as_ref().map(|field| &field.formula) {
            let ends = verify_expression("field", field, context)?;
            is_declared &= ends.iter().all(Places::are_declared);
            match (ends.as_slice(), field.expression.plain_steps()) {
                ([end], Some(_)) => items = end.clone(),
                _ if field.text() == "." => items = context.clone(),
                _ => {}
            }
            if let Some((unique, repeats)) = rule.unique.as_ref().zip(self.repeats(&field.expression, context)) {
                unique.scope.get_or_init(|| Scope::of_field(repeats));
            }
        }
        let runs_on_items = rule.assert.as_ref().is_some_and(|assert| assert.runs_on_items);
        for (key, formula) in rule.formulas().filter(|&(key, _)| key != "field") {
            verify_expression(key, formula, if key == "assert" && runs_on_items { &items } else { context })?;
        }
        for probe in &rule.probes {
            let is_declared = self.follow(&probe.path, context).is_ok_and(|end| end.are_declared());
            probe.is_declared.fetch_or(is_declared, Ordering::Relaxed);
        }
        rule.is_declared.fetch_or(is_declared, Ordering::Relaxed);
        Ok(())
    }

    /// Whether a field can give several items for one context node, if it is a path of names that the XSD declares.
    fn repeats(&self, field: &Expression, context: &Places) -> Option<bool> {
        let paths = field.paths();
        let ([path], Some(_)) = (paths.as_slice(), field.plain_steps()) else { return None };
        let (mut places, mut repeats) = (context.clone(), false);
        for step in &path.steps {
            let reached = self.take(step, &places).ok()?;
            let is_name = matches!(step.axis, Axis::Child | Axis::Attribute) && step.test.local.is_some();
            if reached.is_open || !is_name || path.start != PathStart::Context {
                return None;
            }
            let mut names = reached.elements.iter().map(|&child| self.elements[child].name);
            let parents = || places.elements.iter().flat_map(|&parent| &self.elements[parent].variants);
            repeats |= names.any(|name| parents().any(|parent| parent.may_follow(name, name)));
            places = reached;
        }
        // A predicate may pick one of the repeats.
        (!repeats || !field.text().contains('[')).then_some(repeats)
    }
}
