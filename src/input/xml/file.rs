//! An XML input as UTF-8 that can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{SpooledData, SpooledTempFile};

use super::entity_files::{DocumentEntities, EntityFiles};
use crate::charset::{Charset, CharsetError, TranscodeError};
use crate::error::Error;
use crate::libxml::dtd::{Doctype, Dtd, EntityLoader, Prolog};
use crate::libxml::{self, Handler, Stop};
use crate::model::Origin;
use crate::spill::Budget;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// A file that is shorter than this is read at once, and kept in memory.
const HEAD_BYTES: u64 = 64 * 1024;
const BUFFER_BYTES: usize = 64 * 1024;
const PROLOG_BUFFER_BYTES: usize = 4096;

/// A plain UTF-8 file is read where it lies; anything else is first decoded, and unless it is short into a temporary file.
/// Offsets count from after the byte order mark.
#[derive(Debug)]
pub(crate) struct XmlFile {
    pub path: PathBuf,
    /// A stylesheet made it of the file at `path`.
    pub is_transformed: bool,
    /// It is no file of its own, but a message, a cell or a caller's bytes. It may not name other files.
    pub is_message: bool,
    pub charset: Charset,
    pub bom: Vec<u8>,
    text: Text,
    /// The bytes that the text was decoded from, unless they are UTF-8.
    original: Option<Text>,
    start: u64,
    len: u64,
    entities: DocumentEntities,
}

/// The DTD that a document's DOCTYPE gives it.
pub(crate) struct DocumentDtd {
    pub dtd: Arc<Dtd>,
    /// Where the DOCTYPE lies.
    pub range: Range<u64>,
}

#[derive(Debug)]
enum Text {
    InMemory(Vec<u8>),
    OnDisk(File),
}

impl From<SpooledTempFile> for Text {
    fn from(spool: SpooledTempFile) -> Self {
        match spool.into_inner() {
            SpooledData::InMemory(bytes) => Self::InMemory(bytes.into_inner()),
            SpooledData::OnDisk(file) => Self::OnDisk(file),
        }
    }
}

impl Text {
    fn reader_at(&self, offset: u64, buffer: usize) -> Box<dyn BufRead + '_> {
        match self {
            Self::InMemory(bytes) => Box::new(bytes.get(offset as usize..).unwrap_or_default()),
            Self::OnDisk(file) => Box::new(BufReader::with_capacity(buffer, Cursor { file, offset })),
        }
    }
}

impl XmlFile {
    /// `-` is standard input. The inner error is the data's fault, the outer one the system's.
    pub(crate) fn open(path: &Path, entity_files: &EntityFiles) -> Result<Result<Self, CharsetError>, Error> {
        Self::open_as(path, path, entity_files)
    }

    /// Reads `source`, which may be a copy, as the document at `path`.
    pub(crate) fn open_as(
        source: &Path,
        path: &Path,
        entity_files: &EntityFiles,
    ) -> Result<Result<Self, CharsetError>, Error> {
        let opened =
            if source == Path::new("-") { Self::decode(source, io::stdin().lock()) } else { Self::open_file(source) };
        let entities = DocumentEntities::new(path, entity_files);
        Self::sorted(path, opened.map(|file| Self { path: path.to_owned(), entities, ..file }))
    }

    /// XML that a stylesheet made of this file. It goes by this file's name, and may name what this one may.
    pub(crate) fn transformed(&self, bytes: Vec<u8>) -> Result<Result<Self, CharsetError>, Error> {
        let made = match Charset::of_xml(&bytes) {
            Ok((charset, 0)) if charset.is_utf8() => Ok(Self::in_memory(&self.path, bytes)),
            _ => Self::decode(&self.path, &bytes[..]),
        };
        let (is_message, entities) = (self.is_message, self.entities.for_another_text());
        Self::sorted(&self.path, made.map(|file| Self { is_transformed: true, is_message, entities, ..file }))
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
        Self::in_memory(path, text.trim_start_matches('\u{FEFF}').as_bytes().to_vec()).into_message()
    }

    fn into_message(self) -> Self {
        Self { is_message: true, ..self }
    }

