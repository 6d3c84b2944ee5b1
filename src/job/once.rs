//! Holds the code for `once` that a run and a check share.

use crate::model::wording::counted;
use crate::output::Status;
use crate::yaml::Located;

/// The rule of a finding about a record that may not go out.
pub(super) const RULE: &str = "once";

/// The key that tells records apart from one run to the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct OnceKey(pub Vec<Located<String>>);

/// What a job does with a record, given its status in the journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Send,
    /// It went out in an earlier run, or it repeats a record of this run.
    Skip {
        is_repeat: bool,
    },
    /// It is rejected, since the journal does not allow it to go out.
    Refuse,
}

impl Action {
    pub(super) fn of(status: &Status) -> Self {
        match status {
            Status::New => Self::Send,
            _ if status.is_skipped() => Self::Skip { is_repeat: matches!(status, Status::Repeats(_)) },
            _ => Self::Refuse,
        }
    }
}

/// How many records were skipped.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SkipCounts {
    /// They went out in earlier runs.
    pub sent: usize,
    /// They repeat a record of this run.
    pub repeated: usize,
}

impl SkipCounts {
    pub(super) fn remark(self) -> Option<String> {
        let counts = [(self.sent, "that went out before"), (self.repeated, "that the input has more than once")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let phrases: Vec<String> = counts.map(|&(count, why)| format!("{} {why}", counted(count, "record"))).collect();
        (!phrases.is_empty()).then(|| format!("once: skipped {}", phrases.join(", and ")))
    }
}

impl std::iter::Sum for SkipCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |sum, next| Self {
            sent: sum.sent + next.sent,
            repeated: sum.repeated + next.repeated,
        })
    }
}
