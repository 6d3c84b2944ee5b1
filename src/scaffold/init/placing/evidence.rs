//! What the name and the columns of one table say about the element that its rows become.

use std::cmp::Reverse;

use hashbrown::HashMap;

use crate::scaffold::init::matching::{Context, Matcher, Namesake};
use crate::scaffold::init::outline::{NodeId, Outline, ROOT};

// An element gains points for each column that fits in it. It loses some for each optional step down to the column or
// to itself, for each word that the header leaves out, and for a column that fits only as a list.
const COLUMN_FITS: isize = 100;
const OPTIONAL_STEP_INSIDE: isize = 10;
const OPTIONAL_STEP_OUTSIDE: isize = 15;
const UNSAID_WORD: isize = 15;
const ONLY_AS_LIST: isize = 30;
/// An element that is not this far ahead of one in another branch is not chosen. It is most of one column.
const CLEAR_LEAD: isize = 70;

/// The element that a row is about. It need not repeat: a row of `sellers` is about the seller of an invoice.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub element: NodeId,
    pub basis: Basis,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    Mapped,
    /// It has exactly the name of the table.
    Name,
    SimilarName,
    Columns,
}

/// A subject, or else the elements that the user must choose from.
pub(super) type Choice = Result<Subject, Vec<NodeId>>;

pub(super) struct Evidence {
    mapped: Option<NodeId>,
    /// Where `--map` puts its columns.
    mapped_places: Vec<NodeId>,
    pub namesakes: Vec<Namesake>,
    /// The elements that can be loops, each with its points, the best first.
    scores: Vec<(NodeId, isize)>,
}

impl Evidence {
    /// `mapped_columns` has the places that `--map` gives each column, or `None` for a column that it does not name.
    pub(super) fn gather(
        outline: &Outline<'_>,
        matcher: &Matcher,
        table: usize,
        mapped: Option<NodeId>,
        mapped_columns: &[Option<Vec<NodeId>>],
    ) -> Self {
        let context = Context { words: matcher.table_words(table), ..Context::default() };
        let mut scores: HashMap<NodeId, isize> = HashMap::new();
        for (header, mapped) in matcher.headers[table].iter().zip(mapped_columns) {
            let places: Vec<(NodeId, usize)> = match mapped {
                Some(places) => places.iter().map(|&place| (place, 0)).collect(),
                None => {
                    let fits = matcher.fits(outline, header, &context);
                    fits.iter().map(|fit| (fit.place, fit.unsaid.len().min(3))).collect()
                }
            };
            let mut best: HashMap<NodeId, isize> = HashMap::new();
            for (place, unsaid) in places {
                for (element, loss) in [(outline.loop_of(place), 0), (outline.group_of(place), ONLY_AS_LIST)] {
                    let steps = (outline[place].optional_depth - outline[element].optional_depth).min(5) as isize;
                    let points = COLUMN_FITS - loss - OPTIONAL_STEP_INSIDE * steps - UNSAID_WORD * unsaid as isize;
                    best.entry(element).and_modify(|own| *own = points.max(*own)).or_insert(points);
                }
            }
            for (element, points) in best {
                let start = -OPTIONAL_STEP_OUTSIDE * outline[element].optional_depth as isize;
                *scores.entry(element).or_insert(start) += points;
            }
        }
        let mut scores: Vec<_> = scores.into_iter().collect();
        scores.sort_by_key(|&(element, score)| (Reverse(score), element == ROOT, element));
        let mapped_places = mapped_columns.iter().flatten().flatten().copied().collect();
        Self { mapped, mapped_places, namesakes: matcher.namesakes(outline, table), scores }
    }

    fn score(&self, element: NodeId) -> isize {
        self.scores.iter().find(|&&(own, _)| own == element).map_or(0, |&(_, score)| score)
    }

    /// The elements that could take the rows, the likeliest first.
    pub(super) fn likely(&self, outline: &Outline<'_>) -> Vec<NodeId> {
        let named = self.namesakes.iter().map(|own| own.element).filter(|&id| outline.loop_of(id) == id);
        let mut likely: Vec<NodeId> = named.collect();
        let best = self.scores.first().map_or(0, |&(_, score)| score);
        for &(element, _) in self.scores.iter().take_while(|&&(_, score)| 2 * score > best) {
            if !likely.contains(&element) {
                likely.push(element);
            }
        }
        if likely.is_empty() { outline.main_loops() } else { likely }
    }

