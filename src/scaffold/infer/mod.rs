//! Works out an XSD from XML files or from tables. The inputs always pass it.
//!
//! XML streams by: memory grows with the number of distinct names, not with the size of the files.

mod documents;
mod rows;
mod shape;
mod values;
mod write;

use std::path::{Path, PathBuf};

use super::names::Namer;
use super::{Scaffold, files, tables};
use crate::error::Error;
use crate::input::table::is_table;
use crate::input::xml::EntityFiles;
use shape::{Coverage, Shapes};

/// An XSD in one document.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inferred {
    /// Its text, which needs no other file.
    pub xsd: String,
    /// What was decided and what the XSD leaves unchecked, one line each.
    pub notes: Vec<String>,
}

/// One XSD that all of `inputs` pass. They are XML files, or tables, whose XML is that of [`init`](super::init).
///
/// One XSD describes one namespace, so it lets the elements of any other pass unchecked. [`infer_to`] describes all.
///
/// ```
/// let inferred = xmlgate::infer(&["samples/ubl-invoice/lines.csv".into()])?;
/// assert!(inferred.xsd.contains(r#"<xs:element name="line" type="lineType" maxOccurs="unbounded"/>"#));
/// # Ok::<(), xmlgate::Error>(())
/// ```
pub fn infer(inputs: &[PathBuf]) -> Result<Inferred, Error> {
    InferOptions::default().infer(inputs)
}

/// Writes an XSD that all of `inputs` pass to `out`, and beside it one for each further namespace, which it imports.
pub fn infer_to(inputs: &[PathBuf], out: &Path) -> Result<Scaffold, Error> {
    InferOptions::default().infer_to(inputs, out)
}

/// Where the inputs of [`infer`] may find their DTDs and entities, beside the working folder.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct InferOptions {
    /// OASIS catalogs, which map the URLs of DTDs to local files.
    pub catalogs: Vec<PathBuf>,
    /// Folders in which an input may name any file.
    pub trust: Vec<PathBuf>,
}

impl InferOptions {
    /// As [`infer`], with these options.
    pub fn infer(&self, inputs: &[PathBuf]) -> Result<Inferred, Error> {
        let mut notes = Vec::new();
        let entity_files = files::entity_files(&self.catalogs, &self.trust)?;
        let shapes = shapes_of(inputs, &entity_files, Coverage::RootNamespace, &mut notes)?;
        let xsd = write::documents(&shapes, "", &mut notes).swap_remove(0).1;
        Ok(Inferred { xsd, notes })
    }

    /// As [`infer_to`], with these options.
    pub fn infer_to(&self, inputs: &[PathBuf], out: &Path) -> Result<Scaffold, Error> {
        let mut notes = Vec::new();
        let entity_files = files::entity_files(&self.catalogs, &self.trust)?;
        let documents = documents(inputs, &entity_files, out, &mut notes)?;
        let read = [inputs, &self.catalogs, &entity_files.files_read()].concat();
        Ok(Scaffold { written: files::write_all(&documents, &read)?, notes, needs_map: false })
    }
}

/// What [`infer_to`] writes.
pub(super) fn documents(
    inputs: &[PathBuf],
    entity_files: &EntityFiles,
    out: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<(PathBuf, String)>, Error> {
    let name = out.file_name().and_then(|name| name.to_str());
    let name = name.ok_or_else(|| Error::Usage(format!("{} is not a name for an XSD file", out.display())))?;
    let documents = write::documents(&shapes_of(inputs, entity_files, Coverage::AllNamespaces, notes)?, name, notes);
    Ok(documents.into_iter().map(|(name, text)| (out.with_file_name(name), text)).collect())
}

fn shapes_of(
    inputs: &[PathBuf],
    entity_files: &EntityFiles,
    coverage: Coverage,
    notes: &mut Vec<String>,
) -> Result<Shapes, Error> {
    let inputs = &files::with_entries(inputs, notes)?;
    match (inputs.iter().find(|path| is_table(path)), inputs.iter().find(|path| !is_table(path))) {
        (None, None) => Err(Error::Usage("name the XML files or the tables to infer an XSD from".to_owned())),
        (None, Some(_)) => documents::shapes_of(inputs, entity_files, coverage),
        (Some(_), None) => Ok(rows::shapes_of(&tables::read(inputs, None, &mut Namer::of_variables(), notes)?, notes)),
        (Some(table), Some(xml)) => Err(Error::Usage(format!(
            "{} is a table and {} is XML; give only one kind",
            table.display(),
            xml.display()
        ))),
    }
}
