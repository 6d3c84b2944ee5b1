//! Decides what becomes of an element whose expressions all gave nothing. The XSD decides, unless `g:empty` does.

use super::{BuildError, BuildErrorKind, Builder, Omission};
use crate::generate::template::{Blank, ElementId};
use crate::model::{NodeId, NodeKind, Tree};
use crate::validate::xsd::Slot;

/// A run of equal children is cut to this length, since no practical content model tells longer runs apart.
const LONGEST_RUN: usize = 64;

/// The lengths of the builder's lists when an element was opened.
#[derive(Debug, Clone, Copy)]
pub(super) struct Marks {
    pub build_errors: usize,
    pub omissions: usize,
    pub undecided: usize,
}

impl Builder<'_> {
    /// Ends the open element, which is blank.
    pub(super) fn blank(&mut self, tree: &mut Tree, id: ElementId, node: NodeId, marks: Marks) {
        let element = &self.generator.template[id];
        let rule = element.blank.unwrap_or(Blank::Omit);
        let origin = tree.origin(node);
        let is_needed = matches!(rule, Blank::Required | Blank::Ask);
        let is_nil =
            rule == Blank::Nil || (is_needed && element.declaration.is_some_and(|declared| declared.is_nillable()));
        if rule == Blank::Omit || is_nil {
            tree.drop_newest(node);
            self.build_errors.truncate(marks.build_errors);
            self.undecided.truncate(marks.undecided);
            let parent = tree.current();
            for omission in self.omissions[marks.omissions..].iter_mut() {
                omission.parent = parent;
            }
            if !is_nil {
                return self.omissions.push(Omission { parent, name: element.name, origin });
            }
            self.start_tag(tree, element);
            tree.set_origin(node, origin);
            let nil = self.generator.template.nil;
            if !tree.attributes(node).any(|attribute| tree.name(attribute).is(nil)) {
                tree.add_value(NodeKind::Attribute, nil, "true", origin);
            }
            tree.close();
        } else {
            if is_needed && element.is_value() {
                self.build_errors.push(BuildError { node, origin, kind: BuildErrorKind::Required });
            }
            self.close(tree, id, marks.undecided);
        }
        if rule == Blank::Ask {
            self.undecided.push(node);
        }
    }

    /// Ends the open element, without those of its blank children that the XSD can do without.
    #[inline]
    pub(super) fn close(&mut self, tree: &mut Tree, id: ElementId, first_undecided: usize) {
        if self.undecided.len() > first_undecided {
            self.decide(tree, id, first_undecided);
        }
        tree.close();
    }

    fn decide(&mut self, tree: &mut Tree, id: ElementId, first_undecided: usize) {
        let parent = tree.current();
        let blanks = self.undecided.split_off(first_undecided);
        let Some(declaration) = self.generator.template[id].declaration else { return };
        let mut slots = Vec::<Slot>::new();
        let mut positions = Vec::new();
        for child in
            tree.children(parent).filter(|&child| matches!(tree.kind(child), NodeKind::Element | NodeKind::Placeholder))
        {
            let blank = blanks.get(positions.len()) == Some(&child);
            // A blank that can be written without a fault is the better one to keep.
            let has_build_error = || {
                self.build_errors
                    .iter()
                    .rev()
                    .take_while(|build_error| build_error.node >= blanks[0])
                    .any(|build_error| tree.contains(child, build_error.node))
            };
            let slot = Slot {
                name: tree.name(child),
                blank,
                cost: if blank { 1 + 8 * u8::from(has_build_error()) } else { 0 },
            };
            if blank {
                positions.push(slots.len());
                slots.push(slot);
                continue;
            }
            let run = slots.iter().rev().take_while(|&earlier| *earlier == slot).count();
            slots
                .extend(std::iter::repeat_n(slot, tree.placeholder_records(child).len().max(1).min(LONGEST_RUN - run)));
        }
        let kept = self.decisions.entry((id, slots)).or_insert_with_key(|(_, slots)| declaration.blanks_to_keep(slots));
        for (&blank, _) in blanks.iter().zip(positions).rev().filter(|&(_, position)| !kept[position]) {
            let omission = Omission { parent, name: tree.name(blank), origin: tree.origin(blank) };
            let moved = tree.remove(blank);
            let first_later_error =
                self.build_errors.iter().rposition(|build_error| build_error.node < parent).map_or(0, |last| last + 1);
            let later: Vec<BuildError> = self
                .build_errors
                .drain(first_later_error..)
                .filter_map(|build_error| Some(BuildError { node: moved(build_error.node)?, ..build_error }))
                .collect();
            self.build_errors.extend(later);
            for omission in self.omissions.iter_mut().rev().take_while(|omission| omission.parent >= parent) {
                omission.parent = moved(omission.parent).unwrap_or(parent);
            }
            self.omissions.push(omission);
        }
    }
}
