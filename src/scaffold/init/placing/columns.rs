//! Places the columns that no `--map` names, each where its header leaves no doubt.

use super::evidence::Basis;
use super::roles::{Doubt, Role};
use super::{ColumnId, Placer};
use crate::scaffold::init::matching::{Context, Fit, Header, words};
use crate::scaffold::init::outline::{NodeId, ROOT};

impl Placer<'_, '_> {
    pub(super) fn header(&self, column: ColumnId) -> &Header {
        &self.matcher.headers[column.table][column.column]
    }

    /// Each column is decided by itself. That another column has taken the debtor's place does not make this one the
    /// creditor's.
    pub(super) fn place_by_name(&mut self) {
        let mut claims: Vec<(ColumnId, Fit)> = Vec::new();
        for table in (0..self.tables.len()).filter(|&table| !matches!(self.roles.of[table], Role::Open(_))) {
            let context = self.context(table);
            let columns = self.columns(table).filter(|&column| !self.is_mapped(column));
            claims.extend(columns.filter_map(|column| Some((column, self.meant(column, &context)?))));
        }
        for (column, fit) in &claims {
            let is_rival = |(other, own): &(ColumnId, Fit)| {
                other != column && own.place == fit.place && own.cost().0 <= fit.cost().0
            };
            if self.column_at(fit.place).is_none() && !claims.iter().any(is_rival) {
                self.placed.push((*column, fit.place));
            }
        }
        for table in 0..self.tables.len() {
            if let Role::Loop { subject, .. } = self.roles.of[table]
                && subject.basis == Basis::Columns
                && !self.is_borne_out(table)
            {
                self.leave_open(table, Doubt::Weak(subject));
            }
        }
    }

    /// An id is not that of a group around the rows, unless its header says just that. "Member no" as the id of a
    /// batch would give each payment a batch of its own.
    pub(super) fn take_back_row_ids(&mut self) {
        let is_row_id = |&(column, place): &(ColumnId, NodeId)| {
            let host = self.roles.host(column.table);
            let is_outside = self.roles.of[host].row().is_some_and(|row| !self.outline.contains(row, place));
            let is_said = |word| self.header(column).words().contains(word);
            let is_exact =
                |fit: &Fit| fit.place == place && fit.liberties == 0 && self.matcher.name_of(place).iter().all(is_said);
            is_outside
                && !self.is_mapped(column)
                && self.header(column).is_identifier()
                && !self.fits(column, &self.context(column.table)).iter().any(is_exact)
        };
        self.placed = self.placed.iter().copied().filter(|placed| !is_row_id(placed)).collect();
    }

    /// A few columns such as "id" and "name" fit nearly any element, and must not turn customers into invoices.
    fn is_borne_out(&self, table: usize) -> bool {
        let is_mapped = self.flags.iter().any(|flag| flag.end.is_some() && self.roles.is_under(flag.table, table));
        if is_mapped || self.roles.joins[table].is_some() || self.outline.main_loops().len() == 1 {
            return true;
        }
        let context = self.context(table);
        let is_telling = |&(column, _): &(ColumnId, NodeId)| column.table == table && !self.header(column).is_generic();
        let fitting = self
            .columns(table)
            .filter(|&column| self.fits(column, &context).iter().any(|fit| self.is_near_row(fit.place, &context)));
        self.placed.iter().any(is_telling) && 2 * fitting.count() >= self.tables[table].columns.len()
    }

    fn is_near_row(&self, place: NodeId, context: &Context) -> bool {
        context.row.is_none_or(|row| self.outline.are_nested(self.outline.group_of(place), row))
    }

    pub(super) fn context(&self, table: usize) -> Context {
        let (outline, host) = (&*self.outline, self.roles.host(table));
        let mut context = Context { words: self.matcher.table_words(table), ..Context::default() };
        let mut subjects: Vec<NodeId> = self.roles.of[table].subject().map(|own| own.element).into_iter().collect();
        if let Some(subject) = self.roles.of[host].subject() {
            let row = outline.loop_of(subject.element);
            context.row = Some(row);
            context.own_level = Some(row).filter(|_| subject.is_settled() && host == table);
            if host != table {
                context.elements.extend(outline.ancestors_or_self(row));
            }
            // A table of orders that has no table of lines under it may hold the lines itself.
            if self.roles.of[host].row().is_some() && !self.roles.has_children(host) && row == subject.element {
                subjects.extend(std::iter::successors(outline.required_list(row), |&id| outline.required_list(id)));
            }
        }
        for subject in subjects {
            context.elements.extend(outline.ancestors_or_self(subject));
            context.words.extend(self.matcher.name_of(subject));
        }
        context
    }

