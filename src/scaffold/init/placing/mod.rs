//! Puts the given tables and their columns into the schema: where `--map` says, or else at the one place that a name
//! means.
//!
//! What fits several places is put at none, since a wrong guess would be a wrong value. The notes list those places.

mod columns;
mod evidence;
mod flags;
mod loops;
mod notes;
mod roles;

use super::from_schema::Bindings;
use super::matching::Matcher;
use super::outline::{NodeId, Outline};
use super::paths::Paths;
use super::plan::Plan;
use crate::error::Error;
use crate::scaffold::tables::InputTable;
use evidence::Evidence;
use flags::Flag;
use roles::{Doubt, Role, Roles};

/// A column, by the positions of its table and of itself.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ColumnId {
    table: usize,
    column: usize,
}

struct Placer<'a, 's> {
    outline: &'a mut Outline<'s>,
    paths: Paths<'s>,
    tables: &'a [InputTable],
    matcher: Matcher,
    evidence: Vec<Evidence>,
    roles: Roles,
    flags: &'a [Flag<'a>],
    /// A column may have several places, but a place has only one column.
    placed: Vec<(ColumnId, NodeId)>,
}

pub(super) fn bind(
    outline: &mut Outline<'_>,
    tables: &[InputTable],
    map: &[String],
    plan: &mut Plan,
) -> Result<Bindings, Error> {
    let flags: Vec<Flag<'_>> = map.iter().map(|typed| Flag::parse(typed, tables)).collect::<Result<_, _>>()?;
    let mut placer = Placer::new(outline, tables, &flags)?;
    placer.place_mapped()?;
    placer.place_by_name();
    placer.settle_rows();
    placer.take_back_row_ids();
    placer.check_mapped()?;
    placer.write_outline()?;
    placer.place_currencies();

    let mut bindings = Bindings::default();
    let used: Vec<bool> = (0..tables.len()).map(|table| placer.is_used(table)).collect();
    for table in 0..tables.len() {
        // A flow needs a source even while no table has a place.
        if used[table] || !used.contains(&true) {
            plan.add_given(tables, table, placer.roles.joins[table].as_ref());
        }
        placer.add_loops(table, &mut bindings, plan);
        placer.explain(table, plan);
    }
    bindings.values.extend(placer.placed.iter().map(|&(column, place)| (place, placer.expression(column, place))));
    bindings.flags = placer.flags_for_required();
    Ok(bindings)
}

