//! The CSV files that `init` writes itself: empty ones to fill in, or ones that hold a sample's data.

use super::plan::{Plan, Source, scalar};
use crate::input::table::is_blank;
use crate::scaffold::names::Namer;

#[derive(Default)]
pub(super) struct NewTables<'a>(Vec<NewTable<'a>>);

struct NewTable<'a> {
    name: String,
    /// The column that numbers the rows, here and in the tables of their children.
    key: String,
    parent: Option<usize>,
    /// For each row, the index of its row in the parent table.
    parent_rows: Vec<usize>,
    headers: Namer,
    /// Each header, with the rows that have a cell, in order.
    columns: Vec<(String, Vec<(usize, &'a str)>)>,
}

impl<'a> NewTables<'a> {
    pub(super) fn add(
        &mut self,
        element: &str,
        parent: Option<usize>,
        parent_rows: Vec<usize>,
        plan: &mut Plan,
    ) -> usize {
        let is_taken = self.0.iter().any(|table| table.name.eq_ignore_ascii_case(element));
        let name = match parent {
            Some(parent) if is_taken => plan.variables.identifier(&format!("{}_{element}", self.0[parent].name)),
            _ => plan.variables.identifier(element),
        };
        let mut headers = Namer::without(parent.map(|parent| self.0[parent].key.as_str()));
        let key = headers.name(&format!("{name}_key"));
        self.0.push(NewTable { name, key, parent, parent_rows, headers, columns: Vec::new() });
        self.0.len() - 1
    }

    pub(super) fn name(&self, table: usize) -> &str {
        &self.0[table].name
    }

    /// Adds a column for the value at `path` below the table's element, and returns its name.
    pub(super) fn add_column(&mut self, table: usize, path: &[&str], cells: Vec<(usize, &'a str)>) -> String {
        let table = &mut self.0[table];
        let header = table.headers.identifier(&if path.is_empty() { table.name.clone() } else { path.join("_") });
        table.columns.push((header.clone(), cells));
        header
    }

    /// Makes each table a file and a source of the plan.
    pub(super) fn finish(self, plan: &mut Plan) {
        for (id, table) in self.0.iter().enumerate() {
            let parent = table.parent.map(|parent| &self.0[parent]);
            let has_children = self.0.iter().any(|other| other.parent == Some(id));
            let mut keys = Vec::new();
            if let Some(parent) = parent {
                keys.extend([("parent", scalar(&parent.name)), ("key", scalar(&parent.key))]);
            }
            let text = table.text(parent, has_children);
            // Such cells could be taken for a sign of another delimiter.
            if text.contains([';', '\t', '|']) {
                keys.push(("delimiter", scalar(",")));
            }
            plan.files.push((format!("{}.csv", table.name).into(), text));
            plan.sources.push(Source { name: table.name.clone(), given: None, keys });
        }
    }
}

impl NewTable<'_> {
    fn text(&self, parent: Option<&Self>, has_children: bool) -> String {
        let mut rows = vec![vec![""; self.columns.len()]; self.parent_rows.len()];
        for (column, (_, cells)) in self.columns.iter().enumerate() {
            for &(row, cell) in cells.iter() {
                rows[row][column] = cell;
            }
        }
        // A row of blanks would be skipped.
        let has_blank_row = self.columns.is_empty() || rows.iter().any(|row| row.iter().all(|cell| is_blank(cell)));
        let is_numbered = has_children || parent.is_none() && has_blank_row;
        let keys = is_numbered.then_some(&self.key).into_iter().chain(parent.map(|parent| &parent.key));
        let mut text = line(keys.chain(self.columns.iter().map(|(header, _)| header)).map(String::as_str));
        for ((row, cells), parent_row) in (1..).zip(&rows).zip(&self.parent_rows) {
            let numbers = is_numbered.then_some(row).into_iter().chain(parent.map(|_| parent_row + 1));
            let numbers: Vec<String> = numbers.map(|number| number.to_string()).collect();
            text += &line(numbers.iter().map(String::as_str).chain(cells.iter().copied()));
        }
        text
    }
}

fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let quoted = |cell: &str| match cell.contains([',', '"', '\r', '\n']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.to_owned(),
    };
    cells.map(quoted).collect::<Vec<_>>().join(",") + "\n"
}
