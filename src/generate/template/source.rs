//! Reads the XML of a template, with its DOCTYPE and the files that it includes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::doctype::TemplateDoctype;
use super::include::{Includer, decode};
use super::lines::{SplicedXml, TemplateFiles, TemplateLine};
use crate::charset::Charset;
use crate::error::Error;
use crate::input::xml::{Resolver, read_doctype};
use crate::libxml::dtd::{Doctype, Prolog};
use crate::libxml::{Malformed, Stop};
use crate::model::Name;

/// A template's XML, from a file of its own or from inside a flow.
#[derive(Debug)]
pub(crate) struct TemplateSource {
    pub files: TemplateFiles,
    pub doctype: Option<TemplateDoctype>,
    pub(super) xml: SplicedXml,
}

impl TemplateSource {
    pub(crate) fn read(file: &Path, resolver: &Resolver) -> Result<Self, Error> {
        Self::new(&decode(&std::fs::read(file).map_err(Error::reading(file))?, file)?, file, 1, resolver)
    }

    /// `text` starts on `first_line` of `file`.
    pub(crate) fn new(text: &str, file: &Path, first_line: u64, resolver: &Resolver) -> Result<Self, Error> {
        let mut files = TemplateFiles::default();
        let trimmed = text.trim_start_matches(|start: char| start.is_whitespace() || start == '\u{FEFF}');
        let line = files.add(file, first_line, text).after(&text[..text.len() - trimmed.len()]);
        let line_at = |offset: usize| line.after(&trimmed[..offset]);
        let found = match Prolog::read(&mut trimmed.as_bytes()) {
            Err(Stop::Malformed(fault)) => return Err(not_well_formed(&files, line, trimmed, &fault)),
            prolog => prolog.ok().and_then(|prolog| prolog.doctype),
        };
        let mut xml = SplicedXml::default();
        let Some((written, range)) = found else {
            xml.push(trimmed, line);
            return Ok(Self { xml: Includer::expand(xml, &mut files, "")?, files, doctype: None });
        };
        // The output has a declaration of its own, so what the template's says does not count.
        let written = Doctype { text: written.text.replace("\r\n", "\n").replace('\r', "\n"), ..Doctype::default() };
        let doctype_line = line_at(range.start);
        let dtd = read_doctype(&written, file, resolver)
            .map_err(|fault| not_well_formed(&files, doctype_line, &written.text, &fault))?;
        let doctype =
            TemplateDoctype { text: written.text, dtd: Arc::new(dtd), line: doctype_line, offset: range.start };
        let entities = doctype.entities();
        xml.push(&trimmed[..range.start], line);
        xml.push_generated(&entities, doctype.line);
        xml.push(&trimmed[range.end..], line_at(range.end));
        Ok(Self { xml: Includer::expand(xml, &mut files, &entities)?, files, doctype: Some(doctype) })
    }

    pub(crate) fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let of_dtd = self.doctype.iter().flat_map(|doctype| doctype.dtd.files.iter().cloned());
        self.files.paths().map(Path::to_owned).chain(of_dtd)
    }

    /// Refuses a DOCTYPE that is for another root element, or that the encoding cannot hold.
    pub(in crate::generate) fn ensure_doctype_fits(&self, root: Name, encoding: Charset) -> Result<(), Error> {
        let Some(TemplateDoctype { text, dtd, line, .. }) = &self.doctype else { return Ok(()) };
        let problem = if dtd.root != root.qualified() {
            format!("the DOCTYPE names {}, but the root element is {root}; make them the same", dtd.root)
        } else if let Some(character) = text.chars().find(|&character| !encoding.can_encode(character)) {
            format!("\"{character}\" in the DOCTYPE cannot be written in {}; choose another encoding", encoding.name())
        } else {
            return Ok(());
        };
        Err(self.files.mistake(*line, problem))
    }
}

/// `fault` lies in `text`, which starts on `line`.
fn not_well_formed(files: &TemplateFiles, line: TemplateLine, text: &str, fault: &Malformed) -> Error {
    let before = &text[..text.floor_char_boundary(fault.offset as usize)];
    files.mistake(line.after(before), format!("the template is not well-formed XML: {}", fault.message.text()))
}
