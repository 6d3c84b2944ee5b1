//! `check`: XML files in, each record judged, and the files written again without their rejects.

mod attempt;
mod batches;
mod column;
mod cuts;
mod draft;
mod extraction;
mod file;
mod findings;
mod message;
mod numbering;
mod once;
mod outcasts;
mod parts;
mod pieces;
mod positions;
mod records;
mod rejects;
mod tables;

use std::path::{Path, PathBuf};

use crate::engine::checks::Checks;
use crate::engine::judge::Judge;
use crate::error::Error;
use crate::input::xslt::Stylesheet;
use crate::job::extract::{Columns, Mapping, Opened, RowFormat};
use crate::job::once::SkipCounts;
use crate::job::outputs::{OutputName, Outputs, RejectFormat, stem_of};
use crate::job::session::Session;
use crate::job::tolerance::Tolerance;
use crate::model::outcome::Outcome;
use crate::output::{Owner, Purpose, Role, ensure_name_for_xml};
use crate::workers::with_queue;
pub(crate) use column::DocumentColumn;
use file::{Checked, FileCheck};
pub(super) use message::{check_document, check_rows};
pub(crate) use tables::TableEnd;
use tables::Tables;

/// Smaller files are checked side by side, each on one thread; larger ones one after another, each on all.
const LARGE_BYTES: u64 = 2 << 20;
/// Small files go to a worker in lots of about this size.
const LOT_BYTES: u64 = 128 << 10;

pub(crate) struct CheckPlan {
    /// Each with its size, if it is a plain file.
    pub files: Vec<(PathBuf, Option<u64>)>,
    /// The whole run has one file, so there is nothing to go on with if it cannot be read.
    pub is_only_file: bool,
    /// Each file goes through it before it is checked.
    pub stylesheet: Option<Stylesheet>,
    pub checks: Checks,
    /// Those that are XML, or with `column` those of the rows.
    pub outputs: Outputs,
    pub tables: Vec<TableEnd>,
    pub row_format: RowFormat,
    /// The files are tables, and this column holds a document in each row.
    pub column: Option<DocumentColumn>,
    pub opened: Opened,
    /// On what was chosen for the user.
    pub remarks: Vec<String>,
    pub tolerance: Tolerance,
    /// The table that gives the key of `once`: a row for each record, and a field for each part.
    pub once: Option<Mapping>,
}

impl CheckPlan {
    fn path_for(&self, name: &OutputName, input: &Path) -> Result<PathBuf, Error> {
        name.fill(&self.checks.params, Some(("file", &stem_of(input))), self.checks.now)
    }

    /// Says what the output at `path`, which these inputs share, is for.
    fn declare<'a>(
        &self,
        session: &Session,
        (name, path): (&OutputName, &Path),
        role: Role,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), Error> {
        if name.database.is_some() || name.is_held() {
            return Ok(());
        }
        let owner =
            if name.text.contains("$file") { Owner::named_after(inputs) } else { Owner::new("").made_from(inputs) };
        session.staging.declare(path, Purpose { role, owner })
    }

    /// There is nothing to judge, and only tables to write.
    fn only_extracts(&self) -> bool {
        let has_xml_output = self.outputs.valid.is_some() || self.outputs.rejects.is_some();
        self.checks.ask_nothing() && self.has_valid_table() && !has_xml_output
    }

    fn has_valid_table(&self) -> bool {
        self.tables.iter().any(|table| table.valid.is_some())
    }

    fn ensure_sound(&self) -> Result<(), Error> {
        if self.stylesheet.is_some() && self.column.is_some() {
            let message =
                "xslt is for XML files; with column, rows are written as they came, so none can be transformed";
            return Err(Error::Usage(message.to_owned()));
        }
        if let Some(record) =
            self.checks.record().filter(|record| !record.only_attribute_predicates() && !self.only_extracts())
        {
            return Err(Error::Usage(format!(
                "the record path \"{}\" may test attributes only; test the rest with when",
                record.text()
            )));
        }
        self.outputs.rejects.iter().try_for_each(|name| name.reject_format(RejectFormat::Xml).map(drop))?;
        self.outputs.ensure_distinct()?;
        let Some(valid) = &self.outputs.valid else { return Ok(()) };
        if self.column.is_none() {
            ensure_name_for_xml(&valid.path(&valid.text.value))?;
        }
        if self.files.len() > 1 && !valid.text.value.contains('{') {
            return Err(valid.mistake(format!(
                "{} files cannot share one valid output; put {{$file}} in its name",
                self.files.len()
            )));
        }
        Ok(())
    }
}

