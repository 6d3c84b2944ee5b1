//! Implements the commands around the engine: each builds or reads the records, and routes them to the outputs.

mod archive_names;
mod check;
mod extract;
#[cfg(feature = "fetch")]
pub(crate) mod fetch;
mod once;
mod outputs;
mod rejects;
mod run;
mod session;
mod stream;
mod tolerance;
mod transform;

pub(crate) use check::{Answer, Condition, Expectation};
pub(crate) use check::{CheckPlan, DocumentColumn, TablePlan, Unchecked, Uncovered, check, ensure_all_checked};
pub use extract::RowFormat;
pub(crate) use extract::{DocumentSource, Mapping, MappingSpec, Opening, pick_record};
pub(crate) use once::OnceKey;
pub(crate) use outputs::{OutputName, Outputs};
pub(crate) use run::{AttachmentSettings, Attachments, RunPlan, add_own_dtd, run};
pub use session::Progress;
pub(crate) use session::{Ending, Session};
pub(crate) use stream::{
    MessagePlan, QueueInput, QueueOutputs, QueueOutputsPlan, STDIO_NAME, StreamPlan, stream_queue, stream_stdio,
};
pub(crate) use tolerance::Tolerance;
