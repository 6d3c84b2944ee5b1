//! An XML or JSON input as UTF-8 that can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{SpooledData, SpooledTempFile};

use super::entity_files::{DocumentEntities, EntityFiles};
use crate::charset::{Charset, CharsetError, TranscodeError};
use crate::error::Error;
use crate::input::file_cursor::FileCursor;
use crate::input::json::{self, Json};
use crate::input::zip::{self, Entry, Seekable};
use crate::libxml::dtd::{Doctype, Dtd, EntityLoader, Prolog};
use crate::libxml::{self, Handler, StartTag, Stop};
use crate::model::Origin;
use crate::spill::Budget;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// A file that is shorter than this is read at once, and kept in memory.
const HEAD_BYTES: u64 = 64 * 1024;
/// An entry of an archive up to this size is kept in memory.
const SMALL_ENTRY_BYTES: u64 = 16 << 20;
const BUFFER_BYTES: usize = 64 * 1024;
const PROLOG_BUFFER_BYTES: usize = 4096;

/// A plain UTF-8 file or entry is read where it lies; anything else is first decoded, and unless it is short into a
/// temporary file. Offsets count from after the byte order mark.
#[derive(Debug)]
pub(crate) struct XmlFile {
    pub path: PathBuf,
    /// A stylesheet made it of the file at `path`.
    pub is_transformed: bool,
    /// It is no file of its own, but a message, a cell or a caller's bytes. It may not name other files.
    pub is_message: bool,
    /// None for XML.
    pub json: Option<Json>,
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
    InArchive(Box<Seekable>),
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
            Self::OnDisk(file) => Box::new(BufReader::with_capacity(buffer, FileCursor::new(file, offset))),
            Self::InArchive(entry) => entry.reader_at(offset, buffer),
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
        let opened = match Entry::at(source).map_err(Error::reading(path))? {
            Some(entry) => Self::open_entry(path, &entry),
            None if source == Path::new("-") => Self::decode(source, io::stdin().lock(), HEAD_BYTES),
            None => Self::open_file(source),
        };
        let entities = DocumentEntities::new(base_of(path), entity_files);
        Self::sorted(path, opened.map(|file| Self { path: path.to_owned(), json: Json::of(path), entities, ..file }))
    }

    /// The file that its references to other files are relative to.
    pub(crate) fn base(&self) -> &Path {
        base_of(&self.path)
    }

    /// XML that a stylesheet made of this file. It goes by this file's name, and may name what this one may.
    pub(crate) fn transformed(&self, bytes: Vec<u8>) -> Result<Result<Self, CharsetError>, Error> {
        let made = match Charset::of_xml(&bytes) {
            Ok((charset, 0)) if charset.is_utf8() => Ok(Self::in_memory(&self.path, bytes)),
            _ => Self::decode(&self.path, &bytes[..], HEAD_BYTES),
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
            json: None,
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
            _ => Self::sorted(path, Self::decode(path, bytes, HEAD_BYTES).map(Self::into_message)),
        }
    }

    fn open_file(path: &Path) -> Result<Self, TranscodeError> {
        let file = File::open(path).map_err(TranscodeError::Read)?;
        let metadata = file.metadata().map_err(TranscodeError::Read)?;
        let head = read_head(&file, metadata.len())?;
        if metadata.is_file() && !head.starts_with(&GZIP_MAGIC) {
            let (charset, bom_length) = Charset::of_document(&head)?;
            if charset.is_utf8() {
                let bom = head[..bom_length].to_vec();
                let (size, text) = match head.len() as u64 {
                    size @ ..HEAD_BYTES => (size, Text::InMemory(head)),
                    _ => (metadata.len(), Text::OnDisk(file)),
                };
                return Ok(Self::of_utf8(path, charset, bom, text, size));
            }
        }
        Self::decode(path, head.chain(file), HEAD_BYTES)
    }

    fn open_entry(path: &Path, entry: &Entry) -> Result<Self, TranscodeError> {
        let read = |content: &mut dyn Read| {
            // A byte past the limit shows that a gzipped entry is not small after all.
            let wanted = if entry.size() <= SMALL_ENTRY_BYTES { SMALL_ENTRY_BYTES + 1 } else { HEAD_BYTES };
            let mut bytes = Vec::with_capacity(wanted.min(entry.size() + 1) as usize);
            let count = content.take(wanted).read_to_end(&mut bytes).map_err(TranscodeError::Read)? as u64;
            let (charset, bom_length) = Charset::of_document(&bytes[..count.min(HEAD_BYTES) as usize])?;
            let bom = bytes[..bom_length].to_vec();
            if charset.is_utf8() && count < wanted {
                return Ok(Self::of_utf8(path, charset, bom, Text::InMemory(bytes), count));
            }
            if charset.is_utf8()
                && let Some(seekable) = entry.seekable().map_err(TranscodeError::Read)?
            {
                let size = seekable.len();
                return Ok(Self::of_utf8(path, charset, bom, Text::InArchive(seekable.into()), size));
            }
            Self::decode(path, bytes.chain(content), SMALL_ENTRY_BYTES)
        };
        entry.read(read).map_err(TranscodeError::Read)?
    }

    /// `text` has `size` bytes, and starts with the `bom`.
    fn of_utf8(path: &Path, charset: Charset, bom: Vec<u8>, text: Text, size: u64) -> Self {
        let start = bom.len() as u64;
        Self { charset, bom, text, start, len: size.saturating_sub(start), ..Self::in_memory(path, Vec::new()) }
    }

    fn decode(path: &Path, mut input: impl Read, most_in_memory: u64) -> Result<Self, TranscodeError> {
        let head = read_head(&mut input, HEAD_BYTES)?;
        let input = head.chain(input);
        let mut input: Box<dyn Read> = if head.starts_with(&GZIP_MAGIC) {
            Box::new(flate2::read::MultiGzDecoder::new(input))
        } else {
            Box::new(input)
        };
        let head = read_head(&mut input, HEAD_BYTES)?;
        let (charset, bom_length) = Charset::of_document(&head)?;
        let mut spool = tempfile::spooled_tempfile(most_in_memory as usize);
        let copy = (!charset.is_utf8()).then(|| tempfile::spooled_tempfile(most_in_memory as usize));
        let mut input = Tee { input: head[bom_length..].chain(input), copy, failure: None };
        charset.transcode(&mut input, &mut spool)?;
        input.failure.map_or(Ok(()), Err).map_err(TranscodeError::Write)?;
        let len = spool.stream_position().map_err(TranscodeError::Write)?;
        Ok(Self {
            path: path.to_owned(),
            is_transformed: false,
            is_message: false,
            json: None,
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
        Ok(Self {
            text: out.into_inner()?.into(),
            len,
            json: self.json,
            entities,
            ..Self::in_memory(&self.path, Vec::new())
        })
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
        self.parse_from(&mut self.reader().map_err(Stop::Io)?, handler)
    }

    /// As [`Self::parse`], for a handler that halts at the root element.
    pub(super) fn parse_start(&self, handler: &mut impl Handler) -> Result<(), Stop> {
        self.parse_from(&mut self.reader_at(0, PROLOG_BUFFER_BYTES).map_err(Stop::Io)?, handler)
    }

    fn parse_from(&self, text: &mut dyn BufRead, handler: &mut impl Handler) -> Result<(), Stop> {
        match self.json {
            Some(form) => json::parse(text, form, handler),
            None => libxml::parse_with(text, &self.entities, handler),
        }
    }

    /// Whether any of its elements come from an entity.
    pub(crate) fn has_elements_in_entities(&self) -> io::Result<bool> {
        struct Search;
        impl Handler for Search {
            fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
                if tag.is_from_entity { Err(Stop::Halted) } else { Ok(()) }
            }

            fn end(&mut self, _: u64) -> Result<(), Stop> {
                Ok(())
            }
        }
        Ok(self.dtd()?.is_some() && matches!(self.parse(&mut Search), Err(Stop::Halted)))
    }

    /// Calls `visit` with all of the text, a block at a time.
    pub(crate) fn each_block(&self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let mut reader = self.reader()?;
        while let block @ [_, ..] = reader.fill_buf()? {
            visit(block);
            let length = block.len();
            reader.consume(length);
        }
        Ok(())
    }

    /// Its DOCTYPE, and where that lies.
    pub(crate) fn doctype(&self) -> io::Result<Option<(Doctype, Range<usize>)>> {
        if self.json.is_some() {
            return Ok(None);
        }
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

/// Whether a file cannot be opened a second time, such as standard input or a pipe.
pub(crate) fn is_read_once(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The name of an entry is data, so it has no say in which files the entry's references lead to.
fn base_of(path: &Path) -> &Path {
    zip::split(path).map_or(path, |(archive, _)| archive)
}

fn read_head(input: impl Read, expected: u64) -> Result<Vec<u8>, TranscodeError> {
    let mut head = Vec::with_capacity(expected.min(HEAD_BYTES) as usize + 1);
    input.take(HEAD_BYTES).read_to_end(&mut head).map_err(TranscodeError::Read)?;
    Ok(head)
}
