//! `xmlgate check`.

use std::path::{Path, PathBuf};

use xmlgate::{Error, Flow, HiddenRows, Options, mark_reports_out_of_date};

use super::shared::SharedFlags;

/// The saved checks of the working folder.
pub(super) const SAVED_CHECKS: &str = "xmlgate.yaml";

const EXAMPLES: &str = "\
Examples:
  xmlgate check invoices/ --xsd invoice.xsd
  xmlgate check batch.xml --xsd orders.xsd --rules orders.yaml --valid ok.xml --rejects bad.xml
  xmlgate check batch.xml --xsd orders.xsd --record /Batch/Order --field id=@id --valid ok.csv --rejects bad.csv
  xmlgate check messages.csv --column body --xsd message.xsd --valid ok.csv --rejects bad.csv
  xmlgate check 'out/**/*.xml' --xsd orders.xsd --report report.html --report junit.xml
  gunzip -c batch.xml.gz | xmlgate check - --xsd orders.xsd --redact
  xmlgate check                  runs the checks saved in ./xmlgate.yaml
  xmlgate check a.xml b.xml      runs those of them whose input matches each file
  xmlgate run ci/checks.yaml     runs the checks saved in another file";

/// Checks XML files against an XSD and content rules, and routes every record
#[derive(clap::Args)]
#[command(alias = "validate", after_help = EXAMPLES)]
pub(super) struct Check {
    /// Files, folders and ZIP archives (their .xml and .xml.gz files) or globs; - is standard input
    #[arg(value_name = "FILE|DIR|GLOB|-")]
    inputs: Vec<PathBuf>,
    /// A column of the valid output and the rejects, when they are tables [default: every attribute and leaf]
    #[arg(long, value_name = "NAME=EXPR", value_parser = super::extract::field)]
    field: Vec<(String, String)>,
    /// The inputs are tables, and this column holds a document in each row
    #[arg(long, value_name = "NAME", conflicts_with = "field")]
    column: Option<String>,
    /// With --column: what becomes of the rows of a workbook that are hidden or filtered out
    #[arg(long, value_parser = ["read", "skip"], requires = "column")]
    hidden: Option<String>,
    #[command(flatten)]
    shared: SharedFlags,
}

impl Check {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let mut options = self.shared.options();
        options.fields = self.field;
        options.column = self.column;
        options.hidden = self.hidden.map(|choice| if choice == "read" { HiddenRows::Read } else { HiddenRows::Skip });
        let flow = flow_for(self.inputs, &options)
            .inspect_err(|_| mark_reports_out_of_date(saved_checks(&options).unwrap_or_default(), &options))?;
        self.shared.execute(&flow, options)
    }
}

/// The file of the saved checks, if they apply.
fn saved_checks(options: &Options) -> Option<&'static str> {
    (!names_checks(options) && Path::new(SAVED_CHECKS).exists()).then_some(SAVED_CHECKS)
}

fn names_checks(options: &Options) -> bool {
    !(options.xsd.is_empty() && options.schemas.is_empty() && options.rules.is_empty())
}

fn flow_for(inputs: Vec<PathBuf>, options: &Options) -> Result<Flow, Error> {
    let Some(saved) = saved_checks(options) else {
        if !names_checks(options) && inputs.is_empty() && !options.stream {
            return Err(Error::Usage(format!(
                "name the files to check, or - for standard input; this folder has no {SAVED_CHECKS} with saved checks"
            )));
        }
        return Ok(Flow::check(inputs));
    };
    let flow = Flow::load(saved)?.only(inputs);
    if flow.generates() {
        return Err(Error::Usage(format!("{saved} generates XML, and lists no checks; use xmlgate run {saved}")));
    }
    Ok(flow)
}
