//! Reads the `--map` flags, and writes new ones for the user to paste.

use std::path::Path;

use super::ColumnId;
use crate::error::Error;
use crate::model::wording::{did_you_mean, listed, nearest, quoted};
use crate::scaffold::init::outline::{NodeId, Outline};
use crate::scaffold::init::paths::{PathEnd, Paths, Step, below};
use crate::scaffold::names::folded;
use crate::scaffold::tables::InputTable;

/// An error lists this many places.
const LISTED_PLACES: usize = 12;
/// For an end that is not in the schema, this many places with its last step are compared with the rest of it.
const COMPARED_PLACES: usize = 200;

/// One `--map`.
pub(super) struct Flag<'a> {
    typed: &'a str,
    pub table: usize,
    pub column: Option<usize>,
    /// `None` leaves the column out.
    pub end: Option<PathEnd>,
}

impl<'a> Flag<'a> {
    pub(super) fn parse(typed: &'a str, tables: &[InputTable]) -> Result<Self, Error> {
        let refuse = |reason: &str| Error::Usage(format!("--map {}: {reason}", quoted(typed)));
        let misspelled = || refuse("write it as TABLE=PATH or TABLE/COLUMN=PATH, with a path such as Order/@id");
        let (source, path) = typed.rsplit_once('=').ok_or_else(misspelled)?;
        // The name of a file and the header of a column may each have a `/` of their own.
        let cuts = source.match_indices('/').map(|(at, _)| (&source[..at], Some(&source[at + 1..])));
        let mut cuts = [(source, None)].into_iter().chain(cuts);
        let Some((table, column)) = cuts.find_map(|(table, column)| Some((table_named(table, tables)?, column))) else {
            let (name, names) = (source.split('/').next().unwrap_or(source), tables.iter().map(|table| &table.name));
            return Err(refuse(&format!("there is no table {}; the tables are {}", quoted(name), listed(names))));
        };
        let column_named = |name: &str| {
            column_named(name, &tables[table]).ok_or_else(|| {
                let names: Vec<&str> = tables[table].columns.iter().map(|column| &*column.name).collect();
                let advice = match did_you_mean(name, names.iter().copied()) {
                    near if near.is_empty() => format!("; its columns are {}", names.join(", ")),
                    near => near,
                };
                refuse(&format!("{} has no column {}{advice}", tables[table].file(), quoted(name)))
            })
        };
        let column = column.map(column_named).transpose()?;
        let end = match path.trim() {
            "" if column.is_some() => None,
            path => Some(PathEnd::parse(path).ok_or_else(misspelled)?),
        };
        Ok(Self { typed, table, column, end })
    }

    pub(super) fn column_id(&self) -> Option<ColumnId> {
        self.column.map(|column| ColumnId { table: self.table, column })
    }

    pub(super) fn refused(&self, reason: &str) -> Error {
        Error::Usage(format!("--map {}: {reason}", quoted(self.typed)))
    }

    /// The one node that the path names. Where several end so, a path that starts right in `row` names that one.
    pub(super) fn resolve<'s>(
        &self,
        end: &PathEnd,
        row: Option<NodeId>,
        outline: &mut Outline<'s>,
        paths: &Paths<'s>,
    ) -> Result<NodeId, Error> {
        let mut found = paths.find(outline, end, LISTED_PLACES + 1);
        if let (Some(row), 2.., false) = (row, found.len(), end.is_whole)
            && let [own] = below(outline, row, &end.steps)[..]
        {
            found = vec![own];
        }
        let (reason, places) = match found[..] {
            [] => match similar(end, outline, paths) {
                places if places.is_empty() => return Err(self.refused(&format!("no path in the XSD ends in {end}"))),
                places => (format!("no path in the XSD ends in {end}; the most similar are"), places),
            },
            [only] if self.column.is_none() && outline[only].usage.is_none() => {
                return Err(self.refused("rows cannot become an attribute; for a column, write TABLE/COLUMN=PATH"));
            }
            [only] if self.column.is_some() && !outline[only].takes_text() => {
                let reason = format!("{} holds no text", outline.path(only));
                match values_in(only, outline) {
                    values if values.is_empty() => return Err(self.refused(&reason)),
                    values => (reason + "; name a value in it", values),
                }
            }
            [only] => return Ok(only),
            _ => (format!("several paths in the XSD end in {end}; name one of them"), found),
        };
        let ends: Vec<_> = places.iter().take(LISTED_PLACES).map(|&id| paths.end_of(outline, id).to_string()).collect();
        let more = if places.len() > LISTED_PLACES { ", and more" } else { "" };
        Err(self.refused(&format!("{reason}: {}{more}", ends.join(", "))))
    }
}

