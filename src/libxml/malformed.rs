//! Says in plain words why a document is not well-formed.
//!
//! The words and the place come from the error's code and the bytes around it, so they are the same on every version
//! of libxml2. Its own text is kept as the detail. In broken XML a name may be data, so each is quoted like a value.

use super::{Diagnostic, ffi};
use crate::charset::{Signature, line_ends};
use crate::model::message::{Message, message};
use crate::model::{Name, is_forbidden};

pub(super) const NOT_UTF8: &str = "the bytes here do not match the declared encoding, UTF-8; save the file as UTF-8, \
                                   or name its real encoding in the XML declaration";

pub(super) const ENTITIES_TOO_FAR: &str = "entities refer to themselves here, or nest or expand too far";
/// `XML_ERR_RESOURCE_LIMIT`, which the headers of older versions lack.
pub(super) const RESOURCE_LIMIT: u32 = 114;

/// A document that is not well-formed, or is past a limit.
#[derive(Debug, Clone)]
pub(crate) struct Malformed {
    pub offset: u64,
    pub message: Message,
    /// The offset of the element that lacks its end tag. Its line may follow the message, after [`Self::SEE`].
    pub see: Option<u64>,
    pub detail: Option<String>,
}

impl Malformed {
    pub(crate) const SEE: &str = " for the element that starts";

    pub(crate) fn at(offset: u64, message: impl Into<Message>) -> Self {
        Self { offset, message: message.into(), see: None, detail: None }
    }

    /// The line and the whole message, for a document that is at hand as `text`.
    pub(crate) fn in_text(&self, text: &str) -> (u64, String) {
        let line = |offset: u64| 1 + line_ends(&text.as_bytes()[..text.len().min(offset as usize)]);
        let ending = self.see.map(|start| format!("{} on line {}", Self::SEE, line(start))).unwrap_or_default();
        (line(self.offset), format!("{}{ending}", self.message.text()))
    }
}

/// Where the parser stands.
pub(super) struct ErrorSite<'a> {
    pub offset: u64,
    /// The bytes on either side that are still in its buffer.
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// The innermost open element, and its offset.
    pub open: Option<(Name, u64)>,
    pub is_in_entity: bool,
}

/// Refuses a start that is no XML in UTF-8, from which libxml2 would guess another encoding.
pub(super) fn wrong_start(head: &[u8]) -> Option<Malformed> {
    let message = match head {
        [] => message!("the file is empty"),
        _ if let Some(signature) = Signature::of_binary(head) => match signature {
            Signature::Zip => message!("the file is a ZIP archive, not XML; give it as a file whose name ends in .zip"),
            _ => message!("the file is {}, not XML", signature.to_string()),
        },
        [0, ..] | [_, 0, ..] => {
            message!("the file is binary, or in UTF-32, or in UTF-16 with no byte order mark; save it as UTF-8")
        }
        [first, ..] if *first == b'<' || first.is_ascii_whitespace() => return None,
        [0xEF, 0xBB, 0xBF, ..] => message!("the file starts with two byte order marks; remove one"),
        _ if Signature::of(head) == Some(Signature::Json) => message!("the file is JSON, not XML"),
        _ => no_xml(head),
    };
    Some(Malformed::at(0, message))
}

fn no_xml(text: &[u8]) -> Message {
    let start: String =
        String::from_utf8_lossy(text).chars().take_while(|&c| c != '\n' && c != '\r').take(20).collect();
    message!("the file starts with {}, but XML starts with <", Message::value(&start))
}

pub(super) fn forbidden_character(character: char) -> String {
    format!("the character U+{:04X} is not allowed in XML; remove it", u32::from(character))
}

fn end_tag(name: Name) -> Message {
    Message::value(&format!("</{name}>"))
}

