//! Puts each column of the given tables at the place in the schema that its name fits best, and says what it did.
//!
//! A column that fits two places equally well is put at neither: a wrong guess would be a wrong value.

use hashbrown::HashMap;

use super::draft::each;
use super::from_schema::Bindings;
use super::homes::{self, Homes, group_of};
use super::outline::{NodeId, Outline, ROOT};
use super::plan::Plan;
use crate::error::Error;
use crate::model::wording::{counted, did_you_mean, quoted};
use crate::scaffold::names::folded;
use crate::scaffold::relations::{self, JoinKind};
use crate::scaffold::tables::Given;

/// A note names this many of the places that a column fits.
const SHOWN_PLACES: usize = 3;

pub(super) fn bind(outline: &mut Outline<'_>, tables: &[Given], plan: &mut Plan) -> Result<Bindings, Error> {
    let homes = homes::find(outline, tables);
    homes.homes.iter().flatten().for_each(|&home| outline.want(home));
    let mut placer = Placer { outline, tables, homes: &homes, places: HashMap::new(), bindings: Bindings::default() };
    placer.place_all();
    for table in 0..tables.len() {
        if placer.is_used(table) {
            plan.add_given(tables, table, homes.joins[table].as_ref());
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
    tables: &'a [Given],
    homes: &'a Homes,
    /// By table and column.
    places: HashMap<(usize, usize), NodeId>,
    bindings: Bindings,
}

impl Placer<'_, '_> {
    fn is_lookup(&self, table: usize) -> bool {
        self.homes.joins[table].as_ref().is_some_and(|join| join.kind == JoinKind::Lookup)
    }

    fn is_key(&self, table: usize, column: usize) -> bool {
        self.homes.joins[table].as_ref().is_some_and(|join| join.is_key(column))
    }

    /// The tables that have a home and no owner.
    fn tops(&self) -> impl Iterator<Item = usize> {
        (0..self.tables.len()).filter(|&table| self.homes.joins[table].is_none() && self.homes.homes[table].is_some())
    }

    fn is_used(&self, table: usize) -> bool {
        let serves =
            |&(placed, _): &(usize, usize)| relations::lineage(&self.homes.joins, placed).any(|own| own == table);
        self.homes.homes[table].is_some() && (!self.is_lookup(table) || self.places.keys().any(serves))
    }

    /// Columns with few places go first, and what they bring into the template then decides for the others.
    fn place_all(&mut self) {
        let columns = |table: usize| (0..self.tables[table].columns.len()).map(move |column| (table, column));
        let mut waiting: Vec<(usize, usize)> = (0..self.tables.len()).flat_map(columns).collect();
        waiting.sort_by_key(|&(table, column)| self.homes.fits[table][column].len());
        for _ in 0..2 {
            waiting.retain(|&(table, column)| {
                let [place] = self.best_places(table, column)[..] else { return true };
                self.bindings.values.insert(place, self.tables[table].expression(column, self.is_lookup(table)));
                self.places.insert((table, column), place);
                self.outline.want(place);
                false
            });
        }
    }

    fn best_places(&self, table: usize, column: usize) -> Vec<NodeId> {
        let outline = &*self.outline;
        let Some(home) = self.homes.homes[table] else { return Vec::new() };
        // Only rows that are alone at the top can be grouped, to fill what lies outside their own element.
        let may_leave_home = self.tops().eq([table]);
        let is_open = |place: &&NodeId| {
            let nearest_home = outline.lineage(**place).find(|&outer| self.homes.homes.contains(&Some(outer)));
            !self.bindings.values.contains_key(*place) && nearest_home.map_or(may_leave_home, |own| own == home)
        };
        let noun = self.tables[table].noun();
        let rank = |&place: &NodeId| {
            let group = group_of(outline, place);
            let distance = match (outline.contains(home, place), outline.contains(group, home)) {
                (true, true) => 0,
                (true, false) | (false, true) => 1,
                (false, false) => 2,
            };
            let new_steps =
                outline.lineage(place).filter(|&id| outline[id].is_optional && !outline[id].is_written).count();
            let names_table = outline.lineage(place).any(|id| outline[id].key.contains(&noun));
            ((!names_table, new_steps + distance, distance, outline[place].depth), place, new_steps)
        };
        let mut ranked: Vec<_> = self.homes.fits[table][column].iter().filter(is_open).map(rank).collect();
        // A key is there for the join. It is written only where the schema requires a value of just its name.
        if self.is_key(table, column) {
            let name = folded(self.tables[table].header(column));
            ranked.retain(|&(_, place, new_steps)| {
                new_steps == 0 && outline[place].key == name && !self.is_lookup(table)
            });
        }
        let Some(&(best, first, best_steps)) = ranked.iter().min_by_key(|&&(rank, ..)| rank) else { return Vec::new() };
        // Only a name tells the payer's IBAN from the payee's: neither being nearer nor being required does.
        let is_outside = !outline.contains(home, first);
        let is_named = !is_outside && outline[home].key.contains(&noun);
        let is_rival = |place: NodeId, new_steps: usize| {
            let is_twin = outline[place].key == outline[first].key && outline.contains(home, place);
            !is_named && is_twin && (is_outside || new_steps <= best_steps)
        };
        ranked.retain(|&(rank, place, new_steps)| rank == best || rank.0 == best.0 && is_rival(place, new_steps));
        ranked.into_iter().map(|(_, place, _)| place).collect()
    }

    /// The placed columns of a table whose place passes `test`.
    fn columns_where(&self, table: usize, test: impl Fn(NodeId) -> bool) -> Vec<usize> {
        let is_there = |&column: &usize| self.places.get(&(table, column)).is_some_and(|&place| test(place));
        (0..self.tables[table].columns.len()).filter(is_there).collect()
    }

    /// The element for each row. In a flat table of orders and their lines that is the line, whichever is the home.
    fn row_element(&self, table: usize, home: NodeId) -> NodeId {
        let (outline, given) = (&*self.outline, &self.tables[table]);
        if self.homes.joins.iter().flatten().any(|join| join.owner == table) {
            return home;
        }
        let places = self.columns_where(table, |_| true).into_iter().map(|column| self.places[&(table, column)]);
        let groups =
            places.map(|place| group_of(outline, place)).filter(|&id| id != home && outline.contains(home, id));
        let inside = |group: NodeId| self.columns_where(table, |place| outline.contains(group, place)).len();
        let Some(group) = groups.max_by_key(|&group| (inside(group), outline[group].depth)) else { return home };
        let outer = self.columns_where(table, |place| !outline.contains(group, place));
        let is_listed = given.key_among(&outer).is_some() && (given.repeats_in(&outer) || !outline[group].is_optional);
        if outer.is_empty() || is_listed { self.row_element(table, group) } else { home }
    }

    fn add_loops(&mut self, table: usize, plan: &mut Plan) {
        let Some(home) = self.homes.homes[table].filter(|_| !self.is_lookup(table)) else { return };
        let (outline, given, row) = (&*self.outline, &self.tables[table], self.row_element(table, home));
        plan.notes.push(format!("{}: each row becomes one {}", given.file(), outline.path(row)));
        let mut loops = vec![(row, vec![each(&given.name)])];
        if row == ROOT {
            let all: Vec<usize> = (0..given.columns.len()).collect();
            plan.document_key = given.key_among(&all).map(|key| given.columns[key].name.clone());
        }
        let level_of = |place| {
            outline.lineage(place).find(|&id| outline.contains(id, row) && (id == row || id == group_of(outline, id)))
        };
        for level in outline.lineage(row).skip(1) {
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
        // Else the one row of a header table would be the record, and any fault would reject everything.
        let holds = |outer: usize, inner: usize| {
            let homes = self.homes.homes[outer].zip(self.homes.homes[inner]);
            outer != inner && homes.is_some_and(|(outer, inner)| outline.contains(outer, inner))
        };
        if self.homes.joins[table].is_none()
            && self.tops().any(|top| holds(top, table))
            && !self.tops().any(|top| holds(table, top))
            && let Some((_, directives)) = loops.last_mut()
        {
            directives.push(("record", "true".to_owned()));
        }
        self.bindings.loops.extend(loops);
    }

    fn explain_columns(&self, table: usize, plan: &mut Plan) {
        let (outline, given) = (&*self.outline, &self.tables[table]);
        let is_owners_key = |column: usize| {
            let joins = self.homes.joins.iter().flatten().filter(|join| join.owner == table);
            joins.flat_map(|join| &join.key).any(|&(_, own)| own == column)
        };
        let mut unplaced = Vec::new();
        for column in 0..given.columns.len() {
            let (file, header) = (given.file(), quoted(given.header(column)));
            if let Some(&place) = self.places.get(&(table, column)) {
                // The payee's IBAN fits the payer's account just as well by its name.
                let is_rival = |other: &&NodeId| {
                    outline[**other].key == outline[place].key && !self.bindings.values.contains_key(*other)
                };
                let doubt = match self.homes.fits[table][column].iter().filter(is_rival).count() {
                    0 => String::new(),
                    rivals => format!("; check that, since its name also fits {}", counted(rivals, "other place")),
                };
                plan.notes.push(format!("{file}: {header} goes to {}{doubt}", outline.path(place)));
                continue;
            }
            let best = self.best_places(table, column);
            let reason = match (&best[..], &self.homes.fits[table][column][..]) {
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
