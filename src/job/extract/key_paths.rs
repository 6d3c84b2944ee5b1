//! Notices when the key that names the rows of a JSON file stands in several places.
//!
//! JSON uses keys such as `data` and `items` at many levels for things that have nothing in common, and each would
//! become a row.

use crate::model::message::{Message, message};
use crate::model::{Name, NodeId, Tree};

/// The first two different paths at which rows were found, each from the row up to the root.
#[derive(Default)]
pub(super) struct KeyPaths(Vec<Vec<Name>>);

impl KeyPaths {
    pub(super) fn add(&mut self, tree: &Tree, row: NodeId) {
        let upwards = std::iter::once(row).chain(tree.ancestors(row)).take_while(|&node| node != NodeId::DOCUMENT);
        if self.0.len() < 2 {
            let path: smallvec::SmallVec<[Name; 8]> = upwards.map(|node| tree.name(node)).collect();
            self.add_path(&path);
        }
    }

    pub(super) fn append(&mut self, later: &Self) {
        for path in &later.0 {
            self.add_path(path);
        }
    }

    fn add_path(&mut self, path: &[Name]) {
        if self.0.len() < 2 && self.0.first().is_none_or(|first| first != path) {
            self.0.push(path.to_vec());
        }
    }

    pub(super) fn conflict(&self) -> Option<Message> {
        let [first, second] = &self.0[..] else { return None };
        let spelled = |path: &[Name]| String::from_iter(path.iter().rev().flat_map(|name| ["/", name.qualified()]));
        Some(message!(
            "the record {} matches both {} and {}; write the path that is meant, or //{} for all",
            first[0],
            spelled(first),
            spelled(second),
            first[0]
        ))
    }
}
