//! Chooses where `split` ends a file, so that no loop is left with fewer iterations than the XSD needs on either side.

use super::layout::FrameId;
use super::template::{ElementId, Role};
use super::{Generator, positions};

/// A loop that must have several iterations in each parent.
#[derive(Clone, Copy)]
struct Minimum {
    element: ElementId,
    iterations: usize,
}

/// The iteration of a loop that a record is, or lies in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    parent: Option<FrameId>,
    iteration: u32,
}

/// Returns how many of the records in `held` the file keeps. `later` are the records for the next files, each of which
/// holds up to `room`. The file keeps all if no earlier end is better.
pub(crate) fn cut(
    generator: &Generator<'_>,
    held: &[u32],
    later: impl Iterator<Item = u32> + Clone,
    room: usize,
) -> usize {
    let minimum = |(element, iterations): (ElementId, u32)| {
        (iterations > 1).then_some(Minimum { element, iterations: iterations as usize })
    };
    let loops = generator.template.iter().filter(|(_, element)| element.role != Role::Plain);
    let minima: Vec<Minimum> =
        loops.filter_map(|(id, element)| minimum((id, element.repeat.as_ref()?.fewest))).collect();
    let Some(window) = minima.iter().map(|minimum| 2 * minimum.iterations).max() else { return held.len() };
    let is_good = |&end: &usize| {
        let before = held[..end].iter().rev().copied();
        let after = held[end..].iter().copied().chain(later.clone());
        minima.iter().all(|&minimum| leaves_enough(generator, minimum, before.clone(), after.clone(), room))
    };
    let is_worth_trying = |&end: &usize| {
        held.len() - end < window
            || positions::siblings_key(generator, held[end - 1]) != positions::siblings_key(generator, held[end])
    };
    (1..=held.len()).rev().filter(is_worth_trying).take(2 * window).find(is_good).unwrap_or(held.len())
}

/// Whether a cut leaves enough iterations on both sides. `before` and `after` both start at the cut and lead away from
/// it.
fn leaves_enough(
    generator: &Generator<'_>,
    minimum: Minimum,
    before: impl Iterator<Item = u32>,
    after: impl Iterator<Item = u32>,
    room: usize,
) -> bool {
    // No more records than these can matter, which keeps the time linear.
    let horizon = minimum.iterations.saturating_mul(room);
    let iterations_in_parent = |records: &mut dyn Iterator<Item = u32>| {
        let mut places = records.take(horizon).filter_map(|record| place(generator, record, minimum.element));
        let mut last = places.next()?;
        let parent = last.parent;
        let others = places.take_while(|place| place.parent == parent);
        Some((parent, 1 + others.filter(|&place| std::mem::replace(&mut last, place) != place).count()))
    };
    match (iterations_in_parent(&mut { before }), iterations_in_parent(&mut { after })) {
        (Some((parent, kept)), Some((same, left))) if parent == same => {
            kept >= minimum.iterations && left >= left.div_ceil(room) * minimum.iterations
        }
        _ => true,
    }
}

fn place(generator: &Generator<'_>, record: u32, element: ElementId) -> Option<Place> {
    let own = (record, &generator.layout.records[record as usize]);
    let frames = generator.layout.frames_of(record).map(|frame| (frame, &generator.layout.frames[frame as usize]));
    let (number, iteration) = frames.chain([own]).find(|(_, iteration)| iteration.element == element)?;
    Some(Place { parent: iteration.frame, iteration: number })
}
