//! Reads a file in slices for expressions to walk, so that it streams whatever its shape.
//!
//! Only large elements are cut, so a small parent is whole in its slice, with what comes later in it. A large one is a
//! shell with a gap. Given an [`Outline`] from an earlier reading, it also has those of its children that were asked
//! for, each in its place.

use hashbrown::{HashMap, HashSet};

use super::text::{Indentation, PendingText};
use super::{BATCH_BYTES, RecordTest, XmlFile, at, ensure_room, open};
use crate::libxml::{self, Handler, StartTag, Stop};
use crate::model::{Name, NodeId, NodeKind, Place, Symbol, Tree};

/// Of the file. A shorter element is never cut.
const LARGE_BYTES: u64 = 256 << 10;
/// The most that an outline keeps of one shell's children of one name.
const MOST_KEPT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Slice {
    pub tree: Tree,
    /// Elements that belong to other slices, in document order.
    pub copies: Vec<NodeId>,
}

/// Takes a slice that ends at an offset, and gives back a tree to fill next.
pub(crate) type SliceSink<'a> = &'a mut dyn FnMut(Slice, u64) -> Result<Tree, Stop>;

/// The children of each large element, by the offset where it starts.
#[derive(Default)]
pub(crate) struct Outline {
    shells: HashMap<u64, Children>,
    kept: Tree,
}

#[derive(Default)]
struct Children {
    count: u64,
    by_name: HashMap<Name, Tally>,
    /// Each with its position among the child elements.
    kept: Vec<(u64, NodeId)>,
    has_text: bool,
}

#[derive(Default)]
struct Tally {
    count: u64,
    kept_bytes: usize,
}

pub(crate) fn start_of(tree: &Tree, node: NodeId) -> u64 {
    if let Place::Byte(offset) = tree.origin(node).place() { offset } else { 0 }
}

/// No element for which `stays_whole` holds is cut. It is asked when little more than the start tag is known.
pub(crate) fn read_slices(
    file: &XmlFile,
    stays_whole: RecordTest<'_>,
    outline: Option<&Outline>,
    indentation: Indentation,
    sink: SliceSink<'_>,
) -> Result<(), Stop> {
    let tree = Tree::with_room(file.len().min(BATCH_BYTES as u64) as usize);
    let slice = Slice { tree, copies: Vec::new() };
    let mut reader = Reader {
        stays_whole,
        outline,
        sink,
        slice,
        shells: Vec::new(),
        whole: None,
        cut_at: BATCH_BYTES,
        offset: 0,
        text: PendingText::new(indentation),
    };
    libxml::parse(&mut file.reader().map_err(Stop::Io)?, &mut reader)?;
    (reader.sink)(reader.slice, file.len()).map(drop)
}

impl Outline {
    /// Keeps the children that have one of these local names.
    pub(crate) fn read(file: &XmlFile, stays_whole: RecordTest<'_>, names: &HashSet<Symbol>) -> Result<Self, Stop> {
        let mut outline = Self::default();
        read_slices(file, stays_whole, None, Indentation::Nodes, &mut |Slice { tree, .. }, _| {
            for shell in tree.subtree(NodeId::DOCUMENT).skip(1).filter(|&node| tree.shell(node).is_some()) {
                outline.add_children(&tree, shell, names);
            }
            Ok(tree)
        })?;
        for children in outline.shells.values_mut() {
            let by_name = &children.by_name;
            children.kept.retain(|&(_, child)| by_name[&outline.kept.name(child)].kept_bytes <= MOST_KEPT_BYTES);
        }
        Ok(outline)
    }

    fn add_children(&mut self, tree: &Tree, shell: NodeId, names: &HashSet<Symbol>) {
        let mut children = self.shells.remove(&start_of(tree, shell)).unwrap_or_default();
        for child in tree.children(shell) {
            let is_shell = tree.shell(child).is_some();
            match tree.kind(child) {
                NodeKind::Text => children.has_text |= !tree.is_white_space(child),
                NodeKind::Element if is_shell && self.shells.contains_key(&start_of(tree, child)) => {}
                NodeKind::Element => {
                    let tally = children.by_name.entry(tree.name(child)).or_default();
                    if !is_shell && tally.kept_bytes <= MOST_KEPT_BYTES && names.contains(&tree.name(child).local()) {
                        let before = self.kept.bytes();
                        children.kept.push((children.count, self.kept.next_id()));
                        self.kept.copy_subtree(tree, child);
                        tally.kept_bytes += self.kept.bytes() - before;
                    }
                    tally.count += 1;
                    children.count += 1;
                }
                _ => {}
            }
        }
        self.shells.insert(start_of(tree, shell), children);
    }
}

/// A shell whose end tag is still to come.
struct Shell {
    node: NodeId,
    /// How many of its child elements ended in earlier slices.
    passed: u64,
}

struct Reader<'a, 's> {
    stays_whole: RecordTest<'a>,
    outline: Option<&'a Outline>,
    sink: SliceSink<'s>,
    slice: Slice,
    /// From the root element down.
    shells: Vec<Shell>,
    /// An element that must end before the next cut.
    whole: Option<NodeId>,
    cut_at: usize,
    offset: u64,
    text: PendingText,
}

