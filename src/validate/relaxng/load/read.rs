//! Reads the patterns and grammars of a schema, following its includes (sections 4.1 to 4.18 of the specification).

use hashbrown::HashMap;

use super::datatypes::Datatypes;
use super::element::Element;
use super::files::SchemaFiles;
use super::name_classes;
use super::syntax::{Definition, Form, FormId, Operator, Syntax, shown};
use crate::error::Error;
use crate::model::wording::{did_you_mean, quoted};
use crate::validate::relaxng::patterns::deeper;

const PATTERNS: [&str; 19] = [
    "element",
    "attribute",
    "group",
    "interleave",
    "choice",
    "optional",
    "zeroOrMore",
    "oneOrMore",
    "list",
    "mixed",
    "ref",
    "parentRef",
    "empty",
    "text",
    "value",
    "data",
    "notAllowed",
    "externalRef",
    "grammar",
];

/// A grammar that is being read. The name None is its start.
#[derive(Default)]
struct Scope<'a> {
    definitions: HashMap<Option<&'a str>, usize>,
    /// For each include that is being read, the names that it overrides and whether the included grammar has them.
    overrides: Vec<HashMap<Option<&'a str>, bool>>,
}

pub(super) struct Reader<'r, 'a> {
    files: &'r mut SchemaFiles<'a>,
    pub syntax: Syntax<'a>,
    pub datatypes: Datatypes<'a>,
    scopes: Vec<Scope<'a>>,
    /// The references in a definition that is overridden need not lead anywhere.
    is_overridden: bool,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(super) fn new(files: &'r mut SchemaFiles<'a>) -> Self {
        Self {
            files,
            syntax: Syntax::default(),
            datatypes: Datatypes::default(),
            scopes: Vec::new(),
            is_overridden: false,
        }
    }

    pub(super) fn pattern(&mut self, element: Element<'a>) -> Result<FormId, Error> {
        let form = deeper(|| self.form(element))?;
        Ok(self.syntax.add(form, element.site))
    }

    fn form(&mut self, element: Element<'a>) -> Result<Form, Error> {
        let site = element.site;
        let tag = element.tag();
        if matches!(tag, "ref" | "parentRef" | "empty" | "text" | "notAllowed" | "externalRef") {
            element.expect_no_children()?;
        }
        Ok(match tag {
            "element" => {
                let (names, children) = name_classes::of(element)?;
                Form::Element(names, self.joined(Operator::Group, element, &children)?)
            }
            "attribute" => {
                let (names, children) = name_classes::of(element)?;
                let value = match children[..] {
                    [] => self.syntax.add(Form::Text, site),
                    _ => self.only(element, &children)?,
                };
                Form::Attribute(names, value)
            }
            "group" => Form::Joined(Operator::Group, self.patterns(element, &element.children()?)?),
            "interleave" => Form::Joined(Operator::Interleave, self.patterns(element, &element.children()?)?),
            "choice" => Form::Joined(Operator::Choice, self.patterns(element, &element.children()?)?),
            "optional" => {
                Form::Joined(Operator::Choice, vec![self.content(element)?, self.syntax.add(Form::Empty, site)])
            }
            "zeroOrMore" => {
                let repeated = Form::OneOrMore(self.content(element)?);
                Form::Joined(Operator::Choice, [repeated, Form::Empty].map(|form| self.syntax.add(form, site)).into())
            }
            "oneOrMore" => Form::OneOrMore(self.content(element)?),
            "list" => Form::List(self.content(element)?),
            "mixed" => {
                Form::Joined(Operator::Interleave, vec![self.content(element)?, self.syntax.add(Form::Text, site)])
            }
            "ref" => self.reference(element, 1)?,
            "parentRef" => self.reference(element, 2)?,
            "empty" => Form::Empty,
            "text" => Form::Text,
            "notAllowed" => Form::NotAllowed,
            "value" => Form::Value { literal: self.datatypes.literal(element)? },
            "data" => self.data(element)?,
            "externalRef" => {
                let root = self.files.enter(element)?;
                let pattern = self.pattern(root)?;
                self.files.leave();
                Form::Joined(Operator::Group, vec![pattern])
            }
            "grammar" => self.grammar(element)?,
            _ => return Err(element.unexpected("a pattern", &PATTERNS)),
        })
    }

