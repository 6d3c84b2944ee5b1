//! Generates XML from rows, checks XML against an XSD and content rules, and routes every row to a valid or a
//! reject output.
//!
//! Load a [`Flow`], run it with [`Options`], and read the [`Outcome`]. Bad data is a [`Finding`] and the run goes on;
//! a run that cannot be done is an [`Error`], and leaves earlier outputs untouched. To check many documents
//! against schemas that are compiled once, use a [`Checker`].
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
// Some of the code that the features share is needed by only one of them.
#![cfg_attr(
    not(all(feature = "amqp", feature = "odbc", feature = "parquet", feature = "postgres", feature = "sqlite")),
    allow(dead_code, unused_imports)
)]

mod charset;
mod config;
mod connect;
mod engine;
mod error;
mod generate;
mod input;
mod job;
mod libxml;
mod model;
mod output;
mod report;
mod scaffold;
mod spill;
mod validate;
mod workers;
mod xpath;
mod yaml;

pub use config::{Checker, Flow, Options, flow_schema, mark_reports_out_of_date};
#[cfg(feature = "fetch")]
pub use config::{FetchOptions, fetch};
pub use error::{Error, Mistake};
pub use input::table::HiddenRows;
#[cfg(feature = "fetch")]
pub use job::fetch::Fetched;
pub use job::{Progress, RowFormat};
pub use libxml::libxml2_version;
pub use model::finding::{Finding, Severity};
pub use model::findings::FindingList;
pub use model::outcome::{FileAction, FileChange, Input, Outcome, Records};
pub use model::{BadMaxRejects, MaxRejects, XsdVersion};
pub use output::{discard_staged_on_interrupt, exit_on_out_of_memory};
pub use report::{ReportFormat, Terminal, printable, write_findings};
pub use scaffold::{Example, InferOptions, Inferred, InitOptions, Scaffold, infer, infer_to, init};
pub use spill::{BadMemoryLimit, MemoryLimit};
pub use validate::rules::rules_schema;
pub use validate::{BadRuleSeverity, RuleSeverity};

/// Runs the examples of that page.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