impl Reader<'_, '_> {
    fn may_cut(&mut self) -> bool {
        let tree = &self.slice.tree;
        let (current, start) = (tree.current(), start_of(tree, tree.current()));
        if current == NodeId::DOCUMENT
            || self.offset.saturating_sub(start) < LARGE_BYTES
            || self.outline.is_some_and(|outline| !outline.shells.contains_key(&start))
            || self.whole.is_some_and(|whole| tree.is_open(whole))
        {
            return false;
        }
        let uncut = std::iter::once(current).chain(tree.ancestors(current));
        let uncut: Vec<NodeId> = uncut.take_while(|&open| tree.shell(open).is_none()).collect();
        self.whole = uncut.iter().rev().copied().find(|&open| (self.stays_whole)(tree, open));
        if self.whole.is_some() {
            return false;
        }
        for &node in uncut.iter().rev() {
            self.shells.push(Shell { node, passed: 0 });
            self.slice.tree.mark_shell(node, self.shells.len() as u32);
        }
        true
    }

    #[cold]
    fn cut(&mut self) -> Result<(), Stop> {
        let mut shells = std::mem::take(&mut self.shells);
        for (shell, depth) in shells.iter_mut().rev().zip(0..) {
            // All but the innermost have a child that goes on.
            shell.passed = self.fill_in(shell) - depth.min(1);
            self.slice.tree.close();
        }
        let (old, mut tags) = (&self.slice.tree, Tree::default());
        shells.iter_mut().for_each(|shell| shell.node = tags.copy_start_tag(old, shell.node));
        self.slice.tree = (self.sink)(std::mem::take(&mut self.slice), self.offset)?;
        self.slice.tree.clear();
        for shell in &mut shells {
            shell.node = self.slice.tree.copy_start_tag(&tags, shell.node);
            self.copy_children(shell.node, 0..shell.passed);
        }
        // Copies must not cost more than the slice's own content.
        let known = shells.iter().filter_map(|shell| self.outline?.shells.get(&start_of(&self.slice.tree, shell.node)));
        let kept = known.flat_map(|children| children.by_name.values()).map(|tally| tally.kept_bytes);
        self.cut_at = BATCH_BYTES + 2 * (tags.bytes() + kept.filter(|&bytes| bytes <= MOST_KEPT_BYTES).sum::<usize>());
        self.shells = shells;
        Ok(())
    }

    fn copy_children(&mut self, shell: NodeId, positions: std::ops::Range<u64>) {
        let Slice { tree, copies } = &mut self.slice;
        let Some(outline) = self.outline else { return };
        let kept = outline.shells.get(&start_of(tree, shell)).into_iter().flat_map(|children| &children.kept);
        for &(_, child) in kept.filter(|(position, _)| positions.contains(position)) {
            copies.push(tree.next_id());
            tree.copy_subtree(&outline.kept, child);
        }
    }

    /// Gives the open shell its later children, and gaps for all that it lacks. Returns how many of its child elements
    /// have started.
    #[cold]
    fn fill_in(&mut self, shell: &Shell) -> u64 {
        let Slice { tree, copies } = &self.slice;
        let own = tree.child_elements(shell.node).filter(|child| copies.binary_search(child).is_err());
        let started = shell.passed + own.count() as u64;
        self.copy_children(shell.node, started..u64::MAX);
        let tree = &mut self.slice.tree;
        let known = self.outline.and_then(|outline| outline.shells.get(&start_of(tree, shell.node)));
        let Some(children) = known.filter(|children| !children.has_text) else {
            tree.add_gap(Name::NONE, 0..0);
            return started;
        };
        let mut present: HashMap<Name, u64> = HashMap::new();
        tree.child_elements(shell.node).for_each(|child| *present.entry(tree.name(child)).or_default() += 1);
        let lacking = children.by_name.iter().filter(|(name, tally)| present.get(*name) != Some(&tally.count));
        lacking.for_each(|(&name, _)| tree.add_gap(name, 0..0));
        // The white space between the children is never all here.
        tree.add_gap(Name::new("", "", "#space"), 0..0);
        started
    }
}

impl Handler for Reader<'_, '_> {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.text.before_start_tag(&mut self.slice.tree, self.offset);
        self.offset = tag.offset;
        open(&mut self.slice.tree, tag);
        Ok(())
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        self.text.before_end_tag(&mut self.slice.tree, self.offset);
        self.offset = offset;
        let current = self.slice.tree.current();
        if let Some(shell) = self.shells.pop_if(|shell| shell.node == current) {
            self.fill_in(&shell);
        }
        self.slice.tree.close();
        if self.slice.tree.bytes() < self.cut_at {
            return Ok(());
        }
        ensure_room(&self.slice.tree, offset)?;
        if self.may_cut() { self.cut() } else { Ok(()) }
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.text.add(&mut self.slice.tree, text);
        ensure_room(&self.slice.tree, self.offset)
    }

    fn remark(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        let kind = if target == Name::NONE { NodeKind::Comment } else { NodeKind::Instruction };
        self.text.before_remark(&mut self.slice.tree, self.offset);
        self.slice.tree.add_value(kind, target, text, at(self.offset));
        ensure_room(&self.slice.tree, self.offset)
    }
}
