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

    /// As [`Self::record_alone`], with no placeholders around it. It has a position of its own, so a value made from that differs
    /// from those of other records.
    pub(crate) fn record_as_document(&mut self, tree: &mut Tree, record: u32) -> NodeId {
        self.record_under_ancestors(tree, record, Some(record as usize + 1))
    }

    fn record_under_ancestors(&mut self, tree: &mut Tree, record: u32, position: Option<usize>) -> NodeId {
        let layout = &self.generator.layout;
        self.scope.leave_all();
        layout.enter_frames(record, &mut self.scope);
        let turn = &layout.records[record as usize];
        self.under_ancestors(tree, turn.element, turn.member.clone(), position)
    }

    /// The same for a row that is in no record, if an outermost loop would have made one of it.
    pub(crate) fn row_alone(&mut self, tree: &mut Tree, row: RowId) -> Option<NodeId> {
        let template = &self.generator.template;
        let is_of_row = |&id: &ElementId| {
            template[id]
                .repeat
                .as_ref()
                .is_some_and(|repeat| repeat.source == Some(row.source) && repeat.group_by.is_empty())
                && template.lineage(id).skip(1).all(|above| template[above].repeat.is_none())
        };
        let id = template.records().find(is_of_row)?;
        self.scope.leave_all();
        Some(self.under_ancestors(tree, id, Member::Row(row), None))
    }

    /// Without a `position`, placeholders stand for all else in the document.
    fn under_ancestors(&mut self, tree: &mut Tree, id: ElementId, member: Member, position: Option<usize>) -> NodeId {
        let template = &self.generator.template;
        tree.clear();
        self.forget();
        let ancestors: Vec<ElementId> = template.lineage(id).skip(1).collect();
        for element in ancestors.iter().rev().map(|&ancestor| &template[ancestor]) {
            tree.open(element.name, Origin::UNKNOWN);
            element.declarations.iter().for_each(|&declaration| tree.declare(declaration));
            for attribute in element.attributes.iter().filter(|attribute| !attribute.value.depends_on_others) {
                self.text.clear();
                if attribute.value.pieces.iter().all(|piece| piece.write(&self.scope, &mut self.text).is_ok()) {
                    tree.add_value(NodeKind::Attribute, attribute.name, &self.text, Origin::UNKNOWN);
                }
            }
            if position.is_none() {
                tree.add_placeholder(Name::NONE, 0..0);
            }
        }
        let (node, _) = self.turn(tree, id, member, position.unwrap_or(1), position.unwrap_or(1));
        ancestors.iter().for_each(|_| tree.close());
        node
    }
}
