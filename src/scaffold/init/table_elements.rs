//! Finds the places that each column's name fits, and from those the element that each table's rows become.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::outline::{NodeId, Outline, ROOT};
use crate::scaffold::names::{folded, singular};
use crate::scaffold::relations::{self, Join, JoinKind};
use crate::scaffold::tables::InputTable;

const SEARCHED_NODES: usize = 40_000;

// An element gains points for each column that fits in it, and for a name like that of the table.
const COLUMN_FITS: isize = 100;
const SAME_NAME: isize = 150;
const SIMILAR_NAME: isize = 60;
// It loses points for each optional step down to a column or to itself, and for a column that fits only as a list.
const OPTIONAL_STEP_INSIDE: isize = 10;
const OPTIONAL_STEP_OUTSIDE: isize = 15;
const ONLY_AS_LIST: isize = 30;

pub(super) struct TableMatches {
    /// For each table and each of its columns, the values in the schema that its name fits.
    pub fits: Vec<Vec<Vec<NodeId>>>,
    pub joins: Vec<Option<Join>>,
    /// The element that the rows of each table become. A lookup shares that of its owner, and a table that fits
    /// nowhere has none.
    pub elements: Vec<Option<NodeId>>,
}

pub(super) fn find(outline: &mut Outline<'_>, tables: &[InputTable]) -> TableMatches {
    let fits = fits(outline, tables);
    let ranked: Vec<_> = tables.iter().zip(&fits).map(|(table, fits)| ranked_elements(outline, table, fits)).collect();
    let is_inside = |outer: NodeId, inner: NodeId| outer != inner && outline.contains(outer, inner);
    let joins = relations::find(tables, |one, many| {
        let (Some(&(outer, _)), Some(&(_, best))) = (ranked[one].first(), ranked[many].first()) else { return false };
        ranked[many].iter().any(|&(element, score)| is_inside(outer, element) && 2 * score > best)
    });

    let mut order: Vec<usize> = (0..tables.len()).collect();
    order.sort_by_key(|&table| relations::ancestors_or_self(&joins, table).count());
    let mut elements: Vec<Option<NodeId>> = vec![None; tables.len()];
    for table in order {
        // Loops over unrelated tables must not nest, which would pair every row with every other.
        let is_free = |element: NodeId| {
            let unrelated =
                (0..tables.len()).filter(|&other| relations::ancestors_or_self(&joins, table).all(|own| own != other));
            let loops =
                unrelated.filter(|&other| joins[other].as_ref().is_none_or(|join| join.kind == JoinKind::Parent));
            loops.filter_map(|other| Some((other, elements[other]?))).all(|(other, taken)| {
                let can_hold = |outer: usize| tables[outer].table.len() == 1 && element != taken;
                (!outline.contains(taken, element) || can_hold(other))
                    && (!outline.contains(element, taken) || can_hold(table))
            })
        };
        let mut free = ranked[table].iter().map(|&(element, _)| element).filter(|&element| is_free(element));
        elements[table] = match &joins[table] {
            None => free.next(),
            Some(Join { kind: JoinKind::Lookup, owner, .. }) => elements[*owner],
            Some(Join { owner, .. }) => {
                elements[*owner].and_then(|outer| free.find(|&element| is_inside(outer, element)))
            }
        };
    }
    if elements.iter().all(Option::is_none) {
        let first = joins.iter().position(Option::is_none).unwrap_or(0);
        let loops = outline.ids().filter(|&id| outline[id].is_repeating_group());
        elements[first] = Some(loops.min_by_key(|&id| (outline[id].optional_depth, outline[id].depth)).unwrap_or(ROOT));
    }
    TableMatches { fits, joins, elements }
}

