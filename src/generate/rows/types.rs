//! Decides the type of each column from what the flow declares, what expressions ask of it, and what it holds.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::{ColumnSlot, ComputedColumn, Scope, Source, SourceSettings, Sources};
use crate::error::{Error, Mistake};
use crate::input::table::{ColumnType, Spelling, SpellingSettings, Table, truth_of_word};
use crate::model::message::{Message, message};
use crate::model::{CellId, SourceId, is_blank};
use crate::xpath::{Demand, Demands, Expression, Form, InNumber, Order, Type, ValueTypes, is_near_value};

/// This many filled cells are enough to show whether a column can hold numbers or dates.
const SAMPLE: usize = 100;

pub(super) type ColumnId = (SourceId, u16);

/// Why a column has its type, which decides where the type applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// It is only compared or sorted as one, and is written as it was read.
    Compared,
    /// The XSD or a calculation wants it. Where text is wanted, the cell stays as it was read.
    Inferred,
    /// It holds in every use.
    Declared,
}

/// All that the expressions of a flow ask of its columns.
#[derive(Clone, Default)]
pub(in crate::generate) struct ColumnDemands {
    columns: BTreeMap<ColumnId, Demand>,
    comparisons: u32,
}

impl Demands for ColumnDemands {
    fn column(&mut self, slot: u32, demand: &Demand) -> u32 {
        self.ask(ColumnSlot::unpack(slot), demand).pack()
    }

    fn comparison(&mut self) -> u32 {
        self.comparisons += 1;
        self.comparisons
    }
}

impl ColumnDemands {
    /// Returns the slot that reads the column as `demand` says.
    pub(in crate::generate) fn ask(&mut self, slot: ColumnSlot, demand: &Demand) -> ColumnSlot {
        self.columns.entry((slot.source, slot.column)).or_default().merge(demand);
        slot.reading(demand)
    }

    pub(super) fn of(&self, column: ColumnId) -> Demand {
        self.columns.get(&column).cloned().unwrap_or_default()
    }

    /// The columns that have a type.
    pub(super) fn types(
        &self,
        sources: &Sources,
        settings: &[SourceSettings],
        computed: &[ComputedColumn],
    ) -> Result<Types, Error> {
        let wanted = |(&column, demand): (&ColumnId, &Demand)| {
            let kind = ColumnType::VALUES.into_iter().find(|kind| Some(kind.atomic_type()) == demand.kind)?;
            Some((column, (kind, Basis::Inferred)))
        };
        let mut types: Types = self.columns.iter().filter_map(wanted).collect();
        for ((id, source), settings) in sources.iter().zip(settings) {
            let mut computed = source.table.headers().len() as u16..;
            for column in &settings.columns {
                let index =
                    if column.value.is_some() { computed.next() } else { source.table.column(&column.name.value)? };
                let Some((index, kind)) = index.zip(column.kind) else { continue };
                // Under a union or a list, `thousands` says how numbers are spelled, not that each cell is one.
                let has_alternatives = !self.of((id, index)).alternatives.kinds.is_empty();
                let is_open = column.is_kind_implied && column.value.is_none() && has_alternatives;
                types.insert((id, index), (kind, if is_open { Basis::Inferred } else { Basis::Declared }));
            }
        }
        // A computed column is text for ordering if it is made by `string()`, or is a copy of a column of text.
        for ComputedColumn { source, column, expression, .. } in computed {
            let copied = expression.as_column().map(ColumnSlot::unpack);
            let is_text =
                |slot: ColumnSlot| matches!(types.get(&(slot.source, slot.column)), Some((ColumnType::Text, _)));
            if self.of((*source, *column)).order > Order::None
                && (expression.is_explicit_string() || copied.is_some_and(is_text))
            {
                types.entry((*source, *column)).or_insert((ColumnType::Text, Basis::Declared));
            }
        }
        self.propagate_types(&mut types);
        for (&(id, column), demand) in &self.columns {
            if demand.order > Order::None && !types.contains_key(&(id, column)) && !sources[id].is_computed(column) {
                let kind = sources[id].apparent_type(column)?;
                types.extend(kind.map(|kind| ((id, column), (kind, Basis::Compared))));
            }
        }
        self.propagate_types(&mut types);
        Ok(types)
    }

