//! Finds the one order that several sequences of names agree on.

use hashbrown::HashSet;

/// Which items were seen right after which. Items are numbered from 0, as they first appear.
#[derive(Default)]
pub(super) struct Successions(HashSet<(usize, usize)>);

impl Successions {
    pub(super) fn note(&mut self, earlier: usize, later: usize) {
        self.0.insert((earlier, later));
    }

    /// The items in groups, such that no item was seen before one of an earlier group. Items share a group when they
    /// came in both orders. Where the sequences leave the order open, it is that of first appearance.
    pub(super) fn groups(&self, count: usize) -> Vec<Vec<usize>> {
        let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &(earlier, later) in &self.0 {
            before[later].push(earlier);
            after[earlier].push(later);
        }
        for items in &mut after {
            items.sort_unstable();
        }

        // Kosaraju's algorithm, with stacks of its own since an element may have any number of children.
        let (mut finished, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
        let mut path = Vec::new();
        let mut starts: Vec<usize> = (0..count).collect();
        loop {
            let waiting = path.last().map_or(&mut starts, |&item: &usize| &mut after[item]);
            match waiting.pop() {
                Some(next) if !std::mem::replace(&mut is_seen[next], true) => path.push(next),
                Some(_) => {}
                None if path.is_empty() => break,
                None => finished.extend(path.pop()),
            }
        }
        let (mut groups, mut is_placed) = (Vec::new(), vec![false; count]);
        for start in finished.into_iter().rev() {
            let (mut group, mut waiting) = (Vec::new(), vec![start]);
            while let Some(item) = waiting.pop() {
                if !std::mem::replace(&mut is_placed[item], true) {
                    group.push(item);
                    waiting.extend(&before[item]);
                }
            }
            group.sort_unstable();
            if !group.is_empty() {
                groups.push(group);
            }
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(count: usize, sequences: &[&[usize]]) -> Vec<Vec<usize>> {
        let mut successions = Successions::default();
        for pair in sequences.iter().flat_map(|sequence| sequence.windows(2)) {
            successions.note(pair[0], pair[1]);
        }
        successions.groups(count)
    }

    #[test]
    fn a_late_item_goes_where_it_was_seen_and_only_those_that_swap_share_a_group() {
        assert_eq!(groups(4, &[&[0, 1], &[0, 2, 1], &[3]]), [[0], [2], [1], [3]]);
        assert_eq!(groups(4, &[&[0, 1, 2, 3], &[0, 2, 1, 3]]), [&[0][..], &[1, 2], &[3]]);
    }
}