    /// The element that the table is about if it is no loop: the one that `--map` or its name gives.
    pub(super) fn described(&self, outline: &Outline<'_>) -> Option<Subject> {
        match (self.mapped, &self.namesakes[..]) {
            (Some(element), _) => Some(Subject { element, basis: Basis::Mapped }),
            (None, [only]) if outline.loop_of(only.element) != only.element => Some(Subject::named(only)),
            (None, _) => None,
        }
    }

    /// The subject of the rows, which must lie inside `parent` if there is one.
    pub(super) fn choose(&self, outline: &Outline<'_>, parent: Option<NodeId>) -> Choice {
        let is_inside = |id: NodeId| parent.is_none_or(|parent| id != parent && outline.contains(parent, id));
        if let Some(element) = self.mapped {
            let subject = Subject { element, basis: Basis::Mapped };
            return if is_inside(outline.loop_of(element)) { Ok(subject) } else { Err(Vec::new()) };
        }
        let is_possible = |id: NodeId| {
            let mut groups = self.mapped_places.iter().map(|&place| outline.group_of(place));
            is_inside(id) && (self.mapped_places.is_empty() || groups.any(|group| outline.are_nested(group, id)))
        };
        let scored: Vec<_> = self.scores.iter().copied().filter(|&(id, _)| is_possible(id)).collect();
        let is_loop = |own: &&Namesake| outline.loop_of(own.element) == own.element && is_possible(own.element);
        let mut named: Vec<&Namesake> = self.namesakes.iter().filter(is_loop).collect();
        named.sort_by_key(|own| Reverse(self.score(own.element)));

        if let Some(first) = named.first() {
            let score = self.score(first.element);
            let close = named.iter().map(|own| own.element).filter(|&id| self.score(id) > score - CLEAR_LEAD);
            // The columns overrule the name only so far as to raise a doubt.
            let doubt = scored.first().filter(|&&(best, points)| {
                points > 2 * score.max(COLUMN_FITS) && !outline.contains(first.element, best)
            });
            let open: Vec<NodeId> = close.chain(doubt.map(|&(best, _)| best)).collect();
            return if open.len() == 1 { Ok(Subject::named(first)) } else { Err(open) };
        }
        let open: Vec<NodeId> = match scored.first() {
            None => outline.main_loops().into_iter().filter(|&id| is_possible(id)).collect(),
            // Of two nested elements either will do, since the columns that are placed settle the level later.
            Some(&(best, score)) => {
                let close = scored.iter().filter(|&&(_, points)| points > score - CLEAR_LEAD).map(|&(id, _)| id);
                let close: Vec<NodeId> = close.collect();
                if close.iter().all(|&id| outline.are_nested(id, best)) { vec![best] } else { close }
            }
        };
        match open[..] {
            [element] => Ok(Subject { element, basis: Basis::Columns }),
            _ => Err(open),
        }
    }

    /// Whether the rows could stand inside `parent` about as well as anywhere.
    pub(super) fn can_be_in(&self, outline: &Outline<'_>, parent: NodeId) -> bool {
        let best = self.scores.first().map_or(0, |&(_, score)| score);
        let is_named_elsewhere = self.choose(outline, None).is_ok_and(|own| own.basis == Basis::Name);
        match self.choose(outline, Some(parent)) {
            Ok(subject) if subject.basis != Basis::Columns => true,
            _ if is_named_elsewhere => false,
            Ok(subject) => 2 * self.score(subject.element) >= best,
            Err(open) => open.first().is_some_and(|&element| 2 * self.score(element) >= best),
        }
    }
}

impl Subject {
    fn named(namesake: &Namesake) -> Self {
        Self { element: namesake.element, basis: if namesake.is_exact { Basis::Name } else { Basis::SimilarName } }
    }

    /// Whether the user or the name of the table has said what one row is.
    pub(super) fn is_settled(self) -> bool {
        matches!(self.basis, Basis::Mapped | Basis::Name)
    }
}
