//! The options of `init`.

use std::path::PathBuf;

/// What [`init`](crate::init) starts from. Paths are relative to the working folder.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct InitOptions {
    /// XSDs that the output must pass.
    pub xsd: Vec<PathBuf>,
    /// The root element, where the XSD has several.
    pub root: Option<String>,
    /// OASIS catalogs, which map the URLs of imports and DTDs to local files.
    pub catalogs: Vec<PathBuf>,
    /// Folders in which a sample may name any file as its DTD or as an entity.
    pub trust: Vec<PathBuf>,
    /// Tables to read rows from, and samples of the XML to write.
    pub from: Vec<PathBuf>,
    /// The tables to read, where `from` has the URL of a database.
    pub tables: Vec<String>,
    /// Where tables and columns go in the XSD, each as `TABLE=PATH` or `TABLE/COLUMN=PATH`. A path may be just its end.
    pub map: Vec<String>,
    /// The encoding of the tables; by default UTF-8, or what a byte order mark says.
    pub encoding: Option<String>,
}
