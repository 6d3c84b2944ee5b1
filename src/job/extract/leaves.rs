//! Derives the columns of a table that names no fields: every attribute and leaf that any of its rows has.
//!
//! A column is named by its path from the row's element. What repeats gets numbered columns, and if those would be too
//! many, its values share a cell. No value is left out. An element that has text of its own in any row gives all of
//! its text in every row.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::packed::{Entry, Row};
use crate::input::json::NO_VALUE;
use crate::input::xml::start_of;
use crate::model::{Marks, Name, NodeId, NodeKind, Step, Tree, Visit, XSI_NAMESPACE};
use crate::xpath::Provenance;

const MOST_NUMBERED_COLUMNS: usize = 1000;

/// None for an element that is nil.
#[inline]
pub(super) fn value_of(tree: &Tree, node: NodeId) -> Option<&str> {
    let says_nil = |attribute| {
        let name = tree.name(attribute);
        name.local().as_str() == "nil"
            && name.namespace().as_str() == XSI_NAMESPACE
            && matches!(tree.text(attribute).trim_ascii(), "true" | "1")
    };
    let text = tree.text(node);
    (!text.trim_ascii().is_empty() || !tree.attributes(node).any(says_nil)).then_some(text)
}

/// Whether the node is a JSON object or list with values in it. Its text would be those values run together.
#[inline]
pub(super) fn is_json_structure(tree: &Tree, node: NodeId) -> bool {
    tree.marks(node).has(Marks::JSON) && tree.child_elements(node).next().is_some()
}

