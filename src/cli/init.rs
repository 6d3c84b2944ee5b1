//! `xmlgate init`.

use std::path::{Path, PathBuf};

use xmlgate::{Error, Example, InitOptions, Scaffold, printable};

use super::output::print_text;
use super::shared::EntityFlags;

const EXAMPLES: &str = "\
Examples:
  xmlgate init --example
  xmlgate init --example sepa payments
  xmlgate init --xsd sitemap.xsd --from pages.csv sitemap
  xmlgate init --xsd pain.001.001.09.xsd payments
  xmlgate init --xsd pain.001.001.09.xsd --from pay.csv --map pay/iban=CdtrAcct/Id/IBAN payments
  xmlgate init --from orders.csv --from lines.csv orders
  xmlgate init --from sqlite:shop.db --table orders --table lines orders
  xmlgate init --from sample.xml orders";

/// Writes a first flow, template and rules, from an XSD, tables or sample XML; or a whole example
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Init {
    /// The folder to write into; nothing in it is overwritten
    #[arg(value_name = "DIR", required_unless_present = "example")]
    folder: Option<PathBuf>,
    /// Writes this example, ready to run; with no name, lists the examples
    #[arg(long, value_name = "NAME")]
    #[arg(conflicts_with_all = ["xsd", "root", "catalog", "trust", "from", "table", "map", "encoding"])]
    example: Option<Option<String>>,
    /// An XSD that the output must pass
    #[arg(long, value_name = "FILE")]
    xsd: Vec<PathBuf>,
    /// The root element, where the XSD has several
    #[arg(long, value_name = "NAME")]
    root: Option<String>,
    #[command(flatten)]
    entities: EntityFlags,
    /// A table or a database to read rows from, or a sample of the XML to write
    #[arg(long, value_name = "FILE|URL")]
    from: Vec<PathBuf>,
    /// A table of that database; name the outermost first
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,
    /// Says where the rows of a table, or a column, go in the XSD; the end of a path is enough
    #[arg(long, value_name = "TABLE[/COLUMN]=PATH")]
    map: Vec<String>,
    /// The encoding of the tables [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl Init {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let scaffold = match (&self.example, &self.folder) {
            (Some(Some(name)), Some(folder)) => Example::named(name)?.write(folder)?,
            (Some(Some(name)), None) => {
                let name = Example::named(name)?.name;
                let advice = format!("name the folder to write into, as in: xmlgate init --example {name} {name}");
                return Err(Error::Usage(advice));
            }
            (None, Some(folder)) => xmlgate::init(folder, &self.options())?,
            (Some(None), _) | (None, None) => return print_text(&example_list()).map(|()| true),
        };
        let next = scaffold.written.first().map(|flow| match scaffold.needs_map {
            true => "next: run init again with --map, since no table has a place yet".to_owned(),
            false => format!("next: xmlgate run {}", shell_word(flow)),
        });
        print_text(&lines(summary(&scaffold).chain(next))).map(|()| true)
    }

    fn options(&self) -> InitOptions {
        let mut options = InitOptions::default();
        options.xsd = self.xsd.clone();
        options.root = self.root.clone();
        options.catalogs = self.entities.catalog.clone();
        options.trust = self.entities.trust.clone();
        options.from = self.from.clone();
        options.tables = self.table.clone();
        options.map = self.map.clone();
        options.encoding = self.encoding.clone();
        options
    }
}

fn example_list() -> String {
    let examples = Example::all();
    let width = examples.iter().map(|example| example.name.len()).max().unwrap_or(0);
    let rows = examples.iter().map(|example| format!("{:width$}  {}", example.name, example.summary));
    lines(rows.chain(["next: xmlgate init --example NAME DIR".to_owned()]))
}

/// A path that can be pasted into a shell as one argument, and is not taken for a flag.
fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into_owned() };
    if path.chars().all(|letter| letter.is_alphanumeric() || "_./-".contains(letter)) {
        return path;
    }
    format!("'{}'", path.replace('\'', r"'\''"))
}

pub(super) fn summary(scaffold: &Scaffold) -> impl Iterator<Item = String> {
    scaffold.notes.iter().cloned().chain(scaffold.written.iter().map(|path| format!("wrote {}", path.display())))
}

pub(super) fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("{}\n", printable(&line))).collect()
}
