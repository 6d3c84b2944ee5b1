//! Compiles the computed columns, and works each out once the columns that it reads are there.

use std::path::Path;

use super::derived::derive_column;
use super::types::{Basis, ColumnDemands, demand_of};
use super::{
    ColumnSettings, ColumnSlot, Enclosing, Impact, Member, Names, RowViolation, RowViolations, Scope, SourceSettings,
    Sources, Unknown, Usage, derived, row_of, single_text,
};
use crate::error::{Error, Mistake};
use crate::input::table::{ColumnType, Spelling, SpellingSettings, is_blank};
use crate::model::Place;
use crate::model::message::message;
use crate::model::{RowId, SourceId, Wording};
use crate::xpath::{Demand, Demands, EvalError, Expression, Form, Now};

/// A computed column, and what it reads.
pub(in crate::generate) struct ComputedColumn {
    pub source: SourceId,
    pub column: u16,
    pub expression: Expression,
    pub usage: Usage,
}

/// A computed column that has no values yet.
pub(super) struct Pending<'a> {
    pub source: SourceId,
    column: u16,
    settings: &'a ColumnSettings,
    expression: Expression,
    /// The same expression over the original text of the cells, if an inferred type can make the results differ.
    over_text: Option<Expression>,
    usage: Usage,
}

impl Pending<'_> {
    pub(super) fn to_column(&self) -> ComputedColumn {
        let Self { source, column, .. } = *self;
        ComputedColumn { source, column, expression: self.expression.clone(), usage: self.usage.clone() }
    }

    pub(super) fn reads_only_its_row(&self) -> bool {
        self.usage.sources.is_empty()
    }

    /// The error for a column that never became ready.
    pub(super) fn circular(&self, flow: &Path) -> Error {
        let name = &self.settings.name;
        let message = format!("the computed column \"{}\" needs its own value, by way of other columns", name.value);
        Error::Flow(Mistake::at(flow, name.line, message))
    }
}

