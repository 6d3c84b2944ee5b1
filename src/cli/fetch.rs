//! `xmlgate fetch`.

use std::io::{self, Write};
use std::path::PathBuf;

use xmlgate::{Error, FetchOptions, Fetched, printable};

use super::check::SAVED_CHECKS;
use super::init::lines;
use super::output::print_text;

const EXAMPLES: &str = "\
Examples:
  xmlgate fetch documents/
  xmlgate fetch --xsd https://example.org/v1/orders.xsd
  xmlgate fetch                  for the checks saved in ./xmlgate.yaml, or else for the documents in this folder";

/// Downloads the schemas that are named by URL into vendor/schemas, and records them in xmlgate.lock
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Fetch {
    /// Documents, folders and globs; or schemas and flows
    #[arg(value_name = "FILE|DIR|GLOB")]
    inputs: Vec<PathBuf>,
    /// A schema of any kind, by URL or by path
    #[arg(long, visible_aliases = ["xsd", "rules"], value_name = "URL")]
    schema: Vec<PathBuf>,
    /// An OASIS catalog; what it maps is not downloaded
    #[arg(long, value_name = "FILE")]
    catalog: Vec<PathBuf>,
    /// Lets documents name any file below this folder as a schema or an entity
    #[arg(long, value_name = "DIR")]
    trust: Vec<PathBuf>,
    /// Downloads again what xmlgate.lock has, and accepts new content
    #[arg(long)]
    update: bool,
}

impl Fetch {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let mut options = FetchOptions::default();
        options.flow = Some(PathBuf::from(SAVED_CHECKS)).filter(|file| file.exists());
        let names_nothing = self.inputs.is_empty() && self.schema.is_empty() && options.flow.is_none();
        options.inputs = if names_nothing { vec![".".into()] } else { self.inputs };
        (options.schemas, options.catalogs, options.trust) = (self.schema, self.catalog, self.trust);
        options.update = self.update;
        let announce = |url: &str| _ = writeln!(io::stderr(), "fetching {}", printable(&super::passwords::hidden(url)));
        print_text(&lines(summary(&xmlgate::fetch(&options, announce)?).into_iter())).map(|()| true)
    }
}

fn summary(Fetched { downloaded, kept, .. }: &Fetched) -> Vec<String> {
    let mut lines: Vec<_> =
        downloaded.iter().map(|(url, file)| format!("wrote {} from {url}", file.display())).collect();
    lines.push(match (downloaded.len(), kept.len()) {
        (0, 0) => "no schema is named by URL, so there is nothing to fetch".to_owned(),
        (0, kept) => format!("xmlgate.lock is up to date: 0 fetched, {kept} kept"),
        (new, kept) => format!("wrote xmlgate.lock: {new} fetched, {kept} kept"),
    });
    lines
}
