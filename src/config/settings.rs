//! Resolves each setting. The options override the keys of a listed check, which override those of its flow.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::inputs::{InputFilter, inside};
use super::options::Options;
use super::spec::{FlowSpec, OutputPlace, QueueSpec};
use crate::engine::checks::{CheckSettings, Checks};
use crate::engine::compiled::CompiledSchemas;
use crate::engine::schema_files::SchemaFiles;
use crate::error::{Error, Mistake};
use crate::input::xml::{Copies, Resolver, ResolverSettings, is_url};
use crate::job::{Condition, Expectation, OutputName, Outputs, Tolerance};
use crate::model::wording::suggestion;
use crate::output::Side;
use crate::report::ReportFormat;
use crate::spill::MemoryLimit;
use crate::workers;
use crate::xpath::Now;
use crate::yaml::{Located, OneOrMany, ShortOr};

/// More threads than this gain nothing, and each holds its own buffers.
const MAX_JOBS: usize = 256;
/// Expressions have these variables already.
const RESERVED_NAMES: [&str; 3] = ["part", "source", "file"];

#[derive(Clone)]
pub(super) struct Settings<'a> {
    pub flow: &'a Path,
    /// The keys of a listed check, if these settings are for one, and then those of the flow.
    pub specs: Vec<&'a FlowSpec>,
    pub options: &'a Options,
    pub params: Vec<(String, String)>,
    pub now: Now,
    compiled: Rc<CompiledSchemas>,
    /// Takes the place of the lock file while schemas are fetched.
    pub copies: Option<Arc<dyn Copies>>,
}

impl<'a> Settings<'a> {
    pub(super) fn new(flow: &'a Path, specs: Vec<&'a FlowSpec>, options: &'a Options) -> Result<Self, Error> {
        let mut settings = Self {
            flow,
            specs,
            options,
            params: Vec::new(),
            now: Now::system(),
            compiled: Rc::default(),
            copies: None,
        };
        options.ensure_nothing_twice()?;
        settings.params = settings.params()?;
        let no_time = |text: &str| format!("\"{text}\" is no date and time; write it like 2027-01-31T12:00:00Z");
        if let Some(text) = &options.now {
            settings.now = Now::parse(text).ok_or_else(|| Error::Usage(no_time(text)))?;
        } else if let Some(text) = settings.lookup(|spec| spec.now.as_ref()) {
            settings.now = Now::parse(text).ok_or_else(|| settings.mistake(text.line, no_time(text)))?;
        }
        Ok(settings)
    }

    /// The settings of one of the checks that the flow lists.
    pub(super) fn within(&self, check: &'a FlowSpec) -> Result<Self, Error> {
        let specs = [check].into_iter().chain(self.specs.iter().copied()).collect();
        Ok(Self {
            compiled: Rc::clone(&self.compiled),
            copies: self.copies.clone(),
            ..Self::new(self.flow, specs, self.options)?
        })
    }

    pub(super) fn mistake(&self, line: u64, message: impl Into<String>) -> Error {
        Error::Flow(Mistake::at(self.flow, line, message))
    }

