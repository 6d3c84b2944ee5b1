//! Notes in groups, each of which is found by a number, such as that of a record or a row.

use super::note::NoteId;

/// The groups of so many numbers are searched among each other.
const STRIDE: u32 = 16;

/// Within a group, the notes keep their order.
pub(super) struct NotesBy {
    /// Sorted, with one for each note.
    numbers: Vec<u32>,
    notes: Vec<NoteId>,
    /// How many notes come before each stride.
    starts: Vec<u32>,
}

impl FromIterator<(u32, NoteId)> for NotesBy {
    fn from_iter<I: IntoIterator<Item = (u32, NoteId)>>(pairs: I) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|&(number, _)| number);
        let (numbers, notes): (Vec<u32>, _) = pairs.into_iter().unzip();
        let mut starts = Vec::new();
        (0..).zip(&numbers).for_each(|(at, number)| starts.resize((number / STRIDE) as usize + 1, at));
        starts.push(numbers.len() as u32);
        Self { numbers, notes, starts }
    }
}

impl NotesBy {
    pub(super) fn of(&self, number: u32) -> &[NoteId] {
        let stride = (number / STRIDE) as usize;
        let Some(&[start, end]) = self.starts.get(stride..stride + 2) else { return &[] };
        let numbers = &self.numbers[start as usize..end as usize];
        let own = numbers.partition_point(|&other| other < number)..numbers.partition_point(|&other| other <= number);
        &self.notes[start as usize..][own]
    }

    /// In the order of their numbers.
    pub(super) fn groups(&self) -> impl Iterator<Item = (u32, &[NoteId])> {
        let mut rest = &self.notes[..];
        self.numbers.chunk_by(u32::eq).filter_map(move |run| Some((run[0], rest.split_off(..run.len())?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_has_its_own_notes_in_their_order() {
        let mut random = fastrand::Rng::with_seed(6);
        for count in [0, 1, 20, 500] {
            let pairs: Vec<_> = (0..count).map(|index| (random.u32(..200), NoteId::new(index))).collect();
            let notes: NotesBy = pairs.iter().copied().collect();
            for number in 0..250 {
                let expected: Vec<_> = pairs.iter().filter(|pair| pair.0 == number).map(|pair| pair.1).collect();
                assert_eq!(notes.of(number), expected);
                assert_eq!(notes.groups().find(|group| group.0 == number).map_or(&[][..], |group| group.1), expected);
            }
        }
    }
}
