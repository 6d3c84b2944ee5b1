//! Where in an XML file the element of each cell starts.

use hashbrown::HashMap;

/// The line and the character of each cell, in row order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Places {
    near: Vec<(u32, u32)>,
    /// The places that need more than 32 bits, as in a file of several gigabytes on one line.
    far: HashMap<usize, (u64, u64)>,
}

impl Places {
    pub(crate) fn new(cells: usize) -> Self {
        Self { near: vec![(0, 0); cells], far: HashMap::new() }
    }

    pub(crate) fn set(&mut self, cell: usize, line: u64, character: u64) {
        if cell >= self.near.len() {
            self.near.resize(cell + 1, (0, 0));
        }
        match (line.try_into(), character.try_into()) {
            (Ok(line), Ok(character)) => self.near[cell] = (line, character),
            _ => _ = self.far.insert(cell, (line, character)),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.near.is_empty()
    }

    pub(super) fn get(&self, cell: usize) -> Option<(u64, u64)> {
        let near = || {
            self.near.get(cell).filter(|place| place.0 > 0).map(|&(line, character)| (line.into(), character.into()))
        };
        self.far.get(&cell).copied().or_else(near)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_past_32_bits_is_kept_whole() {
        let mut places = Places::new(2);
        places.set(0, 3, 4);
        places.set(1, 1, 5_000_000_000);
        assert_eq!([0, 1, 2].map(|cell| places.get(cell)), [Some((3, 4)), Some((1, 5_000_000_000)), None]);
    }
}
