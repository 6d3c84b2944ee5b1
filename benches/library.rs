//! Does a job through the library and prints its summary, for `make bench` to time.
//!
//! `run FLOW` runs a flow, and `check XSD RULES FILE...` compiles once and makes one call for each file.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use xmlgate::{Checker, Flow, Options, Outcome, ReportFormat};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut options = Options::default();
    let (mut out, mut passed) = (BufWriter::new(io::stdout().lock()), true);
    let mut print = |outcome: Outcome| {
        passed &= outcome.passed();
        ReportFormat::Text.write(&outcome, &mut out)
    };
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["run", flow] => print(Flow::load(flow)?.run(&options)?)?,
        ["check", xsd, rules, files @ ..] => {
            options.xsd = vec![xsd.into()];
            options.rules = vec![rules.into()];
            let checker = Checker::new(&options)?;
            for file in files {
                print(checker.check_file(file)?)?;
            }
        }
        _ => eprintln!("This program needs data: run `make bench`."),
    }
    out.flush()?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
