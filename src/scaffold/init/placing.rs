//! Puts each column of the given tables at the place in the schema that its name fits best, and says what it did.
//!
//! A column that fits two places equally well is put at neither: a wrong guess would be a wrong value.

use hashbrown::HashMap;

use super::draft::each;
use super::from_schema::Bindings;
use super::outline::{NodeId, Outline, ROOT};
use super::plan::Plan;
use super::table_elements::{self, TableMatches, group_of};
use crate::error::Error;
use crate::model::wording::{counted, did_you_mean, quoted};
use crate::scaffold::names::folded;
use crate::scaffold::relations::{self, JoinKind};
use crate::scaffold::tables::InputTable;

/// A note names this many of the places that a column fits.
const SHOWN_PLACES: usize = 3;

pub(super) fn bind(outline: &mut Outline<'_>, tables: &[InputTable], plan: &mut Plan) -> Result<Bindings, Error> {
    let matches = table_elements::find(outline, tables);
    for &element in matches.elements.iter().flatten() {
        outline.include(element);
    }
    let mut placer =
        Placer { outline, tables, matches: &matches, places: HashMap::new(), bindings: Bindings::default() };
    placer.place_all();
    for table in 0..tables.len() {
        if placer.is_used(table) {
            plan.add_given(tables, table, matches.joins[table].as_ref());
            placer.add_loops(table, plan);
            placer.explain_columns(table, plan);
        } else {
            plan.notes.push(format!(
                "{}: not used, since the XSD has no free place that its columns fit",
                tables[table].file()
            ));
        }
    }
    let bindings = placer.bindings;
    outline.complete()?;
    Ok(bindings)
}

struct Placer<'a, 's> {
    outline: &'a mut Outline<'s>,
    tables: &'a [InputTable],
    matches: &'a TableMatches,
    /// The place of each column, by the indexes of its table and of itself.
    places: HashMap<(usize, usize), NodeId>,
    bindings: Bindings,
}

/// A place in the schema where a column could go.
#[derive(Clone, Copy)]
struct Candidate {
    place: NodeId,
    rank: Rank,
    /// How many optional nodes would have to be added to the template for it.
    new_steps: usize,
}

/// The lowest rank is the best. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Whether no element around the place is named after the table.
    lacks_table_name: bool,
    cost: usize,
    distance: usize,
    depth: usize,
}

impl Placer<'_, '_> {
    fn is_lookup(&self, table: usize) -> bool {
        self.matches.joins[table].as_ref().is_some_and(|join| join.kind == JoinKind::Lookup)
    }

    fn is_key(&self, table: usize, column: usize) -> bool {
        self.matches.joins[table].as_ref().is_some_and(|join| join.is_key(column))
    }

    /// The tables that have an element and are joined to no other table.
    fn top_tables(&self) -> impl Iterator<Item = usize> {
        (0..self.tables.len())
            .filter(|&table| self.matches.joins[table].is_none() && self.matches.elements[table].is_some())
    }

    fn is_used(&self, table: usize) -> bool {
        let serves = |&(placed, _): &(usize, usize)| {
            relations::ancestors_or_self(&self.matches.joins, placed).any(|own| own == table)
        };
        self.matches.elements[table].is_some() && (!self.is_lookup(table) || self.places.keys().any(serves))
    }

    /// Columns with few places go first, and what they bring into the template then decides for the others.
    fn place_all(&mut self) {
        let columns = |table: usize| (0..self.tables[table].columns.len()).map(move |column| (table, column));
        let mut waiting: Vec<(usize, usize)> = (0..self.tables.len()).flat_map(columns).collect();
        waiting.sort_by_key(|&(table, column)| self.matches.fits[table][column].len());
        for _ in 0..2 {
            waiting.retain(|&(table, column)| {
                let [place] = self.best_places(table, column)[..] else { return true };
                self.bindings.values.insert(place, self.tables[table].expression(column, self.is_lookup(table)));
                self.places.insert((table, column), place);
                self.outline.include(place);
                false
            });
        }
    }