/// Returns the names of the files that could not be read.
pub(crate) fn check(plan: &CheckPlan, session: &Session, outcome: &mut Outcome) -> Result<Vec<String>, Error> {
    plan.ensure_sound()?;
    if let Some(column) = &plan.column {
        return column::check(plan, &column.name, None, session, outcome).map(|()| Vec::new());
    }
    outcome.remarks.extend_from_slice(&plan.remarks);
    if let Some((journal, key)) = session.journal.as_ref().zip(plan.once.as_ref()) {
        journal.ensure_key(&key.field_texts().join(", "))?;
        journal.ensure_tables(&plan.tables.iter().map(|table| &*table.name).collect::<Vec<_>>())?;
    }
    let tables = Tables::new(plan, session)?;
    session.expect(plan.files.iter().filter_map(|&(_, size)| size).sum());
    let mut checked = check_files(plan, session, tables.as_ref())?;
    if let Some(name) = &plan.outputs.rejects {
        let rejects = checked.iter().map(|file| (file, &file.rejects));
        rejects::write(plan, session, (name, RejectFormat::Xml, Role::Rejects), &Columns::named(Vec::new()), rejects)?;
    }
    tables.iter().try_for_each(|tables| tables.write(&mut checked, outcome))?;
    outcome.remarks.extend(checked.iter().map(|file| file.skipped_once).sum::<SkipCounts>().remark());
    let has_records = checked.iter().any(|file| file.is_judged);
    let unread = checked.iter().filter(|file| file.is_unread).map(|file| file.input.file.clone()).collect();
    for file in checked {
        outcome.inputs.push(file.input);
        outcome.findings.packed_mut().append(file.findings);
        outcome.remarks.extend(file.remarks);
    }
    outcome.findings.packed_mut().extend(plan.checks.idle_rules().into_iter().filter(|_| has_records));
    Ok(unread)
}

fn check_files(plan: &CheckPlan, session: &Session, tables: Option<&Tables<'_>>) -> Result<Vec<Checked>, Error> {
    let one = |jobs| FileCheck { plan, session, jobs, tables };
    // With `once`, a file is held against the records of those before it.
    let side_by_side = plan.files.len() > 1 && plan.once.is_none();
    let small_size = |index: usize| plan.files[index].1.filter(|&size| size < LARGE_BYTES && side_by_side);
    let mut checked: Vec<Option<Checked>> = plan.files.iter().map(|_| None).collect();
    let mut judge = Judge::new(&plan.checks);

    let check_lot = |judge: &mut _, lot: Vec<usize>| -> Result<Vec<_>, Error> {
        lot.into_iter().map(|index| Ok((index, one(1).check(judge, &plan.files[index].0)?))).collect()
    };
    with_queue(session.jobs, &mut judge, &|| Judge::new(&plan.checks), &check_lot, |queue| {
        let mut keep = |lot: Result<Vec<_>, Error>| {
            lot.map(|lot| lot.into_iter().for_each(|(index, file): (usize, _)| checked[index] = Some(file)))
        };
        let (mut lot, mut bytes) = (Vec::new(), 0);
        for (index, size) in (0..plan.files.len()).filter_map(|index| Some((index, small_size(index)?))) {
            lot.push(index);
            bytes += size + 1024;
            if bytes >= LOT_BYTES {
                queue.give(std::mem::take(&mut lot));
                bytes = 0;
                std::iter::from_fn(|| queue.ready()).try_for_each(&mut keep)?;
            }
        }
        queue.give(lot);
        std::iter::from_fn(|| queue.wait()).try_for_each(keep)
    })?;
    let in_order = checked.into_iter().zip(&plan.files);
    in_order.map(|(small, (path, _))| small.map_or_else(|| one(session.jobs).check(&mut judge, path), Ok)).collect()
}
