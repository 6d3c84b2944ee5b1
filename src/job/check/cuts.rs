//! Makes the edits that take the rejects out of a checked file.

use hashbrown::HashMap;

use crate::generate::mixed_content;
use crate::input::xml::{Edit, Envelope};
use crate::model::{NodeId, Tree};
use crate::validate::xsd::{Declaration, Schema};

/// Removes the records that are not accepted, and the `removed` elements of the envelope.
pub(super) fn removals(
    envelope: &Envelope,
    schema: Option<&Schema>,
    accepts: impl Fn(u32) -> bool,
    removed: impl IntoIterator<Item = NodeId>,
) -> Vec<Edit> {
    let tree = &envelope.tree;
    let records = tree.under_stubs(NodeId::DOCUMENT).flat_map(|node| {
        let rejected = tree.placeholder_records(node).chain(tree.record(node)).filter(|&record| !accepts(record));
        rejected.filter_map(move |record| Some((node, envelope.record_extent(record)?)))
    });
    let elements = removed.into_iter().filter_map(|node| Some((node, envelope.extent(node)?)));
    let mut parents = Parents { tree, schema, known: HashMap::new() };
    let edit = |(node, element)| {
        let is_in_text = tree.parent(node).is_some_and(|parent| parents.content_of(parent).is_text);
        Edit::Remove { element, is_in_text }
    };
    records.chain(elements).map(edit).collect()
}

#[derive(Clone, Copy, Default)]
struct Content<'s> {
    declaration: Option<Declaration<'s>>,
    /// The element or one around it has mixed content.
    is_mixed: bool,
    /// White space in it is text.
    is_text: bool,
}

/// Caches the content of each parent, since it may have millions of children.
struct Parents<'a> {
    tree: &'a Tree,
    schema: Option<&'a Schema>,
    known: HashMap<NodeId, Content<'a>>,
}

impl<'a> Parents<'a> {
    fn content_of(&mut self, element: NodeId) -> Content<'a> {
        let Some(parent) = self.tree.parent(element) else { return Content::default() };
        if let Some(&known) = self.known.get(&element) {
            return known;
        }
        let outer = self.content_of(parent);
        let name = self.tree.name(element);
        let declaration = mixed_content::declaration_of(name, outer.declaration, self.schema);
        let is_mixed = mixed_content::is_mixed(declaration, self.tree.has_words(element), || outer.is_mixed);
        let content = Content { declaration, is_mixed, is_text: is_mixed || self.tree.preserves_space(element) };
        self.known.insert(element, content);
        content
    }
}
