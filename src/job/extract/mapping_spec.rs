//! Holds what a flow or the options say about one table, before its expressions are compiled.

use std::path::{Path, PathBuf};

use super::links::Link;
use crate::error::{Error, Mistake};
use crate::generate::seen_from;
use crate::job::outputs::stem_of;
use crate::model::wording::shortened;
use crate::xpath::{Dialect, Now, StaticContext, SyntaxError};
use crate::yaml::Located;

/// What a flow or the options say about a table. Line 0 is the command line.
#[derive(Debug, Clone, Default)]
pub(crate) struct MappingSpec {
    pub flow: PathBuf,
    pub record: Option<Located<String>>,
    pub when: Option<Located<String>>,
    /// If there are no fields, each attribute and leaf is a column.
    pub fields: Vec<(String, Located<String>)>,
    pub namespaces: Vec<(String, String)>,
    pub params: Vec<(String, String)>,
    pub now: Now,
    /// The record paths of the tables whose rows can be a `_parent`.
    pub parents: Vec<Located<String>>,
    /// Every link is a column, before the others.
    pub adds_links: bool,
}

impl MappingSpec {
    pub(super) fn compile<T>(
        &self,
        what: &str,
        text: &Located<String>,
        file: &Path,
        compile: fn(&str, &mut StaticContext<'_>) -> Result<T, SyntaxError>,
    ) -> Result<T, Error> {
        let (stem, name) = (stem_of(file), self.name_of(file));
        let params = self.params.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let params = params.chain([("file", &*stem), (Link::File.column(), &*name)]);
        let mut context = StaticContext::new(Dialect::Gate).with_namespaces(&self.namespaces).with_params(params);
        compile(text, &mut context)
            .map_err(|error| self.mistake(text.line, format!("in {what} \"{}\": {error}", shortened(text))))
    }

    /// What `_file` gives. It is relative to the flow, so that it does not depend on the working folder.
    pub(super) fn name_of(&self, file: &Path) -> String {
        match self.flow.parent().filter(|folder| folder.is_absolute() == file.is_absolute() && file != "-") {
            Some(folder) => seen_from(folder, file).display().to_string(),
            None => file.display().to_string(),
        }
    }

    pub(crate) fn has_parent_field(&self) -> bool {
        self.fields.iter().any(|(_, text)| Link::of_field(text) == Some(Link::Parent))
    }

    /// Adds the links that `adds_links` asks for to the fields, if there are any, and returns the position of each.
    pub(super) fn add_links(&mut self) -> Vec<(usize, Link)> {
        if self.adds_links && self.fields.is_empty() {
            return Link::ALL.into_iter().enumerate().collect();
        }
        let is_added = |link: &Link| {
            let is_same =
                |(name, text): &(String, Located<String>)| name == link.column() && Link::of_field(text) == Some(*link);
            self.adds_links && !self.fields.iter().any(is_same)
        };
        let field = |link: Link| (link.column().to_owned(), Located { value: format!("${}", link.column()), line: 0 });
        let added: Vec<_> = Link::ALL.into_iter().filter(is_added).map(field).collect();
        self.fields.splice(..0, added);
        self.fields
            .iter()
            .enumerate()
            .filter_map(|(position, (_, text))| Some((position, Link::of_field(text)?)))
            .collect()
    }

    pub(super) fn mistake(&self, line: u64, message: String) -> Error {
        if line == 0 { Error::Usage(message) } else { Error::Flow(Mistake::at(&self.flow, line, message)) }
    }
}