pub(super) fn compile<'a>(
    names: &mut Names<'_>,
    settings: &'a [SourceSettings],
    flow: &Path,
) -> Result<Vec<Pending<'a>>, Error> {
    let mut all = Vec::new();
    for (source, settings) in (0..=u8::MAX).map(SourceId).zip(settings) {
        let first = names.sources[source].table.headers().len() as u16;
        let computed = settings.columns.iter().filter_map(|column| Some((column, column.value.as_ref()?)));
        for (column, (settings, text)) in (first..).zip(computed) {
            let enclosing = Enclosing { loops: &[Some(source)], computing: Some((source, column)) };
            let compiled = names.compile(enclosing, |context| Expression::compile(&text.value, context));
            let compiled = compiled.map_err(|error| Error::Flow(Mistake::at(flow, text.line, error.message)))?;
            all.push(Pending {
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
pub(super) fn add_demands(all: &mut [Pending<'_>], demands: &mut ColumnDemands) {
    let mut forwarded: Vec<Option<Demand>> = vec![None; all.len()];
    let links: Vec<u32> = all.iter().map(|_| demands.comparison()).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for ((computed, forwarded), &link) in all.iter_mut().zip(&mut forwarded).zip(&links) {
            let own = demands.of((computed.source, computed.column));
            let demand = match computed.settings.kind {
                // It reads a spelling of its own.
                Some(_) if computed.settings.spelling != SpellingSettings::default() => Demand::default(),
                Some(kind) => demand_of(kind),
                None if own.form <= Form::Written && !own.truth => {
                    Demand { in_number: own.in_number, ..Demand::of(Form::Written) }
                }
                // It shares its type with the columns whose cells it passes on.
                None => Demand { form: own.form.max(Form::Settled), truth: false, comparisons: vec![link], ..own },
            };
            if forwarded.as_ref() != Some(&demand) {
                let slot = ColumnSlot::new(computed.source, computed.column, Form::Text);
                demands.ask(slot, &Demand { comparisons: demand.comparisons.clone(), ..Demand::default() });
                computed.expression.demand(&demand, demands);
                (*forwarded, has_changed) = (Some(demand), true);
            }
        }
    }
    for computed in all.iter_mut().filter(|computed| computed.settings.kind.is_none()) {
        let mut over_text = computed.expression.clone();
        let mut as_text = Slots::default();
        let mut as_settled = Slots::default();
        over_text.demand(&Demand::of(Form::Settled), &mut as_settled);
        over_text.demand(&Demand::default(), &mut as_text);
        computed.over_text = (as_text.0 != as_settled.0).then_some(over_text);
    }
}

/// Collects the slots that an expression reads under some demand, without passing that demand to any column.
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

/// Computes each pending column that `may_start` and reads no other pending one.
pub(super) fn compute_ready(
    sources: &mut Sources,
    pending: &mut Vec<Pending<'_>>,
    now: Now,
    demands: &ColumnDemands,
    may_start: impl Fn(&Pending<'_>) -> bool,
) -> Result<(), Error> {
    loop {
        let is_ready = |computed: &Pending<'_>| {
            let mut read = computed.usage.loop_columns.iter().chain(&computed.usage.other_columns);
            may_start(computed)
                && !read
                    .any(|slot| pending.iter().any(|other| (other.source, other.column) == (slot.source, slot.column)))
        };
        let Some(index) = pending.iter().position(is_ready) else { return Ok(()) };
        let computed = pending.remove(index);
        compute(sources, &computed, now);
        sources.list[computed.source.index()]
            .check_demand(computed.column, &demands.of((computed.source, computed.column)))?;
    }
}

/// Whether the cells of a row may not be in their columns.
fn is_broken(sources: &Sources, row: RowId) -> bool {
    !sources[row.source].table.row_errors_of(row.row).is_empty()
}

fn compute(sources: &mut Sources, computed: &Pending<'_>, now: Now) {
    let Pending { source, column, settings, expression, over_text, usage } = computed;
    let spelling = settings
        .kind
        .filter(|&kind| kind != ColumnType::Text)
        .and_then(|kind| Spelling::declared(kind, &settings.spelling).ok());
    let rows = sources[*source].len();
    let mut scope = Scope::new(sources, now);
    let mut failures = RowViolations::default();
    let mut unconverted = String::new();
    let name = &settings.name.value;
    let derived = derive_column(rows, |row, text| {
        let row = RowId { source: *source, row };
        scope.leave_all();
        scope.enter(Member::Row(row), row.row as usize + 1, rows as usize);
        unconverted.clear();
        match scope.evaluate(expression, |items| single_text(items, &mut unconverted)) {
            Ok(()) => {}
            Err(EvalError::Failure(failure)) => {
                let wording = Wording::whole(message!("{} cannot be computed: {}", name, failure.message));
                failures.push(&RowViolation {
                    value: failure.value,
                    unknown: Unknown::Computed(*source),
                    ..RowViolation::new(row, failure.origin, Impact::BadRow, wording)
                });
                return Ok(());
            }
            Err(error) => return Err(message!("cannot be computed: {}", error.into_message())),
        }
        match &spelling {
            Some(spelling) if !unconverted.is_empty() => {
                spelling.convert(&unconverted, text).map_err(|error| error.message())
            }
            _ => {
                text.push_str(&unconverted);
                Ok(())
            }
        }
    });
    let derived_from_text = over_text.as_ref().map(|expression| {
        derive_column(rows, |row, text| {
            scope.leave_all();
            scope.enter(Member::Row(RowId { source: *source, row }), row as usize + 1, rows as usize);
            let outcome = scope.evaluate(expression, |items| single_text(items, text));
            outcome.map_err(|error| message!("cannot be computed: {}", error.into_message()))
        })
    });
    drop(scope);
    let own = &mut sources.list[source.index()].columns[usize::from(*column)];
    if derived_from_text.is_none() {
        own.basis = Basis::Declared;
    }
    own.derived_from_text = derived_from_text;
    // The cell that made it fail is the one to fix, and it is reported once.
    let reported = sources.violations.by_origin();
    for violation in failures.iter() {
        let known = if row_of(violation.origin) == Some(violation.row) { reported.at(violation.origin) } else { None };
        // A row that has failed before may fail here for the same reason, unless another filled cell is to blame.
        let is_at_new_cell = matches!(violation.origin.place(), Place::Cell(_))
            && violation.value.as_deref().is_some_and(|value| !is_blank(value))
            && reported.at(violation.origin).is_none_or(|own| sources.violations.unknown(own).is_none());
        match (sources.impact(violation.row), known) {
            (Some(Impact::Detached), _) => {}
            (Some(Impact::BadRow), _) if !is_at_new_cell || is_broken(sources, violation.row) => {}
            (_, Some(known)) => sources
                .violations
                .edit(known, |known| (known.impact, known.unknown) = (Impact::BadRow, violation.unknown)),
            (_, None) => sources.add_violation(violation),
        }
    }
    derived::install(sources, *source, *column, derived, true);
    if let ([only], []) = (&usage.loop_columns[..], &usage.other_columns[..]) {
        let columns = &mut sources.list[source.index()].columns;
        columns[usize::from(*column)].cell = columns[usize::from(only.column)].cell;
    }
}
