//! Reads the tables, and works out their computed columns.

use std::path::Path;

use hashbrown::HashMap;

use super::scope::no_tree;
use super::types::{Asked, Basis, demand_of};
use super::{
    Column, ColumnSettings, ColumnSlot, Enclosing, Harm, Made, Member, Names, RowFault, Scope, Source, SourceSettings,
    Sources, Usage, cell_origin, joins, row_of, spellings,
};
use crate::error::{Error, Mistake};
use crate::generate::{OtherReader, Recipe};
use crate::record::{Place, RowId, SourceId, Wording, is_blank};
use crate::source::{ColumnType, SheetChoice, Spelling, SpellingSettings, Table};
use crate::workers;
use crate::xpath::{Demand, Demands, EvalError, Expression, Form, Item, Now};

pub(in crate::generate) fn read_tables(
    settings: &[SourceSettings],
    read_other: OtherReader<'_>,
    jobs: usize,
) -> Result<Sources, Error> {
    let read = |source: &SourceSettings| {
        let choice = SheetChoice { sheet: source.sheet.as_deref(), source: Some(&source.name) };
        read_other(source).unwrap_or_else(|| Table::read_sheet(&source.file, &source.delimited, choice))
    };
    let tables = workers::map(jobs, settings, read);
    let mut sources = Sources { list: Vec::new(), faults: Vec::new(), remarks: Vec::new() };
    for ((id, settings), table) in (0..=u8::MAX).map(SourceId).zip(settings).zip(tables) {
        let table = table?;
        let in_file = (0..).zip(table.headers()).map(|(cell, name)| (name.trim(), Some(cell)));
        let computed = settings
            .columns
            .iter()
            .filter(|column| column.value.is_some())
            .map(|column| (column.name.value.as_str(), None));
        let columns = in_file
            .chain(computed)
            .map(|(name, cell)| Column {
                name: name.to_owned(),
                cell,
                made: None,
                spelling: None,
                made_of_text: None,
                kind: None,
                basis: Basis::Inferred,
                has_truth_words: false,
            })
            .collect();
        let flaws = table.flaws().iter().map(|flaw| {
            let row = RowId { source: id, row: flaw.row };
            let origin = flaw.column.map_or(Place::Row(row).into(), |column| cell_origin(id, flaw.row, column));
            RowFault::new(row, origin, Harm::Broken, Wording::Whole(flaw.message.clone()))
        });
        let flaws: Vec<RowFault> = flaws.collect();
        sources.remarks.extend(table.remarks().iter().map(|remark| format!("{}: {remark}", table.file().display())));
        let owner = settings.join.as_ref().map(|join| (join.owner, join.kind));
        let harm = vec![None; table.len() as usize];
        let name = settings.name.value.clone();
        sources.list.push(Source { name, table, owner, join: None, claims: Default::default(), columns, harm });
        flaws.into_iter().for_each(|flaw| sources.add_fault(flaw));
    }
    Ok(sources)
}

/// A computed column, and what it reads.
pub(in crate::generate) struct ComputedColumn {
    pub source: SourceId,
    pub column: u16,
    pub expression: Expression,
    pub usage: Usage,
}

struct Computed<'a> {
    source: SourceId,
    column: u16,
    settings: &'a ColumnSettings,
    expression: Expression,
    /// The same over the cells as they came, if a type that is only inferred can make that differ.
    over_text: Option<Expression>,
    usage: Usage,
}

/// Makes every column readable and every join, given the types that the template wants. Returns what the
/// computed columns read.
pub(in crate::generate) fn prepare(
    sources: &mut Sources,
    &Recipe { sources: settings, flow, params, now, jobs, .. }: &Recipe<'_>,
    mut asked: Asked,
) -> Result<Vec<ComputedColumn>, Error> {
    let mut names = Names::new(sources, params);
    let mut pending = compile_computed(&mut names, settings, flow)?;
    note_demands(&mut pending, &mut asked);
    let keep = |Computed { source, column, expression, usage, .. }: &Computed<'_>| ComputedColumn {
        source: *source,
        column: *column,
        expression: expression.clone(),
        usage: usage.clone(),
    };
    let columns = pending.iter().map(keep).collect();
    for ((id, column), (kind, basis)) in asked.types(sources, settings)? {
        let column = &mut sources.list[id.index()].columns[usize::from(column)];
        (column.kind, column.basis) = (Some(kind), basis);
    }
    spellings::settle(sources, settings, &asked, flow, jobs)?;
    // Columns that read only their own row come before the joins, so that a key can be computed.
    compute_ready(sources, &mut pending, (now, &asked), |computed| computed.usage.sources.is_empty())?;
    joins::make(sources, settings, flow)?;
    compute_ready(sources, &mut pending, (now, &asked), |_| true)?;
    match pending.first() {
        None => Ok(columns),
        Some(Computed { settings: ColumnSettings { name, .. }, .. }) => {
            let message =
                format!("the computed column \"{}\" needs its own value, by way of other columns", name.value);
            Err(Error::Flow(Mistake::at(flow, name.line, message)))
        }
    }
}

