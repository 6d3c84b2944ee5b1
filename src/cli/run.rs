//! `xmlgate run`.

use std::path::PathBuf;

use xmlgate::{Error, Flow};

use super::shared::{Shared, assignment};

const EXAMPLES: &str = "\
Examples:
  xmlgate run flow.yaml
  xmlgate run flow.yaml --set batch=B7 --source orders=march.csv
  xmlgate run flow.yaml --source orders=out/orders.rejects.csv --out-dir retry";

/// Generates XML from rows as a flow says, checks it, and routes every row
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The flow file
    #[arg(value_name = "FLOW.yaml")]
    flow: PathBuf,
    /// Reads one of the flow's sources from another file; - is standard input
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    source: Vec<(String, String)>,
    #[command(flatten)]
    shared: Shared,
}

impl Run {
    pub fn execute(self) -> Result<bool, Error> {
        let mut options = self.shared.options();
        options.sources = self.source.into_iter().map(|(name, file)| (name, file.into())).collect();
        self.shared.execute(&Flow::load(&self.flow)?, options)
    }
}
