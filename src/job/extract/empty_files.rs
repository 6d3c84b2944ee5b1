//! Decides whether a file of a source in which no element is a row is really empty.
//!
//! It may instead be an error page, or have its rows under another name. Passing over it would lose those rows, or write
//! a nil report that is false.

use super::Mapping;
use super::choice::{count, no_match};
use crate::error::{Error, Mistake};
use crate::input::xml::{Census, XmlFile};
use crate::model::message::message;
use crate::model::wording::{listed, nearest};

/// What a server calls its answer when it has no data to give.
const ERROR_NAMES: [&str; 5] = ["error", "errors", "exception", "fault", "html"];

pub(super) struct EmptyFiles<'a> {
    pub mapping: &'a Mapping,
    pub allow_empty: bool,
    pub has_parent: bool,
    /// The root element of a file that has rows, if there is one.
    pub root_of_others: Option<String>,
}

pub(super) fn root_of(file: &XmlFile) -> Result<String, Error> {
    Ok(census_of(file)?.paths.first().map_or("", |root| local_name(&root.step)).to_owned())
}

fn census_of(file: &XmlFile) -> Result<Census, Error> {
    let mut census = Census::default();
    count(&mut census, file).map(|()| census)
}

/// A step without its prefix and its predicates.
fn local_name(step: &str) -> &str {
    let name = step.split('[').next().unwrap_or(step);
    name.rsplit(':').next().unwrap_or(name)
}

impl EmptyFiles<'_> {
    pub(super) fn allow(&self, file: &XmlFile) -> Result<(), Error> {
        let (census, record) = (census_of(file)?, self.mapping.record_text());
        let wanted = local_name(record.split('[').next().unwrap_or(record).rsplit('/').next().unwrap_or(record));
        let refuse = |message| Err(Error::Source(Mistake::in_file(&file.path, message)));
        let may_be_empty = self.allow_empty || self.root_of_others.is_some();
        if let Some(path) = census.paths.iter().find(|path| local_name(&path.step) == wanted) {
            // It has an empty list, or only rows that a predicate leaves out.
            let is_empty = may_be_empty || (path.count == 0 && self.mapping.header().is_some());
            return if is_empty { Ok(()) } else { refuse(no_match(record, file)?) };
        }
        let root = census.paths.first().map_or("", |root| local_name(&root.step));
        let is_similar = |name: &str| {
            let (name, wanted) = (name.to_lowercase(), wanted.to_lowercase());
            name.starts_with(&wanted) || wanted.starts_with(&name) || nearest(&wanted, [name.as_str()]).is_some()
        };
        // An element around the rows may be named like them, as `Pays` is, but has nothing in it here.
        let is_foreign = census.paths.iter().enumerate().any(|(position, path)| {
            let (name, is_top) = (local_name(&path.step), path.parent.is_none_or(|parent| parent == 0));
            let is_on_record_path = record.split('/').any(|step| local_name(step) == name);
            (is_top && ERROR_NAMES.contains(&&*name.to_lowercase()) && path.count > 0)
                || (position > 0
                    && !is_on_record_path
                    && (path.has_parts || path.repeats)
                    && path.count > 0
                    && is_similar(name))
        });
        let starts_elsewhere = record
            .strip_prefix('/')
            .and_then(|rest| rest.split('/').next())
            .is_some_and(|first| !matches!(local_name(first), "" | "*") && local_name(first) != root);
        if is_foreign || starts_elsewhere || self.root_of_others.as_ref().is_some_and(|other| other != root) {
            let top = census.paths.iter().filter(|path| path.parent.is_none_or(|parent| parent == 0));
            return refuse(message!(
                "no element matches the record path {}, and the file does not look like an empty one; it has {}",
                record,
                listed(top.map(|path| census.spell(path)))
            ));
        }
        // JSON has no root by which to know it, so beside other files it must show its list.
        let is_like_others = self.root_of_others.is_some() && (file.json.is_none() || self.has_parent);
        if self.allow_empty || is_like_others { Ok(()) } else { refuse(no_match(record, file)?) }
    }
}
