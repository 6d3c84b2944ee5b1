//! Turns what was read into interned patterns, with each reference expanded (sections 4.19 to 4.21 of the specification).

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::datatypes::Datatypes;
use super::syntax::{Form, FormId, Operator, Site, Syntax, shown};
use crate::error::Error;
use crate::model::KeyRole;
use crate::validate::relaxng::model::{Element, Model};
use crate::validate::relaxng::names::{Alphabet, NameClass, NameKind};
use crate::validate::relaxng::patterns::{EMPTY, MOST_SIZE, NOT_ALLOWED, Pattern, PatternId, Patterns, TEXT, deeper};

/// The rest of a table is for the derivatives.
const MOST_SCHEMA_SIZE: usize = MOST_SIZE / 3;
/// How many patterns and references may lie within one another between one element and the next.
const MOST_DEPTH: usize = 10_000;

#[derive(Clone, Copy)]
enum Expansion {
    NotStarted,
    Started,
    Done(PatternId),
}

struct Simplifier<'s, 'a> {
    syntax: &'s Syntax<'a>,
    patterns: Patterns,
    sites: Vec<Site<'a>>,
    expansions: Vec<Expansion>,
    elements: Vec<Element>,
    /// The elements whose content is still to do, by their positions.
    waiting: VecDeque<(usize, FormId)>,
    name_classes: Vec<NameClass>,
    class_numbers: HashMap<&'s NameClass, usize>,
    depth: usize,
}

/// The model, and for each of its patterns the first place that has it.
pub(super) fn simplify<'a>(
    syntax: &Syntax<'a>,
    top: FormId,
    datatypes: Datatypes<'_>,
) -> Result<(Model, Vec<Site<'a>>), Error> {
    let patterns = Patterns::new();
    let mut simplifier = Simplifier {
        syntax,
        sites: vec![syntax.forms[top.0].1; patterns.len()],
        patterns,
        expansions: vec![Expansion::NotStarted; syntax.definitions.len()],
        elements: Vec::new(),
        waiting: VecDeque::new(),
        name_classes: Vec::new(),
        class_numbers: HashMap::new(),
        depth: 0,
    };
    let start = simplifier.pattern(top)?;
    while let Some((element, content)) = simplifier.waiting.pop_front() {
        simplifier.elements[element].content = simplifier.pattern(content)?;
    }
    let Simplifier { patterns, sites, elements, name_classes, .. } = simplifier;
    let mut model = Model {
        patterns,
        start,
        elements,
        alphabet: Alphabet::new(&name_classes),
        name_classes,
        values: vec![HashMap::new(); datatypes.datatypes.len()],
        datatypes: datatypes.datatypes,
        literals: datatypes.literals,
        by_name: HashMap::new(),
        with_wildcard: Vec::new(),
        id_attributes: HashSet::new(),
    };
    index(&mut model);
    Ok((model, sites))
}

/// Fills the tables that find patterns by a name or a value.
fn index(model: &mut Model) {
    for id in model.reachable() {
        let names: Vec<NameKind> =
            model.names_of(id).into_iter().flat_map(NameClass::names).map(NameKind::of).collect();
        for &name in &names {
            model.by_name.entry(name).or_default().push(id);
        }
        if model.names_of(id).is_some_and(NameClass::has_wildcard) {
            model.with_wildcard.push(id);
        }
        match *model.patterns.get(id) {
            Pattern::Value { literal } => {
                let literal = &model.literals[literal];
                model.values[literal.datatype].insert(literal.canonical.clone(), id);
            }

            Pattern::Attribute { value, .. }
                if model.datatype_of(value).is_some_and(|datatype| datatype.role == Some(KeyRole::Unique)) =>
            {
                model.id_attributes.extend(names);
            }
            _ => {}
        }
    }
}

impl<'s> Simplifier<'s, '_> {
    fn pattern(&mut self, id: FormId) -> Result<PatternId, Error> {
        let (form, site) = &self.syntax.forms[id.0];
        if self.depth == MOST_DEPTH {
            return Err(site.error(format!("patterns and references are nested deeper than the limit of {MOST_DEPTH}")));
        }
        self.depth += 1;
        let pattern = deeper(|| self.form(form, *site))?;
        self.depth -= 1;
        self.sites.resize(self.patterns.len(), *site);
        if self.patterns.size() > MOST_SCHEMA_SIZE {
            return Err(
                site.error(format!("with its references expanded, the schema has more than {MOST_SCHEMA_SIZE} parts"))
            );
        }
        Ok(pattern)
    }

    fn form(&mut self, form: &'s Form, site: Site<'_>) -> Result<PatternId, Error> {
        let pattern = match *form {
            Form::Empty => return Ok(EMPTY),
            Form::NotAllowed => return Ok(NOT_ALLOWED),
            Form::Text => return Ok(TEXT),
            Form::Joined(operator, ref parts) => return self.joined(operator, parts),
            Form::Reference { definition } => return self.expand(definition, site),
            Form::OneOrMore(inner) => Pattern::OneOrMore(self.pattern(inner)?),
            Form::List(inner) => Pattern::List(self.pattern(inner)?),
            Form::Element(ref names, content) => {
                let names = self.name_class(names);
                self.waiting.push_back((self.elements.len(), content));
                self.elements.push(Element { names, content: NOT_ALLOWED });
                Pattern::Element { definition: self.elements.len() - 1 }
            }
            Form::Attribute(ref names, value) => {
                Pattern::Attribute { names: self.name_class(names), value: self.pattern(value)? }
            }
            Form::Data { datatype, except } => {
                Pattern::Data { datatype, except: except.map_or(Ok(NOT_ALLOWED), |except| self.pattern(except))? }
            }
            Form::Value { literal } => Pattern::Value { literal },
        };
        Ok(self.patterns.add(pattern))
    }

    fn expand(&mut self, number: usize, reference: Site<'_>) -> Result<PatternId, Error> {
        let definition = &self.syntax.definitions[number];
        match self.expansions[number] {
            Expansion::Done(pattern) => Ok(pattern),
            Expansion::Started => {
                Err(reference.error(format!("{} refers to itself with no element in between", shown(definition.name))))
            }
            Expansion::NotStarted => {
                self.expansions[number] = Expansion::Started;
                let pattern = self.joined(definition.combine.unwrap_or(Operator::Choice), &definition.parts)?;
                self.sites.resize(self.patterns.len(), definition.site);
                self.expansions[number] = Expansion::Done(pattern);
                Ok(pattern)
            }
        }
    }

    fn joined(&mut self, operator: Operator, parts: &[FormId]) -> Result<PatternId, Error> {
        let parts = parts.iter().map(|&part| self.pattern(part)).collect::<Result<Vec<_>, _>>()?;
        Ok(match operator {
            Operator::Choice => self.patterns.choice(parts),
            Operator::Group => self.balanced(Pattern::Group, &parts),
            Operator::Interleave => self.balanced(Pattern::Interleave, &parts),
        })
    }

    /// A derivative copies the way down to a leaf, which in a balanced tree is short.
    fn balanced(&mut self, pair: fn(PatternId, PatternId) -> Pattern, parts: &[PatternId]) -> PatternId {
        if let [only] = *parts {
            return only;
        }
        let (first, second) = parts.split_at(parts.len() / 2);
        let pattern = pair(self.balanced(pair, first), self.balanced(pair, second));
        self.patterns.add(pattern)
    }

    fn name_class(&mut self, class: &'s NameClass) -> usize {
        *self.class_numbers.entry(class).or_insert_with(|| {
            self.name_classes.push(class.clone());
            self.name_classes.len() - 1
        })
    }
}