    /// The keys of the listed check that these settings are for, or else those of the flow.
    pub(super) fn spec(&self) -> &'a FlowSpec {
        self.specs[0]
    }

    /// The keys at the top of the flow file.
    fn top_spec(&self) -> &'a FlowSpec {
        self.specs[self.specs.len() - 1]
    }

    /// Whether the input is the lines of standard input.
    pub(super) fn streams(&self) -> bool {
        self.options.stream || self.spec().stream
    }

    pub(super) fn redacts(&self) -> bool {
        self.options.redact || self.spec().redact
    }

    /// The value of a key in the listed check, or else in its flow.
    pub(super) fn lookup<T>(&self, key: impl Fn(&'a FlowSpec) -> Option<T>) -> Option<T> {
        self.specs.iter().find_map(|spec| key(spec))
    }

    pub(super) fn folder(&self) -> &'a Path {
        self.flow.parent().unwrap_or(Path::new(""))
    }

    fn params(&self) -> Result<Vec<(String, String)>, Error> {
        let mut params = Vec::new();
        for (name, value) in self.specs.iter().rev().flat_map(|spec| &spec.params.0) {
            ensure_variable_name(name).map_err(|problem| self.mistake(name.line, problem))?;
            params.push((name.value.clone(), value.clone()));
        }
        // A mistyped name would silently leave the flow's own value in place, so only declared names are accepted.
        // Without a flow file, nothing is declared and any name is accepted.
        let top = self.top_spec();
        let declared: Vec<&str> = top
            .checks
            .iter()
            .map(|check| &check.value)
            .chain([top])
            .flat_map(|spec| &spec.params.0)
            .map(|(name, _)| name.as_str())
            .collect();
        for (name, value) in &self.options.params {
            if self.flow.as_os_str().is_empty() || declared.contains(&name.as_str()) {
                params.push((name.clone(), value.clone()));
            } else {
                let advice = suggestion(name, "it has", declared.iter().copied());
                return Err(Error::Usage(format!(
                    "--set names \"{name}\", which is not among the params of {}{advice}",
                    self.flow.display()
                )));
            }
        }
        Ok(params)
    }

    pub(super) fn jobs(&self) -> usize {
        // Finding the number of cores reads several system files, so it is done once.
        static CORES: LazyLock<Option<NonZeroUsize>> = LazyLock::new(|| std::thread::available_parallelism().ok());
        let jobs = self.options.jobs.or(self.lookup(|spec| spec.jobs)).or_else(|| *CORES);
        jobs.map_or(1, NonZeroUsize::get).min(MAX_JOBS).min(workers::most_jobs())
    }

    pub(super) fn memory(&self) -> MemoryLimit {
        match self.options.memory.or(self.lookup(|spec| spec.memory)) {
            Some(given) => given,
            None if self.spec().template.is_some() => MemoryLimit::DEFAULT,
            None => MemoryLimit::for_streaming(self.jobs()),
        }
    }

    pub(super) fn tolerance(&self) -> Tolerance {
        Tolerance {
            max_rejects: self.options.max_rejects.or(self.lookup(|spec| spec.max_rejects)).unwrap_or_default(),
            allow_empty: self.options.allow_empty || self.lookup(|spec| spec.allow_empty).unwrap_or(false),
        }
    }

    fn files(&self, given: &[PathBuf], key: impl Fn(&'a FlowSpec) -> &'a OneOrMany<PathBuf>) -> Vec<PathBuf> {
        match self.lookup(|spec| Some(&key(spec).0).filter(|files| !files.is_empty())) {
            Some(files) if given.is_empty() => {
                let place = |file: &PathBuf| {
                    if is_url(&file.to_string_lossy()) { file.clone() } else { inside(self.folder(), file) }
                };
                files.iter().map(place).collect()
            }
            _ => given.to_vec(),
        }
    }

    pub(super) fn trusted(&self) -> Vec<PathBuf> {
        self.files(&self.options.trust, |spec| &spec.trust)
    }

    pub(super) fn resolver(&self) -> Result<Resolver, Error> {
        Resolver::new(&ResolverSettings {
            catalogs: &self.files(&self.options.catalogs, |spec| &spec.catalog),
            trusted: &self.trusted(),
            copies: self.copies.clone(),
            flow_folder: Some(self.folder()).filter(|folder| !folder.as_os_str().is_empty()),
        })
    }

    /// Whether `well-formed` is set, and no schema or rules are given at a level that overrides it.
    pub(super) fn is_well_formed_only(&self) -> Result<bool, Error> {
        let options = self.options;
        let of_options = (options.well_formed.then_some(true), [&options.xsd, &options.schemas, &options.rules]);
        let of_specs = self.specs.iter().map(|spec| (spec.well_formed, [&spec.xsd.0, &spec.schema.0, &spec.rules.0]));
        for (well_formed, files) in [of_options].into_iter().chain(of_specs) {
            match (well_formed, files.into_iter().flatten().next()) {
                (Some(true), Some(file)) => {
                    let file = file.display();
                    return Err(Error::Usage(format!(
                        "with well-formed, {file} would not be used; leave out one of them"
                    )));
                }
                (None, None) => {}
                _ => return Ok(well_formed == Some(true)),
            }
        }
        Ok(false)
    }

    /// Whether `dtd` is set, and `well-formed` does not override it.
    fn demands_dtd(&self) -> Result<bool, Error> {
        let of_options = (self.options.dtd.then_some(true), self.options.well_formed.then_some(true));
        let mut levels = [of_options].into_iter().chain(self.specs.iter().map(|spec| (spec.dtd, spec.well_formed)));
        match levels.find(|&(dtd, well_formed)| dtd.is_some() || well_formed == Some(true)) {
            Some((Some(true), Some(true))) => {
                Err(Error::Usage("with well-formed, no DTD would be checked; leave out well-formed or dtd".into()))
            }
            nearest => Ok(nearest.is_some_and(|(dtd, _)| dtd == Some(true))),
        }
    }

    /// The schemas and rules as the user names them, by path or by URL.
    pub(super) fn given_schemas(&self) -> Result<SchemaFiles, Error> {
        let options = self.options;
        if self.is_well_formed_only()? {
            return Ok(SchemaFiles::default());
        }
        // `--xsd` and `--schema` each replace all the schemas of the flow.
        let names_schema = |spec: &&FlowSpec| !spec.xsd.0.is_empty() || !spec.schema.0.is_empty();
        let specs = match options.xsd.is_empty() && options.schemas.is_empty() {
            true => Vec::from_iter(self.specs.iter().copied().find(names_schema)),
            false => Vec::new(),
        };
        let nearest = Self { specs, ..self.clone() };
        let mut files = SchemaFiles {
            xsds: nearest.files(&options.xsd, |spec| &spec.xsd),
            xsd_version: options.xsd_version.or(self.lookup(|spec| spec.xsd_version)),
            grammars: Vec::new(),
            rules: self.files(&options.rules, |spec| &spec.rules),
            phase: options.phase.clone().or(self.lookup(|spec| spec.phase.clone())),
            ..SchemaFiles::default()
        };
        for file in nearest.files(&options.schemas, |spec| &spec.schema) {
            files.add_by_ending(file);
        }
        if let Some(folder) = files.all().find(|file| file.is_dir()) {
            let advice = "name each XSD or rules file, in a list or with the flag repeated";
            return Err(Error::Usage(format!("{} is a folder; {advice}", folder.display())));
        }
        Ok(files)
    }

    /// Adds the files that the checks are made from to `read`.
    pub(super) fn checks(&self, read: &mut Vec<PathBuf>) -> Result<Checks, Error> {
        let (options, resolver) = (self.options, self.resolver()?);
        let files = self.given_schemas()?.located(&resolver)?;
        let checks = Checks::load(&CheckSettings {
            files: &files,
            is_well_formed_only: self.is_well_formed_only()?,
            demands_dtd: self.demands_dtd()?,
            resolver: &resolver,
            compiled: &self.compiled,
            root: options.root.as_deref().or(self.lookup(|spec| spec.root.as_deref())),
            record: options.record.as_deref().or(self.lookup(|spec| spec.record.as_deref())),
            namespaces: &self.namespaces(),
            params: &self.params,
            severities: &Arc::new(self.severities()?),
            now: self.now,
        })?;
        self.ensure_own_severities_name_rules(&checks)?;
        read.extend(files.xsds.into_iter().chain(resolver.catalogs().to_vec()).chain(checks.files_read()));
        Ok(checks)
    }

    pub(super) fn xslt(&self) -> Option<PathBuf> {
        self.options
            .xslt
            .clone()
            .or_else(|| self.lookup(|spec| spec.xslt.as_ref()).map(|file| inside(self.folder(), file)))
    }

    pub(super) fn when(&self) -> Option<&'a Located<String>> {
        self.lookup(|spec| spec.when.as_ref())
    }

    pub(super) fn condition(&self) -> Result<Option<Condition>, Error> {
        let Some(when) = self.when() else { return Ok(None) };
        if self.column().is_some() {
            return Err(self.mistake(when.line, "when picks XML files, so it cannot go with column"));
        }
        let condition = Condition::compile(when, self.namespaces(), self.params.clone(), self.now);
        condition.map(Some).map_err(|error| self.mistake(when.line, format!("in when: {error}")))
    }

    /// Such as `xmlgate.yaml:7`.
    pub(super) fn place_of_condition(&self) -> String {
        format!("{}:{}", self.flow.display(), self.when().map_or(1, |when| when.line))
    }

    /// `expect`, unless it is `pass`, with which a check overrides the key at the top.
    fn expected_failure(&self) -> Option<&'a Located<OneOrMany<String>>> {
        self.lookup(|spec| spec.expect.as_ref()).filter(|expect| expect.0 != ["pass"])
    }

    pub(super) fn expects_failure(&self) -> bool {
        self.expected_failure().is_some()
    }

    pub(super) fn expectation(&self) -> Result<Option<Expectation>, Error> {
        let Some(expect) = self.expected_failure() else { return Ok(None) };
        let problem = if expect.0.is_empty() {
            "expect lists no rule; write expect: fail, or the ids of the rules that must refuse each file"
        } else if self.column().is_some() {
            "expect is about XML files, so it cannot go with column"
        } else if self.spec().names_outputs() {
            "files that must be refused go to no output; leave out expect or the outputs"
        } else {
            let rules = if expect.0 == ["fail"] { Vec::new() } else { expect.0.clone() };
            return Ok(Some(Expectation { rules }));
        };
        Err(self.mistake(expect.line, problem))
    }

    pub(super) fn input_filter(&self) -> Result<InputFilter, Error> {
        let input = self.lookup(|spec| spec.input.as_ref());
        let excluded: Vec<&String> = self.specs.iter().flat_map(|spec| &spec.exclude.0).collect();
        let line = input.map_or(1, |input| input.line);
        let files = if let Some(ShortOr::Short(files)) = input.map(|input| &input.value) { &files.0[..] } else { &[] };
        InputFilter::new(self.folder(), files, &excluded, line).map_err(|problem| self.mistake(line, problem))
    }

    fn out_dir(&self) -> Option<PathBuf> {
        let of_flow = self
            .lookup(|spec| spec.out_dir.as_ref().or(spec.output.out_dir.as_ref()))
            .map(|folder| self.folder().join(folder));
        self.options.out_dir.clone().or(of_flow)
    }

    /// An output name from the options, which is relative to the working folder.
    pub(super) fn given_name(&self, text: &str) -> OutputName {
        let text = Located { value: text.to_owned(), line: 0 };
        OutputName {
            text,
            flow: self.flow.to_owned(),
            folder: self.options.out_dir.clone().unwrap_or_default(),
            database: None,
        }
    }

    /// An output name from the flow file, which is relative to that file.
    pub(super) fn saved_name(&self, text: &Located<String>) -> OutputName {
        OutputName {
            text: text.clone(),
            flow: self.flow.to_owned(),
            folder: self.out_dir().unwrap_or_else(|| self.folder().to_owned()),
            database: None,
        }
    }

    /// The queue of this output, unless the options name another output.
    pub(super) fn output_queue(&self, side: Side) -> Option<QueueSpec> {
        let (spec, options) = (self.top_spec(), self.options);
        let (given, saved) = match side {
            Side::Valid => (&options.valid, spec.valid.as_ref().or(spec.output.valid.as_ref())),
            Side::Rejects => (&options.rejects, spec.rejects.as_ref().or(spec.output.rejects.as_ref())),
        };
        match &saved?.value {
            ShortOr::Full(place) if given.is_none() => place.queue_spec(),
            _ => None,
        }
    }

    /// The name under which an output is held in memory to become messages, or `None` if it is not.
    fn in_memory_name(&self, side: Side) -> Option<String> {
        let spec = self.spec();
        let takes_documents = matches!(spec.input.as_deref(), Some(ShortOr::Full(_))) && !self.wants_rows();
        let file_name = match (&spec.template, side) {
            (Some(_), Side::Valid) => "documents.jsonl",
            (Some(_), Side::Rejects) => "{$source}.jsonl",
            (None, _) if takes_documents => "{$file}.xml",
            (None, _) => "{$file}.jsonl",
        };
        (self.streams() || self.output_queue(side).is_some()).then(|| side.in_memory_name(file_name))
    }

    pub(super) fn outputs(&self) -> Result<Outputs, Error> {
        let name = |side, given: &Option<String>, saved: Option<&OutputPlace>| {
            if let Some(held) = self.in_memory_name(side) {
                return Ok(Some(self.given_name(&held)));
            }
            given
                .as_deref()
                .map(|text| self.given_output(text))
                .or_else(|| saved.map(|place| self.saved_output(place)))
                .transpose()
        };
        let valid = name(
            Side::Valid,
            &self.options.valid,
            self.lookup(|spec| spec.valid.as_ref().or(spec.output.valid.as_ref())),
        )?;
        let rejects = name(
            Side::Rejects,
            &self.options.rejects,
            self.lookup(|spec| spec.rejects.as_ref().or(spec.output.rejects.as_ref())),
        )?;
        let skipped =
            match (&self.options.skipped, self.lookup(|spec| spec.skipped.as_ref().or(spec.output.skipped.as_ref()))) {
                (Some(text), _) => Some(self.given_output(text)?),
                (None, Some(place)) if !self.options.stream => Some(self.saved_output(place)?),
                (None, _) => None,
            };
        if valid.is_some()
            || rejects.is_some()
            || self.out_dir().is_none()
            || self.specs.iter().any(|spec| !spec.tables.0.is_empty())
        {
            return Ok(Outputs { valid, rejects, skipped });
        }
        // If only an output folder is named, both outputs are written there under default names.
        let [valid, rejects] = match self.spec().template {
            Some(_) if self.spec().output.split.is_some() => ["valid-{$part}.xml", "{$source}.rejects.csv"],
            Some(_) => ["valid.xml", "{$source}.rejects.csv"],
            None if self.wants_rows() => ["{$file}.valid.csv", "{$file}.rejects.csv"],
            None => ["{$file}.valid.xml", "{$file}.rejects.xml"],
        }
        .map(|text| Some(self.saved_name(&Located { value: text.to_owned(), line: 0 })));
        Ok(Outputs { valid, rejects, skipped })
    }

    pub(super) fn reports(&self) -> Result<Vec<(PathBuf, ReportFormat)>, Error> {
        self.report_names().iter().map(|name| name.report(&self.params, self.now)).collect()
    }

    pub(super) fn report_names(&self) -> Vec<OutputName> {
        match &self.options.reports[..] {
            [] if self.options.stream => Vec::new(),
            [] => self
                .specs
                .iter()
                .flat_map(|spec| spec.report.0.iter().chain(&spec.output.report.0))
                .map(|text| self.saved_name(text))
                .collect(),
            given => given.iter().map(|text| self.given_name(text)).collect(),
        }
    }
}

pub(super) fn ensure_variable_name(name: &str) -> Result<(), String> {
    let is_word = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
    match is_word {
        true if RESERVED_NAMES.contains(&name) => Err(format!("${name} has a meaning of its own; choose another name")),
        true => Ok(()),
        false => Err(format!("\"{name}\" cannot follow $ in an expression; use letters, digits and _")),
    }
}
