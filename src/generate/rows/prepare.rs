//! Runs the steps that turn files into rows which expressions can read.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::computed::{self, ComputedColumn, Pending};
use super::types::{Basis, ColumnDemands, OwnTypes};
use super::{
    Column, FileColumn, FileNaming, Impact, Names, PossibleOwners, RowViolation, RowViolations, Source, SourceSettings,
    Sources, cell_origin, joins, spellings,
};
use crate::error::{Error, Mistake};
use crate::generate::GeneratorSettings;
use crate::input::table::feedback::FILE_COLUMN;
use crate::input::table::{SheetChoice, Table};
use crate::model::message::Message;
use crate::model::{Place, RowId, SourceId, Wording};
use crate::workers;

impl Sources {
    /// The tables as they were read, with a violation for each broken row. A source that `kept` has is not read again.
    pub(in crate::generate) fn load(
        &GeneratorSettings { sources: settings, read_other, attachments, picked_run, jobs, .. }: &GeneratorSettings<'_>,
        mut kept: Vec<Option<Source>>,
    ) -> Result<Self, Error> {
        kept.resize_with(settings.len(), || None);
        let read = |(index, file): (usize, &Path)| {
            let source = &settings[index];
            let choice = SheetChoice { sheet: source.sheet.as_deref(), source: Some(&source.name) };
            let table = match &source.naming {
                FileNaming::NoMatch => Table::empty(file, &source.delimited.expected)?,
                _ => read_other(source, file).unwrap_or_else(|| Table::read_sheet(file, &source.delimited, choice))?,
            };
            ensure_not_fed_back_by_glob(source, file, &table)?;
            Ok::<_, Error>((index, table.with_blanks_for(&source.delimited.blank)?))
        };
        let unread = (0..settings.len()).filter(|&index| kept[index].is_none());
        let files: Vec<_> = unread.flat_map(|index| settings[index].files().map(move |file| (index, file))).collect();
        let mut tables: Vec<Vec<Table>> = vec![Vec::new(); settings.len()];
        for table in workers::map(jobs, files, read) {
            let (index, table) = table?;
            tables[index].push(table);
        }
        Table::prepare_retry(&mut tables.iter_mut().flatten().collect::<Vec<_>>(), picked_run)?;
        let mut sources = Self {
            list: Vec::new(),
            violations: RowViolations::default(),
            remarks: Vec::new(),
            attachments: Arc::clone(attachments),
        };
        for ((settings, kept), mut tables) in settings.iter().zip(kept).zip(tables) {
            for table in kept.iter().map(|kept| &kept.table).chain(&tables) {
                let located = |remark| format!("{}: {remark}", table.file().display());
                sources.remarks.extend(table.remarks().iter().map(located));
            }
            sources.remarks.extend(Table::remarks_on_copies(&tables));
            sources.add(match kept {
                Some(kept) => kept,
                None => Source::new(settings, tables.remove(0).followed_by(tables)?),
            });
        }
        Ok(sources)
    }

    fn add(&mut self, new: Source) {
        let source = SourceId(self.list.len() as u8);
        let table = &new.table;
        let row_errors = table.row_errors().iter().map(|flaw| {
            let row = RowId { source, row: flaw.row };
            let origin = flaw.column.map_or(Place::Row(row).into(), |column| cell_origin(source, flaw.row, column));
            RowViolation::new(row, origin, Impact::BadRow, Wording::whole(Message::clone(&flaw.message)))
        });
        let row_errors: RowViolations = row_errors.collect();
        self.list.push(new);
        for flaw in row_errors.iter() {
            self.add_violation(flaw);
        }
    }
}

/// Its rows are in their first file too, or may have been fed back already.
fn ensure_not_fed_back_by_glob(source: &SourceSettings, file: &Path, table: &Table) -> Result<(), Error> {
    if !table.is_reject_file() || !matches!(&source.naming, FileNaming::Several { matched } if matched.contains(file)) {
        return Ok(());
    }
    let message = format!(
        "the glob of {0} matches this reject file, whose rows could go out twice; move it away, or to feed it back, \
         name it with --source {0}=FILE",
        source.name.value
    );
    Err(Error::Source(Mistake::in_file(file, message)))
}

impl Source {
    fn new(settings: &SourceSettings, table: Table) -> Self {
        let file_column = FileColumn::of(&table, settings);
        Self {
            name: settings.name.value.clone(),
            owner: settings.join.as_ref().map(|join| (join.owner, join.kind)),
            is_listed: false,
            join: None,
            possible_owners: PossibleOwners::default(),
            columns: unsettled_columns(settings, &table, file_column.is_some()),
            file_column,
            impact: vec![None; table.len() as usize],
            worst_impact: None,
            table,
            types: OwnTypes::new(),
            kept: None,
        }
    }

    /// A column of a lookup can take its type from one of the message, so a kept lookup may have to be settled anew.
    fn give_types(&mut self, types: OwnTypes, settings: &SourceSettings) {
        if self.is_kept() {
            if types == self.types {
                return;
            }
            self.columns = unsettled_columns(settings, &self.table, self.file_column.is_some());
            (self.join, self.kept) = (None, None);
        }
        for &(column, (kind, basis)) in &types {
            let column = &mut self.columns[usize::from(column)];
            (column.kind, column.basis) = (Some(kind), basis);
        }
        self.types = types;
    }
}

fn unsettled_columns(settings: &SourceSettings, table: &Table, adds_file_column: bool) -> Vec<Column> {
    let in_file = (0..).zip(table.headers()).map(|(cell, name)| Column::new(name.trim(), Some(cell)));
    let computed = settings.columns.iter().filter(|column| column.value.is_some());
    let added = computed.map(|column| column.name.as_str()).chain(adds_file_column.then_some(FILE_COLUMN));
    in_file.chain(added.map(|name| Column::new(name, None))).collect()
}

impl Column {
    fn new(name: &str, cell: Option<u16>) -> Self {
        Self {
            name: name.to_owned(),
            cell,
            derived: None,
            spelling: None,
            derived_from_text: None,
            derived_for_alternatives: None,
            kind: None,
            basis: Basis::Inferred,
            apparent: OnceLock::new(),
            has_truth_words: false,
        }
    }
}

/// Makes every column readable and every join, given the types that the template wants.
pub(in crate::generate) fn prepare(
    sources: &mut Sources,
    &GeneratorSettings { sources: settings, flow, params, now, jobs, .. }: &GeneratorSettings<'_>,
    mut demands: ColumnDemands,
) -> Result<Vec<ComputedColumn>, Error> {
    let mut pending = computed::compile(&mut Names::new(sources, params), settings, flow)?;
    computed::add_demands(&mut pending, &mut demands);
    let columns: Vec<_> = pending.iter().map(Pending::to_column).collect();
    let types = demands.types(sources, settings, &columns)?;
    for ((id, source), settings) in (0..=u8::MAX).map(SourceId).zip(&mut sources.list).zip(settings) {
        let own = types.range((id, 0)..=(id, u16::MAX)).map(|(&(_, column), &kind)| (column, kind));
        source.give_types(own.collect(), settings);
    }
    pending.retain(|column| !sources[column.source].is_kept());
    spellings::infer(sources, settings, &demands, flow, jobs)?;
    // Some come before the joins, so that a key can be computed.
    computed::compute_ready(sources, &mut pending, now, &demands, |column| column.reads_only_its_row())?;
    joins::make(sources, settings, flow, jobs)?;
    computed::compute_ready(sources, &mut pending, now, &demands, |_| true)?;
    pending.first().map_or(Ok(columns), |column| Err(column.circular(flow)))
}
