//! Compiles the patterns of one phase of a schema.

use std::path::Path;
use std::sync::Arc;

use typed_arena::Arena;

use super::dispatch::Dispatch;
use super::element::{Element, Kind, Param, Reader, SCHEMATRON_NAMESPACE};
use super::labels::Labels;
use super::message::MessageTemplate;
use super::reach::Declaration;
use super::scope::Scope;
use super::{Check, NO_ID, Rule, Schematron, Vocabulary};
use crate::error::Error;
use crate::input::xml::Resolver;
use crate::model::XML_NAMESPACE;
use crate::model::finding::Assertion;
use crate::model::wording::suggestion;
use crate::xpath::{Builder, Code, Declared, Key};

const ALL_PATTERNS: &str = "#ALL";
const DEFAULT_PHASE: &str = "#DEFAULT";
/// XSLT declarations that only a template or an instruction could use, and no rule can reach those.
const UNREACHABLE: [&str; 9] = [
    "template",
    "output",
    "attribute-set",
    "character-map",
    "namespace-alias",
    "mode",
    "accumulator",
    "import-schema",
    "preserve-space",
];

type Top<'a> = Element<'a, 'static>;

impl Schematron {
    /// Compiles `phase` if the schema has it, and else its default phase.
    pub(crate) fn load(path: &Path, phase: Option<&str>, resolver: &Resolver) -> Result<Self, Error> {
        let (texts, parsed) = (Arena::new(), Arena::new());
        let reader = Reader::new(&texts, &parsed, resolver);
        Self::compile(&reader, reader.root(path)?, phase)
    }

    pub(super) fn compile<'a>(reader: &Reader<'a>, schema: Top<'a>, phase: Option<&str>) -> Result<Self, Error> {
        let mut scope = Scope::new(reader, is_version_1(&schema)?);
        let sections = Sections::of(&schema, &mut scope)?;
        let mut phases: Vec<String> =
            sections.phases.iter().map(|phase| phase.required_word("id")).collect::<Result<_, _>>()?;
        phases.push(ALL_PATTERNS.to_owned());
        let asked = phase.filter(|&asked| phases.iter().any(|known| known == asked)).map(str::to_owned);
        if phase == Some(DEFAULT_PHASE) {
            phases.push(DEFAULT_PHASE.to_owned());
        }
        let phase = match asked.or_else(|| schema.word("defaultPhase")).filter(|phase| phase != ALL_PATTERNS) {
            Some(id) => Some(find(&sections.phases, &id, "phase", &schema)?),
            None => None,
        };
        let prefixes = scope.namespaces.as_slice().into();
        phase.unwrap_or(schema).ensure_supported()?;
        let mut compiler =
            Compiler { scope: &mut scope, sections: &sections, prefixes, vocabulary: Vocabulary::default() };
        let rules = compiler.rules(phase);
        let (ids, vocabulary) = (compiler.ids_of_all_phases(), compiler.vocabulary);
        // A mistake in a declaration may be the cause of one in a rule, so it is reported first.
        scope.references.ensure_reached_are_sound()?;
        let rules = rules?;
        if rules.iter().all(|rule| rule.checks.is_empty()) {
            return Err(phase.unwrap_or(schema).mistake("no assert or report is active, so nothing would be checked"));
        }
        Ok(Self {
            dispatch: Dispatch::new(&rules),
            rules,
            library: scope.library,
            sees_text_nodes: scope.sees_text_nodes,
            files_read: reader.paths(),
            phases,
            ids,
            vocabulary,
        })
    }
}

fn is_version_1(schema: &Top<'_>) -> Result<bool, Error> {
    if schema.kind() != Kind::Sch("schema") {
        let expected = format!("expected <schema> in the namespace {SCHEMATRON_NAMESPACE}");
        let namespace = schema.node.tag_name().namespace().unwrap_or("no namespace");
        return Err(schema.mistake(format!("the root element is {} in {namespace}; {expected}", schema.tag())));
    }
    match schema.word("queryBinding").map(|binding| binding.to_lowercase()).as_deref() {
        None | Some("xslt" | "xslt1" | "xpath") => Ok(true),
        Some("xslt2" | "xslt3" | "xpath2" | "xpath3" | "xpath31") => Ok(false),
        Some(other) => {
            Err(schema.mistake_in("queryBinding", format!("\"{other}\" is not supported; use xslt, xslt2 or xslt3")))
        }
    }
}

/// The one of `elements` that has this id. `what` they are is for the message at `referrer`.
fn find<'a>(elements: &[Top<'a>], id: &str, what: &str, referrer: &Element<'_, '_>) -> Result<Top<'a>, Error> {
    elements.iter().find(|element| element.word("id").as_deref() == Some(id)).copied().ok_or_else(|| {
        let known = elements.iter().filter_map(|element| element.node.attribute("id"));
        referrer.mistake(format!("no {what} has the id \"{id}\"{}", suggestion(id, "there are", known)))
    })
}

