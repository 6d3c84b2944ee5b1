//! Stores a number for each record of a document compactly. Each block of 64 keeps only its differences from its
//! minimum, so equal numbers take no bytes.

const BLOCK: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Series {
    blocks: Vec<Block>,
    /// The difference of each number from its block's minimum. A block has one row for the lowest bytes, one for the
    /// next, and so on.
    bytes: Vec<u8>,
    /// The last numbers, which do not fill a block yet.
    latest: Vec<u64>,
}

#[derive(Debug)]
struct Block {
    least: u64,
    /// The index of the row of bytes that follows this block's rows.
    end: usize,
}

impl Series {
    pub(crate) fn len(&self) -> usize {
        self.blocks.len() * BLOCK + self.latest.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, number: u64) {
        self.latest.push(number);
        if self.latest.len() == BLOCK {
            self.end_block();
        }
    }

    fn end_block(&mut self) {
        let (least, most) = self.latest.iter().fold((u64::MAX, 0), |(least, most), &n| (least.min(n), most.max(n)));
        let width = (u64::BITS - (most - least).leading_zeros()).div_ceil(8);
        for shift in (0..width).map(|byte| 8 * byte) {
            self.bytes.extend(self.latest.iter().map(|number| ((number - least) >> shift) as u8));
        }
        self.blocks.push(Block { least, end: self.bytes.len() / BLOCK });
        self.latest.clear();
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<u64> {
        let Some(Block { least, end }) = self.blocks.get(index / BLOCK) else {
            return self.latest.get(index - self.blocks.len() * BLOCK).copied();
        };
        let start = (index / BLOCK).checked_sub(1).map_or(0, |before| self.blocks[before].end);
        let byte = |row: usize| u64::from(self.bytes[row * BLOCK + index % BLOCK]);
        Some(least + (start..*end).rev().fold(0, |higher, row| higher << 8 | byte(row)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_size_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers: Vec<u64> = (0..64 * 70 + 9).map(|at| random.u64(..) >> (at / 70).min(63)).collect();
        let mut series = Series::default();
        numbers.iter().for_each(|&number| series.push(number));
        assert_eq!((0..).map_while(|index| series.get(index)).collect::<Vec<_>>(), numbers);
        assert_eq!(series.len(), numbers.len());
    }

    #[test]
    fn close_numbers_take_a_byte_and_equal_ones_none() {
        let mut series = Series::default();
        (0..640).for_each(|_| series.push(u64::MAX));
        assert_eq!(series.bytes.len(), 0);
        (0..640).for_each(|step| series.push((1 << 50) + step));
        assert_eq!(series.bytes.len(), 640);
    }
}
