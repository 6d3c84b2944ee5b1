//! `xmlgate infer`.

use std::io::{self, Write};
use std::path::PathBuf;

use xmlgate::Error;

use super::init::{lines, summary};
use super::output::print_text;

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
}

impl Infer {
    pub(super) fn execute(self) -> Result<bool, Error> {
        if let Some(output) = self.output.filter(|output| output.as_os_str() != "-") {
            return print_text(&lines(summary(&xmlgate::infer_to(&self.files, &output)?))).map(|()| true);
        }
        let inferred = xmlgate::infer(&self.files)?;
        let _ = io::stderr().write_all(lines(inferred.notes.iter().map(|note| format!("note: {note}"))).as_bytes());
        print_text(&inferred.xsd).map(|()| true)
    }
}
