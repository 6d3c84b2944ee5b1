//! Cuts an XML file into trees of a bounded size, has workers process them, and takes their results in order.
//!
//! This is the only place where a document is parsed into trees. Where it is cut is up to a [`Cuts`]: between records,
//! or between any two elements.
//!
//! With several workers, they also parse a large file, in segments. This thread then takes the segments in order and
//! copies their elements into chunks, which come out just as if it had parsed the file itself.

use std::collections::VecDeque;

use hashbrown::HashSet;

use super::XmlFile;
use super::boundaries::{Repeating, SEGMENT_BYTES};
use super::builder::{Nodes, TreeBuilder};
use super::replay::{Events, SkippingTo, replay};
use super::segment::{Boundary, Segment, Span};
use crate::libxml::{Handler, MOST_NAMES, StartTag, Stop};
use crate::model::{Marks, Name, NodeId, Tree};
use crate::workers::{Queue, with_queue};

/// A chunk is handed on at about this size, which stays in a core's cache.
pub(super) const CHUNK_BYTES: usize = 256 * 1024;
/// A shorter file is parsed by one thread.
const LEAST_SHARED_BYTES: u64 = 1 << 20;
/// So many segments are parsed ahead for each worker, up to a number for all.
const AHEAD_PER_JOB: usize = 3;
const MOST_AHEAD: usize = 64;
const MOST_SPARE_BYTES: u64 = 4 * SEGMENT_BYTES;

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

    /// Whether the element that has just started, and that takes so many bytes, goes into the chunk with all in it.
    fn keeps_whole(&self, bytes: u64) -> bool;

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
    let nodes = cuts.nodes();
    let work = |worker: &mut W, task: Task| match task {
        Task::Parse { span, memory } => Done::Parsed(memory.parse(file, &span, nodes)),
        Task::Process(chunk) => {
            let result = work(worker, &chunk);
            Done::Processed(chunk, result)
        }
    };
    with_queue(jobs, own, new, &work, |queue| {
        let mut chunker = Chunker {
            cuts,
            builder: TreeBuilder::new(Tree::with_room(file.len().min(CHUNK_BYTES as u64) as usize), nodes),
            queue,
            take: &mut take,
            spare: Vec::new(),
            parsed: VecDeque::new(),
            chunk_start: 0,
            is_stopped: false,
        };
        let read = if jobs > 1 && file.json.is_none() && file.len() >= LEAST_SHARED_BYTES {
            chunker.read_in_segments(file, (AHEAD_PER_JOB * jobs).min(MOST_AHEAD))
        } else {
            file.parse(&mut chunker)
        };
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

/// As [`read_chunks`], where the other workers only parse.
pub(crate) fn each_chunk(
    file: &XmlFile,
    jobs: usize,
    cuts: &mut impl Cuts,
    mut take: impl FnMut(&Chunk),
) -> Result<(), Stop> {
    read_chunks(file, cuts, Workers { jobs, own: &mut (), new: &|| (), work: &|(), _| () }, |(), chunk, ()| {
        take(chunk);
        Ok(())
    })
}

enum Task {
    Parse { span: Span, memory: Segment },
    Process(Chunk),
}

enum Done<R> {
    Parsed(Option<Segment>),
    Processed(Chunk, R),
}

type Take<'a, W, R> = &'a mut dyn FnMut(&mut W, &Chunk, R) -> Result<(), Stop>;

struct Chunker<'a, 'q, C, W, R> {
    cuts: &'a mut C,
    builder: TreeBuilder,
    queue: &'a mut Queue<'q, W, Task, Done<R>>,
    take: Take<'a, W, R>,
    /// The trees of finished chunks, whose memory is used again.
    spare: Vec<Tree>,
    /// The segments that are back from the workers, in the order in which they were given.
    parsed: VecDeque<Option<Segment>>,
    chunk_start: u64,
    /// `take` has returned an error.
    is_stopped: bool,
}

impl<C: Cuts, W, R> Chunker<'_, '_, C, W, R> {
    fn hand_on(&mut self, end: u64) {
        if let Some(chunk) = self.cuts.finish(std::mem::take(&mut self.builder.tree)) {
            let bytes_read = end.saturating_sub(std::mem::replace(&mut self.chunk_start, end));
            self.queue.give_or_work(Task::Process(Chunk { bytes_read, ..chunk }));
        }
    }

    fn take(&mut self, done: Done<R>) -> Result<(), Stop> {
        match done {
            Done::Parsed(segment) => self.parsed.push_back(segment),
            Done::Processed(chunk, result) => {
                (self.take)(self.queue.own, &chunk, result).inspect_err(|_| self.is_stopped = true)?;
                if chunk.bytes_read <= MOST_SPARE_BYTES {
                    self.spare.push(chunk.tree);
                }
            }
        }
        Ok(())
    }

    /// A segment that fails at a true boundary has a fault or a DOCTYPE. The file is then parsed in one piece, which
    /// gives the same message as with one worker, and what lies before that boundary is passed over.
    fn read_in_segments(&mut self, file: &XmlFile, most_ahead: usize) -> Result<(), Stop> {
        let (mut proven, mut names) = (Boundary::default(), HashSet::new());
        // The segments that are under way, and the start of the one after them.
        let (mut spans, mut next) = (VecDeque::new(), None);
        let (mut repeating, mut spare) = (None::<Repeating>, Vec::new());
        // It grows while guesses are right, so that wrong ones waste little.
        let mut ahead = 1;
        loop {
            if spans.is_empty() && next.as_ref() != Some(&proven) {
                (next, repeating, ahead) = (Some(proven.clone()), spare.last().and_then(Repeating::of), 1);
            }
            while spans.len() < ahead
                && let Some(start) = next.take()
            {
                let least_end = start.offset + SEGMENT_BYTES;
                next = repeating.as_ref().and_then(|repeating| repeating.boundary_after(file, least_end));
                let least_end = next.as_ref().map_or(least_end, |next| next.offset);
                let limit = (start != proven).then_some(least_end + SEGMENT_BYTES);
                let span = Span { start, least_end, limit };
                self.queue.give(Task::Parse { span: span.clone(), memory: spare.pop().unwrap_or_default() });
                spans.push_back(span);
            }
            let segment = self.next_segment()?;
            let counts = |span: Span| span.start == proven && (segment.is_some() || span.limit.is_none());
            if !spans.pop_front().is_some_and(counts) {
                // The guesses after a wrong one are not followed any further.
                next = None;
                continue;
            }
            names.extend(segment.iter().flat_map(|segment| segment.names.iter().copied()));
            let Some(segment) = segment.filter(|_| names.len() <= MOST_NAMES) else {
                return file.parse(&mut SkippingTo::new(proven.offset, self));
            };
            replay(&segment, self)?;
            let Some(end) = segment.end.clone() else { return Ok(()) };
            // The memory of a segment that had a very long value is given back.
            if end.offset - proven.offset <= MOST_SPARE_BYTES {
                spare.push(segment);
            }
            (proven, ahead) = (end, most_ahead.min(ahead + 1));
        }
    }

    fn next_segment(&mut self) -> Result<Option<Segment>, Stop> {
        loop {
            if let Some(segment) = self.parsed.pop_front() {
                return Ok(segment);
            }
            let done = self.queue.wait().expect("a segment is under way");
            self.take(done)?;
        }
    }

    #[cold]
    fn cut(&mut self, offset: u64) -> Result<(), Stop> {
        self.hand_on(offset);
        while let Some(done) = self.queue.ready() {
            self.take(done)?;
        }
        self.builder.tree = self
            .spare
            .pop()
            .map(if self.queue.is_shared() { Tree::reclaimed } else { Tree::cleared })
            .unwrap_or_default();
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

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        self.cuts.builder(&mut self.builder).instruction(target, text)
    }

    fn mark(&mut self, marks: Marks, attribute: Option<Name>) {
        self.cuts.builder(&mut self.builder).mark(marks, attribute);
    }
}

impl<C: Cuts, W, R> Events for Chunker<'_, '_, C, W, R> {
    #[inline]
    fn take_content(&mut self, tree: &Tree, element: NodeId, bytes: u64) -> bool {
        let is_whole = self.cuts.keeps_whole(bytes);
        if is_whole {
            self.builder.tree.copy_content(tree, element);
        }
        is_whole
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
    let _ = file.parse_start(&mut root);
    root.0.tree
}
