//! An index over the items of a sequence. It finds the positions whose keys equal some values and lie within bounds.
//!
//! Entries with the same equality keys form a group, which a hash table finds. Each entry is a point whose coordinates
//! are the ranks of its ordered keys and its position. The points are sorted, and a binary tree of bounding boxes over
//! them answers a range query without visiting the points outside it.

use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::value::{Item, Key, Relation, Scale};

/// Two ordered keys are enough to find the period that holds a date, or the periods that overlap one.
pub(super) const ORDERED_KEYS: usize = 2;
/// The coordinate that holds an item's position in the sequence.
const POSITION: usize = ORDERED_KEYS;
/// So many points are scanned, not split further.
const LEAF_POINTS: usize = 8;

type Point = [u32; ORDERED_KEYS + 1];
/// A range for each coordinate.
pub(super) type Bounds = [Range<u32>; ORDERED_KEYS + 1];
pub(super) type Keys = SmallVec<[Key; 1]>;

/// The keys of one item.
#[derive(Clone, Default)]
pub(super) struct Entry<'a> {
    pub equal: Keys,
    /// The value of each of those keys that is approximate.
    pub samples: Vec<Item<'a>>,
    pub ordered: Keys,
}

impl<'a> Entry<'a> {
    /// This entry with one more equality key, which is that of `value`.
    pub(super) fn with_equal(&self, key: Key, value: &Item<'a>) -> Self {
        let mut longer = self.clone();
        if key.is_approximate() {
            longer.samples.push(value.clone());
        }
        longer.equal.push(key);
        longer
    }

    pub(super) fn with_ordered(&self, key: Key) -> Self {
        let mut longer = self.clone();
        longer.ordered.push(key);
        longer
    }
}

/// The entries that any search by equal values finds either all or none of.
#[derive(Debug)]
pub(super) struct Group {
    pub number: u32,
    pub samples: Vec<Item<'static>>,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    /// For each condition of the search, the scale of its keys. It is that of the first key that had one.
    pub scales: Vec<Option<Scale>>,
    /// A key has several values for one item, so the number of entries found is not the number of items.
    pub has_repeats: bool,
    groups: HashMap<Keys, SmallVec<[Group; 1]>>,
    /// The positions of the items that the index cannot decide, by the equality keys that it got before it gave up.
    undecided: HashMap<Keys, Vec<u32>>,
    /// Where each group starts among the points, and where the last one ends.
    starts: Vec<usize>,
    points: Vec<Point>,
    /// The distinct values of each ordered key, in order. A rank is a position in such a list.
    ranked: [Vec<Key>; ORDERED_KEYS],
    /// The bounding box of each tree node. Node 1 has all points, and the halves of node `n` are `2n` and `2n + 1`.
    boxes: Vec<Bounds>,
}

#[derive(Default)]
pub(super) struct IndexBuilder {
    pub index: Index,
    /// The group, the position and the ordered keys of each entry.
    entries: Vec<(u32, u32, Keys)>,
    groups: u32,
}

impl IndexBuilder {
    /// Entries must come in the order of their positions.
    pub(super) fn add<'a>(
        &mut self,
        position: u32,
        entry: &Entry<'a>,
        are_alike: impl Fn(&Item<'a>, &Item<'a>) -> bool,
    ) {
        let groups = self.index.groups.entry(entry.equal.clone()).or_default();
        let fits = |group: &&Group| group.samples.iter().zip(&entry.samples).all(|(a, b)| are_alike(a, b));
        let number = groups.iter().find(fits).map_or(self.groups, |group| group.number);
        if number == self.groups {
            groups.push(Group { number, samples: entry.samples.iter().cloned().map(Item::into_owned).collect() });
            self.groups += 1;
        }
        self.entries.push((number, position, entry.ordered.clone()));
    }

    pub(super) fn add_undecided(&mut self, position: u32, equal: &Keys) {
        self.index.undecided.entry(equal.clone()).or_default().push(position);
    }

    pub(super) fn finish(self) -> Index {
        let Self { mut index, entries, groups } = self;
        for (dimension, ranked) in index.ranked.iter_mut().enumerate() {
            ranked.extend(entries.iter().filter_map(|(_, _, ordered)| ordered.get(dimension).cloned()));
            ranked.sort_unstable();
            ranked.dedup();
        }
        let mut sorted = Vec::with_capacity(entries.len());
        for (group, position, ordered) in entries {
            let mut point = Point::default();
            for (dimension, key) in ordered.iter().enumerate() {
                point[dimension] = index.ranked[dimension].partition_point(|other| other < key) as u32;
            }
            point[POSITION] = position;
            sorted.push((group, point));
        }
        sorted.sort_unstable();
        index.starts = (0..=groups).map(|group| sorted.partition_point(|&(other, _)| other < group)).collect();
        index.points = sorted.into_iter().map(|(_, point)| point).collect();
        if !index.points.is_empty() {
            index.boxes.resize(2 * index.points.len().div_ceil(LEAF_POINTS).next_power_of_two(), Bounds::default());
            index.fill_box(1, 0..index.points.len());
        }
        index
    }
}

/// Bounds that allow any keys, at these positions.
pub(super) fn at_positions(positions: Range<u32>) -> Bounds {
    [0..u32::MAX, 0..u32::MAX, positions]
}

/// The same bounds on the keys, at other positions.
pub(super) fn moved_to(bounds: &Bounds, positions: Range<u32>) -> Bounds {
    [bounds[0].clone(), bounds[1].clone(), positions]
}

