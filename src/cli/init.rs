//! `xmlgate init`.

use std::path::PathBuf;

use xmlgate::{Error, InitOptions, Scaffold, printable};

use super::output::print_text;
use super::shared::EntityFlags;

const EXAMPLES: &str = "\
Examples:
  xmlgate init --xsd sitemap.xsd --from pages.csv sitemap
  xmlgate init --xsd pain.001.001.09.xsd payments
  xmlgate init --from orders.csv --from lines.csv orders
  xmlgate init --from sqlite:shop.db --table orders --table lines orders
  xmlgate init --from sample.xml orders";

/// Writes a first flow, template and rules, from an XSD, tables or sample XML
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Init {
    /// The folder to write into; nothing in it is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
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
    /// The encoding of the tables [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl Init {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let mut options = InitOptions::default();
        options.xsd = self.xsd;
        options.root = self.root;
        options.catalogs = self.entities.catalog;
        options.trust = self.entities.trust;
        options.from = self.from;
        options.tables = self.table;
        options.encoding = self.encoding;
        let scaffold = xmlgate::init(&self.folder, &options)?;
        let next = scaffold.written.first().map(|flow| format!("next: xmlgate run {}", flow.display()));
        print_text(&lines(summary(&scaffold).chain(next))).map(|()| true)
    }
}

pub(super) fn summary(scaffold: &Scaffold) -> impl Iterator<Item = String> {
    scaffold.notes.iter().cloned().chain(scaffold.written.iter().map(|path| format!("wrote {}", path.display())))
}

pub(super) fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("{}\n", printable(&line))).collect()
}