/// `--map SOURCE=END` as a shell takes it. The names of tables, columns and elements need no quotes, but `[2]` does.
pub(super) fn flag_text(source: &str, end: &PathEnd) -> String {
    let quote = if end.steps.iter().any(|step| step.position.is_some()) { "'" } else { "" };
    format!("--map {quote}{source}={end}{quote}")
}

/// A table goes by its name in the flow, or by that of its file.
fn table_named(name: &str, tables: &[InputTable]) -> Option<usize> {
    let is_file = |table: &InputTable| !name.is_empty() && table.table.file().ends_with(Path::new(name));
    let is_alike = |table: &InputTable| !name.contains('/') && folded(&table.name) == folded(name);
    let tests: [&dyn Fn(&InputTable) -> bool; 3] = [&|table| table.name == name, &is_file, &is_alike];
    tests.iter().find_map(|test| only((0..tables.len()).filter(|&at| test(&tables[at]))))
}

fn column_named(name: &str, table: &InputTable) -> Option<usize> {
    let tests: [&dyn Fn(usize) -> bool; 3] =
        [&|at| table.columns[at].name == name, &|at| table.header(at) == name.trim(), &|at| {
            folded(table.header(at)) == folded(name)
        }];
    tests.iter().find_map(|test| only((0..table.columns.len()).filter(|&at| test(at))))
}

fn only(mut positions: impl Iterator<Item = usize>) -> Option<usize> {
    let first = positions.next()?;
    positions.next().is_none().then_some(first)
}

/// The places whose name is, or is nearly, the last step. Those that have most of the other steps come first.
fn similar<'s>(end: &PathEnd, outline: &mut Outline<'s>, paths: &Paths<'s>) -> Vec<NodeId> {
    let mut names: Vec<&str> = paths.declared().map(|member| member.name.local().as_str()).collect();
    names.sort_unstable();
    let Some((last, others)) = end.steps.split_last() else { return Vec::new() };
    let Some(name) = nearest(&last.name, names) else { return Vec::new() };
    let mut places = Vec::new();
    for is_attribute in [false, true] {
        let steps = vec![Step { name: name.to_owned(), is_attribute, position: None }];
        places.extend(paths.find(outline, &PathEnd { is_whole: false, steps }, COMPARED_PLACES));
    }
    let shared = |id: NodeId| {
        let has =
            |step: &&Step| outline.ancestors_or_self(id).any(|own| outline[own].key.contains(&folded(&step.name)));
        others.iter().filter(has).count()
    };
    let most = places.iter().map(|&id| shared(id)).max().unwrap_or(0);
    places.retain(|&id| shared(id) == most);
    places
}

/// The nearest values inside an element.
fn values_in(element: NodeId, outline: &mut Outline<'_>) -> Vec<NodeId> {
    let (mut inside, mut next) = (vec![element], 0);
    while next < inside.len().min(COMPARED_PLACES) {
        let id = inside[next];
        if !outline[id].takes_text() {
            outline.unfold(id);
            inside.extend(outline.members(id));
        }
        next += 1;
    }
    inside.retain(|&id| outline[id].takes_text());
    inside
}
