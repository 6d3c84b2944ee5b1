//! Tells the user where each column went, and prints the `--map` flags for what has no place yet.

use hashbrown::HashMap;

use super::flags::flag_text;
use super::roles::{Doubt, Role};
use super::{ColumnId, Placer};
use crate::model::wording::{counted, quoted};
use crate::scaffold::init::matching::{Context, Fit};
use crate::scaffold::init::outline::NodeId;
use crate::scaffold::init::plan::Plan;

/// A note lists this many of the places that a table or a column fits, and this many that are only similar.
const SHOWN_PLACES: usize = 6;
const SHOWN_SIMILAR: usize = 3;

impl Placer<'_, '_> {
    pub(super) fn explain(&mut self, table: usize, plan: &mut Plan) {
        let tables = self.tables;
        let file = tables[table].file();
        let doubt = match &self.roles.of[table] {
            Role::Open(doubt) => Some(doubt.clone()),
            _ => None,
        };
        if let Some(doubt) = &doubt {
            let flags = self.table_flags(table, doubt);
            let advice = if flags.is_empty() { "" } else { "; say what each row becomes:" };
            plan.add_question(format!("{file} is not placed: {}{advice}", self.reason(doubt)), flags);
            if !matches!(doubt, Doubt::Weak(_)) {
                return;
            }
        } else if !self.is_used(table) {
            plan.notes.push(format!("{file} is not used, since none of its columns is placed"));
            let own_lists = self.evidence[table].likely(self.outline);
            let row = self.roles.of[self.roles.host(table)].row();
            if own_lists.iter().any(|&list| row.is_some_and(|row| !self.outline.are_nested(row, list))) {
                let flags = self.table_flags(table, &Doubt::Several(own_lists));
                plan.add_question(format!("{file} may be a list of its own; say what each row becomes:"), flags);
            }
        } else if matches!(self.roles.of[table], Role::Single(_)) {
            plan.notes.push(format!("{file}: its one row serves the whole document"));
        }

        let mut unplaced = Vec::new();
        for column in self.columns(table) {
            let header = quoted(tables[table].header(column.column));
            let places: Vec<_> = self.placed.iter().filter(|(own, _)| *own == column).collect();
            plan.notes.extend(
                places.iter().map(|(_, place)| format!("{file}: {header} goes to {}", self.outline.path(*place))),
            );
            if places.is_empty() && !self.is_mapped(column) {
                unplaced.push(column);
            }
        }
        let context = self.context(table);
        for column in unplaced {
            self.explain_unplaced(column, &context, plan);
        }
    }

    fn explain_unplaced(&mut self, column: ColumnId, context: &Context, plan: &mut Plan) {
        let is_key = self.roles.joins[column.table].as_ref().is_some_and(|join| join.is_key(column.column));
        let mut joins = self.roles.joins.iter().flatten().filter(|join| join.owner == column.table);
        let is_owners_key = joins.any(|join| join.key.iter().any(|&(_, own)| own == column.column));
        let fits = self.fits(column, context);
        let free = self.free_places(column, &fits);
        // A key may be there for the join alone.
        if is_key || is_owners_key && free.is_empty() {
            return;
        }
        let (reason, mut places) = match free.len() {
            0 => {
                let mut near =
                    self.free_places(column, &self.matcher.near_fits(self.outline, self.header(column), context));
                near.truncate(SHOWN_SIMILAR);
                let reason = match fits.iter().min_by_key(|fit| fit.cost()) {
                    None => "nothing in the XSD has its name".to_owned(),
                    Some(fit) => match self.column_at(fit.place) {
                        Some(other) => format!("{} takes {}", self.outline.path(fit.place), self.source(other)),
                        None => format!("{} is out of reach of these rows", self.outline.path(fit.place)),
                    },
                };
                (reason + if near.is_empty() { "; name its place:" } else { "; if it is one of these, say so:" }, near)
            }
            1 => ("it may belong here, but its header does not say so:".to_owned(), free),
            count @ ..=SHOWN_PLACES => (format!("it fits {}; pick one:", counted(count, "place")), free),
            _ => ("it fits many places; pick one, such as:".to_owned(), free),
        };
        places.truncate(SHOWN_PLACES);
        let source = self.source(column);
        let mut flags: Vec<String> = places.into_iter().map(|place| self.flag(&source, place)).collect();
        if flags.is_empty() {
            flags.push(format!("--map {source}=PATH"));
        }
        let table = &self.tables[column.table];
        plan.add_question(
            format!("{}: {} is not placed: {reason}", table.file(), quoted(table.header(column.column))),
            flags,
        );
    }

