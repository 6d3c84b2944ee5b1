//! Deals with JSON objects that spell one key in several ways, as `amount`, `Amount` and `"amount "`.

use super::Columns;
use crate::input::table::closest_headers;
use crate::model::{Marks, NodeId, Symbol, Tree};

/// The value that a path of keys leads to from `object`, if a key may differ in case and outer spaces. Keys of one letter
/// may not, since `p` and `P` are usually two things.
pub(super) fn follow(tree: &Tree, object: NodeId, keys: &[Symbol]) -> Option<NodeId> {
    keys.iter().try_fold(object, |object, key| {
        let is_alike = |&child: &NodeId| {
            let original = tree.attributes(child).find(|&own| tree.marks(own).has(Marks::JSON));
            let spelled = original.map_or(tree.name(child).qualified(), |original| tree.text(original).trim());
            spelled == key.as_str() || (spelled.len() > 1 && spelled.eq_ignore_ascii_case(key.as_str()))
        };
        let mut alike = tree.child_elements(object).filter(is_alike);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// For a source without `fields`: each column that the flow reads, with a column whose key is spelled nearly the same.
pub(super) fn twin_columns(columns: &Columns, read: &[String]) -> Vec<[usize; 2]> {
    let Columns { header, .. } = columns;
    let are_alike = |own: usize, other: usize| {
        let [own, other] = [own, other].map(|column| header[column].trim_end_matches('_'));
        own.len() > 1 && own.eq_ignore_ascii_case(other)
    };
    let twins_of = |own: usize| {
        (0..header.len()).filter(move |&other| other != own && are_alike(own, other)).map(move |other| [own, other])
    };
    read.iter().flat_map(|name| closest_headers(header, name)).flat_map(twins_of).collect()
}