fn is_variable(element: &Element<'_, '_>) -> bool {
    matches!(element.kind(), Kind::Sch("let") | Kind::Xsl("variable" | "param"))
}

/// Whether an element of a pattern runs only if something refers to it.
fn is_declaration(element: &Element<'_, '_>) -> bool {
    is_variable(element) || element.is_abstract() || matches!(element.kind(), Kind::Xsl("function" | "key"))
}

/// The top-level elements of a schema, by kind.
#[derive(Default)]
struct Sections<'a> {
    variables: Vec<Top<'a>>,
    functions: Vec<Top<'a>>,
    keys: Vec<Top<'a>>,
    phases: Vec<Top<'a>>,
    patterns: Vec<Top<'a>>,
    abstract_patterns: Vec<Top<'a>>,
    abstract_rules: Vec<Top<'a>>,
    diagnostics: Vec<Top<'a>>,
}

impl<'a> Sections<'a> {
    fn of(schema: &Top<'a>, scope: &mut Scope<'_, 'a>) -> Result<Self, Error> {
        let (mut sections, reader) = (Self::default(), scope.reader);
        for child in reader.children(schema)? {
            if matches!(child.kind(), Kind::Sch("pattern" | "rules")) {
                // If the pattern is active, it is read again, and a mistake in it is reported then.
                for inner in reader.children(&child).unwrap_or_default() {
                    match inner.kind() {
                        Kind::Xsl("function") => sections.functions.push(inner),
                        Kind::Xsl("key") => sections.keys.push(inner),
                        _ if inner.is_abstract() => sections.abstract_rules.push(inner),
                        _ => {}
                    }
                }
            }
            match child.kind() {
                _ if is_variable(&child) => sections.variables.push(child),
                Kind::Sch("ns") => scope.namespaces.push((child.required_word("prefix")?, child.required_word("uri")?)),
                Kind::Xsl("function") => sections.functions.push(child),
                Kind::Xsl("key") => sections.keys.push(child),
                Kind::Sch("phase") => sections.phases.push(child),
                Kind::Sch("pattern" | "group") if child.is_abstract() => sections.abstract_patterns.push(child),
                Kind::Sch("pattern" | "group") => sections.patterns.push(child),
                Kind::Sch("diagnostics") => sections.diagnostics.extend(reader.children(&child)?),
                Kind::Sch("rules" | "properties") => {}
                Kind::Xsl(name) if UNREACHABLE.contains(&name) => {}
                // `format-number()` takes no name of a format, so it cannot reach one that has a name.
                Kind::Xsl("decimal-format") if child.has("name") => {}
                Kind::Xsl("decimal-format") => {
                    scope.references.hold(Declaration::DecimalFormat, child.unsupported("a schema"))
                }
                _ => return Err(child.unsupported("a schema")),
            }
        }
        Ok(sections)
    }
}

/// An active pattern.
struct Instance<'a> {
    id: Option<String>,
    /// The pattern itself, or the abstract one that it is an instance of.
    body: Top<'a>,
    params: Vec<Param>,
}

/// Variables of the whole document that are declared, each with its element.
type Globals<'a, 'p> = Vec<(Element<'a, 'p>, (String, Declared))>;

struct Compiler<'c, 'r, 'a> {
    scope: &'c mut Scope<'r, 'a>,
    sections: &'c Sections<'a>,
    prefixes: Arc<[(String, String)]>,
    vocabulary: Vocabulary,
}

impl<'a> Compiler<'_, '_, 'a> {
    /// A pattern's variables are seen everywhere, as published rules expect, but hide others only within it.
    fn rules(&mut self, phase: Option<Top<'a>>) -> Result<Vec<Rule>, Error> {
        let (sections, reader) = (self.sections, self.scope.reader);
        let of_phase = phase.map(|phase| reader.children(&phase)).transpose()?;
        let instances = self.instances(of_phase.as_deref())?;
        let mut patterns = Vec::new();
        for instance in &instances {
            let children = reader.children(&instance.body.with_params(&instance.params))?;
            patterns.push((self.declare(&children)?, children));
        }
        let mut globals = self.declare(&sections.variables)?;
        globals.extend(self.declare(&of_phase.unwrap_or_default())?);
        self.compile_library(&globals);
        let (mut rules, outer) = (Vec::new(), self.scope.variables.len());
        for (pattern, (instance, (variables, children))) in instances.iter().zip(&patterns).enumerate() {
            for (element, variable) in variables {
                self.define(element, variable.1);
                self.scope.variables.push(variable.clone());
            }
            for child in children.iter().filter(|child| !is_declaration(child)) {
                if child.kind() != Kind::Sch("rule") {
                    return Err(child.unsupported("a pattern"));
                }
                let number = rules.last().map_or(0, Rule::next_number);
                rules.push(Rule { number, ..self.rule(child, pattern, instance, children)? });
            }
            self.scope.variables.truncate(outer);
        }
        Ok(rules)
    }

