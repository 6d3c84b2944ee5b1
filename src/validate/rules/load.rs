//! Compiles rules files. Every mistake that needs neither data nor an XSD is found here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;

use super::Rules;
use super::checks::{Assert, Equals, Kind, Length, Matches, OneOf, Range, RefersTo, Required, Unique, ValueCheck};
use super::common::{Common, Field};
use super::loader::Loader;
use super::rule::Rule;

use super::settings::{FileSettings, RuleSettings};
use super::totals::OnFailure;
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::xml::Resolver;
use crate::model::Constraint;
use crate::model::wording::suggestion;
use crate::validate::schematron::{EmbeddedRules, Schematron, Vocabulary};
use crate::validate::{CompiledSchematrons, Severities};
use crate::xpath::{Dialect, Expression, Pattern, StaticContext};
use crate::yaml::{self, Located};

/// What findings that come from no rule have in place of an id.
pub(crate) const BUILT_IN_IDS: [&str; 11] =
    ["xsd", "xml", "source", "join", "dtd", "relaxng", "schema", "xslt", "rules", "when", "expect"];
/// No YAML rule may have one of these.
const RESERVED_IDS: [&str; 4] = ["xsd", "xml", "source", "join"];
const DEFAULT_KEY: &str = "@id";

/// What rules files are loaded with.
pub(crate) struct RulesSettings<'a> {
    /// The flow's. YAML rules and compiled Schematron read them as `$name`.
    pub params: &'a [(String, String)],
    /// For the `.sch` files that have it.
    pub phase: Option<&'a str>,
    /// These hold in its place, each for one file.
    pub own_phases: &'a BTreeMap<PathBuf, String>,
    pub resolver: &'a Resolver,
    pub severities: &'a Arc<Severities>,
    pub stylesheets: &'a CompiledSchematrons,
}

#[derive(PartialEq)]
enum Format {
    Yaml,
    Schematron,
    CompiledSchematron,
}

impl Format {
    fn of(file: &Path) -> Self {
        match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "sch" => Self::Schematron,
            "xsl" | "xslt" => Self::CompiledSchematron,
            _ => Self::Yaml,
        }
    }
}

impl Rules {
    pub(crate) fn load(files: &[PathBuf], settings: &RulesSettings<'_>) -> Result<Self, Error> {
        let &RulesSettings { params, phase, own_phases, resolver, severities, stylesheets } = settings;
        let files_in = |format| files.iter().filter(move |file| Format::of(file) == format);
        let read = |file: &PathBuf| Ok((file.clone(), Charset::read_text(file)?));
        let texts: Vec<_> = files_in(Format::Yaml).map(read).collect::<Result<_, Error>>()?;
        let mut rules = Self::compile(&texts, params, Arc::clone(severities))?;
        for file in files_in(Format::Schematron) {
            let own_phase = own_phases.get(file);
            let schema =
                rules.schematrons.push_mut(Schematron::load(file, own_phase.map(String::as_str).or(phase), resolver)?);
            if let Some(own) = own_phase.filter(|own| !schema.phases.contains(own)) {
                let advice = suggestion(own, "the phases are", schema.phases.iter().map(String::as_str));
                return Err(Error::Usage(format!("{} has no phase \"{own}\"{advice}", file.display())));
            }
            rules.files_read.extend_from_slice(&schema.files_read);
            rules.ids.append(&mut schema.ids);
        }
        let phases = || rules.schematrons.iter().flat_map(|schema| &schema.phases).map(String::as_str);
        if let Some(phase) = phase.filter(|&phase| phases().all(|known| known != phase)) {
            let advice = match files_in(Format::CompiledSchematron).next() {
                Some(file) if rules.schematrons.is_empty() => {
                    format!("; {} is compiled for one phase, so name the .sch file instead", file.display())
                }
                _ => suggestion(phase, "the phases are", phases()),
            };
            return Err(Error::Usage(format!("no Schematron file among the rules has the phase \"{phase}\"{advice}")));
        }
        for file in files_in(Format::CompiledSchematron) {
            let schema = rules.compiled.push_mut(stylesheets.load(file, params)?);
            rules.files_read.extend_from_slice(schema.files());
            rules.ids.extend_from_slice(schema.ids());
        }
        rules.declare_ids();
        Ok(rules)
    }

    /// Adds the Schematron that stands in a grammar. It is for every document that the grammar is for.
    pub(crate) fn add_embedded(&mut self, embedded: &EmbeddedRules, resolver: &Resolver) -> Result<(), Error> {
        let mut schema = embedded.compile(resolver)?;
        schema.vocabulary = Vocabulary::default();
        self.files_read.extend_from_slice(&schema.files_read);
        self.ids.append(&mut schema.ids);
        self.schematrons.push(schema);
        self.embedded += 1;
        self.declare_ids();
        Ok(())
    }

    fn declare_ids(&self) {
        for id in self.ids() {
            self.severities().declare(id);
        }
    }

