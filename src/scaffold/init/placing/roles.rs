//! Decides what each table is in the template: a loop, a lookup, or one row of fixed values. A table that fits several
//! elements is left open.

use super::evidence::{Basis, Evidence, Subject};
use crate::scaffold::init::outline::{NodeId, Outline, ROOT};
use crate::scaffold::relations::{self, Join, JoinKind};
use crate::scaffold::tables::InputTable;

#[derive(Clone)]
pub(super) enum Role {
    /// Each row becomes one `row`, which is the subject or the nearest loop around it.
    Loop {
        subject: Subject,
        row: NodeId,
    },
    Lookup(Option<Subject>),
    /// It has one row, such as the sender's details, which needs no loop.
    Single(Option<Subject>),
    Open(Doubt),
}

/// Why a table has no element.
#[derive(Clone)]
pub(super) enum Doubt {
    /// It fits these alike.
    Several(Vec<NodeId>),
    /// Too few of its columns bear out the best guess, which is this subject.
    Weak(Subject),
    /// Its element is inside, around or the same as that of this table, and the two share no key.
    Unrelated(usize),
    /// It belongs to this table, which has no element or none with room for it.
    Owner(usize),
}

pub(super) struct Roles {
    pub of: Vec<Role>,
    pub joins: Vec<Option<Join>>,
}

impl Role {
    pub(super) fn row(&self) -> Option<NodeId> {
        if let Self::Loop { row, .. } = self { Some(*row) } else { None }
    }

    pub(super) fn subject(&self) -> Option<Subject> {
        match self {
            Self::Loop { subject, .. } | Self::Open(Doubt::Weak(subject)) => Some(*subject),
            Self::Lookup(subject) | Self::Single(subject) => *subject,
            Self::Open(_) => None,
        }
    }
}

impl Roles {
    pub(super) fn decide(outline: &Outline<'_>, tables: &[InputTable], evidence: &[Evidence]) -> Self {
        let joins = joins(outline, tables, evidence);
        let mut roles = Self { of: vec![Role::Open(Doubt::Several(Vec::new())); tables.len()], joins };
        let mut order: Vec<usize> = (0..tables.len()).collect();
        order.sort_by_key(|&table| relations::ancestors_or_self(&roles.joins, table).count());
        for table in order {
            let own = &evidence[table];
            let looped = |parent| match own.choose(outline, parent) {
                Ok(subject) => Role::Loop { subject, row: outline.loop_of(subject.element) },
                Err(open) => Role::Open(Doubt::Several(open)),
            };
            roles.of[table] = match &roles.joins[table] {
                None => looped(None),
                Some(join) => match (join.kind, &roles.of[join.owner]) {
                    (JoinKind::Lookup, Role::Loop { .. } | Role::Lookup(_)) => Role::Lookup(own.described(outline)),
                    (JoinKind::Parent, Role::Loop { row, .. }) => looped(Some(*row)),
                    _ => Role::Open(Doubt::Owner(join.owner)),
                },
            };
        }
        roles.find_singles(outline, tables, evidence);
        roles.part_unrelated(outline);
        roles
    }

    fn find_singles(&mut self, outline: &Outline<'_>, tables: &[InputTable], evidence: &[Evidence]) {
        let mut singles: Vec<usize> =
            (0..tables.len()).filter(|&table| tables[table].table.len() == 1 && !self.is_joined(table)).collect();
        // Of an invoice and its seller, each of one row, the invoice stays the loop.
        singles.sort_by_key(|&table| evidence[table].described(outline).is_none_or(|own| own.element == ROOT));
        for table in singles {
            let described = evidence[table].described(outline);
            let is_no_loop = described.is_some_and(|own| outline.loop_of(own.element) != own.element);
            let is_around = |inner: NodeId| self.of[table].row().is_some_and(|row| outline.contains(row, inner));
            let mut others = (0..tables.len()).filter(|&other| other != table).filter_map(|other| self.of[other].row());
            if others.any(|row| is_no_loop || is_around(row)) {
                self.of[table] = Role::Single(described.or(self.of[table].subject()));
            }
        }
    }

