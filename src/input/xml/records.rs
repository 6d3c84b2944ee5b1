//! Reads a file as records and the envelope around them.

use std::ops::Range;

use super::text::{Indentation, PendingText};
use super::{BATCH_BYTES, XmlFile, at, ensure_room, open, start_of};
use crate::libxml::{self, Handler, StartTag, Stop};
use crate::model::{Context, Name, NodeId, NodeKind, Series, Surroundings, Tree};

/// Says whether an element, of which only the start tag has been read, is a record.
pub(crate) type RecordTest<'a> = &'a dyn Fn(&Tree, NodeId) -> bool;

/// Takes a batch that ends at an offset, and gives back a tree to fill next.
type RecordSink<'a> = &'a mut dyn FnMut(Tree, u64) -> Result<Tree, Stop>;

type Reducer<'a> = &'a mut dyn FnMut(&mut Tree, NodeId);

/// Where the records go. In the envelope, indentation always has nodes.
pub(crate) enum Delivery<'a> {
    /// In batches, under their ancestors' start tags.
    Batches(Indentation, RecordSink<'a>),
    /// In batches, with the parts of the envelope beside their ancestors. It comes from an earlier reading.
    BatchesWith(&'a Tree, Indentation, RecordSink<'a>),
    /// They stay in the envelope's tree.
    Inline,
    /// They stay there as this leaves each, which gets it as the newest element.
    Reduced(Reducer<'a>),
}

/// A document without its records, and where everything lies in the file.
#[derive(Debug, Default)]
pub(crate) struct Envelope {
    /// A shell's number is its position in this tree.
    pub tree: Tree,
    record_starts: Series,
    record_lengths: Series,
    /// By node, where each element outside the records ends; 0 for other nodes.
    ends: Vec<u64>,
    /// An entity holds one of those elements or a record, so that its bytes cannot be told apart.
    pub has_entity_markup: bool,
    pub has_dtd: bool,
}

impl Envelope {
    /// The bytes of an element outside the records.
    pub(crate) fn extent(&self, element: NodeId) -> Option<Range<u64>> {
        let start = start_of(&self.tree, element);
        self.ends.get(element.index()).filter(|&&end| end > 0).map(|&end| start..end)
    }

    /// How many records have started.
    pub(crate) fn records(&self) -> u32 {
        self.record_starts.len() as u32
    }

    /// The bytes of the record with this number.
    pub(crate) fn record_extent(&self, record: u32) -> Option<Range<u64>> {
        let start = self.record_starts.get(record as usize)?;
        Some(start..start + self.record_lengths.get(record as usize)?)
    }

    /// The record that this byte lies in.
    pub(crate) fn record_at(&self, offset: u64) -> Option<u32> {
        let mut among = 0..self.records();
        while !among.is_empty() {
            let middle = among.start.midpoint(among.end);
            match self.record_extent(middle)? {
                extent if offset < extent.start => among.end = middle,
                extent if offset >= extent.end => among.start = middle + 1,
                _ => return Some(middle),
            }
        }
        None
    }

    /// The stretches of the file that are left when all records but those that are `kept` are taken out.
    pub(crate) fn stretches_keeping(&self, kept: impl Fn(u32) -> bool) -> Vec<Range<u64>> {
        let (mut stretches, mut start, tree) = (Vec::new(), 0, &self.tree);
        for holder in tree.under_shells(NodeId::DOCUMENT) {
            let mut follows_cut = false;
            for record in tree.gap_records(holder).chain(tree.record(holder)) {
                let cut = self.record_extent(record).filter(|_| !kept(record));
                if let Some(extent) = &cut {
                    // Only white space lies between the records of one gap.
                    stretches.extend((!follows_cut).then_some(start..extent.start));
                    start = extent.end;
                }
                follows_cut = cut.is_some();
            }
        }
        stretches.push(start..u64::MAX);
        stretches
    }

    /// The last record that starts at `offset` or before it.
    pub(crate) fn record_from(&self, offset: u64) -> Option<u32> {
        let mut later = 0..self.records();
        while !later.is_empty() {
            let middle = later.start.midpoint(later.end);
            let has_started = self.record_starts.get(middle as usize) <= Some(offset);
            later = if has_started { middle + 1..later.end } else { later.start..middle };
        }
        later.start.checked_sub(1)
    }

    fn end_element(&mut self, element: NodeId, offset: u64) {
        self.ends.resize(self.ends.len().max(element.index() + 1), 0);
        self.ends[element.index()] = offset;
    }
}

/// The envelope comes back also when the file is malformed, as far as it was read.
pub(crate) fn read_records(
    file: &XmlFile,
    is_record: RecordTest<'_>,
    delivery: Delivery<'_>,
) -> (Envelope, Result<(), Stop>) {
    let mut reduce = None;
    let (sink, indentation, complete) = match delivery {
        Delivery::Batches(indentation, sink) => (Some(sink), indentation, None),
        Delivery::BatchesWith(envelope, indentation, sink) => (Some(sink), indentation, Some(envelope)),
        Delivery::Inline => (None, Indentation::Nodes, None),
        Delivery::Reduced(reducer) => {
            reduce = Some(reducer);
            (None, Indentation::Nodes, None)
        }
    };
    let mut reader = Reader {
        is_record,
        text: PendingText::new(indentation),
        sink,
        reduce,
        complete,
        context: Context::new(if complete.is_some() { Surroundings::Envelope } else { Surroundings::Ancestors }),
        envelope: Envelope::default(),
        batch: Tree::default(),
        cut_at: None,
        depth_in_record: 0,
        offset: 0,
    };
    let parsed = file.reader().map_err(Stop::Io).and_then(|mut text| libxml::parse(&mut text, &mut reader));
    let finished = parsed.and_then(|()| reader.flush());
    (reader.envelope, finished)
}

/// The start tag of the root element alone; nothing if the file is malformed before it ends.
pub(crate) fn read_root(file: &XmlFile) -> Tree {
    struct Root(Tree);
    impl Handler for Root {
        fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
            open(&mut self.0, tag);
            Err(Stop::Halted)
        }

        fn end(&mut self, _: u64) -> Result<(), Stop> {
            Ok(())
        }
    }
    let mut root = Root(Tree::default());
    // Whatever stops this reading also stops the next, which reports it.
    let _ = file.reader_at(0, 4096).map(|mut text| libxml::parse(&mut text, &mut root));
    root.0
}

