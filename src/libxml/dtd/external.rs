//! The files that a DTD names. Whoever calls the parser finds and reads them, so libxml2 opens none.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Doctype, Dtd};
use crate::charset::line_ends;
use crate::libxml::Malformed;
use crate::libxml::malformed::forbidden_character;
use crate::model::is_forbidden;
use crate::model::message::{Message, message};

static TEXT_DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let pair = |name: &str, value: &str| format!(r#"[ \t\n]+{name}[ \t\n]*=[ \t\n]*(?:"{value}"|'{value}')"#);
    let (version, encoding) = (pair("version", r"1\.[0-9]+"), pair("encoding", "[A-Za-z][A-Za-z0-9._-]*"));
    Regex::new(&format!(r"^<\?xml({version})?{encoding}[ \t\n]*\?>")).expect("the pattern is a constant")
});

/// How a declaration names a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ExternalId {
    /// The file that the declaration stands in. None is the document.
    pub base: Option<Arc<Path>>,
    pub system: String,
    pub public: Option<String>,
}

/// The replacement text of an external entity or subset.
#[derive(Debug)]
pub(crate) struct ExternalText {
    pub path: Arc<Path>,
    /// It tells apart the files of one document.
    pub number: u32,
    /// Without its text declaration, and with each line end as a line feed.
    pub(in crate::libxml) text: String,
    /// How many line ends the text declaration had.
    pub(in crate::libxml) skipped_lines: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LoadError {
    /// The file is missing, or may not be read. The text gives the reason and the way out.
    Unavailable(String),
    /// The file is a copy that has changed since it was fetched. A document is never read without it.
    Changed(String),
    Malformed {
        path: Arc<Path>,
        line: u64,
        message: Message,
    },
}

/// Gives the parser what lies outside one document.
pub(crate) trait EntityLoader {
    fn load(&self, id: &ExternalId) -> Result<Arc<ExternalText>, LoadError>;

    /// The declarations of the document's DOCTYPE. An error's offset counts from the start of that.
    fn dtd(&self, doctype: &Doctype) -> Result<Arc<Dtd>, Malformed>;

    /// Whether the text of an entity that is not declared may be left out, where XML calls that only invalid.
    fn skips_undeclared_entities(&self) -> bool {
        false
    }
}

/// For XML that is no document of the user's, such as a schema or a part of a workbook.
pub(in crate::libxml) struct NoFiles;

impl EntityLoader for NoFiles {
    fn load(&self, _: &ExternalId) -> Result<Arc<ExternalText>, LoadError> {
        Err(LoadError::Unavailable("only inputs may use entities from other files; put its text in this file".into()))
    }

    fn dtd(&self, doctype: &Doctype) -> Result<Arc<Dtd>, Malformed> {
        Ok(Arc::new(Dtd::read(doctype, self)?))
    }
}

impl ExternalText {
    /// `decoded` is the whole file. An XML 1.0 document may not use a file that declares XML 1.1.
    pub(crate) fn new(path: Arc<Path>, number: u32, decoded: &str, allows_1_1: bool) -> Result<Self, LoadError> {
        let mut text = decoded.replace("\r\n", "\n").replace('\r', "\n");
        let refuse = |offset: usize, message: Message| LoadError::Malformed {
            path: Arc::clone(&path),
            line: 1 + line_ends(&text.as_bytes()[..offset]),
            message,
        };
        if let Some((offset, character)) = text.char_indices().find(|&(_, character)| is_forbidden(character)) {
            return Err(refuse(offset, forbidden_character(character).into()));
        }
        let declaration = TEXT_DECLARATION.captures(&text);
        let start = declaration.as_ref().map_or(0, |declaration| declaration[0].len());
        if text[start..].strip_prefix("<?xml").is_some_and(|rest| rest.starts_with([' ', '\t', '\n'])) {
            let form = "<?xml version='1.0' encoding='UTF-8'?>";
            let advice = "with an encoding and without standalone";
            return Err(refuse(start, message!("a DTD or an entity may start with one {}, {}", form, advice)));
        }
        let version = declaration.and_then(|declaration| declaration.get(1));
        if !allows_1_1 && version.is_some_and(|version| version.as_str().trim_end_matches(['"', '\'']).ends_with("1.1"))
        {
            return Err(refuse(0, message!("this file declares XML 1.1, but the document is XML 1.0")));
        }
        let skipped_lines = line_ends(&text.as_bytes()[..start]);
        text.drain(..start);
        Ok(Self { path, number, text, skipped_lines })
    }
}

/// Ends a message with the place in another file that it is about.
pub(crate) fn in_file(message: Message, file: &Path, line: u64) -> Message {
    message + message!(" [in {}:{}]", file.display(), line)
}
