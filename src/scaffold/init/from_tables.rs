//! A template for tables alone, with an element for each row and each cell.

use super::draft::{Draft, Item, each, placeholder};
use super::plan::Plan;
use crate::scaffold::nesting::{Cell, Nesting, Rows};
use crate::scaffold::relations;
use crate::scaffold::tables::InputTable;

pub(super) fn plan(tables: &[InputTable], plan: &mut Plan) {
    let joins = relations::find(tables, |_, _| true);
    for (table, join) in joins.iter().enumerate() {
        plan.add_given(tables, table, join.as_ref());
    }
    let nesting = Nesting::of(tables, &joins);
    if nesting.rows.len() > 1 {
        let files: Vec<String> = nesting.rows.iter().map(|rows| tables[rows.table].file().to_string()).collect();
        plan.notes.push(format!("{} share no key, so their rows stand side by side", files.join(" and ")));
    }
    plan.root = Draft::named(nesting.root);
    plan.root.content.extend(nesting.rows.iter().map(|rows| row(rows, tables)));
}

fn row(rows: &Rows, tables: &[InputTable]) -> Item {
    let cell = |cell: &Cell| {
        let text = placeholder(&tables[cell.table].expression(cell.column, cell.table != rows.table));
        Item::Element(Draft { content: vec![Item::Text(text)], ..Draft::named(&cell.name) })
    };
    let content = rows.cells.iter().map(cell).chain(rows.inner.iter().map(|inner| row(inner, tables))).collect();
    Item::Element(Draft { directives: vec![each(&tables[rows.table].name)], content, ..Draft::named(&rows.name) })
}