struct Reader<'t, 'a> {
    is_record: RecordTest<'t>,
    sink: Option<RecordSink<'a>>,
    reduce: Option<Reducer<'a>>,
    complete: Option<&'a Tree>,
    context: Context,
    envelope: Envelope,
    batch: Tree,
    /// Of the batch.
    text: PendingText,
    /// None while the batch is empty.
    cut_at: Option<usize>,
    depth_in_record: usize,
    offset: u64,
}

impl Reader<'_, '_> {
    #[inline]
    fn is_in_batch(&self) -> bool {
        self.depth_in_record > 0 && self.sink.is_some()
    }

    #[inline]
    fn tree(&mut self) -> &mut Tree {
        if self.is_in_batch() { &mut self.batch } else { &mut self.envelope.tree }
    }

    #[inline(never)]
    fn start_in_envelope(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.envelope.has_entity_markup |= tag.is_from_entity;
        self.envelope.has_dtd = tag.follows_dtd;
        let tree = &mut self.envelope.tree;
        let parent = tree.current();
        let element = open(tree, tag);
        if !(self.is_record)(tree, element) {
            return Ok(());
        }
        let mut ancestor = parent;
        while tree.shell(ancestor).is_none() {
            tree.mark_shell(ancestor, ancestor.index() as u32);
            ancestor = tree.parent(ancestor).unwrap_or(NodeId::DOCUMENT);
        }
        let number = self.envelope.record_starts.len() as u32;
        self.envelope.record_starts.push(tag.offset);
        self.depth_in_record = 1;
        if self.sink.is_none() {
            tree.mark_record(element, number);
            return Ok(());
        }
        tree.drop_newest(element);
        tree.drop_trailing_space();
        tree.add_gap(tag.name, number..number + 1);
        let gap = tree.subtree(parent).next_back().unwrap_or(parent);
        // Both readings of one file give the same nodes, unless it changed in between.
        if self.complete.is_some_and(|complete| gap.index() >= complete.len() || complete.parent(gap) != Some(parent)) {
            return Err(Stop::Io(std::io::Error::other("the input changed while it was being checked")));
        }
        self.context.enter(&mut self.batch, self.complete.unwrap_or(tree), gap);
        self.cut_at.get_or_insert_with(|| BATCH_BYTES + 4 * self.context.bytes());
        self.text.before_start_tag(&mut self.batch, tag.offset);
        let record = open(&mut self.batch, tag);
        self.batch.mark_record(record, number);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Stop> {
        if let (Some(sink), Some(_)) = (&mut self.sink, self.cut_at.take()) {
            self.context.finish(&mut self.batch, self.complete.unwrap_or(&self.envelope.tree));
            self.batch = sink(std::mem::take(&mut self.batch), self.offset)?;
            self.context.restart(&mut self.batch);
        }
        Ok(())
    }
}

impl Handler for Reader<'_, '_> {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.is_in_batch() {
            self.text.before_start_tag(&mut self.batch, self.offset);
        }
        self.offset = tag.offset;
        if self.depth_in_record == 0 {
            self.start_in_envelope(tag)?;
        } else {
            self.depth_in_record += 1;
            open(self.tree(), tag);
        }
        Ok(())
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        if self.is_in_batch() {
            self.text.before_end_tag(&mut self.batch, self.offset);
        }
        self.offset = offset;
        let tree = self.tree();
        let element = tree.current();
        tree.close();
        ensure_room(tree, offset)?;
        match self.depth_in_record {
            0 => self.envelope.end_element(element, offset),
            1 => {
                let start = start_of(self.tree(), element);
                self.envelope.record_lengths.push(offset.saturating_sub(start));
                self.depth_in_record = 0;
                if let Some(reduce) = &mut self.reduce {
                    reduce(&mut self.envelope.tree, element);
                }
                if self.cut_at.is_some_and(|cut_at| self.batch.bytes() >= cut_at) {
                    self.flush()?;
                }
            }
            _ => self.depth_in_record -= 1,
        }
        Ok(())
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Stop> {
        let offset = self.offset;
        if self.is_in_batch() {
            self.text.add(&mut self.batch, text);
        } else {
            self.envelope.tree.add_text(text, at(offset));
        }
        ensure_room(self.tree(), offset)
    }

    fn remark(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        let offset = self.offset;
        let kind = if target == Name::NONE { NodeKind::Comment } else { NodeKind::Instruction };
        self.text.before_remark(&mut self.batch, offset);
        let tree = self.tree();
        tree.add_value(kind, target, text, at(offset));
        ensure_room(tree, offset)
    }
}
