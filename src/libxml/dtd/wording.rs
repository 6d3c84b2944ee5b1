//! Says in plain words why a DTD is not well-formed, or why an entity may not be used.

use crate::libxml::ffi;
use crate::libxml::malformed::{ENTITIES_TOO_FAR, RESOURCE_LIMIT};
use crate::model::message::{Message, message};

pub(super) const ACROSS_ENTITIES: &str = "a declaration, a group or a conditional section starts and ends in different \
                                          parameter entities; put both of its ends in one";
pub(super) const NOTATION: &str =
    "a notation is declared as <!NOTATION name SYSTEM 'file'>, or with PUBLIC and a public identifier";
pub(super) const ENTITY: &str = "an entity is declared as <!ENTITY name 'text'> or <!ENTITY name SYSTEM 'file'>";
pub(super) const DOCTYPE: &str = "a DOCTYPE is written as <!DOCTYPE root SYSTEM 'file'> or <!DOCTYPE root [ ... ]>";

fn reference(mark: char, name: &str) -> Message {
    Message::value(&format!("{mark}{name};"))
}

pub(super) fn used_before_declared(mark: char, name: &str) -> Message {
    message!("the entity {} is not defined before it is used", reference(mark, name))
}

pub(in crate::libxml) fn not_standalone(name: &str) -> Message {
    let advice = "declare it in the DOCTYPE itself, or remove standalone";
    message!("the document is standalone, but {} is declared outside it; {}", reference('&', name), advice)
}

pub(in crate::libxml) fn file_in_attribute(name: &str) -> Message {
    message!("the entity {} is another file, which an attribute's value may not refer to", reference('&', name))
}

/// `before` is the text that the parser has just passed.
pub(super) fn explain(code: u32, before: &[u8]) -> &'static str {
    match code {
        ffi::xmlParserErrors_XML_ERR_ENTITY_LOOP | RESOURCE_LIMIT => ENTITIES_TOO_FAR,
        ffi::xmlParserErrors_XML_ERR_ENTITY_BOUNDARY => ACROSS_ENTITIES,
        ffi::xmlParserErrors_XML_ERR_PEREF_IN_INT_SUBSET | ffi::xmlParserErrors_XML_ERR_ENTITY_PE_INTERNAL => {
            "in the DOCTYPE itself, a parameter entity may stand only between declarations"
        }
        ffi::xmlParserErrors_XML_ERR_ENTITY_CHAR_ERROR => {
            "in the text of an entity, & and % start references; write them as &amp; and &#37;"
        }
        ffi::xmlParserErrors_XML_ERR_INVALID_CHAR
        | ffi::xmlParserErrors_XML_ERR_INVALID_HEX_CHARREF
        | ffi::xmlParserErrors_XML_ERR_INVALID_DEC_CHARREF => {
            "a character is written as &#233; or &#xE9;, and must be one that XML 1.0 allows"
        }
        ffi::xmlParserErrors_XML_ERR_LT_IN_ATTRIBUTE => "an attribute's value may not hold <; write it as &lt;",
        ffi::xmlParserErrors_XML_ERR_URI_FRAGMENT => "the name of an entity's file may not hold #; write it as %23",
        ffi::xmlParserErrors_XML_ERR_HYPHEN_IN_COMMENT => "a comment may not hold --",
        ffi::xmlParserErrors_XML_ERR_COMMENT_NOT_FINISHED => "a comment in the DTD lacks its -->",
        ffi::xmlParserErrors_XML_ERR_RESERVED_XML_NAME => "<?xml ...?> must be the very first thing in a file",
        ffi::xmlParserErrors_XML_NS_ERR_COLON => {
            "the name of an entity, a notation or an instruction may hold no colon"
        }
        ffi::xmlParserErrors_XML_ERR_CONDSEC_INVALID
        | ffi::xmlParserErrors_XML_ERR_CONDSEC_INVALID_KEYWORD
        | ffi::xmlParserErrors_XML_ERR_CONDSEC_NOT_FINISHED => {
            "a conditional section is written as <![INCLUDE[ ... ]]> or <![IGNORE[ ... ]]>"
        }
        ffi::xmlParserErrors_XML_ERR_SEPARATOR_REQUIRED => {
            "a group may not mix , and |; put parentheses around one of the parts"
        }
        ffi::xmlParserErrors_XML_ERR_MIXED_NOT_STARTED => "text among elements is declared as (#PCDATA | a | b)*",
        ffi::xmlParserErrors_XML_ERR_DOCTYPE_NOT_FINISHED => DOCTYPE,
        ffi::xmlParserErrors_XML_ERR_EXT_SUBSET_NOT_FINISHED | ffi::xmlParserErrors_XML_ERR_INTERNAL_ERROR => {
            "expected <!ELEMENT, <!ATTLIST, <!ENTITY, <!NOTATION or the end of the DTD"
        }
        _ => match memchr::memmem::rfind(before, b"<!").map(|start| &before[start + 2..]) {
            Some([b'E', b'L', ..]) => {
                "an element is declared as <!ELEMENT name (a, b?, c*)>, or with (#PCDATA), EMPTY or ANY"
            }
            Some([b'A', b'T', ..]) => {
                "attributes are declared as <!ATTLIST element name TYPE #REQUIRED>, or with #IMPLIED or a quoted default"
            }
            Some([b'E', b'N', ..]) => ENTITY,
            Some([b'N', b'O', ..]) => NOTATION,
            Some([b'D', b'O', ..]) => DOCTYPE,
            _ => "this declaration is not well-formed, once its parameter entities are put in",
        },
    }
}