    fn best_places(&self, table: usize, column: usize) -> Vec<NodeId> {
        let outline = &*self.outline;
        let Some(element) = self.matches.elements[table] else { return Vec::new() };
        // Only the rows of a single top-level table can be grouped, and so fill values outside their own element.
        let may_go_outside = self.top_tables().eq([table]);
        let is_open = |place: &&NodeId| {
            let nearest_table_element =
                outline.ancestors_or_self(**place).find(|&outer| self.matches.elements.contains(&Some(outer)));
            !self.bindings.values.contains_key(*place)
                && nearest_table_element.map_or(may_go_outside, |own| own == element)
        };
        let noun = self.tables[table].noun();
        let candidate = |&place: &NodeId| {
            let group = group_of(outline, place);
            let distance = match (outline.contains(element, place), outline.contains(group, element)) {
                (true, true) => 0,
                (true, false) | (false, true) => 1,
                (false, false) => 2,
            };
            let new_steps = outline
                .ancestors_or_self(place)
                .filter(|&id| outline[id].is_optional && !outline[id].is_written)
                .count();
            let lacks_table_name = !outline.ancestors_or_self(place).any(|id| outline[id].key.contains(&noun));
            let rank = Rank { lacks_table_name, cost: new_steps + distance, distance, depth: outline[place].depth };
            Candidate { place, rank, new_steps }
        };
        let mut ranked: Vec<_> = self.matches.fits[table][column].iter().filter(is_open).map(candidate).collect();
        // A key is there for the join. It is written only where the schema requires a value with exactly its name.
        if self.is_key(table, column) {
            let name = folded(self.tables[table].header(column));
            ranked.retain(|other| other.new_steps == 0 && outline[other.place].key == name && !self.is_lookup(table));
        }
        let Some(&best) = ranked.iter().min_by_key(|candidate| candidate.rank) else { return Vec::new() };
        // Only a name can tell the payer's IBAN from the payee's. So a place of the same name stays a candidate, even
        // if it is further away.
        let is_outside = !outline.contains(element, best.place);
        let is_named = !is_outside && outline[element].key.contains(&noun);
        let is_equally_likely = |other: &Candidate| {
            other.rank.lacks_table_name == best.rank.lacks_table_name
                && !is_named
                && outline[other.place].key == outline[best.place].key
                && outline.contains(element, other.place)
                && (is_outside || other.new_steps <= best.new_steps)
        };
        ranked.retain(|other| other.rank == best.rank || is_equally_likely(other));
        ranked.into_iter().map(|candidate| candidate.place).collect()
    }

    /// The placed columns of a table whose place passes `test`.
    fn columns_where(&self, table: usize, test: impl Fn(NodeId) -> bool) -> Vec<usize> {
        let is_there = |&column: &usize| self.places.get(&(table, column)).is_some_and(|&place| test(place));
        (0..self.tables[table].columns.len()).filter(is_there).collect()
    }

    /// The element for each row. In a flat table of orders and their lines that is the line, even if the table
    /// matched the order.
    fn row_element(&self, table: usize, element: NodeId) -> NodeId {
        let (outline, given) = (&*self.outline, &self.tables[table]);
        if self.matches.joins.iter().flatten().any(|join| join.owner == table) {
            return element;
        }
        let places = self.columns_where(table, |_| true).into_iter().map(|column| self.places[&(table, column)]);
        let groups =
            places.map(|place| group_of(outline, place)).filter(|&id| id != element && outline.contains(element, id));
        let inside = |group: NodeId| self.columns_where(table, |place| outline.contains(group, place)).len();
        let Some(group) = groups.max_by_key(|&group| (inside(group), outline[group].depth)) else { return element };
        let outer = self.columns_where(table, |place| !outline.contains(group, place));
        let is_listed = given.key_among(&outer).is_some() && (given.repeats_in(&outer) || !outline[group].is_optional);
        if outer.is_empty() || is_listed { self.row_element(table, group) } else { element }
    }