/// Packs an entry for `record`, and for each element and attribute in it. The row's text must be that of `record`.
pub(super) fn pack(tree: &Tree, record: NodeId, links: &[Entry<'_>], out: &mut Vec<u8>) {
    // For each open element, whether `xml:space="preserve"` holds.
    let mut preserves: SmallVec<[bool; 32]> = SmallVec::new();
    tree.walk(record, |step| {
        let depth = preserves.len() as u16;
        match step {
            Step::Leave(_) => _ = preserves.pop(),
            Step::Enter(node) if tree.kind(node) == NodeKind::Element => {
                let is_preserved = match preserves.last() {
                    Some(&outer) => tree.says_preserve(node).unwrap_or(outer),
                    None => tree.preserves_space(node),
                };
                let value = if is_json_structure(tree, node) { None } else { value_of(tree, node) };
                let mut entry = Entry::new(tree, node, depth, value);
                entry.has_text = if is_preserved { tree.has_own_text(node) } else { tree.has_words(node) };
                entry.pack_in_row_text(tree.text_offset(record, node), out);
                preserves.push(is_preserved);
                if node == record {
                    for link in links {
                        link.pack(out);
                    }
                }
            }
            Step::Enter(node) if tree.kind(node) == NodeKind::Attribute => {
                // A JSON key below the row is in the name of its column already.
                if is_data(tree.name(node)) && (depth == 1 || !tree.marks(node).has(Marks::JSON)) {
                    Entry::new(tree, node, depth, Some(tree.text(node))).pack(out);
                }
            }
            Step::Enter(node) if tree.kind(node) == NodeKind::Instruction && tree.name(node) == *NO_VALUE => {
                Entry::named(Name::of_data("", "", tree.text(node)), depth, start_of(tree, record), None).pack(out);
            }
            Step::Enter(_) => {}
        }
        Visit::Inside
    });
}

/// `xsi:nil` shows as null, and a schema's location says nothing about a row.
fn is_data(attribute: Name) -> bool {
    attribute.namespace().as_str() != XSI_NAMESPACE || attribute.local().as_str() == "type"
}

/// The paths that rows have. The first is that of the row's element itself.
#[derive(Default)]
pub(in crate::job) struct Leaves {
    paths: Vec<LeafPath>,
    /// By parent, name and whether it is an attribute. Names that differ only in their prefix share a path.
    positions: HashMap<(usize, u32, bool), usize>,
}

struct LeafPath {
    name: Name,
    is_attribute: bool,
    children: Vec<usize>,
    has_text: bool,
    /// The most occurrences in one parent.
    most: usize,
    /// Its first column among those of its parent.
    start: usize,
    /// How many columns one occurrence takes.
    width: usize,
}

impl LeafPath {
    fn new(entry: &Entry<'_>) -> Self {
        let name = entry.name();
        let is_attribute = entry.is_attribute;
        Self { name, is_attribute, children: Vec::new(), has_text: false, most: 1, start: 0, width: 0 }
    }

    fn has_column(&self) -> bool {
        self.has_text || self.children.is_empty()
    }
}

/// An open element of a row.
#[derive(Default)]
struct Level {
    path: usize,
    first_column: usize,
    last_child: Option<usize>,
    /// How often each child has occurred.
    counts: HashMap<usize, usize>,
}

impl Level {
    fn count(&mut self, child: usize) -> usize {
        self.last_child = Some(child);
        let count = self.counts.entry(child).or_default();
        *count += 1;
        *count
    }
}

/// The open elements of a row. Their maps are reused.
#[derive(Default)]
pub(in crate::job) struct Levels(Vec<Level>);

impl Levels {
    fn enter(&mut self, depth: usize, path: usize, first_column: usize) {
        if self.0.len() == depth {
            self.0.push(Level::default());
        }
        let level = &mut self.0[depth];
        (level.path, level.first_column, level.last_child) = (path, first_column, None);
        level.counts.clear();
    }
}

impl Leaves {
    pub(in crate::job) fn add<'a>(&mut self, rows: impl IntoIterator<Item = Row<'a>>) {
        let mut levels = Levels::default();
        for entry in rows.into_iter().flat_map(Row::entries) {
            let depth = usize::from(entry.depth);
            let path = match depth.checked_sub(1) {
                None => {
                    if self.paths.is_empty() {
                        self.paths.push(LeafPath::new(&entry));
                    }
                    0
                }
                Some(above) => {
                    let path = self.child(&levels.0[above], &entry);
                    self.paths[path].most = self.paths[path].most.max(levels.0[above].count(path));
                    path
                }
            };
            self.paths[path].has_text |= entry.has_text;
            levels.enter(depth, path, 0);
        }
    }

    /// Finds or adds the path of a child. A new path goes after the sibling that it follows here, which keeps optional
    /// elements in their order.
    fn child(&mut self, parent: &Level, entry: &Entry<'_>) -> usize {
        let Self { paths, positions } = self;
        *positions.entry((parent.path, entry.name_index(), entry.is_attribute)).or_insert_with(|| {
            let new = LeafPath::new(entry);
            let siblings = &paths[parent.path].children;
            let is_same =
                |&&other: &&usize| paths[other].name.is(new.name) && paths[other].is_attribute == new.is_attribute;
            if let Some(&same) = siblings.iter().find(is_same) {
                return same;
            }
            let after = siblings.iter().rposition(|&sibling| Some(sibling) == parent.last_child);
            let path = paths.len();
            paths.push(new);
            paths[parent.path].children.insert(after.map_or(0, |after| after + 1), path);
            path
        })
    }

    pub(in crate::job) fn into_columns(mut self) -> Columns {
        let is_attribute: Vec<bool> = self.paths.iter().map(|path| path.is_attribute).collect();
        for path in &mut self.paths {
            path.children.sort_by_key(|&child| !is_attribute[child]);
        }
        let has_shared_cells = self.measure() > MOST_NUMBERED_COLUMNS && self.paths.iter().any(|path| path.most > 1);
        if has_shared_cells {
            for path in &mut self.paths {
                path.most = 1;
            }
            self.measure();
        }
        Columns { header: self.header(), has_shared_cells, leaves: Some(self) }
    }

    /// Gives each path its columns, and returns how many there are in all.
    fn measure(&mut self) -> usize {
        // A path comes after its parent.
        for path in (0..self.paths.len()).rev() {
            let mut width = usize::from(self.paths[path].has_column());
            for child in self.paths[path].children.clone() {
                let child = &mut self.paths[child];
                child.start = width;
                width = width.saturating_add(child.width.saturating_mul(child.most));
            }
            self.paths[path].width = width;
        }
        self.paths.first().map_or(0, |top| top.width)
    }

    fn header(&self) -> Vec<String> {
        let mut header = Vec::new();
        let mut taken = HashSet::new();
        let mut waiting: Vec<(&LeafPath, String)> =
            self.paths.first().map(|top| (top, String::new())).into_iter().collect();
        while let Some((path, name)) = waiting.pop() {
            if path.has_column() {
                let plain = if name.is_empty() { path.name.local().to_string() } else { name.clone() };
                let mut choices = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}_{number}")));
                header.extend(choices.find(|choice| taken.insert(choice.clone())));
            }
            let above = if name.is_empty() { name } else { name + "/" };
            for (child, step) in self.steps(path, above.is_empty()).into_iter().rev() {
                let numbered = |number| if child.most > 1 { format!("[{number}]") } else { String::new() };
                waiting
                    .extend((1..=child.most).rev().map(|number| (child, format!("{above}{step}{}", numbered(number)))));
            }
        }
        header
    }

    /// Returns each child with its name. A prefix, or the `@` of the row's own attribute, is shown only to tell two
    /// apart.
    fn steps(&self, parent: &LeafPath, is_top: bool) -> Vec<(&LeafPath, String)> {
        let children = || parent.children.iter().map(|&child| &self.paths[child]);
        let mut uses: HashMap<_, usize> = HashMap::new();
        for child in children() {
            *uses.entry(child.name.local()).or_default() += 1;
        }
        let step = |child: &LeafPath| {
            let is_shared = uses[&child.name.local()] > 1;
            let is_foreign = child.is_attribute || child.name.namespace() != parent.name.namespace();
            let name = if is_shared && is_foreign { child.name.qualified() } else { child.name.local().as_str() };
            format!("{}{name}", if child.is_attribute && (is_shared || !is_top) { "@" } else { "" })
        };
        children().map(|child| (child, step(child))).collect()
    }
}

