//! Hands out the tables of the sources that are XML or JSON, one file at a time.
//!
//! The files of such a source are read together, since they decide on its record and its columns together.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use super::RunPlan;
use crate::error::Error;
use crate::generate::SourceSettings;
use crate::input::table::Table;

type Waiting<'p> = Mutex<Option<HashMap<&'p Path, Table>>>;

pub(super) struct Documents<'p> {
    plan: &'p RunPlan,
    jobs: usize,
    /// For each mapping of the plan that has been read, the tables that nobody has asked for yet.
    waiting: Vec<Waiting<'p>>,
}

impl<'p> Documents<'p> {
    pub(super) fn new(plan: &'p RunPlan, jobs: usize) -> Self {
        Self { plan, jobs, waiting: plan.mappings.iter().map(|_| Mutex::default()).collect() }
    }

    /// None if this file of the source is a table. Ask once for each file.
    pub(super) fn table_of(&self, settings: &SourceSettings, file: &Path) -> Option<Result<Table, Error>> {
        let position = self.plan.mappings.iter().position(|(name, _)| *name == settings.name.value)?;
        let mut waiting = self.waiting[position].lock().unwrap_or_else(PoisonError::into_inner);
        if waiting.is_none() {
            let (_, source) = &self.plan.mappings[position];
            let tables = match source.read(
                &self.plan.checks.entity_files,
                self.jobs,
                self.plan.tolerance.allow_empty,
                &settings.delimited.expected,
            ) {
                Ok(tables) => source.files.iter().zip(tables),
                Err(error) => return Some(Err(error)),
            };
            *waiting = Some(tables.filter_map(|(file, table)| Some((file.as_path(), table?))).collect());
        }
        waiting.as_mut()?.remove(file).map(Ok)
    }
}