    fn add_loops(&mut self, table: usize, plan: &mut Plan) {
        if self.is_lookup(table) {
            return;
        }
        let Some(element) = self.matches.elements[table] else { return };
        let (outline, given, row) = (&*self.outline, &self.tables[table], self.row_element(table, element));
        plan.notes.push(format!("{}: each row becomes one {}", given.file(), outline.path(row)));
        let mut loops = vec![(row, vec![each(&given.name)])];
        if row == ROOT {
            let all: Vec<usize> = (0..given.columns.len()).collect();
            plan.document_key = given.key_among(&all).map(|key| given.columns[key].name.clone());
        }
        let level_of = |place| {
            outline
                .ancestors_or_self(place)
                .find(|&id| outline.contains(id, row) && (id == row || id == group_of(outline, id)))
        };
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
            loops.push((level, vec![each(&given.name), ("group-by", by)]));
        }
        // Otherwise the one row of a header table would be the record, and any error would reject everything.
        let holds = |outer: usize, inner: usize| {
            let elements = self.matches.elements[outer].zip(self.matches.elements[inner]);
            outer != inner && elements.is_some_and(|(outer, inner)| outline.contains(outer, inner))
        };
        if self.matches.joins[table].is_none()
            && self.top_tables().any(|top| holds(top, table))
            && !self.top_tables().any(|top| holds(table, top))
            && let Some((_, directives)) = loops.last_mut()
        {
            directives.push(("record", "true".to_owned()));
        }
        self.bindings.loops.extend(loops);
    }

    fn explain_columns(&self, table: usize, plan: &mut Plan) {
        let (outline, given) = (&*self.outline, &self.tables[table]);
        let is_owners_key = |column: usize| {
            let joins = self.matches.joins.iter().flatten().filter(|join| join.owner == table);
            joins.flat_map(|join| &join.key).any(|&(_, own)| own == column)
        };
        let mut unplaced = Vec::new();
        for column in 0..given.columns.len() {
            let (file, header) = (given.file(), quoted(given.header(column)));
            if let Some(&place) = self.places.get(&(table, column)) {
                // The payee's IBAN fits the payer's account just as well by its name.
                let is_alternative = |other: &&NodeId| {
                    outline[**other].key == outline[place].key && !self.bindings.values.contains_key(*other)
                };
                let doubt = match self.matches.fits[table][column].iter().filter(is_alternative).count() {
                    0 => String::new(),
                    count => format!("; check that, since its name also fits {}", counted(count, "other place")),
                };
                plan.notes.push(format!("{file}: {header} goes to {}{doubt}", outline.path(place)));
                continue;
            }
            let best = self.best_places(table, column);
            let reason = match (&best[..], &self.matches.fits[table][column][..]) {
                _ if self.is_key(table, column) || is_owners_key(column) => continue,
                ([], []) => {
                    let free = outline.ids().filter(|&id| outline[id].takes_text() && !outline[id].is_written);
                    let near = free.filter(|&id| outline[id].parent.is_some_and(|parent| outline[parent].is_written));
                    let advice = did_you_mean(given.header(column), near.map(|id| outline[id].name.local().as_str()));
                    format!("nothing in the XSD has its name{advice}")
                }
                ([], [first, ..]) => format!("{} is taken, or out of reach of these rows", outline.path(*first)),
                (places, _) => {
                    let shown: Vec<String> = places.iter().take(SHOWN_PLACES).map(|&id| outline.path(id)).collect();
                    let others = if places.len() > SHOWN_PLACES { " and others" } else { "" };
                    format!(
                        "it fits {}{others} alike; start its name with that of an element around it",
                        shown.join(" and ")
                    )
                }
            };
            unplaced.push(format!("{file}: {header} is not placed: {reason}"));
        }
        plan.notes.append(&mut unplaced);
    }
}
