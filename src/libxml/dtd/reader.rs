//! Gathers the declarations that libxml2 reports, and gives it the text of each entity that it asks for.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use regex::bytes::Regex;

use super::declarations::{Dtd, DtdViolation, Entity, EntityValue, Location, MalformedDtd, Unread};
use super::external::{EntityLoader, ExternalId, ExternalText, LoadError};
use super::wording;
use crate::libxml::limits::{ENTITY_REFERENCE_BYTES, Limit, allows_growth};
use crate::libxml::{Diagnostic, ffi};
use crate::model::message::{Message, message};

/// The end of the declaration of an external parameter entity, with its name and its public identifier.
static PARAMETER_DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#""[^"]*"|'[^']*'"#;
    Regex::new(&format!(r"%\s+(\S+)\s+(?:SYSTEM|PUBLIC\s+({literal}))\s+(?:{literal})$"))
        .expect("the pattern is a constant")
});

/// Why the rest of a DTD is not read.
pub(super) enum Halt {
    Malformed(MalformedDtd),
    /// It is complete, or as complete as it can be.
    Finished,
    Panic(Box<dyn Any + Send>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntityKind {
    General,
    Parameter,
}

/// Where the parser stands.
#[derive(Default)]
pub(super) struct Site {
    /// In the DOCTYPE. It is 0 in the external subset.
    pub offset: usize,
    /// The innermost file that is open, as a position in [`Reader::texts`], and the line in its text.
    pub file: Option<(usize, u64)>,
    pub is_in_external_subset: bool,
    pub is_in_parameter_entity: bool,
}

/// What libxml2 gets for an entity.
pub(super) enum Replacement {
    Text(Arc<str>),
    /// A position in [`Reader::texts`].
    File(usize),
}

pub(super) struct Reader<'a> {
    pub dtd: Dtd,
    pub texts: Vec<Arc<ExternalText>>,
    pub halt: Option<Halt>,
    pub doctype: &'a str,
    loader: &'a dyn EntityLoader,
    parameters: HashMap<String, EntityValue>,
    /// libxml2 looks an internal entity up right after its declaration, which is no use of it.
    just_declared: Option<(EntityKind, String)>,
    /// The first general entity that a default value used before it was declared.
    undeclared: Option<DtdViolation>,
    /// A parameter entity has started a declaration or a conditional section, and not ended it.
    has_unfinished_markup: bool,
    added_bytes: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(doctype: &'a str, is_standalone: bool, loader: &'a dyn EntityLoader) -> Self {
        Self {
            dtd: Dtd { is_standalone, bytes: doctype.len() as u64, ..Dtd::default() },
            texts: Vec::new(),
            halt: None,
            doctype,
            loader,
            parameters: HashMap::new(),
            just_declared: None,
            undeclared: None,
            has_unfinished_markup: false,
            added_bytes: 0,
        }
    }

    pub(super) fn finish(mut self) -> Result<Dtd, MalformedDtd> {
        match self.halt {
            Some(Halt::Finished) => {}
            Some(Halt::Malformed(malformed)) => return Err(malformed),
            Some(Halt::Panic(payload)) => std::panic::resume_unwind(payload),
            None => return Err(MalformedDtd::at(Location::default(), wording::DOCTYPE)),
        }
        self.dtd.may_lack_entities &= !self.dtd.is_standalone;
        if let Some(DtdViolation { location, message }) = self.undeclared {
            if !self.dtd.may_lack_entities && location.in_file.is_none() {
                return Err(MalformedDtd::at(location, message));
            }
            self.dtd.violations.push(DtdViolation { location, message });
        }
        self.dtd.files = self.texts.iter().map(|text| text.path.to_path_buf()).collect();
        self.dtd.namespace_doctype = self.dtd.doctype_for_namespaces();
        Ok(self.dtd)
    }

    /// The location of the declaration or the reference that the parser is in.
    pub(super) fn location(&self, site: &Site) -> Location {
        let mark = if site.is_in_parameter_entity { b'%' } else { b'<' };
        let before = self.doctype.as_bytes().get(..site.offset).unwrap_or_default();
        let in_file = site.file.map(|(position, line)| {
            let text = &self.texts[position];
            (Arc::clone(&text.path), text.skipped_lines + line)
        });
        Location { offset: memchr::memrchr(mark, before).unwrap_or(0) as u64, in_file }
    }

    pub(super) fn refuse(&self, site: &Site, message: impl Into<Message>) -> Halt {
        let location = self.location(site);
        let offset = if site.is_in_parameter_entity { location.offset } else { site.offset as u64 };
        Halt::Malformed(MalformedDtd::at(Location { offset, ..location }, message))
    }

    fn add_violation(&mut self, site: &Site, message: Message) {
        let location = self.location(site);
        // One declaration can cross the same boundary several times.
        if self.dtd.violations.last().is_none_or(|last| last.location != location || last.message != message) {
            self.dtd.violations.push(DtdViolation { location, message });
        }
    }

    pub(super) fn external_id(&self, site: &Site, system: String, public: Option<String>) -> ExternalId {
        let base = site.file.map(|(position, _)| Arc::clone(&self.texts[position].path));
        let public = public.map(|public| public.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
        ExternalId { base, system, public }
    }

    /// Gives the file's position in [`Self::texts`].
    pub(super) fn load(&mut self, site: &Site, id: &ExternalId) -> Result<usize, Halt> {
        let text = self.loader.load(id).map_err(|error| match error {
            LoadError::Unavailable(ref why) | LoadError::Changed(ref why) => {
                let is_needed = !site.is_in_external_subset || matches!(error, LoadError::Changed(_));
                let (name, why) = (id.system.clone(), why.clone());
                self.dtd.unread = Some(Unread { name, why, location: self.location(site), is_needed });
                Halt::Finished
            }
            LoadError::Malformed { path, line, message } => {
                let location = Location { in_file: Some((path, line)), ..self.location(site) };
                Halt::Malformed(MalformedDtd::at(location, message))
            }
        })?;
        Ok(self.texts.iter().position(|known| known.number == text.number).unwrap_or_else(|| {
            self.dtd.bytes += text.text.len() as u64;
            self.texts.push(text);
            self.texts.len() - 1
        }))
    }

    pub(super) fn declare_entity(&mut self, site: &Site, kind: EntityKind, name: String, value: EntityValue) {
        if let EntityValue::Text(_) = value {
            self.just_declared = Some((kind, name.clone()));
        }
        match kind {
            EntityKind::Parameter => _ = self.parameters.entry(name).or_insert(value),
            EntityKind::General => {
                let entity = Entity { value, is_external: site.is_external(), location: self.location(site) };
                self.dtd.entities.entry(name).or_insert(entity);
            }
        }
    }

    /// None if libxml2 does not need the entity's text.
    pub(super) fn replacement(
        &mut self,
        site: &Site,
        kind: EntityKind,
        name: &str,
    ) -> Result<Option<Replacement>, Halt> {
        if self.just_declared.take_if(|declared| declared.0 == kind && declared.1 == name).is_some() {
            return Ok(None);
        }
        let replacement = match kind {
            EntityKind::Parameter => self.parameter_entity(site, name)?,
            EntityKind::General => Replacement::Text(self.entity_in_default(site, name)?),
        };
        let text = match &replacement {
            Replacement::Text(text) => text,
            Replacement::File(position) => self.texts[*position].text.as_str(),
        };
        self.has_unfinished_markup |= kind == EntityKind::Parameter && leaves_markup_unfinished(text);
        self.added_bytes += text.len() as u64 + ENTITY_REFERENCE_BYTES;
        if !allows_growth(self.added_bytes, self.dtd.bytes) {
            return Err(self.refuse(site, Limit::Growth.to_string()));
        }
        Ok(Some(replacement))
    }

    fn parameter_entity(&mut self, site: &Site, name: &str) -> Result<Replacement, Halt> {
        self.dtd.may_lack_entities = true;
        match self.parameters.get(name).cloned() {
            Some(EntityValue::Text(text)) => Ok(Replacement::Text(text)),
            Some(EntityValue::File(id)) => self.load(site, &id).map(Replacement::File),
            Some(EntityValue::Unparsed { .. }) | None => {
                let message = wording::used_before_declared('%', name);
                if self.dtd.is_standalone && !site.is_external() {
                    return Err(self.refuse(site, message));
                }
                self.add_violation(site, message);
                Ok(Replacement::Text(Arc::default()))
            }
        }
    }

    fn entity_in_default(&mut self, site: &Site, name: &str) -> Result<Arc<str>, Halt> {
        let Some(entity) = self.dtd.entities.get(name) else {
            let (location, message) = (self.location(site), wording::used_before_declared('&', name));
            self.undeclared.get_or_insert(DtdViolation { location, message });
            return Ok(Arc::default());
        };
        match &entity.value {
            _ if self.dtd.is_standalone && entity.is_external && !site.is_external() => {
                Err(self.refuse(site, wording::not_standalone(name)))
            }
            EntityValue::Text(text) => Ok(Arc::clone(text)),
            EntityValue::File(_) | EntityValue::Unparsed { .. } => {
                Err(self.refuse(site, wording::file_in_attribute(name)))
            }
        }
    }

    /// Sorts what libxml2 says into what does not matter, what makes the DTD invalid, and what makes it malformed.
    /// `before` is the text that the parser has just passed, and `name` is the first string of the error.
    pub(super) fn take_error(
        &mut self,
        site: &Site,
        diagnostic: Diagnostic,
        name: String,
        before: &[u8],
    ) -> Result<(), Halt> {
        match diagnostic.code {
            // Any text is a system identifier, but libxml2 drops a parameter entity if it is no URI.
            ffi::xmlParserErrors_XML_ERR_INVALID_URI => {
                let start = before.len().saturating_sub(name.len() + 1024);
                if let Some(found) = PARAMETER_DECLARATION.captures(&before[start..]) {
                    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
                    let public = found.get(2).map(|quoted| text(&quoted.as_bytes()[1..quoted.len() - 1]));
                    let value = EntityValue::File(self.external_id(site, name, public));
                    self.declare_entity(site, EntityKind::Parameter, text(&found[1]), value);
                }
            }
            ffi::xmlParserErrors_XML_DTD_DUP_TOKEN => {
                self.add_violation(site, message!("this list of values has {} twice; remove one", name));
            }
            ffi::xmlParserErrors_XML_ERR_ENTITY_BOUNDARY if !self.has_unfinished_markup => {
                self.add_violation(site, wording::ACROSS_ENTITIES.into());
            }
            _ if diagnostic.is_warning => {}
            _ => {
                // An earlier fault of the same declaration, such as a missing parameter entity, is the cause.
                let cause = self.dtd.violations.last().filter(|last| last.location == self.location(site));
                let message = cause
                    .map_or_else(|| wording::explain(diagnostic.code, before).into(), |cause| cause.message.clone());
                let mut halt = self.refuse(site, message);
                if let Halt::Malformed(malformed) = &mut halt {
                    malformed.detail = Some(diagnostic.message);
                }
                return Err(halt);
            }
        }
        Ok(())
    }
}

impl Site {
    pub(super) fn is_external(&self) -> bool {
        self.is_in_external_subset || self.is_in_parameter_entity
    }
}

/// A parameter entity between declarations must hold whole ones, or the document is malformed. One inside a declaration
/// that crosses its end only makes the document invalid. libxml2 gives both the same error.
fn leaves_markup_unfinished(text: &str) -> bool {
    let text = text.trim_ascii();
    text.starts_with("]]>") || (text.starts_with('<') && !text.ends_with(['>', ';']))
}
