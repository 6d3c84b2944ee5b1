//! The sources of a flow as expressions see them: tables with their columns settled and their joins made.

mod by_row;
mod claims;
mod computed;
mod faults;
mod joins;
mod kept;
mod made;
mod names;
mod prepare;
mod scope;
mod settings;
mod spellings;
mod types;

use std::sync::OnceLock;

use crate::input::table::{ColumnType, LookupJoin, ParentJoin, Spelling, Table, TextColumn};
use crate::model::message::Message;
use crate::model::{CellId, Origin, Place, RowId, SourceId};
use crate::xpath::Form;
pub(crate) use by_row::ByRow;
pub(super) use claims::Claims;
pub(super) use computed::ComputedColumn;
pub(super) use faults::wording_of;
pub(crate) use faults::{Harm, RowViolation, RowViolations};
use kept::Kept;
use made::Made;
pub(crate) use names::lacking_column;
pub(super) use names::{ColumnSlot, Compiled, Enclosing, Names, Usage};
pub(super) use prepare::prepare;
pub(super) use scope::{Member, RowList, Scope, WrittenRows, distinct, no_tree, single_text};
pub(crate) use settings::{ColumnSettings, JoinKind, JoinSettings, SourceSettings};
pub(super) use types::{Asked, demand_of, expression_of};
use types::{Basis, OwnTypes};

pub(crate) struct Sources {
    list: Vec<Source>,
    /// What is wrong with rows before any is turned into XML.
    pub(super) faults: RowViolations,
    /// How the columns that are not in XML's own spelling were read.
    pub remarks: Vec<String>,
}

pub(crate) struct Source {
    pub name: String,
    pub table: Table,
    /// The source whose rows this one's belong to, or are looked up by.
    pub(super) owner: Option<(SourceId, JoinKind)>,
    /// The envelope lists all of its rows, or all of those that it hangs from.
    pub(super) is_listed: bool,
    join: Option<Join>,
    /// The rows of its parent that its flawed rows could belong to.
    pub(super) claims: Claims,
    /// The table's columns, then the computed ones.
    columns: Vec<Column>,
    /// By row; the worst that is wrong with the row itself.
    harm: Vec<Option<Harm>>,
    worst_harm: Option<Harm>,
    /// What its columns were settled by.
    types: OwnTypes,
    /// It is a lookup that was made ready for earlier rows of its owner.
    kept: Option<Kept>,
}

enum Join {
    Parent(ParentJoin),
    Lookup(LookupJoin),
}

struct Column {
    name: String,
    /// The cell that a finding points at.
    cell: Option<u16>,
    /// Values in XML's spelling, or computed. Without them the table's cells serve.
    made: Option<Made>,
    /// How its text cells write numbers, dates or booleans.
    spelling: Option<Spelling>,
    /// What a computed column gives for the cells as they came, where that can differ from `made`.
    made_of_text: Option<Made>,
    /// Its cells for [`Form::Alternative`], where some differ from those of the table.
    made_for_alternatives: Option<Made>,
    kind: Option<ColumnType>,
    basis: Basis,
    /// The type that its cells seem to have, once that was asked.
    apparent: OnceLock<Option<ColumnType>>,
    /// It has no type, but its cells are all words for true and false.
    has_truth_words: bool,
}

impl Sources {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (SourceId, &Source)> {
        (0..=u8::MAX).map(SourceId).zip(&self.list)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.list.iter_mut()
    }

    pub(super) fn into_tables(self) -> Vec<Table> {
        self.list.into_iter().map(|source| source.table).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// `source`, its owner, and so on up.
    pub(super) fn lineage(&self, source: SourceId) -> impl Iterator<Item = SourceId> + '_ {
        std::iter::successors(Some(source), |&source| Some(self[source].owner?.0))
    }

    /// `source`, its parent, and so on up. A row has one row of each.
    pub(super) fn ancestry(&self, source: SourceId) -> impl Iterator<Item = SourceId> + '_ {
        std::iter::successors(Some(source), |&source| self[source].parent())
    }

    /// Each source after its owner.
    pub(super) fn top_down(&self) -> Vec<SourceId> {
        let mut order: Vec<SourceId> = self.iter().map(|(id, _)| id).collect();
        order.sort_by_key(|&id| self.lineage(id).count());
        order
    }

    /// Whether `text` is the cell's value in XML's spelling.
    pub(crate) fn is_value_of(&self, cell: CellId, text: &str) -> bool {
        let gives =
            |form| self[cell.row.source].value(cell.row.row, cell.column, form).is_ok_and(|value| value == text);
        gives(Form::Settled) || gives(Form::Alternative)
    }

    /// The name of a cell's column, its number in the file, and its text there.
    pub(crate) fn describe(&self, cell: CellId) -> (&str, Option<u64>, Option<&str>) {
        let (source, row) = (&self[cell.row.source], cell.row.row);
        let column = &source.columns[usize::from(cell.column)];
        let as_it_came = (column.cell == Some(cell.column)).then(|| source.table.cell(cell.row.row, cell.column));
        (&column.name, column.cell.map(|cell| source.table.cell_number(row, cell)), as_it_came)
    }
}

impl std::ops::Index<SourceId> for Sources {
    type Output = Source;