    fn instances(&self, of_phase: Option<&[Top<'a>]>) -> Result<Vec<Instance<'a>>, Error> {
        let mut active = Vec::new();
        for child in of_phase.unwrap_or_default().iter().filter(|child| !is_variable(child)) {
            if child.kind() != Kind::Sch("active") {
                return Err(child.unsupported("a phase"));
            }
            active.push(find(&self.sections.patterns, &child.required_word("pattern")?, "pattern", child)?.word("id"));
        }
        let is_active = |pattern: &&Top<'a>| of_phase.is_none() || active.contains(&pattern.word("id"));
        self.sections.patterns.iter().filter(is_active).map(|pattern| self.instance(pattern)).collect()
    }

    fn instance(&self, pattern: &Top<'a>) -> Result<Instance<'a>, Error> {
        if pattern.kind() != Kind::Sch("pattern") {
            return Err(pattern.unsupported("a schema"));
        }
        pattern.ensure_supported()?;
        let mut instance = Instance { id: pattern.word("id"), body: *pattern, params: Vec::new() };
        if let Some(id) = pattern.word("is-a") {
            instance.body = find(&self.sections.abstract_patterns, &id, "abstract pattern", pattern)?;
            instance.body.ensure_supported()?;
            for param in self.scope.reader.children(pattern)? {
                if param.kind() != Kind::Sch("param") {
                    return Err(param.unsupported("a pattern with is-a"));
                }
                instance
                    .params
                    .push(Param { name: param.required_word("name")?, value: param.required("value")?.into() });
            }
        }
        Ok(instance)
    }

    fn declare<'p>(&mut self, elements: &[Element<'a, 'p>]) -> Result<Globals<'a, 'p>, Error> {
        let declare = |element: &Element<'a, 'p>| {
            let name = element.required_word("name")?;
            Ok((*element, (name.clone(), self.scope.declare(name, None))))
        };
        elements.iter().filter(|element| is_variable(element)).map(declare).collect()
    }

    fn define(&mut self, element: &Element<'a, '_>, variable: Declared) {
        let value = self.scope.defined(element, Declaration::Variable(variable.number), |scope| scope.value(element));
        self.scope.library.variables[variable.number] = value;
    }

    /// All names are known before anything is compiled, so the order of declarations does not matter.
    fn compile_library(&mut self, globals: &Globals<'a, '_>) {
        let sections = self.sections;
        let functions: Vec<_> = sections.functions.iter().filter(|one| self.scope.declare_function(one)).collect();
        for name in sections.keys.iter().filter_map(|key| key.word("name")) {
            if !self.scope.keys.contains(&name) {
                self.scope.keys.push(name);
            }
        }
        for (element, (_, variable)) in globals {
            self.define(element, *variable);
        }
        for (number, function) in functions.into_iter().enumerate() {
            let body = self.scope.defined(function, Declaration::Function(number), |scope| scope.function(function));
            // A function with a mistake keeps its number. If anything can call it, the schema is refused.
            let nothing = || Builder::default().finish(Code::sequence(Vec::new()));
            self.scope.library.functions.push(body.unwrap_or_else(nothing));
        }
        self.scope.library.keys.resize_with(self.scope.keys.len(), Vec::new);
        for key in &sections.keys {
            let name = key.word("name");
            let Some(number) = self.scope.keys.iter().position(|known| Some(known) == name.as_ref()) else { continue };
            let definition = self.scope.defined(key, Declaration::Key(number), |scope| {
                let nodes = scope.pattern(key, "match")?;
                Ok(Key { nodes, values: scope.expression(key, "use")?, is_textual: scope.is_version_1 })
            });
            self.scope.library.keys[number].extend(definition);
        }
    }

    /// The ids that findings can have, whichever phase is run.
    fn ids_of_all_phases(&self) -> Vec<String> {
        let children =
            |parent: &Element<'a, '_>| self.scope.reader.children(&parent.with_params(&[])).unwrap_or_default();
        let mut ids = Vec::new();
        for instance in self.sections.patterns.iter().filter_map(|pattern| self.instance(pattern).ok()) {
            let siblings = children(&instance.body);
            for rule in siblings.iter().filter(|sibling| !is_declaration(sibling)) {
                let of_rule = rule.with_params(&instance.params).word("id").or_else(|| instance.id.clone());
                let mut pending = children(rule);
                while let Some(child) = pending.pop() {
                    match child.kind() {
                        Kind::Sch("extends") => {
                            let Ok(extension) = self.extension(&child, &siblings) else { break };
                            pending.extend(extension);
                        }
                        Kind::Sch("assert" | "report") => {
                            let id = child.with_params(&instance.params).word("id").or_else(|| of_rule.clone());
                            ids.push(id.unwrap_or_else(|| NO_ID.to_owned()));
                        }
                        _ => {}
                    }
                }
            }
        }
        ids
    }

    /// `siblings` are the elements of its pattern.
    fn rule(
        &mut self,
        element: &Element<'a, '_>,
        pattern: usize,
        instance: &Instance<'a>,
        siblings: &[Element<'a, '_>],
    ) -> Result<Rule, Error> {
        element.ensure_supported()?;
        let id = element.word("id").or_else(|| instance.id.clone()).as_deref().unwrap_or(NO_ID).into();
        let mut rule = Rule {
            number: 0,
            id,
            pattern,
            context: self.scope.pattern(element, "context")?,
            checks: Vec::new(),
            needs: Vec::new(),
        };
        let prefixes = self.scope.prefixes(element);
        self.vocabulary.add(rule.context.text(), |prefix| match prefix {
            "xml" => Some(XML_NAMESPACE),
            _ => prefixes.iter().rfind(|(bound, _)| bound == prefix).map(|(_, uri)| uri.as_str()),
        });
        let outer = self.scope.variables.len();
        let mut pending = self.scope.reader.children(element)?;
        pending.reverse();
        while let Some(child) = pending.pop() {
            match child.kind() {
                _ if is_variable(&child) => {
                    let next = Declaration::Variable(self.scope.library.variables.len());
                    let value = self.scope.defined(&child, next, |scope| scope.value(&child));
                    self.scope.declare(child.required_word("name")?, value);
                }
                Kind::Sch("extends") => pending.extend(self.extension(&child, siblings)?.into_iter().rev()),
                Kind::Sch("assert" | "report") => rule.checks.push(self.check(&child, element, &rule, instance)?),
                _ => return Err(child.unsupported("a rule")),
            }
        }
        self.scope.variables.truncate(outer);
        let needs = |check: &Check| if check.written.is_report { Vec::new() } else { check.test.true_without() }.into();
        rule.needs = rule.checks.iter().map(needs).collect();
        Ok(rule)
    }

    /// The content of the abstract rule that `extends` names: that of its own pattern, else of any.
    fn extension<'p>(
        &self,
        extends: &Element<'a, 'p>,
        siblings: &[Element<'a, '_>],
    ) -> Result<Vec<Element<'a, 'p>>, Error> {
        let own = siblings.iter().filter(|sibling| sibling.is_abstract()).map(|rule| rule.with_params(&[]));
        let candidates: Vec<_> = own.chain(self.sections.abstract_rules.iter().copied()).collect();
        let extended = find(&candidates, &extends.required_word("rule")?, "abstract rule", extends)?;
        self.scope.reader.children(&extends.deeper(extended)?)
    }

    fn check(
        &mut self,
        element: &Element<'a, '_>,
        of_rule: &Element<'a, '_>,
        rule: &Rule,
        instance: &Instance<'a>,
    ) -> Result<Check, Error> {
        let test = self.scope.expression(element, "test")?;
        let with_subject = [element, of_rule].into_iter().find(|holder| holder.has("subject"));
        let mut diagnostics = Vec::new();
        for id in element.attribute("diagnostics").unwrap_or_default().split_ascii_whitespace() {
            let diagnostic = find(&self.sections.diagnostics, id, "diagnostic", element)?;
            diagnostics.push(MessageTemplate::compile(&diagnostic.with_params(element.params), self.scope)?);
        }
        let written = Assertion {
            is_report: element.kind() == Kind::Sch("report"),
            test: test.text().to_owned(),
            flag: element.word("flag"),
            role: element.word("role"),
            see: element.word("see"),
            context: rule.context.text().to_owned(),
            pattern: instance.id.clone(),
            prefixes: Arc::clone(&self.prefixes),
        };
        Ok(Check {
            id: element.word("id").map_or_else(|| rule.id.clone(), Arc::from),
            labels: Labels::compile([element, of_rule], self.scope)?,
            subject: with_subject.map(|holder| self.scope.expression(holder, "subject")).transpose()?,
            message: MessageTemplate::compile(element, self.scope)?,
            written: Arc::new(written),
            test,
            diagnostics,
        })
    }
}
