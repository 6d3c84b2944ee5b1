//! Compiles rules files. Every mistake that needs neither data nor an XSD is found here.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;

use super::checks::{Assert, Equals, RefersTo, Required, Unique, ValueCheck};
use super::formula::{Formula, MessageTemplate};
use super::rule::{Field, Rule};
use super::schematron::Schematron;
use super::selector::Selector;
use super::settings::{FileSettings, RuleSettings};
use super::spread::Spread;
use super::totals::{RuleTotal, Stake};
use super::{Rules, Written};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::model::Constraint;
use crate::model::wording::suggestion;
use crate::xpath::{Dialect, Expression, Pattern, StaticContext, SyntaxError, TextTemplate};
use crate::yaml::{self, Located};

/// What findings that come from no rule have in place of an id.
const RESERVED_IDS: [&str; 4] = ["xsd", "xml", "source", "join"];
const DEFAULT_KEY: &str = "@id";

impl Rules {
    /// `params` are the flow's: YAML rules read them as `$name`. `phase` is for the Schematron files that have it.
    pub(crate) fn load(files: &[PathBuf], params: &[(String, String)], phase: Option<&str>) -> Result<Self, Error> {
        let is_schematron = |file: &&PathBuf| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("sch"));
        let (schemas, others): (Vec<_>, Vec<_>) = files.iter().partition(is_schematron);
        let read = |file: &PathBuf| Ok((file.clone(), Charset::read_text(file)?));
        let mut rules = Self::compile(&others.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?, params)?;
        for file in schemas {
            let schema = rules.schematrons.push_mut(Schematron::load(file, phase)?);
            rules.files_read.append(&mut schema.files_read);
        }
        let phases = || rules.schematrons.iter().flat_map(|schema| &schema.phases).map(String::as_str);
        if let Some(phase) = phase.filter(|&phase| phases().all(|known| known != phase)) {
            let advice = suggestion(phase, "the phases are", phases());
            return Err(Error::Usage(format!("no Schematron file among the rules has the phase \"{phase}\"{advice}")));
        }
        Ok(rules)
    }

    pub(super) fn compile(texts: &[(PathBuf, String)], params: &[(String, String)]) -> Result<Self, Error> {
        let parse = |(file, text): &'_ (PathBuf, String)| yaml::parse(text, file).map_err(Error::Rules);
        let settings: Vec<FileSettings> = texts.iter().map(parse).collect::<Result<_, _>>()?;
        let files = || texts.iter().map(|(file, _)| file.as_path()).zip(&settings);
        let mut ids = Ids::of(files())?;
        let mut rules = Self::default();
        for (file, settings) in files() {
            let namespaces: Vec<_> = settings.namespaces.0.iter().map(|(prefix, uri)| (&prefix.value, uri)).collect();
            let names = StaticContext::new(Dialect::Gate).with_namespaces(&namespaces);
            let names = names.with_params(params.iter().map(|(name, value)| (name, value)));
            let first_selector = rules.selectors.len();
            Loader { file, names, first_selector, rules: &mut rules }.add_file(settings, &mut ids)?;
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
                let complaint = match ids.insert(id.value.clone(), format!("{}:{}", file.display(), id.line)) {
                    _ if id.trim().is_empty() || id.contains(char::is_control) => {
                        "an id must be one line of text".into()
                    }
                    _ if RESERVED_IDS.contains(&id.as_str()) => {
                        format!("the id \"{}\" is kept for findings that come from no rule; choose another", id.value)
                    }
                    Some(place) => format!("the id \"{}\" is already used at {place}; choose another", id.value),
                    None => continue,
                };
                return Err(Error::Rules(Mistake::at(file, id.line, complaint)));
            }
        }
        Ok(Self(ids))
    }

    /// `customer-name-required`: it stays the same when other rules are added or moved, unless they are its like.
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

/// Adds one file to the rules.
pub(super) struct Loader<'l> {
    pub file: &'l Path,
    names: StaticContext<'static>,
    /// Earlier selectors are of other files, where a prefix may mean something else.
    first_selector: usize,
    rules: &'l mut Rules,
}