    fn patterns(&mut self, parent: Element<'a>, children: &[Element<'a>]) -> Result<Vec<FormId>, Error> {
        if children.is_empty() {
            return Err(parent.error(format!("<{}> needs a pattern in it, such as <empty/> or <text/>", parent.tag())));
        }
        children.iter().map(|&child| self.pattern(child)).collect()
    }

    fn joined(&mut self, operator: Operator, parent: Element<'a>, children: &[Element<'a>]) -> Result<FormId, Error> {
        let patterns = self.patterns(parent, children)?;
        Ok(if let [only] = patterns[..] {
            only
        } else {
            self.syntax.add(Form::Joined(operator, patterns), parent.site)
        })
    }

    fn content(&mut self, parent: Element<'a>) -> Result<FormId, Error> {
        self.joined(Operator::Group, parent, &parent.children()?)
    }

    fn only(&mut self, parent: Element<'a>, children: &[Element<'a>]) -> Result<FormId, Error> {
        match children.get(1) {
            Some(second) => Err(second.error(format!("<{}> can hold only one pattern", parent.tag()))),
            None => self.joined(Operator::Group, parent, children),
        }
    }

    fn data(&mut self, element: Element<'a>) -> Result<Form, Error> {
        let mut params = element.children()?;
        let except = params.pop_if(|last| last.tag() == "except");
        if let Some(other) = params.iter().find(|param| param.tag() != "param") {
            return Err(other.unexpected("<param>, or one <except> at the end", &["param"]));
        }
        let datatype = self.datatypes.datatype(element, &params)?;
        let except = except.map(|except| self.joined(Operator::Choice, except, &except.children()?)).transpose()?;
        Ok(Form::Data { datatype, except })
    }

    /// A reference into the innermost grammar, or with `levels` 2 into the one around that.
    fn reference(&mut self, element: Element<'a>, levels: usize) -> Result<Form, Error> {
        let name = element.identifier("name")?;
        if self.is_overridden {
            return Ok(Form::NotAllowed);
        }
        let Some(scope) = self.scopes.len().checked_sub(levels) else {
            let grammar = if levels == 1 { "grammar" } else { "parent grammar" };
            return Err(element.error(format!("\"{name}\" is referred to, but there is no {grammar} to define it")));
        };
        Ok(Form::Reference { definition: self.definition(scope, Some(name), element) })
    }

    fn definition(&mut self, scope: usize, name: Option<&'a str>, element: Element<'a>) -> usize {
        let definitions = &mut self.syntax.definitions;
        *self.scopes[scope].definitions.entry(name).or_insert_with(|| {
            let site = element.site;
            definitions.push(Definition {
                name,
                site,
                parts: Vec::new(),
                combine: None,
                has_part_without_combine: false,
            });
            definitions.len() - 1
        })
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a grammar is being read")
    }

    fn grammar(&mut self, element: Element<'a>) -> Result<Form, Error> {
        self.scopes.push(Scope::default());
        let start = self.definition(self.scopes.len() - 1, None, element);
        self.add_components(&components(element)?)?;
        let mut numbers: Vec<usize> = self.scope().definitions.values().copied().collect();
        numbers.sort_unstable();
        self.scopes.pop();
        let all = || numbers.iter().map(|&number| &self.syntax.definitions[number]);
        match all().find(|definition| definition.parts.is_empty()) {
            Some(_) if self.is_overridden => Ok(Form::NotAllowed),
            Some(Definition { name: Some(name), site, .. }) => {
                let defined = all().filter(|other| !other.parts.is_empty()).filter_map(|other| other.name);
                Err(site.error(format!("\"{name}\" is not defined{}", did_you_mean(name, defined))))
            }
            Some(_) => {
                Err(element.error("the grammar has no start; if it is a module, name the schema that includes it"))
            }
            None => Ok(Form::Reference { definition: start }),
        }
    }

    fn add_components(&mut self, components: &[Element<'a>]) -> Result<(), Error> {
        for &component in components {
            if component.tag() == "include" { deeper(|| self.include(component))? } else { self.define(component)? }
        }
        Ok(())
    }

    fn include(&mut self, include: Element<'a>) -> Result<(), Error> {
        let own = components(include)?;
        if let Some(nested) = own.iter().find(|component| component.tag() == "include") {
            return Err(nested.error("an include cannot hold another include"));
        }
        let names = own.iter().map(|&component| defined_name(component)).collect::<Result<Vec<_>, _>>()?;
        let root = self.files.enter(include)?;
        if root.tag() != "grammar" {
            return Err(
                include.error(format!("{} is no grammar, so it cannot be included", root.site.file.path.display()))
            );
        }
        self.scope().overrides.push(names.iter().map(|&name| (name, false)).collect());
        self.add_components(&components(root)?)?;
        self.files.leave();
        let found = self.scope().overrides.pop().expect("it was pushed above");
        if let Some((component, &name)) = own.iter().zip(&names).find(|(_, name)| !found[*name]) {
            let file = root.site.file.path.display();
            return Err(component.error(format!("{} overrides nothing: {file} does not define it", shown(name))));
        }
        self.add_components(&own)
    }

    fn define(&mut self, element: Element<'a>) -> Result<(), Error> {
        let name = defined_name(element)?;
        let combine = match element.attribute("combine").map(str::trim_ascii) {
            None => None,
            Some("choice") => Some(Operator::Choice),
            Some("interleave") => Some(Operator::Interleave),
            Some(other) => {
                return Err(element.error(format!("combine is {}; allowed: choice, interleave", quoted(other))));
            }
        };
        let is_found = self.scope().overrides.iter_mut().rev().find_map(|names| names.get_mut(&name));
        let is_overridden = is_found.map(|is_found| *is_found = true).is_some();
        let was_overridden = self.is_overridden;
        self.is_overridden |= is_overridden;
        let part = if name.is_some() { self.content(element)? } else { self.only(element, &element.children()?)? };
        self.is_overridden = was_overridden;
        if is_overridden {
            return Ok(());
        }
        let number = self.definition(self.scopes.len() - 1, name, element);
        let definition = &mut self.syntax.definitions[number];
        if combine.is_none() && std::mem::replace(&mut definition.has_part_without_combine, true) {
            let advice = "say how to combine them, with the attribute combine, or with |= or &=";
            return Err(element.error(format!("{} is defined twice; {advice}", shown(name))));
        }
        if combine.is_some_and(|combine| *definition.combine.get_or_insert(combine) != combine) {
            return Err(element.error(format!("{} is combined both by choice and by interleave", shown(name))));
        }
        if definition.parts.is_empty() {
            definition.site = element.site;
        }
        definition.parts.push(part);
        Ok(())
    }
}

/// The starts, definitions and includes in a grammar or an include, also those in a `div`.
fn components(parent: Element<'_>) -> Result<Vec<Element<'_>>, Error> {
    let mut components = Vec::new();
    let mut waiting = parent.children()?;
    waiting.reverse();
    while let Some(child) = waiting.pop() {
        match child.tag() {
            "start" | "define" | "include" => components.push(child),
            "div" => waiting.extend(child.children()?.into_iter().rev()),
            _ => return Err(child.unexpected("start, define, div or include", &["start", "define", "div", "include"])),
        }
    }
    Ok(components)
}

fn defined_name(component: Element<'_>) -> Result<Option<&str>, Error> {
    if component.tag() == "start" { Ok(None) } else { component.identifier("name").map(Some) }
}
