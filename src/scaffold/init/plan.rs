//! All that `init` has decided, and the text of the flow and the rules that say it.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

use super::draft::{Draft, comment_text, placeholder};
use super::options::InitOptions;
use crate::error::Error;
use crate::input::table::is_workbook;
use crate::model::wording::is_unprintable;
use crate::scaffold::names::{Namer, identifier};
use crate::scaffold::relations::{Join, JoinKind};
use crate::scaffold::tables::{DatabaseTable, InputTable, Url};

const FLOW: &str = "flow.yaml";
const TEMPLATE: &str = "template.xml";
const RULES: &str = "rules.yaml";

#[derive(Default)]
pub(super) struct Plan {
    /// The processing instructions before the root.
    pub prolog: String,
    pub root: Draft,
    /// The names of sources and parameters.
    pub variables: Namer,
    pub sources: Vec<Source>,
    pub params: Vec<Param>,
    /// The column that names each document, if the root is a loop and has such a column.
    pub document_key: Option<String>,
    /// Further files to write, by their name in the folder; the XSD may be one.
    pub files: Vec<(PathBuf, String)>,
    pub own_xsd: Option<&'static str>,
    pub notes: Vec<String>,
    pub needs_map: bool,
    /// Whether a note offers `--map` flags.
    pub has_questions: bool,
}

pub(super) struct Source {
    pub name: String,
    /// The user's table; without one, it is `NAME.csv` in the folder.
    pub given: Option<Place>,
    /// Further keys of the flow, with their values in YAML.
    pub keys: Vec<(&'static str, String)>,
}

pub(super) enum Place {
    File(PathBuf),
    Database(DatabaseTable),
}

pub(super) struct Param {
    pub name: String,
    pub value: String,
    pub remark: String,
}

/// Each path with its text.
type Files = Vec<(PathBuf, String)>;

impl Plan {
    /// Makes a table a source, and says how it is joined.
    pub(super) fn add_given(&mut self, tables: &[InputTable], table: usize, join: Option<&Join>) {
        let (given, mut keys) = (&tables[table], Vec::new());
        if let Some(join) = join {
            let owner = &tables[join.owner];
            let names = || join.key.iter().map(|&(own, other)| (&given.columns[own].name, &owner.columns[other].name));
            let key = match names().collect::<Vec<_>>()[..] {
                [(own, other)] if own == other => scalar(own),
                ref pairs => {
                    let pairs = pairs.iter().map(|(own, other)| format!("{}: {}", scalar(own), scalar(other)));
                    format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
                }
            };
            keys.push((if join.kind == JoinKind::Parent { "parent" } else { "lookup" }, scalar(&owner.name)));
            keys.push(("key", key));
            if join.is_optional() {
                keys.push(("optional", "true".to_owned()));
            }
            self.notes.push(join.explained(given, owner));
        }
        let place = given.stored.clone().map_or_else(|| Place::File(given.table.file().to_owned()), Place::Database);
        self.sources.push(Source { name: given.name.clone(), given: Some(place), keys });
    }

    /// Adds a note, and below it the flags that the user may answer it with.
    pub(super) fn add_question(&mut self, note: String, flags: Vec<String>) {
        self.has_questions |= !flags.is_empty();
        self.notes.push(note);
        self.notes.extend(flags.into_iter().map(|flag| format!("  {flag}")));
    }

    /// Adds a parameter for the value at `path`, and returns the placeholder that reads it.
    pub(super) fn add_param(&mut self, path: &[&str], value: &str, remark: String) -> String {
        let name = self.variables.identifier(&path[path.len().saturating_sub(2)..].join("_"));
        let text = placeholder(&format!("${name}"));
        self.params.push(Param { name, value: value.to_owned(), remark });
        text
    }

    /// The files, the flow first, and the notes.
    pub(super) fn into_files(mut self, folder: &Path, options: &InitOptions) -> Result<(Files, Vec<String>), Error> {
        if self.has_questions {
            let advice = "to use a --map flag, add it to this command, and name a new folder or delete the files below";
            self.notes.push(advice.to_owned());
        }
        let (flow, rules) = (self.flow(folder, options)?, rules(&self.root));
        let template = self.prolog + &self.root.into_template();
        let own = [(FLOW, flow), (TEMPLATE, template), (RULES, rules)].map(|(name, text)| (name.into(), text));
        let files = own.into_iter().chain(self.files).map(|(name, text): (PathBuf, _)| (folder.join(name), text));
        Ok((files.collect(), self.notes))
    }

