//! The files of a check's schemas and rules, sorted by kind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::input::xml::{Resolver, SchemaKind};
use crate::model::XsdVersion;
use crate::validate::xsd::OpenRoot;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct SchemaFiles {
    pub xsds: Vec<PathBuf>,
    /// Without one, each XSD is read by the version that it needs.
    pub xsd_version: Option<XsdVersion>,
    pub grammars: Vec<(SchemaKind, PathBuf)>,
    pub rules: Vec<PathBuf>,
    /// The Schematron phase to run.
    pub phase: Option<String>,
    /// The phases that a document names for single files.
    pub own_phases: BTreeMap<PathBuf, String>,
    /// A root element that the XSDs need not declare.
    pub open_root: Option<OpenRoot>,
}

impl SchemaFiles {
    pub(crate) fn add(&mut self, kind: SchemaKind, file: PathBuf) {
        if self.all().any(|known| *known == file) {
            return;
        }
        match kind {
            SchemaKind::Xsd => self.xsds.push(file),
            SchemaKind::Schematron => self.rules.push(file),
            SchemaKind::Dtd | SchemaKind::RelaxNg | SchemaKind::RelaxNgCompact => self.grammars.push((kind, file)),
        }
    }

    /// Adds what `--schema` names. A file with no known ending, such as a pipe, is taken for an XSD.
    pub(crate) fn add_by_ending(&mut self, file: PathBuf) {
        match SchemaKind::by_ending(&file) {
            None if has_ending_of_rules(&file) => self.rules.push(file),
            kind => self.add(kind.unwrap_or(SchemaKind::Xsd), file),
        }
    }

    /// With the local copy in place of each URL.
    pub(crate) fn located(mut self, resolver: &Resolver) -> Result<Self, Error> {
        for file in self.xsds.iter_mut().chain(self.grammars.iter_mut().map(|(_, file)| file)).chain(&mut self.rules) {
            *file = resolver.given(file)?;
        }
        Ok(self)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.xsds.iter().chain(self.grammars.iter().map(|(_, file)| file)).chain(&self.rules)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }
}

fn has_ending_of_rules(file: &Path) -> bool {
    file.extension()
        .is_some_and(|ending| ["yaml", "yml", "xsl", "xslt"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}
