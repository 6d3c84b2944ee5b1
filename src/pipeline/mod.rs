//! The one pipeline: records are generated or read, judged by workers, settled in order, and routed.
//!
//! Each record is judged for its content first, then for uniqueness among the sound ones, then for its references.
//! The envelope is judged last, around the records that are left, so that what is written is what was checked.

mod across;
mod check;
mod checks;
mod engine;
mod evidence;
mod excerpts;
mod extract;
mod gate;
mod judge;
mod keys;
mod ledger;
mod note;
mod once;
mod outputs;
mod placer;
mod rivals;
mod run;
mod session;
mod tolerance;
mod transform;
mod view;
mod warned;

pub(crate) use check::{CheckPlan, DocumentColumn, TableEnd, check};
pub(crate) use checks::{CheckSettings, Checks, CompiledSchemas};
pub(crate) use excerpts::Excerpts;
pub use extract::RowFormat;
pub(crate) use extract::{Mapping, MappingSpec, pick_record};
pub(crate) use gate::{Gate, Verdict};
pub(crate) use once::OnceKey;
pub(crate) use outputs::{OutputName, Outputs};
pub(crate) use run::{RunPlan, run};
pub use session::Progress;
pub(crate) use session::{Ending, Session};
pub(crate) use tolerance::Tolerance;
pub use tolerance::{BadMaxRejects, MaxRejects};
