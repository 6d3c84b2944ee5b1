//! The samples that the program carries, and how one is written into a folder so that it runs there alone.
//!
//! `build.rs` embeds `samples/`, `schemas/` and `rules/`. In the repository, samples share their schemas and rules.
//! An example gets a copy of each file that it names, and its paths are rewritten to lead to the copies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Scaffold, files};
use crate::error::Error;
use crate::model::wording::did_you_mean;

/// The bytes of each file, by its path in the repository, in order.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sample_files.rs"));

/// The files that `xmlgate run` takes, one of which makes a folder a sample.
const FLOWS: [&str; 2] = ["flow.yaml", "xmlgate.yaml"];

static RELATIVE_PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w./-]+").expect("the pattern is valid"));
static MARKDOWN_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\]]*)\]\([^)]*\)").expect("the pattern is valid"));

/// A sample project that the program carries, with its data, schema and rules.
///
/// ```
/// use xmlgate::{Example, Flow, Options};
///
/// # let folder = tempfile::tempdir()?;
/// let scaffold = Example::named("orders")?.write(folder.path())?;
/// assert!(Flow::load(&scaffold.written[0])?.run(&Options::default())?.passed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// The name that `init --example` takes.
    pub name: &'static str,
    /// What it shows, in one line.
    pub summary: String,
    /// Whether its data has faults that fail the run, to show what happens then.
    pub fails: bool,
    flow: &'static str,
}

impl Example {
    /// Every example, in the order of their names.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = FILES.iter().filter_map(|&(path, _)| Self::of_flow(path)).collect();
        all.sort_by_key(|example| example.name);
        all
    }

    /// The example of this name. The error lists the names.
    pub fn named(name: &str) -> Result<Self, Error> {
        let all = Self::all();
        let names: Vec<&str> = all.iter().map(|example| example.name).collect();
        all.into_iter().find(|example| example.name == name).ok_or_else(|| {
            let advice = match did_you_mean(name, names.iter().copied()) {
                near if near.is_empty() => format!("; the examples are {}", names.join(", ")),
                near => near,
            };
            Error::Usage(format!("there is no example {name:?}{advice}"))
        })
    }

    fn of_flow(flow: &'static str) -> Option<Self> {
        let (name, _) = flow.strip_prefix("samples/")?.split_once('/').filter(|(_, file)| FLOWS.contains(file))?;
        let listing = embedded("samples/README.md").and_then(|(_, bytes)| str::from_utf8(bytes).ok()).unwrap_or("");
        let row = listing.lines().find(|row| row.starts_with(&format!("| [{name}]"))).unwrap_or("");
        let (summary, exit) = match row.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            [_, _, summary, _, exit, _] => (summary, exit),
            _ => ("", "0"),
        };
        let summary = MARKDOWN_LINK.replace_all(summary, "$1").replace('`', "");
        Some(Self { name, summary, fails: exit != "0", flow })
    }

    /// Writes its files into `folder`, the flow first. If one of them is there already, it writes none.
    pub fn write(&self, folder: &Path) -> Result<Scaffold, Error> {
        let own = format!("samples/{}/", self.name);
        let mut waiting: Vec<_> = FILES.iter().copied().filter(|(path, _)| path.starts_with(&own)).collect();
        let mut copies = BTreeMap::new();
        while let Some((path, bytes)) = waiting.pop() {
            if copies.contains_key(path) {
                continue;
            }
            let Ok(text) = str::from_utf8(bytes) else {
                copies.insert(path, bytes.to_vec());
                continue;
            };
            let text = RELATIVE_PATH.replace_all(text, |found: &Captures<'_>| {
                let Some(named) = named_from(path, &found[0]) else { return found[0].to_owned() };
                waiting.push(named);
                if !found[0].starts_with("../") {
                    return found[0].to_owned();
                }
                "../".repeat(self.copy_of(path).matches('/').count()) + self.copy_of(named.0)
            });
            copies.insert(path, text.into_owned().into_bytes());
        }
        let mut copies: Vec<_> = copies.into_iter().collect();
        copies.sort_by_key(|&(path, _)| (path != self.flow, !path.starts_with(&own)));
        let copies: Vec<(PathBuf, _)> =
            copies.into_iter().map(|(path, bytes)| (folder.join(self.copy_of(path)), bytes)).collect();

        let mut notes = Vec::new();
        if self.fails {
            notes.push("the data has faults on purpose, so the run reports them and exits with 1".to_owned());
        }
        Ok(Scaffold { written: files::write_new(&copies)?, notes, needs_map: false })
    }

    /// Where a file of the repository lies in the folder of this example.
    fn copy_of<'a>(&self, path: &'a str) -> &'a str {
        let path = path.strip_prefix("samples/").unwrap_or(path);
        path.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }
}

fn embedded(path: &str) -> Option<(&'static str, &'static [u8])> {
    FILES.iter().copied().find(|&(own, _)| own == path)
}

/// The embedded file that `relative` leads to from the file `from`. An XPath such as `../Account` leads to none.
fn named_from(from: &str, relative: &str) -> Option<(&'static str, &'static [u8])> {
    let mut steps: Vec<&str> = from.split('/').collect();
    steps.pop();
    for step in relative.split('/') {
        match step {
            "." => {}
            ".." => _ = steps.pop()?,
            _ => steps.push(step),
        }
    }
    embedded(&steps.join("/"))
}
