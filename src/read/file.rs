//! An XML input as UTF-8 that can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use tempfile::SpooledData;

use crate::charset::{Charset, CharsetError, TranscodeError};
use crate::error::Error;
use crate::libxml::{self, Handler, Stop};

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// A file that is shorter than this is read at once, and kept in memory.
const HEAD_BYTES: u64 = 64 * 1024;
const BUFFER_BYTES: usize = 64 * 1024;

/// A plain UTF-8 file is read where it lies; anything else is first decoded, and unless it is short into a temporary file.
/// Offsets count from after the byte order mark.
#[derive(Debug)]
pub(crate) struct XmlFile {
    pub path: PathBuf,
    /// A stylesheet made it of the file at `path`.
    pub is_transformed: bool,
    pub charset: Charset,
    pub bom: Vec<u8>,
    text: Text,
    start: u64,
    len: u64,
}

#[derive(Debug)]
enum Text {
    InMemory(Vec<u8>),
    OnDisk(File),
}

impl XmlFile {
    /// `-` is standard input. The inner error is the data's fault, the outer one the system's.
    pub(crate) fn open(path: &Path) -> Result<Result<Self, CharsetError>, Error> {
        let opened =
            if path == Path::new("-") { Self::decode(path, io::stdin().lock()) } else { Self::open_file(path) };
        Self::sorted(path, opened)
    }

    /// XML that a stylesheet made of the file at `path`, and goes by its name.
    pub(crate) fn transformed(path: &Path, bytes: Vec<u8>) -> Result<Result<Self, CharsetError>, Error> {
        match Charset::of_xml(&bytes) {
            Ok((charset, 0)) if charset.is_utf8() => {
                Ok(Ok(Self { is_transformed: true, ..Self::in_memory(path, bytes) }))
            }
            _ => Self::sorted(path, Self::decode(path, &bytes[..]).map(|file| Self { is_transformed: true, ..file })),
        }
    }

    fn sorted(path: &Path, opened: Result<Self, TranscodeError>) -> Result<Result<Self, CharsetError>, Error> {
        match opened {
            Ok(file) => Ok(Ok(file)),
            Err(TranscodeError::Charset(error)) => Ok(Err(error)),
            Err(TranscodeError::Read(error)) => Err(Error::reading(path)(error)),
            Err(TranscodeError::Write(error)) => Err(Error::writing(&std::env::temp_dir())(error)),
        }
    }

    /// A document that is text already, whatever its declaration says.
    pub(crate) fn of_text(path: &Path, text: &str) -> Self {
        Self::in_memory(path, text.trim_start_matches('\u{FEFF}').as_bytes().to_vec())
    }

    fn in_memory(path: &Path, bytes: Vec<u8>) -> Self {
        let (path, len) = (path.to_owned(), bytes.len() as u64);
        Self {
            is_transformed: false,
            path,
            charset: Charset::UTF_8,
            bom: Vec::new(),
            text: Text::InMemory(bytes),
            start: 0,
            len,
        }
    }

    /// A document as bytes, in the encoding that it declares. The errors are as those of [`Self::open`].
    pub(crate) fn of_bytes(path: &Path, bytes: &[u8]) -> Result<Result<Self, CharsetError>, Error> {
        Self::sorted(path, Self::decode(path, bytes))
    }

    fn open_file(path: &Path) -> Result<Self, TranscodeError> {
        let file = File::open(path).map_err(TranscodeError::Read)?;
        let metadata = file.metadata().map_err(TranscodeError::Read)?;
        let head = read_head(&file, metadata.len())?;
        if metadata.is_file() && !head.starts_with(&GZIP_MAGIC) {
            let (charset, bom_length) = Charset::of_xml(&head)?;
            if charset.is_utf8() {
                let (bom, start) = (head[..bom_length].to_vec(), bom_length as u64);
                let (size, text) = match head.len() as u64 {
                    size @ ..HEAD_BYTES => (size, Text::InMemory(head)),
                    _ => (metadata.len(), Text::OnDisk(file)),
                };
                return Ok(Self {
                    path: path.to_owned(),
                    is_transformed: false,
                    charset,
                    bom,
                    text,
                    start,
                    len: size.saturating_sub(start),
                });
            }
        }
        Self::decode(path, head.chain(file))
    }

    fn decode(path: &Path, mut input: impl Read) -> Result<Self, TranscodeError> {
        let head = read_head(&mut input, HEAD_BYTES)?;
        let input = head.chain(input);
        let mut input: Box<dyn Read> = if head.starts_with(&GZIP_MAGIC) {
            Box::new(flate2::read::MultiGzDecoder::new(input))
        } else {
            Box::new(input)
        };
        let head = read_head(&mut input, HEAD_BYTES)?;
        let (charset, bom_length) = Charset::of_xml(&head)?;
        let mut spool = tempfile::spooled_tempfile(HEAD_BYTES as usize);
        charset.transcode(head[bom_length..].chain(input), &mut spool)?;
        let len = spool.stream_position().map_err(TranscodeError::Write)?;
        let text = match spool.into_inner() {
            SpooledData::InMemory(bytes) => Text::InMemory(bytes.into_inner()),
            SpooledData::OnDisk(file) => Text::OnDisk(file),
        };
        Ok(Self {
            path: path.to_owned(),
            is_transformed: false,
            charset,
            bom: head[..bom_length].to_vec(),
            text,
            start: 0,
            len,
        })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// All of the text.
    pub(crate) fn bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.len as usize);
        self.reader()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A file in memory that has only these stretches of the text.
    pub(crate) fn only(&self, stretches: impl IntoIterator<Item = Range<u64>>) -> io::Result<Self> {
        let mut bytes = Vec::new();
        for Range { start, end } in stretches {
            self.reader_at(start, 0)?.take(end - start).read_to_end(&mut bytes)?;
        }
        Ok(Self::in_memory(&self.path, bytes))
    }

    /// Whether its first line ends as on Windows.
    pub(crate) fn ends_lines_with_returns(&self) -> io::Result<bool> {
        let mut line = Vec::new();
        self.reader()?.take(HEAD_BYTES).read_until(b'\n', &mut line)?;
        Ok(line.ends_with(b"\r\n"))
    }

    /// Gives all of the file's events to `handler`.
    pub(crate) fn parse(&self, handler: &mut impl Handler) -> Result<(), Stop> {
        libxml::parse(&mut self.reader().map_err(Stop::Io)?, handler)
    }

    /// The text from its start.
    pub(super) fn reader(&self) -> io::Result<Box<dyn BufRead + '_>> {
        self.reader_at(0, BUFFER_BYTES)
    }

    pub(super) fn reader_at(&self, offset: u64, buffer: usize) -> io::Result<Box<dyn BufRead + '_>> {
        match &self.text {
            Text::InMemory(bytes) => Ok(Box::new(bytes.get((self.start + offset) as usize..).unwrap_or_default())),
            Text::OnDisk(file) => {
                Ok(Box::new(BufReader::with_capacity(buffer, Cursor { file, offset: self.start + offset })))
            }
        }
    }
}

/// It keeps its own place, so that several threads can read one file.
struct Cursor<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&count| self.offset += count as u64)
    }
}

fn read_head(input: impl Read, expected: u64) -> Result<Vec<u8>, TranscodeError> {
    let mut head = Vec::with_capacity(expected.min(HEAD_BYTES) as usize + 1);
    input.take(HEAD_BYTES).read_to_end(&mut head).map_err(TranscodeError::Read)?;
    Ok(head)
}
