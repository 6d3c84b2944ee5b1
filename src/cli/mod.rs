//! The command line: parses the arguments, calls the library, prints the outcome and sets the exit code.

mod check;
mod completions;
mod extract;
#[cfg(feature = "fetch")]
mod fetch;
mod infer;
mod init;
mod output;
mod passwords;
mod progress;
mod run;
mod schema;
mod shared;

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES_AND_EXIT_CODES: &str = "\
Examples:
  xmlgate check invoices/ --xsd invoice.xsd --report report.html
  xmlgate run flow.yaml
  xmlgate help check

Exit codes:
  0  passed; warnings reject nothing
  1  the data failed; valid outputs and rejects are written
  2  the run could not be done; earlier outputs are untouched";

/// Generates XML from rows, checks XML against an XSD and content rules, and routes every row to a valid or a reject
/// output.
#[derive(Parser)]
#[command(name = "xmlgate", version = version(), after_help = EXAMPLES_AND_EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Check(check::Check),
    Init(init::Init),
    Infer(infer::Infer),
    Extract(extract::Extract),
    #[cfg(feature = "fetch")]
    Fetch(fetch::Fetch),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

/// Includes the version of libxml2, since results and speed depend on it.
fn version() -> &'static str {
    format!("{} (libxml2 {})", env!("CARGO_PKG_VERSION"), xmlgate::libxml2_version()).leak()
}

pub(super) fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        if let Cow::Owned(message) = passwords::hidden(&error.to_string())
            && error.use_stderr()
        {
            let _ = write!(io::stderr(), "{message}");
            std::process::exit(error.exit_code());
        }
        error.exit()
    });
    // If the handlers cannot be installed, an interrupted run only leaves files that the next run removes.
    let _ = xmlgate::discard_staged_on_interrupt().and_then(|()| xmlgate::exit_on_out_of_memory());
    let passed = match arguments.command {
        Command::Run(run) => run.execute(),
        Command::Check(check) => check.execute(),
        Command::Init(init) => init.execute(),
        Command::Infer(infer) => infer.execute(),
        Command::Extract(extract) => extract.execute(),
        #[cfg(feature = "fetch")]
        Command::Fetch(fetch) => fetch.execute(),
        Command::Schema(schema) => schema.execute(),
        Command::Completions(completions) => completions.execute(),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {}", xmlgate::printable(&passwords::hidden(&error.to_string())));
            ExitCode::from(2)
        }
    }
}
