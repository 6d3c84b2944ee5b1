//! What validation finds: violations at nodes, the located findings that they become, and the outcome of a run.

pub(crate) mod causes;
pub(crate) mod finding;
pub(crate) mod findings;
pub(super) mod max_rejects;
pub(crate) mod outcome;
pub(crate) mod outputs;
pub(super) mod violation;