    fn in_memory(path: &Path, bytes: Vec<u8>) -> Self {
        let (path, len) = (path.to_owned(), bytes.len() as u64);
        Self {
            is_transformed: false,
            is_message: false,
            path,
            charset: Charset::UTF_8,
            bom: Vec::new(),
            text: Text::InMemory(bytes),
            original: None,
            start: 0,
            len,
            entities: DocumentEntities::default(),
        }
    }

    /// A document as bytes, in the encoding that it declares. The errors are as those of [`Self::open`].
    pub(crate) fn of_bytes(path: &Path, bytes: &[u8]) -> Result<Result<Self, CharsetError>, Error> {
        match Charset::of_xml(&bytes[..bytes.len().min(HEAD_BYTES as usize)]) {
            Ok((charset, 0)) if charset.is_utf8() && !bytes.starts_with(&GZIP_MAGIC) => {
                Ok(Ok(Self::in_memory(path, bytes.to_vec()).into_message()))
            }
            _ => Self::sorted(path, Self::decode(path, bytes).map(Self::into_message)),
        }
    }

    fn open_file(path: &Path) -> Result<Self, TranscodeError> {
        let file = File::open(path).map_err(TranscodeError::Read)?;
        let metadata = file.metadata().map_err(TranscodeError::Read)?;
        let head = read_head(&file, metadata.len())?;
        if metadata.is_file() && !head.starts_with(&GZIP_MAGIC) {
            let (charset, bom_length) = Charset::of_document(&head)?;
            if charset.is_utf8() {
                let (bom, start) = (head[..bom_length].to_vec(), bom_length as u64);
                let (size, text) = match head.len() as u64 {
                    size @ ..HEAD_BYTES => (size, Text::InMemory(head)),
                    _ => (metadata.len(), Text::OnDisk(file)),
                };
                return Ok(Self {
                    path: path.to_owned(),
                    is_transformed: false,
                    is_message: false,
                    charset,
                    bom,
                    text,
                    original: None,
                    start,
                    len: size.saturating_sub(start),
                    entities: DocumentEntities::default(),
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
        let (charset, bom_length) = Charset::of_document(&head)?;
        let mut spool = tempfile::spooled_tempfile(HEAD_BYTES as usize);
        let copy = (!charset.is_utf8()).then(|| tempfile::spooled_tempfile(HEAD_BYTES as usize));
        let mut input = Tee { input: head[bom_length..].chain(input), copy, failure: None };
        charset.transcode(&mut input, &mut spool)?;
        input.failure.map_or(Ok(()), Err).map_err(TranscodeError::Write)?;
        let len = spool.stream_position().map_err(TranscodeError::Write)?;
        Ok(Self {
            path: path.to_owned(),
            is_transformed: false,
            is_message: false,
            charset,
            bom: head[..bom_length].to_vec(),
            text: spool.into(),
            original: input.copy.map(Text::from),
            start: 0,
            len,
            entities: DocumentEntities::default(),
        })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// All of the text.
    fn bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.len as usize);
        self.reader()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A file that has only these ranges of the text. Unless they are short, it is a temporary file.
    pub(crate) fn only(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> io::Result<Self> {
        let most_in_memory = Budget::current().map_or(usize::MAX, |budget| budget.most_bytes() / 2);
        let (mut out, mut len) = (BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(most_in_memory)), 0);
        for Range { start, end } in ranges {
            len += io::copy(&mut self.reader_at(start, 0)?.take(end - start), &mut out)?;
        }
        let entities = self.entities.for_another_text();
        Ok(Self { text: out.into_inner()?.into(), len, entities, ..Self::in_memory(&self.path, Vec::new()) })
    }

    /// Whether its first line ends as on Windows.
    pub(crate) fn ends_lines_with_returns(&self) -> io::Result<bool> {
        let mut line = Vec::new();
        self.reader()?.take(HEAD_BYTES).read_until(b'\n', &mut line)?;
        Ok(line.ends_with(b"\r\n"))
    }

    /// Whether it declares XML 1.1.
    pub(super) fn is_version_1_1(&self) -> io::Result<bool> {
        let mut head = Vec::new();
        self.reader_at(0, 256)?.take(256).read_until(b'>', &mut head)?;
        Ok(head.starts_with(b"<?xml") && head.windows(5).any(|word| word == b"\"1.1\"" || word == b"'1.1'"))
    }

    /// Gives all of the file's events to `handler`.
    pub(crate) fn parse(&self, handler: &mut impl Handler) -> Result<(), Stop> {
        libxml::parse_with(&mut self.reader().map_err(Stop::Io)?, &self.entities, handler)
    }

    /// As [`Self::parse`], for a handler that halts at the root element.
    pub(super) fn parse_start(&self, handler: &mut impl Handler) -> Result<(), Stop> {
        libxml::parse_with(&mut self.reader_at(0, PROLOG_BUFFER_BYTES).map_err(Stop::Io)?, &self.entities, handler)
    }

    /// Its DOCTYPE, and where that lies.
    pub(crate) fn doctype(&self) -> io::Result<Option<(Doctype, Range<usize>)>> {
        match Prolog::read(&mut self.reader_at(0, PROLOG_BUFFER_BYTES)?) {
            Err(Stop::Io(error)) => Err(error),
            prolog => Ok(prolog.ok().and_then(|prolog| prolog.doctype)),
        }
    }

    /// None if it has no DOCTYPE, or one that is not well-formed. Parsing the file reports that.
    pub(crate) fn dtd(&self) -> io::Result<Option<DocumentDtd>> {
        Ok(self.doctype()?.and_then(|(doctype, range)| {
            Some(DocumentDtd { dtd: self.entities.dtd(&doctype).ok()?, range: range.start as u64..range.end as u64 })
        }))
    }

    /// Lets a reference to an entity that is not declared pass, where XML calls that only invalid. Its text is then
    /// missing, so this is only for a reading that uses none of the content.
    pub(crate) fn skip_undeclared_entities(&mut self) {
        self.entities.skips_undeclared = true;
    }

    /// The system identifier of an entity whose file could not be had, and why.
    pub(crate) fn unread_entity(&self) -> Option<(String, String)> {
        self.entities.unread()
    }

    /// The file and the line of a node that an external entity holds.
    pub(crate) fn entity_line(&self, origin: Origin) -> Option<(Arc<Path>, u64)> {
        origin.entity_line().map(|place| (self.entities.path_of(place.file), place.line))
    }

    /// All of the text, for a parser that reads no other file. The file must have been parsed to its end, since the
    /// entities that it used are put into its DOCTYPE.
    pub(crate) fn self_contained(&self) -> io::Result<Vec<u8>> {
        let mut bytes = self.bytes()?;
        if let Some(DocumentDtd { dtd, range }) = self.dtd()?
            && (!dtd.files.is_empty() || self.entities.has_loaded())
        {
            let doctype = dtd.self_contained(|id| self.entities.loaded(id));
            bytes.splice(range.start as usize..range.end as usize, doctype.into_bytes());
        }
        Ok(bytes)
    }

    /// The text from its start.
    pub(super) fn reader(&self) -> io::Result<Box<dyn BufRead + '_>> {
        self.reader_at(0, BUFFER_BYTES)
    }

    pub(super) fn reader_at(&self, offset: u64, buffer: usize) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(self.text.reader_at(self.start + offset, buffer))
    }

    /// The bytes in the file's own encoding, from after the byte order mark.
    pub(super) fn original(&self) -> io::Result<Box<dyn BufRead + '_>> {
        self.original.as_ref().map_or_else(|| self.reader(), |bytes| Ok(bytes.reader_at(0, BUFFER_BYTES)))
    }
}

/// Keeps a copy of what is read.
struct Tee<R> {
    input: R,
    copy: Option<SpooledTempFile>,
    /// An error in writing the copy, which must not pass for one of the input.
    failure: Option<io::Error>,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if let (Some(copy), None) = (&mut self.copy, &self.failure) {
            self.failure = copy.write_all(&buffer[..count]).err();
        }
        Ok(count)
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