fn compile_computed<'a>(
    names: &mut Names<'_>,
    settings: &'a [SourceSettings],
    flow: &Path,
) -> Result<Vec<Computed<'a>>, Error> {
    let mut all = Vec::new();
    for (source, settings) in (0..=u8::MAX).map(SourceId).zip(settings) {
        let first = names.sources[source].table.headers().len() as u16;
        let computed = settings.columns.iter().filter_map(|column| Some((column, column.value.as_ref()?)));
        for (column, (settings, text)) in (first..).zip(computed) {
            let enclosing = Enclosing { loops: &[Some(source)], computing: Some((source, column)) };
            let compiled = names.compile(enclosing, |context| Expression::compile(&text.value, context));
            let compiled = compiled.map_err(|error| Error::Flow(Mistake::at(flow, text.line, error.message)))?;
            all.push(Computed {
                source,
                column,
                settings,
                expression: compiled.value,
                over_text: None,
                usage: compiled.usage,
            });
        }
    }
    Ok(all)
}

/// Passes what is asked of each computed column on to the columns that it reads.
fn note_demands(all: &mut [Computed<'_>], asked: &mut Asked) {
    let mut passed: Vec<Option<Demand>> = vec![None; all.len()];
    let links: Vec<u32> = all.iter().map(|_| asked.comparison()).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for ((computed, passed), &link) in all.iter_mut().zip(&mut passed).zip(&links) {
            let own = asked.of((computed.source, computed.column));
            let demand = match computed.settings.kind {
                // It reads a spelling of its own.
                Some(_) if computed.settings.spelling != SpellingSettings::default() => Demand::default(),
                Some(kind) => demand_of(kind),
                None if own.form <= Form::Written && !own.truth => Demand::of(Form::Written),
                // It shares its type with the columns whose cells it passes on.
                None => Demand { form: Form::Settled, truth: false, comparisons: vec![link], ..own },
            };
            if passed.as_ref() != Some(&demand) {
                let slot = ColumnSlot::new(computed.source, computed.column, Form::Text);
                asked.ask(slot, &Demand { comparisons: demand.comparisons.clone(), ..Demand::default() });
                computed.expression.demand(&demand, asked);
                (*passed, has_changed) = (Some(demand), true);
            }
        }
    }
    for computed in all.iter_mut().filter(|computed| computed.settings.kind.is_none()) {
        let (mut over_text, mut as_text, mut as_settled) =
            (computed.expression.clone(), Slots::default(), Slots::default());
        over_text.demand(&Demand::of(Form::Settled), &mut as_settled);
        over_text.demand(&Demand::default(), &mut as_text);
        computed.over_text = (as_text.0 != as_settled.0).then_some(over_text);
    }
}

/// The slots that an expression reads under some demand, which is asked of no column.
#[derive(Default)]
struct Slots(Vec<u32>);

impl Demands for Slots {
    fn column(&mut self, slot: u32, demand: &Demand) -> u32 {
        let slot = ColumnSlot::unpack(slot).reading(demand).pack();
        self.0.push(slot);
        slot
    }

    fn comparison(&mut self) -> u32 {
        0
    }
}

pub(super) fn make_column(rows: u32, mut value: impl FnMut(u32, &mut String) -> Result<(), String>) -> Made {
    let (mut made, mut text) = (Made::default(), String::new());
    for row in 0..rows {
        text.clear();
        let stored = value(row, &mut text)
            .and_then(|()| made.values.push(&text).map_err(|full| format!("cannot be kept: {full}")));
        if let Err(misfit) = stored {
            made.misfits.insert(row, misfit);
            // There is always room for nothing.
            let _ = made.values.push("");
        }
    }
    made
}

impl Sources {
    /// A cell that does not fit a declared column rejects its row even if nothing reads it.
    pub(super) fn install(&mut self, source: SourceId, column: u16, made: Made, is_declared: bool) {
        let mut misfits: Vec<_> = made.misfits.iter().filter(|_| is_declared).collect();
        misfits.sort_unstable();
        for (&row, misfit) in misfits {
            let (origin, row) = (cell_origin(source, row, column), RowId { source, row });
            if self.harm(row) <= Some(Harm::BadCell) {
                self.add_fault(RowFault::new(row, origin, Harm::BadCell, Wording::AboutValue(misfit.clone())));
            }
        }
        self.list[source.index()].columns[usize::from(column)].made = Some(made);
    }
}