impl ErrorSite<'_> {
    fn here(&self, message: impl Into<Message>) -> Malformed {
        Malformed::at(self.offset, message)
    }

    /// At the `<` or `&` that starts what the parser is in or just past.
    pub(super) fn at_last(&self, mark: u8, message: impl Into<Message>) -> Malformed {
        let back = self.before.iter().rev().position(|&byte| byte == mark);
        Malformed::at(self.offset - back.map_or(0, |back| back as u64 + 1), message)
    }

    /// `names` are the first two strings of the error.
    pub(super) fn explain(&self, diagnostic: Diagnostic, names: [String; 2]) -> Malformed {
        let code = diagnostic.code;
        let explained =
            self.wrong_name(code, names).or_else(|| self.wrong_bytes(code)).or_else(|| self.wrong_mark(code));
        let fallback = || {
            self.here(message!("not well-formed: {}", Message::value(diagnostic.message.lines().next().unwrap_or(""))))
        };
        let malformed = explained.unwrap_or_else(fallback);
        Malformed { detail: Some(diagnostic.message), ..malformed }
    }

    /// Markup that was read to its end, and makes no sense.
    fn wrong_name(&self, code: u32, [first, second]: [String; 2]) -> Option<Malformed> {
        Some(match code {
            ffi::xmlParserErrors_XML_WAR_UNDECLARED_ENTITY | ffi::xmlParserErrors_XML_ERR_UNDECLARED_ENTITY => self
                .at_last(
                    b'&',
                    message!(
                        "the entity {} is not defined; write the character itself or its number, and & as &amp;",
                        Message::value(&format!("&{first};"))
                    ),
                ),
            ffi::xmlParserErrors_XML_ERR_ENTITY_LOOP | ffi::xmlParserErrors_XML_ERR_ENTITY_PROCESSING => {
                self.at_last(b'&', ENTITIES_TOO_FAR)
            }
            RESOURCE_LIMIT if self.is_in_entity || self.before.ends_with(b";") => self.at_last(b'&', ENTITIES_TOO_FAR),
            RESOURCE_LIMIT => self.here("entities and default attributes expand too far here"),
            _ if self.is_in_entity => self.at_last(b'&', "the text of this entity is not well-formed"),
            ffi::xmlParserErrors_XML_ERR_TAG_NAME_MISMATCH if self.before.ends_with(b">") => {
                let (name, start) = self.open?;
                let tag = String::from_utf8_lossy(&self.before[memchr::memrchr(b'<', self.before)?..]);
                let message = message!("found {}; expected {}", Message::value(&tag), end_tag(name));
                Malformed { see: Some(start), ..self.at_last(b'<', message) }
            }
            ffi::xmlParserErrors_XML_ERR_ATTRIBUTE_REDEFINED => {
                let colon = if second.is_empty() { "" } else { ":" };
                self.at_last(
                    b'<',
                    message!("this tag has the attribute {} twice", Message::value(&format!("{first}{colon}{second}"))),
                )
            }
            ffi::xmlParserErrors_XML_NS_ERR_ATTRIBUTE_REDEFINED => self.at_last(
                b'<',
                message!(
                    "this tag has the attribute {} twice, under two prefixes of one namespace",
                    Message::value(&first)
                ),
            ),
            ffi::xmlParserErrors_XML_NS_ERR_UNDEFINED_NAMESPACE => self.at_last(
                b'<',
                message!(
                    "the prefix {} is not declared; add an xmlns attribute for it to this element or to the root",
                    Message::value(&first)
                ),
            ),
            ffi::xmlParserErrors_XML_NS_ERR_QNAME => {
                self.at_last(b'<', "a name in this tag has a colon that does not stand between a prefix and a name")
            }
            _ => return None,
        })
    }

    /// Bytes that are no character of XML, or none at all.
    fn wrong_bytes(&self, code: u32) -> Option<Malformed> {
        if let Some(malformed) = self.wrong_character() {
            return Some(malformed);
        }
        if code == ffi::xmlParserErrors_XML_ERR_INVALID_ENCODING && !self.after.is_empty() {
            return Some(self.here(NOT_UTF8));
        }
        let unfinished = match code {
            _ if !self.after.is_empty() => return None,
            ffi::xmlParserErrors_XML_ERR_COMMENT_NOT_FINISHED => "a comment that lacks its -->",
            ffi::xmlParserErrors_XML_ERR_CDATA_NOT_FINISHED => "a CDATA section that lacks its ]]>",
            _ => "",
        };
        Some(match (self.open, unfinished) {
            (Some((name, start)), "") => {
                let message = message!("the file is cut short: it ends with no {}", end_tag(name));
                Malformed { see: Some(start), ..self.here(message) }
            }
            (None, "") => self.here("the file ends before it has a whole root element"),
            _ => self.here(format!("the file ends in {unfinished}")),
        })
    }

    /// The next bytes, if they are no character of XML.
    pub(super) fn wrong_character(&self) -> Option<Malformed> {
        let next = self.after[..self.after.len().min(4)].utf8_chunks().next()?;
        let Some(character) = next.valid().chars().next() else { return Some(self.here(NOT_UTF8)) };
        if !is_forbidden(character) {
            return None;
        }
        Some(self.here(forbidden_character(character)))
    }

    /// Punctuation that is missing, or stands where it may not.
    fn wrong_mark(&self, code: u32) -> Option<Malformed> {
        let last_mark = self.before.iter().rev().find(|byte| matches!(byte, b'<' | b'&'));
        Some(match code {
            ffi::xmlParserErrors_XML_ERR_DOCUMENT_EMPTY if last_mark.is_none() => self.here(no_xml(self.after)),
            ffi::xmlParserErrors_XML_ERR_DOCUMENT_EMPTY => self.here("text stands here; expected the root element"),
            ffi::xmlParserErrors_XML_ERR_DOCUMENT_END => {
                self.here("the root element has ended, and only comments may follow; a file holds one root element")
            }
            ffi::xmlParserErrors_XML_ERR_RESERVED_XML_NAME => self.at_last(
                b'<',
                "the XML declaration must be the very first thing in a file, in lower case; remove what is before it",
            ),
            ffi::xmlParserErrors_XML_ERR_VERSION_MISSING | ffi::xmlParserErrors_XML_ERR_UNKNOWN_VERSION => {
                self.at_last(b'<', "the XML declaration must start with version='1.0'")
            }
            ffi::xmlParserErrors_XML_ERR_HYPHEN_IN_COMMENT => self.here("a comment may not hold --"),
            ffi::xmlParserErrors_XML_ERR_NAME_REQUIRED | ffi::xmlParserErrors_XML_ERR_ENTITYREF_SEMICOL_MISSING
                if last_mark == Some(&b'&') =>
            {
                self.at_last(b'&', "this & starts no entity; write it as &amp;")
            }
            ffi::xmlParserErrors_XML_ERR_NAME_REQUIRED
                if self.before.ends_with(b"<") && self.after.starts_with(b"!") =>
            {
                self.at_last(
                    b'<',
                    "<! may start only <!-- -->, <![CDATA[ ]]> or, before the root, <!DOCTYPE>, in capitals",
                )
            }
            ffi::xmlParserErrors_XML_ERR_NAME_REQUIRED if self.before.ends_with(b"<") => {
                self.at_last(b'<', "no name follows this <; in text, write it as &lt;")
            }
            ffi::xmlParserErrors_XML_ERR_INVALID_CHAR if last_mark == Some(&b'&') => {
                self.at_last(b'&', "this is the number of a character that XML 1.0 does not allow; remove it")
            }
            ffi::xmlParserErrors_XML_ERR_INVALID_HEX_CHARREF | ffi::xmlParserErrors_XML_ERR_INVALID_DEC_CHARREF => {
                self.at_last(b'&', "a character is written as &#233; or &#xE9;, and a plain & as &amp;")
            }
            ffi::xmlParserErrors_XML_ERR_LT_IN_ATTRIBUTE => {
                self.here("an attribute's value may not hold <; write it as &lt;, or close the quotes before it")
            }
            ffi::xmlParserErrors_XML_ERR_ATTRIBUTE_NOT_STARTED => {
                self.here("an attribute's value needs straight quotes around it, as in name='value'")
            }
            ffi::xmlParserErrors_XML_ERR_ATTRIBUTE_WITHOUT_VALUE => {
                self.here("an attribute needs a value, as in name='value'; an element's name may hold no space")
            }
            ffi::xmlParserErrors_XML_ERR_SPACE_REQUIRED => {
                self.here("expected a space or the end of the tag; inside a value, write a quote as &quot;")
            }
            ffi::xmlParserErrors_XML_ERR_NAME_REQUIRED | ffi::xmlParserErrors_XML_ERR_GT_REQUIRED => {
                self.here("this tag is not finished; expected >")
            }
            ffi::xmlParserErrors_XML_ERR_MISPLACED_CDATA_END => self.here("text may not hold ]]>; write it as ]]&gt;"),
            _ => return None,
        })
    }
}