    fn flow(&self, folder: &Path, options: &InitOptions) -> Result<String, Error> {
        let folder = resolved(folder).map_err(Error::writing(folder))?;
        let relative_path = |file: &PathBuf| {
            let relative = relative(&resolved(file).map_err(Error::reading(file))?, &folder);
            let unfit = || Error::Usage(format!("a flow cannot name {}, whose path is not UTF-8", file.display()));
            relative.to_str().map(str::to_owned).ok_or_else(unfit)
        };
        let path = |file: &PathBuf| relative_path(file).map(|relative| scalar(&relative));
        let mut out = String::new();
        if !self.params.is_empty() {
            out += "params:\n";
        }
        for Param { name, value, remark } in &self.params {
            let remark = if remark.is_empty() { String::new() } else { format!("  # {}", comment_text(remark)) };
            _ = writeln!(out, "  {}: {}{remark}", scalar(name), scalar(value));
        }
        out += "sources:\n";
        for source in &self.sources {
            let mut keys = match &source.given {
                None => vec![("file", scalar(&format!("{}.csv", source.name)))],
                Some(Place::File(file)) => vec![("file", path(file)?)],
                Some(Place::Database(DatabaseTable { url, table })) => {
                    let url = match url {
                        Url::File(file) => format!("sqlite:{}", relative_path(file)?),
                        Url::Text(url) => url.clone(),
                    };
                    vec![("db", scalar(&url)), ("table", scalar(table))]
                }
            };
            keys.extend(source.keys.iter().cloned());
            if let (Some(encoding), Some(Place::File(_))) = (&options.encoding, &source.given) {
                keys.push(("encoding", scalar(encoding)));
            }
            if let [(_, file)] = &keys[..] {
                _ = writeln!(out, "  {}: {file}", scalar(&source.name));
                continue;
            }
            _ = writeln!(out, "  {}:", scalar(&source.name));
            for (key, value) in &keys {
                _ = writeln!(out, "    {key}: {value}");
            }
        }
        _ = writeln!(out, "template: {TEMPLATE}");
        if let Some(xsd) = self.own_xsd {
            _ = writeln!(out, "xsd: {xsd}");
        }
        for (key, files) in [("xsd", &options.xsd), ("catalog", &options.catalogs)] {
            match &files.iter().map(path).collect::<Result<Vec<_>, _>>()?[..] {
                [] => {}
                [only] => _ = writeln!(out, "{key}: {only}"),
                several => _ = writeln!(out, "{key}: [{}]", several.join(", ")),
            }
        }
        _ = writeln!(out, "rules: {RULES}\noutput:\n  valid: {}", self.valid_name());
        // Whoever keeps rows in a workbook fixes them in one.
        let is_workbook = |source: &Source| matches!(&source.given, Some(Place::File(file)) if is_workbook(file));
        let rejects = if self.sources.iter().any(is_workbook) { "rejects.xlsx" } else { "{$source}.rejects.csv" };
        Ok(format!("{out}  rejects: out/{rejects}\n"))
    }

    fn valid_name(&self) -> String {
        let stem = self.root.name.rsplit(':').next().and_then(identifier).unwrap_or_else(|| "valid".to_owned());
        match self.root.has("each") {
            true => format!("out/{stem}-{}.xml", placeholder(self.document_key.as_deref().unwrap_or("position()"))),
            false => format!("out/{stem}.xml"),
        }
    }
}

/// A text in YAML, in quotes unless it is safe without.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || "_./".contains(first))
        && text.chars().all(|letter| letter.is_alphanumeric() || "_./-".contains(letter))
        && !text.eq_ignore_ascii_case("null");
    if is_plain {
        return text.to_owned();
    }
    let mut out = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\n' | '\t' => out.extend(letter.escape_default()),
            _ if is_unprintable(letter) || letter == '\u{FEFF}' => _ = write!(out, "\\u{:04X}", u32::from(letter)),
            _ => out.push(letter),
        }
    }
    out + "\""
}

/// The rules file has only examples in comments, since we cannot know the real rules. They name a real field.
fn rules(root: &Draft) -> String {
    let record = root.find(&|element| element.has("record")).or_else(|| root.find(&|element| element.has("each")));
    let record = record.unwrap_or(root);
    let field = scalar(&first_field(record).unwrap_or_else(|| ".".to_owned()));
    format!(
        "# What an XSD cannot check. Each rule runs on every {}; take away the # to use one.\n\
         rules:\n\
         #  - {{field: {field}, required: true, length: {{max: 70}}}}\n\
         #  - {{field: {field}, unique: true}}\n\
         #  - {{field: {field}, regex: '[^?]+', message: \"{{.}} has a question mark\", severity: warning}}\n",
        record.name
    )
}

fn first_field(element: &Draft) -> Option<String> {
    let attribute = element.attributes.iter().find(|(_, value)| value.starts_with('{'));
    attribute.map(|(name, _)| format!("@{name}")).or_else(|| {
        element.children().find_map(|child| match child.has_text() {
            true => Some(child.name.clone()),
            false => Some(format!("{}/{}", child.name, first_field(child)?)),
        })
    })
}

/// The absolute path, with the links in its folders followed as far as those exist.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let mut whole = PathBuf::new();
    for step in std::path::absolute(path)?.components() {
        match step {
            Component::ParentDir => _ = whole.pop(),
            _ => whole.push(step),
        }
        if whole.is_dir() {
            whole = whole.canonicalize()?;
        }
    }
    Ok(whole)
}

/// The path from `folder` to `file`. It stays absolute if the two share only the root.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let shared = file.components().zip(folder.components()).take_while(|(one, other)| one == other).count();
    if shared <= 1 {
        return file.to_owned();
    }
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(file.components().skip(shared)).collect()
}
