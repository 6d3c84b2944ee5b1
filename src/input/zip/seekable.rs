//! Reads a large entry at any offset, without a copy of it in memory or on disk.
//!
//! Deflate can only be read forwards. So the state of the decompressor is kept at intervals, and with the blocks that
//! were read last. A block is inflated from the nearest such state before it.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, PoisonError};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush};

use super::Problem;
use crate::input::file_cursor::FileCursor;

const BLOCK_BYTES: u64 = 256 << 10;
/// Enough for all the segments that workers parse ahead.
const MOST_RECENT_BLOCKS: usize = 56;
/// Each takes about 43 KB.
const MOST_CHECKPOINTS: u64 = 128;
const INPUT_BUFFER_BYTES: usize = 16 << 10;

pub(crate) struct Seekable {
    archive: File,
    /// Where the entry's bytes start in the archive.
    start: u64,
    length: u64,
    /// None for an entry that is stored as it is.
    blocks: Option<Mutex<Blocks>>,
}

struct Blocks {
    /// The number of blocks from one checkpoint to the next.
    interval: u64,
    checkpoints: Vec<Checkpoint>,
    /// Each block with the state after it, the latest first.
    recent: VecDeque<(Arc<Vec<u8>>, Checkpoint)>,
}

/// The state of the decompressor between two blocks.
#[derive(Clone)]
struct Checkpoint {
    next_block: u64,
    /// The offset in the archive of the next byte to inflate.
    input: u64,
    state: Box<InflateState>,
}

impl Seekable {
    pub(super) fn new(archive: File, start: u64, length: u64, is_deflated: bool) -> Self {
        let first = Checkpoint { next_block: 0, input: start, state: InflateState::new_boxed(DataFormat::Raw) };
        let interval = length / BLOCK_BYTES / MOST_CHECKPOINTS + 1;
        let blocks = Blocks { interval, checkpoints: vec![first], recent: VecDeque::new() };
        Self { archive, start, length, blocks: is_deflated.then(|| Mutex::new(blocks)) }
    }

    pub(crate) fn len(&self) -> u64 {
        self.length
    }

    pub(crate) fn reader_at(&self, offset: u64, buffer: usize) -> Box<dyn BufRead + '_> {
        let Some(blocks) = &self.blocks else {
            let stored = FileCursor::new(&self.archive, self.start + offset).take(self.length.saturating_sub(offset));
            return Box::new(BufReader::with_capacity(buffer, stored));
        };
        Box::new(BlockReader { entry: self, blocks, offset, block: None })
    }
}

impl fmt::Debug for Seekable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Seekable").field("length", &self.length).finish_non_exhaustive()
    }
}

impl Blocks {
    fn get(&mut self, entry: &Seekable, number: u64) -> io::Result<Arc<Vec<u8>>> {
        if let Some((block, _)) = self.recent.iter().find(|(_, after)| after.next_block == number + 1) {
            return Ok(Arc::clone(block));
        }
        let known = self.checkpoints.iter().chain(self.recent.iter().map(|(_, after)| after));
        let nearest = known.filter(|known| known.next_block <= number).max_by_key(|known| known.next_block);
        let mut here = nearest.expect("the first checkpoint is before every block").clone();
        loop {
            let block = Arc::new(here.inflate_block(entry)?);
            if here.next_block == self.checkpoints.len() as u64 * self.interval {
                self.checkpoints.push(here.clone());
            }
            self.recent.truncate(MOST_RECENT_BLOCKS - 1);
            self.recent.push_front((Arc::clone(&block), here.clone()));
            if here.next_block > number {
                return Ok(block);
            }
        }
    }
}

impl Checkpoint {
    fn inflate_block(&mut self, entry: &Seekable) -> io::Result<Vec<u8>> {
        let mut block = vec![0; BLOCK_BYTES.min(entry.length - self.next_block * BLOCK_BYTES) as usize];
        let mut input = BufReader::with_capacity(INPUT_BUFFER_BYTES, FileCursor::new(&entry.archive, self.input));
        let mut filled = 0;
        while filled < block.len() {
            let step = inflate(&mut self.state, input.fill_buf()?, &mut block[filled..], MZFlush::None);
            if step.status.is_err() || step.bytes_consumed + step.bytes_written == 0 {
                return Err(Problem::DamagedEntry("it cannot be inflated".to_owned()).into());
            }
            input.consume(step.bytes_consumed);
            self.input += step.bytes_consumed as u64;
            filled += step.bytes_written;
        }
        self.next_block += 1;
        Ok(block)
    }
}

struct BlockReader<'a> {
    entry: &'a Seekable,
    blocks: &'a Mutex<Blocks>,
    offset: u64,
    /// The block that was read last, with its number.
    block: Option<(u64, Arc<Vec<u8>>)>,
}

impl BufRead for BlockReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.offset >= self.entry.length {
            return Ok(&[]);
        }
        let number = self.offset / BLOCK_BYTES;
        let block = match self.block.take().filter(|&(held, _)| held == number) {
            Some((_, block)) => block,
            None => self.blocks.lock().unwrap_or_else(PoisonError::into_inner).get(self.entry, number)?,
        };
        Ok(&self.block.insert((number, block)).1[(self.offset % BLOCK_BYTES) as usize..])
    }

    fn consume(&mut self, count: usize) {
        self.offset += count as u64;
    }
}

impl Read for BlockReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::DeflateEncoder;

    use super::*;

    #[test]
    fn any_range_reads_as_in_the_content_also_after_its_block_was_dropped() {
        let line = |number: usize| format!("{number:>9}{}\n", " ".repeat(number % 4000)).into_bytes();
        let content: Vec<u8> = (0..9000).flat_map(line).collect();
        assert!(content.len() as u64 > BLOCK_BYTES * MOST_RECENT_BLOCKS as u64);
        let mut archive = tempfile::tempfile().unwrap();
        archive.write_all(b"header").unwrap();
        let mut encoder = DeflateEncoder::new(archive, Compression::fast());
        encoder.write_all(&content).unwrap();
        let entry = Seekable::new(encoder.finish().unwrap(), 6, content.len() as u64, true);
        entry.blocks.as_ref().unwrap().lock().unwrap().interval = 3;

        let mut random = fastrand::Rng::with_seed(1);
        let starts = [content.len() - 5, 0, content.len(), BLOCK_BYTES as usize * 5 - 1];
        for start in starts.into_iter().chain(std::iter::repeat_with(|| random.usize(..content.len())).take(20)) {
            let mut read = Vec::new();
            entry.reader_at(start as u64, 0).take(300_000).read_to_end(&mut read).unwrap();
            assert!(read == content[start..content.len().min(start + 300_000)], "from {start}");
        }
    }
}
