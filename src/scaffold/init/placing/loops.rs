//! Settles which element each row becomes, and groups the rows for the columns that lie outside it.

use super::evidence::Basis;
use super::roles::Role;
use super::{ColumnId, Placer};
use crate::scaffold::init::draft::each;
use crate::scaffold::init::from_schema::Bindings;
use crate::scaffold::init::outline::{NodeId, ROOT};
use crate::scaffold::init::plan::Plan;

impl Placer<'_, '_> {
    /// The columns of a table that fill a place which passes `test`. A lookup's column counts as the key that finds it.
    fn columns_where(&self, table: usize, test: impl Fn(NodeId) -> bool) -> Vec<usize> {
        let mut columns = Vec::new();
        for &(ColumnId { table: mut own, column }, place) in &self.placed {
            if self.roles.host(own) != table || !test(place) {
                continue;
            }
            let mut keys = vec![column];
            while let Some(join) = &self.roles.joins[own]
                && own != table
            {
                (own, keys) = (join.owner, join.key.iter().map(|&(_, key)| key).collect());
            }
            columns.extend(keys);
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// In a flat table of orders and their lines, a row is a line even if the table has the name of the order.
    pub(super) fn settle_rows(&mut self) {
        for table in 0..self.tables.len() {
            let Role::Loop { subject, row } = self.roles.of[table] else { continue };
            let is_chosen = subject.basis == Basis::Mapped && subject.element == row;
            if is_chosen || self.roles.has_children(table) || !self.roles.can_be_grouped(table) {
                continue;
            }
            let row = if subject.is_settled() { row } else { self.outer_row(table, row) };
            let row = self.inner_row(table, row, subject.is_settled());
            self.roles.of[table] = Role::Loop { subject, row };
        }
    }

    /// Whether the rows repeat these columns under a key, as the lines of an order repeat its number and its date.
    fn repeats_by_key(&self, table: usize, columns: &[usize]) -> bool {
        self.tables[table].key_among(columns).is_some() && self.tables[table].repeats_in(columns)
    }

    /// Two payments of the same amount are still two payments, so rows are not merged for an optional detail.
    fn outer_row(&self, table: usize, row: NodeId) -> NodeId {
        let outline = &*self.outline;
        let Some(around) = outline[row].parent.map(|parent| outline.group_of(parent)) else { return row };
        let is_outside = |place| !outline.contains(row, place) && (around == ROOT || outline.group_of(place) != ROOT);
        let outer = self.columns_where(table, is_outside);
        let is_shared = around == ROOT && outer.iter().all(|&column| self.tables[table].is_constant(column));
        let is_list = outline.required_list(around) == Some(row) || self.repeats_by_key(table, &outer);
        if outer.is_empty() || is_shared || is_list { row } else { self.outer_row(table, around) }
    }

    fn inner_row(&self, table: usize, row: NodeId, is_settled: bool) -> NodeId {
        let outline = &*self.outline;
        let places = self.placed.iter().filter(|(column, _)| self.roles.host(column.table) == table);
        // The outermost list inside the row that each place lies in.
        let lists = places.filter(|&&(_, place)| outline.contains(row, place)).filter_map(|&(_, place)| {
            let inside = outline.ancestors_or_self(place).take_while(|&id| id != row);
            inside.filter(|&id| outline[id].is_repeating_group()).last()
        });
        let inside = |list: NodeId| self.columns_where(table, |place| outline.contains(list, place)).len();
        let required = outline.required_list(row);
        let Some(list) = lists.max_by_key(|&list| (Some(list) == required, inside(list), list)) else { return row };
        let outer = self.columns_where(table, |place| outline.contains(row, place) && !outline.contains(list, place));
        let is_list = match required == Some(list) {
            true => !is_settled || outer.is_empty() || self.tables[table].key_among(&outer).is_some(),
            false => row == ROOT && outer.is_empty() || self.repeats_by_key(table, &outer),
        };
        if is_list { self.inner_row(table, list, false) } else { row }
    }

    pub(super) fn add_loops(&self, table: usize, bindings: &mut Bindings, plan: &mut Plan) {
        let Some(row) = self.roles.of[table].row() else { return };
        let (outline, given) = (&*self.outline, &self.tables[table]);
        plan.notes.push(format!("{}: each row becomes one {}", given.file(), outline.path(row)));
        bindings.loops.insert(row, vec![each(&given.name)]);
        if row == ROOT {
            let all: Vec<usize> = (0..given.columns.len()).collect();
            plan.document_key = given.key_among(&all).map(|key| given.columns[key].name.clone());
        }
        let level_of = |place| {
            let is_level = |id: NodeId| outline.contains(id, row) && (id == row || id == outline.group_of(id));
            outline.ancestors_or_self(place).find(|&id| is_level(id))
        };
        let mut outermost_group = None;
        for level in outline.ancestors_or_self(row).skip(1) {
            let columns = self.columns_where(table, |place| level_of(place) == Some(level));
            if columns.is_empty() {
                continue;
            }
            let key = given.key_among(&columns);
            let names: Vec<&str> =
                key.map_or(columns, |key| vec![key]).iter().map(|&at| &*given.columns[at].name).collect();
            let (path, by) = (outline.path(level), names.join(", "));
            plan.notes.push(format!("{}: rows with the same {by} share one {path}", given.file()));
            if level == ROOT && key.is_some() {
                plan.document_key = Some(by.clone());
            }
            bindings.loops.insert(level, vec![each(&given.name), ("group-by", by)]);
            outermost_group = Some(level);
        }
        // Lines must not go out without each other, but payments may. Only the user knows which these rows are.
        if let Some(group) = outermost_group {
            let [group, row] = [group, row].map(|id| outline[id].name.local());
            plan.notes.push(format!(
                "{}: one bad row rejects its whole {group}; to reject it alone, add g:record=\"true\" to {row}",
                given.file()
            ));
        }
    }
}
