//! Generates XML from rows, checks XML against an XSD and content rules, and routes every row to a valid or a
//! reject output.
//!
//! Load a [`Flow`], run it with [`Options`], and read the [`Outcome`]. Bad data is a [`Finding`] and the run goes on;
//! a run that cannot be done is an [`Error`], and leaves earlier outputs untouched.
//!
//! ```
//! use xmlgate::{Flow, Options, ReportFormat};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut options = Options::default();
//! options.out_dir = Some(folder.path().to_owned());
//! let outcome = Flow::load("samples/orders/flow.yaml")?.run(&options)?;
//!
//! for input in &outcome.inputs {
//!     assert_eq!(input.read(), input.valid + input.rejected + input.skipped);
//! }
//! assert_eq!(outcome.findings[0].field.as_deref(), Some("date"));
//! ReportFormat::Json.write(&outcome, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs, unreachable_pub)]

mod causes;
mod charset;
mod database;
mod environment;
mod error;
mod finding;
mod findings;
mod flow;
mod generate;
mod grouped;
mod libxml;
mod mask;
mod outcome;
mod packed;
mod pipeline;
#[cfg_attr(not(feature = "amqp"), expect(dead_code))]
mod queue;
mod read;
mod record;
mod report;
mod rules;
mod scaffold;
mod sink;
mod source;
mod spill;
mod validate;
mod warm;
mod wording;
mod workers;
mod xpath;
mod xsd;
mod xsd_regex;
mod xslt;
mod yaml;

pub use error::{Error, Mistake};
pub use finding::{Finding, Severity};
pub use findings::FindingList;
pub use flow::{Flow, Options, flow_schema};
pub use libxml::libxml2_version;
pub use outcome::{FileAction, FileChange, Input, Outcome};
pub use pipeline::{BadMaxRejects, MaxRejects, Progress, RowFormat};
pub use report::{ReportFormat, Terminal, printable, write_findings};
pub use rules::rules_schema;
pub use scaffold::{Inferred, InitOptions, Scaffold, infer, infer_to, init};
pub use sink::{discard_staged_on_interrupt, exit_on_out_of_memory};
pub use source::HiddenRows;
pub use spill::{BadMemoryLimit, MemoryLimit};

/// Runs the examples of that page.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