    /// A column that is compared with a typed one takes its type.
    fn propagate_types(&self, types: &mut Types) {
        loop {
            let type_beside = |demand: &Demand| {
                let shares = |other: &Demand| other.comparisons.iter().any(|id| demand.comparisons.contains(id));
                let others = self.columns.iter().filter(|(_, other)| shares(other));
                others.filter_map(|(other, _)| Some(types.get(other)?.0)).find(|&kind| kind != ColumnType::Text)
            };
            let mut untyped = self
                .columns
                .iter()
                .filter(|(column, demand)| !demand.comparisons.is_empty() && !types.contains_key(column));
            let Some((column, kind)) = untyped.find_map(|(&column, demand)| Some((column, type_beside(demand)?)))
            else {
                return;
            };
            types.insert(column, (if kind.is_number() { ColumnType::Decimal } else { kind }, Basis::Compared));
        }
    }
}

pub(super) type Types = BTreeMap<ColumnId, (ColumnType, Basis)>;
/// The types of one source, by column.
pub(super) type OwnTypes = Vec<(u16, (ColumnType, Basis))>;

/// What a place of this type asks of its value.
pub(in crate::generate) fn demand_of(kind: ColumnType) -> Demand {
    if kind == ColumnType::Text { Demand::default() } else { Demand::typed(kind.atomic_type()) }
}

/// An expression that reads a column as this slot does.
pub(in crate::generate) fn expression_of(slot: ColumnSlot) -> Expression {
    Expression::of_column(slot.pack())
}

/// The rows of the first filled cells, and those of the first cells that all differ. In the second, a stand-in such as
/// `n/a` counts once, however many rows have it.
fn samples<'t>(rows: u32, cell: impl Fn(u32) -> &'t str) -> [Vec<u32>; 2] {
    let filled = || (0..rows).filter(|&row| !is_blank(cell(row)));
    let mut seen = HashSet::new();
    [filled().take(SAMPLE).collect(), filled().filter(|&row| seen.insert(cell(row))).take(SAMPLE).collect()]
}

/// Whether at least half of one of the samples pass the test.
fn is_common(samples: &[Vec<u32>; 2], test: impl Fn(u32) -> bool) -> bool {
    samples.iter().any(|rows| !rows.is_empty() && rows.iter().filter(|&&row| test(row)).count() * 2 >= rows.len())
}

/// The type that at least half of the filled cells have, in whatever spelling.
fn apparent_type(table: &Table, column: u16) -> Result<Option<ColumnType>, Error> {
    let samples = samples(table.len(), |row| table.cell(row, column));
    if !is_common(&samples, |row| table.cell(row, column).bytes().any(|byte| byte.is_ascii_digit())) {
        return Ok(None);
    }
    for kind in [ColumnType::Decimal, ColumnType::Date, ColumnType::DateTime, ColumnType::Time] {
        let spelling = Spelling::infer(table, column, kind, &SpellingSettings::default())?;
        let fits = |row: u32| spelling.convert_cell(table, row, column, &mut String::new()).is_ok();
        // Dates with times may well be at midnight, so a date must fit throughout if it is to beat them.
        let has_times = || (0..table.len()).any(|row| table.cell(row, column).contains(':') && !fits(row));
        if is_common(&samples, fits) && !(kind == ColumnType::Date && has_times()) {
            return Ok(Some(kind));
        }
    }
    Ok(None)
}

/// A type that a column only seems to have does not count: it says how to order the cells, not which are equal.
impl ValueTypes for Scope<'_> {
    #[inline]
    fn of_cell(&self, cell: CellId) -> Option<Type> {
        let &(_, (kind, basis)) =
            self.sources[cell.row.source].types.iter().find(|(column, _)| *column == cell.column)?;
        (basis != Basis::Compared).then(|| kind.atomic_type())
    }
}

