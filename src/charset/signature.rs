//! Recognises a file of another format by its first bytes, so that a message can name the format instead of blaming the
//! encoding.

use std::fmt;

/// So many bytes are enough for [`Signature::of`].
pub(crate) const SIGNATURE_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signature {
    Zip,
    /// The container of Office 97 to 2003, which also holds every encrypted workbook.
    Office,
    Sqlite,
    Parquet,
    /// Any other binary format. Nothing in xmlgate reads it.
    Foreign(&'static str),
    Xml,
    Html,
    Json,
}

/// A short signature of plain letters could start a table too, so none is listed.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "an RTF document"),
    (b"\x1F\x8B", "compressed with gzip"),
    (b"\xFD7zXZ\0", "compressed with xz"),
    (b"\x28\xB5\x2F\xFD", "compressed with Zstandard"),
    (b"7z\xBC\xAF\x27\x1C", "a 7-Zip archive"),
    (b"Rar!\x1A\x07", "a RAR archive"),
    (b"\x89PNG", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"II*\0", "a TIFF image"),
    (b"MM\0*", "a TIFF image"),
    (b"Obj\x01", "an Avro file"),
    (b"ARROW1\0", "an Arrow file"),
    (b"\0\x01\0\0Standard ", "an Access database"),
    (b"-----BEGIN PGP MESSAGE", "encrypted with PGP"),
];

/// The identifier of PKCS #7, which follows a short header in a `.p7m` file.
const PKCS_7: &[u8] = b"\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07";

impl Signature {
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        Self::of_binary(head).or_else(|| Self::of_text(head))
    }

    /// Only the formats that no reader of text can use.
    pub(crate) fn of_binary(head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(SIGNATURE_BYTES)];
        Some(match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Self::Office,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => Self::Foreign("compressed with bzip2"),
            [0x30, ..] if memchr::memmem::find(head, PKCS_7).is_some() => {
                Self::Foreign("signed or encrypted with PKCS #7, as a .p7m file is")
            }
            _ if head.starts_with(b"SQLite format 3\0") => Self::Sqlite,
            _ => Self::Foreign(FOREIGN.iter().find(|(start, _)| head.starts_with(start))?.1),
        })
    }

    fn of_text(head: &[u8]) -> Option<Self> {
        // The head may end inside a character, which does not matter here.
        let (text, ..) = encoding_rs::UTF_8.decode(&head[..head.len().min(SIGNATURE_BYTES)]);
        let text = text.as_bytes().trim_ascii_start();
        let starts_with =
            |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()));
        let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
        match [marks.next(), marks.next()] {
            [Some(b'{'), Some(b'"')] | [Some(b'['), Some(b'{')] => Some(Self::Json),
            _ if starts_with("<!doctype html") || starts_with("<html") => Some(Self::Html),
            _ if starts_with("<?xml") || starts_with("<!--") || starts_with("<!doctype") => Some(Self::Xml),
            _ => starts_with_tag(text).then_some(Self::Xml),
        }
    }

    /// How a source can read such a file.
    pub(crate) fn advice_for_source(self) -> &'static str {
        match self {
            Self::Zip => "name it .zip, .xlsx or .ods, whichever it is",
            Self::Office => "if it is a workbook, name it .xls",
            Self::Sqlite => "name it as `db: sqlite:FILE`, with a `table` or a `query`",
            Self::Parquet => "name it .parquet",
            Self::Xml => "name it .xml, and give the source a `record`",
            Self::Json => "name it .json, or .jsonl if it has an object on each line",
            Self::Foreign(_) | Self::Html => "save or unpack its table as CSV",
        }
    }
}

/// A header such as `<id>,<name>` is no tag, since a delimiter follows it.
fn starts_with_tag(text: &[u8]) -> bool {
    let [b'<', first, rest @ ..] = text else { return false };
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b":_-.".contains(byte);
    let after_name = &rest[rest.iter().take_while(is_in_name).count()..];
    first.is_ascii_alphabetic()
        && (matches!(after_name, [b'>', b'<' | b'\r' | b'\n', ..])
            || after_name.trim_ascii_start().starts_with(b"xmlns"))
}

/// Follows "the file is".
impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Zip => "a ZIP archive or a workbook",
            Self::Office => "a document of Microsoft Office",
            Self::Sqlite => "a SQLite database",
            Self::Parquet => "a Parquet file",
            Self::Foreign(words) => words,
            Self::Xml => "XML",
            Self::Html => "an HTML page",
            Self::Json => "JSON",
        })
    }
}