impl Loader<'_> {
    fn add_file(&mut self, settings: &FileSettings, ids: &mut Ids) -> Result<(), Error> {
        self.note_read(self.file);
        if settings.rules.is_none() && settings.record.is_none() {
            return Err(Error::Rules(Mistake::in_file(self.file, "the file has no rules; list them under \"rules:\"")));
        }
        let record = settings.record.as_ref().map(|text| self.add_record(text)).transpose()?;
        if let Some(text) = &settings.key {
            let key = self.compiled("key", text, Expression::compile)?;
            self.rules.key.get_or_insert(key);
        }
        for rule in settings.rules.iter().flatten() {
            let rule = self.rule(rule, record, ids)?;
            self.rules.rules.push(Rule { spread: Spread::of(&rule), ..rule });
        }
        self.rules.sees_text_nodes |= self.names.sees_text_nodes;
        Ok(())
    }

    fn add_record(&mut self, text: &Located<String>) -> Result<usize, Error> {
        let record = self.compiled("record", text, Pattern::compile)?;
        let first = self.rules.record.get_or_insert(record);
        if first.value.text() != text.trim() {
            let (here, there, file) = (text.trim(), first.value.text(), first.file.display());
            let message = format!("record is {here}, but {there} at {file}:{}; make them the same", first.line);
            return Err(self.mistake(text.line, message));
        }
        self.selector("record", text)
    }

    fn rule(&mut self, settings: &Located<RuleSettings>, record: Option<usize>, ids: &mut Ids) -> Result<Rule, Error> {
        let line = settings.line;
        let check = self.first_check(settings)?;
        let subject = settings.field.as_ref().or(settings.assert.as_ref()).map_or("", |text| text.as_str());
        let id: Arc<str> = settings.id.as_ref().map_or_else(|| ids.make(subject, check), |id| id.value.clone()).into();
        let own_context = settings.context.as_ref().map(|text| self.selector("context", text)).transpose()?;
        let mut formula =
            |key, text: &Option<_>| text.as_ref().map(|text| self.formula(key, text, Stake::Verdict)).transpose();
        let when = formula("when", &settings.when)?;
        let field = formula("field", &settings.field)?.map(Field::new);
        let equals = formula("equals", &settings.equals)?.map(|expected| Equals::new(expected, settings));
        let constraint = |loader: &mut Self, target: &str| {
            let constraints = &mut loader.rules.constraints;
            constraints.push(Constraint {
                rule: id.clone(),
                severity: settings.severity,
                target: target.trim().to_owned(),
                fields: String::new(),
            });
            constraints.len() as u32 - 1
        };
        let unique = field
            .as_ref()
            .and_then(|field| Unique::new(settings.unique, field, own_context.is_some(), || constraint(self, subject)));
        let refers_to = match &settings.refers_to {
            Some(text) => {
                Some(RefersTo { targets: self.selector("refers-to", text)?, constraint: constraint(self, text) })
            }
            None => None,
        };
        Ok(Rule {
            id,
            file: self.file.to_owned(),
            line,
            severity: settings.severity,
            context: own_context.or(record),
            has_own_context: own_context.is_some(),
            is_declared: false.into(),
            when,
            required: field.as_ref().filter(|_| settings.required).map(Required::new),
            value_checks: ValueCheck::all_of(settings, self)?,
            assert: settings.assert.as_ref().map(|text| Assert::compile(text, field.as_ref(), self)).transpose()?,
            message: settings.message.as_ref().map(|text| self.message(text)).transpose()?,
            field,
            equals,
            unique,
            refers_to,
            spread: None,
            probes: Vec::new(),
        }
        .with_probes())
    }

    /// The key of the rule's first check, if its keys go together.
    fn first_check(&self, settings: &Located<RuleSettings>) -> Result<&'static str, Error> {
        let leaves_record = settings.field.as_ref().is_some_and(|field| field.trim_start().starts_with(".."));
        let companions = [
            ("restate", "equals", settings.restate && settings.equals.is_none()),
            // Only the envelope is written anew, and only a rule with a context runs there.
            ("restate", "context", settings.restate && settings.context.is_none() && leaves_record),
            ("unit", "length", settings.unit.is_some() && settings.length.is_none()),
            ("format", "type", settings.format.is_some() && settings.kind.is_none()),
        ];
        let complaint = match (companions.into_iter().find(|&(.., is_alone)| is_alone), settings.first_check()) {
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
        Err(self.mistake(settings.line, complaint))
    }

    fn selector(&mut self, key: &str, text: &Located<String>) -> Result<usize, Error> {
        let is_same = |selector: &Selector| selector.pattern.value.text() == text.trim();
        if let Some(known) = self.rules.selectors[self.first_selector..].iter().position(is_same) {
            return Ok(self.first_selector + known);
        }
        let pattern = self.compiled(key, text, Pattern::compile)?;
        self.rules.selectors.push(Selector::new(pattern));
        Ok(self.rules.selectors.len() - 1)
    }

    fn message(&mut self, text: &Located<String>) -> Result<MessageTemplate, Error> {
        let template = self.compiled("message", text, TextTemplate::compile)?.value;
        Ok(MessageTemplate::new(&template, |expression| self.with_totals(expression.clone(), text.line, Stake::Aside)))
    }

    pub(super) fn expression(&mut self, key: &str, text: &Located<String>) -> Result<Expression, Error> {
        Ok(self.compiled(key, text, Expression::compile)?.value)
    }

    fn formula(&mut self, key: &str, text: &Located<String>, stake: Stake) -> Result<Formula, Error> {
        let expression = self.expression(key, text)?;
        Ok(self.with_totals(expression, text.line, stake))
    }

    /// Gives each total of the expression a column of shares, for the rule that is being compiled.
    pub(super) fn with_totals(&mut self, expression: Expression, line: u64, stake: Stake) -> Formula {
        let (rule, first_total) = (self.rules.rules.len(), self.rules.totals.len());
        let within = || expression.text().to_owned();
        let totals =
            expression.totals().iter().map(|total| RuleTotal { rule, total: total.clone(), within: within(), stake });
        self.rules.totals.extend(totals);
        Formula { expression, line, first_total }
    }

    fn compiled<T>(
        &mut self,
        key: &str,
        text: &Located<String>,
        compile: impl FnOnce(&str, &mut StaticContext<'static>) -> Result<T, SyntaxError>,
    ) -> Result<Written<T>, Error> {
        match compile(text, &mut self.names) {
            Ok(value) => Ok(Written { value, file: self.file.to_owned(), line: text.line }),
            Err(error) => {
                let lines_before =
                    text.trim_end().get(..error.offset).unwrap_or(text.trim_end()).matches('\n').count() as u64;
                Err(self.mistake(text.line + lines_before, format!("in {key}: {error}")))
            }
        }
    }

    pub(super) fn note_read(&mut self, file: &Path) {
        self.rules.files_read.push(file.to_owned());
    }

    pub(super) fn mistake(&self, line: u64, message: impl Into<String>) -> Error {
        Error::Rules(Mistake::at(self.file, line, message))
    }
}
