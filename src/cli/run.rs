//! `xmlgate run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use xmlgate::{Error, Flow, mark_reports_out_of_date};

use super::shared::{SharedFlags, assignment};

const EXAMPLES: &str = "\
Examples:
  xmlgate run flow.yaml
  xmlgate run flow.yaml --limit 3
  xmlgate run flow.yaml --set batch=B7 --source orders=march.csv
  xmlgate run flow.yaml --source orders=out/orders.rejects.csv --out-dir retry";

/// Generates XML from rows as a flow says, checks it, and routes every row
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    /// The flow file
    #[arg(value_name = "FLOW.yaml")]
    flow: PathBuf,
    /// Reads one of the flow's sources from another file, or if repeated from several; - is standard input
    #[arg(long, value_name = "NAME=FILE", value_parser = source)]
    source: Vec<(String, String)>,
    /// Of a reject table that is fed back, takes the rows whose _run starts with this
    #[arg(long, value_name = "RUN")]
    pick_run: Option<String>,
    /// Tries the flow on its first N records, prints them, and writes nothing
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    #[command(flatten)]
    shared: SharedFlags,
}

fn source(text: &str) -> Result<(String, String), String> {
    assignment(text).map_err(|_| "write it as NAME=FILE, with a name from the flow's sources".to_owned())
}

impl Run {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let mut options = self.shared.options();
        options.sources = self.source.into_iter().map(|(name, file)| (name, file.into())).collect();
        options.pick_run = self.pick_run;
        options.limit = self.limit;
        let given: Vec<_> = options.sources.iter().filter_map(|(_, file)| file.canonicalize().ok()).collect();
        let flow = Flow::load(&self.flow).inspect_err(|_| mark_reports_out_of_date(&self.flow, &options))?;
        let mut passed = self.shared.execute(&flow, options);
        // The reject file being fed back is also where this run would write its rejects, so suggest another folder.
        if let Err(Error::Output(mistake)) = &mut passed
            && mistake.file.canonicalize().is_ok_and(|output| given.contains(&output))
        {
            mistake.message += ", as with --out-dir retry";
        }
        passed
    }
}
