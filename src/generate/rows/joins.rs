//! Joins the rows of sources, and rejects those that cannot be joined.

use std::hash::BuildHasher;
use std::path::Path;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use super::{
    Impact, Join, JoinKind, JoinSettings, PossibleOwners, RowViolation, RowViolations, SourceSettings, Sources,
    Unknown, cell_origin,
};
use crate::error::{Error, Mistake};
use crate::input::table::key::{self, normalized};
use crate::input::table::{Keys, LookupIndex, LookupJoin, Miss, ParentJoin};
use crate::model::message::{Message, message};
use crate::model::reasons::{AFTER_KEY, REPEATED_KEY};
use crate::model::{RowId, SourceId, Wording, is_blank};

pub(super) fn make(sources: &mut Sources, settings: &[SourceSettings], flow: &Path, jobs: usize) -> Result<(), Error> {
    let mut parent_keys = HashSet::new();
    for (id, settings) in (0..=u8::MAX).map(SourceId).zip(settings) {
        let Some(settings) = &settings.join else { continue };
        if sources[id].is_kept() && sources[settings.owner].is_kept() {
            continue;
        }
        let side = |source, names| {
            Side::new(sources, source, names).map_err(|message| Error::Flow(Mistake::at(flow, settings.line, message)))
        };
        let own = side(id, &settings.own_columns)?;
        let owner = side(settings.owner, &settings.owner_columns)?;
        let (join, violations) = match settings.kind {
            JoinKind::Parent => {
                join_to_parent(&own, &owner, parent_keys.insert((owner.source, owner.columns.clone())), jobs)
            }
            JoinKind::Lookup => look_up(&own, &owner, settings),
        };
        let possible_owners =
            if settings.kind == JoinKind::Parent { own.possible_owners_in(&owner) } else { PossibleOwners::default() };
        let unusable: Vec<RowViolation> = own.unusable_keys().chain(owner.unusable_keys()).collect();
        let keyless: HashSet<RowId> = unusable.iter().map(|violation| violation.row).collect();
        sources.list[id.index()].join = Some(join);
        sources.list[id.index()].possible_owners = possible_owners;
        for violation in unusable {
            if sources.impact(violation.row) < Some(Impact::BadRow) {
                sources.add_violation(violation);
            }
        }
        for violation in violations.iter() {
            // The key of a row with the wrong number of cells means nothing.
            match sources[violation.row.source].table.row_errors_of(violation.row.row) {
                [] if !keyless.contains(&violation.row) => sources.add_violation(violation),
                _ => sources.worsen(violation.row, violation.impact),
            }
        }
    }
    Ok(())
}

/// Of several joins to one key of a parent, the first reports its duplicates.
fn join_to_parent(child: &Side<'_>, parent: &Side<'_>, is_first: bool, jobs: usize) -> (Join, RowViolations) {
    let join = ParentJoin::new(parent.keys(), child.keys(), jobs);
    let mut violations = RowViolations::default();
    if is_first {
        reject_duplicates(&join, parent, &mut violations);
    }
    reject_orphans(&join, child, parent, &mut violations);
    (Join::Parent(join), violations)
}

/// A parent that exactly repeats an earlier one is rejected alone. If they differ, both are rejected, since the
/// children could belong to either.
fn reject_duplicates(join: &ParentJoin, parent: &Side<'_>, violations: &mut RowViolations) {
    let table = &parent.sources[parent.source].table;
    let cells = |row| table.original_cells(row).map(normalized);
    // By the first row of a key, the first that differs from it.
    let mut differing: HashMap<u32, u32> = HashMap::new();
    for duplicate in join.duplicates().iter().filter(|duplicate| cells(duplicate.row).ne(cells(duplicate.first))) {
        differing.entry(duplicate.first).or_insert(duplicate.row);
    }
    let shared =
        |other| message!("which is also the key of another row, on {}; give each its own", table.place_of(other));
    for duplicate in join.duplicates() {
        if differing.get(&duplicate.first) == Some(&duplicate.row) {
            violations.push(&parent.violation(duplicate.first, Impact::BadRow, &shared(duplicate.row)));
        }
        let problem = if differing.contains_key(&duplicate.first) {
            shared(duplicate.first)
        } else {
            message!("{} the row on {}", REPEATED_KEY, table.place_of(duplicate.first))
        };
        violations.push(&parent.violation(duplicate.row, Impact::Detached, &problem));
    }
}

/// A parent whose key an orphan nearly has may be incomplete without it, and so is rejected too.
fn reject_orphans(join: &ParentJoin, child: &Side<'_>, parent: &Side<'_>, violations: &mut RowViolations) {
    if join.orphans().is_empty() {
        return;
    }
    // Every row may be an orphan, so only the hashes of the folded keys are kept.
    let hasher = FixedState::default();
    let hashed = |row| Some((hasher.hash_one(parent.folded_key(row)?), row));
    let mut by_hash: Vec<(u64, u32)> = (0..parent.sources[parent.source].len()).filter_map(hashed).collect();
    by_hash.sort_unstable();
    let similar = |key: Vec<String>| {
        let hash = hasher.hash_one(&key);
        let from_hash = by_hash[by_hash.partition_point(|other| other.0 < hash)..].iter();
        let rows = from_hash.take_while(move |other| other.0 == hash).map(|other| other.1);
        rows.filter(move |&row| parent.folded_key(row).as_ref() == Some(&key))
    };
    let unmatched = message!("which matches no row of {}", parent.file());
    let mut rejected = HashSet::new();
    for &row in join.orphans() {
        let mut parents = child.folded_key(row).into_iter().flat_map(similar).peekable();
        let Some(&first) = parents.peek() else {
            violations.push(&child.violation(row, Impact::Detached, &unmatched));
            continue;
        };
        violations.push(&child.violation(row, Impact::Detached, &child.near_miss(row, parent, first)));
        if rejected.insert(first) {
            violations
                .extend(parents.map(|own| parent.violation(own, Impact::BadRow, &parent.near_miss(own, child, row))));
        }
    }
}

