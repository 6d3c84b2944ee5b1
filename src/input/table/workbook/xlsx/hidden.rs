//! Finds the rows of a sheet that are hidden or filtered out, which calamine does not tell.

use std::io::{BufReader, Cursor};

use zip::ZipArchive;

use crate::libxml::{self, Handler, StartTag, Stop};

#[derive(Debug, thiserror::Error)]
pub(super) enum PartError {
    #[error("{0}")]
    Archive(#[from] zip::result::ZipError),
    #[error("it does not say where {0} is")]
    Missing(String),
    #[error("{0} is not well-formed")]
    Malformed(String),
}

/// The lines of the hidden rows of `sheet`, counted from 1 and in order.
pub(super) fn lines(workbook: &[u8], sheet: &str) -> Result<Vec<u64>, PartError> {
    let mut package = Package(ZipArchive::new(Cursor::new(workbook))?);
    let is_workbook = |tag: &StartTag<'_>| value(tag, "Type").is_some_and(|kind| kind.ends_with("/officeDocument"));
    let book = package.related("", is_workbook).unwrap_or_else(|_| "xl/workbook.xml".to_owned());
    let mut id = None;
    package.visit(&book, "sheet", |tag| {
        if value(tag, "name") == Some(sheet) {
            id = value(tag, "id").map(str::to_owned);
        }
    })?;
    let part = package.related(&book, |tag| value(tag, "Id") == id.as_deref())?;
    let mut lines = Vec::new();
    let mut line = 0_u64;
    package.visit(&part, "row", |tag| {
        line = value(tag, "r").and_then(|number| number.parse().ok()).unwrap_or(line.saturating_add(1));
        let has_no_height = value(tag, "ht").is_some_and(|height| height.parse() == Ok(0.0));
        if has_no_height || matches!(value(tag, "hidden").map(str::trim), Some("1" | "true")) {
            lines.push(line);
        }
    })?;
    lines.sort_unstable();
    Ok(lines)
}

fn value<'t>(tag: &StartTag<'t>, attribute: &str) -> Option<&'t str> {
    tag.attributes.iter().find(|(name, _)| name.local().as_str() == attribute).map(|&(_, value)| value)
}

struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl Package<'_> {
    /// The part that a relationship of `part` leads to. The package's own relationships are those of `""`.
    fn related(&mut self, part: &str, is_wanted: impl Fn(&StartTag<'_>) -> bool) -> Result<String, PartError> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let mut target = None;
        self.visit(&format!("{folder}_rels/{name}.rels"), "Relationship", |tag| {
            if is_wanted(tag) {
                target = value(tag, "Target").map(str::to_owned);
            }
        })?;
        let target = target.ok_or_else(|| PartError::Missing("the sheet".to_owned()))?;
        let path = if target.starts_with('/') { target } else { format!("{folder}{target}") };
        let mut steps = Vec::new();
        for step in path.split(['/', '\\']) {
            match step {
                "" | "." => {}
                ".." => _ = steps.pop(),
                _ => steps.push(step),
            }
        }
        Ok(steps.join("/"))
    }

    /// Calls `visit` with each start tag in `part` that has this local name.
    fn visit(&mut self, part: &str, element: &str, visit: impl FnMut(&StartTag<'_>)) -> Result<(), PartError> {
        // The case of a part's name does not count, and some programs write it with backslashes.
        let is_part = |name: &str| name.replace('\\', "/").eq_ignore_ascii_case(part);
        let index = self.0.file_names().position(|name| name.is_ok_and(|name| is_part(&name)));
        let file = self.0.by_index(index.ok_or_else(|| PartError::Missing(part.to_owned()))?)?;
        let parsed = libxml::parse(&mut BufReader::new(file), &mut Tags { element, visit });
        parsed.map_err(|_| PartError::Malformed(part.to_owned()))
    }
}

struct Tags<'a, F> {
    element: &'a str,
    visit: F,
}

impl<F: FnMut(&StartTag<'_>)> Handler for Tags<'_, F> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if tag.name.local().as_str() == self.element {
            (self.visit)(tag);
        }
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        Ok(())
    }
}
