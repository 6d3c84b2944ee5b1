//! Groups small items by a number, such as that of a record or a row.
//!
//! It uses a few flat arrays in the order of the numbers, which take far less memory than a map of lists.

/// The index has one entry for this many numbers. A binary search finds the group within them.
const STRIDE: u32 = 16;

/// Within a group, the items keep their order.
pub(crate) struct Grouped<T> {
    /// The number of each item, in ascending order.
    numbers: Vec<u32>,
    items: Vec<T>,
    /// How many items come before each stride.
    starts: Vec<u32>,
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<T> FromIterator<(u32, T)> for Grouped<T> {
    fn from_iter<I: IntoIterator<Item = (u32, T)>>(pairs: I) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        // A stable sort allocates its scratch space even if the items are sorted already.
        if !pairs.is_sorted_by_key(|&(number, _)| number) {
            pairs.sort_by_key(|&(number, _)| number);
        }
        let (numbers, items): (Vec<u32>, _) = pairs.into_iter().unzip();
        let mut starts = Vec::new();
        for (at, number) in (0..).zip(&numbers) {
            starts.resize((number / STRIDE) as usize + 1, at);
        }
        starts.push(numbers.len() as u32);
        Self { numbers, items, starts }
    }
}

impl<T> Grouped<T> {
    pub(crate) fn of(&self, number: u32) -> &[T] {
        let stride = (number / STRIDE) as usize;
        let Some(&[start, end]) = self.starts.get(stride..stride + 2) else { return &[] };
        let numbers = &self.numbers[start as usize..end as usize];
        let range = numbers.partition_point(|&other| other < number)..numbers.partition_point(|&other| other <= number);
        &self.items[start as usize..][range]
    }

    /// In the order of their numbers.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (u32, &[T])> {
        let mut rest = &self.items[..];
        self.numbers.chunk_by(u32::eq).filter_map(move |run| Some((run[0], rest.split_off(..run.len())?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_has_its_own_items_in_their_order() {
        let mut random = fastrand::Rng::with_seed(6);
        for count in [0, 1, 20, 500] {
            let pairs: Vec<_> = (0..count).map(|index| (random.u32(..200), index)).collect();
            let items: Grouped<usize> = pairs.iter().copied().collect();
            for number in 0..250 {
                let expected: Vec<_> = pairs.iter().filter(|pair| pair.0 == number).map(|pair| pair.1).collect();
                assert_eq!(items.of(number), expected);
                assert_eq!(items.groups().find(|group| group.0 == number).map_or(&[][..], |group| group.1), expected);
            }
        }
    }
}