    #[inline]
    fn index(&self, id: SourceId) -> &Source {
        &self.list[id.index()]
    }
}

impl Source {
    pub(crate) fn len(&self) -> u32 {
        self.harm.len() as u32
    }

    /// All that holds a text for each row.
    pub(super) fn texts_mut(&mut self) -> impl Iterator<Item = &mut TextColumn> {
        let made = self
            .columns
            .iter_mut()
            .flat_map(|column| [&mut column.made, &mut column.made_of_text, &mut column.made_for_alternatives])
            .flatten();
        std::iter::once(self.table.cells_mut()).chain(made.map(|made| &mut made.values))
    }

    /// What a reject file must hold for a stored number or date to read back the same, if not the cell's own text.
    pub(crate) fn respelled(&self, row: u32, column: u16) -> Option<String> {
        self.columns[usize::from(column)].spelling.as_ref()?.respelled(&self.table, row, column)
    }

    pub(super) fn column_name(&self, column: u16) -> &str {
        &self.columns[usize::from(column)].name
    }

    /// The cell in the file, or the value of a computed column.
    pub(super) fn as_it_came(&self, row: u32, column: u16) -> &str {
        if self.is_computed(column) {
            self.value(row, column, Form::Text).unwrap_or_default()
        } else {
            self.table.cell(row, column)
        }
    }

    /// A cell in the form that stays the same when a spreadsheet saves its file again.
    pub(super) fn comparable(&self, row: u32, column: u16) -> &str {
        let own = &self.columns[usize::from(column)];
        let is_number =
            own.kind.is_some_and(ColumnType::is_number) && matches!(own.basis, Basis::Declared | Basis::Inferred);
        match self.value(row, column, Form::Written) {
            Ok(number) if is_number && number.contains('.') && !number.contains(['e', 'E']) => {
                number.trim_end_matches('0').trim_end_matches('.')
            }
            Ok(value) => value,
            Err(_) => self.table.cell(row, column),
        }
    }

    /// See [`Spelling::reads_as_decimals`].
    pub(crate) fn has_decimals(&self, row: u32, column: u16) -> bool {
        let spelling = self.columns[usize::from(column)].spelling.as_ref();
        spelling.is_some_and(|spelling| spelling.reads_as_decimals(self.table.cell(row, column)))
    }

    fn is_computed(&self, column: u16) -> bool {
        usize::from(column) >= self.table.headers().len()
    }

    pub(super) fn parent(&self) -> Option<SourceId> {
        self.owner.filter(|&(_, kind)| kind == JoinKind::Parent).map(|(parent, _)| parent)
    }

    pub(super) fn parent_row(&self, row: u32) -> Option<u32> {
        match &self.join {
            Some(Join::Parent(join)) => join.parent(row),
            _ => None,
        }
    }

    /// Calls `visit` with the rows of this source that a row of its owner has.
    #[inline]
    pub(super) fn rows_under(&self, owner_row: u32, mut visit: impl FnMut(u32)) {
        match &self.join {
            Some(Join::Parent(join)) => {
                let is_attached = |&&row: &&u32| {
                    self.worst_harm != Some(Harm::Detached) || self.harm[row as usize] != Some(Harm::Detached)
                };
                join.children(owner_row).iter().filter(is_attached).for_each(|&row| visit(row));
            }
            Some(Join::Lookup(join)) => join.matched(owner_row).into_iter().for_each(visit),
            None => {}
        }
    }

    fn is_boolean(&self, column: u16) -> bool {
        let column = &self.columns[usize::from(column)];
        column.kind == Some(ColumnType::Boolean) || column.has_truth_words
    }

    /// The cell's value in this form, or why it has none.
    #[inline]
    fn value(&self, row: u32, column: u16, form: Form) -> Result<&str, Box<Message>> {
        let Column { made, made_of_text, made_for_alternatives, kind, basis, .. } = &self.columns[usize::from(column)];
        let is_of_table = || *basis != Basis::Declared && !self.is_computed(column);
        let made = if form == Form::Alternative && is_of_table() { made_for_alternatives } else { made };
        let is_settled = |made: &&Made| match form {
            _ if *basis == Basis::Declared => true,
            Form::Text => false,
            Form::Written => *basis == Basis::Inferred,
            Form::BesideNumber => kind.is_some_and(ColumnType::is_number),
            Form::BesideBoolean => *kind == Some(ColumnType::Boolean),
            Form::BesideMoment => kind.is_some_and(ColumnType::is_moment),
            Form::Tried => made.value(row).is_ok(),
            Form::Settled | Form::Alternative => true,
        };
        match made.as_ref().and_then(|made| Some(made).filter(is_settled).or(made_of_text.as_ref())) {
            None if self.table.unusable(row, column).is_none() => Ok(self.table.cell(row, column)),
            None => Err(self.table.complaint(row, column).unwrap_or_default().into()),
            Some(made) => made.value(row),
        }
    }
}

pub(super) fn cell_origin(source: SourceId, row: u32, column: u16) -> Origin {
    Place::Cell(CellId { row: RowId { source, row }, column }).into()
}

/// The row that an origin lies in.
pub(crate) fn row_of(origin: Origin) -> Option<RowId> {
    match origin.place() {
        Place::Cell(cell) => Some(cell.row),
        Place::Row(row) => Some(row),
        _ => None,
    }
}