    /// Loops over unrelated tables must not nest, which would pair every row with every other.
    fn part_unrelated(&mut self, outline: &Outline<'_>) {
        let mut order: Vec<usize> = (0..self.of.len()).collect();
        let rank = |table: usize| self.of[table].subject().map(|subject| subject.basis as u8);
        order.sort_by_key(|&table| rank(table));
        for (position, &table) in order.iter().enumerate() {
            let clashes = |&&other: &&usize| {
                let rows = self.of[table].row().zip(self.of[other].row());
                rows.is_some_and(|(own, others)| outline.are_nested(own, others))
                    && !self.is_under(table, other)
                    && !self.is_under(other, table)
            };
            if let Some(&other) = order[..position].iter().find(clashes) {
                self.leave_open(table, Doubt::Unrelated(other));
            }
        }
    }

    /// Takes the element from a table, and from those that belong to it.
    pub(super) fn leave_open(&mut self, table: usize, doubt: Doubt) {
        for other in 0..self.of.len() {
            if let Some(join) = &self.joins[other]
                && self.is_under(other, table)
            {
                self.of[other] = Role::Open(Doubt::Owner(join.owner));
            }
        }
        self.of[table] = Role::Open(doubt);
    }

    /// Whether `table` is `owner`, or is joined to it through any number of tables.
    pub(super) fn is_under(&self, table: usize, owner: usize) -> bool {
        relations::ancestors_or_self(&self.joins, table).any(|own| own == owner)
    }

    pub(super) fn is_joined(&self, table: usize) -> bool {
        self.joins[table].is_some() || self.joins.iter().flatten().any(|join| join.owner == table)
    }

    pub(super) fn has_children(&self, table: usize) -> bool {
        self.joins.iter().flatten().any(|join| join.owner == table && join.kind == JoinKind::Parent)
    }

    /// The table in whose loop the columns of `table` are read: itself, or the one that looks it up.
    pub(super) fn host(&self, table: usize) -> usize {
        let mut owners = relations::ancestors_or_self(&self.joins, table);
        owners.find(|&own| !matches!(self.of[own], Role::Lookup(_))).unwrap_or(table)
    }

    /// The table whose loop is the nearest one around a place.
    pub(super) fn table_around(&self, outline: &Outline<'_>, place: NodeId) -> Option<usize> {
        outline.ancestors_or_self(place).find_map(|id| self.of.iter().position(|role| role.row() == Some(id)))
    }

    /// Only the rows of a single outermost table can be grouped, and so fill values outside their own element.
    pub(super) fn can_be_grouped(&self, table: usize) -> bool {
        (0..self.of.len()).filter(|&own| self.joins[own].is_none() && self.of[own].row().is_some()).eq([table])
    }
}

fn joins(outline: &Outline<'_>, tables: &[InputTable], evidence: &[Evidence]) -> Vec<Option<Join>> {
    let choices: Vec<_> = evidence.iter().map(|own| own.choose(outline, None).ok()).collect();
    let mut joins = relations::find(tables, |one, many| {
        // Columns alone do not make a table the outer element. A supplier's name and IBAN fit the payer's just as well.
        let is_loop = |subject: &Subject| {
            evidence[one].described(outline).is_none_or(|own| outline.loop_of(own.element) == own.element)
                && subject.is_settled()
        };
        choices[one].filter(is_loop).is_some_and(|subject| evidence[many].can_be_in(outline, subject.element))
    });
    // Customers that have a list of their own, as in SAF-T, are a loop beside the invoices that name them.
    for table in 0..tables.len() {
        let (Some(join), Some(own)) = (&joins[table], choices[table]) else { continue };
        let is_apart =
            |owner: Subject| !outline.are_nested(outline.loop_of(owner.element), outline.loop_of(own.element));
        let is_listed = own.basis != Basis::Columns && outline[own.element].occurs.repeats();
        if join.kind == JoinKind::Lookup && is_listed && choices[join.owner].is_none_or(is_apart) {
            joins[table] = None;
        }
    }
    joins
}
