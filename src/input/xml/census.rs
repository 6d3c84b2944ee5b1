//! Counts the elements of files by their paths, to tell which of them repeat.

use hashbrown::HashMap;

use super::XmlFile;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Name, Symbol};

/// A recursive structure can have as many paths as elements. Those beyond this many are not told apart.
const MOST_PATHS: usize = 20_000;

#[derive(Debug, Clone, Default)]
pub(crate) struct Census {
    /// In the order in which they first occur.
    pub paths: Vec<ElementPath>,
    /// By parent, local name, and namespace where a path must name it.
    positions: HashMap<(Option<usize>, Symbol, Symbol), usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct ElementPath {
    pub parent: Option<usize>,
    /// As an expression spells it.
    pub step: String,
    pub count: u64,
    /// Some parent has more than one, or has them as a JSON list.
    pub repeats: bool,
    /// Some have attributes or child elements.
    pub has_parts: bool,
    /// Which of the parent's occurrences the last one was in.
    last_parent: u64,
}

impl Census {
    /// A malformed file adds nothing.
    pub(crate) fn add(&mut self, file: &XmlFile) -> Result<(), Stop> {
        let mut counter = Counter { census: self.clone(), open: Vec::new(), root_declarations: Vec::new() };
        file.parse(&mut counter)?;
        *self = counter.census;
        Ok(())
    }

    /// The path and those above it, innermost first.
    pub(crate) fn lineage<'a>(&'a self, path: &'a ElementPath) -> impl Iterator<Item = &'a ElementPath> {
        std::iter::successors(Some(path), |path| self.paths.get(path.parent?))
    }

    pub(crate) fn spell(&self, path: &ElementPath) -> String {
        let steps: Vec<&ElementPath> = self.lineage(path).collect();
        steps.iter().rev().flat_map(|path| ["/", &path.step]).collect()
    }
}

struct Counter {
    census: Census,
    /// The path and the namespace of each open element.
    open: Vec<(Option<usize>, Symbol)>,
    root_declarations: Vec<Name>,
}

impl Counter {
    /// Finds or adds the path of a child of the open element.
    fn path_of(&mut self, name: Name) -> Option<usize> {
        let Census { paths, positions } = &mut self.census;
        let (local, namespace) = (name.local(), name.namespace());
        let (parent, foreign) = match self.open.last() {
            Some(&(parent, inherited)) => {
                (Some(parent?), if namespace == inherited { Symbol::EMPTY } else { namespace })
            }
            None => (None, Symbol::EMPTY),
        };
        Some(match positions.get(&(parent, local, foreign)) {
            Some(&position) => position,
            None if paths.len() == MOST_PATHS => return None,
            None => {
                let binds = |declared: &&Name| declared.namespace() == foreign && !declared.prefix().is_empty();
                let step = match self.root_declarations.iter().find(binds) {
                    _ if foreign.is_empty() => local.to_string(),
                    Some(declared) => format!("{}:{local}", declared.prefix()),
                    None => format!("*:{local}"),
                };
                paths.push(ElementPath { parent, step, count: 0, repeats: false, has_parts: false, last_parent: 0 });
                *positions.entry((parent, local, foreign)).or_insert(paths.len() - 1)
            }
        })
    }

    fn count(&mut self, tag: &StartTag<'_>) -> Option<usize> {
        if self.open.is_empty() {
            self.root_declarations = tag.declarations.to_vec();
        }
        let position = self.path_of(tag.name)?;
        let paths = &mut self.census.paths;
        if let Some(parent) = paths[position].parent {
            paths[parent].has_parts = true;
            let occurrence = paths[parent].count;
            paths[position].repeats |= std::mem::replace(&mut paths[position].last_parent, occurrence) == occurrence;
        }
        paths[position].count += 1;
        paths[position].has_parts |= !tag.attributes.is_empty();
        Some(position)
    }
}

impl Handler for Counter {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        let path = self.count(tag);
        self.open.push((path, tag.name.namespace()));
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        self.open.pop();
        Ok(())
    }

    fn list(&mut self, name: Name) {
        if let Some(position) = self.path_of(name) {
            self.census.paths[position].repeats = true;
        }
    }
}