/// Computes each pending column that `may_start` and reads no other pending one.
fn compute_ready(
    sources: &mut Sources,
    pending: &mut Vec<Computed<'_>>,
    (now, asked): (Now, &Asked),
    may_start: impl Fn(&Computed<'_>) -> bool,
) -> Result<(), Error> {
    loop {
        let is_ready = |computed: &Computed<'_>| {
            let mut read = computed.usage.loop_columns.iter().chain(&computed.usage.other_columns);
            may_start(computed)
                && !read
                    .any(|slot| pending.iter().any(|other| (other.source, other.column) == (slot.source, slot.column)))
        };
        let Some(index) = pending.iter().position(is_ready) else { return Ok(()) };
        let computed = pending.remove(index);
        compute(sources, &computed, now);
        sources.list[computed.source.index()].meet(computed.column, &asked.of((computed.source, computed.column)))?;
    }
}

fn compute(sources: &mut Sources, computed: &Computed<'_>, now: Now) {
    let Computed { source, column, settings, expression, over_text, usage } = computed;
    let spelling = settings
        .kind
        .filter(|&kind| kind != ColumnType::Text)
        .and_then(|kind| Spelling::declared(kind, &settings.spelling).ok());
    let rows = sources[*source].len();
    let (mut scope, mut blamed, mut unconverted) = (Scope::new(sources, now), Vec::new(), String::new());
    let mut made = make_column(rows, |row, text| {
        let row = RowId { source: *source, row };
        scope.leave_all();
        scope.enter(Member::Row(row), row.row as usize + 1, rows as usize);
        unconverted.clear();
        if let Err(error) = scope.evaluate(expression, |items| single_text(items, &mut unconverted)) {
            blamed.push((row, error.clone()));
            return Err(format!("cannot be computed: {error}"));
        }
        match spelling.as_ref().filter(|_| !unconverted.is_empty()) {
            Some(spelling) => spelling.convert(&unconverted, text).map_err(|misfit| misfit.to_string()),
            None => {
                text.push_str(&unconverted);
                Ok(())
            }
        }
    });
    let made_of_text = over_text.as_ref().map(|expression| {
        make_column(rows, |row, text| {
            scope.leave_all();
            scope.enter(Member::Row(RowId { source: *source, row }), row as usize + 1, rows as usize);
            let outcome = scope.evaluate(expression, |items| single_text(items, text));
            outcome.map_err(|error| format!("cannot be computed: {error}"))
        })
    });
    drop(scope);
    let own = &mut sources.list[source.index()].columns[usize::from(*column)];
    if made_of_text.is_none() {
        own.basis = Basis::Declared;
    }
    own.made_of_text = made_of_text;
    // The cell that made it fail is the one to fix, and it is reported once.
    let name = &settings.name.value;
    let reported: HashMap<_, _> = sources.faults.iter().map(|fault| fault.origin).zip(0usize..).collect();
    for (row, error) in blamed {
        let EvalError::Failure(failure) = error else { continue };
        let wording = Wording::Whole(format!("{name} cannot be computed: {}", failure.message));
        let fault = RowFault { value: failure.value, ..RowFault::new(row, failure.origin, Harm::Broken, wording) };
        made.misfits.remove(&row.row);
        let is_reported = reported.contains_key(&fault.origin) && row_of(fault.origin) == Some(row);
        match sources.harm(row) {
            Some(Harm::Broken | Harm::Detached) => {}
            _ if is_reported => sources.faults[reported[&fault.origin]].harm = Harm::Broken,
            _ => sources.add_fault(fault),
        }
    }
    sources.install(*source, *column, made, true);
    if let ([only], []) = (&usage.loop_columns[..], &usage.other_columns[..]) {
        let columns = &mut sources.list[source.index()].columns;
        columns[usize::from(*column)].cell = columns[usize::from(only.column)].cell;
    }
}

/// The text of a result that must be one value. Cells that all say the same count as one.
pub(in crate::generate) fn single_text(items: &[Item<'_>], out: &mut String) -> Result<(), EvalError> {
    let Some((first, others)) = items.split_first() else { return Ok(()) };
    let text = first.text(no_tree())?;
    for other in others {
        if other.text(no_tree())? != text {
            let message =
                format!("there are {} values where one is needed; use string-join(), sum() or g:each", items.len());
            return Err(EvalError::new("XPTY0004", message).at(other.origin(no_tree())));
        }
    }
    out.push_str(if is_blank(&text) { "" } else { &text });
    Ok(())
}