/// The header of a table, and where the entries of a row go.
pub(in crate::job) struct Columns {
    pub header: Vec<String>,
    /// The values of a path that repeats are in one cell, each on a line.
    pub has_shared_cells: bool,
    /// None where a row has an entry for each column.
    leaves: Option<Leaves>,
}

impl Columns {
    pub(in crate::job) fn named(header: Vec<String>) -> Self {
        Self { header, has_shared_cells: false, leaves: None }
    }

    /// The path that each column is read from, unless the table names its fields.
    pub(in crate::job) fn provenances(&self) -> Option<Vec<Provenance>> {
        let paths = &self.leaves.as_ref()?.paths;
        let mut columns = Vec::new();
        let mut waiting: Vec<_> = paths.first().map(|top| (top, Provenance::context())).into_iter().collect();
        while let Some((path, provenance)) = waiting.pop() {
            for child in path.children.iter().rev().map(|&child| &paths[child]) {
                waiting
                    .extend(std::iter::repeat_n((child, provenance.child(child.name, child.is_attribute)), child.most));
            }
            if path.has_column() {
                columns.push(provenance);
            }
        }
        Some(columns)
    }

    /// Calls `visit` with each entry that has a column.
    pub(in crate::job) fn place<'a>(&self, row: Row<'a>, levels: &mut Levels, mut visit: impl FnMut(usize, Entry<'a>)) {
        let Some(Leaves { paths, positions }) = &self.leaves else {
            for (column, entry) in row.entries().enumerate() {
                visit(column, entry);
            }
            return;
        };
        // Deeper than this, entries lie in an element that the table was not made for.
        let mut known_depth = 0;
        if paths.is_empty() {
            return;
        }
        for entry in row.entries() {
            let depth = usize::from(entry.depth);
            let (path, column) = match depth.checked_sub(1) {
                None => (0, 0),
                Some(above) if above > known_depth => continue,
                Some(above) => {
                    let parent = &mut levels.0[above];
                    known_depth = above;
                    let Some(&path) = positions.get(&(parent.path, entry.name_index(), entry.is_attribute)) else {
                        continue;
                    };
                    let LeafPath { start, width, most, .. } = paths[path];
                    (path, parent.first_column + start + width * (parent.count(path).min(most) - 1))
                }
            };
            known_depth = depth;
            levels.enter(depth, path, column);
            if paths[path].has_column() {
                visit(column, entry);
            }
        }
    }

    pub(in crate::job) fn cells<'a>(&self, row: Row<'a>, levels: &mut Levels) -> Vec<Option<Cow<'a, str>>> {
        let mut cells: Vec<Option<Cow<'a, str>>> = vec![None; self.header.len()];
        self.place(row, levels, |column, entry| match (&mut cells[column], entry.value) {
            (Some(cell), Some(value)) => cell.to_mut().extend(["\n", value]),
            (cell @ None, value) => *cell = value.map(Cow::Borrowed),
            (Some(_), None) => {}
        });
        cells
    }
}
