//! Decides whether a file of a source in which no element is a row is really empty.
//!
//! It may instead be an error page, or have its rows under another name. Passing over it would lose those rows, or write
//! a nil report that is false.

use hashbrown::HashSet;

use super::Mapping;
use super::choice::{count, no_match};
use crate::error::{Error, Mistake};
use crate::input::xml::{Census, ElementPath, XmlFile};
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::message::message;
use crate::model::wording::nearest;

/// So many of the files that have rows show what the source's files look like.
pub(super) const MOST_COMPARED_FILES: usize = 10;
/// What a server calls its answer when it has no data to give.
const ERROR_NAMES: [&str; 6] = ["error", "errors", "exception", "fault", "html", "error_description"];
/// SOAP has its fault at this depth.
const DEEPEST_ERROR: usize = 3;

pub(super) struct EmptyFiles<'a> {
    mapping: &'a Mapping,
    allow_empty: bool,
    has_parent: bool,
    /// The paths of the files that have rows.
    known: HashSet<String>,
    /// The local names of the steps of the record path.
    steps: Vec<String>,
}

/// A step without its prefix.
fn local_name(step: &str) -> &str {
    step.rsplit(':').next().unwrap_or(step).trim()
}

fn without_predicates(path: &str) -> String {
    let mut depth = 0;
    let is_outside = |&character: &char| {
        depth += usize::from(character == '[');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(character == ']'));
        is_outside
    };
    path.chars().filter(is_outside).collect()
}

impl<'a> EmptyFiles<'a> {
    pub(super) fn new(mapping: &'a Mapping, allow_empty: bool, has_parent: bool, others: &Census) -> Self {
        let known = others.paths.iter().map(|path| others.spell(path)).collect();
        let steps =
            without_predicates(mapping.record_text()).split('/').map(|step| local_name(step).to_owned()).collect();
        Self { mapping, allow_empty, has_parent, known, steps }
    }

    pub(super) fn allow(&self, file: &XmlFile) -> Result<(), Error> {
        let (mut census, record) = (Census::default(), self.mapping.record_text());
        count(&mut census, file)?;
        let refuse = |message| Err(Error::Source(Mistake::in_file(&file.path, message)));
        let is_unknown = |path: &&ElementPath| path.count > 0 && !self.known.contains(&census.spell(path));
        let wanted = self.steps.last().map_or("", String::as_str);
        let has_empty_list = census.paths.iter().any(|path| local_name(&path.step) == wanted && path.count == 0);
        let may_be_empty =
            self.allow_empty || !self.known.is_empty() || (has_empty_list && self.mapping.header().is_some());
        if !may_be_empty {
            return refuse(no_match(record, file)?);
        }
        let mut error = ServerError { is_json: file.json.is_some() && !has_empty_list, ..ServerError::default() };
        // The census has read the whole file, so only the handler can stop this.
        _ = file.parse(&mut error);
        if let Some(name) = error.found {
            return refuse(message!(
                "no element matches the record path {}, and the file reports an error in {}",
                record,
                name
            ));
        }
        let has_predicate = record.contains('[');
        let may_hold_rows = |path: &&ElementPath| match local_name(&path.step) {
            // Without a predicate, it has failed to match only by its namespace or its place.
            name if name == wanted => path.count > 0 && !has_predicate && !self.has_parent,
            name => is_unknown(path) && (self.is_misnamed(name, path) || self.is_other_root(name, path)),
        };
        if let Some(path) = census.paths.iter().find(may_hold_rows) {
            let path = census.spell(path);
            return refuse(message!(
                "no element matches the record path {}, but the file has {}, and may not be empty",
                record,
                path
            ));
        }
        let is_like_others =
            has_empty_list || self.has_parent || !census.paths.iter().any(|path| is_unknown(&path) && path.has_parts);
        let is_filtered = has_predicate && census.paths.iter().any(|path| local_name(&path.step) == wanted);
        if self.allow_empty || is_like_others || is_filtered { Ok(()) } else { refuse(no_match(record, file)?) }
    }

    /// Whether these elements may be the rows under another name. `Pays` and `PayHeader` are no such names for `Pay`.
    fn is_misnamed(&self, name: &str, path: &ElementPath) -> bool {
        let wanted = self.steps.last().map_or("", String::as_str);
        let is_longer_word =
            name.strip_prefix(wanted).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_lowercase()));
        let is_plural = name.strip_prefix(wanted).is_some_and(|rest| matches!(rest, "s" | "es"));
        let is_similar = (is_longer_word || nearest(wanted, [name]).is_some()) && (path.repeats || !is_plural);
        // Beside files that have rows, a list that none of them has is in doubt whatever its name.
        let is_new_list = path.repeats && !self.known.is_empty() && !self.has_parent;
        path.parent.is_some()
            && path.has_parts
            && !self.steps.iter().any(|step| step == name)
            && (is_similar || is_new_list)
    }

    fn is_other_root(&self, name: &str, path: &ElementPath) -> bool {
        let is_named_otherwise =
            matches!(&self.steps[..], [empty, root, ..] if empty.is_empty() && !["", "*", name].contains(&&**root));
        path.parent.is_none() && (is_named_otherwise || !self.known.is_empty())
    }
}

/// Finds an element near the root that is named as an error is, and says something.
#[derive(Default)]
struct ServerError {
    /// Then a `message` at the top counts too.
    is_json: bool,
    depth: usize,
    /// The name and the depth of such an element that is open.
    open: Option<(&'static str, usize)>,
    found: Option<&'static str>,
}

impl Handler for ServerError {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.depth += 1;
        let name = tag.name.local().as_str();
        let is_error = ERROR_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
            || (self.is_json && self.depth == 2 && name.eq_ignore_ascii_case("message"));
        if is_error && self.depth <= DEEPEST_ERROR {
            self.open.get_or_insert((name, self.depth));
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.found =
            self.open.filter(|_| !matches!(text.trim(), "" | "false" | "0" | "OK" | "ok")).map(|(name, _)| name);
        if self.found.is_some() { Err(Stop::Halted) } else { Ok(()) }
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        self.open.take_if(|&mut (_, depth)| depth == self.depth);
        self.depth -= 1;
        Ok(())
    }
}
