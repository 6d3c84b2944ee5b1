//! For an XSD alone: picks what the template holds, and lays out empty tables for its values.
//!
//! A small schema is written whole. For a large one, the template has what is required, and enough more to make a
//! record.

use hashbrown::{HashMap, HashSet};

use super::draft::each;
use super::from_schema::Bindings;
use super::new_tables::NewTables;
use super::outline::{NodeId, Outline, ROOT};
use super::plan::Plan;
use crate::error::Error;
use crate::model::wording::listed;

const SEARCHED_NODES: usize = 5000;
/// Up to this many nodes, a schema is small. Its optional parts are written while the tables stay this few and narrow.
const SMALL_SCHEMA: usize = 300;
const MAX_TABLES: usize = 6;
const MAX_VALUES: usize = 80;

pub(super) fn bind(outline: &mut Outline<'_>, plan: &mut Plan) -> Result<Bindings, Error> {
    choose(outline)?;
    let outline = &*outline;
    let is_root_row =
        outline.is_one_record() || !outline.ids().any(|id| outline[id].is_written && outline[id].occurs.repeats());
    let (mut tables, mut bindings) = (NewTables::default(), Bindings::default());
    let mut table_of: HashMap<NodeId, usize> = HashMap::new();
    let mut waiting = vec![ROOT];
    while let Some(id) = waiting.pop() {
        let node = &outline[id];
        let mut around = outline.ancestors_or_self(id).find_map(|outer| Some((outer, *table_of.get(&outer)?)));
        // Inside a row, one cell is enough for a value that may repeat.
        let is_list = node.occurs.repeats() && (around.is_none() || node.occurs.min > 1);
        if node.is_repeating_group() && !outline[id].is_value() || is_list || id == ROOT && is_root_row {
            let table = tables.add(node.name.local().as_str(), around.map(|(_, table)| table), Vec::new(), plan);
            bindings.loops.insert(id, vec![each(tables.name(table))]);
            table_of.insert(id, table);
            around = Some((id, table));
        }
        if let Some((row, table)) = around
            && outline[id].is_value()
        {
            bindings.values.insert(id, tables.add_column(table, &outline.steps(row, id), Vec::new()));
        }
        waiting.extend(outline.members(id).rev().filter(|&member| outline[member].is_written));
    }
    tables.finish(plan);
    let files = listed(plan.sources.iter().map(|source| format!("{}.csv", source.name)));
    plan.notes.push(format!("to do: put rows into {files}, or run init again with your own tables in --from"));
    if plan.sources.iter().any(|source| !source.keys.is_empty()) {
        plan.notes.push("a column that ends in _key ties rows to their parent's row; any text will do".to_owned());
    }
    Ok(bindings)
}

fn choose(outline: &mut Outline<'_>) -> Result<(), Error> {
    outline.explore(SEARCHED_NODES, |_| true);
    let values: Vec<NodeId> = outline.ids().filter(|&id| outline[id].is_value()).collect();
    let within = |outline: &Outline<'_>, level: usize| -> Vec<NodeId> {
        values.iter().copied().filter(|&id| outline[id].optional_depth <= level).collect()
    };
    let is_readable = |values: &Vec<NodeId>| {
        let around = values.iter().flat_map(|&id| outline.ancestors_or_self(id));
        let loops: HashSet<NodeId> = around.filter(|&id| outline[id].is_repeating_group()).collect();
        values.len() <= MAX_VALUES && loops.len() <= MAX_TABLES
    };
    let deepest = values.iter().map(|&id| outline[id].optional_depth).max().unwrap_or(0);
    let mut wanted = if outline.ids().len() <= SMALL_SCHEMA {
        (0..=deepest).map(|level| within(outline, level)).take_while(is_readable).last().unwrap_or_default()
    } else {
        Vec::new()
    };

    let in_loop = |id: &NodeId| outline.ancestors_or_self(*id).any(|outer| outline[outer].occurs.repeats());
    if !outline.is_one_record() && !wanted.iter().any(in_loop) {
        let nearest = |ids: &mut dyn Iterator<Item = NodeId>| ids.map(|id| outline[id].optional_depth).min();
        match nearest(&mut values.iter().copied().filter(in_loop)) {
            Some(level) => wanted.extend(within(outline, level).into_iter().filter(in_loop)),
            None => wanted.extend(within(outline, nearest(&mut values.iter().copied()).unwrap_or(0))),
        }
    }
    for id in wanted {
        outline.include(id);
    }
    outline.complete()
}
