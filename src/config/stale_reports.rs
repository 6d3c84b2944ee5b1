//! Marks the HTML reports of an earlier run when a later one could not be done, so that nobody takes them for its own.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::options::Options;
use super::settings::Settings;
use super::spec::{FlowSpec, OutputSpec};
use crate::charset::Charset;
use crate::error::Error;
use crate::output::{Inputs, Policy, Staging};
use crate::report::{EarlierPage, ReportFormat};
use crate::yaml::{self, Located, OneOrMany, OrderedMap};

/// The keys that name the reports. They can be read from a flow that has a mistake in any other.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct ReportKeys {
    params: OrderedMap<String>,
    report: OneOrMany<Located<String>>,
    out_dir: Option<PathBuf>,
    output: Option<Box<ReportKeys>>,
}

/// Says on each HTML report that is there from an earlier run that it is out of date.
///
/// [`Flow::run`](crate::Flow::run) does this itself after an error. Call it when [`Flow::load`](crate::Flow::load) has
/// failed on the file `flow`. A file that is no report of xmlgate, or that cannot be written, stays as it is.
pub fn mark_reports_out_of_date(flow: impl AsRef<Path>, options: &Options) {
    let flow = flow.as_ref();
    // A flow that came through a pipe cannot be read again.
    let text = flow.is_file().then(|| Charset::read_text(flow).ok()).flatten();
    let keys: ReportKeys = text.and_then(|text| yaml::parse(&text, flow).ok()).unwrap_or_default();
    let ReportKeys { report, out_dir, .. } = *keys.output.unwrap_or_default();
    let output = OutputSpec { report, out_dir, ..OutputSpec::default() };
    let spec =
        FlowSpec { params: keys.params, report: keys.report, out_dir: keys.out_dir, output, ..FlowSpec::default() };
    let Options { reports, out_dir, stream, limit, .. } = options.clone();
    // The mistake may be in the options, such as a misspelled parameter.
    let only_names = Options { reports, out_dir, stream, limit, ..Options::default() };
    if let Ok(settings) =
        Settings::new(flow, vec![&spec], options).or_else(|_| Settings::new(flow, vec![&spec], &only_names))
    {
        settings.mark_reports_out_of_date();
    }
}

impl Settings<'_> {
    /// The error that ended the run is the one to tell, so none is returned from here.
    pub(super) fn mark_reports_out_of_date(&self) {
        // A trial writes no report, so it outdates none.
        if self.options.limit.is_some() {
            return;
        }
        for name in self.report_names() {
            if let Ok((path, ReportFormat::Html)) = name.report(&self.params, self.now) {
                _ = mark(&path, self.now.timestamp());
            }
        }
    }
}

fn mark(path: &Path, time: jiff::Timestamp) -> Result<(), Error> {
    if !path.is_file() {
        return Ok(());
    }
    // The claim makes the commit fail if another run writes a new report meanwhile.
    let staging = Staging::new(Inputs::new(&[], 1), Policy::default());
    staging.claim(path)?;
    let page = File::open(path).and_then(|file| EarlierPage::read(BufReader::new(file)));
    let Some(page) = page.map_err(Error::reading(path))? else { return Ok(()) };
    staging.release_claimed();
    let mut file = staging.create(path)?;
    page.write_as_out_of_date(time, &mut file).map_err(Error::writing(path))?;
    file.finish()?;
    staging.commit().map(drop)
}
