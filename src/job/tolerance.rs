//! Decides whether an input passes, given how many rejects it has.

use crate::model::MaxRejects;
use crate::model::outcome::Input;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Tolerance {
    pub max_rejects: MaxRejects,
    pub allow_empty: bool,
}

impl Tolerance {
    pub(super) fn allows(self, input: &Input) -> bool {
        input.rejected <= self.max_rejects.among(input.valid + input.rejected)
    }
}
