//! `xmlgate infer`.

use std::io::{self, Write};
use std::path::PathBuf;

use xmlgate::{Error, InferOptions};

use super::init::{lines, summary};
use super::output::print_text;
use super::shared::EntityFlags;

const EXAMPLES: &str = "\
Examples:
  xmlgate infer january.xml february.xml > orders.xsd
  xmlgate infer invoice.xml -o schemas/invoice.xsd
  xmlgate infer orders.csv";

/// Prints an XSD that the given XML files pass, or one for the XML that tables make
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Infer {
    /// XML files or tables; - is XML on standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Writes the XSD here, and one beside it for each further namespace, which a printed XSD leaves unchecked
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    entities: EntityFlags,
}

impl Infer {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let mut options = InferOptions::default();
        options.catalogs = self.entities.catalog;
        options.trust = self.entities.trust;
        if let Some(output) = self.output.filter(|output| output.as_os_str() != "-") {
            return print_text(&lines(summary(&options.infer_to(&self.files, &output)?))).map(|()| true);
        }
        let inferred = options.infer(&self.files)?;
        let _ = io::stderr().write_all(lines(inferred.notes.iter().map(|note| format!("note: {note}"))).as_bytes());
        print_text(&inferred.xsd).map(|()| true)
    }
}