    pub(super) fn compile(
        texts: &[(PathBuf, String)],
        params: &[(String, String)],
        severities: Arc<Severities>,
    ) -> Result<Self, Error> {
        let parse = |(file, text): &'_ (PathBuf, String)| yaml::parse(text, file).map_err(Error::Rules);
        let settings: Vec<FileSettings> = texts.iter().map(parse).collect::<Result<_, _>>()?;
        let files = || texts.iter().map(|(file, _)| file.as_path()).zip(&settings);
        let mut ids = Ids::of(files())?;
        let mut rules = Self { severities, ..Self::default() };
        for (file, settings) in files() {
            let namespaces: Vec<_> = settings.namespaces.0.iter().map(|(prefix, uri)| (&prefix.value, uri)).collect();
            let names = StaticContext::new(Dialect::Gate).with_namespaces(&namespaces);
            let names = names.with_params(params.iter().map(|(name, value)| (name, value)));
            add_file(&mut Loader::new(file, names, &mut rules), settings, &mut ids)?;
        }
        Ok(rules)
    }

    pub(super) fn default_key() -> Option<&'static Expression> {
        static COMPILED: LazyLock<Option<Expression>> =
            LazyLock::new(|| Expression::compile(DEFAULT_KEY, &mut StaticContext::new(Dialect::Gate)).ok());
        COMPILED.as_ref()
    }
}

/// The ids in use, and where each was given.
struct Ids(HashMap<String, String>);

impl Ids {
    fn of<'f>(files: impl Iterator<Item = (&'f Path, &'f FileSettings)>) -> Result<Self, Error> {
        let mut ids = HashMap::new();
        for (file, settings) in files {
            for id in settings.rules.iter().flatten().filter_map(|rule| rule.id.as_ref()) {
                let problem = match ids.insert(id.value.clone(), format!("{}:{}", file.display(), id.line)) {
                    _ if id.trim().is_empty() || id.contains(char::is_control) => {
                        "an id must be one line of text".into()
                    }
                    _ if RESERVED_IDS.contains(&id.as_str()) => {
                        format!("the id \"{}\" is kept for findings that come from no rule; choose another", id.value)
                    }
                    Some(place) => format!("the id \"{}\" is already used at {place}; choose another", id.value),
                    None => continue,
                };
                return Err(Error::Rules(Mistake::at(file, id.line, problem)));
            }
        }
        Ok(Self(ids))
    }

    /// Makes an id such as `customer-name-required`. It stays the same when other rules are added or moved, unless they
    /// have the same field and check.
    fn make(&mut self, subject: &str, check: &str) -> String {
        let words = subject.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem = words.take(4).chain([check]).collect::<Vec<_>>().join("-").to_lowercase();
        let (mut id, mut count) = (stem.clone(), 1);
        while self.0.try_insert(id.clone(), String::new()).is_err() {
            count += 1;
            id = format!("{stem}-{count}");
        }
        id
    }
}

fn add_file(loader: &mut Loader<'_>, settings: &FileSettings, ids: &mut Ids) -> Result<(), Error> {
    loader.add_file_read(loader.file);
    if settings.rules.is_none() && settings.record.is_none() {
        return Err(Error::Rules(Mistake::in_file(loader.file, "the file has no rules; list them under \"rules:\"")));
    }
    let record = settings.record.as_ref().map(|text| add_record(loader, text)).transpose()?;
    if let Some(text) = &settings.key {
        let key = loader.compiled("key", text, Expression::compile)?;
        loader.rules.key.get_or_insert(key);
    }
    for rule in settings.rules.iter().flatten() {
        let Some(rule) = compile_rule(loader, rule, record, ids)? else { continue };
        loader.rules.rules.push(Rule { streamed_field: rule.to_streamed_field(), ..rule });
    }
    loader.rules.sees_text_nodes |= loader.names.sees_text_nodes;
    Ok(())
}

fn add_record(loader: &mut Loader<'_>, text: &Located<String>) -> Result<usize, Error> {
    let record = loader.compiled("record", text, Pattern::compile)?;
    let first = loader.rules.record.get_or_insert(record);
    if first.value.text() != text.trim() {
        let (here, there, file) = (text.trim(), first.value.text(), first.file.display());
        let message = format!("record is {here}, but {there} at {file}:{}; make them the same", first.line);
        return Err(loader.mistake(text.line, message));
    }
    loader.selector("record", text)
}

