//! The DOCTYPE of a template, which every document gets as it is written.

use std::fmt::Write;
use std::sync::Arc;

use super::lines::TemplateLine;
use crate::libxml::dtd::{Dtd, EntityValue};

#[derive(Debug)]
pub(crate) struct TemplateDoctype {
    /// From `<!DOCTYPE` to its `>`, with LF for each line end.
    pub text: String,
    pub dtd: Arc<Dtd>,
    pub(super) line: TemplateLine,
    /// Where it starts in the template's XML.
    pub(super) offset: usize,
}

impl TemplateDoctype {
    /// The line of a byte of its text.
    pub(crate) fn line_at(&self, offset: u64) -> TemplateLine {
        self.line.after(&self.text[..self.text.floor_char_boundary(offset as usize)])
    }

    /// Whether another DOCTYPE differs from it at most in white space and in the kind of quotes.
    pub(crate) fn is_same_as(&self, other: &str) -> bool {
        let plain = |text: &str| text.split_ascii_whitespace().collect::<String>().replace('\'', "\"");
        plain(&self.text) == plain(other)
    }

    /// A DOCTYPE with only the entities whose text the DTD gives, which is all that the parser of templates can read.
    /// That parser takes the text as it stands, so only a quote that would end it is escaped.
    pub(super) fn entities(&self) -> String {
        let mut out = String::from("<!DOCTYPE template [");
        for (name, entity) in &self.dtd.entities {
            _ = match &entity.value {
                EntityValue::Text(text) if !text.contains('\'') => write!(out, "<!ENTITY {name} '{text}'>"),
                EntityValue::Text(text) => write!(out, "<!ENTITY {name} \"{}\">", text.replace('"', "&#34;")),
                EntityValue::File(_) | EntityValue::Unparsed { .. } => Ok(()),
            };
        }
        out + "]>"
    }
}