    /// The places that the column could still take, the likeliest first.
    fn free_places(&self, column: ColumnId, fits: &[Fit]) -> Vec<NodeId> {
        let outline = &*self.outline;
        let is_free = |fit: &&Fit| self.column_at(fit.place).is_none() && self.can_fill(column.table, fit.place);
        let mut free: Vec<&Fit> = fits.iter().filter(is_free).collect();
        let row = self.roles.of[self.roles.host(column.table)].row();
        // What the template needs anyway is likelier than what would have to be added for it.
        free.sort_by_cached_key(|fit| {
            let added = outline.ancestors_or_self(fit.place).filter(|&id| !outline[id].is_written).count();
            let is_outside = row.is_some_and(|row| !outline.contains(row, fit.place));
            (fit.cost().0 + added.min(1) * 2 + added / 2 + usize::from(is_outside), fit.cost().1, fit.place)
        });
        free.into_iter().map(|fit| fit.place).collect()
    }

    fn flag(&mut self, source: &str, place: NodeId) -> String {
        flag_text(source, &self.paths.end_of(self.outline, place))
    }

    pub(super) fn reason(&self, doubt: &Doubt) -> String {
        match doubt {
            Doubt::Several(open) if open.is_empty() => "the XSD has no list in the rows that it belongs to".to_owned(),
            Doubt::Several(_) => "it fits several elements alike".to_owned(),
            Doubt::Weak(_) => "neither its name nor its columns say what its rows are".to_owned(),
            Doubt::Unrelated(other) => {
                format!("it shares no key with {}, and their elements lie in each other", self.tables[*other].file())
            }
            Doubt::Owner(owner) => format!("it belongs to {}, which is not placed", self.tables[*owner].file()),
        }
    }

    pub(super) fn table_flags(&mut self, table: usize, doubt: &Doubt) -> Vec<String> {
        let elements = match doubt {
            Doubt::Several(open) => open.clone(),
            Doubt::Weak(_) => {
                let mut likely = self.evidence[table].likely(self.outline);
                likely.truncate(SHOWN_SIMILAR);
                let others: Vec<_> = self.outline.main_loops().into_iter().filter(|id| !likely.contains(id)).collect();
                [likely, others].concat()
            }
            Doubt::Unrelated(_) | Doubt::Owner(_) => Vec::new(),
        };
        let tables = self.tables;
        elements.into_iter().take(SHOWN_PLACES).map(|element| self.flag(&tables[table].name, element)).collect()
    }

    /// For each required value in a table's loop that has no column, the flag that would give it one.
    pub(super) fn flags_for_required(&mut self) -> HashMap<NodeId, String> {
        let is_blank = |&id: &NodeId| {
            let node = &self.outline[id];
            node.is_written && node.value.is_some_and(|value| value.only().is_none()) && self.column_at(id).is_none()
        };
        let table_for = |place: NodeId| {
            let grouped = (0..self.tables.len()).find(|&table| self.roles.can_be_grouped(table));
            self.roles.table_around(self.outline, place).or(grouped)
        };
        let places: Vec<_> = self.outline.ids().filter(is_blank).filter_map(|id| Some((id, table_for(id)?))).collect();
        let tables = self.tables;
        places.into_iter().map(|(id, table)| (id, self.flag(&format!("{}/COLUMN", tables[table].name), id))).collect()
    }
}
