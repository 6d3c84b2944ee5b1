//! Validates the order of a stub's children, and the text among them.

use std::sync::Arc;

use super::Subject;
use crate::model::message::{Message, message};
use crate::model::{NodeId, NodeKind, Violation, Wording};
use crate::validate::xsd::{Misplaced, Misplacement, Run};

/// A child that has no place where it stands.
pub(crate) struct Unexpected {
    /// Its node is the child, or the placeholder that stands for it.
    pub violation: Violation,
    pub record: Option<u32>,
}

#[derive(Default)]
pub(crate) struct OrderViolations {
    /// What the stub lacks, and text where none may be.
    pub violations: Vec<Violation>,
    pub unexpected: Vec<Unexpected>,
}

impl OrderViolations {
    /// Gives `content_model` the children that `node` has in this tree, and tells it whether they are the last ones.
    pub(crate) fn feed(
        &mut self,
        subject: Subject<'_, '_>,
        node: NodeId,
        rule: &Arc<str>,
        allows_text: bool,
        content_model: impl FnOnce(&[Run], bool) -> Vec<Misplaced>,
    ) {
        let tree = subject.tree;
        let mut runs: Vec<Run> = Vec::new();
        // Each child with its run, and its position there.
        let mut children: Vec<(usize, u32, NodeId)> = Vec::new();
        for child in tree.children(node) {
            let count = match tree.kind(child) {
                // In a chunk, a placeholder stands for children that other chunks have.
                NodeKind::Placeholder if subject.chunk.is_none() => tree.placeholder_records(child).len() as u32,
                // One that began in an earlier chunk is validated where it ends.
                NodeKind::Element if !subject.is_unfinished(child) => 1,
                NodeKind::Text if !allows_text && !tree.text(child).trim_ascii().is_empty() => {
                    let text = tree.text(child).trim_ascii();
                    let message = message!(
                        "unexpected text {} in {}, which holds only elements",
                        Message::value(text),
                        tree.name(node)
                    );
                    self.violations.push(Violation {
                        value: Some(text.to_owned()),
                        ..Violation::new(child, rule, Wording::whole(message))
                    });
                    continue;
                }
                _ => continue,
            };
            let (name, droppable) =
                (tree.name(child), tree.kind(child) == NodeKind::Placeholder || tree.record(child).is_some());
            if runs.last().is_none_or(|run| run.name != name || run.droppable != droppable) {
                runs.push(Run { name, count: 0, droppable });
            }
            let last = runs.len() - 1;
            children.push((last, runs[last].count, child));
            runs[last].count += count;
        }
        for misplaced in content_model(&runs, !subject.is_unfinished(node)) {
            if misplaced.kind != Misplacement::Unexpected {
                self.violations
                    .push(Violation { missing: misplaced.missing, ..Violation::new(node, rule, misplaced.wording) });
                continue;
            }
            for index in misplaced.index_in_run {
                let (_, start, child) =
                    children[children.partition_point(|&(run, start, _)| (run, start) <= (misplaced.run, index)) - 1];
                let in_placeholder = (tree.kind(child) == NodeKind::Placeholder)
                    .then(|| tree.placeholder_records(child).start + index - start);
                self.unexpected.push(Unexpected {
                    violation: Violation::new(child, rule, misplaced.wording.clone()),
                    record: in_placeholder.or(tree.record(child)),
                });
            }
        }
    }
}
