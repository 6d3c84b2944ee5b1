//! Builds a record by itself, only so that its keys can be read.

use super::Builder;
use crate::generate::rows::Member;
use crate::generate::template::ElementId;
use crate::model::{Name, NodeId, NodeKind, Origin, RowId, Tree};

impl Builder<'_> {
    /// Fills `tree` with a record under its ancestors.
    pub(crate) fn record_alone(&mut self, tree: &mut Tree, record: u32) -> NodeId {
        self.record_under_ancestors(tree, record, None)
    }

    /// As [`Self::record_alone`], with no placeholders around it. It has a position of its own, so a value made from
    /// that differs from those of other records.
    pub(crate) fn record_as_document(&mut self, tree: &mut Tree, record: u32) -> NodeId {
        self.record_under_ancestors(tree, record, Some(record as usize + 1))
    }

    fn record_under_ancestors(&mut self, tree: &mut Tree, record: u32, position: Option<usize>) -> NodeId {
        let layout = &self.generator.layout;
        self.scope.leave_all();
        layout.enter_frames(record, &mut self.scope);
        let iteration = &layout.records[record as usize];
        self.under_ancestors(tree, iteration.element, iteration.member.clone(), position)
    }

    /// Builds the record that an outermost loop would have made of a row that is in no record.
    pub(crate) fn row_alone(&mut self, tree: &mut Tree, row: RowId) -> Option<NodeId> {
        let template = &self.generator.template;
        let is_of_row = |&id: &ElementId| {
            template[id]
                .repeat
                .as_ref()
                .is_some_and(|repeat| repeat.source == Some(row.source) && repeat.group_by.is_empty())
                && template.ancestors_or_self(id).skip(1).all(|above| template[above].repeat.is_none())
        };
        let id = template.records().find(is_of_row)?;
        self.scope.leave_all();
        Some(self.under_ancestors(tree, id, Member::Row(row), None))
    }

    /// Without a `position`, placeholders stand for all else in the document.
    fn under_ancestors(&mut self, tree: &mut Tree, id: ElementId, member: Member, position: Option<usize>) -> NodeId {
        let template = &self.generator.template;
        tree.clear();
        self.reset();
        let ancestors: Vec<ElementId> = template.ancestors_or_self(id).skip(1).collect();
        for element in ancestors.iter().rev().map(|&ancestor| &template[ancestor]) {
            tree.open(element.name, Origin::UNKNOWN);
            for &declaration in &element.declarations {
                tree.declare(declaration);
            }
            for attribute in element.attributes.iter().filter(|attribute| !attribute.value.depends_on_others) {
                self.text.clear();
                if attribute.value.segments.iter().all(|segment| segment.write(&self.scope, &mut self.text).is_ok()) {
                    tree.add_value(NodeKind::Attribute, attribute.name, &self.text, Origin::UNKNOWN);
                }
            }
            if position.is_none() {
                tree.add_placeholder(Name::NONE, 0..0);
            }
        }
        let (node, _) = self.iteration(tree, id, member, position.unwrap_or(1), position.unwrap_or(1));
        for _ in ancestors.iter() {
            tree.close();
        }
        node
    }
}
