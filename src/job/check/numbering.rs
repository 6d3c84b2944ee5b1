//! Gives a record its position in a path. A batch does not know how many records came before it; the envelope does.

use crate::model::{NodeId, Numbering, Paths, Tree};

pub(super) struct RecordPaths<'t> {
    plain: Paths<'t>,
    numbered: Paths<'t>,
    /// The placeholders and inline records, each with the number of its first record.
    holders: Vec<(u32, NodeId)>,
    /// The holder that was last asked about, and the path of its records without positions.
    latest: Option<(NodeId, String)>,
}

impl<'t> RecordPaths<'t> {
    pub(super) fn new(envelope: &'t Tree) -> Self {
        let first_record = |node| envelope.placeholder_records(node).next().or(envelope.record(node));
        let holders = envelope.under_stubs(NodeId::DOCUMENT).filter_map(|node| Some((first_record(node)?, node)));
        let [plain, numbered] = [Numbering::None, Numbering::All].map(|numbering| Paths::new(envelope, numbering));
        Self { plain, numbered, holders: holders.collect(), latest: None }
    }

    /// Adds the record's position to `path`, if the path leads into the record.
    pub(super) fn number(&mut self, record: u32, path: &mut String) {
        let earlier = &self.holders[..self.holders.partition_point(|&(first, _)| first <= record)];
        let Some(&(_, holder)) = earlier.last() else { return };
        self.latest.take_if(|(latest, _)| *latest != holder);
        let (_, plain) = self.latest.get_or_insert_with(|| (holder, self.plain.of_record(holder, record)));
        if let Some(inside) = path.strip_prefix(plain.as_str())
            && (inside.is_empty() || inside.starts_with('/'))
        {
            *path = [&self.numbered.of_record(holder, record), inside].concat();
        }
    }
}