/// None if the rule is off.
fn compile_rule(
    loader: &mut Loader<'_>,
    settings: &Located<RuleSettings>,
    record: Option<usize>,
    ids: &mut Ids,
) -> Result<Option<Rule>, Error> {
    let line = settings.line;
    let check = first_check(loader, settings)?;
    let subject = settings.field.as_ref().or(settings.assert.as_ref()).map_or("", |text| text.as_str());
    let id: Arc<str> = settings.id.as_ref().map_or_else(|| ids.make(subject, check), |id| id.value.clone()).into();
    loader.rules.ids.push(id.to_string());
    let Some(severity) = loader.rules.severities.of(&id, settings.severity) else { return Ok(None) };
    let own_context = settings.context.as_ref().map(|text| loader.selector("context", text)).transpose()?;
    let mut formula =
        |key, text: &Option<_>| text.as_ref().map(|text| loader.formula(key, text, OnFailure::Report)).transpose();
    let when = formula("when", &settings.when)?;
    let field = formula("field", &settings.field)?.map(Field::new);
    let equals = formula("equals", &settings.equals)?.map(|expected| {
        // A `type` that cannot be compiled is reported with the checks of values.
        let kind =
            settings.kind.as_ref().and_then(|kind| Kind::compile(kind.value, settings.format.as_deref().cloned()).ok());
        Equals::new(expected, settings.restate, kind)
    });
    let constraint = |loader: &mut Loader<'_>, target: &str| {
        let constraints = &mut loader.rules.constraints;
        constraints.push(Constraint {
            rule: id.clone(),
            severity,
            target: target.trim().to_owned(),
            fields: String::new(),
        });
        constraints.len() as u32 - 1
    };
    let unique = field
        .as_ref()
        .and_then(|field| Unique::new(settings.unique, field, own_context.is_some(), || constraint(loader, subject)));
    let refers_to = match &settings.refers_to {
        Some(text) => {
            Some(RefersTo { targets: loader.selector("refers-to", text)?, constraint: constraint(loader, text) })
        }
        None => None,
    };
    let rule = Rule {
        file: loader.file.to_owned(),
        line,

        has_own_context: own_context.is_some(),
        is_declared: false.into(),
        when,
        required: if settings.required { field.as_ref().map(Required::new) } else { None },
        value_checks: value_checks(settings, loader)?,
        assert: settings.assert.as_ref().map(|text| Assert::compile(text, field.as_ref(), loader)).transpose()?,
        common: Common {
            id,
            severity,
            context: own_context.or(record),
            message: settings.message.as_ref().map(|text| loader.message(text)).transpose()?,
            field,
        },
        equals,
        unique,
        refers_to,
        streamed_field: None,
        probes: Vec::new(),
    };
    Ok(Some(rule.with_probes()))
}

/// The key of the rule's first check, if its keys go together.
fn first_check(loader: &Loader<'_>, settings: &Located<RuleSettings>) -> Result<&'static str, Error> {
    let leaves_record = settings.field.as_ref().is_some_and(|field| field.trim_start().starts_with(".."));
    let companions = [
        ("restate", "equals", settings.restate && settings.equals.is_none()),
        // Only the envelope is written anew, and only a rule with a context runs there.
        ("restate", "context", settings.restate && settings.context.is_none() && leaves_record),
        ("unit", "length", settings.unit.is_some() && settings.length.is_none()),
        ("format", "type", settings.format.is_some() && settings.kind.is_none()),
    ];
    let problem = match (companions.into_iter().find(|&(.., is_alone)| is_alone), settings.first_check()) {
        (Some((key, needed, _)), _) => format!("{key} needs {needed} in the same rule"),
        (_, None) => {
            let keys: Vec<&str> = settings.checks().map(|(key, _)| key).collect();
            format!("the rule has no check; add one of {}", keys.join(", "))
        }
        (_, Some(check)) if check != "assert" && settings.field.is_none() => {
            format!("{check} needs a field to check, such as field: Customer/Name")
        }
        (_, Some(check)) => return Ok(check),
    };
    Err(loader.mistake(settings.line, problem))
}

fn value_checks(rule: &RuleSettings, loader: &mut Loader<'_>) -> Result<Vec<ValueCheck>, Error> {
    fn compiled<S, C>(
        settings: &Option<Located<S>>,
        loader: &Loader<'_>,
        compile: impl FnOnce(&S) -> Result<C, String>,
    ) -> Result<Option<C>, Error> {
        let placed =
            |settings: &Located<S>| compile(settings).map_err(|message| loader.mistake(settings.line, message));
        settings.as_ref().map(placed).transpose()
    }
    let (unit, format) = (rule.unit.as_deref().copied(), rule.format.as_deref().cloned());
    let kind = compiled(&rule.kind, loader, |&kind| Kind::compile(kind, format))?;
    let checks = [
        compiled(&rule.length, loader, |length| Length::compile(length, unit))?.map(ValueCheck::Length),
        compiled(&rule.regex, loader, |regex| Matches::compile(regex))?.map(ValueCheck::Regex),
        rule.one_of.as_ref().map(|codes| OneOf::compile(codes, loader)).transpose()?.map(ValueCheck::OneOf),
        kind.clone().map(ValueCheck::Kind),
        compiled(&rule.range, loader, |bounds| Range::compile(bounds, kind))?.map(ValueCheck::Range),
        rule.checksum.map(ValueCheck::Checksum),
    ];
    Ok(checks.into_iter().flatten().collect())
}