/// A column fits a value of its name. The name may start with those of elements around the value, in their order, or
/// with that of the table; and the table's name may stand before it.
fn fits(outline: &mut Outline<'_>, tables: &[InputTable]) -> Vec<Vec<Vec<NodeId>>> {
    let keys =
        |table: &InputTable| (0..table.columns.len()).map(|column| folded(table.header(column))).collect::<Vec<_>>();
    let words = tables.iter().flat_map(|table| keys(table).into_iter().chain([folded(&table.name)]));
    let (words, mut mentioned) = (words.collect::<Vec<_>>().join(" "), HashMap::new());
    outline.explore(SEARCHED_NODES, |key| *mentioned.entry(key).or_insert_with(|| words.contains(key)));

    let mut values: HashMap<&str, Vec<NodeId>> = HashMap::new();
    for id in outline.ids().filter(|&id| outline[id].takes_text()) {
        values.entry(outline[id].key).or_default().push(id);
    }
    let named = |name: &str| values.get(name).into_iter().flatten().copied();
    let of_column = |key: &String, noun: &str| {
        let mut found: Vec<NodeId> = named(&format!("{noun}{key}")).collect();
        for (start, _) in key.char_indices() {
            let lead = &key[..start];
            let places = named(&key[start..]).filter(|&id| lead == noun || spells_ancestors(outline, id, lead));
            // Where an order has an id, `order_id` is not that of a line in it.
            let names_parent =
                |&id: &NodeId| outline[id].parent.is_some_and(|parent| lead.ends_with(outline[parent].key));
            let (direct, remote): (Vec<_>, Vec<_>) = places.partition(names_parent);
            found.extend(if direct.is_empty() { remote } else { direct });
        }
        found.sort_unstable();
        found.dedup();
        found
    };
    tables.iter().map(|table| keys(table).iter().map(|key| of_column(key, &table.noun())).collect()).collect()
}

fn spells_ancestors(outline: &Outline<'_>, id: NodeId, lead: &str) -> bool {
    let mut rests = vec![lead];
    for outer in outline.ancestors_or_self(id).skip(1) {
        let shorter: Vec<&str> = rests.iter().filter_map(|rest| rest.strip_suffix(outline[outer].key)).collect();
        rests.extend(shorter);
        rests.sort_unstable();
        rests.dedup();
    }
    rests.contains(&"")
}

/// The nearest repeating group around a node, or else the root.
pub(super) fn group_of(outline: &Outline<'_>, id: NodeId) -> NodeId {
    outline.ancestors_or_self(id).find(|&outer| outline[outer].is_repeating_group()).unwrap_or(ROOT)
}

/// The elements that the table's rows could become, each with its score, the best first.
fn ranked_elements(outline: &Outline<'_>, table: &InputTable, fits: &[Vec<NodeId>]) -> Vec<(NodeId, isize)> {
    let noun = table.noun();
    let is_loop = |id: NodeId| id == ROOT || outline[id].occurs.repeats();
    let has_table_name = |id: NodeId| {
        outline[id].key.starts_with(&noun[..noun.floor_char_boundary(1)]) && singular(outline[id].key) == noun
    };
    let same_name = outline.ids().filter(|&id| id != ROOT && outline[id].is_repeating_group() && has_table_name(id));
    let mut scores: HashMap<NodeId, isize> = same_name.map(|id| (id, 0)).collect();
    for places in fits {
        let mut best: HashMap<NodeId, isize> = HashMap::new();
        for &place in places {
            let (nearest, group) = (outline.ancestors_or_self(place).find(|&id| is_loop(id)), group_of(outline, place));
            for (element, loss) in nearest.map(|nearest| (nearest, 0)).into_iter().chain([(group, ONLY_AS_LIST)]) {
                let steps = (outline[place].optional_depth - outline[element].optional_depth).min(5) as isize;
                let score = best.entry(element).or_default();
                *score = (COLUMN_FITS - loss - OPTIONAL_STEP_INSIDE * steps).max(*score);
            }
        }
        for (element, score) in best {
            *scores.entry(element).or_default() += score;
        }
    }
    let total = |(element, score): (NodeId, isize)| {
        let similar = if outline[element].key.ends_with(&noun) { SIMILAR_NAME } else { 0 };
        let name = if has_table_name(element) { SAME_NAME } else { similar };
        (element, score + name - OPTIONAL_STEP_OUTSIDE * outline[element].optional_depth as isize)
    };
    let mut ranked: Vec<(NodeId, isize)> = scores.into_iter().map(total).collect();
    ranked.sort_by_key(|&(element, score)| (Reverse(score), element == ROOT, element));
    ranked
}
