//! The shapes of the XML that tables make.

use super::shape::{Member, MemberKind, Role, ShapeId, Shapes};
use crate::input::table::is_blank;
use crate::model::{Name, Symbol};
use crate::scaffold::nesting::{Nesting, Rows};
use crate::scaffold::relations::{self, Join};
use crate::scaffold::tables::InputTable;

pub(super) fn shapes_of(tables: &[InputTable], notes: &mut Vec<String>) -> Shapes {
    let joins = relations::find(tables, |_, _| true);
    let explain = |(table, join): (&InputTable, &Option<Join>)| {
        join.as_ref().map(|join| join.explained(table, &tables[join.owner]))
    };
    notes.extend(tables.iter().zip(&joins).filter_map(explain));
    let nesting = Nesting::of(tables, &joins);
    let mut shapes = Shapes::default();
    let root = shapes.add(Name::new("", "", &nesting.root), Role::Global, Symbol::EMPTY);
    shapes.list[root].count = 1;
    for rows in &nesting.rows {
        let is_required = nesting.rows.len() == 1 && tables[rows.table].table.len() > 0;
        add_rows(&mut shapes, root, rows, is_required, tables);
    }
    shapes
}

fn add_rows(shapes: &mut Shapes, parent: ShapeId, rows: &Rows, is_required: bool, tables: &[InputTable]) {
    let row = add_child(shapes, parent, &rows.name, is_required, true);
    for cell in &rows.cells {
        let values = || tables[cell.table].cells(cell.column);
        let is_required = cell.table == rows.table && values().next().is_some() && !values().any(is_blank);
        let id = add_child(shapes, row, &cell.name, is_required, false);
        for value in values().filter(|value| !is_blank(value)) {
            shapes.list[id].value.take(value);
        }
    }
    for inner in &rows.inner {
        add_rows(shapes, row, inner, false, tables);
    }
}

/// Each shape counts as seen once, and a required member as seen with it.
fn add_child(shapes: &mut Shapes, parent: ShapeId, name: &str, is_required: bool, repeats: bool) -> ShapeId {
    let role = Role::Local { parent: shapes.list[parent].name.local() };
    let id = shapes.add(Name::new("", "", name), role, Symbol::EMPTY);
    shapes.list[id].count = 1;
    let member = Member { kind: MemberKind::Element(id), parents: u64::from(is_required), repeats };
    shapes.list[parent].members.push(member);
    id
}
