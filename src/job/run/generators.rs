//! Runs one plan on many small tables. Lookups are read once. They are prepared, and the template is compiled, once for
//! each set of columns.

use std::path::Path;

use hashbrown::HashMap;

use super::{RunPlan, append, compile, run_with};
use crate::error::{Error, Mistake};
use crate::generate::{self, Generator, GeneratorSettings, SourceSettings};
use crate::input::table::{Table, TableBuilder};
use crate::job::session::Session;
use crate::model::finding::Severity;
use crate::model::message::message;
use crate::model::outcome::Outcome;
use crate::validate::xsd::Schemas;

/// Messages with ever new keys must not fill the memory.
const MOST_KEPT: usize = 64;

pub(in crate::job) struct Generators<'x> {
    pub plan: RunPlan,
    /// The position of the source whose rows change.
    pub streamed: usize,
    /// The schemas of the plan. They are borrowed from outside it, so that the plan's `now` can still be changed.
    schemas: Option<&'x Schemas>,
    /// The table of each source, as it was read at the start.
    tables: Vec<Table>,
    pub by_columns: HashMap<Vec<String>, Generator<'x>>,
}

impl<'x> Generators<'x> {
    /// Finds every mistake of the flow on a table without rows. Also returns the columns that the flow reads from it.
    pub(in crate::job) fn new(
        mut plan: RunPlan,
        streamed: usize,
        schemas: Option<&'x Schemas>,
    ) -> Result<(Self, Vec<String>), Error> {
        // A message that the template filters out is skipped.
        plan.tolerance.allow_empty = true;
        plan.writes_empty = false;
        plan.sources[streamed].selection = None;
        if let Some(source) = plan.sources.iter().find(|source| !source.more_files.is_empty()) {
            return Err(Error::Usage(format!(
                "beside messages, a source has one file; name one for {}",
                source.name.value
            )));
        }
        let file = plan.sources[streamed].file.clone();
        let without_rows = |columns: &[String]| {
            TableBuilder::new(&file, 1, [columns, &[String::new()]].concat()).map(TableBuilder::finish_as_is)
        };
        let mut generators = Self { plan, streamed, schemas, tables: Vec::new(), by_columns: HashMap::new() };
        let mut needed = Vec::new();
        let mut outcome = Outcome::default();
        while let Err(error) = generators.run(without_rows(&needed)?, &Session::new(&[], 1, None), &mut outcome) {
            let lacking = generate::lacking_column(&error, &file).filter(|name| !needed.contains(name));
            needed.push(lacking.ok_or(error)?);
        }
        match outcome.each_finding().find(|finding| finding.severity == Severity::Error) {
            None => Ok((generators, needed)),
            Some(finding) => Err(Error::Source(Mistake::new(
                finding.file.as_ref(),
                finding.line,
                message!("{}; every message is checked with this file, so fix it first", finding.typed_message()),
            ))),
        }
    }

    pub(in crate::job) fn run(&mut self, table: Table, session: &Session, outcome: &mut Outcome) -> Result<(), Error> {
        let Self { plan, streamed, tables, schemas, by_columns } = self;
        if !tables.is_empty() {
            // A database is asked once.
            for source in &mut plan.sources {
                source.selection = None;
            }
        }
        plan.attachments.forget_read();
        let columns = table.headers().to_vec();
        let generator = run_with(plan, session, append::claim(plan, session)?, outcome, |settings| {
            let position = |source: &SourceSettings| plan.sources.iter().position(|other| other.name == source.name);
            let given = |source: &SourceSettings| (position(source) == Some(*streamed)).then(|| Ok(table.clone()));
            if tables.is_empty() {
                let read_other = &|source: &SourceSettings, file: &Path| {
                    given(source).or_else(|| (settings.read_other)(source, file))
                };
                *tables = generate::read_tables(&GeneratorSettings { read_other, ..*settings })?;
            }
            let read_other = &|source: &SourceSettings, _: &Path| {
                given(source).or_else(|| Some(Ok(tables[position(source)?].clone())))
            };
            let settings = GeneratorSettings { read_other, ..*settings };
            match by_columns.remove(&columns) {
                Some(generator) => generator.with_new_rows(&settings),
                None => compile(&settings, &plan.checks, *schemas),
            }
        })?;
        if by_columns.len() >= MOST_KEPT {
            by_columns.clear();
        }
        by_columns.insert(columns, generator);
        Ok(())
    }
}
