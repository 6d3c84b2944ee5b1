//! Writes declarations as an internal subset, for a parser that gets no other files.

use std::fmt::Write;
use std::sync::Arc;

use super::declarations::{AttributeDeclaration, AttributeType, Dtd, EntityValue};
use super::external::{ExternalId, ExternalText};
use crate::model::escape_attribute;

impl Dtd {
    /// A DOCTYPE that names no file to read, and gives a document the same entities, default attributes and IDs.
    /// `text_of` has the files of the entities that the document uses.
    pub(crate) fn self_contained(&self, text_of: impl Fn(&ExternalId) -> Option<Arc<ExternalText>>) -> String {
        let mut out = format!("<!DOCTYPE {} [", self.root);
        for (name, entity) in &self.entities {
            match &entity.value {
                _ if ["lt", "gt", "amp", "apos", "quot"].contains(&name.as_str()) => {}
                EntityValue::Text(text) => write_entity(name, text, &mut out),
                EntityValue::File(id) => {
                    if let Some(file) = text_of(id) {
                        write_entity(name, &file.text, &mut out);
                    }
                }
                EntityValue::Unparsed { system, notation } => {
                    let system = system.replace('"', "%22");
                    _ = write!(out, "<!ENTITY {name} SYSTEM \"{system}\" NDATA {notation}>");
                }
            }
        }
        self.write_attributes(|_| true, &mut out);
        out + "]>"
    }

    pub(super) fn doctype_for_namespaces(&self) -> String {
        let mut out = String::from("<!DOCTYPE a [");
        self.write_attributes(AttributeDeclaration::declares_namespace, &mut out);
        out + "]>"
    }

    /// Writes those that change a document, with no more of their types than that takes.
    fn write_attributes(&self, is_wanted: impl Fn(&AttributeDeclaration) -> bool, out: &mut String) {
        for list in &self.attribute_lists {
            for attribute in list.attributes.iter().filter(|attribute| is_wanted(attribute)) {
                let kind = match (&attribute.kind, attribute.default.value()) {
                    (AttributeType::Text, None) => continue,
                    (AttributeType::Text, Some(_)) => "CDATA",
                    (AttributeType::Id, _) => "ID",
                    _ => "NMTOKENS",
                };
                _ = write!(out, "<!ATTLIST {} {} {kind} ", list.element, attribute.name);
                match attribute.default.value() {
                    Some(value) => {
                        out.push('"');
                        escape_attribute(value, out);
                        out.push_str("\">");
                    }
                    None => out.push_str("#IMPLIED>"),
                }
            }
        }
    }
}

fn write_entity(name: &str, text: &str, out: &mut String) {
    _ = write!(out, "<!ENTITY {name} \"");
    for character in text.chars() {
        match character {
            '&' | '%' | '"' | '\r' => _ = write!(out, "&#{};", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push_str("\">");
}