fn look_up(lookup: &Side<'_>, user: &Side<'_>, settings: &JoinSettings) -> (Join, RowViolations) {
    let index = || LookupIndex::new(lookup.keys());
    let mut violations = RowViolations::default();
    let line = |row| lookup.sources[lookup.source].table.line(row);
    let missed = |row, miss| {
        let problem = match miss {
            Miss::Blank if settings.is_optional => return,
            Miss::Blank | Miss::None => message!("which matches no row of {}", lookup.file()),
            Miss::Two(first, second) => {
                message!("which matches both line {} and line {} of {}", line(first), line(second), lookup.file())
            }
        };
        let violation = user.violation(row, Impact::BadRow, &problem);
        violations.push(&RowViolation { unknown: Unknown::Rows(lookup.source), ..violation });
    };
    let join = match &lookup.sources[lookup.source].kept {
        Some(kept) => LookupJoin::new(kept.index.get_or_init(index), user.keys(), missed),
        None => LookupJoin::new(&index(), user.keys(), missed),
    };
    (Join::Lookup(join), violations)
}

/// The key columns of one source.
pub(super) struct Side<'a> {
    pub sources: &'a Sources,
    pub source: SourceId,
    pub columns: Vec<u16>,
}

impl<'a> Side<'a> {
    fn new(sources: &'a Sources, source: SourceId, names: &[String]) -> Result<Self, Message> {
        let find = |name: &String| match sources.find_column(source, name, None)? {
            None => Err(sources.no_such_column(name, &[source])),
            Some(column)
                if sources[source].is_computed(column)
                    && sources[source].file_column() != Some(column)
                    && sources[source].columns[usize::from(column)].derived.is_none() =>
            {
                Err(message!(
                    "the key {} is computed from other sources; a key may read only its own row",
                    Message::value(name)
                ))
            }
            Some(column) => Ok(column),
        };
        Ok(Self { sources, source, columns: names.iter().map(find).collect::<Result<_, _>>()? })
    }

    fn file(&self) -> String {
        let table = &self.sources[self.source].table;
        let sheet = table.sheet().map(|sheet| format!("sheet {sheet} in ")).unwrap_or_default();
        format!("{sheet}{}", table.shown_files())
    }

    /// A violation for each key cell whose text is not its value.
    fn unusable_keys(&self) -> impl Iterator<Item = RowViolation> {
        let source = &self.sources[self.source];
        // A kept lookup has no violation.
        let columns = self
            .columns
            .iter()
            .filter(|&&column| !source.is_kept() && source.table.has_unusable() && !source.is_computed(column));
        columns.flat_map(move |&column| {
            (0..source.len()).filter_map(move |row| {
                let wording = Wording::about_value(source.table.unusable_message(row, column)?);
                let origin = cell_origin(self.source, row, column);
                Some(RowViolation::new(RowId { source: self.source, row }, origin, Impact::BadRow, wording))
            })
        })
    }

    /// Keys are text as it was read, whatever type their column has.
    pub(super) fn values(&self, column: u16) -> crate::input::table::Column<'a> {
        let source = &self.sources.list[self.source.index()];
        match (&source.columns[usize::from(column)].derived, &source.file_column) {
            (Some(derived), _) if source.is_computed(column) => derived.values.values(),
            (None, Some(file_column)) if source.is_computed(column) => file_column.keys(&source.table),
            _ => source.table.values(column),
        }
    }

    fn keys(&self) -> Keys<'a> {
        Keys::new(self.columns.iter().map(|&column| self.values(column)))
    }

    /// None if a part is blank.
    fn folded_key(&self, row: u32) -> Option<Vec<String>> {
        let part = |&column| Some(key::folded(self.values(column).get(row))).filter(|part| !part.is_empty());
        self.columns.iter().map(part).collect()
    }

    /// The message about a key that nearly equals that of a row on the other side.
    fn near_miss(&self, row: u32, other: &Self, other_row: u32) -> Message {
        let text = |side: &Self, row| {
            side.columns.iter().map(|&column| normalized(side.values(column).get(row))).collect::<Vec<_>>().join(", ")
        };
        let own = text(self, row);
        let theirs = text(other, other_row);
        let table = &other.sources[other.source].table;
        message!(
            "which differs only in {} from {} on line {} of {}; the rows may belong together, so both are rejected \
             until their keys are the same or clearly differ",
            key::difference(&own, &theirs),
            Message::value(&theirs),
            table.line(other_row),
            table.file_of(other_row).display()
        )
    }

    fn violation(&self, row: u32, impact: Impact, problem: &Message) -> RowViolation {
        let columns = &self.sources[self.source].columns;
        let cells = self.columns.iter().map(|&column| {
            let name = &columns[usize::from(column)].name;
            let value = self.values(column).get(row);
            if is_blank(value) {
                message!("{} is blank", name)
            } else {
                message!("{} is {}", name, Message::value(value))
            }
        });
        let wording = Wording::whole(Message::joined(cells, " and ") + AFTER_KEY + problem);
        let origin = cell_origin(self.source, row, self.columns[0]);
        let value = Some(self.values(self.columns[0]).get(row).to_owned());
        RowViolation {
            rule: "join",
            value,
            ..RowViolation::new(RowId { source: self.source, row }, origin, impact, wording)
        }
    }
}
