//! Presents the sources of a flow to expressions: tables whose columns are typed and whose joins are made.

mod by_row;
mod computed;
mod derived;
mod file_column;
mod joins;
mod kept;
mod names;
mod possible_owners;
mod prepare;
mod scope;
mod settings;
mod spellings;
mod types;
mod violations;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use crate::input::table::{ColumnType, LookupJoin, ParentJoin, Spelling, Table, TextColumn};
use crate::model::message::{Message, message};
use crate::model::{CellId, Origin, Place, RowId, SourceId, is_blank};
use crate::xpath::{EvalError, FileReader, Form};
pub(crate) use by_row::ByRow;
pub(super) use computed::ComputedColumn;
use derived::DerivedColumn;
use file_column::FileColumn;
pub(crate) use file_column::seen_from;
use kept::Kept;
pub(crate) use names::lacking_column;
pub(super) use names::{ColumnSlot, Compiled, Enclosing, Names, Usage};
pub(super) use possible_owners::PossibleOwners;
pub(super) use prepare::prepare;
pub(super) use scope::{Member, RowList, Scope, WrittenRows, distinct, no_tree, single_text};
pub(crate) use settings::{ColumnSettings, FileNaming, JoinKind, JoinSettings, SourceSettings};
use types::{Basis, OwnTypes};
pub(super) use types::{ColumnDemands, demand_of, expression_of};
pub(super) use violations::wording_of;
pub(crate) use violations::{Impact, RowViolation, RowViolations, Unknown};

pub(crate) struct Sources {
    list: Vec<Source>,
    /// What is wrong with rows before any is turned into XML.
    pub(super) violations: RowViolations,
    /// How the columns that are not in XML's own spelling were read.
    pub remarks: Vec<String>,
    /// Reads the files that rows name.
    attachments: Arc<dyn FileReader>,
}

