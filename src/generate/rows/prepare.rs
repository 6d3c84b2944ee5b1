//! The steps from files to rows that expressions can read, in their order.

use super::computed::{self, ComputedColumn, Pending};
use super::types::{Asked, Basis};
use super::{Claims, Column, Harm, Names, RowFault, Source, SourceSettings, Sources, cell_origin, joins, spellings};
use crate::error::Error;
use crate::generate::Recipe;
use crate::record::{Place, RowId, SourceId, Wording};
use crate::source::{SheetChoice, Table};
use crate::workers;

impl Sources {
    /// The tables as they came, with a fault for each broken row.
    pub(in crate::generate) fn load(
        &Recipe { sources: settings, read_other, jobs, .. }: &Recipe<'_>,
    ) -> Result<Self, Error> {
        let read = |source: &SourceSettings| {
            let choice = SheetChoice { sheet: source.sheet.as_deref(), source: Some(&source.name) };
            read_other(source).unwrap_or_else(|| Table::read_sheet(&source.file, &source.delimited, choice))
        };
        let mut sources = Self { list: Vec::new(), faults: Vec::new(), remarks: Vec::new() };
        for (settings, table) in settings.iter().zip(workers::map(jobs, settings, read)) {
            sources.add(settings, table?);
        }
        Ok(sources)
    }

    fn add(&mut self, settings: &SourceSettings, table: Table) {
        let source = SourceId(self.list.len() as u8);
        let in_file = (0..).zip(table.headers()).map(|(cell, name)| Column::new(name.trim(), Some(cell)));
        let computed = settings.columns.iter().filter(|column| column.value.is_some());
        let columns = in_file.chain(computed.map(|column| Column::new(&column.name.value, None))).collect();
        let flaws = table.flaws().iter().map(|flaw| {
            let row = RowId { source, row: flaw.row };
            let origin = flaw.column.map_or(Place::Row(row).into(), |column| cell_origin(source, flaw.row, column));
            RowFault::new(row, origin, Harm::Broken, Wording::Whole(flaw.message.clone()))
        });
        let flaws: Vec<RowFault> = flaws.collect();
        self.remarks.extend(table.remarks().iter().map(|remark| format!("{}: {remark}", table.file().display())));
        let owner = settings.join.as_ref().map(|join| (join.owner, join.kind));
        let (name, harm) = (settings.name.value.clone(), vec![None; table.len() as usize]);
        self.list.push(Source { name, table, owner, join: None, claims: Claims::default(), columns, harm });
        flaws.into_iter().for_each(|flaw| self.add_fault(flaw));
    }
}

impl Column {
    fn new(name: &str, cell: Option<u16>) -> Self {
        let (made, spelling, made_of_text, kind) = Default::default();
        let name = name.to_owned();
        Self { name, cell, made, spelling, made_of_text, kind, basis: Basis::Inferred, has_truth_words: false }
    }
}

/// Makes every column readable and every join, given the types that the template wants.
pub(in crate::generate) fn prepare(
    sources: &mut Sources,
    &Recipe { sources: settings, flow, params, now, jobs, .. }: &Recipe<'_>,
    mut asked: Asked,
) -> Result<Vec<ComputedColumn>, Error> {
    let mut pending = computed::compile(&mut Names::new(sources, params), settings, flow)?;
    computed::note_demands(&mut pending, &mut asked);
    let columns = pending.iter().map(Pending::to_column).collect();
    for ((id, column), (kind, basis)) in asked.types(sources, settings)? {
        let column = &mut sources.list[id.index()].columns[usize::from(column)];
        (column.kind, column.basis) = (Some(kind), basis);
    }
    spellings::settle(sources, settings, &asked, flow, jobs)?;
    // Some come before the joins, so that a key can be computed.
    computed::compute_ready(sources, &mut pending, now, &asked, |column| column.reads_only_its_row())?;
    joins::make(sources, settings, flow)?;
    computed::compute_ready(sources, &mut pending, now, &asked, |_| true)?;
    pending.first().map_or(Ok(columns), |column| Err(column.circular(flow)))
}