fn box_of(point: &Point) -> Bounds {
    point.map(|coordinate| coordinate..coordinate + 1)
}

fn around(a: Bounds, b: Bounds) -> Bounds {
    std::array::from_fn(|at| a[at].start.min(b[at].start)..a[at].end.max(b[at].end))
}

fn halves(span: &Range<usize>) -> [Range<usize>; 2] {
    let middle = span.start.midpoint(span.end);
    [span.start..middle, middle..span.end]
}

fn overlaps<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

fn encloses<T: Ord>(outer: &Range<T>, inner: &Range<T>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// A range query under way.
struct Query<F> {
    /// The points of the group.
    points: Range<usize>,
    bounds: Bounds,
    /// Of two halves, the one with the later positions is visited first.
    from_end: bool,
    /// Takes a run of points that all lie within the bounds, and their box. It may narrow the bounds.
    take: F,
}

impl Index {
    fn fill_box(&mut self, node: usize, span: Range<usize>) -> Bounds {
        self.boxes[node] = if span.len() <= LEAF_POINTS {
            self.points[span].iter().map(box_of).reduce(around).expect("no tree node is empty")
        } else {
            let [left, right] = halves(&span);
            around(self.fill_box(2 * node, left), self.fill_box(2 * node + 1, right))
        };
        self.boxes[node].clone()
    }

    pub(super) fn groups(&self, equal: &[Key]) -> &[Group] {
        self.groups.get(equal).map_or(&[], |groups| groups)
    }

    /// The undecided items at these positions whose known keys are exactly `equal`.
    pub(super) fn undecided(&self, equal: &[Key], positions: &Range<u32>) -> &[u32] {
        let all = self.undecided.get(equal).map_or(&[][..], |all| all);
        &all[all.partition_point(|&at| at < positions.start)..all.partition_point(|&at| at < positions.end)]
    }

    /// The ranks of the keys for which `key relation wanted` holds.
    pub(super) fn ranks(&self, dimension: usize, relation: Relation, wanted: &Key) -> Range<u32> {
        let ranked = &self.ranked[dimension];
        let below = ranked.partition_point(|key| key < wanted) as u32;
        let up_to = ranked.partition_point(|key| key <= wanted) as u32;
        match relation {
            Relation::Less => 0..below,
            Relation::LessOrEqual => 0..up_to,
            Relation::Greater => up_to..u32::MAX,
            Relation::GreaterOrEqual => below..u32::MAX,
            Relation::Equal | Relation::NotEqual => unreachable!("only ordered keys have ranks"),
        }
    }

    /// How many entries of the group lie within the bounds.
    pub(super) fn count(&self, group: u32, bounds: Bounds) -> usize {
        let mut count = 0;
        self.query(group, bounds, false, |points, _, _| count += points.len());
        count
    }

    /// Appends the positions of those entries, in no particular order.
    pub(super) fn collect(&self, group: u32, bounds: Bounds, out: &mut Vec<u32>) {
        self.query(group, bounds, false, |points, _, _| out.extend(points.iter().map(|point| point[POSITION])));
    }

    /// The first position among those entries, or the last.
    pub(super) fn outermost(&self, group: u32, bounds: Bounds, from_end: bool) -> Option<u32> {
        let mut best = None;
        self.query(group, bounds, from_end, |_, found, bounds| {
            if from_end {
                best = Some(found[POSITION].end - 1);
                bounds[POSITION].start = found[POSITION].end;
            } else {
                best = Some(found[POSITION].start);
                bounds[POSITION].end = found[POSITION].start;
            }
        });
        best
    }

    fn query(&self, group: u32, bounds: Bounds, from_end: bool, take: impl FnMut(&[Point], &Bounds, &mut Bounds)) {
        let points = self.starts[group as usize]..self.starts[group as usize + 1];
        let mut query = Query { points: points.clone(), bounds, from_end, take };
        if points.len() <= LEAF_POINTS {
            self.scan(points, &mut query);
        } else {
            self.visit(1, 0..self.points.len(), &mut query);
        }
    }

    fn visit(&self, node: usize, span: Range<usize>, query: &mut Query<impl FnMut(&[Point], &Bounds, &mut Bounds)>) {
        let sides = || query.bounds.iter().zip(&self.boxes[node]);
        if !overlaps(&query.points, &span) || !sides().all(|(wanted, side)| overlaps(wanted, side)) {
            return;
        }
        if encloses(&query.points, &span) && sides().all(|(wanted, side)| encloses(wanted, side)) {
            (query.take)(&self.points[span], &self.boxes[node], &mut query.bounds);
        } else if span.len() <= LEAF_POINTS {
            self.scan(span.start.max(query.points.start)..span.end.min(query.points.end), query);
        } else {
            let [left, right] = [2 * node, 2 * node + 1].map(|half| &self.boxes[half][POSITION]);
            let is_right_first = if query.from_end { right.end > left.end } else { right.start < left.start };
            for half in if is_right_first { [1, 0] } else { [0, 1] } {
                self.visit(2 * node + half, halves(&span)[half].clone(), query);
            }
        }
    }

    fn scan(&self, span: Range<usize>, query: &mut Query<impl FnMut(&[Point], &Bounds, &mut Bounds)>) {
        for point in &self.points[span] {
            if query.bounds.iter().zip(point).all(|(wanted, coordinate)| wanted.contains(coordinate)) {
                (query.take)(std::slice::from_ref(point), &box_of(point), &mut query.bounds);
            }
        }
    }
}