impl Source {
    fn apparent_type(&self, column: u16) -> Result<Option<ColumnType>, Error> {
        let known = &self.columns[usize::from(column)].apparent;
        let kind = known.get().map_or_else(|| apparent_type(&self.table, column), |&kind| Ok(kind))?;
        Ok(*known.get_or_init(|| kind))
    }

    /// Refuses to order a column with no type whose cells are mostly nearly numbers, as amounts with a unit are.
    fn ensure_has_order(&self, column: u16) -> Result<(), Error> {
        let cell = |row| self.value(row, column, Form::Settled).unwrap_or_default();
        let samples = samples(self.len(), cell);
        let example = samples[1].iter().copied().find(|&row| is_near_value(cell(row)));
        let Some(row) = example else { return Ok(()) };
        if !is_common(&samples, |row| is_near_value(cell(row))) {
            return Ok(());
        }
        let name = self.column_name(column);
        let value = Message::value(cell(row));
        let message = message!(
            "{} is {}, which is not written like 1234.5 or 2026-12-31, so the column has no order; \
             order by a plain value that is made from it, or give it `type: text` to order it as text",
            name,
            value
        );
        Err(Error::Source(Mistake::at(self.table.file_of(row), self.table.line(row), message)))
    }

    /// Refuses a demand that the column's values cannot meet, and finds out whether they are words for true and false.
    pub(super) fn check_demand(&mut self, column: u16, demand: &Demand) -> Result<(), Error> {
        let refusal = |problem: Message| Err(Error::Source(Mistake::in_file(self.table.file(), problem)));
        let name = self.column_name(column);
        let kind = self.columns[usize::from(column)].kind;
        if demand.order == Order::WithMisspelled && kind.is_some_and(|kind| kind != ColumnType::Text) {
            return refusal(message!(
                "{} holds numbers or dates, and is compared by < or > with text that is not in XML's spelling; \
                 write the value like 1234.5, 2026-01-31 or 12:00:00, or give {} `type: text`",
                name,
                name
            ));
        }
        if demand.order > Order::None && kind.is_none() {
            self.ensure_has_order(column)?;
        }
        let is_settled = kind.is_some_and(|kind| kind != ColumnType::Text)
            && match self.columns[usize::from(column)].basis {
                Basis::Declared => true,
                Basis::Inferred => demand.in_number == InNumber::Written,
                Basis::Compared => false,
            };
        if demand.in_number > InNumber::No && !is_settled && !self.is_computed(column) {
            Spelling::ensure_points_are_decimal(&self.table, column)?;
        }
        if !demand.truth || kind.is_some() {
            return Ok(());
        }
        // `NO` is a country and `F` a sex too, so such words alone do not show that the column is boolean.
        let mut telling = 0_u64;
        let mut negative = 0_u64;
        let mut others = 0_u64;
        let values = || (0..self.len()).filter_map(|row| self.value(row, column, Form::Text).ok()).map(str::trim);
        // Ones and zeros may be a flag or a count.
        let may_be_flag = values().all(|value| matches!(value, "" | "0" | "1")) && values().any(|value| value == "0");
        for value in values() {
            let truth = truth_of_word(value);
            telling += u64::from(truth == Some(true) || value.eq_ignore_ascii_case("false"));
            negative += u64::from(truth == Some(false));
            others += u64::from(truth.is_none() && !value.is_empty());
        }
        if negative > 0 && telling > 0 && others == 0 {
            self.columns[usize::from(column)].has_truth_words = true;
        } else if may_be_flag || (negative > 0 && (others == 0 || (telling > 0 && telling + negative >= others))) {
            return refusal(message!(
                "{} is tested for being true, and it is not clear whether its cells mean yes and no; \
                 give it `type: boolean`, or write exists({}) to ask whether it is filled",
                name,
                name
            ));
        }
        Ok(())
    }
}
