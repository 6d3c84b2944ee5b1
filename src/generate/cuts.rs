//! Where `split` may end a file: not where that leaves a loop with fewer turns than the XSD needs, on either side.

use super::Generator;
use super::layout::FrameId;
use super::template::{ElementId, Role};

/// A loop that must have several turns in each parent.
#[derive(Clone, Copy)]
struct Minimum {
    element: ElementId,
    turns: usize,
}

/// The turn of a loop that a record is, or lies in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    parent: Option<FrameId>,
    turn: u32,
}

impl Generator<'_> {
    /// How many of the records that fill a file it keeps. `later` are those that wait for the next files, each of which
    /// has room for `room`. It keeps them all if no earlier end is better.
    pub(crate) fn cut(&self, held: &[u32], later: impl Iterator<Item = u32> + Clone, room: usize) -> usize {
        let minimum =
            |(element, turns): (ElementId, u32)| (turns > 1).then_some(Minimum { element, turns: turns as usize });
        let loops = self.template.iter().filter(|(_, element)| element.role != Role::Plain);
        let minima: Vec<Minimum> =
            loops.filter_map(|(id, element)| minimum((id, element.repeat.as_ref()?.fewest))).collect();
        let Some(reach) = minima.iter().map(|minimum| 2 * minimum.turns).max() else { return held.len() };
        let is_good = |&end: &usize| {
            let (before, after) = (held[..end].iter().rev().copied(), held[end..].iter().copied().chain(later.clone()));
            minima.iter().all(|&minimum| self.leaves_enough(minimum, before.clone(), after.clone(), room))
        };
        let is_worth_trying =
            |&end: &usize| held.len() - end < reach || self.siblings_key(held[end - 1]) != self.siblings_key(held[end]);
        (1..=held.len()).rev().filter(is_worth_trying).take(2 * reach).find(is_good).unwrap_or(held.len())
    }

    /// `before` and `after` both lead away from the cut.
    fn leaves_enough(
        &self,
        minimum: Minimum,
        before: impl Iterator<Item = u32>,
        after: impl Iterator<Item = u32>,
        room: usize,
    ) -> bool {
        // No more records than these can matter, which keeps the time linear.
        let horizon = minimum.turns.saturating_mul(room);
        let turns_in_parent = |records: &mut dyn Iterator<Item = u32>| {
            let mut places = records.take(horizon).filter_map(|record| self.place(record, minimum.element));
            let mut last = places.next()?;
            let parent = last.parent;
            let others = places.take_while(|place| place.parent == parent);
            Some((parent, 1 + others.filter(|&place| std::mem::replace(&mut last, place) != place).count()))
        };
        match (turns_in_parent(&mut { before }), turns_in_parent(&mut { after })) {
            (Some((parent, kept)), Some((same, left))) if parent == same => {
                kept >= minimum.turns && left >= left.div_ceil(room) * minimum.turns
            }
            _ => true,
        }
    }

    fn place(&self, record: u32, element: ElementId) -> Option<Place> {
        let own = (record, &self.layout.records[record as usize]);
        let frames = self.layout.frames_of(record).map(|frame| (frame, &self.layout.frames[frame as usize]));
        let (number, turn) = frames.chain([own]).find(|(_, turn)| turn.element == element)?;
        Some(Place { parent: turn.frame, turn: number })
    }
}
