//! Does a job through the library and prints its summary, for `make bench` to time.
//!
//! `run FLOW` runs a flow, and `check XSD RULES FILE...` makes one call for each file.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use xmlgate::{Flow, Options, ReportFormat};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut options = Options::default();
    let flows = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["run", flow] => vec![Flow::load(flow)?],
        ["check", xsd, rules, files @ ..] => {
            options.xsd = vec![xsd.into()];
            options.rules = vec![rules.into()];
            files.iter().map(|file| Flow::check([file])).collect()
        }
        _ => {
            eprintln!("This program needs data: run `make bench`.");
            return Ok(ExitCode::SUCCESS);
        }
    };
    let (mut out, mut passed) = (BufWriter::new(io::stdout().lock()), true);
    for flow in flows {
        let outcome = flow.run(&options)?;
        ReportFormat::Text.write(&outcome, &mut out)?;
        passed &= outcome.passed();
    }
    out.flush()?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
