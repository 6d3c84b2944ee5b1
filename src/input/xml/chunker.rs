//! Cuts an XML file into trees of a bounded size, has workers process them, and takes their results in order.
//!
//! This is the only place where a document is parsed into trees. Where it is cut is up to a [`Cuts`]: between records,
//! or between any two elements.

use super::XmlFile;
use super::builder::{Nodes, TreeBuilder};
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Name, NodeId, Tree};
use crate::workers::{Queue, with_queue};

/// A chunk is handed on at about this size, which stays in a core's cache.
pub(super) const CHUNK_BYTES: usize = 256 * 1024;

/// Some whole elements of a document, under stubs of their ancestors.
#[derive(Default)]
pub(crate) struct Chunk {
    pub tree: Tree,
    /// How many bytes of the file were read for it.
    pub bytes_read: u64,
    /// Elements that belong to other chunks and are here only as context, in document order.
    pub copies: Vec<NodeId>,
    /// The stubs with lower numbers started in earlier chunks.
    pub(super) first_new_stub: u32,
    /// The stubs that go on in the next chunk, in document order.
    pub(super) unfinished: Vec<NodeId>,
}

impl Chunk {
    /// Whether the start tag of this stub was read for this chunk.
    pub(crate) fn starts(&self, stub: NodeId) -> bool {
        self.tree.stub(stub) >= Some(self.first_new_stub)
    }

    /// Whether this element's end tag is in a later chunk.
    pub(crate) fn is_unfinished(&self, element: NodeId) -> bool {
        self.unfinished.binary_search(&element).is_ok()
    }
}

/// Decides where one chunk ends and what the next one starts with.
pub(crate) trait Cuts {
    fn nodes(&self) -> Nodes;

    fn start(&mut self, chunk: &mut TreeBuilder, tag: &StartTag<'_>) -> Result<(), Stop>;

    /// Takes an end tag, and says whether the chunk ends after it.
    fn end(&mut self, chunk: &mut TreeBuilder, offset: u64) -> Result<bool, Stop>;

    /// Where text, comments and processing instructions go at this point of the file.
    fn builder<'a>(&'a mut self, chunk: &'a mut TreeBuilder) -> &'a mut TreeBuilder {
        chunk
    }

    /// Completes a chunk, which may also be the last. None if it holds nothing.
    fn finish(&mut self, tree: Tree) -> Option<Chunk>;

    /// Fills an empty tree with what the next chunk starts with.
    fn resume(&mut self, _tree: &mut Tree) {}
}

/// What is done with each chunk, on so many threads.
pub(crate) struct Workers<'a, W, R> {
    pub jobs: usize,
    /// The state of the calling thread.
    pub own: &'a mut W,
    /// Makes the state of each other thread.
    pub new: &'a (dyn Fn() -> W + Sync),
    pub work: &'a (dyn Fn(&mut W, &Chunk) -> R + Sync),
}

/// Calls `take` on this thread with each chunk and what a worker made of it, in the order of the file. An error of
/// `take` stops the reading, and comes before a fault in a later part of the file however many workers there are.
pub(crate) fn read_chunks<W, R: Send>(
    file: &XmlFile,
    cuts: &mut impl Cuts,
    workers: Workers<'_, W, R>,
    mut take: impl FnMut(&mut W, &Chunk, R) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let Workers { jobs, own, new, work } = workers;
    let work = |worker: &mut W, chunk: Chunk| {
        let result = work(worker, &chunk);
        (chunk, result)
    };
    with_queue(jobs, own, new, &work, |queue| {
        let builder = TreeBuilder::new(Tree::with_room(file.len().min(CHUNK_BYTES as u64) as usize), cuts.nodes());
        let mut chunker =
            Chunker { cuts, builder, queue, take: &mut take, spare: Vec::new(), chunk_start: 0, is_stopped: false };
        let read = file.parse(&mut chunker);
        if read.is_ok() {
            chunker.hand_on(file.len());
        }
        while !chunker.is_stopped
            && let Some(done) = chunker.queue.wait()
        {
            chunker.take(done)?;
        }
        read
    })
}

/// As [`read_chunks`], where all the work is done on this thread.
pub(crate) fn each_chunk(file: &XmlFile, cuts: &mut impl Cuts, mut take: impl FnMut(&Chunk)) -> Result<(), Stop> {
    read_chunks(file, cuts, Workers { jobs: 1, own: &mut (), new: &|| (), work: &|(), _| () }, |(), chunk, ()| {
        take(chunk);
        Ok(())
    })
}

type Take<'a, W, R> = &'a mut dyn FnMut(&mut W, &Chunk, R) -> Result<(), Stop>;

struct Chunker<'a, 'q, C, W, R> {
    cuts: &'a mut C,
    builder: TreeBuilder,
    queue: &'a mut Queue<'q, W, Chunk, (Chunk, R)>,
    take: Take<'a, W, R>,
    /// The trees of finished chunks, whose memory is used again.
    spare: Vec<Tree>,
    chunk_start: u64,
    /// `take` has returned an error.
    is_stopped: bool,
}

impl<C: Cuts, W, R> Chunker<'_, '_, C, W, R> {
    fn hand_on(&mut self, end: u64) {
        if let Some(chunk) = self.cuts.finish(std::mem::take(&mut self.builder.tree)) {
            let bytes_read = end.saturating_sub(std::mem::replace(&mut self.chunk_start, end));
            self.queue.give(Chunk { bytes_read, ..chunk });
        }
    }

    fn take(&mut self, (chunk, result): (Chunk, R)) -> Result<(), Stop> {
        (self.take)(self.queue.own, &chunk, result).inspect_err(|_| self.is_stopped = true)?;
        self.spare.push(chunk.tree);
        Ok(())
    }

    #[cold]
    fn cut(&mut self, offset: u64) -> Result<(), Stop> {
        self.hand_on(offset);
        while let Some(done) = self.queue.ready() {
            self.take(done)?;
        }
        self.builder.tree = self.spare.pop().map(Tree::cleared).unwrap_or_default();
        self.cuts.resume(&mut self.builder.tree);
        Ok(())
    }
}

impl<C: Cuts, W, R> Handler for Chunker<'_, '_, C, W, R> {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.cuts.start(&mut self.builder, tag)
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        if self.cuts.end(&mut self.builder, offset)? { self.cut(offset) } else { Ok(()) }
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.cuts.builder(&mut self.builder).text(text)
    }

    fn remark(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        self.cuts.builder(&mut self.builder).instruction(target, text)
    }
}

/// The start tag of the root element alone; nothing if the file is malformed before that tag ends.
pub(crate) fn read_root(file: &XmlFile) -> Tree {
    struct Root(TreeBuilder);
    impl Handler for Root {
        fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
            self.0.start(tag);
            Err(Stop::Halted)
        }

        fn end(&mut self, _: u64) -> Result<(), Stop> {
            Ok(())
        }
    }
    let mut root = Root(TreeBuilder::new(Tree::default(), Nodes::Content));
    // Whatever stops this reading also stops the next, which reports it.
    let _ = file.reader_at(0, 4096).map(|mut text| crate::libxml::parse(&mut text, &mut root));
    root.0.tree
}
