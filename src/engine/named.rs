//! Finds the files of the schemas that a document names.

use std::path::{Path, PathBuf};

use super::compiled::real_paths;
use super::schema_files::SchemaFiles;
use crate::error::Error;
use crate::input::xml::{NamedSchema, Reference, Resolver, SchemaKind, plain_path};
use crate::validate::xsd::OpenRoot;

pub(crate) const WAY_AROUND: &str = "or check with --schema FILE or --well-formed";

/// Why a document could not be validated against what it names. That is no verdict on the document.
#[derive(Debug, Clone)]
pub(crate) struct UnusableSchema {
    /// The position of the schema among those that the document names, if it is about one of them.
    pub position: Option<usize>,
    pub reason: String,
}

impl From<Error> for UnusableSchema {
    fn from(error: Error) -> Self {
        Self { position: None, reason: format!("the schema that it names cannot be used: {error}") }
    }
}

/// The schemas that the documents of one folder name, as they write them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Names {
    pub folder: PathBuf,
    pub schemas: Vec<NamedSchema>,
    pub open_root: Option<OpenRoot>,
}

/// `document` is the file that names them.
pub(super) fn locate(
    schemas: &[NamedSchema],
    document: &Path,
    resolver: &Resolver,
) -> Result<SchemaFiles, UnusableSchema> {
    let (mut files, mut seen) = (SchemaFiles::default(), Vec::new());
    for (position, named) in schemas.iter().enumerate() {
        let unusable = |reason| UnusableSchema { position: Some(position), reason };
        let location = &named.location;
        if location.is_empty() {
            return Err(unusable(
                "its <?xml-model?> names no schema; write it as <?xml-model href=\"schema.rng\"?>".into(),
            ));
        }
        let reference = Reference { base: document, location: Some(location), name: named.namespace.as_deref() };
        let file = resolver
            .locate(reference)
            .map(|file| plain_path(&file))
            .map_err(|why| unusable(format!("cannot read its schema {location}: {why}; {WAY_AROUND}")))?;
        let kind =
            kind_of(named, &file).map_err(|why| unusable(format!("its schema {location} {why}; {WAY_AROUND}")))?;
        let phase = named.phase.as_ref().filter(|_| kind == SchemaKind::Schematron);
        let real = real_paths(std::slice::from_ref(&file));
        match seen.iter().find(|(earlier, _)| *earlier == real) {
            Some(&(_, earlier)) if earlier == phase => {}
            Some(_) => {
                let why = "and one check runs one; choose it with --rules and --phase";
                return Err(unusable(format!("it names several phases of {location}, {why}")));
            }
            None => {
                seen.push((real, phase));
                files.own_phases.extend(phase.map(|phase| (file.clone(), phase.clone())));
                files.add(kind, file);
            }
        }
    }
    Ok(files)
}

fn kind_of(named: &NamedSchema, file: &Path) -> Result<SchemaKind, &'static str> {
    use SchemaKind::{RelaxNg, RelaxNgCompact, Schematron};
    match (named.kind, SchemaKind::by_ending(file)) {
        // A RELAX NG schema always runs the Schematron in it, and its ending tells its syntax.
        (Some(Schematron | RelaxNg), Some(kind @ (RelaxNg | RelaxNgCompact))) => Ok(kind),
        (Some(Schematron), other) if other != Some(Schematron) => {
            Err("is named as Schematron, which is read only from .sch, .rng and .rnc files")
        }
        (Some(kind), _) | (None, Some(kind)) => Ok(kind),
        (None, None) => Err("is of no known kind: expected an XSD, a DTD, RELAX NG or Schematron"),
    }
}