impl<'a, 's> Placer<'a, 's> {
    fn new(outline: &'a mut Outline<'s>, tables: &'a [InputTable], flags: &'a [Flag<'a>]) -> Result<Self, Error> {
        let paths = Paths::new(outline);
        let mut elements: Vec<Option<NodeId>> = vec![None; tables.len()];
        let mut places: Vec<Vec<Option<Vec<NodeId>>>> =
            tables.iter().map(|own| vec![None; own.columns.len()]).collect();
        for flag in flags {
            let found = flag.end.as_ref().map(|end| flag.resolve(end, None, outline, &paths));
            match flag.column {
                None if elements[flag.table].is_some() => return Err(flag.refused("the table has a --map already")),
                None => elements[flag.table] = found.transpose()?,
                // A path that is in doubt here may be clear once the table has its element. If not, it fails then.
                Some(column) => places[flag.table][column].get_or_insert_default().extend(found.and_then(Result::ok)),
            }
        }
        let matcher = Matcher::new(outline, &paths, tables);
        let gather = |table: usize| Evidence::gather(outline, &matcher, table, elements[table], &places[table]);
        let evidence: Vec<Evidence> = (0..tables.len()).map(gather).collect();
        let roles = Roles::decide(outline, tables, &evidence);
        Ok(Self { outline, paths, tables, matcher, evidence, roles, flags, placed: Vec::new() })
    }

    fn columns(&self, table: usize) -> impl Iterator<Item = ColumnId> + use<> {
        (0..self.tables[table].columns.len()).map(move |column| ColumnId { table, column })
    }

    fn is_mapped(&self, column: ColumnId) -> bool {
        self.flags.iter().any(|flag| flag.column_id() == Some(column))
    }

    fn column_at(&self, place: NodeId) -> Option<ColumnId> {
        self.placed.iter().find(|&&(_, own)| own == place).map(|&(column, _)| column)
    }

    fn is_used(&self, table: usize) -> bool {
        self.roles.of[table].row().is_some()
            || self.placed.iter().any(|(column, _)| self.roles.is_under(column.table, table))
    }

    fn place_mapped(&mut self) -> Result<(), Error> {
        for flag in self.flags {
            let (Some(column), Some(end)) = (flag.column_id(), &flag.end) else { continue };
            let subject = self.roles.of[flag.table].subject().filter(|subject| subject.is_settled());
            let place = flag.resolve(end, subject.map(|subject| subject.element), self.outline, &self.paths)?;
            match self.column_at(place) {
                None => self.placed.push((column, place)),
                Some(other) if other == column => {}
                Some(other) => {
                    let (path, other) = (self.outline.path(place), self.source(other));
                    return Err(flag.refused(&format!("{path} takes {other} already, and a place takes one column")));
                }
            }
        }
        Ok(())
    }

    /// No flag is passed over in silence.
    fn check_mapped(&mut self) -> Result<(), Error> {
        for flag in self.flags.iter().filter(|flag| flag.end.is_some()) {
            if let Role::Open(doubt) = self.roles.of[flag.table].clone() {
                let choices = self.table_flags(flag.table, &doubt);
                let advice =
                    if choices.is_empty() { String::new() } else { format!("; add one of {}", choices.join(", ")) };
                let file = self.tables[flag.table].file();
                return Err(flag.refused(&format!("{file} has no element, since {}{advice}", self.reason(&doubt))));
            }
            let mut own = self.placed.iter().filter(|(column, _)| Some(*column) == flag.column_id());
            if let Some(&(_, place)) = own.find(|&&(_, place)| !self.can_fill(flag.table, place)) {
                let host = self.roles.host(flag.table);
                let row = self.roles.of[host].row().map(|row| self.outline.path(row)).unwrap_or_default();
                let (path, file) = (self.outline.path(place), self.tables[host].file());
                return Err(flag.refused(&format!("{path} lies outside {row}, which each row of {file} becomes")));
            }
        }
        Ok(())
    }

    /// Whether an expression at the place can read a row of the table.
    fn can_fill(&self, table: usize, place: NodeId) -> bool {
        let host = self.roles.host(table);
        match (&self.roles.of[host], self.roles.table_around(self.outline, place)) {
            (Role::Single(_), _) => true,
            (_, Some(around)) => self.roles.is_under(around, host),
            (Role::Open(_), None) => true,
            (_, None) => self.roles.can_be_grouped(host),
        }
    }

    fn write_outline(&mut self) -> Result<(), Error> {
        for id in self.roles.of.iter().filter_map(Role::row).chain(self.placed.iter().map(|&(_, place)| place)) {
            self.outline.include(id);
        }
        self.outline.complete()
    }

    /// A bare name reads a column only in the table's own loop.
    fn expression(&self, column: ColumnId, place: NodeId) -> String {
        let is_in_own_loop = self.roles.of[column.table].row().is_some()
            && self.roles.table_around(self.outline, place).is_none_or(|around| around == column.table);
        self.tables[column.table].expression(column.column, !is_in_own_loop)
    }

    /// A column as `--map` names it.
    fn source(&self, column: ColumnId) -> String {
        let table = &self.tables[column.table];
        format!("{}/{}", table.name, table.columns[column.column].name)
    }

    /// Takes back all that was placed for a table.
    fn leave_open(&mut self, table: usize, doubt: Doubt) {
        self.placed.retain(|(column, _)| !self.roles.is_under(column.table, table));
        self.roles.leave_open(table, doubt);
    }
}
