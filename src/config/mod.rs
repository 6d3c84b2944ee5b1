//! Turns a flow file and the options that override it into plans, which `job` carries out. Start at `flow.rs`.

mod archives;
mod checker;
mod checks;
mod databases;
#[cfg(feature = "fetch")]
mod fetch;
mod flow;
mod inputs;
mod once;
mod options;
mod passed_over;
mod queues;
mod redact;
mod routing;
mod settings;
mod severities;
mod source_files;
mod source_format;
mod sources;
mod spec;
mod stale_reports;
mod stream;
mod tables;
mod template;
mod unused;

pub use checker::Checker;
#[cfg(feature = "fetch")]
pub use fetch::{FetchOptions, fetch};
pub use flow::Flow;
pub use options::Options;
pub use spec::flow_schema;
pub use stale_reports::mark_reports_out_of_date;
