//! Expressions over rows, with orders and their lines as the host.

use super::*;
use crate::model::message::Message;
use crate::model::{CellId, Origin, Place, RowId, SourceId};

const NAMES: [&str; 2] = ["orders", "lines"];
/// By source; the first column of a line is its order's row.
const COLUMNS: [[&str; 2]; 2] = [["id", "total"], ["order", "qty"]];
const CELLS: [&[[&str; 2]]; 2] = [&[["A", "5.50"], ["B", ""], ["C", "5.50"]], &[["0", "1"], ["0", "2"], ["2", "4"]]];

/// Its enclosing loop is at order B.
#[derive(Default)]
struct Tables {
    asked: Vec<String>,
}

impl Scope for Tables {
    fn variable(&mut self, name: &str) -> Result<Variable, String> {
        let source = NAMES.iter().position(|known| *known == name).ok_or("no such source")?;
        Ok(Variable { slot: source as u32, rows: Some(SourceId(source as u8)) })
    }

    fn column(&mut self, name: &str, focus: &[SourceId], how: ColumnUse) -> Result<Column, Message> {
        let uses = [(how.step, ":step"), (how.many, ":many")];
        self.asked.push(uses.iter().filter(|(is, _)| *is).fold(name.to_owned(), |asked, (_, how)| asked + how));
        let slot = COLUMNS.as_flattened().iter().position(|known| *known == name).ok_or("no such column")?;
        Ok(Column { slot: slot as u32, focus: focus.iter().rposition(|source| source.index() == slot / 2) })
    }
}

fn cell(slot: u32, row: Option<RowId>) -> CellId {
    CellId { row: row.unwrap_or(RowId { source: SourceId(0), row: 1 }), column: slot as u16 % 2 }
}

impl ValueTypes for Tables {}

impl<'a> Host<'a> for Tables {
    fn variable(&self, slot: u32, focus: Option<RowId>, out: &mut Vec<Item<'a>>) {
        out.extend(
            self.rows(slot, focus).into_iter().map(|row| Item::Row(RowId { source: SourceId(slot as u8), row })),
        );
    }

    fn rows(&self, slot: u32, focus: Option<RowId>) -> smallvec::SmallVec<[u32; 8]> {
        let order = focus.filter(|row| slot == 1 && row.source.0 == 0).map(|order| order.row.to_string());
        let rows =
            CELLS[slot as usize].iter().zip(0..).filter(|(cells, _)| order.as_ref().is_none_or(|own| cells[0] == own));
        rows.map(|(_, row)| row).collect()
    }

    fn cell(&self, slot: u32, row: Option<RowId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError> {
        let CellId { row: at, column } = cell(slot, row);
        let text = CELLS[at.source.index()][at.row as usize][usize::from(column)];
        out.extend((!text.is_empty()).then(|| Item::cell(text, self.blank_origin(slot, row))));
        Ok(())
    }

    fn blank_origin(&self, slot: u32, row: Option<RowId>) -> Origin {
        Place::Cell(cell(slot, row)).into()
    }

    fn is_joined(&self, slot: u32, focus: SourceId) -> bool {
        slot == 1 && focus.0 == 0
    }

    fn row_cache(&self, _: u32) -> Option<(&RowCache, RowsVersion)> {
        None
    }
}

fn compile(text: &str, tables: &mut Tables) -> Result<Expression, String> {
    let mut context = StaticContext::new(Dialect::Gate).with_scope(tables).with_context_row(Some(SourceId(0)));
    Expression::compile(text, &mut context).map_err(|error| error.message.into_text())
}

fn evaluate(expression: &Expression) -> Result<String, EvalError> {
    let (tree, tables) = (Tree::default(), Tables::default());
    shown(expression, &Env::new(&tree, now()).with_host(&tables), &Focus::on(Item::Row(cell(0, None).row)))
}

#[test]
fn names_are_columns_of_the_rows_in_focus() {
    check(
        |text| evaluate(&compile(text, &mut Tables::default())?).map_err(|error| error.to_string()),
        &[
            ("id, ./id", "B B"),
            ("count($orders), sum($orders/total)", "3 11.00"),
            ("$orders/total", "5.50 5.50"),
            ("$orders[total > 5]/id", "A C"),
            ("reverse($orders)/id", "C B A"),
            ("$orders/sum($lines/(qty * total))", "16.50 0 22.00"),
            ("$orders[$lines[qty = 4]]/id", "C"),
            ("for $o in $orders return $o/id[. != 'A']", "B C"),
            ("(total, 0)[1]", "0"),
            ("($orders[3] | $orders[1] | $orders[3])/id", "A C"),
            ("(if (id) then head($orders) else ())/id", "A"),
            ("($orders except .)/id", "A C"),
            ("$orders[1]", "error: name one of its columns"),
            ("total/id", "error: write div"),
            ("@id", "error: only rows are here"),
            ("x:id", "error: no column's name"),
            ("nope", "error: no such column"),
        ],
    );
}

#[test]
fn arithmetic_on_a_blank_names_the_cell() {
    let Err(EvalError::Failure(failure)) = evaluate(&compile("$orders/(2 * total)", &mut Tables::default()).unwrap())
    else {
        panic!("a blank was multiplied");
    };
    assert!(failure.message.text().starts_with("total is blank"), "{failure:?}");
    assert_eq!(failure.origin.place(), Place::Cell(cell(1, None)));
}

#[test]
fn the_scope_hears_how_a_column_is_used() {
    let asked = |text: &str| {
        let mut tables = Tables::default();
        compile(text, &mut tables).map(|_| tables.asked.join(" "))
    };
    check(
        asked,
        &[
            ("sum(total)", "total:many"),
            ("count(id[. = 'A'])", "id"),
            ("sum($orders[id]/total)", "id total:step"),
            ("total > -1 and id = 'A'", "total id"),
            ("round(total, id)", "total id"),
            ("id + xs:dayTimeDuration('P1D')", "id"),
        ],
    );
}

#[test]
fn an_expression_says_what_it_gives() {
    let facts = |text| {
        let expression = compile(text, &mut Tables::default()).unwrap();
        (expression.rows().map(SourceId::index), expression.as_column(), expression.uses_position())
    };
    assert_eq!(facts("$lines[position() < 3]"), (Some(1), None, false));
    assert_eq!(facts("total"), (None, Some(1), false));
    assert_eq!(facts("($orders, $lines, last())"), (None, None, true));
}
