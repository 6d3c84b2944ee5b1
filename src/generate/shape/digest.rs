//! Reduces a record to the little that `append` reads of it when it only adds others: its keys, and what totals count.

use super::{Field, Measure, Shape, Value};
use crate::model::{Name, NodeId, NodeKind, Step, Tree, Visit};

/// What is kept of a record beside its start tag. It goes by names alone, so it may keep more than is read.
#[derive(Clone, Default)]
pub(crate) struct RecordDigest {
    /// The elements on the way to a field.
    ways: Vec<Name>,
    /// The elements whose text is read, which are kept whole.
    values: Vec<Name>,
    spare: Tree,
}

impl RecordDigest {
    /// Returns None if a digest is not enough: where a record is written only once, or the text of an element around
    /// records is read.
    pub(crate) fn of(root: &Shape<'_>) -> Option<Self> {
        let mut digest = Self::default();
        let mut containers = Vec::new();
        // Each shape comes with the nearest loop around it, where the paths to the operands of its totals start.
        let mut pending = vec![(root, root.name)];
        while let Some((shape, outer)) = pending.pop() {
            for field in &shape.key {
                digest.keep(field, Some(shape.name));
            }
            if shape.is_record {
                shape.repeat?;
                continue;
            }
            let scope = if shape.repeat.is_some() { shape.name } else { outer };
            for value in shape.attributes.iter().map(|(_, value)| value).chain(&shape.text) {
                let Value::OfRows(Some(total)) = value else { continue };
                let read = (total.measure == Measure::Sum).then_some(scope);
                for field in &total.operands {
                    digest.keep(field, read);
                }
            }
            if matches!(shape.text, Some(Value::OfRows(_))) {
                digest.values.push(shape.name);
            }
            if shape.holds_records {
                containers.push(shape.name);
            }
            pending.extend(shape.children.iter().map(|child| (child, scope)));
        }
        (!containers.into_iter().any(|container| is_among(container, &digest.values))).then_some(digest)
    }

    /// `read_from` is the element where the field starts, unless it is only counted.
    fn keep(&mut self, field: &Field, read_from: Option<Name>) {
        self.ways.extend(&field.steps);
        if let Some(top) = read_from
            && field.attribute.is_none()
        {
            self.values.push(field.steps.last().copied().unwrap_or(top));
        }
    }

    /// `record` is the newest element of the tree, and closed. It keeps its id.
    pub(crate) fn reduce(&mut self, tree: &mut Tree, record: NodeId) {
        let Self { ways, values, spare } = self;
        spare.clear();
        let copy = spare.next_id();
        tree.walk(record, |step| {
            match step {
                Step::Leave(_) => spare.close(),
                Step::Enter(node) if tree.kind(node) != NodeKind::Element => {}
                Step::Enter(node) if is_among(tree.name(node), values) => spare.copy_subtree(tree, node),
                Step::Enter(node) if node == record || is_among(tree.name(node), ways) => {
                    spare.copy_start_tag(tree, node);
                    return Visit::Inside;
                }
                Step::Enter(_) => {}
            }
            Visit::Past
        });
        tree.drop_newest(record);
        tree.copy_subtree(spare, copy);
    }
}

fn is_among(name: Name, names: &[Name]) -> bool {
    names.iter().any(|&other| other.is(name))
}