pub(crate) struct Source {
    pub name: String,
    pub table: Table,
    /// The source whose rows this one's belong to, or are looked up by.
    pub(super) owner: Option<(SourceId, JoinKind)>,
    /// The envelope lists all rows of this source, or of a source that it is joined to.
    pub(super) is_listed: bool,
    join: Option<Join>,
    /// The rows of its parent that its broken rows could belong to.
    pub(super) possible_owners: PossibleOwners,
    /// The table's columns, then the computed ones, then `_file`.
    columns: Vec<Column>,
    file_column: Option<FileColumn>,
    /// For each row, the worst impact of its own violations.
    impact: Vec<Option<Impact>>,
    worst_impact: Option<Impact>,
    /// The types that were given to its columns.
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
    derived: Option<DerivedColumn>,
    /// How its text cells write numbers, dates or booleans.
    spelling: Option<Spelling>,
    /// What a computed column gives for the cells as they were read, where that can differ from `derived`.
    derived_from_text: Option<DerivedColumn>,
    /// Its cells for [`Form::Alternative`], where some differ from those of the table.
    derived_for_alternatives: Option<DerivedColumn>,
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
    pub(super) fn owner_chain(&self, source: SourceId) -> impl Iterator<Item = SourceId> + '_ {
        std::iter::successors(Some(source), |&source| Some(self[source].owner?.0))
    }

    /// `source`, its parent, and so on up. A row has one row of each.
    pub(super) fn parent_chain(&self, source: SourceId) -> impl Iterator<Item = SourceId> + '_ {
        std::iter::successors(Some(source), |&source| self[source].parent())
    }

    /// Each source after its owner.
    pub(super) fn top_down(&self) -> Vec<SourceId> {
        let mut order: Vec<SourceId> = self.iter().map(|(id, _)| id).collect();
        order.sort_by_key(|&id| self.owner_chain(id).count());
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
        let source = &self[cell.row.source];
        let row = cell.row.row;
        let column = &source.columns[usize::from(cell.column)];
        let original_cell = (column.cell == Some(cell.column)).then(|| source.table.cell(cell.row.row, cell.column));
        (&column.name, column.cell.map(|cell| source.table.cell_number(row, cell)), original_cell)
    }

    pub(super) fn add_violation(&mut self, violation: RowViolation) {
        self.worsen(violation.row, violation.impact);
        self.violations.push(&violation);
    }

    fn worsen(&mut self, row: RowId, impact: Impact) {
        let source = &mut self.list[row.source.index()];
        for known in [&mut source.impact[row.row as usize], &mut source.worst_impact] {
            *known = (*known).max(Some(impact));
        }
    }

    pub(crate) fn violations(&self) -> &RowViolations {
        &self.violations
    }

    #[inline]
    pub(super) fn impact(&self, row: RowId) -> Option<Impact> {
        self[row.source].impact[row.row as usize]
    }

    #[inline]
    pub(super) fn read(&self, slot: ColumnSlot, row: u32) -> Result<(&str, Origin), EvalError> {
        let source = &self[slot.source];
        let origin = cell_origin(slot.source, row, slot.column);
        match source.value(row, slot.column, slot.form) {
            Ok(text) => Ok((if is_blank(text) { "" } else { text }, origin)),
            Err(error) => {
                let name = &source.columns[usize::from(slot.column)].name;
                Err(EvalError::new("FORG0001", message!("{} {}", name, *error)).at(origin))
            }
        }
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
        self.impact.len() as u32
    }

    /// Every store of text that has a value for each row.
    pub(super) fn texts_mut(&mut self) -> impl Iterator<Item = &mut TextColumn> {
        let derived = self
            .columns
            .iter_mut()
            .flat_map(|column| {
                [&mut column.derived, &mut column.derived_from_text, &mut column.derived_for_alternatives]
            })
            .flatten();
        std::iter::once(self.table.cells_mut()).chain(derived.map(|derived| &mut derived.values))
    }

    /// What a reject file must hold for a stored number or date to read back the same, if not the cell's own text.
    pub(crate) fn respelled(&self, row: u32, column: u16) -> Option<String> {
        self.columns[usize::from(column)].spelling.as_ref()?.respelled(&self.table, row, column)
    }

    pub(super) fn column_name(&self, column: u16) -> &str {
        &self.columns[usize::from(column)].name
    }

    /// The cell in the file, or the value of a computed column.
    pub(super) fn original_cell(&self, row: u32, column: u16) -> &str {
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
        spelling
            .is_some_and(|spelling| spelling.of_row(&self.table, row).reads_as_decimals(self.table.cell(row, column)))
    }

    /// Whether the file of a row spells this column in another way than the source's first file.
    pub(crate) fn is_spelled_otherwise(&self, row: u32, column: u16) -> bool {
        let spelling = self.columns[usize::from(column)].spelling.as_ref();
        spelling.is_some_and(|spelling| spelling.differs_in(&self.table, row))
    }

    /// Whether the spelling of the source's first file would read this cell as another value than that of its own file.
    pub(crate) fn may_be_misread(&self, row: u32, column: u16) -> bool {
        let Some(spelling) = &self.columns[usize::from(column)].spelling else { return false };
        let read = |spelling: &Spelling| {
            let mut value = String::new();
            spelling.convert(self.table.cell(row, column), &mut value).ok().map(|()| value)
        };
        read(spelling).is_some_and(|value| Some(value) != read(spelling.of_row(&self.table, row)))
    }

    /// The rows of a lookup that share a key which some row names.
    pub(crate) fn ambiguous_rows(&self) -> Option<&BTreeSet<u32>> {
        if let Some(Join::Lookup(join)) = &self.join { Some(&join.ambiguous) } else { None }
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
                    self.worst_impact != Some(Impact::Detached) || self.impact[row as usize] != Some(Impact::Detached)
                };
                for &row in join.children(owner_row).iter().filter(is_attached) {
                    visit(row);
                }
            }
            Some(Join::Lookup(join)) => {
                if let Some(row) = join.matched(owner_row) {
                    visit(row);
                }
            }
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
        let Column { derived, derived_from_text, derived_for_alternatives, kind, basis, .. } =
            &self.columns[usize::from(column)];
        let is_of_table = || *basis != Basis::Declared && !self.is_computed(column);
        let derived = if form == Form::Alternative && is_of_table() { derived_for_alternatives } else { derived };
        let is_settled = |derived: &&DerivedColumn| match form {
            _ if *basis == Basis::Declared => true,
            Form::Text => false,
            Form::Written => *basis == Basis::Inferred,
            Form::BesideNumber => kind.is_some_and(ColumnType::is_number),
            Form::BesideBoolean => *kind == Some(ColumnType::Boolean),
            Form::BesideMoment => kind.is_some_and(ColumnType::is_moment),
            Form::Tried => derived.value(row).is_ok(),
            Form::Settled | Form::Alternative => true,
        };
        match derived.as_ref().and_then(|derived| Some(derived).filter(is_settled).or(derived_from_text.as_ref())) {
            None if self.is_computed(column) => {
                Ok(self.file_column.as_ref().map_or("", |own| own.value(&self.table, row)))
            }
            None if self.table.unusable(row, column).is_none() => Ok(self.table.cell(row, column)),
            None => Err(self.table.unusable_message(row, column).unwrap_or_default().into()),
            Some(derived) => derived.value(row),
        }
    }

    fn is_kept(&self) -> bool {
        self.kept.is_some()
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
