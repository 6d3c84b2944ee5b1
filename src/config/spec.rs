//! A flow file's keys.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::table::{ColumnType, HiddenRows};
use crate::model::{MaxRejects, XsdVersion};
use crate::report::ReportFormat;
use crate::spill::MemoryLimit;
use crate::validate::RuleSeverity;
use crate::yaml::{self, Located, OneOrMany, OrderedMap, ShortOr};

/// The JSON Schema of a flow file, for editors.
pub fn flow_schema() -> String {
    yaml::json_schema::<FlowSpec>("xmlgate flow", include_str!("keys.txt"))
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct FlowSpec {
    pub params: OrderedMap<String>,
    pub sources: Sources,
    pub template: Option<Located<String>>,
    pub input: Option<Located<ShortOr<OneOrMany<String>, QueueSpec>>>,
    pub exclude: OneOrMany<String>,
    pub when: Option<Located<String>>,
    pub expect: Option<Located<OneOrMany<String>>>,
    pub checks: Vec<Located<FlowSpec>>,
    pub xslt: Option<PathBuf>,
    pub xsd: OneOrMany<PathBuf>,
    pub xsd_version: Option<XsdVersion>,
    pub schema: OneOrMany<PathBuf>,
    pub dtd: Option<bool>,
    pub well_formed: Option<bool>,
    pub trust: OneOrMany<PathBuf>,
    pub root: Option<String>,
    pub rules: OneOrMany<PathBuf>,
    pub severity: OrderedMap<RuleSeverity>,
    pub phase: Option<String>,
    pub catalog: OneOrMany<PathBuf>,
    pub record: Option<String>,
    pub fields: Fields,
    pub tables: OrderedMap<TableSpec>,
    pub links: Option<bool>,
    pub namespaces: OrderedMap<String>,
    pub column: Option<String>,
    pub hidden: Option<HiddenRows>,
    pub max_rejects: Option<MaxRejects>,
    pub allow_empty: Option<bool>,
    pub output: OutputSpec,
    pub valid: Option<OutputPlace>,
    pub rejects: Option<OutputPlace>,
    pub skipped: Option<OutputPlace>,
    pub report: OneOrMany<Located<String>>,
    pub out_dir: Option<PathBuf>,
    pub format: Option<ReportFormat>,
    pub stream: bool,
    pub quiet: bool,
    pub redact: bool,
    pub jobs: Option<NonZeroUsize>,
    pub memory: Option<MemoryLimit>,
    pub now: Option<Located<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct OutputSpec {
    pub valid: Option<OutputPlace>,
    pub rejects: Option<OutputPlace>,
    pub skipped: Option<OutputPlace>,
    pub report: OneOrMany<Located<String>>,
    pub out_dir: Option<PathBuf>,
    pub split: Option<NonZeroUsize>,
    pub pass_through: OneOrMany<Located<String>>,
    pub append: Option<bool>,
    pub write_empty: Option<bool>,
    pub once: Option<Located<OnceSpec>>,
    pub partial: Option<bool>,
    pub indent: Option<bool>,
    pub encoding: Option<Charset>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OnceSpec {
    pub key: OneOrMany<String>,
    pub journal: PathBuf,
}

/// The name of a file, or else a database table or a queue.
pub(super) type OutputPlace = Located<ShortOr<String, PlaceSpec>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PlaceSpec {
    pub db: Option<String>,
    pub table: Option<String>,
    pub queue: Option<Located<String>>,
    pub address: Option<String>,
    pub reconnect: Option<Located<String>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct QueueSpec {
    pub queue: Located<String>,
    pub address: Option<String>,
    pub idle: Option<Located<String>>,
    pub max_messages: Option<NonZeroU64>,
    pub reconnect: Option<Located<String>>,
}

pub(super) type Fields = OrderedMap<Located<String>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableSpec {
    pub record: Located<String>,
    pub when: Option<Located<String>>,
    #[serde(default)]
    pub fields: Fields,
    pub valid: Option<OutputPlace>,
    pub rejects: Option<OutputPlace>,
    pub skipped: Option<OutputPlace>,
}

pub(super) type Sources = OrderedMap<ShortOr<OneOrMany<PathBuf>, SourceSpec>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SourceSpec {
    pub file: Option<OneOrMany<PathBuf>>,
    pub db: Option<String>,
    pub table: Option<String>,
    pub query: Option<String>,
    pub queue: Option<Located<String>>,
    pub address: Option<String>,
    pub idle: Option<Located<String>>,
    pub max_messages: Option<NonZeroU64>,
    pub reconnect: Option<Located<String>>,
    pub parent: Option<Located<String>>,
    pub lookup: Option<Located<String>>,
    pub key: Option<Located<ShortOr<OneOrMany<String>, OrderedMap<String>>>>,
    pub optional: bool,
    pub only_used: bool,
    pub sheet: Option<String>,
    pub hidden: Option<HiddenRows>,
    pub record: Option<Located<String>>,
    pub fields: Fields,
    pub delimiter: Option<Located<String>>,
    pub header: Option<Located<OneOrMany<String>>>,
    pub widths: Option<Located<OrderedMap<NonZeroU32>>>,
    pub blank: Option<Located<OneOrMany<String>>>,
    pub encoding: Option<Charset>,
    pub columns: OrderedMap<ShortOr<ColumnType, ColumnSpec>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ColumnSpec {
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    pub decimal: Option<String>,
    pub thousands: Option<String>,
    pub format: Option<String>,
    pub value: Option<Located<String>>,
}

impl FlowSpec {
    pub(super) fn load(file: &Path) -> Result<Self, Error> {
        let spec: Self = yaml::parse(&Charset::read_text(file)?, file).map_err(Error::Flow)?;
        spec.ensure_one_kind(file).map_err(Error::Flow)?;
        Ok(spec)
    }

    /// A flow generates, checks, or lists checks. A key of another kind would be silently ignored.
    fn ensure_one_kind(&self, file: &Path) -> Result<(), Mistake> {
        let problem = match (&self.template, self.sources.0.is_empty(), self.input.is_some(), self.checks.is_empty()) {
            (Some(_), false, false, true) if !self.exclude.0.is_empty() => {
                Some("exclude goes with input, not with sources")
            }
            (Some(_), false, false, true)
                if !self.fields.0.is_empty() || !self.tables.0.is_empty() || self.column.is_some() =>
            {
                Some("fields, tables and column go with input; a source that is XML has its own record and fields")
            }
            (Some(_), false, false, true) if self.links.is_some() => {
                Some("links goes with input; in a source, name _id and _parent among its fields")
            }
            (Some(_), false, false, true) if self.hidden.is_some() => {
                Some("hidden goes under the source that it is for")
            }
            (Some(_), false, false, true) if self.when.is_some() || self.expect.is_some() => {
                Some("when and expect go with input, not with sources")
            }
            (Some(_), false, false, true) => None,
            (None, true, false, false) if self.output.once.is_some() => {
                Some("once is for a flow with one input, not for checks")
            }
            (None, true, true, true) | (None, true, false, false) => self.output.generation_only_key(),
            (Some(_), true, false, true) => {
                Some("the flow has a template but no sources; name the tables under sources")
            }
            (None, false, false, true) => Some("the flow has sources but no template; name one with template"),
            (None, true, false, true) => {
                Some("the flow has nothing to do; give it sources and a template, or input, or checks")
            }
            _ => Some("a flow has either sources and a template, or input, or checks; this one mixes them"),
        };
        if let Some(problem) = problem.or(self.duplicate_output()) {
            return Err(Mistake::in_file(file, problem));
        }
        for check in &self.checks {
            if let Some(problem) = check.listed_check_problem() {
                return Err(Mistake::at(file, check.line, problem));
            }
        }
        Ok(())
    }

    fn listed_check_problem(&self) -> Option<&'static str> {
        let has_report = !self.report.0.is_empty() || !self.output.report.0.is_empty();
        if self.input.is_none() {
            Some("this check has no input; name its files")
        } else if self.template.is_some() || !self.sources.0.is_empty() || !self.checks.is_empty() {
            Some("a check has no sources, template or checks of its own")
        } else if self.stream || self.names_queue() {
            Some("queues and stream are for a flow with one check, or for all checks together")
        } else if self.output.once.is_some() || self.output.partial.is_some() {
            Some("once is for a flow with one input, and partial for all checks together; move it to the top")
        } else if has_report
            || self.format.is_some()
            || self.quiet
            || self.redact
            || self.jobs.is_some()
            || self.memory.is_some()
        {
            Some("report, format, quiet, redact, jobs and memory are for all checks together; move them to the top")
        } else {
            self.output.generation_only_key().or(self.duplicate_output())
        }
    }

    /// Whether it says where records go, or how they become rows.
    pub(super) fn names_outputs(&self) -> bool {
        let output = &self.output;
        let places = [&self.valid, &self.rejects, &self.skipped, &output.valid, &output.rejects, &output.skipped];
        places.iter().any(|place| place.is_some()) || !self.tables.0.is_empty() || !self.fields.0.is_empty()
    }

    fn names_queue(&self) -> bool {
        let outputs = [&self.valid, &self.rejects, &self.output.valid, &self.output.rejects];
        matches!(self.input.as_deref(), Some(ShortOr::Full(_)))
            || outputs
                .into_iter()
                .flatten()
                .any(|output| matches!(output.value, ShortOr::Full(PlaceSpec { queue: Some(_), .. })))
    }

    fn duplicate_output(&self) -> Option<&'static str> {
        let output = &self.output;
        let doubled = [
            self.valid.is_some() && output.valid.is_some(),
            self.rejects.is_some() && output.rejects.is_some(),
            self.skipped.is_some() && output.skipped.is_some(),
            self.out_dir.is_some() && output.out_dir.is_some(),
        ];
        doubled.contains(&true).then_some("an output is named both at the top and under output; keep one")
    }
}

impl PlaceSpec {
    /// Returns `None` unless it names a queue and no database.
    pub(super) fn queue_spec(&self) -> Option<QueueSpec> {
        if self.db.is_some() || self.table.is_some() {
            return None;
        }
        let queue = self.queue.clone()?;
        let (address, reconnect) = (self.address.clone(), self.reconnect.clone());
        Some(QueueSpec { queue, address, idle: None, max_messages: None, reconnect })
    }
}

impl SourceSpec {
    pub(super) fn queue_spec(&self) -> Result<Option<QueueSpec>, &'static str> {
        let (address, idle, reconnect) = (self.address.clone(), self.idle.clone(), self.reconnect.clone());
        let max_messages = self.max_messages;
        match self.queue.clone() {
            Some(_) if self.file.is_some() || self.db.is_some() => {
                Err("a source that is a queue has no file and no db")
            }
            Some(_) if self.record.is_some() || !self.fields.0.is_empty() => {
                Err("the messages of a source are JSON rows; to check XML messages, name the queue under input")
            }
            Some(queue) => Ok(Some(QueueSpec { queue, address, idle, max_messages, reconnect })),
            None if address.is_some() || idle.is_some() || max_messages.is_some() || reconnect.is_some() => {
                Err("address, idle, max-messages and reconnect go with queue")
            }
            None => Ok(None),
        }
    }
}

impl OutputSpec {
    fn generation_only_key(&self) -> Option<&'static str> {
        if !self.pass_through.0.is_empty() {
            return Some("pass-through is for generated XML; the columns that a check writes are its fields");
        }
        if self.write_empty.is_some() {
            return Some("write-empty is for generated XML; a check copies its input as it is");
        }
        let has_any = self.split.is_some() || self.indent.is_some() || self.encoding.is_some();
        let appends = self.append.map(|_| "append is for generated XML; a check writes its valid output anew");
        has_any
            .then_some("split, indent and encoding are for generated XML; a check copies its input as it is")
            .or(appends)
    }
}
