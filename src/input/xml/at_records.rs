//! Cuts a file between its records, and keeps everything around them as the envelope.

use super::builder::{Nodes, TreeBuilder, start_of};
use super::chunker::{CHUNK_BYTES, Chunk, Cuts, each_chunk};
use super::envelope::Envelope;
use super::{ElementTest, XmlFile};
use crate::libxml::{StartTag, Stop};
use crate::model::{Context, NodeId, Surroundings, Tree};

/// Changes a record that stays in the envelope, while it is the newest element there.
type Reducer<'a> = &'a mut dyn FnMut(&mut Tree, NodeId);

/// Where the records go.
pub(crate) enum Records<'a> {
    /// Into chunks, under their ancestors' start tags.
    InChunks(Nodes),
    /// Into chunks, where their ancestors also have their other children. Those come from the envelope of an earlier
    /// reading.
    InChunksWith(&'a Tree, Nodes),
    /// They stay in the envelope.
    Inline,
    Reduced(Reducer<'a>),
}

pub(crate) struct AtRecords<'t, 'a> {
    /// Is asked when only the element's start tag has been read.
    is_record: ElementTest<'t>,
    records: Records<'a>,
    uses_chunks: bool,
    envelope: Envelope,
    /// Of the envelope's tree.
    builder: TreeBuilder,
    context: Context,
    /// None while the chunk is empty.
    cut_at: Option<usize>,
    depth_in_record: usize,
}

/// Reads a file for its envelope alone. That comes back also when the file is malformed, as far as it was read.
pub(crate) fn read_envelope(
    file: &XmlFile,
    is_record: ElementTest<'_>,
    records: Records<'_>,
) -> (Envelope, Result<(), Stop>) {
    let mut cuts = AtRecords::new(is_record, records);
    let read = each_chunk(file, 1, &mut cuts, |_| {});
    (cuts.into_envelope(), read)
}

impl Records<'_> {
    /// For a reading that does not look at them.
    pub(crate) const UNUSED: Self = Self::InChunks(Nodes::WithoutIndentation);
}

impl<'t, 'a> AtRecords<'t, 'a> {
    pub(crate) fn new(is_record: ElementTest<'t>, records: Records<'a>) -> Self {
        let has_envelope = matches!(records, Records::InChunksWith(..));
        Self {
            is_record,
            uses_chunks: matches!(records, Records::InChunks(_) | Records::InChunksWith(..)),
            records,
            envelope: Envelope::default(),
            builder: TreeBuilder::new(Tree::default(), Nodes::All),
            context: Context::new(if has_envelope { Surroundings::Envelope } else { Surroundings::Ancestors }),
            cut_at: None,
            depth_in_record: 0,
        }
    }

    pub(crate) fn into_envelope(mut self) -> Envelope {
        self.envelope.tree = self.builder.tree;
        self.envelope
    }

    fn earlier_envelope(&self) -> Option<&'a Tree> {
        if let Records::InChunksWith(envelope, _) = self.records { Some(envelope) } else { None }
    }

    #[inline(never)]
    fn start_in_envelope(&mut self, chunk: &mut TreeBuilder, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.envelope.has_entity_markup |= tag.is_from_entity;
        self.envelope.has_dtd = tag.follows_dtd;
        let (earlier, parent) = (self.earlier_envelope(), self.builder.tree.current());
        let element = self.builder.start(tag);
        let tree = &mut self.builder.tree;
        if !(self.is_record)(tree, element) {
            return Ok(());
        }
        let mut ancestor = parent;
        while tree.stub(ancestor).is_none() {
            tree.mark_stub(ancestor, ancestor.index() as u32);
            ancestor = tree.parent(ancestor).unwrap_or(NodeId::DOCUMENT);
        }
        let number = self.envelope.records();
        self.envelope.record_starts.push(tag.offset);
        self.depth_in_record = 1;
        if !self.uses_chunks {
            tree.mark_record(element, number);
            return Ok(());
        }
        tree.drop_newest(element);
        tree.drop_trailing_space();
        tree.add_placeholder(tag.name, number..number + 1);
        let placeholder = tree.subtree(parent).next_back().unwrap_or(parent);
        // Both readings of one file give the same nodes, unless it changed in between.
        if earlier
            .is_some_and(|earlier| placeholder.index() >= earlier.len() || earlier.parent(placeholder) != Some(parent))
        {
            return Err(Stop::Io(std::io::Error::other("the input changed while it was being checked")));
        }
        self.context.enter(&mut chunk.tree, earlier.unwrap_or(tree), placeholder);
        self.cut_at.get_or_insert_with(|| CHUNK_BYTES + 4 * self.context.bytes());
        let record = chunk.start(tag);
        chunk.tree.mark_record(record, number);
        Ok(())
    }

    #[inline(never)]
    fn end_record(&mut self, chunk: &mut TreeBuilder, record: NodeId, offset: u64) -> bool {
        let start = start_of(&self.builder(chunk).tree, record);
        self.envelope.record_lengths.push(offset.saturating_sub(start));
        (self.depth_in_record, self.builder.offset) = (0, offset);
        if let Records::Reduced(reduce) = &mut self.records {
            reduce(&mut self.builder.tree, record);
        }
        self.cut_at.is_some_and(|cut_at| chunk.tree.bytes() >= cut_at)
    }
}

impl Cuts for AtRecords<'_, '_> {
    fn nodes(&self) -> Nodes {
        match self.records {
            Records::InChunks(nodes) | Records::InChunksWith(_, nodes) => nodes,
            Records::Inline | Records::Reduced(_) => Nodes::All,
        }
    }

    #[inline]
    fn start(&mut self, chunk: &mut TreeBuilder, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.depth_in_record == 0 {
            return self.start_in_envelope(chunk, tag);
        }
        self.depth_in_record += 1;
        self.builder(chunk).start(tag);
        Ok(())
    }

    #[inline]
    fn end(&mut self, chunk: &mut TreeBuilder, offset: u64) -> Result<bool, Stop> {
        let builder = self.builder(chunk);
        let element = builder.end(offset);
        builder.ensure_room()?;
        match self.depth_in_record {
            0 => self.envelope.end_element(element, offset),
            1 => return Ok(self.end_record(chunk, element, offset)),
            _ => self.depth_in_record -= 1,
        }
        Ok(false)
    }

    #[inline]
    fn builder<'b>(&'b mut self, chunk: &'b mut TreeBuilder) -> &'b mut TreeBuilder {
        if self.depth_in_record > 0 && self.uses_chunks { chunk } else { &mut self.builder }
    }

    fn keeps_whole(&self, _: u64) -> bool {
        self.depth_in_record > 0 && self.uses_chunks
    }

    fn finish(&mut self, mut tree: Tree) -> Option<Chunk> {
        self.cut_at.take()?;
        let earlier = self.earlier_envelope();
        self.context.finish(&mut tree, earlier.unwrap_or(&self.builder.tree));
        Some(Chunk { tree, ..Chunk::default() })
    }

    fn resume(&mut self, tree: &mut Tree) {
        self.context.restart(tree);
    }
}