    /// The places that a column fits, but for those that belong to the rows of another table.
    pub(super) fn fits(&self, column: ColumnId, context: &Context) -> Vec<Fit> {
        let mut fits = self.matcher.fits(self.outline, self.header(column), context);
        let host = self.roles.host(column.table);
        if !matches!(self.roles.of[host], Role::Single(_)) {
            let is_own = |around: usize| self.roles.is_under(host, around);
            fits.retain(|fit| self.roles.table_around(self.outline, fit.place).is_none_or(is_own));
        }
        if self.is_about_a_part(column.table) && fits.iter().any(|fit| self.is_in_part(column.table, fit.place)) {
            fits.retain(|fit| self.is_in_part(column.table, fit.place));
        }
        fits
    }

    /// Whether a table describes a part of a row, such as its customer, and not the row.
    fn is_about_a_part(&self, table: usize) -> bool {
        match &self.roles.of[table] {
            Role::Loop { subject, row } => subject.element != *row,
            Role::Single(subject) => subject.is_some_and(|own| self.outline.loop_of(own.element) != own.element),
            Role::Lookup(_) => true,
            Role::Open(_) => false,
        }
    }

    fn is_in_part(&self, table: usize, place: NodeId) -> bool {
        match self.roles.of[table].subject() {
            Some(subject) if subject.basis == Basis::Mapped => self.outline.contains(subject.element, place),
            _ => self.matcher.path_has(self.outline, place, &self.matcher.table_words(table)),
        }
    }

    fn meant(&self, column: ColumnId, context: &Context) -> Option<Fit> {
        let (outline, table, header) = (&*self.outline, column.table, self.header(column));
        let fits = self.fits(column, context);
        let fit = Fit::meant(&fits, outline, header, context)?;
        let is_in_row = context.row.is_none_or(|row| outline.contains(row, fit.place));
        let is_spelled_out = fit.unsaid_around.is_empty();
        // A key is there for the join. It is written only where the schema requires it once more.
        if self.roles.joins[table].as_ref().is_some_and(|join| join.is_key(column.column)) {
            let is_required =
                context.row.is_some_and(|row| outline[fit.place].optional_depth == outline[row].optional_depth);
            let is_loop = self.roles.of[table].row().is_some();
            return (is_loop && is_in_row && is_required && is_spelled_out && fit.unsaid.is_empty())
                .then(|| fit.clone());
        }
        let is_safe = match &self.roles.of[table] {
            // The "name" of a lookup is not that of the row that looks it up.
            _ if self.is_about_a_part(table) && !self.is_in_part(table, fit.place) => {
                !header.is_generic() && (header.words().len() > 1 || is_spelled_out)
            }
            Role::Loop { subject, .. } | Role::Single(Some(subject)) if subject.basis == Basis::Columns => {
                !header.is_generic() || fits.len() == 1
            }
            _ => true,
        };
        // A value of the document's header, or of another list, is hardly meant by a column that does not say so.
        let is_constant = || self.tables[table].is_constant(column.column);
        let is_reasonable = is_in_row
            || is_spelled_out
            || self.is_near_row(fit.place, context)
                && (outline.group_of(fit.place) != ROOT || is_constant() || header.words().len() > 1);
        (is_safe && is_reasonable && self.can_fill(table, fit.place)).then(|| fit.clone())
    }

    /// ISO 20022 and UBL want the currency again on every amount, and a table has it once.
    pub(super) fn place_currencies(&mut self) {
        let is_currency = |name: &[&str]| matches!(name, ["currency"] | ["currency", "id" | "code"]);
        let outline = &*self.outline;
        let attributes = outline.ids().filter(|&id| {
            let node = &outline[id];
            node.is_written
                && node.usage.is_none()
                && node.value.is_some_and(|value| value.only().is_none())
                && node.parent.is_some_and(|parent| outline[parent].takes_text())
                && is_currency(&words(node.name.local().as_str()))
        });
        let is_currency_column = |&column: &ColumnId| {
            let (mut name, context) = (self.header(column).words(), self.context(column.table));
            let is_about_row = |word: &&str| {
                ["amount", "payment"].contains(word)
                    || context.row.is_some_and(|row| self.matcher.name_of(row).contains(word))
            };
            name.retain(|word| !is_about_row(word));
            is_currency(&name) && !self.is_mapped(column)
        };
        let tables = (0..self.tables.len()).filter(|&table| self.roles.of[table].row().is_some());
        let columns: Vec<ColumnId> = tables.flat_map(|table| self.columns(table)).filter(is_currency_column).collect();
        let column_for = |place: NodeId| {
            let Some(around) = self.roles.table_around(outline, place) else {
                // Outside the rows, it must not make a group where there was none.
                let is_beside = |&(_, own): &(ColumnId, NodeId)| outline.group_of(own) == outline.group_of(place);
                let &[only] = &columns[..] else { return None };
                return (self.can_fill(only.table, place) && self.placed.iter().any(is_beside)).then_some(only);
            };
            let mut own = columns.iter().filter(|column| self.roles.is_under(around, column.table));
            own.next().copied().filter(|_| own.next().is_none())
        };
        let free = attributes.filter(|&place| self.column_at(place).is_none());
        let found: Vec<_> = free.filter_map(|place| Some((column_for(place)?, place))).collect();
        self.placed.extend(found);
    }
}
